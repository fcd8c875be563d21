"""Chat Completions: DeepSeek, compatible servers, and those OpenAI models that do not reason."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from core.llm import failures
from core.llm.openai_effort import Effort
from core.llm.openai_names import can_stop_reasoning, is_openai, reasons
from core.llm.protocol import ModelError, Reply, Shape, Tool, tool_call

DEEPSEEK_URL = "https://api.deepseek.com"


class OpenAIModel:
    def __init__(
        self, key: str, name: str, base_url: str, seconds: float, is_deepseek: bool
    ) -> None:
        self.name = name
        self._is_deepseek = is_deepseek
        self._client = openai.AsyncOpenAI(
            api_key=key,
            base_url=base_url or (DEEPSEEK_URL if is_deepseek else None),
            timeout=seconds,
            max_retries=0,
        )
        self._options = _dialect(name, base_url, is_deepseek)
        # Where it can stop reasoning, it must, for its tools to work here.
        self._effort = Effort({"reasoning_effort": "none"} if can_stop_reasoning(name) else {})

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
            completion = await self._send(system, prompt, tools=offered or openai.omit)
            message = completion.choices[0].message
            calls = (
                tool_call(call.function.name, call.function.arguments)
                for call in message.tool_calls or ()
                if call.type == "function"
            )
            sent = getattr(completion.usage, "prompt_tokens", 0) or 0
            return Reply(message.content or "", tuple(calls), sent)

    async def structured(self, system: str, prompt: str, shape: type[Shape]) -> Shape:
        strict = openai.pydantic_function_tool(shape)["function"]["parameters"]
        schema = {"name": shape.__name__, "schema": strict, "strict": True}
        form: dict[str, Any] = {"type": "json_schema", "json_schema": schema}
        if self._is_deepseek:  # which refuses `json_schema`
            form = {"type": "json_object"}
            system += f"\nReply with JSON that fits this schema: {json.dumps(strict)}"
        with failures.worded(openai.OpenAIError, openai.APITimeoutError):
            completion = await self._send(system, prompt, response_format=form)
            return shape.model_validate_json(completion.choices[0].message.content or "")

    async def close(self) -> None:
        await self._client.close()

    async def _send(self, system: str, prompt: str, **options: Any) -> ChatCompletion:
        messages: Any = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
        create = partial(self._client.chat.completions.create, model=self.name, messages=messages)
        completion: ChatCompletion = await self._effort.send(
            lambda effort: create(**self._options, **options, **effort)
        )
        choice = completion.choices[0]
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise ModelError(failures.REFUSED)
        if choice.finish_reason == "length":
            raise ModelError(failures.CUT_OFF)
        return completion


def _dialect(name: str, base_url: str, is_deepseek: bool) -> dict[str, Any]:
    limit = failures.MAX_REPLY_TOKENS
    if is_deepseek:
        return {"max_tokens": limit, "extra_body": {"thinking": {"type": "disabled"}}}
    if is_openai(base_url) or reasons(name):
        return {"max_completion_tokens": limit, "store": False}
    return {"max_tokens": limit}  # the only limit that every compatible server knows
