"""Finds the times, spans, dates and amounts in a sentence, however they are written."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from core.memory.statements.vocabulary import rewritten

ZONES = {"utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "ist": 5.5, "wib": 7}
ZONES |= {"jst": 9, "est": -5, "edt": -4, "cst": -6, "cdt": -5, "pst": -8, "pdt": -7}
_DAY = 86400
_SECONDS = {"sec": 1, "min": 60, "h": 3600, "d": _DAY, "night": _DAY, "w": 7 * _DAY}
_SECONDS |= {"fortnight": 14 * _DAY, "month": 30 * _DAY, "q": 91 * _DAY, "y": 365 * _DAY}
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9}
_SCALES |= {"billion": 1e9, "hundred": 100, "dozen": 12, "mb": 1e6, "gb": 1e9, "tb": 1e12}
_SPELLED_TEXT = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
    " sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"
)
_SPELLED = dict(zip(_SPELLED_TEXT.split(), [*range(1, 20), *range(20, 100, 10)], strict=True))
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5, "tenth": 10, "last": 31}
_WEEK = ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun")
_MONTHS_TEXT = (
    "january february march april may june july august september october november december"
)
_MONTHS = _MONTHS_TEXT.split()
_ROUGHLY, _ROUNDING = 0.2, 0.02  # how far a value may be off, with "about" and without

_N = r"\d{1,18}(?:,\d{3}){0,6}(?:\.\d{1,9})?"
_PERIOD = r"(?:sec(?:ond)?|min(?:ute)?|h(?:ou)?r|day|night|week|fortnight|month|quarter|year)"
_RANGE = (
    r"(?:(?P<least>at least|more than|over|above|longer than|upwards of) "
    r"|(?P<most>at most|less than|fewer than|shorter than|under|below|no more than) "
    r"|(?P<rough>(?:about|around|roughly|approx\w*|nearly|almost|close to|some) |~ ?))?"
    rf"(?<![\w.-])(?:(?:between )?(?P<low>{_N})(?: ?[-–] ?| to | and ))?(?P<n>{_N})"
)


@dataclass(frozen=True)
class Value:
    """A set of words or days, or else the range of a quantity."""

    members: frozenset[str] = frozenset()
    low: float = 0
    high: float = 0

    @property
    def is_limit(self) -> bool:
        return self.high == math.inf or self.low == 0 < self.high

    @property
    def threshold(self) -> "Value":
        return Value(low=(at := self.low or self.high), high=at) if self.is_limit else self

    def agrees(self, other: "Value") -> bool:
        """A first name stands for the whole, and a Monday is a weekday."""
        if self.is_limit and other.is_limit:  # an upper and a lower limit are two rules
            return self == other or (self.low == 0) != (other.low == 0)
        is_within = self.members <= other.members or other.members <= self.members
        return is_within and self.low <= other.high and other.low <= self.high

    def implies(self, other: "Value") -> bool:
        slack = 1 + 2 * _ROUNDING
        is_within = other.low <= self.low * slack and self.high <= other.high * slack
        return is_within and self.members >= other.members


def take_values(text: str) -> tuple[str, dict[str, Value]]:
    """The text with a `§` in the place of each."""
    values: dict[str, Value] = {}
    spelled = "|".join(_SPELLED)
    text = re.sub(
        rf"(?<!no )\b({spelled})(?:[ -]({spelled}))?\b(?! of\b)",
        lambda found: str(sum(_SPELLED.get(word, 0) for word in found.groups())),
        text,
    )
    text = rewritten(text, "values")

    def take(sort: str, read: Callable[[re.Match[str]], Value], found: re.Match[str]) -> str:
        value = read(found)
        held = values.get(sort, value)
        low, high = min(held.low, value.low), max(held.high, value.high)
        values[sort] = Value(held.members | value.members, low, high)
        return " § "

    for sort, pattern, read in _READERS:
        text = pattern.sub(partial(take, sort, read), text)
    return text, values


def _one(*members: object) -> Value:
    return Value(frozenset(map(str, members)))


def _quantity(found: re.Match[str], unit: float, slack: float = 0) -> Value:
    low, high = (unit * float((found[n] or found["n"]).replace(",", "")) for n in ("low", "n"))
    slack = _ROUGHLY if found["rough"] else slack
    low, high = sorted((low * (1 - slack), high * (1 + slack)))
    return Value(low=0 if found["most"] else low, high=math.inf if found["least"] else high)


def _seconds(unit: str) -> int:
    return next(seconds for start, seconds in _SECONDS.items() if unit.startswith(start))


def _span(found: re.Match[str]) -> Value:
    return _quantity(found, _seconds(found["unit"]), _ROUNDING)


def _rate(found: re.Match[str]) -> Value:
    gap = _seconds(found["unit"]) / max(int(found["times"] or 1), 1)
    return Value(low=gap, high=gap)


def _amount(found: re.Match[str]) -> Value:
    return _quantity(found, _SCALES.get(found["scale"], 1))


def _clock(found: re.Match[str]) -> Value:
    hour = int(found[1]) % 12 + 12 * (found[3] == "p") if found[3] else int(found[1])
    return _one(hour * 60 + int(found[2] or 0))


def _days(found: re.Match[str]) -> Value:
    return _one(*([found[1]] if found[1] else _WEEK[5:] if found[2] else _WEEK[:5]))


def _date(year: str | None, month: object = None, day: str | None = None) -> Value:
    parts = {"year": year, "month": month, "day": day}
    return _one(*(f"{name} {int(str(part))}" for name, part in parts.items() if part))


def _written_date(found: re.Match[str]) -> Value:
    return _date(found[4], _MONTHS.index(found[2]) + 1, found[1] or found[3])


_UNIT = rf"[ -]?(?:business |working |calendar )?(?P<unit>{_PERIOD}(?=s?\b)|[hd]\b)s?"
_AMOUNT = rf"{_RANGE}(?: ?(?P<scale>{'|'.join(_SCALES)})\b)?"
_CLOCK = r"(?<![\w:])(\d\d?)(?::(\d\d)(?::\d\d)?|(?= ?[ap]\.?m\b))(?: ?([ap])\.?m\b)?"
_LOCAL = r"\b(?:\w+ (?<!\bin ))?local(?: time(?: ?zone)?\b|\W*$)|(?<=\bin )(?!no |the )\w+ time\b"
_WRITTEN_DATE = (
    rf"\b(?:(\d\d?)(?:st|nd|rd|th)? (?:of )?)?({'|'.join(_MONTHS)})\b(?<!it may)"
    r"(?! (?:be|not|have|contain))(?: (\d\d?)(?:st|nd|rd|th)?\b)?(?:,? (\d{4}))?"
)
_OF_MONTH = " of (?:the|each|every) month"
_ORDINAL = (
    rf"\b(?:(\d\d?)(?:st|nd|rd|th)\b|({'|'.join(_ORDINALS)})(?= (?:\w+ )?day\b|{_OF_MONTH}))"
    rf"(?: (?:\w+ )?day\b)?(?:{_OF_MONTH})?"
)
_DAYS = rf"\b(?:({'|'.join(_WEEK)})day|(weekend)|weekday|(?<!\d )(?:business|working) day)s?\b"
_RATE = (
    rf"\b(?:(?P<times>\d{{1,6}}) ?(?:times|x) (?:an?|per|every)|every|each) (?P<unit>{_PERIOD})\b"
)
# Each takes what those before it have left.
_PATTERNS: list[tuple[str, str, Callable[[re.Match[str]], Value]]] = [
    ("date", r"\b(\d{4})[-/](\d\d?)[-/](\d\d?)\b", lambda m: _date(*m.groups())),
    ("time", _CLOCK, _clock),
    (
        "time zone",
        rf"\b({'|'.join(ZONES)})\b(?: time\b)?",
        lambda m: _one(m[1].replace("gmt", "utc")),
    ),
    ("time zone", r"\b(?:zone|europe|america|asia)/(\w+)", lambda m: _one("local", m[1])),
    ("time zone", _LOCAL, lambda _: _one("local")),
    ("date", _WRITTEN_DATE, _written_date),
    ("date", r"(?<![\w.,-])((?:19|20)\d\d)\b(?! rows|[.,]\d)", lambda m: _date(m[1])),
    ("day of the month", _ORDINAL, lambda m: _one(m[1] or _ORDINALS[m[2]])),
    ("day", _DAYS, _days),
    ("frequency", rf"\b(?:1 times )?every {_RANGE}{_UNIT}", _span),
    ("frequency", _RATE, _rate),
    ("duration", rf"{_RANGE}{_UNIT}", _span),
    ("percentage", rf"{_AMOUNT} ?(?:%|percent\b)", _amount),
    ("size", rf"{_RANGE} ?(?P<scale>[mgt]b)\b", _amount),
    ("version", r"\b(?:v|version )(\d+(?:\.\d+)*)\b", lambda m: _one(m[1])),
    ("number", rf"(?<!type )(?<!scd ){_AMOUNT}(?![\w-])", _amount),
]
_READERS = [(sort, re.compile(pattern), read) for sort, pattern, read in _PATTERNS]
