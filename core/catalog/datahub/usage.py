"""The last 30 days' usage. It only orders assets, so it is kept an hour and may be missing."""

from collections.abc import Sequence

from core.catalog.datahub import series
from core.catalog.datahub.client import Unreachable, together
from core.catalog.datahub.links import each
from core.catalog.datahub.nodes import at
from core.catalog.datahub.search import find, rule
from core.catalog.datahub.server import Server
from core.catalog.protocol import CatalogError
from core.catalog.stored.signals import USAGE, USAGE_MILLIS, usage_in
from core.domain.entities import Usage
from core.domain.urns import Kind, Urn, kind_of, platform_of

_MINUTES = 60
_PAGE = 1000  # a day of usage holds the text of its top queries
_FEW = 2  # each costs three calls


async def read_usage(
    server: Server, urns: Sequence[Urn], now: int, may_ask_each: bool
) -> dict[Urn, Usage]:
    since = now - USAGE_MILLIS

    async def of_kind(kind: Kind) -> dict[Urn, Usage]:
        if not (own := [urn for urn in urns if kind_of(urn) is kind]):
            return {}
        if (book := await _everyones(server, kind, since)) is None:
            if may_ask_each and kind is not Kind.CHART:
                await _ask_each(server, own, since)
            book = {urn: server.recall(("usage", urn)) for urn in own}
        return {urn: book[urn] for urn in own if book.get(urn)}

    return {
        urn: usage for found in await together(map(of_kind, USAGE)) for urn, usage in found.items()
    }


async def _everyones(server: Server, kind: Kind, since: int) -> dict[Urn, Usage] | None:
    """None where one page does not hold it."""
    if (book := server.recall(USAGE[kind])) is None:
        book = False
        try:
            events, is_whole = await series.page(server, kind, USAGE[kind], _PAGE, since)
            book = is_whole and {urn: usage_in(days) for urn, days in events.items() if days}
        except Unreachable:
            raise
        except CatalogError:
            pass
        server.keep(USAGE[kind], book, _MINUTES)
    return book if isinstance(book, dict) else None


async def _ask_each(server: Server, urns: list[Urn], since: int) -> None:
    """About a few, or else about the tables that the index says were busiest on their last day."""
    urns = [urn for urn in urns if platform_of(urn) != "dbt"]
    try:
        if len(urns) > _FEW and kind_of(urns[0]) is Kind.DATASET:
            used = [rule("urn", "EQUAL", urns) + rule("totalSqlQueries", "GREATER_THAN", ["0"])]
            order = [("totalSqlQueries", "DESCENDING")]
            urns, _ = await find(server.client, ["DATASET"], used, _FEW, order=order)
        wanted = [urn for urn in urns if server.recall(("usage", urn)) is None]
        nodes = await each(server.client, "Usage", wanted * (len(urns) <= _FEW), since=since)
    except Unreachable:
        raise
    except CatalogError:
        return
    for urn, node in nodes.items():
        figures = at(node, "statsSummary") or at(node, "usageStats", "aggregations")
        uses, users = at(figures, "uses"), at(figures, "users") or None  # 0 if none is recorded
        server.keep(("usage", urn), bool(uses or users) and Usage(uses, users), _MINUTES)
