"""The one reader of messages. It gives requests, or asks back, and changes nothing."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from core.domain.conversation import SILENCE, Answer, Route, reply
from core.domain.layout import Action
from core.domain.report import Report
from core.domain.requests import Intent, Investigate, Lookup, Request, Reread, request_of
from core.investigation.report_store import Reports
from core.lookups.recipes import recipes
from core.routing import dialogue, overheard, replies
from core.routing.classifier import Classifier, Ranking, Wording
from core.routing.clauses import Message
from core.routing.commands import parse
from core.routing.finder import Finder
from core.routing.followups import ABOUT_A_REPORT, follow_up
from core.routing.intents import (
    AGAIN,
    CHATTER,
    HELP,
    SURE,
    Ask,
    label,
    read_asks,
)
from core.routing.language import language, says
from core.routing.orders import read_command
from core.routing.questions import read_alert, read_question
from core.routing.reading import Reading
from core.routing.references import with_references
from core.routing.subscribing import read_subscription
from core.routing.tokens import tokenize
from core.turn import Turn

T = TypeVar("T")
LEAVE, MORE = "leave", "more"
_ABOUT_THE_THREAD = frozenset({LEAVE, MORE, *ABOUT_A_REPORT})
_FAREWELL = "I will stay out of this thread until someone mentions me."


@dataclass(frozen=True)
class Router:
    reports: Reports
    may_write: bool
    classifier: Classifier = field(default_factory=Classifier)

    async def warm_up(self) -> None:
        await asyncio.to_thread(self.classifier.warm_up)
        await asyncio.to_thread(_read_language)

    async def route(self, turn: Turn) -> Reading | Answer:
        question, context = turn.question, turn.context
        if question.action:
            return await self._pressed(turn, question.action)
        if not question.addressed and context.has_left:
            return SILENCE
        if not question.addressed and question.investigate:
            return await read_alert(turn)
        tokens = tokenize(question.text)
        if context.pending and (urn := dialogue.picked(tokens, context.pending)):
            return await self._reread(turn, Reread(verb="choose", asset=urn))
        report = await self._report(turn)
        command = None if question.investigate else parse(question.text, question.addressed)
        if command and (read := await read_command(turn, command, report, self.may_write)):
            return read
        if not question.investigate and (read := await read_subscription(turn, tokens)):
            return read
        finder = Finder(turn, question.text, with_references(tokens, context, report))
        return await self._typed(turn, finder, None if question.investigate else report)

    async def _pressed(self, turn: Turn, action: Action) -> Reading | Answer:
        request = request_of(action)
        if isinstance(request, Reread):
            return await self._reread(turn, request)
        if not request or (isinstance(request, Lookup) and request.intent not in recipes()):
            return reply(
                Route.HELP, "That button no longer works. Ask again in words.", private=True
            )
        if isinstance(request, Investigate):
            report = await self._report(turn)
            is_again = report and request.afresh and report.subject.urn == request.asset
            excluded = frozenset(report.excluded if report and is_again else ())
            request = request.model_copy(
                update={"question": turn.question.alert, "excluded": excluded}
            )
        return Reading((request,))

    async def _reread(self, turn: Turn, request: Reread) -> Reading | Answer:
        question = dialogue.asked_again(turn.question, request, turn.context.pending)
        if isinstance(question, Answer):
            return question
        return await self.route(
            replace(turn, question=question, context=replace(turn.context, pending=None))
        )

    async def _report(self, turn: Turn) -> Report | None:
        return await self.reports.load(turn.context.report_id) if turn.context.report_id else None

    async def _typed(self, turn: Turn, finder: Finder, report: Report | None) -> Reading | Answer:
        question, draft = turn.question, finder.message
        is_aside = overheard.is_aside(question.text, [clause.masked for clause in draft.clauses])
        is_expected = bool(question.asker and question.asker.id == turn.context.asker)
        if not question.addressed and is_aside:
            return SILENCE
        is_for_us = question.addressed or is_expected
        if question.thread and draft.whole.masked and (report or not draft.whole.is_named):
            about = partial(self._about_thread, turn, report, is_for_us)
            if found := await self._judged(draft, about):
                return found if isinstance(found, Answer) else Reading((found,))
        await finder.tag(self.classifier.knows)
        draft = finder.message
        drafts = await self._judged(draft, lambda m: [label(c, self._rank) for c in m.clauses])
        if not question.addressed and not _may_be_for_us(question.text, drafts, is_expected):
            return SILENCE
        has_task = finder.alert or question.subject or question.investigate
        if not has_task and all(ask.label == HELP and ask.confidence == 1 for ask in drafts):
            return (
                replace(replies.help_answer(), is_courtesy=True) if question.addressed else SILENCE
            )
        labels = {turn.context.intent if ask.label == AGAIN else ask.label for ask in drafts}
        await finder.search(
            {part for each in labels & recipes().keys() for part in recipes()[each].parts}
        )
        is_asked = "?" in question.text or draft.has_request
        is_asked |= is_expected and says("interrogative", draft.whole.masked)
        await finder.tag(self.classifier.knows)
        asks = await self._judged(finder.message, lambda m: read_asks(m, self._rank))
        if not question.addressed and not overheard.is_understood(asks[0], is_asked, is_expected):
            return SILENCE
        read = await read_question(turn, finder, asks)
        if question.addressed or (is_expected and is_asked) or not isinstance(read, Answer):
            return read
        return read if overheard.is_worth_saying(read, asks[0]) else SILENCE

    async def _judged(self, message: Message, judge: Callable[[Message], T]) -> T:
        """A wording in the corpus needs no model, and is judged sooner than a thread is reached."""
        if all(self.classifier.knows(each.masked) for each in (message.whole, *message.clauses)):
            return judge(message)
        return await asyncio.to_thread(judge, message)

    def _about_thread(
        self, turn: Turn, report: Report | None, is_for_us: bool, draft: Message
    ) -> Request | Answer | None:
        question, context = turn.question, turn.context
        ask = label(
            draft.whole,
            lambda said: self.classifier.rank(said, lambda each: each not in ABOUT_A_REPORT),
        )
        known = self.classifier.knows(draft.whole.masked)
        is_other = known and ask.label not in known
        if ask.confidence >= SURE and not (draft.whole.is_named or is_other):
            # People say "stop" to each other too.
            if ask.label == LEAVE and (question.addressed or says("thread", draft.whole.masked)):
                return replace(reply(Route.HELP, _FAREWELL), is_farewell=True)
            if ask.label == MORE and (is_for_us or ask.is_clear) and context.intent:
                more = request_of(context.more) if context.more else None
                if not more and context.subject and context.intent in recipes():
                    return Lookup(
                        intent=context.intent,
                        asset=context.subject,
                        column=context.column,
                        expanded=True,
                    )
                return more or reply(Route.LOOKUP, "That was all of it.")
        if report:
            return follow_up(turn, draft.tokens, report, self.classifier, is_for_us)
        # "Why?" and "how do I fix it?" need a report first.
        ask = label(draft.whole, self.classifier.rank)
        wants_cause = ask.label in ("explain", "next") and ask.is_clear and not draft.whole.slots
        is_of_health = context.intent in (Intent.HEALTH, Intent.FRESHNESS)
        if wants_cause and is_of_health and is_for_us and context.subject:
            return Investigate(asset=context.subject)
        return None

    def _rank(self, wording: Wording) -> Ranking:
        return self.classifier.rank(wording, lambda each: each not in _ABOUT_THE_THREAD)


def _read_language() -> None:
    """Its words are counted and its forms compiled on first use, which takes a while."""
    language().belongs("", [HELP])
    language().is_foreign(["mycelial"])
    parse("who owns it", True)


def _may_be_for_us(text: str, drafts: list[Ask], is_expected: bool) -> bool:
    is_idle = all(ask.label == CHATTER for ask in drafts)
    return overheard.is_request(text, drafts) or (is_expected and not is_idle)
