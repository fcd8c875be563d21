"""Cuts a layout to what one Slack message holds, and says so."""

from dataclasses import dataclass, replace
from typing import assert_never

from core.domain.layout import (
    MAX_MESSAGE_CHARS,
    Bullets,
    Buttons,
    Folded,
    Heading,
    Layout,
    Line,
    Note,
    Open,
    Paragraph,
    Preformatted,
    Quote,
    note,
)

MAX_BLOCKS = 50
MAX_BUTTON_ROWS = 20
MAX_SPANS = 1000
CUT = note("Shortened to fit in Slack. DataHub has the whole text.")


def fitted(layout: Layout) -> Layout:
    """Cuts text before buttons, since without them a long answer would be a dead end."""
    shown = [block for block in layout if not isinstance(block, Folded)]
    rows = [i for i, block in enumerate(shown) if isinstance(block, Buttons)][:MAX_BUTTON_ROWS]
    room = _Room(blocks=MAX_BLOCKS - len(rows) - 1)
    kept = [block if i in rows else room.block(block) for i, block in enumerate(shown)]
    if room.overflowed:
        kept.append(CUT)
    return tuple(filter(None, kept))


@dataclass
class _Room:
    blocks: int
    chars: int = MAX_MESSAGE_CHARS
    spans: int = MAX_SPANS
    overflowed: bool = False

    def block(self, block: Open) -> Open | None:
        self.blocks -= 1
        if self.overflowed or self.blocks < 0 or isinstance(block, Buttons):
            self.overflowed = True
            return None
        match block:
            case Heading(text) | Quote(text) | Preformatted(text):
                return replace(block, text=self.text(text))
            case Paragraph(line) | Note(line):
                return replace(block, line=self.line(line))
            case Bullets(items, title, total):
                title = self.text(title)
                kept = tuple(self.line(item) for item in items if not self.overflowed)
                return replace(block, items=kept, title=title, total=max(total, len(items)))
            case _:
                assert_never(block)

    def line(self, line: Line) -> Line:
        return tuple(
            self.text(span) if isinstance(span, str) else replace(span, text=self.text(span.text))
            for span in line
            if not self.overflowed
        )

    def text(self, text: str) -> str:
        self.spans -= 1
        if len(text) > self.chars or self.spans < 0:
            self.overflowed = True
            return text[: self.chars] + "…"
        self.chars -= len(text)
        return text
