"""What each clause of a message asks for, by the classifier."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from core.domain.report import Concern
from core.domain.requests import Intent
from core.domain.urns import Kind
from core.lookups.recipes import recipes
from core.routing.changes.talk import talk_in
from core.routing.classifier import Ranking, Wording
from core.routing.clauses import Clause, Message
from core.routing.language import language, says
from core.routing.names import Weight
from core.routing.spans import Role, is_identifier
from core.writeback.labels import SORTS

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

_OF_DESIGN = (Intent.CALCULATION, Intent.COLUMNS, Intent.JOIN, Intent.COMPARE, Intent.ACTION)
_PART_OF_CALCULATION = {Intent.COLUMN, Intent.DEFINITION}  # its answer holds theirs
# Lookups about two things, with what is left of each where only one is named.
OF_TWO: dict[str, str] = {
    Intent.PATH: Intent.CARD,
    Intent.JOIN: Intent.JOIN,
    Intent.COMPARE: Intent.PREFERRED,
}
_SHOWN_BY = {
    "description": Intent.DESCRIPTION,
    "incident": Intent.HEALTH,
    "deprecation": Intent.CARD,
    "owner": Intent.OWNER,
    "tag": Intent.LABELS,
    "term": Intent.LABELS,
    "domain": Intent.GROUPING,
}
Rank = Callable[[Wording], Ranking]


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
    if language().is_foreign([t.word for t in message.tokens if not is_identifier(t)]):
        return [Ask(CHATTER, message.whole, 0)]
    asks = _asks(message, rank)
    is_complaint = _is_complaint(message, asks[0])
    if (is_complaint or asks[0].label in CONCERNS) and (talk := _talk_of_a_change(message, rank)):
        return [talk]
    if is_complaint:
        return [Ask(Concern.WRONG, message.whole, EVEN, (asks[0].label, *asks[0].runners_up))]
    return [each for ask in asks for each in for_each_name(ask)][:MAX_ASKS]


def _talk_of_a_change(message: Message, rank: Rank) -> Ask | None:
    """An edit to the catalogue is no fault in the data, so it gets what stands there now."""
    kinds = []
    for clause in message.clauses:
        ask = label(clause, rank)
        is_fault = ask.label in CONCERNS and ask.is_clear
        talk = talk_in(" ".join(token.text for token in message.tokens[clause.start : clause.end]))
        named = (SORTS.get(a.kind) for m in clause.mentions if not m.is_data for a in m.assets)
        kind = talk and (talk.kind or next(filter(None, named), ""))
        if talk and kind and (talk.is_of_a_change or not (is_fault or kind == "incident")):
            kinds.append(kind)
        elif is_fault and (clause.is_named or says("why", clause.masked)):
            return None
    return Ask(_SHOWN_BY[kinds[0]], message.whole) if kinds else None


def _is_complaint(message: Message, ask: Ask) -> bool:
    """Faults have endless wordings. Whoever tells of an asset, and asks nothing, reports one."""
    masked, words = message.whole.masked, [token.word for token in message.tokens]
    if ask.label == Intent.CALCULATION and says("why", masked) and message.whole.has_sure_lead:
        # A fault or its design may be why. If no fault is found, the design is told.
        return not CONCERNS.isdisjoint(ask.runners_up[:2])
    if (
        ask.label == Intent.HEALTH
        and len(words) > 8
        and not ("?" in words or says("request", masked))
    ):
        return True
    named = [c for c in message.clauses if c.lead and c.lead.mention.is_data and c.has_sure_lead]
    if not named or len(masked.split()) <= 5 or says("plan", named[0].masked):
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
    is_asked = len(message.clauses) == 1 and message.tokens[-1].word == "?"
    if is_asked or (ask.is_clear and ask.label in _OF_DESIGN):
        return False
    is_order = ask.label in (Intent.UPSTREAM, Intent.PATH)  # "trace X back to its source"
    # Nobody asks how fresh or how big a table is by telling, at length, what it shows.
    is_told = ask.label in _MEASURES and len(named[0].masked.split()) > 6
    is_beside_it = "X" not in ask.clause.masked and len(ask.clause.masked.split()) > 2
    is_told |= ask.label == Intent.SEARCH and not asking  # nor searches for what they named
    return not is_order and (is_told or is_beside_it or not ask.is_clear)


def for_each_name(ask: Ask) -> list[Ask]:
    """A list of names makes a lookup for each."""
    clause = ask.clause
    is_of_one = ask.is_lookup and ask.label not in (*OF_TWO, Intent.SEARCH)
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
    if len(clauses) <= 1 or (whole.label in (*OF_TWO, LIST) and whole.confidence >= SURE):
        return [whole]
    asks = [label(clause, rank) for clause in clauses]
    is_help = asks[-1].confidence == 1 or (asks[-1].is_clear and len(asks[-1].clause.words) > 2)
    if asks[-1].label == HELP and is_help and not message.whole.is_named:
        return asks[-1:]
    questions = {a.label for a in asks if a.is_lookup and a.is_clear and _stands_alone(a)}
    if whole.clause.spans and whole.is_lookup and whole.confidence >= EVEN and len(questions) < 2:
        return [whole]  # prose spreads one question over several clauses
    inquiries = [ask for ask in asks if ask.label in CONCERNS and ask.confidence >= LIKELY]
    complaints = [ask for ask in inquiries if ask.confidence >= SURE]
    lookups = _lookups(asks, has_complaint=bool(complaints))
    wants_cause = any(says("why", ask.clause.masked) for ask in inquiries)
    # "Can someone check X" gives way to a surer complaint beside it; a real question does not.
    least = max(UNHEDGED, whole.confidence - 0.05 if whole.label in CONCERNS else 0)
    is_beside = all(
        _is_about_cause(ask)
        or (ask.confidence < least and not says("interrogative", ask.clause.masked))
        for ask in lookups
    )
    if lookups and not wants_cause and not (complaints and is_beside):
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


def _stands_alone(ask: Ask) -> bool:
    clause = ask.clause
    is_about = clause.is_named or clause.column or clause.refers_back or clause.spans
    return says("request", clause.masked) and bool(is_about) and ask.label != Intent.SEARCH


def _is_about_cause(ask: Ask) -> bool:
    """After a complaint, "where does it come from?" and "who do I call?" ask about the fault."""
    is_calling = ask.label == Intent.OWNER and ask.clause.words & language().aspects["calling"]
    return (
        bool(is_calling or ask.label in (Intent.UPSTREAM, Intent.FRESHNESS, Intent.HEALTH))
        and not ask.clause.is_named
    )


def label(clause: Clause, rank: Rank) -> Ask:
    words, lead = set(_as_one(clause.masked).split()), clause.lead
    if not words:
        return Ask(HELP, clause)
    if words & {"X", "C"} and words <= {"X", "C", *language().words["again"]}:
        return Ask(AGAIN, clause)
    ranking = rank(clause.wording)
    is_pointed_at = all(slot.mention.name.text.startswith("urn:") for slot in clause.slots)
    is_list = len(clause.slots) > 2 or (is_pointed_at and ranking[0][1] < 1)
    if ranking[0][0] not in OF_TWO or ranking[0][1] < EVEN or is_list:
        ranking = rank(Wording(*map(_as_one, clause.wording)))
    if lead and lead.mention.is_data and lead.mention.name.weight is Weight.DELIBERATE:
        # "Is any of them broken?" is about these, and not about the whole catalogue.
        ranking = [(Intent.HEALTH if each == LIST else each, p) for each, p in ranking]
    if lead and lead.mention.is_data and lead.is_spelled and ranking[0][1] < UNHEDGED:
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
    has_tag = any(a.kind is Kind.TAG for mention in clause.mentions for a in mention.assets)
    if best == Intent.SEARCH and has_tag and Intent.LABELLED in dict(ranking[:3]):
        best = Intent.LABELLED
    if best == LIST and says("all_groupings", clause.masked) and len(words) < 6:
        best = Intent.GROUPING
    if (top := dict(ranking[:2])).keys() - _PART_OF_CALCULATION == {Intent.CALCULATION}:
        if confidence < UNHEDGED:
            best, confidence = Intent.CALCULATION, sum(top.values())
    elif top.keys() == {Intent.SEARCH, Intent.COLUMN_SEARCH}:
        confidence = sum(top.values())
        if lead and lead.is_spelled:  # "which table has X?" means a column, unless X is a table
            best = Intent.SEARCH if lead.mention.is_data else Intent.COLUMN_SEARCH
    return Ask(best, clause, confidence, tuple(other for other, _ in ranking[:6] if other != best))


def _lookups(asks: list[Ask], has_complaint: bool) -> list[Ask]:
    """The clauses that ask for a lookup, as opposed to those that give the background."""
    kept: list[Ask] = []
    has_request = any(says("request", ask.clause.masked) and ask.is_lookup for ask in asks)
    for ask in asks:
        clause, lead = ask.clause, ask.clause.lead
        is_named = bool(lead and (lead.mention.assets or lead.mention.name.weight > 1))
        is_named |= bool(clause.spans)
        if ask.label == AGAIN and kept and (clause.column or (lead and lead.mention.is_data)):
            kept.append(replace(kept[-1], clause=clause))  # "who owns A and B"
        elif ask.is_lookup and not set(clause.masked.split()) <= language().stop:  # "... and who?"
            is_request = says("request", clause.masked)
            is_terse = len(clause.masked.split()) <= 3 and (is_named or not lead)
            is_about = is_named or clause.refers_back or clause.column
            least = EVEN if is_request and is_about and kept else SURE
            is_told = ask.is_clear and (not has_request or ask.label in _AFTERMATH)
            is_told &= ask.label != Intent.ACTION
            is_likely = ask.confidence >= least and (is_request or is_terse or is_told)
            if is_likely and (is_about or not has_complaint or ask.label in _AFTERMATH):
                kept.append(ask)
    return list({(ask.label, ask.clause.slots, ask.clause.column): ask for ask in kept}.values())


def _with_subject(ask: Ask, asks: list[Ask], whole: Clause) -> Ask:
    """In "X is late, who owns it?" the second clause borrows the first one's name."""
    clause, lead = ask.clause, ask.clause.lead
    is_own = lead and (lead.mention.assets or lead.prominence or lead.mention.name.weight > 1)
    if is_own and (clause.has_sure_lead or ask.label == Intent.SEARCH):
        return ask
    position = next(i for i, other in enumerate(asks) if other.clause is clause)
    for donor in (other.clause for other in (*reversed(asks[:position]), *asks[position + 1 :])):
        slot = donor.lead
        is_lead = slot and whole.lead and slot.mention.name == whole.lead.mention.name
        is_named = slot and (slot.mention.is_data or is_lead)
        # Words of its own say what is asked about, unless the other clause gives their table.
        has_table = is_named or any(span.role is Role.TABLE for span in donor.spans or ())
        if has_table or (donor.spans and not clause.spans):
            merged = replace(
                clause,
                slots=(slot,) if slot and is_named else clause.slots,
                column=clause.column or donor.column,
                start=min(clause.start, donor.start),
                end=max(clause.end, donor.end),
                spans=None if clause.spans is None else (*clause.spans, *(donor.spans or ())),
            )
            if ask.label in OF_TWO:
                merged = replace(merged, slots=donor.slots)
            return replace(ask, clause=merged)
    return ask
