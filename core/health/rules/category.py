"""A column whose number of distinct values has left its habit."""

from collections.abc import Iterator

from core.health.signs import Lead, Nature, Patient, Rule, Sign
from core.health.trends import Sample, Step, column_samples, most_telling, recent_steps

_MOST_CATEGORIES = 50
_ROWS_EACH = 5  # with fewer rows to a value, a new row is expected to bring a new one


def _more_values(new: Sample, old: Sample) -> float:
    return (new.column.distinct or 0) - (old.column.distinct or 0)


def _find(patient: Patient) -> Iterator[Sign]:
    for name, samples in column_samples(patient.asset).items():
        # A column with a range holds numbers or times, which have rules of their own.
        if not samples[0][1].column.high and all(s.column.distinct for _, s in samples):
            steps = recent_steps(samples, _more_values, patient.now, least=2)
            yield from most_telling(_judge(name, step, patient.asset.is_model) for step in steps)


def _judge(name: str, step: Step[Sample], is_model: bool) -> Sign | None:
    now, before = step.new.column.distinct or 0, step.old.column.distinct or 0
    if step.old.filled < _ROWS_EACH * before or step.new.filled < 0.9 * step.old.filled:
        return None
    is_category = before <= _MOST_CATEGORIES and not any(step.earlier)
    if not step.value or not (is_category or step.stands_out(6, noise=before**0.5)):
        return None
    has_collapsed = now <= before / 2 and before > 2
    what = "a new value" if now == before + 1 else "new values" if now > before else "fewer values"
    lead = Lead.FAIR if is_category else Lead.FAINT
    summary = f"has {what} in {name}: {now:,} distinct, where it had {before:,}"
    sign = step.sign(RULE, summary, "values changed", has_collapsed, lead, name)
    return sign.as_symptom() if is_model and not has_collapsed else sign


RULE = Rule(
    "category",
    60,
    Nature.VALUES,
    _find,
    step="List that column's values in {name}, and make what reads it handle them all.",
    topics="values accepted quality",
)
