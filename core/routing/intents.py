"""What each clause of a message asks for, by the classifier."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from core.domain.report import Concern
from core.domain.requests import Intent
from core.lookups.recipes import recipes
from core.routing.clauses import Clause, Message
from core.routing.language import language, says
from core.routing.names import Weight

# A label is a lookup's intent, a Concern, a follow-up to a report, or one of these.
HELP, CHATTER, AGAIN, LIST = "help", "chatter", "again", "list"
CONCERNS = frozenset(concern.value for concern in Concern)

UNHEDGED = 0.75  # below this, an answer says that it is a guess and offers the others
SURE = 0.65  # enough to act on one clause of several, or on overheard words
EVEN = 0.5
LIKELY = 0.3  # below this it is not answered at all: the asset's card is shown
MAX_ASKS = 6
_MEASURES = (Intent.FRESHNESS, Intent.USAGE, Intent.HEALTH, Intent.FIGURE, Intent.COLUMN)
_AFTERMATH = (Intent.OWNER, Intent.DOWNSTREAM, Intent.DOCUMENTS)  # asked once a fault is known

Ranking = Sequence[tuple[str, float]]  # labels with their probabilities, the likeliest first
Rank = Callable[[str], Ranking]


@dataclass(frozen=True)
class Ask:
    label: str
    clause: Clause
    confidence: float = 1.0
    runners_up: tuple[str, ...] = ()

    @property
    def is_lookup(self) -> bool:
        return self.label in recipes() and self.label != Intent.CARD

    @property
    def is_clear(self) -> bool:
        return self.confidence >= UNHEDGED

    @property
    def is_thanks(self) -> bool:
        is_said = not self.clause.words.isdisjoint(language().words["thanks"])
        return self.label == CHATTER and self.is_clear and is_said


def read_asks(message: Message, rank: Rank) -> list[Ask]:
    """One for each thing that is asked; never none."""
    asks = _asks(message, rank)
    if _is_complaint(message, asks[0]):
        return [Ask(Concern.WRONG, message.whole, EVEN, (asks[0].label, *asks[0].runners_up))]
    return [each for ask in asks for each in for_each_name(ask)][:MAX_ASKS]


def _is_complaint(message: Message, ask: Ask) -> bool:
    """Faults have endless wordings. Whoever tells of an asset, and asks nothing, reports one."""
    named = [c for c in message.clauses if c.lead and c.lead.mention.is_data]
    if not named or len(message.whole.masked.split()) <= 5 or says("plan", named[0].masked):
        return False
    asking = [c for c in message.clauses if says("request", c.masked) and not says("why", c.masked)]
    if (
        named[0] in asking
        or says("plain_question", named[0].masked)
        or (asking and ask.is_lookup and ask.confidence >= SURE)
    ):
        return False
    if ask.label in CONCERNS:
        return ask.confidence < EVEN
    is_order = ask.label in (Intent.UPSTREAM, Intent.PATH)  # "trace X back to its source"
    # Nobody asks how fresh or how big a table is by telling, at length, what it shows.
    is_told = ask.label in _MEASURES and len(named[0].masked.split()) > 6
    is_beside_it = "X" not in ask.clause.masked and len(ask.clause.masked.split()) > 2
    return not is_order and (is_told or is_beside_it or not ask.is_clear)


def for_each_name(ask: Ask) -> list[Ask]:
    """A list of names makes a lookup for each."""
    clause = ask.clause
    is_of_one = ask.is_lookup and ask.label not in (Intent.PATH, Intent.SEARCH)
    if not is_of_one or _as_one(clause.masked) == clause.masked:
        return [ask]
    return [replace(ask, clause=replace(clause, slots=(slot,))) for slot in clause.slots]


def _as_one(masked: str) -> str:
    for joiner in ("", *(f"{word} " for word in language().conjunctions)):
        if f"X {joiner}X" in masked:
            return _as_one(masked.replace(f"X {joiner}X", "X"))
    return masked


def _asks(message: Message, rank: Rank) -> list[Ask]:
    whole, clauses = label(message.whole, rank), message.clauses
    if len(clauses) <= 1 or (whole.label == Intent.PATH and whole.confidence >= SURE):
        return [whole]
    asks = [label(clause, rank) for clause in clauses]
    if asks[-1].label == HELP and asks[-1].is_clear and not message.whole.is_named:
        return asks[-1:]
    inquiries = [ask for ask in asks if ask.label in CONCERNS and ask.confidence >= LIKELY]
    complaints = [ask for ask in inquiries if ask.confidence >= SURE]
    lookups = _lookups(asks, has_complaint=bool(complaints))
    wants_cause = any(says("why", ask.clause.masked) for ask in inquiries)
    if lookups and not wants_cause and not (complaints and all(map(_is_about_cause, lookups))):
        return [_with_subject(ask, asks, message.whole) for ask in lookups]
    if complaints:
        # "X is late, what happened?" is about lateness: WRONG is the least specific concern.
        best = min(complaints, key=lambda ask: ask.label == Concern.WRONG)
        return [replace(best, clause=message.whole)]
    # One clause that asks something says more than the whole, which its background blurs.
    asked = [a for a in asks if a.is_lookup and says("request", a.clause.masked)]
    if asked and (best := max(asked, key=lambda a: a.confidence)).confidence > max(
        whole.confidence, EVEN
    ):
        return [_with_subject(best, asks, message.whole)]
    thanks = [ask for ask in asks if ask.is_thanks]
    is_thanks = thanks and not message.whole.is_named and whole.confidence < SURE
    return thanks[:1] if is_thanks else [whole]


def _is_about_cause(ask: Ask) -> bool:
    """After a complaint, "where does it come from?" and "who do I call?" ask about the fault."""
    is_calling = ask.label == Intent.OWNER and ask.clause.words & language().aspects["calling"]
    return (
        bool(is_calling or ask.label in (Intent.UPSTREAM, Intent.FRESHNESS))
        and not ask.clause.is_named
    )


def label(clause: Clause, rank: Rank) -> Ask:
    words, lead = set(_as_one(clause.masked).split()), clause.lead
    if not words:
        return Ask(HELP, clause)
    if words & {"X", "C"} and words <= {"X", "C", *language().words["again"]}:
        return Ask(AGAIN, clause)
    ranking = rank(clause.masked)
    is_pointed_at = all(slot.mention.name.text.startswith("urn:") for slot in clause.slots)
    is_list = len(clause.slots) > 2 or (is_pointed_at and ranking[0][1] < 1)
    if ranking[0][0] != Intent.PATH or ranking[0][1] < SURE or is_list:
        ranking = rank(_as_one(clause.masked))
    if lead and lead.mention.is_data and lead.mention.name.weight is Weight.DELIBERATE:
        # "Is any of them broken?" is about these, and not about the whole catalogue.
        ranking = [(Intent.HEALTH if each == LIST else each, p) for each, p in ranking]
    if lead and lead.mention.is_data and ranking[0][1] < UNHEDGED:
        # Nobody searches for an asset that they have just named.
        ranking = sorted(ranking, key=lambda pair: pair[0] == Intent.SEARCH)
    best, confidence = ranking[0]
    # Any concern starts an investigation, so doubt among them is no doubt about the route.
    concerned = sum(p for other, p in ranking if other in CONCERNS)
    is_plain_question = says("plain_question", clause.masked) and not says("why", clause.masked)
    if is_plain_question and concerned < UNHEDGED:  # a report is no answer to it
        best, confidence = next((pair for pair in ranking if pair[0] not in CONCERNS), ranking[0])
        confidence = min(confidence / (1 - concerned), max(confidence, SURE))
    elif concerned >= confidence:
        best, confidence = next(other for other, _ in ranking if other in CONCERNS), concerned
    top = dict(ranking[:2])
    if (
        lead
        and top.keys() == {Intent.SEARCH, Intent.COLUMN_SEARCH}
        and "_" in lead.mention.name.text
    ):
        # "Which table has X?" means a column where X is spelled like one.
        best = Intent.SEARCH if lead.mention.is_data else Intent.COLUMN_SEARCH
        confidence = sum(top.values())
    return Ask(best, clause, confidence, tuple(other for other, _ in ranking[:6] if other != best))


def _lookups(asks: list[Ask], has_complaint: bool) -> list[Ask]:
    """The clauses that ask for a lookup, as opposed to those that give the background."""
    kept: list[Ask] = []
    for ask in asks:
        clause, lead = ask.clause, ask.clause.lead
        is_named = bool(lead and (lead.mention.assets or lead.mention.name.weight > 1))
        if ask.label == AGAIN and kept and (clause.column or (lead and lead.mention.is_data)):
            kept.append(replace(kept[-1], clause=clause))  # "who owns A and B"
        elif ask.is_lookup and not set(clause.masked.split()) <= language().stop:  # "... and who?"
            is_request = says("request", clause.masked)
            is_terse = len(clause.masked.split()) <= 3 and (is_named or not lead)
            is_about = is_named or clause.refers_back or clause.column
            least = EVEN if is_request and is_about and kept else SURE
            is_likely = ask.confidence >= least and (is_request or is_terse or ask.is_clear)
            if is_likely and (is_about or not has_complaint or ask.label in _AFTERMATH):
                kept.append(ask)
    return list({(ask.label, ask.clause.slots, ask.clause.column): ask for ask in kept}.values())


def _with_subject(ask: Ask, asks: list[Ask], whole: Clause) -> Ask:
    """In "X is late, who owns it?" the second clause borrows the first one's name."""
    clause, lead = ask.clause, ask.clause.lead
    if lead and (lead.mention.assets or lead.prominence or lead.mention.name.weight > 1):
        return ask
    position = next(i for i, other in enumerate(asks) if other.clause is clause)
    for donor in (other.clause for other in (*reversed(asks[:position]), *asks[position + 1 :])):
        if not (slot := donor.lead):
            continue
        if slot.mention.is_data or (whole.lead and slot.mention.name == whole.lead.mention.name):
            column = clause.column or donor.column
            return replace(ask, clause=replace(clause, slots=(slot,), column=column))
    return ask
