"""Walks lineage, across tables that DataHub holds twice or links only by their columns."""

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
    is_thorough: bool = True,  # may spend a request on neighbours that only columns link
) -> Flow:
    flow = Flow(await catalog.lineage(starts, directions, parts, limit))
    is_by_column = is_thorough and Part.COLUMN_LINEAGE in parts and not flow.omitted
    alike, joined = await _missed(catalog, flow, directions if is_by_column else ())
    for own, double in _doubles(flow, alike)[:_MOST_CROSSED]:
        flow.absorb(Flow(await catalog.lineage(double.urns, directions, parts, limit)))
        flow.doubles.append((own, double))
        if Direction.UPSTREAM in directions:
            flow.connect(double.urn, own.urn)
        if Direction.DOWNSTREAM in directions:
            flow.connect(own.urn, double.urn)
    if joined:
        flow.absorb(Flow(await catalog.lineage(joined[:_MOST_SOUGHT], directions, parts, limit)))
    for urn, asset in flow.assets.items():
        for edge in asset.column_edges:
            if edge.downstream.urn in asset.urns and flow.main(edge.upstream.urn) in flow.assets:
                flow.connect(flow.main(edge.upstream.urn), urn)
    return flow


async def _missed(
    catalog: Catalog, flow: Flow, by_column: Collection[Direction]
) -> tuple[list[Asset], list[Urn]]:
    """In one request: possible doubles, and neighbours with column lineage but no table lineage."""
    sought = [a for a in flow.assets.values() if _may_be_doubled(a, flow)][:_MOST_SOUGHT]
    ids = tuple(dict.fromkeys(_path(asset.urn) for asset in sought))
    platforms = tuple({asset.main.platform for asset in sought})
    twins = {twin.urn: twin for asset in flow.assets.values() for twin in asset.twins}
    sources = tuple(twins)[:_MOST_SOUGHT] if Direction.DOWNSTREAM in by_column else ()
    queries = [Query((Kind.DATASET,), ids=ids, platforms=platforms, limit=100)] if ids else []
    queries += [Query((Kind.DATASET,), sources=sources, limit=200)] if sources else []
    hits = await catalog.search(queries) if queries else []
    joined = {entity.urn for entity in hits[-1].entities} if sources else set()
    for twin in twins.values() if Direction.UPSTREAM in by_column else ():
        joined |= {edge.upstream.urn for edge in twin.column_edges} - set(twin.lost_upstreams)
    alike = distinct_assets(hits[0].entities) if ids else []
    return [a for a in alike if a.urn not in flow.assets], sorted(joined - twins.keys())


def _doubles(flow: Flow, strangers: list[Asset]) -> list[tuple[Asset, Asset]]:
    """dbt lower-cases a table's URN and leaves out its platform instance, unless told not to."""
    pairs = []
    for own in flow.assets.values():
        alike = [o for o in strangers if o.is_stub != own.is_stub and _is_same(own.urn, o.urn)]
        # With two instances, nothing says which one dbt builds in.
        if len(alike) == 1 and _may_be_doubled(own, flow):
            pairs.append((own, alike[0]))
    return pairs


def _may_be_doubled(asset: Asset, flow: Flow) -> bool:
    """A table that only dbt knows, or one without upstreams whose id dbt would spell otherwise."""
    if asset.is_stub:
        return True
    is_alone = len(asset.twins) == 1 and not flow.next_to(asset.urn, Direction.UPSTREAM)
    return asset.kind is Kind.DATASET and is_alone and _path(asset.urn) != id_of(asset.urn)


def _path(urn: Urn) -> str:
    return ".".join(id_of(urn).lower().split(".")[-3:])


def _is_same(one: Urn, other: Urn) -> bool:
    return all(part(one) == part(other) for part in (_path, platform_of, env_of))
