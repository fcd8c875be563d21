"""What memory holds. A `Finding` is stored as JSON, so a new field needs a default."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from core.domain.digests import digest_of
from core.domain.entities import Ref
from core.domain.people import Person
from core.domain.urns import Urn

MAX_CLAIM_CHARS = 1000


class FindingKind(StrEnum):
    REPORT = "report"  # what one of our investigations concluded
    CONCLUSION = "conclusion"  # what another deployment's did
    FACT = "fact"
    CAUSE = "cause"  # "the real cause was ..."


class State(StrEnum):
    LIVE = "live"
    HELD = "held"  # waits for review, and is not served as fact
    SUPERSEDED = "superseded"
    DRIFTED = "drifted"
    FORGOTTEN = "forgotten"
    REJECTED = "rejected"


class Operation(StrEnum):
    ADD = "ADD"
    NOOP = "NOOP"
    UPDATE = "UPDATE"
    SUPERSEDE = "SUPERSEDE"
    HOLD = "HOLD"
    ACCEPT = "ACCEPT"
    RETIRE = "RETIRE"


class SourceKind(StrEnum):
    INVESTIGATION = "investigation"
    PERSON = "person"
    AGENT = "agent"
    DEPLOYMENT = "deployment"


@dataclass(frozen=True, slots=True)
class Source:
    kind: SourceKind
    id: str
    name: str

    @classmethod
    def of(cls, person: Person) -> "Source":
        return cls(SourceKind.PERSON, person.id, person.name)

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.id}"


@dataclass(frozen=True, slots=True)
class Clash:
    """A statement that a new one cannot stand beside."""

    finding_id: str  # empty where it is the catalogue's
    statement: str
    speaker: str
    reason: str


@dataclass(frozen=True, slots=True)
class Finding:
    id: str
    kind: FindingKind
    subject: Ref
    claim: str
    source: Source
    created_at: datetime
    topic: str = ""  # findings are compared only within one subject and topic
    thread: str = ""
    permalink: str = ""
    audience: str = ""  # the private room or the person that it is kept for; else everyone
    document: Urn = ""  # the DataHub document that it was picked up from
    origins: tuple[Urn, ...] = ()  # the assets that it blames
    column: str = ""  # the subject's column that a fact is about
    mentions: tuple[Urn, ...] = ()  # other assets that a fact names, and is shown with

    state: State = State.LIVE
    valid_from: datetime | None = None  # None: never believed
    valid_to: datetime | None = None
    successor: str = ""
    changes: tuple[str, ...] = ()  # the drift that retired it

    clashes: tuple[Clash, ...] = ()
    penalty: float | None = None  # the trust that it has cost its source
    is_repeat: bool = False  # said before, so it can earn nothing
    unchecked: str = ""  # why the comparison with other statements is incomplete

    report_id: str = ""  # the latest investigation that came to this result
    investigated_at: datetime | None = None
    signature: str = ""  # equal for reports with the same suspects, rules and severity

    @property
    def is_taught(self) -> bool:
        return self.kind in (FindingKind.FACT, FindingKind.CAUSE)

    @property
    def author(self) -> str:
        if self.source.kind in (SourceKind.AGENT, SourceKind.DEPLOYMENT):
            return f"{self.source.kind} {self.source.name}"
        return self.source.name

    def clash(self, reason: str) -> Clash:
        return Clash(self.id, self.claim, self.author, reason)


@dataclass(frozen=True, slots=True)
class Decision:
    operation: Operation
    finding_id: str
    previous_id: str
    actor: str
    reason: str
    at: datetime


@dataclass(frozen=True, slots=True)
class Outcome:
    """What the resolver did with a new finding."""

    operation: Operation
    finding: Finding  # for NOOP, the one that was known already
    reason: str
    previous: Finding | None = None
    rivals: tuple[Finding, ...] = ()  # claims that it contradicts, which wait for review themselves


@dataclass(frozen=True, slots=True)
class Drift:
    finding_id: str
    report_id: str
    changes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Freshness:
    """A finding's grounds, hashed again."""

    finding: Finding
    changes: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()  # what could not be read, and so may have changed
    routine: tuple[str, ...] = ()  # new loads that do not bear on it
    is_disputed: bool = False

    @property
    def is_fresh(self) -> bool:
        return self.finding.state is State.LIVE and not self.changes and not self.unchecked


def finding_id(*parts: str) -> str:
    """The same on every retry, and short enough to type after `forget`."""
    return digest_of(parts)[:12]
