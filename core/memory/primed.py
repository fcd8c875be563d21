"""A catalogue that does not read again what one turn has read."""

from collections.abc import Collection, Sequence
from datetime import datetime

from core.catalog.protocol import Catalog
from core.domain.entities import Entity, Part
from core.domain.urns import Urn
from core.health.examination import EVIDENCE_PARTS


class PrimedCatalog:
    """Serves `get` from what this turn has already read, and passes every other call on."""

    def __init__(self, inner: Catalog) -> None:
        self.inner = inner
        self.entities: dict[Urn, Entity] = {}  # read with EVIDENCE_PARTS
        self.search = inner.search
        self.lineage = inner.lineage
        self.write = inner.write
        self.has_documents = inner.has_documents

    @property
    def as_of(self) -> datetime | None:
        return self.inner.as_of

    async def get(
        self, urns: Sequence[Urn], parts: Collection[Part] = (), budget: int | None = None
    ) -> dict[Urn, Entity]:
        held = self.entities if set(parts) <= set(EVIDENCE_PARTS) else {}
        missing = [urn for urn in urns if urn not in held]
        read = await self.inner.get(missing, parts, budget) if missing else {}
        return {urn: read.get(urn) or held[urn] for urn in urns}

    async def close(self) -> None:
        """The catalogue outlives the turn."""
