"""Gathers the facts of one read from a live DataHub."""

import asyncio
from collections.abc import Awaitable, Collection, Iterable, Sequence

from core.catalog.datahub.aspects import LINEAGE, NAME, Stored, is_known
from core.catalog.datahub.client import Unreachable, together
from core.catalog.datahub.links import PAGE, Links
from core.catalog.datahub.server import Server
from core.catalog.datahub.signals import Signals
from core.catalog.datahub.usage import read_usage
from core.catalog.protocol import CatalogError
from core.catalog.stored import history
from core.catalog.stored.entities import build
from core.catalog.stored.facts import Facts
from core.catalog.stored.naming import is_live, named_by, targets
from core.catalog.stored.slots import FIELDS, SCHEMA, SQL, left_out
from core.domain.entities import Entity, Part
from core.domain.urns import Kind, Urn, field_urn, kind_of

_FEW = 4  # URNs that are worth a call each
_MOST_PRODUCT_EDGES = 4 * PAGE
_PRODUCT_MINUTES = 5
_HOLD_NO_PRODUCT = (Kind.USER, Kind.GROUP, Kind.TAG, Kind.TERM, Kind.DOMAIN, Kind.INCIDENT)


class Reading:
    def __init__(self, server: Server, parts: Collection[Part], now: int) -> None:
        self.server = server
        self.facts = Facts(frozenset(parts) - {Part.CARD})
        self.stored = Stored(server, self.facts)
        self.links = Links(server, self.stored, self.facts)
        self.slots = FIELDS.keys() - left_out(parts) | (
            LINEAGE if Part.UPSTREAMS in parts else set()
        )
        self._now = now

    async def entities(self, urns: Sequence[Urn], budget: int | None = None) -> dict[Urn, Entity]:
        facts, stored, parts = self.facts, self.stored, self.facts.parts
        # What needs only the URNs goes out with them, to save a round trip.
        early = [self.find_writers(urns)] if Part.UPSTREAMS in parts else []
        await together([stored.load(urns, self.slots), *early])
        everyone = list(dict.fromkeys(u for urn in urns for u in (urn, *facts.twins(urn))))
        await stored.load(everyone, self.slots)
        held = [urn for urn in everyone if urn in facts.aspects]
        named = [n for u in held for n in named_by(u, facts.aspects[u], Part.MEMBERS in parts)]
        await together(
            [
                stored.load(named, NAME),
                self._usage(held),
                self._tried(Part.CARD, (), self._products(held)),
                *(self._tried(part, held, self._part(part, held, budget)) for part in parts),
            ]
        )
        for urn in stored.refused.intersection(everyone):
            facts.unread[urn] |= {Part.CARD, *parts}
        return await asyncio.to_thread(build, urns, facts)

    async def _usage(self, urns: list[Urn]) -> None:
        # An investigation's reads spend their calls on evidence.
        may_ask_each = Part.HISTORY not in self.facts.parts
        self.facts.usage = await read_usage(self.server, urns, self._now, may_ask_each)

    async def _tried(self, part: Part, urns: Iterable[Urn], work: Awaitable[None]) -> None:
        """A failure costs that part alone."""
        try:
            await work
        except Unreachable:
            raise
        except CatalogError:
            for urn in urns:
                self.facts.unread[urn].add(part)

    async def _part(self, part: Part, urns: list[Urn], budget: int | None) -> None:
        facts, links = self.facts, self.links
        tables = [urn for urn in urns if kind_of(urn) is Kind.DATASET]
        match part:
            case Part.SCHEMA:
                await self._documented_columns(tables)
            case Part.UPSTREAMS:
                await self._upstreams(urns)
            case Part.CHECKS if Part.SIGNALS not in facts.parts:
                await links.sweep("checks", tables)
                await links.ask_each("checks", tables, part)
            case Part.SIGNALS:
                await Signals(self.server, links, facts).read(self._assets(urns), budget)
                for urn in tables if Part.CHECKS in facts.parts else ():
                    if Part.SIGNALS in facts.unread[urn]:
                        facts.unread[urn].add(Part.CHECKS)
            case Part.DOCUMENTS if await self.server.has_documents():
                # Only the graph has the documents that are kept out of search.
                if len(urns) <= _FEW:
                    await links.ask_each("describes", urns, part)
                await links.search("describes", urns)
            case Part.QUERIES:
                await links.search("queries", tables)
            case Part.HISTORY:
                found = await together(
                    self.stored.versions(history.with_history(tables, a, facts), a, self._now)
                    for a in (SCHEMA, SQL)
                )
                facts.versions = dict(zip((SCHEMA, SQL), found, strict=True))
            case Part.MEMBERS:
                wholes = [urn for urn in urns if kind_of(urn) in (Kind.GROUP, Kind.FLOW)]
                await links.ask_each("joins", wholes, part)

    def _assets(self, urns: list[Urn]) -> list[list[Urn]]:
        left, assets = set(urns), []
        for urn in urns:
            if urn in left:
                assets.append([each for each in (urn, *self.facts.twins(urn)) if each in left])
                left.difference_update(assets[-1])
        return assets

    async def _products(self, urns: list[Urn]) -> None:
        """Every card has them, and only the graph knows them, so its list is kept a while."""
        if not (urns := [urn for urn in urns if kind_of(urn) not in _HOLD_NO_PRODUCT]):
            return
        if (edges := self.server.recall("products")) is None:
            edges = await self.links.edges("offers", _MOST_PRODUCT_EDGES)
            self.server.keep("products", edges, _PRODUCT_MINUTES)
        await self.links.take("offers", urns, edges)
        await self.links.ask_each("offers", urns[:_FEW], Part.CARD)

    async def _documented_columns(self, tables: list[Urn]) -> None:
        held = self.facts.aspects
        blank = {
            urn: [
                field_urn(urn, f.field_path)
                for f in held[urn].schema_metadata.fields
                if not f.description
            ]
            for urn in tables
        }
        await self.stored.load((f for fields in blank.values() for f in fields), {"documentation"})
        self.facts.documented_columns = {u: [f for f in blank[u] if f in held] for u in blank}

    async def find_writers(self, urns: Iterable[Urn]) -> None:
        tables = [urn for urn in urns if kind_of(urn) is Kind.DATASET and is_known(urn)]
        await self._tried(Part.UPSTREAMS, tables, self.links.search("writes", tables))

    def above(self, urn: Urn) -> list[Urn]:
        """As far as is loaded. A job declares the edge to what it writes."""
        held = self.facts.aspects.get(urn)
        declared = targets(urn, held, "reads") if held else []
        return sorted({*declared, *self.facts.linking("writes", urn)} - {urn, ""})

    async def _upstreams(self, urns: list[Urn]) -> None:
        facts = self.facts
        declared = self.stored.load([up for urn in urns for up in self.above(urn)], {"status"})
        await together([declared, self.find_writers(urns)])
        for urn in urns:
            above = self.above(urn)
            live = {
                u for u in above if is_live(u, facts.aspects.get(u)) or u in self.stored.refused
            }
            facts.upstreams[urn] = [up for up in above if up in live]
            lost = (up for up in above if up not in live and kind_of(up) is Kind.DATASET)
            facts.lost_upstreams[urn] = list(lost)
