"""One DataHub: the way to it, and the little that is remembered of it between reads."""

from collections.abc import Hashable
from typing import Any

from core.catalog.datahub.client import GmsClient

_MOST_KEPT = 10_000


class Server:
    def __init__(self, client: GmsClient) -> None:
        self.client = client
        self._kept: dict[Hashable, tuple[float, Any]] = {}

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
        if (known := self.recall("documents")) is None:
            known = (await self.client.query("Features", {})).data.get("documents") is not None
            self.keep("documents", known, minutes=24 * 60 if known else 10)
        return bool(known)
