"""Mycelium's public Python API."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Protocol

from blocks.payload import to_payload
from bot.settings import Settings, SettingsError, load_settings
from bot.wiring import open_services
from core.domain.conversation import Question
from core.domain.errors import MyceliumError

__all__ = ["MyceliumError", "connect"]


class _Ask(Protocol):
    async def __call__(
        self, text: str = "", *, subject: str | None = None, triage: bool = False
    ) -> dict[str, Any]: ...


@asynccontextmanager
async def connect(**settings: Any) -> AsyncIterator[_Ask]:
    """Yields a function that answers as `POST /api/ask` does.

    async with connect(mycelium_catalog="sample") as ask:
        print((await ask("who owns fct_trips?"))["text"])
    """
    if unknown := settings.keys() - Settings.model_fields.keys():
        raise SettingsError(f"There is no setting {min(unknown)}. See docs/configuration.md.")
    async with open_services(load_settings(**settings)) as services:

        async def ask(
            text: str = "", *, subject: str | None = None, triage: bool = False
        ) -> dict[str, Any]:
            question = Question(text, subject=subject, investigate=triage)
            return to_payload(await services.assistant.ask(question))

        yield ask
