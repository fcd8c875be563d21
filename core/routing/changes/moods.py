"""Whether a clause asks for something to be done, or only asks or talks about it."""

from dataclasses import dataclass
from enum import Enum, auto

from core.routing.changes.words import (
    ACTS,
    KINDS,
    NO_WORD,
    Word,
    Words,
    at_index,
    first,
    holds,
    past,
)

_OPENERS = ("padding", "courtesy", "ask", "intend", "wonder", "want", "cause", "comma")


class Mood(Enum):
    ORDER = auto()  # "tag it", with no more
    PLEA = auto()  # "please tag it", "can you get it tagged?"
    PLAN = auto()  # "let's tag it", "I want it tagged"
    WONDER = auto()  # "can we tag it?"
    OUGHT = auto()  # "it should be tagged"
    JOTTING = auto()  # "its owner: Ana"


@dataclass(frozen=True, slots=True)
class Clause:
    mood: Mood
    verb: Word  # NO_WORD where it has none
    words: Words  # all the others, to the end of the message
    is_passive: bool = False  # its verb, if any, follows what it is about


def clause_of(words: Words) -> Clause | None:
    """The request that the words begin with."""
    at = past(words, *_OPENERS)
    if at_index(words, at - 1).has("draft") and not at_index(words, at).has(*ACTS):
        at -= 1  # "propose" is the verb itself
    opening, verb, rest = words[:at], at_index(words, at), words[at + 1 :]
    head = words[at : first(words, "mark", start=at)]
    moods = {"ask": Mood.PLEA, "wonder": Mood.WONDER, "intend": Mood.PLAN, "want": Mood.PLAN}
    mood = next((mood for part, mood in moods.items() if holds(opening, part)), Mood.ORDER)
    if holds(opening, "want", "cause"):
        return _wanted(mood, words[at:], head, is_wanted=holds(opening, "want"))
    is_minded = (
        verb.has("doing") and verb.has(*ACTS) and any(w.has("ask", "draft") for w in opening)
    )
    if (verb.is_verb or is_minded) and not at_index(rest, 0).has("modal", "question"):
        return Clause(mood, verb, rest)
    if mood in (Mood.ORDER, Mood.PLEA):
        return _ought(words[at:], head) or _jotted(words[at:], head)
    return None


def _wanted(mood: Mood, words: Words, head: Words, is_wanted: bool) -> Clause | None:
    """ "Get it tagged", and "I'd like Ana as its owner"."""
    if at_index(words, 0).has("speaker", "myself") or (mood is Mood.ORDER and _asks(words)):
        return None
    for at, word in enumerate(head[: first(head, "says") + 2]):
        is_after_it = at and not head[at - 1].has("filler", "empty") and not word.text[0].isupper()
        if word.has(*ACTS) and word.has("done", "states") and is_after_it:
            kept = words[: at - head[at - 1].has("says")]
            return Clause(mood, word, (*kept, *words[at + 1 :]), is_passive=True)
    return Clause(mood, NO_WORD, words, is_passive=True) if is_wanted else None


def _ought(words: Words, head: Words) -> Clause | None:
    """ "It should be tagged", and "can it be tagged?"."""
    mood, modal = Mood.OUGHT, first(head, "modal", "remove", start=1)
    if at_index(words, 0).has("may") and holds(head, "says"):
        words, head, mood = words[1:], head[1:], Mood.WONDER
        modal = first(head, "says")
    elif not at_index(head, modal).has("modal") and " " not in at_index(head, modal).text:
        return None
    subject = head[:modal]
    if holds(subject, "speaker", "question") or (mood is Mood.OUGHT and _asks(words)):
        return None
    at = past(words, "be", "padding", start=modal + 1)
    verb = at_index(words, at)
    if words[modal].has("remove"):  # "should no longer"
        return Clause(mood, words[modal], (*subject, *words[at:]), is_passive=True)
    is_passive = at > modal + (mood is Mood.OUGHT)
    is_needed = verb.has("filler", "says", "doing") or words[modal].has(
        "needs"
    )  # "needs a tag", "should say"
    if verb.has("negation") or not (is_passive or is_needed or verb.has("states")):
        return None  # "Ana should tag it" is for Ana
    if verb.has("doing") and verb.has(*ACTS) and not is_passive:  # "needs tagging"
        return Clause(mood, verb, (*subject, *words[at + 1 :]), is_passive=True)
    if verb.has(*ACTS) and verb.text.islower() and verb.has("done" if is_passive else "states"):
        return Clause(mood, verb, (*subject, *words[at + 1 :]), is_passive=True)
    return Clause(mood, NO_WORD, words, is_passive=True) if mood is Mood.OUGHT else None


def _jotted(words: Words, head: Words) -> Clause | None:
    is_bare = not holds(head, "question", "speaker", "be", "inflected", "negation", "report")
    is_text = holds(head, "creates") and past(head, "lead") == len(head)  # "new wording:"
    is_noted = (
        is_bare and (is_text or holds(head, *KINDS)) and at_index(words, len(head)).has("break")
    )
    return Clause(Mood.JOTTING, NO_WORD, words, is_passive=True) if is_noted else None


def _asks(words: Words) -> bool:
    return at_index(words, first(words, "stop", "break", "quote")).text == "?"


def is_next_step(before: Words, clause: Clause) -> bool:
    """Whether it only goes on with a story: "I'll check it, then tag orders"."""
    sentence = before[len(before) - first(before[::-1], "stop", "break", "dash") :]
    lead = first(clause.words, "mark")
    is_pointed = holds(clause.words[:lead], "pronoun", "them")
    is_put_off = holds(sentence[:2], "doubt") and len(sentence) < 5  # "tomorrow, tag orders"
    is_story = clause.mood is Mood.ORDER and holds(sentence, "story") and not is_pointed
    return is_put_off or is_story


def is_only_told(before: Words) -> bool:
    """Whether what comes before a clause makes it someone's words, or a thing for another day."""
    ends = (i + 1 for i, word in enumerate(before[:-1]) if word.has("stop"))
    sentence = before[max(ends, default=0) :]
    opener = at_index(sentence, past(sentence, "padding", "mark"))
    is_introduced = at_index(before, len(before) - 1).has("break", "dash", "comma")
    is_open = not at_index(before, len(before) - 1).has("stop")
    is_governed = is_open and opener.has("question", "condition")
    return is_governed or (is_introduced and holds(sentence[-4:], "report"))


def is_taken_back(words: Words) -> bool:
    """By a remark of its own: a text may well hold "not yet"."""
    words = words[: first(words, "break")]
    for at, word in enumerate(words):
        is_last = at_index(words, past(words, "padding", start=at + 1)).has("mark")
        lead = at_index(words, at - 1 - past(words[:at][::-1], "padding"))
        if word.has("retraction") and is_last and lead.has("mark"):
            return True
    return False
