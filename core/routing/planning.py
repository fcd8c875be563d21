"""Joins what is asked to what it is asked of, giving a plan for a lookup."""

from dataclasses import replace

from core.domain.conversation import Answer, Route, reply
from core.domain.entities import Part
from core.domain.requests import Intent
from core.domain.urns import Kind
from core.lookups.recipes import recipes
from core.routing.clauses import Clause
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
from core.routing.intents import Ask
from core.routing.language import language, says
from core.routing.mentions import Mention, search_names
from core.routing.names import Name, Weight, key_of, title_of
from core.routing.reading import Plan, Subject
from core.routing.slots import Slot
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


async def plan(turn: Turn, finder: Finder, ask: Ask, is_repeat: bool) -> Plan | Answer:
    if _is_about_its_columns(finder, ask):
        clause = ask.clause
        slots = tuple(
            slot for slot in clause.slots if slot.mention.name.weight is Weight.DELIBERATE
        )
        ask = replace(ask, label=Intent.COLUMNS, clause=replace(clause, slots=slots, column=""))
    intent, clause = ask.label, ask.clause
    is_loose = intent in (Intent.DOWNSTREAM, Intent.PATH, Intent.USAGE)
    need = Need(
        frozenset(recipes()[intent].parts), _PREFERRED.get(intent, ()), clause.column, is_loose
    )
    if intent == Intent.DESCRIPTION and clause.lead and _is_only_a_term(clause.lead.mention):
        need = replace(need, kinds=(Kind.TERM,))
    found = await _complete(turn, finder, Plan(intent), clause, need)
    if isinstance(found, Answer):
        return found
    if found.subject and _keeps_column(turn, found.subject, ask, is_repeat):
        found = replace(found, subject=replace(found.subject, column=turn.context.column))
    return fitted(found, ask)


def _is_about_its_columns(finder: Finder, ask: Ask) -> bool:
    """As "is there anything on refunds in it?", whose topic is no table's name."""
    clause, known = ask.clause, language()
    is_in_it = clause.refers_back or says("in_it", clause.masked)
    is_search = ask.label in (Intent.COLUMNS, Intent.COLUMN_SEARCH, Intent.SEARCH, Intent.LABELLED)
    has_topic = any(slot.mention.name.weight < Weight.DELIBERATE for slot in clause.slots)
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
    is_it = clause.refers_back and not clause.slots and not says("whole_table", clause.masked)
    return is_repeat or (is_it and ask.label in OF_A_COLUMN)


def _is_only_a_term(mention: Mention) -> bool:
    """A term's very name means the term, although a table may have its plural."""
    exact = (asset for asset in mention.assets if key_of(title_of(asset)) == mention.name.key)
    return all(asset.kind is Kind.TERM for asset in exact)


async def _complete(
    turn: Turn, finder: Finder, lookup: Plan, clause: Clause, need: Need
) -> Plan | Answer:
    intent, lead = lookup.intent, clause.lead
    if intent == Intent.PATH:
        return await _path(turn, finder, lookup, clause, need)
    if turn.question.subject:
        return _about(lookup, await finder.subject_of(clause, need))
    is_pointed_at = lead and lead.mention.name.text.startswith("urn:")
    if intent in SEARCHES and _is_search(intent, clause) and not is_pointed_at:
        column = clause.column or (lead.mention.column if lead else "")
        column = column or (lead.mention.name.text if lead and lead.is_column else "")
        column = column or (turn.context.column if clause.refers_back and not lead else "")
        is_by_column = intent == Intent.COLUMN_SEARCH and column
        return replace(lookup, topic=column if is_by_column else clause.topic)
    if intent == Intent.OWNED_BY and not lead and (owner := await _person(turn, finder, clause)):
        return _about(lookup, owner)
    if label := _label(finder, intent, clause):
        return _about(lookup, await finder.settled(Slot(label), need))
    if intent == Intent.LABELLED and not (lead and lead.mention.assets):
        is_called_a_label = lead and lead.kind in LABELS
        return replace(
            lookup, topic=lead.mention.name.text if lead and is_called_a_label else clause.topic
        )
    if lead and isinstance(unknown := await finder.resolved(lead, need), Unknown):
        holders = {title_of(asset).casefold() for asset in unknown.guesses.holders}
        if intent in MEANING and len(holders) > 1 and not lead.kind:
            return replace(lookup, intent=Intent.COLUMN_SEARCH, topic=unknown.name.text)
        is_like_nobody = not any(asset.kind in PEOPLE for asset in unknown.guesses.near)
        if intent == Intent.OWNED_BY and is_like_nobody:
            return replace(lookup, topic=unknown.name.text)
        is_prose = unknown.name.weight < Weight.DELIBERATE or " " in unknown.name.text
        if intent in BY_TOPIC and is_prose and not holders:
            return replace(lookup, topic=clause.topic)
    if not lead and not clause.column:
        is_afloat = not finder.message.has_subject
        if intent == Intent.GROUPING and not clause.refers_back:
            if is_afloat or says("all_groupings", clause.masked):
                return lookup
        elif intent in BY_TOPIC and is_afloat and not clause.refers_back:
            return replace(lookup, topic=clause.topic)
    return _about(lookup, await finder.subject_of(clause, need))


def _about(lookup: Plan, subject: Subject | Answer) -> Plan | Answer:
    return subject if isinstance(subject, Answer) else replace(lookup, subject=subject)


def _is_search(intent: str, clause: Clause) -> bool:
    """Not where the words name a team, a tag, a domain, or both a table and its column."""
    lead = clause.lead
    if not lead or not lead.mention.assets or lead.is_column:
        return True
    is_holder = all(asset.kind in (*PEOPLE, Kind.TAG) for asset in lead.mention.assets)
    asks_for_tables = any(word.removesuffix("s") in language().kinds for word in clause.words)
    is_the_table = lead.mention.is_data and lead.mention.is_exact and not asks_for_tables
    is_placed = intent == Intent.COLUMN_SEARCH and (clause.column or is_the_table)
    return not (is_holder or is_placed or lead.kind in GROUPINGS)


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


async def _path(
    turn: Turn, finder: Finder, lookup: Plan, clause: Clause, need: Need
) -> Plan | Answer:
    slots, pinned = list(clause.slots[:2]), turn.question.subject

    def is_pinned(slot: Slot) -> tuple[bool, bool]:
        assets = slot.mention.assets
        return any(pinned in asset.urns for asset in assets), not assets

    if pinned and len(slots) == 2:  # a button settled one of the two names
        slots.remove(max(slots, key=is_pinned))
    if not slots or (len(slots) == 1 and not finder.message.has_subject):
        return _about(replace(lookup, intent=Intent.CARD), await finder.subject_of(clause, need))
    is_pair = len(slots) == 2
    first = await (finder.settled(slots[0], need) if is_pair else finder.current(need.parts))
    if isinstance(first, Answer):
        return first
    other = await finder.settled(slots[-1], replace(need, column="", may_ask=not pinned))
    return other if isinstance(other, Answer) else replace(lookup, subject=first, other=other)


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
