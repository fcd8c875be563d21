"""Lineage, as URNs: upstream by stored aspects, and downstream by DataHub's graph index."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from core.catalog.datahub.aspects import LINEAGE, NAME, is_known
from core.catalog.datahub.client import Unreachable, together
from core.catalog.datahub.nodes import items
from core.catalog.datahub.reading import Reading
from core.catalog.datahub.search import WINDOW
from core.catalog.flow import reach
from core.catalog.protocol import MAX_LINEAGE_NODES, CatalogError
from core.catalog.stored.entities import lineage_of
from core.domain.entities import Direction, Lineage, Part
from core.domain.urns import Kind, Urn, kind_of, platform_of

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
    reading.may_ask_usage &= Direction.DOWNSTREAM in ways  # the order of sources matters little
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
    stored, done = reading.stored, set[Urn]()

    def is_read(urn: Urn) -> bool:
        has_writers = urn in stored.writers or kind_of(urn) is not Kind.DATASET
        return urn in done or (has_writers and stored.has(urn, "dataJobInputOutput"))

    if len(expected := reach(starts, lambda urn: stored.server.leads(urn).above)) <= limit:
        await _read(reading, sorted(expected), reading.slots)
        done |= expected
    while True:  # as far as what is read leads, and then reads all that it ran into
        hops, unread = dict.fromkeys(starts, 0), []
        for urn in (queue := [*starts]):
            if not is_read(urn):
                unread.append(urn)
            elif urn in stored.aspects:
                queue += (above := [up for up in reading.above(urn) if up not in hops])
                hops |= dict.fromkeys(above, hops[urn] + 1)
        if not unread or len(hops) > limit + MAX_LINEAGE_NODES:
            break
        slots = reading.slots if len(hops) - len(unread) < limit else LINEAGE | NAME
        if any(platform_of(urn) == "dbt" for urn in hops):  # a twin would be a hop of its own
            unread += [model for urn in unread if (model := _likely_model(urn)) not in hops]
        await _read(reading, unread, slots)
        done.update(unread)
    found = (urn for urn in hops if urn in stored.aspects or urn in stored.refused)
    return _Walk({urn: hops[urn] for urn in found if hops[urn] and is_read(urn)}, len(unread))


def _likely_model(urn: Urn) -> Urn:
    """dbt's connector gives a model the id of its table. Any other URN is left as it is."""
    return re.sub(r"^(urn:li:dataset:\(urn:li:dataPlatform:)[^,]+", r"\1dbt", urn)


async def _read(reading: Reading, urns: list[Urn], slots: Collection[str]) -> None:
    named = (name for urn in urns for name in reading.server.leads(urn).named)
    names = reading.stored.load(named, NAME)
    await together([reading.stored.load(urns, slots), names, reading.find_writers(urns)])


async def _down(reading: Reading, starts: list[Urn]) -> _Walk:
    """Costs about four index calls a hop, so a start that lies below another is not walked."""
    if len(starts) > 1:
        await reading.stored.load(starts, reading.slots)
    below = {urn: reach([urn], reading.above).intersection(starts) for urn in starts}
    walk, waiting = _Walk(), sorted(starts, key=lambda urn: len(below[urn]))
    while waiting:
        pair = [waiting[0], *(urn for urn in waiting[1:2] if waiting[0] not in below[urn])]
        await together(_walk_down(reading, start, walk) for start in pair)
        waiting = [urn for urn in waiting if urn not in walk.hops and urn not in pair]
    walk.hops = {urn: hops for urn, hops in walk.hops.items() if urn not in below}
    return walk


async def _walk_down(reading: Reading, start: Urn, walk: _Walk) -> None:
    asked = {"urn": start, "direction": "DOWNSTREAM", "start": 0, "count": WINDOW}
    try:
        reply = await reading.server.client.query(
            "Walk", {"input": asked | {"searchFlags": _FLAGS}}
        )
        result = reply.require("searchAcrossLineage")
    except Unreachable:
        raise
    except CatalogError:
        walk.is_whole = False
        return
    walk.beyond = max(walk.beyond, result["total"] - WINDOW)
    for hit in items(result, "searchResults"):
        urn, degree = hit["entity"]["urn"], hit["degree"]
        if urn.startswith("urn:li:restricted:"):
            walk.is_whole = False
        elif is_known(urn):
            walk.hops[urn] = min(degree, walk.hops.get(urn, degree))
