"""What each lookup says, asked through the assistant."""

import threading
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from blocks.text import to_text
from core.domain.conversation import Question, Route
from core.domain.entities import Direction, Part
from core.domain.layout import Action, Mention, buttons_in, spans_in
from core.lookups import prose
from core.lookups.recipes import recipes
from tests.support import metadata as m

NOW = datetime(2026, 5, 6, 12, tzinfo=UTC)
PARCELS = m.dataset_urn("ship.raw.parcels")


def text(answer):
    return to_text(answer.body)


def button(answer, label):
    return next(b.action for b in buttons_in(answer.body) if b.label == label)


def press(intent, urn=PARCELS, **args):
    return Question(action=Action("ask.lookup", {"intent": intent, "urn": urn, **args}))


@pytest.mark.parametrize(
    ("question", "first_line", "later"),
    [
        ("who owns fct_trips?", "is owned by Kenji Morita", "larkspur.marts.fct_trips"),
        ("who owns weather_hourly?", "no owner", "these are not its owners"),
        ("what does Maya Lindqvist own?", "owns 4 assets", "Through their teams"),
        ("describe daily_revenue", "Net revenue by day", "Owned by Maya"),
        ("describe promo_redemptions", "no description", "document promo_redemptions"),
        ("columns of fct_trips", "7 columns", "trip_id BIGINT (key)"),
        ("what is the primary key of fct_trips?", "one row per trip_id", "described as"),
        ("what tests are on raw.riders?", "2 tests", "not null on plan_code"),
        ("which columns of dim_riders are about plans?", "best match plans", "plan_code"),
        ("what type is dim_riders.email?", "VARCHAR, nullable", "from email in stg_riders"),
        ("what type is dim_riders.shoe_size?", "no column named shoe_size", "plan_code"),
        ("which tables have a column plan_code?", "have a column named plan_code", "dim_riders"),
        ("what feeds daily_revenue?", "is fed by fct_payments", "load_payments (airflow job)"),
        ("what depends on fct_payments?", "1 dashboard", "Revenue Overview (looker dashboard) · T"),
        ("where does dim_riders.email come from?", "comes from email in stg_riders", "postgres"),
        ("what breaks if I drop dim_riders.plan_code?", "feeds 1 dashboard", "Check before"),
        ("path from stg_payments to daily_revenue", "2 hops", "→ fct_payments"),
        ("path from fct_trips to daily_revenue", "No path", ""),
        ("when was daily_revenue last updated?", "2 days ago", "As of 2026-03-10 08:00 UTC"),
        ("what is the SLA of fct_trips?", "SLA of 26 hours", "on time"),
        ("is raw.riders healthy?", "1 problem", "1 of 2 passing"),
        ("does dim_riders hold PII?", "PII in 2 columns: email, full_name", "Certified"),
        ("is dim_riders.email PII?", "Yes", ""),
        ("is dim_riders.plan_code PII?", "no PII label", "no proof"),
        ("which tables are tagged PII?", "labelled PII", "card_last4"),
        ("what does churn mean?", "has not renewed", ""),
        ("what domain is fct_trips in?", "the domain Fleet", ""),
        ("what is in the Finance domain?", "The domain Finance holds", "daily_revenue"),
        ("how many rows does fct_trips have?", "17,900,000 rows", "3,100 queries"),
        ("what is the quality score of fct_trips?", "98", ""),
        ("show the SQL of daily_revenue", "defined by this SQL", "sum(net_amount)"),
        ("is there a runbook for daily_revenue?", "1 document", "Runbook: late revenue"),
        ("list all dashboards", "I found 4 dashboards", "Revenue Overview"),
        ("when did load_payments last run?", "failure", "last succeeded 2 days ago"),
        ("where is card_last4 used?", "card_last4 in payments", "Revenue Overview"),
        ("what replaced trip_summary_legacy?", "trip_summary_legacy", "is deprecated"),
        ("which tables have a column rider_id, frobnicated?", "named rider_id", "fct_trips"),
        ("which tables are tagged Tier1?", "labelled Tier1", "paged"),
        ("find tables about weather", "start with weather_hourly", "weather_hourly"),
    ],
)
async def test_the_answer_is_on_the_first_line(make_assistant, sample, question, first_line, later):
    answer = await make_assistant(sample).ask(Question(question))
    first, _, rest = text(answer).partition("\n")
    assert answer.route is Route.LOOKUP and first_line in first and later in rest
    assert not any(isinstance(span, Mention) for span in spans_in(answer.body))
    assert answer.cost.catalog_requests <= 6 and answer.cost.model_calls == 0


@pytest.mark.parametrize("intent", recipes())
async def test_every_lookup_copes_with_every_kind_of_bare_entity(
    make_assistant, make_catalog, intent
):
    job, board = m.job_urn("sort"), m.dashboard_urn("depots")
    records = [*m.dataset(PARCELS), *m.job(job), *m.dashboard(board), *m.person("ada")]
    assistant = make_assistant(make_catalog(records))
    for urn in (PARCELS, job, board, m.user_urn("ada")):
        for args in ({}, {"column": "weight"}):
            answer = await assistant.ask(press(intent, urn, **args))
            assert text(answer) and answer.subjects[0] == urn


async def test_a_long_list_gives_its_total_and_shows_more(make_assistant, make_catalog):
    readers = [m.dataset_urn(f"ship.mart.report_{n:02}") for n in range(25)]
    records = [r for urn in readers for r in m.dataset(urn, upstreams=[PARCELS])]
    assistant = make_assistant(make_catalog([*m.dataset(PARCELS), *records]))
    short = await assistant.ask(press("downstream"))
    assert "(25 in all)" in text(short) and "report_24" not in text(short)
    assert "report_24" in text(await assistant.ask(Question(action=button(short, "Show more"))))


async def test_a_document_mentions_a_table_only_by_its_whole_name(make_assistant, make_catalog):
    table = m.dataset_urn("ship.raw.parcel_scans")
    records = [
        *m.dataset(table),
        *m.document("whole", "Backfills", "Reload PARCEL_SCANS first."),
        *m.document("apart", "Depots", "Scans of each parcel are kept."),
    ]
    said = text(await make_assistant(make_catalog(records)).ask(press("documents", table)))
    assert "Backfills" in said and "Depots" not in said


async def test_a_count_of_lineage_that_was_cut_is_a_floor(
    make_assistant, make_catalog, monkeypatch
):
    monkeypatch.setattr("core.lookups.lineage.NODES", 20)
    readers = [m.dataset_urn(f"ship.mart.report_{n:02}") for n in range(25)]
    records = [r for urn in readers for r in m.dataset(urn, upstreams=[PARCELS])]
    assistant = make_assistant(make_catalog([*m.dataset(PARCELS), *records]))
    said = text(await assistant.ask(press("downstream")))
    assert "feeds at least 20 assets" in said and "(at least 20 in all)" in said
    assert "left out 5 more entries" in said


async def test_a_long_description_is_not_parsed_on_the_loop(
    make_assistant, make_catalog, monkeypatch
):
    threads, parser = [], prose._parser()
    monkeypatch.setattr(prose, "_parser", lambda: threads.append(threading.get_ident()) or parser)
    catalog = make_catalog(m.dataset(PARCELS, description="[" * 2000))
    assert "[[[" in text(await make_assistant(catalog).ask(press("description")))
    assert threads and threading.get_ident() not in threads


async def test_silent_column_lineage_is_never_called_safe(make_assistant, make_catalog):
    board = m.dashboard(m.dashboard_urn("depots"), title="Depots", datasets=[PARCELS])
    catalog = make_catalog([*m.dataset(PARCELS, columns=["depot_id"]), *board])
    said = text(await make_assistant(catalog).ask(press("downstream", column="depot_id")))
    assert "may still be needed by 1 dashboard" in said and "Depots" in said
    assert "safe" not in said.casefold()


async def test_twins_that_disagree_are_both_shown(make_assistant, make_catalog):
    model = m.dataset_urn("ship.raw.parcels", "dbt")
    records = [*m.dataset(PARCELS, modified=NOW - timedelta(days=3)), *m.dataset(model)]
    records += m.properties(PARCELS, {"ship.freshnessSla": "Daily"})
    records += [*m.properties(model, {"ship.freshnessSla": "Weekly"}), *m.siblings(model, PARCELS)]
    said = text(await make_assistant(make_catalog(records, NOW)).ask(press("freshness")))
    assert "Daily on snowflake; Weekly on dbt" in said and "It is late" in said


async def test_namesakes_in_one_answer_get_their_full_names(make_assistant, make_catalog):
    copies = [m.dataset_urn(f"ship.{region}.stock") for region in ("eu", "us")]
    records = [
        *m.dataset(PARCELS, upstreams=copies),
        *(r for urn in copies for r in m.dataset(urn)),
    ]
    said = text(await make_assistant(make_catalog(records)).ask(press("upstream")))
    assert "ship.eu.stock" in said and "ship.us.stock" in said


async def test_a_table_known_only_through_dbt_goes_by_its_short_name(make_assistant, make_catalog):
    model = m.dataset_urn("ship.raw.parcels", "dbt")
    catalog = make_catalog([*m.dataset(model), *m.siblings(model, PARCELS)])
    said = text(await make_assistant(catalog).ask(press("owner")))
    assert said.startswith("parcels (snowflake table)") and "Full name: ship.raw.parcels" in said


async def test_an_upstream_with_no_entry_is_still_named(make_assistant, make_catalog):
    catalog = make_catalog(m.dataset(PARCELS, upstreams=[m.dataset_urn("erp.scans", "oracle")]))
    said = text(await make_assistant(catalog).ask(press("upstream")))
    assert "is fed by erp.scans (oracle; I found no entry for it)" in said


async def test_an_owner_with_no_entry_of_their_own_is_found(make_assistant, make_catalog):
    assistant = make_assistant(make_catalog(m.dataset(PARCELS, owners=[m.user_urn("@wren")])))
    assert "parcels" in text(await assistant.ask(Question("what does wren own?")))
    assert (await assistant.ask(Question("what does robin own?"))).route is Route.NOT_FOUND


async def test_freshness_shows_the_checks_that_are_about_it(make_assistant, make_catalog):
    checks = m.assertion(PARCELS, "loaded daily", [(NOW, "FAILURE")], type="FRESHNESS")
    checks += m.assertion(PARCELS, "unique ids", [(NOW, "FAILURE")])
    catalog = make_catalog([*m.dataset(PARCELS), *checks])
    said = text(await make_assistant(catalog).ask(press("freshness")))
    assert "loaded daily: failure" in said and "unique ids" not in said


async def test_a_deprecated_asset_says_so_whatever_was_asked(make_assistant, make_catalog):
    catalog = make_catalog([*m.dataset(PARCELS), *m.deprecated(PARCELS, "Use shipments.")])
    assert "deprecated. Use shipments." in text(await make_assistant(catalog).ask(press("owner")))


async def test_what_could_not_be_read_is_never_none(make_assistant, make_catalog, monkeypatch):
    catalog = make_catalog(m.dataset(PARCELS))
    get, lineage = catalog.get, catalog.lineage

    async def without_signals(urns, parts=(), budget=None):
        found = await get(urns, parts)
        return {urn: replace(e, unread=frozenset({Part.SIGNALS})) for urn, e in found.items()}

    async def without_lineage(*args):
        return replace(await lineage(*args), unread=frozenset(Direction))

    monkeypatch.setattr(catalog, "get", without_signals)
    monkeypatch.setattr(catalog, "lineage", without_lineage)
    for intent in ("health", "freshness", "usage", "upstream", "downstream"):
        assert "could not be read" in text(await make_assistant(catalog).ask(press(intent)))
