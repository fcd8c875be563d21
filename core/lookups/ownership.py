"""Who owns an asset, and what a person or a team owns."""

from core.catalog.flow import Flow
from core.domain.assets import Asset
from core.domain.entities import Direction, Owner, Query
from core.domain.layout import Code, Line, Strong, link
from core.domain.phrases import counted
from core.domain.requests import Intent
from core.domain.urns import DATA_KINDS, Kind, is_urn
from core.lookups.properties import values_of
from core.lookups.sheet import SEARCHED, Recipe, Sheet, assets_in, by_use, in_order, named, words_in

_OWNABLE = (*DATA_KINDS, Kind.DATA_PRODUCT, Kind.DOMAIN, Kind.TERM)


async def owner(sheet: Sheet) -> None:
    asset = sheet.asset
    escalation = _escalation_contact(sheet)
    if not asset.owners:
        sheet.say(*named(asset), " has ", Strong("no owner"), " recorded in DataHub.")
        await _escalation_path(sheet, escalation)
        return
    is_asked_for = sheet.asks("escalation")
    if escalation and is_asked_for:
        sheet.say("The escalation contact for ", *named(asset), " is ", *escalation, ".")
    # The role that was asked for, such as the steward, comes first.
    owners = sorted(asset.owners, key=lambda o: -len(words_in(o.role) & sheet.words))
    sheet.say(*named(asset), " is owned by ", *sheet.inline([*map(_with_role, owners)], 12), ".")
    if escalation and not is_asked_for:
        sheet.say("Escalation contact: ", *escalation, ".")


def _with_role(owner: Owner) -> Line:
    about = filter(None, [owner.role, "team" if owner.is_group else ""])
    details = ", ".join(about)
    return (link(owner), f" ({details})") if details else (link(owner),)


def _escalation_contact(sheet: Sheet) -> Line:
    found = filter(None, map(sheet.turn.conventions.escalation, sheet.asset.twins))
    return next(map(values_of, found), ())


async def _escalation_path(sheet: Sheet, contact: Line) -> None:
    asset, catalog = sheet.asset, sheet.turn.catalog
    steps: list[Line] = [(*contact, ": its escalation contact")] if contact else []

    def try_owners_of(other: Asset, relation: str) -> None:
        if other.owners:
            owners = sheet.inline([*map(link, other.owners)], 3)
            steps.append((*owners, ": for ", *named(other), f", {relation}"))

    holders = asset.merged(lambda twin: filter(None, (*twin.products, twin.parent, twin.domain)))
    if holders:
        for entity in (await catalog.get([holder.urn for holder in holders])).values():
            try_owners_of(Asset.of(entity), "which it belongs to")
    for copy in map(sheet.seen, sheet.lookup.copies):
        try_owners_of(copy, "a copy of it")
    if not steps and asset.kind in DATA_KINDS:
        flow = Flow(await catalog.lineage(asset.urns, list(Direction), limit=50))
        for direction in Direction:
            nearby = (flow.assets[urn] for urn in flow.reach(asset.urn, direction))
            if nearest := next((other for other in nearby if other.owners), None):
                try_owners_of(nearest, f"{direction.lower()} of it")
    sheet.listing("Escalation path (these are not its owners)", steps, room=4)
    if not steps:
        sheet.say("I found nobody to escalate to, either above it or along its lineage.")


async def owned_by(sheet: Sheet) -> None:
    who, teams = sheet.asset, sheet.asset.main.groups
    queries = [Query(_OWNABLE, owners=(who.urn,), limit=SEARCHED)]
    if teams:
        queries.append(Query(_OWNABLE, owners=tuple(t.urn for t in teams), limit=SEARCHED))
    direct, *through_teams = await sheet.turn.catalog.search(queries)
    assets, total = assets_in(direct)
    if assets:
        sheet.say(link(who), " owns ", Strong(counted(total, "asset")), in_order(assets))
    else:
        sheet.say(link(who), " is not recorded as the owner of anything.")
    # "Which dashboards does she own?"
    asked = sorted(by_use(assets), key=lambda a: not _is_sort_asked_for(a, sheet.words))
    sheet.listing("", [*map(named, asked)], total, room=15)
    for hits in through_teams:
        shared, total = assets_in(hits)
        listed = {asset.urn for asset in assets}
        lines = [named(asset) for asset in by_use(shared) if asset.urn not in listed]
        title = f"Through their teams ({', '.join(team.name for team in teams)})"
        sheet.listing(title, lines, total - len(shared) + len(lines), room=5 if assets else 15)
    if who.main.email:
        sheet.note(f"Email: {who.main.email}")


async def owned_by_name(sheet: Sheet) -> None:
    """Connectors such as dbt name owners that DataHub has no entry for, so search misses them."""
    name = sheet.lookup.topic.lstrip("@")
    ids = {mark + spelling for mark in ("", "@") for spelling in (name, name.lower())}
    urns = (f"urn:li:{kind}:{key}" for kind in (Kind.USER, Kind.GROUP) for key in sorted(ids))
    owners = tuple(filter(is_urn, urns))
    query = Query(_OWNABLE, owners=owners, limit=SEARCHED)
    assets, total = assets_in(await sheet.search(query)) if owners else ([], 0)
    if assets:
        sheet.say(Code(name), " owns ", Strong(counted(total, "asset")), in_order(assets))
        sheet.listing("", [*map(named, by_use(assets))], total, room=15)
    else:
        sheet.not_found("I found no person or team called ", Code(name), ". Try their email.")


def _is_sort_asked_for(asset: Asset, words: frozenset[str]) -> bool:
    return any({word, f"{word}s"} & words for word in words_in(f"{asset.sort} {asset.kind}"))


RECIPES = (
    Recipe(Intent.OWNER, "Owner", owner, meaning="who owns it, or whom to contact"),
    Recipe(Intent.OWNED_BY, "What they own", owned_by, about_topic=owned_by_name),
)
