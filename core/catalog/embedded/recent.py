"""Reads that are repeated while the file is unchanged, as they are in an incident, cost nothing."""

import sqlite3
from collections.abc import Callable, Coroutine, Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from cachetools import TTLCache

from core.catalog.in_flight import InFlight

T = TypeVar("T")
_ENTITIES_KEPT, _SECONDS_KEPT = 500, 120


class RecentReads:
    def __init__(self, path: Path) -> None:
        self._path, self._in_flight = path, InFlight()
        self._watcher: sqlite3.Connection | None = None
        self.kept: TTLCache[Hashable, tuple[Any, int]] = TTLCache(
            _ENTITIES_KEPT, _SECONDS_KEPT, getsizeof=lambda entry: 1 + entry[1]
        )

    async def share(
        self, key: Hashable, read: Callable[[], Coroutine[Any, Any, T]], size: Callable[[T], int]
    ) -> T:
        """Every caller gets the same object, so none may change it. `size` counts its entities."""
        key = self._version(), key
        if entry := self.kept.get(key):
            found: T = entry[0]
            return found
        found = await self._in_flight.share(key, read)
        with suppress(ValueError):  # too large to keep
            self.kept[key] = found, size(found)
        return found

    async def close(self) -> None:
        await self._in_flight.cancel()
        self.kept.clear()
        if self._watcher:
            self._watcher.close()
            self._watcher = None

    def _version(self) -> Hashable:
        """Differs after a commit by any other connection, in any process. Never waits."""
        try:
            self._watcher = self._watcher or sqlite3.connect(self._path, 0, check_same_thread=False)
            return int(self._watcher.execute("PRAGMA data_version").fetchone()[0])
        except sqlite3.Error:
            return object()
