"""Where one column comes from, and what would break without it."""

from core.catalog.flow import Flow, Paths
from core.domain.entities import ColumnRef, Part
from core.domain.layout import Code, EntityLink, Line, Strong
from core.domain.requests import Intent
from core.domain.urns import Kind, Urn, id_of
from core.lookups.lineage import DOWN, UP, downstream, list_dashboards, read_flow, tally, upstream
from core.lookups.prose import one_line
from core.lookups.schema import column_name, known_column
from core.lookups.sheet import Recipe, Sheet, named

_BLIND_SPOT = "Joins and filters do not appear in column lineage"


async def column_upstream(sheet: Sheet) -> None:
    if sheet.asset.columns and not known_column(sheet):
        return
    flow, gaps = await read_flow(sheet, [UP], [Part.COLUMN_LINEAGE])
    reach = flow.column_reach(sheet.asset.urn, sheet.column, UP)
    direct = [_column(flow, ref) for ref, way in reach.items() if len(way) == 2]
    if direct:
        sheet.say(*column_name(sheet), " comes from ", *sheet.inline(direct), ".")
        further = [_column(flow, ref) for ref, way in reach.items() if len(way) > 2]
        sheet.listing("Further upstream, nearest first", further)
    else:
        sheet.say(*column_name(sheet), " has ", Strong("no column lineage"), " recorded.")
        if (column := sheet.asset.column(sheet.column)) and column.description:
            sheet.say("It is described as: ", one_line(column.description, 300))  # often a formula
    if tables := [named(flow.assets[u]) for u in flow.next_to(flow.main(sheet.asset.urn), UP)]:
        sheet.say("The table as a whole is fed by ", *sheet.inline(tables, 10), ".")
    if gaps:
        sheet.say(*gaps)


async def column_downstream(sheet: Sheet) -> None:
    # A column that has just been dropped is still worth tracing.
    flow, gaps = await read_flow(sheet, [DOWN], [Part.COLUMN_LINEAGE])
    reach = flow.column_reach(sheet.asset.urn, sheet.column, DOWN)
    if not reach and sheet.asset.columns and not known_column(sheet):
        sheet.offer("Impact of the whole table", Intent.DOWNSTREAM)
        return
    fed = _columns_by_asset(flow, reach)
    everything = [flow.assets[urn] for urn in flow.reach(sheet.asset.urn, DOWN)]
    on_charts = {
        urn
        for chart in fed
        if flow.assets[chart].kind is Kind.CHART
        for urn in flow.next_to(chart, DOWN)
    }
    traced = [asset for asset in everything if asset.urn in fed or asset.urn in on_charts]
    untraced = [asset for asset in everything if asset.urn not in fed.keys() | on_charts]
    if traced:
        maybe = f", and may affect {tally(untraced)} besides." if untraced else "."
        sheet.say(*column_name(sheet), " feeds ", Strong(tally(traced)), maybe)
    elif untraced:
        unknown = (" may still be needed by ", Strong(tally(untraced)), " downstream")
        sheet.say(*column_name(sheet), *unknown, ", though no column lineage is recorded for it.")
    else:
        sheet.say(*column_name(sheet), " has ", Strong("no downstream"), " lineage recorded.")
    tables = list_dashboards(sheet, traced)
    others = list_dashboards(sheet, untraced, "Dashboards that may be affected")
    lines = [(*named(a), ": ", *sheet.inline(fed[a.urn], 3)) for a in tables if a.urn in fed]
    sheet.listing("Columns that are built from it", lines, room=15)
    sheet.listing("Also downstream of the table, so not ruled out", [*map(named, others)], room=6)
    sheet.note(
        f"{_BLIND_SPOT}, nor do queries that DataHub does not see. Check before dropping it."
    )
    if gaps:
        sheet.say(*gaps)


def _columns_by_asset(flow: Flow, reach: Paths[ColumnRef]) -> dict[Urn, list[Code]]:
    names: dict[Urn, list[Code]] = {}
    for ref in reach:
        if ref.urn in flow.assets:
            names.setdefault(ref.urn, []).append(Code(ref.name))
    return names


def _column(flow: Flow, ref: ColumnRef) -> Line:
    asset = flow.assets.get(ref.urn)
    table = named(asset) if asset else (EntityLink(id_of(ref.urn), ref.urn),)
    return Code(ref.name), " in ", *table


RECIPES = (
    Recipe(Intent.UPSTREAM, "Upstream", upstream, (), column_upstream, meaning="what feeds it"),
    Recipe(
        Intent.DOWNSTREAM, "Downstream", downstream, (), column_downstream, meaning="what uses it"
    ),
)
