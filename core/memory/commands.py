"""Recognises what people say to memory."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from enum import Enum, auto

from core.dictation import unquoted, without_courtesies
from core.domain.errors import InputError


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
_TOLD = r"(?!.*\?$)(.*)"  # the rest, unless it is a question
_UNKNOWN = r"(?! (?:(?:not|never) (?:yet )?(?:found|known|clear)|still|unknown|unclear|belum)\b)"
_ASKING = r"(?!(?:when|what|who|why|how|where|if|to)\b)"
_WAS = rf"(?: (?:was|is|turned out to be|adalah)\b| ?:){_UNKNOWN}:?{_TOLD}"
# Only the forms that nobody would say to a colleague count without a mention.
_OVERHEARD = [
    (Verb.REMEMBER, r"(?:remember(?: this| that)?|ingat(?:lah)?)[*_`]* ?[:：][*_]*(.*)"),
    (Verb.CAUSE, rf"(?:(?:the )?(?:real|actual) (?:root )?cause|penyebab sebenarnya){_WAS}"),
    (Verb.FORGET, r"(?:forget|lupakan)(?: ?[:：](.*)| `?([0-9a-f]{12})`?\W*$)"),
]
_ADDRESSED = [
    (Verb.REMEMBER, rf"remember(?:$|[\s,–—-]++{_ASKING}(?:that )?{_TOLD})"),
    (
        Verb.REMEMBER,
        r"(?:(?:make a )?note|(?:keep|bear) in mind|don['’]?t forget|ingat|catat"
        rf"|for (?:the (?:record|future)|future reference))(?: that\b| bahwa\b| ?[:,]){_TOLD}",
    ),
    (Verb.CAUSE, rf"(?:(?:the )?root cause|the cause|penyebabnya|akar masalahnya){_WAS}"),
    (Verb.FORGET, r"(?:forget|lupakan)(?:$|\s++(?!(?:about )?it\b|saja\b)(.*))"),
    (Verb.RECALL, r"what (?:else )?(?:do|did) (?:we|you) (?:know|remember|believe)\b(.*)"),
    (Verb.RECALL, r"what (?:have (?:we|you) learn(?:ed|t)|did (?:we|you) (?:learn|think))\b(.*)"),
    (Verb.RECALL, r"apa (?:saja )?yang (?:kita|kami|kamu) (?:ketahui|tahu|ingat)\b(.*)"),
    (Verb.RECALL, r"recall(?:$|[\s:]+(.*))"),
    (Verb.REVIEW, r"(?:reviews?|what(?: is|['’]s)? (?:waiting for|needs) review)\W*$"),
]
# Its question mark is only polite.
_REQUEST = re.compile(r"((?:can|could|would|will) you (?:please )?remember that .*)\?", re.I)
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_WHEN = re.compile(
    r"\b(?:(?:on|as of|at) )?(?:(?P<date>\d{4}[-/]\d\d?[-/]\d\d?"
    r"(?:[ t]\d\d:\d\d(?::\d\d)?(?:z|[+-]\d\d:\d\d)?)?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    rf"|(?:{_MONTH} {_DAY}|{_DAY} (?:of )?{_MONTH})(?:,? \d{{4}})?)"
    r"|(?P<yesterday>yesterday|kemarin)"
    r"|(?:(?P<count>\d{1,4}|an?) (?=\w+ ago)|last )(?P<unit>hour|day|week|month)s?(?: ago)?"
    rf"|(?:last )?(?P<weekday>{'|'.join(_WEEKDAYS)}))\b",
    re.IGNORECASE,
)
_HOURS = {"hour": 1, "day": 24, "week": 7 * 24, "month": 30 * 24}


def read_command(text: str, addressed: bool) -> Command | None:
    text = " ".join(text.split()).lstrip("*_`")
    text = without_courtesies(request[1] if (request := _REQUEST.fullmatch(text)) else text)
    for verb, pattern in _OVERHEARD + _ADDRESSED * addressed:
        if match := re.match(pattern, text, re.IGNORECASE):
            return Command(verb, unquoted(next(filter(None, match.groups()), "").strip()))
    return None


def is_lesson(text: str) -> bool:
    command = read_command(text, addressed=True)
    return bool(command and command.verb in (Verb.REMEMBER, Verb.CAUSE))


def split_moment(text: str, now: datetime) -> tuple[str, datetime | None]:
    """Takes out a time such as "last Tuesday". A day stands for its end, in UTC."""
    if not (match := _WHEN.search(text)):
        return text, None
    rest = f"{text[: match.start()]} {text[match.end() :]}".strip()
    if match["unit"]:
        count = int(match["count"]) if (match["count"] or "").isdigit() else 1
        return rest, now - timedelta(hours=count * _HOURS[match["unit"].lower()])
    if match["date"]:
        return rest, _read_date(match["date"], now)
    days = 1
    if match["weekday"]:
        days = (now.weekday() - _WEEKDAYS.index(match["weekday"].casefold())) % 7 or 7
    return rest, datetime.combine(now.date() - timedelta(days), time(23, 59, 59), UTC)


def _read_date(text: str, now: datetime) -> datetime:
    from dateutil.parser import parse

    whole = text.upper() if ":" in text else f"{text} 23:59:59"
    start = datetime(now.year, 1, 1, tzinfo=UTC)
    try:
        moment = parse(whole, default=start)
        if not text[:4].isdigit() and moment != parse(whole, default=start, dayfirst=True):
            raise InputError(f"{text} could be either of two days. Write it like 2026-03-01.")
        if moment.date() > now.date() and not re.search(r"\d{4}", text):
            moment = moment.replace(year=now.year - 1)
        return moment.astimezone(UTC)
    except (ValueError, OverflowError):
        raise InputError(f"{text} is not a date. Write it as year-month-day.") from None
