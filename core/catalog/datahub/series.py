"""Time series. DataHub serves one entity's events for a call, or a page of everybody's."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from core.catalog.datahub.client import Json, Unreachable
from core.catalog.datahub.links import PAGE, each, weight_of
from core.catalog.datahub.nodes import at, items
from core.catalog.datahub.server import Server
from core.catalog.protocol import CatalogError
from core.catalog.stored.shapes import Event
from core.catalog.stored.signals import (
    EVENTS_KEPT,
    OPERATIONS,
    PROFILES,
    RESULTS,
    RUNS,
    is_shown,
    place_of,
)
from core.domain.urns import Urn, platform_of

Events = dict[Urn, list[Event]]  # newest first
_EVENTS_A_CALL = 100  # listing this many is taken to be as much work as one call
_LARGE_EVENTS = 500  # in a page: a profile describes every column
# By aspect, its entity type and its query.
SERIES = {
    OPERATIONS: ("dataset", "Operations"),
    PROFILES: ("dataset", "Profiles"),
    RESULTS: ("assertion", "Results"),
    RUNS: ("dataProcessInstance", "Runs"),
}


async def page(
    server: Server, entity: str, aspect: str, count: int = PAGE, since: int = 0
) -> tuple[Events, bool]:
    """The newest events of all entities, and whether there are no more."""
    path = f"/openapi/v2/timeseries/{entity}/{aspect}?count={count}"
    path += f"&startTimeMillis={since}" if since > 0 else ""
    rows = items(await server.client.read(path, calls=weight_of(count)), "results")
    found = defaultdict(list)
    for row in rows:
        found[row["urn"]].append(row.get("event"))
    return {urn: _events(urn, aspect, found[urn]) for urn in found}, len(rows) < count


async def sweep(server: Server, aspect: str, urns: Sequence[Urn], also: Iterable[Urn]) -> Events:
    """All that is kept of each URN that one page settles, where a page is the lesser work."""
    most = _LARGE_EVENTS if aspect == PROFILES else PAGE
    count, kept = min(most, _EVENTS_A_CALL * len(urns)), EVENTS_KEPT[aspect]
    if len(urns) < 2 or not server.may_hold(aspect, count):
        return {}
    settled: Events = {}
    try:
        events, is_whole = await page(server, SERIES[aspect][0], aspect, count)
        for urn in (*urns, *also):
            if len(own := events.get(urn, [])) >= kept or is_whole:
                settled[urn] = own[:kept]
    except Unreachable:
        raise
    except CatalogError:
        pass  # one hidden asset fails a page; each URN can still be asked about
    finally:
        if len(settled) < len(urns) / 2:
            server.note_longer(aspect, count)
    return settled


async def ask_each(server: Server, aspect: str, urns: Sequence[Urn]) -> Events:
    """A call for each URN. One that failed, or that the token may not view, is left out."""
    kept = EVENTS_KEPT[aspect]
    # A run can start and end in one millisecond.
    nodes = await each(server.client, SERIES[aspect][1], urns, limit=max(2, kept))
    rows = {
        urn: [*map(_as_stored, items(node.get("runEvents", node), "events"))]
        for urn, node in nodes.items()
        if node is not None and at(node, "privileges", "allowed") is not False
    }
    partitioned = [urn for urn in rows if price(aspect, urn) > 1]
    for urn, node in (await each(server.client, "Sizes", partitioned, limit=kept)).items():
        whole = {row["timestampMillis"]: row for row in rows.pop(urn)}
        if node is not None:
            sizes = map(_as_stored, items(node, "events"))
            rows[urn] = [whole.get(size["timestampMillis"], size) for size in sizes]
    return {urn: _events(urn, aspect, rows[urn])[:kept] for urn in rows}


def price(aspect: str, urn: Urn) -> int:
    return 2 if aspect == PROFILES and platform_of(urn) == "bigquery" else 1


def _events(urn: Urn, aspect: str, rows: Iterable[Json]) -> list[Event]:
    events = []
    for row in rows:
        # A page also has partial rows, split from an event's lists. They have no time.
        with suppress(msgspec.ValidationError):
            events.append(msgspec.convert(row, Event, strict=False))
    shown = (event for event in events if is_shown(urn, aspect, event))
    return sorted(shown, key=place_of, reverse=True)


def _as_stored(value: Any) -> Any:
    """Without GraphQL's nulls, and with its lists of keys and values as maps."""
    if isinstance(value, dict):
        return {key: _as_stored(item) for key, item in value.items() if item not in (None, [])}
    if isinstance(value, list):
        if all(isinstance(item, dict) and "key" in item for item in value):
            return {item["key"]: item.get("value") for item in value}
        return [*map(_as_stored, value)]
    return value
