"""An asset's usual rhythm, with its nights and days off, inferred from its writes."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median_low

from core.domain.phrases import counted, duration
from core.health.promises import DAY, HOUR, MINUTE, WEEKEND, Promise, with_grace

MIN_WRITES = 4  # three gaps are the fewest that show a rhythm
_RHYTHM_GRACE = 0.25  # a rhythm is inferred, so it gets more grace than a promise
_NIGHT = timedelta(hours=5)  # a shorter pause is a hiccup or maintenance, not office hours
_SAME_HOUR = timedelta(minutes=75)  # nightly pauses begin this close, clock changes included
# Two days off also fall a day to either side: in other countries, or as seen from UTC.
_WEEKENDS = (frozenset({4, 5}), WEEKEND, frozenset({6, 0}))


def rhythm_of(writes: Sequence[datetime]) -> Promise | None:
    if len(writes) < MIN_WRITES:
        return None
    usual = median_low(later - earlier for later, earlier in pairwise(writes))
    night = _night(writes, usual)
    zone = _zone(*night) if night else timedelta()
    local = [write + zone for write in writes]
    days_off = _days_off(local) if usual < 1.5 * DAY else frozenset()
    gaps = [(_working(earlier, later, days_off), earlier) for later, earlier in pairwise(local)]
    # A nightly pause excuses silence only after the day's last write.
    is_paused = night and _same_hour(writes[0], night[0])
    if night and not is_paused:
        gaps = [(gap, start) for gap, start in gaps if not _same_hour(start, night[0] + zone)]
    # The longest gap may have been an outage; one that came twice is a habit.
    habit = max([usual, *sorted(gap for gap, _ in gaps)[-2:][:1]])
    if night and is_paused:
        habit = max(habit, night[1] - night[0])
    words = f"usually every {_interval(usual)}"
    if days_off:
        words = (
            "usually every working day" if words.endswith(" day") else f"{words} on working days"
        )
    may_rest = bool(is_paused) and habit >= _NIGHT and WEEKEND.isdisjoint(_days_passed(local))
    return Promise(words, with_grace(habit, _RHYTHM_GRACE), days_off, habit, zone, may_rest)


def _night(writes: Sequence[datetime], usual: timedelta) -> tuple[datetime, datetime] | None:
    """The start and the end of the latest pause, where one begins at the same hour each day."""
    gaps = [(start, end - start) for end, start in pairwise(writes)]
    shortest = 3 * usual
    pauses = [(start, gap) for start, gap in gaps if shortest < gap < DAY]
    # On a Monday, the only night in a busy table's history is the one that held the weekend.
    weekends = [(start, gap - 2 * DAY) for start, gap in gaps if shortest < gap - 2 * DAY < DAY]
    if not (pauses := pauses or weekends):
        return None
    dusk, length = pauses[0]
    if not all(_same_hour(start, dusk) for start, _ in pauses):
        return None
    # Such a history holds only one night; the present silence may be the second.
    is_short = usual * len(writes) < DAY
    is_only_night = is_short and length >= _NIGHT and _same_hour(writes[0], dusk)
    return (dusk, dusk + length) if len(pauses) > 1 or is_only_night else None


def _zone(dusk: datetime, dawn: datetime) -> timedelta:
    middle = dusk + (dawn - dusk) / 2
    past_midnight = timedelta(hours=middle.hour, minutes=middle.minute)
    return -past_midnight if past_midnight < DAY / 2 else DAY - past_midnight


def _days_passed(writes: Sequence[datetime]) -> list[int]:
    days = (writes[0].date() - writes[-1].date()).days
    return [(writes[-1].weekday() + n) % 7 for n in range(days + 1)]


def _days_off(writes: Sequence[datetime]) -> frozenset[int]:
    """Days of the week on which it is never written: a weekend missed once, other days twice."""
    passed = _days_passed(writes)
    missed = set(passed) - {write.weekday() for write in writes}
    weekend = next((days for days in _WEEKENDS if days == missed), WEEKEND)
    return frozenset(day for day in missed if day in weekend or passed.count(day) > 1)


def _same_hour(one: datetime, other: datetime) -> bool:
    apart = (one - other) % DAY
    return min(apart, DAY - apart) <= _SAME_HOUR


def _working(start: datetime, end: datetime, days_off: frozenset[int]) -> timedelta:
    days = (end.date() - start.date()).days if days_off else 0
    return end - start - DAY * sum((start + n * DAY).weekday() in days_off for n in range(1, days))


def _interval(span: timedelta) -> str:
    if 29 * DAY < span < 32 * DAY:
        return "month"
    for unit, size in (("week", 7 * DAY), ("day", DAY), ("hour", HOUR)):
        if (count := round(span / size)) and abs(span / size - count) < 0.1:
            return unit if count == 1 else counted(count, unit)
    return duration(max(span, MINUTE))
