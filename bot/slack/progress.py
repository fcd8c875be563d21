"""While a slow answer is made: its turn among other slow work, and the line that says so."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from typing import Self

from bot.worker import step_aside
from core.domain.conversation import Question

PROGRESS_AFTER_SECONDS = 1.0
PRIVATE_PROGRESS_AFTER_SECONDS = 8.0  # Slack lets nothing take such a line's place
UPDATE_SECONDS = 4.0  # all progress messages share Slack's 50 updates a minute


class Progress:
    def __init__(
        self, post: Callable[[str], Awaitable[bool]], is_private: bool, slow_work: asyncio.Semaphore
    ) -> None:
        """`post` shows a line, and says whether it could."""
        self._post, self._is_private, self._slow_work = post, is_private, slow_work
        wait = PRIVATE_PROGRESS_AFTER_SECONDS if is_private else PROGRESS_AFTER_SECONDS
        self._due = time.monotonic() + wait
        self._doing = "Looking into it…"
        self._answered = asyncio.Event()
        self._held = AsyncExitStack()
        self._showing: asyncio.Task[None] | None = None

    def following(self, question: Question) -> Question:
        return replace(question, on_slow_work=self._on_slow_work, on_progress=self._on_progress)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._answered.set()
        await self._held.aclose()
        if self._showing:
            await self._showing  # never cancelled: a post that is cut off may land all the same

    async def _on_slow_work(self) -> None:
        if not self._showing:
            self._begin()
            await self._held.enter_async_context(self._slow_work)

    async def _on_progress(self, doing: str) -> None:
        self._doing = doing
        await self._held.aclose()  # waiting for a model keeps no investigation waiting
        if not self._showing:
            self._begin()

    def _begin(self) -> None:
        step_aside()
        self._showing = asyncio.create_task(self._show())

    async def _show(self) -> None:
        if not await self._is_still_working(self._due - time.monotonic()):
            return
        is_shown = await self._post(said := self._doing)
        while is_shown and not self._is_private and await self._is_still_working(UPDATE_SECONDS):
            if self._doing != said:
                await self._post(said := self._doing)

    async def _is_still_working(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._answered.wait(), seconds)
        return not self._answered.is_set()
