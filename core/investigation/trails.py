"""Pheromone on the lineage edges that have led to causes. Its decay is worked out on reading."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from core.domain.clock import from_millis, to_millis
from core.domain.urns import Urn
from core.investigation import tuning
from core.store.database import Database, Row, Transaction

# After this long even the strongest trail is gone.
_LIFETIME = tuning.HALF_LIFE * math.log2(tuning.MAX_PHEROMONE / tuning.MIN_PHEROMONE)


@dataclass(frozen=True, slots=True)
class Trail:
    upstream: Urn
    downstream: Urn
    weight: float


@dataclass(frozen=True)
class Trails:
    db: Database

    async def reinforce(self, path: Sequence[Urn], now: datetime, confirmed: bool = False) -> None:
        """`path` runs from the origin to the subject; the origin's end gets the most."""
        deposit = tuning.DEPOSIT * (tuning.CONFIRMED if confirmed else 1)
        await self._change(path, now, lambda old, hop: old + deposit * tuning.DEPOSIT_FADE**hop)

    async def weaken(self, path: Sequence[Urn], now: datetime) -> None:
        await self._change(path, now, lambda old, _: old * tuning.WEAKENED)

    async def weights(self, now: datetime) -> dict[tuple[Urn, Urn], float]:
        """By (upstream, downstream)."""
        rows = await self.db.all(
            "SELECT * FROM trails ORDER BY laid_at DESC LIMIT ?", [tuning.TRAILS_READ]
        )
        left = {(row["upstream"], row["downstream"]): _left(row, now) for row in rows}
        return {edge: weight for edge, weight in left.items() if weight >= tuning.MIN_PHEROMONE}

    async def hottest(self, now: datetime, limit: int) -> list[Trail]:
        trails = [Trail(*edge, weight) for edge, weight in (await self.weights(now)).items()]
        return sorted(trails, key=lambda t: (-t.weight, t.upstream, t.downstream))[:limit]

    async def _change(
        self, path: Sequence[Urn], now: datetime, change: Callable[[float, int], float]
    ) -> None:
        def work(tx: Transaction) -> None:
            tx.lock("trails")
            tx.execute("DELETE FROM trails WHERE laid_at < ?", [to_millis(now - _LIFETIME)])
            for hop, edge in enumerate(pairwise(path)):
                rows = tx.all("SELECT * FROM trails WHERE upstream = ? AND downstream = ?", edge)
                weight = change(_left(rows[0], now) if rows else 0, hop)
                tx.execute(
                    "INSERT INTO trails (upstream, downstream, weight, laid_at) VALUES (?, ?, ?, ?)"
                    " ON CONFLICT (upstream, downstream) DO UPDATE"
                    " SET weight = excluded.weight, laid_at = excluded.laid_at",
                    [*edge, min(weight, tuning.MAX_PHEROMONE), to_millis(now)],
                )

        if len(path) > 1:
            await self.db.transaction(work)


def _left(row: Row, now: datetime) -> float:
    half_lives = max(0, (now - from_millis(row["laid_at"])) / tuning.HALF_LIFE)
    return float(row["weight"] * 0.5**half_lives)
