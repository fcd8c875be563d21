"""Which assets a taught sentence is about."""

import re
from dataclasses import replace

from core.domain.assets import Asset
from core.domain.conversation import Answer, Cost, Question, Route
from core.domain.thread import ThreadContext
from core.domain.urns import Kind, Urn
from core.memory.grounding import GROUND_PARTS
from core.memory.statements import name_words
from core.routing.finder import find_subject
from core.routing.reading import Subject
from core.turn import Turn

# The words up to the first verb or kind of asset, where a sentence's subject stands.
_OPENING = re.compile(
    r".+?(?: (?:table|view|model|dashboard|job)\b|(?= (?:is|are|was|were|has|have|gets?|does"
    r"|feeds|reads|writes|loads|joins|depends|comes|replaces|uses)\b))",
    re.IGNORECASE,
)
_NAME = re.compile(
    r"\b[a-z][a-z\d]*(?:[_.]+[a-z]\w*)+|(?:(?<=feeds )|(?<=from )|(?<=joins )|(?<=into ))[a-z]+\b",
    re.IGNORECASE,
)
_POINTER = re.compile(r"\b(?:it|its|this|here|urn(?::|%3A)li)\b", re.IGNORECASE)
_MOST_NAMES = 4
_PEOPLE = (Kind.USER, Kind.GROUP)


async def subject_of(turn: Turn, claim: str) -> Subject | Answer:
    """The asset that opens the sentence, before any that it goes on to name."""
    first: Subject | Answer | None = None
    if opening := _OPENING.match(claim):
        found = await find_subject(turn, opening[0], GROUND_PARTS)
        if isinstance(found, Answer):
            if found.route is Route.CLARIFY and found.pending:
                return found
            first = found if found.route is Route.NOT_FOUND else None
        elif found.asset.kind not in _PEOPLE:
            if _names(opening[0], found.asset) or opening[0].casefold() == "it":
                return found
            first = found
    whole = await find_subject(turn, claim, GROUND_PARTS)
    # The rest may name a person, or a script that the catalogue lacks.
    if isinstance(whole, Answer):
        return first if first and whole.route is Route.NOT_FOUND else whole
    return first if isinstance(first, Subject) and whole.asset.kind in _PEOPLE else whole


async def others_named(turn: Turn, claim: str, subject: Asset) -> tuple[Urn, ...]:
    """Only those that it names exactly and beyond doubt."""
    names = [name for name in _NAME.findall(claim) if not _is_own(name, subject)]
    found = {}
    for name in list(dict.fromkeys(names))[:_MOST_NAMES]:
        aside = replace(turn, question=Question(name), context=ThreadContext(), cost=Cost())
        other = await find_subject(aside, name, GROUND_PARTS)
        if isinstance(other, Subject) and _names(name, other.asset):
            found[other.asset.urn] = other.asset
    return tuple(u for u, a in found.items() if u not in subject.urns and a.kind not in _PEOPLE)


def is_assumed(claim: str, subject: Subject) -> bool:
    """Whether nothing but the thread ties the sentence to this asset."""
    is_told = subject.column or subject.caveat or _POINTER.search(claim)
    return not (is_told or _names(claim, subject.asset))


def _names(text: str, asset: Asset) -> bool:
    return name_words(asset.name) <= name_words(re.sub("[,;(]", " ", text))


def _is_own(name: str, subject: Asset) -> bool:
    return subject.name.casefold() in name.casefold().split(".") or bool(subject.column(name))
