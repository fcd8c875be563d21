"""Commands that dictate text or change something: to memory, and to the catalogue."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from core.domain.dictation import tidy, unquoted
from core.routing.changes.appeals import Appeal, appeal_in
from core.routing.changes.wish import Wish
from core.routing.changes.wishes import read_wishes
from core.routing.language import language


class Verb(StrEnum):
    CHANGE = "change"
    SAVE = "save"
    HOT_PATHS = "hot_paths"
    PENDING = "pending"
    DECIDE = "decide"
    REMEMBER = "remember"
    CAUSE = "cause"
    FORGET = "forget"
    RECALL = "recall"
    REVIEW = "review"
    SHARE = "share"
    UNSAY = "unsay"
    MINE = "mine"


TO_MEMORY = (
    Verb.REMEMBER,
    Verb.CAUSE,
    Verb.FORGET,
    Verb.RECALL,
    Verb.REVIEW,
    Verb.SHARE,
    Verb.UNSAY,
    Verb.MINE,
)


@dataclass(frozen=True, slots=True)
class Command:
    verb: Verb
    target: str = ""  # for SAVE, what is to be saved
    text: str = ""
    wishes: tuple[Wish, ...] = ()  # for CHANGE
    appeal: Appeal | None = None  # the same, read more loosely

    @property
    def is_plain(self) -> bool:
        """False where only the catalogue can tell it from a question, as with "include orders"."""
        return self.verb is not Verb.CHANGE or any(wish.is_direct for wish in self.wishes[:1])


def parse(message: str, addressed: bool = True) -> Command | None:
    typed = message
    message = _pattern(r"[\s,:*_`]*+(?:{opening}\b[\s,:]*+){0,5}").sub("", message, 1).strip()
    # Match on single spaces, then take the dictated text from the message as it was typed.
    kept = [found.start() for found in re.finditer(r"\S|\s+", message)] + [len(message)]
    squeezed = " ".join(message.split())
    for name, form in language().commands:
        verb = Verb(name.removesuffix("!"))
        if verb in TO_MEMORY and not (addressed or name.endswith("!")):
            continue
        if found := _pattern(form).fullmatch(squeezed):
            parts = {part: said for part, said in found.groupdict().items() if said}
            text = (
                message[kept[found.start("text")] : kept[found.end("text")]]
                if "text" in parts
                else ""
            )
            if verb in TO_MEMORY:
                text = " ".join(text.split())
            noun = next(iter(parts), "") if verb is Verb.SAVE else parts.get("target", "").strip()
            return Command(verb, noun, unquoted(tidy(text), _pattern("{end}").pattern))
    if _pattern(r"{asking}(?: [\w`]+(?:\.\w+)*){1,8}\??").fullmatch(squeezed):
        return None  # most messages are one short question, and no such one asks for a change
    wishes = tuple(read_wishes(typed))
    appeal = appeal_in(typed, wishes) if addressed else None
    return Command(Verb.CHANGE, wishes=wishes, appeal=appeal) if wishes or appeal else None


def points_back(text: str) -> bool:
    """Whether it is no more than "that"."""
    return bool(_pattern(r"{it}?\W*").fullmatch(text))


@cache
def _pattern(form: str) -> re.Pattern[str]:
    end = r"(?:[,.]? {closing})?[\s.!?]*"
    fragments = language().fragments | {"text": "(?P<text>.*?)", "end": end}
    while (filled := re.sub(r"\{([a-z]+)\}", lambda name: fragments[name[1]], form)) != form:
        form = filled
    return re.compile(form, re.IGNORECASE)
