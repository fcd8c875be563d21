"""One investigation: the lineage's shape, evidence in waves, then the blast radius."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from core.catalog.assets import Asset
from core.catalog.flow import Flow
from core.catalog.models import Direction, Entity, Lineage
from core.catalog.urns import Kind, Urn
from core.investigation import tuning
from core.investigation.diagnosis import Diagnosis
from core.investigation.foraging import Forager
from core.investigation.graph import Graph
from core.investigation.impact import blast_radius
from core.investigation.pipelines import Walk, walk_pipeline
from core.investigation.report import Case, Concern, Investigation, Report
from core.investigation.reporting import LINEAGE_UNREAD, write_up
from core.investigation.survey import Reading
from core.memory.trails import Trails
from core.phrases import counted
from core.turn import Turn


@dataclass(frozen=True)
class Investigator:
    trails: Trails

    async def investigate(self, turn: Turn, case: Case) -> Investigation:
        lineage, start, gaps = await _walk(turn, case.subject)
        flow = Flow(lineage)
        graph, cards = Graph.above(flow.main(case.subject.urn), flow), flow.assets
        is_large = len(graph.nodes) > tuning.ONE_BATCH
        pheromone = await self.trails.weights(turn.now) if is_large else {}
        forager = Forager(turn, case, graph, cards, pheromone)
        diagnosis = await forager.forage()
        firm = list(filter(diagnosis.is_firm, diagnosis.origins))
        sources = firm[: tuning.ORIGINS_MEASURED] or [flow.main(start)]
        impact = await blast_radius(turn.catalog, [cards[urn] for urn in sources], case.subject)
        for origin in firm[:3]:  # those that the report cites
            await self.trails.reinforce(diagnosis.paths[origin], turn.now)
        gaps = [*gaps, *_gaps(lineage, forager)]
        return write_up(turn, diagnosis, impact, len(graph.nodes) - 1, gaps)

    def reassess(
        self, turn: Turn, case: Case, report: Report, entities: Mapping[Urn, Entity]
    ) -> Investigation:
        """The same rules over what `report` checked, as just read again, with no request."""
        nearest_first = sorted(report.graph, key=lambda node: node.depth)
        graph = Graph(report.subject.urn, {node.asset.urn: node for node in nearest_first})
        readings = {}
        for urn in (node.asset.urn for node in report.graph if node.visited):
            entity = entities.get(urn)
            if urn == graph.subject or (entity and entity.exists and not entity.removed):
                asset = Asset.of(entity) if entity else case.subject
                readings[urn] = Reading.of(asset, turn.data_now, turn.conventions)
        diagnosis = Diagnosis(case, graph, readings, turn.data_now)
        again = write_up(turn, diagnosis, report.impact, report.upstream_total, report.lineage_gaps)
        if case.concern is not Concern.CHANGED:
            return again
        # The schema's history is not read again, and what it showed has still happened.
        events = dict.fromkeys((*again.report.timeline, *report.timeline))
        timeline = tuple(sorted(events, key=lambda event: event.at))
        return replace(again, report=replace(again.report, timeline=timeline))


async def _walk(turn: Turn, subject: Asset) -> Walk:
    if subject.kind is Kind.FLOW:
        return await walk_pipeline(turn, subject)
    return Walk(await turn.catalog.lineage(subject.urns, {Direction.UPSTREAM}), subject.urn)


def _gaps(lineage: Lineage, forager: Forager) -> Iterator[str]:
    graph = forager.graph
    if unvisited := [node for urn, node in graph.nodes.items() if urn not in forager.readings]:
        yield (
            f"{len(unvisited):,} of {counted(len(graph.nodes) - 1, 'upstream asset')} went"
            f" unvisited, because {forager.ending}; the nearest is {unvisited[0].asset.name}."
        )
    if lineage.unread:
        yield LINEAGE_UNREAD
    elif omitted := lineage.omitted.get(Direction.UPSTREAM):
        yield f"The lineage was too large to read whole: {omitted:,} more assets lie upstream."
    elif len(graph.nodes) == 1:
        yield f"What feeds {graph.ref(graph.subject).name}: no upstream lineage is recorded."
