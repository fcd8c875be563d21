"""What Mycelium asks of a catalogue. Every read is a batch."""

import re
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Protocol

from core.domain.entities import Direction, Entity, Hits, Lineage, Part, Query
from core.domain.errors import MyceliumError
from core.domain.urns import Urn
from core.domain.writes import Write

MAX_LINEAGE_NODES = 5000  # in each direction


class CatalogError(MyceliumError):
    """The catalogue could not be read or written; trying again later may help."""

    @property
    def summary(self) -> str:
        """Its kind and HTTP status alone, which name nothing of the site's."""
        status = re.search(r"\(HTTP \d{3}\)", str(self))
        return f"{type(self).__name__.strip('_')} {status[0] if status else ''}".strip()


class CatalogRefusal(CatalogError):
    """The token, a privilege or the request is at fault; trying again will not help."""


class WriteConflict(CatalogRefusal):
    """Someone else changed the target first."""


class Catalog(Protocol):
    @property
    def as_of(self) -> datetime | None:
        """A snapshot's "now"; None for a live server, unless a time is pinned."""

    async def search(self, queries: Sequence[Query], parts: Collection[Part] = ()) -> list[Hits]:
        """One `Hits` for each query. Deleted entities and unpublished documents never match."""

    async def get(
        self, urns: Sequence[Urn], parts: Collection[Part] = (), budget: int | None = None
    ) -> dict[Urn, Entity]:
        """An entry for every URN; an unknown or malformed one has `exists=False`.

        `budget` is the index calls that may go on signals that DataHub serves one entity at a
        time. It is spent in the order of `urns`, on the first at least; the rest are `is_deferred`.
        """

    async def lineage(
        self,
        urns: Sequence[Urn],
        directions: Collection[Direction],
        parts: Collection[Part] = (),
        limit: int = MAX_LINEAGE_NODES,
    ) -> Lineage:
        """Walks any number of hops from all the URNs."""

    async def write(self, change: Write) -> None: ...

    async def has_documents(self) -> bool:
        """False before DataHub 1.4."""

    async def close(self) -> None: ...
