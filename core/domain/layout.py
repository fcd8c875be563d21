"""An answer, laid out once. Every string is plain text; the emitters in `blocks` escape it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from core.domain.assets import Asset
from core.domain.entities import Owner, Ref
from core.domain.urns import Urn

MAX_MESSAGE_CHARS = 11_000  # Slack has refused messages of about 13,000; longer ones are cut


@dataclass(frozen=True, slots=True)
class Strong:
    text: str


@dataclass(frozen=True, slots=True)
class Code:
    text: str


@dataclass(frozen=True, slots=True)
class Link:
    text: str
    url: str


@dataclass(frozen=True, slots=True)
class EntityLink:
    """Links to DataHub where its address is known."""

    text: str
    urn: Urn


@dataclass(frozen=True, slots=True)
class Mention:
    """Pings the person where they can be found; otherwise it is only their name."""

    text: str
    email: str = ""
    person_id: str = ""


Span = str | Strong | Code | Link | EntityLink | Mention
Line = tuple[Span, ...]


@dataclass(frozen=True, slots=True)
class Action:
    """What a button asks for. `name` is `feature.verb`; `args` must stay under 1,800 characters."""

    name: str
    args: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Button:
    label: str
    action: Action
    style: Literal["", "primary", "danger"] = ""


@dataclass(frozen=True, slots=True)
class Heading:
    text: str


@dataclass(frozen=True, slots=True)
class Paragraph:
    line: Line


@dataclass(frozen=True, slots=True)
class Bullets:
    items: tuple[Line, ...]
    title: str = ""
    total: int = 0  # where it exceeds the items, emitters add "and N more"
    numbered: bool = False
    is_floor: bool = False  # there may be more than `total`


@dataclass(frozen=True, slots=True)
class Quote:
    """Somebody else's words."""

    text: str


@dataclass(frozen=True, slots=True)
class Preformatted:
    text: str


@dataclass(frozen=True, slots=True)
class Note:
    """Small print."""

    line: Line


@dataclass(frozen=True, slots=True)
class Buttons:
    buttons: tuple[Button, ...]


@dataclass(frozen=True, slots=True)
class Folded:
    """Left out where a button can open it; shown everywhere else."""

    blocks: Layout


Open = Heading | Paragraph | Bullets | Quote | Preformatted | Note | Buttons
Block = Open | Folded
Layout = tuple[Block, ...]


def unfolded(layout: Layout) -> Iterator[Open]:
    for block in layout:
        yield from unfolded(block.blocks) if isinstance(block, Folded) else (block,)


def paragraph(*spans: Span) -> Paragraph:
    return Paragraph(spans)


def note(*spans: Span) -> Note:
    return Note(spans)


def link(thing: Asset | Ref | Owner) -> EntityLink:
    return EntityLink(thing.name, thing.urn)


def joined(items: Iterable[Span | Line], separator: str = ", ") -> Line:
    line: list[Span] = []
    for item in items:
        line += [separator] if line else []
        line += item if isinstance(item, tuple) else [item]
    return tuple(line)


def first_of(items: Sequence[Span | Line], room: int, total: int = 0) -> Line:
    """Such as "a, b and 4 more". Give the `total` where `items` is itself only a part."""
    hidden = max(total, len(items)) - len(items[:room])
    return (*joined(items[:room]), *([f" and {hidden:,} more"] if hidden else []))


def text_of(line: Line) -> str:
    return "".join(span if isinstance(span, str) else span.text for span in line)


def spans_in(layout: Layout) -> Iterator[Span]:
    for block in unfolded(layout):
        if isinstance(block, Paragraph | Note):
            yield from block.line
        elif isinstance(block, Bullets):
            yield from (span for item in block.items for span in item)


def shown_text(layout: Layout) -> str:
    quotes = (b.text for b in unfolded(layout) if isinstance(b, Quote | Preformatted))
    titles = (b.title for b in unfolded(layout) if isinstance(b, Bullets))
    return " ".join([*(text_of((span,)) for span in spans_in(layout)), *quotes, *titles])


def buttons_in(layout: Layout) -> Iterator[Button]:
    return (button for block in layout if isinstance(block, Buttons) for button in block.buttons)


def above_buttons(layout: Layout, added: Layout) -> Layout:
    end = len(layout)
    while end and isinstance(layout[end - 1], Buttons):
        end -= 1
    return (*layout[:end], *added, *layout[end:])
