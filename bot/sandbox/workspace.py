"""A Slack workspace on loopback: the one stand-in that the tests and the demo share."""

import asyncio
import html
import re
import secrets
from collections.abc import Awaitable, Callable
from typing import Any, Self, TypeVar

from aiohttp import web

from bot.sandbox.delivery import Courier, Delivery
from bot.sandbox.events import Events
from bot.sandbox.limits import checked_view
from bot.sandbox.methods import Methods
from bot.sandbox.state import (
    APP,
    BOT_USER,
    TEAM,
    Channel,
    ChannelKind,
    Json,
    Message,
    PersonKind,
    Responder,
    State,
    User,
    buttons_in,
)
from bot.sandbox.web_api import Fault, WebApi
from core.domain.clock import Clock, system_clock

T = TypeVar("T")
_TYPED = re.compile(
    r"(?P<url>https?://[^\s|]+)|(?P<email>\b[\w.+-]{1,64}@\w[\w.-]*\.\w+)|(?<!\w)@(?P<handle>\w+)"
)


class Workspace:
    """People act through its methods, each of which returns once the app has acknowledged.

        async with Workspace() as slack:
            async with running(Settings(**slack.settings(), port=0)) as bot:
                slack.connect(bot.port)
                asked = await slack.mention(slack.add_person("Ada"), "who owns orders?")
                await slack.settle(bot.idle)
                [answer] = slack.replies(asked)

    Given a manifest, it grants only its scopes and sends only its events.
    """

    bot_user = BOT_USER

    def __init__(self, clock: Clock = system_clock, manifest: Json | None = None) -> None:
        scopes = events = None
        if manifest:
            scopes = set(manifest["oauth_config"]["scopes"]["bot"])
            events = set(manifest["settings"]["event_subscriptions"]["bot_events"])
        self.bot_token = f"xoxb-{secrets.token_hex(12)}"
        self.app_token = f"xapp-{secrets.token_hex(12)}"
        self.signing_secret = secrets.token_hex(16)
        self.state = State(clock)
        self.courier = Courier(self.signing_secret)
        self.events = Events(self.state, self.courier, events)
        self.methods = Methods(self.state, self.events, scopes)
        self._features: Json | None = manifest.get("features", {}) if manifest else None
        if self._features is not None:
            self.events.unfurl_domains = self._features.get("unfurl_domains", [])
            self.methods.has_agent_view = "agent_view" in self._features
        self._api = WebApi(self.state, self.methods, self.bot_token, self.app_token)
        self.calls = self._api.calls
        self.channel = self.add_channel("data-incidents")

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=16 * 2**20)
        app.add_routes([*self._api.routes(), web.get("/socket", self.courier.accept_socket)])
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.state.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.courier.disconnect(warn=False)
        await self._runner.cleanup()
        for task in self.events.pending:
            task.cancel()
        await asyncio.gather(*self.events.pending, return_exceptions=True)

    def settings(self, socket_mode: bool = False) -> Json:
        """The Slack fields of `Settings`."""
        return {
            "slack_api_url": f"{self.state.url}/api/",
            "slack_bot_token": self.bot_token,
            "slack_app_token": self.app_token if socket_mode else None,
            "slack_signing_secret": None if socket_mode else self.signing_secret,
        }

    def connect(self, port: int) -> None:
        """Delivers by HTTP from now on. Socket Mode needs no such call."""
        self.courier.request_url = f"http://127.0.0.1:{port}/slack/events"

    def add_person(self, name: str, email: str = "", kind: PersonKind = "member") -> str:
        user = User(self.state.new_id("U"), name, email, kind)
        self.state.users[user.id] = user
        return user.id

    def add_group(self, handle: str, members: list[str]) -> str:
        group = self.state.new_id("S")
        self.state.groups[group] = handle, members
        return group

    def add_channel(
        self, name: str, kind: ChannelKind = "public", joined: bool = True, shared: bool = False
    ) -> str:
        channel = Channel(self.state.new_id("C"), name, kind, joined, shared)
        self.state.channels[channel.id] = channel
        return channel.id

    def encode(self, typed: str) -> str:
        """What Slack's client sends for what a person typed."""
        handles = {user.handle: user.id for user in reversed(self.state.users.values())}

        def link(found: re.Match[str]) -> str:
            if found["handle"]:
                user = handles.get(found["handle"].lower())
                return f"<@{user}>" if user else found[0]
            return f"<{found[0]}>" if found["url"] else f"<mailto:{found[0]}|{found[0]}>"

        return _TYPED.sub(link, html.escape(typed, quote=False))

    async def say(
        self,
        user: str,
        text: str,
        thread: Message | None = None,
        channel: str = "",
        blocks: list[Json] | None = None,
        **extra: Any,
    ) -> Message:
        """`text` is sent as it is; `extra` may hold `attachments` or a `subtype`."""
        message = self.state.add(
            thread.channel if thread else channel or self.channel,
            user,
            text,
            thread_ts=thread.root if thread else "",
            blocks=[{"block_id": f"b{n}", **block} for n, block in enumerate(blocks or ())],
            extra=extra,
        )
        await self.events.posted(message)
        await self.events.shared(message)
        return message

    async def mention(
        self, user: str, text: str, thread: Message | None = None, channel: str = ""
    ) -> Message:
        return await self.say(user, f"<@{BOT_USER}> {text}".strip(), thread, channel)

    async def dm(self, user: str, text: str) -> Message:
        return await self.say(user, text, channel=self.state.direct_channel(user))

    async def edit(self, message: Message, text: str) -> None:
        previous = self.state.wire(message)
        message.text = text
        message.extra["edited"] = {"user": message.user, "ts": self.state.new_ts()}
        self.state.touch()
        await self.events.changed(message, previous)

    async def delete(self, message: Message) -> None:
        self.state.remove(message)
        await self.events.deleted(message)

    async def react(self, user: str, message: Message, name: str, added: bool = True) -> None:
        if self.methods.react(message, user, name, added):
            await self.events.reacted(message, user, name, added)

    async def command(self, user: str, text: str, channel: str = "") -> Delivery:
        """`/mycelium text`. Words in the acknowledgement are shown to the person."""
        channel = channel or self.channel
        payload = {
            "command": "/mycelium",
            "text": text,
            "team_id": TEAM,
            "api_app_id": APP,
            "user_id": user,
            "user_name": self.state.users[user].handle,
            "channel_id": channel,
            "channel_name": self.state.channels[channel].name,
            "trigger_id": self._trigger(user),
            "response_url": self._response_url(channel, user),
        }
        delivery = await self.courier.deliver("slash_commands", payload)
        if delivery.answer:
            self._api.respond(Responder(channel, user, self.state.clock()), delivery.answer)
        return delivery

    async def click(self, user: str, message: Message, label: str | Json) -> Delivery:
        """Presses the button with this label, or the given element with its `block_id`."""
        container = {
            "type": "message",
            "message_ts": message.ts,
            "channel_id": message.channel,
            "is_ephemeral": bool(message.visible_to),
        }
        place = {
            "container": container | ({"thread_ts": message.root} if message.thread_ts else {}),
            "channel": {"id": message.channel, "name": self.state.channels[message.channel].name},
            "response_url": self._response_url(message.channel, user, message),
        }
        if not message.visible_to:  # Slack does not keep an ephemeral message's content
            place["message"] = self.state.wire(message)
        return await self._press(user, message.blocks, label, place)

    async def shortcut(self, user: str, message: Message, callback_id: str) -> Delivery:
        """From the message's menu. It works in channels that the app has not joined."""
        offered = (self._features or {}).get("shortcuts", ())
        assert self._features is None or any(s["callback_id"] == callback_id for s in offered)
        fields = {
            "callback_id": callback_id,
            "channel": {"id": message.channel, "name": self.state.channels[message.channel].name},
            "message_ts": message.ts,
            "message": self.state.wire(message),
            "response_url": self._response_url(message.channel, user),
        }
        return await self._interact(user, "message_action", fields)

    async def open_home(self, user: str, tab: str = "home") -> None:
        event = {"type": "app_home_opened", "user": user, "tab": tab}
        place = {"channel": self.state.direct_channel(user), "event_ts": self.state.new_ts()}
        await self.events.send([event | place])

    async def click_home(self, user: str, label: str | Json) -> Delivery:
        view = self.state.homes[user]
        place = {"container": {"type": "view", "view_id": view["id"]}, "view": view}
        return await self._press(user, view["blocks"], label, place)

    async def submit(self, user: str, *texts: str) -> Delivery:
        """Fills the inputs of the person's modal in order. It stays open if there are errors."""
        view = self.state.modals[user]
        inputs = [block for block in view["blocks"] if block["type"] == "input"]
        values = {
            block["block_id"]: {
                block["element"]["action_id"]: {"type": "plain_text_input", "value": text or None}
            }
            for block, text in zip(inputs, texts, strict=True)
        }
        filled = {**view, "state": {"values": values}}
        delivery = await self._interact(user, "view_submission", {"view": filled})
        if delivery.answer is not None:
            action = delivery.answer.get("response_action")
            if action in ("update", "push"):
                following = checked_view(delivery.answer["view"], "modal")
                self.methods.show(self.state.modals, user, following)
            elif action != "errors":
                self.close_modal(user)
        return delivery

    def close_modal(self, user: str) -> None:
        self.state.modals.pop(user, None)
        self.state.touch()

    async def _press(
        self, user: str, blocks: list[Json], label: str | Json, place: Json
    ) -> Delivery:
        button = buttons_in(blocks)[label] if isinstance(label, str) else label
        action = {**button, "action_ts": self.state.new_ts()}
        return await self._interact(user, "block_actions", {**place, "actions": [action]})

    async def _interact(self, user: str, kind: str, fields: Json) -> Delivery:
        person = self.state.users[user]
        payload = {
            "type": kind,
            "api_app_id": APP,
            "team": {"id": TEAM, "domain": "sandbox"},
            "user": {"id": user, "username": person.handle, "team_id": person.team},
            "trigger_id": self._trigger(user),
        }
        return await self.courier.deliver("interactive", payload | fields)

    def _trigger(self, user: str) -> str:
        trigger = self.state.new_id("trigger.")
        self.state.triggers[trigger] = user, self.state.clock()
        return trigger

    def _response_url(self, channel: str, user: str, source: Message | None = None) -> str:
        key = secrets.token_hex(12)
        self.state.responders[key] = Responder(channel, user, self.state.clock(), source)
        return f"{self.state.url}/respond/{key}"

    def replies(self, message: Message) -> list[Message]:
        """What the bot has posted for all to see in this message's thread, after it."""
        later = (m for m in self.state.visible(message.channel) if m.ts > message.ts)
        return [m for m in later if m.user == BOT_USER and m.root == message.root]

    def ephemerals(self, user: str) -> list[Message]:
        return [message for message in self.state.messages if message.visible_to == user]

    def fail(self, method: str, error: str, times: int = 1, retry_after: int = 0) -> Fault:
        """Makes the next calls of a method, or of `response_url` or `upload`, go wrong.

        `error` is one of Slack's codes (`ratelimited` is HTTP 429), an HTTP status such as "503",
        `dropped` (done, then the connection is cut) or `held` (done, and answered on `release`).
        """
        self._api.faults.append(fault := Fault(method, error, times, retry_after))
        return fault

    async def settle(self, idle: Callable[[], Awaitable[object]] | None = None) -> None:
        """Returns once the app is idle and has had every echo of what it did."""
        while True:
            version = self.state.version
            while self.events.pending:
                await asyncio.wait(self.events.pending)
            if idle:
                await idle()
            if version == self.state.version and not self.events.pending:
                return

    async def until(self, condition: Callable[[], T], seconds: float = 20) -> T:
        """The condition's first true value; it is tried after every change."""
        async with asyncio.timeout(seconds):
            while not (found := condition()):
                await self.state.next_change()
        return found
