"""How to join two tables, and what one table joins to."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from core.catalog.flow import Flow
from core.domain.assets import Asset, distinct_assets
from core.domain.entities import Direction, Part, Query
from core.domain.layout import Code, Line, Preformatted, Strong, link
from core.domain.phrases import words_of
from core.domain.urns import Kind
from core.lookups.keys import identifies
from core.lookups.links import Basis, Link, Links
from core.lookups.logic import Logic, key_line, walk_sql
from core.lookups.sheet import Recipe, Sheet, named
from core.lookups.standing import Layer, layer_of, merit

_PARTS = (Part.SCHEMA, Part.CHECKS)
_MOST_CANDIDATES = 12


async def join(sheet: Sheet) -> None:
    ends = [sheet.seen(urn) for urn in (sheet.lookup.asset, sheet.lookup.other) if urn]
    ends = [*{asset.urn: asset for asset in ends}.values()]
    if other := next((asset for asset in ends if asset.kind is not Kind.DATASET), None):
        sheet.say(*named(other), " is not a table, so nothing joins to it.")
        return
    flow = await walk_sql(sheet, ends, [*Direction])

    def is_linked(logic: Logic) -> bool:
        found = Links(logic).between(*ends)
        return bool(found) and found[0].basis < Basis.SHARED_NAME

    if len(ends) == 2 and await Logic(sheet, flow).ask(is_linked):
        await Logic(sheet, flow).write(lambda logic: _write_pair(logic, ends, []))
        return
    others = await _candidates(sheet, flow, ends)
    write = _write_pair if len(ends) == 2 else _write_one
    await Logic(sheet, flow).write(lambda logic: write(logic, ends, others))


async def _candidates(sheet: Sheet, flow: Flow, ends: Sequence[Asset]) -> list[Asset]:
    """Tables that may join to them, in two requests."""
    checks = [check for asset in ends for check in asset.checks if check.references]
    parents = tuple({c.references[0] for c in checks if c.references and not c.is_mirror})
    mirrored = tuple(check.test for check in checks if check.is_mirror and check.test)
    kinds = (Kind.DATASET,)
    queries = [Query(kinds, columns=names) for asset in ends if (names := _key_names(asset))]
    declared = [Query(kinds, names=parents)] * bool(parents)
    declared += [Query(kinds, checks=mirrored)] * bool(mirrored)
    queries += declared
    votes: Counter[str] = Counter()
    found = dict(flow.assets)
    hits = await sheet.turn.catalog.search(queries) if queries else []
    for query, each in zip(queries, hits, strict=True):
        assets = {asset.urn: asset for asset in distinct_assets(each.entities)}
        votes.update(dict.fromkeys(assets, 1 if query.columns else 2))
        found |= assets
    votes.update({k.parent: 2 for a in ends for k in a.merged(lambda twin: twin.foreign_keys)})
    votes.update(await Logic(sheet, flow).ask(lambda logic: _joined_to(logic, ends)) or ())

    def promise(urn: str) -> tuple[int, float, str]:
        return -votes[urn], -merit(found[urn]) if urn in found else 0, urn

    wanted = sorted(votes.keys() - {urn for asset in ends for urn in asset.urns}, key=promise)
    entities = await sheet.turn.catalog.get(wanted[:_MOST_CANDIDATES], _PARTS)
    others = distinct_assets(entity for entity in entities.values() if entity.exists)
    for asset in others:
        sheet.turn.keep(asset, _PARTS)
    return [asset for asset in others if asset.kind is Kind.DATASET]


def _key_names(asset: Asset) -> tuple[str, ...]:
    """What other tables would call its key."""
    names = [c.name for c in asset.columns if identifies(c.name.casefold(), asset)]
    by_name = [f"{word.removesuffix('s')}_id" for word in words_of(asset.name)[-1:]]
    return tuple(name for name in names if name.casefold() != "id") or tuple(by_name)


def _joined_to(logic: Logic, ends: Sequence[Asset]) -> list[str]:
    """The nearest table on the far side of each join that SQL makes to one of them."""
    models, found = {logic.model(asset) for asset in ends}, set()
    for made, _ in Links(logic).joins:
        for near, far in (made.pairs[0], made.pairs[0][::-1]):
            if models & near.keys():
                found.update([model.id for model in far if model.id in logic.assets][:1])
    return sorted(found)


def _write_pair(logic: Logic, ends: Sequence[Asset], others: Sequence[Asset]) -> None:
    sheet, links, (left, right) = logic.sheet, Links(logic), ends
    direct = links.between(left, right)
    ways = [direct[:1]] if direct else []
    for bridge in others:
        legs = [*links.between(left, bridge)[:1], *links.between(bridge, right)[:1]]
        if len(legs) == 2 and min(leg.basis for leg in legs) < Basis.SHARED_NAME:
            ways.append(legs)
    if not ways:
        sheet.say("I found ", Strong("no way to join "), *named(left), " to ", *named(right), ":")
        sheet.say("no test, foreign key, join in SQL or key name links them, nor a table between.")
        return
    way = min(ways, key=_doubt)
    through = (" through ", *named(way[0].right)) if len(way) > 1 else ()
    sheet.is_guess = any(leg.basis >= Basis.KEY_NAME for leg in way)
    lead = Strong("My guess: join ") if sheet.is_guess else "Join "
    sheet.say(lead, *named(left), " to ", *named(right), *through, ":")
    sheet.blocks.append(Preformatted(_clause(way)))
    for leg in way:
        sheet.say(*_fan_out(links, leg))
    same = [each for each in direct if set(each.pairs) == set(way[0].pairs) and len(way) == 1]
    founded = [each for each in same if each.basis <= max(way[0].basis, Basis.JOINED)] or way
    sheet.listing("Evidence", [*dict.fromkeys(each.evidence for each in founded)], room=3)
    rivals = [e for e in direct if e not in same and e.basis <= max(way[0].basis, Basis.JOINED)]
    lines = {frozenset(e.pairs): (_condition(e), ": ", *e.evidence) for e in rivals[::-1]}
    sheet.listing("Other ways", [*lines.values()][::-1] if len(way) == 1 else [], room=2)


def _doubt(way: list[Link]) -> tuple[bool, bool, int, int]:
    """A table that is made for the link has few columns of its own."""
    middle = way[0].right
    basis = max(leg.basis for leg in way)
    is_poor = layer_of(middle) in (Layer.TEMPORARY, Layer.RAW) and len(way) > 1
    return basis is Basis.SHARED_NAME, is_poor, basis > Basis.DECLARED, len(middle.columns)


def _clause(way: Sequence[Link]) -> str:
    lines = [f"from {way[0].left.name} a"]
    for leg, (near, far) in zip(way, pairwise("abc"), strict=False):
        is_twin = leg.left.name == leg.right.name
        lines.append(f"join {leg.right.main.qualified_name if is_twin else leg.right.name} {far}")
        equal = "\n  and ".join(f"{near}.{a} = {far}.{b}" for a, b in leg.pairs)
        lines.append(f"  on {equal}")
    return "\n".join(lines)


def _condition(found: Link) -> Code:
    return Code(", ".join(a if a == b else f"{a} = {b}" for a, b in found.pairs))


def _fan_out(links: Links, found: Link) -> Line:
    unique = links.uniqueness(found)
    if all(unique):
        return ("One to one: neither side's rows repeat.",)
    if not any(unique):
        sides = link(found.left), " nor ", link(found.right)
        return (
            Strong("It may fan out both ways: "),
            "neither ",
            *sides,
            " is known to be unique on these columns.",
        )
    one, many = (found.left, found.right) if unique[0] else (found.right, found.left)
    keys = links.keys(many.urn)
    grain = (" (one row per ", *key_line(keys[0]), ")") if keys else ()
    matches = (" can match many rows of ", link(many), *grain)
    return (
        "A row of ",
        link(one),
        *matches,
        ", so it ",
        Strong("fans out"),
        ": aggregate before you sum its columns.",
    )


def _write_one(logic: Logic, ends: Sequence[Asset], others: Sequence[Asset]) -> None:
    sheet, links, asset = logic.sheet, Links(logic), ends[0]
    best = (each for other in others for each in links.between(asset, other)[:1])
    found = sorted((e for e in best if e.basis < Basis.SHARED_NAME), key=lambda e: e.basis)
    found = [e for e in found if not sheet.column or sheet.column.casefold() in dict(e.pairs)]
    if not found:
        sheet.say("I found ", Strong("nothing that joins"), " to ", *named(asset), ".")
        sheet.note("I looked at tests, foreign keys, the SQL around it and the names of keys.")
        return
    sheet.is_guess = found[0].basis >= Basis.KEY_NAME
    sheet.say(*named(asset), " joins to these, among the likeliest tables:")
    lines = []
    for each in found:
        shape = " to ".join("one" if is_one else "many" for is_one in links.uniqueness(each))
        shape = f" ({shape})" if any(links.uniqueness(each)) else ""
        guess = "a guess, since " * (each.basis >= Basis.KEY_NAME)
        lines.append(
            (link(each.right), " on ", _condition(each), f"{shape}: {guess}", *each.evidence)
        )
    sheet.listing("", lines, room=8)


RECIPES = (
    Recipe("join", "Joins", join, (*_PARTS, Part.QUERIES), meaning="how to join it to another"),
)
