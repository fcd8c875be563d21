"""Chooses a provider. Its SDK takes seconds to import, so that waits for the first call."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from core.llm.openai_names import needs_responses
from core.llm.protocol import Model, Reply, Shape, Tool

_SMALL_MODELS = {
    "anthropic": "claude-haiku-5-5",
    "openai": "gpt-6-luna",
    "deepseek": "deepseek-flash",
}


def connect(
    provider: str, key: str, model: str = "", base_url: str = "", seconds: float = 30
) -> Model:
    """A call has `seconds`, and is not retried."""
    return _OnFirstUse(provider, key, model or _SMALL_MODELS[provider], base_url, seconds)


@dataclass
class _OnFirstUse:
    provider: str
    key: str = field(repr=False)
    name: str
    base_url: str
    seconds: float
    _model: Model | None = None
    _loading: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def complete(self, system: str, prompt: str, tools: Sequence[Tool] = ()) -> Reply:
        return await (await self._loaded()).complete(system, prompt, tools)

    async def structured(self, system: str, prompt: str, shape: type[Shape]) -> Shape:
        return await (await self._loaded()).structured(system, prompt, shape)

    async def close(self) -> None:
        if self._model:
            await self._model.close()

    async def _loaded(self) -> Model:
        async with self._loading:
            self._model = self._model or await asyncio.to_thread(self._load)
            return self._model

    def _load(self) -> Model:
        settings = self.key, self.name, self.base_url, self.seconds
        if self.provider == "anthropic":
            from core.llm.anthropic_model import AnthropicModel

            return AnthropicModel(*settings)
        if self.provider == "openai" and needs_responses(self.name, self.base_url):
            from core.llm.responses_model import ResponsesModel

            return ResponsesModel(*settings)
        from core.llm.openai_model import OpenAIModel

        return OpenAIModel(*settings, self.provider == "deepseek")
