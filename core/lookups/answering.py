"""System 1: picks the lookup for an intent, reads what it needs, and finishes the answer."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from core.domain.assets import Asset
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
from core.domain.urns import Kind, Urn, id_of, kind_of, platform_of
from core.lookups import (
    column_lineage,
    description,
    grouping,
    health,
    knowledge,
    labels,
    lineage,
    ownership,
    properties,
    schema,
)
from core.lookups.sheet import Sheet, named
from core.routing.reading import Intent, Lookup, Subject
from core.turn import Turn

MAX_REQUESTS = 4  # to the catalogue, for one lookup and the names in it

_Writer = Callable[[Sheet], Awaitable[None]]


@dataclass(frozen=True)
class _Recipe:
    label: str  # on a button
    about_asset: _Writer
    parts: tuple[Part, ...] = ()
    about_column: _Writer | None = None  # it gets the schema too
    about_topic: _Writer = knowledge.search


_RECIPES = {
    Intent.OWNER: _Recipe("Owner", ownership.owner),
    Intent.OWNED_BY: _Recipe(
        "What they own", ownership.owned_by, about_topic=ownership.owned_by_name
    ),
    Intent.DESCRIPTION: _Recipe(
        "Description", description.description, (), schema.column, knowledge.definition
    ),
    Intent.COLUMNS: _Recipe("Columns", schema.columns, (Part.SCHEMA,)),
    Intent.COLUMN: _Recipe(
        "Column",
        schema.columns,
        (Part.SCHEMA, Part.COLUMN_LINEAGE),
        schema.column,
        schema.column_search,
    ),
    Intent.COLUMN_SEARCH: _Recipe(
        "Tables with it", schema.columns, (Part.SCHEMA,), schema.column_search, schema.column_search
    ),
    Intent.UPSTREAM: _Recipe("Upstream", lineage.upstream, (), column_lineage.column_upstream),
    Intent.DOWNSTREAM: _Recipe(
        "Downstream", lineage.downstream, (), column_lineage.column_downstream
    ),
    Intent.PATH: _Recipe("Path", lineage.path),
    Intent.FRESHNESS: _Recipe("Freshness", health.freshness, (Part.SIGNALS,)),
    Intent.HEALTH: _Recipe("Health", health.health, (Part.SIGNALS, Part.SCHEMA)),
    Intent.LABELS: _Recipe(
        "Tags and PII", labels.labels, (Part.SCHEMA,), labels.column_labels, labels.labelled
    ),
    Intent.LABELLED: _Recipe("Assets with it", labels.labelled, about_topic=labels.labelled),
    Intent.DEFINITION: _Recipe(
        "Definition", description.description, (), schema.column, knowledge.definition
    ),
    Intent.GROUPING: _Recipe(
        "Domain and product", grouping.grouping, (Part.MEMBERS,), None, grouping.all_groupings
    ),
    Intent.USAGE: _Recipe("Usage and size", properties.usage, (Part.SIGNALS,)),
    Intent.PROPERTIES: _Recipe("Properties", properties.properties),
    Intent.SQL: _Recipe("SQL", description.sql, (Part.SQL, Part.QUERIES)),
    Intent.DOCUMENTS: _Recipe(
        "Runbooks", knowledge.documents, (Part.DOCUMENTS,), None, knowledge.documents_on_topic
    ),
    Intent.SEARCH: _Recipe("Search", description.description),
    Intent.CARD: _Recipe("Overview", description.card, (), schema.column),
}
_USUAL_INTENTS = (Intent.OWNER, Intent.COLUMNS, Intent.FRESHNESS, Intent.DOWNSTREAM)


def parts_for(intent: Intent) -> frozenset[Part]:
    return frozenset(_RECIPES[intent].parts)


def label_of(intent: Intent) -> str:
    return _RECIPES[intent].label


async def answer_lookups(turn: Turn, lookups: Sequence[Lookup]) -> Answer:
    written = [await _write(turn, lookup) for lookup in await _with_parts(turn, lookups)]
    # People say one thing twice: "any context on it? what is it?"
    sheets = list({tuple(map(repr, sheet.blocks)): sheet for sheet in written}.values())
    body: list[Block] = [block for sheet in sheets for block in sheet.blocks]
    body += dict.fromkeys(block for sheet in sheets for block in _remarks(sheet))
    if turn.catalog.as_of and any(sheet.depends_on_time for sheet in sheets):
        body.append(note(f"As of {timestamp(turn.catalog.as_of)}, the snapshot's time."))
    if buttons := [button for sheet in sheets for button in _buttons(sheet)]:
        body.append(Buttons(tuple(buttons)))
    is_found = any(sheet.route is Route.LOOKUP for sheet in sheets)
    subjects = tuple(dict.fromkeys(urn for sheet in sheets for urn in sheet.subjects))
    return Answer(Route.LOOKUP if is_found else Route.NOT_FOUND, _told_apart(tuple(body)), subjects)


def _needs(lookup: Lookup) -> frozenset[Part]:
    recipe = _RECIPES[lookup.intent]
    subject = lookup.subject
    has_column = recipe.about_column and subject and subject.column
    return frozenset(recipe.parts) | ({Part.SCHEMA} if has_column else set())


def _at_hand(subject: Subject) -> frozenset[Part]:
    return subject.parts | ({Part.SCHEMA} if subject.asset.columns else set())


async def _with_parts(turn: Turn, lookups: Sequence[Lookup]) -> list[Lookup]:
    """One request reads whatever the router had not, for all the lookups."""
    short = [x.subject for x in lookups if x.subject and _needs(x) - _at_hand(x.subject)]
    # Tracing a column can do without its schema, and needs the last request for itself.
    is_tracing = all(x.intent in (Intent.UPSTREAM, Intent.DOWNSTREAM) for x in lookups)
    if not short or (is_tracing and turn.cost.catalog_requests >= MAX_REQUESTS - 1):
        return list(lookups)
    parts = frozenset().union(*(_needs(x) | parts_for(x.intent) for x in lookups))
    read = await turn.catalog.get([subject.asset.urn for subject in short], parts)

    def completed(subject: Subject | None) -> Subject | None:
        if not subject or subject.asset.urn not in read:
            return subject
        return replace(subject, asset=Asset.of(read[subject.asset.urn]), parts=parts)

    return [replace(lookup, subject=completed(lookup.subject)) for lookup in lookups]


async def _write(turn: Turn, lookup: Lookup) -> Sheet:
    sheet, recipe = Sheet(turn, lookup), _RECIPES[lookup.intent]
    if not lookup.subject:
        await recipe.about_topic(sheet)
        return sheet
    asset = lookup.subject.asset
    sheet.subjects += [asset.urn, *([lookup.other.asset.urn] if lookup.other else [])]
    if unread := asset.unread & {Part.CARD, *_needs(lookup)}:
        what = " and ".join(sorted(part.value for part in unread)).replace("card", "entry")
        sheet.say("The ", what, " of ", *named(asset), " ", Strong("could not be read"), ".")
        sheet.note("Try again. If it lasts, ", Code("mycelium doctor"), " finds the cause.")
    elif lookup.intent is Intent.PATH and not lookup.other:
        await lineage.upstream(sheet)
    elif sheet.column and recipe.about_column:
        await recipe.about_column(sheet)
    else:
        await recipe.about_asset(sheet)
    return sheet


def _remarks(sheet: Sheet) -> list[Block]:
    remarks: list[Block] = []
    for subject in filter(None, [sheet.lookup.subject, sheet.lookup.other]):
        asset = subject.asset
        for twin in asset.twins:
            if twin.deprecation is not None:
                remarks.append(
                    paragraph(Strong(f"{asset.name} is deprecated."), f" {twin.deprecation}")
                )
        if asset.main.removed:
            remarks.append(paragraph(Strong(f"{asset.name} has been deleted from DataHub.")))
        if subject.caveat:
            remarks.append(note(*subject.caveat))
    if sheet.lookup.subject and (which := _which_copy(sheet, sheet.lookup.subject)):
        remarks.append(note(*which))
    if sheet.lookup.alternatives and sheet.lookup.intent is not Intent.CARD:
        guess = _RECIPES[sheet.lookup.intent].label
        remarks.append(note(f"I guessed that you meant “{guess}”. If not, pick another."))
    return remarks


def _which_copy(sheet: Sheet, subject: Subject) -> Line:
    asset = subject.asset
    in_full = asset.main.qualified_name or id_of(asset.urn)
    is_telling = asset.kind is Kind.DATASET and in_full.casefold() != asset.name.casefold()
    facts: list[Line] = [(f"Full name: {in_full}",)] * is_telling
    if subject.copies:
        facts.append(("Other copies: ", *sheet.inline([*map(named, subject.copies)])))
    return joined(facts, " · ")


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
    lookup = sheet.lookup
    is_card = lookup.intent is Intent.CARD and sheet.lookup.subject
    offered = lookup.alternatives or (_USUAL_INTENTS if is_card else ())
    buttons = [Button(_RECIPES[intent].label, sheet.action(intent)) for intent in offered]
    if sheet.is_cut and not lookup.expanded:
        buttons.insert(0, Button("Show more", sheet.action(lookup.intent, expanded="1")))
    return list({repr(button.action): button for button in buttons + sheet.buttons}.values())
