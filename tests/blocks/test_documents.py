"""The Markdown, plain text and terminal emitters."""

import io

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from blocks.markdown import to_markdown
from blocks.terminal import to_terminal
from blocks.text import to_text
from core.domain.layout import Bullets, Code, EntityLink, Preformatted, Strong, paragraph

MARKUP = [
    "[a](http://x.example)",
    "![",
    "<img src=x>",
    "# ",
    "- ",
    "1. ",
    "`",
    "*",
    "_",
    "\n",
    "\\",
]
texts = st.lists(st.sampled_from([*MARKUP, "&amp;", "word", " ", "=", "```"]), min_size=1).map(
    "".join
)


@given(texts)
def test_markdown_shows_any_text_as_it_is(text):
    tokens = MarkdownIt().parse(to_markdown((paragraph(text),)))
    assert {token.type for token in tokens} <= {"paragraph_open", "inline", "paragraph_close"}
    runs = [child for token in tokens for child in token.children or ()]
    assert {run.type for run in runs} <= {"text"}
    assert "".join(run.content for run in runs).split() == text.split()


@given(texts)
def test_text_cannot_leave_code_or_emphasis(text):
    layout = (paragraph("a ", Code(text), " b ", Strong(text), " c"), Preformatted(text))
    page = MarkdownIt().render(to_markdown(layout))
    assert "<a " not in page and "<img" not in page
    assert page.count("<pre>") == 1 and page.rstrip().endswith("</pre>")


def test_names_stay_readable_in_markdown():
    line = paragraph(EntityLink("stg_orders", "urn:li:tag:a(b)"), " is late")
    assert to_markdown((line,), "https://d.example") == (
        "[stg_orders](https://d.example/tag/urn%3Ali%3Atag%3Aa%28b%29) is late"
    )


def test_a_shortened_list_gives_its_total():
    listed = Bullets((("a",), ("b",)), "Tables", total=1200)
    assert to_text((listed,)) == "Tables\n• a\n• b\n… and 1,198 more (1,200 in all)"


def test_catalogue_text_cannot_drive_the_terminal():
    screen = io.StringIO()
    Console(file=screen).print(to_terminal((paragraph("\x1b[2J[red]x", Strong("\x07y")),)))
    assert screen.getvalue() == "[2J[red]xy\n"
