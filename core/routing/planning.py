"""Joins what is asked to what it is asked of, giving a Lookup."""

from dataclasses import replace

from core.catalog.urns import Kind
from core.conversation import Answer, Route, reply
from core.lookups.answering import parts_for
from core.routing.clauses import Clause
from core.routing.finder import Finder
from core.routing.intents import INTENTS, UNHEDGED, Ask, says
from core.routing.language import language
from core.routing.mentions import DATA_KINDS, Mention, search_names
from core.routing.names import Name, Weight, key_of, title_of
from core.routing.reading import Intent, Lookup, Subject
from core.routing.slots import Slot
from core.routing.subjects import Need, Unknown, subject_at
from core.turn import Turn

_PEOPLE = (Kind.USER, Kind.GROUP)
_LABELS = (Kind.TAG, Kind.TERM)
_GROUPINGS = (Kind.DOMAIN, Kind.DATA_PRODUCT)
_PREFERRED = {
    Intent.OWNED_BY: _PEOPLE,
    Intent.LABELLED: _LABELS,
    Intent.DEFINITION: (Kind.TERM,),
    Intent.COLUMNS: (Kind.DATASET,),
    Intent.COLUMN: (Kind.DATASET,),
    Intent.SQL: (Kind.DATASET,),
}
_BY_TOPIC = (Intent.LABELLED, Intent.DEFINITION, Intent.DOCUMENTS)
_ABOUT_A_COLUMN = (
    Intent.COLUMN,
    Intent.DESCRIPTION,
    Intent.DEFINITION,
    Intent.COLUMNS,
    Intent.CARD,
)
# In a thread about a column, these follow-ups stay with it.
_KEEPS_COLUMN = (Intent.COLUMN, Intent.UPSTREAM, Intent.DOWNSTREAM, Intent.LABELS)
_OF_AN_ASSET = {
    Intent.OWNED_BY: Intent.OWNER,
    Intent.LABELLED: Intent.LABELS,
    Intent.DEFINITION: Intent.DESCRIPTION,
    Intent.COLUMN: Intent.COLUMNS,
    Intent.COLUMN_SEARCH: Intent.COLUMNS,
    Intent.SEARCH: Intent.CARD,
}


async def plan(turn: Turn, finder: Finder, ask: Ask, is_repeat: bool) -> Lookup | Answer:
    intent, clause = Intent(ask.label), ask.clause
    guesses = [Intent(label) for label in ask.runners_up if label in INTENTS]
    lookup = Lookup(intent, text=turn.question.text)
    need = Need(
        parts_for(intent),
        _PREFERRED.get(intent, ()),
        clause.column,
        is_platform_loose=intent in (Intent.DOWNSTREAM, Intent.PATH, Intent.USAGE),
    )
    if intent is Intent.DESCRIPTION and clause.lead and _is_only_a_term(clause.lead.mention):
        need = replace(need, kinds=(Kind.TERM,))
    found = await _complete(turn, finder, lookup, clause, need)
    if isinstance(found, Answer) or not found.subject:
        return found
    subject = found.subject
    is_same = turn.context.subject in subject.asset.urns and not clause.slots
    stays = is_same and intent in _KEEPS_COLUMN and clause.refers_back
    stays = stays and not clause.words & (language().kinds.keys() | {"columns", "fields"})
    if not subject.column and (
        stays or (is_repeat and title_of(subject.asset).casefold() == turn.context.name.casefold())
    ):
        subject = replace(subject, column=turn.context.column)
    fitted = _fit(found.intent, subject)
    if (
        intent is Intent.DEFINITION
        and subject.asset.is_view
        and not subject.column
        and not clause.words & language().meaning
    ):
        fitted = Intent.SQL  # a view's definition
    others = dict.fromkeys(_fit(guess, subject) for guess in guesses if guess is not Intent.PATH)
    alternatives = [other for other in others if other not in (fitted, Intent.CARD)][:3]
    hedged = tuple(alternatives) if ask.confidence < UNHEDGED else ()
    return replace(found, intent=fitted, subject=subject, alternatives=hedged)


async def _complete(
    turn: Turn, finder: Finder, lookup: Lookup, clause: Clause, need: Need
) -> Lookup | Answer:
    intent, lead = lookup.intent, clause.lead
    if turn.question.subject and intent is not Intent.PATH:
        return _about(lookup, await finder.subject_of(clause, need))
    if intent is Intent.PATH:
        return await _path(turn, finder, lookup, clause, need)
    if intent is Intent.SEARCH:
        if lead and lead.kind in _GROUPINGS and lead.mention.assets:
            return _about(lookup, await finder.settled(lead, need))
        return replace(lookup, topic=clause.topic)
    if intent is Intent.COLUMN_SEARCH and not (clause.column and lead):
        named = clause.column or (lead.mention.column if lead else "")
        recalled = turn.context.column if clause.refers_back and not lead else ""
        return replace(lookup, topic=named or recalled or clause.topic)
    if intent is Intent.OWNED_BY and not lead and (owner := await _person(turn, finder, clause)):
        return _about(lookup, owner)
    if intent in (Intent.LABELLED, Intent.DEFINITION, Intent.LABELS) and not clause.column:
        labels = [m for m in clause.mentions if any(a.kind in _LABELS for a in m.assets)]
        is_about_it = (
            clause.refers_back and finder.message.has_subject and intent is not Intent.LABELLED
        )
        if (
            labels
            and not lead
            and not is_about_it
            and (intent is not Intent.LABELS or not finder.message.has_subject)
        ):
            lead = Slot(labels[-1])
            clause = replace(clause, slots=(lead,))
        elif intent is Intent.LABELLED and not (lead and lead.mention.assets):
            return replace(lookup, topic=clause.topic)
    if lead and isinstance(unknown := await finder.resolved(lead, need), Unknown):
        holders = {title_of(asset).casefold() for asset in unknown.guesses.holders}
        if intent in _ABOUT_A_COLUMN and len(holders) > 1 and not lead.kind:
            return replace(lookup, intent=Intent.COLUMN_SEARCH, topic=unknown.name.text)
        if intent in _BY_TOPIC and unknown.name.weight < Weight.DELIBERATE and not holders:
            return replace(lookup, topic=clause.topic)
    is_topical = not lead and not clause.column and intent in _BY_TOPIC
    is_listing = intent is Intent.GROUPING and not lead and not clause.refers_back
    if is_listing and (says("all_groupings", clause.masked) or not finder.message.has_subject):
        return lookup
    if is_topical and not finder.message.has_subject:
        return replace(lookup, topic=clause.topic)
    return _about(lookup, await finder.subject_of(clause, need))


def _is_only_a_term(mention: Mention) -> bool:
    """ "What is a trip?" asks for the term, although there is a table called `trips`."""
    return all(
        a.kind is Kind.TERM for a in mention.assets if key_of(title_of(a)) == mention.name.key
    )


def _about(lookup: Lookup, subject: Subject | Answer) -> Lookup | Answer:
    return subject if isinstance(subject, Answer) else replace(lookup, subject=subject)


async def _path(
    turn: Turn, finder: Finder, lookup: Lookup, clause: Clause, need: Need
) -> Lookup | Answer:
    slots, pinned = list(clause.slots[:2]), turn.question.subject
    if pinned and len(slots) == 2:
        # The button settled one of the two names: the chosen asset's own, or else the unknown one.
        slots.remove(
            max(
                slots,
                key=lambda s: (
                    any(pinned in a.urns for a in s.mention.assets),
                    not s.mention.assets,
                ),
            )
        )
    if not slots or (len(slots) == 1 and not finder.message.has_subject):
        lookup = replace(lookup, intent=Intent.CARD)
        return _about(lookup, await finder.subject_of(clause, need))
    first = await (
        finder.settled(slots[0], need) if len(slots) == 2 else finder.current(need.parts)
    )
    if isinstance(first, Answer):
        return first
    other = await finder.settled(slots[-1], replace(need, column="", may_ask=not pinned))
    return other if isinstance(other, Answer) else replace(lookup, subject=first, other=other)


async def _person(turn: Turn, finder: Finder, clause: Clause) -> Subject | Answer | None:
    """For "what do I own?", and for "what else do they own?" after an owner was named."""
    asker, parts = turn.question.asker, parts_for(Intent.OWNED_BY)
    teams = [m for m in clause.mentions if any(asset.kind in _PEOPLE for asset in m.assets)]
    if teams:
        return await finder.settled(Slot(teams[0]), Need(parts, _PEOPLE))
    if clause.words & language().people and turn.context.subject:
        current = await finder.current(())
        if isinstance(current, Subject) and current.asset.owners:
            return await subject_at(turn, current.asset.owners[0].urn, parts)
    if not clause.words & language().myself:
        return None
    found: list[Mention] = []
    if asker and asker.email:
        found = await search_names(turn.catalog, [Name(asker.email, end=1)], parts)
    if users := [a for m in found for a in m.assets if a.kind is Kind.USER]:
        return Subject(users[0], parts)
    return reply(Route.NOT_FOUND, "I could not match you to a DataHub user. Ask with your name.")


def _fit(intent: Intent, subject: Subject) -> Intent:
    """The same words ask different things of a table, a team and a glossary term."""
    kind = subject.asset.kind
    if kind in DATA_KINDS or kind is Kind.CONTAINER:
        if subject.column and intent in (*_ABOUT_A_COLUMN, Intent.COLUMN_SEARCH):
            return Intent.COLUMN
        return _OF_AN_ASSET.get(intent, intent)
    if kind in _PEOPLE:
        return Intent.OWNED_BY
    if intent in (Intent.OWNER, Intent.DOCUMENTS):
        return intent
    if kind in _GROUPINGS:
        return Intent.GROUPING
    if kind is Kind.TERM and intent in (*_ABOUT_A_COLUMN, Intent.UPSTREAM, Intent.SQL):
        return Intent.DEFINITION
    return Intent.LABELLED if kind in _LABELS else Intent.CARD
