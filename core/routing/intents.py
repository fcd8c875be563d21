"""What a message asks for: precise patterns first, then the classifier."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from core.domain.report import Concern
from core.routing.clauses import Clause, Message
from core.routing.language import language
from core.routing.reading import Intent

# A label is an Intent, a Concern, or one of these.
HELP, CHATTER, AGAIN = "help", "chatter", "again"
SURVEY = "survey"  # of the whole catalogue, such as "which tables are late?"
INTENTS = frozenset(intent.value for intent in Intent)
CONCERNS = frozenset(concern.value for concern in Concern)

UNHEDGED = 0.85  # below this, an answer says that it is a guess and offers the others
SURE = 0.65  # enough to act on one clause of several, or on overheard words
EVEN = 0.5
LIKELY = 0.3  # below this it is not answered at all: the asset's card is shown
_MAX_ASKS = 4
_LINEAGE = (Intent.UPSTREAM, Intent.DOWNSTREAM)
_AFTERMATH = (Intent.OWNER, Intent.DOWNSTREAM, Intent.DOCUMENTS)  # asked once a fault is known
_MEASURES = (Intent.USAGE, Intent.FRESHNESS, Intent.HEALTH, Intent.PROPERTIES)
_STATEMENT_ODDS = 4  # a sentence about one of those that asks nothing is usually a complaint
_BRIEF_WORDS = 5

Ranking = Sequence[tuple[str, float]]  # labels with their probabilities, the likeliest first
Rank = Callable[[str], Ranking]


@dataclass(frozen=True)
class Ask:
    label: str
    clause: Clause
    confidence: float = 1.0
    runners_up: tuple[str, ...] = ()


def says(phrase: str, masked: str) -> bool:
    return bool(language().phrases[phrase].search(masked))


def nominees(masked: str) -> list[str]:
    """The labels whose patterns match."""
    found = [label for label, pattern in language().patterns.items() if pattern.search(masked)]
    if (
        Intent.PATH in found
        and masked.count("X") + bool(set(masked.split()) & language().pronouns) > 1
    ):
        return [Intent.PATH]
    if Intent.OWNER in found and (lineage := [x for x in found if x in _LINEAGE]):
        return lineage  # "who owns the table that feeds X?" is not about the owner of X
    if concerns := [label for label in found if label in CONCERNS]:
        return concerns if says("why", masked) else found
    return found or [AGAIN] * says("again", masked)


def read_asks(message: Message, rank: Rank) -> list[Ask]:
    """One for each thing that is asked; never none."""
    asks = _asks(message, rank)
    if _is_complaint(message, asks[0]):
        return [Ask(Concern.WRONG, message.whole, EVEN, (asks[0].label, *asks[0].runners_up))]
    return [each for ask in asks for each in _for_each_name(ask)][:_MAX_ASKS]


def _is_complaint(message: Message, ask: Ask) -> bool:
    """Faults have endless wordings. Whoever tells of an asset, and asks nothing, reports one."""
    whole = message.whole
    is_told = bool(whole.lead and whole.lead.mention.is_data) and len(whole.masked.split()) > 5
    is_asked = any(says("request", c.masked) and not says("why", c.masked) for c in message.clauses)
    is_unclear = ask.confidence < (EVEN if ask.label in CONCERNS else UNHEDGED)
    is_unclear &= ask.label not in (Intent.UPSTREAM, Intent.PATH)  # asked as an order: "trace X"
    return is_told and is_unclear and not is_asked and not says("plan", whole.masked)


def _for_each_name(ask: Ask) -> list[Ask]:
    """A list of names makes a lookup for each."""
    clause = ask.clause
    if ask.label not in INTENTS - {Intent.PATH, Intent.SEARCH} or _as_one(clause) == clause.masked:
        return [ask]
    return [replace(ask, clause=replace(clause, slots=(slot,))) for slot in clause.slots]


def _as_one(clause: Clause) -> str:
    return re.sub(rf"X( (({'|'.join(language().conjunctions)}) )?X)+", "X", clause.masked)


def _asks(message: Message, rank: Rank) -> list[Ask]:
    whole, clauses = message.whole, message.clauses
    if len(clauses) <= 1 or nominees(whole.masked) == [Intent.PATH]:
        return [_label(whole, rank)]
    asks = [_label(clause, rank) for clause in clauses]
    if asks[-1].label == HELP and asks[-1].confidence == 1 and not whole.is_named:
        return asks[-1:]
    inquiries = [a for a in asks if a.label in CONCERNS and a.confidence >= LIKELY]
    lookups = _lookups(asks, has_complaint=any(ask.confidence >= SURE for ask in inquiries))
    wants_cause = any(says("why", ask.clause.masked) for ask in inquiries)
    # After a complaint, "where does it come from?" asks where the fault does.
    is_tracing = all(a.label == Intent.UPSTREAM and not a.clause.lead for a in lookups)
    wants_cause |= is_tracing and any(ask.confidence >= SURE for ask in inquiries)
    if lookups and not wants_cause:
        return [_with_subject(ask, asks, whole) for ask in lookups[:_MAX_ASKS]]
    if sure := [ask for ask in inquiries if ask.confidence >= SURE]:
        # "X is late, what happened?" is about lateness: WRONG is the least specific concern.
        best = min(sure, key=lambda ask: ask.label == Concern.WRONG)
        return [replace(best, clause=whole)]
    # A clause that clearly asks something says more than the whole, which its background blurs.
    asked = [
        a for a in asks if a.label in INTENTS - {Intent.CARD} and says("asking", a.clause.masked)
    ]
    if clear := [ask for ask in asked if ask.confidence >= UNHEDGED]:
        return [_with_subject(max(clear, key=lambda ask: ask.confidence), asks, whole)]
    ask = _label(whole, rank)
    thanks = [each for each in asks if each.label == CHATTER and each.confidence == 1]
    return thanks[:1] if thanks and not whole.is_named and ask.confidence < SURE else [ask]


def _label(clause: Clause, rank: Rank) -> Ask:
    found, single = nominees(clause.masked), _as_one(clause)
    if single != clause.masked and Intent.PATH not in found:
        each = _label(replace(clause, masked=single), rank)
        if each.confidence >= UNHEDGED or rank(clause.masked)[0][0] != Intent.PATH:
            return replace(each, clause=clause)
    if len(found) == 1:
        is_brief = len(clause.masked.split()) <= _BRIEF_WORDS or found[0] in (AGAIN, Intent.PATH)
        return Ask(found[0], clause) if is_brief else _confirm(found[0], clause, rank)
    if not clause.masked:
        return Ask(HELP, clause)
    ranking = [(label, p) for label, p in rank(clause.masked) if label in found or not found]
    is_statement = len(clause.masked.split()) > 4 and not says("asking", clause.masked)
    if is_statement and clause.is_named and ranking[0][0] in _MEASURES:
        odds = [(label, p * (_STATEMENT_ODDS if label in CONCERNS else 1)) for label, p in ranking]
        ranking = sorted(odds, key=lambda pair: -pair[1])
    if not found and clause.lead and clause.lead.mention.is_data and ranking[0][1] < UNHEDGED:
        # Nobody searches for an asset that they have just named.
        ranking = sorted(ranking, key=lambda pair: pair[0] == Intent.SEARCH)
    label, total = ranking[0][0], sum(p for _, p in ranking)
    # Any concern starts an investigation, so doubt among them is no doubt about the route.
    concerned = sum(p for other, p in ranking if other in CONCERNS)
    if concerned >= ranking[0][1]:
        label = next(other for other, _ in ranking if other in CONCERNS)
    confidence = (concerned if label in CONCERNS else ranking[0][1]) / total
    lead, best = clause.lead, dict(ranking[:2])
    if (
        lead
        and best.keys() == {Intent.SEARCH, Intent.COLUMN_SEARCH}
        and "_" in lead.mention.name.text
    ):
        # "Which table has X?" means a column where X is spelled like one.
        label = Intent.SEARCH if lead.mention.is_data else Intent.COLUMN_SEARCH
        confidence = sum(best.values()) / total
    return Ask(
        label, clause, confidence, tuple(other for other, _ in ranking[:6] if other != label)
    )


def _confirm(label: str, clause: Clause, rank: Rank) -> Ask:
    """A pattern sees a few words. In a longer clause, the rest may say something else."""
    ranking = rank(clause.masked)
    (rival, odds), own = ranking[0], dict(ranking)[label]
    if (
        odds < EVEN
        or own > 0.15
        or (rival == Intent.OWNER and label in _LINEAGE)
        or rival in (HELP, CHATTER)
        or {label, rival} <= CONCERNS
    ):
        return Ask(label, clause)
    first, second = (rival, label) if odds >= SURE else (label, rival)
    return Ask(first, clause, EVEN, (second,))


def _lookups(asks: list[Ask], has_complaint: bool) -> list[Ask]:
    """The clauses that ask for a lookup, as opposed to those that give the background."""
    kept: list[Ask] = []
    for ask in asks:
        lead = ask.clause.lead
        is_named = bool(lead and (lead.mention.assets or lead.mention.name.weight > 1))
        if ask.label == AGAIN and kept and (ask.clause.column or (lead and lead.mention.is_data)):
            kept.append(replace(kept[-1], clause=ask.clause))  # "who owns A and B"
        elif ask.label in INTENTS and ask.label != Intent.CARD:
            is_request = says("request", ask.clause.masked)
            is_terse = len(ask.clause.masked.split()) <= 3 and (is_named or not lead)
            is_about = is_named or ask.clause.refers_back or ask.clause.column
            least = EVEN if is_request and is_about and kept else SURE
            is_likely = ask.confidence >= least and (is_request or is_terse)
            is_empty = set(ask.clause.masked.split()) <= language().stop  # "... and who?"
            if ask.confidence == 1 or (
                is_likely
                and not is_empty
                and (is_about or not has_complaint or ask.label in _AFTERMATH)
            ):
                kept.append(ask)
    distinct = {(ask.label, ask.clause.slots, ask.clause.column): ask for ask in kept}
    return list(distinct.values())


def _with_subject(ask: Ask, asks: list[Ask], whole: Clause) -> Ask:
    """In "X is late, who owns it?" the second clause borrows the first one's name."""
    clause, lead = ask.clause, ask.clause.lead
    if lead and (lead.mention.assets or lead.prominence or lead.mention.name.weight > 1):
        return ask
    position = next(i for i, other in enumerate(asks) if other.clause is clause)
    nearest = [other.clause for other in (*reversed(asks[:position]), *asks[position + 1 :])]
    for donor in (c for c in nearest if c.lead):
        assert donor.lead
        if donor.lead.mention.is_data or (
            whole.lead and donor.lead.mention.name == whole.lead.mention.name
        ):
            column = clause.column or donor.column
            return replace(ask, clause=replace(clause, slots=(donor.lead,), column=column))
    return ask
