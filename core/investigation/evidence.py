"""What is read about an asset that is checked, and what the rules make of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum, StrEnum

from core.catalog.models import Part

EVIDENCE_PARTS = frozenset(
    {Part.SCHEMA, Part.UPSTREAMS, Part.COLUMN_LINEAGE, Part.SIGNALS, Part.DOCUMENTS}
)


class Rule(StrEnum):
    """The kinds of evidence, those that best explain a fault first."""

    COLUMN = "column"
    DEPRECATED = "deprecated"
    RUN = "run"
    VOLUME = "volume"
    LATE = "late"
    ASSERTION = "assertion"
    INCIDENT = "incident"
    TEST = "test"
    CHANGE = "change"


class Weight(IntEnum):
    CONTEXT = 0  # worth knowing, never a cause
    WEAK = 1  # a cause only where nothing stronger is found
    STRONG = 2


@dataclass(frozen=True, slots=True)
class Sign:
    rule: Rule
    weight: Weight
    summary: str  # reads on from the asset's name; never holds an age, which `at` gives
    at: datetime | None = None
    event: str = ""  # what happened then, such as "last written"
    url: str = ""
    last_good: datetime | None = None  # the fault cannot have begun before this
    due: datetime | None = None  # when it became a fault, where that is later than `at`
    columns: tuple[str, ...] = ()  # in lower case, where it concerns only these
    # Data does not arrive, as against arriving wrong. Such context is a cause after all where
    # the table that it feeds has stalled.
    stops_data: bool = False
    is_slight: bool = False  # context that is just short of a fault, and one if it is borne out

    @property
    def is_fault(self) -> bool:
        return self.weight > Weight.CONTEXT

    @property
    def checks_columns(self) -> bool:
        return self.rule is Rule.ASSERTION and bool(self.columns)

    @property
    def began(self) -> datetime | None:
        return self.due or self.at


def strongest_first(signs: Iterable[Sign]) -> list[Sign]:
    return sorted(signs, key=lambda sign: (-sign.weight, list(Rule).index(sign.rule)))
