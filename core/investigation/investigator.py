"""One investigation: the lineage's shape, evidence in waves, then the blast radius."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from core.catalog.flow import Flow
from core.catalog.walking import walk
from core.domain.assets import Asset
from core.domain.conversation import Cost
from core.domain.entities import Direction, Entity
from core.domain.phrases import counted, listed
from core.domain.report import Case, Covered, Investigation, Report
from core.domain.requests import Investigate
from core.domain.urns import Kind, Urn, id_of
from core.health.examination import examine
from core.investigation import tuning
from core.investigation.diagnosis import Diagnosis
from core.investigation.foraging import Forager
from core.investigation.graph import Graph
from core.investigation.impact import blast_radius
from core.investigation.pipelines import Walk, walk_pipeline
from core.investigation.relationships import join_parents
from core.investigation.trails import Trails
from core.investigation.write_up import LINEAGE_UNREAD, write_up
from core.turn import Turn


async def case_of(turn: Turn, request: Investigate) -> Case:
    return Case(
        await turn.asset(request.asset),
        request.concern,
        request.question,
        request.column,
        request.excluded,
        request.afresh,
        request.leads,
        request.failure,
    )


@dataclass(frozen=True)
class Investigator:
    trails: Trails

    async def investigate(self, turn: Turn, case: Case) -> Investigation:
        flow, start, gaps = await _walk(turn, case.subject)
        graph, cards = Graph.above(flow.main(case.subject.urn), flow), flow.assets
        forager = Forager(turn, case, graph, cards, self.trails)
        diagnosis = await forager.forage()
        if await join_parents(turn.catalog, flow, (r.asset for r in forager.readings.values())):
            graph = Graph.above(graph.subject, flow)
            forager = Forager(turn, case, graph, cards, self.trails, forager.readings, waves=1)
            diagnosis = await forager.forage()
        firm = list(filter(diagnosis.is_firm, diagnosis.origins))
        sources = firm[: tuning.ORIGINS_MEASURED] or [flow.main(start)]
        impact = await blast_radius(turn.catalog, [cards[urn] for urn in sources], case.subject)
        for origin in firm[:3]:  # those that the report cites
            await self.trails.reinforce(diagnosis.paths[origin], turn.now)
        gaps = [*gaps, *_gaps(flow, forager)]
        return write_up(turn, diagnosis, impact, len(graph.nodes) - 1, gaps)

    async def cover(
        self, turn: Turn, others: Sequence[Case], first: Investigation
    ) -> Investigation:
        """Adds the other failures of an alert or a log, each under its origin."""
        report = first.report
        leaders = {suspect.asset.urn: first for suspect in report.suspects[:1]}
        covered = []
        for case in others[: tuning.FAILURES_COVERED]:
            # Each has a whole budget of requests. The catalogue still counts them for the answer.
            found = await self.investigate(replace(turn, cost=Cost()), case)
            other = replace(found.report, id="")  # only the whole is stored
            origin = other.suspects[0].asset.urn if other.suspects else ""
            covered.append(Covered(other.subject, origin))
            if origin:
                leaders.setdefault(origin, replace(found, report=other))
        covered += [Covered(c.subject.ref, "", False) for c in others[tuning.FAILURES_COVERED :]]
        separate = tuple(each for each in leaders.values() if each is not first)
        worst = min((first, *separate), key=lambda each: each.report.severity).report
        report = replace(
            report,
            elsewhere=tuple(each.report.suspects[0] for each in separate),
            covered=tuple(covered),
            severity=worst.severity,
            severity_rule=worst.severity_rule,
        )
        return replace(first, report=report, separate=separate)

    def reassess(
        self, turn: Turn, case: Case, report: Report, entities: Mapping[Urn, Entity]
    ) -> Investigation:
        """The same rules over what `report` checked, as just read again, with no request."""
        diagnosis = rediagnose(turn, case, report, entities)
        return write_up(turn, diagnosis, report.impact, report.upstream_total, report.lineage_gaps)


def rediagnose(turn: Turn, case: Case, report: Report, entities: Mapping[Urn, Entity]) -> Diagnosis:
    nearest_first = sorted(report.graph, key=lambda node: node.depth)
    graph = Graph(report.subject.urn, {node.asset.urn: node for node in nearest_first})
    readings = {}
    for urn in (node.asset.urn for node in report.graph if node.visited):
        entity = entities.get(urn)
        if urn == graph.subject or (entity and entity.is_live):
            asset = Asset.of(entity) if entity else case.subject
            readings[urn] = examine(turn.patient(asset))
    return Diagnosis(case, graph, readings, turn.data_now)


async def _walk(turn: Turn, subject: Asset) -> Walk:
    if subject.kind is Kind.FLOW:
        return await walk_pipeline(turn, subject)
    return Walk(await walk(turn.catalog, subject.urns, {Direction.UPSTREAM}), subject.urn)


def _gaps(flow: Flow, forager: Forager) -> Iterator[str]:
    graph = forager.graph
    if unvisited := [node for urn, node in graph.nodes.items() if urn not in forager.readings]:
        yield (
            f"{len(unvisited):,} of {counted(len(graph.nodes) - 1, 'upstream asset')} went"
            f" unvisited, because {forager.ending}; the nearest is {unvisited[0].asset.name}."
        )
    if lost := [id_of(urn) for urn in flow.lost(graph.subject, Direction.UPSTREAM)]:
        yield f"What lies above {listed(lost)}: it is deleted, or was not ingested."
    yield from flow.caveats
    if flow.is_unread:
        yield LINEAGE_UNREAD
    elif flow.omitted:
        yield f"The lineage was too large to read whole: {flow.omitted:,} more assets lie upstream."
    elif len(graph.nodes) == 1 and not lost:
        yield f"What feeds {graph.ref(graph.subject).name}: no upstream lineage is recorded."
