"""What a rule is, and what it finds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import Enum, IntEnum, auto
from functools import cached_property

from core.domain.assets import Asset
from core.domain.conventions import Conventions
from core.health.schedule import Schedule, schedule

RECENT = timedelta(days=3)  # a change over the weekend is still news on Monday
_A_NIGHT = timedelta(hours=12)
CHRONIC = timedelta(days=7)  # people have lived with it for a week, so it is not today's cause
LONG_STANDING = timedelta(days=30)  # yields to any fresh fault


@dataclass(frozen=True)
class Patient:
    """All that a rule may look at."""

    asset: Asset
    now: datetime
    conventions: Conventions

    @cached_property
    def timing(self) -> Schedule:
        return schedule(self.asset, self.now, self.conventions)


class Nature(Enum):
    """How a rule's signs stand to those of other assets."""

    CHANGE = auto()  # somebody made it, so no accident upstream explains it
    RUN = auto()  # a job or a build failed
    ROWS = auto()  # too few, too many or too late, whichever column is read
    VALUES = auto()  # of some columns
    ALARM = auto()  # says that something is wrong, and not since when
    RATING = auto()  # an opinion of the asset, and not of last night's data


@dataclass(frozen=True)
class Rule:
    name: str  # stored in reports
    rank: int  # the lower, the better it explains a fault
    nature: Nature
    find: Callable[[Patient], Iterable["Sign"]] = lambda _: ()  # none where it takes two assets
    step: str = ""  # what to do about it; `{name}` is the asset's
    topics: str = ""  # words that a runbook for it would have in its title


class Weight(IntEnum):
    CONTEXT = 0  # worth knowing, never a cause
    WEAK = 1  # a cause only where nothing stronger is found
    STRONG = 2


class Lead(IntEnum):
    """Context that becomes a cause once something bears it out."""

    NONE = 0
    FAINT = 1  # borne out only by a fault downstream
    FAIR = 2  # by a fault or a symptom downstream
    LIKELY = 3  # as FAIR, and ranked ahead of it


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
    lead: Lead = Lead.NONE
    is_symptom: bool = False  # odd figures in a model, which only repeats what it is given
    trend: int = 0  # 1 where figures rose, -1 where they fell
    detail: str = ""  # a diff, or a database's error

    @property
    def is_fault(self) -> bool:
        return self.weight > Weight.CONTEXT

    @property
    def is_narrow(self) -> bool:
        """Whether it harms only what reads its columns."""
        return bool(self.columns) and self.rule.nature is not Nature.ROWS

    @property
    def began(self) -> datetime | None:
        return self.due or self.at

    def outlived(self, cause: "Sign") -> bool:
        """Whether this was still well after those odd rows or values had arrived."""
        is_data = cause.rule.nature in (Nature.ROWS, Nature.VALUES) and not cause.stops_data
        return bool(
            is_data and cause.at and self.last_good and self.last_good - cause.at > _A_NIGHT
        )

    def as_symptom(self) -> "Sign":
        """The same figures seen in a model, where they are an effect and never a cause."""
        return replace(self, weight=Weight.CONTEXT, lead=Lead.NONE, is_symptom=True)


def strongest_first(signs: Iterable[Sign]) -> list[Sign]:
    return sorted(signs, key=lambda sign: (-sign.weight, sign.rule.rank))
