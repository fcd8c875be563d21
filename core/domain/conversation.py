"""What goes into the assistant, and what comes out."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from core.domain.audience import EVERYONE, Audience
from core.domain.entities import Ref
from core.domain.layout import Action, Layout, Span, paragraph
from core.domain.people import Person
from core.domain.report import Report
from core.domain.thread import Pending
from core.domain.urns import Urn

MAX_QUESTION_CHARS = 40_000  # Slack's own limit on a message


@dataclass(frozen=True, slots=True)
class Utterance:
    author: str
    text: str
    author_id: str = ""  # empty for an app, and for the bot itself


@dataclass(frozen=True, slots=True)
class Question:
    """Text here is plain: the edge has already undone Slack's encoding."""

    text: str = ""
    alert: str = ""  # everything readable in the thread's first message, link addresses too
    subject: Urn | None = None  # decides the asset, whatever the text names
    action: Action | None = None  # a button or a reaction, in place of text
    investigate: bool = False  # triage: never a lookup
    addressed: bool = True  # False: overheard, so stay silent unless it is plainly for the bot
    asker: Person | None = None  # None over the API, where nothing can be taught or approved
    mentioned: tuple[Person, ...] = ()  # the text has each as @ and their name
    thread: str = ""  # an opaque key; empty where there is no conversation to remember
    audience: Audience = EVERYONE  # of the question, and of its answer
    channel: str = ""  # the id of the one where it was asked, if the bot can post there
    permalink: str = ""
    key: str = ""  # the same on every retry of one request, so that its effects happen once
    transcript: Callable[[], Awaitable[Sequence[Utterance]]] | None = None
    # Awaited when the work turns out to be an investigation or to need a model, before it begins.
    on_slow_work: Callable[[], Awaitable[None]] | None = None
    # Told, in a few words, what the model is doing now.
    on_progress: Callable[[str], Awaitable[None]] | None = None
    # Whether an earlier report covers these assets. Asked before the report is made, and with it.
    fold: Callable[[Sequence[Ref], Report | None], Awaitable[bool]] | None = None
    is_alert_new: bool = False  # pasted into this message, so it outranks the thread's asset


class Route(StrEnum):
    LOOKUP = "lookup"
    INVESTIGATION = "investigation"
    CLARIFY = "clarify"
    NOT_FOUND = "not_found"
    HELP = "help"
    MEMORY = "memory"
    WRITEBACK = "writeback"
    SUBSCRIPTION = "subscription"
    ERROR = "error"
    SILENT = "silent"  # nothing is to be posted


@dataclass(slots=True)
class Cost:
    catalog_requests: int = 0
    model_calls: int = 0
    context_tokens: int = 0
    ms: float = 0


@dataclass(frozen=True, slots=True)
class ProposalCard:
    """A proposal as it stands now. It is a message of its own, posted once and then updated."""

    id: str
    body: Layout
    is_open: bool
    thread: str = ""  # where it was made
    editable_text: str | None = None  # what Edit starts from; None where it cannot be edited
    is_written: bool = False  # all of it stands in the catalogue


@dataclass(frozen=True, slots=True)
class Answer:
    route: Route
    body: Layout = ()  # may be empty where the proposals say it all
    subjects: tuple[Urn, ...] = ()
    report: Report | None = None
    from_memory: bool = False
    private: bool = False  # for the asker's eyes only
    proposals: tuple[ProposalCard, ...] = ()
    cost: Cost = field(default_factory=Cost)
    hedged: bool = False  # it says that it guessed, or that it left words unused
    pending: Pending | None = None  # the question that it asks back
    taught: str = ""  # the id of the fact that it has learned
    column: str = ""  # one that it found, where the question named none
    is_farewell: bool = False
    is_courtesy: bool = False  # help that was asked for, or thanks: there is nothing to work out
    is_worked_out: bool = False  # by a model, now or earlier


def reply(route: Route, *spans: Span, private: bool = False) -> Answer:
    """An answer of one line."""
    return Answer(route, (paragraph(*spans),), private=private)


SILENCE = Answer(Route.SILENT)
