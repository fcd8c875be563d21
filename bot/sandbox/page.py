"""The demo page's server: it shows the workspace, and acts in it as the chosen person."""

import asyncio
import contextlib
from pathlib import Path
from typing import Literal

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, ValidationError

from bot.sandbox import panel
from bot.sandbox.state import Json, Message
from bot.sandbox.story import Story
from bot.sandbox.workspace import Workspace
from bot.server import Bot
from bot.slack.requests import Place
from bot.slack.surfaces import INVESTIGATE
from core.domain.audience import Audience
from core.domain.conversation import MAX_QUESTION_CHARS
from core.domain.errors import InputError
from core.domain.report import Report
from core.domain.urns import UI_PATHS

_STATIC = Path(__file__).with_name("static")
_POLL_SECONDS = 25
_MESSAGES_READ = 10
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _Act(BaseModel):
    verb: Literal["say", "react", "click", "submit", "close", "home", "pane", "shortcut", "step"]
    user: str
    ts: str = ""  # the message that it concerns; none for the Home tab's buttons
    text: str = ""  # what was typed, or an emoji's name
    direct: bool = False  # typed to the bot, and not in the channel
    button: Json = {}
    inputs: list[str] = []
    step: int = 0


class Page:
    def __init__(self, slack: Workspace, story: Story, bot: Bot, suggested: list[str]) -> None:
        self._slack = slack
        self._story = story
        self._bot = bot
        self._suggested = suggested
        self._assistant = bot.services.assistant

    def application(self, url: str) -> web.Application:
        port = url.rpartition(":")[2]
        hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

        @web.middleware
        async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
            # The Host check stops DNS rebinding; the Origin check stops other sites' requests.
            origin = f"http://{request.host}"
            if request.host not in hosts or request.headers.get("Origin", origin) != origin:
                raise web.HTTPForbidden(text=f"The demo answers only its own page, at {url}.")
            try:
                response = await handler(request)
            except InputError as error:
                response = web.json_response({"error": str(error)}, status=400)
            response.headers.update(_HEADERS)
            return response

        app = web.Application(middlewares=[guard])
        app.add_routes(
            [
                web.get("/", self._index),
                *(web.get(f"/{path}/{{urn:.+}}", self._index) for path in UI_PATHS.values()),
                web.get("/state", self._state),
                web.post("/act", self._act),
                web.get("/files/{id}", self._file),
                web.static("/static", _STATIC),
            ]
        )
        return app

    async def _index(self, request: web.Request) -> web.FileResponse:
        return web.FileResponse(_STATIC / "index.html")

    async def _file(self, request: web.Request) -> web.Response:
        if not (file := self._slack.state.files.get(request.match_info["id"])):
            raise web.HTTPNotFound
        return web.Response(body=file.content, content_type="image/png")

    async def _state(self, request: web.Request) -> web.Response:
        """Everything that one person sees. Given `since`, it waits for something newer."""
        state, story, query = self._slack.state, self._story, request.query
        if query.get("since") == str(state.version):
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(state.next_change(), _POLL_SECONDS)
        version, user = state.version, query.get("user") or next(iter(story.roles))
        if user not in story.roles:
            raise InputError("That person is not here. Reload the page.")
        messages, direct = self._seen_by(user), state.direct_channel(user)
        report = await self._last_report(user)
        in_hand = query.get("asset") or await self._in_hand(user, messages) or story.subject
        view = {
            "version": version,
            "user": user,
            "users": {u.id: {"name": u.name, "bot": u.kind == "bot"} for u in state.users.values()},
            "roles": story.roles,
            "steps": [
                {"title": s.title, "about": s.about, "actor": s.actor, "shows": s.shows}
                for s in story.steps
            ],
            "played": story.played,
            "suggested": self._suggested,
            "questions": story.questions,
            "messages": [
                {**state.wire(m), "private": bool(m.visible_to), "direct": m.channel == direct}
                for m in messages
            ],
            "prompts": state.prompts.get(direct, []),
            "statuses": {ts: s for (where, ts), s in state.statuses.items() if where == direct},
            "modal": state.modals.get(user),
            "home": state.homes.get(user),
            "entry": await panel.entry(self._assistant.catalog, in_hand),
            "foraging": panel.foraging(report, messages) if report else None,
        }
        return web.json_response(view)

    def _channels_of(self, user: str) -> tuple[str, str]:
        return self._slack.channel, self._slack.state.direct_channel(user)

    def _seen_by(self, user: str) -> list[Message]:
        channels, messages = self._channels_of(user), self._slack.state.messages
        return [m for m in messages if m.channel in channels and m.visible_to in ("", user)]

    async def _last_report(self, user: str) -> Report | None:
        saved = await self._assistant.reports.recent(1, Audience(person=user))
        return saved[0].report if saved else None

    async def _in_hand(self, user: str, messages: list[Message]) -> str | None:
        """The asset of the latest conversation that has one."""
        for last in messages[:-_MESSAGES_READ:-1]:
            keys = [Place(last.channel, last.root).key]
            keys += [f"{last.channel}@{user}" if last.visible_to else Place(last.channel).key]
            for key in keys:
                if (context := await self._assistant.threads.load(key)) and context.subject:
                    return context.subject
        return None

    async def _act(self, request: web.Request) -> web.Response:
        try:
            act = _Act.model_validate_json(await request.read())
        except ValidationError:
            raise InputError("The page sent something unexpected. Reload it.") from None
        slack = self._slack
        seen = self._seen_by(act.user) if act.user in self._story.roles else []
        message = next((m for m in seen if m.ts == act.ts), None)
        if act.user not in self._story.roles or (act.ts and not message):
            raise InputError("That is no longer there. Reload the page.")
        errors = {}
        match act.verb:
            case "say":
                await self._say(act.user, act.text.strip(), message, act.direct)
            case "react" if message:
                is_new = act.user not in message.reactions.get(act.text, ())
                await slack.react(act.user, message, act.text, added=is_new)
            case "click" if message:
                await slack.click(act.user, message, act.button)
            case "click" if act.user in slack.state.homes:
                await slack.click_home(act.user, act.button)
            case "submit" if act.user in slack.state.modals:
                answer = (await slack.submit(act.user, *act.inputs)).answer or {}
                errors = answer.get("errors", {})
            case "close":
                slack.close_modal(act.user)
            case "home":
                await slack.open_home(act.user)
            case "pane":
                await slack.open_home(act.user, "messages")
            case "shortcut" if message:
                await slack.shortcut(act.user, message, INVESTIGATE)
            case "step":
                await self._story.play(act.step, self._bot)
        return web.json_response({"error": " ".join(errors.values())})

    async def _say(self, user: str, text: str, thread: Message | None, is_direct: bool) -> None:
        if not 0 < len(text) <= MAX_QUESTION_CHARS:
            raise InputError(f"A message holds from 1 to {MAX_QUESTION_CHARS:,} characters.")
        channel = self._channels_of(user)[is_direct]
        first, *rest = text.split(maxsplit=1)
        if not first.startswith("/"):
            await self._slack.say(user, self._slack.encode(text), thread, channel)
        elif first.lower() != "/mycelium":
            raise InputError("The only command here is /mycelium.")
        elif thread:
            raise InputError("As in Slack, commands do not work in threads. Use @mycelium.")
        else:
            await self._slack.command(user, self._slack.encode("".join(rest)), channel)
