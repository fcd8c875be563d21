"""Weighs the signs that two sentences contradict each other, as learnt from labelled pairs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from core.matching.meanings import Meanings
from core.memory.statements.reading import Statement, differing
from core.memory.statements.stances import Stance, by_attribute, weights, words_of
from core.memory.statements.vocabulary import Word, words_in

if TYPE_CHECKING:
    from numpy.typing import NDArray

SYNONYMS = 0.72  # MiniLM's cosine for two words
_LEAST_LOG_ODDS = -0.3  # under even, since an objection costs only a review
_EMPTY = ("filler", "light", "negations", "marks")
_SUBJECT = re.compile(r"(?:\S+ ){1,3}?(?=(?:in|of|on|for|from) X\b)")


@dataclass(frozen=True)
class Side:
    """One sentence, with X for the asset, as the stances and the rules each read it."""

    text: str
    stance: Stance
    clauses: Sequence[Statement]

    @cached_property
    def whole(self) -> Statement:
        values = {sort: v for said in self.clauses[::-1] for sort, v in said.values.items()}
        rest = tuple(word for said in self.clauses for word in said.rest)
        return Statement(frozenset(), values, rest, any(s.negated for s in self.clauses[:1]))

    @cached_property
    def words(self) -> list[Word]:
        return _content(words_of(self.text))

    @cached_property
    def subject(self) -> set[str]:
        """As "tax" in "tax in X is rounded"."""
        found = _SUBJECT.match(self.text)
        return {word.sense for word in _content(words_of(found[0] if found else ""))}

    def literals(self, other: Side) -> tuple[set[str], ...]:
        """Its columns, names and numbers. A first word is a name if it is one in the other."""
        words = [word for word in words_of(self.text) if word != "X"]
        inner = {*words_of(self.text)[1:], *words_of(other.text)[1:]}
        return (
            {word.casefold() for word in words if "_" in word},
            {word for word in words if word[0].isupper() and word in inner},
            {word for word in words if word[0].isdigit()},
        )


def seem_to_clash(one: Side, other: Side, meanings: Meanings) -> bool:
    if not (one.stance.is_english or other.stance.is_english):
        return False
    known = weights()
    row = (signs(one, other, meanings) - known["mean"]) / known["spread"]
    return bool(terms(row) @ known["signs"] + known["signs_bias"] > _LEAST_LOG_ODDS)


def signs(one: Side, other: Side, meanings: Meanings) -> NDArray[Any]:
    """The same in either order. Length is none of them: it tells only who wrote a sentence."""
    import numpy as np

    a, b = one.whole, other.whole
    sorts, ours, theirs = differing(a, b), one.stance.chances, other.stance.chances
    same_side = np.sqrt(ours * theirs)
    same_attribute = np.sqrt(by_attribute(ours) * by_attribute(theirs)).sum()
    each = np.array([_own_signs(one, other, meanings), _own_signs(other, one, meanings)], float)
    shared = [
        one.stance.meaning @ other.stance.meaning,
        same_attribute,
        same_attribute - same_side.sum(),
        same_side[weights()["is_named"]].sum(),
        bool(sorts),
        bool(a.values.keys() & b.values.keys() - {*sorts}),
        a.negated != b.negated,
        a.named("scopes") != b.named("scopes"),
        *(bool(x & y) for x, y in zip(one.literals(other), other.literals(one), strict=True)),
    ]
    return np.concatenate([np.array(shared, float), each.min(axis=0), each.max(axis=0)])


def terms(row: NDArray[Any]) -> NDArray[Any]:
    """Each sign and each two: a denial tells of a clash only between sentences that are alike."""
    import numpy as np

    return np.concatenate([10 * row, np.outer(row, row)[np.triu_indices(len(row))]])


def _own_signs(side: Side, other: Side, meanings: Meanings) -> list[float]:
    """What one has that the other lacks."""
    senses = {word.sense for word in other.words}
    left = [word for word in side.words if word.sense not in senses]
    near = meanings.closeness([w.text for w in left], [w.text for w in other.words])
    cosines = [max(row, default=0) for row in near]
    own = [
        word
        for word, cosine in zip(left, cosines, strict=True)
        if word.is_name or word.sense != word.name or cosine < SYNONYMS
    ]
    return [
        len(own) / max(len(side.words), 1),
        min(cosines, default=1),
        any(word in own for word in side.words[:1]),
        bool(side.subject - senses),
        side.stance.chances.max(),
        bool(side.whole.values.keys() - other.whole.values.keys()),
        side.whole.negated,
        *(side.whole.says(mark) for mark in ("also", "only", "all")),
        *(bool(x - y) for x, y in zip(side.literals(other), other.literals(side), strict=True)),
    ]


def _content(words: Iterable[str]) -> list[Word]:
    text = " ".join(word for word in words if word != "X").casefold()
    return [word for word in words_in(text, ()) if word.role not in _EMPTY]
