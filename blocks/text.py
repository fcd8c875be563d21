"""A layout as plain text, and what every emitter needs to know about spans."""

import re
from typing import assert_never
from urllib.parse import quote

from core.domain.layout import (
    Bullets,
    Buttons,
    EntityLink,
    Heading,
    Layout,
    Link,
    Note,
    Open,
    Paragraph,
    Preformatted,
    Quote,
    Span,
    text_of,
    unfolded,
)
from core.domain.urns import ui_url

MAX_URL_CHARS = 2000
# Terminal escapes, marks that reverse the reading order, and halves of characters.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def address_of(span: Span, frontend: str) -> str | None:
    """Where a span leads, if that is a web page, with nothing left that any markup could read."""
    if isinstance(span, EntityLink):
        url = ui_url(frontend, printable(span.urn))
    else:
        url = span.url if isinstance(span, Link) else None
    if not url or not re.match(r"https?://[^/\s]", url, re.IGNORECASE):
        return None
    encoded = quote(printable(url), safe="%/:?&=#+,;@~")
    return encoded if len(encoded) <= MAX_URL_CHARS else None


def remainder(bullets: Bullets) -> str:
    """The last line of a shortened list; empty for a whole one."""
    hidden = bullets.total - len(bullets.items)
    total = f"{'at least ' * bullets.is_floor}{bullets.total:,}"
    return f"… and {hidden:,} more ({total} in all)" if hidden > 0 else ""


def marks(bullets: Bullets, dot: str = "•") -> list[str]:
    return [f"{n}." if bullets.numbered else dot for n in range(1, len(bullets.items) + 1)]


def to_text(layout: Layout) -> str:
    return printable("\n".join(filter(None, map(_text, unfolded(layout)))))


def _text(block: Open) -> str:
    match block:
        case Heading(text) | Preformatted(text):
            return text
        case Paragraph(line) | Note(line):
            return text_of(line)
        case Quote(text):
            return "\n".join(f"│ {line}" for line in text.splitlines())
        case Bullets(items, title):
            lines = [f"{m} {text_of(item)}" for m, item in zip(marks(block), items, strict=True)]
            return "\n".join(filter(None, [title, *lines, remainder(block)]))
        case Buttons():
            return ""
        case _:
            assert_never(block)
