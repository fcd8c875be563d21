"""A table's size, or a load's, far from its usual one. Every series is newest first."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise, takewhile
from statistics import median
from typing import NamedTuple

from core.domain.assets import Asset
from core.domain.phrases import counted
from core.health.signs import CHRONIC, Nature, Patient, Rule, Sign, Weight
from core.health.trends import Count, row_counts

# The lowest and the highest share of the usual figure.
_TABLE_ROWS = (0.7, 1.5)  # half a load lost, or one loaded twice, falls well outside
_LOAD_ROWS = (0.2, 5.0)  # single loads vary far more than whole tables
_MIN_HISTORY = 3  # the fewest counts whose median survives one odd count
_WEEK_REPEATS = 4  # days that match the week before; noise seldom does that four times running
_MIN_ROWS = 20  # in a tiny table one row is a large share
_SPREADS = 5  # median absolute deviations: a noisy table must move further
_WEEK = timedelta(days=7)
_Bounds = tuple[float, float]


class _Shift(NamedTuple):
    length: int  # how many of the latest counts show it
    usual: float


def is_counted(asset: Asset, now: datetime) -> bool:
    """Whether it has been counted often and lately enough for the lack of a sign to mean much."""
    counts = row_counts(asset)
    return len(counts) > _MIN_HISTORY and now - counts[0].at < CHRONIC


def _find(patient: Patient) -> Iterator[Sign]:
    table, writes = row_counts(patient.asset), patient.asset.operations
    loads = [Count(w.at, w.rows) for w in writes if w.rows is not None and w.type == writes[0].type]
    for verb, counts, bounds in (("holds", table, _TABLE_ROWS), ("loaded", loads, _LOAD_ROWS)):
        if shift := _off_its_week(counts, bounds) or _step(counts, bounds):
            yield _shifted(verb, counts, shift, patient.now)
            return


def _shifted(verb: str, counts: Sequence[Count], shift: _Shift, now: datetime) -> Sign:
    rows, began, usual = counts[0].rows, counts[shift.length - 1].at, shift.usual
    gap = f"{abs(rows / usual - 1):.0%} {'below' if rows < usual else 'above'}"
    return Sign(
        RULE,
        Weight.STRONG if now - began <= CHRONIC else Weight.CONTEXT,
        f"{verb} {counted(rows, 'row')}, {gap} its usual {usual:,.0f}",
        began,
        "rows fell" if rows < usual else "rows jumped",
        last_good=counts[shift.length].at,
        trend=-1 if rows < usual else 1,
    )


def _departs(rows: float, usual: float, bounds: _Bounds) -> bool:
    return not bounds[0] * usual <= rows <= bounds[1] * usual


def _step(counts: Sequence[Count], bounds: _Bounds) -> _Shift | None:
    """The latest step away from the usual figure, if it still holds and is no habit."""
    for length in range(1, len(counts) - _MIN_HISTORY + 1):
        first, before = counts[length - 1], counts[length:]
        if not _departs(first.rows, before[0].rows, bounds):
            continue  # steady growth is no step
        latest, week = counts[0], [count.rows for count in before[:7]]
        usual = median(week)
        spread = median(abs(rows - usual) for rows in week)
        # Weekends and month ends: it has been at this level before, and came back.
        alike = [c.at for c in before if not _departs(latest.rows, c.rows, bounds)]
        is_habit = len(alike) > 1 or any(at.weekday() == latest.at.weekday() for at in alike)
        if _is_growing(before):  # it never came back from anywhere, and yesterday is its measure
            gain = median(later - earlier for later, earlier in pairwise(week))
            usual, spread, is_habit = week[0], min(spread, gain), _is_new_month(first, before)
        is_far = abs(latest.rows - usual) > _SPREADS * spread
        is_telling = usual >= _MIN_ROWS or (latest.rows == 0 and min(week) > 0)
        if is_far and is_telling and _departs(latest.rows, usual, bounds):
            return None if is_habit else _Shift(length, usual)
        return None
    return None


def _is_growing(counts: Sequence[Count]) -> bool:
    """It never shrinks, though it may gain nothing on a quiet day."""
    gains = [later.rows - earlier.rows for later, earlier in pairwise(counts)]
    return min(gains, default=0) >= 0 and 2 * gains.count(0) <= len(gains)


def _is_new_month(first: Count, before: Sequence[Count]) -> bool:
    """A month-to-date table holds as many days' rows as its month is old, and so starts again."""
    a_day = first.rows / first.at.day
    return first.at.month != before[0].at.month and not any(
        _departs(count.rows / count.at.day, a_day, _TABLE_ROWS) for count in before
    )


def _off_its_week(counts: Sequence[Count], bounds: _Bounds) -> _Shift | None:
    """Where weekdays differ but weeks repeat, a Monday is judged by other Mondays."""
    days = {count.at.date(): count.rows for count in reversed(counts)}
    pairs = [(c.rows, days[day]) for c in counts if (day := c.at.date() - _WEEK) in days]
    odd = list(takewhile(lambda pair: _departs(*pair, bounds), pairs))
    rest = pairs[len(odd) :]
    if not odd or len(rest) < _WEEK_REPEATS or any(_departs(*pair, bounds) for pair in rest):
        return None
    # Last week's may be the odd one, so the week before must agree with it.
    latest, earlier = counts[0], [days.get(counts[0].at.date() - n * _WEEK) for n in (1, 2)]
    if not all(rows is None or _departs(latest.rows, rows, bounds) for rows in earlier):
        return None
    before = [count.rows for count in counts[len(odd) :]]
    is_weekly = not _is_growing(counts[len(odd) :]) and _departs(min(before), max(before), bounds)
    usual = earlier[0] or 0
    return _Shift(len(odd), usual) if is_weekly and usual >= _MIN_ROWS else None


RULE = Rule(
    "volume",
    50,
    Nature.ROWS,
    _find,
    step="Compare the last load of {name} with its source, and reload it if they differ.",
    topics="volume count rows missing duplicate",
)
