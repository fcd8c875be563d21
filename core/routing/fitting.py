"""The same words ask different things of a table, a column, a team and a glossary term."""

from dataclasses import replace

from core.domain.requests import Intent
from core.domain.urns import DATA_KINDS, Kind
from core.lookups.recipes import recipes
from core.routing.intents import Ask
from core.routing.language import language, says
from core.routing.reading import Plan, Subject

PEOPLE = (Kind.USER, Kind.GROUP)
LABELS = (Kind.TAG, Kind.TERM)
GROUPINGS = (Kind.DOMAIN, Kind.DATA_PRODUCT)
SEARCHES = (Intent.SEARCH, Intent.COLUMN_SEARCH, Intent.FIGURE)
BY_TOPIC = (Intent.LABELLED, Intent.DEFINITION, Intent.DOCUMENTS)  # with or without a subject
MEANING = (Intent.COLUMN, Intent.DESCRIPTION, Intent.DEFINITION, Intent.COLUMNS, Intent.CARD)
OF_A_COLUMN = (
    *(Intent.COLUMN, Intent.CALCULATION, Intent.UPSTREAM, Intent.DOWNSTREAM),
    *(Intent.LABELS, Intent.TESTS),
)
_OF_WHOLE_ASSETS = (
    Intent.FRESHNESS,
    Intent.USAGE,
    Intent.GROUPING,
    Intent.PROPERTIES,
    Intent.PREFERRED,
)
_OF_A_PAIR = (Intent.PATH, Intent.COMPARE)
_OF_AN_ASSET: dict[str, str] = {
    Intent.OWNED_BY: Intent.OWNER,
    Intent.LABELLED: Intent.LABELS,
    Intent.DEFINITION: Intent.DESCRIPTION,
    Intent.COLUMN: Intent.COLUMNS,
    Intent.COLUMN_SEARCH: Intent.COLUMNS,
    Intent.SEARCH: Intent.CARD,
}


def fitted(lookup: Plan, ask: Ask) -> Plan:
    """With the intent that suits its subject and, where that is a guess, the next likeliest."""
    subject, clause, intent = lookup.subject, ask.clause, lookup.intent
    is_guess = not ask.is_clear
    guesses = [label for label in ask.runners_up if label in recipes()]
    if not subject:
        others = [guess for guess in guesses if guess in SEARCHES + BY_TOPIC and guess != intent]
        others = others or [each for each in SEARCHES[:2] if each != intent]
        return replace(lookup, alternatives=tuple(others[:2]) if is_guess and lookup.topic else ())
    was_unknown = clause.lead and not clause.lead.mention.assets
    if subject.column and was_unknown and not ask.is_clear and intent not in OF_A_COLUMN:
        # The classifier took the name for a table's.
        intent, guesses, is_guess = Intent.COLUMN, [intent, *guesses], True
    if is_guess and intent in _OF_WHOLE_ASSETS and subject.asset.column(subject.column):
        intent, guesses = Intent.COLUMN, [intent, *guesses]
    if subject.asset.kind is Kind.TAG and is_guess and intent == Intent.DOCUMENTS:
        intent = Intent.LABELLED
    is_view = subject.asset.is_view and not subject.column and not subject.used
    if intent == Intent.DEFINITION and is_view and not clause.words & language().meaning:
        intent = Intent.SQL
    elif subject.asset.kind in (Kind.GROUP, Kind.FLOW) and says("members", clause.masked):
        return replace(lookup, intent=Intent.GROUPING)
    if lookup.topic and not subject.column and intent in (Intent.SEARCH, Intent.CARD):
        intent = Intent.COLUMNS if intent == Intent.SEARCH else intent
    intent = _fit(intent, subject)
    fits = dict.fromkeys(_fit(guess, subject) for guess in guesses if guess not in _OF_A_PAIR)
    alternatives = [other for other in fits if other not in (intent, Intent.CARD)][:3]
    return replace(lookup, intent=intent, alternatives=tuple(alternatives) if is_guess else ())


def _fit(intent: str, subject: Subject) -> str:
    kind = subject.asset.kind
    if kind in DATA_KINDS or kind is Kind.CONTAINER:
        if subject.column and intent in (*MEANING, Intent.COLUMN_SEARCH):
            return Intent.COLUMN
        return _OF_AN_ASSET.get(intent, intent)
    if kind in PEOPLE:
        return Intent.OWNED_BY
    if intent in (Intent.OWNER, Intent.DOCUMENTS):
        return intent
    if kind in GROUPINGS:
        return Intent.GROUPING
    if kind is Kind.TERM and intent in (*MEANING, Intent.UPSTREAM, Intent.SQL):
        return Intent.DEFINITION
    if kind is Kind.TAG and intent == Intent.DEFINITION:
        return Intent.DESCRIPTION
    return Intent.LABELLED if kind in LABELS else Intent.CARD
