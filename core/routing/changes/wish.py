"""A request for a change, by its parts: the act, the kind, the target and the value."""

from dataclasses import dataclass
from typing import Literal

from core.routing.changes.moods import Clause, Mood
from core.routing.changes.words import (
    Words,
)

Act = Literal["add", "remove", "swap", "append", "draft"]  # an incident is added and removed


@dataclass(frozen=True, slots=True)
class Wish:
    act: Act
    kind: str  # one of `KINDS`; empty where only the value can tell, as in "mark it as PII"
    words: Words  # the target, and for a label its value too
    clause: Clause
    before: Words = ()  # what led up to it, which may say what "it" is
    after: Words = ()  # the dictated text, or labels that follow a colon
    text: str = ""
    is_vague: bool = False  # it says what the text should be like
    priority: str = ""
    follows: bool = False  # another in the message, whose asset it may be for

    @property
    def is_direct(self) -> bool:
        """Plainly a request, so that one which cannot be met is refused and not read otherwise."""
        is_told = self.clause.mood in (Mood.ORDER, Mood.PLEA, Mood.PLAN, Mood.WONDER)
        return bool(self.kind) and is_told and not self.clause.is_passive
