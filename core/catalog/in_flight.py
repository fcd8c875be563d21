"""Identical reads that overlap share one call, so that a storm costs little more than one alert."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class InFlight:
    def __init__(self) -> None:
        self._joinable: dict[Hashable, asyncio.Task[Any]] = {}
        self._running: set[asyncio.Task[Any]] = set()

    async def share(self, key: Hashable, read: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Every caller gets the same object, so none may change it."""
        task: asyncio.Task[T] | None = self._joinable.get(key)
        if task is None:
            task = self._joinable[key] = asyncio.create_task(read())
            self._running.add(task)
            task.add_done_callback(lambda done: self._finished(key, done))
        return await asyncio.shield(task)

    def note_write(self) -> None:
        """Stops later reads from joining those under way, which may not show the write."""
        self._joinable.clear()

    async def cancel(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _finished(self, key: Hashable, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if self._joinable.get(key) is task:
            self._joinable.pop(key, None)
        if not task.cancelled():
            task.exception()  # or asyncio logs it when every caller has gone
