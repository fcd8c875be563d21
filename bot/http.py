"""The HTTP routes: Slack's events, the API, health and metrics."""

import asyncio
import hmac
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import msgspec
from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import BaseModel, ConfigDict, ValidationError

from blocks.payload import to_payload
from bot.health import Health
from bot.metrics import Metrics
from bot.settings import Settings, secret
from bot.slack.text import readable
from core.domain.conversation import Question
from core.domain.errors import InputError, MyceliumError

MAX_BODY_BYTES = 1024 * 1024  # a 40,000-character message comes twice in its event, escaped
MAX_NESTING = 64  # Slack's deepest payloads have about 15 levels
_BODY_SECONDS: float = 30

_Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]
log = logging.getLogger(__name__)


class _Ask(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    text: str | None = None
    alert: dict[str, Any] | str | None = None
    subject: str | None = None


def build_app(
    settings: Settings, metrics: Metrics, health: Health, slack_events: _Handler | None
) -> web.Application:
    token = secret(settings.mycelium_api_token)

    async def check(_: web.Request) -> web.Response:
        if problems := await health.problems():
            return web.json_response({"status": "failing", "problems": problems}, status=503)
        return web.json_response({"status": "ok"})

    async def ask(request: web.Request, investigate: bool) -> web.Response:
        question = _question(await request.read(), investigate)
        try:
            async with asyncio.timeout(settings.give_up_seconds):
                body = msgspec.json.encode(to_payload(await metrics.ask(question)))
        except TimeoutError:
            return _error(503, f"No answer in {settings.give_up_seconds:g} s. Ask for less.")
        return web.Response(body=body, content_type="application/json")

    async def exposition(_: web.Request) -> web.Response:
        headers = {"Content-Type": CONTENT_TYPE_PLAIN_0_0_4}
        return web.Response(body=await metrics.exposition(), headers=headers)

    app = web.Application(client_max_size=MAX_BODY_BYTES, middlewares=[_errors_as_json])
    app.router.add_get("/healthz", check)
    app.router.add_get("/metrics", _guarded(token, exposition))
    app.router.add_post("/api/ask", _guarded(token, partial(ask, investigate=False)))
    app.router.add_post("/api/triage", _guarded(token, partial(ask, investigate=True)))
    if slack_events:
        app.router.add_post("/slack/events", slack_events)
    return app


def _guarded(token: str, handler: _Handler) -> _Handler:
    async def guarded(request: web.Request) -> web.StreamResponse:
        if not token:
            return _error(404, "This route is off. Set MYCELIUM_API_TOKEN to turn it on.")
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        is_right = hmac.compare_digest(given.strip().encode(errors="replace"), token.encode())
        if scheme.lower() == "bearer" and is_right:
            return await handler(request)
        refusal = _error(401, "Send the header `Authorization: Bearer <MYCELIUM_API_TOKEN>`.")
        refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal

    return guarded


@web.middleware
async def _errors_as_json(request: web.Request, handler: _Handler) -> web.StreamResponse:
    too_large = f"The request is over {MAX_BODY_BYTES:,} bytes. Send only the part that matters."
    if (request.content_length or 0) > MAX_BODY_BYTES:
        return _error(413, too_large)
    try:
        try:
            if not request.content.is_eof():
                async with asyncio.timeout(_BODY_SECONDS):
                    await request.read()
        except TimeoutError:
            return _error(408, f"The body did not arrive in {_BODY_SECONDS:g} s. Send it again.")
        return await handler(request)
    except web.HTTPRequestEntityTooLarge:
        return _error(413, too_large)
    except (web.HTTPException, ConnectionError):
        raise
    except InputError as error:
        return _error(400, str(error))
    except MyceliumError as error:
        log.exception("The request failed")
        return _error(503, str(error))
    except Exception:
        log.exception("The request failed")
        return _error(500, "Mycelium failed on this request. Its log has the details.")


def _error(status: int, message: str) -> web.Response:
    return web.json_response({"error": message}, status=status)


def check_nesting(document: Any) -> None:
    level = [document]
    for _ in range(MAX_NESTING):
        inside = (node.values() if isinstance(node, dict) else node for node in level)
        level = [child for nodes in inside for child in nodes if isinstance(child, dict | list)]
        if not level:
            return
    raise InputError(f"The JSON is nested over {MAX_NESTING} levels deep. Flatten it.")


def _question(body: bytes, investigate: bool) -> Question:
    example = 'Send a JSON object such as {"text": "who owns orders?"}.'
    try:
        document = msgspec.json.decode(body.removeprefix(b"\xef\xbb\xbf"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body is not JSON ({error}). {example}") from None
    if not isinstance(document, dict):
        raise InputError(example)
    check_nesting(document)
    try:
        asked = _Ask.model_validate(document)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"`{fault['loc'][0]}`: {fault['msg']}. The keys are `text`, "
            "`alert` (a Slack message) and `subject` (a URN)."
        ) from None
    if asked.subject and not asked.subject.startswith("urn:li:"):
        raise InputError("`subject` must be a URN (urn:li:...). Put an asset's name in `text`.")
    alert = readable(asked.alert) if isinstance(asked.alert, dict) else asked.alert
    if not (asked.text or alert or asked.subject):
        raise InputError(f"There is no `text`, `alert` or `subject` to work from. {example}")
    return Question(asked.text or "", alert or "", asked.subject or None, investigate=investigate)
