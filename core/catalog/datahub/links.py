"""What links to an entity. DataHub keeps that only in its indexes, so each way here has a price."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple
from urllib.parse import quote

from core.catalog.datahub.aspects import LINEAGE, NAME, Stored
from core.catalog.datahub.client import GmsClient, Json, Unreachable
from core.catalog.datahub.nodes import at, items, text
from core.catalog.datahub.search import NEWEST, find, rule
from core.catalog.protocol import CatalogError
from core.catalog.stored.facts import Facts
from core.catalog.stored.naming import is_live, targets
from core.catalog.stored.slots import FIELDS, PART_OF
from core.domain.entities import QUERIES_KEPT, RUNS_KEPT, Part
from core.domain.urns import Urn

PAGE = 5000  # the most that DataHub's defaults allow for edges and time series
CALLS_A_REQUEST = 12
_EDGES_A_CALL = 200  # listing this many is taken to be as much work as one call
_CALLS_A_PAGE = 3  # of edges: DataHub opens and closes a point in time around it
_MOST_RELATED = 1000
_MOST_ROUNDS = 5
OF_A_WRITER = LINEAGE.union(FIELDS.keys() - PART_OF)  # all of its card: walks go on through jobs


_Hits = tuple[list[Urn], int]


class _Role(NamedTuple):
    slots: frozenset[str]  # where the link is stored
    edges: tuple[str, ...] = ()  # its types in the graph index
    type: str = ""  # what to search for, where the search index has the link too
    fields: tuple[str, ...] = ()
    enough: int = PAGE  # for one entity, the first in this order
    order: tuple[tuple[str, str], ...] = ()


_ROLES = {
    "checks": _Role(frozenset({"status", "assertionInfo"}), ("Asserts",)),
    "offers": _Role(NAME, ("DataProductContains",)),
    "joins": _Role(
        NAME | {"groupMembership", "nativeGroupMembership"},
        ("IsMemberOfGroup", "IsMemberOfNativeGroup", "IsPartOf"),
    ),
    "describes": _Role(NAME, ("RelatedAsset",), "DOCUMENT", ("relatedAssets",), 100),
    "affects": _Role(NAME),
    "queries": _Role(NAME | {"querySubjects"}, (), "QUERY", ("entities",), QUERIES_KEPT),
    "writes": _Role(
        OF_A_WRITER,
        (),
        "DATA_JOB",
        ("outputs", "outputDatasetEdges"),
    ),
    "runs": _Role(
        NAME | {"dataProcessInstanceRelationships"},
        (),
        "DATA_PROCESS_INSTANCE",
        ("parentTemplate",),
        RUNS_KEPT,
        (NEWEST,),
    ),
}


class Links:
    """Fills in one read's `facts.referrers`. Indexes lag, so stored aspects confirm each link."""

    def __init__(self, stored: Stored, facts: Facts) -> None:
        self._server = stored.server
        self._stored = stored
        self._facts = facts
        self._searching: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._ahead: dict[str, tuple[list[Urn], _Hits]] = {}
        facts.referrers.update(writes=stored.writers, checks=stored.checks)

    def unknown(self, role: str, urns: Iterable[Urn]) -> list[Urn]:
        return [urn for urn in urns if urn not in self._facts.referrers[role]]

    async def look_ahead(self, role: str, urns: Iterable[Urn]) -> list[Urn]:
        """The first half of a `search` or a `sweep`, for the next to finish. Gives what the index
        names, which is not yet confirmed."""
        if role not in self._ahead and (wanted := self.unknown(role, dict.fromkeys(urns))):
            find = self._find if _ROLES[role].type else self._follow
            if hits := await find(role, wanted):
                self._ahead[role] = wanted, hits
        return self._ahead[role][1][0] if role in self._ahead else []

    async def search(self, role: str, urns: Sequence[Urn]) -> None:
        """One call for the whole batch, and another where some of it crowds out the rest."""
        async with self._searching[role]:  # the search before may be about the same URNs
            if ahead := self._ahead.pop(role, None):
                await self._settle(role, *ahead)
            for _ in range(_MOST_ROUNDS):
                if wanted := self.unknown(role, urns):
                    await self._settle(role, wanted, await self._find(role, wanted))
        if self.unknown(role, urns):
            raise CatalogError("DataHub has more of these than can be read at once.")

    async def _find(self, role: str, urns: list[Urn]) -> _Hits:
        spec = _ROLES[role]
        count = min(PAGE, 2 * spec.enough * len(urns))
        either = [rule(field, "EQUAL", urns) for field in spec.fields]
        return await find(self._server.client, [spec.type], either, count, order=spec.order)

    async def _settle(self, role: str, urns: list[Urn], hits: _Hits) -> None:
        (candidates, total), enough = hits, _ROLES[role].enough
        self._facts.referrers[role] |= {
            urn: each[:enough]
            for urn, each in (await self._confirmed(role, urns, candidates)).items()
            if total <= len(candidates) or len(each) >= enough
        }

    async def _confirmed(
        self, role: str, urns: Iterable[Urn], candidates: Collection[Urn]
    ) -> dict[Urn, list[Urn]]:
        await self._stored.load(candidates, _ROLES[role].slots)
        found: dict[Urn, list[Urn]] = {urn: [] for urn in urns}
        for other in dict.fromkeys(candidates):
            if is_live(other, held := self._facts.aspects.get(other)) and held:
                for target in found.keys() & targets(other, held, role):
                    found[target].append(other)
        if self._stored.refused.intersection(candidates) and role != "offers":
            raise CatalogError("DataHub hides some of these from the bot.")
        return found

    async def sweep(self, role: str, urns: Sequence[Urn]) -> None:
        """The edges of many URNs at once. It leaves unknown what it cannot have that way."""
        if ahead := self._ahead.pop(role, None):
            await self._settle(role, *ahead)
        if (wanted := self.unknown(role, urns)) and (hits := await self._follow(role, wanted)):
            await self._settle(role, wanted, hits)

    async def _follow(self, role: str, urns: list[Urn]) -> _Hits | None:
        """By a filter, or else by listing every edge of the type, where that is the lesser work."""
        edges: dict[Urn, list[Urn]] | None
        if len(urns) <= _CALLS_A_PAGE:
            edges = await self._related(role, urns)
            edges = edges if len(edges) == len(urns) else None
        elif await self._server.filters_edges():
            [edge] = _ROLES[role].edges
            edges = await self._pages(*edges_into(edge, urns), _MOST_RELATED * len(urns))
        else:
            edges = await self._listing(role, _EDGES_A_CALL * len(urns))
        if edges is None:
            return None
        sources = [source for urn in urns for source in edges.get(urn, ())]
        return sources, len(sources)

    async def take(
        self, role: str, urns: Sequence[Urn], edges: dict[Urn, list[Urn]] | None
    ) -> None:
        if edges is not None:
            sources = [source for urn in urns for source in edges.get(urn, ())]
            self._facts.referrers[role] |= await self._confirmed(role, urns, sources)

    async def _listing(self, role: str, most: int) -> dict[Urn, list[Urn]] | None:
        """The sources of each destination; None where there are more than `most`."""
        [edge] = _ROLES[role].edges
        if not self._server.may_hold(edge, most):
            return None
        if (edges := await self._pages(f"/openapi/v3/relationship/{edge}?", None, most)) is None:
            self._server.note_longer(edge, most)
        return edges

    async def _pages(self, path: str, body: Json | None, most: int) -> dict[Urn, list[Urn]] | None:
        sources: dict[Urn, list[Urn]] = defaultdict(list)
        count, cursor = min(most, PAGE), ""
        try:
            for _ in range(0, most, count):
                address = f"{path}count={count}{cursor}"
                page = await self._server.client.read(address, body, weight_of(count))
                for row in (rows := items(page, "results")):
                    sources[text(row, "destination", "urn")].append(text(row, "source", "urn"))
                if len(rows) < count or not page.get("scrollId"):
                    return sources
                cursor = f"&scrollId={quote(page['scrollId'], safe='')}"
        except Unreachable:
            raise
        except CatalogError:
            pass  # one hidden asset fails a page; each URN can still be asked about
        return None

    async def ask_each(self, role: str, urns: Iterable[Urn], part: Part) -> None:
        """A call for each URN. One that fails has `part` unread."""
        related = await self._related(role, wanted := self.unknown(role, urns))
        for urn in wanted - related.keys():
            self._facts.unread[urn].add(part)
        await self.take(role, wanted, related)

    async def _related(self, role: str, urns: list[Urn]) -> dict[Urn, list[Urn]]:
        """Without those that failed, or have too many."""
        asked = {"types": _ROLES[role].edges, "direction": "INCOMING", "count": _MOST_RELATED}
        return {
            urn: [text(e, "entity", "urn") for e in items(node, "relationships", "relationships")]
            for urn, node in (await each(self._server.client, "Related", urns, input=asked)).items()
            if node is not None and (at(node, "relationships", "total") or 0) <= _MOST_RELATED
        }


def edges_into(edge: str, urns: Sequence[Urn]) -> tuple[str, Json]:
    """A path that awaits its `count`, and a body."""
    among = {"and": [{"criteria": [{"field": "urn", "values": urns}]}]}
    return f"/openapi/v3/relationship/scroll?relationshipTypes={edge}&", {
        "destinationFilter": among
    }


def weight_of(rows: int) -> int:
    return 1 + rows // 1000


async def each(
    client: GmsClient, name: str, urns: Sequence[Urn], **variables: object
) -> dict[Urn, Json | None]:
    """Runs a query that costs a call for each entity, a few at a time. None where it failed."""
    nodes: dict[Urn, Json | None] = {}
    for start in range(0, len(urns), CALLS_A_REQUEST):
        some = urns[start : start + CALLS_A_REQUEST]
        response = await client.query(name, {"urns": some, **variables}, calls=len(some))
        failed = {step for error in response.errors for step in (error.get("path") or ())[1:2]}
        for place, (urn, node) in enumerate(zip(some, response.require("entities"), strict=True)):
            nodes[urn] = None if place in failed else node
    return nodes
