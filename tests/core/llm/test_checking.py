import pytest

from core.llm.checking import Evidence

SHOWN = """shop__order_lines (postgres table) has 1,250 rows and 12 tests, at 2026-03-07 02:15 UTC.
Owned by Sarah Chen and David Kim (david@example.com). Columns: order_id, unit_price, quantity.
stg_refunds has refund_id. Its null rate is 2.50%. Report: P2."""


@pytest.fixture
def evidence():
    held = Evidence(columns={"shop__order_lines": {"order_id", "unit_price", "quantity"}})
    held.found.add(SHOWN)
    held.heard.add("is it true for the last 90 days?")
    return held


@pytest.mark.parametrize(
    "text",
    [
        "`SHOP__ORDER_LINES` has 1250 rows; ask Sarah Chen or `David Kim`.",
        "Die Tabelle `order_lines` hat 1.250 Zeilen, und die Quote ist 2,5 %.",
        "`shop__order_lines.unit_price` times `quantity`: `coalesce(unit_price, 0) * quantity`.",
        "shop__order_linesの所有者はdavid@example.comです。",
        "The `stg_*` models and the `_id` columns, e.g. those of the last 90 days.",
        "Written on 7 March 2026 at 02:15. It is a P2.",
        "3 of the 12 tests are on `order_id`, `unit_price` and `quantity`; the other 9 are not.",
        "7. `order_id`\n8. `quantity`",
        "```sql\nwith n as (select order_id, count(*) c from shop__order_lines group by 1)\n"
        "select * from n where c > 100 -- then drop the copies\n```",
    ],
)
def test_a_true_statement_passes(evidence, text):
    assert evidence.unsupported(text) == []


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("It reads shop__payments.", "shop__payments"),
        ("Look in `ledger`.", "ledger"),
        ("Use `shop__order_lines.refund_id`.", "shop__order_lines.refund_id"),
        ("Ask `Sarah Kim`.", "Sarah Kim"),
        ("John Smith owns it.", "Smith"),
        ("Write to mallory@example.com.", "mallory@example.com"),
        ("It has 4,000 rows.", "4,000"),
        ("Its null rate is 25%.", "25"),
        ("This is a P1.", "P1"),
        ("See www.example.com", "www.example.com"),
        ("Run `drop table stg_refunds`.", "drop table stg_refunds"),
        ("```\nselect margin from stg_refunds\n```", "margin"),
        ("```\nselect 1; delete from stg_refunds\n```", "delete from"),
    ],
)
def test_an_invention_is_named(evidence, text, fault):
    assert fault in evidence.unsupported(text)
