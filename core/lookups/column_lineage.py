"""Where one column comes from, and what would break without it: by column lineage and by SQL."""

from collections.abc import Sequence

from core.catalog.flow import Flow, reach
from core.domain.assets import Asset
from core.domain.entities import ColumnRef, Lineage, Part
from core.domain.layout import Code, EntityLink, Line, Strong, joined
from core.domain.phrases import counted
from core.domain.requests import Intent
from core.domain.urns import Kind, Urn, id_of, is_urn
from core.lookups.lineage import DOWN, UP, downstream, list_dashboards, read_flow, tally, upstream
from core.lookups.logic import Logic, fit
from core.lookups.prose import one_line
from core.lookups.schema import column_name, known_column
from core.lookups.sheet import Recipe, Sheet, named
from core.sql.formulas import tables_behind
from core.sql.project import Cell
from core.sql.usage import Tracer, Usage, is_transparent

MAX_READERS = 60  # tables whose SQL is read, nearest first
_CLAUSES = {
    "join": "joins on ",
    "filter": "filters on ",
    "grouping": "groups by ",
    "window": "has the window ",
    "step": "selects, but does not return, ",
}


async def _with_sql(sheet: Sheet, assets: Sequence[Asset]) -> list[Asset]:
    urns = [asset.urn for asset in assets if asset.kind is Kind.DATASET][:MAX_READERS]
    # Kept apart from what the turn has seen, where a read replaces the parts of the one before.
    if (key := tuple(urns)) not in sheet.flows:
        found = await sheet.turn.catalog.get(urns, [Part.SQL])
        sheet.flows[key] = Flow(Lineage(found))
    return [*sheet.flows[key].assets.values()]


async def column_upstream(sheet: Sheet) -> None:
    if sheet.asset.columns and not known_column(sheet):
        return
    flow, gaps = await read_flow(sheet, [UP], [Part.COLUMN_LINEAGE])
    recorded = flow.column_reach(sheet.asset.urn, sheet.column, UP)
    hops = {ref: len(way) - 1 for ref, way in recorded.items()}
    if not hops:
        above = [sheet.asset, *(flow.assets[urn] for urn in flow.reach(sheet.asset.urn, UP))]
        hops = await Logic(sheet, flow, await _with_sql(sheet, above)).ask(_sources) or {}
    if direct := [_column(flow, ref) for ref, count in hops.items() if count == 1]:
        sheet.say(*column_name(sheet), " comes from ", *sheet.inline(direct), ".")
        further = [_column(flow, ref) for ref, count in hops.items() if count > 1]
        sheet.listing("Further upstream, nearest first", further)
        if not recorded:
            sheet.note("Worked out from the SQL, since no column lineage is recorded.")
    else:
        sheet.say(*column_name(sheet), " has ", Strong("no column lineage"), " recorded.")
        if (column := sheet.asset.column(sheet.column)) and column.description:
            sheet.say("It is described as: ", one_line(column.description, 300))  # often a formula
    if tables := [named(flow.assets[u]) for u in flow.next_to(flow.main(sheet.asset.urn), UP)]:
        sheet.say("The table as a whole is fed by ", *sheet.inline(tables, 6), ".")
    if gaps:
        sheet.say(*gaps)
    sheet.offer("How it is calculated", Intent.CALCULATION)
    fit(sheet)


def _sources(logic: Logic) -> dict[ColumnRef, int]:
    start = Cell(logic.model(logic.sheet.asset).place, logic.sheet.column.casefold())
    found = tables_behind(logic.project, start).items()
    return {ColumnRef(cell.place.model.id, cell.column): hops for cell, hops in found}


async def column_downstream(sheet: Sheet) -> None:
    # A column that has just been dropped is still worth tracing.
    flow, gaps = await read_flow(sheet, [DOWN], [Part.COLUMN_LINEAGE])
    below = [flow.assets[urn] for urn in flow.reach(sheet.asset.urn, DOWN)]
    await Logic(sheet, flow, await _with_sql(sheet, below)).write(
        lambda logic: _write_impact(logic, below)
    )
    if gaps:
        sheet.say(*gaps)


def _write_impact(logic: Logic, below: Sequence[Asset]) -> None:
    sheet, flow = logic.sheet, logic.flow
    tracer = Tracer(logic.project, logic.model(sheet.asset), sheet.column.casefold())
    usages = {a.urn: tracer.usage(logic.model(a)) for a in below if logic.model(a).query}
    fed = _columns_fed(logic, usages)
    steered = {urn: usage for urn, usage in usages.items() if usage.clauses}
    if not (fed or steered) and sheet.asset.columns and not known_column(sheet):
        sheet.offer("Impact of the whole table", Intent.DOWNSTREAM)
        return
    charts = (urn for urn in fed if flow.assets[urn].kind is Kind.CHART)
    hit = {*fed, *steered, *(urn for chart in charts for urn in flow.next_to(chart, DOWN))}
    traced = [asset for asset in below if asset.urn in hit]
    clear = _ruled_out(logic, [a for a in below if a.urn not in hit], steered)
    untraced = [asset for asset in below if asset.urn not in hit | clear]
    if traced:
        maybe = f", and may affect {sheet.at_least}{tally(untraced)} besides." if untraced else "."
        sheet.say(*column_name(sheet), f" feeds {sheet.at_least}", Strong(tally(traced)), maybe)
    elif untraced:
        unknown = f" may still be needed by {sheet.at_least}", Strong(tally(untraced))
        though = " downstream, though no column lineage is recorded for it."
        sheet.say(*column_name(sheet), *unknown, though)
    elif clear:
        sheet.say(*column_name(sheet), " is ", Strong("not used"), " by any SQL downstream.")
    else:
        sheet.say(*column_name(sheet), " has ", Strong("no downstream"), " lineage recorded.")
    tables = list_dashboards(sheet, traced)
    others = list_dashboards(sheet, untraced, "Dashboards that may be affected")
    lines = [(*named(a), ": ", *sheet.inline(fed[a.urn], 3)) for a in tables if a.urn in fed]
    sheet.listing("Columns that are built from it", lines, room=15)
    hidden_first = sorted(steered, key=lambda urn: urn in fed)
    lines = [(*named(flow.assets[urn]), " ", *_how(logic, steered[urn])) for urn in hidden_first]
    sheet.listing("Used in a join, filter, grouping or window", lines, room=8)
    sheet.listing("Also downstream of the table, so not ruled out", [*map(named, others)], room=6)
    logic.gaps(logic.model(asset).place for asset in below if logic.model(asset).sql)
    unused = f"The SQL of {counted(len(clear), 'other table')} does not use it. " * bool(clear)
    sheet.note(f"{unused}Queries that DataHub does not see may use it. Check before dropping it.")


def _columns_fed(logic: Logic, usages: dict[Urn, Usage]) -> dict[Urn, list[Code]]:
    flow, sheet = logic.flow, logic.sheet
    found = [ColumnRef(urn, name) for urn, usage in usages.items() for name in usage.columns]
    names: dict[Urn, list[Code]] = {}
    for ref in dict.fromkeys([*flow.column_reach(sheet.asset.urn, sheet.column, DOWN), *found]):
        if ref.urn in flow.assets:
            names.setdefault(ref.urn, []).append(Code(ref.name))
    return names


def _ruled_out(logic: Logic, rest: Sequence[Asset], steered: dict[Urn, Usage]) -> set[Urn]:
    """Those whose SQL is all known, as is that above them, and whose rows it does not choose."""
    flow, project = logic.flow, logic.project
    below = flow.reach(logic.own, DOWN)
    models = {urn: logic.model(flow.assets[urn]) for urn in below}
    known = {logic.own, *below}
    doubtful = {urn for urn, model in models.items() if not is_transparent(project, model, known)}
    affected = reach([*doubtful, *steered], lambda urn: flow.next_to(urn, DOWN))
    return {asset.urn for asset in rest} - affected


def _how(logic: Logic, usage: Usage) -> Line:
    first = dict(usage.clauses[::-1])
    said = [
        (verb, logic.code(first[kind].text, 90)) for kind, verb in _CLAUSES.items() if kind in first
    ]
    return joined(said[:2], "; ")


def _column(flow: Flow, ref: ColumnRef) -> Line:
    asset = flow.assets.get(ref.urn)
    unknown = EntityLink(id_of(ref.urn), ref.urn) if is_urn(ref.urn) else Code(ref.urn)
    table = named(asset) if asset else (unknown,)
    return Code(ref.name), " in ", *table


RECIPES = (
    Recipe(Intent.UPSTREAM, "Upstream", upstream, (), column_upstream, meaning="what feeds it"),
    Recipe(
        Intent.DOWNSTREAM, "Downstream", downstream, (), column_downstream, meaning="what uses it"
    ),
)
