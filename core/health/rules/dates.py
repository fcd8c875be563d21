"""The newest and oldest times in a table's columns: standing still, in the future, or in 1970."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from core.domain.phrases import duration
from core.health.signs import Lead, Nature, Patient, Rule, Sign
from core.health.trends import Readings, Step, column_samples, most_telling, recent_steps

_HOUR, _YEAR = timedelta(hours=1), timedelta(days=366)
_SHIFT = 3 * _HOUR  # a time zone's worth
_FUTURE = 36 * _HOUR  # past any time zone


class _Span(NamedTuple):
    oldest: datetime
    newest: datetime


def _find(patient: Patient) -> Iterator[Sign]:
    found, has_advanced = [], False
    for name, spans in _spans(patient):
        steps = list(recent_steps(spans, lambda a, b: (a.newest - b.newest) / _HOUR, patient.now))
        found += most_telling(_judge(name, step) for step in steps)
        if steps and steps[-1].value > 0:
            has_advanced = True
    stalled = [sign for sign in found if sign.stops_data]
    if stalled and not has_advanced:
        yield replace(stalled[0], columns=())
        return
    for sign in found:
        sign = replace(sign, stops_data=False)
        yield sign.as_symptom() if patient.asset.is_model else sign


def _spans(patient: Patient) -> Iterator[tuple[str, Readings[_Span]]]:
    for name, samples in column_samples(patient.asset).items():
        with suppress(ValueError, OverflowError):
            if samples[0][1].column.mean is None:  # 20260601 would pass for a date
                yield (
                    name,
                    [(at, _Span(_time(s.column.low), _time(s.column.high))) for at, s in samples],
                )


def _time(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _judge(name: str, step: Step[_Span]) -> Sign | None:
    def sign(summary: str, is_fault: bool) -> Sign:
        return step.sign(RULE, summary, "seen", is_fault, Lead.FAIR, name)

    new, old, gap = step.new, step.old, (step.at - step.since) / _HOUR
    if old.oldest - new.oldest > 10 * _YEAR:
        return sign(f"has dates in {name} that are far older than any before", True)
    if old.newest > step.since + _SHIFT:
        return None  # it holds due dates and the like
    if new.newest > step.at + _FUTURE:
        return sign(f"has dates in {name} that lie in the future", True)
    # Only a column that keeps pace with the clock shows a missing day or a shifted hour.
    if not all(abs(peer - gap) < gap / 4 for peer in step.peers):
        return None
    if step.value == 0 and gap >= 20 and not step.is_new_weekend:
        stalled = sign(f"has no new rows by {name}, whose newest value has not moved", True)
        return replace(stalled, at=step.since, event="last moved", due=step.at, stops_data=True)
    if abs(step.excess) >= _SHIFT / _HOUR and step.stands_out(5):
        moved = f"{duration(step.excess * _HOUR)} {'later' if step.excess > 0 else 'earlier'}"
        return sign(f"has its newest time in {name} {moved} than usual", False)
    return None


RULE = Rule(
    "dates",
    54,
    Nature.VALUES,
    _find,
    step="Check the last load of {name}: whether it ran, and how it wrote its dates.",
    topics="stale late dates timezone load",
)
