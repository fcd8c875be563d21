"""A deprecated asset, which is a fault once it has stopped being written."""

from collections.abc import Iterator
from datetime import timedelta

from core.domain.phrases import quoted
from core.health.signs import Nature, Patient, Rule, Sign, Weight

_ABANDONED = timedelta(days=7)  # silence that counts as a stop, for a table with no SLA


def _find(patient: Patient) -> Iterator[Sign]:
    asset, timing = patient.asset, patient.timing
    if asset.deprecation is None:
        return
    state = "is deprecated" + (f" ({quoted(asset.deprecation)})" if asset.deprecation else "")
    last = None if asset.is_view else timing.last_written
    is_silent = timing.is_late is None and last and patient.now - last > _ABANDONED
    if timing.is_late or is_silent:
        yield Sign(
            RULE,
            Weight.STRONG if timing.is_late else Weight.WEAK,
            f"{state} and has stopped",
            last,
            "last written",
            last_good=last,
            due=timing.due,
            stops_data=True,
        )
    else:
        still = " but still written" if timing.is_late is False else ""
        yield Sign(RULE, Weight.CONTEXT, state + still)


RULE = Rule(
    "deprecated",
    20,
    Nature.CHANGE,
    _find,
    step="Move the readers of {name} to its replacement.",
    topics="deprecated deprecation migration",
)
