"""Slack's assistant pane: the bot's direct messages, with suggested prompts and a status line."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from cachetools import TTLCache

from bot.slack.api import Json, SlackApi, SlackError, SlackRefusal
from bot.slack.requests import Kind, Place, Request
from bot.suggestions import suggest
from core.assistant import Assistant
from core.domain.thread import ThreadContext

_PROMPTS = 4  # Slack's limit
log = logging.getLogger(__name__)


class Pane:
    def __init__(self, api: SlackApi, assistant: Assistant) -> None:
        self._api, self._assistant, self._threads = api, assistant, assistant.threads
        self._kept: TTLCache[str, list[str]] = TTLCache(
            1, 3600, lambda: assistant.clock().timestamp()
        )

    async def greet(self, place: Place) -> None:
        """Slack takes prompts only where the app has a pane, which is how that is found out."""
        if (questions := self._kept.get("")) is None:
            questions = self._kept[""] = await suggest(self._assistant.catalog)
        prompts = [{"title": text, "message": text} for text in questions[:_PROMPTS]]
        try:
            await self._api.call(
                "assistant.threads.setSuggestedPrompts", channel_id=place.channel, prompts=prompts
            )
        except SlackRefusal as error:
            log.debug("There is no assistant pane: %s", error)
        else:
            await self._threads.save(_mark(place), ThreadContext(), self._assistant.clock())

    async def placed(self, request: Request) -> Request:
        """In the pane each question begins a thread, since only a thread has a status line."""
        place = request.place
        if request.kind is not Kind.MESSAGE or not place.is_direct or place.thread_ts:
            return request
        is_pane = await self._threads.load(_mark(place)) is not None
        return replace(request, place=Place(place.channel, request.ts)) if is_pane else request

    @asynccontextmanager
    async def continuing(self, request: Request) -> AsyncIterator[None]:
        """A new thread in the pane goes on from the last, so that "and who owns it?" works."""
        thread, whole = request.place, Place(request.place.channel)
        is_ours = thread.is_direct and thread.thread_ts and request.kind is Kind.MESSAGE
        if is_ours and not request.is_in_thread:
            await self._copy(whole, thread)
        try:
            yield
        finally:
            await self.show_status(thread, "active")  # no message clears it
        if is_ours:
            await self._copy(thread, whole)

    async def _copy(self, source: Place, target: Place) -> None:
        if context := await self._threads.load(source.key):
            await self._threads.save(target.key, context, self._assistant.clock())

    async def show_status(self, place: Place, status: str = "processing") -> bool:
        """False where there is no line to show it on."""
        if not (place.is_direct and place.thread_ts and await self._threads.load(_mark(place))):
            return False
        args: Json = {"channel_id": place.channel, "thread_ts": place.thread_ts, "status": status}
        try:
            await self._api.call("agents.sessions.setStatus", **args)
        except SlackError as error:
            log.warning("The status line failed: %s", error)
            return False
        return True


def _mark(place: Place) -> str:
    return f"{place.channel}#pane"
