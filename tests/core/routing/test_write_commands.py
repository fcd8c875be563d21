import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.domain.dictation import tidy
from core.routing.commands import Command, Verb, parse

URN = "urn:li:dataset:(urn:li:dataPlatform:snowflake,shop.mart.orders,PROD)"
LINK = f"http://datahub.example:9002/dataset/{URN}/Schema"


@pytest.mark.parametrize(
    "typed",
    [
        "set the description of orders to: One row an order.",
        "Set The Description Of orders To:One row an order.",
        "  set  the\u00a0description of   orders to :  One row an order. ",
        "set the description of orders to:\r\nOne row an order.\r\n",
        "set description for orders: One row an order.",
        "please update the description on orders to “One row an order.”",
        'hey, can you change the description of orders to "One row an order."',
        "set the description of orders to One row an order.",
        "update orders description: One row an order.",
        "change orders’s description to say: One row an order.",
        "set orders description = 'One row an order.'",
        "replace the docs for orders with ```One row an order.```",
        "add a description to orders: One row an order.",
        "set the description of orders — One row an order.",
        "describe orders as: One row an order.",
        "update orders' description to “One row an order.”.",
        'set the description of orders to "One row an order.", thanks!',
        "orders description should be: One row an order.",
        "the description of orders should say “One row an order.”",
        "tolong ubah deskripsi orders menjadi: One row an order.",
    ],
)
def test_a_dictated_description_reads_the_same_however_it_is_typed(typed):
    assert parse(typed) == Command(Verb.DESCRIBE, "orders", "One row an order.")


@pytest.mark.parametrize(
    ("typed", "verb", "target", "text"),
    [
        (f"set the description of {URN} to: a: b", Verb.DESCRIBE, URN, "a: b"),
        (f"set the description of {URN}: a to b", Verb.DESCRIBE, URN, "a to b"),
        (f"set the description of {LINK} to: a: b", Verb.DESCRIBE, LINK, "a: b"),
        (f"raise an incident on {LINK}: Late", Verb.RAISE, LINK, "Late"),
        ("set the description of Time to Value to: Days.", Verb.DESCRIBE, "Time to Value", "Days."),
        ("set the description of x to Note: daily", Verb.DESCRIBE, "x", "Note: daily"),
        ('set the description of x to "Sent to: us"', Verb.DESCRIBE, "x", "Sent to: us"),
        ("set the description of x to: Sent to: us", Verb.DESCRIBE, "x", "Sent to: us"),
        ("set its description to: a\n\n  b", Verb.DESCRIBE, "", "a\n\n  b"),
        ("set the description to: x", Verb.DESCRIBE, "", "x"),
        ('set the description of x to: "a" or "b"', Verb.DESCRIBE, "x", '"a" or "b"'),
        ("set the description of orders to:", Verb.DESCRIBE, "orders", ""),
        ("update the description of orders", Verb.DESCRIBE, "orders", ""),
        ("document orders.status please", Verb.DRAFT, "orders.status", ""),
        ("could you draft a description for orders?", Verb.DRAFT, "orders", ""),
        ("add a description to orders", Verb.DRAFT, "orders", ""),
        ("set the description of x to 'It's ours'", Verb.DESCRIBE, "x", "It's ours"),
        ('set the description of x to "Net" of tax', Verb.DESCRIBE, "x", '"Net" of tax'),
        ("add to the description of orders: No tests.", Verb.APPEND, "orders", "No tests."),
        ("clear the description of orders", Verb.ERASE, "orders", ""),
        ("dokumentasikan orders", Verb.DRAFT, "orders", ""),
        ("simpan laporan ini", Verb.SAVE, "report", ""),
        ("buat insiden di orders: Terlambat", Verb.RAISE, "orders", "Terlambat"),
        ("tutup insiden pada orders", Verb.RESOLVE, "orders", ""),
        ("document it", Verb.DRAFT, "it", ""),
        ("Save this!", Verb.SAVE, "", ""),
        ("save this thread as a document in DataHub", Verb.SAVE, "thread", ""),
        ("write the report back to datahub", Verb.SAVE, "report", ""),
        ("document this thread", Verb.SAVE, "thread", ""),
        ("publish the learned hot-paths", Verb.HOT_PATHS, "", ""),
        ("raise an incident", Verb.RAISE, "", ""),
        ("open an incident on orders: Late: 3 h", Verb.RAISE, "orders", "Late: 3 h"),
        (f"file a DataHub incident for {URN} - late", Verb.RAISE, URN, "late"),
        ("resolve the incident on orders.", Verb.RESOLVE, "orders", ""),
        ("mark the incident on orders as resolved: rerun", Verb.RESOLVE, "orders", "rerun"),
        ("close the orders incident", Verb.RESOLVE, "orders", ""),
        ("what's waiting for my approval?", Verb.PENDING, "", ""),
        ("undo that", Verb.DECIDE, "", ""),
    ],
)
def test_commands(typed, verb, target, text):
    assert parse(typed) == Command(verb, target, text)


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "what is the description of orders?",
        "show the description of orders",
        "describe orders",
        "documents about orders",
        "document about refunds?",
        "open incidents on orders?",
        "open incident on orders?",
        "I'll set the description of orders to something later",
        "should we raise an incident?",
        "don't save this",
        "orders description should be better",
        "save this for later, we have a meeting",
        "update: the description of orders is wrong",
        "how do I resolve the incident on orders?",
    ],
)
def test_questions_and_talk_are_not_commands(typed):
    assert parse(typed) is None


@given(st.text(max_size=200))
def test_dictated_text_arrives_as_typed(text):
    text = tidy(f"A {text} z")
    assert parse(f"set the description of orders to: {text}") == Command(
        Verb.DESCRIBE, "orders", text
    )


@given(st.lists(st.sampled_from(["set ", "description ", "of ", "to", ":", "urn:li:", " ", "'"])))
def test_any_jumble_of_its_own_words_parses_or_is_passed_over(words):
    command = parse("".join(words))
    assert command is None or command.verb is Verb.DESCRIBE


def test_characters_that_hide_or_reorder_text_are_dropped():
    assert tidy("a\u202eb\x00c\ud800\r\nd\te") == "abc\nd\te"
