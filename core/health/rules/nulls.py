"""More nulls in a column than its history leads one to expect."""

from collections.abc import Iterator
from itertools import pairwise
from math import sqrt

from core.domain.phrases import counted
from core.health.signs import Lead, Nature, Patient, Rule, Sign
from core.health.trends import Readings, Sample, Step, column_samples, most_telling, recent_steps

_MIN_NULLS = 3  # one or two are a user's typing
_SHARE = 0.1  # of the rows that were loaded


def _extra_nulls(new: Sample, old: Sample) -> float:
    return (new.column.nulls or 0) - (old.column.nulls or 0) / old.rows * new.rows


def _find(patient: Patient) -> Iterator[Sign]:
    for name, samples in column_samples(patient.asset).items():
        if all(sample.column.nulls is not None for _, sample in samples):
            steps = recent_steps(samples, _extra_nulls, patient.now, least=1)
            for sign in most_telling(_judge(name, step, samples) for step in steps):
                yield sign.as_symptom() if patient.asset.is_model and not sign.is_fault else sign


def _backlog(samples: Readings[Sample], until: Step[Sample]) -> int:
    """The most nulls that it has held, if they come and go as rows are filled in; else 0."""
    counts = [sample.column.nulls or 0 for at, sample in samples if at < until.at]
    has_fallen = any(later < earlier for later, earlier in pairwise(counts))
    return max(counts) if has_fallen and 2 * counts.count(0) < len(counts) - 1 else 0


def _judge(name: str, step: Step[Sample], samples: Readings[Sample]) -> Sign | None:
    new, old = step.new, step.old
    nulls, before = new.column.nulls or 0, old.column.nulls or 0
    gained, share = abs(new.rows - old.rows), before / old.rows
    noise = sqrt(max(share * (1 - share) * gained, before / 100))
    if step.excess < 1 or nulls <= before or not step.stands_out(5, noise):
        return None
    # Some columns are filled in later, so that all of a busy day's extra rows are null at first.
    may_be_pending = nulls <= 2 * _backlog(samples, step) or (
        before > 0 and step.excess <= gained and max(map(abs, step.earlier)) > 3 * noise
    )
    least = max(_MIN_NULLS, _SHARE * (gained or new.rows))
    is_many = min(step.excess, step.value) >= least and not may_be_pending
    had = f"{before:,}" if before else "none"
    summary = f"has {counted(nulls, 'null')} in {name}, where it had {had}"
    return step.sign(RULE, summary, "nulls appeared", is_many, Lead.FAINT, name)


RULE = Rule(
    "nulls",
    56,
    Nature.VALUES,
    _find,
    step="Look at the new null rows of {name}, and at what writes them.",
    topics="null missing quality",
)
