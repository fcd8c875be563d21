"""Reading a thread: the alert that it hangs under, and what people said in it."""

import logging

from cachetools import TTLCache

from bot.slack.api import Json, SlackApi, SlackRefusal
from bot.slack.cards import Cards
from bot.slack.people import SlackDirectory
from bot.slack.requests import Place
from bot.slack.text import decode, forwarded, mentioned, readable, without_mention
from core.domain.conversation import MAX_QUESTION_CHARS, Utterance
from core.domain.errors import InputError
from core.domain.people import Person

_MAX_MESSAGES = 1000
_OPENING_MESSAGES = 5
log = logging.getLogger(__name__)


class ThreadReader:
    def __init__(self, api: SlackApi, directory: SlackDirectory, cards: Cards) -> None:
        self._api, self._directory, self._cards = api, directory, cards
        self._alerts: TTLCache[Place, str] = TTLCache(200, 300)

    async def plain(self, text: str) -> str:
        text = without_mention(text, self._api.identity.user_id)
        return decode(text, await self._directory.names(mentioned(text))).strip()

    async def people_in(self, text: str) -> tuple[Person, ...]:
        """`plain` has just looked them up, so this asks Slack nothing."""
        known = await self._directory.names(
            mentioned(without_mention(text, self._api.identity.user_id))
        )
        return tuple([await self._directory.recent_person(person_id) for person_id in known])

    async def alert(self, place: Place, patient: bool = True) -> str:
        """The thread's first message, unless it was said to the bot or by it."""
        if (alert := self._alerts.get(place)) is None:
            alert = self._alerts[place] = self._alert_in(await self._opening(place, patient))
        return alert

    async def alert_ending_at(self, place: Place, ts: str) -> str:
        """Empty unless that reply is one of an app's first, to its own message."""
        opening = await self._opening(place, patient=True)
        is_detail = any(message.get("ts") == ts for message in opening[1:])
        return self._alert_in(opening) if is_detail else ""

    async def _opening(self, place: Place, patient: bool) -> list[Json]:
        """An app may keep its alert short, and put the details in the thread."""
        try:
            messages = (await self._replies(place, _OPENING_MESSAGES, patient=patient))["messages"]
        except SlackRefusal as error:
            log.warning("A thread's first message could not be read: %s", error)
            return []
        app = messages[0].get("bot_id") if messages else None
        details = [m for m in messages[1:_OPENING_MESSAGES] if app and m.get("bot_id") == app]
        return [*messages[:1], *details]

    def _alert_in(self, opening: list[Json]) -> str:
        root, me = opening[0] if opening else {}, self._api.identity
        if root.get("bot_id") == me.bot_id:
            return ""
        is_question = not root.get("bot_id") and me.user_id in mentioned(root.get("text") or "")
        text = forwarded(root) if is_question else "\n\n".join(map(readable, opening))
        return text[:MAX_QUESTION_CHARS]

    async def transcript(self, place: Place) -> list[Utterance]:
        messages: list[Json] = []
        cursor = ""
        while True:
            page = await self._replies(place, 200, cursor)
            messages += page["messages"]
            if not (cursor := (page.get("response_metadata") or {}).get("next_cursor", "")):
                cards = await self._cards.posted_in(place)  # they repeat what was said
                return [await self._utterance(m) for m in messages if m.get("ts") not in cards]
            if len(messages) >= _MAX_MESSAGES:
                raise InputError(
                    f"This thread has over {_MAX_MESSAGES:,} messages. "
                    "Tell me what matters in it with: remember: <fact>"
                )

    async def _utterance(self, message: Json) -> Utterance:
        if bot_id := message.get("bot_id"):
            name = (message.get("bot_profile") or {}).get("name") or message.get("username")
            if bot_id == self._api.identity.bot_id:  # its text is the whole of its blocks
                return Utterance("Mycelium", decode(message.get("text") or ""))
            # Beside blocks, the text is only a stand-in for them.
            shown = readable({**message, "text": ""}) if message.get("blocks") else ""
            return Utterance(name or "An app", shown or readable(message))
        user = message.get("user") or ""
        names = await self._directory.names([user])
        return Utterance(names.get(user, user), await self.plain(message.get("text") or ""), user)

    async def _replies(
        self, place: Place, limit: int, cursor: str = "", patient: bool = True
    ) -> Json:
        where: Json = {"channel": place.channel, "ts": place.thread_ts, "cursor": cursor}
        return await self._api.call("conversations.replies", patient=patient, limit=limit, **where)
