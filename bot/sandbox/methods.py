"""The Web API's methods. `chat.postMessage` is `chat_postMessage`, as in Slack's SDK."""

import html
from datetime import timedelta
from typing import Any

from bot.sandbox.events import Events
from bot.sandbox.limits import checked_blocks, checked_view
from bot.sandbox.state import (
    APP,
    BOT_ID,
    BOT_USER,
    TEAM,
    ApiError,
    Channel,
    File,
    Json,
    Message,
    State,
    User,
)

_SCOPE_FAMILIES = {"public": "channels", "private": "groups", "im": "im", "mpim": "mpim"}
_TRIGGER_LIFE = timedelta(seconds=3)


class Methods:
    def __init__(self, state: State, events: Events, scopes: set[str] | None) -> None:
        self._state = state
        self._events = events
        self.scopes = scopes  # None grants every one
        self.scopes_used: set[str] = set()
        self.page_size = 100
        self.has_agent_view = True

    def _need(self, scope: str) -> None:
        self.scopes_used.add(scope)
        if self.scopes is not None and scope not in self.scopes:
            raise ApiError("missing_scope", needed=scope, provided=",".join(sorted(self.scopes)))

    def _channel(self, channel_id: str, as_member: bool = True) -> Channel:
        channel = self._state.channels.get(channel_id)
        if not channel or (channel.kind != "public" and not channel.joined):
            raise ApiError("channel_not_found")
        if as_member and not channel.joined:
            raise ApiError("not_in_channel")
        return channel

    def _message(self, channel: str, ts: str) -> Message:
        if not (message := self._state.find(self._channel(channel).id, ts)):
            raise ApiError("message_not_found")
        return message

    def _own_message(self, args: Json, refusal: str) -> Message:
        self._need("chat:write")
        message = self._message(args["channel"], args["ts"])
        if message.user != BOT_USER:
            raise ApiError(refusal)
        return message

    def _page(self, items: list[Any], args: Json) -> tuple[list[Any], Json]:
        start = int(args.get("cursor") or 0)
        end = start + min(int(args.get("limit") or self.page_size), self.page_size)
        cursor = str(end) if end < len(items) else ""
        paging = {"has_more": bool(cursor), "response_metadata": {"next_cursor": cursor}}
        return items[start:end], paging

    def post(self, channel: str, args: Json, visible_to: str = "", **extra: Any) -> Message:
        blocks = checked_blocks(args.get("blocks") or [])
        if not (args.get("text") or blocks or extra):
            raise ApiError("no_text")
        # A reply to a reply joins the same thread; one to a missing message starts none.
        parent = self._state.find(channel, args.get("thread_ts") or "")
        message = self._state.add(
            channel,
            BOT_USER,
            (args.get("text") or "")[:40_000],
            thread_ts=parent.root if parent else "",
            blocks=blocks,
            metadata=_kept_metadata(args),
            visible_to=visible_to,
            extra=extra,
        )
        if not visible_to:
            self._events.posted(message)
        return message

    def replace(self, message: Message, args: Json) -> None:
        text = args.get("text") or ""
        if len(text.encode()) > 4000:
            raise ApiError("msg_too_long")
        blocks = checked_blocks(args.get("blocks") or [])
        if not (text or blocks):
            raise ApiError("no_text")
        previous = self._state.wire(message)
        message.earlier.append(message.text)
        message.text, message.blocks = text, blocks
        message.metadata = _kept_metadata(args) or message.metadata
        self._state.touch()
        if not message.visible_to:
            self._events.changed(message, previous)

    def auth_test(self, args: Json) -> Json:
        team = {"team": "Sandbox", "team_id": TEAM, "url": f"{self._state.url}/"}
        return {**team, "user": "mycelium", "user_id": BOT_USER, "bot_id": BOT_ID}

    def apps_connections_open(self, args: Json) -> Json:
        return {"url": f"{self._state.url.replace('http', 'ws', 1)}/socket"}

    def _writable(self, channel_id: str) -> str:
        channel = self._channel(channel_id)
        if channel.archived:
            raise ApiError("is_archived")
        return channel.id

    def chat_postMessage(self, args: Json) -> Json:
        self._need("chat:write")
        channel = args["channel"]
        if channel in self._state.users:  # no other method takes a person for a channel
            channel = self._state.direct_channel(channel)
        message = self.post(self._writable(channel), args)
        return {"channel": message.channel, "ts": message.ts, "message": self._state.wire(message)}

    def chat_postEphemeral(self, args: Json) -> Json:
        self._need("chat:write")
        if args["user"] not in self._state.users:
            raise ApiError("user_not_in_channel")
        return {"message_ts": self.post(self._writable(args["channel"]), args, args["user"]).ts}

    def chat_update(self, args: Json) -> Json:
        message = self._own_message(args, "cant_update_message")
        self.replace(message, args)
        return {"channel": message.channel, "ts": message.ts, "message": self._state.wire(message)}

    def chat_delete(self, args: Json) -> Json:
        message = self._own_message(args, "cant_delete_message")
        self._state.remove(message)
        self._events.deleted(message)
        return {"channel": message.channel, "ts": message.ts}

    def chat_unfurl(self, args: Json) -> Json:
        self._need("links:write")
        if not (message := self._state.find(args["channel"], args["ts"])):
            raise ApiError("cannot_find_message")
        shown = {each.get("app_unfurl_url"): each for each in message.extra.get("attachments", ())}
        for url, unfurl in args["unfurls"].items():
            if f"<{html.escape(url, quote=False)}" not in message.text:
                raise ApiError("cannot_unfurl_url")
            if any(block.get("type") == "rich_text" for block in unfurl["blocks"]):
                raise ApiError("invalid_blocks")
            shown[url] = {"app_unfurl_url": url, "blocks": checked_blocks(unfurl["blocks"])}
        message.extra["attachments"] = list(shown.values())
        return {}

    def assistant_threads_setSuggestedPrompts(self, args: Json) -> Json:
        self._need("assistant:write")
        if not (self.has_agent_view or args.get("thread_ts")) or len(args["prompts"]) > 4:
            raise ApiError("invalid_arguments")
        prompts = [{"title": each["title"], "message": each["message"]} for each in args["prompts"]]
        self._state.prompts[self._channel(args["channel_id"]).id] = prompts
        return {}

    def agents_sessions_setStatus(self, args: Json) -> Json:
        self._need("chat:write")
        statuses = ("processing", "active", "suspended", "closed")
        if not self.has_agent_view or args["status"] not in statuses:
            raise ApiError("invalid_arguments")
        if not self._state.find(self._channel(args["channel_id"]).id, args["thread_ts"]):
            raise ApiError("invalid_thread_ts")
        self._state.statuses[args["channel_id"], args["thread_ts"]] = args["status"]
        return {}

    def chat_getPermalink(self, args: Json) -> Json:
        message = self._message(args["channel"], args["message_ts"])
        link = (
            f"https://sandbox.example.com/archives/{message.channel}/p{message.ts.replace('.', '')}"
        )
        thread = f"?thread_ts={message.thread_ts}&cid={message.channel}"
        return {
            "channel": message.channel,
            "permalink": link + (thread if message.thread_ts else ""),
        }

    def _readable(self, args: Json) -> list[Message]:
        channel = self._channel(args["channel"])
        self._need(f"{_SCOPE_FAMILIES[channel.kind]}:history")
        return self._state.visible(channel.id)

    def _listing(self, messages: list[Message], args: Json) -> Json:
        page, paging = self._page(messages, args)
        with_metadata = _is_set(args, "include_all_metadata")
        return {"messages": [self._state.wire(m, with_metadata) for m in page], **paging}

    def conversations_history(self, args: Json) -> Json:
        roots = [m for m in self._readable(args) if not m.thread_ts and _in_range(m, args)]
        return self._listing(roots[::-1], args)

    def conversations_replies(self, args: Json) -> Json:
        messages = self._readable(args)
        if not (first := next((m for m in messages if m.ts == args["ts"]), None)):
            raise ApiError("thread_not_found")
        replies = [m for m in messages if m.thread_ts == first.ts and _in_range(m, args)]
        return self._listing([first, *replies], args)

    def conversations_open(self, args: Json) -> Json:
        self._need("im:write")
        return {"channel": {"id": self._state.direct_channel(args["users"])}}

    def conversations_info(self, args: Json) -> Json:
        channel = self._channel(args["channel"], as_member=False)
        self._need(f"{_SCOPE_FAMILIES[channel.kind]}:read")
        if channel.kind == "im":
            return {"channel": {"id": channel.id, "is_im": True, "user": channel.user}}
        info = {
            "id": channel.id,
            "name": channel.name,
            "is_im": False,
            "is_mpim": channel.kind == "mpim",
            "is_private": channel.kind != "public",
            "is_member": channel.joined,
            "is_archived": channel.archived,
            "is_ext_shared": channel.shared,
            "is_pending_ext_shared": False,
        }
        return {"channel": info}

    def _react(self, args: Json, added: bool) -> Json:
        self._need("reactions:write")
        message = self._message(args["channel"], args["timestamp"])
        if not self.react(message, BOT_USER, args["name"], added):
            raise ApiError("already_reacted" if added else "no_reaction")
        self._events.reacted(message, BOT_USER, args["name"], added)
        return {}

    def react(self, message: Message, user: str, name: str, added: bool) -> bool:
        """Whether that changed anything."""
        users = message.reactions.setdefault(name, [])
        if (user in users) == added:
            return False
        (users.append if added else users.remove)(user)
        self._state.touch()
        return True

    def reactions_add(self, args: Json) -> Json:
        return self._react(args, added=True)

    def reactions_remove(self, args: Json) -> Json:
        return self._react(args, added=False)

    def reactions_get(self, args: Json) -> Json:
        self._need("reactions:read")
        message = self._message(args["channel"], args["timestamp"])
        return {"type": "message", "channel": message.channel, "message": self._state.wire(message)}

    def _profile(self, user: User) -> Json:
        profile = {"real_name": user.name, "display_name": user.handle}
        if user.email and (self.scopes is None or "users:read.email" in self.scopes):
            self.scopes_used.add("users:read.email")
            profile["email"] = user.email
        return {
            "id": user.id,
            "team_id": user.team,
            "name": user.handle,
            "real_name": user.name,
            "deleted": user.kind == "deactivated",
            "is_bot": user.kind == "bot",
            "is_restricted": user.kind == "guest",
            "is_ultra_restricted": False,
            "tz": user.zone,
            "profile": profile,
        }

    def users_info(self, args: Json) -> Json:
        self._need("users:read")
        if args["user"] not in self._state.users:
            raise ApiError("user_not_found")
        return {"user": self._profile(self._state.users[args["user"]])}

    def users_lookupByEmail(self, args: Json) -> Json:
        self._need("users:read.email")
        for user in self._state.users.values():
            if user.kind in ("member", "guest") and user.email.lower() == args["email"].lower():
                return {"user": self._profile(user)}
        raise ApiError("users_not_found")

    def usergroups_list(self, args: Json) -> Json:
        self._need("usergroups:read")
        return {
            "usergroups": [
                {"id": group, "handle": handle, "name": handle}
                | ({"users": members} if _is_set(args, "include_users") else {})
                for group, (handle, members) in self._state.groups.items()
            ]
        }

    def usergroups_users_list(self, args: Json) -> Json:
        self._need("usergroups:read")
        if args["usergroup"] not in self._state.groups:
            raise ApiError("no_such_subteam")
        return {"users": self._state.groups[args["usergroup"]][1]}

    def show(self, shown: dict[str, Json], user: str, view: Json, view_id: str = "") -> Json:
        identity = {"id": view_id or self._state.new_id("V"), "hash": self._state.new_ts()}
        shown[user] = {"private_metadata": "", "callback_id": "", "app_id": APP, **view, **identity}
        self._state.touch()
        return {"view": shown[user]}

    def views_open(self, args: Json) -> Json:
        if args["trigger_id"] not in self._state.triggers:
            raise ApiError("invalid_trigger_id")
        if not (trigger := self._state.triggers[args["trigger_id"]]):
            raise ApiError("exchanged_trigger_id")
        user, issued = trigger
        if self._state.clock() - issued > _TRIGGER_LIFE:
            raise ApiError("expired_trigger_id")
        view = checked_view(args["view"], "modal")
        self._state.triggers[args["trigger_id"]] = None
        return self.show(self._state.modals, user, view)

    def views_update(self, args: Json) -> Json:
        for user, view in self._state.modals.items():
            if view["id"] == args["view_id"]:
                new = checked_view(args["view"], "modal")
                return self.show(self._state.modals, user, new, view["id"])
        raise ApiError("not_found")

    def views_publish(self, args: Json) -> Json:
        return self.show(self._state.homes, args["user_id"], checked_view(args["view"], "home"))

    def files_getUploadURLExternal(self, args: Json) -> Json:
        self._need("files:write")
        file_id, alt_text = self._state.new_id("F"), args.get("alt_txt") or ""
        if len(alt_text) > 1000:
            raise ApiError("alt_txt_too_large")
        self._state.files[file_id] = File(file_id, args["filename"], int(args["length"]), alt_text)
        return {"file_id": file_id, "upload_url": f"{self._state.url}/upload/{file_id}"}

    def files_completeUploadExternal(self, args: Json) -> Json:
        self._need("files:write")
        channel = args.get("channel_id") and self._writable(args["channel_id"])
        shared = []
        for entry in args["files"]:
            file = self._state.files.get(entry["id"])
            if not file or file.content is None or file.completed:
                raise ApiError("file_not_found")
            file.completed = True
            title = entry.get("title") or file.name
            shared.append(
                {"id": file.id, "name": file.name, "title": title, "alt_txt": file.alt_text}
            )
        if channel:
            content = {"text": args.get("initial_comment"), "thread_ts": args.get("thread_ts")}
            self.post(channel, content, files=shared, subtype="file_share")
        return {"files": shared}


def _is_set(args: Json, flag: str) -> bool:
    return str(args.get(flag)).lower() in ("1", "true")


def _in_range(message: Message, args: Json) -> bool:
    oldest, latest = float(args.get("oldest") or 0), float(args.get("latest") or "inf")
    at = float(message.ts)
    return oldest < at < latest or (_is_set(args, "inclusive") and at in (oldest, latest))


def _kept_metadata(args: Json) -> Json | None:
    metadata: Json | None = args.get("metadata")
    # Slack drops it, with only a warning, when its type contains a dot.
    return metadata if metadata and "." not in metadata.get("event_type", ".") else None
