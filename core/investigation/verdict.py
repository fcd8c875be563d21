"""A report's first sentence."""

from collections.abc import Sequence

from core.domain.phrases import counted, timestamp
from core.domain.report import (
    Concern,
    Suspect,
)
from core.health.signs import Lead
from core.investigation.diagnosis import Diagnosis


def verdict_of(
    diagnosis: Diagnosis,
    suspects: Sequence[Suspect],
    upstream: int,
    is_blind: bool,
    has_events: bool,
) -> str:
    graph = diagnosis.graph
    name, is_trust = graph.ref(graph.subject).name, diagnosis.case.concern is Concern.TRUST
    if not suspects:
        visited = len(diagnosis.readings) - 1
        share = f"{visited:,} of " if visited < upstream else ""
        checked = name + (f" and {share}{counted(upstream, 'upstream asset')}" if upstream else "")
        other = "other " if diagnosis.case.excluded else ""
        if is_trust and (note := diagnosis.readings[graph.subject].asset.deprecation) is not None:
            return f"Do not rely on {name}: it is deprecated. {note}".strip()
        if is_blind:
            return f"No {other}cause was found, but I could not read all of the evidence on {name}."
        if diagnosis.case.concern is Concern.CHANGED and has_events:
            return f"No {other}cause was found in {checked}; the timeline shows what changed."
        if (spot := diagnosis.blind_spot) and spot.is_total:
            doubt = f"I cannot tell whether {name} is {spot.question}: {spot.lack}."
            return f"{doubt} No {other}cause was found in {checked}."
        if not any(map(diagnosis.is_healthy, diagnosis.readings)):
            return f"No {other}cause was found in {checked}, but nothing shows good health either."
        if is_trust and not any(map(diagnosis.shows_fault, diagnosis.readings)):
            return f"No cause for doubt was found: I checked {checked}."
        return f"No {other}cause was found: I checked {checked}.{_standing(diagnosis)}"
    first, hops = suspects[0], len(suspects[0].path) - 1
    place = f"{first.asset.name} itself"
    if hops:
        place = f"{first.asset.name} ({first.sort}, {counted(hops, 'hop')} upstream)"
    finding = f"{place}, which {first.evidence[0].summary}"
    if first.is_weak and diagnosis.case.concern is Concern.CHANGED:
        return f"The change that matters most is in {finding}. I saw no firm effect of it."
    if first.is_weak:
        opening = f"Use {name} with care" if is_trust else "No firm cause was found"
        return f"{opening}: the best lead is {finding}."
    if is_trust:
        return f"Do not rely on {name} for now: a fault begins at {finding}."
    return f"The fault most likely began at {finding}."


def _standing(diagnosis: Diagnosis) -> str:
    """With no cause to name, what the subject shows that may have prompted the question."""
    subject = diagnosis.graph.subject
    name, timing = diagnosis.graph.ref(subject).name, diagnosis.readings[subject].timing
    if diagnosis.shows_fault(subject):
        return "" if diagnosis.case.excluded else f" {name} {diagnosis.signs[subject][0].summary}."
    if diagnosis.case.concern is Concern.STALE and timing.is_late is False and timing.last_written:
        last = timestamp(timing.last_written)
        return f" {name} is on time ({timing.expected}), and was last updated at {last}."
    own = (f" {name} {s.summary}." for s in diagnosis.signs[subject] if s.at and not s.is_symptom)
    leads = (
        f" {diagnosis.graph.ref(urn).name} {sign.summary}, with no effect that I can see."
        for urn, signs in diagnosis.signs.items()
        for sign in signs
        if sign.lead > Lead.FAINT
    )
    return next(own, "") or next(leads, "")
