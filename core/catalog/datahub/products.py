"""Every card has data products, and only the products know their assets, so those are kept."""

from collections import defaultdict

from core.catalog.datahub.aspects import NAME, Stored
from core.catalog.datahub.search import find
from core.catalog.datahub.server import Server
from core.catalog.stored.naming import targets
from core.domain.urns import Urn

_MOST = 500
_MINUTES = 5


async def listed(server: Server) -> list[Urn] | None:
    """None where there are too many to read."""
    if (found := server.recall("products")) is None:
        found = await find(server.client, ["DATA_PRODUCT"], [], _MOST)
        server.keep("products", found, _MINUTES)
    urns, total = found
    return list(urns) if total <= _MOST else None


async def by_asset(stored: Stored) -> dict[Urn, list[Urn]] | None:
    holders: dict[Urn, list[Urn]] | None = stored.server.recall("offers")
    if holders is None and (products := await listed(stored.server)) is not None:
        await stored.load(products, NAME)
        holders = defaultdict(list)
        for product in sorted(stored.aspects.keys() & products):
            for asset in targets(product, stored.aspects[product], "offers"):
                holders[asset].append(product)
        stored.server.keep("offers", holders, _MINUTES)
    return holders
