"""Questions worth asking of this catalogue, for the demo and for Slack's assistant pane."""

from collections.abc import Iterator

from core.catalog.protocol import Catalog
from core.domain.assets import Asset, distinct_assets
from core.domain.entities import Part, Query
from core.domain.urns import Kind, id_of
from core.lookups.standing import merit

_CANDIDATES = 200


async def suggest(catalog: Catalog) -> list[str]:
    """Each is about something that the catalogue records; the most telling comes first."""
    tables = Query((Kind.DATASET,), limit=_CANDIDATES)
    every, failing = await catalog.search(
        [tables, Query((Kind.DATASET,), failing=True, limit=10)], [Part.UPSTREAMS]
    )
    if not (assets := distinct_assets(every.entities)):
        return ["help"]

    def appeal(asset: Asset) -> tuple[float, int, str]:
        return merit(asset) + bool(asset.upstreams), len(asset.upstreams), asset.urn

    def name_of(asset: Asset) -> str:
        namesakes = sum(each.name.casefold() == asset.name.casefold() for each in assets)
        return id_of(asset.urn) if namesakes > 1 else asset.name

    parts = [Part.SCHEMA, Part.SQL, Part.CHECKS, Part.COLUMN_LINEAGE, Part.UPSTREAMS]
    best = max(assets, key=appeal)
    read = await catalog.get([best.urn, *best.upstreams[:10]], parts)
    best = Asset.of(read[best.urn])
    sources = [a for a in distinct_assets(read.values()) if a.urn != best.urn and a.main.exists]
    broken = sorted(distinct_assets(failing.entities), key=appeal)[-1:]
    questions = [f"what is wrong with {name_of(asset)}?" for asset in broken]
    questions += _about(best, name_of(best), {name_of(asset): asset for asset in sources})
    if not all(asset.description.strip() for asset in assets):
        questions.append("which tables have no description?")
    return questions


def _about(asset: Asset, name: str, sources: dict[str, Asset]) -> Iterator[str]:
    yield f"where does {name} come from?" if sources else f"what is {name}?"
    edges = asset.column_edges
    given = {column.name.casefold() for source in sources.values() for column in source.columns}
    made = [
        c.name for c in asset.columns if c.name.casefold() not in given and c.name.isidentifier()
    ]
    traced = {edge.downstream.name.casefold() for edge in edges}
    made = [each for each in made if each.casefold() in traced] or made
    if made and sources and asset.defining_twin.view_sql:
        yield f"how is {name}.{made[-1]} calculated?"
    drops = [
        f"what breaks if I drop {source_name}.{edge.upstream.name}?"
        for source_name, source in sources.items()
        for edge in edges
        if edge.upstream.urn in source.urns and edge.upstream.name.isidentifier()
    ]
    yield from drops[-1:] or [f"what depends on {each}?" for each in sources][:1]
    if asset.owners:
        yield f"who owns {name}?"
    if asset.checks:
        yield f"which tests does {name} have?"
    if asset.columns:
        yield f"tell me when the schema of {name} changes"
