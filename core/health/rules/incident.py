"""Incidents that are open, or were lately."""

from collections.abc import Iterator

from core.domain.phrases import quoted
from core.health.rules.assertion import speaks_of_delay
from core.health.signs import LONG_STANDING, Nature, Patient, Rule, Sign, Weight


def _find(patient: Patient) -> Iterator[Sign]:
    for incident in patient.asset.incidents:
        title, touched = quoted(incident.title), incident.updated or incident.opened
        is_old = touched is not None and patient.now - touched > LONG_STANDING
        if not incident.active:
            if touched and not is_old:
                summary = f"had an incident, now resolved: {title}"
                yield Sign(RULE, Weight.CONTEXT, summary, touched, "incident resolved")
        elif is_old:
            summary = f"has an old incident that was never closed: {title}"
            yield Sign(RULE, Weight.CONTEXT, summary, incident.opened, "incident opened")
        else:
            yield Sign(
                RULE,
                Weight.STRONG,
                f"has an open incident: {title}",
                incident.opened,
                "incident opened",
                stops_data=incident.type == "OPERATIONAL"
                or speaks_of_delay(f"{incident.type} {incident.title}"),
            )


RULE = Rule(
    "incident",
    90,
    Nature.ALARM,
    _find,
    step="Join the open incident on {name} before starting a fix of your own.",
)
