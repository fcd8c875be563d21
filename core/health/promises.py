"""How long an asset may go unwritten."""

from dataclasses import dataclass
from datetime import timedelta

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
MIN_GRACE = timedelta(minutes=30)  # DataHub hears of a write only when a connector next runs
WEEKEND = frozenset({5, 6})


@dataclass(frozen=True, slots=True)
class Promise:
    words: str
    allowed: timedelta
    days_off: frozenset[int] = frozenset()
    habit: timedelta = timedelta()  # a rhythm's longest ordinary gap
    zone: timedelta = timedelta()  # from UTC to a clock on which its nightly pause holds midnight
    may_rest: bool = False  # it keeps office hours, and no weekend is in its history


def with_grace(span: timedelta, share: float) -> timedelta:
    return span + max(span * share, MIN_GRACE)
