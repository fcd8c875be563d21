"""Compares two sentences about one asset by rule: what each says, and the values it gives."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto

from core.catalog.assets import Asset
from core.catalog.urns import id_of, platform_of

_FILLER = frozenset(
    [
        "a",
        "an",
        "the",
        "it",
        "its",
        "this",
        "that",
        "is",
        "are",
        "was",
        "were",
        "be",
        "been",
        "being",
        "gets",
        "get",
        "got",
        "has",
        "have",
        "had",
        "do",
        "does",
        "did",
        "will",
        "at",
        "on",
        "in",
        "of",
        "to",
        "for",
        "by",
        "from",
        "and",
        "each",
        "every",
        "per",
        "about",
        "around",
        "approximately",
        "roughly",
        "always",
        "usually",
        "normally",
        "currently",
        "actually",
        "now",
        "really",
        "just",
        "also",
        "table",
        "dataset",
        "model",
        "view",
        "asset",
        "please",
        "fyi",
        "s",
        "o",
        "clock",
    ]
)
_NEGATIONS = frozenset({"not", "no", "never", "without", "nobody", "none", "neither"})
# Words for one thing, by their stem.
_SYNONYMS = {
    **dict.fromkeys(["rebuilt", "rebuild", "built", "build", "refresh", "reload"], "load"),
    **dict.fromkeys(["updat", "run", "ran"], "load"),
    **dict.fromkeys(["kept", "retain", "retention"], "keep"),
    **dict.fromkeys(["includ", "hold"], "contain"),
}
_OPPOSITES = {"exclud": "contain", "unsaf": "saf", "unreliabl": "reliabl", "unus": "us"}
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800, "mo": 2592000, "y": 31536000}
_SCALES = {
    "k": 10**3,
    "thousand": 10**3,
    "m": 10**6,
    "million": 10**6,
    "b": 10**9,
    "billion": 10**9,
}
_SPELLED = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
]
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\b(?:can't|cannot|won't|no longer)\b|n't\b", " not"),
        (r"\b(?:noon|midday)\b", "12:00"),
        (r"\bmidnight\b", "00:00"),
        (r"\bhourly\b", "every 1 hour"),
        (r"\b(?:daily|nightly|(?:every|each) (?:night|morning))\b", "every 1 day"),
        (r"\bweekly\b", "every 1 week"),
        (r"\bmonthly\b", "every 1 month"),
        (r"\b(?:every|each|once an?) (?=(?:minute|hour|day|week|month|year)\b)", "every 1 "),
        (r"\bat (\d{1,2})\.(\d\d)\b", r"at \1:\2"),
        (r"\bgmt\b", "utc"),
    ]
]
_NUMBER = r"(?<![\w.])(\d{1,18}(?:,\d{3}){0,6}(?:\.\d{1,9})?)"
_CLOCK = re.compile(r"(?<![\w:])(\d{1,2})(?::(\d\d)(?::\d\d)?|(?= ?[ap]\.?m\b))(?: ?([ap])\.?m\b)?")
_DATE = re.compile(r"\b(\d{4})[-/](\d\d?)[-/](\d\d?)\b")
_SPAN = re.compile(
    rf"(every )?{_NUMBER}[ -]?(mo(?=nths?\b)"
    r"|(?=(?:sec(?:ond)?|min(?:ute)?|h(?:ou)?r|day|week|year)s?\b|[hd]\b)\w)\w*"
)
_AMOUNT = re.compile(rf"{_NUMBER}(?: ?({'|'.join(_SCALES)}))?\b")
_WEEKDAY = re.compile(r"\b(mon|tues|wednes|thurs|fri|satur|sun|week)days?\b|\b(weekend)s?\b")
_ZONE = re.compile(r"\b(utc|[ecmp][sd]t|ces?t|bst|ist|jst)\b")
_OWNER = [
    re.compile(pattern)
    for pattern in [
        r"\b(?:(?:owned|maintained) by|belongs? to|owners?(?: (?:of|for))? *(?:is|are|:))"
        r" (?P<who>.+)",
        r"^(?P<who>.+?) (?:owns?|maintains?|(?:is|are) (?:not )?(?:the |an |its )?owners?)\b.*",
    ]
]


class Relation(Enum):
    UNRELATED = auto()
    SAME = auto()  # or says less
    EXTENDS = auto()  # says the same and more
    CLASHES = auto()


@dataclass(frozen=True)
class Statement:
    words: frozenset[str]  # stems, without the asset's name, filler, negation or values
    values: Mapping[str, tuple[str, ...]]  # by sort: time, number, owner and so on
    negated: bool


def read_statement(text: str, asset: Asset) -> Statement:
    text = _without_name(_plain(text), asset)
    text = re.sub(rf"\b({'|'.join(_SPELLED)})\b", lambda m: str(_SPELLED.index(m[0])), text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    negations = sum(word in _NEGATIONS for word in re.findall(r"\w+", text))
    values: dict[str, tuple[str, ...]] = {}
    for pattern in _OWNER:
        if (match := pattern.search(text)) and (who := name_words(match["who"])):
            values["owner"] = tuple(sorted(who))
            text = f"{text[: match.start()]} own"
            break
    text = _take_values(text, values)
    stems = [_stem(word) for word in re.findall(r"\w+", text) if word not in _FILLER | _NEGATIONS]
    negations += sum(stem in _OPPOSITES for stem in stems)
    words = frozenset(_OPPOSITES.get(stem) or _SYNONYMS.get(stem, stem) for stem in stems)
    return Statement(words, values, negations % 2 == 1)


def compare(new: Statement, old: Statement) -> tuple[Relation, str]:
    """How the new one stands to the old, and for a clash, why."""
    if new.words != old.words:
        # Extra words may narrow a statement ("on staging", "for refunds"), so they never clash.
        says_more = old.words and old.words < new.words and new.negated == old.negated
        keeps_values = all(new.values.get(sort) == held for sort, held in old.values.items())
        return (Relation.EXTENDS if says_more and keeps_values else Relation.UNRELATED), ""
    shared = new.values.keys() & old.values.keys()
    different = sorted(s for s in shared if not _agree(s, new.values[s], old.values[s]))
    if new.negated != old.negated:
        denial, claim = (new, old) if new.negated else (old, new)
        if not different and denial.values.keys() <= claim.values.keys():
            return Relation.CLASHES, "one denies the other"
        return Relation.UNRELATED, ""
    if different:
        # Two times on different days, or in different zones, can both be right.
        is_qualified = bool({"day", "time zone"} & set(different)) and "time" in different
        if new.negated or is_qualified:
            return Relation.UNRELATED, ""
        return Relation.CLASHES, f"they give a different {different[0]}"
    if new.values.keys() <= old.values.keys():
        return Relation.SAME, ""
    return (Relation.EXTENDS if old.values.keys() < new.values.keys() else Relation.UNRELATED), ""


def name_words(name: str) -> frozenset[str]:
    """`@Ada.Lovelace`, `Ada Lovelace` and her email address give the same words."""
    name = re.split(r"[,;(]| (?:since|because|but|as of)\b", _plain(name))[0]
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=\w)@[\w.-]+", "", name))
    return frozenset(words) - _FILLER - _NEGATIONS - {"team", "group"}


def _agree(sort: str, ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    if sort == "owner":  # a first name stands for the whole
        return set(ours) <= set(theirs) or set(theirs) <= set(ours)
    return ours == theirs


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return " ".join(re.sub(r"[`*\"“”]", "", text).split())


def _without_name(text: str, asset: Asset) -> str:
    names = {n for twin in asset.twins for n in (twin.urn, twin.name, id_of(twin.urn)) if n}
    names |= {name.replace("_", " ") for name in names}
    platforms = "|".join(re.escape(platform_of(urn).casefold()) for urn in asset.urns)
    spelled = "|".join(re.escape(_plain(name)) for name in sorted(names, key=len, reverse=True))
    name = rf"(?:[\w-]+\.)*(?:{spelled})"
    pattern = rf"(?<![\w.])(?:(?:{platforms}) )?{name}(?: (?:in|on) (?:{platforms}))?(?!\w)"
    return " ".join(re.sub(pattern, " ", text).split())


def _take_values(text: str, values: dict[str, tuple[str, ...]]) -> str:
    def keep(sort: str, value: object) -> str:
        values[sort] = (*values.get(sort, ()), str(value))
        return " "

    def amount(digits: str, scale: int) -> str:
        return f"{(Decimal(digits.replace(',', '')) * scale).normalize():f}"

    def clock(match: re.Match[str]) -> str:
        hour = int(match[1]) % 12 + 12 * (match[3] == "p") if match[3] else int(match[1])
        return keep("time", f"{hour:02}:{match[2] or '00'}")

    text = _DATE.sub(lambda m: keep("date", tuple(map(int, m.groups()))), text)
    text = _CLOCK.sub(clock, text)
    text = _SPAN.sub(
        lambda m: keep("frequency" if m[1] else "duration", amount(m[2], _SECONDS[m[3]])), text
    )
    text = _AMOUNT.sub(lambda m: keep("number", amount(m[1], _SCALES.get(m[2], 1))), text)
    text = _WEEKDAY.sub(lambda m: keep("day", m[1] or m[2]), text)
    text = _ZONE.sub(lambda m: keep("time zone", m[1]), text)
    for unordered in values.keys() & {"time", "day"}:
        values[unordered] = tuple(sorted(set(values[unordered])))
    return text


def _stem(word: str) -> str:
    if "_" in word or len(word) <= 3:  # a column's name is taken as it is
        return word
    return re.sub(r"(?:ing|ed|(?<!s)s)$", "", word).removesuffix("e")
