import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.matching import meanings
from core.matching.encoder import load_encoder
from core.routing import classifier, network
from core.routing.classifier import Wording
from core.routing.intents import CONCERNS
from core.routing.language import language
from core.routing.linear import log_odds, weights_of
from core.routing.spans import spans_in
from core.routing.tokens import tokenize
from core.routing.training import examples, ngrams

OUTSIDE = dict(os.environ)  # before each test gets a home of its own


def test_the_weights_were_built_from_this_corpus():
    built_from = str(weights_of("ngrams")["fingerprint"])
    assert built_from == examples.fingerprint(), "Run: python -m core.routing.training"


def test_training_learns_the_labels():
    rows = [row for row in examples.examples() if row[1] in ("owner", "usage", "chatter")]
    weights = ngrams.fit(examples.wordings(rows, []))
    odds = log_odds(weights, classifier.features(Wording.of("roughly how large is X")))
    assert weights["labels"][odds.argmax()] == "usage"


def test_padding_changes_nothing_that_the_network_reads():
    weights, words = weights_of("network"), ["where", "are", "the", "fines"]
    vectors = np.random.default_rng(0).normal(size=(6, network.VECTOR_SIZE))
    rows = network.rows_of([*words, "of", "X"], weights["pieces"])
    roles, label = network.forward(np, weights, vectors[:4], rows[:4], np.ones(4))
    padded = network.forward(np, weights, vectors, rows, np.array([1, 1, 1, 1, 0, 0]))
    assert np.allclose(padded[0][:4], roles, atol=1e-4)
    assert np.allclose(padded[1], label, atol=1e-4)


@given(
    st.text(max_size=400) | st.lists(st.sampled_from(["the", "fines", "x_y", "?"])).map(" ".join)
)
def test_spans_lie_in_order_within_any_text(text):
    tokens = tokenize(text)
    bounds = [n for span in spans_in(tokens, None) or () for n in (span.start, span.end)]
    assert [0, *bounds, len(tokens)] == sorted([0, *bounds, len(tokens)])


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
    assert subject.rank(Wording.of("who keeps an eye on X"))[0][0] == "owner"
    release.set()


def test_minilm_is_used_with_no_warming_up_once_it_is_on_disk():
    script = """
from core.routing.classifier import Classifier, Wording
from core.matching.encoder import model_files
import sys
label = Classifier().rank(Wording.of("X is inaccurate"))[0][0]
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
