"""What people ask of a dbt project, through the whole assistant."""

from datetime import UTC, datetime

import pytest

from blocks.text import to_text
from core.catalog.embedded.catalog import EmbeddedCatalog
from core.domain.conversation import Question, Route
from core.domain.people import Person
from tests.support.dbt import write_project
from tests.support.library import PROJECT


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    target = write_project(folder / "target", datetime(2026, 3, 1, tzinfo=UTC), PROJECT)
    return EmbeddedCatalog.open(str(target), folder / "data")


@pytest.fixture
def ask(make_assistant, library):
    assistant = make_assistant(library)

    async def thread(*texts):
        for number, text in enumerate(texts):
            question = Question(text, thread="t", addressed=not number, asker=Person("U1", "Ann"))
            answer = await assistant.ask(question)
        return answer, to_text(answer.body)

    return thread


@pytest.mark.parametrize(
    ("question", "first_line", "later"),
    [
        ("where do I find fines by member?", "lib__members", "lifetime_fines"),
        ("is there a field for the newsletter?", "lib__members", "accepts_newsletter"),
        (
            "The board meets soon and wants fines per loan. Which table?",
            "lib__loans",
            "fine_amount",
        ),
        ("which loans table should I use?", "lib__loans is the one to use", "stg_lib__loan"),
        ("stg_lib__loan vs lib__loans?", "Prefer lib__loans", "fine_amount"),
        ("how is fine_amount calculated in lib__loans?", "calculated", "returned_on - due_on"),
        ("how are lifetime fines calculated?", "lifetime_fines", "returned_on - due_on"),
        ("does lib__loans include cancelled ones?", "A filter applies", "stg_lib__loan"),
        ("what is the grain of lib__daily_lending?", "one row per due_on + genre", "GROUP BY"),
        ("what is the grain of the daily lending table?", "lib__daily_lending", "I took"),
        ("what is the grain of daily_lending?", "lib__daily_lending", "I read"),
        ("how do I join lib__members to lib__loans?", "Join", "fans out"),
        ("how do I join lib__members to lib__books?", "through stg_lib__loan", "book_id"),
        ("what breaks if I drop lib__loans.returned_on?", "returned_on", "filters on"),
        ("what tests does lib__loans have?", "2 tests", "due_on"),
        ("what values can genre take in lib__books?", "genre", "verse"),
        ("what does accepts_newsletter mean?", "agreed to get the newsletter", "also in"),
        ("what does due_on mean in int_lib__latest_loan?", "no description", "must be back"),
        ("how is int_lib__latest_loan built?", "built from stg_lib__loan", "ORDER BY due_on DESC"),
        ("how is lib__loans built?", "built from", "It computes fine_amount."),
        ("describe int_lib__latest_loan", "no description", "not in the warehouse"),
        ("what is in lib__books?", "lib__books", "genre"),
        ("does stg_lib__loan have the fine amount?", "stg_lib__loan", "lib__loans: fine_amount"),
        ("what is lib__loans.fine_amount?", "late return", "Calculated as GREATEST(days_late"),
        ("what is fine_amount in lib__loans?", "late return", "Calculated as GREATEST(days_late"),
        ("stg_lib__loan didn't load. which models read it?", "feeds", "lib__loans"),
        ("show the SQL of lib__books", "lib__books.sql", "genre"),
        ("what is the key of stg_lib__member?", "no key", "the likeliest is member_id"),
        ("which lib__ tables have a fine_amount column?", "1 table has", "lib__loans"),
        ("are cancelled loans included in lifetime fines?", "A filter applies", "lifetime_fines"),
        ("which models are incremental?", "1 dbt model", "lib__loans"),
        ("how many models have no tests?", "4 dbt models", "lib__daily_lending"),
        ("which model has the most columns?", "most columns", "lib__loans"),
        ("how many books were overdue last week?", "cannot give figures", "lib__"),
    ],
)
async def test_the_answer_comes_first_and_its_evidence_after(ask, question, first_line, later):
    answer, text = await ask(question)
    assert answer.route is Route.LOOKUP
    assert first_line in text.splitlines()[0]
    assert later in text


async def test_what_it_cannot_do_it_says(ask):
    answer, text = await ask("can you rerun lib__loans?")
    assert answer.route is Route.HELP
    assert "cannot run jobs" in text


async def test_where_nothing_fits_it_says_so(ask):
    answer, text = await ask("where can I find parking permits?")
    assert answer.route is Route.NOT_FOUND or answer.hedged
    assert "I found nothing" in text


async def test_a_word_that_no_table_has_is_named(ask):
    answer, text = await ask("where can I find loans by postcode and weather?")
    assert answer.hedged
    assert "does not mention “postcode” and “weather”" in text


async def test_an_unknown_language_is_never_read_as_if_sure(ask):
    for text in ["Was steht in lib__loans drin, bitte?", "¿Qué modelos no tienen pruebas?"]:
        answer, _ = await ask(text)
        assert answer.hedged or answer.route in (Route.NOT_FOUND, Route.HELP)


async def test_dbts_unknown_nullability_is_not_called_not_null(ask):
    _, text = await ask("what is lib__loans.returned_on?")
    assert "came back" in text
    assert "not null" not in text


async def test_a_complaint_with_no_fault_gets_what_may_explain_it(ask):
    _, text = await ask("the counts in lib__loans look wrong, why?")
    assert "No cause was found" in text
    assert "cancelled" in text


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (["where do I find fines by member?", "what is its grain?"], "one row per member_id"),
        (["describe lib__members", "does it have a name?"], "full_name"),
        (["what is lib__members.accepts_newsletter?", "where does that come from?"], "mail_ok"),
        (["what is lib__loans.fine_amount?", "show me the sql for it"], "is calculated as"),
        (["which models have tests?", "which of those are incremental?"], "1 dbt model"),
    ],
)
async def test_a_thread_goes_on_from_what_was_found(ask, turns, expected):
    assert expected in (await ask(*turns))[1]
