"""Slack's Web API: one connection pool, its rate limits, and two kinds of failure."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

import aiohttp
from cachetools import TTLCache
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.settings import Settings, SettingsError, secret
from bot.slack.scopes import METHODS
from bot.worker import step_aside
from core.domain.errors import MyceliumError

Json = dict[str, Any]

_TIMEOUT_SECONDS = 15
_THROTTLED_TRIES = 6
_POSTS_IN_A_BURST = 20  # Slack allows short bursts, then one post a second in a channel
_PASSING = {"fatal_error", "internal_error", "request_timeout", "service_unavailable"}
_BAD_TOKEN = {"invalid_auth", "not_authed", "token_expired", "token_revoked", "account_inactive"}
_LONGEST_WAIT_SECONDS = 600  # for a rate limit; past it the job is put off instead

# Bolt and the SDK copy their logger's level, and at NOTSET they format every payload.
sdk_log = logging.getLogger("slack")
sdk_log.setLevel(logging.WARNING)


class SlackError(MyceliumError):
    pass


class SlackAway(SlackError):
    """Trying again may help. A write may have happened all the same."""


class TokenRefused(SlackAway):
    """It says nothing about the call, which is worth making again once the token is put right."""


class SlackRefusal(SlackError):
    def __init__(self, method: str, code: str) -> None:
        super().__init__(f"Slack refused {method}: {code}.")
        self.code = code


@dataclass(frozen=True, slots=True)
class Identity:
    user_id: str
    bot_id: str
    team_id: str
    enterprise_id: str
    url: str


class SlackApi:
    identity: Identity
    token_refusal = ""  # until a call succeeds again

    def __init__(self, settings: Settings, session: aiohttp.ClientSession) -> None:
        self._session = session
        # The SDK's own retry would post twice after a dropped connection.
        self.client = AsyncWebClient(
            token=secret(settings.slack_bot_token),
            base_url=settings.slack_api_url,
            session=session,
            retry_handlers=[],
            logger=sdk_log,
        )
        host = urlsplit(settings.slack_api_url).hostname or ""
        if host in ("127.0.0.1", "::1", "localhost") or proxy_bypass(host):
            self.client.proxy = None  # the SDK reads HTTPS_PROXY, but not NO_PROXY
        self._held_until: TTLCache[str, float] = TTLCache(10_000, 3600)
        self._paced_until: TTLCache[str, float] = TTLCache(10_000, 3600)

    @classmethod
    @asynccontextmanager
    async def connect(cls, settings: Settings) -> AsyncIterator[SlackApi]:
        timeout = aiohttp.ClientTimeout(total=_TIMEOUT_SECONDS)
        async with aiohttp.ClientSession(timeout=timeout) as session:
            api = cls(settings, session)
            try:
                me = await api.call("auth.test")
            except TokenRefused as error:
                raise SettingsError(str(error)) from None
            except SlackRefusal as error:
                raise SettingsError(_about_token(error.code)) from None
            except SlackAway as error:
                raise SettingsError(f"{error} Check the network and SLACK_API_URL.") from None
            if not me.get("bot_id"):
                raise SettingsError("SLACK_BOT_TOKEN is not a bot's. Use the xoxb- token.")
            enterprise, url = me.get("enterprise_id") or "", me["url"].rstrip("/")
            api.identity = Identity(me["user_id"], me["bot_id"], me["team_id"], enterprise, url)
            yield api

    async def call(self, method: str, *, patient: bool = True, **args: Any) -> Json:
        """Waits out a rate limit, unless the call is not worth waiting for."""
        assert method in METHODS, "its scopes must be declared"
        args = {name: value for name, value in args.items() if value not in (None, "")}
        limit = method
        if method == "chat.postMessage":
            limit = f"{method} {args['channel']}"
            await self._keep_pace(limit)
        for _ in range(_THROTTLED_TRIES):
            if (wait := self._held_until.get(limit, 0) - time.monotonic()) > 0:
                if not patient or wait > _LONGEST_WAIT_SECONDS:
                    break
                await _wait(wait)
            try:
                return await self._send(method, args)
            except SlackApiError as error:
                pause = _throttled_for(method, error)
            self._held_until[limit] = time.monotonic() + pause
        raise SlackAway(f"Slack is limiting the rate of {method}.")

    async def send_to(self, url: str, body: Json | bytes) -> None:
        """Posts to an address that Slack gave out: a `response_url` or an `upload_url`."""
        content: Json = {"data": body} if isinstance(body, bytes) else {"json": body}
        try:
            async with self._session.post(url, proxy=self.client.proxy, **content) as response:
                status, text = response.status, await response.text(errors="replace")
        except (aiohttp.ClientError, TimeoutError) as error:
            raise SlackAway(f"Slack could not be reached ({type(error).__name__}).") from error
        if "invalid_blocks" in text:
            raise SlackRefusal("a response", "invalid_blocks")
        if status == 429 or (status >= 500 and "_url" not in text):  # expired_url, used_url
            raise SlackAway(f"Slack answered a response with HTTP {status}.")
        if status >= 400:
            raise SlackRefusal("a response", f"HTTP {status}")

    async def _send(self, method: str, args: Json) -> Json:
        # Methods that read take only forms.
        writes = ("agents.", "assistant.", "chat.", "views.", "files.completeUploadExternal")
        takes_json = method.startswith(writes)
        content: Json = {"json": args} if takes_json else {"data": args}
        try:
            response = await self.client.api_call(method, **content)
        except (aiohttp.ClientError, TimeoutError) as error:
            raise SlackAway(f"Slack could not be reached ({type(error).__name__}).") from error
        except SlackApiError as error:
            if (code := _code_of(error)) not in _BAD_TOKEN:
                raise
            self.token_refusal = _about_token(code)
            raise TokenRefused(self.token_refusal) from None
        self.token_refusal = ""
        assert isinstance(response.data, dict)
        return response.data

    async def _keep_pace(self, limit: str) -> None:
        now = time.monotonic()
        self._paced_until[limit] = until = max(self._paced_until.get(limit, now), now) + 1
        if (wait := until - now - _POSTS_IN_A_BURST) > 0:
            await _wait(wait)


async def _wait(seconds: float) -> None:
    step_aside()
    await asyncio.sleep(seconds)


def _about_token(code: str) -> str:
    return (
        f"Slack refused SLACK_BOT_TOKEN ({code}). "
        "Copy the xoxb- token from the app's OAuth & Permissions page."
    )


def _code_of(error: SlackApiError) -> str:
    data = getattr(error.response, "data", None)
    return str(data.get("error") or "") if isinstance(data, dict) else ""


def _throttled_for(method: str, error: SlackApiError) -> float:
    """The seconds that a 429 asks for. Any other failure is raised as our own."""
    response = error.response
    status, code = getattr(response, "status_code", 500), _code_of(error)
    if status == 429 or code == "ratelimited":
        seconds = str(response.headers.get("Retry-After", ""))
        return int(seconds) if seconds.isdecimal() else 1
    if status >= 500 or not code or code in _PASSING:
        raise SlackAway(f"Slack failed on {method} ({code or f'HTTP {status}'}).") from None
    raise SlackRefusal(method, code) from None
