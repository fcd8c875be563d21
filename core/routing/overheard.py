"""Whether a message that does not mention the bot is for it."""

from collections.abc import Sequence

from core.domain.conversation import Answer, Route
from core.domain.requests import Intent
from core.routing.intents import AGAIN, CHATTER, CONCERNS, EVEN, HELP, LIKELY, SURE, Ask
from core.routing.language import language, says


def is_aside(text: str, clauses: Sequence[str]) -> bool:
    """Plainly for somebody else."""
    names_someone = any(word.startswith("@") for word in text.split())
    is_asked = any(says("request", c) and not says("aside", c) for c in clauses[1:])
    return names_someone or (any(says("aside", clause) for clause in clauses) and not is_asked)


def is_request(text: str, asks: Sequence[Ask]) -> bool:
    """By its wording alone, so that most talk costs no catalogue request."""
    if "?" in text or any(says("request", ask.clause.masked) for ask in asks):
        return True
    if len(asks) != 1 or len((ask := asks[0]).clause.masked.split()) > 5:
        return False
    # "owner", or "same for X", but not a complaint or a lone word that might be a name.
    goes_on = set(text.casefold().split()) & (language().conjunctions | language().copies)
    is_repeat = ask.label == AGAIN and (ask.clause.masked != "X" or bool(goes_on))
    return is_repeat or (ask.is_lookup and ask.is_clear)


def is_understood(ask: Ask, is_question: bool, is_expected: bool) -> bool:
    """`is_expected`: it comes from whoever was answered last, and so is likely to be for us."""
    clause = ask.clause
    if ask.label in (HELP, CHATTER) or (ask.label == Intent.ACTION and not is_question):
        return False
    is_asked = is_question or says("request", clause.masked)
    if is_asked and is_expected:
        return True
    if not (is_asked or clause.is_named or clause.column or ask.confidence == 1):
        is_terse = is_expected and len(clause.masked.split()) <= 3 and ask.confidence >= EVEN
        return ask.is_lookup and (ask.is_clear or is_terse)  # otherwise most likely a remark
    if clause.is_named or clause.column or clause.refers_back:
        return ask.confidence >= (LIKELY if is_asked else EVEN if is_expected else SURE)
    is_in_our_terms = clause.words.issuperset(clause.masked.split()) and all(
        word in language().stop or word in language().cues for word in clause.words
    )
    return ask.confidence >= SURE and (is_in_our_terms or ask.label not in CONCERNS)


def is_worth_saying(answer: Answer, ask: Ask) -> bool:
    """Of "which one?" and "not found": only where a name was surely meant."""
    lead = ask.clause.lead
    if answer.route is Route.HELP or not lead:
        return False
    is_called = ask.is_clear and ask.label != AGAIN and lead.kind
    return bool(ask.clause.is_named or lead.mention.assets or is_called)
