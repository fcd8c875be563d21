"""Bolt, over signed HTTP or Socket Mode. Either way, a payload is stored before it is acked."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

import aiohttp
from aiohttp import web
from slack_bolt import BoltResponse
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp, AsyncBoltRequest
from slack_bolt.middleware.async_middleware import AsyncMiddleware
from slack_sdk.errors import SlackApiError

from bot.health import Health
from bot.http import check_nesting
from bot.settings import Settings, SettingsError, secret
from bot.slack.api import Json, SlackApi, sdk_log
from bot.slack.intake import Intake
from core.domain.errors import InputError
from core.store.database import StoreError

_ACK_SECONDS: float = 2.5  # Slack waits for three
_CONNECT_SECONDS = 60
_SEVERAL_CONNECTIONS = (
    "Slack has %d Socket Mode connections for this app, and shares events among them. If another "
    "Mycelium is running with a different database, mentions are answered twice and approvals go "
    "astray: stop it, give it a Slack app of its own, or give both the same DATABASE_URL."
)
log = logging.getLogger(__name__)
_bolt_log = sdk_log.getChild("bolt")
_bolt_log.setLevel(logging.ERROR)  # it warns whenever SLACK_BOT_TOKEN is in the environment


@dataclass(frozen=True)
class _Storing(AsyncMiddleware):
    intake: Intake

    async def async_process(self, *, req: AsyncBoltRequest, **_: object) -> BoltResponse:
        if req.body.get("type") == "url_verification":
            return BoltResponse(status=200, body={"challenge": req.body.get("challenge")})
        try:
            async with asyncio.timeout(_ACK_SECONDS):
                # Storing goes on, since Slack never sends a command or a click again.
                return await asyncio.shield(self._store(req.body))
        except TimeoutError:
            log.error("An event was not stored in time, so it is left for Slack to send again")
            return BoltResponse(status=503, body="")

    async def _store(self, body: Json) -> BoltResponse:
        try:
            check_nesting(body)
            await self.intake.receive(body)
        except StoreError:
            log.exception("An event was not stored, so it is left for Slack to send again")
            return BoltResponse(status=503, body="")
        except (InputError, LookupError, TypeError, ValueError, AttributeError):
            log.exception("A payload was not understood")
            return BoltResponse(status=400, body="", headers={"X-Slack-No-Retry": "1"})
        return BoltResponse(status=200, body="")


def bolt_app(settings: Settings, api: SlackApi, intake: Intake) -> AsyncApp:
    # Bolt acknowledges an event before its listeners run, and even when authorization fails.
    # `before_authorize` is the one hook that follows the signature check and precedes both.
    return AsyncApp(
        name="mycelium",
        client=api.client,
        signing_secret=secret(settings.slack_signing_secret) or None,
        request_verification_enabled=bool(secret(settings.slack_signing_secret)),
        before_authorize=_Storing(intake),
        logger=_bolt_log,
    )


def http_events(app: AsyncApp) -> Callable[[web.Request], Awaitable[web.Response]]:
    async def receive(request: web.Request) -> web.Response:
        headers = request.headers
        stamp = f"{headers.get('X-Slack-Request-Timestamp')} {headers.get('X-Slack-Signature')}"
        if not re.fullmatch(r"[0-9]{1,12} v0=[0-9a-f]{64}", stamp):
            return web.json_response({"error": "The request is not signed by Slack."}, status=401)
        try:
            parsed = await to_bolt_request(request)
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
            raise InputError("The body is not a Slack payload.") from None
        return await to_aiohttp_response(await app.async_dispatch(parsed))

    return receive


@asynccontextmanager
async def socket_mode(
    app: AsyncApp, api: SlackApi, app_token: str, health: Health
) -> AsyncIterator[None]:
    """Once it is connected, the SDK keeps reconnecting by itself."""

    async def count_connections(_: object, message: Json, __: str | None) -> None:
        if message.get("type") == "hello" and (count := message.get("num_connections", 1)) > 1:
            level = logging.INFO if health.db.is_shared else logging.WARNING
            log.log(level, _SEVERAL_CONNECTIONS, count)

    handler = AsyncSocketModeHandler(app, app_token, logger=sdk_log)
    client = handler.client
    client.proxy = api.client.proxy
    client.message_listeners.append(count_connections)
    health.is_socket_up = client.is_connected
    try:
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                # Left to `connect`, a wrong token would be tried for ever.
                opened = await api.client.apps_connections_open(app_token=app_token)
                client.wss_uri = opened["url"]
                await client.connect()  # type: ignore[no-untyped-call]
        except SlackApiError as error:
            raise SettingsError(
                f"Slack refused SLACK_APP_TOKEN ({error.response.get('error')}). Make an xapp- "
                "token with the connections:write scope on the app's Basic Information page."
            ) from None
        except (aiohttp.ClientError, TimeoutError):
            raise SettingsError(
                "Socket Mode could not connect. Check that the network allows WebSockets to Slack."
            ) from None
        yield
    finally:
        await client.close()  # type: ignore[no-untyped-call]
