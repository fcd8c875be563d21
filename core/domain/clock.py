"""Time is passed in, so that tests and snapshots can choose it."""

from collections.abc import Callable
from datetime import UTC, datetime

Clock = Callable[[], datetime]
LATEST_MILLIS = 221 * 10**12  # the year 9000; anything later is in another unit


def system_clock() -> datetime:
    return datetime.now(UTC)


def to_millis(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)


def from_millis(millis: float) -> datetime:
    return datetime.fromtimestamp(millis / 1000, UTC)


def moment(millis: int | None) -> datetime | None:
    """DataHub writes 0 for "unknown"."""
    return from_millis(millis) if millis and 0 < millis < LATEST_MILLIS else None
