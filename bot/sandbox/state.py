"""What a workspace holds: people, channels, messages, views and files."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from typing import Any, Literal

from core.domain.clock import Clock

Json = dict[str, Any]
PersonKind = Literal["member", "guest", "bot", "deactivated", "external"]
ChannelKind = Literal["public", "private", "im", "mpim"]

TEAM = "T0SANDBOX"
APP = "A0MYCELIUM"
BOT_USER = "U0MYCELIUM"
BOT_ID = "B0MYCELIUM"


class ApiError(Exception):
    """Becomes `{"ok": false, "error": code}`."""

    def __init__(self, code: str, **details: Any) -> None:
        super().__init__(code)
        self.body = {"ok": False, "error": code, **details}


@dataclass
class User:
    id: str
    name: str
    email: str = ""
    kind: PersonKind = "member"
    zone: str = "Etc/UTC"

    @property
    def team(self) -> str:
        return "T0ELSEWHERE" if self.kind == "external" else TEAM

    @property
    def handle(self) -> str:
        return self.name.split()[0].lower()

    @property
    def bot_id(self) -> str:
        return f"B{self.id[1:]}" if self.kind == "bot" else ""


@dataclass
class Channel:
    id: str
    name: str
    kind: ChannelKind = "public"
    joined: bool = True  # by the bot
    shared: bool = False  # with another organisation
    archived: bool = False
    user: str = ""  # the other party of a direct message


@dataclass
class Message:
    channel: str
    ts: str
    user: str
    text: str = ""
    thread_ts: str = ""
    blocks: list[Json] = field(default_factory=list)
    metadata: Json | None = None
    visible_to: str = ""  # set on an ephemeral message
    reactions: dict[str, list[str]] = field(default_factory=dict)
    extra: Json = field(default_factory=dict)  # attachments, files, subtype, edited
    earlier: list[str] = field(default_factory=list)  # its text before each update

    @property
    def root(self) -> str:
        return self.thread_ts or self.ts

    @property
    def buttons(self) -> dict[str, Json]:
        """By label, each with its `block_id`."""
        return buttons_in(self.blocks)

    @property
    def words(self) -> str:
        """Every text in it, for assertions."""
        return "\n".join([self.text, *words_in(self.blocks)])


@dataclass
class File:
    id: str
    name: str
    length: int
    alt_text: str = ""
    content: bytes | None = None
    completed: bool = False


@dataclass
class Responder:
    """What a `response_url` may still do."""

    channel: str
    user: str
    issued: datetime
    source: Message | None = None
    uses: int = 0


def buttons_in(blocks: list[Json]) -> dict[str, Json]:
    return {
        element["text"]["text"]: {**element, "block_id": block["block_id"]}
        for block in blocks
        for element in [*block.get("elements", ()), block.get("accessory", {})]
        if element.get("type") == "button"
    }


def words_in(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from words_in(item)
    elif isinstance(value, dict):
        if value.get("type") in ("rich_text_section", "rich_text_preformatted", "rich_text_quote"):
            yield "".join(_inline(element) for element in value["elements"])
        elif isinstance(value.get("text"), str):
            yield value["text"]
        else:
            yield from words_in(list(value.values()))


def _inline(element: Json) -> str:
    if element["type"] == "user":
        return f"<@{element['user_id']}>"
    return str(element.get("text") or element.get("url") or f":{element.get('name')}:")


class State:
    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.url = ""
        self.users = {BOT_USER: User(BOT_USER, "Mycelium", kind="bot")}
        self.groups: dict[str, tuple[str, list[str]]] = {}  # handle, members
        self.channels: dict[str, Channel] = {}
        self.messages: list[Message] = []
        self.files: dict[str, File] = {}
        self.modals: dict[str, Json] = {}  # by the person who has it open
        self.homes: dict[str, Json] = {}
        self.prompts: dict[str, list[Json]] = {}  # suggested in the assistant pane, by channel
        self.statuses: dict[tuple[str, str], str] = {}  # by channel and thread
        self.triggers: dict[str, tuple[str, datetime] | None] = {}  # None once used
        self.responders: dict[str, Responder] = {}
        self.version = 0
        self._changed = asyncio.Event()
        self._serial = count(1)
        self._micros = 0

    def touch(self) -> None:
        self.version += 1
        self._changed.set()
        self._changed = asyncio.Event()

    async def next_change(self) -> None:
        await self._changed.wait()

    def new_id(self, prefix: str) -> str:
        return f"{prefix}{next(self._serial):08}"

    def new_ts(self) -> str:
        self._micros = max(self._micros + 1, round(self.clock().timestamp() * 1e6))
        return f"{self._micros // 10**6}.{self._micros % 10**6:06}"

    def direct_channel(self, user: str) -> str:
        channel = f"D{user[1:]}"
        self.channels.setdefault(
            channel, Channel(channel, self.users[user].handle, "im", user=user)
        )
        return channel

    def add(self, channel: str, user: str, text: str, **fields: Any) -> Message:
        message = Message(channel, self.new_ts(), user, text, **fields)
        self.messages.append(message)
        self.touch()
        return message

    def remove(self, message: Message) -> None:
        self.messages.remove(message)
        self.touch()

    def find(self, channel: str, ts: str) -> Message | None:
        return next((m for m in self.visible(channel) if m.ts == ts), None)

    def visible(self, channel: str) -> list[Message]:
        """What everyone in the channel sees, oldest first."""
        return [m for m in self.messages if m.channel == channel and not m.visible_to]

    def wire(self, message: Message, with_metadata: bool = True) -> Json:
        """A message as Slack sends it."""
        author = self.users[message.user]
        replies = sum(m.thread_ts == message.ts for m in self.visible(message.channel))
        optional = {
            "thread_ts": message.root if replies else message.thread_ts,
            "reply_count": replies,
            "blocks": message.blocks,
            "bot_id": author.bot_id,
            "app_id": APP if author.id == BOT_USER else "",
            "user_team": author.team if author.kind == "external" else "",
            "metadata": message.metadata if with_metadata else None,
            "reactions": [
                {"name": name, "users": list(users), "count": len(users)}
                for name, users in message.reactions.items()
                if users
            ],
        }
        return {
            "type": "message",
            "ts": message.ts,
            "user": message.user,
            "team": author.team,
            "text": message.text,
            **{name: value for name, value in optional.items() if value},
            **message.extra,
        }
