"""Turns Slack's payloads into stored jobs. Slack is acknowledged only after this returns."""

import json
import uuid
from collections.abc import Callable
from dataclasses import replace

from cachetools import LRUCache

from blocks.blockkit import action_of
from bot.slack.api import Json
from bot.slack.approvals import Approvals
from bot.slack.cards import Cards
from bot.slack.posting import Poster
from bot.slack.reactions import action_on
from bot.slack.requests import Kind, Place, Request, enqueue, reply_place
from bot.slack.surfaces import request_in
from bot.slack.text import clean, first_addressee, forwarded, mentioned, readable
from bot.slack.watching import Watches
from bot.wiring import Services
from core.domain.conversation import MAX_QUESTION_CHARS
from core.domain.layout import Action
from core.domain.requests import Decide
from core.store.jobs import Jobs

# An edit that adds a mention also arrives as `app_mention`, so `message_changed` is not needed.
_WRITTEN = (None, "thread_broadcast", "file_share", "me_message", "bot_message")
_SLACKBOT = "USLACKBOT"  # who posts what is emailed to a channel
_DETAILS_SECONDS = 86_400  # for which an app's reply to its own message may be the alert
_SYNONYMS = {"thumbsup": "+1", "thumbsdown": "-1"}
_BUTTON_KINDS = {"proposal.edit": Kind.EDIT, "slack.share": Kind.SHARE}


class Intake:
    def __init__(
        self, services: Services, poster: Poster, jobs: Jobs, on_job: Callable[[], None]
    ) -> None:
        self._me, self._jobs, self._on_job = poster.api.identity, jobs, on_job
        self._approvals = Approvals(services, poster)
        self._threads = services.assistant.threads
        self._cards, self._watches = Cards(services.db), Watches(services.db)
        self._stored: LRUCache[str, bool] = LRUCache(256)  # a mention comes as two events
        settings = services.settings
        self._reactions = {
            _emoji(settings.mycelium_approve_emoji): "proposal.approve",
            _emoji(settings.mycelium_reject_emoji): "proposal.reject",
            _emoji(settings.mycelium_undo_emoji): "proposal.undo",
        }

    async def receive(self, body: Json) -> None:
        event = body.get("event") or {}
        is_external = bool(body.get("is_ext_shared_channel"))
        match event.get("type") or body.get("type"):
            case "app_mention" | "message":
                await self._message(event, is_external)
            case "reaction_added":
                await self._reaction(event, is_external)
            case "app_home_opened" if event.get("tab") == "home":
                user = event["user"]
                await self._add(f"home:{body['event_id']}", Request(Kind.HOME, user), f"@{user}")
            case "block_actions":
                await self._button(body)
            case "view_submission":
                await self._edited(body)
            case None if "command" in body:
                place, text = Place(body["channel_id"]), clean(body.get("text", ""))
                request = Request(Kind.COMMAND, body["user_id"], place, text=text)
                request = replace(request, response_url=body["response_url"])
                await self._add(f"command:{_trigger(body)}", request)
            case _ if found := request_in(body, self._me):
                await self._add(*found)

    async def _message(self, event: Json, is_external: bool) -> None:
        user, text = event.get("user") or "", clean(event.get("text") or "")
        is_own = user == self._me.user_id or event.get("bot_id") == self._me.bot_id
        if is_own or event.get("subtype") not in _WRITTEN:
            return
        channel, ts = event["channel"], event["ts"]
        place = reply_place(channel, ts, event.get("thread_ts"))
        request = Request(Kind.MESSAGE, user, place, ts, text, is_external=is_external)
        is_from_app = bool(event.get("bot_id") or not user or user == _SLACKBOT)
        if user and user != _SLACKBOT and (kind := await self._heard_as(request)):
            extra = forwarded(event)[:MAX_QUESTION_CHARS]
            said = replace(request, kind=kind, forwarded=extra, is_relayed=is_from_app)
            # A mention comes as two events, with different ids; this key makes them one job.
            await self._add(f"{kind}:{channel}:{ts}", said, place.key)
        is_news = not request.is_in_thread or float(ts) - float(place.thread_ts) < _DETAILS_SECONDS
        if is_from_app and is_news and await self._watches.has(channel):
            text = readable(event)[:MAX_QUESTION_CHARS]
            alert = replace(request, kind=Kind.ALERT, user="", text=text)
            await self._add(f"{alert.kind}:{channel}:{ts}", alert, place.key)

    async def _heard_as(self, request: Request) -> Kind | None:
        if request.place.is_direct or self._me.user_id in mentioned(request.text):
            return Kind.MESSAGE
        is_open_talk = request.is_in_thread and request.text and not first_addressee(request.text)
        return Kind.OVERHEARD if is_open_talk and await self._has_spoken_in(request.place) else None

    async def _has_spoken_in(self, place: Place) -> bool:
        return await self._jobs.is_busy(place.key) or bool(await self._threads.load(place.key))

    async def _reaction(self, event: Json, is_external: bool) -> None:
        user, item = event["user"], event["item"]
        name = self._reactions.get(_emoji(event["reaction"]))
        if not name or user == self._me.user_id or item.get("type") != "message":
            return
        channel, ts = item["channel"], item["ts"]
        request = Request(Kind.REACTION, user, Place(channel), ts, is_external=is_external)
        request = replace(request, action=Action(name))
        key = f"reaction:{channel}:{ts}:{name}:{user}:{event['event_ts']}"
        if card := await self._cards.at(channel, ts):
            request = action_on(card, request)
            await self._add(key, request, request.place.key)
        elif event.get("item_user") == self._me.user_id:
            await self._add(f"early:{key}", request, f"early:{channel}:{ts}")

    async def _button(self, body: Json) -> None:
        if not (action := action_of(body["actions"][0])):
            return
        container, message = body.get("container") or {}, body.get("message") or {}
        channel = (body.get("channel") or {}).get("id") or container.get("channel_id", "")
        thread_ts = message.get("thread_ts") or container.get("thread_ts", "")
        kind = _BUTTON_KINDS.get(action.name, Kind.ACTION)
        request = Request(kind, body["user"]["id"], action=action, trigger_id=_trigger(body))
        if container.get("is_ephemeral"):
            place = Place(channel, thread_ts)
            request = replace(request, place=place, response_url=body["response_url"])
        elif channel:
            ts = message.get("ts") or container["message_ts"]
            request = replace(request, place=reply_place(channel, ts, thread_ts), ts=ts)
        if kind is Kind.EDIT and await self._approvals.open_editor_now(request):
            return
        lane = "" if kind is Kind.EDIT else request.conversation
        await self._add(f"button:{request.trigger_id}", request, lane)

    async def _edited(self, body: Json) -> None:
        view = body["view"]
        proposal_id, channel, thread_ts, ts, response_url = json.loads(view["private_metadata"])
        text = clean(view["state"]["values"]["text"]["text"].get("value") or "")
        action = Decide(verb="edit", id=proposal_id, text=text).action
        request = Request(Kind.ACTION, body["user"]["id"], Place(channel, thread_ts), ts)
        request = replace(request, action=action, response_url=response_url)
        await self._add(f"modal:{_trigger(body)}", request, request.conversation)

    async def _add(self, key: str, request: Request, lane: str = "") -> None:
        if key not in self._stored and await enqueue(self._jobs, key, request, lane):
            self._stored[key] = True
            self._on_job()


def _emoji(name: str) -> str:
    name = name.partition("::")[0]  # a skin tone follows
    return _SYNONYMS.get(name, name)


def _trigger(body: Json) -> str:
    return str(body.get("trigger_id") or uuid.uuid4().hex)
