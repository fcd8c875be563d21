"""MiniLM's sentence embeddings, run with onnxruntime. Routing works without them."""

from __future__ import annotations

import logging
import os
from functools import partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"  # the one that the weights were trained on
MISSING = (
    "MiniLM is not on this machine, so unusual wordings are understood less well."
    " Fetch it (23 MB) with `python -m core.routing.encoder`; `serve` also does so."
)
_FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
_MAX_TOKENS = 64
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

    def encode(self, masked: str) -> NDArray[Any]:
        import numpy as np

        # The model knows what "the table" is, and not what "X" is.
        spoken = {"X": "the table", "C": "the column"}
        encoding = self._tokenizer.encode(" ".join(spoken.get(w, w) for w in masked.split()))
        ids = np.array([encoding.ids[: min(sum(encoding.attention_mask), _MAX_TOKENS)]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean))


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
        return Encoder(*paths) if paths else None
    except Exception as error:  # onnxruntime's errors derive from Exception itself
        log.warning("Routing goes on without MiniLM. Delete %s to fetch it again: %s", paths, error)
        return None


if __name__ == "__main__":
    raise SystemExit(0 if model_files(may_download=True) else "Hugging Face could not be reached.")
