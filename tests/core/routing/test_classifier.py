import os
import subprocess
import sys
import threading

import numpy as np
import pytest

from core.matching import meanings
from core.matching.encoder import load_encoder
from core.routing import classifier, training
from core.routing.intents import CONCERNS
from core.routing.language import language

OUTSIDE = dict(os.environ)  # before each test gets a home of its own


def test_the_weights_were_built_from_this_corpus():
    with np.load(classifier.WEIGHTS) as weights:
        built_from = str(weights["fingerprint"])
    assert built_from == training.fingerprint(), "Run: python -m core.routing.training"


def test_training_learns_the_labels():
    rows = [row for row in training.examples() if row[1] in ("owner", "usage", "chatter")]
    weights = training.train(rows, encoder=None)
    assert classifier.rank_with(weights, "roughly how large is X", None)[0][0] == "usage"


def test_a_missing_or_damaged_model_is_done_without(tmp_path):
    (damaged := tmp_path / "model.onnx").write_text("not a model")
    assert load_encoder([str(damaged), str(damaged)]) is None
    assert load_encoder(None) is None


def test_warming_up_does_not_wait_for_the_download(monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(
        meanings, "model_files", lambda may_download: (may_download and release.wait()) and None
    )
    subject = classifier.Classifier()
    subject.warm_up()
    assert subject.rank("who keeps an eye on X")[0][0] == "owner"
    release.set()


def test_minilm_is_used_with_no_warming_up_once_it_is_on_disk():
    script = """
from core.routing.classifier import Classifier
from core.matching.encoder import model_files
import sys
label = Classifier().rank("X is inaccurate")[0][0]
print(bool(model_files(may_download=False)), "onnxruntime" in sys.modules, label)
"""
    printed = subprocess.check_output(
        [sys.executable, "-c", script], text=True, env=OUTSIDE
    ).split()
    if printed[0] == "False" and not OUTSIDE.get("MYCELIUM_TEST_MINILM"):
        pytest.skip("MiniLM is not on disk: run `python -m core.matching.encoder`")
    assert printed[1] == "True"
    assert printed[2] in CONCERNS


def test_only_english_goes_to_minilm():
    assert language().is_english("who can tell me about X")
    assert not language().is_english("siapa yang tahu tentang dashboard X")
