"""Decides what a message wants: a lookup, an investigation, a question back, or nothing."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from core.catalog.models import Part
from core.catalog.urns import Kind
from core.conversation import SILENCE, Answer, Route, reply
from core.investigation.report import Case, Concern
from core.lookups.answering import parts_for
from core.routing import dialogue, replies
from core.routing.alerts import concern_of, is_good_news
from core.routing.classifier import Classifier
from core.routing.finder import Finder
from core.routing.intents import (
    AGAIN,
    CHATTER,
    CONCERNS,
    HELP,
    INTENTS,
    LIKELY,
    SURE,
    Ask,
    nominees,
    read_asks,
    says,
)
from core.routing.mentions import DATA_KINDS, read_urns
from core.routing.names import Name, Weight
from core.routing.planning import plan
from core.routing.reading import Intent, Lookup, Subject
from core.routing.second_opinion import ask_model
from core.routing.subjects import Need
from core.turn import Turn

Routed = Answer | Case | Sequence[Lookup]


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
        subject = await finder.subject_of(finder.message.whole(), Need(frozenset(parts)))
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

    async def _typed(self, turn: Turn) -> Routed:
        question = turn.question
        finder = Finder(turn, question.text)
        drafts = [clause.masked for clause in finder.message.clauses()]
        if not question.addressed and not _is_for_the_bot(question.text, drafts):
            return SILENCE
        labels = {label for draft in drafts for label in nominees(draft)}
        if all(nominees(d) == [HELP] for d in drafts) and not (
            finder.alert or question.subject or question.investigate
        ):
            return replies.help_answer() if question.addressed else SILENCE
        labels |= {turn.context.intent} if AGAIN in labels else set()
        await finder.search(
            {part for label in labels & INTENTS for part in parts_for(Intent(label))}
        )
        asks = await asyncio.to_thread(read_asks, finder.message, self._classifier.rank)
        if not question.addressed and (
            asks[0].confidence < SURE or asks[0].label in (HELP, CHATTER)
        ):
            return SILENCE
        routed = await _fulfil(turn, finder, asks)
        if (
            not question.addressed
            and isinstance(routed, Answer)
            and not _is_worth_saying(routed, asks[0])
        ):
            return SILENCE
        return routed


async def _watched(turn: Turn) -> Routed:
    """An alert that nobody asked about gets a report or nothing."""
    alert = turn.question.alert
    subject = None if is_good_news(alert) else await Finder(turn, "").alerted(())
    if not isinstance(subject, Subject):
        return SILENCE
    return Case(subject.asset, concern_of(alert), alert, subject.column)


def _is_for_the_bot(text: str, clauses: Sequence[str]) -> bool:
    """Whether an overheard message is worded as a request, and not to a colleague."""
    if any(word.startswith("@") for word in text.split()) or any(says("aside", c) for c in clauses):
        return False
    is_terse = len(clauses) == 1 and len(clauses[0].split()) <= 4
    is_known = is_terse and set(nominees(clauses[0])) - CONCERNS
    return bool(
        "?" in text
        or is_known
        or any(says("request", c) or (says("again", c) and " " in c) for c in clauses)
    )


def _is_worth_saying(answer: Answer, ask: Ask) -> bool:
    lead = ask.clause.lead
    if answer.route is Route.HELP or not lead:
        return False
    is_plainly_asked = ask.confidence == 1 and ask.label != AGAIN and lead.prominence
    return bool(
        lead.mention.assets
        or lead.mention.name.weight is Weight.DELIBERATE
        or (is_plainly_asked and lead.kind)
    )


async def _fulfil(turn: Turn, finder: Finder, asks: list[Ask]) -> Routed:
    question, ask = turn.question, asks[0]
    lead = ask.clause.lead
    is_named = bool(
        lead and (lead.mention.is_data or lead.mention.name.weight is Weight.DELIBERATE)
    )
    is_named = is_named or bool(ask.clause.column) or bool(question.subject)
    is_repeat = ask.label == AGAIN and bool(turn.context.intent)
    is_vague = ask.label in (HELP, CHATTER, AGAIN, Intent.CARD) or ask.confidence < LIKELY
    is_thanks = ask.label == CHATTER and ask.confidence == 1
    is_new_alert = finder.alert and not (turn.context.subject and ask.clause.masked)
    if question.investigate or (is_new_alert and is_vague and not is_thanks):
        return await _investigate(turn, finder, ask)
    if is_thanks:
        return reply(Route.HELP, "Any time.")
    if ask.label == AGAIN:
        ask = replace(ask, label=turn.context.intent or Intent.CARD)
        if ask.label == Intent.PATH or (
            ask.clause.column and ask.label in (Intent.OWNER, Intent.COLUMNS)
        ):
            ask = replace(ask, label=Intent.CARD)
    elif is_vague:
        is_it = (
            ask.clause.refers_back
            and finder.message.has_subject
            and ask.label not in (HELP, CHATTER)
        )
        is_known = bool(lead and lead.mention.assets and ask.label not in (HELP, CHATTER))
        if not (is_named or is_it or is_known):
            return replies.help_answer(is_puzzled=ask.label != HELP)
        chosen = await ask_model(turn, ask.clause.masked) if ask.clause.masked else None
        runners_up = (ask.label, *ask.runners_up)
        ask = replace(ask, label=chosen or Intent.CARD, confidence=0, runners_up=runners_up)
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


async def _investigate(turn: Turn, finder: Finder, ask: Ask) -> Case | Answer:
    question, clause, lead = turn.question, ask.clause, ask.clause.lead
    is_named = bool(lead and (lead.mention.is_data or lead.kind or lead.mention.name.weight > 1))
    if (
        finder.alert
        and not is_named
        and not question.subject
        and not (turn.context.subject and clause.masked)
    ):
        subject = await finder.alerted(())
    else:
        if finder.message.has_subject and not is_named and not (lead and lead.prominence):
            clause = replace(clause, slots=())
        subject = await finder.subject_of(clause, Need(kinds=DATA_KINDS, is_platform_loose=True))
    if isinstance(subject, Answer):
        return subject
    concern = Concern(ask.label) if ask.label in CONCERNS else Concern.WRONG
    if concern is Concern.WRONG and finder.alert:
        concern = concern_of(finder.alert)
    text = "\n".join(filter(None, [question.text, finder.alert]))
    return Case(subject.asset, concern, text, subject.column)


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
        context.subject, context.name = subject.asset.urn, subject.asset.name
        context.column = subject.column
