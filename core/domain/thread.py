"""What a thread remembers between questions."""

from dataclasses import dataclass

from core.domain.urns import Urn


@dataclass
class Pending:
    """A question that waits to hear which asset was meant."""

    text: str
    options: dict[Urn, list[str]]  # as offered, each with the words that would pick it
    investigate: bool = False


@dataclass
class ThreadContext:
    """Changed in place during a turn; the assistant stores it as JSON afterwards."""

    subject: Urn | None = None
    name: str = ""  # the subject's, for "what about the postgres one"
    column: str = ""
    intent: str = ""  # an Intent or a Concern
    report_id: str = ""  # the latest report here
    taught: str = ""  # the id of the latest fact taught here, for "forget that" and "save this"
    pending: Pending | None = None
    has_left: bool = False  # told to leave, and not mentioned since
