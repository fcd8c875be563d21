import threading

import numpy as np
import pytest

from core.routing import classifier, training
from core.routing.encoder import load_encoder, model_files
from core.routing.intents import AGAIN, CONCERNS, nominees
from core.routing.language import language


def test_the_weights_were_built_from_this_corpus():
    with np.load(classifier.WEIGHTS) as weights:
        built_from = str(weights["fingerprint"])
    assert built_from == training.fingerprint(), "Run: python -m core.routing.training"


def test_training_learns_the_labels():
    rows = [row for row in training.examples() if row[1] in ("owner", "usage", "chatter")]
    weights = training.train(rows, encoder=None)
    assert classifier.rank_with(weights, "roughly how large is X", None)[0][0] == "usage"


def test_the_patterns_are_seldom_wrong_about_the_corpus():
    judged = [(label, nominees(text)) for _, label, text in training.examples()]
    judged = [(label, found) for label, found in judged if found and found != [AGAIN]]
    wrong = [
        x for x in judged if x[0] not in x[1] and not (x[0] in CONCERNS and CONCERNS & {*x[1]})
    ]
    assert len(judged) > 400 and len(wrong) / len(judged) < 0.02


def test_a_missing_or_damaged_model_is_done_without(tmp_path):
    (damaged := tmp_path / "model.onnx").write_text("not a model")
    assert load_encoder([str(damaged), str(damaged)]) is None
    assert load_encoder(None) is None


def test_warming_up_does_not_wait_for_the_download(monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(
        classifier, "model_files", lambda may_download: (may_download and release.wait()) and None
    )
    subject = classifier.Classifier()
    subject.warm_up()
    assert subject.rank("who keeps an eye on X")[0][0] == "owner"
    release.set()


def test_minilm_joins_in_where_this_machine_has_it():
    if not (encoder := load_encoder(model_files(may_download=False))):
        pytest.skip("MiniLM is not in Hugging Face's cache")
    with np.load(classifier.WEIGHTS) as weights:
        assert classifier.rank_with(dict(weights), "X is inaccurate", encoder)[0][0] in CONCERNS


def test_only_english_goes_to_minilm():
    assert language().is_english("who can tell me about X")
    assert not language().is_english("siapa yang tahu tentang dashboard X")
