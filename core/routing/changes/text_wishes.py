"""Clauses that ask for a description, an incident or a deprecation."""

from dataclasses import replace

from core.routing.changes.dictated import Dictation, description_in, remark_in
from core.routing.changes.moods import Clause, Mood
from core.routing.changes.wish import Act, Wish
from core.routing.changes.words import (
    NO_WORD,
    PRIORITIES,
    Word,
    Words,
    at_index,
    first,
    holds,
    past,
)


def _without(words: Words, kind: str) -> Words:
    """Without its first noun, since a table may be called `documents`.

    Where a name follows, the noun's own words go too: "a freshness incident on orders".
    """
    start = at = first(words, kind)
    end = at + 1 + (_is_plain(at_index(words, at + 1)) and at_index(words, at + 2).has("of"))
    is_named = any(word.is_identifier for word in words[end:]) or holds(words[:at], "any_one")
    if at_index(words, end).has("of") and is_named:
        article = at - past(words[:at][::-1], "thing", *PRIORITIES) if kind == "description" else at
        while kind == "incident" and _is_plain(at_index(words, article - 1)):
            article -= 1
        start = article if at_index(words, article - 1).has("filler") else at
        return (*words[:start], *words[end:])
    return (*words[:at], *words[at + 1 :])


def _is_plain(word: Word) -> bool:
    return (word.is_name and not word.is_identifier and not word.has("quote")) or word.has("thing")


def description_wish(message: str, clause: Clause) -> Wish | None:
    verb = clause.verb
    if verb.has("raise", "resolve") and not verb.has("add", "remove"):
        return None
    is_added = verb.has("append", "draft") or (verb.has("add") and not verb.has("done"))
    said = description_in(message, clause.words, is_added or verb.has("inflected"))
    noun = first(said.head, "description")
    is_own = verb.has("description") or at_index(said.head, noun).has("columns")
    head = said.head if is_own else _without(said.head, "description")
    if clause.mood is Mood.JOTTING and past(head, "lead") == len(head):  # "new text: ..."
        head = ()
    if at_index(head, 0).has("pronoun") and any(word.is_name for word in head):
        head = head[past(head, "pronoun", "of", "filler") :]  # "put this as the ... of orders"
    wish = Wish("swap", "description", head, clause, after=said.words, text=said.text)
    if verb.has("remove"):
        return replace(wish, act="remove", text="")
    if not said.text:
        return _without_text(wish, said, noun)
    is_set_off = said.is_marked and bool(said.opener)
    if (said.is_question and not is_set_off) or not is_dictated(said, clause):
        return None
    text = said.text if said.is_question or not said.words else unasked(said, clause)
    is_onto = noun < len(said.head) and holds(said.head[max(noun - 2, 0) : noun], "to")
    return replace(
        wish,
        act="append" if verb.has("append") or (verb.has("add") and is_onto) else "swap",
        text=text,
        is_vague=said.is_vague and not said.is_marked,
    )


def unasked(said: Dictation, clause: Clause) -> str:
    """Without the question mark that belongs to "can you ...?"."""
    return said.text.rstrip("? ") if clause.mood in (Mood.PLEA, Mood.WONDER) else said.text


def _without_text(wish: Wish, said: Dictation, noun: int) -> Wish | None:
    """A draft, or a change that lacks its text, or a question: "give a description of it"."""
    verb, before = wish.clause.verb, said.head[:noun]
    is_shown = verb.has("hands") and not any(w.is_name or w.has("pronoun") for w in before)
    if is_shown or (verb.has("shows") and not holds(said.head, "empty")):
        return None
    is_new = verb.has("supplies") and not (said.is_marked or said.opener or holds(before, "of"))
    if verb.has("draft") or (
        not wish.clause.is_passive and (is_new or holds(said.head, "columns"))
    ):
        return replace(wish, act="draft")
    return wish if verb.has("swap", "supplies", "marks") and not wish.clause.is_passive else None


def is_dictated(said: Dictation, clause: Clause) -> bool:
    """Where no verb says "write this", the text must look like one."""
    opening = at_index(said.words, 0)
    if clause.mood is Mood.JOTTING:
        return not said.is_vague and not said.text.endswith("?")
    verb = clause.verb
    if not said.words or not (verb is NO_WORD or verb.has("shows", "draft")):
        return True
    if not holds(said.opener, "says", "naming"):
        is_looked_up = verb is NO_WORD or (verb.has("shows") and verb.has("description"))
        return said.is_marked and (clause.mood is Mood.OUGHT or not is_looked_up)
    is_comment = said.is_vague or opening.has("done", "of", "padding") or len(said.words) < 3
    return said.is_marked or not opening.text.islower() or not is_comment


def incident_wish(message: str, clause: Clause) -> Wish | None:
    verb, said = clause.verb, remark_in(message, clause.words)
    head = said.head
    noun = 1 if is_graded(head) else first(head, "incident")
    priority = next((each for each in PRIORITIES if holds(head, each)), "")
    act: Act = "remove" if verb.has("resolve") or holds(head, "resolved") else "add"
    article = past(head, *PRIORITIES, "filler") >= noun
    if act == "add":
        is_new = verb.has("raise") or (verb is NO_WORD and clause.mood is not Mood.JOTTING)
        if not (is_new or holds(head[:noun], "creates") or holds(head[:noun], "as")):
            return None
        is_flagged = verb.has("marks") or holds(head[:noun], "as", "modal", "quote")
        is_titled = noun < 4 and not holds(head[:noun], "of", "myself")
        if not (article or is_flagged or is_titled):
            return None
        is_bare = noun == 0 or at_index(head, 0).text.casefold() == "the"
        if (is_bare or verb is NO_WORD) and not said.text:  # "open incident on orders"
            return None
    following = at_index(head, noun + 1)
    is_compound = following.is_name and not following.is_identifier  # "the incident count"
    is_compound = is_compound and not (act == "add" and holds(head[:noun], "any_one"))
    if said.is_question or (is_compound and not following.has("resolved", *PRIORITIES)):
        return None
    kept = _without(
        tuple(w for w in head if not w.has("ongoing", "resolved", *PRIORITIES)), "incident"
    )
    text = unasked(said, clause)
    return Wish(act, "incident", kept, clause, (), said.words, text, priority=priority)


def deprecation_wish(message: str, clause: Clause) -> Wish | None:
    verb, said = clause.verb, remark_in(message, clause.words)
    noun = first(said.head, "deprecation")
    if not verb.has("deprecation"):
        following = at_index(said.head, noun + 1)
        is_adjective = following.is_name or following.has("columns", "thing")
        if is_adjective or not verb.has("add", "remove", "swap") or verb.has("shows"):
            return None
    is_bare = not (said.text or holds(clause.words, "courtesy") or verb.has("marks"))
    if said.is_question or (clause.mood is Mood.WONDER and is_bare):
        return None  # "can we deprecate it?" asks whether that is safe
    if not said.is_marked and at_index(said.words, 0).has("doubt", "condition"):
        return None
    head = said.head if verb.has("deprecation") else _without(said.head, "deprecation")
    is_lifted = verb.has("remove") or holds(head, "negation")
    kept = tuple(word for word in head if not word.has("negation"))
    text = unasked(said, clause)
    return Wish("remove" if is_lifted else "add", "deprecation", kept, clause, (), said.words, text)


def is_graded(head: Words) -> bool:
    """As in "a P1 on orders"."""
    grade = at_index(head, 1)
    return grade.has(*PRIORITIES) and grade.text[-1].isdigit() and at_index(head, 2).has("of")
