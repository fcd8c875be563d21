from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from bot.slack.text import readable
from core.domain.conversation import Question
from core.domain.urns import id_of, ui_url
from core.investigation import tuning
from core.routing.alert_clues import named_in
from core.routing.alert_items import items_in
from core.routing.alert_status import Status
from core.routing.alerts import concern_of
from core.routing.reading import Reading
from tests.support.metadata import dataset_urn

CHANNEL = yaml.safe_load(Path(__file__).with_name("alerts.yml").read_text("utf-8"))
RIDERS = "snowflake:larkspur.marts.dim_riders"
REVENUE = "snowflake:larkspur.marts.daily_revenue"
LOAD = "airflow:load_payments"
LINK = ui_url("https://datahub.example.com", dataset_urn("larkspur.marts.dim_riders"))
ALERTS = {
    "dbt test": (
        "Failure in test not_null_dim_riders_plan_code (models/marts/schema.yml)\nGot 12 results",
        f"wrong {RIDERS}#plan_code",
    ),
    "dbt test with arguments": (
        "test.larkspur.accepted_values_dim_riders_plan_code__casual__annual.1c9e failed",
        f"wrong {RIDERS}#plan_code",
    ),
    "dbt relationship": (
        "FAIL 3 relationships_dim_riders_rider_id__rider_id__ref_stg_riders_",
        f"wrong {RIDERS}#rider_id",
    ),
    "dbt source test": (
        "Failure in test source_not_null_raw_riders_plan_code",
        "wrong snowflake:larkspur.raw.riders#plan_code",
    ),
    "dbt model": ("Database Error in model.larkspur.daily_revenue", f"wrong {REVENUE}"),
    "dbt log": (
        "1 of 3 START sql table model marts.dim_riders [RUN]\n"
        "1 of 3 OK created sql table model marts.dim_riders [SUCCESS 1 in 2s]\n"
        "2 of 3 ERROR creating sql table model marts.daily_revenue [ERROR in 8s]",
        f"wrong {REVENUE}",
    ),
    "Soda scan": (
        "1/2 checks PASSED:\n  daily_revenue in wh\n    row_count > 0 [PASSED]\n"
        "1/2 checks FAILED:\n  dim_riders in wh\n    row_count > 0 [FAILED]",
        f"wrong {RIDERS}",
    ),
    "Airflow SLA": ("SLA missed on DAG nightly_ingest\nTask list: load_payments", f"stale {LOAD}"),
    "PagerDuty monitor": ("Triggered #7: HighNullRate_dim_riders is CRITICAL", f"wrong {RIDERS}"),
    "dbt source freshness": (
        "ERROR STALE freshness of source.larkspur.raw.payments",
        "stale snowflake:larkspur.raw.payments",
    ),
    "Elementary": (
        ":small_red_triangle: Schema change detected\n*Table*\nmarts.dim_riders\n*Column*\nemail",
        f"changed {RIDERS}#email",
    ),
    "Airflow fields": (
        "Task failed\n*Dag*: nightly_ingest\n*Task*: load_payments",
        f"wrong {LOAD}",
    ),
    "Airflow mail": (
        "Airflow alert: <TaskInstance: nightly_ingest.load_payments scheduled__2026 [failed]>",
        f"wrong {LOAD}",
    ),
    "Airflow link": (
        "Failed: https://airflow.example.com/log?dag_id=nightly_ingest&task_id=load_payments",
        f"wrong {LOAD}",
    ),
    "Monte Carlo": (
        "Freshness anomaly\nprod_wh:marts.daily_revenue has had no updates for 2 days",
        f"stale {REVENUE}",
    ),
    "Great Expectations": (
        "Batch Validation Status: Failed\nExpectation Suite name: `dim_riders.warning`",
        f"wrong {RIDERS}",
    ),
    "Soda": (
        "1 check failed in dataset dim_riders\nmissing_count(plan_code) = 0",
        f"wrong {RIDERS}#plan_code",
    ),
    "PagerDuty": (
        "Triggered #4411: Revenue Overview is delayed\nService: Data Platform\nUrgency: High",
        "stale looker:",
    ),
    "DataHub": (f"Assertion failed on Riders {LINK}/Validation", f"wrong {RIDERS}"),
}


@pytest.mark.parametrize("tool", ALERTS)
async def test_a_bare_mention_investigates_the_alert(chat, tool):
    alert, meaning = ALERTS[tool]
    routed = await chat.say(alert=alert)
    assert routed == meaning or (meaning.endswith(":") and routed.startswith(meaning))
    assert chat.request.failure or alert in chat.request.question


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("who owns this?", f"owner {REVENUE}"),
        ("what happened here", f"stale {REVENUE}"),
        ("ugh, this paged me at 3am", f"stale {REVENUE}"),
        ("could it be something further up?", f"stale {REVENUE}"),
        ("can we trust it?", f"trust {REVENUE}"),
        ("why is dim_riders broken", f"wrong {RIDERS}"),
    ],
)
async def test_words_under_an_alert(chat, text, meaning):
    assert await chat.say(text, alert=ALERTS["Monte Carlo"][0]) == meaning


async def test_an_alert_about_nothing_known_gets_a_question(chat):
    assert await chat.say(alert="Disk is 91% full on web_04") == "clarify"


async def test_a_watched_alert_gets_a_report_or_nothing(chat, talk):
    async def watch(alert):
        return await talk(chat.assistant.catalog).say(
            alert=alert, investigate=True, addressed=False
        )

    assert await watch("Model daily_revenue failed") == f"wrong {REVENUE}"
    assert await watch("Disk is 91% full on web_04") == "silent"
    assert await watch("Resolved: daily_revenue failed") == "silent"


async def _ids(assistant, **fields):
    read = await assistant.router.route(assistant.begin(Question(**fields)))
    requests = (read.requests[0], *read.requests[0].others) if isinstance(read, Reading) else ()
    return [id_of(request.asset) for request in requests]


def _are(ids, endings):
    return len(ids) == len(endings) and all(map(str.endswith, ids, endings))


@pytest.mark.parametrize("case", CHANNEL, ids=lambda case: readable(case)[:60])
async def test_only_failures_are_reported_and_only_identifiers_count(chat, case):
    unasked = await _ids(chat.assistant, alert=readable(case), investigate=True, addressed=False)
    assert _are(unasked, case.get("fails", [])), unasked
    if "fails" not in case:
        asked = await _ids(chat.assistant, alert=readable(case))
        assert _are(asked, case.get("about", [])), asked


async def test_a_digest_is_grouped_by_origin(chat):
    failing = ["daily_revenue", "dim_riders", "fct_payments", "rider_retention", "dim_stations"]
    await chat.say(alert="\n".join([*(f":x: {name}" for name in failing), "✅ fct_trips"]))
    assert "began at load_payments" in chat.text and "fct_trips" not in chat.text
    assert "Also failing from this origin: fct_payments\n" in chat.text
    assert "Separately: dim_riders, rider_retention failed, from riders" in chat.text
    assert "with no cause found: dim_stations" in chat.text
    assert _are([id_of(urn) for urn in chat.answer.subjects], failing)


async def test_a_long_digest_names_what_it_did_not_look_into(chat, monkeypatch):
    monkeypatch.setattr(tuning, "FAILURES_COVERED", 1)
    await chat.say(alert="Failed: daily_revenue, fct_payments, dim_riders, fleet_health")
    assert "not looked into: dim_riders, fleet_health" in chat.text


async def test_a_word_of_prose_is_a_name_only_to_a_person_who_asks(chat, talk):
    assert "raw.payments" in await chat.say(alert="payments looks off today, anyone know why?")
    doubtful = talk(chat.assistant.catalog)
    assert await doubtful.say(alert="Stripe declined 14 payments today") == "clarify"
    assert "raw.payments" in await doubtful.say("1")


def test_an_address_does_not_set_the_concern():
    assert concern_of("Nulls found https://x.example/monitors/freshness") == "wrong"


NAMES = st.from_regex(r"[a-z]{3,8}(_[a-z]{2,8}){0,2}", fullmatch=True)
SCRAPS = st.sampled_from(
    [*"`*_:.=\n ", "Table", "Task: ", "dag_id=", "test.a.", "not_null_", "model.", "https://", "%"]
)


@given(NAMES, NAMES, st.sampled_from(["not_null", "unique", "dbt_utils_accepted_range"]))
def test_a_dbt_test_yields_its_model_and_column(model, column, kind):
    [named] = named_in(f"test.shop.{kind}_{model}_{column}.9f3")
    assert (model, column) in [(clue.name, clue.column) for clue in named.clues]


@given(
    st.lists(st.booleans(), min_size=2, max_size=6),
    st.sampled_from([("failed", "passed"), ("❌", "✅"), ("[ERROR]", "[OK]")]),
    st.sampled_from(["{name} {status}", "{status} {name}", "• {name}: {status}"]),
    st.sampled_from(["\n", "\n\n", ", ", "; "]),
)
def test_each_item_keeps_its_own_status_in_any_layout(fails, words, layout, between):
    lines = (layout.format(name=f"mart_{n}", status=words[not bad]) for n, bad in enumerate(fails))
    failing = (i for i in items_in(between.join(lines)) if i.status is Status.FAILED)
    names = [each.clues[0].name for item in failing for each in item.names]
    assert [n for n in names if "_" in n] == [f"mart_{n}" for n, bad in enumerate(fails) if bad]


@given(st.lists(SCRAPS | st.text(max_size=6), max_size=30).map("".join))
def test_any_alert_is_read_within_bounds(noise):
    names = [each for item in items_in(noise * 30) for each in item.names]
    assert all(len(clue.name) <= 1500 for each in names for clue in each.clues)


DIGEST = ":x: daily_revenue is stale\n:white_check_mark: fct_trips\n:x: dim_riders has nulls"


async def test_a_lookup_under_a_digest_is_for_all_that_fails(chat):
    await chat.say("who owns these?", alert=DIGEST)
    assert _are([id_of(urn) for urn in chat.answer.subjects], ["daily_revenue", "dim_riders"])


@pytest.mark.parametrize("text", ["what should I look at first?", "anything I need to do?"])
async def test_a_loose_question_under_an_alert_is_about_the_alert(chat, text):
    assert await chat.say(text, alert=DIGEST) == f"stale {REVENUE}"
