"""When an asset should have been written: by its declared SLA, or else by its own rhythm."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from core.domain.assets import Asset
from core.domain.conventions import Conventions
from core.domain.entities import Part
from core.domain.urns import Kind
from core.health.promises import DAY, HOUR, WEEKEND, with_grace
from core.health.rhythm import MIN_WRITES, rhythm_of
from core.health.sla import read_sla

MISDATED = timedelta(days=30)  # a write this far ahead has a wrong date, and is ignored
_ONE_LOAD = timedelta(minutes=4)  # statements this close together are one write
_OVERDUE = 0.1  # this far into that grace it is no longer called on time, nor yet late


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


def schedule(asset: Asset, now: datetime, conventions: Conventions) -> Schedule:
    writes = _writes(asset, now + MISDATED)
    last = writes[0] if asset.kind is Kind.JOB and writes else asset.last_written(now + MISDATED)
    declared = (found for twin in asset.twins if (found := conventions.sla(twin)))
    sla = next(filter(None, map(read_sla, declared)), None)
    # A view's dates are those of its definition: its data is as fresh as its sources.
    is_stored = any("materiali" in subtype.casefold() for subtype in asset.main.subtypes)
    if last is None or (asset.is_view and not is_stored):
        return Schedule(last, sla.words if sla else "")
    rhythm = rhythm_of(writes)
    if not (promise := sla or rhythm):
        return Schedule(last)
    days_off = promise.days_off | (rhythm.days_off if rhythm else frozenset())
    zone = rhythm.zone if rhythm else timedelta()

    def after(allowed: timedelta, resting: frozenset[int] = days_off) -> datetime:
        return _after(last + zone, allowed, resting) - zone

    due = after(promise.allowed)
    usual = due if sla else after(with_grace(promise.habit, _OVERDUE))
    reported = _reported_until(asset, last, now)
    if now > usual >= reported:
        return Schedule(last, promise.words, unknown_since=reported)
    if (now := reported) > usual:
        if promise.may_rest and max(now, due + HOUR) <= after(promise.allowed, WEEKEND):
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
    return loads if len(loads) > 1 or len(moments) < 4 * MIN_WRITES else moments


def _after(start: datetime, allowed: timedelta, days_off: frozenset[int]) -> datetime:
    """When the allowance ends. Days off do not count, unless it is a week or more."""
    end, day = start + allowed, start + DAY
    while allowed < 7 * DAY and len(days_off) < 7 and day.date() <= end.date():
        if day.weekday() in days_off:
            end += DAY
        day += DAY
    return end
