"""System 1: picks the lookup for an intent, reads what it needs, and finishes the answer."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from core.catalog.flow import Flow
from core.domain.conversation import Answer, Route
from core.domain.entities import Part
from core.domain.layout import (
    Block,
    Bullets,
    Button,
    Buttons,
    Code,
    EntityLink,
    Layout,
    Line,
    Paragraph,
    Strong,
    joined,
    note,
    paragraph,
    spans_in,
)
from core.domain.phrases import timestamp
from core.domain.requests import Intent, Lookup
from core.domain.urns import Kind, Urn, id_of, kind_of, platform_of
from core.lookups.discovery import search
from core.lookups.quoting import quote_nearest
from core.lookups.recipes import recipes
from core.lookups.sheet import Sheet, named
from core.turn import Turn

MAX_REQUESTS = 4  # to the catalogue, for one lookup and the names in it
_USUAL_INTENTS = (Intent.OWNER, Intent.COLUMNS, Intent.FRESHNESS, Intent.DOWNSTREAM)


async def answer_lookups(turn: Turn, lookups: Sequence[Lookup]) -> Answer:
    await _read(turn, lookups)
    flows: dict[Hashable, Flow] = {}
    written = [await _write(Sheet(turn, lookup, len(lookups), flows)) for lookup in lookups]
    # People say one thing twice: "any context on it? what is it?"
    sheets = list({tuple(map(repr, sheet.blocks)): sheet for sheet in written}.values())
    body: list[Block] = [block for sheet in sheets for block in sheet.blocks]
    body += dict.fromkeys(block for sheet in sheets for block in _remarks(sheet))
    if turn.catalog.as_of and any(sheet.depends_on_time for sheet in sheets):
        body.append(note(f"As of {timestamp(turn.catalog.as_of)}, the snapshot's time."))
    if buttons := [button for sheet in sheets for button in _buttons(sheet)]:
        body.append(Buttons(tuple(buttons)))
    route = min((sheet.route for sheet in sheets), key=lambda each: each is not Route.LOOKUP)
    return Answer(
        route,
        _told_apart(tuple(body)),
        tuple(dict.fromkeys(urn for sheet in sheets for urn in sheet.subjects)),
        column=sheets[-1].found_column,
        hedged=any(s.is_guess or s.lookup.alternatives for s in sheets),
    )


def _needs(lookup: Lookup) -> set[Part]:
    recipe = recipes()[lookup.intent]
    return (
        {*recipe.parts, Part.SCHEMA} if recipe.about_column and lookup.column else {*recipe.parts}
    )


async def _read(turn: Turn, lookups: Sequence[Lookup]) -> None:
    """One request reads whatever routing had not, for all the lookups."""
    parts = {part for lookup in lookups for part in _needs(lookup)}
    # Tracing a column can do without its schema, and needs the last request for itself.
    is_tracing = all(each.intent in (Intent.UPSTREAM, Intent.DOWNSTREAM) for each in lookups)
    if is_tracing and turn.cost.catalog_requests >= MAX_REQUESTS - 1:
        parts = set()
    await turn.assets([urn for each in lookups for urn in (each.asset, each.other) if urn], parts)


async def _write(sheet: Sheet) -> Sheet:
    lookup, recipe = sheet.lookup, recipes()[sheet.lookup.intent]
    if not lookup.asset:
        await (recipe.about_topic or search)(sheet)
        return sheet
    asset = sheet.asset
    sheet.subjects += [sheet.seen(urn).urn for urn in (lookup.asset, lookup.other) if urn]
    needs = {Part.CARD, *_needs(lookup)}
    if lookup.other and not asset.unread & needs:
        asset = sheet.seen(lookup.other)
    if unread := asset.unread & needs:
        what = " and ".join(sorted(part.value for part in unread)).replace("card", "entry")
        sheet.say("The ", what, " of ", *named(asset), " ", Strong("could not be read"), ".")
        sheet.note("Try again. If it lasts, ", Code("mycelium doctor"), " finds the cause.")
    elif sheet.column and recipe.about_column:
        await recipe.about_column(sheet)
    else:
        await recipe.about_asset(sheet)
    if not unread and not recipe.reads_topic:
        await quote_nearest(sheet)
    return sheet


def _remarks(sheet: Sheet) -> Iterator[Block]:
    lookup = sheet.lookup
    for asset in map(sheet.seen, filter(None, [lookup.asset, lookup.other])):
        if asset.deprecation is not None:
            yield paragraph(Strong(f"{asset.name} is deprecated."), f" {asset.deprecation}")
        if asset.main.removed:
            yield paragraph(Strong(f"{asset.name} has been deleted from DataHub."))
    if lookup.asset and (which := joined(_which_copy(sheet), " · ")):
        yield note(*which)
    if lookup.alternatives and lookup.intent != Intent.CARD:
        guess = recipes()[lookup.intent].label
        yield note(f"I guessed that you meant “{guess}”. If not, pick another.")


def _which_copy(sheet: Sheet) -> Iterator[Line]:
    asset = sheet.asset
    in_full = asset.main.qualified_name or id_of(asset.urn)
    if asset.kind is Kind.DATASET and in_full.casefold() != asset.name.casefold():
        yield (f"Full name: {in_full}",)
    if copies := [named(sheet.seen(urn)) for urn in sheet.lookup.copies]:
        yield ("Other copies: ", *sheet.inline(copies))


def _told_apart(body: Layout) -> Layout:
    """Tables that share a name and a platform are shown by their full names."""
    holders: defaultdict[tuple[str, str], set[Urn]] = defaultdict(set)
    for span in spans_in(body):
        if isinstance(span, EntityLink) and kind_of(span.urn) is Kind.DATASET:
            name = span.text.casefold()
            if id_of(span.urn).casefold().endswith(name):  # some tools' ids are only numbers
                holders[name, platform_of(span.urn)].add(span.urn)
    alike = {urn for urns in holders.values() if len(urns) > 1 for urn in urns}

    def renamed(line: Line) -> Line:
        return tuple(
            replace(s, text=id_of(s.urn)) if isinstance(s, EntityLink) and s.urn in alike else s
            for s in line
        )

    def block_renamed(block: Block) -> Block:
        if isinstance(block, Bullets):
            return replace(block, items=tuple(map(renamed, block.items)))
        return replace(block, line=renamed(block.line)) if isinstance(block, Paragraph) else block

    return tuple(map(block_renamed, body)) if alike else body


def _buttons(sheet: Sheet) -> list[Button]:
    lookup, own = sheet.lookup, sheet.buttons
    sheet.buttons = []
    if sheet.is_cut and not lookup.expanded:
        sheet.offer("Show more", lookup.intent, expanded=True)
    is_card = lookup.intent == Intent.CARD and lookup.asset
    for intent in lookup.alternatives or (_USUAL_INTENTS if is_card else ()):
        sheet.offer(recipes()[intent].label, intent)
    return list({repr(button.action): button for button in sheet.buttons + own}.values())
