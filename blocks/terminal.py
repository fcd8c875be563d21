"""A layout for a terminal. Rich drops the colours and links where there is no TTY."""

from typing import assert_never

from rich.style import Style
from rich.text import Text

from blocks.text import address_of, marks, printable, remainder, to_text
from core.domain.layout import (
    Bullets,
    Buttons,
    Code,
    EntityLink,
    Heading,
    Layout,
    Line,
    Mention,
    Note,
    Open,
    Paragraph,
    Preformatted,
    Quote,
    Strong,
    unfolded,
)

_STYLES: dict[type, str] = {Strong: "bold", Code: "cyan", EntityLink: "cyan", Mention: "magenta"}


def to_terminal(layout: Layout, frontend: str = "") -> Text:
    shown = (
        _block(block, frontend) for block in unfolded(layout) if not isinstance(block, Buttons)
    )
    return Text("\n").join(shown)


def _block(block: Open, frontend: str) -> Text:
    match block:
        case Heading(text):
            return Text(printable(text), "bold underline")
        case Paragraph(line):
            return _line(line, frontend)
        case Note(line):
            return _line(line, frontend, "dim")
        case Bullets(items, title):
            rows = [Text(f"\n{printable(title)}", "bold")] if title else []
            for mark, item in zip(marks(block), items, strict=True):
                rows.append(_line((f"  {mark} ", *item), frontend))
            if rest := remainder(block):
                rows.append(Text(f"  {rest}", "dim"))
            return Text("\n").join(rows)
        case Quote() | Preformatted() | Buttons():
            return Text(to_text((block,)))
        case _:
            assert_never(block)


def _line(line: Line, frontend: str, base: str = "") -> Text:
    text = Text(style=base)
    for span in line:
        style = Style.parse(_STYLES.get(type(span), "none"))
        words = printable(span if isinstance(span, str) else span.text)
        text.append(words, style + Style(link=address_of(span, frontend)))
    return text
