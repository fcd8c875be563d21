"""Which attribute a sentence speaks of, and which side it takes, learnt from wordings.txt."""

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
_LIKELY = 0.4  # that both sentences speak of one attribute
_MOST_WORDS = 48
_DIMENSIONS = 384
_GRAMS, _GRAM_SCALE = 4096, 0.125
_WORD = re.compile(r"[#@]?\w+(?:[:'.,]\d+|'\w+)*%?|[,=]")
_DENIAL = re.compile(r"not?|never|nobody|nothing|none|without|cannot|\w+n't")


@dataclass(frozen=True, slots=True)
class Stance:
    chances: NDArray[Any]  # of each line of wordings.txt
    meaning: NDArray[Any]  # MiniLM's vector
    is_english: bool  # to MiniLM, any two sentences in another language are alike


def shared_attribute(one: Stance, other: Stance) -> str:
    """Empty unless both clearly speak of it."""
    both = by_attribute(one.chances) * by_attribute(other.chances)
    return str(weights()["attributes"][both.argmax()]) if both.max() >= _LIKELY else ""


def by_attribute(chances: NDArray[Any]) -> NDArray[Any]:
    """Each attribute's chance, in the place of its first stance."""
    import numpy as np

    return np.bincount(weights()["firsts"], chances, len(chances))


@lru_cache(maxsize=2048)  # each new fact meets all that are known about its asset
def stance_of(sentence: str, encoder: Encoder) -> Stance:
    import numpy as np

    words, known = words_of(sentence) or ["?"], weights()
    row = features(words, encoder)
    scores = known["stances"] @ row + known["stances_bias"]
    odds = np.exp(scores - scores.max())
    plain = [word for word in words if word.isalpha() and word.islower()]
    familiar = sum(encoder.knows(word) or encoder.knows(word.removesuffix("s")) for word in plain)
    return Stance(odds / odds.sum(), row[:_DIMENSIONS].copy(), 2 * familiar >= len(plain))


def words_of(sentence: str) -> list[str]:
    return _WORD.findall(sentence)[:_MOST_WORDS]


def features(words: Sequence[str], encoder: Encoder) -> NDArray[Any]:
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
    return np.concatenate([whole, whole * (0.5 - is_denied), grams])


@cache
def weights() -> dict[str, Any]:
    import numpy as np

    with np.load(WEIGHTS) as file:
        return dict(file)
