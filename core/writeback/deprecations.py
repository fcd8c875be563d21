"""Deprecating an asset, and taking that back."""

from collections import defaultdict

from core.catalog.flow import Flow
from core.domain.assets import Asset
from core.domain.digests import derived_id
from core.domain.entities import Direction
from core.domain.phrases import counted, listed, quoted
from core.domain.requests import ProposeDeprecation
from core.domain.urns import Kind
from core.domain.writes import SetDeprecation
from core.turn import Turn
from core.writeback.descriptions import checked_text
from core.writeback.planned_writes import plan
from core.writeback.proposal import Change, Refusal
from core.writeback.targets import DATA_ASSETS, check_read, owner_names, read_asset

_MOST_WALKED = 500
_MOST_OWNERS = 15


async def deprecate(turn: Turn, request: ProposeDeprecation) -> Change:
    """Both twins are marked, since DataHub's search judges each alone."""
    asset = await read_asset(turn, request.asset)
    check_read(asset)
    if asset.kind not in (*DATA_ASSETS, Kind.TERM) or asset.kind is Kind.DATA_PRODUCT:
        raise Refusal(f"I cannot deprecate a {asset.sort}. Name a table, a dashboard or a job.")
    note, facts = checked_text(request.text, "note"), [("Now", _standing(asset))]
    heir = await read_asset(turn, request.successor) if request.successor else None
    if heir and heir.urn == asset.urn:
        raise Refusal(f"{asset.name} cannot be its own successor.")
    if request.deprecated:
        note = note or (f"Use {heir.name} instead." if heir else "")
        facts.append(("After", "deprecated, with the note above" if note else "deprecated"))
        if heir:
            doubt = ", which is deprecated too" * (heir.deprecation is not None)
            facts.append(("Successor", f"{heir.name} ({heir.sort}){doubt}"))
        facts += await _downstream(turn, asset)
        writes = [
            SetDeprecation(t.urn, True, note, heir.urn if heir else t.successor, t.decommission)
            for t in asset.twins
        ]
    else:
        facts.append(("After", "not deprecated"))
        writes = [SetDeprecation(twin.urn, False) for twin in asset.twins]
    planned = (plan(w, twin, asset.name) for w, twin in zip(writes, asset.twins, strict=True))
    steps = tuple(step for step in planned if step.before != step.after)
    if not steps or (request.deprecated and asset.deprecation is not None and not note):
        already = " already" * request.deprecated
        raise Refusal(f"{asset.name} is{already} {_standing(asset)}.")
    return Change(
        f"Deprecate {asset.name}"
        if request.deprecated
        else f"Remove the deprecation of {asset.name}",
        steps,
        derived_id("deprecation", asset.urn),
        asset.ref,
        owner_names(asset),
        facts=tuple(facts),
        request=request.action,
    )


def _standing(asset: Asset) -> str:
    if asset.deprecation is None:
        return "not deprecated"
    return f"deprecated: {quoted(asset.deprecation, 300)}" if asset.deprecation else "deprecated"


async def _downstream(turn: Turn, asset: Asset) -> list[tuple[str, str]]:
    """Who should be told, the owners of the nearest assets first."""
    flow = Flow(await turn.catalog.lineage(asset.urns, [Direction.DOWNSTREAM], (), _MOST_WALKED))
    readers = [flow.assets[urn] for urn in flow.reach(asset.urn, Direction.DOWNSTREAM)]
    if not readers:
        return [("Downstream", "could not be read" if flow.is_unread else "nothing is recorded")]
    owned: defaultdict[str, list[str]] = defaultdict(list)
    for reader in readers:
        for name in [owner.name for owner in reader.owners] or ["no owner"]:
            owned[name].append(reader.name)
    owners = [f"{name} ({listed(names, 2)})" for name, names in owned.items()]
    least = "at least " * bool(flow.omitted or flow.is_unread)
    return [
        ("Downstream", f"{least}{counted(len(readers), 'asset')}"),
        ("Downstream owners", listed(owners, _MOST_OWNERS)),
    ]
