"""A model's text as a layout: unsupported sentences removed, assets linked, the rest plain text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from core.agent.names import Names
from core.domain.layout import (
    Block,
    Bullets,
    Code,
    EntityLink,
    Layout,
    Line,
    Paragraph,
    Preformatted,
    Span,
)
from core.domain.urns import platform_of
from core.llm.checking import CODE_LIKE, FENCED, MARKED, Evidence

_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+")
_SENTENCE = re.compile(r"(?:`[^`]*`|.)+?(?:(?<!e\.g)(?<!i\.e)[.!?](?:\s+|$)|[。！？]|$)")
_NAME = re.compile(f"{MARKED.pattern}|(?a:{CODE_LIKE.pattern})")


@dataclass(frozen=True, slots=True)
class Checked:
    text: str
    removed: int  # sentences and queries


def checked(text: str, evidence: Evidence) -> Checked:
    lines, removed = [], 0
    for is_code, part in _parts(text):
        if is_code:
            marker, pieces = "", [f"```\n{part}\n```"]
        else:
            marker = "- " if _ITEM.match(part) else ""
            pieces = _SENTENCE.findall(_bare(part))
        kept = [piece for piece in pieces if not evidence.unsupported(piece, text)]
        removed += len(pieces) - len(kept)
        lines += [marker + "".join(kept).strip()] if kept else []
    return Checked("\n".join(lines), removed)


def laid_out(text: str, names: Names) -> Layout:
    blocks: list[Block] = []
    text = _told_apart(text, names)
    for is_item, parts in groupby(_parts(text), lambda p: not p[0] and bool(_ITEM.match(p[1]))):
        if is_item:
            blocks.append(Bullets(tuple(_line(_bare(part), names) for _, part in parts)))
        else:
            blocks += [Preformatted(p) if code else Paragraph(_line(p, names)) for code, p in parts]
    return tuple(blocks)


def _told_apart(text: str, names: Names) -> str:
    """A namesake's number means nothing to a reader, so its platform is given."""

    def with_platform(found: re.Match[str]) -> str:
        ref = names.get(found[1])
        platform = platform_of(ref.urn) if ref and "#" in found[1] else ""
        is_said = platform in text[found.end() : found.end() + 30].casefold().replace(" ", "")
        return found[0] if is_said else f"{found[0]} ({platform})"

    return MARKED.sub(with_platform, text)


def _parts(text: str) -> Iterator[tuple[bool, str]]:
    """Each block of code, and each line of prose."""
    for number, part in enumerate(FENCED.split(text)):
        is_code = number % 2 == 1
        pieces = [part] if is_code else part.splitlines()
        yield from ((is_code, piece) for piece in pieces if piece.strip())


def _bare(line: str) -> str:
    """Without the Markdown that models write although they are told not to."""
    item = _ITEM.match(line)
    return re.sub(r"^#+ |\*\*(?=\S)|(?<=\S)\*\*", "", line[item.end() if item else 0 :]).strip()


def _line(text: str, names: Names) -> Line:
    spans: list[Span] = []
    end = 0
    for found in _NAME.finditer(text):
        name = found[1] or found[0]
        spans += [text[end : found.start()], *_named(name, names, is_marked=bool(found[1]))]
        end = found.end()
    return tuple(span for span in (*spans, text[end:]) if span)


def _named(name: str, names: Names, is_marked: bool) -> Line:
    if ref := names.get(name):
        return (EntityLink(ref.name, ref.urn),)
    table, _, column = name.rpartition(".")
    if ref := names.get(table):
        return EntityLink(ref.name, ref.urn), ".", Code(column)
    return (Code(name) if is_marked else name,)
