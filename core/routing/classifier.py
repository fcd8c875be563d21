"""A linear classifier over n-grams, sharper where MiniLM's sentence embedding is at hand."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.matching.encoder import Encoder
from core.matching.meanings import Meanings
from core.routing.language import language

if TYPE_CHECKING:
    from numpy.typing import NDArray

WEIGHTS = Path(__file__).with_name("weights.npz")
_MAX_WORDS = 60


def features(masked: str) -> list[int]:
    """Hashes of words, word pairs, pairs across a gap, and runs of letters."""
    words = masked.split()[-_MAX_WORDS:]
    edged = ["^", *words, "$"]
    grams = {*words, *(f"{a} {b}" for a, b in pairwise(edged))}
    grams |= {f"{a} _ {b}" for a, b in zip(edged, edged[2:], strict=False)}
    if "X" in words:  # "what feeds X" and "what X feeds" differ only in this
        at = words.index("X")
        grams |= {f"{word[:5]}{'<' if i < at else '>'}" for i, word in enumerate(words)}
    for word in words:
        padded = f"<{word[:20]}>"
        grams |= {f"#{padded[i : i + 4]}" for i in range(len(padded) - 3)}
    return sorted({zlib.crc32(gram.encode()) for gram in grams})


def fingerprint_of(masked: str) -> int:
    """The same whether a question says "it" or a name."""
    words = ("X" if word == "it" else word for word in masked.split())
    return zlib.crc32(" ".join(words).encode())


def spoken(masked: str) -> str:
    """MiniLM knows what "the table" is, and not what "X" is."""
    return " ".join({"X": "the table", "C": "the column"}.get(w, w) for w in masked.split())


class Classifier:
    def __init__(self) -> None:
        self.meanings = Meanings()
        self._rank = lru_cache(maxsize=512)(
            lambda masked, encoder: rank_with(_weights(), masked, encoder)
        )

    def warm_up(self) -> None:
        self.meanings.warm_up()
        self.rank("")

    def rank(self, masked: str, among: Callable[[str], bool] = bool) -> list[tuple[str, float]]:
        """The labels that `among` allows. A wording that is in the corpus is certain."""
        weights = _weights()
        known = weights["labels"][
            weights["known_labels"][weights["known"] == fingerprint_of(masked)]
        ]
        if certain := list(filter(among, dict.fromkeys(known.tolist()))):
            if len(certain) == 1:
                return [(certain[0], 1.0)]
            among = certain.__contains__
        ranking = self._rank(masked, self.meanings.encoder)
        allowed = [(label, p) for label, p in ranking if among(label)]
        total = sum(p for _, p in allowed)
        return [(label, p / total) for label, p in allowed]


@cache
def _weights() -> dict[str, NDArray[Any]]:
    import numpy as np

    with np.load(WEIGHTS) as file:
        return dict(file)


def rank_with(
    weights: dict[str, NDArray[Any]], masked: str, encoder: Encoder | None
) -> list[tuple[str, float]]:
    """Every label with its probability, the likeliest first."""
    import numpy as np

    hashes, known = np.array(features(masked), dtype=np.uint32), weights["hashes"]
    rows = np.searchsorted(known, hashes).clip(max=len(known) - 1)
    rows = rows[known[rows] == hashes]
    # MiniLM knows only English, and misleads in other languages.
    encoder = encoder if language().is_english(masked) else None
    head = "joint" if encoder else "ngram"
    scores = weights[head][rows].astype(np.float32).sum(axis=0) / np.sqrt(len(hashes))
    scores += weights[f"{head}_bias"]
    if encoder:
        scores += encoder.encode(spoken(masked)) @ weights["embedding"]
    odds = np.exp(scores - scores.max())
    ranked = zip(weights["labels"].tolist(), (odds / odds.sum()).tolist(), strict=True)
    return sorted(ranked, key=lambda pair: -pair[1])
