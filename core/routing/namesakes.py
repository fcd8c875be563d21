"""Chooses among the assets that answer to one name."""

from collections.abc import Callable, Sequence

from core.catalog.flow import reach
from core.domain import urns
from core.domain.assets import Asset
from core.domain.entities import Direction
from core.domain.phrases import words_of
from core.domain.urns import DATA_KINDS, Kind
from core.routing.language import language
from core.routing.mentions import OTHER_KINDS
from core.routing.names import key_of, places_of, title_of
from core.routing.slots import Slot
from core.turn import Turn

_WAREHOUSES = frozenset(
    {"snowflake", "bigquery", "redshift", "databricks", "clickhouse", "trino", "athena", "hive"}
)
_BI_TOOLS = frozenset({"looker", "tableau", "powerbi", "superset", "metabase"})
# Two ids that differ only by letter case are one table here; elsewhere they may be two.
_CASELESS = (_WAREHOUSES - {"bigquery", "clickhouse"}) | {"mssql", "oracle", "glue", "duckdb"}
_NEIGHBOURS = 300  # copies lie a few hops apart, and lineage comes nearest first
_SAME_SORT = [{Kind.DASHBOARD, Kind.CHART}, {Kind.JOB, Kind.FLOW}, {Kind.GROUP, Kind.DOMAIN}]


def of_kind(assets: Sequence[Asset], kind: Kind) -> list[Asset]:
    """People call a chart a dashboard, and a pipeline a job."""
    kinds = next((sort for sort in _SAME_SORT if kind in sort), {kind})
    return [a for a in assets if a.kind is kind] or [a for a in assets if a.kind in kinds]


def on_platform(asset: Asset, platform: str) -> bool:
    return bool(platform) and any(twin.platform.casefold() == platform for twin in asset.twins)


def narrowed(slot: Slot, wanted: Sequence[Kind], current: urns.Urn | None) -> list[Asset]:
    """Those that the question allows, the most used first."""
    assets = list(slot.mention.assets)

    def keep(test: Callable[[Asset], object]) -> None:
        assets[:] = list(filter(test, assets)) or assets

    keep(lambda asset: on_platform(asset, slot.platform))
    if slot.kind:
        assets[:] = of_kind(assets, slot.kind) or assets
    keep(lambda asset: asset.kind in wanted)
    typed = slot.mention.name.text.casefold()
    if " " in typed and not any(a.kind is Kind.DATASET and " " in a.name for a in assets):
        keep(lambda asset: asset.kind is Kind.DASHBOARD and asset.name.casefold() == typed)
    order = [*DATA_KINDS, *OTHER_KINDS]
    first = min((a.kind for a in assets), key=lambda k: order.index(k) if k in order else 99)
    keep(lambda asset: asset.kind is first)
    keep(lambda asset: slot.env and urns.env_of(asset.urn) == slot.env)
    hints = set(map(key_of, slot.hints))
    for traits in (places_of, teams_of) if hints and len(assets) > 1 else ():
        fits = {asset.urn: len(hints & traits(asset)) for asset in assets}
        assets[:] = [asset for asset in assets if fits[asset.urn] == max(fits.values())]
    keep(lambda asset: current in asset.urns)
    keep(lambda asset: urns.env_of(asset.urn) in ("PROD", ""))
    # Where letter case alone tells two tables apart, the case that was typed decides.
    if len({a.urn.casefold() for a in assets}) == 1 and not _is_double(assets[0], assets[-1]):
        keep(lambda asset: title_of(asset) in slot.mention.name.segments)
        keep(lambda asset: slot.mention.name.text in asset.urn)
    return sorted(assets, key=_precedence)


def teams_of(asset: Asset) -> set[str]:
    """The keys of its domain, products and owning teams, whole and word by word."""
    titles = [owner.name for owner in asset.owners if owner.is_group]
    titles += [ref.name for twin in asset.twins for ref in (twin.domain, *twin.products) if ref]
    words = {word for title in titles for word in words_of(title)} - language().kinds.keys()
    return {*map(key_of, titles), *words} - {"data"}


def _precedence(asset: Asset) -> tuple[bool, bool, int, bool, bool, str]:
    # A BI tool counts page views and a warehouse queries, so the two cannot be compared.
    platform = asset.main.platform
    return (
        asset.kind is Kind.DATASET and platform in _BI_TOOLS,
        asset.main.deprecation is not None,
        -asset.popularity,
        platform not in _WAREHOUSES,
        not asset.owners,
        asset.urn,
    )


async def unrelated(turn: Turn, assets: Sequence[Asset], may_walk: bool) -> list[Asset]:
    """Those that are not copies along the first one's lineage."""
    if len({key_of(title_of(asset)) for asset in assets}) > 1:
        return list(assets[1:])
    apart = _apart(assets, set(assets[0].urns))
    if not apart or assets[0].kind is not Kind.DATASET:
        return apart
    if not may_walk:
        return [asset for asset in apart if asset.main.platform == assets[0].main.platform]
    # Walking up costs DataHub far less than walking down, so each of them is walked up from.
    own, starts = set(assets[0].urns), [urn for asset in assets for urn in asset.urns]
    lineage = await turn.catalog.lineage(starts, [Direction.UPSTREAM], limit=_NEIGHBOURS)
    nodes = {**lineage.nodes, **lineage.deleted}

    def above(urn: urns.Urn) -> tuple[urns.Urn, ...]:
        return (*nodes[urn].upstreams, *nodes[urn].lost_upstreams) if urn in nodes else ()

    below = {asset.urn for asset in apart if own & reach(asset.urns, above)}
    return _apart(assets, reach(own, above) | below)


def _apart(assets: Sequence[Asset], chain: set[urns.Urn]) -> list[Asset]:
    """Those that are neither in `chain` nor linked to it through other namesakes."""
    ends = [{a.urn, b.urn} for a in assets for b in assets if _feeds(a, b) or _is_double(a, b)]
    starts = [asset.urn for asset in assets if chain.intersection(asset.urns)]
    joined = reach(starts, lambda urn: (end for pair in ends if urn in pair for end in pair))
    return [asset for asset in assets if asset.urn not in joined]


def _feeds(source: Asset, target: Asset) -> bool:
    return any(urn in twin.upstreams for twin in target.twins for urn in source.urns)


def _is_double(one: Asset, other: Asset) -> bool:
    """One table that was ingested twice, once with its id in lower case."""
    is_caseless = one.main.platform in _CASELESS or one.is_stub or other.is_stub
    return is_caseless and one.urn.casefold() == other.urn.casefold()
