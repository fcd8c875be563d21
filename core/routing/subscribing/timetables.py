"""When a digest is wanted: "weekdays at 8:30 Berlin time"."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import time
from functools import cache
from zoneinfo import available_timezones

from core.domain.errors import InputError

_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_DAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:days?)?"
_RANGE = re.compile(rf"\b({_DAY}) ?(?:-|–|to|through|thru) ?({_DAY})\b", re.IGNORECASE | re.ASCII)
_NAMED = re.compile(rf"\b{_DAY}\b", re.IGNORECASE | re.ASCII)
_WORKING = re.compile(r"(?i)\b(?:week ?days?|(?:work(?:ing)?|business) ?days?|hari kerja)\b")
_WEEKEND = re.compile(r"(?i)\b(?:(not|except|skip\w*|no|excluding) (?:on |the |at )?)?weekends?\b")
_OFFSET = re.compile(r"(?i)\b(?:utc|gmt) ?([+-]) ?(\d\d?)(?::?(\d\d))?\b")
_CLOCK = re.compile(
    r"(?i)(?:(?P<at>\b(?:at|to|by|around|jam|pukul) |@ ?)|(?<![\w.:-]))"
    r"(?:(?P<noon>noon|midday)|(?P<midnight>midnight)|(?P<hour>\d\d?)(?:(?P<mark>[:.h])?(?P<minute>\d\d))?"
    r" ?(?:(?P<half>[ap])\.?m\b\.?|(?P<sharp>o'?clock))?)(?![\w-])"
)


@dataclass(frozen=True, slots=True)
class Timetable:
    rest: str  # the text without it
    at: time | None = None
    zone: str = ""
    days: str = ""  # digits, from 0 for Monday


def split_timetable(text: str, abbreviations: Mapping[str, str]) -> Timetable:
    zone, at = "", None
    if offset := _OFFSET.search(text):
        text, zone = text.replace(offset[0], " "), _fixed_zone(offset)
    for clock in _CLOCK.finditer(text):
        is_marked = any(clock[part] for part in ("at", "noon", "midnight", "mark", "half", "sharp"))
        if is_marked or clock[0].startswith("0"):
            at = _time_of(clock, is_late=bool(re.search(r"(?i)evening|afternoon|night\b", text)))
            after, named = _split_zone(text[clock.end() :], abbreviations, is_first=True)
            text, zone = f"{text[: clock.start()]} {after}", zone or named
            break
    if not zone:
        text, zone = _split_zone(text, abbreviations, is_first=False)
    text, days = _split_days(text)
    return Timetable(text, at, zone, days)


def _time_of(clock: re.Match[str], is_late: bool) -> time:
    if not clock["hour"]:
        return time(12 if clock["noon"] else 0)
    hour, minute, half = int(clock["hour"]), int(clock["minute"] or 0), clock["half"] or ""
    if hour > (12 if half else 23) or minute > 59:
        raise InputError(f"“{clock[0].strip()}” is no time of day. Write it like 08:30.")
    if half or (is_late and hour < 12):
        hour = hour % 12 + (0 if half.lower() == "a" else 12)
    return time(hour, minute)


def _fixed_zone(offset: re.Match[str]) -> str:
    zone = f"Etc/GMT{'-' if offset[1] == '+' else '+'}{int(offset[2])}"
    if int(offset[3] or 0) or zone not in _zones().values():
        raise InputError(f"Name the zone for {offset[0]} by a city, such as Asia/Kolkata.")
    return zone


def _split_zone(text: str, abbreviations: Mapping[str, str], is_first: bool) -> tuple[str, str]:
    """A place is a zone straight after the time, or before the word "time"; else it is a name."""
    words = list(re.finditer(r"[\w/+-]+", text))
    known = {**_zones(), **abbreviations}
    for n, word in enumerate(words):
        for last in words[n : n + 3][::-1]:
            said = "_".join(text[word.start() : last.end()].lower().split())
            suffix = re.match(r"(?i) (?:time ?zone|time)\b", text[last.end() :])
            if said in known and (suffix or (is_first and n == 0) or "/" in said or said == "utc"):
                rest = text[: word.start()] + text[last.end() + (suffix.end() if suffix else 0) :]
                return rest, known[said]
    unknown = re.search(r"(?i)\b(?!my|local|our|same|the|that|on)([a-z]+) time\b|\b\w+/\w+", text)
    if unknown and (unknown[1] or is_first):
        raise InputError(f"I do not know the zone “{unknown[0]}”. Name one like Europe/Berlin.")
    return text, ""


@cache
def _zones() -> dict[str, str]:
    """By full name, and by city."""
    names = sorted(name for name in available_timezones() if "/" in name)
    cities = {name.rpartition("/")[2].lower(): name for name in names if "Etc/" not in name}
    return cities | {name.lower(): name for name in names}


def _split_days(text: str) -> tuple[str, str]:
    def number(day: str) -> int:
        return _DAYS.index(day[:3].lower())

    days: set[int] = set()
    for first, last in _RANGE.findall(text):
        span = (number(last) - number(first)) % 7
        days |= {(number(first) + ahead) % 7 for ahead in range(span + 1)}
    text = _RANGE.sub(" ", text)
    days |= set(map(number, _NAMED.findall(text)))
    weekend = _WEEKEND.search(text)
    if _WORKING.search(text) or (weekend and weekend[1]):
        days |= set(range(5))
    if weekend and not weekend[1]:
        days |= {5, 6}
    if days and re.search(r"(?i)\b(?:except|but not|not on)\b", _WEEKEND.sub(" ", text)):
        named = set(map(number, _NAMED.findall(text)))
        days = (days - named) or set(range(7)) - named
    if not days and re.search(r"(?i)\b(?:weekly|(?:every|each|a) week)\b", text):
        days = {0}
    elif not days and re.search(r"(?i)\b(?:daily|(?:every|each) ?day)\b", text):
        days = set(range(7))
    for pattern in (_NAMED, _WORKING, _WEEKEND):
        text = pattern.sub(" ", text)
    return text, "".join(map(str, sorted(days)))
