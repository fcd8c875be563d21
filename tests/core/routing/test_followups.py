import pytest

from blocks.text import to_text
from core.domain.conversation import Question, Route
from core.domain.layout import Mention, spans_in
from core.domain.people import Person
from tests.support import metadata as m
from tests.support.estate import NOW, failing, shrunk, suspects, table, urn

ASKER = Person("U1", "Una")


@pytest.fixture
def catalog(make_catalog):
    return make_catalog(
        [
            *m.person("ana"),
            *m.person("bo"),
            *table("raw_orders", owners=[m.user_urn("ana")]),
            *shrunk("raw_orders"),
            *table("rates"),
            *failing("rates"),
            *table("calendar"),
            *table("other_table"),
            *table("revenue", "raw_orders", "rates", "calendar"),
            *m.dashboard(
                m.dashboard_urn("Sales"), datasets=[urn("revenue")], owners=[m.user_urn("bo")]
            ),
        ],
        NOW,
    )


@pytest.fixture
async def say(catalog, make_assistant):
    assistant = make_assistant(catalog)
    first = await assistant.ask(
        Question(subject=urn("revenue"), investigate=True, thread="t", asker=ASKER)
    )
    assert suspects(first.report) == ["raw_orders", "rates"]

    async def say(text, asker=ASKER):
        return await assistant.ask(Question(text, thread="t", addressed=False, asker=asker))

    return say


WORDINGS = {
    "What I would do\n1. ": ["How do I fix it?", "ok, what should we do next", "next steps?"],
    "is the likeliest origin": [
        "why that one?",
        "Why?",
        "hmm, why do you think that?",
        "What’s the evidence",
        "why `raw_orders`?",
        "why do you suspect raw orders",
        "kenapa yang itu?",
    ],
    "calendar is not a suspect. It is healthy": ["why not calendar?", "kenapa bukan CALENDAR"],
    "Their owners: Bo": [
        "who is affected?",
        "ok so who's impacted by this",
        "which dashboards are affected?",
        "what's the blast radius?",
        "siapa saja yang terdampak?",
    ],
    "raw_orders holds 200 rows, 81% below": [
        "summarise this for stakeholders",
        "Can you summarize this for the execs please?",
        "TL;DR",
        "draft a status update for leadership",
        "tolong ringkas untuk manajemen",
    ],
    "rates: check first failed": ["show me the timeline", "sejak kapan?"],
    "Ruled out": ["what did you check?", "what have you ruled out", "apa saja yang sudah dicek"],
}


@pytest.mark.parametrize("expected", WORDINGS)
async def test_questions_about_a_report_are_answered_from_it(say, expected):
    for text in WORDINGS[expected]:
        answer = await say(text)
        assert expected in to_text(answer.body), text
        assert answer.cost.catalog_requests == 0
        assert not any(isinstance(span, Mention) for span in spans_in(answer.body))


@pytest.mark.parametrize(
    "text",
    [
        "it's not raw_orders",
        "No, it isn’t the RAW_ORDERS table, we checked.",
        "not that one",
        "rule out main.raw_orders",
        "bukan raw_orders",
    ],
)
async def test_a_suspect_can_be_ruled_out(say, text):
    answer = await say(text)
    assert suspects(answer.report) == ["rates"]
    assert "but you ruled it out" in to_text(answer.body)
    assert "Second time" not in to_text(answer.body)


async def test_exclusions_add_up_and_outlast_a_new_check(say):
    await say("it's not raw_orders")
    assert suspects((await say("check again")).report) == ["rates"]
    assert (await say("it's not rates")).report.verdict.startswith("No other cause was found")


@pytest.mark.parametrize(
    "text", ["check again", "Is it fixed now?", "I reran it. Re-check", "cek lagi"]
)
async def test_checking_again_reads_the_catalogue_again(say, catalog, text):
    catalog.ingest(m.profiles(urn("raw_orders"), [(NOW, 1040)]))
    answer = await say(text)
    assert (suspects(answer.report), answer.from_memory) == (["rates"], False)


@pytest.mark.parametrize("text", ["it's not looking good", "not sure", "lunch is fine"])
async def test_talk_that_only_sounds_like_a_follow_up_gets_no_reply(say, text):
    assert (await say(text)).route is Route.SILENT


async def test_a_new_question_is_not_taken_for_a_follow_up(say):
    assert (await say("why is other_table stale?")).subjects == (urn("other_table"),)
