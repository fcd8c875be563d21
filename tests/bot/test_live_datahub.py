"""The whole bot on the live backend, against the stand-ins for DataHub and Slack."""

import json
import re
from datetime import UTC, datetime

import pytest

from blocks.payload import to_payload
from bot.slack.text import readable
from core.catalog.datahub.client import Limits
from core.domain.conversation import Question, Route
from core.domain.entities import Part
from core.domain.people import Person
from core.store.migrate import migrate
from core.store.sqlite import SqliteDatabase
from tests.support.deployment import AS_OF, REVENUE, STORES
from tests.support.gms import serve_gms

QUESTIONS = [
    "who owns fct_trips?",
    "who owns weather_hourly?",
    "who owns tickets?",
    "what does maya@example.com own?",
    "what is daily_revenue?",
    "what is daily_revnue?",
    "what is flux_capacitors?",
    "what columns does fct_trips have?",
    "which tables have a column called plan_code?",
    "what is upstream of daily_revenue?",
    "what breaks if we drop raw.riders?",
    "where does rider_retention.plan_code come from?",
    "when was fct_trips last updated?",
    "what is the SLA of daily_revenue?",
    "which tables hold PII?",
    "show me the SQL behind fct_trips",
    "is there a runbook for daily_revenue?",
    "why is daily_revenue stale?",
    "why did station_availability drop?",
    "is anything wrong with fct_trips?",
]


@pytest.fixture
async def both(make_assistant, clock, tmp_path):
    """Asks each question of two bots, one on each backend; gives both, and the index calls."""
    other = SqliteDatabase(tmp_path / "other" / "mycelium.db")
    await migrate(other)

    async def ask(catalog, questions):
        clock.now = catalog.as_of
        async with serve_gms(catalog) as gms:
            embedded = make_assistant(catalog)
            live = make_assistant(gms.connect(deadline=120), db=other)
            outcomes = []
            for question in questions:
                gms.requests.clear()
                answers = [facts(await bot.ask(question)) for bot in (embedded, live)]
                if any(map(is_full_text, gms.requests)):
                    # Each search engine has its own stemming, and so its own near misses.
                    answers = [answer | {"text": answer["text"][:1]} for answer in answers]
                outcomes.append((*answers, gms.calls))
            return outcomes

    yield ask
    await other.close()


def is_full_text(request):
    if request.path != "/api/graphql":
        return False
    inputs = (each for each in request.body["variables"].values() if isinstance(each, dict))
    return any(each.get("query", "*") != "*" for each in inputs)


def facts(answer):
    """All but the cost, and the note that only a snapshot has."""
    payload = to_payload(answer)
    lines = payload["text"].splitlines()
    kept = [line for line in lines if line and not re.search("catalogue request|snapshot", line)]
    return payload | {"text": kept, "cost": None}


def check_lookups(outcomes):
    for embedded, live, _ in outcomes:
        assert live == embedded
    calls = [count for _, live, count in outcomes if live["route"] == "lookup"]
    assert len(calls) >= 10
    assert max(calls) <= 100


async def test_the_same_questions_give_the_same_facts_at_little_cost(both, sample):
    check_lookups(await both(sample, map(Question, QUESTIONS)))


async def test_so_does_every_fourth_shared_question_without_clouds_extras(
    both, open_catalog, shared
):
    catalog = open_catalog(shared / "catalogs/showcase-ecommerce")
    records = json.loads((shared / "catalogs/showcase-ecommerce/02-data.json").read_bytes())
    extras = (r for r in records if r.get("aspectName") in ("usageFeatures", "storageFeatures"))
    catalog.ingest(record | {"changeType": "DELETE"} for record in extras)
    cases = (shared / "cases/questions.jsonl").read_text("utf-8").splitlines()[::4]
    check_lookups(await both(catalog, (Question(json.loads(case)["text"]) for case in cases)))


async def test_the_incident_cases_give_the_same_suspects(both, open_catalog, shared):
    folder = shared / "cases/incidents"
    catalog = open_catalog(folder / "catalog.json", datetime(2026, 6, 1, 9, tzinfo=UTC))
    cases = [*map(json.loads, (folder / "cases.jsonl").read_text("utf-8").splitlines())]
    outcomes = await both(catalog, (Question(c["text"], readable(c["alert"] or {})) for c in cases))
    for case, (embedded, live, _) in zip(cases, outcomes, strict=True):
        assert live == embedded, case["id"]
        assert not case["causes"] or live["suspects"][0]["urn"] in case["causes"], case["id"]


@pytest.fixture
async def gms(site, open_catalog):
    async with serve_gms(open_catalog(site.folder / "catalog.json", AS_OF)) as server:
        await site.start(mycelium_catalog="", mycelium_as_of=None, **server.settings)
        yield server


@pytest.mark.parametrize(
    "question",
    ["who owns {}?", "what is {}?", "what columns does {} have?", "when was {} last updated?"],
)
async def test_a_lookup_by_urn_needs_few_index_calls(gms, site, question):
    _, answer = await site.http("POST", "/api/ask", json={"text": question.format(STORES)})
    assert (answer["route"], answer["subjects"]) == ("lookup", [STORES])
    assert gms.calls <= 8


async def test_the_spine_conversation(gms, site):
    slack = site.slack
    [owners] = await site.ask("who owns revenue?")
    assert "Olga Berg" in owners.words or site.owner in owners.words
    follow_up = await slack.say(site.asker, "what columns does it have?", owners)
    await site.settle()
    assert "amount_cents" in slack.replies(follow_up)[0].words
    assert "Nightly." in (await site.command("what is stores?")).words

    alert = await slack.say(site.monitor, "Freshness check failed on shop.revenue")
    report, *offers = await site.ask("", alert)
    assert "payments" in report.words
    assert "not determined" in report.words.lower()
    [offer] = [message for message in offers if "white_check_mark" in message.reactions]
    assert gms.writes == []
    await slack.react(site.owner, offer, "white_check_mark")
    await site.settle()
    [document] = (await gms.catalog.get([REVENUE], [Part.DOCUMENTS]))[REVENUE].documents
    assert document.title.startswith("Investigation: revenue")

    [proposal] = await site.ask("set the description of stores to: One row a shop.")
    await slack.react(site.asker, proposal, "white_check_mark")
    await site.settle()
    assert "Nightly." in await site.description()
    await slack.react(site.owner, proposal, "white_check_mark")
    await site.settle()
    assert "One row a shop." in await site.description()


async def test_before_1_4_a_report_becomes_a_link_to_its_thread(site, open_catalog):
    catalog = open_catalog(site.folder / "catalog.json", AS_OF)
    async with serve_gms(catalog, version="1.0.0") as gms:
        await site.start(mycelium_catalog="", mycelium_as_of=None, **gms.settings)
        replies = await site.ask("why is revenue stale?")
        [offer] = [message for message in replies if "white_check_mark" in message.reactions]
        assert "1.4" in offer.words
        await site.slack.react(site.owner, offer, "white_check_mark")
        await site.settle()
    revenue = (await catalog.get([REVENUE], [Part.DOCUMENTS]))[REVENUE]
    assert (revenue.documents, len(revenue.links)) == ((), 1)
    assert offer.root.replace(".", "") in revenue.links[0].url


async def test_an_outage_gets_a_plain_reply_and_service_resumes(gms, site):
    gms.outage = "drop"
    [sorry] = await site.ask("what is stores?")
    assert "I could not read DataHub" in sorry.words
    assert "cannot be reached" in sorry.words
    gms.recover()
    [answer] = await site.ask("what is stores?", sorry)
    assert "Nightly." in answer.words


@pytest.mark.parametrize(
    "text",
    [
        "who owns fct_trips?",
        "what is upstream of it?",
        "why is it stale?",
        "why is daily_revenue stale?",
        "what do we know about it?",
        "set the description of it to: New.",
    ],
)
async def test_a_hung_server_costs_a_question_only_one_deadline(make_assistant, sample, text):
    assert Limits().deadline < 10
    async with serve_gms(sample) as gms:
        settings = {"mycelium_writeback_enabled": True}
        asker = Person("U1", "Maya", "maya@example.com")
        working = make_assistant(gms.connect(), **settings)
        await working.ask(Question("what is daily_revenue?", thread="t", asker=asker))
        gms.outage = "hang"
        gms.requests.clear()
        impatient = make_assistant(gms.connect(deadline=0.2), **settings)
        answer = await impatient.ask(Question(text, thread="t", asker=asker))
        assert (answer.route, "did not answer" in to_payload(answer)["text"]) == (Route.ERROR, True)
        assert answer.cost.catalog_requests == 1


@pytest.mark.parametrize(
    ("field", "text"),
    [
        ("ownership", "who owns fct_trips?"),
        ("schemaMetadata", "what columns does fct_trips have?"),
        ("operations", "when was fct_trips last updated?"),
        ("relationships", "is anything wrong with fct_trips?"),
        ("searchAcrossLineage", "what is downstream of fct_trips?"),
        ("searchAcrossLineage", "why is daily_revenue stale?"),
        ("state", "why is daily_revenue stale?"),
    ],
)
async def test_what_failed_reaches_the_answer_as_unread(make_assistant, sample, clock, field, text):
    clock.now = sample.as_of
    async with serve_gms(sample, version="1.4.0") as gms:  # lists each table's tests apart
        gms.is_vast = True
        gms.break_field(field)
        answer = await make_assistant(gms.connect()).ask(Question(text))
    assert "could not be read" in to_payload(answer)["text"]
