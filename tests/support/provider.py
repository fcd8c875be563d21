"""A stand-in for the model providers: Anthropic's Messages and OpenAI's Chat Completions."""

import asyncio
import json
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web
from aiohttp.test_utils import TestServer


@dataclass
class Provider:
    url: str = ""
    text: str = "The origin is upstream."
    tool: tuple | None = None  # (name, arguments), called whenever tools are offered
    status: int = 200
    ending: str = "done"  # or "refused", "cut off", "garbled", "silent"
    requests: list = field(default_factory=list)

    async def answer(self, request):
        body = await request.json()
        self.requests.append(body)
        if self.ending == "silent":
            await asyncio.Event().wait()
        if self.status != 200:
            key = request.headers.get("x-api-key") or request.headers["authorization"]
            return web.json_response({"error": {"message": f"bad {key}"}}, status=self.status)
        if self.ending == "garbled":
            return web.json_response({"unexpected": True})
        tool = self.tool if body.get("tools") else None
        shape = self._message if request.path.endswith("/messages") else self._completion
        return web.json_response(shape(tool))

    def _message(self, tool):
        content = [{"type": "text", "text": self.text}]
        if tool:
            content = [{"type": "tool_use", "id": "t", "name": tool[0], "input": tool[1]}]
        usual = "tool_use" if tool else "end_turn"
        stop = {"refused": "refusal", "cut off": "max_tokens"}.get(self.ending, usual)
        return {"type": "message", "role": "assistant", "content": content, "stop_reason": stop}

    def _completion(self, tool):
        message = {"role": "assistant", "content": None if tool else self.text}
        if tool:
            function = {"name": tool[0], "arguments": json.dumps(tool[1])}
            message["tool_calls"] = [{"id": "t", "type": "function", "function": function}]
        stop = {"refused": "content_filter", "cut off": "length"}.get(self.ending, "stop")
        return {"choices": [{"index": 0, "message": message, "finish_reason": stop}]}


@asynccontextmanager
async def serve_provider():
    provider = Provider()
    app = web.Application()
    app.router.add_post("/v1/messages", provider.answer)
    app.router.add_post("/v1/chat/completions", provider.answer)
    async with TestServer(app) as server:
        provider.url = str(server.make_url("")).rstrip("/")
        yield provider
