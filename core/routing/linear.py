"""Hashed features, a linear model over them, and the files that hold any model's weights."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

Weights = dict[str, Any]  # NumPy's arrays, which are imported only once they are needed
_UNIT = "_unit"
_SLOPES = "slopes"  # large, and read a few rows at a time, so it stays in bytes


def hashed(grams: Iterable[str]) -> list[int]:
    return sorted({zlib.crc32(gram.encode()) for gram in grams})


def log_odds(weights: Weights, hashes: list[int]) -> Any:
    import numpy as np

    known = weights["hashes"]
    rows = np.searchsorted(known, np.array(hashes, np.uint32)).clip(max=len(known) - 1)
    rows = rows[known[rows] == hashes]
    slopes = weights[_SLOPES][rows] * weights.get(_SLOPES + _UNIT, 1)
    return slopes.sum(axis=0) / np.sqrt(len(hashes)) + weights["bias"]


def chances(scores: Any) -> Any:
    import numpy as np

    odds = np.exp(scores - scores.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


def _path_of(model: str) -> Path:
    return Path(__file__).with_name("weights") / f"{model}.npz"


def save(model: str, weights: Weights) -> None:
    """A byte for each value of a matrix keeps the file small."""
    import numpy as np

    stored = dict(weights)
    for name, values in weights.items():
        if values.ndim == 2:
            unit = stored[name + _UNIT] = np.float32(np.abs(values).max() / 127)
            stored[name] = np.rint(values / unit).astype(np.int8)
    np.savez_compressed(_path_of(model), **stored)


@cache
def weights_of(model: str) -> Weights:
    import numpy as np

    with np.load(_path_of(model)) as file:
        scaled = {n for n in file if n + _UNIT in file} - {_SLOPES}
        return {n: file[n] * file[n + _UNIT] if n in scaled else file[n] for n in file}
