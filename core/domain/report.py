"""What an investigation is asked, and what it finds. A `Report` is stored as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from core.domain.assets import Asset
from core.domain.entities import Owner, Ref
from core.domain.failure import Failure
from core.domain.layout import Layout
from core.domain.urns import Urn


class Concern(StrEnum):
    """The kind of question, which sets what is suspicious."""

    STALE = "stale"
    CHANGED = "changed"
    WRONG = "wrong"  # bad values, missing rows, a failure, or no more than "look into it"
    TRUST = "trust"


@dataclass(frozen=True, slots=True)
class Case:
    subject: Asset
    concern: Concern
    text: str  # the question and its alert
    column: str = ""
    excluded: frozenset[Urn] = frozenset()  # "it's not X"
    afresh: bool = False  # "check again": never from memory
    leads: tuple[Urn, ...] = ()  # remembered culprits, to be checked first
    failure: Failure | None = None  # of the subject, in a dbt log


@dataclass(frozen=True, slots=True)
class Evidence:
    rule: str
    summary: str  # reads on from the asset's name; never holds an age, which `at` gives
    at: datetime | None = None
    event: str = ""  # what happened then, such as "last written"
    url: str = ""  # such as a failed run's log
    detail: str = ""  # a diff, or a database's error


@dataclass(frozen=True, slots=True)
class Catch:
    """A failed build or test, at which a fault came to light."""

    asset: Ref
    evidence: Evidence


@dataclass(frozen=True, slots=True)
class Suspect:
    asset: Ref
    evidence: tuple[Evidence, ...]  # the strongest first
    path: tuple[Ref, ...]  # from this asset down to the subject
    owners: tuple[Owner, ...] = ()
    sort: str = ""  # such as "snowflake table"
    is_weak: bool = False  # nothing but weak evidence, such as a quality Test
    reasoning: str = ""  # why the fault is held to begin here
    catch: Catch | None = None


@dataclass(frozen=True, slots=True)
class RuledOut:
    asset: Ref
    reason: str


@dataclass(frozen=True, slots=True)
class Impact:
    """What lies downstream of the suspects, or of the subject where there are none."""

    assets: tuple[Ref, ...] = ()  # dashboards first, then the most used; may be cut short
    dashboards: int = 0
    total: int = 0
    critical: tuple[Ref, ...] = ()  # labelled as tier 1 or critical; may include the subject
    critical_label: str = ""  # that of the first
    owners: tuple[Owner, ...] = ()  # of the dashboards, then of the rest
    is_complete: bool = True  # False: the counts are lower bounds
    sources: tuple[Ref, ...] = ()  # whose downstream this is


@dataclass(frozen=True, slots=True)
class Contact:
    owner: Owner
    reason: str  # such as "owns orders"


@dataclass(frozen=True, slots=True)
class Event:
    at: datetime
    asset: Ref
    summary: str


@dataclass(frozen=True, slots=True)
class Runbook:
    title: str
    urn: Urn = ""  # a DataHub document,
    url: str = ""  # or a link


@dataclass(frozen=True, slots=True)
class Covered:
    """A further failure in the same alert or log."""

    asset: Ref
    origin: Urn = ""  # the first suspect, or one of `elsewhere`; empty where none was found
    is_checked: bool = True


class Health(StrEnum):
    ORIGIN = "origin"  # a suspect
    FAULTY = "faulty"  # shows a fault, which began elsewhere or was set aside
    HEALTHY = "healthy"
    UNKNOWN = "unknown"  # not visited, not readable, or with no signal recorded


@dataclass(frozen=True, slots=True)
class Node:
    asset: Ref
    sort: str
    health: Health
    visited: bool
    depth: int  # hops above the subject, twins counting once
    upstreams: tuple[Urn, ...] = ()  # among the report's nodes
    note: str = ""  # its state, in a few words


@dataclass(frozen=True, slots=True)
class Report:
    id: str
    subject: Ref
    concern: Concern
    column: str
    as_of: datetime
    verdict: str  # one sentence, or two
    severity: str  # P1 to P4
    suspects: tuple[Suspect, ...]
    checked: tuple[Urn, ...]  # every URN whose evidence was read, twins included
    severity_rule: str = ""
    symptoms: tuple[Evidence, ...] = ()  # the faults that the subject itself shows
    ruled_out: tuple[RuledOut, ...] = ()  # the most tempting first
    impact: Impact = Impact()
    contacts: tuple[Contact, ...] = ()
    timeline: tuple[Event, ...] = ()  # oldest first
    runbooks: tuple[Runbook, ...] = ()
    next_steps: tuple[str, ...] = ()
    not_determined: tuple[str, ...] = ()  # never empty
    # The subject, then its upstreams in the order of their visit, then some unvisited ones.
    graph: tuple[Node, ...] = ()
    upstream_total: int = 0  # assets above the subject, visited or not
    lineage_gaps: tuple[str, ...] = ()  # the part of `not_determined` that the walk itself left
    excluded: tuple[Urn, ...] = ()  # set aside by "it's not X"
    elsewhere: tuple[Suspect, ...] = ()  # of a log's other failures; each path ends at its own
    covered: tuple[Covered, ...] = ()


@dataclass(frozen=True, slots=True)
class Investigation:
    """A report, with what is at hand only while it is being answered."""

    report: Report
    assets: Mapping[Urn, Asset]  # the checked ones, each under its main URN
    from_memory: bool = False
    preface: Layout = ()  # from memory, to stand under the verdict: when it was found, or drift
    remarks: Layout = ()  # taught facts, earlier threads, the model's prose
    separate: tuple["Investigation", ...] = ()  # behind each of the report's `elsewhere`
