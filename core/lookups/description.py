"""What an asset is: its description, its card, and the SQL behind it."""

from core.domain.entities import Part
from core.domain.layout import Code, Line, Preformatted, Quote, Strong, link
from core.domain.phrases import ago
from core.domain.requests import Intent, Investigate
from core.domain.urns import Kind
from core.lookups.knowledge import definition, search
from core.lookups.prose import lead_in, one_line
from core.lookups.schema import column, matching_columns
from core.lookups.sheet import ASSET_KINDS, Recipe, Sheet, named


async def description(sheet: Sheet) -> None:
    asset = sheet.asset
    if not (text := lead_in(asset.description)):
        sheet.say(*named(asset), " has ", Strong("no description"), " recorded in DataHub.")
        if asset.kind is Kind.DATASET:
            sheet.note("To have one drafted for approval, say ", Code(f"document {asset.name}"))
    else:
        first, _, rest = sheet.excerpt(text, 900).partition("\n")
        sheet.say(*named(asset), f": {first}")
        if rest.strip():
            sheet.blocks.append(Quote(rest.strip()))
    for twin in asset.twins:
        if (other := lead_in(twin.description)) and other != text:
            sheet.say(f"On {twin.platform} it says: {one_line(twin.description, 300)}")
    _at_a_glance(sheet)
    if asset.kind is Kind.TERM:
        sheet.offer("Where it is used", Intent.LABELLED)
    elif asset.kind in (Kind.DOMAIN, Kind.DATA_PRODUCT):
        sheet.offer("What it holds", Intent.GROUPING)


async def card(sheet: Sheet) -> None:
    asset = sheet.asset
    sheet.say(*named(asset), f": {one_line(asset.description, 300) or 'no description recorded.'}")
    _at_a_glance(sheet)
    matching_columns(sheet)
    sheet.say("I am not sure what you want to know about it. Pick one, or ask in other words.")
    if asset.kind in ASSET_KINDS:
        sheet.buttons.append(Investigate(asset=asset.urn).button("Investigate"))


def _at_a_glance(sheet: Sheet) -> None:
    asset = sheet.asset
    owners = sheet.inline([*map(link, asset.owners)], 4)
    facts: Line = ("Owned by ", *owners) if owners else ("No owner recorded",)
    if domain := next(filter(None, (twin.domain for twin in asset.twins)), None):
        facts += (" · domain ", link(domain))
    if asset.kind in ASSET_KINDS and (modified := asset.main.last_modified):
        facts += (f" · last modified {ago(modified, sheet.turn.data_now)}",)
        sheet.depends_on_time = True
    sheet.note(*facts)


async def sql(sheet: Sheet) -> None:
    asset = sheet.asset
    defined = next((twin for twin in asset.twins if twin.view_sql), None)
    queries = asset.merged(lambda twin: twin.queries)
    wants_examples = sheet.asks("examples")
    if defined and not (wants_examples and queries):
        sheet.say(*named(asset), f" is defined by this SQL on {defined.platform}:")
        sheet.blocks.append(Preformatted(sheet.excerpt(defined.view_sql.strip(), 2000)))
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
        sheet.blocks.append(Preformatted(sheet.excerpt(query.sql.strip(), 700)))


RECIPES = (
    Recipe(Intent.DESCRIPTION, "Description", description, (), column, definition, "what it is"),
    Recipe(Intent.DEFINITION, "Definition", description, (), column, definition),
    Recipe(Intent.SEARCH, "Search", description, about_topic=search),
    Recipe(Intent.CARD, "Overview", card, (Part.SCHEMA,), column),
    Recipe(Intent.SQL, "SQL", sql, (Part.SQL, Part.QUERIES), meaning="its SQL, or sample queries"),
)
