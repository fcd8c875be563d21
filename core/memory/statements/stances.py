"""Which attribute a sentence speaks of, and which side it takes, learnt from wordings.txt.

Two linear models read MiniLM's word vectors. One gives the stance. The other marks the words that
say what it is said of (S) and which value it gives (V).
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.matching.encoder import Encoder
from core.memory.statements.vocabulary import stem

if TYPE_CHECKING:
    from numpy.typing import NDArray

WEIGHTS = Path(__file__).with_name("stances.npz")
ROLES = ("", "S", "V")
_LIKELY = 0.2  # that both sentences are read rightly
_MOST_WORDS = 48
_GRAMS, _GRAM_SCALE = 4096, 0.125
_WORD = re.compile(r"[#@]?\w+(?:[:'.,]\d+|'\w+)*%?|[,=]")
_DENIAL = re.compile(r"not?|never|nobody|nothing|none|without|cannot|\w+n't")


@dataclass(frozen=True, slots=True)
class Stance:
    chances: NDArray[Any]  # of each line of wordings.txt
    words: tuple[tuple[str, str], ...]  # each with its role

    def marked(self, *roles: str) -> str:
        return " ".join("it" if w == "X" else w for w, role in self.words if role in roles)


@dataclass(frozen=True, slots=True)
class Dispute:
    """An attribute on which two sentences take opposite sides, or for which each names a value."""

    attribute: str
    is_opposed: bool
    subject: str  # what it is said of: "column", "thing", or nothing but the asset


def dispute_of(one: Stance, other: Stance) -> Dispute | None:
    import numpy as np

    known = weights()
    attributes = known["attributes"]
    joint = np.outer(one.chances, other.chances) * (attributes[:, None] == attributes)
    joint = np.triu(joint) + np.tril(joint, -1).T
    row, column = divmod(int(joint.argmax()), len(joint))
    if joint[row, column] < _LIKELY or (row == column and not known["is_named"][row]):
        return None
    return Dispute(str(attributes[row]), row != column, str(known["subjects"][row]))


@lru_cache(maxsize=2048)  # each new fact meets all that are known about its asset
def stance_of(sentence: str, encoder: Encoder) -> Stance:
    import numpy as np

    words, known = words_of(sentence) or ["?"], weights()
    whole, rows = features(words, encoder)
    scores = known["stances"] @ whole + known["stances_bias"]
    odds = np.exp(scores - scores.max())
    roles = [ROLES[n] for n in (rows @ known["roles"].T + known["roles_bias"]).argmax(axis=1)]
    return Stance(odds / odds.sum(), tuple(zip(words, roles, strict=True)))


def words_of(sentence: str) -> list[str]:
    return _WORD.findall(sentence)[:_MOST_WORDS]


def features(words: Sequence[str], encoder: Encoder) -> tuple[NDArray[Any], NDArray[Any]]:
    """The sentence's, and a row for each word."""
    import numpy as np

    # A column's name would drown what is said of it.
    spoken = ["field" if "_" in w else "table" if w == "X" else w.casefold() for w in words]
    rows = encoder.encode_words(spoken)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    whole = rows.mean(axis=0) / np.linalg.norm(rows.mean(axis=0))
    # MiniLM hardly tells a claim from its denial, so each word counts apart in the two.
    is_denied = sum(bool(_DENIAL.fullmatch(word)) for word in spoken) % 2
    stems = ["0" if word[0].isdigit() else stem(word) for word in spoken]
    grams = np.zeros(_GRAMS, np.float32)
    for gram in (*stems, *map(" ".join, pairwise(stems)), *(f"{s}{is_denied}" for s in stems)):
        grams[zlib.crc32(gram.encode()) % _GRAMS] = _GRAM_SCALE
    is_name = [[n > 0 and word != "X" and word[0].isupper()] for n, word in enumerate(words)]
    around = np.pad(rows := np.hstack([rows, is_name]), ((1, 1), (0, 0)))
    return (
        np.concatenate([whole, whole * (0.5 - is_denied), grams]),
        np.hstack([rows, around[:-2] / 2, around[2:] / 2]),
    )


@cache
def weights() -> dict[str, Any]:
    import numpy as np

    with np.load(WEIGHTS) as file:
        return dict(file)
