"""A linear classifier over n-grams, sharper where MiniLM's sentence embedding is at hand."""

from __future__ import annotations

import atexit
import threading
import zlib
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.routing.encoder import Encoder, load_encoder, model_files
from core.routing.language import language

if TYPE_CHECKING:
    from numpy.typing import NDArray

WEIGHTS = Path(__file__).with_name("weights.npz")
_MAX_WORDS = 60
_EXIT_WAIT_SECONDS = 2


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


class Classifier:
    def __init__(self) -> None:
        self._encoder: Encoder | None = None
        self._files: list[str] | None = None  # fetched, and not yet loaded

    @cached_property
    def _weights(self) -> dict[str, NDArray[Any]]:
        import numpy as np

        with np.load(WEIGHTS) as file:
            return dict(file)

    def warm_up(self) -> None:
        """Never waits for the network: MiniLM joins in whenever it has arrived."""
        self._files = None if self._encoder else model_files(may_download=False)
        if not (self._encoder or self._files):
            # A daemon, so that a stalled download cannot hold up the bot's exit. It must not load
            # the model too: a process that ends with a thread inside onnxruntime aborts.
            download = threading.Thread(target=self._download, name="minilm", daemon=True)
            download.start()
            # OpenSSL is torn down at exit, which crashes a thread that is loading certificates.
            atexit.register(download.join, _EXIT_WAIT_SECONDS)
        self.rank("")

    def _download(self) -> None:
        self._files = model_files(may_download=True)

    def rank(self, masked: str) -> list[tuple[str, float]]:
        if files := self._files:
            self._files = None
            self._encoder = load_encoder(files)
        return rank_with(self._weights, masked, self._encoder)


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
        scores += encoder.encode(masked) @ weights["embedding"]
    odds = np.exp(scores - scores.max())
    ranked = zip(weights["labels"].tolist(), (odds / odds.sum()).tolist(), strict=True)
    return sorted(ranked, key=lambda pair: -pair[1])
