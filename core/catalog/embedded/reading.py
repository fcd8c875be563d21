"""Gathers the facts of one read from the store, a batch at a time."""

from collections.abc import Collection, Sequence

from core.catalog.embedded.store import Store
from core.catalog.stored import history, signals
from core.catalog.stored.entities import build, lineage_of
from core.catalog.stored.facts import Facts
from core.catalog.stored.naming import named_by
from core.catalog.stored.slots import FIELDS, PART_OF, SCHEMA, SQL, left_out
from core.domain.entities import (
    QUERIES_KEPT,
    RUNS_KEPT,
    VERSIONS_KEPT,
    Direction,
    Entity,
    Lineage,
    Part,
)
from core.domain.urns import Urn, kind_of

_MAX_WALK = 40_000  # nodes that are counted past the limit; DataHub gives up there too
_ROLES = {
    Part.CARD: ("offers",),
    Part.CHECKS: ("checks",),
    Part.SIGNALS: ("checks", "affects"),
    Part.DOCUMENTS: ("describes",),
    Part.MEMBERS: ("joins",),
}
_LATEST_RUNS = """SELECT urn AS item, (SELECT max(at) FROM series
        WHERE urn = links.urn AND aspect = 'dataProcessInstanceRunEvent') AS latest
    FROM links WHERE target = given.value AND role = 'runs' AND latest
    ORDER BY latest DESC LIMIT ?"""
_DOCUMENTED_COLUMNS = """SELECT urn AS item FROM aspects WHERE aspect = 'documentation'
    AND urn > 'urn:li:schemaField:(' || given.value || ','
    AND urn < 'urn:li:schemaField:(' || given.value || '-'"""
_INGESTED = "SELECT at AS item FROM aspects WHERE urn = given.value AND aspect = ? AND at"


class Reader:
    def __init__(self, store: Store, parts: Collection[Part], now: int) -> None:
        self._store = store
        self._parts = frozenset(parts)
        self._now = now

    def entities(self, urns: Sequence[Urn]) -> dict[Urn, Entity]:
        store, parts = self._store, self._parts
        facts = Facts(parts, store.aspects(dict.fromkeys(urns), left_out(parts)))
        held = facts.aspects
        twins = {twin for urn in held for twin in facts.twins(urn)}
        held |= store.aspects(twins - held.keys(), left_out(parts))
        self._gather(facts, list(held))
        named = {u for urn in held for u in named_by(urn, held[urn], Part.MEMBERS in parts)}
        for found in (*facts.referrers.values(), facts.documented_columns):
            named.update(*found.values())
        held |= store.aspects(named - held.keys(), PART_OF)
        return build(urns, facts)

    def lineage(
        self, urns: Sequence[Urn], directions: Collection[Direction], limit: int
    ) -> Lineage:
        walked = {way: self._walk(urns, way) for way in Direction if way in directions}
        reached = {way: found[:limit] for way, found in walked.items()}
        nodes = self.entities([*urns, *(urn for found in reached.values() for urn in found)])
        return lineage_of(urns, reached, nodes, {w: len(walked[w]) - limit for w in walked})

    def _walk(self, urns: Sequence[Urn], direction: Direction) -> list[Urn]:
        seen, frontier = set(urns), list(urns)
        reached: list[Urn] = []
        while frontier and len(reached) < _MAX_WALK:
            hop = self._store.neighbours(frontier, direction is Direction.UPSTREAM, "live NOT NULL")
            frontier = sorted({urn for found in hop.values() for urn in found} - seen)
            seen.update(frontier)
            reached += frontier
        return reached

    def _gather(self, facts: Facts, urns: list[Urn]) -> None:
        store, parts = self._store, self._parts
        for role in {role for part in (Part.CARD, *parts) for role in _ROLES.get(part, ())}:
            facts.referrers[role] = store.referrers(urns, role)
        dated = store.linked(urns, _INGESTED, "datasetProperties")
        facts.ingested = {urn: int(at) for urn, found in dated.items() for at in found}
        for kind, aspect in signals.USAGE.items():
            own = [urn for urn in urns if kind_of(urn) is kind]
            used = store.events(own, aspect, -1, self._now - signals.USAGE_MILLIS)
            facts.usage |= {urn: signals.usage_in(days) for urn, days in used.items() if days}
        if Part.SCHEMA in parts:
            facts.documented_columns = store.linked(urns, _DOCUMENTED_COLUMNS)
        if Part.UPSTREAMS in parts:
            facts.upstreams = store.neighbours(urns, True)
            is_lost = "live IS NOT 1 AND urn LIKE 'urn:li:dataset:%'"
            facts.lost_upstreams = store.neighbours(urns, True, is_lost)
        if Part.QUERIES in parts:
            saved = store.referrers(urns, "queries")
            facts.referrers["queries"] = {urn: saved[urn][:QUERIES_KEPT] for urn in saved}
        if Part.SIGNALS in parts:
            facts.referrers["runs"] = store.linked(urns, _LATEST_RUNS, RUNS_KEPT)
            for aspect, kept in signals.EVENTS_KEPT.items():
                holders = signals.holders(aspect, urns, facts)
                facts.events[aspect] = store.events(holders, aspect, kept)
        for aspect in (SCHEMA, SQL) if Part.HISTORY in parts else ():
            wanted = history.with_history(urns, aspect, facts)
            versions = store.versions(wanted, aspect, FIELDS[aspect].type, VERSIONS_KEPT)
            facts.versions[aspect] = {u: history.recent(versions[u], self._now) for u in wanted}
