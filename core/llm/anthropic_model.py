"""Anthropic's Messages API."""

from collections.abc import Sequence
from typing import Any

import anthropic
from anthropic.types import Message

from core.llm import failures
from core.llm.protocol import ModelError, Reply, Shape, Tool, tool_call


class AnthropicModel:
    def __init__(self, key: str, name: str, base_url: str, seconds: float) -> None:
        self.name = name
        self._client = anthropic.AsyncAnthropic(
            api_key=key, base_url=base_url or None, timeout=seconds, max_retries=0
        )

    async def complete(self, system: str, prompt: str, tools: Sequence[Tool] = ()) -> Reply:
        offered = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in tools
        ]
        with failures.worded(anthropic.AnthropicError, anthropic.APITimeoutError):
            message = await self._send(system, prompt, tools=offered or anthropic.omit)
            calls = (tool_call(b.name, b.input) for b in message.content if b.type == "tool_use")
            return Reply(_text(message), tuple(calls), _input_tokens(message))

    async def structured(self, system: str, prompt: str, shape: type[Shape]) -> Shape:
        schema = {"type": "json_schema", "schema": anthropic.transform_schema(shape)}
        with failures.worded(anthropic.AnthropicError, anthropic.APITimeoutError):
            message = await self._send(system, prompt, output_config={"format": schema})
            return shape.model_validate_json(_text(message))

    async def close(self) -> None:
        await self._client.close()

    async def _send(self, system: str, prompt: str, **options: Any) -> Message:
        message: Message = await self._client.messages.create(
            model=self.name,
            max_tokens=failures.MAX_REPLY_TOKENS,
            # The tools come before it, so this caches them too.
            system=[{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
            messages=[{"role": "user", "content": prompt}],
            **options,
        )
        if message.stop_reason == "refusal":
            raise ModelError(failures.REFUSED)
        if message.stop_reason not in ("end_turn", "tool_use", "stop_sequence"):
            raise ModelError(failures.CUT_OFF)
        return message


def _input_tokens(message: Message) -> int:
    kinds = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    return sum(getattr(message.usage, kind, 0) or 0 for kind in kinds)


def _text(message: Message) -> str:
    return "".join(block.text for block in message.content if block.type == "text")
