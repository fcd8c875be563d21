"""How hard one of OpenAI's models is asked to reason. Its name is only a guide to that."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import openai

T = TypeVar("T")


@dataclass
class Effort:
    options: dict[str, Any]

    async def send(self, call: Callable[[dict[str, Any]], Awaitable[T]]) -> T:
        """Once the model has refused these options, it is left to its own default."""
        options = self.options
        try:
            return await call(options)
        except openai.BadRequestError as error:
            if not options or "reasoning" not in (error.param or error.message):
                raise
        self.options = {}
        return await call({})
