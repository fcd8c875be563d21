import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.domain.dictation import tidy
from core.routing.changes.words import phrases, spelled, trimmed
from core.routing.commands import Command, Verb, parse

URN = "urn:li:dataset:(urn:li:dataPlatform:snowflake,shop.mart.orders,PROD)"
LINK = f"http://datahub.example:9002/dataset/{URN}/Schema"
PARTS = "ask add remove swap description incident deprecation owner of says modal and reason filler"


def parts_of(typed):
    [wish] = parse(typed).wishes
    return f"{wish.act} {wish.kind}", spelled(trimmed(wish.words)), wish.text


@pytest.mark.parametrize(
    ("typed", "asked", "target", "text"),
    [
        (f"set the description of {URN} to: a: b", "swap description", URN, "a: b"),
        (f"set the description of {URN}: a to b", "swap description", URN, "a to b"),
        (f"set the description of {LINK} to: a: b", "swap description", LINK, "a: b"),
        (f"raise an incident on {LINK}: Late", "add incident", LINK, "Late"),
        (
            "set the description of Time to Value to: Days.",
            "swap description",
            "Time to Value",
            "Days.",
        ),
        ("set the description of x to Note: daily", "swap description", "x", "Note: daily"),
        ('set the description of x to "Sent to: us"', "swap description", "x", "Sent to: us"),
        ("set the description of x to: Sent to: us", "swap description", "x", "Sent to: us"),
        ("set its description to: a\n\n  b", "swap description", "", "a\n\n  b"),
        ("set the description to: x", "swap description", "", "x"),
        ('set the description of x to: "a" or "b"', "swap description", "x", '"a" or "b"'),
        ("set the description of orders to:", "swap description", "orders", ""),
        ("update the description of orders", "swap description", "orders", ""),
        ("document orders.status please", "draft description", "orders.status", ""),
        ("could you draft a description for orders?", "draft description", "orders", ""),
        ("add a description to orders", "draft description", "orders", ""),
        ("set the description of x to 'It's ours'", "swap description", "x", "It's ours"),
        ('set the description of x to "Net" of tax', "swap description", "x", '"Net" of tax'),
        (
            "add to the description of orders: No tests.",
            "append description",
            "orders",
            "No tests.",
        ),
        ("clear the description of orders", "remove description", "orders", ""),
        ("dokumentasikan orders", "draft description", "orders", ""),
        ("buat insiden di orders: Terlambat", "add incident", "orders", "Terlambat"),
        ("tutup insiden pada orders", "remove incident", "orders", ""),
        ("document it", "draft description", "it", ""),
        ("raise an incident", "add incident", "", ""),
        ("open an incident on orders: Late: 3 h", "add incident", "orders", "Late: 3 h"),
        (f"file a DataHub incident for {URN} - late", "add incident", URN, "late"),
        ("resolve the incident on orders.", "remove incident", "orders", ""),
        ("mark the incident on orders as resolved: rerun", "remove incident", "orders", "rerun"),
        ("close the orders incident", "remove incident", "orders", ""),
        ("the incident on orders is fixed, close it", "remove incident", "it", ""),
        (
            "resolve the incident on orders, we backfilled",
            "remove incident",
            "orders",
            "we backfilled",
        ),
    ],
)
def test_a_change_is_read_by_its_parts(typed, asked, target, text):
    assert parts_of(typed) == (asked, target, text)


@pytest.mark.parametrize(
    ("typed", "verb", "target"),
    [
        ("simpan laporan ini", Verb.SAVE, "report"),
        ("Save this!", Verb.SAVE, ""),
        ("save this thread as a document in DataHub", Verb.SAVE, "thread"),
        ("write the report back to datahub", Verb.SAVE, "report"),
        ("document this thread", Verb.SAVE, "thread"),
        ("publish the learned hot-paths", Verb.HOT_PATHS, ""),
        ("what's waiting for my approval?", Verb.PENDING, ""),
        ("undo that", Verb.DECIDE, ""),
    ],
)
def test_commands(typed, verb, target):
    assert parse(typed) == Command(verb, target)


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
    assert parts_of(f"set the description of orders to: {text}") == (
        "swap description",
        "orders",
        text,
    )


@given(
    st.lists(
        st.sampled_from([*(p for part in PARTS.split() for p in phrases(part)[:4]), "my_table"])
        | st.sampled_from([":", ",", "?", "'", '"a b"', "(", ")", "\n", "it", "urn:li:", "P1"])
    ),
    st.sampled_from([" ", ""]),
)
def test_any_jumble_of_its_own_words_is_read_or_passed_over(words, gap):
    command = parse(typed := gap.join(words))
    assert not command or all(wish.text in typed for wish in command.wishes)


def test_characters_that_hide_or_reorder_text_are_dropped():
    assert tidy("a\u202eb\x00c\ud800\r\nd\te") == "abc\nd\te"
