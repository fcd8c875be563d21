"""Finds the clauses of a message that ask for a change, and which kind each is."""

from dataclasses import replace
from itertools import pairwise

from core.routing.changes.label_wishes import glued, label_wish
from core.routing.changes.moods import (
    Clause,
    Mood,
    clause_of,
    is_next_step,
    is_only_told,
    is_taken_back,
)
from core.routing.changes.text_wishes import (
    deprecation_wish,
    description_wish,
    incident_wish,
    is_graded,
)
from core.routing.changes.wish import Wish
from core.routing.changes.words import (
    KINDS,
    LABELS,
    NO_WORD,
    Words,
    at_index,
    first,
    holds,
    kind_of,
    read_words,
    trimmed,
)


def read_wishes(message: str) -> list[Wish]:
    """Empty for a question, and for talk about a change."""
    words, wishes, resume = read_words(message), list[Wish](), 0
    for at, word in enumerate(words):
        previous = at_index(words, at - 1)
        is_joined = previous.has("and") and bool(wishes)
        is_led_on = previous.text in ("so", "then") and at > 1
        is_quoted = holds(words[max(at - 2, 0) : at], "question", "report", "negation")
        is_polite = word.has("appeal") and not is_quoted  # "orders is dead please deprecate it"
        if at < resume or not (previous.has("mark") or is_joined or is_led_on or is_polite):
            continue
        if is_only_told(words[:at]):
            break
        clause = clause_of(words[at:])
        if clause and is_next_step(words[:at], clause):
            break
        if clause and is_joined and clause.mood is Mood.ORDER:
            clause = replace(clause, mood=wishes[-1].clause.mood)
        if clause and (wish := _wish(message, clause, words[:at])):
            wishes.append(replace(wish, before=(), follows=True) if wishes else wish)
            if wish.text:
                break
            last = (*clause.words[:1], *wish.words, *wish.after, clause.verb)
            resume = sum(w.start <= max(each.start for each in last) for w in words)
    return [] if wishes and is_taken_back(wishes[-1].clause.words) else wishes


def _wish(message: str, clause: Clause, before: Words) -> Wish | None:
    verb, opening = clause.verb, at_index(clause.words, 0)
    is_noun = opening.has("of") and not opening.has("to", "from") and not clause.is_passive
    is_shown = opening.has("myself") and verb.has("hands")
    if is_noun or (is_shown and not at_index(clause.words, 1).has("ownership")):
        return None  # "update on the incident", "give me the description"
    if holds((verb, *clause.words[:6]), "tag"):
        clause = replace(clause, words=glued(clause.words))
    clause = replace(clause, words=_unbroken(clause.words))
    match kind := _kind(clause, before):
        case "description":
            wish = description_wish(message, clause)
        case "incident":
            wish = incident_wish(message, clause)
        case "deprecation":
            wish = deprecation_wish(message, clause)
        case _:
            wish = label_wish(kind, clause)
    if not wish or holds(wish.words, "doubt"):
        return None
    said = [w for w in trimmed(wish.words) if not (clause.is_passive and w.has("modal", "be"))]
    if any(word.has("question") and word.text.islower() for word in said):
        return None
    rest = clause.words[first(clause.words, "mark") :]
    is_asked = at_index(rest, 0).text == "?" and not holds(clause.words, "courtesy")
    if is_asked and clause.mood in (Mood.ORDER, Mood.PLAN, Mood.JOTTING):
        return None
    if clause.mood is Mood.PLAN and wish.kind != "description" and _asks_more(rest):
        return None  # "I want to deprecate it. Who would mind?"
    if clause.mood is Mood.JOTTING and any(word.text == "\n" for word in before):
        return None  # a line of something pasted
    return replace(wish, before=before)


def _asks_more(words: Words) -> bool:
    starts = (after for mark, after in pairwise(words) if mark.has("mark"))
    is_open = holds(words, "wh") or any(word.has("question") for word in starts)
    return is_open and any(word.text == "?" for word in words)


def _unbroken(words: Words) -> Words:
    """Without a colon that comes too early to set off a text, as in "edit orders: desc = ..."."""
    at = first(words, "mark")
    rest = words[at + 1 :]
    onward = rest[: first(rest, "mark")]
    is_bare = not any(word.is_name or word.has("pronoun", "thing") for word in words[:at])
    is_noun_next = at_index(rest, 0).has(*KINDS) and at_index(rest, 1).has("break")
    is_name_next = at_index(rest, 0).is_identifier and at_index(rest, 1).has("break")
    is_label_next = holds(words[:at], *LABELS) and holds(onward, "of") and onward[-1].is_identifier
    is_early = (is_noun_next and not holds(words[:at], *KINDS)) or (
        is_bare and (is_name_next or is_label_next)
    )
    return (*words[:at], *rest) if is_early and at_index(words, at).has("break") else words


def _kind(clause: Clause, before: Words) -> str:
    verb, words = clause.verb, clause.words
    head = words[: first(words, "mark", "reason")] if not at_index(words, 0).has("pronoun") else ()
    head = head or words[: first(words, "mark")]
    if verb.has("description", "deprecation"):
        return kind_of(verb)
    is_raised = verb.has("raise", "resolve", "marks") or verb is NO_WORD
    is_incident = holds(head, "incident") or (not verb.has("add") and is_graded(head))
    if is_raised and is_incident and not verb.has("tag"):
        return "incident"
    opening = head[: first(head, "intro", "says")]
    is_pointed = not any(
        word.is_name and not (word.is_sentence or word.has("lead")) for word in opening
    )
    if is_pointed and not verb.has(*KINDS):  # "..., so close it", "..., change it to"
        for kind in ("incident", "description"):
            is_act = verb.has("raise", "resolve", "marks") or kind == "description"
            is_own = holds(head[: len(opening) + 3], *LABELS, "deprecation")
            if is_act and holds(before, kind) and not is_own:
                return kind
    if verb is NO_WORD and at_index(head, 0).has("pronoun") and not holds(head, *KINDS):
        head = before  # "its domain is wrong, it should be Sales"
    at = first(head, "description", "deprecation", *LABELS)
    while at_index(head, at + 1).has(*LABELS) and not at_index(head, at).has("description"):
        at += 1  # "the Deprecated tag"
    return kind_of(at_index(head, at)) or kind_of(verb)
