"""One DataHub: the way to it, and the little that is remembered of it between reads."""

import re
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from core.catalog.datahub.client import GmsClient, Json
from core.catalog.datahub.nodes import text
from core.domain.urns import Urn

_MOST_KEPT = 10_000
_FILTERS_EDGES = (1, 6)  # the CLI's 1.5.0.x tags have the route, but the server's are patches only


class Leads(NamedTuple):
    """The URNs that an entity led to when it was last read. They say what to ask for in the same
    round trip, and are never taken for facts."""

    twins: Sequence[Urn] = ()
    named: Sequence[Urn] = ()
    above: Sequence[Urn] = ()


class Server:
    def __init__(self, client: GmsClient) -> None:
        self.client = client
        self._kept: dict[Hashable, tuple[float, Any]] = {}
        self._leads: dict[Urn, Leads] = {}  # the oldest first

    def leads(self, urn: Urn) -> Leads:
        return self._leads.get(urn) or Leads()

    def note_leads(self, urn: Urn, leads: Leads) -> None:
        self._leads.pop(urn, None)
        self._leads[urn] = leads
        if len(self._leads) > _MOST_KEPT:
            del self._leads[next(iter(self._leads))]

    def recall(self, key: Hashable) -> Any:
        """None once it has expired."""
        until, value = self._kept.get(key, (0, None))
        return value if self.client.limits.clock() < until else None

    def keep(self, key: Hashable, value: Any, minutes: float) -> None:
        if len(self._kept) >= _MOST_KEPT:
            self._kept.clear()
        self._kept[key] = self.client.limits.clock() + 60 * minutes, value

    def may_hold(self, listing: str, rows: int) -> bool:
        """False where a whole series or edge type was lately found to be longer than this."""
        return rows > (self.recall(("length", listing)) or 0)

    def note_longer(self, listing: str, rows: int) -> None:
        self.keep(("length", listing), rows, minutes=30)

    async def has_documents(self) -> bool:
        return (await self._features()).get("documents") is not None

    async def filters_edges(self) -> bool:
        """An older server answers that route with HTTP 500, which would pass for strain."""
        release = text(await self._features(), "appConfig", "appVersion")
        return tuple(map(int, re.findall(r"\d+", release)[:4])) >= _FILTERS_EDGES

    async def _features(self) -> Json:
        features: Json | None = self.recall("features")
        if features is None:
            features = (await self.client.query("Features", {})).data
            self.keep("features", features, minutes=24 * 60 if features.get("documents") else 10)
        return features
