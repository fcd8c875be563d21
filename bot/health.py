"""Why the bot cannot answer, if it cannot. Anyone may read this, so it names no host or path."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from bot.slack.api import SlackApi, SlackError
from core.store.database import Database, StoreError

_DATABASE_SECONDS = 2
_WATCH_SECONDS: float = 60
log = logging.getLogger(__name__)


@dataclass
class Health:
    """DataHub and the model are left out: without them the bot still answers, and says so."""

    db: Database
    api: SlackApi
    is_socket_up: Callable[[], Awaitable[bool]] | None = None  # None with HTTP events

    async def problems(self) -> list[str]:
        found = []
        if self.api.token_refusal:
            found.append(self.api.token_refusal)
        if self.is_socket_up and not await self.is_socket_up():
            found.append("Socket Mode is not connected. Check the network and SLACK_APP_TOKEN.")
        try:
            async with asyncio.timeout(_DATABASE_SECONDS):
                await self.db.all("SELECT 1")
        except (StoreError, TimeoutError):
            found.append("The database does not answer. The log has the details.")
        return found

    async def keep_watch(self) -> None:
        """Tries the token, so that its loss and its return are noticed while nobody is asking."""
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            with suppress(SlackError):
                await self.api.call("auth.test", patient=False)
            for problem in await self.problems():
                log.error("%s", problem)
