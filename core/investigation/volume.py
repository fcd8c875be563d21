"""Row counts against their own history. Every series is newest first."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise, takewhile
from statistics import median
from typing import NamedTuple

from core.catalog.assets import Asset
from core.investigation import tuning
from core.investigation.evidence import Rule, Sign, Weight
from core.phrases import counted

_WEEK = timedelta(days=7)
_Bounds = tuple[float, float]


class _Count(NamedTuple):
    at: datetime
    rows: int


class _Shift(NamedTuple):
    length: int  # how many of the latest counts show it
    usual: float


def volume_sign(asset: Asset, now: datetime) -> Sign | None:
    return next(_signs(asset, now), None)


def is_counted(asset: Asset, now: datetime) -> bool:
    """Whether it has been counted often and lately enough for the lack of a sign to mean much."""
    counts = _table_rows(asset)
    return len(counts) > tuning.MIN_HISTORY and now - counts[0].at < tuning.CHRONIC


def _signs(asset: Asset, now: datetime) -> Iterator[Sign]:
    """The most telling first."""
    table, writes = _table_rows(asset), asset.operations
    loads = [
        _Count(w.at, w.rows) for w in writes if w.rows is not None and w.type == writes[0].type
    ]
    for verb, counts, bounds in (
        ("holds", table, tuning.TABLE_ROWS),
        ("loaded", loads, tuning.LOAD_ROWS),
    ):
        if shift := _off_its_week(counts, bounds) or _step(counts, bounds):
            yield _shifted(verb, counts, shift, now)
    yield from _standstill(asset, table, now)
    if shift := _slight_dip(table):
        yield _shifted("holds", table, shift, now, is_slight=True)


def _table_rows(asset: Asset) -> list[_Count]:
    return [_Count(p.at, p.rows) for p in asset.profiles if p.at and p.rows is not None]


def _shifted(
    verb: str, counts: Sequence[_Count], shift: _Shift, now: datetime, is_slight: bool = False
) -> Sign:
    rows, began, usual = counts[0].rows, counts[shift.length - 1].at, shift.usual
    is_new = now - began <= tuning.CHRONIC
    gap = f"{abs(rows / usual - 1):.0%} {'below' if rows < usual else 'above'}"
    return Sign(
        Rule.VOLUME,
        Weight.STRONG if is_new and not is_slight else Weight.CONTEXT,
        f"{verb} {counted(rows, 'row')}, {gap} its usual {usual:,.0f}",
        began,
        "rows fell" if rows < usual else "rows jumped",
        last_good=counts[shift.length].at,
        is_slight=is_slight and is_new,
    )


def _departs(rows: float, usual: float, bounds: _Bounds) -> bool:
    return not bounds[0] * usual <= rows <= bounds[1] * usual


def _step(counts: Sequence[_Count], bounds: _Bounds) -> _Shift | None:
    """The latest step away from the usual figure, if it still holds and is no habit."""
    for length in range(1, len(counts) - tuning.MIN_HISTORY + 1):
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
        is_far = abs(latest.rows - usual) > tuning.SPREADS * spread
        if is_far and _departs(latest.rows, usual, bounds) and usual >= tuning.MIN_ROWS:
            return None if is_habit else _Shift(length, usual)
        return None
    return None


def _slight_dip(counts: Sequence[_Count]) -> _Shift | None:
    """Only in a table that has been steady throughout."""
    steps = list(pairwise(count.rows for count in counts))
    odd = [n for n, step in enumerate(steps, 1) if _departs(*step, tuning.SLIGHT_ROWS)]
    if len(odd) != 1 or len(counts) - odd[0] < tuning.MIN_HISTORY:
        return None
    rows, usual = counts[0].rows, counts[odd[0]].rows
    wobble = median(abs(later - earlier) for later, earlier in steps[odd[0] :])
    is_dip = tuning.TABLE_ROWS[0] * usual <= rows < tuning.SLIGHT_ROWS[0] * usual
    is_far = usual - rows > tuning.SPREADS * wobble and usual >= tuning.MIN_ROWS
    return _Shift(odd[0], usual) if is_dip and is_far else None


def _is_growing(counts: Sequence[_Count]) -> bool:
    return all(later.rows > earlier.rows for later, earlier in pairwise(counts))


def _is_new_month(first: _Count, before: Sequence[_Count]) -> bool:
    """A month-to-date table holds as many days' rows as its month is old, and so starts again."""
    a_day = first.rows / first.at.day
    return first.at.month != before[0].at.month and not any(
        _departs(count.rows / count.at.day, a_day, tuning.TABLE_ROWS) for count in before
    )


def _off_its_week(counts: Sequence[_Count], bounds: _Bounds) -> _Shift | None:
    """Where weekdays differ but weeks repeat, a Monday is judged by other Mondays."""
    days = {count.at.date(): count.rows for count in reversed(counts)}
    pairs = [(c.rows, days[day]) for c in counts if (day := c.at.date() - _WEEK) in days]
    odd = list(takewhile(lambda pair: _departs(*pair, bounds), pairs))
    rest = pairs[len(odd) :]
    if not odd or len(rest) < tuning.WEEK_REPEATS or any(_departs(*pair, bounds) for pair in rest):
        return None
    # Last week's may be the odd one, so the week before must agree with it.
    latest, earlier = counts[0], [days.get(counts[0].at.date() - n * _WEEK) for n in (1, 2)]
    if not all(rows is None or _departs(latest.rows, rows, bounds) for rows in earlier):
        return None
    before = [count.rows for count in counts[len(odd) :]]
    is_weekly = not _is_growing(counts[len(odd) :]) and _departs(min(before), max(before), bounds)
    usual = earlier[0] or 0
    return _Shift(len(odd), usual) if is_weekly and usual >= tuning.MIN_ROWS else None


def _standstill(asset: Asset, counts: Sequence[_Count], now: datetime) -> Iterator[Sign]:
    """A table that grew with every load for a week, and whose loads now add nothing."""
    flat = list(takewhile(lambda count: count.rows == counts[0].rows, counts))
    grown = counts[len(flat) - 1 :]
    if len(flat) < 2 or len(grown) <= tuning.MIN_HISTORY or not _is_growing(grown):
        return
    since, until = flat[-1].at, flat[0].at
    days = {w.at.date() for w in asset.operations if w.is_write and since < w.at <= until}
    if len(days - {since.date()}) >= tuning.EMPTY_DAYS and since - grown[-1].at >= _WEEK:
        yield Sign(
            Rule.VOLUME,
            Weight.STRONG if now - since <= tuning.CHRONIC else Weight.CONTEXT,
            f"is still written, but has stopped growing at {counted(flat[0].rows, 'row')}",
            since,
            "last grew",
            last_good=since,
            due=flat[-2].at,
            stops_data=True,
        )
