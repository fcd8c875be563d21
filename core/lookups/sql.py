"""The SQL that defines an asset, and the queries that people have saved on it."""

from core.domain.entities import Part
from core.domain.layout import Code, Preformatted, Strong
from core.domain.requests import Intent
from core.lookups.calculation import column_calculation
from core.lookups.sheet import Recipe, Sheet, named


async def sql(sheet: Sheet) -> None:
    asset = sheet.asset
    defined = asset.defining_twin if asset.defining_twin.view_sql else None
    queries = asset.merged(lambda twin: twin.queries)
    wants_examples = sheet.asks("examples")
    if defined and not (wants_examples and queries):
        file = (", in ", Code(asset.dbt.path)) if asset.dbt and asset.dbt.path else ()
        sheet.say(*named(asset), f" is defined by this SQL on {defined.platform}", *file, ":")
        sheet.blocks.append(Preformatted(sheet.excerpt(defined.view_sql.strip(), 1500)))
        sheet.offer("How it is built", Intent.CALCULATION)
    elif not queries:
        sheet.say(*named(asset), " has ", Strong("no SQL"), " recorded: no definition, no queries.")
        sheet.offer("What feeds it", Intent.UPSTREAM)
        return
    shown = queries if sheet.lookup.expanded else queries[: 2 if wants_examples else 1]
    sheet.is_cut |= len(shown) < len(queries)
    if shown:
        lacks = "" if defined else ", which has no SQL definition recorded"
        sheet.say("Queries on ", *named(asset), f"{lacks} ({len(shown)} of {len(queries)}):")
    for query in shown:
        if query.name:
            sheet.say(Strong(query.name))
        sheet.blocks.append(Preformatted(sheet.excerpt(query.sql.strip(), 600)))


RECIPES = (
    Recipe(
        Intent.SQL,
        "SQL",
        sql,
        (Part.SQL, Part.QUERIES),
        column_calculation,
        meaning="its SQL, or sample queries",
    ),
)
