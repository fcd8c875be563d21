"""Threads on the sample catalogue, through the whole assistant."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.domain.conversation import Question
from core.domain.layout import buttons_in
from core.domain.people import Person
from core.domain.requests import Decide, Investigate, Lookup, Reread, request_of

UNA, OTTO = Person("U1", "Una"), Person("U2", "Otto")


@pytest.fixture
def thread(chat):
    async def say(first, *replies, by=UNA):
        """Only the first mentions the bot. Gives the last answer's text."""
        await chat.say(first, asker=UNA)
        for text in replies:
            await chat.overhear(text, asker=by)
        return chat.text

    return say


def origin(chat):
    return chat.answer.report.suspects[0].asset.name


@pytest.mark.parametrize(
    ("turns", "said"),
    [
        (["what depends on fct_payments?", "who owns that dashboard?"], "Revenue Overview ("),
        (["why is daily_revenue stale?", "when did that job last run?"], "load_payments ("),
        (["why is daily_revenue stale?", "who do I call?"], "Who to call: Ines Carvalho"),
        (["who owns fct_trips and dim_riders?", "columns of the second one"], "dim_riders ("),
        (["who owns fct_trips and dim_riders?", "are they fresh?"], "dim_riders ("),
        (["what feeds daily_revenue?", "describe that table"], "fct_payments ("),
        (["what feeds daily_revenue?", "describe this table"], "daily_revenue ("),
        (["who owns tickets?", "1", "what about the other one"], "tickets (postgres"),
    ],
)
async def test_words_point_at_what_was_shown(thread, turns, said):
    assert any(line.startswith(said) for line in (await thread(*turns)).splitlines())


async def test_an_exclusion_outlasts_the_button_and_can_be_taken_back(chat, thread):
    await thread("why is station_availability wrong?", "it's not dock_events")
    again = next(b for b in buttons_in(chat.answer.body) if b.label == "Check again")
    await chat.say(action=again.action, asker=UNA)
    assert origin(chat) != "dock_events"
    assert "Ruled out by you: dock_events" in chat.text
    await chat.overhear("stop ignoring dock_events", asker=UNA)
    assert origin(chat) == "dock_events"


@pytest.mark.parametrize("by", [UNA, OTTO])
@pytest.mark.parametrize(
    "text",
    [
        "dock_events is ok?",
        "it's not dock_events?",
        "dock_events is fine now",
        "dock_events is fine",
    ],
)
async def test_a_question_or_good_news_never_changes_the_diagnosis(chat, thread, text, by):
    await thread("why is station_availability wrong?", text, by=by)
    await chat.say("check again", asker=UNA)
    assert origin(chat) == "dock_events"


async def test_another_persons_statement_is_left_alone(chat, thread):
    assert await thread("why is station_availability wrong?", "it's not dock_events", by=OTTO) == ""


async def test_an_overheard_stop_is_left_to_the_people(chat, thread):
    assert await thread("who owns fct_trips?", "stop") == ""
    assert (await chat.overhear("what columns does it have?")).startswith("columns")


@pytest.mark.parametrize(
    ("first", "opened"),
    [
        ("why is daily_revenue stale?", "Timeline"),
        ("which tables does Data Platform own?", "trips"),
    ],
)
async def test_a_shortened_answer_opens_in_words(thread, first, opened):
    text = await thread(first, "show the rest")
    assert opened in text
    assert "more (" not in text


@pytest.mark.parametrize(
    ("text", "has", "lacks"),
    [
        ("which tables do not have PII?", "not labelled PII", "dim_riders"),
        ("which tables are not certified?", "not labelled Certified", "dim_riders"),
        ("tables in Fleet without an owner", "weather_hourly", "fct_trips"),
        ("which tables does Maya own that are not in finance?", "outside Finance", "daily_revenue"),
        ("which dashboards does Kenji own?", "1 dashboard", "fct_trips"),
        ("what is broken right now?", "load_payments", "fct_trips"),
        (
            "what breaks if I drop dim_riders.email and dim_riders.plan_code?",
            "plan_code in",
            "guess",
        ),
        ("what breaks if I drop loyalty from dim_riders?", "no column named loyalty", "feeds"),
        ("what was revenue last week?", "never the rows", "P1"),
        ("can I trust trip_summary_legacy?", "it is deprecated", "No cause"),
    ],
)
async def test_negations_filters_and_columns_are_kept(thread, text, has, lacks):
    said = await thread(text)
    assert has in said
    assert lacks not in said


@pytest.mark.parametrize(
    ("text", "unused"),
    [
        ("who owns fct_trips?", ""),
        ("my vpn is flaky, who owns fct_trips?", ""),
        ("who do I call if fct_trips is not there?", ""),
        ("which dashboards do not use fct_trips?", "not"),
        ("how many rows does fct_trips have for Lisbon?", "lisbon"),
        ("which tables over a terabyte have no owner?", "terabyte"),
    ],
)
async def test_words_that_were_not_used_are_named(chat, text, unused):
    await chat.say(text)
    assert (f"I did not use “{unused}”" in chat.text.replace("Lisbon", "lisbon")) == bool(unused)
    assert chat.answer.hedged == bool(unused)


async def test_a_button_for_a_deleted_asset_says_so(chat):
    gone = "urn:li:dataset:(urn:li:dataPlatform:snowflake,a.b.gone,PROD)"
    answer = await chat.assistant.ask(Question(action=Investigate(asset=gone).action))
    assert answer.route == "not_found"


TEXT = st.text(min_size=1, max_size=20)


@given(
    st.builds(Lookup, intent=TEXT, topic=TEXT, expanded=st.booleans())
    | st.builds(Decide, verb=st.sampled_from(["approve", "undo"]), id=TEXT, page=st.integers(1, 9))
    | st.builds(
        Reread,
        verb=st.just("text"),
        text=st.none() | st.text(max_size=20),
        investigate=st.booleans(),
    )
)
def test_a_button_gives_back_the_request_that_it_carries(wanted):
    assert request_of(wanted.action) == wanted


async def test_the_askers_next_question_is_never_met_with_silence(thread):
    assert await thread("who owns fct_trips?", "which of the blue things does it stack on?")
    assert await thread("who owns fct_trips?", "ha, that figures") == ""
