"""Gathers the facts of one read from a live DataHub, in as few round trips as it can."""

import asyncio
from collections.abc import Awaitable, Collection, Iterable, Sequence
from itertools import chain

from core.catalog.datahub import products
from core.catalog.datahub.aspects import LINEAGE, NAME, Stored, is_known
from core.catalog.datahub.client import Unreachable, together
from core.catalog.datahub.links import OF_A_WRITER, Links
from core.catalog.datahub.server import Leads
from core.catalog.datahub.signals import Signals
from core.catalog.datahub.usage import read_usage
from core.catalog.protocol import CatalogError
from core.catalog.stored import history
from core.catalog.stored.entities import build
from core.catalog.stored.facts import Facts
from core.catalog.stored.naming import is_live, named_by, targets
from core.catalog.stored.slots import FIELDS, PART_OF, SCHEMA, SQL, left_out
from core.domain.entities import Entity, Part
from core.domain.urns import Kind, Urn, field_urn, kind_of

_MOST_LEADS = 50
_MOST_AHEAD = 12  # among more, some have twins still unknown, which would be a second call
_FEW = 4  # URNs that are worth a call each
_CHECKS_ASKED = 8  # tables, where the server has too many tests to list them all
_HOLD_NO_PRODUCT = (Kind.USER, Kind.GROUP, Kind.TAG, Kind.TERM, Kind.DOMAIN, Kind.INCIDENT)


class Reading:
    def __init__(self, stored: Stored, parts: Collection[Part], now: int) -> None:
        self.stored, self.server = stored, stored.server
        self.facts = Facts(frozenset(parts) - {Part.CARD}, stored.aspects, ingested=stored.ingested)
        self.links = Links(stored, self.facts)
        self.slots = FIELDS.keys() - left_out(parts)
        self.slots |= LINEAGE if Part.UPSTREAMS in parts else set()
        # Usage asset by asset is dear. An investigation's reads spend their calls on evidence.
        self.may_ask_usage = Part.HISTORY not in parts
        self._now = now

    async def entities(self, urns: Sequence[Urn], budget: int | None = None) -> dict[Urn, Entity]:
        facts, stored = self.facts, self.stored
        await self.meet(urns)
        everyone = self._with_twins(urn for urn in urns if urn in facts.aspects)
        everyone = list(filter(is_known, everyone))
        loaded = asyncio.ensure_future(stored.load(everyone, self.slots))

        async def described() -> None:
            await loaded
            held = [urn for urn in everyone if urn in facts.aspects]
            more = (self._tried(part, held, self._stored(part, held)) for part in facts.parts)
            await together([stored.load(chain(*map(self._named, held)), NAME), *more])

        await together(
            [
                described(),
                self._usage(everyone),
                self._tried(Part.CARD, (), self._products(everyone)),
                *(
                    self._tried(part, everyone, self._indexed(part, everyone, budget, loaded))
                    for part in facts.parts
                ),
            ]
        )
        for urn in self._with_twins(urns):
            self._note_unread(urn)
            self._note_leads(urn)
        return await asyncio.to_thread(build, urns, facts)

    async def meet(self, urns: Sequence[Urn]) -> None:
        """Loads those that are new to this question, with what they led to the last time."""
        stored, leads = self.stored, self.server.leads
        new = [urn for urn in urns if not stored.has(urn, "siblings")]
        new += [twin for urn in new for twin in leads(urn).twins]
        above = {up for urn in new for up in leads(urn).above if Part.UPSTREAMS in self.facts.parts}
        jobs = sorted(urn for urn in above - {*new} if kind_of(urn) is Kind.JOB)
        named = above.union(*(leads(urn).named for urn in new + jobs)).difference(new, jobs)
        work = [
            stored.load(new, self.slots),
            stored.load(jobs, OF_A_WRITER),
            stored.load(sorted(named), NAME),
        ]
        if assets := _may_be_offered(new):  # these are kept, so they are seldom asked for
            kept = products.listed(self.server), read_usage(self.server, assets, self._now, False)
            work += [self._tried(Part.CARD, (), each) for each in kept]
        if new:
            likely = [*filter(is_known, dict.fromkeys([*self._with_twins(urns), *new]))]
            work += [self._tried(Part.CARD, (), self._ahead(p, likely)) for p in self.facts.parts]
        await together(work)

    async def _ahead(self, part: Part, urns: list[Urn]) -> None:
        """What the indexes name now is loaded in the next round trip, with the names."""
        match part:
            case Part.UPSTREAMS:
                await self.links.look_ahead("writes", _tables(urns))
            case _ if len(urns) > _MOST_AHEAD:
                pass
            case Part.QUERIES:
                await self.links.look_ahead("queries", _tables(urns))
            case Part.CHECKS if Part.SIGNALS not in self.facts.parts:
                await self.links.look_ahead("checks", _tables(urns))
            case Part.SIGNALS:
                await Signals(self.server, self.links, self.facts).look_ahead(urns)

    def _with_twins(self, urns: Iterable[Urn]) -> list[Urn]:
        return list(dict.fromkeys(each for urn in urns for each in (urn, *self.facts.twins(urn))))

    def _named(self, urn: Urn) -> Iterable[Urn]:
        return named_by(urn, self.facts.aspects[urn], Part.MEMBERS in self.facts.parts)

    def _note_leads(self, urn: Urn) -> None:
        if urn in self.facts.aspects:
            named = [*dict.fromkeys(self._named(urn)), *self.facts.linking("offers", urn)]
            is_walked = Part.UPSTREAMS in self.facts.parts
            above = self.above(urn) if is_walked else self.server.leads(urn).above
            self.server.note_leads(urn, Leads(self.facts.twins(urn), named[:_MOST_LEADS], above))

    def _note_unread(self, urn: Urn) -> None:
        unread, parts = self.facts.unread, self.facts.parts
        if urn in self.stored.refused:
            unread[urn] |= {Part.CARD, *parts}
        elif urn not in self.facts.aspects:
            unread.pop(urn, None)  # it does not exist
        for slot in self.slots & self.stored.misshapen.get(urn, set()):
            unread[urn] |= {PART_OF.get(slot, Part.CARD)} & {Part.CARD, *parts}
            unread[urn] |= parts & {Part.UPSTREAMS} if slot in LINEAGE else set()
        if Part.CHECKS in parts and Part.SIGNALS in unread.get(urn, ()):
            unread[urn].add(Part.CHECKS)

    async def _usage(self, urns: list[Urn]) -> None:
        is_new = len(urns) <= _FEW or not self.stored.weighed.issuperset(urns)
        if may_ask_each := is_new and self.may_ask_usage:
            self.stored.weighed.update(urns)
        self.facts.usage = await read_usage(self.server, urns, self._now, may_ask_each)

    async def _tried(self, part: Part, urns: Iterable[Urn], work: Awaitable[object]) -> None:
        """A failure costs that part alone."""
        try:
            await work
        except Unreachable:
            raise
        except CatalogError:
            for urn in urns:
                self.facts.unread[urn].add(part)

    async def _stored(self, part: Part, urns: list[Urn]) -> None:
        """What their own aspects lead to."""
        facts, tables = self.facts, _tables(urns)
        match part:
            case Part.SCHEMA:
                await self._documented_columns(tables)
            case Part.UPSTREAMS:
                await self._upstreams(urns)
            case Part.SIGNALS:
                await Signals(self.server, self.links, facts).incidents(urns)
            case Part.HISTORY:
                found = await together(
                    self.stored.versions(history.with_history(tables, a, facts), a, self._now)
                    for a in (SCHEMA, SQL)
                )
                facts.versions = dict(zip((SCHEMA, SQL), found, strict=True))

    async def _indexed(
        self, part: Part, urns: list[Urn], budget: int | None, loaded: Awaitable[None]
    ) -> None:
        """What only the indexes know of them."""
        links, tables = self.links, _tables(urns)
        match part:
            case Part.UPSTREAMS:
                await self.find_writers(urns)
            case Part.CHECKS if Part.SIGNALS not in self.facts.parts:
                await links.sweep("checks", tables)
                await links.ask_each("checks", tables[:_CHECKS_ASKED], part)
                for urn in links.unknown("checks", tables):
                    self.facts.unread[urn].add(part)
            case Part.SIGNALS:
                signals = Signals(self.server, links, self.facts)
                await signals.in_bulk(urns)
                await loaded
                await signals.by_asset(self._assets(urns), budget)
            case Part.DOCUMENTS if await self.server.has_documents():
                urns = [urn for urn in urns if kind_of(urn) is not Kind.INCIDENT]  # fails a batch
                # Only the graph has the documents that are kept out of search.
                if len(urns) <= _FEW:
                    await links.ask_each("describes", urns, part)
                await links.search("describes", urns)
            case Part.QUERIES:
                await links.search("queries", tables)
            case Part.MEMBERS:
                wholes = [urn for urn in urns if kind_of(urn) in (Kind.GROUP, Kind.FLOW)]
                await links.ask_each("joins", wholes, part)

    def _assets(self, urns: list[Urn]) -> list[list[Urn]]:
        left, assets = {urn for urn in urns if urn in self.facts.aspects}, []
        for urn in urns:
            if urn in left:
                assets.append([each for each in self._with_twins([urn]) if each in left])
                left.difference_update(assets[-1])
        return assets

    async def _products(self, urns: list[Urn]) -> None:
        if urns := _may_be_offered(urns):
            await self.links.take("offers", urns, await products.by_asset(self.stored))
            await self.links.sweep("offers", urns)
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
        tables = _tables(urns)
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


def _tables(urns: Iterable[Urn]) -> list[Urn]:
    return [urn for urn in urns if kind_of(urn) is Kind.DATASET and is_known(urn)]


def _may_be_offered(urns: Iterable[Urn]) -> list[Urn]:
    return [urn for urn in urns if is_known(urn) and kind_of(urn) not in _HOLD_NO_PRODUCT]
