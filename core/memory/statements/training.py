"""Rebuilds stances.npz from wordings.txt: `python -m core.memory.statements.training`."""

import hashlib
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.matching.encoder import MISSING, load_encoder, model_files
from core.memory.statements.stances import ROLES, WEIGHTS, features, words_of

_WORDINGS = Path(__file__).with_name("wordings.txt")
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

    @property
    def subject(self) -> str:
        if "S" not in words_of(self.wordings[0]):
            return ""
        return "column" if any("_" in each for each in self.fillers["S"]) else "thing"


def fingerprint() -> str:
    return hashlib.sha256(repr(list(_lines())).encode()).hexdigest()


def _lines() -> Iterator[_Line]:
    text = re.sub(r"(?m)^#.*", "", _WORDINGS.read_text("utf-8"))
    for attribute, kind, body in re.findall(r"\[(.+)\] ?(\w*)\n([^[]+)", text):
        listed = {"S": _COLUMNS, **dict(re.findall(r"(?m)^([SV]) = (.+)", body))}
        fillers = {slot: each.split("; ") for slot, each in listed.items()}
        for line in re.findall(r"(?m)^(?![SV] = ).+", body):
            is_named = kind == "named" and "V" in words_of(line)
            yield _Line(attribute, is_named, line.split(" | "), fillers)


def _examples(line: _Line, chance: random.Random) -> Iterator[list[tuple[str, str]]]:
    """Each word with its role."""
    for wording in line.wordings:
        for _ in range(_FILLINGS if line.fillers.keys() & words_of(wording) else 1):
            words = words_of(re.sub("^S in X", chance.choice(_PLACINGS), wording))
            filled = {slot: words_of(chance.choice(each)) for slot, each in line.fillers.items()}
            yield [(w, word * (word in filled)) for word in words for w in filled.get(word, [word])]


def _fitted(name: str, rows: Any, labels: list[int], slack: float) -> dict[str, Any]:
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=slack, class_weight="balanced", max_iter=300).fit(rows, labels)
    return {name: model.coef_.astype("float16"), f"{name}_bias": model.intercept_}


def train() -> None:
    import numpy as np

    if not (encoder := load_encoder(model_files(may_download=True))):
        raise SystemExit(MISSING)
    lines, chance = list(_lines()), random.Random(0)
    examples = [(n, each) for n, line in enumerate(lines) for each in _examples(line, chance)]
    read = [features([word for word, _ in each], encoder) for _, each in examples]
    roles = [ROLES.index(role) for _, each in examples for _, role in each]
    np.savez_compressed(
        WEIGHTS,
        **_fitted("stances", np.array([whole for whole, _ in read]), [n for n, _ in examples], 30),
        **_fitted("roles", np.concatenate([rows for _, rows in read]), roles, 3),
        attributes=[line.attribute for line in lines],
        is_named=[line.is_named for line in lines],
        subjects=[line.subject for line in lines],
        fingerprint=fingerprint(),
    )


if __name__ == "__main__":
    train()
