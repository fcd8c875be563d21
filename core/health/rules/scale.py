"""A numeric column whose values have moved, as when cents arrive for dollars."""

from collections.abc import Iterator
from dataclasses import replace
from math import sqrt

from core.domain.phrases import number
from core.health.signs import Lead, Nature, Patient, Rule, Sign
from core.health.trends import (
    Sample,
    Step,
    column_samples,
    is_key_like,
    most_telling,
    recent_steps,
)

_FACTOR = 3  # no change of price or of habit does this overnight
_LEAP = 5
_MIN_NEW_ROWS = 10  # the mean of fewer is one customer's whim
_NEW_SHIFT, _WHOLE_SHIFT = 0.15, 0.02  # the least that is worth a mention


def _extra_sum(new: Sample, old: Sample) -> float:
    """What the column adds up to, beyond what it would if its mean had held."""
    return ((new.column.mean or 0) - (old.column.mean or 0)) * new.filled


def _find(patient: Patient) -> Iterator[Sign]:
    for name, samples in column_samples(patient.asset).items():
        if not is_key_like(name) and all(s.column.mean is not None for _, s in samples):
            steps = recent_steps(samples, _extra_sum, patient.now)
            yield from most_telling(_judge(patient, name, step) for step in steps)


def _judge(patient: Patient, name: str, step: Step[Sample]) -> Sign | None:
    new, old, is_model = step.new, step.old, patient.asset.is_model
    mean, gained = old.column.mean or 0, new.filled - old.filled
    noise = (old.column.deviation or 0) * sqrt(abs(gained))
    spreads, noise = (3, noise / 2) if is_model else (4, noise)
    if not mean or gained < 0 or not step.stands_out(spreads, noise):
        return None
    whole = (new.column.mean or 0) / mean
    fresh = 1 + step.excess / (gained * mean) if gained else whole
    if step.value * step.excess < 0:
        return None  # a mean that only drifts more slowly than before
    was_still = not any(step.earlier) and not gained  # such as a table of rates
    if not was_still and abs(whole - 1) < _WHOLE_SHIFT and abs(fresh - 1) < _NEW_SHIFT:
        return None
    high, was_high = number(new.column.high) or 0, number(old.column.high) or 0
    is_one_outlier = high > was_high and high >= step.excess / 2 > 0
    is_centred = abs(mean) < (old.column.deviation or 0) / 10  # a ratio to nearly 0 says nothing
    factor = fresh if gained >= _MIN_NEW_ROWS else whole
    is_moved = not (is_one_outlier or is_centred or 1 / _FACTOR < factor < _FACTOR)
    # One outlier tells where a column has never had any, as in a table of rates.
    has_leapt = 0 < _LEAP * was_high < high and was_high < mean + 3 * (old.column.deviation or 0)
    is_far = not is_model and (is_moved or has_leapt)
    event, trend = ("values jumped", 1) if step.excess > 0 else ("values fell", -1)
    lead = Lead.FAIR if was_still else Lead.FAINT
    sign = step.sign(RULE, _words(patient, name, step), event, is_far, lead, name)
    return replace(sign.as_symptom() if is_model else sign, trend=trend)


def _words(patient: Patient, name: str, step: Step[Sample]) -> str:
    new, old = step.new.column, step.old.column
    moved = f"has unusually {'high' if step.excess > 0 else 'low'} values in {name}"
    if patient.asset.is_sensitive(name):
        return f"{moved}, by its mean (it is labelled sensitive, so no figure is shown)"
    figures = [f"its mean went from {_figure(old.mean)} to {_figure(new.mean)}"]
    end, before, after = (
        ("max", old.high, new.high) if step.excess > 0 else ("min", old.low, new.low)
    )
    if number(before) != number(after):
        figures.append(f"its {end} from {_figure(number(before))} to {_figure(number(after))}")
    return f"{moved}: {', and '.join(figures)}"


def _figure(value: float | None) -> str:
    if value is None:
        return "unknown"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


RULE = Rule(
    "scale",
    58,
    Nature.VALUES,
    _find,
    step="Check whether the source of {name} changed its units or its sign, then reload it.",
    topics="units currency values quality",
)
