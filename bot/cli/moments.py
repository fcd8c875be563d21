"""Callbacks for options that take a date or a time: `day_start` and `day_end`."""

from contextlib import suppress
from datetime import UTC, datetime, time
from functools import partial

import click
from dateutil.parser import isoparse, isoparser

from core.domain.clock import system_clock
from core.domain.errors import InputError
from core.routing.moments import split_moment

_END_OF_DAY = time(23, 59, 59)
_REMEDY = "put the year first, as in 2026-03-01 or 2026-03-01T08:00, or write last Tuesday."


def _read_moment(
    time_of_day: time, context: click.Context, option: click.Parameter, text: str | None
) -> datetime | None:
    """ISO 8601, or words such as "yesterday". UTC unless stated; a bare day gets `time_of_day`."""
    if text is None:
        return None
    text = " ".join(text.split())
    if moment := _from_iso(text, time_of_day) or _from_words(text, time_of_day):
        return moment
    raise click.BadParameter(_REMEDY)


def _from_iso(text: str, time_of_day: time) -> datetime | None:
    text = text.upper().removesuffix("UTC").strip().replace("/", "-")
    with suppress(ValueError, OverflowError):
        return datetime.combine(isoparser().parse_isodate(text), time_of_day, UTC)
    with suppress(ValueError, OverflowError):
        moment = isoparse(text)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


def _from_words(text: str, time_of_day: time) -> datetime | None:
    try:
        rest, moment = split_moment(text, system_clock())
    except InputError:
        return None
    if not moment or rest.upper() not in ("", "UTC"):
        return None
    is_whole_day = moment.time() == _END_OF_DAY and ":" not in text
    return datetime.combine(moment, time_of_day, UTC) if is_whole_day else moment


day_start = partial(_read_moment, time.min)
day_end = partial(_read_moment, _END_OF_DAY)
