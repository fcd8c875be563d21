"""Walks lineage, across the places where DataHub holds one table under two URNs."""

from collections.abc import Collection, Sequence

from core.catalog.flow import Flow
from core.catalog.protocol import MAX_LINEAGE_NODES, Catalog
from core.domain.assets import Asset, distinct_assets
from core.domain.entities import Direction, Part, Query
from core.domain.urns import Kind, Urn, env_of, id_of, platform_of

_MOST_SOUGHT = 50
_MOST_CROSSED = 2  # each costs a walk


async def walk(
    catalog: Catalog,
    starts: Sequence[Urn],
    directions: Collection[Direction],
    parts: Collection[Part] = (),
    limit: int = MAX_LINEAGE_NODES,
) -> Flow:
    flow = Flow(await catalog.lineage(starts, directions, parts, limit))
    for own, double in (await _doubles(catalog, flow))[:_MOST_CROSSED]:
        flow.absorb(Flow(await catalog.lineage(double.urns, directions, parts, limit)))
        flow.doubles.append((own, double))
        if Direction.UPSTREAM in directions:
            flow.connect(double.urn, own.urn)
        if Direction.DOWNSTREAM in directions:
            flow.connect(own.urn, double.urn)
    return flow


async def _doubles(catalog: Catalog, flow: Flow) -> list[tuple[Asset, Asset]]:
    """dbt lower-cases a table's URN and leaves out its platform instance, unless told not to."""
    sought = [asset for asset in flow.assets.values() if _may_be_doubled(asset, flow)]
    if not (sought := sought[:_MOST_SOUGHT]):
        return []
    ids = tuple(dict.fromkeys(_path(asset.urn) for asset in sought))
    platforms = tuple({asset.main.platform for asset in sought})
    query = Query((Kind.DATASET,), ids=ids, platforms=platforms, limit=2 * _MOST_SOUGHT)
    found = distinct_assets((await catalog.search([query]))[0].entities)
    strangers = [asset for asset in found if asset.urn not in flow.assets]
    pairs = []
    for own in sought:
        alike = [o for o in strangers if o.is_stub != own.is_stub and _is_same(own.urn, o.urn)]
        if len(alike) == 1:  # with two instances, nothing says which one dbt builds in
            pairs.append((own, alike[0]))
    return pairs


def _may_be_doubled(asset: Asset, flow: Flow) -> bool:
    """A table that only dbt knows, or one with such a spelling that nothing is known to build."""
    if asset.is_stub:
        return True
    is_alone = len(asset.twins) == 1 and not flow.next_to(asset.urn, Direction.UPSTREAM)
    return asset.kind is Kind.DATASET and is_alone and _path(asset.urn) != id_of(asset.urn)


def _path(urn: Urn) -> str:
    return ".".join(id_of(urn).lower().split(".")[-3:])


def _is_same(one: Urn, other: Urn) -> bool:
    return all(part(one) == part(other) for part in (_path, platform_of, env_of))
