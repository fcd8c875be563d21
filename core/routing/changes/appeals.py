"""A request whose parts are spread over a message.

`wishes.py` reads a clause that holds its own parts, in an order that it knows. Here a clause need
only ask: "..., take it off". The rest is gathered from the whole message, and the catalogue must
bear it out, so the form of the clause can be judged more loosely.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from core.routing.changes.dictated import description_in, quoted, remark_in
from core.routing.changes.moods import (
    Clause,
    Mood,
    clause_of,
    is_next_step,
    is_only_told,
    is_taken_back,
)
from core.routing.changes.text_wishes import is_dictated, unasked
from core.routing.changes.words import (
    ACTS,
    KINDS,
    LABELS,
    NO_WORD,
    Words,
    at_index,
    first,
    holds,
    is_noun,
    kind_of,
    past,
    read_words,
)

_CUES = ("ask", "intend", "want", "wishful", "modal", "may", "wonder", "confirm")


@dataclass(frozen=True, slots=True)
class Appeal:
    clause: Clause
    kind: str  # empty where only a value can tell
    asking: Words  # the clause that asks, without any text
    told: tuple[Words, ...]  # the other clauses
    text: str = ""
    dictated: Words = ()  # the words of the text


def appeal_in(message: str) -> Appeal | None:
    words = _with_names_in_line(read_words(message))
    for start, end in _bounds(words):
        before, own, rest = words[:start], words[start:end], words[end:]
        clause = clause_of((*own, *rest))
        if not clause or holds(own, "enough"):
            clause = _hinted(own, rest)
        if not clause or is_only_told(before):
            continue
        if is_next_step(before, clause) or is_taken_back(clause.words):
            return None
        if _is_an_order(clause, own) and (appeal := _appeal(message, clause, before, own, rest)):
            return appeal
    return None


def _with_names_in_line(words: Words) -> Words:
    """Brackets that only place a name, as in "total (snowflake orders)", end no clause."""

    def is_idle(at: int) -> bool:
        inside = words[at + 1 : past(words, "aside", start=at + 1)]
        is_names = len(inside) < 5 and not holds(inside, "mark", "be", "speaker", "negation")
        return words[at].text == "(" and words[at].has("aside") and is_names

    return tuple(word for at, word in enumerate(words) if not is_idle(at))


def _bounds(words: Words) -> Iterator[tuple[int, int]]:
    start = 0
    for at, word in enumerate((*words, NO_WORD)):
        is_appeal = word.has("appeal") and not holds(words[start:at][-2:], "question", "negation")
        is_appeal = is_appeal and past(words, "padding", "courtesy", start=start) < at
        if word.has("mark", "joiner") or (is_appeal and at_index(words, at + 1).is_verb):
            if start < at:
                yield start, at
            start = at + (not word.has("appeal"))


def _hinted(own: Words, rest: Words) -> Clause | None:
    """Any clause with a sign of asking: "the tag can go", "no more PII tag on it please"."""
    opener, cue = at_index(own, past(own, "padding")), first(own, *_CUES)
    is_got = opener.has("cause") and holds(own, "from")  # "get the tag off it"
    if (cue == len(own) and not is_got) or holds(own, "speaker", "myself", "negation", "amiss"):
        return None
    after = at_index(own, past(own, "padding", start=cue + 1))
    is_asked = at_index(rest, 0).text == "?"
    if opener.has("question") and not opener.has("may" if is_asked else "modal", "may"):
        return None
    if at_index(own, cue).has("modal", "may") and after.is_verb and not after.has("states"):
        return None  # "Ana should tag it" is for Ana
    if (not is_got and holds(own[:cue], "be", "inflected")) or (
        is_asked and not opener.has(*_CUES)
    ):
        return None
    is_guessed = is_asked and any(word.text == "be" for word in own)  # "could Ana be its owner?"
    verb = next((w for w in own if w.has(*ACTS, "confirm") and not w.has(*KINDS)), NO_WORD)
    if own[-1].has("leave") or holds(own, "enough") or (verb is NO_WORD and holds(own, "from")):
        verb = replace(NO_WORD, parts=frozenset({"remove"}))
    if verb is NO_WORD and (not holds(own, *KINDS, "quotes", "quote", "carry") or is_guessed):
        return None
    mood = Mood.PLEA if holds(own, "ask", "may") else Mood.OUGHT
    return Clause(mood, verb, (*own, *rest), is_passive=True)


def _is_an_order(clause: Clause, own: Words) -> bool:
    """And not one to show something: "give me the owner", "update on the incident"."""
    verb, opening = clause.verb, at_index(clause.words, 0)
    head = own[: first(own, "says", "reason")]
    is_shown = verb.has("hands") and opening.has("myself")
    is_shown = is_shown or (verb.has("shows") and not holds(own, "naming", "quote"))
    is_heading = opening.has("of") and not opening.has("to", "from")
    # In "Mark added the tag" and "Tag PII is missing", the first word is no verb.
    is_statement = (opening.has("done") and opening.has(*ACTS)) or any(w.text == "is" for w in head)
    if not clause.is_passive and (is_heading or is_statement):
        return False
    return not (is_shown or holds(head, "doubt", "wh", "report", "looks"))


def _appeal(message: str, clause: Clause, before: Words, own: Words, rest: Words) -> Appeal | None:
    words = (*before, *own, *rest)
    kind = _kind(own) or _kind(before) or _kind(words[: first(words, "break")])
    pairs = pairwise((*own, *rest[:1]))
    if not kind and any(a.has("quotes") and b.has("quote", "break") for a, b in pairs):
        kind = "description"  # "orders.total should say ..."
    if len(own) == 1 and not kind and at_index(rest, 0).has("break"):  # "update: ..."
        return None
    text, left = _dictated(message, clause, kind, words)
    asking = tuple(word for word in own if word not in left)
    if not (asking and _suits(kind, clause, asking, text)):
        return None
    frame = tuple(word for word in words if word not in left)
    told = [frame[a:b] for a, b in _bounds(frame) if frame[a] not in asking]
    is_musing = at_index(rest, 0).text == "?" and clause.mood is not Mood.PLEA
    is_musing = is_musing and (clause.mood is not Mood.WONDER or kind == "deprecation")
    if is_musing and not (before and holds(own, "pronoun", "them")):
        return None
    later = (each[0] for each in told if each[0].start > own[0].start)
    if any(w.has("question", "doubt", "condition", "negation", "looks") for w in later):
        return None
    if holds(asking, "doubt"):
        return None
    if at_index(frame, frame.index(asking[-1]) + 1).has("and"):  # a list, or a second request
        return None
    return Appeal(clause, kind, asking, tuple(told), text, left)


def _suits(kind: str, clause: Clause, asking: Words, text: str) -> bool:
    """Whether the clause asks for what can be gathered: to lift or to close takes a plain order."""
    verb = clause.verb
    if kind in ("", *LABELS):
        return clause.mood is not Mood.JOTTING and bool(
            kind or verb is not NO_WORD or holds(asking, "carry")
        )
    if verb.has("remove", "append", "resolve") or holds(asking, "resolved"):
        return False
    if kind == "description":
        return bool(text)
    if kind == "deprecation":
        return verb.has("add", "confirm") or (clause.mood is Mood.JOTTING and holds(asking, "bid"))
    noun = first(asking, "incident")
    if noun == len(asking):
        return verb.has("raise") and holds(asking, "pronoun")
    is_alone = len([word for word in asking if not word.has("courtesy", "raise")]) == 1
    return is_alone if not holds(asking[:noun], "any_one") else clause.mood is not Mood.JOTTING


def _kind(words: Words) -> str:
    nouns = [word for at, word in enumerate(words) if is_noun(words, at, *KINDS, "remark")]
    return (kind_of(nouns[0]) or "description") if nouns else ""


def _dictated(message: str, clause: Clause, kind: str, words: Words) -> tuple[str, Words]:
    """The text, and its words: what the clause dictates, or else the message's one quotation."""
    if kind in ("", *LABELS):
        return "", ()
    is_description = kind == "description"
    said = (
        description_in(message, clause.words, is_added=True)
        if is_description
        else remark_in(message, clause.words)
    )
    # What follows "it says" is the old text.
    quotes = [
        word
        for before, word in pairwise((NO_WORD, *words))
        if word.is_sentence and not before.has("report", "question", "from", "reads")
    ]
    is_own = said.is_marked and said.text and (is_description or not quotes)
    if len(quotes) == 1 and not is_own:
        return quoted(quotes[0], ()).text, (quotes[0],)
    if is_description:
        is_loose = not said.is_marked and (said.is_vague or "?" in said.text[:-1])
        is_loose = is_loose or not is_dictated(said, clause)
    else:
        is_loose = "?" in said.text or at_index(said.words, 0).has("doubt", "condition")
    if not said.text or said.is_question or is_loose:
        return "", ()
    left = said.words or tuple(w for w in clause.words if w.has("quote") and said.text in w.text)
    return unasked(said, clause) if said.words else said.text, left
