"""An asset's columns, one column, and the tables that have a column."""

import re

from rapidfuzz import fuzz, process

from core.domain.assets import Asset
from core.domain.entities import Column, Part, Query
from core.domain.layout import Code, EntityLink, Line, Strong, link
from core.domain.phrases import counted
from core.domain.requests import Intent
from core.domain.urns import Kind, table_name
from core.health.changes import type_family
from core.lookups.prose import one_line, read
from core.lookups.ranking import Sought, columns_like, find
from core.lookups.sheet import SEARCHED, Recipe, Sheet, assets_in, named
from core.lookups.standing import plain_words
from core.matching.terms import stems

_NEARLY_AS_GOOD = 0.55  # of the best score
_GOOD_FIT, _WHOLE_FIT = 0.55, 0.85  # of the words
_DESCRIBED_UP_TO = 15  # columns; more than that fit one screen only as names and types


async def columns(sheet: Sheet) -> None:
    asset = sheet.asset
    if not asset.columns:
        sheet.say(*named(asset), " has no columns recorded in DataHub.")
        return
    if await _matching_columns(sheet) and not sheet.lookup.expanded:
        sheet.is_cut = True
        return
    sheet.say(*named(asset), " has ", Strong(counted(len(asset.columns), "column")), ":")
    if len(asset.columns) <= _DESCRIBED_UP_TO or sheet.lookup.expanded:
        sheet.listing("", [described(c) for c in asset.columns], room=_DESCRIBED_UP_TO * 2)
    else:
        sheet.say(*sheet.inline([_brief(c) for c in asset.columns], 60))
        sheet.is_cut = True


async def _matching_columns(sheet: Sheet) -> bool:
    """Whether they are so good a match that the other columns can wait."""
    asset, topic = sheet.asset, sheet.lookup.topic
    matches = await columns_like(sheet.turn, asset, topic)
    least = max((_NEARLY_AS_GOOD * each.score for each in matches), default=0)
    found = [each.column for each in matches if each.coverage >= 0.25 and each.score >= least]
    typed = [c for c in asset.columns if stems(topic) & stems(f"{c.type} {type_family(c.type)}")]
    if found := list(dict.fromkeys([*typed, *found])):
        sheet.say("The columns of ", *named(asset), " that best match ", Code(topic), ":")
        lines = [described(column, 140 if n else 400) for n, column in enumerate(found)]
        sheet.listing("", lines, room=6)
        sheet.found_column = found[0].name
    elif topic:
        sheet.say("I found ", Strong("no column"), " in ", link(asset), " for ", Code(topic), ".")
    fit = max((each.coverage for each in matches), default=0)
    if topic and fit < _GOOD_FIT and not typed:
        sheet.is_guess = bool(found)
        await _better_elsewhere(sheet, fit)
    return fit >= _WHOLE_FIT


async def _better_elsewhere(sheet: Sheet, fit: float) -> None:
    asset = sheet.asset
    matches = await find(sheet.turn, Sought(" ".join(plain_words(asset)), sheet.lookup.topic))
    better = [
        (link(match.asset), ": ", *described(each.column, 140))
        for match in matches
        for each in match.columns[:1]
        if match.asset.urn != asset.urn and each.coverage > max(fit + 0.1, _GOOD_FIT)
    ]
    sheet.listing("Other tables that may have it", better[:3])


def _brief(column: Column) -> Line:
    return Code(column.name), f" {re.split('[(<]', column.type)[0].lower()}".rstrip()


def described(column: Column, room: int = 90) -> Line:
    about = one_line(column.description, room)
    traits = f" {column.type}".rstrip() + (" (key)" if column.is_key else "")
    return Code(column.name), traits + (f": {about}" if about else "")


def column_name(sheet: Sheet) -> Line:
    """`column` of table (what it is)."""
    found = sheet.asset.column(sheet.column)
    return Code(found.name if found else sheet.column), " in ", *named(sheet.asset)


def known_column(sheet: Sheet) -> Column | None:
    """Where the asset lacks it, the answer says so."""
    asset = sheet.asset
    if found := asset.column(sheet.column):
        return found
    if not asset.columns:
        sheet.say(*named(asset), " has no columns recorded, so I cannot tell you about that one.")
        return None
    sheet.say(*named(asset), " has ", Strong("no column"), " named ", Code(sheet.column), ".")
    names = [column.name for column in asset.columns]
    near = process.extract(
        sheet.column, names, scorer=fuzz.WRatio, processor=str.casefold, limit=4, score_cutoff=70
    )
    if near:
        sheet.say("The nearest that it has: ", *sheet.inline([Code(n[0]) for n in near]), ".")
    else:
        sheet.say("It has ", *sheet.inline([*map(Code, names)], 15), ".")
    sheet.offer("All columns", Intent.COLUMNS)
    return None


async def column(sheet: Sheet) -> None:
    if not (found := known_column(sheet)):
        return
    traits = [found.type or "type not recorded", *(["primary key"] if found.is_key else [])]
    if found.nullable is not None:
        traits.append("nullable" if found.nullable else "not null")
    about = sheet.excerpt(await read(found.description), 600) or "It has no description recorded."
    sheet.say(*column_name(sheet), ": ", Strong(", ".join(traits)), f". {about}")
    if not found.description.strip():
        await _described_elsewhere(sheet, found.name)
    if labels := found.labels:
        sheet.say("Tags and terms: ", *sheet.inline([*map(link, labels)]), ".")
    accepted = (c.values for c in sheet.asset.checks if found.name in c.columns and c.values)
    if values := next(accepted, ()):
        sheet.say("A test allows only ", *sheet.inline([*map(Code, values)], 20), ".")
    if sources := _sources(sheet.asset, found):
        sheet.say("Built from ", *sheet.inline(sources), ".")
    sheet.offer("Where it comes from", Intent.UPSTREAM)
    sheet.offer("What uses it", Intent.DOWNSTREAM)


async def _described_elsewhere(sheet: Sheet, name: str) -> None:
    query = Query((Kind.DATASET,), columns=(name,), limit=SEARCHED)
    holders, _ = assets_in(await sheet.search(query, [Part.SCHEMA]))
    told = [(each, c.description) for each in holders if (c := each.column(name)) and c.description]
    if told:
        holder, text = max(told, key=lambda pair: [text for _, text in told].count(pair[1]))
        sheet.say("In ", link(holder), ", a column of this name is: ", one_line(text, 300))


def _sources(asset: Asset, column: Column) -> list[Line]:
    edges = asset.column_edges
    into = (e.upstream for e in edges if e.downstream.name.casefold() == column.name.casefold())
    # By name, since the same edge is often recorded from both twins of its table.
    sources = {
        (ref.name.casefold(), table_name(ref.urn)): ref for ref in into if ref.urn not in asset.urns
    }
    return [(Code(r.name), " in ", EntityLink(table, r.urn)) for (_, table), r in sources.items()]


RECIPES = (
    Recipe(
        Intent.COLUMNS, "Columns", columns, (Part.SCHEMA,), meaning="its columns", reads_topic=True
    ),
)
