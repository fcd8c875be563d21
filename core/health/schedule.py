"""When an asset should have been written: by its declared SLA, or else by its own rhythm."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median_low

from core.domain.assets import Asset, Conventions
from core.domain.entities import Part, Property
from core.domain.phrases import counted, duration
from core.domain.urns import Kind

_MINUTE, _HOUR, _DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
MISDATED = timedelta(days=30)  # a write this far ahead has a wrong date, and is ignored
_SLA_GRACE = 0.1  # "daily" names a cadence, and a load's finish wanders; "24 hours" gets none
_MIN_GRACE = timedelta(minutes=30)  # DataHub hears of a write only when a connector next runs
_REAL_TIME = timedelta(minutes=30)  # for the same reason, nothing finer can be judged
_MIN_WRITES = 4  # three gaps are the fewest that show a rhythm
_ONE_LOAD = timedelta(minutes=4)  # statements this close together are one write
_RHYTHM_GRACE = 0.25  # a rhythm is inferred, so it gets more grace than a promise
_OVERDUE = 0.1  # this far into that grace it is no longer called on time, nor yet late
_NIGHT = timedelta(hours=5)  # a shorter pause is a hiccup or maintenance, not office hours
_SAME_HOUR = timedelta(minutes=75)  # nightly pauses begin this close, clock changes included

_WEEKEND = frozenset({5, 6})
# Two days off also fall a day to either side: in other countries, or as seen from UTC.
_WEEKENDS = (frozenset({4, 5}), _WEEKEND, frozenset({6, 0}))
_UNITS = {
    "s|secs?|seconds?": timedelta(seconds=1),
    "m|mins?|minutes?": _MINUTE,
    "h|hrs?|hours?": _HOUR,
    "d|days?": _DAY,
    "w|wks?|weeks?": 7 * _DAY,
    "mo|months?": 31 * _DAY,
}
_AMOUNT = re.compile(
    rf"(\d+(?:[.,]\d+)?)[\s-]*(?:business |working )?({'|'.join(_UNITS)})(?![a-su-z])"
)
_CADENCES = {  # the first that matches
    r"real.?time|streaming|continuous": ("real-time", _REAL_TIME),
    r"twice (a |per )?(day|daily)": ("twice-daily", 12 * _HOUR),
    r"hourly|(every|each|per|an) hour": ("hourly", _HOUR),
    r"bi.?weekly|fortnight": ("fortnightly", 14 * _DAY),
    r"weekly|(every|each|per|a) week\b": ("weekly", 7 * _DAY),
    r"monthly|(every|each|per|a) month": ("monthly", 31 * _DAY),
    r"quarterly": ("quarterly", 92 * _DAY),
    r"yearly|annual": ("yearly", 366 * _DAY),
    r"daily|nightly|weekdays?|\bday\b|business days|\bt ?\+ ?1\b": ("daily", _DAY),
}
_WORKING_DAYS = re.compile(r"weekday|(business|working) day|mon\w*\W+(to )?fri")


@dataclass(frozen=True, slots=True)
class Schedule:
    last_written: datetime | None  # for a job, its last success
    expected: str = ""  # such as "SLA of 24 hours" or "usually every hour"
    is_late: bool | None = None  # None: it cannot be judged
    due: datetime | None = None  # the end of the grace for the next write
    broken_rhythm: str = ""  # its usual rhythm, where it has left that but is within its SLA
    # Reasons why `is_late` may be None for an asset with a rhythm or an SLA.
    is_overdue: bool = False  # past its usual time, but within the grace
    may_be_resting: bool = False  # for the weekend, which its history is too short to show
    # A write is due, but would not have been reported: its connector last ran at this time.
    unknown_since: datetime | None = None

    @property
    def is_by_rhythm(self) -> bool:
        return self.expected.startswith("usually")


@dataclass(frozen=True, slots=True)
class _Promise:
    words: str
    allowed: timedelta
    days_off: frozenset[int] = frozenset()
    habit: timedelta = timedelta()  # a rhythm's longest ordinary gap
    zone: timedelta = timedelta()  # from UTC to a clock on which its nightly pause holds midnight
    may_rest: bool = False  # it keeps office hours, and no weekend is in its history


def schedule(asset: Asset, now: datetime, conventions: Conventions) -> Schedule:
    writes = _writes(asset, now + MISDATED)
    last = writes[0] if asset.kind is Kind.JOB and writes else asset.last_written(now + MISDATED)
    declared = (found for twin in asset.twins if (found := conventions.sla(twin)))
    sla = next(filter(None, map(_read_sla, declared)), None)
    # A view's dates are those of its definition: its data is as fresh as its sources.
    is_stored = any("materiali" in subtype.casefold() for subtype in asset.main.subtypes)
    if last is None or (asset.is_view and not is_stored):
        return Schedule(last, sla.words if sla else "")
    rhythm = _rhythm(writes)
    if not (promise := sla or rhythm):
        return Schedule(last)
    days_off = promise.days_off | (rhythm.days_off if rhythm else frozenset())
    zone = rhythm.zone if rhythm else timedelta()

    def after(allowed: timedelta, resting: frozenset[int] = days_off) -> datetime:
        return _after(last + zone, allowed, resting) - zone

    due = after(promise.allowed)
    usual = due if sla else after(_with_grace(promise.habit, _OVERDUE))
    reported = _reported_until(asset, last, now)
    if now > usual >= reported:
        return Schedule(last, promise.words, unknown_since=reported)
    if (now := reported) > usual:
        if promise.may_rest and max(now, due + _HOUR) <= after(promise.allowed, _WEEKEND):
            return Schedule(last, promise.words, may_be_resting=True)
        if Part.SIGNALS in asset.main.unread:  # the newest write may be among what was not read
            return Schedule(last, promise.words, None, due)
        if now > due:
            return Schedule(last, promise.words, True, due)
        return Schedule(last, promise.words, None, usual, is_overdue=True)
    broken = rhythm.words if rhythm and now > after(rhythm.allowed) else ""
    return Schedule(last, promise.words, False, due, broken)


def _reported_until(asset: Asset, last: datetime, now: datetime) -> datetime:
    """A connector reports writes only when it runs. A later one was pushed as it happened."""
    ingested = [
        twin.last_ingested or now
        for twin in asset.twins
        if twin.operations
        or twin.runs
        or twin.last_modified
        or any(result.loaded_at for check in twin.assertions for result in check.results[:1])
    ]
    latest = max(ingested, default=now)
    return min(latest, now) if latest >= last else now


def _writes(asset: Asset, until: datetime) -> list[datetime]:
    """One moment for each load, newest first."""
    moments = [op.at for op in asset.operations if op.is_write]
    moments += [run.at for run in asset.runs if run.status == "SUCCESS"]
    moments = sorted((at for at in moments if at <= until), reverse=True)
    loads = moments[:1] + [b for a, b in pairwise(moments) if a - b > _ONE_LOAD]
    # A table that is written without a break has no separate loads.
    return loads if len(loads) > 1 or len(moments) < 4 * _MIN_WRITES else moments


def _read_sla(sla: Property) -> _Promise | None:
    value = sla.values[0] if sla.values else None
    if not isinstance(value, str | float | int):
        return None
    text = " ".join(str(value).casefold().replace("_", " ").split())[:200]
    if re.fullmatch(r"\d+(\.\d+)?", text):
        unit = re.search(r"second|minute|mins|hour|days", f"{sla.name} {sla.label}".casefold())
        text += f" {unit[0] if unit else 'hours'}"
    days_off = _WEEKEND if _WORKING_DAYS.search(text) else frozenset()
    if seconds := sum(_seconds(*amount) for amount in _AMOUNT.findall(text)):
        if seconds > 3660 * _DAY.total_seconds():
            return None
        span = timedelta(seconds=seconds)
        words = "1 hour" if span == _HOUR else duration(max(span, _MINUTE))
        allowed = _with_grace(span, _SLA_GRACE) if "every" in text else span
        return _Promise(f"SLA of {words}", max(allowed, _MIN_GRACE), days_off)
    for pattern, (name, span) in _CADENCES.items():
        if re.search(pattern, text):
            return _Promise(f"{name} SLA", _with_grace(span, _SLA_GRACE), days_off)
    return None


def _seconds(number: str, unit: str) -> float:
    size = next(size for pattern, size in _UNITS.items() if re.fullmatch(pattern, unit))
    plain = re.sub(r",(?=\d{3}$)", "", number).replace(",", ".")
    return float(plain) * size.total_seconds()


def _rhythm(writes: Sequence[datetime]) -> _Promise | None:
    if len(writes) < _MIN_WRITES:
        return None
    usual = median_low(later - earlier for later, earlier in pairwise(writes))
    night = _night(writes, usual)
    zone = _zone(*night) if night else timedelta()
    local = [write + zone for write in writes]
    days_off = _days_off(local) if usual < 1.5 * _DAY else frozenset()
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
    may_rest = bool(is_paused) and habit >= _NIGHT and _WEEKEND.isdisjoint(_days_passed(local))
    return _Promise(words, _with_grace(habit, _RHYTHM_GRACE), days_off, habit, zone, may_rest)


def _night(writes: Sequence[datetime], usual: timedelta) -> tuple[datetime, datetime] | None:
    """The start and the end of the latest pause, where one begins at the same hour each day."""
    gaps = [(start, end - start) for end, start in pairwise(writes)]
    shortest = 3 * usual
    pauses = [(start, gap) for start, gap in gaps if shortest < gap < _DAY]
    # On a Monday, the only night in a busy table's history is the one that held the weekend.
    weekends = [(start, gap - 2 * _DAY) for start, gap in gaps if shortest < gap - 2 * _DAY < _DAY]
    if not (pauses := pauses or weekends):
        return None
    dusk, length = pauses[0]
    if not all(_same_hour(start, dusk) for start, _ in pauses):
        return None
    # Such a history holds only one night; the present silence may be the second.
    is_short = usual * len(writes) < _DAY
    is_only_night = is_short and length >= _NIGHT and _same_hour(writes[0], dusk)
    return (dusk, dusk + length) if len(pauses) > 1 or is_only_night else None


def _zone(dusk: datetime, dawn: datetime) -> timedelta:
    middle = dusk + (dawn - dusk) / 2
    past_midnight = timedelta(hours=middle.hour, minutes=middle.minute)
    return -past_midnight if past_midnight < _DAY / 2 else _DAY - past_midnight


def _days_passed(writes: Sequence[datetime]) -> list[int]:
    days = (writes[0].date() - writes[-1].date()).days
    return [(writes[-1].weekday() + n) % 7 for n in range(days + 1)]


def _days_off(writes: Sequence[datetime]) -> frozenset[int]:
    """Days of the week on which it is never written: a weekend missed once, other days twice."""
    passed = _days_passed(writes)
    missed = set(passed) - {write.weekday() for write in writes}
    weekend = next((days for days in _WEEKENDS if days == missed), _WEEKEND)
    return frozenset(day for day in missed if day in weekend or passed.count(day) > 1)


def _same_hour(one: datetime, other: datetime) -> bool:
    apart = (one - other) % _DAY
    return min(apart, _DAY - apart) <= _SAME_HOUR


def _working(start: datetime, end: datetime, days_off: frozenset[int]) -> timedelta:
    days = (end.date() - start.date()).days if days_off else 0
    return (
        end - start - _DAY * sum((start + n * _DAY).weekday() in days_off for n in range(1, days))
    )


def _after(start: datetime, allowed: timedelta, days_off: frozenset[int]) -> datetime:
    """When the allowance ends. Days off do not count, unless it is a week or more."""
    end, day = start + allowed, start + _DAY
    while allowed < 7 * _DAY and len(days_off) < 7 and day.date() <= end.date():
        if day.weekday() in days_off:
            end += _DAY
        day += _DAY
    return end


def _with_grace(span: timedelta, share: float) -> timedelta:
    return span + max(span * share, _MIN_GRACE)


def _interval(span: timedelta) -> str:
    if 29 * _DAY < span < 32 * _DAY:
        return "month"
    for unit, size in (("week", 7 * _DAY), ("day", _DAY), ("hour", _HOUR)):
        if (count := round(span / size)) and abs(span / size - count) < 0.1:
            return unit if count == 1 else counted(count, unit)
    return duration(max(span, _MINUTE))
