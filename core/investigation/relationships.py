"""A relationships test joins two models that lineage does not: either side can have broken it."""

from collections.abc import Iterable, Iterator

from core.catalog.flow import Flow
from core.catalog.protocol import Catalog
from core.catalog.walking import walk
from core.domain.assets import Asset, distinct_assets
from core.domain.entities import Direction, Query
from core.domain.urns import Kind, env_of
from core.health.results import finished


def broken_references(asset: Asset) -> Iterator[tuple[str, tuple[str, str]]]:
    """Its column, with the model and the column in which its values were not found."""
    for check in asset.own_checks:
        is_failing = any(result.status == "FAILURE" for result in finished(check.results)[:1])
        if check.references and check.columns and is_failing:
            yield check.columns[0], check.references


async def join_parents(catalog: Catalog, flow: Flow, assets: Iterable[Asset]) -> bool:
    """Puts each parent above the model whose test fails. True where that added anything."""
    wanted = [(a, model) for a in assets for _, (model, _) in broken_references(a)]
    known = {asset.dbt.name for asset in flow.assets.values() if asset.dbt}
    if unknown := tuple({model for _, model in wanted} - known):
        hits = (await catalog.search([Query((Kind.DATASET,), names=unknown)]))[0].entities
        found = [a for a in distinct_assets(hits) if a.dbt and a.dbt.name in unknown]
        if starts := [urn for asset in found[:2] for urn in asset.urns]:
            flow.absorb(await walk(catalog, starts, {Direction.UPSTREAM}))
    edges = [
        (parent.urn, child.urn)
        for child, model in wanted
        for parent in flow.assets.values()
        if parent.dbt and parent.dbt.name == model and env_of(parent.urn) == env_of(child.urn)
        if parent.urn not in flow.reach(child.urn, Direction.UPSTREAM)
        if parent.urn not in flow.reach(child.urn, Direction.DOWNSTREAM)
    ]
    for edge in edges:
        flow.connect(*edge)
    return bool(edges)
