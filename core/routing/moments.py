"""Times as people say them, such as "last Tuesday"."""

import re
from datetime import UTC, datetime, time, timedelta

from core.domain.errors import InputError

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
