"""Which stretches of a message could be names, and whether an asset answers to one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property, lru_cache

from rapidfuzz.distance import OSA

from core.domain import urns
from core.domain.assets import Asset
from core.domain.phrases import MARKS
from core.domain.phrases import words_of as words_of
from core.domain.urns import Kind
from core.routing.language import language
from core.routing.tokens import Shape, Token

_MAX_WORDS = 7
_MAX_NAMES = 48
_MAX_NAME_CHARS = 250
_MAX_SEGMENTS = 12
_SEPARATOR = re.compile(r"[./:]+")
_NOT_LETTERS = re.compile(rf"[^\w{MARKS}]|_")
_SHARD = re.compile(r"(?:[_$](?:19|20)\d{6,8}|_\d*\*|_)(?=$|\.)")
# Each ending with its singular or plural. The first that fits is taken.
_OTHER_NUMBER = {"ies": "y", "sses": "ss", "xes": "x", "ches": "ch", "ss": "sses", "us": "uses"}
_OTHER_NUMBER |= {"s": "", "x": "xes", "ch": "ches", "ay": "ays", "ey": "eys", "y": "ies", "": "s"}
_SCHEMES = {"s3a": "s3", "s3n": "s3", "gs": "gcs"}  # those that are not their platform's id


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
        """`db.schema.table.column`, divided. A path's scheme becomes its platform."""
        if self.end - self.start > 1 and not _SEPARATOR.search(self.text.partition(" ")[0][:-1]):
            return [self.text]
        parts = [part for part in _SEPARATOR.split(self.text) if part][:_MAX_SEGMENTS]
        if "://" in self.text and parts:
            parts[0] = _SCHEMES.get(parts[0], parts[0])
        return parts or [self.text]

    @cached_property
    def paths(self) -> list[str]:
        """How its dataset's id might end, since columns or partitions may follow that."""
        text = self.text.rpartition("://")[2].replace(":", ".")
        cuts = [cut.start() for cut in _SEPARATOR.finditer(text)][1:_MAX_SEGMENTS]
        wholes = [text, text.replace(" ", "_"), ".".join(self.segments)]
        if (last := self.segments[-1]).startswith("v") and last[1:].isdigit():  # dbt's `model.v2`
            wholes.append("_".join(self.segments[-2:]))
        return wholes + [text[:cut] for cut in reversed(cuts)]

    @cached_property
    def unsharded(self) -> "Name | None":
        """`logs` for `logs_20260131` and `logs_*`: DataHub holds BigQuery's shards as one table."""
        text = _SHARD.sub("", self.text)
        return replace(self, text=text) if text and text != self.text else None

    @cached_property
    def spellings(self) -> list[str]:
        """How the catalogue might write the same name."""
        if len(self.segments) > 1:
            return [self.text, *self.segments[-3:]]
        return list(dict.fromkeys([self.text, *_joined(_parts(self.text))]))

    @cached_property
    def inflections(self) -> list[str]:
        """The same in the other number, or with its usual abbreviation."""
        if self.weight is Weight.WEAK or len(self.segments) > 1:
            return []
        *head, last = words = _parts(self.text.casefold())
        forms = [[*head, other] for other in _other_number(last)]
        swaps = language().abbreviations | {"and": "&", "&": "and"}
        if (short := [swaps.get(word, word) for word in words]) != words:
            forms.append(short)
        return list(dict.fromkeys(s for form in forms for s in _joined(form)[:2]))


@lru_cache(maxsize=2048)
def key_of(text: str) -> str:
    """The same for `Order Items`, `order_items` and `orderItems`."""
    return _NOT_LETTERS.sub("", text.replace("&", "and").casefold())


def names_in(tokens: Sequence[Token]) -> list[Name]:
    """Every stretch that could be one, the likeliest first."""
    names = sorted(_stretches(tokens), key=lambda name: (-name.weight, name.end - name.start))
    return names[:_MAX_NAMES]


def name_of(tokens: Sequence[Token], start: int, end: int) -> Name:
    unusual = [token.shape for token in tokens[start:end] if token.shape is not Shape.FAMILIAR]
    weight = Weight.PLAIN if unusual else Weight.WEAK
    if end - start == 1 and unusual and unusual[0] in (Shape.IDENTIFIER, Shape.URN):
        weight = Weight.DELIBERATE
    typed = [token for token in tokens[start:end] if token.text]
    is_bracketed = not sum([bool(t.opening) - bool(t.closing) for t in typed])
    keeps_brackets = is_bracketed and typed and not typed[0].opening  # `Sales (by region)`
    text = " ".join([t.opening + t.text + t.closing if keeps_brackets else t.text for t in typed])
    return Name(text.replace(" :", ":"), weight, start, end)


def _stretches(tokens: Sequence[Token]) -> Iterator[Name]:
    stop = language().stop
    for start, first in enumerate(tokens):
        if first.word in stop and first.shape is Shape.FAMILIAR:
            continue
        inner_stops = 0
        for end, last in enumerate(tokens[start : start + _MAX_WORDS], start + 1):
            is_qualified = any(
                _SEPARATOR.search(t.text) for t in (first, last) if t.shape is Shape.IDENTIFIER
            )
            is_suffix = last.is_version or (last.opening and last.closing)
            if end > start + 1 and is_qualified and not is_suffix:
                break  # a qualified name is complete by itself
            if last.shape is Shape.URN or (last.shape is Shape.MARK and last.word not in "-–—:"):
                break
            is_stop = last.word in stop and last.shape is Shape.FAMILIAR and not last.closing
            if last.shape is Shape.MARK or is_stop:
                inner_stops += 1
                if inner_stops > 2 or end == start + 1:
                    break
            elif (name := name_of(tokens, start, end)).key and len(name.text) <= _MAX_NAME_CHARS:
                yield name


def _parts(text: str) -> list[str]:
    return text.translate(str.maketrans("_-()[]", "      ")).split() or [text]


def _joined(words: Sequence[str]) -> list[str]:
    return [glue.join(words) for glue in (("_", " ", "-", "") if len(words) <= 4 else "_ -")]


def _other_number(word: str) -> list[str]:
    if len(word) < 3 or not word.isalpha():
        return []
    ending = next(ending for ending in _OTHER_NUMBER if word.endswith(ending))
    return [word.removesuffix(ending) + _OTHER_NUMBER[ending]]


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
    is_path = asset.kind is Kind.DATASET and " " not in asset.name
    return _SEPARATOR.split(asset.name)[-1] if is_path else asset.name


def short_keys(asset: Asset) -> set[str]:
    """`orders` and `stg_orders` for `stg_shop__orders`, as dbt's packages name their models."""
    prefix, _, rest = title_of(asset).partition("__")
    return {key_of(rest), key_of(prefix.partition("_")[0] + rest)} if rest else set()


def places_of(asset: Asset) -> set[str]:
    """The keys of its platform, database, schema, pipeline and so on."""
    places: list[str] = []
    for twin in asset.twins:
        places += [twin.platform, urns.env_of(twin.urn), twin.parent.name if twin.parent else ""]
        for path in (urns.id_of(twin.urn), twin.qualified_name):
            places += _SEPARATOR.split(path)[:-1]
        if twin.dbt and twin.dbt.type == "source":  # its name in dbt need not be its schema's
            places += twin.dbt.id.split(".")[2:-1]
        if twin.kind is Kind.JOB:
            places += _SEPARATOR.split(urns.id_of(urns.key_of(twin.urn)[0]))
    return set(map(key_of, places)) - {""}


def divisions(name: Name) -> Iterator[tuple[set[str], str, str]]:
    """Each way to read it as (keys of places, title, the rest), the shortest rest first.

    A title may itself hold dots, as those of topics, files and tasks in a group do.
    """
    segments = name.segments
    for end in range(len(segments), 0, -1):
        for start in reversed(range(end)):
            title, rest = ".".join(segments[start:end]), ".".join(segments[end:])
            yield set(map(key_of, segments[:start])), title, rest


def is_typo(typed: str, title: str) -> bool:
    """A slip of the fingers. Another number, or a word more or less, is another name."""
    ours, theirs = words_of(typed), words_of(title)
    if [*filter(str.isdigit, ours)] != [*filter(str.isdigit, theirs)] or len(key_of(typed)) < 4:
        return False
    if len(ours) != len(theirs):
        is_nested = set(ours) <= set(theirs) or set(theirs) <= set(ours)
        return not is_nested and OSA.distance(key_of(typed), key_of(title)) <= 1
    slips = [(a, b) for a, b in zip(ours, theirs, strict=True) if a != b]
    return len(slips) <= 2 and all(_is_slip(a, b) for a, b in slips)


def _is_slip(typed: str, word: str) -> bool:
    if max(len(typed), len(word)) <= 3:  # `fct` for `dim`, or `eu` for `us`, is no slip
        lacks_a_letter = len(typed) == 2 and OSA.distance(typed, word) == 1
        return len(word) == 3 and (lacks_a_letter or sorted(typed) == sorted(word))
    return OSA.distance(typed, word) <= (2 if len(word) >= 8 and typed[0] == word[0] else 1)
