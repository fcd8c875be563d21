"""Which stretches of a message could be names, and whether an asset answers to one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from rapidfuzz.distance import OSA

from core.domain import urns
from core.domain.assets import Asset
from core.domain.phrases import words_of as words_of
from core.domain.urns import Kind
from core.routing.language import language
from core.routing.tokens import Shape, Token

_MAX_WORDS = 7
_MAX_NAMES = 48
_MAX_NAME_CHARS = 250
_SEPARATOR = re.compile(r"[./:]+")


class Weight(IntEnum):
    """How surely some words were meant as a name."""

    WEAK = 0  # also words with which people ask, such as `usage`
    PLAIN = 1
    DELIBERATE = 2


@dataclass(frozen=True)
class Name:
    text: str
    weight: Weight = Weight.DELIBERATE
    start: int = 0  # in tokens
    end: int = 0

    def overlaps(self, other: "Name") -> bool:
        return self.start < other.end and other.start < self.end

    @cached_property
    def key(self) -> str:
        return key_of(self.text)

    @cached_property
    def segments(self) -> list[str]:
        """`db.schema.table.column`, divided."""
        parts = _SEPARATOR.split(self.text) if self.end - self.start <= 1 else []
        return [part for part in parts if part][-8:] or [self.text]

    @cached_property
    def spellings(self) -> list[str]:
        """How the catalogue might write the same name."""
        if len(self.segments) > 1:
            return [self.text, *self.segments[-3:]]
        return list(dict.fromkeys([self.text, *_joined(re.split(r"[\s_-]+", self.text))]))

    @cached_property
    def inflections(self) -> list[str]:
        """The same in the other number, or with its usual abbreviation."""
        if self.weight is Weight.WEAK or len(self.segments) > 1:
            return []
        *head, last = words = re.split(r"[\s_-]+", self.text.casefold())
        forms = [[*head, other] for other in _other_number(last)]
        swaps = language().abbreviations | {"and": "&", "&": "and"}
        if (short := [swaps.get(word, word) for word in words]) != words:
            forms.append(short)
        return list(dict.fromkeys(s for form in forms for s in _joined(form)[:2]))

    @cached_property
    def inflected_keys(self) -> frozenset[str]:
        return frozenset(map(key_of, self.inflections))


def key_of(text: str) -> str:
    """The same for `Order Items`, `order_items` and `orderItems`."""
    return re.sub(r"[\W_]+", "", text.replace("&", "and").casefold())


def names_in(tokens: Sequence[Token]) -> list[Name]:
    """Every stretch that could be one, the likeliest first."""
    names = sorted(_stretches(tokens), key=lambda name: (-name.weight, name.end - name.start))
    return names[:_MAX_NAMES]


def name_of(tokens: Sequence[Token], start: int, end: int) -> Name:
    shapes = {token.shape for token in tokens[start:end]}
    weight = Weight.PLAIN if shapes - {Shape.FAMILIAR} else Weight.WEAK
    if end - start == 1 and shapes & {Shape.IDENTIFIER, Shape.URN}:
        weight = Weight.DELIBERATE
    text = " ".join(token.text for token in tokens[start:end] if token.text)
    return Name(text.replace(" :", ":"), weight, start, end)


def _stretches(tokens: Sequence[Token]) -> Iterator[Name]:
    stop = language().stop
    for start, first in enumerate(tokens):
        if first.word in stop and first.shape is Shape.FAMILIAR:
            continue
        inner_stops = 0
        for end, last in enumerate(tokens[start : start + _MAX_WORDS], start + 1):
            if end > start + 1 and any(
                _SEPARATOR.search(t.text) for t in (first, last) if t.shape is Shape.IDENTIFIER
            ):
                break  # a qualified name is complete by itself
            if last.shape is Shape.URN or (last.shape is Shape.MARK and last.word not in "-–—:"):
                break
            if last.shape is Shape.MARK or (last.word in stop and last.shape is Shape.FAMILIAR):
                inner_stops += 1
                if inner_stops > 2 or end == start + 1:
                    break
            elif (name := name_of(tokens, start, end)).key and len(name.text) <= _MAX_NAME_CHARS:
                yield name


def _joined(words: Sequence[str]) -> list[str]:
    return [glue.join(words) for glue in (("_", " ", "-", "") if len(words) <= 4 else "_ -")]


def _other_number(word: str) -> list[str]:
    if len(word) < 3 or not word.isalpha():
        return []
    if word.endswith("ies"):
        return [word[:-3] + "y"]
    if word.endswith(("ss", "x", "ch", "us")):
        return [word + "es"]
    if word.endswith("s"):
        return [word[:-2] if word.endswith(("sses", "xes", "ches")) else word[:-1]]
    return [word[:-1] + "ies" if re.search("[^aeiou]y$", word) else word + "s"]


def titles_of(asset: Asset) -> set[str]:
    """Everything that it is called, without any qualifier."""
    titles = {twin.name for twin in asset.twins} | {asset.dbt.name if asset.dbt else ""}
    if asset.kind in (Kind.DATASET, Kind.JOB, Kind.FLOW, Kind.TERM, Kind.TAG):
        titles |= {_SEPARATOR.split(urns.id_of(urn))[-1] for urn in asset.urns}
    if asset.kind in (Kind.USER, Kind.GROUP):
        titles |= {asset.main.email, asset.main.email.partition("@")[0], urns.id_of(asset.urn)}
    return titles - {""}


def title_of(asset: Asset) -> str:
    """Its name, without the path that some connectors put in front of a table's."""
    return (
        _SEPARATOR.split(asset.name)[-1]
        if asset.kind is Kind.DATASET and " " not in asset.name
        else asset.name
    )


def places_of(asset: Asset) -> set[str]:
    """The keys of its platform, database, schema, pipeline and so on."""
    places: list[str] = []
    for twin in asset.twins:
        places += [twin.platform, urns.env_of(twin.urn), twin.parent.name if twin.parent else ""]
        for path in (urns.id_of(twin.urn), twin.qualified_name):
            places += _SEPARATOR.split(path)[:-1]
        if twin.kind is Kind.JOB:
            places += _SEPARATOR.split(urns.id_of(urns.key_of(twin.urn)[0]))
    return set(map(key_of, places)) - {""}


def qualified_match(name: Name, asset: Asset, keys: set[str]) -> str | None:
    """For a dotted name: the column that follows the asset's name, or "". None if it is another."""
    segments = name.segments
    for index in reversed(range(len(segments))):
        column = ".".join(segments[index + 1 :])
        if key_of(segments[index]) not in keys or (column and asset.kind is not Kind.DATASET):
            continue
        if set(map(key_of, segments[:index])) <= places_of(asset):
            return column
    return None


def is_typo(typed: str, title: str) -> bool:
    """A slip of the fingers. Another number, or a word more or less, is another name."""
    ours, theirs = words_of(typed), words_of(title)
    if re.findall(r"\d+", typed) != re.findall(r"\d+", title) or len(key_of(typed)) < 4:
        return False
    if len(ours) != len(theirs):
        is_nested = set(ours) <= set(theirs) or set(theirs) <= set(ours)
        return not is_nested and OSA.distance(key_of(typed), key_of(title)) <= 1
    slips = [(a, b) for a, b in zip(ours, theirs, strict=True) if a != b]
    return len(slips) <= 2 and all(_is_slip(a, b) for a, b in slips)


def _is_slip(typed: str, word: str) -> bool:
    if max(len(typed), len(word)) <= 3:  # `fct` for `dim`, or `eu` for `us`, is no slip
        return len(word) == 3 and (
            sorted(typed) == sorted(word) or OSA.distance(typed, word) == 1 < len(typed) < 3
        )
    return OSA.distance(typed, word) <= (2 if len(word) >= 8 and typed[0] == word[0] else 1)
