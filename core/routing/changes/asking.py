"""Whether a message asks for a change or only talks, judged by its shape and not by its verb.

A linear model reads the small words. `python -m scripts.appeals` rebuilds it.
"""

from itertools import groupby, pairwise

from core.routing.changes.moods import is_only_told, is_taken_back
from core.routing.changes.words import (
    ACTS,
    KINDS,
    NO_WORD,
    Word,
    Words,
    at_index,
    clauses_of,
    first,
    holds,
    past,
)
from core.routing.language import PLATFORMS
from core.routing.linear import hashed, log_odds, weights_of

MODEL = "appeals"
_LEAST_WITHOUT_A_PLEA = 0.5  # in log odds
_CUES = (
    *("ask", "intend", "want", "wishful", "modal", "may", "wonder", "confirm", "leave"),
    *("enough", "due"),
)
_ROLES = (
    *("wh", "ask", "wonder", "intend", "want", "wishful", "modal", "may", "doubt", "negation"),
    *("report", "looks", "courtesy", "padding", "story", "question", "speaker", "myself"),
    *("them", "pronoun", "from", "of", "joiner", "amiss", "quotes", "filler", "thing"),
)


def is_asking(frame: Words, is_ordered: bool = False) -> bool:
    """`frame` is the message with any dictated text as one quotation.

    A proposal that nobody wanted is worse than none, so grammar can overrule the model.
    """
    clauses = clauses_of(frame)
    if not any(_may_ask(frame, clause) for clause in clauses) or is_taken_back(frame):
        return False
    if any(_forbids(frame, clause) for clause in clauses) or _is_question(frame, clauses[-1]):
        return False
    least = 0 if holds(frame, "ask") else _LEAST_WITHOUT_A_PLEA
    return is_ordered or bool(log_odds(weights_of(MODEL), features(frame))[0] > least)


def _end_of(frame: Words, clause: Words) -> Word:
    return at_index(frame, frame.index(clause[-1]) + 1)


def _is_question(frame: Words, clause: Words) -> bool:
    opener = at_index(clause, past(clause, "padding"))
    if opener.has("may"):  # "could the tag be wrong?"
        return holds(clause, "amiss")
    is_asked = _end_of(frame, clause).text == "?"
    is_alone = clause[0] is frame[0] and not holds(frame, *_CUES)  # "tag it?"
    is_asked = is_asked or (opener.has("be") and opener.has("question"))  # "is it tagged"
    return opener.has("wh") or (is_asked and (opener.has("question") or is_alone))


def _may_ask(frame: Words, clause: Words) -> bool:
    """It has a word that asks, or an order's shape, or is a heading. A report has none of these."""
    if holds(clause, "ask", "courtesy"):
        verb = at_index(clause, past(clause, "ask", "padding", start=first(clause, "ask")))
        return not verb.has("looks", "quotes") or holds(clause, "naming")  # "show it as ..."
    opener = at_index(clause, at := past(clause, "padding"))
    if opener.is_verb:  # but for "Mark added the tag"
        return not at_index(clause, at + 1).has("inflected", "question")
    if holds(clause[: first(clause, *_CUES, *KINDS)], "report"):
        return False
    if (cue := first(clause, *_CUES)) < len(clause):
        verb = at_index(clause, past(clause, "padding", start=cue + 1))
        is_for_another = clause[cue].has("modal") and cue and verb.is_verb  # "Ana should tag it"
        is_ability = clause[cue].has("may") and cue > at and not holds(clause, "leave", "due")
        is_ability = is_ability and not verb.has("be", "question", *ACTS)
        return (not is_for_another or verb.has("states")) and not is_ability
    is_told = holds(clause[at + 1 :][:2], "inflected", "question", "done", "doing")
    is_unknown_verb = not (opener.parts or opener.is_identifier or is_told)
    # "Stamp it", wherever that stands.
    is_run_on = any(a.is_verb and b.has("pronoun", "them") for a, b in pairwise(clause))
    is_run_on = is_run_on or (
        (opener.is_name or opener.has("filler")) and holds(clause[at + 1 :][:1], "pronoun", "them")
    )
    is_new = holds(clause, "creates") and holds(clause, *KINDS)  # "its new owner is Ana"
    is_heading = _end_of(frame, clause).has("break") and not holds(clause, "inflected")
    return opener.has("cause", "and") or is_unknown_verb or is_run_on or is_new or is_heading


def _forbids(frame: Words, clause: Words) -> bool:
    """As "don't tag it" does, and "tag it once Ana agrees"."""
    if not any(word.is_verb or word.has(*KINDS) for word in clause):
        return False
    is_denied = at_index(clause, past(clause, "padding", "courtesy", "intend")).has("halt")
    is_denied = is_denied or (clause[0].has("question", "ask") and holds(clause[1:3], "halt"))
    is_put_off = any(word.is_verb for word in clause) and holds(clause, "doubt", "condition")
    return is_denied or is_put_off or is_only_told(frame[: frame.index(clause[0])])


def features(frame: Words) -> list[int]:
    words = tuple(word for word in frame if word.text.casefold() not in PLATFORMS)
    words = tuple(
        w for a, w in pairwise((NO_WORD, *words)) if not (a.has("mark") and w.has("dash"))
    )
    shapes = [_shapes(words, at) for at in range(len(words))]
    grams = set[str]()
    for view, longest in ((0, 2), (1, 3)):
        row = [".", *(shape for shape, _ in groupby(each[view] for each in shapes)), "$"]
        for size in range(1, longest + 1):
            grams |= {f"{view}{row[at : at + size]}" for at in range(len(row) - size + 1)}
    for clause in clauses_of(words):  # who asks whom for what, however far apart
        cue = first(clause, *_CUES)
        onward = [_shapes(clause, at)[1] for at in range(cue, len(clause))]
        grams |= {f"{onward[:2]}~{each}" for each in onward}
    opener = ""
    for (before, _), (form, role) in pairwise([("", ""), *shapes]):
        if before in ("", ".", ",", "?", ":") or opener in ("padding", "joiner"):
            opener = role
        grams.add(f"{opener}>{role if role.isupper() else form}")  # how its clause began
    return hashed(grams)


def _shapes(words: Words, at: int) -> tuple[str, str]:
    """As it was said, less any name; and by the part that it plays."""
    before, word, after = (at_index(words, at + step) for step in (-1, 0, 1))
    text = word.text.casefold().replace("’", "'")
    if word.has("mark"):
        mark = "?" if text == "?" else ":" if word.has("break") else "," if text == "," else "."
        return mark, mark
    if word.has("quote") and not (word.is_identifier and not word.is_sentence):
        return "Q", "Q"
    if word.is_identifier:
        return "X", "X"
    is_titled = word.text[:1].isupper() and not word.has("speaker", "want", "intend", *KINDS)
    is_titled = is_titled and (not before.has("mark") or (not word.parts and after.text.istitle()))
    if "@" in text or is_titled:
        return "N", "N"
    form = next((form for form in ("done", "doing") if word.has(form) and not word.is_verb), "")
    if word.has(*KINDS):
        return text, f"KIND{form.upper()}"
    role = next((role for role in _ROLES if word.has(role)), "")
    role = role or form or ("VERB" if word.has(*ACTS) else "be" if word.has("be") else "W")
    # An unknown word counts only where a verb would stand. Elsewhere it is just the topic.
    is_topic = role in ("W", "done", "doing") and not word.has(*ACTS)
    return role if is_topic and not before.has(
        "mark", "joiner", "padding", "to", *_CUES
    ) else text, role
