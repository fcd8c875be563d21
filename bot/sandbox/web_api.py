"""The HTTP side of the Web API: tokens, encodings, response URLs, uploads and faults."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta

from aiohttp import web

from bot.sandbox.methods import Methods
from bot.sandbox.state import ApiError, Json, Responder, State

_JSON_ARGUMENTS = ("blocks", "attachments", "metadata", "view", "files", "unfurls", "prompts")
_FAMILIES = {"auth", "apps", "chat", "conversations", "reactions", "users", "usergroups"}
_FAMILIES |= {"views", "files", "assistant", "agents"}
_RESPONSE_URL_LIFE = timedelta(minutes=30)
_RESPONSE_URL_USES = 5


@dataclass
class Call:
    method: str
    args: Json
    error: str = ""


@dataclass
class Fault:
    """What the next calls of a method meet, instead of or as well as their answer."""

    method: str
    error: str
    times: int
    retry_after: int = 0
    reached: asyncio.Event = field(default_factory=asyncio.Event)
    release: asyncio.Event = field(default_factory=asyncio.Event)


class WebApi:
    def __init__(self, state: State, methods: Methods, bot_token: str, app_token: str) -> None:
        self._state = state
        self._methods = methods
        self._bot_token = bot_token
        self._app_token = app_token
        self.calls: list[Call] = []
        self.faults: list[Fault] = []

    def routes(self) -> list[web.RouteDef]:
        return [
            web.route("*", "/api/{method}", self._call),
            web.post("/respond/{id}", self._respond),
            web.post("/upload/{id}", self._upload),
        ]

    async def _call(self, request: web.Request) -> web.Response:
        call = Call(request.match_info["method"], await _arguments(request))
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        token = call.args.pop("token", bearer)
        response = await self._serve(request, call, lambda: self._dispatch(call, token))
        if self._methods.scopes is not None:
            response.headers["X-OAuth-Scopes"] = ",".join(sorted(self._methods.scopes))
        return response

    def _dispatch(self, call: Call, token: str) -> Json:
        method = getattr(self._methods, call.method.replace(".", "_"), None)
        if not method or call.method.partition(".")[0] not in _FAMILIES:
            raise ApiError("unknown_method")
        if token not in (self._bot_token, self._app_token):
            raise ApiError("invalid_auth" if token else "not_authed")
        if (token == self._app_token) != (call.method == "apps.connections.open"):
            raise ApiError("not_allowed_token_type")
        try:
            return dict(method(call.args))
        except KeyError as missing:
            details = {"messages": [f"missing required field: {missing}"]}
            raise ApiError("invalid_arguments", response_metadata=details) from None

    async def _respond(self, request: web.Request) -> web.Response:
        call = Call("response_url", await _arguments(request))
        responder = self._state.responders.get(request.match_info["id"])
        return await self._serve(request, call, lambda: self.respond(responder, call.args), 404)

    def respond(self, responder: Responder | None, args: Json) -> Json:
        if not responder or self._state.clock() - responder.issued > _RESPONSE_URL_LIFE:
            raise ApiError("expired_url")
        if responder.uses >= _RESPONSE_URL_USES:
            raise ApiError("used_url")
        responder.uses += 1
        source = responder.source if responder.source in self._state.messages else None
        in_channel = args.get("response_type") == "in_channel"
        if source and args.get("delete_original"):
            self._state.remove(source)
        elif source and args.get("replace_original", True):
            # After a click, a response replaces the message unless it says otherwise.
            self._methods.replace(source, args)
        else:
            self._methods.post(responder.channel, args, "" if in_channel else responder.user)
        return {}

    async def _upload(self, request: web.Request) -> web.Response:
        content = await request.read()

        def store() -> Json:
            file = self._state.files.get(request.match_info["id"])
            if not file or len(content) != file.length:
                raise ApiError("invalid_upload")
            file.content = content
            return {}

        return await self._serve(request, Call("upload", {}), store, 400)

    async def _serve(
        self, request: web.Request, call: Call, act: Callable[[], Json], refusal_status: int = 200
    ) -> web.Response:
        self.calls.append(call)
        if fault := next((f for f in self.faults if f.method == call.method and f.times), None):
            fault.times -= 1
            fault.reached.set()
            call.error = fault.error
        try:
            if fault and fault.error == "ratelimited":
                headers = {"Retry-After": str(fault.retry_after)}
                return web.json_response(ApiError(fault.error).body, status=429, headers=headers)
            if fault and fault.error.isdigit():
                return web.Response(status=int(fault.error), text="Something went wrong.")
            if fault and fault.error not in ("dropped", "held"):
                raise ApiError(fault.error)
            response = web.json_response({"ok": True, **act()})
            if fault and fault.error == "held":
                await fault.release.wait()
            elif fault and request.transport:
                request.transport.abort()
            return response
        except ApiError as refusal:
            call.error = refusal.body["error"]
            return web.json_response(refusal.body, status=refusal_status)
        finally:
            self._state.touch()


async def _arguments(request: web.Request) -> Json:
    """Slack takes a query string, a form or JSON, and JSON inside a form's fields."""
    args: Json = dict(request.query)
    if request.content_type == "application/json" and request.can_read_body:
        args |= await request.json()
    else:
        args |= await request.post()
    for name in _JSON_ARGUMENTS:
        if isinstance(args.get(name), str):
            args[name] = json.loads(args[name])
    return args
