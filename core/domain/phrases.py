"""Numbers, times and lists, worded the same way in every answer."""

import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

# Vowel signs and tone marks, which are parts of a word although `\w` leaves them out.
MARKS = "".join(c for c in map(chr, range(0x300, 0xFE00)) if unicodedata.category(c)[0] == "M")
_WORD = re.compile(rf"[A-Z]+(?![^\W\d_A-Z])|[^\W\d_](?:[^\W\d_A-Z]|[{MARKS}])*|\d+")
SEARCH_TERM = re.compile(rf"[^\W_](?:_*[^\W_]|[{MARKS}])*")  # never an operator, nor a dotted name


def words_of(text: str) -> list[str]:
    """In lower case, with `camelCase`, `snake_case` and digits divided."""
    return [word.casefold() for word in _WORD.findall(text)]


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def duration(span: timedelta) -> str:
    minutes = round(abs(span.total_seconds()) / 60)
    if minutes < 120:
        return counted(minutes, "minute")
    if minutes < 48 * 60:
        return counted(round(minutes / 60), "hour")
    return counted(round(minutes / (24 * 60)), "day")


def ago(moment: datetime, now: datetime) -> str:
    if abs(now - moment) < timedelta(minutes=1):
        return "just now"
    return f"{duration(now - moment)} {'ago' if moment < now else 'from now'}"


def timestamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def quoted(text: str, limit: int = 80) -> str:
    return f"“{shortened(' '.join(text.split()), limit)}”"


def listed(items: Sequence[str], room: int = 3) -> str:
    """Such as "a, b and c", or "a, b, c and 4 more"."""
    shown = [*items[:room], f"{len(items) - room:,} more"] if len(items) > room else items
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def stems_of(text: str) -> set[str]:
    """The words that two texts on one topic would share."""
    return {word.removesuffix("s") for word in words_of(text) if len(word) > 2 and word.isalpha()}


def number(text: str | None) -> float | None:
    with suppress(ValueError):
        if math.isfinite(value := float(text or "")):
            return value
    return None
