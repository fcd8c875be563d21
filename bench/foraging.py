"""Foraging against breadth-first, on lineage that is too large to read whole."""

import asyncio
import json
import random
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from core.catalog.embedded.catalog import EmbeddedCatalog
from core.catalog.flow import Flow
from core.domain.assets import Asset
from core.domain.conventions import Conventions
from core.domain.conversation import Cost, Question
from core.domain.entities import Assertion, Direction, Entity, Hits, Part, Result
from core.domain.report import Case, Concern
from core.domain.thread import ThreadContext
from core.health.examination import EVIDENCE_PARTS, examine
from core.health.signs import Patient
from core.investigation import tuning
from core.investigation.diagnosis import Diagnosis
from core.investigation.graph import Graph
from core.investigation.investigator import Investigator
from core.investigation.trails import Trails
from core.store.migrate import migrate
from core.store.sqlite import SqliteDatabase
from core.turn import Turn
from tests.support import metadata as m

NOW = datetime(2026, 6, 11, 9, tzinfo=UTC)
LAYERS = (1, 3, 8, 20, 45, 90, 160, 234, 280, 290, 290, 290, 290)  # the subject, and 2,000
BUDGET = tuning.MAX_WAVES * (tuning.WAVE + tuning.TRAIL_SLOTS)
EACH = 20  # incidents of each kind
KINDS = {
    "stall": "A stall, which every table below shares",
    "patchy": "Lost rows, visible in half of the tables below",
    "alarm": "A failing check on the origin and the subject only",
    "silent": "Lost rows on the origin and the subject only",
    "named": "The same, and the alert names a word of the origin",
}
ABLATIONS = {"affinity": "W_AFFINITY", "prior": "W_PRIOR", "similarity": "W_SIMILARITY"}


@dataclass(frozen=True)
class Incident:
    kind: str
    origin: str
    text: str
    changed: Mapping[str, Entity]


@dataclass
class StagedCatalog:
    """The generated catalogue as it was read once, with one incident laid over it."""

    entities: Mapping[str, Entity]
    shape: object
    incident: Incident
    as_of: datetime = NOW
    evidence_read: int = 0
    requests: int = 0

    async def get(self, urns, parts=(), budget=None):
        self.requests += 1
        self.evidence_read += len(urns) * (Part.SIGNALS in parts)
        return {urn: self.incident.changed.get(urn, self.entities[urn]) for urn in urns}

    async def search(self, queries, parts=()):
        """Only for what is failing: no table here has a double."""
        self.requests += 1
        every = {**self.entities, **self.incident.changed}.values()
        failing = [e for e in every if any(c.results[0].status == "FAILURE" for c in e.assertions)]
        return [
            Hits(tuple(failing[: q.limit]), len(failing)) if q.failing else Hits((), 0)
            for q in queries
        ]

    async def lineage(self, urns, directions, parts=(), limit=0):
        self.requests += 1
        return self.shape if Direction.UPSTREAM in directions else replace(self.shape, upstream=())


def _records(rng):
    syllables = [a + b for a in "bdfgklmnprtvz" for b in "aeiou"]
    words = ["".join(rng.sample(syllables, 3)) for _ in range(300)]
    layers = [
        [m.dataset_urn(f"db.l{depth}.{'_'.join(rng.sample(words, 2))}_{n}") for n in range(size)]
        for depth, size in enumerate(LAYERS)
    ]
    upstreams = {urn: set() for layer in layers for urn in layer}
    for below, above in pairwise(layers):
        for urn in above:
            for reader in rng.sample(below, min(len(below), rng.choice((1, 1, 2)))):
                upstreams[reader].add(urn)
    days = m.daily(NOW - timedelta(hours=6), 9)
    for urn, feeds in upstreams.items():
        yield from m.dataset(urn, upstreams=sorted(feeds))
        yield from m.operations(urn, days)
        yield from m.profiles(urn, [(day, 10_000) for day in days[-5:]])
        yield from m.usage(urn, days[-1], int(rng.paretovariate(0.8)))
        if rng.random() < 0.03:
            yield from m.assertion(urn, "always failing", [(day, "FAILURE") for day in days])


def _incident(kind, origin, graph, entities, rng):
    check = Assertion("urn:li:assertion:new", "not null", results=(Result(NOW, "FAILURE"),))
    below = sorted(graph.descendants(origin))
    shown = {"stall": below, "patchy": [urn for urn in below if rng.random() < 0.5]}.get(kind, [])

    def faulty(entity):
        if kind == "stall":
            return replace(entity, operations=entity.operations[2:])
        if kind == "alarm":
            return replace(entity, assertions=(check,))
        first, *rest = entity.profiles
        return replace(entity, profiles=(replace(first, rows=3000), *rest))

    text = graph.ref(origin).name.split("_")[0] if kind == "named" else ""
    changed = {urn: faulty(entities[urn]) for urn in (origin, graph.subject, *shown)}
    return Incident(kind, origin, f"the numbers are wrong {text}", changed)


def _case(incident, graph, entities):
    concern = Concern.STALE if incident.kind == "stall" else Concern.WRONG
    return Case(Asset.of(entities[graph.subject]), concern, incident.text)


def _breadth_first(incident, graph, entities):
    nearest = [incident.changed.get(urn, entities[urn]) for urn in list(graph.nodes)[:BUDGET]]
    readings = {e.urn: examine(Patient(Asset.of(e), NOW, Conventions())) for e in nearest}
    origins = Diagnosis(_case(incident, graph, entities), graph, readings, NOW).origins
    return origins[0] == incident.origin, BUDGET, 2 + tuning.MAX_WAVES


@dataclass(frozen=True)
class FrozenTrails(Trails):
    """Read only, so that no measured incident teaches the next."""

    async def reinforce(self, path, now, confirmed=False):
        pass


async def _forage(incident, graph, entities, shape, trails):
    catalog = StagedCatalog(entities, shape, incident)
    turn = Turn(Question(key="bench"), catalog, None, ThreadContext(), Cost(), NOW, Conventions())
    found = await Investigator(trails).investigate(turn, _case(incident, graph, entities))
    is_right = found.report.suspects[0].asset.urn == incident.origin
    return is_right, catalog.evidence_read, catalog.requests


async def _read(folder, rng):
    (folder / "catalog.json").write_text(json.dumps(records := list(_records(rng))))
    catalog = EmbeddedCatalog.open(str(folder / "catalog.json"), folder, NOW)
    subject = records[0]["entityUrn"]
    shape = await catalog.lineage([subject], {Direction.UPSTREAM})
    entities = await catalog.get(list(shape.nodes), EVIDENCE_PARTS)
    await catalog.close()
    return Graph.above(subject, Flow(shape)), entities, shape


async def measure() -> str:
    rng = random.Random(5)
    with tempfile.TemporaryDirectory() as scratch:
        graph, entities, shape = await _read(Path(scratch), rng)
        db = SqliteDatabase(Path(scratch) / "state.db")
        await migrate(db)
        upstream = list(graph.nodes)[1:]
        culprits = rng.sample(upstream, 10)
        incidents = [
            _incident(kind, rng.choice(culprits if n % 2 else upstream), graph, entities, rng)
            for kind in KINDS
            for n in range(EACH)
        ]

        async def run():
            return [await _forage(i, graph, entities, shape, FrozenTrails(db)) for i in incidents]

        results = {"Breadth-first": [_breadth_first(i, graph, entities) for i in incidents]}
        results["Foraging, cold"] = await run()
        for name, weight in ABLATIONS.items():
            with patch.object(tuning, weight, 0):
                results[f"Cold, without {name}"] = await run()
        for culprit in culprits:
            lesson = _incident("stall", culprit, graph, entities, rng)
            await _forage(lesson, graph, entities, shape, Trails(db))
        results["Foraging, learned"] = await run()
        await db.close()
    return _section(incidents, results)


def _section(incidents, results):
    def row(name, outcomes):
        right = [
            f"{sum(o[0] for o, i in zip(outcomes, incidents, strict=True) if i.kind == kind)}"
            for kind in KINDS
        ]
        share, read, requests = (mean(column) for column in zip(*outcomes, strict=True))
        return f"| {name} | {' | '.join(right)} | {share:.0%} | {read:.0f} | {requests:.1f} |"

    pairs = zip(results["Foraging, cold"], results["Foraging, learned"], strict=True)
    spoiled = sum(cold[0] and not learned[0] for cold, learned in pairs)
    return "\n".join(
        [
            "## Foraging",
            "",
            f"Generated lineage of {sum(LAYERS) - 1:,} tables, 12 hops deep, of which 3% fail a"
            f" check chronically. There are {EACH} incidents of each kind; half begin at one of ten"
            " recurring culprits, and half anywhere. “Learned” has first investigated one stall at"
            " each culprit, with no help from people. Breadth-first applies the same rules to the"
            f" nearest {BUDGET} tables, the most that foraging may read. A cell counts the"
            " incidents whose first suspect is the true origin.",
            "",
            *(f"- **{kind}**: {words}." for kind, words in KINDS.items()),
            "",
            f"| Method | {' | '.join(KINDS)} | All | Tables read | Requests |",
            "|---" * (len(KINDS) + 4) + "|",
            *(row(name, outcomes) for name, outcomes in results.items()),
            "",
            f"Right answers that learning made wrong: {spoiled}.",
        ]
    )


if __name__ == "__main__":
    print(asyncio.run(measure()))
