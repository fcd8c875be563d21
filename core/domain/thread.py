"""What a thread remembers between questions. It is stored as JSON."""

from dataclasses import dataclass

from core.domain.entities import Ref
from core.domain.layout import Action
from core.domain.urns import Urn


@dataclass(frozen=True)
class Pending:
    """A question that waits to hear which asset was meant."""

    text: str
    options: dict[Urn, list[str]]  # as offered, each with the words that would pick it
    investigate: bool = False


@dataclass(frozen=True)
class ThreadContext:
    subject: Urn | None = None
    name: str = ""  # the subject's, for "what about the postgres one"
    column: str = ""
    intent: str = ""  # a lookup's, or a Concern
    report_id: str = ""  # the latest report here
    taught: str = ""  # the id of the latest fact taught here, for "forget that" and "save this"
    pending: Pending | None = None
    has_left: bool = False  # told to leave, and not mentioned since
    shown: tuple[Ref, ...] = ()  # for "that dashboard": the last answer's, then earlier ones'
    listed: tuple[Urn, ...] = ()  # for "the second one": the last list of assets, in its order
    columns: tuple[str, ...] = ()  # those that the last answer listed
    visited: tuple[Ref, ...] = ()  # for "back to the first one": each subject, oldest first
    more: Action | None = None  # opens what the last answer left out
    listing: Action | None = None  # the last answer's filters, for "which of those are views?"
    asker: str = ""  # who was answered last, until they say something that is not for the bot
