"""Rebuilds stances.npz: `python -m core.memory.statements.training`."""

import hashlib
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations, product
from pathlib import Path
from typing import Any

from core.domain.assets import Asset
from core.domain.entities import Entity
from core.matching.encoder import MISSING, Encoder, load_encoder, model_files
from core.matching.meanings import Meanings
from core.memory.statements.comparing import Comparer, Relation
from core.memory.statements.signs import signs, terms
from core.memory.statements.stances import WEIGHTS, features, words_of

_WORDINGS = Path(__file__).with_name("wordings.txt")
_PAIRS = Path(__file__).with_name("pairs.txt")
CLOSE_PAIRS = Path(__file__).with_name("close_pairs.txt")
_ASSET = "urn:li:dataset:(urn:li:dataPlatform:dbt,X,PROD)"
_LEAST_SPREAD = 0.15  # so that a rare sign cannot outweigh the rest
_COLUMNS = (
    "user_id; created_at; ship_date; net_total; is_open; status; price; country; code; score;"
    " email; name; sku; quantity; phone; city; colour; postcode; balance; title; the address"
)
_PLACINGS = ("S in X", "S in X", "X S", "in X, S")
_FILLINGS = 4  # of each wording that has an S or a V


@dataclass(frozen=True)
class _Line:
    attribute: str
    is_named: bool
    wordings: list[str]
    fillers: dict[str, list[str]]


def fingerprint() -> str:
    return hashlib.sha256(repr([*_lines(), *_pairs()]).encode()).hexdigest()


def _lines() -> Iterator[_Line]:
    text = re.sub(r"(?m)^#.*", "", _WORDINGS.read_text("utf-8"))
    for attribute, kind, body in re.findall(r"\[(.+)\] ?(\w*)\n([^[]+)", text):
        listed = {"S": _COLUMNS, **dict(re.findall(r"(?m)^([SV]) = (.+)", body))}
        fillers = {slot: each.split("; ") for slot, each in listed.items()}
        for line in re.findall(r"(?m)^(?![SV] = ).+", body):
            is_named = kind == "named" and "V" in words_of(line)
            yield _Line(attribute, is_named, line.split(" | "), fillers)


def _examples(line: _Line, chance: random.Random) -> Iterator[list[str]]:
    for wording in line.wordings:
        for _ in range(_FILLINGS if line.fillers.keys() & words_of(wording) else 1):
            words = words_of(re.sub("^S in X", chance.choice(_PLACINGS), wording))
            filled = {slot: words_of(chance.choice(each)) for slot, each in line.fillers.items()}
            yield [each for word in words for each in filled.get(word, [word])]


def labelled(path: Path) -> Iterator[tuple[str, str, bool]]:
    """Each pair with whether it clashes."""
    for line in path.read_text("utf-8").splitlines():
        if not line.startswith("#"):
            label, old, new = line.split(" | ")
            yield old, new, label == "clash"


def _pairs() -> Iterator[tuple[str, str, bool]]:
    yield from labelled(CLOSE_PAIRS)
    text, chance = re.sub(r"(?m)^#.*", "", _PAIRS.read_text("utf-8")), random.Random(0)
    sections = [section.strip().splitlines() for section in re.split(r"\[.+\]", text)[1:]]
    for section in sections:
        others = [line for each in sections if each is not section for line in each]
        for line in section:
            agreeing, opposed, fitting = (part.split(" | ") for part in re.split(" >< | ~ ", line))
            far = [chance.choice(re.split(r" (?:\||><|~) ", o)) for o in chance.sample(others, 3)]
            yield from ((*pair, True) for pair in product(agreeing, opposed))
            yield from ((*pair, False) for pair in product(agreeing, fitting + far))
            yield from ((*pair, False) for pair in permutations(agreeing, 2))


def _stances(encoder: Encoder) -> dict[str, Any]:
    from sklearn.linear_model import LogisticRegression

    lines, chance = list(_lines()), random.Random(0)
    examples = [(n, each) for n, line in enumerate(lines) for each in _examples(line, chance)]
    model = LogisticRegression(C=30, class_weight="balanced", max_iter=300)
    model.fit([features(words, encoder) for _, words in examples], [n for n, _ in examples])
    attributes = [line.attribute for line in lines]
    return {
        "stances": model.coef_.astype("float16"),
        "stances_bias": model.intercept_,
        "attributes": attributes,
        "firsts": [attributes.index(attribute) for attribute in attributes],
        "is_named": [line.is_named for line in lines],
    }


def _signs(by: Comparer) -> dict[str, Any]:
    """Learnt from the pairs that the rules leave open, since it is asked about no others."""
    import numpy as np
    from sklearn.linear_model import LogisticRegression

    pairs = [pair for pair in _pairs() if by.by_rule(*pair[:2]).relation is Relation.UNRELATED]
    rows = np.array([signs(by.sides(a)[0], by.sides(b)[0], by.meanings) for a, b, _ in pairs])
    mean, spread = rows.mean(axis=0), np.maximum(rows.std(axis=0), _LEAST_SPREAD)
    model = LogisticRegression(C=0.002, max_iter=500)
    model.fit([terms((row - mean) / spread) for row in rows], [clashes for *_, clashes in pairs])
    return {
        "signs": model.coef_[0],
        "signs_bias": model.intercept_[0],
        "mean": mean,
        "spread": spread,
    }


def train() -> None:
    import numpy as np

    if not (encoder := load_encoder(model_files(may_download=True))):
        raise SystemExit(MISSING)
    learnt = _stances(encoder)
    np.savez_compressed(WEIGHTS, **learnt)  # the signs are read with these
    by = Comparer(Asset((Entity(_ASSET, "X"),)), Meanings())
    np.savez_compressed(WEIGHTS, **learnt, **_signs(by), fingerprint=fingerprint())


if __name__ == "__main__":
    train()
