"""A diagnosis, put into the words and lists of a report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from core.catalog.flow import reach
from core.domain.phrases import counted
from core.domain.report import (
    Catch,
    Concern,
    Event,
    Evidence,
    Impact,
    Investigation,
    Node,
    Report,
    RuledOut,
    Suspect,
)
from core.domain.urns import Urn
from core.health.changes import history
from core.health.rules import dates, growth, late, run
from core.health.signs import RECENT, Nature, Sign
from core.investigation import advice, tuning
from core.investigation.diagnosis import Diagnosis
from core.investigation.doubts import not_determined
from core.investigation.impact import severity
from core.investigation.report_store import report_id
from core.investigation.verdict import verdict_of
from core.turn import Turn

LINEAGE_UNREAD = "The upstream lineage could not be read in full, so a cause may be out of sight."


def write_up(
    turn: Turn, diagnosis: Diagnosis, impact: Impact, upstream_total: int, gaps: Sequence[str]
) -> Investigation:
    case, graph, readings = diagnosis.case, diagnosis.graph, diagnosis.readings
    suspects = tuple(_suspect(diagnosis, urn) for urn in diagnosis.origins)
    is_blind = any(reading.is_unread for reading in readings.values()) or LINEAGE_UNREAD in gaps
    level, rule = severity(suspects, impact, is_blind)
    timeline = _timeline(diagnosis)
    report = Report(
        id=report_id(turn.question.key),
        subject=graph.ref(graph.subject),
        concern=case.concern,
        column=case.column,
        as_of=diagnosis.now,
        verdict=verdict_of(diagnosis, suspects, upstream_total, is_blind, bool(timeline)),
        severity=level,
        suspects=suspects,
        checked=tuple(urn for reading in readings.values() for urn in reading.asset.urns),
        severity_rule=rule,
        symptoms=_evidence([s for s in diagnosis.signs.get(graph.subject, ()) if s.is_fault]),
        ruled_out=tuple(_ruled_out(diagnosis)),
        impact=impact,
        contacts=advice.contacts(diagnosis, turn.conventions),
        timeline=timeline,
        runbooks=advice.runbooks(diagnosis),
        next_steps=advice.next_steps(diagnosis),
        not_determined=not_determined(diagnosis, impact, upstream_total, gaps),
        graph=_nodes(diagnosis),
        upstream_total=upstream_total,
        lineage_gaps=tuple(gaps),
        excluded=tuple(sorted(case.excluded)),
    )
    return Investigation(report, {urn: reading.asset for urn, reading in readings.items()})


def _evidence(signs: Sequence[Sign]) -> tuple[Evidence, ...]:
    return tuple(Evidence(s.rule.name, s.summary, s.at, s.event, s.url, s.detail) for s in signs)


def _suspect(diagnosis: Diagnosis, urn: Urn) -> Suspect:
    graph, signs = diagnosis.graph, diagnosis.unexplained(urn)
    above = graph.ancestors(urn)
    healthy = sum(map(diagnosis.is_healthy, above))
    if not above:
        reasoning = "DataHub records nothing upstream of it."
    elif healthy == len(above):
        reasoning = f"Everything upstream of it ({counted(healthy, 'asset')}) is healthy."
    else:
        unsure = counted(len(above) - healthy, "asset")
        reasoning = f"No fault upstream of it accounts for this, though I could not clear {unsure}."
    if effects := diagnosis.effects(urn):
        reasoning += f" It accounts for the faults of {counted(len(effects), 'asset')} below it."
    if not diagnosis.is_unbroken(urn):
        reasoning += " Some assets on its path look healthy, so the link is inferred from lineage."
    if diagnosis.is_aside(urn):
        reasoning += f" It does not feed {diagnosis.case.column}, unless by a join or a filter."
    caught = diagnosis.catch(urn)
    running = [sign for sign in diagnosis.signs[urn] if sign.event == run.STARTED]
    return Suspect(
        asset=graph.ref(urn),
        evidence=_evidence(
            [signs[0], *running, *_without_echoes([*signs, *_remarkable(diagnosis, urn)])[1:]]
        ),
        path=tuple(map(graph.ref, diagnosis.paths[urn])),
        owners=diagnosis.readings[urn].asset.owners,
        sort=graph.nodes[urn].sort,
        is_weak=not diagnosis.is_firm(urn),
        reasoning=reasoning,
        catch=Catch(graph.ref(caught[0]), _evidence(caught[1:])[0]) if caught else None,
    )


def _remarkable(diagnosis: Diagnosis, urn: Urn) -> list[Sign]:
    """What else is odd about a suspect often says more of the same fault."""
    return [sign for sign in diagnosis.signs[urn] if not sign.is_fault and sign.lead]


def _without_echoes(signs: Sequence[Sign]) -> list[Sign]:
    """A stalled or shrunken table shows it in each of its profile's figures. Once is enough."""

    def echoes(sign: Sign, earlier: Sign) -> bool:
        is_same = (sign.stops_data and earlier.stops_data) or sign.event == earlier.event
        return is_same and sign.rule in (growth.RULE, dates.RULE)

    return [s for n, s in enumerate(signs) if not any(echoes(s, other) for other in signs[:n])]


def _ruled_out(diagnosis: Diagnosis) -> Iterator[RuledOut]:
    """Faults that were set aside, then context, then the healthy; each nearest first."""
    graph, set_aside = diagnosis.graph, diagnosis.set_aside
    cleared = [
        urn
        for urn in graph.nodes
        if urn in diagnosis.readings and urn not in diagnosis.origins and urn != graph.subject
    ]
    for urn in sorted(cleared, key=lambda urn: urn in diagnosis.faults):
        if urn in set_aside:
            sign = diagnosis.chief_sign(urn)
            yield RuledOut(graph.ref(urn), f"{sign.summary}, {set_aside[urn]}")
    if graph.subject in set_aside and graph.subject not in diagnosis.faults:
        summary = diagnosis.signs[graph.subject][0].summary
        yield RuledOut(graph.ref(graph.subject), f"{summary}, {set_aside[graph.subject]}")
    rest = [
        urn
        for urn in (graph.subject, *cleared)
        if not diagnosis.shows_fault(urn) and not diagnosis.readings[urn].is_unread
    ]
    context = {urn: diagnosis.signs[urn][0] for urn in rest if diagnosis.signs[urn]}
    for urn in sorted(context, key=lambda urn: context[urn].rule.nature is Nature.RATING):
        yield RuledOut(graph.ref(urn), f"{context[urn].summary} (context only)")
    for urn in rest:
        # Beside a suspect, the subject's state has a line of its own.
        is_told = urn == graph.subject and diagnosis.origins
        if urn not in context and diagnosis.is_healthy(urn) and not is_told:
            yield RuledOut(graph.ref(urn), f"is healthy: {diagnosis.readings[urn].reassurance}")


def _timeline(diagnosis: Diagnosis) -> tuple[Event, ...]:
    graph = diagnosis.graph
    on_paths = {urn for origin in diagnosis.origins[:3] for urn in diagnosis.paths[origin]}
    wants_changes = diagnosis.case.concern is Concern.CHANGED
    events = {
        Event(sign.at, graph.ref(urn), sign.event)
        for urn, signs in diagnosis.signs.items()
        for sign in signs
        if sign.at
        if (urn in on_paths and (sign.is_fault or sign.rule.nature is Nature.CHANGE))
        or (wants_changes and diagnosis.now - sign.at <= RECENT and not sign.is_symptom)
    }
    for urn, reading in diagnosis.readings.items() if wants_changes else ():
        changes = history(reading.asset, diagnosis.now)
        events |= {Event(at, graph.ref(urn), words) for at, words in changes}
    return tuple(sorted(events, key=lambda event: (event.at, event.asset.urn, event.summary)))


def _nodes(diagnosis: Diagnosis) -> tuple[Node, ...]:
    """The visited, what joins them to each other and to the subject, and the nearest others."""
    graph, readings = diagnosis.graph, diagnosis.readings
    joining = reach(filter(diagnosis.shows_fault, readings), graph.downstreams.__getitem__)
    joining.update(step for urn in readings for step in diagnosis.paths[urn])
    unvisited = [urn for urn in graph.nodes if urn not in readings]
    kept = dict.fromkeys([graph.subject, *readings])
    kept |= dict.fromkeys(urn for urn in unvisited if urn in joining)
    kept |= dict.fromkeys(unvisited[: tuning.UNVISITED_KEPT])
    return tuple(
        replace(
            graph.nodes[urn],
            health=diagnosis.health(urn),
            visited=urn in readings,
            upstreams=tuple(up for up in graph.nodes[urn].upstreams if up in kept),
            note=_state(diagnosis, urn),
        )
        for urn in kept
    )


def _state(diagnosis: Diagnosis, urn: Urn) -> str:
    if not (reading := diagnosis.readings.get(urn)):
        return "not visited"
    if diagnosis.shows_fault(urn):
        return diagnosis.chief_sign(urn).summary
    if reading.is_unread:
        return "could not be read"
    if odd := next((sign for sign in diagnosis.signs[urn] if sign.is_symptom), None):
        return odd.summary
    delay = (sign.summary for sign in diagnosis.signs[urn] if sign.rule is late.RULE)
    silence = "has no health signal recorded"
    if reading.asset.is_view:
        silence = "is a view, as fresh as what it reads"
    return reading.reassurance or next(delay, silence)
