"""Numbers, times and lists, worded the same way in every answer."""

from datetime import UTC, datetime, timedelta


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
