"""dbt's source freshness: past a threshold, or within it with no new row."""

from collections.abc import Iterator
from datetime import timedelta

from core.domain.entities import Assertion
from core.domain.phrases import timestamp
from core.health.results import excuse, finished, is_standing_warning, spell
from core.health.signs import Nature, Patient, Rule, Sign, Weight
from core.health.trends import recent_steps

_A_DAY = timedelta(hours=20)


def is_source_freshness(check: Assertion) -> bool:
    return bool(check.limits) or any(result.loaded_at for result in check.results)


def _find(patient: Patient) -> Iterator[Sign]:
    for check in filter(is_source_freshness, patient.asset.checks):
        results = finished(check.results)
        if results and results[0].status != "SUCCESS":
            yield _past_its_limit(patient, check)
        elif stalled := _stalled(patient, check):
            yield stalled


def _past_its_limit(patient: Patient, check: Assertion) -> Sign:
    results = finished(check.results)
    latest, fine = results[0], ("SUCCESS", "WARN")
    if latest.status == "WARN":
        bad = spell(results)
        is_old = is_standing_warning(results, patient.now) and not _stalled(patient, check)
        reason = "as it often is" if is_old else ""
    else:
        bad, reason = spell(results, fine), excuse(results, patient.now, fine)
    if latest.loaded_at:
        state = f"is stale: it was last loaded at {timestamp(latest.loaded_at)}"
    elif latest.status == "ERROR":
        state = "could not be checked for freshness"
    else:
        state = "is stale: its freshness check found no rows"
    return Sign(
        RULE,
        Weight.CONTEXT if reason else Weight.STRONG,
        state + (f" ({check.limits})" if check.limits else "") + (f", {reason}" if reason else ""),
        latest.loaded_at or bad[-1].at,
        "last loaded" if latest.loaded_at else "check first failed",
        last_good=latest.loaded_at,
        due=bad[-1].at,
        stops_data=True,
    )


def _stalled(patient: Patient, check: Assertion) -> Sign | None:
    """A missed daily load, which a loose freshness threshold lets pass."""
    loads = [(result.at, result.loaded_at) for result in check.results if result.loaded_at]
    for step in recent_steps(loads, lambda new, old: (new - old).total_seconds(), patient.now):
        is_due = step.at - step.since >= _A_DAY and min(step.peers) > 0 and not step.is_new_weekend
        if is_due and step.value == 0 and step.new == loads[0][1]:
            summary = f"has not been loaded since {timestamp(step.new)}, though it is due daily"
            return Sign(
                RULE,
                Weight.STRONG,
                summary,
                step.new,
                "last loaded",
                last_good=step.new,
                due=step.at,
                stops_data=True,
            )
    return None


RULE = Rule(
    "freshness",
    51,
    Nature.ROWS,
    _find,
    step="Find out why the load of {name} stopped, and run it again.",
    topics="stale staleness late freshness delay load",
)
