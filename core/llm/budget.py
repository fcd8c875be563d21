"""A daily limit on model calls, counted in the store so that replicas and restarts share it."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.domain.clock import Clock
from core.llm.protocol import Model, ModelError, Reply, Shape, Tool
from core.store.database import Database


@dataclass(frozen=True)
class BudgetedModel:
    inner: Model
    db: Database
    daily_calls: int
    clock: Clock

    @property
    def name(self) -> str:
        return self.inner.name

    async def complete(self, system: str, prompt: str, tools: Sequence[Tool] = ()) -> Reply:
        await self._spend()
        return await self.inner.complete(system, prompt, tools)

    async def structured(self, system: str, prompt: str, shape: type[Shape]) -> Shape:
        await self._spend()
        return await self.inner.structured(system, prompt, shape)

    async def close(self) -> None:
        await self.inner.close()

    async def _spend(self) -> None:
        granted = self.daily_calls > 0 and await self.db.execute(
            "INSERT INTO model_calls (day, calls) VALUES (?, 1) ON CONFLICT (day)"
            " DO UPDATE SET calls = model_calls.calls + 1 WHERE model_calls.calls < ?",
            [self.clock().date().isoformat(), self.daily_calls],
        )
        if not granted:
            raise ModelError(
                f"Today's {self.daily_calls:,} model calls are spent. They renew at 00:00 UTC, "
                "and MYCELIUM_LLM_DAILY_CALLS sets how many there are."
            )
