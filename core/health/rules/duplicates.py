"""A column that held each value once, and no longer does."""

from collections.abc import Iterator

from core.health.signs import Nature, Patient, Rule, Sign, Weight
from core.health.trends import Sample, Step, column_samples, is_key_like, recent_steps
from core.phrases import counted

_ESTIMATED = 0.03  # warehouses estimate distinct counts, to within about this share
_MIN_ROWS = 5  # fewer are unique by chance


def _repeats(sample: Sample) -> int:
    return sample.filled - (sample.column.distinct or 0)


def _find(patient: Patient) -> Iterator[Sign]:
    for name, samples in column_samples(patient.asset).items():
        # Amounts and times are unique only by chance, so they say nothing.
        if not is_key_like(name) or any(s.column.distinct is None for _, s in samples):
            continue
        steps = recent_steps(samples, lambda a, b: _repeats(a) - _repeats(b), patient.now, least=1)
        if step := next(filter(_has_lost_uniqueness, steps), None):
            repeats = counted(_repeats(samples[0][1]), "duplicate")
            summary = f"has {repeats} in {name}, which was unique"
            yield Sign(
                RULE,
                Weight.STRONG,
                summary,
                step.at,
                "duplicates appeared",
                "",
                step.since,
                trend=1,
            )
            return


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
