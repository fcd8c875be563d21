"""What each kind of job does: check access, ask the assistant, deliver the answer."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from bot.slack.access import Access
from bot.slack.api import SlackAway, SlackError
from bot.slack.audiences import audience_of, settle_rooms
from bot.slack.cards import Cards
from bot.slack.commands import COMMAND_LIST, Commands
from bot.slack.delivery import Delivery, Outcome, doubt_since
from bot.slack.home import Home
from bot.slack.pane import Pane
from bot.slack.posting import Poster, Slot
from bot.slack.previews import show_previews
from bot.slack.progress import Progress
from bot.slack.reactions import match_later
from bot.slack.requests import Kind, Request, request_of
from bot.slack.storms import Storms
from bot.slack.threads import ThreadReader
from bot.wiring import Services
from bot.worker import step_aside
from core.catalog.load import in_background
from core.catalog.protocol import CatalogError, CatalogRefusal
from core.domain.conversation import SILENCE, Answer, Question, Route, reply
from core.domain.errors import InputError
from core.domain.thread import ThreadContext
from core.store.database import LockBusy, StoreError
from core.store.jobs import Job, Jobs

_SLOW_AT_ONCE = 8
_HISTORY_SECONDS = 2.0
_WAITED_FOR = (Kind.MESSAGE, Kind.COMMAND, Kind.ACTION, Kind.EDIT, Kind.SHARE, Kind.SHORTCUT)
log = logging.getLogger(__name__)


class SlackHandler:
    def __init__(
        self,
        services: Services,
        poster: Poster,
        jobs: Jobs,
        ask: Callable[[Question], Awaitable[Answer]],
    ) -> None:
        api, directory = poster.api, poster.directory
        self._assistant, self._directory, self._jobs = services.assistant, directory, jobs
        self._poster, self._ask, self._cards = poster, ask, Cards(services.db)
        self._access = Access(services.settings, directory, jobs)
        self._commands = Commands(services, directory, jobs)
        self._delivery = Delivery(services, self._poster, jobs)
        tally = services.assistant.follower.record.tally
        self._home = Home(
            self._poster,
            services.assistant.reports,
            services.assistant.ask,
            lambda: tally(jobs.clock()),
        )
        self._threads = ThreadReader(api, directory, self._cards)
        self._pane = Pane(api, services.assistant)
        self._storms = Storms(self._poster, self._delivery, jobs)
        self._slow_work = asyncio.Semaphore(_SLOW_AT_ONCE)
        self._give_up_seconds = services.settings.give_up_seconds

    async def run(self, job: Job) -> None:
        request = await self._pane.placed(request_of(job))
        slot = Slot(self._poster, request.place, job.key, doubt_since(job))
        if request.kind is Kind.NOTICE and (refusal := await self._access.refusal(job, request)):
            await self._refuse(request, refusal)  # a channel may have been shared since it asked
        elif request.kind is Kind.NOTICE:
            await self._delivery.notify(job, request, slot)
        elif outcome := self._delivery.saved(job):
            await self._delivery.deliver(job, request, outcome, slot)
        elif request.kind in (Kind.SWEEP, Kind.CARDS):
            outcome = Outcome(cards=request.cards or await self._sweep(job))
            await self._delivery.save(job, outcome)
            await self._delivery.deliver(job, request, outcome, slot)
        elif request.kind is Kind.REACTION:
            await match_later(job, request, self._cards, self._jobs)
        elif request.kind is Kind.COUNT:
            await self._storms.show_count(request.text)
        elif (
            request.is_relayed and not (await self._directory.recent_person(request.user)).is_member
        ):
            return  # never converse with a bot: it may answer back
        elif refusal := await self._access.refusal(job, request):
            await self._refuse(request, refusal)
        else:
            try:
                await self._serve(job, request, slot)
            except InputError as error:
                await self._refuse(request, str(error))

    def is_passing(self, error: Exception) -> bool:
        passing = (SlackAway, StoreError, CatalogError)
        return isinstance(error, passing) and not isinstance(error, CatalogRefusal)

    async def apologise(self, job: Job, is_final: bool, error: Exception | None) -> None:
        """After a second failure, and after the last. A later answer takes the apology's place."""
        request = request_of(job)
        is_awaited = request.kind in _WAITED_FOR or (request.kind is Kind.OVERHEARD and is_final)
        is_queueing = isinstance(error, LockBusy)  # and has waited a good while already
        if not is_awaited or not (is_final or job.attempts == (1 if is_queueing else 2)):
            return
        text = "I hit a fault while answering, and will keep trying."
        if is_queueing:
            text = "Another change is still being written, so yours has to wait. I'll keep trying."
        if is_final:
            text = f"I hit a fault and could not finish that. Please try again. (Job {job.id})"
        message = await self._poster.line(text)
        if request.is_private or request.kind is not Kind.MESSAGE:
            await self._poster.whisper(request, message)
            return
        with suppress(StoreError):
            job = await self._jobs.find(job.key) or job
            request = await self._pane.placed(request)
        slot = Slot(self._poster, request.place, job.key, job.created_at)
        if not (job.result and await slot.exists()):  # what stands there may be the answer
            await slot.fill(message)

    async def _refuse(self, request: Request, reason: str) -> None:
        log.info("Refused", extra={"kind": request.kind.value})
        if request.kind is Kind.HOME:
            await self._home.refuse(request.user, reason)
        elif request.kind in _WAITED_FOR:
            await self._poster.whisper(request, await self._poster.line(reason))

    async def _serve(self, job: Job, request: Request, slot: Slot) -> None:
        if request.kind is Kind.EDIT:
            await self._delivery.approvals.open_editor(request)
        elif request.kind is Kind.SHARE:
            await self._delivery.share(job, request)
        elif request.kind is Kind.PANE:
            await self._pane.greet(request.place)
        elif request.kind is Kind.LINKS:
            await show_previews(self._poster, self._assistant.begin(Question()), request)
        elif request.kind is not Kind.HOME:
            async with self._pane.continuing(request):
                answer = await self._answer(job, request, slot)
            outcome = await self._delivery.prepare(job, request, answer)
            await self._delivery.save(job, outcome)
            await self._delivery.deliver(job, request, outcome, slot)
        if not request.place.channel:
            step_aside()
            await self._home.publish(await self._directory.recent_person(request.user))

    async def _answer(self, job: Job, request: Request, slot: Slot) -> Answer:
        question = await self._question(job, request)
        if isinstance(question, Answer):
            return question
        post = partial(self._post_progress, job, request, slot)
        try:
            async with (
                Progress(post, request.is_private, self._slow_work) as progress,
                asyncio.timeout(self._give_up_seconds),
            ):
                answer = await self._ask_in_thread(request, progress.following(question))
        except InputError as error:
            answer = reply(Route.ERROR, str(error))
        else:
            if request.kind is Kind.ALERT and answer.route is Route.ERROR:
                # Nobody is there to ask again, so the job must.
                raise CatalogError("DataHub could not be read, so the alert has to wait.")
        if request.kind is Kind.ALERT and answer.route is not Route.INVESTIGATION:
            answer = SILENCE  # nobody asked
        elif request.kind is Kind.COMMAND and question.text == "help":
            answer = replace(answer, body=(*answer.body, COMMAND_LIST))
        return answer

    async def _question(self, job: Job, request: Request) -> Question | Answer:
        place, is_alert, now = request.place, request.kind is Kind.ALERT, self._jobs.clock()
        alone = request.user if request.is_private or place.is_direct else ""
        question = Question(
            action=request.action,
            investigate=is_alert,
            addressed=request.kind not in (Kind.OVERHEARD, Kind.ALERT),
            thread=request.conversation,
            audience=await audience_of(self._directory, place, alone),
            channel=place.channel if await self._can_post(request) else "",
            permalink=self._poster.permalink(place, request.ts) if request.ts else "",
            key=job.key,
            transcript=partial(self._threads.transcript, place) if place.thread_ts else None,
        )
        if is_alert:
            alert = await self._unasked_alert(job, request)
            fold = partial(self._storms.fold, request)
            return replace(question, alert=alert, fold=fold) if alert else SILENCE
        if request.kind is Kind.SHORTCUT:
            if not request.text:
                raise InputError("That message has no text that I can read.")
            await self._assistant.threads.save(question.thread, ThreadContext(), now)
            asker = await self._directory.recent_person(request.user)
            return replace(question, alert=request.text, investigate=True, asker=asker)
        question = replace(
            question,
            text=await self._threads.plain(request.text),
            mentioned=await self._threads.people_in(request.text),
            alert=request.forwarded,
            is_alert_new=bool(request.forwarded),
            asker=await self._directory.recent_person(request.user),
        )
        if request.kind is not Kind.COMMAND:
            return question
        # A command begins afresh; only the buttons on its answer continue it.
        await self._assistant.threads.save(question.thread, ThreadContext(), now)
        return await self._commands.read(request, question)

    async def _unasked_alert(self, job: Job, request: Request) -> str:
        """Empty where the thread has been dealt with."""
        place = request.place
        is_answered = job.attempts == 1 and (
            await self._assistant.threads.load(place.key) or await self._storms.has_seen(place)
        )
        if is_answered or not request.is_in_thread:
            return "" if is_answered else request.text
        return await self._threads.alert_ending_at(place, request.ts)

    async def _ask_in_thread(self, request: Request, question: Question) -> Answer:
        """Where Slack is slow with the thread's opening, only a question that needs it waits."""
        if question.alert or not request.is_in_thread:
            return await self._ask(question)
        try:
            async with asyncio.timeout(_HISTORY_SECONDS):
                alert = await self._threads.alert(request.place, patient=False)
        except (SlackAway, TimeoutError):
            answer = await self._ask(question)
            is_lost = answer.route in (Route.CLARIFY, Route.HELP)
            if not is_lost or answer.pending or answer.is_farewell:
                return answer
            step_aside()
            alert = await self._threads.alert(request.place)
        return await self._ask(replace(question, alert=alert))

    async def _can_post(self, request: Request) -> bool:
        """A command also comes from channels that the bot is not in."""
        if request.place.is_direct or not request.place.channel:
            return False
        if not request.is_private:
            return True
        channel = await self._directory.channel(request.place.channel)
        return bool(channel and channel.has_bot)

    async def _post_progress(self, job: Job, request: Request, slot: Slot, text: str) -> bool:
        if request.kind is Kind.ALERT or not request.place.channel:
            return False
        try:
            if request.is_private:
                line = await self._poster.line("This is taking a while. The answer will follow.")
                await self._poster.whisper(request, line)
            elif not await self._pane.show_status(request.place):
                await slot.fill(await self._poster.line(text))
        except SlackError as error:
            log.warning("The progress message failed: %s", error)
            slot.doubt(job.created_at)
            return False
        return True

    async def _sweep(self, job: Job) -> tuple[str, ...]:
        step_aside()
        await settle_rooms(self._directory, self._jobs.db)
        with in_background():
            answers = await self._assistant.sweep(job.key)
        return tuple(dict.fromkeys(card.id for answer in answers for card in answer.proposals))
