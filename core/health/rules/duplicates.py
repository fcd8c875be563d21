"""A column that held each value once, and no longer does."""

from dataclasses import replace

from core.domain.phrases import counted
from core.health.signs import Lead, Nature, Patient, Rule, Sign
from core.health.trends import (
    Readings,
    Sample,
    Step,
    column_samples,
    is_key_like,
    most_telling,
    recent_steps,
)

_ESTIMATED = 0.03  # warehouses estimate distinct counts, to within about this share
_MIN_ROWS = 5  # fewer are unique by chance
_BY_CHANCE = 2  # repeats


def _repeats(sample: Sample) -> int:
    return sample.filled - (sample.column.distinct or 0)


def _find(patient: Patient) -> list[Sign]:
    # Amounts and times are unique only by chance, so they say nothing.
    keys = {
        name: samples
        for name, samples in column_samples(patient.asset).items()
        if is_key_like(name) and all(s.column.distinct is not None for _, s in samples)
    }
    has_sound_key = any(s[0][1].column.distinct == s[0][1].rows for s in keys.values())
    return most_telling(_judge(patient, name, s, has_sound_key) for name, s in keys.items())


def _judge(
    patient: Patient, name: str, samples: Readings[Sample], has_sound_key: bool
) -> Sign | None:
    steps = recent_steps(samples, lambda a, b: _repeats(a) - _repeats(b), patient.now, least=1)
    repeats = _repeats(samples[0][1])
    if not (step := next(filter(_has_lost_uniqueness, steps), None)) or repeats <= 0:
        return None
    # A foreign key is unique until the first customer comes back, and no row is repeated by that.
    may_be_chance = has_sound_key and repeats <= _BY_CHANCE
    summary = f"has {counted(repeats, 'duplicate')} in {name}, which was unique"
    sign = step.sign(RULE, summary, "duplicates appeared", not may_be_chance, Lead.FAINT)
    return replace(sign, trend=1)


def _has_lost_uniqueness(step: Step[Sample]) -> bool:
    filled = step.old.filled
    is_exact = not _repeats(step.old) and not any(step.earlier)
    if filled < _MIN_ROWS or abs(_repeats(step.old)) > _ESTIMATED * filled or step.value <= 0:
        return False
    return is_exact or step.stands_out(5, noise=_ESTIMATED * filled / 3)


RULE = Rule(
    "duplicates",
    40,
    Nature.ROWS,
    _find,
    step="Remove the repeated rows from {name}, and find out what wrote them twice.",
    topics="duplicate unique rows",
)
