"""Rebuilds the classifier's weights from the corpus: `python -m core.routing.training`."""

import hashlib
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from core.matching.encoder import Encoder, load_encoder, model_files
from core.routing.classifier import WEIGHTS, features, fingerprint_of, spoken
from core.routing.clauses import Message
from core.routing.language import corpus
from core.routing.slots import column_extent
from core.routing.tokens import tokenize

Example = tuple[str, str, str]  # language, label, masked wording
# Both were chosen on held-out wordings.
_REGULARIZATION = 10  # scikit-learn's C
_EMBEDDING_SCALE = 1.5  # against the n-grams, which have unit length too
_UNCHANGED = ("help", "chatter", "card", "list", "leave", "more")
_FRONTED = re.compile(r"(wh(?:at|ich|ere|en|o)(?: \w+)?) (does|did|is|was) X (\w+)(.*)")
_OF_COLUMNS = ("upstream", "downstream", "labels", "tests", "wrong", "trust")


def examples() -> list[Example]:
    """The corpus, normalized as a question is."""
    return [(code, label, _masked(wording)) for code, label, wording in corpus()]


def fingerprint() -> str:
    """Differs from the one in the weights once they need rebuilding."""
    rows = [(label, features(text)) for _, label, text in examples()]
    return hashlib.sha256(repr(rows).encode()).hexdigest()


def _masked(wording: str) -> str:
    tokens = tokenize(wording)
    if at := [index for index, token in enumerate(tokens) if token.text == "C"]:
        start, end = column_extent(tokens, at[0], at[0] + 1)
        tokens[start:end] = [tokens[at[0]]]
    words = Message(tokens, []).plain().split()
    return " ".join(word.upper() if word in ("x", "c") else word for word in words)


def _varied(originals: Sequence[Example]) -> Iterator[tuple[str, str]]:
    """Each wording also with a pronoun, of a column, and amid small talk."""
    chance = random.Random(0)
    for code, label, text in originals:
        yield label, text
        if label in _UNCHANGED:
            continue
        if text.count("X") == 1 and label not in ("search", "column_search", "labelled"):
            pronoun = chance.choice(
                ["it", "it", "this", "that"] if code == "en" else ["itu", "ini"]
            )
            yield label, text.replace("X", pronoun)
        if label in _OF_COLUMNS and "C" not in text and "X" in text and chance.random() < 0.5:
            yield label, text.replace("X", "C in X" if code == "en" else "C di X")
        if fronted := _FRONTED.fullmatch(text):  # "what does X read from": "X reads from what"
            asked, auxiliary, verb, rest = fronted.groups()
            present = {"do": "does", "have": "has", "go": "goes"}.get(verb, f"{verb}s")
            verb = {"does": present, "did": verb}.get(auxiliary, f"{auxiliary} {verb}")
            yield label, f"X {verb}{rest} {asked}"
        if "C in X" in text:
            yield label, text.replace("C in X", "C")
        talk = [t for c, other, t in originals if c == code and other == "chatter" and "X" not in t]
        aside = chance.choice(talk)
        yield label, f"{aside} {text}" if chance.random() < 0.6 else f"{text} {aside}"


def train(originals: Iterable[Example], encoder: Encoder | None) -> dict[str, NDArray[Any]]:
    from scipy.sparse import hstack

    labels, texts = zip(*_varied(list(originals)), strict=True)
    hashed = [features(text) for text in texts]
    counts = Counter(h for row in hashed for h in row)
    vectorizer = DictVectorizer()
    grams = vectorizer.fit_transform(
        {h: len(row) ** -0.5 for h in row if counts[h] > 1} for row in hashed
    )
    size = grams.shape[1]
    weights = {"hashes": np.array(vectorizer.feature_names_, dtype=np.uint32)}
    inputs = {"ngram": grams}
    if encoder:
        embedded = _EMBEDDING_SCALE * np.array([encoder.encode(spoken(text)) for text in texts])
        inputs["joint"] = hstack([grams, embedded]).tocsr()
    for head, matrix in inputs.items():
        model = LogisticRegression(C=_REGULARIZATION, max_iter=300, class_weight="balanced")
        model.fit(matrix, labels)
        weights |= {
            "labels": model.classes_,
            head: model.coef_.T[:size].astype(np.float16),
            f"{head}_bias": model.intercept_.astype(np.float32),
            "embedding": (_EMBEDDING_SCALE * model.coef_.T[size:]).astype(np.float32),
        }
    return weights


def main() -> None:
    if not (encoder := load_encoder(model_files(may_download=True))):
        raise SystemExit("Training needs MiniLM. Check that Hugging Face's hub can be reached.")
    originals = examples()
    weights: dict[str, Any] = train(originals, encoder)
    labels = weights["labels"].tolist()
    weights["known"] = np.array([fingerprint_of(text) for _, _, text in originals], np.uint32)
    weights["known_labels"] = np.array([labels.index(row[1]) for row in originals], np.uint8)
    np.savez_compressed(WEIGHTS, fingerprint=np.array(fingerprint()), **weights)
    print(f"Trained on {len(originals):,} wordings; wrote {WEIGHTS.name}.")


if __name__ == "__main__":
    main()
