"""Chat Completions: OpenAI, DeepSeek, and any server that is compatible with them."""

import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import openai
from openai.types.chat import ChatCompletion, ChatCompletionMessage

from core.llm import failures
from core.llm.protocol import ModelError, Reply, Shape, Tool, ToolCall

DEEPSEEK_URL = "https://api.deepseek.com"


class OpenAIModel:
    def __init__(self, key: str, name: str, base_url: str, is_deepseek: bool = False) -> None:
        self.name = name
        self._is_deepseek = is_deepseek
        self._client = openai.AsyncOpenAI(
            api_key=key,
            base_url=base_url or (DEEPSEEK_URL if is_deepseek else None),
            timeout=failures.TIMEOUT_SECONDS,
            max_retries=0,
        )
        self._options = _dialect(name, base_url, is_deepseek)

    async def complete(self, system: str, prompt: str, tools: Sequence[Tool] = ()) -> Reply:
        offered = [
            {
                "type": "function",
                "function": {
                    "name": t.name,
                    "description": t.description,
                    "parameters": t.parameters,
                },
            }
            for t in tools
        ]
        with failures.worded(openai.OpenAIError, openai.APITimeoutError):
            message = await self._send(system, prompt, tools=offered or openai.omit)
            calls = (
                ToolCall(call.function.name, dict(json.loads(call.function.arguments)))
                for call in message.tool_calls or ()
                if call.type == "function"
            )
            return Reply(message.content or "", tuple(calls))

    async def structured(self, system: str, prompt: str, shape: type[Shape]) -> Shape:
        strict = openai.pydantic_function_tool(shape)["function"]["parameters"]
        schema = {"name": shape.__name__, "schema": strict, "strict": True}
        form: dict[str, Any] = {"type": "json_schema", "json_schema": schema}
        if self._is_deepseek:  # which refuses `json_schema`
            form = {"type": "json_object"}
            system += f"\nReply with JSON that fits this schema: {json.dumps(strict)}"
        with failures.worded(openai.OpenAIError, openai.APITimeoutError):
            message = await self._send(system, prompt, response_format=form)
            return shape.model_validate_json(message.content or "")

    async def close(self) -> None:
        await self._client.close()

    async def _send(self, system: str, prompt: str, **options: Any) -> ChatCompletionMessage:
        completion: ChatCompletion = await self._client.chat.completions.create(
            model=self.name,
            messages=[{"role": "system", "content": system}, {"role": "user", "content": prompt}],
            **self._options,
            **options,
        )
        choice = completion.choices[0]
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise ModelError(failures.REFUSED)
        if choice.finish_reason == "length":
            raise ModelError(failures.CUT_OFF)
        return choice.message


def _dialect(name: str, base_url: str, is_deepseek: bool) -> dict[str, Any]:
    limit = failures.MAX_REPLY_TOKENS
    if is_deepseek:
        return {"max_tokens": limit, "extra_body": {"thinking": {"type": "disabled"}}}
    if name.startswith(("gpt-5.", "gpt-6")):  # their tools work here only without reasoning
        return {"max_completion_tokens": limit, "store": False, "reasoning_effort": "none"}
    if not base_url or urlsplit(base_url).hostname == "api.openai.com":
        return {"max_completion_tokens": limit, "store": False}
    return {"max_tokens": limit}  # the only limit that every compatible server knows
