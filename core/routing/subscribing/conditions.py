"""What follows "when": the events, and the assets that they are to happen to."""

from dataclasses import dataclass, replace

from core.domain.conversation import Answer
from core.domain.errors import InputError
from core.routing.finder import find_subject
from core.routing.language import ENVIRONMENTS, PLATFORMS, language
from core.routing.mentions import search_names
from core.routing.names import names_in
from core.routing.reading import Subject
from core.routing.subscribing.words import Words, is_name, listed, table
from core.routing.tokens import Shape, Token
from core.subscriptions.events import CHANGES
from core.turn import Turn

_MAX_NAMES = 10


@dataclass(frozen=True)
class Condition:
    events: frozenset[str]
    name: Words
    stray: Words  # which may ask for something else


def read_condition(words: Words) -> Condition:
    taken: dict[int, str] = {}
    for event in table("events"):
        for span in words.spans(f"{{{event}}}"):
            if taken.keys().isdisjoint(span):
                taken |= dict.fromkeys(span, event)
    limits = {index for span in words.spans("{limit}") for index in span} - taken.keys()
    free = [
        index
        for index, token in enumerate(words.tokens)
        if not (index in taken or index in limits or token.word in listed("idle"))
    ]
    find = _around_identifiers if words.has("X") else _in_prose
    named = find(words, free, taken) if free else []
    events = {event for index, event in taken.items() if index not in named}
    stray = sorted({*free, *limits} - {*named})
    return Condition(_meant(events, words.has("{either}")), words.at(named), words.at(stray))


def _around_identifiers(words: Words, free: list[int], taken: dict[int, str]) -> list[int]:
    """Beside an identifier, only a word for its kind or its platform is part of the name."""
    known, tokens = language(), words.tokens
    places = {*known.kinds, *PLATFORMS, *ENVIRONMENTS}
    own = [n for n in free if is_name(tokens[n]) or tokens[n].word in places]
    between = (n for n in range(own[0], own[-1]) if n not in taken and n not in free)
    return sorted({*own, *between}) if own else []


def _in_prose(words: Words, free: list[int], taken: dict[int, str]) -> list[int]:
    end = min((n for n in taken if n > free[0]), default=len(words.tokens))
    return list(range(free[0], max(n for n in free if n < end) + 1))


async def with_titles(turn: Turn, words: Words) -> Words:
    """Makes one token of a title such as "fleet health", whose last word is no event."""
    if words.has("X"):
        return words
    names = [name for name in names_in(words.tokens) if name.end - name.start > 1]
    found = [
        m.name for m in await search_names(turn.catalog, names, ()) if m.is_data and m.is_exact
    ]
    if not (title := max(found, key=lambda name: name.end - name.start, default=None)):
        return words
    token = Token(title.text, title.text.casefold(), Shape.IDENTIFIER)
    return words[: title.start] + Words((token,)) + words[title.end :]


def _meant(events: set[str], is_choice: bool) -> frozenset[str]:
    """One word may only serve another, as in "the owner is updated" and "the load fails"."""
    if events & set(CHANGES):
        events -= {"changed"} if is_choice else {"changed", "fresh"}
    if not is_choice:
        events -= {"deprecation"} if "schema" in events else set()
        events -= {"fresh"} if events & {"late", "broken", "well"} else set()
        events -= {"broken"} if events & {"late", "well"} else set()
    return frozenset(events - {"changed"} | set(CHANGES) if "changed" in events else events)


async def subjects_of(turn: Turn, name: Words) -> list[Subject] | Answer:
    names = [Words((token,)) for token in name.tokens if is_name(token)]
    if len(names) < 2 or not name.has("{either}"):
        subject = await find_subject(turn, name.typed or "it")
        return subject if isinstance(subject, Answer) else [subject]
    if len(names) > _MAX_NAMES:
        raise InputError(f"That is over {_MAX_NAMES} assets at once. Ask for a few at a time.")
    # An asset that was chosen with a button settles only the name that was in doubt.
    unpinned = replace(turn, question=replace(turn.question, subject=None))
    subjects = []
    for each in names:
        subject = await find_subject(unpinned, each.typed)
        if isinstance(subject, Answer) and turn.question.subject:
            subject = await find_subject(turn, each.typed)
        if isinstance(subject, Answer):
            return subject
        subjects.append(subject)
    return subjects
