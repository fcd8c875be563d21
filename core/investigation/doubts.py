"""What a report could not determine."""

from collections.abc import Iterator, Sequence

from core.domain.entities import Part
from core.domain.phrases import listed, timestamp
from core.domain.report import (
    Impact,
)
from core.domain.urns import Kind, Urn
from core.health.rules import deprecated
from core.health.signs import Nature
from core.investigation.diagnosis import Diagnosis


def not_determined(
    diagnosis: Diagnosis, impact: Impact, upstream_total: int, gaps: Sequence[str]
) -> tuple[str, ...]:
    """The first stands on the report's first screen."""
    is_whole = len(diagnosis.readings) > upstream_total
    doubts = (*_unseen(diagnosis), *gaps) if is_whole else (*gaps, *_unseen(diagnosis))
    return (*_unread(diagnosis), *doubts, *_unknown(diagnosis, impact))


def _unread(diagnosis: Diagnosis) -> Iterator[str]:
    parts: dict[Part, list[Urn]] = {}
    for urn, reading in diagnosis.readings.items():
        for part in sorted(reading.asset.unread):
            parts.setdefault(part, []).append(urn)
    for part, urns in parts.items():
        what = "details" if part is Part.CARD else part.value
        yield f"The {what} of {_some(diagnosis, urns)} could not be read."


def _unseen(diagnosis: Diagnosis) -> Iterator[str]:
    if not diagnosis.origins and (spot := diagnosis.blind_spot):
        yield f"Whether the data is {spot.question}: {spot.lack}. {spot.remedy}"


def _unknown(diagnosis: Diagnosis, impact: Impact) -> Iterator[str]:
    graph, column = diagnosis.graph, diagnosis.case.column
    subject = diagnosis.readings[graph.subject].asset
    if column and subject.columns and not subject.column(column):
        yield f"{subject.name} has no column called {column} in DataHub."
    elif diagnosis.column_trace and not diagnosis.column_trace.is_recorded:
        yield f"No column lineage is recorded for {column}, so I followed whole tables."
    silent = [
        urn
        for urn, reading in diagnosis.readings.items()
        if reading.asset.kind in (Kind.DATASET, Kind.JOB) and not reading.asset.is_view
        if not (reading.reassurance or reading.is_unread or diagnosis.shows_fault(urn))
        if not (reading.timing.is_overdue or reading.timing.may_be_resting)
        if not reading.timing.unknown_since
    ]
    unheard = {u: at for u, r in diagnosis.readings.items() if (at := r.timing.unknown_since)}
    if unheard:
        yield (
            f"Whether {_some(diagnosis, list(unheard))} loaded after"
            f" {timestamp(min(unheard.values()))}: DataHub learns of writes only when it ingests."
        )
    if silent:
        yield f"The health of {_some(diagnosis, silent)}: too little is recorded to judge."
    if diagnosis.origins and not diagnosis.is_unbroken(first := diagnosis.origins[0]):
        yield (
            f"Whether the fault in {graph.ref(first).name} has reached {subject.name}: lineage"
            " links them, but not every asset on the way shows it."
        )
    if not impact.is_complete:
        yield "The whole blast radius: the downstream lineage could not be read in full."
    if not diagnosis.origins:
        yield "Whether the values are right: I read metadata, never the rows."
        return
    name = graph.ref(diagnosis.origins[0]).name
    rule = diagnosis.chief_sign(diagnosis.origins[0]).rule
    if rule is deprecated.RULE:
        yield "Whether its replacement is ready: I read metadata, never the rows."
    elif rule.nature is Nature.CHANGE:
        yield f"Who changed {name}, and why: only the change is recorded."
    else:
        yield f"Why {name} went wrong: I read metadata, never the rows."


def _some(diagnosis: Diagnosis, urns: Sequence[Urn]) -> str:
    nodes = (diagnosis.graph.nodes[urn] for urn in urns)
    return listed([f"{node.asset.name} ({node.sort})" for node in nodes], 2)
