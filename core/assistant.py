"""The one way in: a question is read into requests, and each goes to its handler."""

import asyncio
import logging
import time
import uuid
from dataclasses import dataclass, replace

from core.agent.agent import Agent
from core.agent.handover import is_doubted
from core.catalog.protocol import Catalog, CatalogError
from core.domain.clock import Clock
from core.domain.conventions import Conventions
from core.domain.conversation import (
    MAX_QUESTION_CHARS,
    SILENCE,
    Answer,
    Cost,
    Question,
    Route,
    reply,
)
from core.domain.errors import Gone, InputError
from core.domain.layout import Bullets, Buttons, Link, above_buttons, note
from core.domain.phrases import counted
from core.domain.requests import (
    Investigate,
    ListAssets,
    ListUnanswered,
    Lookup,
    MemoryRequest,
    Request,
    ShowReport,
    SubscriptionRequest,
    ThinkHarder,
    WriteRequest,
)
from core.domain.thread import ThreadContext
from core.following.follower import Follower
from core.investigation.investigator import Investigator, case_of
from core.investigation.narration import narrate
from core.investigation.report_layout import present
from core.investigation.report_store import Reports
from core.investigation.report_views import view_of
from core.llm.protocol import Model
from core.lookups.answering import answer_lookups
from core.lookups.listing import list_assets
from core.memory.handlers import Memory
from core.metering import MeteredCatalog, MeteredModel
from core.routing.logs import with_log_as_alert
from core.routing.router import Router
from core.routing.unused import accounted
from core.store.retention import prune
from core.store.threads import Threads
from core.subscriptions.handlers import Subscriptions
from core.thread_memory import remembered
from core.turn import Turn
from core.writeback.handlers import WriteBack

_SHORT_CHARS = 1000
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Assistant:
    catalog: Catalog
    model: Model | None
    conventions: Conventions
    clock: Clock
    threads: Threads
    router: Router
    investigator: Investigator
    reports: Reports
    memory: Memory
    writeback: WriteBack
    follower: Follower
    subscriptions: Subscriptions
    agent: Agent | None = None  # None with no model, and where its use is narrow

    async def ask(self, question: Question) -> Answer:
        """Raises `InputError` past a limit, and `StoreError`; a catalogue outage is an answer."""
        if len(question.text) + len(question.alert) > _SHORT_CHARS:
            question = await asyncio.to_thread(with_log_as_alert, question)
        else:  # the trip to a thread would cost more than the reading
            question = with_log_as_alert(question)
        if max(len(question.text), len(question.alert)) > MAX_QUESTION_CHARS:
            raise InputError(
                f"That is over {MAX_QUESTION_CHARS:,} characters. Send only the part that matters."
            )
        started = time.perf_counter()
        context = await self.threads.load(question.thread) if question.thread else None
        turn = self.begin(question, context)
        request: Request | None = None
        requests: tuple[Request, ...]
        try:
            # The agent does more with an unclear question than routing's own use of a model.
            read = await self.router.route(replace(turn, model=None) if self.agent else turn)
            if isinstance(read, Answer):
                answer, requests = read, ()
            else:
                request, requests = read.requests[-1], read.requests
                turn.is_guess = read.is_guess
                turn.is_doubted = bool(self.agent) and is_doubted(turn, read)
                answer = accounted(await self.handle(turn, *requests), read)
            if self.agent:
                answer = await self.agent.improve(turn, requests, answer)
        except Gone as error:
            answer = reply(Route.NOT_FOUND, str(error))
        except CatalogError as error:
            log.warning("The catalogue failed: %s", error)
            answer = reply(Route.ERROR, f"I could not read DataHub, so I have no answer. {error}")
        await self._remember(turn, request, answer, is_new_thread=context is None)
        turn.cost.ms = round((time.perf_counter() - started) * 1000, 1)
        if answer.is_worked_out or (answer.route is Route.INVESTIGATION and answer.report):
            answer = replace(answer, body=(*answer.body, note(_cost_footer(turn.cost))))
        return replace(answer, cost=turn.cost)

    def begin(self, question: Question, context: ThreadContext | None = None) -> Turn:
        cost = Cost()
        return Turn(
            question=question if question.key else replace(question, key=uuid.uuid4().hex),
            catalog=MeteredCatalog(self.catalog, cost),
            model=MeteredModel(self.model, cost) if self.model else None,
            context=context or ThreadContext(),
            cost=cost,
            now=self.clock(),
            conventions=self.conventions,
            meanings=self.router.classifier.meanings,
            is_model_narrow=not self.agent,
        )

    async def sweep(self, key: str = "") -> list[Answer]:
        """The daily round. Each answer holds proposals to post or update in their own threads.

        With the `key` of an interrupted round, it also returns those that that round changed.
        """
        turn = self.begin(Question(key=key))
        await prune(self.threads.db, turn.now)
        drifts = await self.memory.verify(turn)
        return await self.writeback.sweep(turn, drifts)

    async def handle(self, turn: Turn, request: Request, *more: Request) -> Answer:
        """Only lookups and changes come several at a time."""
        if isinstance(request, Lookup):
            lookups = [each for each in (request, *more) if isinstance(each, Lookup)]
            return await self.memory.annotate(
                turn, await answer_lookups(turn, lookups), request.column
            )
        if isinstance(request, ListAssets):
            return await list_assets(turn, request)
        if isinstance(request, Investigate):
            return await self.writeback.withdraw(turn, await self._investigate(turn, request))
        if isinstance(request, ShowReport):
            if not (report := await self.reports.load(request.report)):
                return reply(
                    Route.NOT_FOUND, "I no longer have that report. Ask again.", private=True
                )
            return Answer(Route.LOOKUP, view_of(report, request), (report.subject.urn,))
        if isinstance(request, ThinkHarder):
            if not self.agent:
                return reply(Route.HELP, "I no longer have a model to ask.", private=True)
            report = await self.reports.load(request.report) if request.report else None
            return await self.agent.think_harder(turn, request, report)
        if isinstance(request, MemoryRequest):
            answer = await self.memory.handle(turn, request, self.writeback.erase)
            return await self.writeback.withdraw(turn, answer)
        if isinstance(request, WriteRequest):
            changes = [each for each in more if isinstance(each, WriteRequest)]
            return await self.writeback.handle(turn, request, *changes)
        if isinstance(request, SubscriptionRequest):
            return await self.subscriptions.handle(turn, request)
        if isinstance(request, ListUnanswered):
            return await self._unanswered(turn)
        raise TypeError(f"{type(request).__name__} has no handler.")

    async def _investigate(self, turn: Turn, request: Investigate) -> Answer:
        case, *others = [await case_of(turn, each) for each in (request, *request.others)]
        fold, assets = turn.question.fold, [each.subject.ref for each in (case, *others)]
        if fold and await fold(assets, None):
            return SILENCE
        await turn.expect_slow_work()
        investigation = await self.memory.investigate(turn, case)
        if others:
            investigation = await self.investigator.cover(turn, others, investigation)
        await self.reports.save(turn, report := investigation.report)
        if fold and await fold(assets, report):
            return SILENCE
        if not turn.is_doubted:
            await self.follower.begin(turn, investigation)
        if turn.model and not self.agent and not investigation.from_memory:
            investigation = await narrate(turn, turn.model, case, investigation)
        is_unsure = turn.is_doubted or turn.is_guess
        proposals = () if is_unsure else await self.writeback.offer(turn, investigation)
        answer = replace(present(investigation), proposals=proposals)
        if request.otherwise and not report.suspects:
            explained = await answer_lookups(turn, [request.otherwise])
            if request.is_guess:  # with no fault in sight, it was most likely a question of design
                clear = note(f"I also looked for a fault in {report.subject.name}, and found none.")
                return replace(explained, body=above_buttons(explained.body, (clear,)))
            said = tuple(block for block in explained.body if not isinstance(block, Buttons))
            answer = replace(answer, body=above_buttons(answer.body, said))
        return answer

    async def _remember(
        self, turn: Turn, request: Request | None, answer: Answer, is_new_thread: bool
    ) -> None:
        question = turn.question
        if question.thread and not (is_new_thread and answer.route is Route.SILENT):
            await self.threads.save(question.thread, remembered(turn, request, answer), turn.now)
        if answer.route is Route.NOT_FOUND and question.asker and question.text:
            await self.threads.note_unanswered(question, question.asker.id, turn.now)

    async def _unanswered(self, turn: Turn) -> Answer:
        asker = turn.question.asker
        questions = await self.threads.unanswered(asker.id) if asker else []
        if not questions:
            return reply(Route.HELP, "None of your questions went unanswered.", private=True)
        items = tuple((Link(text, url) if url else text,) for text, url in questions[:10])
        title = "Questions that I could not answer"
        return Answer(Route.HELP, (Bullets(items, title, len(questions)),), private=True)


def _cost_footer(cost: Cost) -> str:
    parts = [counted(cost.catalog_requests, "catalogue request")]
    parts.append(counted(cost.model_calls, "model call"))
    if cost.context_tokens:
        parts.append(f"about {counted(cost.context_tokens, 'token')}")
    return " · ".join([*parts, f"{cost.ms:,.0f} ms"])
