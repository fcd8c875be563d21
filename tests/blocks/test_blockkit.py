import json
import re

from hypothesis import given
from hypothesis import strategies as st

from blocks.blockkit import action_of, to_message
from core.domain.layout import (
    Action,
    Bullets,
    Button,
    Buttons,
    Code,
    EntityLink,
    Heading,
    Link,
    Mention,
    Note,
    Paragraph,
    Preformatted,
    Quote,
    Strong,
    note,
    paragraph,
)

FRONTEND = "https://datahub.example.com"
URN = "urn:li:dataset:(urn:li:dataPlatform:hive,db.t,PROD)"
TRAPS = ["<!channel>", "<@U012AB3CD>", "<https://evil.example|docs>", "&lt;", "|>", "\n", "\0"]

fragments = st.lists(st.sampled_from(TRAPS) | st.text(max_size=8), max_size=4).map("".join)
texts = st.builds(lambda text, times: text * times, fragments, st.sampled_from([1, 1, 1, 40, 3000]))
spans = st.one_of(
    texts,
    *(st.builds(kind, texts) for kind in (Strong, Code, Mention)),
    st.builds(EntityLink, texts, texts.map(lambda text: f"urn:li:tag:{text}")),
)
lines = st.lists(spans, max_size=3).map(tuple)
buttons = st.builds(
    Button, texts, st.builds(Action, st.just("a.b"), st.fixed_dictionaries({"x": texts}))
)
blocks = st.one_of(
    *(st.builds(kind, texts) for kind in (Heading, Quote, Preformatted)),
    *(st.builds(kind, lines) for kind in (Paragraph, Note)),
    st.builds(Bullets, st.lists(lines, max_size=3).map(tuple), texts),
    st.builds(Buttons, st.builds(lambda b, n: (b,) * n, buttons, st.sampled_from([1, 40]))),
)
layouts = st.builds(
    lambda b, n: tuple(b) * n, st.lists(blocks, max_size=4), st.sampled_from([1, 30])
)


def objects(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects(item)


@given(layouts)
def test_any_text_stays_within_slacks_limits(layout):
    message = to_message(layout, FRONTEND)
    assert 0 < len(message["text"].encode()) <= 4000
    assert len(message["blocks"]) <= 50
    for found in objects(message["blocks"]):
        if isinstance(found.get("text"), str):
            assert 0 < len(found["text"]) <= 3000
        if "elements" in found:
            assert found["elements"]
        if found.get("type") == "header":
            assert len(found["text"]["text"]) <= 150
        if found.get("type") == "actions":
            assert len({button["action_id"] for button in found["elements"]}) <= 25
        if found.get("type") == "button":
            assert len(found["text"]["text"]) <= 75 and len(found["value"]) <= 2000
    prose = [block for block in message["blocks"] if block["type"] != "actions"]
    runs = [o["text"] for o in objects(prose) if o.get("type") in ("text", "link", "plain_text")]
    assert sum(map(len, runs)) < 13_000


@given(layouts)
def test_no_text_can_ping_or_forge_a_link(layout):
    message = to_message(layout, FRONTEND)
    assert "<" not in message["text"]
    for found in objects(message["blocks"]):
        assert found.get("type") not in ("user", "usergroup", "broadcast")
        assert found.get("url", f"{FRONTEND}/").startswith(f"{FRONTEND}/")
        if found.get("type") == "mrkdwn":
            assert found["verbatim"]
            assert "<" not in re.sub(rf"<{FRONTEND}/[^<>|]+\|[^<>]*>", "", found["text"])


def test_a_mention_pings_only_someone_who_was_found():
    line = (Mention("Ana", "Ana@example.com"), Mention("Bo", "bo@example.com"))
    (block,) = to_message((Paragraph(line),), people={"ana@example.com": "U1"})["blocks"]
    assert block["elements"][0]["elements"] == [
        {"type": "user", "user_id": "U1"},
        {"type": "text", "text": "Bo"},
    ]


def test_only_web_addresses_become_links():
    layout = (paragraph(Link("a", "javascript:alert(1)"), Link("b", "https://x.example/a b|c")),)
    urls = [o["url"] for o in objects(to_message(layout)["blocks"]) if "url" in o]
    assert urls == ["https://x.example/a%20b%7Cc"]


def test_an_asset_links_to_datahub_only_where_its_address_is_known():
    layout = (note(EntityLink("t", URN)),)
    assert f"<{FRONTEND}/dataset/urn%3Ali" in json.dumps(to_message(layout, FRONTEND))
    assert "http" not in json.dumps(to_message(layout))


def test_a_cut_answer_says_so_and_keeps_its_buttons():
    more = Action("ask.lookup", {"urn": URN})
    *_, row, notice = to_message((Quote("x" * 50_000), Buttons((Button("More", more),))))["blocks"]
    assert action_of(row["elements"][0]) == more
    assert "Shortened" in notice["elements"][0]["text"]


def test_a_foreign_button_is_no_action():
    assert action_of({"action_id": "x", "value": "[1]"}) is None
    assert action_of({"action_id": "x"}) is None
