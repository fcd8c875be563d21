"""Where some data is to be found, and which of several like tables to use."""

from collections.abc import Iterable, Iterator, Sequence

from core.domain.assets import Asset
from core.domain.entities import Part, Query
from core.domain.layout import Bullets, Code, Line, Strong, link
from core.domain.phrases import counted, listed, quoted, words_of
from core.domain.requests import Intent
from core.domain.urns import DATA_KINDS, Kind
from core.lookups.calculation import column_in_full
from core.lookups.knowledge import definition, mentioning_documents
from core.lookups.prose import one_line
from core.lookups.ranking import ColumnMatch, Match, Sought, find
from core.lookups.schema import columns, described
from core.lookups.sheet import SEARCHED, Recipe, Sheet, assets_in, by_use, named
from core.lookups.standing import Layer, layer_of, merit, merits, plain_words
from core.matching.terms import stem

_FINDABLE = (*DATA_KINDS, Kind.DATA_PRODUCT, Kind.DOMAIN, Kind.TERM)
_SHOWN = 3
_FAINT = 0.2  # of the words' weight: with less, a table is not even the nearest
_PARTLY = 0.45  # and with less than this, it is no answer
_NEARLY_AS_GOOD = 0.6  # of the best score


async def search(sheet: Sheet) -> None:
    topic, kind = sheet.lookup.topic, sheet.lookup.kind
    sought, topic = Sought(detail=topic, phrase=sheet.lookup.phrase), sheet.lookup.phrase or topic
    found = await find(sheet.turn, sought, (kind,) if kind else _FINDABLE)
    if kind and not any(match.is_sure for match in found):  # "for a dashboard" may be its purpose
        found = await find(sheet.turn, sought, _FINDABLE)
    matches = [*_distinct(m for m in found if m.coverage >= _FAINT or _worth_showing(m))]
    if not matches:
        sheet.not_found("I found nothing in DataHub about ", Code(topic), ". Try other words.")
        await mentioning_documents(sheet)
        return
    best = matches[0]
    if best.is_sure:
        sheet.say("For ", Code(topic), ", start with ", link(best.asset), ".")
    else:
        sheet.is_guess = True
        lacking = listed([quoted(word) for word in best.missed], 4)
        doubt = f", which does not mention {lacking}." if lacking else "."
        lead: Line = ("The nearest that I found to ", Code(topic), " is ")
        if best.coverage < _PARTLY or 2 * len(best.missed) > len(words_of(sought.detail)):
            lead = ("I found no table for ", Code(topic), ". The nearest is ")
        sheet.say(*lead, link(best.asset), doubt)
    near = [match for match in matches if match.score >= _NEARLY_AS_GOOD * best.score]
    sheet.is_cut = len(matches) > len(near[:_SHOWN])
    for match in matches if sheet.lookup.expanded else near[:_SHOWN]:
        sheet.say(*summary(match.asset))
        room = 240 if match is best else 140
        lines = [described(each.column, room) for each in _worth_showing(match)]
        sheet.blocks += [Bullets(tuple(lines))] if lines else []
        sheet.subjects.append(match.asset.urn)
    if best.columns and best.columns[0].coverage > 0.6 and not best.is_named:
        sheet.found_column = best.columns[0].column.name
    await mentioning_documents(sheet)


def summary(asset: Asset) -> Line:
    """What it is, why it ranks where it does, and how it is described."""
    why = ", ".join([asset.sort, *merits(asset)])
    return link(asset), f" ({why}): {one_line(asset.description, 170)}".rstrip(": ")


def _worth_showing(match: Match) -> list[ColumnMatch]:
    least = max((0.55 * each.score for each in match.columns), default=0)
    return [each for each in match.columns if each.coverage >= 0.3 and each.score >= least]


def _distinct(matches: Iterable[Match]) -> Iterator[Match]:
    """Without the raw and temporary copies of a table that is listed above them."""
    kept: list[set[str]] = []
    for match in matches:
        name = _name(match.asset)
        is_copy = any(name <= other or other <= name for other in kept)
        if not (is_copy and layer_of(match.asset) in (Layer.RAW, Layer.TEMPORARY)):
            kept.append(name)
            yield match


def _name(asset: Asset) -> set[str]:
    return set(map(stem, plain_words(asset)))


async def column_search(sheet: Sheet) -> None:
    topic = sheet.lookup.topic or sheet.column
    spellings = dict.fromkeys([topic, "_".join(words_of(topic)), topic.replace(" ", "")])
    query = Query((Kind.DATASET,), columns=tuple(spellings), limit=SEARCHED)
    assets, total = assets_in(await sheet.search(query, [Part.SCHEMA]))
    if not assets:
        if "_" in topic:
            sheet.say("No table has a column named ", Code(topic), ".")
        sheet.lookup = sheet.lookup.model_copy(update={"topic": topic, "kind": Kind.DATASET})
        await search(sheet)
        return
    have = f"{counted(total, 'table')} {'has' if total == 1 else 'have'}"
    sheet.say(Strong(have), " a column named ", Code(topic), ":")
    assets = sorted(by_use(assets), key=lambda asset: -merit(asset))
    sheet.listing("", [*map(named, assets)], total, room=20)
    found = [c for asset in assets for name in spellings if (c := asset.column(name))]
    if best := max(found, key=lambda each: bool(each.description), default=None):
        sheet.say(*described(best, 240))
        sheet.found_column = best.name
    sheet.subjects += [asset.urn for asset in assets[:5]]


async def preferred(sheet: Sheet) -> None:
    asked = sheet.asset if sheet.lookup.asset else None
    topic = " ".join(plain_words(asked)) if asked else sheet.lookup.topic
    matches = await find(sheet.turn, Sought(table=topic))
    alike = [match.asset for match in matches if match.is_named]
    if not alike and not asked:
        await search(sheet)
        return
    best, *others = _unique([*alike[:1], *filter(None, [asked]), *alike])
    if asked and merit(asked) >= merit(best):
        best, *others = _unique([asked, best, *others])
    if asked and best.urn != asked.urn:
        sheet.say("Prefer ", link(best), " to ", link(asked), ".")
    else:
        sheet.say(link(best), " is ", Strong("the one to use"), " for ", Code(topic), ".")
    sheet.say(*summary(best))
    sheet.listing("Others of a like name", [*map(summary, others)], room=4)
    sheet.note("That is by layer, documentation, tests and use. DataHub marks no source of truth.")
    sheet.subjects += [best.urn]
    sheet.is_guess = any(abs(merit(best) - merit(other)) < 0.01 for other in others[:1])


def _unique(assets: Sequence[Asset]) -> list[Asset]:
    return list({asset.urn: asset for asset in assets}.values())


async def meaning(sheet: Sheet) -> None:
    """A term that the glossary lacks may still be explained by a table or a column."""
    if not await definition(sheet):
        await search(sheet)


RECIPES = (
    Recipe(Intent.SEARCH, "Search", search, about_topic=search),
    Recipe(
        Intent.COLUMN_SEARCH,
        "Tables with it",
        columns,
        (Part.SCHEMA,),
        column_search,
        column_search,
    ),
    Recipe(
        Intent.COLUMN,
        "Column",
        columns,
        (Part.SCHEMA, Part.COLUMN_LINEAGE, Part.SIGNALS, Part.SQL),
        column_in_full,
        column_search,
    ),
    Recipe(
        Intent.PREFERRED,
        "Which to use",
        preferred,
        (Part.CHECKS,),
        about_topic=preferred,
        meaning="which of several like tables people should use",
    ),
)
