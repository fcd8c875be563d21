"""OpenAI's Responses API, for its models that reason."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import openai
from openai.types.responses import Response

from core.llm import failures
from core.llm.openai_effort import Effort
from core.llm.openai_names import has_cache_breakpoints
from core.llm.protocol import ModelError, Reply, Shape, Tool, tool_call


class ResponsesModel:
    def __init__(self, key: str, name: str, base_url: str, seconds: float) -> None:
        self.name = name
        self._client = openai.AsyncOpenAI(
            api_key=key, base_url=base_url or None, timeout=seconds, max_retries=0
        )
        self._effort = Effort({} if "-pro" in name else {"reasoning": {"effort": "low"}})

    async def complete(self, system: str, prompt: str, tools: Sequence[Tool] = ()) -> Reply:
        offered = [
            {
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.parameters,
                "strict": False,  # or every argument would be required
            }
            for tool in tools
        ]
        with failures.worded(openai.OpenAIError, openai.APITimeoutError):
            response = await self._send(system, prompt, tools=offered or openai.omit)
            calls = (
                tool_call(item.name, item.arguments)
                for item in response.output
                if item.type == "function_call"
            )
            sent = getattr(response.usage, "input_tokens", 0) or 0
            return Reply(response.output_text, tuple(calls), sent)

    async def structured(self, system: str, prompt: str, shape: type[Shape]) -> Shape:
        schema = openai.pydantic_function_tool(shape)["function"]["parameters"]
        form = {"type": "json_schema", "name": shape.__name__, "schema": schema, "strict": True}
        with failures.worded(openai.OpenAIError, openai.APITimeoutError):
            response = await self._send(system, prompt, text={"format": form})
            return shape.model_validate_json(response.output_text)

    async def close(self) -> None:
        await self._client.close()

    async def _send(self, system: str, prompt: str, **options: Any) -> Response:
        fixed: dict[str, Any] = {"type": "input_text", "text": system}
        if has_cache_breakpoints(self.name):
            fixed["prompt_cache_breakpoint"] = {"mode": "explicit"}
        options["input"] = [
            {"role": "developer", "content": [fixed]},
            {"role": "user", "content": prompt},
        ]
        create = partial(
            self._client.responses.create,
            model=self.name,
            max_output_tokens=failures.MAX_REPLY_TOKENS,
            store=False,
            prompt_cache_key="mycelium",
        )
        response: Response = await self._effort.send(lambda effort: create(**options, **effort))
        said = (part for item in response.output if item.type == "message" for part in item.content)
        ending = getattr(response.incomplete_details, "reason", "")
        if ending == "content_filter" or any(part.type == "refusal" for part in said):
            raise ModelError(failures.REFUSED)
        if response.status != "completed":
            raise ModelError(failures.CUT_OFF)
        return response
