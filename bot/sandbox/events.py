"""The events that a change in the workspace sends to the app."""

import asyncio
import html
import re
from copy import deepcopy

from bot.sandbox.delivery import Courier
from bot.sandbox.state import APP, BOT_USER, TEAM, Json, Message, State

_CHANNEL_TYPES = {"public": "channel", "private": "group", "im": "im", "mpim": "mpim"}
_MESSAGE_EVENTS = {"channel": "message.channels", "group": "message.groups"}
_MESSAGE_EVENTS |= {"im": "message.im", "mpim": "message.mpim"}
_LINK = re.compile(r"<(https?://([^/:|<>?#]+)[^|<>]*)")


class Events:
    def __init__(self, state: State, courier: Courier, subscribed: set[str] | None) -> None:
        self._state = state
        self._courier = courier
        self._subscribed = subscribed
        self._mention_first = False
        self.unfurl_domains: list[str] = []
        self.pending: set[asyncio.Task[None]] = set()

    def posted(self, message: Message) -> asyncio.Task[None]:
        event = self._state.wire(message)
        return self._about(message.channel, [event], mention=message)

    def shared(self, message: Message) -> asyncio.Task[None]:
        """Unlike a message, it comes from channels that the app has not joined as well."""
        links = [
            {"url": html.unescape(url), "domain": domain}
            for url, host in _LINK.findall(message.text)
            for domain in self.unfurl_domains
            if f".{host}".endswith(f".{domain}")
        ]
        event = {
            "type": "link_shared",
            "user": message.user,
            "channel": message.channel,
            "message_ts": message.ts,
            "source": "conversations_history",
            "unfurl_id": self._state.new_id("unfurl."),
            "is_bot_user_member": self._state.channels[message.channel].joined,
            "links": links,
            "event_ts": self._state.new_ts(),
        } | ({"thread_ts": message.thread_ts} if message.thread_ts else {})
        return self.send([event] if links else [], message.channel)

    def changed(self, message: Message, previous: Json) -> asyncio.Task[None]:
        event = self._hidden("message_changed", previous, message=self._state.wire(message))
        return self._about(message.channel, [event], mention=message)

    def deleted(self, message: Message) -> asyncio.Task[None]:
        event = self._hidden("message_deleted", self._state.wire(message), deleted_ts=message.ts)
        return self._about(message.channel, [event])

    def reacted(self, message: Message, user: str, name: str, added: bool) -> asyncio.Task[None]:
        event = {
            "type": "reaction_added" if added else "reaction_removed",
            "user": user,
            "reaction": name,
            "item_user": message.user,
            "item": {"type": "message", "channel": message.channel, "ts": message.ts},
            "event_ts": self._state.new_ts(),
        }
        joined = self._state.channels[message.channel].joined
        return self.send([event] if joined else [], message.channel)

    def _hidden(self, subtype: str, previous: Json, **fields: object) -> Json:
        event = {"type": "message", "subtype": subtype, "hidden": True, "ts": self._state.new_ts()}
        return {**event, "previous_message": previous, **fields}

    def _about(
        self, channel_id: str, events: list[Json], mention: Message | None = None
    ) -> asyncio.Task[None]:
        channel = self._state.channels[channel_id]
        events = [{**event, "channel_type": _CHANNEL_TYPES[channel.kind]} for event in events]
        if mention and f"<@{BOT_USER}" in mention.text and channel.kind != "im":
            # A mention arrives twice, under two event ids and in either order.
            self._mention_first = not self._mention_first
            twin = {**self._state.wire(mention), "type": "app_mention"}
            events.insert(0 if self._mention_first else 1, twin)
        events = [{**event, "channel": channel_id, "event_ts": event["ts"]} for event in events]
        return self.send(events if channel.joined else [], channel_id)

    def send(self, events: list[Json], channel: str = "") -> asyncio.Task[None]:
        """In the background, as Slack does; the task ends once they are acknowledged."""
        callbacks = [self._callback(deepcopy(e), channel) for e in events if self._wanted(e)]

        async def deliver() -> None:
            for callback in callbacks:
                await self._courier.deliver("events_api", callback)

        task = asyncio.create_task(deliver())
        self.pending.add(task)
        task.add_done_callback(self.pending.discard)
        return task

    def _wanted(self, event: Json) -> bool:
        name = _MESSAGE_EVENTS.get(event.get("channel_type", ""), event["type"])
        return self._subscribed is None or name in self._subscribed

    def _callback(self, event: Json, channel: str) -> Json:
        return {
            "type": "event_callback",
            "team_id": TEAM,
            "api_app_id": APP,
            "event": event,
            "event_id": self._state.new_id("Ev"),
            "event_time": int(self._state.clock().timestamp()),
            "authorizations": [{"team_id": TEAM, "user_id": BOT_USER, "is_bot": True}],
            "is_ext_shared_channel": bool(channel) and self._state.channels[channel].shared,
        }
