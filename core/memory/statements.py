"""Compares two sentences about one asset by rule: what each says, and the values it gives."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto

from core.domain.assets import Asset
from core.domain.urns import id_of, platform_of

_FILLER_TEXT = (
    "a an the it its this that is are was were be been being gets get got has have had do does did"
    " will at on in of to for by from and each every per about around approximately roughly"
    " always usually normally currently actually now really just also table dataset model view"
    " asset please fyi s o clock"
)
_FILLER = frozenset(_FILLER_TEXT.split())
_NEGATIONS = frozenset({"not", "no", "never", "without", "nobody", "none", "neither", "tidak"})
# Words for one thing, by their stem.
_SYNONYMS = {
    **dict.fromkeys(["rebuilt", "rebuild", "built", "build", "refresh", "reload"], "load"),
    **dict.fromkeys(["updat", "run", "ran"], "load"),
    **dict.fromkeys(["kept", "retain", "retention"], "keep"),
    **dict.fromkeys(["includ", "hold"], "contain"),
}
_OPPOSITES = {"exclud": "contain", "unsaf": "saf", "unreliabl": "reliabl", "unus": "us"}
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800, "mo": 2592000, "y": 31536000}
_SCALES = {"k": 3, "thousand": 3, "m": 6, "million": 6, "b": 9, "billion": 9}  # powers of ten
_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELLED = {word: number for number, word in enumerate([*_UNITS.split(), "fifteen"])} | {
    word: 10 * number for number, word in enumerate(_TENS.split(), 2)
}
_SPELLED_NUMBER = re.compile(r"\b({0})(?:[ -]({0}))?\b".format("|".join(_SPELLED)))
# A reason or a means adds to a statement without narrowing it.
_ASIDE = re.compile(
    r"\b(?:because|so that|due to)\b.*"
    r"|(?<!owned )(?<!maintained )\b(?:by|via|using) (?:the )?[a-z]\w*"
)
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
        (r"\bby hand\b", "manually"),
        (r"\b(?:bukan|tak)\b", "tidak"),
        (r"\butc time\b", "utc"),
        (r"\bmaintained by (?=(?:an? |the )?(?:\w+ ){0,3}(?:script|job|dag)\b)", "loaded by "),
        (r"\bprimary key is\b", "keyed on"),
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
_ZONE = re.compile(r"\b(utc|[ecmp][sd]t|ces?t|bst|ist|jst|wib|local time)\b")
_MEASURES_TEXT = (
    "euro/eur/€ dollar/usd/$ pound/gbp/£ rupiah/idr yen/jpy rupee/inr cent percent mile gram"
    " kilometre/kilometer/km metre/meter kilogram/kg celsius fahrenheit millisecond/ms second"
    " minute hour day byte kilobyte/kb megabyte/mb gigabyte/gb"
)
_MEASURES = {word: words for words in _MEASURES_TEXT.split() for word in words.split("/")}
_MEASURE = rf"({'|'.join(map(re.escape, _MEASURES))})s?(?!\w)"
# A value is in one unit, whereas a shop may accept payments in several.
_IN_UNIT = re.compile(
    r"\b(?:is|are|stored|given|measured|expressed|recorded)(?: not| always| all| now)*"
    rf"(?: stored| given| measured| expressed| recorded)? in (?:us )?{_MEASURE}(?: (cent)s?\b)?"
)
_KEYED = re.compile(r"\b(partitioned|clustered|sorted|keyed) (?:by|on) (\w+(?:(?:, | and )\w+)*)")
# Stems of what can happen on more than one day.
_EVENTS = frozenset({"down", "fail", "lat", "brok", "broken", "backfill", "outag", "stal", "empty"})
_CONTACT = re.compile(r"\b(contact|steward|on.?call)(?: (?:of|for))? *(?:is|are|:) (?P<who>.+)")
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
    stems: tuple[str, ...]  # without the asset's name, filler, negation, values or asides
    values: Mapping[str, tuple[str, ...]]  # by sort: time, number, owner and so on
    negated: bool
    asides: frozenset[str]

    @property
    def words(self) -> frozenset[str]:
        return frozenset(self.stems)


def read_statement(text: str, asset: Asset) -> Statement:
    text = _without_name(_plain(text), asset)
    text = _SPELLED_NUMBER.sub(lambda m: str(sum(_SPELLED.get(w, 0) for w in m.groups())), text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    values: dict[str, tuple[str, ...]] = {}
    negations = _negations(_ASIDE.sub(" ", text))
    text = _take_choices(text, values)
    asides = frozenset(re.findall(r"\w+", " ".join(_ASIDE.findall(text)))) - _FILLER
    text = _ASIDE.sub(" ", text)
    text = _take_values(_take_person(text, values), values)
    stems = [_stem(word) for word in re.findall(r"\w+", text) if word not in _FILLER | _NEGATIONS]
    negations += sum(stem in _OPPOSITES for stem in stems)
    words = tuple(_OPPOSITES.get(stem) or _SYNONYMS.get(stem, stem) for stem in stems)
    return Statement(words, values, negations % 2 == 1, asides)


def _negations(text: str) -> int:
    return sum(word in _NEGATIONS for word in re.findall(r"\w+", text))


def compare(new: Statement, old: Statement) -> tuple[Relation, str]:
    """How the new one stands to the old, and for a clash, why."""
    if reason := _clash(new, old):
        return Relation.CLASHES, reason
    if new.stems == old.stems and _covers(old, new):
        return Relation.SAME, ""
    # Extra words may narrow a statement ("in staging"), so only an aside or a value extends one.
    if new.stems == old.stems and _covers(new, old):
        return Relation.EXTENDS, ""
    return Relation.UNRELATED, ""


def _clash(one: Statement, other: Statement) -> str:
    if one.words != other.words or (one.negated and other.negated):
        return ""
    shared = one.values.keys() & other.values.keys()
    different = sorted(s for s in shared if not _agree(s, one.values[s], other.values[s]))
    if one.negated or other.negated:
        denial, claim = (one, other) if one.negated else (other, one)
        is_covered = denial.values.keys() <= claim.values.keys() and denial.asides <= claim.asides
        return "one denies the other" if is_covered and not different else ""
    # Two times on different days, or in different zones, can both be right.
    if not different or ("time" in different and {"day", "time zone"} & set(different)):
        return ""
    if "date" in different and one.words & _EVENTS:
        return ""
    return f"they give a different {different[0]}"


def _covers(fuller: Statement, other: Statement) -> bool:
    """Whether it says all that the other does. A denial says more the less it is qualified."""
    if fuller.negated or other.negated:
        return fuller == other
    held = fuller.values
    agrees = all(sort in held and _agree(sort, held[sort], v) for sort, v in other.values.items())
    return agrees and fuller.asides >= other.asides


def name_words(name: str) -> frozenset[str]:
    """`@Ada.Lovelace`, `Ada Lovelace` and her email address give the same words."""
    name = re.split(r"[,;(]| (?:since|because|but|as of)\b", _plain(name))[0]
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=\w)@[\w.-]+", "", name))
    return frozenset(words) - _FILLER - _NEGATIONS - {"team", "group"}


def _agree(sort: str, ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    if sort in ("owner", "person"):  # a first name stands for the whole
        return set(ours) <= set(theirs) or set(theirs) <= set(ours)
    if sort == "unit" and ("cent",) in (ours, theirs):  # of whichever currency
        return "cent" in ours and "cent" in theirs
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


def _take_person(text: str, values: dict[str, tuple[str, ...]]) -> str:
    for pattern in (*_OWNER, _CONTACT):
        if (match := pattern.search(text)) and (who := name_words(match["who"])):
            sort, role = ("person", match[1]) if pattern is _CONTACT else ("owner", "own")
            values[sort] = tuple(sorted(who))
            return f"{text[: match.start()]} {role}"
    return text


def _take_choices(text: str, values: dict[str, tuple[str, ...]]) -> str:
    """Moves a stated unit or key from the text into `values`: a table has only one of each."""
    if match := _IN_UNIT.search(text):
        values["unit"] = tuple(_MEASURES[word] for word in match.groups() if word)
        text = text.replace(match[0], " ")
    if match := _KEYED.search(text):
        values["key"] = tuple(sorted(set(re.findall(r"\w+", match[2])) - _FILLER))
        text = text.replace(match[0], match[1])
    return text


def _take_values(text: str, values: dict[str, tuple[str, ...]]) -> str:
    def keep(sort: str, value: object) -> str:
        values[sort] = (*values.get(sort, ()), str(value))
        return " "

    def amount(digits: str, scale: int) -> str:
        return f"{(Decimal(digits.replace(',', '')) * scale).normalize():f}"

    def clock(match: re.Match[str]) -> str:
        hour = int(match[1])
        if match[3]:
            hour = hour % 12 + (12 if match[3] == "p" else 0)
        return keep("time", f"{hour:02}:{match[2] or '00'}")

    text = _DATE.sub(lambda m: keep("date", tuple(map(int, m.groups()))), text)
    text = _CLOCK.sub(clock, text)
    text = _SPAN.sub(
        lambda m: keep("frequency" if m[1] else "duration", amount(m[2], _SECONDS[m[3]])), text
    )
    text = _AMOUNT.sub(lambda m: keep("number", amount(m[1], 10 ** _SCALES.get(m[2], 0))), text)
    text = _WEEKDAY.sub(lambda m: keep("day", m[1] or m[2]), text)
    text = _ZONE.sub(lambda m: keep("time zone", m[1]), text)
    for unordered in values.keys() & {"time", "day"}:
        values[unordered] = tuple(sorted(set(values[unordered])))
    return text


def _stem(word: str) -> str:
    if "_" in word or len(word) <= 3:  # a column's name is taken as it is
        return word
    return re.sub(r"(?:ing|ed|(?<!s)s)$", "", word).removesuffix("e")
