"""Turns a name in a question into the asset that it means, or into a question back."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from core.domain.assets import Asset, distinct_assets
from core.domain.conversation import Answer
from core.domain.entities import Part, Query
from core.domain.layout import Code, EntityLink, Line, joined
from core.domain.urns import DATA_KINDS, Kind, Urn
from core.lookups.answering import MAX_REQUESTS
from core.routing import replies
from core.routing.clauses import corrected_column
from core.routing.mentions import Guesses, Mention, guess, read_urns, search_narrowly
from core.routing.names import Name, Weight, key_of
from core.routing.namesakes import narrowed, of_kind, on_platform, unrelated
from core.routing.reading import Subject
from core.routing.slots import Slot
from core.turn import Turn

_ALSO_MEANT = {Kind.DASHBOARD: [Kind.CHART], Kind.FLOW: [Kind.JOB], Kind.JOB: [Kind.FLOW]}
_GUESS_PARTS = frozenset({Part.UPSTREAMS})  # a guess has many hits, so it reads little of each


@dataclass(frozen=True)
class Need:
    """What the intent asks of its subject."""

    parts: frozenset[Part] = frozenset()
    kinds: tuple[Kind, ...] = ()  # preferred among namesakes
    column: str = ""
    # In "who uses X in looker" the platform is where to look, not where X is.
    is_platform_loose: bool = False
    may_ask: bool = True


@dataclass(frozen=True)
class Unknown:
    name: Name
    guesses: Guesses


async def subject_at(turn: Turn, urn: Urn, parts: Collection[Part]) -> Subject | Answer:
    [mention] = await read_urns(turn.catalog, [Name(urn)], parts)
    if not mention.assets:
        return replies.not_found(turn, urn, ())
    return Subject(mention.assets[0], mention.parts, mention.column)


async def resolve(turn: Turn, slot: Slot, need: Need) -> Subject | Answer | Unknown:
    mention = slot.mention
    if mention.name.text.startswith("urn:li:") and not mention.assets:
        return replies.not_found(turn, mention.name.text, ())
    is_other_kind = bool(slot.kind and not of_kind(mention.assets, slot.kind))
    is_doubtful = slot.fuller or (is_other_kind and mention.name.weight < Weight.DELIBERATE)
    is_hedged = False
    if not mention.assets or is_doubtful:
        name = slot.fuller or mention.name
        guesses = await _guess(turn, slot, name)
        if guesses.corrected and not slot.is_column:
            slot = replace(slot, mention=guesses.corrected)
        elif not mention.assets or slot.is_another:
            near = (
                (*narrowed(slot, (), None)[:1], *guesses.near) if mention.assets else guesses.near
            )
            return Unknown(name, replace(guesses, near=tuple({a.urn: a for a in near}.values())))
        else:
            is_hedged = True
    return await _choose(turn, slot, need, is_hedged)


async def settle(turn: Turn, slot: Slot, unknown: Unknown, need: Need) -> Subject | Answer:
    """An unknown name may still be a column, whose table is then the subject."""
    name, holders = unknown.name, unknown.guesses.holders
    if not holders or (slot.kind and not slot.is_column):
        return replies.not_found(turn, name.text, unknown.guesses.near)
    column = name.text.replace(" ", "_")
    mention = Mention(name, holders, column, parts=_GUESS_PARTS)
    return await _choose(turn, replace(slot, mention=mention), need, is_column=True)


async def which_part(turn: Turn, whole: Asset) -> Answer:
    """A term, team, domain or product has no data to investigate, but its assets have."""
    if whole.kind in (Kind.TERM, Kind.TAG, Kind.DOMAIN, Kind.GROUP):
        query = Query(DATA_KINDS).within(whole.urn)
        entities = list((await turn.catalog.search([query]))[0].entities)
    else:
        members = (await turn.catalog.get([whole.urn], [Part.MEMBERS]))[whole.urn].members
        entities = list((await turn.catalog.get([ref.urn for ref in members[:50]])).values())
    if not (assets := sorted(distinct_assets(entities), key=lambda asset: -asset.popularity)):
        return replies.which_asset(is_under_alert=False)
    link = EntityLink(whole.name, whole.urn)
    return replies.clarify(
        turn, (link, f" is a {whole.sort}. Which of its assets shall I check?"), assets
    )


async def _guess(turn: Turn, slot: Slot, name: Name) -> Guesses:
    readings = [name]
    if not slot.mention.assets and name.weight is Weight.PLAIN and len(name.text.split()) > 1:
        readings.append(Name(name.text.rpartition(" ")[0], Weight.PLAIN))  # "ordrs flatlined"
    kinds = (slot.kind, *_ALSO_MEANT.get(slot.kind, ())) if slot.kind else ()
    return await guess(turn.catalog, readings, kinds, _GUESS_PARTS)


async def _choose(
    turn: Turn, slot: Slot, need: Need, is_hedged: bool = False, is_column: bool = False
) -> Subject | Answer:
    def has_requests_left() -> bool:
        return turn.cost.catalog_requests < MAX_REQUESTS - 1

    mention = slot.mention
    is_qualified = slot.platform or slot.hints
    if mention.is_crowded and mention.is_data and is_qualified and has_requests_left():
        mention = await search_narrowly(turn.catalog, mention, slot.platform, slot.hints)
        slot = replace(slot, mention=mention)
    assets = narrowed(slot, need.kinds, turn.context.subject)
    if slot.platform and not on_platform(assets[0], slot.platform):
        if not need.is_platform_loose and mention.is_data:
            return replies.not_found(turn, mention.name.text, assets, f"on {slot.platform}")
        slot = replace(slot, platform="")
    column = mention.column or need.column
    if column:
        assets = [a for a in assets if a.column(corrected_column(a, column))] or assets
    others = await unrelated(turn, assets, has_requests_left()) if len(assets) > 1 else []
    if others and need.may_ask:
        typed = Code(mention.name.text)
        opening: Line = ("More than one asset could be ", typed, ". Which do you mean?")
        if is_column:
            opening = ("More than one table has a column ", typed, ". Which do you mean?")
        options = [assets[0], *others, *(a for a in assets[1:] if a not in others)]
        return replies.clarify(turn, opening, options, mention.is_crowded)
    asset = assets[0]
    caveat = _caveat(slot, asset, others, is_hedged)
    if column and key_of(corrected := corrected_column(asset, column)) != key_of(column):
        caveat += (" " if caveat else "", "I read ", Code(column), " as ", Code(corrected), ".")
    return Subject(
        asset,
        mention.parts,
        corrected_column(asset, column) if column else "",
        slot.platform,
        tuple(a for a in assets[1:] if a not in others),
        caveat,
    )


def _caveat(slot: Slot, asset: Asset, passed_over: Sequence[Asset], is_hedged: bool) -> Line:
    mention, link = slot.mention, EntityLink(asset.name, asset.urn)
    if not mention.is_exact:
        return ("I read ", Code(mention.name.text), " as ", link, ".")
    if is_hedged:
        return ("I took this to be about the ", f"{asset.sort} ", link, ".")
    if not (slot.kind or slot.platform):
        boards = [a for a in mention.assets if a.kind in (Kind.DASHBOARD, Kind.DATASET)]
        passed_over = [*passed_over, *(a for a in boards if a.kind is not asset.kind)]
    if not passed_over:
        return ()
    links = joined(EntityLink(f"a {other.sort}", other.urn) for other in passed_over[:3])
    return ("The same name also belongs to ", *links, ".")
