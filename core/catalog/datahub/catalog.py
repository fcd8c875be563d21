"""A live DataHub. Its indexes give URNs and events; everything else is stored aspects."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime

from core.catalog.datahub.aspects import Stored
from core.catalog.datahub.client import GmsClient, Limits, together
from core.catalog.datahub.finding import matching
from core.catalog.datahub.incidents import Incidents
from core.catalog.datahub.reading import Reading
from core.catalog.datahub.server import Server
from core.catalog.datahub.walks import read_lineage
from core.catalog.datahub.writing import Writer
from core.catalog.load import is_background
from core.catalog.notes import notes
from core.catalog.protocol import MAX_LINEAGE_NODES
from core.domain.clock import system_clock, to_millis
from core.domain.entities import Direction, Entity, Hits, Lineage, Part, Query
from core.domain.urns import Kind, Urn, is_urn, kind_of
from core.domain.writes import Write

# A search for a name has many hits, and only one is meant. That one is read again if need be.
_NAME_BUDGET = 8
_SEARCH_BUDGET = 200  # for any other that somebody is waiting for
_FRESH_SECONDS = 10  # for which a question does not read the same aspect again


class DataHubCatalog:
    def __init__(
        self, url: str, token: str = "", limits: Limits | None = None, as_of: datetime | None = None
    ) -> None:
        self.as_of = as_of
        self.client = GmsClient(url, token, limits or Limits())
        self._server = Server(self.client)
        self._incidents = Incidents(self._server)
        self._writer = Writer(self.client, self, self._incidents)

    async def search(self, queries: Sequence[Query], parts: Collection[Part] = ()) -> list[Hits]:
        reading = self._reading(parts)
        found = await together(matching(reading, query) for query in queries)
        is_by_name = all((query.names or query.ids) and not query.failing for query in queries)
        everyone = [urn for urns, _ in found for urn in urns]
        budget = _NAME_BUDGET if is_by_name else None if is_background() else _SEARCH_BUDGET
        entities = await reading.entities(everyone, budget)
        hits = []
        for urns, total in found:
            listed = [entities[urn] for urn in dict.fromkeys(urns)]
            # The index lags behind deletions.
            live = tuple(e for e in listed if e.is_live and e.published)
            hits.append(Hits(live, total - (len(listed) - len(live))))
        return hits

    async def get(
        self, urns: Sequence[Urn], parts: Collection[Part] = (), budget: int | None = None
    ) -> dict[Urn, Entity]:
        entities = await self._reading(parts).entities(urns, budget)
        for urn in [u for u in entities if kind_of(u) is Kind.INCIDENT and is_urn(u)]:
            if not entities[urn].exists and (other := await self._incidents.stand_in(urn)):
                entities[urn] = replace(
                    (await self._reading(parts).entities([other]))[other], urn=urn
                )
        return entities

    async def lineage(
        self,
        urns: Sequence[Urn],
        directions: Collection[Direction],
        parts: Collection[Part] = (),
        limit: int = MAX_LINEAGE_NODES,
    ) -> Lineage:
        return await read_lineage(self._reading({*parts, Part.UPSTREAMS}), urns, directions, limit)

    async def write(self, change: Write) -> None:
        await self._writer.write(change)

    async def has_documents(self) -> bool:
        return await self._server.has_documents()

    async def close(self) -> None:
        await self.client.close()

    def _reading(self, parts: Collection[Part] = ()) -> Reading:
        kept = notes()
        stored = kept.get(self)
        if not stored or self.client.limits.clock() - stored.started > _FRESH_SECONDS:
            stored = kept[self] = Stored(self._server)
        return Reading(stored, parts, to_millis(self.as_of or system_clock()))
