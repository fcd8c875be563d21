"""From what a message asks to its requests: lookups, a listing or an investigation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from core.domain.conversation import SILENCE, Answer, Route, reply
from core.domain.entities import Part
from core.domain.layout import note, text_of
from core.domain.phrases import words_of
from core.domain.report import Concern
from core.domain.requests import Intent, Investigate, Lookup
from core.domain.urns import Kind
from core.routing import replies
from core.routing.alerts import concern_of
from core.routing.clauses import Message
from core.routing.filters import listing
from core.routing.finder import Finder
from core.routing.fitting import OF_A_COLUMN
from core.routing.intents import (
    AGAIN,
    CHATTER,
    CONCERNS,
    EVEN,
    HELP,
    LIKELY,
    LIST,
    MAX_ASKS,
    SURE,
    Ask,
    for_each_name,
)
from core.routing.language import language
from core.routing.mentions import DATA_KINDS
from core.routing.names import places_of
from core.routing.planning import plan
from core.routing.reading import Plan, Reading, Subject
from core.routing.second_opinion import ask_model
from core.routing.subjects import Need, which_part
from core.routing.unused import unused_words
from core.turn import Turn

# Loosely asked under an alert, these are better answered by its report.
_SYMPTOMS = (Intent.UPSTREAM, Intent.HEALTH, Intent.FRESHNESS, Intent.DESCRIPTION)


async def read_alert(turn: Turn) -> Reading | Answer:
    """An alert that nobody asked about gets a report or nothing."""
    alert, finder = turn.question.alert, Finder(turn, "")
    subject = await finder.alerted(())
    if not isinstance(subject, Subject):
        return SILENCE
    return Reading((_investigation(turn, finder, subject, concern_of(alert), alert),))


async def read_question(turn: Turn, finder: Finder, asks: list[Ask]) -> Reading | Answer:
    ask, context, message = asks[0], turn.context, finder.message
    # A report is long and pings people, so it takes more than a lookup does.
    is_adrift = not (ask.clause.lead or message.has_subject)
    least = EVEN if ask.label in CONCERNS or is_adrift else LIKELY
    is_vague = ask.label in (HELP, CHATTER, LIST, AGAIN, Intent.CARD) or ask.confidence < least
    is_symptom = ask.label in _SYMPTOMS and ask.confidence < 1 and not ask.clause.is_named
    is_about_alert = _is_alert_new(turn, finder, ask) and (is_vague or is_symptom)
    if turn.question.investigate or (is_about_alert and not ask.is_thanks):
        return await _investigate(turn, finder, ask)
    if ask.is_thanks:
        return replace(reply(Route.HELP, "Any time."), is_courtesy=True)
    if not turn.question.subject and (listed := listing(turn, message, ask)):
        return Reading((listed[0],), unused=unused_words(message, asks, listed[1]))
    is_repeat = ask.label == AGAIN and bool(context.intent)
    if ask.label == AGAIN:
        ask, *more = for_each_name(replace(ask, label=_repeated(context.intent, ask)))
        asks = [ask, *more]
    elif is_vague:
        if not _has_asset(turn, finder, ask):
            return (
                replies.NO_RANKING if ask.label == LIST else replies.help_answer(ask.label != HELP)
            )
        is_bare = ask.label == Intent.CARD or not ask.clause.masked
        chosen = None if is_bare else await ask_model(turn, ask.clause.masked)
        ask = Ask(chosen or Intent.CARD, ask.clause, 0, (ask.label, *ask.runners_up))
    lead = ask.clause.lead
    if ask.label in CONCERNS and lead and {a.kind for a in lead.mention.assets} == {Kind.USER}:
        ask = replace(ask, label=Intent.OWNED_BY, confidence=0)
    if ask.label in CONCERNS:
        return await _investigate(turn, finder, ask)
    plans: list[Plan] = []
    for each in (ask, *asks[1:]):
        planned = await plan(turn, finder, each, is_repeat)
        if isinstance(planned, Plan):
            plans += _for_each_column(planned, message)
        elif each is ask or planned.route is Route.CLARIFY or each.is_clear:
            return planned
    return _lookups(turn, message, asks, plans)


def _for_each_column(planned: Plan, message: Message) -> Iterator[Plan]:
    """As in "what breaks if I drop a and b from X?"."""
    yield planned
    if not (subject := planned.subject) or not subject.column or planned.intent not in OF_A_COLUMN:
        return
    named = (
        name.segments[-1]
        for name in message.names
        if name.weight or name.text in language().generic
    )
    for column in dict.fromkeys(
        found.name for name in named if (found := subject.asset.column(name))
    ):
        if column.casefold() not in (subject.column.casefold(), subject.asset.name.casefold()):
            yield replace(planned, subject=replace(subject, column=column))


def _lookups(turn: Turn, message: Message, asks: Sequence[Ask], plans: Sequence[Plan]) -> Reading:
    subjects = [each for p in plans for each in (p.subject, p.other) if each]
    said = {word for token in message.tokens for word in words_of(token.word)}
    used = {word for each in plans for word in words_of(each.topic)}
    named = {word for each in subjects for word in words_of(each.asset.name)}
    typed = (t.word for t in message.tokens if t.word.isalpha() and t.word not in named)
    sought = " ".join(language().content(typed))
    plans = [
        replace(p, topic=sought) if p.intent in (Intent.COLUMNS, Intent.CARD) else p for p in plans
    ]
    for subject in subjects:
        asset = subject.asset
        caveat = text_of(subject.caveat)
        used |= {
            *words_of(" ".join([*asset.urns, asset.name, subject.column, caveat])),
            *places_of(asset),
        }
    used |= {
        word
        for ask in asks
        if ask.clause.lead
        for word in words_of(ask.clause.lead.mention.name.text)
    }
    words = frozenset(said - named)
    aspects = frozenset(name for name, cues in language().aspects.items() if cues & words)
    if turn.context.intent == Intent.OWNER and words & language().fillers:  # "I meant its source"
        aspects |= {"owner"}
    requests = (
        _lookup(turn, each).model_copy(update={"words": words, "aspects": aspects})
        for each in plans
    )
    notes = tuple(dict.fromkeys(note(*each.caveat) for each in subjects if each.caveat))
    if len(asks) >= MAX_ASKS:
        notes += (note(f"I answer for {MAX_ASKS} at a time. Name any others that you want."),)
    return Reading(tuple(requests), notes, unused_words(message, asks, used))


def _lookup(turn: Turn, planned: Plan) -> Lookup:
    def kept(subject: Subject | None) -> tuple[str, tuple[str, ...]]:
        if not subject:
            return "", ()
        parts = subject.parts | ({Part.SCHEMA} if subject.asset.columns else set())
        return turn.keep(subject.asset, parts), tuple(map(turn.keep, subject.copies))

    (asset, copies), (other, other_copies) = kept(planned.subject), kept(planned.other)
    return Lookup(
        intent=planned.intent,
        asset=asset,
        column=planned.subject.column if planned.subject else "",
        other=other,
        topic=planned.topic,
        platform=planned.subject.named_platform if planned.subject else "",
        copies=copies,
        other_copies=other_copies,
        alternatives=planned.alternatives,
    )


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
    return ask.label not in (HELP, CHATTER, LIST) and (is_it or is_known)


def _repeated(last: str, ask: Ask) -> str:
    is_of_tables = last in (Intent.OWNER, Intent.COLUMNS, Intent.FRESHNESS, Intent.USAGE)
    if last == Intent.PATH or (ask.clause.column and is_of_tables):
        return Intent.CARD
    return last or Intent.CARD


async def _investigate(turn: Turn, finder: Finder, ask: Ask) -> Reading | Answer:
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
    if subject.asset.kind not in DATA_KINDS:
        return await which_part(turn, subject.asset)
    concern = Concern(ask.label) if ask.label in CONCERNS else Concern.WRONG
    if finder.alert and not is_named and (concern is Concern.WRONG or ask.confidence < SURE):
        concern = concern_of(finder.alert)
    text = "\n".join(filter(None, [question.text, finder.alert]))
    is_guess = not (ask.is_clear or question.investigate or finder.alert)
    hedge = replies.guessed_complaint(subject, ask.runners_up) if is_guess else ()
    return Reading(
        (_investigation(turn, finder, subject, concern, text),), hedge, is_guess=is_guess
    )


def _investigation(
    turn: Turn, finder: Finder, subject: Subject, concern: Concern, text: str
) -> Investigate:
    if finder.logged:
        return finder.logged[0].model_copy(update={"others": tuple(finder.logged[1:])})
    urn = turn.keep(subject.asset, subject.parts)
    return Investigate(asset=urn, concern=concern, column=subject.column, question=text)
