"""A small network over MiniLM's word vectors. It gives each word a role, and the whole a label."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from core.matching.encoder import Encoder
from core.routing.language import language
from core.routing.linear import hashed

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from core.routing.linear import Weights

MAX_WORDS = 64  # the last ones
VECTOR_SIZE = 384
BLOCKS, _HEADS = 2, 4
_SPELLING_SCALE = 6  # so that rare words learn as fast as the rest
_SPOKEN = {"X": "it", "C": "column"}  # as MiniLM knows them


def pieces(word: str) -> list[int]:
    """What it is known by besides its meaning: itself, its start and its end."""
    return [hashed([piece])[0] for piece in (f"={word}", f"<{word[:5]}", f">{word[-3:]}")]


def rows_of(words: Sequence[str], known: NDArray[Any]) -> NDArray[Any]:
    """Where each word's pieces stand in the table. Row 0 is for those that it lacks."""
    import numpy as np

    hashes = np.array([*map(pieces, words)], np.uint32)
    rows = np.searchsorted(known, hashes).clip(max=len(known) - 1)
    return np.where(known[rows] == hashes, rows + 1, 0)


def vectors_of(words: Sequence[str], encoder: Encoder | None) -> Any:
    """Zeros where there is no MiniLM, and in other languages, where it misleads."""
    import numpy as np

    if not encoder or not language().is_english(" ".join(words)):
        return np.zeros((len(words), VECTOR_SIZE), np.float32)
    return _normal(np, encoder.encode_words([_SPOKEN.get(word, word) for word in words]))


def read(words: Sequence[str], encoder: Encoder | None, weights: Weights) -> tuple[Any, Any]:
    """The log-odds of each word's roles, and of the labels."""
    import numpy as np

    words = words[-MAX_WORDS:] or ["?"]
    inputs = vectors_of(words, encoder), rows_of(words, weights["pieces"]), np.ones(len(words))
    return forward(np, weights, *inputs)


def forward(
    xp: Any, weights: Weights, vectors: Any, rows: Any, is_word: Any, drop: Any = lambda x: x
) -> tuple[Any, Any]:
    """`xp` is NumPy, or JAX in training, which pads sentences and drops values at random."""

    def dense(name: str, x: Any) -> Any:
        return x @ weights[name] + weights[f"{name}_bias"]

    def attended(scores: Any) -> Any:
        scores = xp.where(is_word > 0, scores, -1e9)
        odds = xp.exp(scores - scores.max(-1, keepdims=True))
        return odds / odds.sum(-1, keepdims=True)

    size = len(vectors)
    spelled = weights["table"][rows].sum(1) * _SPELLING_SCALE
    x = dense("entry", drop(xp.concatenate([vectors, spelled], 1))) + weights["places"][:size]
    for n in range(BLOCKS):
        around = xp.pad(_normal(xp, x) * is_word[:, None], ((1, 1), (0, 0)))
        near = xp.concatenate([around[:-2], around[1:-1], around[2:]], 1)
        x = x + drop(dense(f"mix{n}", xp.maximum(dense(f"near{n}", near), 0)))
        heads = dense(f"heads{n}", _normal(xp, x)).reshape(size, 3, _HEADS, -1)
        query, key, value = heads.transpose(1, 2, 0, 3)
        seen = attended(query @ key.transpose(0, 2, 1) / key.shape[-1] ** 0.5) @ value
        x = x + drop(dense(f"far{n}", seen.transpose(1, 0, 2).reshape(size, -1)))
    x = _normal(xp, x)
    whole = (attended(dense("focus", x).T) @ x).reshape(-1)
    return dense("roles", x), dense("label", drop(whole))


def _normal(xp: Any, x: Any) -> Any:
    x = x - x.mean(-1, keepdims=True)
    return x / xp.sqrt((x * x).mean(-1, keepdims=True) + 1e-5)
