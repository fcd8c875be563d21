"""Two tables side by side, and which of them to use."""

from collections.abc import Sequence
from operator import attrgetter

from core.domain.assets import Asset
from core.domain.entities import Direction, Part
from core.domain.layout import Code, Line, Strong, joined, link
from core.domain.phrases import counted
from core.lookups.description import description
from core.lookups.keys import keys_of
from core.lookups.logic import Logic, walk_sql
from core.lookups.mentions import mentioned, topic_words
from core.lookups.prose import one_line
from core.lookups.sheet import Recipe, Sheet, named
from core.lookups.standing import layer_of, merit, merits
from core.sql.rows import Filter, filters, reached

_CLEAR_LEAD = 0.1  # in merit; less than this is no reason to prefer a table


async def compare(sheet: Sheet) -> None:
    if not sheet.lookup.other or sheet.seen(sheet.lookup.other).urn == sheet.asset.urn:
        await description(sheet)
        sheet.note("Name a second table, and I will compare the two.")
        return
    pair = sheet.asset, sheet.seen(sheet.lookup.other)
    flow = await walk_sql(sheet, pair, [Direction.UPSTREAM])
    await Logic(sheet, flow).write(lambda logic: _write(logic, pair))


def _write(logic: Logic, pair: tuple[Asset, Asset]) -> None:
    sheet = logic.sheet
    grains = {a.urn: next((key.grain for key in keys_of(logic, a)), ()) for a in pair}
    words = [w for w in topic_words(logic) if not mentioned([w], sheet.seen(pair[1].urn).name)]
    matching = {a.urn: _matching(a, words or [sheet.column.casefold()]) for a in pair}
    is_about_rows = sheet.asks("size") or sheet.asks("mismatch")
    if is_about_rows:
        _say_lineage(logic, pair)
    else:
        sheet.say(*_verdict(pair, grains, matching))
    for asset in pair:
        about = one_line(asset.description, 220)
        grain = (*grains[asset.urn], "; ") if grains[asset.urn] else ()
        sheet.say(*named(asset), ": ", *grain, ", ".join(merits(asset)), f". {about}".rstrip())
        if columns := matching[asset.urn]:
            sheet.say("Its matching columns: ", *sheet.inline([*map(Code, columns)], 4), ".")
    if not is_about_rows:
        _say_lineage(logic, pair)
    if not all(asset.columns for asset in pair):
        sheet.note("I cannot compare their columns, which are not recorded for both.")
        return
    shared = sum(bool(pair[1].column(column.name)) for column in pair[0].columns)
    lines = []
    for asset, other in (pair, pair[::-1]):
        own = [Code(column.name) for column in asset.columns if not other.column(column.name)]
        lines += [("only in ", link(asset), ": ", *sheet.inline(own, 6))] if own else []
    sheet.say(f"They share {counted(shared, 'column')}", ":" if lines else ", and have no other.")
    sheet.listing("", lines)


def _matching(asset: Asset, words: Sequence[str]) -> list[str]:
    """By name; else by description."""
    for text in map(attrgetter, ("name", "description")):
        scores = {c.name: len(mentioned(words, text(c))) for c in asset.columns}
        if best := max(scores.values(), default=0):
            return [name for name, score in scores.items() if score == best]
    return []


def _verdict(
    pair: tuple[Asset, Asset], grains: dict[str, Line], matching: dict[str, list[str]]
) -> Line:
    better, worse = sorted(pair, key=merit, reverse=True)
    having = [asset for asset in pair if matching[asset.urn] and asset.deprecation is None]
    if len(having) == 1 and not all(matching.values()):
        return Strong("Use "), *named(having[0]), " for that: only it has matching columns."
    if merit(better) - merit(worse) >= _CLEAR_LEAD - 1e-9:
        if worse.deprecation is not None:
            why = "the other is deprecated"
        elif layer_of(better) is not layer_of(worse) and merit(better) > merit(worse):
            why = f"it is in the {layer_of(better)} layer, and the other in the {layer_of(worse)}"
        else:
            why = ", ".join(each for each in merits(better) if each not in merits(worse))
        return Strong("Prefer "), *named(better), f": {why}."
    first, second = (grains[asset.urn] for asset in pair)
    if first and second and set(first) != set(second):
        each = (link(pair[0]), " has ", *first, ", and ", link(pair[1]), " has ", *second)
        return Strong("Choose by grain: "), *each, "."
    both = (link(pair[0]), " and ", link(pair[1]))
    return Strong("Neither is clearly better: "), *both, " stand alike, so choose by their columns."


def _say_lineage(logic: Logic, pair: tuple[Asset, Asset]) -> None:
    sheet, flow, project = logic.sheet, logic.flow, logic.project
    above = {asset.urn: flow.reach(asset.urn, Direction.UPSTREAM) for asset in pair}
    for built, source in (pair, pair[::-1]):
        if way := above[built.urn].get(source.urn):
            between = [link(flow.assets[urn]) for urn in way[-2:0:-1]]
            through = (", through ", *joined(between, " → ")) if between else ()
            sheet.say(link(built), " is built from ", link(source), *through, ".")
            start, end = logic.model(built).place, logic.model(source).place
            later = (each for each in filters(project, [start]) if each.place != end)
            found = [each for each in later if end in reached(project, [each.place])]
            sheet.listing("Filters between them", [*map(logic.filter_line, found)], room=4)
            on_the_way = reached(project, [start]).keys() - reached(project, [end]).keys()
            if not logic.gaps(on_the_way) and start.step and not found:
                sheet.say("No filter lies between them.")
            return
    common = [link(flow.assets[urn]) for urn in above[pair[0].urn] if urn in above[pair[1].urn]]
    both = (" Both draw on ", *sheet.inline(common, 2), ".") if common else ()
    is_whole = not (flow.omitted or flow.is_unread)
    sheet.say(
        f"No lineage {'is recorded' if is_whole else 'was found'} from one to the other.", *both
    )
    own = [each for one in (pair, pair[::-1]) for each in _own_filters(logic, *one)]
    lines = [logic.filter_line(each) for each in own if not each.is_aside and common]
    sheet.listing("Filters that only one of them has", lines, room=3)


def _own_filters(logic: Logic, asset: Asset, other: Asset) -> list[Filter]:
    project = logic.project
    theirs = {(f.clause, f.text) for f in filters(project, [logic.model(other).place])}
    found = filters(project, [logic.model(asset).place])
    return [each for each in found if (each.clause, each.text) not in theirs]


RECIPES = (
    Recipe(
        "compare",
        "Compare",
        compare,
        (Part.SCHEMA, Part.CHECKS),
        meaning="how it differs from another table",
        reads_topic=True,
    ),
)
