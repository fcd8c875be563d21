"""Incidents at a URN that the bot chooses, for a token that may not choose one.

OpenAPI writes an incident at any URN, but the Editor role may not use it. GraphQL's `raiseIncident`
picks a URN at random, so the chosen one goes into the description, and is found there.
"""

from collections.abc import Callable

from core.catalog.datahub.client import Json
from core.catalog.datahub.finding import described
from core.catalog.datahub.reading import Reading
from core.catalog.datahub.search import LACKING, NEWEST, rule
from core.catalog.datahub.server import Server
from core.catalog.protocol import CatalogError, CatalogRefusal
from core.domain.urns import Urn, id_of
from core.domain.writes import RaiseIncident

_INDEX_LAG = 10  # seconds; by default a write shows in search within four
_MINUTES_KEPT = 24 * 60
_TYPE = "OPERATIONAL"


class Incidents:
    def __init__(self, server: Server, reading: Callable[[], Reading]) -> None:
        self._server = server
        self._reading = reading
        # Until then the index may lack an incident that was sent, perhaps before a restart.
        self._settled = server.client.limits.clock() + _INDEX_LAG

    async def stand_in(self, urn: Urn) -> Urn | None:
        """The incident that was raised in place of this one."""
        if not (known := self._server.recall(("incident", urn))):
            either = _may_hold(_marker(urn))
            found = await described(self._reading(), "INCIDENT", either, order=[NEWEST])
            marked = (u for u in found if found[u].info.description.endswith(_marker(urn)))
            if known := min(marked, key=lambda u: found[u].info.created.time, default=None):
                self._server.keep(("incident", urn), known, _MINUTES_KEPT)
        return str(known) if known else None

    async def raise_once(self, change: RaiseIncident) -> None:
        if await self._was_raised(change.urn):
            return
        client, text = self._server.client, f"{change.description}\n\n{_marker(change.urn)}"
        asked = {"type": _TYPE, "title": change.title, "description": text}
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


def _may_hold(marker: str) -> list[list[Json]]:
    """Where a server does not index an incident's text, every one of our type is a candidate."""
    unindexed = [*rule("type", "EQUAL", [_TYPE]), LACKING["description"]]
    return [rule("description", "CONTAIN", [marker]), unindexed]


def _marker(urn: Urn) -> str:
    return f"Reference: {id_of(urn)}"
