"""What Mycelium cannot do: read the data, or act on it. It says where to turn instead."""

from core.domain.conversation import Route
from core.domain.entities import Part
from core.domain.layout import link
from core.domain.requests import Intent
from core.lookups.discovery import search
from core.lookups.ranking import columns_like
from core.lookups.schema import described
from core.lookups.sheet import Recipe, Sheet, named

_NO_FIGURES = "I cannot give figures: I read metadata, never the rows."
_NO_ACTIONS = (
    "I cannot do that. I read DataHub's metadata, and cannot run jobs, change or export data, "
    "or grant access."
)


async def figure(sheet: Sheet) -> None:
    sheet.say(f"{_NO_FIGURES} You can query ", *named(sheet.asset), " for them.")
    matches = await columns_like(sheet.turn, sheet.asset, f"{sheet.column} {sheet.lookup.topic}")
    sheet.listing("", [described(each.column) for each in matches[:3] if each.coverage > 0.3])
    sheet.offer("Its columns", Intent.COLUMNS)


async def figure_on_topic(sheet: Sheet) -> None:
    sheet.say(_NO_FIGURES)
    if sheet.lookup.topic:
        await search(sheet)
        sheet.route = Route.LOOKUP
        sheet.is_guess = False  # the refusal is the answer, and it is certain


async def action(sheet: Sheet) -> None:
    sheet.route = Route.HELP
    sheet.say(_NO_ACTIONS)
    if not sheet.lookup.asset:
        return
    if owners := sheet.inline([*map(link, sheet.asset.owners)], 4):
        sheet.say("For ", *named(sheet.asset), ", ask ", *owners, ".")
    else:
        sheet.say(*named(sheet.asset), " has no owner recorded to ask.")
    sheet.offer("Runbooks", Intent.DOCUMENTS)


RECIPES = (
    Recipe(
        Intent.FIGURE,
        "Figures",
        figure,
        (Part.SCHEMA,),
        about_topic=figure_on_topic,
        reads_topic=True,
    ),
    Recipe(Intent.ACTION, "Whom to ask", action, about_topic=action, reads_topic=True),
)
