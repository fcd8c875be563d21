"""A request in any shape: what a message holds decides what it asks for, and its verb need not.

`wishes.py` reads a clause that holds its own parts, in an order that it knows. Here the kind and
the text are taken from wherever they stand, and `gathering.py` has the catalogue bear them out.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from core.routing.changes.asking import is_asking
from core.routing.changes.dictated import Dictation, description_in, quoted, remark_in
from core.routing.changes.pointing import ARROW, pointed_text
from core.routing.changes.wish import Wish
from core.routing.changes.words import (
    KINDS,
    LABELS,
    NO_WORD,
    Word,
    Words,
    at_index,
    clauses_of,
    first,
    holds,
    is_noun,
    kind_of,
    past,
    read_words,
)

_EMOJI = re.compile(rf":\w|[\u2600-\u27bf\U0001f300-\U0001faff]|\s(?:{ARROW.pattern})+\s")
_TEXT = Word('"…"', -1, frozenset({"quote"}))


@dataclass(frozen=True, slots=True)
class Appeal:
    kind: str  # empty where only a value can tell
    frame: Words  # the message, with one stand-in for its text
    text: str = ""
    dictated: Words = ()  # the words of the text

    @property
    def clauses(self) -> list[Words]:
        return clauses_of(tuple(word for word in self.frame if word is not _TEXT))

    @property
    def asking(self) -> Words:
        """The last clause that names the kind."""
        return next((each for each in self.clauses[::-1] if holds(each, self.kind)), ())


def appeal_in(message: str, wishes: Sequence[Wish] = ()) -> Appeal | None:
    """A plain order that only points at its asset needs no model to vouch for it."""
    appeal = parts_of(message)
    is_ordered = any(w.is_direct and w.before and holds(w.words, "pronoun") for w in wishes)
    return appeal if _can_be_gathered(appeal) and is_asking(appeal.frame, is_ordered) else None


def parts_of(message: str) -> Appeal:
    words = _with_pauses(message, _with_names_in_line(read_words(message)))
    kind = _kind(words)
    said = _dictated(message, kind, words) if kind not in ("", *LABELS) else None
    said = said or (pointed_text(message, words) if kind == "description" else None)
    if not said:
        return Appeal(kind, words)
    start = words.index(said.words[0])
    frame = (*words[:start], _TEXT, *words[start + len(said.words) :])
    is_plea = not said.words[0].has("quote") and holds(words[:start], "ask", "may", "wonder")
    return Appeal(kind, frame, said.text.rstrip("? ") if is_plea else said.text, said.words)


def _can_be_gathered(appeal: Appeal) -> bool:
    """To lift, to close or to add to a text takes a plain order."""
    if appeal.kind in ("", *LABELS):
        return True
    asking, noun = appeal.asking, first(appeal.asking, appeal.kind)
    if any(w.is_verb and w.has("remove", "append", "resolve") for w in asking):
        return False
    if appeal.kind == "description":
        return bool(appeal.text)
    is_old = at_index(asking, noun - 1).text.casefold() in ("the", "that", "this", "its")
    return not (is_old or holds(asking, "negation", "from") or holds(asking, "resolved"))


def _with_names_in_line(words: Words) -> Words:
    """Brackets that only place a name, as in "total (snowflake orders)", end no clause."""

    def is_idle(at: int) -> bool:
        inside = words[at + 1 : past(words, "aside", start=at + 1)]
        is_names = len(inside) < 5 and not holds(inside, "mark", "be", "speaker", "negation")
        return words[at].text == "(" and words[at].has("aside") and is_names

    return tuple(word for at, word in enumerate(words) if not is_idle(at))


def _with_pauses(message: str, words: Words) -> Words:
    """People end a clause with an emoji as often as with a full stop."""
    found = list(words[:1])
    for before, word in pairwise(words):
        is_pause = _EMOJI.search(message, before.end, word.start) and not holds(
            (before, word), "mark"
        )
        found += [replace(NO_WORD, start=before.end), word] if is_pause else [word]
    return tuple(found)


def _kind(words: Words) -> str:
    """Of the last clause that names one, short of any text. A sentence in quotes describes."""
    kinds: list[str] = []
    for clause in clauses_of(words):
        if kinds and holds(words[: words.index(clause[0])][-1:], "break"):
            break
        nouns = [w for at, w in enumerate(clause) if is_noun(clause, at, *KINDS)]
        nouns = [noun for noun in nouns if not noun.is_verb] or nouns
        kinds += [kind_of(noun) for noun in nouns[:1]]
    is_said = any(a.has("quotes", "remark") and b.has("break") for a, b in pairwise(words))
    is_said = is_said or any(word.has("quote") and word.text.count(" ") > 1 for word in words)
    return kinds[-1] if kinds else "description" * (is_said or holds(words, "quotes"))


def _dictated(message: str, kind: str, words: Words) -> Dictation | None:
    """What a colon sets off, or the one new quotation, or what follows the kind's own words."""
    quotes = [w for at, w in enumerate(words) if w.is_sentence and not _is_old(words[:at])]
    start = first(words, kind, "remark", "quotes") % max(len(words), 1)
    colon = next((at for at in range(start, len(words)) if _sets_off(words, at)), None)
    if kind == "description":
        said = description_in(message, words[start if colon is None else colon :], is_added=True)
        is_sure = said.is_marked or (holds(said.opener, "says") and said.text[:1].isupper())
        is_sure = (
            is_sure
            and not said.is_vague
            and (colon is not None or not holds(said.words, "ask", "modal"))
        )
    else:
        said = remark_in(message, words[start:])
        is_sure = not (
            "?" in said.text or holds(said.words, "ask", "courtesy", "doubt", "condition")
        )
        is_sure = is_sure and sum(word.is_name for word in said.words) > 1
        is_sure = is_sure and (
            said.is_marked or any(w.is_name for w in (*words[:start], *said.head))
        )
    # A quotation may be only a part of what a colon sets off.
    is_around = kind == "description" and is_sure and colon is not None and said.words
    if len(quotes) == 1 and not (is_around and not holds(said.words, "modal", "ask")):
        return Dictation((), quoted(quotes[0], ()).text, (quotes[0],))
    return said if said.text and said.words and is_sure and not said.is_question else None


def _is_old(before: Words) -> bool:
    """What follows "it says" is the text that stands there now."""
    last, clause = at_index(before, len(before) - 1), (clauses_of(before) or [(NO_WORD,)])[-1]
    is_stated = last.has("question") and not holds(clause, "creates", "want")
    is_said = last.has("report") and not holds(clause, "want", "wishful")
    return is_stated or is_said or last.has("from") or last.text in ("reads", "about")


def _sets_off(words: Words, at: int) -> bool:
    """Not the colon of a heading, as in "doc fix: orders should say ..."."""
    onward = words[at + 1 : first(words, "mark", start=at + 1)]
    is_heading = any(a.has("modal") and b.has("says") for a, b in pairwise(onward))
    return words[at].has("break") and not (is_heading or holds(onward[:1], "ask"))
