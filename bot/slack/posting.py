"""Messages out. A post carries a key in its metadata, by which a retry finds it again."""

import hashlib
import html
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from blocks.blockkit import to_blocks, to_message
from blocks.text import to_text
from bot.slack.api import Json, SlackApi, SlackRefusal
from bot.slack.people import SlackDirectory
from bot.slack.requests import Place, Request
from core.domain.layout import Layout, Mention, paragraph, spans_in

ABSENT = ("not_in_channel", "channel_not_found")
_BAD_BLOCKS = ("invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long")
_MAX_POST_BYTES, _MAX_UPDATE_BYTES = 39_000, 3_900
_EVENT_TYPE = "mycelium_post"  # with a dot in it, Slack would drop the metadata
_INERT = {"parse": "none", "unfurl_links": False, "unfurl_media": False}
log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Message:
    text: str
    blocks: list[Json]
    plain: str  # the whole of it, escaped, for when Slack refuses the blocks
    pinged: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Posted:
    channel: str
    ts: str
    has_pinged: bool = False  # Slack notifies people of a post's mentions, never of an edit's


@dataclass(frozen=True)
class Poster:
    api: SlackApi
    directory: SlackDirectory
    frontend: str

    async def render(self, layout: Layout) -> Message:
        mentions = [span for span in spans_in(layout) if isinstance(span, Mention)]
        people = await self.directory.ids_by_email(m.email for m in mentions if not m.person_id)
        pinged = dict.fromkeys(m.person_id or people.get(m.email, "") for m in mentions)
        message = to_message(layout, self.frontend, people)
        plain = html.escape(to_text(layout), quote=False)
        return Message(message["text"], message["blocks"], plain, tuple(filter(None, pinged)))

    async def line(self, text: str) -> Message:
        return await self.render((paragraph(text),))

    def blocks(self, layout: Layout) -> list[Json]:
        return to_blocks(layout, self.frontend, {})

    def permalink(self, place: Place, ts: str) -> str:
        link = f"{self.api.identity.url}/archives/{place.channel}/p{ts.replace('.', '')}"
        is_reply = place.thread_ts not in ("", ts)
        return f"{link}?thread_ts={place.thread_ts}&cid={place.channel}" if is_reply else link

    async def post(self, place: Place, message: Message, key: str) -> Posted:
        where = {"channel": place.channel, "thread_ts": place.thread_ts}
        payload = {"key": _digest(key), "pinged": bool(message.pinged)}
        metadata = {"event_type": _EVENT_TYPE, "event_payload": payload}

        async def send(content: Json) -> Json:
            args: Json = where | content | _INERT
            return await self.api.call("chat.postMessage", metadata=metadata, **args)

        posted = await _with_fallback(send, message, _MAX_POST_BYTES)
        return Posted(posted["channel"], posted["ts"], bool(message.pinged))

    async def update(self, posted: Posted, message: Message) -> None:
        async def send(content: Json) -> Json:
            args: Json = {"channel": posted.channel, "ts": posted.ts, "blocks": []} | content
            return await self.api.call("chat.update", parse="none", **args)

        await _with_fallback(send, message, _MAX_UPDATE_BYTES)

    async def find(self, place: Place, key: str, since_millis: int) -> Posted | None:
        """Our own earlier post, where it is in doubt whether there was one."""
        if place.is_person:  # which only `chat.postMessage` takes for a channel
            opened = await self.api.call("conversations.open", users=place.channel)
            place = Place(opened["channel"]["id"])
        method = "conversations.replies" if place.thread_ts else "conversations.history"
        args: Json = {"channel": place.channel, "ts": place.thread_ts, "limit": 200}
        args["include_all_metadata"] = "true"
        args["oldest"] = str(max(0, since_millis // 1000 - 3600))  # an hour for clocks that differ
        digest = _digest(key)
        while True:
            try:
                page = await self.api.call(method, **args)
            except SlackRefusal as error:
                if error.code in (*ABSENT, "thread_not_found"):
                    return None
                raise
            for message in page["messages"]:
                payload = (message.get("metadata") or {}).get("event_payload") or {}
                is_own = message.get("bot_id") == self.api.identity.bot_id
                if is_own and payload.get("key") == digest:
                    return Posted(place.channel, message["ts"], bool(payload.get("pinged")))
            args["cursor"] = (page.get("response_metadata") or {}).get("next_cursor")
            if not args["cursor"]:
                return None

    async def whisper(self, request: Request, message: Message) -> None:
        """For the eyes of the person who asked, and nobody else's."""
        place = request.place

        async def send(content: Json) -> Json:
            if not place.channel:
                direct: Json = content | _INERT
                return await self.api.call("chat.postMessage", channel=request.user, **direct)
            # Slack shows a private reply in a thread only if that thread has begun.
            thread_ts = place.thread_ts if request.is_in_thread else ""
            args: Json = {"channel": place.channel, "thread_ts": thread_ts, "user": request.user}
            return await self.api.call("chat.postEphemeral", parse="none", **args, **content)

        if request.response_url:
            with suppress(SlackRefusal):  # it lasts for half an hour, and five uses
                await self.respond(request, message, "ephemeral")
                return
        await _with_fallback(send, message, _MAX_POST_BYTES)

    async def respond(self, request: Request, message: Message, audience: str) -> None:
        """Through the `response_url`, which works where the bot is not a member."""

        async def send(content: Json) -> Json:
            body = content | _INERT | {"response_type": audience, "replace_original": False}
            thread = {"thread_ts": request.place.thread_ts} if request.place.thread_ts else {}
            await self.api.send_to(request.response_url, body | thread)
            return {}

        await _with_fallback(send, message, _MAX_POST_BYTES)

    async def upload(self, place: Place, png: bytes, title: str, alt_text: str) -> None:
        slot = await self.api.call(
            "files.getUploadURLExternal",
            patient=False,
            filename="lineage.png",
            length=len(png),
            alt_txt=alt_text[:1000],
        )
        await self.api.send_to(slot["upload_url"], png)
        await self.api.call(
            "files.completeUploadExternal",
            files=[{"id": slot["file_id"], "title": title}],
            channel_id=place.channel,
            thread_ts=place.thread_ts,
        )


class Slot:
    """The one message that a job owes to a place: posted once, and from then on updated."""

    def __init__(self, poster: Poster, place: Place, key: str, doubt_since: int | None) -> None:
        self._poster, self._place, self._key = poster, place, key
        self._doubt_since = doubt_since  # from when an earlier attempt may have posted it
        self.posted: Posted | None = None

    def doubt(self, since_millis: int) -> None:
        self._doubt_since = since_millis

    async def exists(self) -> bool:
        if not self.posted and self._doubt_since is not None:
            self.posted = await self._poster.find(self._place, self._key, self._doubt_since)
            self._doubt_since = None
        return bool(self.posted)

    async def fill(self, message: Message) -> Posted:
        if await self.exists() and self.posted:
            try:
                await self._poster.update(self.posted, message)
                return self.posted
            except SlackRefusal as error:
                if error.code != "message_not_found":  # someone deleted it
                    raise
        self.posted = await self._poster.post(self._place, message, self._key)
        return self.posted

    async def clear(self) -> None:
        if await self.exists() and self.posted:
            try:
                await self._poster.api.call(
                    "chat.delete", channel=self.posted.channel, ts=self.posted.ts
                )
            except SlackRefusal as error:  # what follows matters more than a stray line
                log.warning("A progress message was not removed: %s", error)
            self.posted = None


async def _with_fallback(
    send: Callable[[Json], Awaitable[Json]], message: Message, max_bytes: int
) -> Json:
    try:
        return await send({"text": _cut(message.text, max_bytes), "blocks": message.blocks})
    except SlackRefusal as error:
        if error.code not in _BAD_BLOCKS:
            raise
        log.warning("%s The answer goes as text.", error)
    return await send({"text": _cut(message.plain, max_bytes), "mrkdwn": False})


def _cut(text: str, max_bytes: int) -> str:
    if len(encoded := text.encode()) <= max_bytes:
        return text
    return encoded[:max_bytes].decode(errors="ignore") + "… (cut short: too long for Slack)"


def _digest(key: str) -> str:
    """The whole workspace can read metadata, and a key may hold a trigger id."""
    return hashlib.sha256(key.encode()).hexdigest()[:32]
