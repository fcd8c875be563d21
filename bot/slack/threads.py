"""Reading a thread: the alert that it hangs under, and what people said in it."""

import logging

from cachetools import TTLCache

from bot.slack.api import Json, SlackApi, SlackRefusal
from bot.slack.cards import Cards
from bot.slack.people import SlackDirectory
from bot.slack.requests import Place
from bot.slack.text import decode, mentioned, readable, without_mention
from core.domain.conversation import MAX_QUESTION_CHARS, Utterance
from core.domain.errors import InputError

_MAX_MESSAGES = 1000
log = logging.getLogger(__name__)


class ThreadReader:
    def __init__(self, api: SlackApi, directory: SlackDirectory, cards: Cards) -> None:
        self._api, self._directory, self._cards = api, directory, cards
        self._alerts: TTLCache[Place, str] = TTLCache(200, 300)

    async def plain(self, text: str) -> str:
        text = without_mention(text, self._api.identity.user_id)
        return decode(text, await self._directory.names(mentioned(text))).strip()

    async def alert(self, place: Place) -> str:
        """The thread's first message, unless it was said to the bot or by it."""
        if (alert := self._alerts.get(place)) is not None:
            return alert
        try:
            messages = (await self._replies(place, 1))["messages"]
        except SlackRefusal as error:
            log.warning("A thread's first message could not be read: %s", error)
            return ""
        root, me = messages[0] if messages else {}, self._api.identity
        is_question = not root.get("bot_id") and me.user_id in mentioned(root.get("text") or "")
        is_alert = not is_question and root.get("bot_id") != me.bot_id
        alert = self._alerts[place] = readable(root)[:MAX_QUESTION_CHARS] if is_alert else ""
        return alert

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

    async def _replies(self, place: Place, limit: int, cursor: str = "") -> Json:
        where: Json = {"channel": place.channel, "ts": place.thread_ts, "cursor": cursor}
        return await self._api.call("conversations.replies", limit=limit, **where)
