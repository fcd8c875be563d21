"""A figure's step from one reading to the next, against its own earlier steps."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median, median_low
from typing import Generic, NamedTuple, TypeVar

from core.domain.assets import Asset
from core.domain.entities import ColumnProfile
from core.domain.phrases import words_of
from core.health.signs import RECENT, Lead, Rule, Sign, Weight

T = TypeVar("T")
Readings = Sequence[tuple[datetime, T]]  # newest first

MIN_STEPS = 3  # the fewest whose median survives one odd step
_STEPS_JUDGED = 3  # the latest ones: a fault may be a few nights old
# A reading shows the day before it, and time zones move that by one more.
_WEEKENDS = ({6, 0}, {5, 6}, {4, 5})
_KEY_WORDS = frozenset({"id", "key", "uuid", "guid", "code", "pk", "sk", "number", "sku", "hash"})


class Count(NamedTuple):
    at: datetime
    rows: int


class Sample(NamedTuple):
    """One column in one profile."""

    rows: int
    column: ColumnProfile

    @property
    def filled(self) -> int:
        return self.rows - (self.column.nulls or 0)


@dataclass(frozen=True)
class Step(Generic[T]):
    at: datetime
    since: datetime
    new: T
    old: T
    value: float
    peers: Sequence[float]  # the earlier steps of days like this one
    earlier: Sequence[float]  # all of them
    is_new_weekend: bool  # it may show a day off, of which the history has none

    @property
    def usual(self) -> float:
        return median(self.peers)

    @property
    def excess(self) -> float:
        return self.value - self.usual

    @property
    def spread(self) -> float:
        """How far ordinary steps stray. In a long history the furthest may have been a fault."""
        strays = sorted(abs(peer - self.usual) for peer in self.peers)
        return strays[-2] if len(strays) >= 5 else strays[-1]

    def stands_out(self, spreads: float, noise: float = 0) -> bool:
        return abs(self.excess) > spreads * max(self.spread, noise)

    def sign(
        self, rule: Rule, summary: str, event: str, is_fault: bool, lead: Lead, column: str = ""
    ) -> Sign:
        """A fault that began in this step, or else context with this lead."""
        weight, lead = (Weight.STRONG, Lead.NONE) if is_fault else (Weight.CONTEXT, lead)
        about = (column.casefold(),) if column else ()
        return Sign(rule, weight, summary, self.at, event, "", self.since, columns=about, lead=lead)


def recent_steps(
    readings: Readings[T], measure: Callable[[T, T], float], now: datetime, least: int = MIN_STEPS
) -> Iterator[Step[T]]:
    """The latest steps, oldest first, unless a later one undid them. Calls `measure(new, old)`."""
    pairs = list(pairwise(_evenly_spaced(readings)))
    values = [measure(new, old) for (_, new), (_, old) in pairs]
    gaps = [at - since for (at, _), (since, _) in pairs]
    for n in reversed(range(min(_STEPS_JUDGED, len(pairs)))):
        (at, new), (since, old) = pairs[n]
        # After a missed reading, a step holds two days' worth.
        past = [
            (pairs[k][0][0], values[k] * max(1, round(gaps[n] / gaps[k])))
            for k in range(n + 1, len(pairs))
            if gaps[k] < 1.5 * gaps[n]
        ]
        if now - at > RECENT or len(past) < (max(least, MIN_STEPS + 1) if n else least):
            continue
        is_new_weekend = at.weekday() in (5, 6, 0) and all(
            day.weekday() != at.weekday() for day, _ in past
        )
        earlier = [value for _, value in past]
        step = Step(at, since, new, old, values[n], _peers(at, past), earlier, is_new_weekend)
        undone = -sum(value - step.usual for value in values[:n])
        if not step.excess or undone / step.excess < 0.5:
            yield step


def _evenly_spaced(readings: Readings[T]) -> Readings[T]:
    """Drops a reading that is close to the next, since it would look like a day with no data."""
    if len(readings) < 2:
        return readings
    least = max(
        median_low(a - b for (a, _), (b, _) in pairwise(readings)) / 2, timedelta(seconds=1)
    )
    kept = [readings[0]]
    for reading in readings[1:]:
        if kept[-1][0] - reading[0] >= least:
            kept.append(reading)
    return kept


def _peers(at: datetime, past: Sequence[tuple[datetime, float]]) -> list[float]:
    """Where weekends stand clearly apart, a weekday is judged by weekdays alone."""
    best, widest = [value for _, value in past], 0.0
    for weekend in _WEEKENDS:
        off = [value for day, value in past if day.weekday() in weekend]
        on = [value for day, value in past if day.weekday() not in weekend]
        if off and len(on) >= MIN_STEPS:
            apart = max(min(on) - max(off), min(off) - max(on))
            if apart > max(widest, (max(on) - min(on)) / 2):
                best, widest = (off if at.weekday() in weekend else on), apart
    return best


def row_counts(asset: Asset) -> list[Count]:
    return [Count(p.at, p.rows) for p in asset.profiles if p.at and p.rows is not None]


def column_samples(asset: Asset) -> dict[str, Readings[Sample]]:
    """The history of each column that the newest profile has."""
    samples: dict[str, list[tuple[datetime, Sample]]] = {}
    for number, profile in enumerate(asset.profiles):
        for column in profile.columns:
            if profile.at and profile.rows and (number == 0 or column.name in samples):
                samples.setdefault(column.name, []).append(
                    (profile.at, Sample(profile.rows, column))
                )
    return dict(samples)


def is_key_like(column: str) -> bool:
    return not _KEY_WORDS.isdisjoint(words_of(column)[-1:])


def most_telling(signs: Iterator[Sign | None]) -> list[Sign]:
    """Of the signs of one figure's steps, oldest first: the first fault, or else the last."""
    found = list(filter(None, signs))
    return [sign for sign in found if sign.is_fault][:1] or found[-1:]
