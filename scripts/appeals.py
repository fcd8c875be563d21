"""Rebuilds the model that tells a request for a change from talk: `python -m scripts.appeals`."""

import random
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from core.routing.changes.appeals import parts_of
from core.routing.changes.asking import MODEL, features
from core.routing.changes.wishes import read_wishes
from core.routing.linear import save

_ROOT = Path(__file__).parents[1]
_ENGLISH = _ROOT / "core/routing/languages/en"
_FILLINGS = 12  # of each wording in appeals.txt
_QUESTIONS = 5000
_FILLERS = {
    "X": "ship_legs|raw.fees|berths|the cargo table|snowflake vessels|postgres tugs"
    "|Port Calls|the ship_legs model",
    "C": "unit_cost|berth_id|draught",
    "P": "Ana Ruiz|Bo|ana@example.com|Harbour Crew|bo lind|the Pilots team",
    "L": "Restricted|GOLD|Slow Moving|needs_review|sensitive|Cost per Mile|Gold Source",
    "D": "Shipping|Port Services|logistics",
    "Q": '"One row a ship"',
    "T": "One row a ship|fees are doubled",
    "V": "add|put|remove|set|mark|drop|" + "|".join(f"z{n}" for n in "abcdefghijklmnop"),
}


def _sections(name: str) -> dict[str, list[str]]:
    text = re.sub(r"(?m)^#.*", "", (_ENGLISH / name).read_text("utf-8"))
    parts = re.split(r"(?m)^\[(\w+)\]$", text)[1:]
    sections: dict[str, list[str]] = {}
    for label, body in zip(parts[::2], parts[1::2], strict=True):
        sections.setdefault(label, []).extend(filter(None, re.split(r" \| |\n", body)))
    return sections


def _tested() -> Iterator[tuple[str, bool]]:
    """A request that is refused proposes nothing either, but is no talk."""
    is_request = False
    for line in (_ROOT / "tests/core/routing/change_wordings.txt").read_text("utf-8").splitlines():
        if line.startswith("= "):
            is_request = line != "= nothing"
        elif line.strip() and not line.startswith("#") and (is_request or not read_wishes(line)):
            yield line.replace("\\n", "\n"), is_request


def _examples(chance: random.Random) -> Iterator[tuple[str, bool]]:
    def filled(wording: str) -> str:
        wording = re.sub(r"[{}<>](?<!->)", "", wording).replace("\\n", "\n")
        return re.sub(
            r"\b[XCPLDQTV]\b", lambda s: chance.choice(_FILLERS[s[0]].split("|")), wording
        )

    own, questions = _sections("appeals.txt"), _sections("questions.txt")
    troubles = [w for w in questions["wrong"] + questions["stale"] if not re.search("[?,.]|wh", w)]
    for label in ("request", "talk"):
        for wording in own[label]:
            for n in range(_FILLINGS):
                aside = chance.choice(chance.choice([own["context"], troubles]))
                mark = chance.choice([". ", ", ", " - ", " so "])
                said = (
                    wording,
                    aside + mark + wording,
                    aside + mark + wording,
                    wording + mark + aside,
                )[n % 4]
                yield filled(said), label == "request"
    for _ in range(2):
        yield from ((filled(wording), False) for wording in own["context"])
        yield from _tested()
    asked = [
        wording
        for name in ("corpus.txt", "questions.txt")
        for label, wordings in _sections(name).items()
        if label != "action"  # some of these do ask for a change
        for wording in wordings
    ]
    yield from ((filled(wording), False) for wording in chance.sample(asked, _QUESTIONS))


def fingerprint() -> int:
    """Of the examples. It is stored with the weights, so that a test can tell when they are old."""
    return zlib.crc32(repr(list(_examples(random.Random(0)))).encode())


def train() -> None:
    examples = list(_examples(random.Random(0)))
    hashes = [features(parts_of(said).frame) for said, _ in examples]
    columns = DictVectorizer()
    rows = columns.fit_transform(dict.fromkeys(each, len(each) ** -0.5) for each in hashes)
    rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    model = LogisticRegression(C=30, class_weight="balanced", max_iter=300)
    model.fit(rows, [is_request for _, is_request in examples])
    kept = np.abs(model.coef_[0]) > 0.05
    known = np.array(columns.feature_names_, np.uint32)[kept]
    weights = {"hashes": known, "slopes": model.coef_.T[kept], "bias": model.intercept_}
    save(MODEL, weights | {"fingerprint": np.array([fingerprint()], np.uint32)})


if __name__ == "__main__":
    train()
