"""Lineage, as URNs: upstream by stored aspects, and downstream by DataHub's graph index."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from core.catalog.datahub.aspects import LINEAGE, NAME, is_known
from core.catalog.datahub.client import Unreachable, together
from core.catalog.datahub.nodes import items
from core.catalog.datahub.reading import Reading
from core.catalog.flow import reach
from core.catalog.protocol import MAX_LINEAGE_NODES, CatalogError
from core.catalog.stored.entities import lineage_of
from core.domain.entities import Direction, Lineage, Part
from core.domain.urns import Kind, Urn, kind_of

_WINDOW = 10_000  # Elasticsearch returns nothing past this
# DataHub walks through deleted nodes, but lists them only if asked. They join the two sides.
_FLAGS = dict.fromkeys(
    ("skipCache", "skipAggregates", "skipHighlighting", "includeSoftDeleted"), True
)
_HAS_LINEAGE = (Kind.DATASET, Kind.JOB, Kind.DASHBOARD, Kind.CHART, Kind.ML_MODEL, Kind.OTHER)


@dataclass
class _Walk:
    hops: dict[Urn, int] = field(default_factory=dict)  # to each node, from the nearest start
    beyond: int = 0  # nodes that are only counted
    is_whole: bool = True


async def read_lineage(
    reading: Reading, urns: Sequence[Urn], directions: Collection[Direction], limit: int
) -> Lineage:
    starts = [u for u in dict.fromkeys(urns) if is_known(u) and kind_of(u) in _HAS_LINEAGE]
    ways = [way for way in Direction if way in directions]
    found = await together(
        _up(reading, starts, limit) if way is Direction.UPSTREAM else _down(reading, starts)
        for way in ways
    )
    walks = dict(zip(ways, found, strict=True))
    reached = {
        way: sorted(walk.hops, key=lambda urn: (walks[way].hops[urn], urn))[:limit]
        for way, walk in walks.items()
    }
    nodes = await reading.entities([*urns, *(urn for way in ways for urn in reached[way])])
    unread = set()
    for way, walk in walks.items():
        # A node's upstreams hold the edges of both directions.
        holders = reached[way] + (starts if way is Direction.UPSTREAM else [])
        if not walk.is_whole or any(Part.UPSTREAMS in nodes[urn].unread for urn in holders):
            unread.add(way)
    omitted = {way: max(0, len(walk.hops) - limit) + walk.beyond for way, walk in walks.items()}
    return lineage_of(urns, reached, nodes, omitted, frozenset(unread))


async def _up(reading: Reading, starts: list[Urn], limit: int) -> _Walk:
    """Costs at most one index call a hop, for the jobs that write its tables."""
    walk, frontier, hop = _Walk(), starts, 0
    seen, held, refused = set(starts), reading.facts.aspects, reading.stored.refused
    while frontier and len(seen) <= limit + MAX_LINEAGE_NODES:
        slots = reading.slots if len(walk.hops) < limit else LINEAGE | NAME
        await together([reading.stored.load(frontier, slots), reading.find_writers(frontier)])
        frontier = [urn for urn in frontier if urn in held or urn in refused]
        walk.hops |= dict.fromkeys(frontier if hop else (), hop)
        frontier = sorted({up for urn in frontier for up in reading.above(urn)} - seen)
        seen.update(frontier)
        hop += 1
    walk.beyond = len(frontier)
    return walk


async def _down(reading: Reading, starts: list[Urn]) -> _Walk:
    """Costs about four index calls a hop, so a start that lies below another is not walked."""
    if len(starts) > 1:
        await reading.stored.load(starts, reading.slots)
    walk, waiting = (
        _Walk(),
        sorted(starts, key=lambda urn: len(reach([urn], reading.above) & {*starts})),
    )
    while waiting:
        asked = {"urn": waiting.pop(0), "direction": "DOWNSTREAM", "start": 0, "count": _WINDOW}
        try:
            response = await reading.server.client.query(
                "Walk", {"input": asked | {"searchFlags": _FLAGS}}
            )
            result = response.require("searchAcrossLineage")
        except Unreachable:
            raise
        except CatalogError:
            walk.is_whole = False
            continue
        walk.beyond = max(walk.beyond, result["total"] - _WINDOW)
        for hit in items(result, "searchResults"):
            urn, degree = hit["entity"]["urn"], hit["degree"]
            if urn in waiting:
                waiting.remove(urn)
            if urn.startswith("urn:li:restricted:"):
                walk.is_whole = False
            elif urn not in starts and is_known(urn):
                walk.hops[urn] = min(degree, walk.hops.get(urn, degree))
    return walk
