"""MiniLM, loaded on first use and whenever it is on disk, so that every way in answers alike."""

from __future__ import annotations

import atexit
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache, cachedmethod

from core.matching.encoder import Encoder, load_encoder, model_files

if TYPE_CHECKING:
    from numpy.typing import NDArray

_EXIT_WAIT_SECONDS = 2
_VECTORS_KEPT = 20_000  # about 20 MB


class Meanings:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._encoder: Encoder | None = None
        self._has_looked = False
        self._vectors: LRUCache[int, NDArray[Any]] = LRUCache(_VECTORS_KEPT)

    @property
    def encoder(self) -> Encoder | None:
        with self._lock:
            if not self._has_looked:
                self._encoder = load_encoder(model_files(may_download=False))
                self._has_looked = True
        return self._encoder

    def warm_up(self) -> None:
        """Never waits for the network: MiniLM joins in once it has arrived."""
        if not self.encoder:
            # A daemon, so that a stalled download cannot hold up the bot's exit. It must not load
            # the model too: a process that ends with a thread inside onnxruntime aborts.
            download = threading.Thread(target=self._download, name="minilm", daemon=True)
            download.start()
            # OpenSSL is torn down at exit, which crashes a thread that is loading certificates.
            atexit.register(download.join, _EXIT_WAIT_SECONDS)

    def closeness(self, ours: Sequence[str], theirs: Sequence[str]) -> list[list[float]]:
        """A row of cosines for each of ours; all are 0 without MiniLM."""
        import numpy as np

        if not (ours and theirs and (encoder := self.encoder)):
            return [[0.0] * len(theirs) for _ in ours]
        left, right = (
            np.array([self._vector(encoder, text) for text in texts], np.float32)
            for texts in (ours, theirs)
        )
        return list((left @ right.T).tolist())

    # Kept by hash, so that none of the catalogue's text is.
    @cachedmethod(lambda self: self._vectors, lambda _, __, text: hash(text), lambda s: s._lock)
    def _vector(self, encoder: Encoder, text: str) -> NDArray[Any]:
        return encoder.encode(text).astype("float16")

    def _download(self) -> None:
        self._has_looked = not model_files(may_download=True)
