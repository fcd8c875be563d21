"""System 2: what the rules could not settle goes to a model, whose answer is checked and kept."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

from core.agent import prompt
from core.agent.handover import Need, need_of, with_think_harder
from core.agent.loop import work_out
from core.agent.presenting import presented
from core.agent.results import Result, fitted
from core.agent.symptoms import findings
from core.agent.toolbox import Toolbox
from core.domain.conversation import Answer, Route, reply
from core.domain.digests import digest_of
from core.domain.layout import (
    Code,
    Folded,
    Layout,
    Strong,
    above_buttons,
    link,
    note,
    paragraph,
    spans_in,
)
from core.domain.phrases import shortened
from core.domain.report import Report
from core.domain.requests import Request, ThinkHarder
from core.investigation.investigator import Investigator
from core.llm import failures
from core.llm.protocol import ModelError, tool_call
from core.memory.answers import KeptAnswer, KeptAnswers
from core.memory.handlers import Memory
from core.turn import Turn
from core.writeback.handlers import WriteBack

_RULES_TOKENS = 600
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Task:
    question: str
    by_rules: Layout
    instruction: str = ""
    is_afresh: bool = False


@dataclass(frozen=True)
class _Worked:
    answer: Answer
    key: str = ""  # under which it is kept
    keeps_report: bool = False


@dataclass(frozen=True)
class Agent:
    memory: Memory
    investigator: Investigator
    writeback: WriteBack
    kept: KeptAnswers
    seconds: float

    async def improve(self, turn: Turn, requests: Sequence[Request], answer: Answer) -> Answer:
        """The rules' `answer`, or a better one. Either offers to think harder."""
        worked = _Worked(answer)
        if (need := need_of(turn, requests, answer)) is not Need.NONE:
            try:
                worked = await self._improved(turn, answer, need)
            except ModelError as error:
                log.warning("The model gave no answer: %s", error)
                body = above_buttons(answer.body, (note(f"{error} This is by the rules alone."),))
                worked = _Worked(replace(answer, body=body))
        return with_think_harder(turn, requests, worked.answer, worked.key)

    async def think_harder(self, turn: Turn, request: ThinkHarder, report: Report | None) -> Answer:
        await self.kept.drop(request.kept)
        known = findings(report) if report else ()
        if request.asset and not report:
            known = (paragraph("It was about ", link(await turn.asset(request.asset))),)
        try:
            task = _Task(request.text, known, prompt.AGAIN, is_afresh=True)
            return (await self._work(turn, task)).answer
        except ModelError as error:
            log.warning("The model gave no answer: %s", error)
            return reply(Route.ERROR, f"{error} The earlier answer stands.")

    async def _improved(self, turn: Turn, first: Answer, need: Need) -> _Worked:
        report, asked = first.report, turn.question.text.strip() or "What is the cause?"
        task = _Task(asked, () if first.route is Route.HELP else first.body)
        if report:
            instruction = prompt.HYPOTHESIS if need is Need.HYPOTHESIS else prompt.DOUBTED
            task = _Task(asked, findings(report), instruction)
        worked = await self._work(turn, task)
        answer = worked.answer
        if report and (need is Need.HYPOTHESIS or worked.keeps_report):
            title = "A model's hypothesis" if need is Need.HYPOTHESIS else "A model adds"
            added = (paragraph(Strong(title), ":"), *answer.body) if answer.body else ()
            body, proposals = (
                _under_summary(first.body, added),
                (*first.proposals, *answer.proposals),
            )
            answer = replace(first, body=body, proposals=proposals, is_worked_out=True)
        elif not answer.subjects and first.route in (Route.HELP, Route.NOT_FOUND):
            answer = replace(answer, route=first.route)
        return replace(worked, answer=answer)

    async def _work(self, turn: Turn, task: _Task) -> _Worked:
        assert turn.model
        await turn.show_progress("Looking into it…")
        thread = await prompt.thread_so_far(turn, task.question)
        toolbox, opening = self._begin(turn, task, thread)
        key = _key(turn.audience.key, opening)
        if not task.is_afresh and (recalled := await self._recall(turn, task, thread)):
            return recalled
        try:
            async with asyncio.timeout(self.seconds):
                text = await work_out(turn.model, toolbox, opening)
        except (TimeoutError, ModelError) as error:
            if toolbox.proposals:  # it is stored, so it must be shown
                return _Worked(Answer(Route.WRITEBACK, proposals=toolbox.proposals))
            raise (
                error if isinstance(error, ModelError) else ModelError(failures.TOO_SLOW)
            ) from None
        fresh = KeptAnswer(text, turn.model.name, turn.now, tuple(toolbox.reads))
        answer = await presented(toolbox, fresh)
        if task.is_afresh or answer.hedged or toolbox.proposals or toolbox.has_gap:
            key = ""
        else:
            await self.kept.keep(key, fresh)
        return _Worked(answer, key, text.startswith(prompt.REPORT))

    async def _recall(self, turn: Turn, task: _Task, thread: str) -> _Worked | None:
        """Makes the model's calls again, and serves its answer if every result is the same."""
        for heard, audience in product(dict.fromkeys([thread, ""]), {turn.audience.key, ""}):
            toolbox, opening = self._begin(turn, task, heard)
            if not (kept := await self.kept.get(key := _key(audience, opening))):
                continue
            for read in kept.reads:
                await toolbox.run(tool_call(read.tool, read.arguments))
            # One that was worked out with no thread will do in a thread if it names its assets.
            is_named = any(
                r.name.casefold() in task.question.casefold() for r in toolbox.opened.values()
            )
            if tuple(toolbox.reads) == kept.reads and (heard == thread or is_named):
                answer = await presented(toolbox, kept, is_recalled=True)
                return _Worked(answer, key, kept.text.startswith(prompt.REPORT))
        return None

    def _begin(self, turn: Turn, task: _Task, thread: str) -> tuple[Toolbox, list[str]]:
        question = turn.question
        # In a private room, a proposal could put other people's words before approvers outside.
        is_asked = question.asker and question.addressed and not turn.audience.is_closed_group
        may_propose = self.writeback.is_enabled and is_asked
        toolbox = Toolbox(
            turn, self.memory, self.investigator, self.writeback if may_propose else None
        )
        asked = shortened(" ".join(task.question.split()), prompt.MAX_QUESTION_CHARS)
        toolbox.evidence.heard.add(f"{asked}\n{thread}")
        typed = (s.text for s in spans_in(task.by_rules) if isinstance(s, Code) and s.text in asked)
        by_rules = Result("", toolbox.admit(task.by_rules, typed))
        toolbox.learn(turn)
        for ref in turn.context.shown if thread else ():
            toolbox.evidence.found.add(toolbox.names.label(ref))
        return toolbox, [
            prompt.section("thread", thread),
            prompt.section("question", asked),
            prompt.section("rules", fitted([by_rules], _RULES_TOKENS)[0]),
            prompt.section("task", task.instruction),
        ]


def _key(audience: str, opening: Sequence[str]) -> str:
    """Hashes all that people typed, so an answer is reused only for those who typed the same."""
    return digest_of([prompt.SYSTEM, audience, *opening])


def _under_summary(report: Layout, added: Layout) -> Layout:
    end = next((n for n, block in enumerate(report) if isinstance(block, Folded)), len(report))
    return (*report[:end], *added, *report[end:])
