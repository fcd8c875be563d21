"""A proposal's message: posted once with its reactions, kept up to date, and edited in a modal."""

import asyncio
import json
import logging
from collections.abc import Sequence
from contextlib import suppress

from bot.slack.api import Json, SlackError, SlackRefusal
from bot.slack.cards import Cards, PostedCard
from bot.slack.posting import ABSENT, Posted, Poster, Slot
from bot.slack.requests import Place, Request
from bot.wiring import Services
from core.domain.errors import InputError

_MAX_INPUT_CHARS = 3000  # Slack's limit on a modal's text box
_OPEN_SECONDS = 2  # the click is acknowledged after this, and within three
log = logging.getLogger(__name__)


class Approvals:
    def __init__(self, services: Services, poster: Poster) -> None:
        self._settings, self._poster = services.settings, poster
        self._writeback, self._cards = services.assistant.writeback, Cards(services.db)

    async def show(
        self, proposal_id: str, places: Sequence[Place], doubt_since: int | None
    ) -> PostedCard | None:
        """Updates its message; an open one that has none goes to the first place that takes it."""
        # Read now, not when the job ran: it may have been decided since, in another thread.
        if not (card := await self._writeback.card(proposal_id)):
            return None
        posted = await self._cards.of(proposal_id)
        if not (posted or card.is_open):
            return None
        message = await self._poster.render(card.body)
        if posted:
            try:
                await self._poster.update(Posted(posted.place.channel, posted.ts), message)
            except SlackRefusal as error:  # its channel was archived, say
                log.warning("A proposal's message was not updated: %s", error)
            if card.is_open and doubt_since is not None:
                await self._offer_reactions(posted)
            return posted
        home = Place.of(card.thread)
        candidates = list(dict.fromkeys([home, *places] if home else places))
        for place in candidates:
            try:
                slot = Slot(self._poster, place, f"card:{proposal_id}", doubt_since)
                new = await slot.fill(message)
            except SlackRefusal as error:
                if error.code in (*ABSENT, "is_archived") and place != candidates[-1]:
                    continue
                raise
            posted = PostedCard(proposal_id, Place(new.channel, place.thread_ts), new.ts)
            await self._cards.save(posted)
            await self._offer_reactions(posted)
            break
        return posted

    async def open_editor_now(self, request: Request) -> bool:
        """Ahead of the queue and of any lookup, since a click can open a modal for three seconds.

        It shows only the text of the card that was clicked, and what is submitted is checked like
        any request. False leaves it to a job, which tries again and says what is wrong.
        """
        with suppress(InputError, SlackError, TimeoutError):
            async with asyncio.timeout(_OPEN_SECONDS):
                await self.open_editor(request)
                return True
        return False

    async def open_editor(self, request: Request) -> None:
        assert request.action
        proposal_id = request.action.args.get("id", "")
        card = await self._writeback.card(proposal_id)
        if not card or not card.is_open or card.editable_text is None:
            raise InputError("This proposal can no longer be edited. Ask me for a new one.")
        if len(card.editable_text) > _MAX_INPUT_CHARS:
            raise InputError(
                f"Slack's editor takes {_MAX_INPUT_CHARS:,} characters, and this is longer. "
                "Send me the new text in a message instead."
            )
        place = request.place
        origin = [proposal_id, place.channel, place.thread_ts, request.ts, request.response_url]
        view = _editor(card.editable_text) | {"private_metadata": json.dumps(origin)}
        try:
            await self._poster.api.call("views.open", trigger_id=request.trigger_id, view=view)
        except SlackRefusal as error:
            if not error.code.endswith("trigger_id"):
                raise
            raise InputError("I was too slow to open the editor. Click Edit again.") from None

    async def _offer_reactions(self, card: PostedCard) -> None:
        for name in (self._settings.mycelium_approve_emoji, self._settings.mycelium_reject_emoji):
            try:
                await self._poster.api.call(
                    "reactions.add", channel=card.place.channel, timestamp=card.ts, name=name
                )
            except SlackRefusal as error:
                if error.code != "already_reacted":
                    log.warning("The reaction :%s: was not added: %s", name, error)


def _editor(text: str) -> Json:
    def label(words: str) -> Json:
        return {"type": "plain_text", "text": words}

    box = {"type": "plain_text_input", "action_id": "text", "multiline": True}
    field = {
        "type": "input",
        "block_id": "text",
        "label": label("Text to write"),
        "hint": label("This makes a new proposal, which needs its own approval."),
        "element": box | ({"initial_value": text} if text else {}),
    }
    return {
        "type": "modal",
        "callback_id": "proposal.edit",
        "title": label("Edit the proposal"),
        "submit": label("Propose"),
        "close": label("Cancel"),
        "blocks": [field],
    }
