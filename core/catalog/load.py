"""Bounds the work that all of the bot's requests together have in hand at a server."""

import asyncio
import heapq
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from itertools import count

_BACKGROUND = ContextVar("background", default=False)


@contextmanager
def in_background() -> Iterator[None]:
    """Reads inside it wait for all others, since nobody is waiting for them."""
    token = _BACKGROUND.set(True)
    try:
        yield
    finally:
        _BACKGROUND.reset(token)


def is_background() -> bool:
    return _BACKGROUND.get()


class Gate:
    """Admits requests by their weight. Its width halves under strain, and grows back by one."""

    def __init__(self, most: int) -> None:
        self.width = self._most = most
        self._held = 0
        self._arrivals = count()
        self._waiting: list[tuple[bool, int, int, asyncio.Future[None]]] = []

    @asynccontextmanager
    async def admitted(self, weight: int) -> AsyncIterator[None]:
        turn = asyncio.get_running_loop().create_future()
        # Taken in order by a server that cannot keep up, every request would wait out its deadline.
        place = next(self._arrivals) * (-1 if self.width == 1 < self._most else 1)
        heapq.heappush(self._waiting, (is_background(), place, weight, turn))
        self._admit()
        try:
            await turn
            yield
        finally:
            if not turn.cancelled():
                self._held -= weight
            self._admit()

    def note(self, is_strained: bool) -> None:
        self.width = max(1, self.width // 2) if is_strained else min(self._most, self.width + 1)

    def _admit(self) -> None:
        while self._waiting:
            is_last, _, weight, turn = self._waiting[0]
            if not turn.cancelled():
                # Background work, and a request that is wider than the gate, need an idle server.
                if self._held and (is_last or self._held + weight > self.width):
                    return
                self._held += weight
                turn.set_result(None)
            heapq.heappop(self._waiting)
