"""A layout as Markdown, for DataHub documents and `--output markdown`."""

import re
from typing import assert_never

from blocks.text import address_of, marks, printable, remainder
from core.domain.layout import (
    Bullets,
    Buttons,
    Code,
    Heading,
    Layout,
    Line,
    Note,
    Open,
    Paragraph,
    Preformatted,
    Quote,
    Span,
    Strong,
    unfolded,
)

# An underscore inside a word is no emphasis, so names stay readable in the source.
_INLINE_MARKUP = re.compile(r"[\\`*\[\]<>|~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|!$")
_LINE_MARKUP = re.compile(r"^(\s*(?:\d+(?=[.)](?:\s|$))|(?=[#+=-])))")


def to_markdown(layout: Layout, frontend: str = "") -> str:
    return "\n\n".join(filter(None, (_block(block, frontend) for block in unfolded(layout))))


def _block(block: Open, frontend: str) -> str:
    match block:
        case Heading(text):
            return f"## {_escaped(text)}"
        case Paragraph(line) | Note(line):
            return _line(line, frontend)
        case Quote(text):
            return "\n".join(f"> {_line((row,), frontend)}  " for row in text.splitlines())
        case Preformatted(text):
            fence = _fence(printable(text), 3)
            return f"{fence}\n{printable(text)}\n{fence}"
        case Bullets(items, title):
            rows = zip(marks(block, "-"), items, strict=True)
            listed = "\n".join(f"{mark} {_line(item, frontend)}" for mark, item in rows)
            heading = f"### {_escaped(title)}" if title else ""
            return "\n\n".join(filter(None, [heading, listed, remainder(block)]))
        case Buttons():
            return ""
        case _:
            assert_never(block)


def _line(line: Line, frontend: str) -> str:
    text = "".join(_span(span, frontend) for span in line).strip()
    return _LINE_MARKUP.sub(r"\1\\", text)


def _span(span: Span, frontend: str) -> str:
    text = span if isinstance(span, str) else span.text
    if isinstance(span, Code) and (words := " ".join(printable(text).split())):
        fence, gap = _fence(words, 1), " " if "`" in words else ""
        return f"{fence}{gap}{words}{gap}{fence}"
    if isinstance(span, Strong) and (words := _escaped(text).strip()):
        return _escaped(text).replace(words, f"**{words}**", 1)
    url = address_of(span, frontend)
    return f"[{_escaped(text)}]({url})" if url else _escaped(text)


def _escaped(text: str) -> str:
    return _INLINE_MARKUP.sub(r"\\\g<0>", re.sub(r"\s+", " ", printable(text)))


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
