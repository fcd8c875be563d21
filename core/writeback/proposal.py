"""A proposal: content that only an erasure changes, and a status that moves."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum

from core.domain.entities import Ref
from core.domain.errors import InputError
from core.domain.layout import Action, Span, text_of
from core.domain.people import Person
from core.writeback.planned_writes import Step

LIFETIME = timedelta(days=7)
MYCELIUM = Person("", "Mycelium")  # the author of offers, corrections and expiry


class Refusal(InputError):
    """Why nothing was proposed or decided, and what to do about it."""

    def __init__(self, *line: Span) -> None:
        super().__init__(text_of(line))
        self.line = line


class State(StrEnum):
    """docs/write-back.md draws the moves between these."""

    OPEN = "open"
    APPLYING = "applying"
    APPLIED = "applied"
    PARTIAL = "partial"
    UNDOING = "undoing"
    UNDONE = "undone"
    REJECTED = "rejected"
    REPLACED = "replaced"
    OUTDATED = "outdated"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"  # what it rests on no longer holds, so it cannot be proposed again


class Mark(StrEnum):
    """How far one step got. It is stored before the write, so a crash leaves a trace."""

    PENDING = "pending"
    SENT = "sent"  # it may or may not have arrived
    WRITTEN = "written"
    FOUND = "found"  # it was so already, and so is not ours to undo
    UNDO_SENT = "undo sent"

    @property
    def may_stand(self) -> bool:
        return self not in (Mark.PENDING, Mark.FOUND)


@dataclass(frozen=True, slots=True)
class Change:
    """What is to be written."""

    title: str
    steps: tuple[Step, ...]
    target: str  # once one change to a target is applied, the open ones are outdated
    asset: Ref | None = None  # whose owners may approve
    owners: tuple[str, ...] = ()  # their names, for the card; approval reads them afresh
    remark: str = ""  # for the approver; never written
    text: str = ""  # a document's text without its provenance
    repeats_thread: bool = False  # the text stands above the card, which need not repeat it
    topic: str = ""  # what the bot offers unasked only once
    source: str = ""  # the report or finding that a document rests on
    facts: tuple[tuple[str, str], ...] = ()  # for the approver, such as "Before" and "After"
    request: Action | None = None  # that makes it again, against DataHub as it is then


@dataclass(frozen=True, slots=True)
class Status:
    state: State
    marks: tuple[Mark, ...]
    by: Person  # who brought it to this state
    at: datetime
    note: str = ""  # what went wrong last
    approver: str = ""  # by name; it outlasts a failed undo


@dataclass(frozen=True, slots=True)
class Content:
    change: Change
    requester: Person
    thread: str
    permalink: str
    created_at: datetime

    @property
    def expires_at(self) -> datetime:
        return self.created_at + LIFETIME


@dataclass(frozen=True, slots=True)
class Proposal:
    id: str
    content: Content
    status: Status

    @property
    def change(self) -> Change:
        return self.content.change

    @property
    def state(self) -> State:
        return self.status.state

    @property
    def marked_steps(self) -> list[tuple[Step, Mark]]:
        return list(zip(self.change.steps, self.status.marks, strict=True))

    def is_overdue(self, now: datetime) -> bool:
        return self.state is State.OPEN and now >= self.content.expires_at

    def moved(self, state: State, by: Person, at: datetime, note: str = "") -> "Proposal":
        approver = by.name if state is State.APPLYING else self.status.approver
        return replace(self, status=Status(state, self.status.marks, by, at, note, approver))

    def marked(self, index: int, mark: Mark) -> "Proposal":
        marks = (*self.status.marks[:index], mark, *self.status.marks[index + 1 :])
        return replace(self, status=replace(self.status, marks=marks))
