"""System 2: what the rules could not settle goes to a model, whose answer is checked and kept."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from core.agent import prompt
from core.agent.handover import Need, need_of, with_think_harder
from core.agent.loop import work_out
from core.agent.results import Result, fitted
from core.agent.symptoms import findings
from core.agent.toolbox import Toolbox
from core.agent.wording import checked, laid_out
from core.catalog.protocol import CatalogError
from core.domain.conversation import Answer, Route, reply
from core.domain.entities import Ref
from core.domain.errors import Gone
from core.domain.layout import (
    Buttons,
    Code,
    EntityLink,
    Layout,
    Strong,
    above_buttons,
    joined,
    link,
    note,
    paragraph,
    spans_in,
)
from core.domain.phrases import ago, counted, shortened
from core.domain.report import Report
from core.domain.requests import Request, ThinkHarder
from core.domain.urns import kind_of
from core.investigation.investigator import Investigator
from core.llm import failures
from core.llm.protocol import ModelError, ToolCall
from core.memory.answers import KeptAnswer, KeptAnswers
from core.memory.findings import digest_of
from core.memory.handlers import Memory
from core.routing.mentions import DATA_KINDS
from core.turn import Turn
from core.writeback.handlers import WriteBack

_RULES_TOKENS = 600
_CITED = 6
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
        report, is_hypothesis = first.report, need is Need.HYPOTHESIS
        known = findings(report) if report else () if first.route is Route.HELP else first.body
        asked = turn.question.text.strip() or "What is the cause?"
        worked = await self._work(turn, _Task(asked, known, prompt.HYPOTHESIS * is_hypothesis))
        answer = worked.answer
        if report and (is_hypothesis or report.suspects):
            heading = paragraph(Strong("A model's hypothesis"), ", which changes nothing above:")
            added = (heading, *answer.body) if is_hypothesis and answer.body else answer.body
            body = above_buttons(first.body, added) if is_hypothesis else (*added, *first.body)
            proposals = (*first.proposals, *answer.proposals)
            answer = replace(first, body=body, proposals=proposals, is_worked_out=True)
        elif not answer.subjects and first.route in (Route.HELP, Route.NOT_FOUND):
            answer = replace(answer, route=first.route)
        return replace(worked, answer=answer)

    async def _work(self, turn: Turn, task: _Task) -> _Worked:
        assert turn.model
        await turn.show_progress("Looking into it…")
        thread = await prompt.thread_so_far(turn, task.question)
        toolbox, opening = self._begin(turn, task, thread)
        key = _key(opening)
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
        answer = await _presented(toolbox, task, fresh)
        if task.is_afresh or answer.hedged or toolbox.proposals or toolbox.has_gap:
            return _Worked(answer)
        await self.kept.keep(key, fresh)
        return _Worked(answer, key)

    async def _recall(self, turn: Turn, task: _Task, thread: str) -> _Worked | None:
        """Makes the model's calls again, and serves its answer if every result is the same."""
        for heard in dict.fromkeys([thread, ""]):
            toolbox, opening = self._begin(turn, task, heard)
            if not (kept := await self.kept.get(key := _key(opening))):
                continue
            for read in kept.reads:
                await toolbox.run(ToolCall(read.tool, read.arguments))
            # One that was worked out with no thread will do in a thread if it names its assets.
            is_named = any(
                r.name.casefold() in task.question.casefold() for r in toolbox.opened.values()
            )
            if tuple(toolbox.reads) == kept.reads and (heard == thread or is_named):
                return _Worked(await _presented(toolbox, task, kept, is_recalled=True), key)
        return None

    def _begin(self, turn: Turn, task: _Task, thread: str) -> tuple[Toolbox, list[str]]:
        question = turn.question
        may_propose = self.writeback.is_enabled and question.asker and question.addressed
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


def _key(opening: Sequence[str]) -> str:
    """Of every word that people gave, so a kept answer tells nobody what they did not supply."""
    return digest_of([prompt.SYSTEM, *(part.encode(errors="replace") for part in opening)])


async def _presented(
    toolbox: Toolbox, task: _Task, worked: KeptAnswer, is_recalled: bool = False
) -> Answer:
    turn = toolbox.turn
    if task.instruction == prompt.HYPOTHESIS and worked.text.rstrip(".") == prompt.NOTHING:
        return Answer(Route.LOOKUP)
    said = await asyncio.to_thread(checked, worked.text, toolbox.evidence)
    if not said.text and not toolbox.proposals:
        raise ModelError("The model's answer went beyond what it had read, so it was dropped.")
    body = laid_out(said.text, toolbox.names)
    links = (span for span in spans_in(body) if isinstance(span, EntityLink))
    named = {s.urn: Ref(s.urn, s.text) for s in links if kind_of(s.urn) in DATA_KINDS}
    cited = list((named or toolbox.opened).values())
    if said.removed:
        removed = counted(said.removed, "statement")
        body += (note(f"I removed {removed} that the catalogue did not bear out."),)
    if hearsay := toolbox.evidence.hearsay(said.text):
        body += (
            note("Not confirmed by the catalogue: ", *joined(map(Code, hearsay[:_CITED])), "."),
        )
    more = f" and {len(cited) - _CITED} more" if len(cited) > _CITED else ""
    sources = (" from ", *joined(map(link, cited[:_CITED])), more) if cited else ()
    when = f", {ago(worked.at, turn.now)}; nothing that it read has changed" if is_recalled else ""
    body += (
        note(f"Worked out by the model {worked.model}", *sources, f"{when}. It can be wrong."),
    )
    if toolbox.investigated:
        body += (Buttons((toolbox.investigated.button("Full report"),)),)
    if turn.question.thread:  # so that "it" can mean this next
        with suppress(Gone, CatalogError):
            await turn.assets([ref.urn for ref in cited[:1]])
    return Answer(
        Route.LOOKUP,
        body,
        tuple(ref.urn for ref in cited),
        from_memory=is_recalled,
        proposals=toolbox.proposals,
        hedged=bool(said.removed),
        is_worked_out=True,
    )
