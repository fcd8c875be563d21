"""Spending a bounded budget of evidence on a lineage graph, the likeliest assets first."""

import heapq
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from core.catalog.flow import reach
from core.catalog.protocol import CatalogError
from core.domain.assets import Asset
from core.domain.entities import Query
from core.domain.report import Case, Concern
from core.domain.urns import Kind, Urn
from core.health.examination import EVIDENCE_PARTS, Examination, examine
from core.health.rules.rating import quality_score
from core.health.signs import RECENT
from core.investigation import tuning
from core.investigation.diagnosis import Diagnosis
from core.investigation.graph import Graph
from core.investigation.relevance import likeness
from core.investigation.trails import Trails
from core.turn import Turn

Pheromone = Mapping[tuple[Urn, Urn], float]  # by (upstream, downstream)
_WITH_ALARMS = (Kind.DATASET, Kind.JOB, Kind.CHART, Kind.DASHBOARD)


@dataclass
class Forager:
    turn: Turn
    case: Case
    graph: Graph
    cards: Mapping[Urn, Asset]
    trails: Trails
    readings: dict[Urn, Examination] = field(default_factory=dict)  # in the order of their visit
    ending: str = ""  # why it stopped, where it left something unvisited
    waves: int = 0
    _diagnoses: dict[frozenset[Urn], Diagnosis] = field(default_factory=dict)

    async def forage(self) -> Diagnosis:
        unread = [urn for urn in self.graph.nodes if urn not in self.readings]
        # What it would have visited with no memory. That search runs unchanged, and trails only
        # add to it, so a misleading trail cannot crowd the real cause out.
        unaided: list[Urn] = []
        if len(self.graph.nodes) <= tuning.ONE_BATCH:
            if await self._visit(unread):
                return self._diagnose(self.readings)
            unaided = [urn for urn in self.graph.nodes if urn in self.readings]
        return await self._in_waves(unaided, await self.trails.weights(self.turn.now))

    async def _in_waves(self, unaided: list[Urn], pheromone: Pheromone) -> Diagnosis:
        late = set(filter(self._misses_its_sla, self.graph.nodes))
        instinct, learned = self._instinct(late), self._learned(pheromone)
        alarmed: set[Urn] | None = None
        weak_waves, self.ending = 0, "the budget ran out"
        is_rationed = bool(unaided)  # DataHub serves signals one by one, so few can be read
        for _ in range(tuning.MAX_WAVES - self.waves):
            # One request is kept for the blast radius.
            spare = tuning.MAX_REQUESTS - 1 - self.turn.cost.catalog_requests
            if unaided and spare < 1:
                break
            may_ask = unaided and spare > 1 and alarmed is None
            if may_ask and (is_rationed or self._has_lost_scent(unaided)):
                alarmed = await self._alarmed()
                for urn in alarmed - late:
                    instinct[urn] += tuning.W_PRIOR * tuning.PRIOR_BROKEN
            scores = self._scores(instinct, unaided)
            # What fits one batch is read whole: that costs no more requests, and leaves no doubt.
            wave = _best(scores, len(scores) if len(scores) <= tuning.ONE_BATCH else tuning.WAVE)
            extra = self._trail_slots(instinct, learned, unaided, wave) if learned else []
            # Where the budget ends early, trails and instinct have had half of it each.
            mixed = (urn for pair in zip_longest(wave, extra) for urn in pair if urn)
            try:
                is_rationed = not await self._visit([u for u in mixed if u not in self.readings])
            except CatalogError:
                if not self.readings:
                    raise
                self.ending = "DataHub stopped answering"
                break
            unaided += [urn for urn in wave if urn in self.readings]
            wave = extra + wave
            diagnosis = self._diagnose(self.readings)
            unvisited = self.graph.nodes.keys() - self.readings.keys()
            if not unvisited or self._is_settled(diagnosis, unvisited, late.union(alarmed or ())):
                self.ending = "the fault was traced to its origin"
                break
            weak_waves = 0 if any(urn in diagnosis.faults for urn in wave) else weak_waves + 1
            if weak_waves >= tuning.WEAK_WAVES and len(unvisited) > tuning.ONE_BATCH:
                self.ending = f"{weak_waves} waves in a row found nothing"
                break
        return self._diagnose(self.readings)

    def _misses_its_sla(self, urn: Urn) -> bool:
        """A card has no write history, so only a declared SLA can show it to be late."""
        card = self.cards[urn]
        has_properties = any(twin.properties for twin in card.twins)
        return has_properties and bool(self.turn.patient(card).timing.is_late)

    async def _visit(self, urns: Sequence[Urn]) -> bool:
        """The likeliest come first. False where the budget left some for later."""
        if not urns:
            return True
        budget = tuning.WAVE_CALLS if self.waves else tuning.FIRST_WAVE_CALLS
        self.waves += 1
        entities = await self.turn.catalog.get(urns, EVIDENCE_PARTS, budget)
        for urn, entity in entities.items():
            if not entity.is_deferred:
                self.readings[urn] = examine(self.turn.patient(Asset.of(entity)))
        return not any(entity.is_deferred for entity in entities.values())

    def _diagnose(self, urns: Collection[Urn]) -> Diagnosis:
        if (key := frozenset(urns)) not in self._diagnoses:
            readings = {urn: reading for urn, reading in self.readings.items() if urn in key}
            self._diagnoses[key] = Diagnosis(self.case, self.graph, readings, self.turn.data_now)
        return self._diagnoses[key]

    def _trail_slots(
        self,
        instinct: Mapping[Urn, float],
        learned: Mapping[Urn, float],
        unaided: Sequence[Urn],
        wave: Sequence[Urn],
    ) -> list[Urn]:
        """Extra visits that memory suggests: along trails, or anywhere once one has hit a fault."""
        has_paid = not self._diagnose(self.readings).faults.keys() <= set(unaided)
        scores = {
            urn: score + learned.get(urn, 0)
            for urn, score in self._scores(instinct, self.readings).items()
            if (has_paid or urn in learned) and urn not in wave
        }
        return _best(scores, tuning.TRAIL_SLOTS)

    def _has_lost_scent(self, visited: Sequence[Urn]) -> bool:
        faults = self._diagnose(visited).faults.keys() - {self.graph.subject}
        return faults.isdisjoint(visited[-tuning.WAVE :])

    async def _alarmed(self) -> set[Urn]:
        """The nodes that a search finds failing. It costs a request, so it is a last resort."""
        query = Query(_WITH_ALARMS, failing=True, limit=tuning.ALARMS_READ)
        try:
            [hits] = await self.turn.catalog.search([query])
        except CatalogError:
            return set()  # alarms only order the visits
        failing = {entity.urn for entity in hits.entities}
        return {urn for urn in self.graph.nodes if not failing.isdisjoint(self.cards[urn].urns)}

    def _instinct(self, broken: Collection[Urn]) -> dict[Urn, float]:
        """Each node's score before any evidence: from its name, its card and its depth."""
        similarity = likeness(self.case)
        scores = {}
        for urn, node in self.graph.nodes.items():
            scores[urn] = (
                tuning.W_SIMILARITY * similarity(node.asset.name)
                + tuning.W_PRIOR * self._prior(self.cards[urn], urn in broken)
                - tuning.W_DEPTH * node.depth
            )
        scores[self.graph.subject] = math.inf
        return scores

    def _prior(self, card: Asset, is_broken: bool) -> float:
        busy = min(1, math.log1p(card.popularity) / math.log1p(tuning.BUSY_QUERIES))
        quality = quality_score(card, self.turn.conventions)
        changed = 0.0
        if modified := card.main.last_modified:
            recency = 0.5 ** max(0, (self.turn.data_now - modified) / RECENT)
            by_concern = {Concern.STALE: 1 - recency, Concern.CHANGED: 3 * recency}
            changed = by_concern.get(self.case.concern, recency)
        return (
            (tuning.PRIOR_BROKEN if is_broken else 0)
            + tuning.PRIOR_BUSY * busy
            + tuning.PRIOR_LOW_SCORE * (0 if quality is None else 1 - quality)
            + tuning.PRIOR_CHANGED * changed
        )

    def _learned(self, pheromone: Pheromone) -> dict[Urn, float]:
        """Pheromone on the best edge out of each node; a remembered culprit outranks any."""
        scores: dict[Urn, float] = {}
        for (upstream, downstream), weight in pheromone.items():
            if downstream in self.graph.downstreams.get(upstream, ()):
                score = tuning.W_PHEROMONE * weight / (weight + tuning.DEPOSIT)
                scores[upstream] = max(score, scores.get(upstream, 0))
        leads = set(self.case.leads)
        culprits = [urn for urn in self.graph.nodes if not leads.isdisjoint(self.cards[urn].urns)]
        return scores | dict.fromkeys(culprits, math.inf)

    def _scores(self, instinct: Mapping[Urn, float], visited: Collection[Urn]) -> dict[Urn, float]:
        """Each unvisited node's score, given what the visited ones showed."""
        diagnosis = self._diagnose(visited)
        affinity = self._affinity(diagnosis)
        return {
            urn: score + tuning.W_AFFINITY * affinity.get(urn, 0)
            for urn, score in instinct.items()
            if urn not in diagnosis.readings
        }

    def _affinity(self, diagnosis: Diagnosis) -> dict[Urn, float]:
        """How closely each node feeds a fault, or the column or subject that was asked about."""
        # Faults that nothing yet explains pull hardest.
        pulls = dict.fromkeys([self.graph.subject, *diagnosis.faults], tuning.AFFINITY_DECAY**2)
        pulls |= dict.fromkeys(diagnosis.origins, 1.0)
        heap = sorted((-pull, urn) for urn, pull in pulls.items())
        affinity: dict[Urn, float] = {}
        while heap:
            pull, urn = heapq.heappop(heap)
            if urn in affinity:
                continue
            affinity[urn] = -pull
            if urn not in diagnosis.readings:
                pull *= tuning.AFFINITY_DECAY
            elif diagnosis.is_healthy(urn) and urn != self.graph.subject:
                pull *= tuning.HEALTHY_DAMPING
            for upstream in self.graph.nodes[urn].upstreams:
                if upstream not in affinity:
                    share = tuning.HEALTHY_DAMPING if diagnosis.is_aside(upstream) else 1
                    heapq.heappush(heap, (pull * share, upstream))
        return affinity

    def _is_settled(self, diagnosis: Diagnosis, unvisited: set[Urn], broken: set[Urn]) -> bool:
        """Whether a fault is traced to the subject, and no unvisited node could overturn that."""
        if not diagnosis.origins or not broken.isdisjoint(unvisited):
            return False
        first = diagnosis.origins[0]
        if not diagnosis.is_firm(first) or not diagnosis.is_unbroken(first):
            return False

        def step(urn: Urn) -> Sequence[Urn]:
            return () if diagnosis.is_healthy(urn) else self.graph.nodes[urn].upstreams

        leads = reach([self.graph.subject, *diagnosis.faults], step)
        return unvisited.isdisjoint(leads.union(*map(self.graph.ancestors, diagnosis.origins)))


def _best(scores: Mapping[Urn, float], count: int) -> list[Urn]:
    return heapq.nlargest(count, scores, key=scores.__getitem__)
