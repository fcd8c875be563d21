"""Wrappers that count one turn's catalogue requests and model calls."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from core.catalog.notes import keeping
from core.catalog.protocol import MAX_LINEAGE_NODES, Catalog
from core.domain.conversation import Cost
from core.domain.entities import Direction, Entity, Hits, Lineage, Part, Query
from core.domain.urns import Urn
from core.domain.writes import Write
from core.llm.protocol import Model, Reply, Shape, Tool, tokens_sent


@dataclass(frozen=True)
class MeteredCatalog:
    inner: Catalog
    cost: Cost
    # What this turn has read. None for a wrapper that outlives one turn.
    notes: dict[object, Any] | None = field(default_factory=dict, kw_only=True)

    @property
    def as_of(self) -> datetime | None:
        return self.inner.as_of

    async def search(self, queries: Sequence[Query], parts: Collection[Part] = ()) -> list[Hits]:
        self.cost.catalog_requests += 1
        with keeping(self.notes):
            return await self.inner.search(queries, parts)

    async def get(
        self, urns: Sequence[Urn], parts: Collection[Part] = (), budget: int | None = None
    ) -> dict[Urn, Entity]:
        if not urns:
            return {}
        self.cost.catalog_requests += 1
        with keeping(self.notes):
            return await self.inner.get(urns, parts, budget)

    async def lineage(
        self,
        urns: Sequence[Urn],
        directions: Collection[Direction],
        parts: Collection[Part] = (),
        limit: int = MAX_LINEAGE_NODES,
    ) -> Lineage:
        self.cost.catalog_requests += 1
        with keeping(self.notes):
            return await self.inner.lineage(urns, directions, parts, limit)

    async def write(self, change: Write) -> None:
        self.cost.catalog_requests += 1
        try:
            await self.inner.write(change)
        finally:
            if self.notes:
                self.notes.clear()

    async def has_documents(self) -> bool:
        return await self.inner.has_documents()

    async def close(self) -> None:
        """The catalogue outlives the turn."""


@dataclass(frozen=True)
class MeteredModel:
    inner: Model
    cost: Cost

    @property
    def name(self) -> str:
        return self.inner.name

    async def complete(self, system: str, prompt: str, tools: Sequence[Tool] = ()) -> Reply:
        self._count(estimate := tokens_sent(system, prompt, tools))
        reply = await self.inner.complete(system, prompt, tools)
        self.cost.context_tokens += (reply.input_tokens or estimate) - estimate
        return reply

    async def structured(self, system: str, prompt: str, shape: type[Shape]) -> Shape:
        self._count(tokens_sent(system, prompt))
        return await self.inner.structured(system, prompt, shape)

    async def close(self) -> None:
        """The model outlives the turn."""

    def _count(self, tokens: int) -> None:
        self.cost.model_calls += 1
        self.cost.context_tokens += tokens
