"""DataHub's descriptions and documents are Markdown, often with HTML. Answers show their words."""

import asyncio
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from core.domain.phrases import shortened
from core.domain.urns import id_of, is_urn

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_CHARS = 12_000  # more than one message could show
_QUICK_CHARS = 500
_MARKUP = re.compile(r"[#*`\[<|&\\\n]|\b_")
_HTML = re.compile(r"</?(?:[abipu]|br|code|div|em|font|h\d|img|li|[ou]l|span|strong)\b|<!--")


def plain(markdown: str, headings: bool = True) -> str:
    """A line for each paragraph, heading, list item or table row."""
    if not _MARKUP.search(markdown := markdown[:MAX_CHARS]):
        return markdown.strip()
    return "\n".join(filter(None, map(str.strip, _lines(_parser().parse(markdown), headings))))


def lead_in(markdown: str) -> str:
    """The text without an opening title, which only repeats the asset's name."""
    return plain(re.sub(r"\A\s*#+ .*\n", "", markdown)) or plain(markdown)


async def read(markdown: str, reader: Callable[[str], str] = plain) -> str:
    """Dense markup takes 20 µs a character, so a long text is read off the event loop."""
    is_quick = len(markdown) <= _QUICK_CHARS
    return reader(markdown) if is_quick else await asyncio.to_thread(reader, markdown)


def one_line(markdown: str, room: int = 120) -> str:
    start = markdown[: room * 5]
    return shortened(" ".join((plain(start, headings=False) or plain(start)).split()), room)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt().enable("table")


def _lines(tokens: Sequence["Token"], headings: bool) -> Iterator[str]:
    line = ""
    for before, token in pairwise([*tokens[-1:], *tokens]):
        if token.type == "list_item_open":
            line = f"{token.info}. " if token.info else "- "
        elif token.type == "inline" and (headings or before.type != "heading_open"):
            line += _words(token.children or ()) + " · " * (before.tag in ("td", "th"))
        elif token.type in ("fence", "code_block"):
            yield token.content
        elif token.type == "html_block":
            yield _words(_parser().parseInline(token.content)[0].children or ())
        elif token.type in ("paragraph_close", "heading_close", "tr_close"):
            yield line.removesuffix(" · ")
            line = ""


def _words(runs: Sequence["Token"]) -> str:
    words = []
    for before, run in pairwise([*runs[-1:], *runs]):
        target = _parser().normalizeLinkText(str(before.attrs.get("href", "")))
        if is_urn(target):  # a mention of an asset, whose label may be a placeholder
            words.append(id_of(target).rpartition(".")[2] if "@" in run.content else run.content)
        elif run.type in ("text", "code_inline"):
            words.append(run.content)
        elif run.type == "html_inline" and not _HTML.match(run.content):
            words.append(run.content)  # a placeholder or a type, such as array<string>
        elif run.type.endswith("break") or run.content.startswith(("<br", "</p", "</li", "</div")):
            words.append(" ")
    return "".join(words)
