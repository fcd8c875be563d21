"""What an asset is: its description and its card."""

from core.domain.entities import Part
from core.domain.layout import Code, Line, Quote, Strong, link
from core.domain.phrases import ago
from core.domain.requests import Intent, Investigate
from core.domain.urns import DATA_KINDS, Kind
from core.lookups.discovery import meaning
from core.lookups.prose import lead_in, one_line, read
from core.lookups.schema import column
from core.lookups.sheet import Recipe, Sheet, named


async def description(sheet: Sheet) -> None:
    asset = sheet.asset
    if not (text := await read(asset.description, lead_in)):
        sheet.say(*named(asset), " has ", Strong("no description"), " recorded in DataHub.")
        if asset.kind is Kind.DATASET:
            sheet.note("To have one drafted for approval, say ", Code(f"document {asset.name}"))
    else:
        first, _, rest = sheet.excerpt(text, 900).partition("\n")
        sheet.say(*named(asset), f": {first}")
        if rest.strip():
            sheet.blocks.append(Quote(rest.strip()))
    for twin in (twin for twin in asset.twins if twin.description != asset.description):
        if (other := await read(twin.description, lead_in)) and other != text:
            sheet.say(f"On {twin.platform} it says: {one_line(twin.description, 300)}")
    if asset.dbt and asset.dbt.materialization == "ephemeral":
        sheet.say("It is not in the warehouse: dbt inlines it into the models that read it.")
    if asset.dbt and asset.dbt.type == "seed":
        sheet.say("It is a dbt seed: a CSV file in the project.")
    if asset.kind is Kind.DATASET and asset.columns:
        sheet.say("Columns: ", *sheet.inline([Code(each.name) for each in asset.columns], 20))
    _at_a_glance(sheet)
    if asset.kind is Kind.TERM:
        sheet.offer("Where it is used", Intent.LABELLED)
    elif asset.kind in (Kind.DOMAIN, Kind.DATA_PRODUCT):
        sheet.offer("What it holds", Intent.GROUPING)


async def card(sheet: Sheet) -> None:
    asset = sheet.asset
    sheet.say(*named(asset), f": {one_line(asset.description, 300) or 'no description recorded.'}")
    _at_a_glance(sheet)
    sheet.is_guess = True
    sheet.say("I am not sure what you want to know about it. Pick one, or ask in other words.")
    if asset.kind in DATA_KINDS:
        sheet.buttons.append(Investigate(asset=asset.urn).button("Investigate"))


def _at_a_glance(sheet: Sheet) -> None:
    asset = sheet.asset
    owners = sheet.inline([*map(link, asset.owners)], 4)
    facts: Line = ("Owned by ", *owners) if owners else ("No owner recorded",)
    if domain := next(filter(None, (twin.domain for twin in asset.twins)), None):
        facts += (" · domain ", link(domain))
    if asset.dbt and asset.dbt.path:
        facts += (" · in ", Code(asset.dbt.path))
    if asset.kind in DATA_KINDS and (modified := asset.main.last_modified):
        facts += (f" · last modified {ago(modified, sheet.turn.data_now)}",)
        sheet.depends_on_time = True
    sheet.note(*facts)


RECIPES = (
    Recipe(
        Intent.DESCRIPTION,
        "Description",
        description,
        (Part.SCHEMA,),
        column,
        meaning,
        "what it is",
    ),
    Recipe(Intent.DEFINITION, "Definition", description, (), column, meaning),
    Recipe(Intent.CARD, "Overview", card, (Part.SCHEMA,), column),
)
