"""Domains and data products: those that an asset is in, and what one of them holds."""

from core.domain.assets import distinct_assets
from core.domain.entities import Part, Query
from core.domain.layout import Line, Strong, link
from core.domain.phrases import counted
from core.domain.requests import Intent
from core.domain.urns import DATA_KINDS, Kind
from core.lookups.prose import one_line
from core.lookups.sheet import SEARCHED, Recipe, Sheet, assets_in, by_use, in_order, named


async def grouping(sheet: Sheet) -> None:
    if sheet.asset.kind is Kind.DOMAIN:
        await _contents_of_domain(sheet)
    elif sheet.asset.kind in (Kind.DATA_PRODUCT, Kind.GROUP, Kind.FLOW):
        await _members(sheet)
    else:
        _place(sheet)


def _place(sheet: Sheet) -> None:
    asset = sheet.asset
    domains = asset.merged(lambda twin: [twin.domain] if twin.domain else [])
    products = asset.merged(lambda twin: twin.products)
    domain: Line = ("the domain ", *sheet.inline([*map(link, domains)]))
    product: Line = ("the data product ", *sheet.inline([*map(link, products)]))
    places = [domain if domains else ("no domain",), product if products else ("no data product",)]
    first, second = reversed(places) if sheet.asks("product") else places
    sheet.say(*named(asset), " is in ", *first, ", and in ", *second, ".")
    if asset.main.parent:
        sheet.say("It sits in ", link(asset.main.parent), ".")


async def _contents_of_domain(sheet: Sheet) -> None:
    inside = (sheet.asset.urn,)
    hits, products = await sheet.turn.catalog.search(
        [
            Query(DATA_KINDS, domains=inside, limit=SEARCHED),
            Query((Kind.DATA_PRODUCT,), domains=inside),
        ]
    )
    assets, total = assets_in(hits)
    held = f"{counted(total, 'asset')} and {counted(products.total, 'data product')}"
    sheet.say("The domain ", link(sheet.asset), " holds ", Strong(held), ".")
    sheet.listing("Data products", [(link(a),) for a in assets_in(products)[0]], products.total)
    sheet.listing(f"Assets{in_order(assets)[:-1]}", [*map(named, by_use(assets))], total, room=15)


async def _members(sheet: Sheet) -> None:
    asset = sheet.asset
    members = await sheet.turn.catalog.get([ref.urn for ref in asset.main.members[:SEARCHED]])
    found = tuple(entity for entity in members.values() if not entity.removed)
    beyond = max(0, len(asset.main.members) - SEARCHED)
    assets = by_use(distinct_assets(found))
    number = counted(len(assets) + beyond, "member" if asset.kind is Kind.GROUP else "asset")
    domain = (", and is in the domain ", link(asset.main.domain)) if asset.main.domain else ()
    sheet.say(*named(asset), " has ", Strong(number), *domain, ".")
    sheet.listing("", [*map(named, assets)], len(assets) + beyond, room=15)


async def all_groupings(sheet: Sheet) -> None:
    nouns = {Kind.DOMAIN: "domain", Kind.DATA_PRODUCT: "data product"}
    found = await sheet.turn.catalog.search([Query((kind,), limit=SEARCHED) for kind in nouns])
    totals = [counted(hits.total, noun) for hits, noun in zip(found, nouns.values(), strict=True)]
    sheet.say("DataHub has ", Strong(" and ".join(totals)), ".")
    for hits, noun in zip(found, nouns.values(), strict=True):
        assets = by_use(assets_in(hits)[0])
        lines = [(link(a), f": {one_line(a.description, 80)}".rstrip(": ")) for a in assets]
        sheet.listing(f"{noun.capitalize()}s", lines, hits.total)


RECIPES = (
    Recipe(
        Intent.GROUPING,
        "Domain and product",
        grouping,
        (Part.MEMBERS,),
        about_topic=all_groupings,
        meaning="its domain or data product",
    ),
)
