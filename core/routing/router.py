"""Decides what a message wants: a lookup, an investigation, a question back, or nothing."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from core.domain.conversation import SILENCE, Answer, Route, reply
from core.domain.entities import Part
from core.domain.report import Case, Concern
from core.domain.urns import Kind, id_of, kind_of
from core.lookups.answering import parts_for
from core.routing import dialogue, overheard, replies
from core.routing.alerts import concern_of, is_good_news
from core.routing.classifier import Classifier
from core.routing.finder import Finder
from core.routing.intents import (
    AGAIN,
    CHATTER,
    CONCERNS,
    EVEN,
    HELP,
    INTENTS,
    LIKELY,
    SURE,
    SURVEY,
    UNHEDGED,
    Ask,
    nominees,
    read_asks,
)
from core.routing.mentions import DATA_KINDS, read_urns
from core.routing.names import Name, title_of
from core.routing.planning import plan
from core.routing.reading import Intent, Lookup, Subject
from core.routing.second_opinion import ask_model
from core.routing.subjects import Need, which_part
from core.turn import Turn

Routed = Answer | Case | Sequence[Lookup]
# Loosely asked under an alert, these are better answered by its report.
_SYMPTOMS = (Intent.UPSTREAM, Intent.HEALTH, Intent.FRESHNESS, Intent.DESCRIPTION)


class Router:
    def __init__(self) -> None:
        self._classifier = Classifier()

    async def warm_up(self) -> None:
        await asyncio.to_thread(self._classifier.warm_up)

    async def prepare(self, turn: Turn) -> Answer | None:
        """Runs first. Where a reply settles "which one?", the turn becomes the question again."""
        return dialogue.prepare(turn)

    async def find_subject(
        self, turn: Turn, text: str, parts: Collection[Part] = ()
    ) -> Subject | Answer:
        """The asset and column that `text` names, or the thread's where it names none."""
        finder = Finder(turn, text)
        await finder.search(parts)
        subject = await finder.subject_of(finder.message.whole, Need(frozenset(parts)))
        # Under a report, "it's not X" names an asset without changing the subject.
        if isinstance(subject, Subject) and not turn.context.report_id:
            _remember(turn, subject, turn.context.intent)
        return subject

    async def route(self, turn: Turn) -> Routed:
        question, pending = turn.question, turn.context.pending
        if question.action:
            routed = await _pressed(turn, question.action.name, question.action.args)
        elif question.investigate and not question.addressed:
            routed = await _watched(turn)
        else:
            routed = await self._typed(turn)
        if isinstance(routed, Case):
            _remember(turn, Subject(routed.subject, column=routed.column), routed.concern)
        elif not isinstance(routed, Answer):
            _remember(turn, routed[-1].subject, routed[-1].intent)
        elif routed.route is Route.SILENT:
            turn.context.pending = pending
        return routed

    def follow(self, turn: Turn, lookups: Sequence[Lookup], answer: Answer) -> None:
        """Where a search found one table, that is what "it" means next."""
        last, context = lookups[-1], turn.context
        names = {Name(id_of(urn)).segments[-1].casefold() for urn in answer.subjects}
        if not last.subject and len(names) == 1 and kind_of(answer.subjects[0]) in DATA_KINDS:
            context.subject, context.name = answer.subjects[0], names.pop()
            context.column = last.topic if last.intent is Intent.COLUMN_SEARCH else ""

    async def _typed(self, turn: Turn) -> Routed:
        question = turn.question
        finder = Finder(turn, question.text)
        drafts = [clause.masked for clause in finder.message.clauses]
        if not question.addressed and not overheard.is_request(question.text, drafts):
            return SILENCE
        has_task = finder.alert or question.subject or question.investigate
        if not has_task and all(nominees(draft) == [HELP] for draft in drafts):
            return replies.help_answer() if question.addressed else SILENCE
        labels = {label for draft in drafts for label in nominees(draft)}
        labels |= {turn.context.intent} if AGAIN in labels else set()
        await finder.search({p for label in labels & INTENTS for p in parts_for(Intent(label))})
        asks = await asyncio.to_thread(read_asks, finder.message, self._classifier.rank)
        if question.addressed:
            return await _fulfil(turn, finder, asks)
        if not overheard.is_understood(asks[0]):
            return SILENCE
        routed = await _fulfil(turn, finder, asks)
        if isinstance(routed, Answer) and not overheard.is_worth_saying(routed, asks[0]):
            return SILENCE
        return routed


async def _watched(turn: Turn) -> Routed:
    """An alert that nobody asked about gets a report or nothing."""
    alert = turn.question.alert
    finder = Finder(turn, "")
    subject = None if not finder.log and is_good_news(alert) else await finder.alerted(())
    if not isinstance(subject, Subject):
        return SILENCE
    return _logged(finder) or Case(subject.asset, concern_of(alert), alert, subject.column)


def _logged(finder: Finder) -> Case | None:
    return replace(finder.logged[0], others=tuple(finder.logged[1:])) if finder.logged else None


async def _fulfil(turn: Turn, finder: Finder, asks: list[Ask]) -> Routed:
    ask, context = asks[0], turn.context
    is_thanks = ask.label == CHATTER and ask.confidence == 1
    # A report is long and pings people, so it takes more than a lookup does.
    is_adrift = not (ask.clause.lead or finder.message.has_subject)
    least = EVEN if ask.label in CONCERNS or is_adrift else LIKELY
    is_vague = ask.label in (HELP, CHATTER, SURVEY, AGAIN, Intent.CARD) or ask.confidence < least
    is_symptom = ask.label in _SYMPTOMS and ask.confidence < 1 and not ask.clause.is_named
    is_about_alert = _is_alert_new(turn, finder, ask) and (is_vague or is_symptom)
    if turn.question.investigate or (is_about_alert and not is_thanks):
        return await _investigate(turn, finder, ask)
    if is_thanks:
        return reply(Route.HELP, "Any time.")
    is_repeat = ask.label == AGAIN and bool(context.intent)
    if ask.label == AGAIN:
        ask = replace(ask, label=_repeated(context.intent, ask))
    elif is_vague:
        if not _has_asset(turn, finder, ask):
            return (
                replies.NO_SURVEY if ask.label == SURVEY else replies.help_answer(ask.label != HELP)
            )
        is_bare = ask.label == Intent.CARD or not ask.clause.masked
        chosen = None if is_bare else await ask_model(turn, ask.clause.masked)
        ask = Ask(chosen or Intent.CARD, ask.clause, 0, (ask.label, *ask.runners_up))
    lead = ask.clause.lead
    if ask.label in CONCERNS and lead and {a.kind for a in lead.mention.assets} == {Kind.USER}:
        ask = replace(ask, label=Intent.OWNED_BY, confidence=0)
    if ask.label in CONCERNS:
        return await _investigate(turn, finder, ask)
    lookups = []
    for each in (ask, *asks[1:]):
        lookup = await plan(turn, finder, each, is_repeat)
        if isinstance(lookup, Lookup):
            lookups.append(lookup)
        elif each is ask or lookup.route is Route.CLARIFY or each.confidence == 1:
            return lookup
    return lookups


def _is_alert_new(turn: Turn, finder: Finder, ask: Ask) -> bool:
    """A bare mention always turns to the alert; words do until the thread has a subject."""
    is_old = turn.context.subject and ask.clause.masked and not turn.question.is_alert_new
    return bool(finder.alert) and not is_old


def _has_asset(turn: Turn, finder: Finder, ask: Ask) -> bool:
    clause = ask.clause
    if clause.is_named or clause.column or turn.question.subject:
        return True
    is_it = clause.refers_back and finder.message.has_subject
    is_known = bool(clause.lead and clause.lead.mention.assets)
    return ask.label not in (HELP, CHATTER, SURVEY) and (is_it or is_known)


def _repeated(last: str, ask: Ask) -> str:
    is_of_tables = last in (Intent.OWNER, Intent.COLUMNS, Intent.FRESHNESS, Intent.USAGE)
    if last == Intent.PATH or (ask.clause.column and is_of_tables):
        return Intent.CARD
    return last or Intent.CARD


async def _investigate(turn: Turn, finder: Finder, ask: Ask) -> Case | Answer:
    question, clause, lead = turn.question, ask.clause, ask.clause.lead
    is_named = clause.is_named or bool(lead and lead.kind and not finder.alert)
    if _is_alert_new(turn, finder, ask) and not is_named and not question.subject:
        subject = await finder.alerted(())
    else:
        if finder.message.has_subject and not is_named and not (lead and lead.prominence):
            clause = replace(clause, slots=())
        subject = await finder.subject_of(clause, Need(kinds=DATA_KINDS, is_platform_loose=True))
    if isinstance(subject, Answer):
        return subject
    if logged := _logged(finder):
        return logged
    if subject.asset.kind not in DATA_KINDS:
        return await which_part(turn, subject.asset)
    concern = Concern(ask.label) if ask.label in CONCERNS else Concern.WRONG
    if (
        finder.alert
        and not (is_named or finder.log)
        and (concern is Concern.WRONG or ask.confidence < SURE)
    ):
        concern = concern_of(finder.alert)
    text = "\n".join(filter(None, [question.text, finder.alert]))
    is_guess = ask.confidence < UNHEDGED and not (question.investigate or finder.alert)
    hedge = replies.guessed_complaint(subject, ask.runners_up) if is_guess else ()
    return Case(subject.asset, concern, text, subject.column, hedge=hedge)


async def _pressed(turn: Turn, name: str, args: Mapping[str, str]) -> Routed:
    label = args.get("intent", "")
    is_lookup = name == "ask.lookup" and label in INTENTS
    if not is_lookup and not (name == "ask.investigate" and args.get("urn")):
        return reply(Route.HELP, "That button no longer works. Ask again in words.", private=True)
    parts = parts_for(Intent(label)) if is_lookup else frozenset()
    keys = [key for key in ("urn", "other") if args.get(key)]
    subjects = {}
    mentions = await read_urns(turn.catalog, [Name(args[key]) for key in keys], parts)
    for key, mention in zip(keys, mentions, strict=True):
        if not mention.assets:
            return replies.not_found(turn, args[key], ())
        column = args.get("column", "") if key == "urn" else ""
        subjects[key] = Subject(mention.assets[0], parts, column)
    if is_lookup:
        subject, other = subjects.get("urn"), subjects.get("other")
        expanded = args.get("expanded") == "1"
        return [Lookup(Intent(label), subject, other, args.get("topic", ""), expanded=expanded)]
    concern = Concern(args["concern"]) if args.get("concern") in CONCERNS else Concern.WRONG
    asset, column = subjects["urn"].asset, subjects["urn"].column
    return Case(asset, concern, turn.question.alert, column, afresh=args.get("afresh") == "1")


def _remember(turn: Turn, subject: Subject | None, label: str) -> None:
    context = turn.context
    context.intent, context.pending = str(label), None
    # After a detour to a person or a tag, "it" still means the table.
    if subject and subject.asset.kind not in (Kind.USER, Kind.GROUP, Kind.TAG):
        context.subject, context.name = subject.asset.urn, title_of(subject.asset)
        context.column = subject.column
