"""From what a message asks to its requests: lookups, a listing or an investigation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from core.domain.conversation import SILENCE, Answer, Route, reply
from core.domain.entities import Part
from core.domain.layout import Block, Bullets, note, paragraph, text_of
from core.domain.phrases import words_of
from core.domain.report import Concern
from core.domain.requests import Intent, Investigate, Lookup
from core.domain.urns import DATA_KINDS, Kind
from core.lookups.recipes import recipes
from core.routing import replies
from core.routing.alerts import concern_of
from core.routing.clauses import Message
from core.routing.described import subject_in_words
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
from core.routing.language import language, says
from core.routing.names import places_of
from core.routing.planning import plan
from core.routing.reading import Plan, Reading, Subject
from core.routing.second_opinion import ask_model
from core.routing.spans import Role, span_at
from core.routing.subjects import Need, which_part
from core.routing.unused import unused_words
from core.turn import Turn

# Loosely asked under an alert, these are better answered by its report.
_SYMPTOMS = (Intent.UPSTREAM, Intent.HEALTH, Intent.FRESHNESS, Intent.DESCRIPTION)
_OF_NO_ASSET = (Intent.SEARCH, Intent.PREFERRED, Intent.COMPARE)
_WITHIN = (Intent.CALCULATION, Intent.COLUMN, Intent.COLUMNS, Intent.COMPARE)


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
    is_adrift = not (ask.clause.has_sure_lead or message.has_subject)
    least = EVEN if ask.label in CONCERNS or is_adrift else LIKELY
    is_vague = ask.label in (HELP, CHATTER, LIST, AGAIN, Intent.CARD) or ask.confidence < least
    is_symptom = ask.label in _SYMPTOMS and ask.confidence < 1 and not ask.clause.is_named
    # With no name of its own, a doubtful question is about the alert, and not about its own words.
    is_loose = not ask.clause.is_named and (not ask.is_clear or ask.label in _OF_NO_ASSET)
    is_about_alert = _is_alert_new(turn, finder, ask) and (is_vague or is_symptom or is_loose)
    if turn.question.investigate or (is_about_alert and not ask.is_thanks):
        return await _investigate(turn, finder, ask)
    if ask.is_thanks:
        return replace(reply(Route.HELP, "Any time."), is_courtesy=True)
    if not turn.question.subject and (listed := listing(turn, message, ask)):
        return Reading((listed[0],), unused=unused_words(message, asks, listed[1]))
    is_repeat = ask.label == AGAIN and bool(context.intent)
    if ask.label == AGAIN and (detail := _another_detail(turn, message, ask)):
        asks, is_repeat = [ask := detail], False
    elif ask.label == AGAIN:
        ask, *more = for_each_name(replace(ask, label=_repeated(context.intent, ask)))
        asks = [ask, *more]
    elif is_vague and _has_asset(turn, finder, ask):
        is_bare = ask.label == Intent.CARD or not ask.clause.masked
        chosen = None if is_bare else await ask_model(turn, ask.clause.masked)
        ask = Ask(chosen or _best_guess(ask), ask.clause, 0, (ask.label, *ask.runners_up))
    elif is_vague:
        is_talk = ask.label in (HELP, CHATTER) and ask.is_clear
        is_topic = ask.label not in (HELP, CHATTER, LIST) and (
            ask.label == Intent.SEARCH or message.whole.lead
        )
        if is_talk or not (is_topic or await finder.spans_of(message.whole)):
            return replies.help_answer(ask.label != HELP)
        ask = Ask(_best_guess(ask, Intent.SEARCH), message.whole, 0, (ask.label, *ask.runners_up))
    lead = ask.clause.lead
    if turn.question.subject and says("why", ask.clause.masked):
        likely = (ask.label, *ask.runners_up[: 1 if ask.is_clear else None])
        ask = replace(ask, label=next(filter(CONCERNS.__contains__, likely), ask.label))
    if ask.label in CONCERNS and lead and lead.mention.is_only(Kind.USER):
        ask = replace(ask, label=Intent.OWNED_BY, confidence=0)
    if ask.label in CONCERNS:
        return await _investigate(turn, finder, ask)
    plans: list[Plan] = []
    for each in (ask, *asks[1:]):
        planned = await plan(turn, finder, each, is_repeat)
        is_lost = isinstance(planned, Answer) and planned.route is Route.NOT_FOUND
        if is_lost and (looser := _as_topic(turn, each)):
            planned = await plan(turn, finder, looser, is_repeat)
        if not isinstance(planned, Answer):
            plans += [one for found in planned for one in _for_each_column(found, message)]
        elif each is ask or (
            each.clause.is_named and (planned.route is Route.CLARIFY or each.is_clear)
        ):
            return planned
    return _lookups(turn, message, asks, _for_each_failure(turn, finder, ask, plans))


def _for_each_failure(turn: Turn, finder: Finder, ask: Ask, plans: list[Plan]) -> list[Plan]:
    """Under a digest, "who owns these?" is asked of all that fails in it."""
    failing = [Subject(*turn.seen[case.asset], case.column) for case in finder.logged]
    subject = plans[0].subject if len(plans) == 1 else None
    if ask.clause.is_named or not (subject and failing) or subject.asset != failing[0].asset:
        return plans
    return [*plans, *(replace(plans[0], subject=each) for each in failing[1:MAX_ASKS])]


def _as_topic(turn: Turn, ask: Ask) -> Ask | None:
    """Prose that names nothing is a topic: in the thread's table, or else anywhere."""
    clause = replace(ask.clause, slots=())
    if ask.clause.is_named:
        return None
    if turn.context.subject and ask.label in _WITHIN:
        label = Intent.CALCULATION if ask.label == Intent.CALCULATION else Intent.COLUMNS
        return Ask(label, replace(clause, words=clause.words | {"it"}), 0, (ask.label,))
    is_wordy = len(clause.spans or ()) > 1 or len(clause.masked.split()) > 7
    return Ask(Intent.SEARCH, clause, 0, (ask.label,)) if is_wordy else None


def _best_guess(ask: Ask, otherwise: str = Intent.CARD) -> str:
    """Where it has words to look for, a lookup does better than an overview."""
    if ask.clause.spans and not (ask.clause.has_sure_lead or ask.clause.refers_back):
        return Intent.SEARCH
    return ask.label if ask.is_lookup and ask.clause.spans else otherwise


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
    topics = (p.topic for p in plans if not p.subject or recipes()[p.intent].reads_topic)
    used = {word for topic in topics for word in words_of(topic)}
    named = {word for each in subjects for word in words_of(each.asset.name)}
    for subject in subjects:
        asset = subject.asset
        caveat = text_of(subject.caveat)
        used |= {
            *words_of(" ".join([*asset.urns, asset.name, subject.column, caveat])),
            *places_of(asset),
            *subject.used,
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
    notes = tuple(dict.fromkeys(block for each in subjects for block in _remarks(each)))
    if max(len(asks), len(plans)) >= MAX_ASKS:
        notes += (note(f"I answer for {MAX_ASKS} at a time. Name any others that you want."),)
    is_guess = any(each.is_guess for each in subjects)
    return Reading(tuple(requests), notes, unused_words(message, asks, used), is_guess)


def _remarks(subject: Subject) -> Iterator[Block]:
    if subject.caveat:
        yield (paragraph if subject.is_guess else note)(*subject.caveat)
    if subject.rivals:
        yield Bullets(subject.rivals, "Or you may mean")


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
        phrase=planned.phrase,
        kind=planned.kind,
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
    if ask.label == LIST:
        return finder.message.has_subject
    return ask.label not in (HELP, CHATTER) and (is_it or is_known)


def _another_detail(turn: Turn, message: Message, ask: Ask) -> Ask | None:
    """After a question about something in a table, "and refunds?" is about something else in it."""
    lead, last = ask.clause.lead, turn.context.intent
    is_within = last in (Intent.COLUMNS, Intent.CALCULATION) or turn.context.column
    if not (is_within and lead) or lead.is_spelled or ask.clause.has_sure_lead:
        return None
    if any(span.role is Role.TABLE and span.words[1:] for span in ask.clause.spans or ()):
        return None
    spans = tuple(span_at(message.tokens, Role.DETAIL, lead.start, lead.end))
    clause = replace(ask.clause, slots=(), spans=spans, words=ask.clause.words | {"it"})
    return Ask(last if last in OF_A_COLUMN else Intent.COLUMNS, clause)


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
        need = Need(kinds=DATA_KINDS, is_platform_loose=True)
        described = await subject_in_words(turn, finder, ask.label, clause, need)
        subject = described or await finder.subject_of(clause, need)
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
    hedge = (*_remarks(subject), *hedge) if subject.used else hedge
    request = _investigation(turn, finder, subject, concern, text)
    if otherwise := await _otherwise(turn, finder, ask, subject):
        is_asked = "?" in text or finder.message.has_request
        changes = {"otherwise": otherwise, "is_guess": is_guess and is_asked}
        request = request.model_copy(update=changes)
    return Reading((request,), hedge, is_guess=is_guess or subject.is_guess)


async def _otherwise(turn: Turn, finder: Finder, ask: Ask, subject: Subject) -> Lookup | None:
    """Figures that look wrong are often right, and only made in another way than was thought."""
    if (
        ask.label not in (Concern.WRONG, Concern.TRUST)
        or finder.alert
        or subject.asset.kind is not Kind.DATASET
    ):
        return None
    clause = finder.message.whole
    tables = [slot for slot in clause.slots if slot.is_spelled and slot.mention.is_data]
    tagged = [span for span in clause.spans or () if span.role is Role.TABLE]
    intent = Intent.COMPARE if len(tables) + len(tagged) > 1 else Intent.CALCULATION
    if Intent.COMPARE in ask.runners_up[:1] and len(clause.slots) > 1:
        intent = Intent.COMPARE
    elif ask.label == Concern.TRUST and (ask.is_clear or not subject.column):
        return None
    if intent == Intent.CALCULATION and not (subject.asset.is_model or subject.asset.is_view):
        return None
    planned = await plan(turn, finder, Ask(intent, clause), is_repeat=False)
    if isinstance(planned, Answer) or not planned[0].subject:
        return None
    return _lookup(turn, planned[0]).model_copy(update={"aspects": frozenset({"size"})})


def _investigation(
    turn: Turn, finder: Finder, subject: Subject, concern: Concern, text: str
) -> Investigate:
    if finder.logged:
        return finder.logged[0].model_copy(update={"others": tuple(finder.logged[1:])})
    urn = turn.keep(subject.asset, subject.parts)
    return Investigate(asset=urn, concern=concern, column=subject.column, question=text)
