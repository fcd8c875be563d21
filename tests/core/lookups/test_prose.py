import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.lookups.prose import lead_in, one_line, plain

TABLE = "urn:li:dataset:(urn:li:dataPlatform:dbt,shop.core.sales,PROD)"


@pytest.mark.parametrize(
    ("markdown", "words"),
    [
        ("One **row** per\r\n`sale_id` &amp; day", "One row per sale_id & day"),
        ('<p><span style="x">Net</span> sales</p>', "Net sales"),
        ("An array<string> where a < b", "An array<string> where a < b"),
        (f"Joins [@name]({TABLE}) to [docs](https://x.example)", "Joins sales to docs"),
        ("1. Open it\n2. Rerun\n\n- done", "1. Open it\n2. Rerun\n- done"),
        ("| a | b |\n|---|---|\n| 1 | 2 |", "a · b\n1 · 2"),
    ],
)
def test_markup_gives_way_to_its_words(markdown, words):
    assert plain(markdown) == words


def test_an_opening_title_is_skipped_unless_it_is_all_there_is():
    assert lead_in("# sales\n\nOne row a sale.") == "One row a sale."
    assert lead_in("# sales\n") == one_line("# sales") == "sales"


@given(st.text(alphabet="ab <>[]()#*`|-\n\\&1.", max_size=200), st.integers(5, 50))
def test_any_text_makes_one_short_line(text, room):
    assert len(one_line(text, room)) <= room and "\n" not in one_line(text, room)
