"""What a thread remembers between questions."""

from dataclasses import dataclass

from core.catalog.urns import Urn


@dataclass
class ThreadContext:
    """Changed in place during a turn; the assistant stores it as JSON afterwards."""

    subject: Urn | None = None
    column: str = ""
    intent: str = ""
    report_id: str = ""  # the latest report here
