"""The one way in: a Question becomes an Answer."""

import asyncio
import logging
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from core.catalog.protocol import Catalog, CatalogError
from core.domain.assets import Conventions
from core.domain.clock import Clock
from core.domain.conversation import MAX_QUESTION_CHARS, Answer, Cost, Question, Route, reply
from core.domain.errors import InputError
from core.domain.layout import Bullets, Link, note
from core.domain.phrases import counted
from core.domain.report import Case
from core.domain.thread import ThreadContext
from core.investigation.followups import FollowUps
from core.investigation.investigator import Investigator
from core.investigation.narration import narrate
from core.investigation.report_layout import present
from core.investigation.report_store import Reports
from core.llm.protocol import Model
from core.lookups.answering import answer_lookups
from core.memory.handlers import Memory
from core.metering import MeteredCatalog, MeteredModel
from core.routing.logs import with_log_as_alert
from core.routing.reading import Lookup
from core.routing.router import Router
from core.store.threads import Threads
from core.turn import Turn
from core.writeback.handlers import WriteBack

THREADS_KEPT = timedelta(days=30)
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
    follow_ups: FollowUps
    memory: Memory
    writeback: WriteBack

    async def ask(self, question: Question) -> Answer:
        """Raises `InputError` past a limit, and `StoreError`; a catalogue outage is an answer."""
        question = await asyncio.to_thread(with_log_as_alert, question)
        if max(len(question.text), len(question.alert)) > MAX_QUESTION_CHARS:
            raise InputError(
                f"That is over {MAX_QUESTION_CHARS:,} characters. Send only the part that matters."
            )
        started = time.perf_counter()
        context = await self.threads.load(question.thread) if question.thread else None
        turn = self.begin(question, context)
        try:
            answer = await self._answer(turn)
        except CatalogError as error:
            log.warning("The catalogue failed: %s", error)
            answer = reply(Route.ERROR, f"I could not read DataHub, so I have no answer. {error}")
        await self._remember(turn, answer, is_new_thread=context is None)
        turn.cost.ms = round((time.perf_counter() - started) * 1000, 1)
        if answer.route is Route.INVESTIGATION and answer.report:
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
        )

    async def sweep(self, key: str = "") -> list[Answer]:
        """The daily round. Each answer holds proposals to post or update in their own threads.

        With the `key` of an interrupted round, it also returns those that that round changed.
        """
        turn = self.begin(Question(key=key))
        await self.threads.prune(turn.now - THREADS_KEPT)
        drifts = await self.memory.verify(turn)
        return await self.writeback.sweep(turn, drifts)

    async def _answer(self, turn: Turn) -> Answer:
        if turn.question.action and turn.question.action.name == "unanswered.list":
            return await self._unanswered(turn)
        understood: Answer | Case | Sequence[Lookup] = (
            await self.router.prepare(turn)
            or await self.writeback.respond(turn)
            or await self.memory.respond(turn)
            or await self.follow_ups.respond(turn)
            or await self.router.route(turn)
        )
        if isinstance(understood, Answer):
            return understood
        if isinstance(understood, Case):
            return await self._investigate(turn, understood)
        answer = await answer_lookups(turn, understood)
        self.router.follow(turn, understood, answer)
        return await self.memory.annotate(turn, answer)

    async def _investigate(self, turn: Turn, case: Case) -> Answer:
        await turn.expect_slow_work()
        investigation = await self.memory.investigate(turn, case)
        if case.others:
            investigation = await self.investigator.cover(turn, case.others, investigation)
        await self.reports.save(turn, investigation.report)
        if turn.question.pointer and (line := await turn.question.pointer(investigation.report)):
            return Answer(Route.INVESTIGATION, line)
        if turn.model and not investigation.from_memory:
            investigation = await narrate(turn, turn.model, case, investigation)
        proposals = await self.writeback.offer(turn, investigation)
        answer = present(turn, investigation)
        return replace(answer, body=(*answer.body, *case.hedge), proposals=proposals)

    async def _remember(self, turn: Turn, answer: Answer, is_new_thread: bool) -> None:
        question = turn.question
        if question.thread and not (is_new_thread and answer.route is Route.SILENT):
            await self.threads.save(question.thread, turn.context, turn.now)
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
