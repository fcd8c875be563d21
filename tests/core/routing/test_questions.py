"""What single questions about the sample catalogue are taken to mean."""

import pytest

from core.domain.conversation import Question, Route
from core.domain.layout import Action, Buttons, buttons_in
from core.domain.people import Person
from core.domain.requests import Intent
from core.llm.protocol import ModelError
from core.routing.second_opinion import Choice
from tests.support.model import ScriptedModel

TRIPS = "snowflake:larkspur.marts.fct_trips"
RIDERS = "snowflake:larkspur.marts.dim_riders"
REVENUE = "snowflake:larkspur.marts.daily_revenue"
TRIPS_URN = "urn:li:dataset:(urn:li:dataPlatform:snowflake,larkspur.marts.fct_trips,PROD)"


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("who owns fct_trips?", f"owner {TRIPS}"),
        ("who onws fct_trips", f"owner {TRIPS}"),
        ("my login is broken, who owns dim_riders", f"owner {RIDERS}"),
        ("hey, quick q: who can I chat with about fct_trips?", f"owner {TRIPS}"),
        ("fct_trips: owner?", f"owner {TRIPS}"),
        ("daily_revenue looks wrong, who do I talk to?", f"wrong {REVENUE}"),
        ("rough size of fct_trips? do not want to wait all day", f"usage {TRIPS}"),
        ("before we disable fct_trips what goes dark", f"downstream {TRIPS}"),
        ("kindly enumerate each dataset bearing the Certified tag", "labelled certified"),
        ("are any dashboards using dim_riders", f"downstream {RIDERS}"),
        ("berapa SLA fct_trips", f"freshness {TRIPS}"),
        ("what does Maya own", "owned_by maya"),
        ("who's in the growth team", "grouping growth"),
        ("what is fct_trips for?", f"description {TRIPS}"),
        ("dim_riders cols", f"columns {RIDERS}"),
        ("what does dim_riders.plan_code mean", f"column {RIDERS}#plan_code"),
        ("what type is plan code in dim_riders", f"column {RIDERS}#plan_code"),
        ("does fct_trips have a tip_cents column", f"column {TRIPS}#tip_cents"),
        ("is dim_riders.email PII", f"labels {RIDERS}#email"),
        ("which tables have a phone number column", "column_search phone number"),
        ("which table has battery_pct", "column_search battery_pct"),
        ("what does rider_id mean", "column snowflake:larkspur.marts.dim_riders#rider_id"),
        ("what feeds fct_trips", f"upstream {TRIPS}"),
        ("what does fct_trips feed", f"downstream {TRIPS}"),
        ("where does daily_revenue.day come from", f"upstream {REVENUE}#day"),
        ("what breaks if I drop email from dim_riders", f"downstream {RIDERS}#email"),
        ("does dim_riders depend on fct_trips", f"path {RIDERS} {TRIPS}"),
        ("has fct_trips been refreshed this morning", f"freshness {TRIPS}"),
        ("any failing checks on dim_riders?", f"health {RIDERS}"),
        ("which tables have PII", "labelled PII"),
        ("which tables in the Riders domain have PII", "ListAssets"),
        ("what is a trip", "definition Trip"),
        ("what's in the finance domain", "grouping finance"),
        ("list the domains", "grouping"),
        ("how many rows in fct_trips", f"usage {TRIPS}"),
        ("what's the quality score of fct_trips", f"properties {TRIPS}"),
        ("how is stg_trips defined", "sql snowflake:larkspur.staging.stg_trips"),
        ("is there a runbook for daily_revenue", f"documents {REVENUE}"),
        ("do we have any data on bike repairs?", "search bike repairs"),
        ("fct_trips", f"card {TRIPS}"),
        ("who owns fct_trips and when was it last updated", f"owner {TRIPS} + freshness {TRIPS}"),
        ("who owns fct_trips and dim_riders?", f"owner {TRIPS} + owner {RIDERS}"),
        ("owner and columns of fct_trips", f"owner {TRIPS} + columns {TRIPS}"),
        ("are fct_trips and dim_riders fresh?", f"freshness {TRIPS} + freshness {RIDERS}"),
        ("size + freshness of fct_trips", f"usage {TRIPS} + freshness {TRIPS}"),
        ("daily_revenue is late. What's affected?", f"downstream {REVENUE}"),
        ("who owns the table that feeds daily_revenue", f"upstream {REVENUE}"),
        ("do we have any data on customer retention", "search customer retention"),
        ("why is daily_revenue so old", f"stale {REVENUE}"),
        ("daily_revenue still shows mid-May numbers, why?", f"stale {REVENUE}"),
        ("daily_revenue flatlined", f"wrong {REVENUE}"),
        ("why hasn't daily revenue updated?", f"stale {REVENUE}"),
        ("daily_revenue is late, what happened?", f"stale {REVENUE}"),
        ("daily_revenue is far too low and has odd values in places", f"wrong {REVENUE}"),
        ("what changed upstream of dim_riders", f"changed {RIDERS}"),
        ("can I trust fct_trips", f"trust {TRIPS}"),
        ("why is plan_code null in dim_riders", f"wrong {RIDERS}#plan_code"),
        ("test.larkspur.not_null_dim_riders_plan_code.5f1 failed", f"wrong {RIDERS}#plan_code"),
        ("tabel dim_riders punya siapa ya", f"owner {RIDERS}"),
        ("kolomnya apa aja di dim_riders?", f"columns {RIDERS}"),
        ("kenapa daily_revenue belum update?", f"stale {REVENUE}"),
        ("help", "help"),
        ("", "help"),
        ("remember to check fct_trips tomorrow", "help"),
        ("tell me a joke", "help"),
        ("which tables have no owner", "ListAssets"),
        ("is it fresh?", "clarify"),
    ],
)
async def test_meaning(chat, text, meaning):
    assert (await chat.say(text)).casefold() == meaning.casefold()


async def test_a_lookup_by_urn_costs_one_request(chat):
    answer = await chat.assistant.ask(Question(f"what columns does {TRIPS_URN} have?"))
    assert (answer.subjects, answer.cost.catalog_requests) == ((TRIPS_URN,), 1)


@pytest.mark.parametrize(
    ("text", "most"),
    [("is fct_trips fresh", 1), ("columns of trips", 2), ("what feeds trisp", 4), ("help", 0)],
)
async def test_requests_are_few(chat, text, most):
    assert (await chat.assistant.ask(Question(text))).cost.catalog_requests <= most


async def test_a_given_subject_beats_the_text(chat):
    assert await chat.say("who owns dim_riders", subject=TRIPS_URN) == f"owner {TRIPS}"


async def test_triage_never_looks_up(chat):
    assert await chat.say("who owns fct_trips", investigate=True) == f"wrong {TRIPS}"


async def test_a_complaint_about_a_term_offers_its_assets(chat):
    assert await chat.say("why is net revenue down") == "clarify"
    assert await chat.overhear("daily_revenue") == f"wrong {REVENUE}#net_revenue"


async def test_what_do_i_own_goes_by_email(chat):
    assert await chat.say("what do I own?", asker=Person("U1", "M", "maya@example.com")) == (
        "owned_by maya"
    )
    assert await chat.say("what do I own?", asker=Person("U2", "Z", "z@example.com")) == "not_found"


async def test_an_unclear_question_gets_the_card_with_buttons(chat):
    answer = await chat.assistant.ask(Question("fct_trips, the blue variety perhaps"))
    assert (answer.route, answer.subjects) == (Route.LOOKUP, (TRIPS_URN,))
    button = next(block for block in answer.body if isinstance(block, Buttons)).buttons[0]
    assert await chat.say(action=button.action) == f"{button.action.args['intent']} {TRIPS}"


@pytest.mark.parametrize(
    ("reply", "intent"),
    [
        (Choice(label="usage"), Intent.USAGE),
        (Choice(label="drop everything"), Intent.CARD),
        (ModelError("Timed out."), Intent.CARD),
    ],
)
async def test_a_model_only_chooses_an_unclear_intent(talk, _read_only_sample, reply, intent):
    chat = talk(_read_only_sample, model=ScriptedModel(reply), mycelium_llm_use="narrow")
    await chat.say("who owns fct_trips")
    assert chat.answer.cost.model_calls == 0
    assert await chat.say("fct_trips, mauve zigzag kumquat?") == f"{intent} {TRIPS}"
    assert chat.answer.cost.model_calls == 1


async def test_buttons(chat):
    args = {"urn": TRIPS_URN, "concern": "stale", "afresh": "1"}
    assert await chat.say(action=Action("ask.investigate", args)) == f"stale {TRIPS}"
    assert chat.request.afresh
    assert await chat.say(action=Action("ask.text", {"text": "who owns it"})) == f"owner {TRIPS}"
    gone = {"intent": "owner", "urn": TRIPS_URN.replace("fct", "old")}
    await chat.say(action=Action("ask.lookup", gone))
    assert chat.answer.route is Route.NOT_FOUND
    assert await chat.say(action=Action("ask.lookup", {"intent": "nonsense"})) == "help"


@pytest.mark.parametrize(("confidence", "is_hedged"), [(0.6, True), (0.95, False)])
async def test_a_guessed_complaint_offers_the_other_readings(
    make_assistant, sample, monkeypatch, confidence, is_hedged
):
    ranking = [("wrong", confidence), ("usage", 1 - confidence)]
    monkeypatch.setattr("core.routing.classifier.Classifier.rank", lambda *_: ranking)
    answer = await make_assistant(sample).ask(Question("fct_trips feels heavy"))
    assert answer.route is Route.INVESTIGATION
    assert ("Usage and size" in [button.label for button in buttons_in(answer.body)]) == is_hedged


@pytest.mark.parametrize("text", ["what is failing in Finance?", "what is broken in Finance?"])
async def test_a_domain_is_swept_for_faults(chat, text):
    await chat.say(text)
    assert "in Finance showing a fault" in chat.text


@pytest.mark.parametrize("name", ["net_revenue", "net revenue"])
async def test_a_terms_formula_is_that_of_the_column_named_for_it(chat, name):
    assert await chat.say(f"how is {name} calculated?") == f"calculation {REVENUE}#net_revenue"


async def test_why_a_column_is_null_looks_for_a_fault_first(chat):
    assert (await chat.say("why is plan_code null in dim_riders?")).startswith("wrong")
