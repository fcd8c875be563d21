"""A live DataHub, through its GraphQL API."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import product
from typing import TypeVar

from core.catalog.datahub import bulk
from core.catalog.datahub.client import GmsClient, InvalidQuery, Json, Limits
from core.catalog.datahub.entities import RESTRICTED
from core.catalog.datahub.nodes import items
from core.catalog.datahub.queries import LINEAGE_KINDS, operation
from core.catalog.datahub.reading import Reading
from core.catalog.datahub.search import checks_input, kinds_for, search_input
from core.catalog.datahub.signals import assertion_info
from core.catalog.datahub.writing import Writer
from core.catalog.protocol import MAX_LINEAGE_NODES, MAX_QUERIES, CatalogError
from core.domain.clock import system_clock
from core.domain.entities import Direction, Entity, Hits, Lineage, Part, Query
from core.domain.urns import Kind, Urn, kind_of
from core.domain.writes import Write

T = TypeVar("T")
_FIRST_PAGE = 200  # results that are read in full at once; the rest come as URNs first
_WINDOW = 10_000  # Elasticsearch returns nothing past this
# DataHub walks through deleted nodes, but lists them only if asked. They join the two sides.
_WALK_FLAGS = dict.fromkeys(
    ("skipCache", "skipAggregates", "skipHighlighting", "includeSoftDeleted"), True
)


class DataHubCatalog:
    def __init__(
        self, url: str, token: str = "", limits: Limits | None = None, as_of: datetime | None = None
    ) -> None:
        self.as_of = as_of
        self.client = GmsClient(url, token, limits or Limits())
        self._documents: bool | None = None  # assumed until a query that names them fails
        self._writer = Writer(self.client, self)

    async def search(self, queries: Sequence[Query], parts: Collection[Part] = ()) -> list[Hits]:
        hits: list[Hits] = []
        for start in range(0, len(queries), MAX_QUERIES):
            hits += await self._read(parts, partial(_search, queries[start : start + MAX_QUERIES]))
        return hits

    async def get(self, urns: Sequence[Urn], parts: Collection[Part] = ()) -> dict[Urn, Entity]:
        async def get(reading: Reading) -> dict[Urn, Entity]:
            await reading.get(urns)
            return await reading.finish(urns)

        return await self._read(parts, get)

    async def lineage(
        self,
        urns: Sequence[Urn],
        directions: Collection[Direction],
        parts: Collection[Part] = (),
        limit: int = MAX_LINEAGE_NODES,
    ) -> Lineage:
        ways = [way for way in Direction if way in directions]
        return await self._read({*parts, Part.UPSTREAMS}, partial(_lineage, urns, ways, limit))

    async def write(self, change: Write) -> None:
        await self._writer.write(change)

    async def has_documents(self) -> bool:
        if not self._documents:  # a server that lacked them may have been upgraded since
            response = await self.client.query(operation("Features"), {})
            self._documents = response.data.get("documents") is not None
        return self._documents

    async def close(self) -> None:
        await self.client.close()

    async def _read(self, parts: Collection[Part], read: Callable[[Reading], Awaitable[T]]) -> T:
        now = self.as_of or system_clock()
        reading = Reading(self.client, parts, self._documents is not False, now)
        try:
            result = await read(reading)
        except InvalidQuery:
            if not reading.documents or await self.has_documents():
                raise
            return await read(Reading(self.client, parts, documents=False, now=now))
        if reading.proved_documents:
            self._documents = True
        return result


async def _search(queries: Sequence[Query], reading: Reading) -> list[Hits]:
    asked = dict(zip("abc", queries, strict=False))
    kinds = {slot: kinds_for(query, reading.documents) for slot, query in asked.items()}
    failing = await bulk.failing(reading.client) if any(q.failing for q in queries) else ()
    inputs = {s: found for s, q in asked.items() if (found := search_input(q, kinds[s], failing))}
    urns: dict[str, list[Urn]] = {slot: [] for slot in asked}
    totals = dict.fromkeys(asked, 0)

    async def page(counts: dict[str, int], start: int) -> None:
        pages = {slot: inputs[slot] | {"start": start, "count": n} for slot, n in counts.items()}
        slots: dict[str, Collection[Kind]] = {} if start else {slot: kinds[slot] for slot in pages}
        response = await reading.ask("Search", slots, _included(pages))
        for slot in pages:
            result = response.require(slot)
            urns[slot] += [hit["entity"]["urn"] for hit in items(result, "searchResults")]
            totals[slot] = result["total"]

    if inputs:
        await page({slot: min(asked[slot].limit, _FIRST_PAGE) for slot in inputs}, 0)
    rest = {slot: min(asked[slot].limit, totals[slot], _WINDOW) - _FIRST_PAGE for slot in inputs}
    if rest := {slot: count for slot, count in rest.items() if count > 0}:
        await page(rest, _FIRST_PAGE)
    for slot in (slot for slot, query in asked.items() if query.checks):
        urns[slot] = await _checked(reading, asked[slot])
        totals[slot] = len(urns[slot])
    entities = await reading.finish([urn for found in urns.values() for urn in found])
    hits = []
    for slot in asked:
        listed = [entities[urn] for urn in dict.fromkeys(urns[slot])]
        # The index lags behind deletions.
        live = tuple(e for e in listed if e.exists and e.published and not e.removed)
        hits.append(Hits(live, totals[slot] - (len(listed) - len(live))))
    return hits


async def _checked(reading: Reading, query: Query) -> list[Urn]:
    response = await reading.client.query(operation("Checks"), {"input": checks_input(query)})
    wanted, urns = {name.casefold() for name in query.checks}, set()
    for hit in items(response.require("searchAcrossEntities"), "searchResults"):
        info = assertion_info(hit["entity"])
        if info.dbt_name.casefold() in wanted:
            urns.add(info.check.dataset or info.check.entity)
    return sorted(urns)[: query.limit]


async def _lineage(
    urns: Sequence[Urn], ways: Sequence[Direction], limit: int, reading: Reading
) -> Lineage:
    starts = [urn for urn in dict.fromkeys(urns) if reading.can_ask_for(urn)]
    walks = list(product([urn for urn in starts if kind_of(urn) in LINEAGE_KINDS], ways))
    degrees: dict[Direction, dict[Urn, int]] = {way: {} for way in ways}
    beyond = dict.fromkeys(ways, 0)
    unread: set[Direction] = set()
    for start in range(0, len(walks), 4):
        some = dict(zip("abcd", walks[start : start + 4], strict=False))
        for slot, (result, is_whole) in (await _walk(reading, some, starts)).items():
            way = some[slot][1]
            if not is_whole:
                unread.add(way)
            beyond[way] = max(beyond[way], result.get("total", 0) - _WINDOW)
            for hit in items(result, "searchResults"):
                urn = hit["entity"]["urn"]
                if urn.startswith(RESTRICTED):
                    unread.add(way)
                elif urn not in starts and reading.can_ask_for(urn):
                    degrees[way][urn] = min(hit["degree"], degrees[way].get(urn, hit["degree"]))
    nearest = {way: sorted(found, key=lambda u: (found[u], u)) for way, found in degrees.items()}
    nodes = await reading.finish([*urns, *(u for found in nearest.values() for u in found[:limit])])
    deleted = {urn: e for urn, e in nodes.items() if e.removed and urn not in urns}
    nodes = {urn: e for urn, e in nodes.items() if urn in urns or (e.exists and not e.removed)}
    reached = {way: tuple(u for u in found[:limit] if u in nodes) for way, found in nearest.items()}
    for way in ways:
        # A node's upstreams hold the edges of both directions.
        gaps = reached[way] + (tuple(starts) if way is Direction.UPSTREAM else ())
        if any(Part.UPSTREAMS in nodes[urn].unread for urn in gaps):
            unread.add(way)
    omitted = {way: len(found[limit:]) + beyond[way] for way, found in nearest.items()}
    return Lineage(
        nodes,
        reached.get(Direction.UPSTREAM, ()),
        reached.get(Direction.DOWNSTREAM, ()),
        {way: count for way, count in omitted.items() if count},
        frozenset(unread),
        deleted,
    )


async def _walk(
    reading: Reading, walks: dict[str, tuple[Urn, Direction]], starts: Sequence[Urn]
) -> dict[str, tuple[Json, bool]]:
    """Each walk's results, and whether they are all that DataHub can list."""

    def variables(slots: Collection[str], count: int) -> Json:
        page = {"start": 0, "count": count, "searchFlags": _WALK_FLAGS}
        return _included({s: {"urn": walks[s][0], "direction": walks[s][1]} | page for s in slots})

    kinds: dict[str, Collection[Kind]] = {"entities": set(map(kind_of, starts))}
    kinds |= dict.fromkeys(walks, LINEAGE_KINDS)
    first = variables(walks, _FIRST_PAGE) | {"urns": starts}
    response = await reading.ask("Walk", kinds, first)
    response.require("entities")
    pages = {slot: response.data.get(slot) or {} for slot in walks}
    long = [slot for slot, page in pages.items() if page.get("total", 0) > _FIRST_PAGE]
    results = {slot: (page, bool(page) and slot not in long) for slot, page in pages.items()}
    # Results are not ordered by distance, so the nearest are known only from the whole list.
    if long:
        with suppress(CatalogError):
            whole = await reading.ask("Walk", {}, variables(long, _WINDOW) | {"urns": []})
            results |= {slot: (whole.data[slot], True) for slot in long if whole.data.get(slot)}
    return results


def _included(inputs: dict[str, Json]) -> Json:
    return inputs | {f"has{slot.upper()}": True for slot in inputs}
