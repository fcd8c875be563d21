"""Time is passed in, so that tests and snapshots can choose it."""

from collections.abc import Callable
from datetime import UTC, datetime

Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


def to_millis(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)


def from_millis(millis: float) -> datetime:
    return datetime.fromtimestamp(millis / 1000, UTC)
