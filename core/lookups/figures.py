"""A question about the data itself, which only a query can answer."""

from core.domain.requests import Intent
from core.lookups.knowledge import search
from core.lookups.sheet import Recipe, Sheet, named

_CANNOT = "I read metadata, never the rows, so I have no figures."


async def figure(sheet: Sheet) -> None:
    sheet.say(f"{_CANNOT} You can get them from ", *named(sheet.asset), ".")
    sheet.offer("Its columns", Intent.COLUMNS)


async def figure_on_topic(sheet: Sheet) -> None:
    sheet.say(_CANNOT)
    await search(sheet)


RECIPES = (Recipe(Intent.FIGURE, "Figures", figure, about_topic=figure_on_topic),)
