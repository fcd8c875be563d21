"""Gathers health signals: first whatever comes in bulk, then asset by asset within a budget."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from core.catalog.datahub import series
from core.catalog.datahub.client import together
from core.catalog.datahub.links import CALLS_A_REQUEST, Links
from core.catalog.datahub.server import Server
from core.catalog.stored.facts import Facts
from core.catalog.stored.signals import EVENTS_KEPT, OPERATIONS, RESULTS, RUNS, holders
from core.domain.entities import Part
from core.domain.urns import Kind, Urn, kind_of, platform_of

_ROLES = {RESULTS: "checks", RUNS: "runs"}  # these events belong to entities that link to an asset
_CHECKS_GUESSED = 3  # calls for a dataset whose tests are not yet listed
_RUNS_AFFORDED = 4  # of a dbt model, under a budget: the fewest that show a rhythm
_STEP = 3 * CALLS_A_REQUEST


@dataclass(frozen=True)
class Signals:
    server: Server
    links: Links
    facts: Facts

    async def by_asset(self, assets: Sequence[Sequence[Urn]], budget: int | None) -> None:
        """An asset is an entity with its twins, and is read whole or not at all."""
        left = math.inf if budget is None else budget
        step: list[Urn] = []
        for asset in assets:
            if budget is not None:
                self._keep_newest_runs(asset)
            if step and self._price([*step, *asset]) > min(left, _STEP):
                left, step = left - await self._one_by_one(step), []
            if asset is assets[0] or self._price([*step, *asset]) <= max(left, 0):
                step += asset
            else:
                self.facts.deferred.update(asset)
                for urn in asset:
                    self.facts.unread[urn].add(Part.SIGNALS)
        await self._one_by_one(step)

    async def in_bulk(self, urns: list[Urn]) -> None:
        events = self.facts.events

        async def page(aspect: str, wanted: list[Urn], also: Iterable[Urn] = ()) -> None:
            if len(wanted) == 1:  # a page would cost the same
                events[aspect] |= await series.ask_each(self.server, aspect, wanted)
            else:
                events[aspect] |= await series.sweep(self.server, aspect, wanted, also)

        async def sweep(aspect: str) -> None:
            named: list[Urn] = []
            if role := _ROLES.get(aspect):
                # The events of what the index names are read while that is being confirmed.
                named = await self.links.look_ahead(role, own := _linked(role, urns))
                confirm = self.links.sweep if aspect == RESULTS else self.links.search
                await together([confirm(role, own), page(aspect, named)])
            rest = {*self._lacking(aspect, urns)}.difference(named)
            await page(aspect, sorted(rest), holders(aspect, urns, self.facts))

        await together(map(sweep, EVENTS_KEPT))

    async def look_ahead(self, urns: list[Urn]) -> None:
        await together(self.links.look_ahead(r, _linked(r, urns)) for r in _ROLES.values())

    async def incidents(self, urns: list[Urn]) -> None:
        """Of loaded assets, from a list that DataHub keeps on each. GraphQL's search cannot give
        them: it fails on a hit that is an incident."""
        summaries = {urn: self.facts.aspects[urn].incidents_summary for urn in urns}
        listed = {
            urn: [
                each.urn for each in held.active_incident_details + held.resolved_incident_details
            ]
            for urn, held in summaries.items()
        }
        await self.links.take("affects", urns, listed)

    async def _one_by_one(self, urns: list[Urn]) -> int:
        """Returns the calls that it took."""

        async def ask(aspect: str) -> int:
            unlisted = self._unlisted(urns) if aspect == RESULTS else []
            await self.links.ask_each("checks", unlisted, Part.SIGNALS)
            wanted = self._lacking(aspect, urns)
            self.facts.events[aspect] |= await series.ask_each(self.server, aspect, wanted)
            for urn in urns:
                if self._lacking(aspect, [urn]):
                    self.facts.unread[urn].add(Part.SIGNALS)
            return len(unlisted) + sum(series.price(aspect, urn) for urn in wanted)

        return sum(await together(map(ask, EVENTS_KEPT)))

    def _price(self, urns: Sequence[Urn]) -> int:
        events = (series.price(a, urn) for a in EVENTS_KEPT for urn in self._lacking(a, urns))
        return sum(events) + _CHECKS_GUESSED * len(self._unlisted(urns))

    def _unlisted(self, urns: Sequence[Urn]) -> list[Urn]:
        return self.links.unknown("checks", dict.fromkeys(_of(urns, Kind.DATASET)))

    def _lacking(self, aspect: str, urns: Sequence[Urn]) -> list[Urn]:
        facts, found = self.facts, dict.fromkeys(holders(aspect, urns, self.facts))
        lacking = [urn for urn in found if urn not in facts.events[aspect]]
        if aspect == OPERATIONS:  # dbt's connector writes none
            return [urn for urn in lacking if platform_of(urn) != "dbt" or not facts.twins(urn)]
        return lacking

    def _keep_newest_runs(self, asset: Sequence[Urn]) -> None:
        for urn in _of(asset, Kind.DATASET):
            if self._lacking(RUNS, [urn]):
                del self.facts.linking("runs", urn)[_RUNS_AFFORDED:]


def _linked(role: str, urns: Sequence[Urn]) -> list[Urn]:
    return _of(urns, Kind.DATASET, Kind.JOB) if role == "runs" else _of(urns, Kind.DATASET)


def _of(urns: Sequence[Urn], *kinds: Kind) -> list[Urn]:
    return [urn for urn in urns if kind_of(urn) in kinds]
