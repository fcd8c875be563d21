"""Clauses that ask for an owner, a tag, a term or a domain."""

from core.routing.changes.dictated import Dictation
from core.routing.changes.moods import Clause, Mood
from core.routing.changes.wish import Act, Wish
from core.routing.changes.words import (
    NO_WORD,
    Word,
    Words,
    at_index,
    first,
    holds,
    past,
    spelled,
    tag_in,
)


def label_wish(kind: str, clause: Clause) -> Wish | None:
    verb, words = clause.verb, tuple(word for word in clause.words if not word.has("aside"))
    for at, word in enumerate(words[: first(words, "mark")]):
        if verb.has("swap") and word.is_verb and word.text.islower() and words[at - 1].has("to"):
            verb, words = word, (*words[:at], *words[at + 1 :])  # "update it to remove ..."
            break
    end = _label_end(words)
    head, rest = words[:end], words[end:]
    if not (verb.has("add", "remove", "swap") or (kind and verb is NO_WORD)):
        return None
    if verb.has("shows") and not (kind and holds(head, "naming")):
        return None
    act: Act = "swap" if verb.has("swap") else "add"
    if verb.has("takes") and not holds(head, "from"):
        return None
    if verb.has("remove") or holds(head, "negation"):
        act = "remove"
    listed = rest[1 : first(rest, "stop", "reason")] if at_index(rest, 0).has("break") else ()
    if verb is NO_WORD and at_index(listed, past(listed, "ask", "padding")).is_verb:
        return None  # a heading, and then the order
    aside = Dictation(head, spelled(rest), rest[1:])
    if aside.is_question and clause.mood is not Mood.PLEA and not holds(rest, "courtesy"):
        return None
    if at_index(rest, past(rest, "mark")).has("doubt", "condition"):
        return None
    if not (kind or head) and at_index(rest, 0).has("break"):  # "update: ..."
        return None
    tag = tag_in(verb)
    return Wish(act, kind or "tag" * bool(tag), (*head, *tag), clause, after=listed)


def glued(words: Words) -> Words:
    """A tag may hold a colon, as `dbt:daily` does."""
    for at in reversed(range(1, len(words) - 1)):
        left, colon, right = words[at - 1 : at + 2] if at < len(words) - 1 else (NO_WORD,) * 3
        is_touched = colon.text == ":" and (left.end, colon.end) == (colon.start, right.start)
        if is_touched and left.is_name and not left.is_identifier:
            whole = Word(spelled((left, colon, right)), left.start)
            words = (*words[: at - 1], whole, *words[at + 2 :])
    return words


def _label_end(words: Words) -> int:
    """A comma ends it, unless it is part of a list; so does "and" before another verb."""
    for at, word in enumerate(words):
        after = at_index(words, at + 1)
        if word.text == ",":
            end = next((i for i in range(at, len(words)) if not _is_item(words[i])), len(words))
            if at_index(words, end).has("and") and not after.is_verb and end < at + 9:
                continue
        is_next = word.has("and") and at_index(words, past(words, "padding", start=at + 1)).is_verb
        if word.has("mark") or is_next or (word.has("reason") and not word.has("pronoun")):
            return at
    return len(words)


def _is_item(word: Word) -> bool:
    return word.is_name or word.text == ","
