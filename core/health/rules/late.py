"""Later than its SLA allows, or than its own rhythm does."""

from collections.abc import Iterator

from core.domain.phrases import timestamp
from core.domain.urns import Kind
from core.health.signs import Lead, Nature, Patient, Rule, Sign, Weight

_EVENTS = {Kind.DATASET: "last written", Kind.JOB: "last succeeded"}


def _find(patient: Patient) -> Iterator[Sign]:
    asset, timing = patient.asset, patient.timing
    verb = "runs" if asset.kind is Kind.JOB else "loads"
    habit = timing.expected.replace("usually", f"it usually {verb}")
    if timing.is_late:
        if asset.deprecation is not None:
            return  # the rule on deprecation says it better
        summary = f"is late: {habit}" if timing.is_by_rhythm else f"is late for its {habit}"
    elif timing.is_overdue:
        summary = f"is past its usual time: {habit}"
    elif timing.may_be_resting:
        summary = f"is quiet, perhaps for the weekend: {habit}"
    elif timing.unknown_since:
        summary = f"was on time when last ingested, at {timestamp(timing.unknown_since)}: {habit}"
    elif timing.broken_rhythm:
        summary = f"is quiet ({timing.broken_rhythm}) but within its {timing.expected}"
    else:
        return
    yield Sign(
        RULE,
        Weight.STRONG if timing.is_late else Weight.CONTEXT,
        summary,
        timing.last_written,
        _EVENTS.get(asset.kind, "last refreshed"),
        last_good=timing.last_written,
        due=timing.due if timing.is_late or timing.is_overdue else None,
        lead=Lead.FAINT if timing.is_overdue else Lead.NONE,
        stops_data=True,
    )


RULE = Rule(
    "late",
    70,
    Nature.ROWS,
    _find,
    step="Find out why {name} stopped: check its schedule and its source.",
    topics="stale staleness late freshness delay",
)
