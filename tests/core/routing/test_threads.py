import pytest

from core.domain.conversation import Question, Route
from core.domain.layout import Buttons
from core.domain.people import Person

RAW = "snowflake:larkspur.raw"
RIDERS = "snowflake:larkspur.marts.dim_riders"
REPAIRS = "postgres:depot.workshop.tickets"


async def test_follow_ups_need_no_mention_and_no_name(chat):
    assert await chat.say("who owns trips") == f"owner {RAW}.trips"
    for text, meaning in [
        ("what about the postgres one", "owner postgres:app.public.trips"),
        ("and its columns?", "columns postgres:app.public.trips"),
        ("same for riders", f"columns {RAW}.riders"),
        ("what does plan_code mean?", f"column {RAW}.riders#plan_code"),
        ("is that column PII?", f"labels {RAW}.riders#plan_code"),
        ("what about email", f"labels {RAW}.riders#email"),
        ("where does it come from", f"upstream {RAW}.riders#email"),
        ("what feeds this table?", f"upstream {RAW}.riders"),
        ("siapa pemiliknya?", f"owner {RAW}.riders"),
        ("what else do they own?", "owned_by ines"),
        ("why is it wrong?", f"wrong {RAW}.riders"),
    ]:
        assert await chat.overhear(text) == meaning, text


async def test_an_unknown_name_is_not_taken_for_the_threads_asset(chat):
    await chat.say("who owns dim_riders")
    for text in ["who owns invoices", "invoices owner?", "who owns the answers table"]:
        assert await chat.say(text) == "not_found", text


async def test_talk_among_people_gets_no_reply(chat):
    await chat.say("who owns dim_riders")
    for text in [
        "thanks!",
        "I'll check who owns it",
        "@Kenji who owns it?",
        "yeah dim_riders is always slow on Mondays",
        "dim_riders is broken",
        "should we just rerun it?",
        "can you send me the link?",
        "why bother",
        "remember when this happened in January?",
        "when is standup?",
    ]:
        assert await chat.overhear(text) == "silent", text


async def test_it_leaves_until_it_is_mentioned(chat):
    await chat.say("who owns dim_riders")
    assert await chat.overhear("please leave this thread") == "help"
    assert await chat.overhear("who owns it?") == "silent"
    assert await chat.say("who owns it?") == f"owner {RIDERS}"
    assert await chat.overhear("is it fresh?") == f"freshness {RIDERS}"


@pytest.mark.parametrize("reply", ["postgres", "2", "the second one", "Workshop.", "yang kedua"])
async def test_a_short_reply_settles_which_one(chat, reply):
    assert await chat.say("what columns does tickets have") == "clarify"
    assert await chat.overhear("hmm, let me think") == "silent"
    assert await chat.overhear(reply) == f"columns {REPAIRS}"


@pytest.mark.parametrize("reply", ["not postgres", "tickets", "9"])
async def test_a_reply_that_picks_nothing_settles_nothing(chat, reply):
    await chat.say("who owns tickets")
    assert await chat.overhear(reply) == "silent"


async def test_a_button_settles_which_one_with_no_thread(chat):
    asked = await chat.assistant.ask(Question("what does tickets.status mean"))
    button = next(block for block in asked.body if isinstance(block, Buttons)).buttons[1]
    assert await chat.say(action=button.action) == f"column {REPAIRS}#status"


async def test_yes_takes_the_only_near_match(chat):
    assert await chat.say("who owns fct_trips_v2") == "not_found"
    assert await chat.overhear("yes") == "owner snowflake:larkspur.marts.fct_trips"


async def test_a_thread_outlives_the_process(chat, make_assistant):
    await chat.assistant.ask(Question("who owns tickets", thread="C1:1"))
    restarted = make_assistant(chat.assistant.catalog)
    answer = await restarted.ask(Question("postgres", thread="C1:1", addressed=False))
    assert answer.route is Route.LOOKUP and "depot.workshop.tickets" in answer.subjects[0]


async def test_the_one_table_that_a_search_found_becomes_it(chat):
    await chat.assistant.ask(Question("which table has rain_mm", thread="C1:2"))
    answer = await chat.assistant.ask(Question("who owns it", thread="C1:2", addressed=False))
    assert "weather_hourly" in answer.subjects[0]


async def test_a_column_of_the_threads_table_beats_a_term(chat):
    await chat.say("who owns daily_revenue")
    await chat.say("remember: net_revenue excludes VAT", asker=Person("U1", "Una"))
    assert ("daily_revenue" in chat.request.asset, chat.request.column) == (True, "net_revenue")
