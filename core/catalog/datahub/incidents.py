"""Incidents at a URN that the bot chooses, for a token that may not choose one.

OpenAPI writes an incident at any URN, but the Editor role may not use it. GraphQL's `raiseIncident`
picks a URN at random, so the chosen one goes into the description, and is found there.
"""

from core.catalog.datahub.nodes import items, text
from core.catalog.datahub.server import Server
from core.catalog.protocol import CatalogError, CatalogRefusal
from core.domain.urns import Urn, id_of
from core.domain.writes import RaiseIncident

_INDEX_LAG = 10  # seconds; by default a write shows in search within four
_MINUTES_KEPT = 24 * 60
# An incident's text is not indexed, and GraphQL's search fails on a hit that is an incident.
NEWEST_INCIDENTS = (
    "/openapi/v3/entity/incident"
    "?aspects=incidentInfo&sort=created&sortOrder=DESCENDING&count=1000&skipCache=true"
)


class Incidents:
    def __init__(self, server: Server) -> None:
        self._server = server
        # Until then the index may lack an incident that was sent, perhaps before a restart.
        self._settled = server.client.limits.clock() + _INDEX_LAG

    async def stand_in(self, urn: Urn) -> Urn | None:
        """The incident that was raised in place of this one."""
        if not (known := self._server.recall(("incident", urn))):
            marked = [
                each["urn"]
                for each in items(await self._server.client.read(NEWEST_INCIDENTS), "entities")
                if text(each, "incidentInfo", "value", "description").endswith(_marker(urn))
            ]
            if marked:
                known = marked[-1]
                self._server.keep(("incident", urn), known, _MINUTES_KEPT)
        return str(known) if known else None

    async def raise_once(self, change: RaiseIncident) -> None:
        if await self._was_raised(change.urn):
            return
        client, marked = self._server.client, f"{change.description}\n\n{_marker(change.urn)}"
        asked = {"type": "OPERATIONAL", "title": change.title, "description": marked}
        try:
            asked |= {"resourceUrn": change.asset}
            asked |= {"priority": change.priority.upper()} if change.priority else {}
            reply = await client.mutate("RaiseIncident", {"input": asked}, may_repeat=False)
        except CatalogRefusal:
            raise
        except CatalogError:  # it may have arrived
            self._settled = client.limits.clock() + _INDEX_LAG
            if not await self._was_raised(change.urn):
                raise
        else:
            self._server.keep(("incident", change.urn), reply["raiseIncident"], _MINUTES_KEPT)

    async def _was_raised(self, urn: Urn) -> bool:
        limits = self._server.client.limits
        if (wait := self._settled - limits.clock()) > 0:
            await limits.sleep(wait)
        return bool(await self.stand_in(urn))


def _marker(urn: Urn) -> str:
    return f"Reference: {id_of(urn)}"
