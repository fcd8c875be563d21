"""Whether a message that does not mention the bot is plainly for it."""

from collections.abc import Sequence

from core.domain.conversation import Answer, Route
from core.routing.intents import AGAIN, CHATTER, CONCERNS, HELP, LIKELY, SURE, Ask, nominees, says
from core.routing.language import language


def is_request(text: str, clauses: Sequence[str]) -> bool:
    """By its wording alone, so that most talk costs no catalogue request."""
    names_someone = any(word.startswith("@") for word in text.split())
    if names_someone or any(says("aside", clause) for clause in clauses):
        return False
    if "?" in text or any(says("request", clause) for clause in clauses):
        return True
    # "owner", or "same for X", but not a complaint or a lone word that might be a name.
    goes_on = set(text.casefold().split()) & (language().conjunctions | language().copies)
    is_terse = len(clauses) == 1 and len(clauses[0].split()) <= 5
    is_terse = is_terse and (clauses[0] != "X" or bool(goes_on))
    return is_terse and bool(set(nominees(clauses[0])) - CONCERNS)


def is_understood(ask: Ask) -> bool:
    clause = ask.clause
    if ask.label in (HELP, CHATTER):
        return False
    if clause.is_named or clause.column or clause.refers_back:
        return ask.confidence >= (LIKELY if says("request", clause.masked) else SURE)
    is_in_our_terms = clause.words.issuperset(clause.masked.split()) and all(
        word in language().stop or word in language().cues for word in clause.words
    )
    return ask.confidence == 1 or (
        ask.confidence >= SURE and (is_in_our_terms or ask.label not in CONCERNS)
    )


def is_worth_saying(answer: Answer, ask: Ask) -> bool:
    """Of "which one?" and "not found": only where a name was surely meant."""
    lead = ask.clause.lead
    if answer.route is Route.HELP or not lead:
        return False
    is_called = ask.confidence == 1 and ask.label != AGAIN and lead.kind
    return bool(ask.clause.is_named or lead.mention.assets or is_called)
