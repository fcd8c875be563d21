"""Ranks the labels that a clause may have."""

import zlib
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, Self

from core.matching.encoder import Encoder
from core.matching.meanings import Meanings
from core.routing import network
from core.routing.linear import Weights, chances, hashed, log_odds, weights_of

Ranking = list[tuple[str, float]]  # labels with their probabilities, the likeliest first
_MAX_WORDS = 60
_NEARLY_CERTAIN = 0.999
_NETWORK_SHARE, _NGRAM_SHARE = 0.6, 0.5  # chosen on held-out questions


class Wording(NamedTuple):
    """Three views of a clause. X is a name and C a column."""

    masked: str  # whatever may be a name is masked
    worded: str  # only what surely is
    outline: str  # words for a table are X too, and words for something in one are D

    @classmethod
    def of(cls, masked: str) -> Self:
        return cls(masked, masked, masked)


def features(wording: Wording) -> list[int]:
    return hashed([*_grams(wording.worded), *(f"={gram}" for gram in _grams(wording.outline))])


def _grams(text: str) -> set[str]:
    """Words, word pairs, pairs across a gap, and runs of letters."""
    words = text.split()[-_MAX_WORDS:]
    edged = ["^", *words, "$"]
    grams = {*words, *(f"{a} {b}" for a, b in pairwise(edged))}
    grams |= {f"{a} _ {b}" for a, b in zip(edged, edged[2:], strict=False)}
    if "X" in words:  # "what feeds X" and "what X feeds" differ only in this
        at = words.index("X")
        grams |= {f"{word[:5]}{'<' if i < at else '>'}" for i, word in enumerate(words)}
    for word in words:
        padded = f"<{word[:20]}>"
        grams |= {f"#{padded[i : i + 4]}" for i in range(len(padded) - 3)}
    return grams


def fingerprint_of(masked: str) -> int:
    """The same whether a question says "it" or a name."""
    words = ("X" if word == "it" else word for word in masked.split())
    return zlib.crc32(" ".join(words).encode())


@lru_cache(maxsize=512)
def _labels_of(fingerprint: int) -> tuple[str, ...]:
    weights = weights_of("ngrams")
    rows = weights["known_labels"][weights["known"] == fingerprint]
    return tuple(dict.fromkeys(weights["labels"][rows].tolist()))


class Classifier:
    def __init__(self) -> None:
        self.meanings = Meanings()
        self._rank = lru_cache(maxsize=512)(
            lambda wording, encoder: rank_with(
                weights_of("ngrams"), weights_of("network"), wording, encoder
            )
        )

    def warm_up(self) -> None:
        self.meanings.warm_up()
        self.rank(Wording.of(""))

    def knows(self, masked: str) -> list[str]:
        """The labels under which it is in the corpus."""
        return list(_labels_of(fingerprint_of(masked)))

    def rank(self, wording: Wording, among: Callable[[str], bool] = bool) -> Ranking:
        """The labels that `among` allows. A wording that is in the corpus is certain."""
        if certain := list(filter(among, self.knows(wording.masked))):
            if len(certain) == 1:
                return [(certain[0], 1.0)]
            among = certain.__contains__
        ranking = self._rank(wording, self.meanings.encoder)
        allowed = [(label, p) for label, p in ranking if among(label)]
        total = sum(p for _, p in allowed)
        return [(label, min(p / total, _NEARLY_CERTAIN)) for label, p in allowed]


def rank_with(ngrams: Weights, deep: Weights, wording: Wording, encoder: Encoder | None) -> Ranking:
    """The two models err differently, so they do better together."""
    scores = _NETWORK_SHARE * network.read(wording.worded.split(), encoder, deep)[1]
    scores += _NGRAM_SHARE * log_odds(ngrams, features(wording))
    ranking = zip(ngrams["labels"].tolist(), chances(scores).tolist(), strict=True)
    return sorted(ranking, key=lambda pair: -pair[1])
