"""Joins what is asked to what it is asked of, giving a plan for a lookup."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from core.domain.conversation import Answer, Route, reply
from core.domain.entities import Part
from core.domain.phrases import words_of
from core.domain.requests import Intent
from core.domain.urns import DATA_KINDS, Kind
from core.lookups.recipes import recipes
from core.routing.clauses import Clause
from core.routing.described import subject_in_words, with_described_column
from core.routing.finder import Finder
from core.routing.fitting import (
    BY_TOPIC,
    GROUPINGS,
    LABELS,
    MEANING,
    OF_A_COLUMN,
    PEOPLE,
    SEARCHES,
    fitted,
)
from core.routing.intents import OF_TWO, Ask
from core.routing.language import language, says
from core.routing.mentions import Mention, search_names
from core.routing.names import Name, Weight, key_of, title_of
from core.routing.pairs import plan_pair
from core.routing.reading import Plan, Subject
from core.routing.slots import Slot, is_sure
from core.routing.spans import Role, Span, phrase_of, sought_words, table_words
from core.routing.subjects import Need, Unknown, subject_at
from core.turn import Turn

_PREFERRED: dict[str, tuple[Kind, ...]] = {
    Intent.OWNED_BY: PEOPLE,
    Intent.LABELLED: LABELS,
    Intent.DEFINITION: (Kind.TERM,),
    Intent.COLUMNS: (Kind.DATASET,),
    Intent.COLUMN: (Kind.DATASET,),
    Intent.SQL: (Kind.DATASET,),
}
_GOING_ON = (Intent.COLUMN, Intent.CALCULATION, Intent.UPSTREAM)  # as in "from which table?"
_ELSEWHERE = 0.9  # in a thread, a search that is less sure than this may be within its table
_OF_A_TOPIC = (Intent.PREFERRED, Intent.ACTION)  # which need no asset


async def plan(turn: Turn, finder: Finder, ask: Ask, is_repeat: bool) -> list[Plan] | Answer:
    if ask.label in OF_TWO:
        pair = await plan_pair(turn, finder, ask.label, ask.clause, _need(ask))
        if isinstance(pair, Answer):
            return pair
        if pair:
            if len(pair) == 1:  # of two columns, each one's words are no topic for the other
                pair = [await _with_topic(finder, pair[0], ask.clause)]
            return [fitted(each, ask) for each in pair]
        ask = replace(ask, label=OF_TWO[ask.label])
    if _is_about_its_columns(finder, ask):
        slots = tuple(slot for slot in ask.clause.slots if slot.is_spelled)
        ask = replace(ask, label=Intent.COLUMNS, clause=replace(ask.clause, slots=slots, column=""))
    found = await _complete(turn, finder, Plan(ask.label), ask.clause, _need(ask))
    if isinstance(found, Answer):
        return found
    if subject := found.subject:
        subject = await with_described_column(turn, finder, found.intent, ask.clause, subject)
        if _keeps_column(turn, subject, ask, is_repeat):
            subject = replace(subject, column=turn.context.column)
        found = await _with_topic(finder, replace(found, subject=subject), ask.clause)
        is_open = not ask.is_clear or found.intent == Intent.COLUMN
        if is_open and not (found.topic or subject.column):
            found = replace(found, topic=_own_words(ask.clause))
    return [fitted(found, ask)]


def _own_words(clause: Clause) -> str:
    """Where the question is unclear, any word may lead to something worth quoting."""
    known = language()
    words = clause.wording.outline.split()
    return " ".join(w for w in words if w.islower() and w not in known.stop | known.cues)


def _need(ask: Ask) -> Need:
    intent, lead = ask.label, ask.clause.lead
    is_term = intent == Intent.DESCRIPTION and lead and _is_only_a_term(lead.mention)
    return Need(
        frozenset(recipes()[intent].parts),
        (Kind.TERM,) if is_term else _PREFERRED.get(intent, ()),
        ask.clause.column,
        is_platform_loose=intent in (Intent.DOWNSTREAM, Intent.PATH, Intent.USAGE),
    )


async def _with_topic(finder: Finder, lookup: Plan, clause: Clause) -> Plan:
    """The words for something in its subject, but those that gave the subject itself."""
    subjects = [each for each in (lookup.subject, lookup.other) if each]
    spent = {word for each in subjects for word in (*each.used, *words_of(each.column))}
    spent |= {w for s in clause.slots if s.mention.assets for w in words_of(s.mention.name.text)}
    spans = await finder.spans_of(clause)
    if lookup.intent not in (Intent.COLUMNS, Intent.CARD):
        spans = [span for span in spans if span.role is Role.DETAIL]
    left = [span for span in spans if not spent.issuperset(words_of(sought_words([span])))]
    return replace(lookup, topic=sought_words(left))


def _is_about_its_columns(finder: Finder, ask: Ask) -> bool:
    """As "is there anything on refunds in it?", whose topic is no table's name."""
    clause, known = ask.clause, language()
    is_it = clause.refers_back and clause.words.isdisjoint(known.words["possessives"])
    goes_on = Intent.COLUMNS in ask.runners_up[:2] and ask.confidence < _ELSEWHERE
    is_in_it = is_it or goes_on or says("in_it", clause.masked)
    is_search = ask.label in (Intent.COLUMNS, Intent.COLUMN_SEARCH, Intent.SEARCH, Intent.LABELLED)
    has_topic = clause.spans or any(not slot.is_spelled for slot in clause.slots)
    wants_tables = any(word.removesuffix("s") in known.kinds for word in clause.masked.split())
    return bool(
        finder.message.has_subject and is_in_it and is_search and has_topic and not wants_tables
    )


def _keeps_column(turn: Turn, subject: Subject, ask: Ask, is_repeat: bool) -> bool:
    """In a thread about a column, "where does it come from?" is about the column too."""
    clause = ask.clause
    if subject.column or not turn.context.column:
        return False
    if title_of(subject.asset).casefold() != turn.context.name.casefold():
        is_meant = is_repeat or says("that_column", clause.masked)  # "and in X?", "does X have it?"
        return bool(is_meant and subject.asset.column(turn.context.column))
    if clause.words & language().aspects["owner"]:  # columns have none
        return False
    is_bare = not clause.slots and not says("whole_table", clause.masked)
    is_it = clause.refers_back or (ask.label in _GOING_ON and not clause.spans)
    return is_repeat or (is_bare and is_it and ask.label in (*OF_A_COLUMN, Intent.SQL))


def _is_only_a_term(mention: Mention) -> bool:
    """A term's very name means the term, although a table may have its plural."""
    exact = (asset for asset in mention.assets if key_of(title_of(asset)) == mention.name.key)
    return all(asset.kind is Kind.TERM for asset in exact)


async def _complete(
    turn: Turn, finder: Finder, lookup: Plan, clause: Clause, need: Need
) -> Plan | Answer:
    intent, lead = lookup.intent, clause.lead
    if turn.question.subject:
        return _about(lookup, await finder.subject_of(clause, need))
    spans = await finder.spans_of(clause) if not (lead and lead.is_spelled) else clause.spans or ()
    topic = sought_words(spans) or clause.topic
    lookup = replace(lookup, phrase=phrase_of(finder.message.tokens, spans))
    if intent in SEARCHES and _is_search(intent, clause, spans):
        column = clause.column or (lead.mention.column if lead else "")
        is_spelled = lead and (lead.is_column or lead.is_spelled)
        column = column or (lead.mention.name.text if lead and is_spelled else "")
        column = column or (turn.context.column if clause.refers_back and not spans else "")
        if lead and lead.is_spelled and not lead.mention.assets and spans:
            topic = f"{lead.mention.name.text} {topic}"
        is_by_column = intent == Intent.COLUMN_SEARCH and column
        return replace(lookup, topic=column if is_by_column else topic, kind=_kind_sought(clause))
    is_named = any(is_sure(slot, spans) for slot in clause.slots)
    if intent == Intent.ACTION and lead and not lead.mention.assets:
        return lookup
    is_it = finder.message.has_subject and (clause.refers_back or not spans)
    has_table = finder.message.has_subject or any(span.role is Role.TABLE for span in spans)
    is_table = lead and is_named and (lead.mention.assets or "_" in lead.mention.name.text)
    if intent == Intent.COLUMNS and spans and not (has_table or is_table):
        return replace(lookup, intent=Intent.SEARCH, topic=topic)
    if intent in _OF_A_TOPIC and not (is_named or is_it):
        return replace(lookup, topic=table_words(spans) if intent == Intent.PREFERRED else topic)
    if intent == Intent.OWNED_BY and not lead and (owner := await _person(turn, finder, clause)):
        return _about(lookup, owner)
    if label := _label(finder, intent, clause):
        return _about(lookup, await finder.settled(Slot(label), need))
    if intent == Intent.LABELLED and not (lead and lead.mention.assets):
        is_called_a_label = lead and lead.kind in LABELS
        if (
            spans
            and not any(language().kinds.get(word) in LABELS for word in clause.words)
            and len(topic.split()) > 1
        ):
            return replace(lookup, intent=Intent.SEARCH, topic=topic)
        return replace(
            lookup, topic=lead.mention.name.text if lead and is_called_a_label else clause.topic
        )
    is_term = intent in BY_TOPIC and all(span.role is Role.DETAIL for span in spans)
    is_data = bool(lead and (lead.mention.is_data or lead.is_spelled))
    may_describe = not is_term or (
        intent == Intent.DEFINITION and (finder.message.has_subject or is_data)
    )
    if may_describe and (described := await subject_in_words(turn, finder, intent, clause, need)):
        return _about(lookup, described)
    if lead and isinstance(unknown := await finder.resolved(lead, need), Unknown):
        holders = {title_of(asset).casefold() for asset in unknown.guesses.holders}
        if intent in MEANING and len(holders) > 1 and not lead.kind:
            return replace(lookup, intent=Intent.COLUMN_SEARCH, topic=unknown.name.text)
        is_like_nobody = not any(asset.kind in PEOPLE for asset in unknown.guesses.near)
        if intent == Intent.OWNED_BY and is_like_nobody:
            return replace(lookup, topic=unknown.name.text)
        is_prose = unknown.name.weight < Weight.DELIBERATE or " " in unknown.name.text
        if intent in BY_TOPIC and is_prose and not holders:
            return replace(lookup, topic=topic)
        is_phrase = len(words_of(topic)) > 1 and not (lead.is_spelled or lead.kind)
        if is_phrase and spans and not (unknown.guesses.near or holders):
            return replace(lookup, intent=Intent.SEARCH, topic=topic)
    if not lead and not clause.column:
        is_afloat = not finder.message.has_subject
        if intent == Intent.GROUPING and not clause.refers_back:
            if is_afloat or says("all_groupings", clause.masked):
                return lookup
        elif intent in BY_TOPIC and is_afloat and not clause.refers_back:
            return replace(lookup, topic=topic)
        elif is_afloat and spans:
            return replace(lookup, intent=Intent.SEARCH, topic=topic)
    return _about(lookup, await finder.subject_of(clause, need))


def _about(lookup: Plan, subject: Subject | Answer) -> Plan | Answer:
    return subject if isinstance(subject, Answer) else replace(lookup, subject=subject)


def _is_search(intent: str, clause: Clause, spans: Sequence[Span]) -> bool:
    """Not where the words name a team, a tag, a domain, or both a table and what is in it."""
    lead = clause.lead
    if not lead or not lead.mention.assets or lead.is_column:
        return True
    if lead.mention.name.text.startswith("urn:"):
        return False
    is_holder = all(asset.kind in (*PEOPLE, Kind.TAG) for asset in lead.mention.assets)
    asks_for_tables = any(word.removesuffix("s") in language().kinds for word in clause.words)
    is_the_table = lead.mention.is_data and lead.mention.is_exact and not asks_for_tables
    if lead.is_spelled:
        is_placed = is_the_table or (intent != Intent.SEARCH and lead.mention.is_data)
    else:
        is_placed = intent != Intent.SEARCH and is_the_table and is_sure(lead, spans)
    is_placed |= intent == Intent.COLUMN_SEARCH and bool(clause.column) and is_sure(lead, spans)
    return not ((is_holder and len(spans) < 2) or is_placed or lead.kind in GROUPINGS)


def _kind_sought(clause: Clause) -> Kind | None:
    """As in "which dashboard". People say "report" of tables too, so not every noun narrows."""
    known, words = language(), clause.wording.outline.split()
    nouns = {
        noun.removesuffix("s")
        for before, noun in pairwise(["", *words])
        if noun.endswith("s") or before in known.words["indefinite"]
    }
    kinds = {known.kinds.get(noun) for noun in nouns - known.words["loose_kinds"]}
    return next((kind for kind in DATA_KINDS if kind in kinds), None)


def _label(finder: Finder, intent: str, clause: Clause) -> Mention | None:
    """The tag or term that is asked about, where its name is an everyday word such as PII."""
    lead = clause.lead
    labels = [m for m in clause.mentions if any(asset.kind in LABELS for asset in m.assets)]
    labels = [m for m in labels if not lead or m.name != lead.mention.name]
    if not labels or clause.column:
        return None
    if lead:
        return labels[-1] if intent == Intent.LABELLED and not lead.mention.assets else None
    has_subject = finder.message.has_subject
    is_asked = (
        intent == Intent.LABELLED
        or (intent == Intent.DEFINITION and not (has_subject and clause.refers_back))
        or (intent == Intent.LABELS and not has_subject and not clause.refers_back)
    )
    return labels[-1] if is_asked else None


async def _person(turn: Turn, finder: Finder, clause: Clause) -> Subject | Answer | None:
    """For "what do I own?", and for "what else do they own?" after an owner was named."""
    asker, parts = turn.question.asker, frozenset[Part]()
    if teams := [m for m in clause.mentions if any(asset.kind in PEOPLE for asset in m.assets)]:
        return await finder.settled(Slot(teams[0]), Need(parts, PEOPLE))
    if clause.words & language().people and turn.context.subject:
        current = await finder.current(())
        if isinstance(current, Subject) and current.asset.owners:
            return await subject_at(turn, current.asset.owners[0].urn, parts)
    if not clause.words & language().myself:
        return None
    names = [Name(asker.email)] if asker and asker.email else []
    found = await search_names(turn.catalog, names, parts)
    if users := [asset for m in found for asset in m.assets if asset.kind is Kind.USER]:
        return Subject(users[0], parts)
    return reply(Route.NOT_FOUND, "I could not match you to a DataHub user. Ask with your name.")
