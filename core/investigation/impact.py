"""The blast radius, and the severity that follows from it."""

import re
from collections.abc import Sequence

from core.catalog.protocol import Catalog, CatalogError
from core.catalog.walking import walk
from core.domain.assets import Asset
from core.domain.entities import Direction
from core.domain.phrases import counted
from core.domain.report import Impact, Suspect
from core.domain.urns import Kind
from core.investigation import tuning

_CRITICAL = re.compile(
    r"(?i)(?<!non.)(?<!not.)(?<![a-z])(tier[\W_]?[01]|critical|p[01])(?![a-z\d])"
)
_READERS = (Kind.DASHBOARD, Kind.CHART, Kind.ML_MODEL, Kind.DATASET)  # in the order shown


async def blast_radius(catalog: Catalog, sources: Sequence[Asset], subject: Asset) -> Impact:
    """What lies downstream of `sources`: the subject, or some of its ancestors."""
    below, is_complete = await _below(catalog, sources)
    reached = {asset.urn: asset for asset in (subject, *below) if asset.kind in _READERS}
    for source in sources:
        reached.pop(source.urn, None)
    assets = sorted(reached.values(), key=lambda a: (_READERS.index(a.kind), -a.popularity, a.urn))
    owners = {owner.urn: owner for a in assets[: tuning.IMPACT_KEPT] for owner in a.owners}
    critical = list(filter(_critical_label, (*assets, *sources)))
    return Impact(
        assets=tuple(asset.ref for asset in assets[: tuning.IMPACT_KEPT]),
        dashboards=sum(asset.kind is Kind.DASHBOARD for asset in assets),
        total=len(assets),
        critical=tuple(asset.ref for asset in critical[: tuning.IMPACT_KEPT]),
        critical_label=_critical_label(critical[0]) if critical else "",
        owners=tuple(owners.values()),
        is_complete=is_complete,
        sources=tuple(source.ref for source in sources),
    )


async def _below(catalog: Catalog, sources: Sequence[Asset]) -> tuple[list[Asset], bool]:
    """The assets downstream, and whether the list is complete."""
    urns = [urn for source in sources for urn in source.urns]
    try:
        flow = await walk(catalog, urns, {Direction.DOWNSTREAM})
    except CatalogError:
        return [], False
    below = {urn for source in sources for urn in flow.reach(source.urn, Direction.DOWNSTREAM)}
    return [flow.assets[urn] for urn in below], not (flow.is_unread or flow.omitted)


def severity(suspects: Sequence[Suspect], impact: Impact, is_blind: bool) -> tuple[str, str]:
    """The level, and the rule that gave it. `is_blind`: some evidence could not be read."""
    if not suspects:
        if is_blind:
            return "P3", "no fault was found, but some evidence could not be read"
        return "P4", "no fault was found"
    if suspects[0].is_weak:
        return "P3", "the evidence is weak"
    if impact.critical:
        return "P1", f"a fault reaches {impact.critical[0].name}, labelled {impact.critical_label}"
    dashboards = counted(impact.dashboards, "dashboard")
    if impact.dashboards >= tuning.P1_DASHBOARDS:
        return "P1", f"a fault reaches {dashboards} ({tuning.P1_DASHBOARDS} or more make a P1)"
    if impact.dashboards:
        return "P2", f"a fault reaches {dashboards}"
    if impact.total >= tuning.P2_ASSETS:
        return "P2", f"a fault reaches {impact.total:,} assets ({tuning.P2_ASSETS} make a P2)"
    if not impact.is_complete:
        return "P2", "a fault was found, and how far it reaches could not be read"
    return "P3", f"a fault reaches no dashboard, and fewer than {tuning.P2_ASSETS} assets"


def _critical_label(asset: Asset) -> str:
    return next((label.name for label in asset.labels if _CRITICAL.search(label.name)), "")
