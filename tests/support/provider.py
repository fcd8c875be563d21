"""A stand-in for the model providers: Messages, Chat Completions and Responses."""

import asyncio
import json
from collections.abc import Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web
from aiohttp.test_utils import TestServer

from core.llm.providers import connect

KEY = "sk-very-secret"


@dataclass
class Provider:
    url: str = ""
    text: str = "The origin is upstream."
    tool: tuple | None = None  # (name, arguments), called whenever tools are offered
    script: list = field(default_factory=list)  # to come first: texts, and lists of such calls
    decide: Callable | None = None  # given the prompt, says what to reply, as in `script`
    released: asyncio.Event = field(default_factory=asyncio.Event)  # ends a silence
    status: int = 200
    ending: str = "done"  # or "refused", "cut off", "garbled", "silent"
    unsupported: str = ""  # an option that the model refuses
    requests: list = field(default_factory=list)

    async def answer(self, request):
        body = await request.json()
        self.requests.append(body)
        if self.ending == "silent":
            await self.released.wait()
        if self.status != 200:
            key = request.headers.get("x-api-key") or request.headers["authorization"]
            return web.json_response({"error": {"message": f"bad {key}"}}, status=self.status)
        if self.unsupported in body:
            error = {
                "message": "Unsupported",
                "param": self.unsupported,
                "code": "unsupported_value",
            }
            return web.json_response({"error": error}, status=400)
        if self.ending == "garbled":
            return web.json_response({"unexpected": True})
        usual = [self.tool] if self.tool and body.get("tools") else self.text
        if self.decide:
            usual = self.decide(_prompt(body)) or usual
        reply = self.script.pop(0) if self.script else usual
        text, calls = (reply, []) if isinstance(reply, str) else ("", reply)
        shape = {"messages": self._message, "responses": self._response}
        return web.json_response(shape.get(request.url.name, self._completion)(text, calls))

    @property
    def prompts(self):
        return list(map(_prompt, self.requests))

    def _message(self, text, calls):
        content = [{"type": "tool_use", "id": "t", "name": n, "input": a} for n, a in calls]
        usual = "tool_use" if calls else "end_turn"
        return {
            "type": "message",
            "role": "assistant",
            "content": content or [{"type": "text", "text": text}],
            "stop_reason": {"refused": "refusal", "cut off": "max_tokens"}.get(self.ending, usual),
            "usage": {"input_tokens": 100, "cache_read_input_tokens": 900, "output_tokens": 9},
        }

    def _completion(self, text, calls):
        functions = [{"id": "t", "type": "function", "function": _function(*c)} for c in calls]
        message = {"role": "assistant", "content": text or None, "tool_calls": functions or None}
        stop = {"refused": "content_filter", "cut off": "length"}.get(self.ending, "stop")
        choice = {"index": 0, "message": message, "finish_reason": stop}
        return {"choices": [choice], "usage": {"prompt_tokens": 1000}}

    def _response(self, text, calls):
        output = [{"type": "function_call", "call_id": "t", **_function(*c)} for c in calls]
        said = {"type": "output_text", "text": text}
        if self.ending == "refused":
            said = {"type": "refusal", "refusal": "No."}
        return {
            "status": "incomplete" if self.ending == "cut off" else "completed",
            "output": output or [{"type": "message", "role": "assistant", "content": [said]}],
            "usage": {"input_tokens": 1000},
        }


def _prompt(body):
    return (body.get("messages") or body["input"])[-1]["content"]


def _function(name, arguments):
    """Arguments that are text already are sent as they are, however garbled."""
    return {
        "name": name,
        "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
    }


@asynccontextmanager
async def serve_provider():
    provider = Provider()
    app = web.Application()
    for path in ("messages", "chat/completions", "responses"):
        app.router.add_post(f"/v1/{path}", provider.answer)
    async with TestServer(app) as server:
        provider.url = str(server.make_url("")).rstrip("/")
        yield provider


@asynccontextmanager
async def connected(api, model="", seconds=30):
    """A stand-in and a real SDK's client for it. `api` is a provider, or "responses"."""
    if api == "responses":
        api, model = "openai", model or "gpt-6.3-astra"
    async with serve_provider() as provider:
        client = connect(api, KEY, model, provider.url + "/v1" * (api != "anthropic"), seconds)
        try:
            yield provider, client
        finally:
            await client.close()
