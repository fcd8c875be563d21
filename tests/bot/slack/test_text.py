import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.slack.commands import split_command
from bot.slack.text import clean, decode, readable, without_mention

URN = "urn:li:dataset:(urn:li:dataPlatform:hive,a.b_c,PROD)"
MARKUP = st.lists(
    st.sampled_from([*"<>|@#!^&;:` \n\0\ud800é", "&amp;", "&lt;", "http://", "mailto:", "U1", "x"])
).map("".join)
KEYS = st.sampled_from(
    ["type", "text", "title", "value", "fields", "elements", "blocks", "attachments", "url", "name"]
)
TYPES = st.sampled_from(["rich_text_section", "emoji", "mrkdwn", "button", "link"])
ANY_JSON = st.recursive(
    st.none() | st.integers() | MARKUP | TYPES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=15,
)


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("a &lt;b&gt; &amp;lt; &copy;", "a <b> &lt; &copy;"),
        ("<mailto:a@b.co|a@b.co>", "a@b.co"),
        ("<http://db.schema.info|db.schema.info>", "db.schema.info"),
        ("<https://hub.example/d?a=1&amp;b=2>", "https://hub.example/d?a=1&b=2"),
        ("<https://hub.example/d|orders>", "orders (https://hub.example/d)"),
        ("<@U1> <@U2|bo> <#C1|data> <!here> <!subteam^S1|@oncall>", "@Ada @bo #data @here @oncall"),
        (f"`{URN}`", f"`{URN}`"),
        ("rows < 5 and age > 2", "rows < 5 and age > 2"),
        ("Task <TaskInstance: etl.load>", "Task <TaskInstance: etl.load>"),
        ("who\xa0owns or\u200bders", "who owns orders"),
    ],
)
def test_decoding_gives_what_was_typed(sent, typed):
    assert decode(sent, {"U1": "Ada"}) == typed


def test_only_the_bots_mention_is_dropped():
    assert without_mention("<@U1|mycelium>: ask <@U12> <@U1>", "U1") == "ask <@U12>"


def test_an_alert_is_read_from_blocks_and_attachments():
    pieces = [
        {"type": "text", "text": "urn"},
        {"type": "emoji", "name": "li"},
        {"type": "text", "text": "dataset:x"},
    ]
    button = {"type": "button", "text": {"type": "plain_text", "text": "Mute"}, "url": "http://h/1"}
    alert = {
        "text": "",
        "blocks": [
            {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": pieces}]},
            {"type": "actions", "elements": [button]},
        ],
        "attachments": [
            {"title": "Late", "fields": [{"title": "Table", "value": "a&amp;b"}], "fallback": "no"},
            {"fallback": "only this"},
            {"message_blocks": [{"message": {"blocks": [{"text": {"text": "forwarded"}}]}}]},
        ],
    }
    lines = ["urn:li:dataset:x", "http://h/1", "Late", "Table: a&b", "only this", "forwarded"]
    assert [*filter(None, readable(alert).splitlines())] == lines


@given(MARKUP | st.text())
def test_whatever_is_typed_survives_slacks_escaping(typed):
    assert decode(html.escape(clean(typed), quote=False)) == clean(typed)


@given(MARKUP, st.dictionaries(KEYS, ANY_JSON))
def test_any_payload_gives_text_that_can_be_stored(text, message):
    assert b"\0" not in (decode(text) + readable(message)).encode()


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("  ", ("help", "")),
        ("Status?", ("status", "")),
        ("status of orders", ("ask", "status of orders")),
        ("TRIAGE:\norders is late", ("triage", "orders is late")),
        ("who owns orders", ("ask", "who owns orders")),
    ],
)
def test_a_commands_first_word(text, read):
    assert split_command(text) == read
