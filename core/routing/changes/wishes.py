"""A request for a change, read by its parts: the act, the kind, the target and the value."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from core.routing.changes.dictated import Dictation, description_in, remark_in
from core.routing.changes.moods import Clause, Mood, clause_of, is_next_step, is_only_told
from core.routing.changes.words import (
    KINDS,
    LABELS,
    NO_WORD,
    PRIORITIES,
    Word,
    Words,
    at_index,
    first,
    holds,
    past,
    read_words,
    spelled,
    tag_in,
    trimmed,
)

Act = Literal["add", "remove", "swap", "append", "draft"]  # an incident is added and removed
_MOST_WISHES = 5


@dataclass(frozen=True, slots=True)
class Wish:
    act: Act
    kind: str  # one of `KINDS`; empty where only the value can tell, as in "mark it as PII"
    words: Words  # the target, and for a label its value too
    clause: Clause
    before: Words = ()  # what led up to it, which may say what "it" is
    after: Words = ()  # the dictated text, or labels that follow a colon
    text: str = ""
    is_vague: bool = False  # it says what the text should be like
    priority: str = ""
    follows: bool = False  # another in the message, whose asset it may be for

    @property
    def is_direct(self) -> bool:
        """Plainly a request, so that one which cannot be met is refused and not read otherwise."""
        is_told = self.clause.mood in (Mood.ORDER, Mood.PLEA, Mood.PLAN, Mood.WONDER)
        return bool(self.kind) and is_told and not self.clause.is_passive


def read_wishes(message: str) -> list[Wish]:
    """Empty for a question, and for talk about a change."""
    words, wishes, resume = read_words(message), list[Wish](), 0
    for at, word in enumerate(words):
        previous = at_index(words, at - 1)
        is_joined = previous.has("and") and bool(wishes)
        is_led_on = previous.text in ("so", "then") and at > 1
        is_polite = word.has("ask") and word.has("courtesy")  # "orders is dead please deprecate it"
        is_polite = is_polite and not holds(words[max(at - 2, 0) : at], "question", "report")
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
    is_taken_back = bool(wishes) and holds(_loose_words(wishes[-1]), "retraction")
    return [] if is_taken_back else wishes[:_MOST_WISHES]


def _loose_words(wish: Wish) -> Words:
    return wish.clause.words[: first(wish.clause.words, "break")]


def _wish(message: str, clause: Clause, before: Words) -> Wish | None:
    verb, opening = clause.verb, at_index(clause.words, 0)
    is_noun = opening.has("of") and not opening.has("to", "from") and not clause.is_passive
    is_shown = opening.has("myself") and verb.has("hands")
    if is_noun or (is_shown and not at_index(clause.words, 1).has("ownership")):
        return None  # "update on the incident", "give me the description"
    if holds((verb, *clause.words[:6]), "tag"):
        clause = replace(clause, words=_glued(clause.words))
    clause = replace(clause, words=_unbroken(clause.words))
    match kind := _kind(clause, before):
        case "description":
            wish = _description(message, clause)
        case "incident":
            wish = _incident(message, clause)
        case "deprecation":
            wish = _deprecation(message, clause)
        case _:
            wish = _label(kind, clause)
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
        return _kind_of(verb)
    is_raised = verb.has("raise", "resolve", "marks") or verb is NO_WORD
    is_incident = holds(head, "incident") or (not verb.has("add") and _is_graded(head))
    if is_raised and is_incident and not verb.has("tag"):
        return "incident"
    opening = head[: first(head, "intro", "says")]
    is_pointed = not any(word.is_name and not word.is_sentence for word in opening)
    if is_pointed and not verb.has(*KINDS):  # "..., so close it", "..., change it to"
        for kind in ("incident", "description"):
            is_act = verb.has("raise", "resolve", "marks") or kind == "description"
            is_own = holds(head[: len(opening) + 3], *LABELS, "deprecation")
            if is_act and holds(before, kind) and not is_own:
                return kind
    at = first(head, "description", "deprecation", *LABELS)
    while at_index(head, at + 1).has(*LABELS) and not at_index(head, at).has("description"):
        at += 1  # "the Deprecated tag"
    return _kind_of(at_index(head, at)) or _kind_of(verb)


def _is_graded(head: Words) -> bool:
    """As in "a P1 on orders"."""
    grade = at_index(head, 1)
    return grade.has(*PRIORITIES) and grade.text[-1].isdigit() and at_index(head, 2).has("of")


def _kind_of(word: Word) -> str:
    return next((kind for kind in KINDS if word.has(kind)), "")


def _without(words: Words, kind: str) -> Words:
    """Without its first noun, since a table may be called `documents`.

    Where a name follows, the noun's own words go too: "a freshness incident on orders".
    """
    start = at = first(words, kind)
    end = at + 1 + (_is_plain(at_index(words, at + 1)) and at_index(words, at + 2).has("of"))
    if at_index(words, end).has("of") and any(word.is_identifier for word in words[end:]):
        article = at - past(words[:at][::-1], "thing", *PRIORITIES) if kind == "description" else at
        while kind == "incident" and _is_plain(at_index(words, article - 1)):
            article -= 1
        start = article if at_index(words, article - 1).has("filler") else at
        return (*words[:start], *words[end:])
    return (*words[:at], *words[at + 1 :])


def _is_plain(word: Word) -> bool:
    return (word.is_name and not word.is_identifier and not word.has("quote")) or word.has("thing")


def _description(message: str, clause: Clause) -> Wish | None:
    verb, mood = clause.verb, clause.mood
    if verb.has("raise", "resolve") and not verb.has("add", "remove"):
        return None
    is_added = verb.has("append", "draft") or (verb.has("add") and not verb.has("done"))
    said = description_in(message, clause.words, is_added or verb.has("inflected"))
    noun = first(said.head, "description")
    is_own = verb.has("description") or at_index(said.head, noun).has("columns")
    head = said.head if is_own else _without(said.head, "description")
    if at_index(head, 0).has("pronoun") and any(word.is_name for word in head):
        head = head[past(head, "pronoun", "of", "filler") :]  # "put this as the ... of orders"
    wish = Wish("swap", "description", head, clause, after=said.words, text=said.text)
    if verb.has("remove"):
        return replace(wish, act="remove", text="")
    if not said.text:
        return _without_text(wish, said, noun)
    is_set_off = said.is_marked and bool(said.opener)
    if (said.is_question and not is_set_off) or not _is_dictated(said, clause):
        return None
    is_asked = mood in (Mood.PLEA, Mood.WONDER) and not any(w.text == "?" for w in said.head)
    is_onto = noun < len(said.head) and holds(said.head[max(noun - 2, 0) : noun], "to")
    return replace(
        wish,
        act="append" if verb.has("append") or (verb.has("add") and is_onto) else "swap",
        text=said.text.rstrip("? ")
        if is_asked and said.words and not said.is_question
        else said.text,
        is_vague=said.is_vague and not said.is_marked,
    )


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


def _is_dictated(said: Dictation, clause: Clause) -> bool:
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


def _incident(message: str, clause: Clause) -> Wish | None:
    verb, said = clause.verb, remark_in(message, clause.words)
    head = said.head
    noun = 1 if _is_graded(head) else first(head, "incident")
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
    kept = tuple(w for w in _without(head, "incident") if not w.has("resolved", *PRIORITIES))
    text = said.text.rstrip("? ") if clause.mood in (Mood.PLEA, Mood.WONDER) else said.text
    return Wish(act, "incident", kept, clause, (), said.words, text, priority=priority)


def _deprecation(message: str, clause: Clause) -> Wish | None:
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
    text = said.text.rstrip("? ") if clause.mood in (Mood.PLEA, Mood.WONDER) else said.text
    return Wish("remove" if is_lifted else "add", "deprecation", kept, clause, (), said.words, text)


def _label(kind: str, clause: Clause) -> Wish | None:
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
    aside = Dictation(head, spelled(rest), rest[1:])
    if aside.is_question and clause.mood is not Mood.PLEA and not holds(rest, "courtesy"):
        return None
    if at_index(rest, past(rest, "mark")).has("doubt", "condition"):
        return None
    if not (kind or head) and at_index(rest, 0).has("break"):  # "update: ..."
        return None
    return Wish(
        act, kind or "tag" * bool(tag_in(verb)), (*head, *tag_in(verb)), clause, after=listed
    )


def _glued(words: Words) -> Words:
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
