"""What feeds an asset, what it feeds, and the path between two."""

from collections.abc import Collection, Sequence

from core.catalog.flow import Flow
from core.catalog.protocol import CatalogError
from core.catalog.walking import walk
from core.domain.assets import Asset
from core.domain.entities import Direction, Part
from core.domain.layout import Code, Line, Strong, joined
from core.domain.phrases import counted
from core.domain.requests import Intent
from core.domain.urns import Kind, Urn, id_of, platform_of
from core.lookups.sheet import Recipe, Sheet, by_use, named, with_owners

UP, DOWN = Direction.UPSTREAM, Direction.DOWNSTREAM
NODES = 1000  # in each direction: a lookup must stay quick, and it states what it left out


async def read_flow(
    sheet: Sheet, directions: Collection[Direction], parts: Collection[Part] = ()
) -> tuple[Flow, Line]:
    """With a warning for the end of the answer, empty unless the lineage is incomplete."""
    has_spare = sheet.turn.cost.catalog_requests <= 2  # of a lookup's four
    if (key := (sheet.asset.urn, *directions, *parts)) not in sheet.flows:
        catalog, starts = sheet.turn.catalog, sheet.asset.urns
        sheet.flows[key] = await walk(catalog, starts, directions, parts, NODES, has_spare)
    flow = sheet.flows[key]
    if flow.is_unread and len(flow.assets) < 2:
        raise CatalogError(f"The lineage of {sheet.asset.name} could not be read.")
    gaps = flow.caveats
    if flow.is_unread or any(asset.unread for asset in flow.assets.values()):
        gaps.append("Part of this lineage could not be read, so there may be more.")
    if omitted := flow.omitted:
        left = counted(omitted, "more entry", "more entries")
        gaps.append(f"I read the nearest {NODES:,}, and left out {left}.")
    sheet.is_partial |= bool(omitted or flow.is_unread)
    return flow, (" ".join(gaps),) if gaps else ()


def _neighbours(flow: Flow, urn: Urn, direction: Direction) -> list[Asset]:
    """One step away, looking through jobs, which hold no data."""
    near = [flow.assets[other] for other in flow.next_to(flow.main(urn), direction)]
    jobs = [asset for asset in near if asset.kind is Kind.JOB]
    beyond = [flow.assets[other] for job in jobs for other in flow.next_to(job.urn, direction)]
    found = {asset.urn: asset for asset in near + beyond if asset.urn != flow.main(urn)}
    return sorted(by_use(found.values()), key=lambda asset: asset.kind is Kind.JOB)


async def upstream(sheet: Sheet) -> None:
    flow, gaps = await read_flow(sheet, [UP])
    reach = flow.reach(sheet.asset.urn, UP)
    direct = _neighbours(flow, sheet.asset.urn, UP)
    absent = sorted(flow.dead_ends.get((UP, flow.main(sheet.asset.urn)), ()))
    shown = with_owners if sheet.asks("owner") else named
    if feeders := [
        *map(shown, direct),
        *map(_absent, absent),
    ]:
        sheet.say(*named(sheet.asset), " is fed by ", *sheet.inline(feeders, 15), ".")
    else:
        sheet.say(*named(sheet.asset), " has ", Strong("no upstream"), " lineage recorded.")
        sheet.note("Either it is a source, or what feeds it has not been ingested into DataHub.")
    listed = {asset.urn for asset in direct}
    further = [flow.assets[urn] for urn in reach if urn not in listed]
    sources = [asset for asset in further if not flow.next_to(asset.urn, UP)]
    between = [asset for asset in further if flow.next_to(asset.urn, UP)]
    between.sort(key=lambda asset: asset.kind is Kind.JOB)
    sheet.listing("Further upstream", [*map(shown, between)], room=12)
    sheet.listing("Where the data begins", [*map(shown, sources)], room=12)
    if further:
        sheet.note(f"{sheet.at_least}{counted(len(reach), 'asset')} upstream in all.".capitalize())
    if sheet.asks("lineage"):  # which runs both ways
        sheet.offer("Downstream", Intent.DOWNSTREAM)
    if gaps:
        sheet.say(*gaps)


def _absent(urn: Urn) -> Line:
    return Code(id_of(urn)), f" ({platform_of(urn) or 'unknown platform'}; I found no entry for it)"


async def downstream(sheet: Sheet) -> None:
    flow, gaps = await read_flow(sheet, [DOWN])
    reach = [flow.assets[urn] for urn in flow.reach(sheet.asset.urn, DOWN)]
    if not reach:
        sheet.say(*named(sheet.asset), " has ", Strong("no downstream"), " lineage recorded.")
        sheet.note("Queries and tools that DataHub does not see may still read it.")
    else:
        sheet.say(*named(sheet.asset), f" feeds {sheet.at_least}", Strong(tally(reach)), ".")
    direct = {asset.urn for asset in _neighbours(flow, sheet.asset.urn, DOWN)}
    rest = list_dashboards(sheet, reach)
    next_step = "Directly after it" if sheet.asset.kind is Kind.JOB else "Reads it directly"
    sheet.listing(next_step, [with_owners(a) for a in rest if a.urn in direct])
    sheet.listing("Further downstream", [named(a) for a in rest if a.urn not in direct], room=12)
    if lost := [(Code(id_of(urn)),) for urn in flow.lost(sheet.asset.urn, DOWN)]:
        sheet.note("Deleted from DataHub, and once read it: ", *sheet.inline(lost), ".")
    if gaps:
        sheet.say(*gaps)


def tally(assets: Sequence[Asset]) -> str:
    dashboards = sum(asset.kind is Kind.DASHBOARD for asset in assets)
    if not dashboards:
        return counted(len(assets), "asset")
    others = len(assets) - dashboards
    rest = f" and {counted(others, 'other asset')}" if others else ""
    return counted(dashboards, "dashboard") + rest


def list_dashboards(
    sheet: Sheet, assets: Sequence[Asset], title: str = "Dashboards"
) -> list[Asset]:
    """Returns the rest."""
    dashboards = by_use(asset for asset in assets if asset.kind is Kind.DASHBOARD)
    sheet.listing(title, [*map(with_owners, dashboards)])
    return [asset for asset in assets if asset.kind is not Kind.DASHBOARD]


async def path(sheet: Sheet) -> None:
    if not sheet.lookup.other:
        await upstream(sheet)
        return
    start, other = sheet.asset, sheet.seen(sheet.lookup.other)
    flow, gaps = await read_flow(sheet, [UP, DOWN])
    above, below = flow.reach(start.urn, UP), flow.reach(start.urn, DOWN)
    ends = map(flow.main, (other.urn, *sheet.lookup.other_copies))
    ways = (below.get(end) or above.get(end, ())[::-1] for end in ends)
    steps = [flow.assets[urn] for urn in next(filter(None, ways), ())]
    if steps:
        hops = counted(len(steps) - 1, "hop")
        sheet.say(*named(steps[0]), " feeds ", *named(steps[-1]), ", in ", Strong(hops), ":")
        sheet.say(*joined(map(named, steps), " → "))
    else:
        between = (*named(start), " and ", *named(other))
        sheet.say(Strong("No path"), " is recorded between ", *between, ", in either direction.")
    if gaps:
        sheet.say(*gaps)


RECIPES = (Recipe(Intent.PATH, "Path", path),)
