"""A freshness SLA, read from the words or the number that a site declared."""

import re
from datetime import timedelta

from core.domain.entities import Property
from core.domain.phrases import duration
from core.health.promises import DAY, HOUR, MIN_GRACE, MINUTE, WEEKEND, Promise, with_grace

_SLA_GRACE = 0.1  # "daily" names a cadence, and a load's finish wanders; "24 hours" gets none
_REAL_TIME = timedelta(minutes=30)  # connectors run too seldom for anything finer to be judged
_UNITS = {
    "s|secs?|seconds?": timedelta(seconds=1),
    "m|mins?|minutes?": MINUTE,
    "h|hrs?|hours?": HOUR,
    "d|days?": DAY,
    "w|wks?|weeks?": 7 * DAY,
    "mo|months?": 31 * DAY,
}
_AMOUNT = re.compile(
    rf"(\d+(?:[.,]\d+)?)[\s-]*(?:business |working )?({'|'.join(_UNITS)})(?![a-su-z])"
)
_CADENCES = {  # the first that matches
    r"real.?time|streaming|continuous": ("real-time", _REAL_TIME),
    r"twice (a |per )?(day|daily)": ("twice-daily", 12 * HOUR),
    r"hourly|(every|each|per|an) hour": ("hourly", HOUR),
    r"bi.?weekly|fortnight": ("fortnightly", 14 * DAY),
    r"weekly|(every|each|per|a) week\b": ("weekly", 7 * DAY),
    r"monthly|(every|each|per|a) month": ("monthly", 31 * DAY),
    r"quarterly": ("quarterly", 92 * DAY),
    r"yearly|annual": ("yearly", 366 * DAY),
    r"daily|nightly|weekdays?|\bday\b|business days|\bt ?\+ ?1\b": ("daily", DAY),
}
_WORKING_DAYS = re.compile(r"weekday|(business|working) day|mon\w*\W+(to )?fri")


def read_sla(sla: Property) -> Promise | None:
    value = sla.values[0] if sla.values else None
    if not isinstance(value, str | float | int):
        return None
    text = " ".join(str(value).casefold().replace("_", " ").split())[:200]
    if re.fullmatch(r"\d+(\.\d+)?", text):
        unit = re.search(r"second|minute|mins|hour|days", f"{sla.name} {sla.label}".casefold())
        text += f" {unit[0] if unit else 'hours'}"
    days_off = WEEKEND if _WORKING_DAYS.search(text) else frozenset()
    if seconds := sum(_seconds(*amount) for amount in _AMOUNT.findall(text)):
        if seconds > 3660 * DAY.total_seconds():
            return None
        span = timedelta(seconds=seconds)
        words = "1 hour" if span == HOUR else duration(max(span, MINUTE))
        allowed = with_grace(span, _SLA_GRACE) if "every" in text else span
        return Promise(f"SLA of {words}", max(allowed, MIN_GRACE), days_off)
    for pattern, (name, span) in _CADENCES.items():
        if re.search(pattern, text):
            return Promise(f"{name} SLA", with_grace(span, _SLA_GRACE), days_off)
    return None


def _seconds(number: str, unit: str) -> float:
    size = next(size for pattern, size in _UNITS.items() if re.fullmatch(pattern, unit))
    plain = re.sub(r",(?=\d{3}$)", "", number).replace(",", ".")
    return float(plain) * size.total_seconds()
