"""An asset's columns, one column, and the tables that have a column."""

import re

from rapidfuzz import fuzz, process

from core.domain.assets import Asset
from core.domain.entities import Column, Part, Query
from core.domain.layout import Code, EntityLink, Line, Strong, link
from core.domain.phrases import counted, stems_of
from core.domain.requests import Intent
from core.domain.urns import Kind, id_of
from core.health.changes import type_family
from core.lookups.prose import one_line, plain
from core.lookups.sheet import SEARCHED, Recipe, Sheet, assets_in, by_use, named, words_in

_NAME_WEIGHT = 3  # a word in a name says more than one in a description
_DESCRIBED_UP_TO = 15  # columns; more than that fit one screen only as names and types


async def columns(sheet: Sheet) -> None:
    asset = sheet.asset
    if not asset.columns:
        sheet.say(*named(asset), " has no columns recorded in DataHub.")
        return
    matching_columns(sheet)
    sheet.say(*named(asset), " has ", Strong(counted(len(asset.columns), "column")), ":")
    if len(asset.columns) <= _DESCRIBED_UP_TO or sheet.lookup.expanded:
        sheet.listing("", [_described(c) for c in asset.columns], room=_DESCRIBED_UP_TO * 2)
    else:
        sheet.say(*sheet.inline([_brief(c) for c in asset.columns], 60))
        sheet.is_cut = True


def matching_columns(sheet: Sheet) -> None:
    asset = sheet.asset
    if found := _matching(asset, sheet.lookup.topic):
        sheet.say(
            "The columns of ", *named(asset), " that best match ", Code(sheet.lookup.topic), ":"
        )
        sheet.listing("", [*map(_described, found)], room=8)
        sheet.found_column = found[0].name


def _matching(asset: Asset, topic: str) -> list[Column]:
    wanted = stems_of(topic)

    def score(column: Column) -> int:
        named = stems_of(f"{column.name} {column.type} {type_family(column.type)}")
        return _NAME_WEIGHT * len(wanted & named) + len(wanted & stems_of(column.description))

    best = max(map(score, asset.columns), default=0)
    return sorted((c for c in asset.columns if 2 * score(c) > best), key=score, reverse=True)


def _brief(column: Column) -> Line:
    return Code(column.name), f" {re.split('[(<]', column.type)[0].lower()}".rstrip()


def _described(column: Column) -> Line:
    about = one_line(column.description, 90)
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
    about = sheet.excerpt(plain(found.description), 600) or "It has no description recorded."
    sheet.say(*column_name(sheet), ": ", Strong(", ".join(traits)), f". {about}")
    if labels := [*found.tags, *found.terms]:
        sheet.say("Tags and terms: ", *sheet.inline([*map(link, labels)]), ".")
    accepted = (c.values for c in sheet.asset.checks if found.name in c.columns and c.values)
    if values := next(accepted, ()):
        sheet.say("A test allows only ", *sheet.inline([*map(Code, values)], 20), ".")
    if sources := _sources(sheet.asset, found):
        sheet.say("Built from ", *sheet.inline(sources), ".")
    sheet.offer("Where it comes from", Intent.UPSTREAM)
    sheet.offer("What uses it", Intent.DOWNSTREAM)


def _sources(asset: Asset, column: Column) -> list[Line]:
    edges = asset.merged(lambda twin: twin.column_edges)
    into = (e.upstream for e in edges if e.downstream.name.casefold() == column.name.casefold())
    # By name, since the same edge is often recorded from both twins of its table.
    sources = {
        (ref.name.casefold(), id_of(ref.urn).rpartition(".")[2].casefold()): ref
        for ref in into
        if ref.urn not in asset.urns
    }
    return [(Code(r.name), " in ", EntityLink(table, r.urn)) for (_, table), r in sources.items()]


async def column_search(sheet: Sheet) -> None:
    topic = sheet.lookup.topic or sheet.column
    # A word that the router did not know may have stuck to a name that is spelled like a column.
    readings = [topic, *[word for word in topic.split() if "_" in word and word != topic][:2]]
    queries = [Query((Kind.DATASET,), columns=_spellings(r), limit=SEARCHED) for r in readings]
    found = zip(readings, await sheet.turn.catalog.search(queries), strict=True)
    topic, hits = max(found, key=lambda pair: bool(pair[1].entities))
    assets, total = assets_in(hits)
    if assets:
        have = f"{counted(total, 'table')} {'has' if total == 1 else 'have'}"
        sheet.say(Strong(have), " a column named ", Code(topic), ", the most used first:")
        sheet.listing("", [*map(named, by_use(assets))], total, room=20)
        sheet.subjects += [asset.urn for asset in by_use(assets)[:5]]
        return
    wanted = words_in(topic)
    loose = Query((Kind.DATASET,), phrases=(" ".join(sorted(wanted)),), limit=30)
    assets, _ = assets_in(await sheet.search(loose, [Part.SCHEMA]))
    near = [line for asset in by_use(assets) if (line := _like(sheet, asset, wanted))]
    (sheet.say if near else sheet.not_found)("No table has a column named ", Code(topic), ".")
    sheet.listing("Columns with those words in their name", near)


def _spellings(name: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([name, re.sub(r"[\s-]+", "_", name), name.replace(" ", "")]))


def _like(sheet: Sheet, asset: Asset, wanted: set[str]) -> Line:
    names = [Code(column.name) for column in asset.columns if wanted <= words_in(column.name)]
    return (*sheet.inline(names, 4), " in ", *named(asset)) if names else ()


RECIPES = (
    Recipe(Intent.COLUMNS, "Columns", columns, (Part.SCHEMA,), meaning="its columns"),
    Recipe(
        Intent.COLUMN,
        "Column",
        columns,
        (Part.SCHEMA, Part.COLUMN_LINEAGE, Part.SIGNALS),
        column,
        column_search,
    ),
    Recipe(
        Intent.COLUMN_SEARCH,
        "Tables with it",
        columns,
        (Part.SCHEMA,),
        column_search,
        column_search,
    ),
)
