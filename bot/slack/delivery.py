"""An answer, made ready for Slack and stored with its job; then delivered, however often."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache

from bot.slack.api import SlackRefusal
from bot.slack.approvals import Approvals
from bot.slack.audiences import audience_of
from bot.slack.cards import PostedCard
from bot.slack.posting import ABSENT, Message, Poster, Slot
from bot.slack.requests import Kind, Place, Request, reply_place
from bot.wiring import Services
from bot.worker import step_aside
from core.domain.clock import from_millis
from core.domain.conversation import Answer, Route
from core.domain.errors import InputError
from core.domain.layout import (
    Action,
    Button,
    Buttons,
    Layout,
    Link,
    Mention,
    joined,
    note,
    paragraph,
)
from core.domain.report import Report
from core.domain.requests import ThinkHarder
from core.domain.thread import ThreadContext
from core.store.codec import from_json, to_json
from core.store.jobs import Job, Jobs
from core.store.reminders import Reminders

_SHAREABLE = (Route.LOOKUP, Route.INVESTIGATION, Route.MEMORY)
# One thread leaves the processor to answers, and keeps one canvas's worth of memory, not several.
_easel = ThreadPoolExecutor(1, "picture")
log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Outcome:
    message: Message | None = None
    is_private: bool = False
    cards: tuple[str, ...] = ()
    picture: str = ""  # the id of the report to draw
    shared: "Outcome | None" = None  # what "Share to channel" posts
    under: str = ""  # the message in whose thread it is shared
    is_shared: bool = False
    context: ThreadContext | None = (
        None  # what follow-ups to a shared answer or a notice start from
    )


def doubt_since(job: Job) -> int | None:
    return job.created_at if job.attempts > 1 else None


class Delivery:
    def __init__(self, services: Services, poster: Poster, jobs: Jobs) -> None:
        self._assistant, self._poster, self._jobs = services.assistant, poster, jobs
        self._proposal_channel = services.settings.mycelium_proposal_channel
        self.approvals = Approvals(services, poster)

    async def prepare(self, job: Job, request: Request, answer: Answer) -> Outcome:
        render, body = self._poster.render, answer.body
        cards = tuple(card.id for card in answer.proposals)
        is_report = answer.report and answer.route is Route.INVESTIGATION
        picture = answer.report.id if answer.report and is_report else ""
        if not request.is_private:
            is_private = answer.private and not request.place.is_direct
            message = await render(body) if body else None
            return Outcome(message, is_private, cards, "" if is_private else picture)
        if not (body and request.response_url) or answer.private or answer.route not in _SHAREABLE:
            return Outcome(await render(body) if body else None, True, cards)
        # What a private report offers for approval waits until the report is shared.
        credit = note("Shared by ", Mention("a colleague", person_id=request.user))
        context = await self._assistant.threads.load(request.conversation)
        shared = Outcome(
            await render((*_without_question(body), credit)), False, cards, picture, context=context
        )
        share = Buttons((Button("Share to channel", Action("slack.share", {"job": job.key})),))
        under = request.ts if request.kind is Kind.SHORTCUT else ""
        message = await render((*body, share))
        closed = tuple(card.id for card in answer.proposals if not card.is_open)
        return Outcome(message, True, closed if picture else cards, "", shared, under)

    async def save(self, job: Job, outcome: Outcome) -> None:
        await self._jobs.save_result(job, to_json(outcome))

    def saved(self, job: Job) -> Outcome | None:
        return from_json(Outcome, job.result) if job.result else None

    async def notify(self, job: Job, request: Request, slot: Slot) -> None:
        """Tells what a reminder found. A channel that is gone is not told again."""
        outcome = self.saved(job) or Outcome()
        try:
            await self.deliver(job, request, outcome, slot)
        except SlackRefusal as error:
            if error.code not in (*ABSENT, "is_archived"):
                raise
            log.warning("A channel's subscriptions have ended: %s", error)
            await Reminders(self._jobs.db).abandon(request.place.channel)
        if (posted := slot.posted) and outcome.context and not request.place.thread_ts:
            replies = Place(posted.channel, posted.ts), reply_place(posted.channel, posted.ts, None)
            for place in set(replies):
                await self._assistant.threads.save(place.key, outcome.context, self._jobs.clock())

    async def deliver(self, job: Job, request: Request, outcome: Outcome, slot: Slot) -> None:
        message, place = outcome.message, request.place
        if message and not outcome.is_private:
            posted = await slot.fill(message)
            if message.pinged and not posted.has_pinged:
                await self._ping(job, place, message)
        elif request.place.channel and not request.is_private:
            await slot.clear()
        if outcome.picture:
            await self.save(job, replace(outcome, picture=""))  # a retry must not add a second
            await self._draw(place, outcome.picture)
        places = self._card_places(request)
        shown = [await self._show(job, card, places) for card in outcome.cards]
        if shown and request.user and not message:
            await self._send_receipt(request, outcome.cards[0], shown[0])
        if message and outcome.is_private:
            await self._poster.whisper(request, message)

    async def share(self, job: Job, request: Request) -> None:
        assert request.action
        asked = await self._jobs.find(request.action.args.get("job", ""))
        outcome = self.saved(asked) if asked and asked.person == request.user else None
        if not (asked and outcome and outcome.shared and outcome.shared.message):
            raise InputError("That answer is too old to share. Ask again.")
        if outcome.is_shared:
            raise InputError("That answer is already in the channel.")
        place = Place(request.place.channel, request.place.thread_ts or outcome.under)
        request = replace(request, place=place)
        # Always in doubt: the job of an earlier click may have died after it posted.
        slot = Slot(self._poster, request.place, f"share:{asked.key}", asked.created_at)
        try:
            posted = await slot.fill(outcome.shared.message)
        except SlackRefusal as error:
            if error.code not in ABSENT:
                raise
            if request.place.is_direct:  # between other people, who may be outsiders
                raise InputError("I can't post in this conversation. Try a channel.") from None
            await self._poster.respond(request, outcome.shared.message, "in_channel")
        else:
            thread = Place(posted.channel, request.place.thread_ts or posted.ts)
            await self._assistant.memory.widen(
                asked.key, await audience_of(self._poster.directory, thread)
            )
            await self._open_thread(job, thread, outcome.shared)
        await self._jobs.amend_result(asked, to_json(replace(outcome, is_shared=True)))

    async def _open_thread(self, job: Job, thread: Place, shared: Outcome) -> None:
        if shared.context:
            await self._assistant.threads.save(thread.key, shared.context, self._assistant.clock())
        if shared.picture and job.attempts == 1:
            await self._draw(thread, shared.picture)
        for proposal_id in shared.cards:
            await self.approvals.show(proposal_id, [thread], doubt_since(job))

    async def _show(self, job: Job, proposal_id: str, places: list[Place]) -> PostedCard | None:
        try:
            return await self.approvals.show(proposal_id, places, doubt_since(job))
        except SlackRefusal as error:
            if job.kind != Kind.SWEEP:
                raise
            log.warning("A proposal was not posted: %s", error)  # the others still are
            return None

    def _card_places(self, request: Request) -> list[Place]:
        if request.kind is Kind.CARDS:
            return [request.place]
        places = (request.place, Place(self._proposal_channel), Place(request.user))
        return [place for place in places if place.channel]

    async def _send_receipt(
        self, request: Request, proposal_id: str, posted: PostedCard | None
    ) -> None:
        """For someone who acted in private, and so does not have the proposal's message in view."""
        is_in_view = posted and request.place in (
            posted.place,
            Place(posted.place.channel, posted.ts),
        )
        if is_in_view and not request.is_private:
            return
        if not (card := await self._assistant.writeback.card(proposal_id)):
            return
        body = card.body
        if card.is_open and posted:
            link = Link("The proposal", self._poster.permalink(posted.place, posted.ts))
            is_here = request.place.channel in ("", posted.place.channel)
            where = "" if is_here else " It is posted elsewhere."
            body = (paragraph(link, f" is waiting for approval.{where}"),)
        await self._poster.whisper(request, await self._poster.render(body))

    async def _ping(self, job: Job, place: Place, message: Message) -> None:
        people = joined(Mention("an owner", person_id=person) for person in message.pinged)
        line = await self._poster.render((paragraph(*people, ": see the answer above."),))
        await Slot(self._poster, place, f"ping:{job.key}", doubt_since(job)).fill(line)

    async def _draw(self, place: Place, report_id: str) -> None:
        step_aside()
        try:
            if not (report := await self._assistant.reports.load(report_id)):
                return
            drawn = replace(report, id="", as_of=from_millis(0))  # neither is in the picture
            if png := await asyncio.wrap_future(_easel.submit(_picture, drawn)):
                await self._poster.upload(place, png, "Lineage", report.verdict)
        except Exception:  # the report stands without it
            log.warning("The lineage picture was not posted", exc_info=True)


def _without_question(body: Layout) -> Layout:
    """Only the answer is shared, and "Think harder" carries the words that were asked."""
    return tuple(
        block
        for block in body
        if not (isinstance(block, Buttons) and block.buttons[0].action.name == ThinkHarder.wire)
    )


@lru_cache(maxsize=8)  # in an incident, many people ask about the same asset
def _picture(report: Report) -> bytes | None:
    from blocks.picture import draw

    return draw(report)
