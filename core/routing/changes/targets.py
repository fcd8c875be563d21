"""The asset or column that a change is for.

A lookup forgives words that it cannot place. A write must not.
"""

from collections.abc import Collection

from rapidfuzz import fuzz

from core.domain.conversation import Answer, Route, reply
from core.domain.entities import Part
from core.domain.layout import Code
from core.domain.phrases import shortened, words_of
from core.routing.changes.words import Words, at_index, first, holds, past, spelled, trimmed
from core.routing.finder import find_subject
from core.routing.language import ENVIRONMENTS, PLATFORMS, language
from core.routing.names import key_of
from core.routing.reading import Subject
from core.routing.tokens import Shape, tokenize
from core.turn import Turn
from core.writeback.handlers import refused

_LEAST_LIKENESS = 70  # of a mistyped word to the one that was meant, in per cent
_MOST_TARGETS = 5


def is_named(words: Words) -> bool:
    return any(not word.has("pronoun", "thing") for word in trimmed(words))


async def find_target(
    turn: Turn, words: Words, context: Words, parts: Collection[Part]
) -> Subject | Answer:
    """What `words` name; if they only point, what `context` names, or else the thread's asset."""
    words, context = trimmed(words), _without_greeting(context)
    is_place = holds((*context, *words), "thing") or any(word.is_identifier for word in context)
    if is_place and at_index(context, 0).has("of") and first(context, "mark") == len(context) - 1:
        return await _named(turn, (*words, *context[:-1]) if is_named(words) else context, parts)
    names = [word for word in context if word.is_identifier]
    if is_named(words):
        is_heading = len(context) == 2 and len(names) == 1  # "orders: tag email as PII"
        return await _named(turn, (*words, *names) if is_heading else words, parts)
    if names:
        between = context[context.index(names[0]) + 1 : context.index(names[-1])]
        if past(between, "of", "filler", "thing") == len(between):
            return await _named(turn, (names[0], *between, *names[1:]), parts)
        if len({name.text.casefold() for name in names}) == 1:
            return await _named(turn, (names[0],), parts)
    if any(word.is_name for word in context) and not at_index(context, 0).has("pronoun"):
        return await _spoken_of(turn, words, context, parts)
    return await _named(turn, words, parts)


async def find_targets(
    turn: Turn, words: Words, context: Words, parts: Collection[Part]
) -> list[Subject] | Answer:
    """Several where they are listed: "email and phone in riders", "orders and refunds"."""
    pieces: list[Words] = [()]
    for word in trimmed(words):
        if word.has("and", "comma"):
            pieces.append(())
        else:
            pieces[-1] += (word,)
    whole = await find_target(turn, words, context, parts)
    if len(pieces := [piece for piece in pieces if trimmed(piece)]) < 2:
        return whole if isinstance(whole, Answer) else [whole]
    if isinstance(whole, Subject) and key_of(spelled(trimmed(words))) in key_of(whole.asset.name):
        return [whole]  # "Profit and Loss"
    if len(pieces) > _MOST_TARGETS:
        return refused(f"One message can change {_MOST_TARGETS} assets or columns at most.")
    found: list[Subject] = []
    for piece in reversed(pieces):
        piece = tuple(word for word in piece if not word.has("columns"))
        beside = found[0] if found and found[0].column else None
        if beside and (column := beside.asset.column(spelled(trimmed(piece)).strip("`"))):
            found.append(Subject(beside.asset, beside.parts, column.name))
        elif isinstance(subject := await find_target(turn, piece, context, parts), Answer):
            # A choice among namesakes would decide every one of the names.
            return _unclear(piece) if subject.pending else subject
        else:
            found.append(subject)
    return found[::-1]


def _without_greeting(context: Words) -> Words:
    return context[past(context, "padding", "courtesy", "mark", "team", "empty") :]


async def _spoken_of(
    turn: Turn, pointer: Words, context: Words, parts: Collection[Part]
) -> Subject | Answer:
    """The subject of "orders is dead, deprecate it". Other talk leaves "it" to the thread."""
    opening = trimmed(context[: first(context, "be", "mark")])
    names = [word for word in opening if word.is_identifier]
    if len(names) == 1:
        return await _named(turn, (names[0],), parts)
    subject = await find_subject(turn, spelled(context), parts)
    is_statement = holds(context, "be") or any(word.is_identifier for word in context)
    if isinstance(subject, Answer) and not is_statement and turn.context.subject:
        return await _named(turn, pointer, parts)
    return subject


async def _named(turn: Turn, words: Words, parts: Collection[Part]) -> Subject | Answer:
    known, text = language(), spelled(words := trimmed(words))
    subject = await find_subject(turn, text, parts)
    if isinstance(subject, Answer):
        return subject
    name, stray = subject.asset.name, _stray_words(text, subject)
    if stray & known.conjunctions:
        return refused("A proposal changes one asset or column. Ask for each in turn.")
    if not subject.column and known.columns & ({*words_of(text)} - {*words_of(name)}):
        return refused(f"I could not tell which column you mean. Write {name}.its_name")
    return _unclear(words) if stray and not turn.question.subject else subject


def _unclear(words: Words) -> Answer:
    told, typed = "I could not tell which asset this is: ", shortened(spelled(trimmed(words)), 200)
    return reply(Route.NOT_FOUND, told, Code(typed), ". Give its full name or link.")


def _stray_words(target: str, subject: Subject) -> set[str]:
    """Those that say something else than the subject, as "upstream" in "the upstream of orders"."""
    asset, known = subject.asset, language()
    names = [*(twin.name for twin in asset.twins), asset.sort, subject.column, *asset.urns]
    own = set(words_of(" ".join(names)))
    idle = known.articles | known.pronouns | known.within | known.columns | known.copies
    idle |= {*known.kinds, *known.words["pointing"]}
    typed = (token.word for token in tokenize(target) if token.shape is not Shape.URN)
    return {
        word
        for word in set(words_of(" ".join(typed))) - own - idle
        if (PLATFORMS.get(word) or ENVIRONMENTS.get(word, "")).casefold() not in own
        and word not in key_of(asset.name + subject.column)
        and not any(fuzz.ratio(word, each) >= _LEAST_LIKENESS for each in own)
    }
