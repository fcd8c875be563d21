"""A stretch of a message, matched by the forms of `subscribing.toml` and cut by its tokens."""

from __future__ import annotations

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from rapidfuzz.distance import OSA

from core.domain.requests import Whose
from core.routing.tokens import Shape, Token

_LANGUAGES = Path(__file__).parents[1] / "languages"
_FORM = re.compile(r"\{([a-z_]+)\}")


@cache
def table(name: str) -> dict[str, list[str]]:
    """Each entry, as every language has it."""
    merged: dict[str, list[str]] = defaultdict(list)
    for path in sorted(_LANGUAGES.glob("*/subscribing.toml")):
        for key, source in tomllib.loads(path.read_text("utf-8"))[name].items():
            merged[key].append(source)
    return merged


@cache
def listed(name: str) -> frozenset[str]:
    return frozenset(" ".join(table("words")[name]).split())


@cache
def _pattern(form: str) -> re.Pattern[str]:
    """It matches whole words."""
    forms = table("forms") | table("events")
    while _FORM.search(form):
        form = _FORM.sub(lambda name: f"(?:{'|'.join(forms[name[1]])})", form)
    return re.compile(r"(?<!\S)(?:" + form.replace("\n", "") + r")(?!\S)")


def is_name(token: Token) -> bool:
    return token.shape in (Shape.IDENTIFIER, Shape.URN) and token.word not in listed("hyphened")


def _spelled(token: Token) -> Token:
    if token.word == "\n":
        return replace(token, word=".")
    if token.shape is Shape.UNFAMILIAR and len(token.word) > 4 and token.word not in listed("cues"):
        known = sorted(listed("mistyped"))
        near = [word for word in known if OSA.distance(token.word, word, score_cutoff=1) == 1]
        if near and not any(word in token.word for word in known):  # as "subscriber" has
            return replace(token, word=near[0])
    return token


def has_cue(words: Words) -> bool:
    """Most messages stop here, and pay for no pattern."""
    return any(token.word in listed("cues") for token in words.tokens)


@dataclass(frozen=True)
class Words:
    tokens: tuple[Token, ...] = ()

    @classmethod
    def of(cls, tokens: Iterable[Token]) -> Words:
        return cls(tuple(map(_spelled, tokens)))

    def __bool__(self) -> bool:
        return bool(self.tokens)

    def __getitem__(self, span: slice) -> Words:
        return Words(self.tokens[span])

    def __add__(self, other: Words) -> Words:
        return Words(self.tokens + other.tokens)

    def at(self, indexes: Iterable[int]) -> Words:
        return Words(tuple(self.tokens[index] for index in indexes))

    @cached_property
    def _masked(self) -> str:
        return " ".join("X" if is_name(token) else token.word for token in self.tokens)

    @property
    def typed(self) -> str:
        def written(token: Token) -> str:
            is_quoted = " " in token.text and token.shape is not Shape.URN
            return f'"{token.text}"' if is_quoted else token.text

        return " ".join(filter(None, map(written, self.tokens)))

    @property
    def first_name(self) -> Words:
        return Words(tuple(filter(is_name, self.tokens))[:1])

    @property
    def whose(self) -> Whose:
        if self.has("{channel}|{our}"):
            return "channel"
        return "me" if self.has("{me}|{my}") else ""

    def has(self, form: str) -> bool:
        return bool(self.spans(form))

    def spans(self, form: str) -> list[range]:
        masked = self._masked
        return [
            range(masked.count(" ", 0, found.start()), masked.count(" ", 0, found.end()) + 1)
            for found in _pattern(form).finditer(masked)
            if found[0]
        ]

    def split(self, form: str) -> tuple[Words, Words, Words] | None:
        """What stands before the first match, the match, and what follows."""
        for span in self.spans(form):
            return self[: span.start], self[span.start : span.stop], self[span.stop :]
        return None

    def before(self, form: str) -> Words:
        return parts[0] if (parts := self.split(form)) else self

    def after(self, form: str) -> Words:
        return parts[2] if (parts := self.split(form)) else self

    def without(self, form: str) -> Words:
        cut = {index for span in self.spans(form) for index in span}
        return self.at(index for index in range(len(self.tokens)) if index not in cut)
