"""A tool's result as lines of text, and the planner that fits results to a budget."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from core.agent.names import Names
from core.domain.layout import (
    Bullets,
    Code,
    EntityLink,
    Heading,
    Layout,
    Line,
    Note,
    Paragraph,
    Preformatted,
    Quote,
    text_of,
    unfolded,
)
from core.llm.protocol import BYTES_PER_TOKEN

_ITEM = "• "
_AROUND = range(-4, 3)  # the lines of code or prose that go with a match
_ITEM_WIDTHS = (200, 120, 80, 50)


@dataclass(frozen=True, slots=True)
class Result:
    title: str  # the call that gave it
    lines: tuple[str, ...]
    first_line: int = 1


def lines_of(layout: Layout, names: Names, omitted: Collection[str] = ()) -> Iterator[str]:
    """`omitted` are words, in lower case, to be left out where they stand as code."""

    def said(line: Line) -> str:
        spans = (s for s in line if not (isinstance(s, Code) and s.text.casefold() in omitted))
        text = text_of(tuple(names.label(s) if isinstance(s, EntityLink) else s for s in spans))
        return " ".join(text.split())

    for block in unfolded(layout):
        match block:
            case Paragraph(line) | Note(line):
                yield said(line)
            case Heading(text) | Quote(text) | Preformatted(text):
                yield from filter(None, (" ".join(each.split()) for each in text.splitlines()))
            case Bullets(items, title, total):
                yield from [f"{title} ({max(total, len(items))}):"] if title else []
                yield from (_ITEM + said(item) for item in items)
                yield from [f"and {total - len(items):,} more"] if total > len(items) else []


def windowed(result: Result, find: str, from_line: int) -> Result:
    lines = result.lines
    if wanted := [phrase.strip() for phrase in find.casefold().split(",") if phrase.strip()]:
        hits = [n for n, line in enumerate(lines) if any(p in line.casefold() for p in wanted)]
        near = {n + step for n in hits if not lines[n].startswith(_ITEM) for step in _AROUND}
        kept = (
            line
            for n, line in enumerate(lines)
            if not n or n in hits or (n in near and not line.startswith(_ITEM))
        )
        lines = (*kept, f"[{sum(map(bool, hits))} of these lines match; the rest are hidden]")
    start = max(from_line, 1)
    return replace(result, lines=lines[start - 1 :], first_line=start)


def fitted(results: Sequence[Result], tokens: int) -> list[str]:
    """Short results stay whole, and the long ones share what is left."""
    room, texts = tokens * BYTES_PER_TOKEN, [""] * len(results)
    by_size = sorted(range(len(results)), key=lambda n: _size(results[n].lines))
    for done, n in enumerate(by_size):
        texts[n] = "\n".join(_within(results[n], room // (len(results) - done)))
        room -= len(texts[n].encode(errors="replace"))
    return texts


def _within(result: Result, room: int) -> Sequence[str]:
    """A list loses the ends of its items before it loses items."""
    if _size(result.lines) <= room:
        return result.lines
    room -= 70  # for the line that says so
    for width in _ITEM_WIDTHS:
        lines = [_clipped(line, width) if line.startswith(_ITEM) else line for line in result.lines]
        if _size(lines) <= room:
            return [*lines, "[shortened to fit: use `find` for whole lines]"]
    kept: list[str] = []
    for line in (
        _clipped(each, _ITEM_WIDTHS[0]) if each.startswith(_ITEM) else each for each in result.lines
    ):
        if _size([line]) > room:
            kept += [_clipped(line, room // 2 if not line.isascii() else room)] if room > 80 else []
            break
        kept.append(line)
        room -= _size([line])
    last = result.first_line + len(result.lines) - 1
    return [
        *kept,
        f"[cut: line {result.first_line + len(kept)} of {last} is next; use `from_line`]",
    ]


def _clipped(line: str, width: int) -> str:
    """Never in the middle of a name, nor before the first."""
    if len(line) <= width:
        return line
    end = line.rfind(" ", len(_ITEM) + 1, width)
    return f"{line[: end if end > 0 else max(width, 120)]}…"


def _size(lines: Sequence[str]) -> int:
    return sum(len(line.encode(errors="replace")) + 1 for line in lines)
