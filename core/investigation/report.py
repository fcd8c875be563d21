"""What an investigation is asked, and what it finds. A `Report` is stored as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from core.catalog.assets import Asset
from core.catalog.models import Owner, Ref
from core.catalog.urns import Urn
from core.layout import Layout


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


@dataclass(frozen=True, slots=True)
class Evidence:
    rule: str
    summary: str
    at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Suspect:
    asset: Ref
    evidence: tuple[Evidence, ...]
    path: tuple[Ref, ...]  # from this asset down to the subject
    owners: tuple[Owner, ...] = ()


@dataclass(frozen=True, slots=True)
class Report:
    id: str
    subject: Ref
    concern: Concern
    column: str
    as_of: datetime
    verdict: str  # one sentence
    severity: str  # P1 to P4
    suspects: tuple[Suspect, ...]
    checked: tuple[Urn, ...]  # every URN whose evidence was read, twins included


@dataclass(frozen=True, slots=True)
class Investigation:
    """A report, with what is at hand only while it is being answered."""

    report: Report
    assets: Mapping[Urn, Asset]  # the checked ones, each under its main URN
    from_memory: bool = False
    preface: Layout = ()  # from memory, to stand under the verdict: when it was found, or drift
    remarks: Layout = ()  # taught facts, earlier threads, the model's prose
