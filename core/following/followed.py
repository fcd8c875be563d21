"""A diagnosis that is being followed. It is stored as JSON, so a new field needs a default."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from core.domain.audience import EVERYONE, Audience
from core.domain.digests import digest_of
from core.domain.entities import Ref
from core.domain.report import Report, Suspect
from core.domain.urns import Urn


class Outcome(StrEnum):
    OPEN = "open"  # still followed, or it ended with nothing to tell either way
    BORNE_OUT = "borne out"
    REFUTED = "refuted"


@dataclass(frozen=True, slots=True)
class Start:
    """How an asset on the path stood when the report was made."""

    moved_at: datetime | None = None  # its newest write, run, profile or check
    faults: tuple[str, ...] = ()  # the names of their rules
    began: datetime | None = None  # of the latest of them
    signs: tuple[str, ...] = ()  # each by its rule and direction, changes aside
    failing_checks: int = 0
    written_at: datetime | None = None  # None for a view, a job or a chart
    is_stalled: bool = False  # a table that data had stopped reaching

    @property
    def holds_data(self) -> bool:
        return self.written_at is not None


@dataclass(frozen=True, slots=True)
class Followed:
    report: Report
    thread: str
    permalink: str
    starts: dict[Urn, Start]
    audience: Audience = EVERYONE
    fingerprint: str = ""  # of the path at the last look
    origin_at: datetime | None = None  # when it recovered
    subject_at: datetime | None = None
    outcome: Outcome = Outcome.OPEN
    told_at: datetime | None = None  # by the real clock, unlike the two above
    spread: tuple[Urn, ...] = ()  # the critical assets that it has been said to reach

    @property
    def origin(self) -> Suspect:
        return self.report.suspects[0]

    @property
    def tables(self) -> list[Ref]:
        """Those below the origin that hold their own copy of the data, nearest first."""
        below = (ref for ref in self.origin.path[1:] if ref.urn in self.starts)
        return [r for r in below if self.starts[r.urn].holds_data or self.starts[r.urn].faults]

    @property
    def watched(self) -> list[Urn]:
        """What is read at every look."""
        others = (suspect.asset for suspect in self.report.suspects[1:3])
        refs = (*self.origin.path, *others, *self.report.impact.critical[:20])
        return list(dict.fromkeys(ref.urn for ref in refs))

    @property
    def key(self) -> str:
        """The same in every thread that was given this diagnosis."""
        first = self.origin.evidence[0]
        return digest_of([self.report.subject.urn, self.origin.asset.urn, first.at])[:24]
