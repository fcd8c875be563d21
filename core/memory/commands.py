"""Recognises what people say to memory."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from enum import Enum, auto

from core.errors import InputError


class Verb(Enum):
    REMEMBER = auto()
    CAUSE = auto()
    FORGET = auto()
    RECALL = auto()
    REVIEW = auto()


@dataclass(frozen=True, slots=True)
class Command:
    verb: Verb
    text: str = ""


FINDING_ID = re.compile(r"\b[0-9a-f]{12}\b", re.IGNORECASE)
_PLEASANTRIES = "hey|hi|ok|okay|so|btw|fyi|actually|no|please|pls|can you|could you"
_TOLD = r"(?!.*\?$)(.*)"  # the rest, unless it is a question
_UNKNOWN = r"(?! (?:(?:not|never) (?:yet )?(?:found|known|clear)|still|unknown|unclear)\b)"
_LEAD_IN = rf"[\s*_`>,:]*+(?:(?:{_PLEASANTRIES})\b[\s,:]*+){{0,3}}"
_ASKING = r"(?!(?:when|what|who|why|how|where|if|to)\b)"
_PATTERNS = [
    (verb, overheard, re.compile(_LEAD_IN + pattern, re.IGNORECASE | re.DOTALL))
    # Overheard, only the forms that nobody would say to a colleague count.
    for verb, overheard, pattern in [
        (Verb.REMEMBER, True, r"remember(?: this| that)?[*_`]* ?[:：][*_]*(.*)"),
        (Verb.REMEMBER, False, rf"remember(?:$|[\s,–—-]++{_ASKING}(?:that )?{_TOLD})"),
        (
            Verb.CAUSE,
            True,
            rf"(?:the )?(?:real|actual) (?:root )?cause(?: was\b| is\b| ?:){_UNKNOWN}:?{_TOLD}",
        ),
        (Verb.CAUSE, False, rf"(?:the )?root cause was\b{_UNKNOWN}:?{_TOLD}"),
        (Verb.FORGET, True, r"forget(?: ?[:：](.*)| `?([0-9a-f]{12})`?\W*$)"),
        (Verb.FORGET, False, r"forget(?:$|\s++(?!(?:about )?it\W*$)(.*))"),
        (
            Verb.RECALL,
            False,
            r"what (?:else )?(?:do|did) (?:we|you) (?:know|remember|believe)\b(.*)",
        ),
        (Verb.RECALL, False, r"what have (?:we|you) learn(?:ed|t)\b(.*)"),
        (Verb.RECALL, False, r"recall(?:$|[\s:]+(.*))"),
        (Verb.REVIEW, False, r"(?:reviews?|what(?: is|['’]s)? (?:waiting for|needs) review)\W*$"),
    ]
]
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_WHEN = re.compile(
    r"\b(?:(?:on|as of|at) )?(?:(?P<date>\d{4}[-/]\d\d?[-/]\d\d?"
    r"(?:[ t]\d\d:\d\d(?::\d\d)?(?:z|[+-]\d\d:\d\d)?)?)"
    r"|(?P<yesterday>yesterday)|(?P<count>\d{1,4}|an?) (?P<unit>hour|day|week)s? ago"
    rf"|last (?P<week>week)|(?:last )?(?P<weekday>{'|'.join(_WEEKDAYS)}))\b",
    re.IGNORECASE,
)


def read_command(text: str, addressed: bool) -> Command | None:
    text = " ".join(text.split())
    for verb, overheard, pattern in _PATTERNS:
        if (addressed or overheard) and (match := pattern.match(text)):
            return Command(verb, _unquoted(next(filter(None, match.groups()), "").strip()))
    return None


def split_moment(text: str, now: datetime) -> tuple[str, datetime | None]:
    """Takes out a time such as "last Tuesday". A day stands for its end, in UTC."""
    if not (match := _WHEN.search(text)):
        return text, None
    rest = f"{text[: match.start()]} {text[match.end() :]}".strip()
    if match["unit"]:
        count = int(match["count"]) if match["count"].isdigit() else 1
        return rest, now - timedelta(**{f"{match['unit'].lower()}s": count})
    if match["date"]:
        return rest, _read_date(match["date"])
    days = 1 if match["yesterday"] else 7
    if match["weekday"]:
        days = (now.weekday() - _WEEKDAYS.index(match["weekday"].casefold())) % 7 or 7
    return rest, datetime.combine(now.date() - timedelta(days), time(23, 59, 59), UTC)


def _read_date(text: str) -> datetime:
    from dateutil.parser import parse

    try:
        whole = text.upper() if ":" in text else f"{text} 23:59:59"
        moment = parse(whole, default=datetime(2000, 1, 1, tzinfo=UTC))
        return moment.astimezone(UTC)
    except (ValueError, OverflowError):
        raise InputError(f"{text} is not a date. Write it as year-month-day.") from None


def _unquoted(text: str) -> str:
    quoted = re.fullmatch(r"[\"“]([^\"“”]*)[\"”]", text)
    return quoted[1].strip() if quoted else text
