"""MiniLM's sentence embeddings, run with onnxruntime. Everything works without them."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from functools import cache, partial
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"  # the one that the weights were trained on
MISSING = (
    "MiniLM is not on this machine, so unusual wordings are understood less well."
    " Fetch it (23 MB) with `python -m core.matching.encoder`; `serve` also does so."
)
_FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
_MAX_TOKENS = 64
_MAX_PIECES = 4  # of one word
log = logging.getLogger(__name__)

# Both libraries report usage to their makers unless this is set before they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


class Encoder:
    def __init__(self, model_path: str, tokenizer_path: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        self._session = onnxruntime.InferenceSession(model_path, options)
        self._tokenizer = Tokenizer.from_file(tokenizer_path).compile()

    def encode(self, text: str) -> NDArray[Any]:
        import numpy as np

        mean = self._run(self._pieces(text)[:_MAX_TOKENS]).mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean))

    def encode_words(self, words: Sequence[str]) -> NDArray[Any]:
        """A row for each word, as it is meant in this sentence."""
        import numpy as np

        first, *_, last = self._pieces("")
        pieces = [self._pieces(word)[1:-1][:_MAX_PIECES] or [last] for word in words]
        rows = self._run([first, *chain.from_iterable(pieces), last])
        ends = accumulate(map(len, pieces), initial=1)
        return np.array([rows[start:end].mean(axis=0) for start, end in pairwise(ends)])

    def knows(self, word: str) -> bool:
        """Whether it is whole in the model's vocabulary, as common English words are."""
        return len(self._pieces(word)) == len(self._pieces("")) + 1

    def _pieces(self, text: str) -> list[int]:
        encoding = self._tokenizer.encode(text)
        return list(encoding.ids[: sum(encoding.attention_mask)])

    def _run(self, pieces: list[int]) -> NDArray[Any]:
        """One text at a time: in a batch, the quantized model's results depend on the others."""
        import numpy as np

        ids = np.array([pieces], np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        return np.asarray(self._session.run(None, inputs)[0][0])


_loaded = cache(Encoder)  # one for the process, however many assistants it opens


def model_files(may_download: bool) -> list[str] | None:
    """From the hub's cache on this machine, or else from the hub. None where that fails."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = [try_to_load_from_cache(_REPOSITORY, name, revision=_REVISION) for name in _FILES]
    if len(paths := [path for path in cached if isinstance(path, str)]) == len(_FILES):
        return paths
    try:
        fetch = partial(hf_hub_download, _REPOSITORY, revision=_REVISION)
        return [str(fetch(name)) for name in _FILES] if may_download else None
    except Exception as error:  # the hub's errors and its HTTP client's share no base class
        log.info("Routing goes on without MiniLM, which could not be fetched: %s", error)
        return None


def load_encoder(paths: list[str] | None) -> Encoder | None:
    try:
        return _loaded(*paths) if paths else None
    except Exception as error:  # onnxruntime's errors derive from Exception itself
        log.warning("Routing goes on without MiniLM. Delete %s to fetch it again: %s", paths, error)
        return None


if __name__ == "__main__":
    raise SystemExit(0 if model_files(may_download=True) else "Hugging Face could not be reached.")
