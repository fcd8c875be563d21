from dataclasses import replace

import pytest

from core.domain.conversation import Route
from core.domain.layout import Link, spans_in
from core.investigation.trails import Trails
from tests.core.memory.shop import ANA, BEN, CY, RAW, REVENUE, STG, words
from tests.support import metadata as m

FACT = "revenue is rebuilt at 02:15 UTC"


async def test_a_fact_is_shown_with_its_source_wherever_it_is_relevant(chat):
    await chat.say(f"remember: {FACT}", thread="lesson")

    for question in [
        "what do we know about revenue?",
        "who owns revenue?",
        "why is revenue stale?",
    ]:
        answer = await chat.say(question, by=None)
        assert f"“{FACT}” (Ben" in words(answer)
        assert Link("just now", "https://chat.example/lesson") in spans_in(answer.body)
    assert "02:15" not in await chat.hear("who owns stores?")


@pytest.mark.parametrize(
    ("fact", "subject"),
    [
        ("unlike revenue, stores is rebuilt by hand", "stores"),
        ("after stg_payments finishes, revenue is rebuilt at 04:30 UTC", "revenue"),
        ("once raw_payments lands stg_payments is rebuilt", "stg_payments"),
        ("when stg_payments is late, Ana gets paged", "stg_payments"),
        ("stores without a till are left out of stg_payments", "stg_payments"),
        ("ask the revenue team about raw_payments", "raw_payments"),
        ("revenue is built from stg_payments", "revenue"),
    ],
)
async def test_a_fact_is_filed_under_the_asset_that_it_is_about(chat, fact, subject):
    await chat.say(f"remember: {fact}")
    assert [finding.subject.name for finding in await chat.findings()] == [subject]


async def test_a_column_is_not_taken_for_the_glossary_term_of_its_name(make_chat, make_catalog):
    sales = m.dataset(m.dataset_urn("shop.main.sales"), columns=["net_total"])
    chat = make_chat(make_catalog([*sales, *m.term("Net Total")]))
    await chat.say("remember: net_total in sales is before tax")
    await chat.say("remember: net_total is defined by finance", thread="another")
    filed = {(finding.subject.name, finding.column) for finding in await chat.findings()}
    assert filed == {("sales", "net_total"), ("Net Total", "")}


async def test_ones_own_fact_is_replaced_only_where_the_clash_is_sure(chat):
    await chat.say("remember: revenue keeps raw events for 30 days")
    answer = await chat.say("remember: revenue is purged after a year")
    assert "may contradict" in words(answer) and await chat.states() == ["live", "live"]

    await chat.press(answer, "Forget the earlier one")
    await chat.say("remember: revenue is purged after two years these days")

    assert await chat.states() == ["forgotten", "superseded", "live"]


async def test_a_fact_may_name_things_that_the_catalogue_lacks(chat):
    await chat.say("remember: the stores table is loaded by sync_shops_v2")
    assert [finding.subject.name for finding in await chat.findings()] == ["stores"]


@pytest.mark.parametrize(
    ("fact", "subject", "other"),
    [
        ("stg_payments feeds revenue through a merge", "stg_payments", "revenue"),
        ("stores is joined to main.raw_payments every night", "stores", "raw_payments"),
    ],
)
async def test_a_fact_about_two_assets_is_shown_with_both_and_rests_on_both(
    make_chat, any_db, fact, subject, other
):
    chat = make_chat(db=any_db)
    await chat.say(f"remember: {fact}")

    assert [finding.subject.name for finding in await chat.findings()] == [subject]
    assert fact in await chat.hear(f"who owns {other}?")
    chat.catalog.ingest(m.schema(m.dataset_urn(f"shop.main.{other}"), ["id"]))
    assert f"{other}: column amount is gone" in await chat.hear(f"who owns {subject}?")


@pytest.mark.parametrize(
    ("fact", "is_assumed"), [("the load is slow on Mondays", True), ("it is big", False)]
)
async def test_it_says_when_only_the_thread_names_the_asset(chat, fact, is_assumed):
    await chat.say("who owns revenue?", thread="t")
    assert ("named no asset" in await chat.hear(f"remember: {fact}", thread="t")) == is_assumed


async def test_a_fact_about_one_column_stays_out_of_anothers_answer(chat):
    await chat.say("remember: revenue.amount excludes tax")
    assert "excludes tax" in await chat.hear("what does revenue.amount mean?")
    assert "excludes tax" not in await chat.hear("what does revenue.id mean?")


async def test_a_past_moment_needs_no_asset(chat, clock):
    await chat.say(f"remember: {FACT}")
    clock.advance(days=2)
    assert FACT in await chat.hear("what did we believe last Tuesday?")


async def test_a_fact_about_namesakes_is_kept_once_one_is_chosen(chat):
    other = m.dataset_urn("depot.public.stores", "postgres")
    chat.catalog.ingest(m.dataset(other))

    asked = await chat.say("remember: stores is purged after 90 days", thread="t")
    await chat.say("postgres", thread="t", addressed=False)

    assert asked.route is Route.CLARIFY
    [finding] = await chat.findings()
    assert (finding.subject.urn, finding.claim) == (other, "stores is purged after 90 days")


async def test_a_lookup_pays_for_memory_only_where_there_are_facts(chat):
    before = (await chat.say("who owns revenue?")).cost.catalog_requests
    await chat.say(f"remember: {FACT}")
    after = (await chat.say("who owns revenue?")).cost.catalog_requests
    assert (before, after) == (1, 2)


async def test_nothing_but_the_fact_leaves_a_private_conversation(chat):
    await chat.say("why is revenue stale? Zebedee is being let go", thread="dm")
    await chat.say("remember: it is rebuilt at 02:15 UTC", thread="dm")

    assert "02:15" in await chat.hear("what do we know about revenue?")
    assert "Zebedee" not in str(await chat.findings())


async def test_a_fact_whose_grounds_moved_warns_until_somebody_says_it_again(chat):
    await chat.say(f"remember: {FACT}")
    chat.catalog.ingest(m.incident(REVENUE, "Down", chat.clock()))
    assert "out of date" not in await chat.hear("who owns revenue?")

    chat.catalog.ingest(m.lineage(REVENUE, [RAW]))
    warned = await chat.hear("who owns revenue?")
    assert "May be out of date" in warned and "upstream shop.main.stg_payments is gone" in warned

    assert "knew that" in await chat.hear("remember: Revenue gets refreshed at 2:15am UTC.", by=CY)
    assert "out of date" not in await chat.hear("who owns revenue?")


async def test_a_fact_that_cannot_be_rechecked_says_so(chat):
    await chat.say(f"remember: {FACT}")
    chat.catalog.failures = 1
    assert "could not re-check" in await chat.hear("what do we know about revenue?")


async def test_the_resolver_keeps_what_was_believed_at_any_time(make_chat, any_db, clock):
    chat = make_chat(db=any_db)  # it is Tuesday
    for fact in ["revenue is rebuilt at 02:15", "revenue is rebuilt at 2:15", f"{FACT} by dbt"]:
        await chat.say(f"remember: {fact}")
    clock.advance(days=2)
    await chat.say("remember: revenue is rebuilt at 04:00 UTC by dbt")

    assert await chat.operations() == ["ADD", "NOOP", "UPDATE", "SUPERSEDE"]
    first, second, third = await chat.findings()
    assert (first.successor, second.successor, third.valid_to) == (second.id, third.id, None)
    past = await chat.hear("what did we believe about revenue last Tuesday?")
    assert "02:15 UTC by dbt" in past and "04:00" not in past
    assert "believed nothing" in await chat.hear("what did we know about revenue on 2026-09-01")
    assert "02:15" not in await chat.hear("what do we know about revenue?")


async def test_a_retry_teaches_and_earns_once(chat):
    answers = [await chat.hear(f"remember: {FACT}", key="once") for _ in range(2)]
    assert answers[0] == answers[1]
    assert (await chat.states(), await chat.trust(BEN)) == (["live"], 0.55)


@pytest.mark.parametrize(
    ("text", "by", "reason"),
    [
        ("remember:", BEN, "nothing to remember"),
        ("remember: revenue", BEN, "What should I remember"),
        ("remember: revenue is " + "very " * 300, BEN, "1,000 characters"),
        ("remember: no_such_table is big", BEN, "did not keep"),
        (f"remember: {FACT}", None, "Only a member"),
        (f"remember: {FACT}", replace(BEN, is_member=False), "Only a member"),
        ("the real cause was a deploy", BEN, "thread of a report"),
        ("forget " + "a-" * 15_000, BEN, "that long"),
        ("forget 0123456789ab", BEN, "no finding"),
        ("what did we know about revenue on 2026-13-45", BEN, "not a date"),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_what_cannot_be_done_is_refused_with_a_reason(chat, text, by, reason):
    assert reason in await chat.hear(text, by=by)
    assert await chat.findings() == []


@pytest.mark.parametrize(
    "talk", ["remember to rerun revenue", "forget it", "forget that", "remember when revenue broke"]
)
async def test_overheard_talk_is_left_alone(chat, talk):
    await chat.say(f"remember: {FACT}", thread="t")
    assert (await chat.say(talk, thread="t", addressed=False)).route is Route.SILENT
    assert await chat.states() == ["live"]


@pytest.mark.parametrize("how", ["forget that", "forget that revenue is rebuilt at 2:15", "id"])
async def test_forget_retires_the_one_that_is_meant_once(chat, how):
    await chat.say("remember: revenue excludes refunds")
    await chat.say(f"remember: {FACT}", thread="t")
    text = f"forget {(await chat.findings())[1].id.upper()}" if how == "id" else how

    for _ in range(2):
        assert "Forgotten" in await chat.hear(text, thread="t", key="once")

    assert await chat.states() == ["live", "forgotten"]


async def test_that_is_the_latest_lesson_whatever_the_thread_is_about(chat):
    await chat.investigate(thread="t")
    await chat.say("the real cause was a deploy", thread="t")
    await chat.say("remember: stores is small", thread="t")

    for _ in range(2):
        await chat.say("forget that", thread="t")

    assert await chat.states() == ["live", "live", "forgotten"]


async def test_a_second_cause_from_one_person_replaces_their_first(chat):
    await chat.investigate(thread="t")
    for cause in ("a deploy", "an expired key"):
        await chat.say(f"the real cause was {cause}", thread="t")
    assert await chat.states() == ["live", "superseded", "live"]


async def test_forget_asks_when_it_could_be_either(chat):
    await chat.say("remember: revenue excludes refunds")
    await chat.say(f"remember: {FACT}")
    assert "Which one?" in await chat.hear("forget revenue")
    assert await chat.states() == ["live", "live"]


async def test_only_the_author_or_an_owner_can_make_it_forget(chat):
    taught = await chat.say(f"remember: {FACT}")

    assert (await chat.press(taught, "Forget", by=CY)).private
    assert await chat.states() == ["live"]
    await chat.press(taught, "Forget", by=ANA)
    assert await chat.states() == ["forgotten"]


async def weight(chat, edge):
    return (await Trails(chat.db).weights(chat.clock())).get(edge, 0)


async def test_the_real_cause_is_kept_and_feeds_the_trails(chat):
    await chat.investigate(thread="t")
    before = await weight(chat, (STG, REVENUE))

    told = "the real cause was a bad join in stg_payments"
    answer = await chat.hear(told, thread="t", addressed=False, key="once")
    after = await weight(chat, (STG, REVENUE))
    await chat.say(told, thread="t", addressed=False, key="once")

    assert "check stg_payments first" in answer
    assert before < after == await weight(chat, (STG, REVENUE))
    assert "a bad join in stg_payments” (Ben" in words(await chat.investigate())
    rival = await chat.hear("the real cause was raw_payments", thread="t", by=CY)
    assert "they blame different assets" in rival


async def test_right_strengthens_the_trail_once_for_each_person(chat):
    report = await chat.investigate()
    weights = [await weight(chat, (RAW, STG))]
    for _ in range(2):
        await chat.press(report, "That's right")
        weights.append(await weight(chat, (RAW, STG)))

    assert weights[0] < weights[1] == weights[2]
    assert "Ben confirmed the same result" in words(await chat.investigate())


async def test_wrong_retires_the_finding_and_weakens_the_trail(chat):
    report = await chat.investigate()
    before = await weight(chat, (RAW, STG))

    await chat.press(report, "That's wrong")

    assert await weight(chat, (RAW, STG)) < before
    assert await chat.states() == ["rejected"]
    for _ in range(2):
        again = await chat.investigate()
        assert not again.from_memory
        assert "Ben marked the same result as wrong" in words(again)


async def test_recall_takes_a_bare_name(chat):
    await chat.say(f"remember: {FACT}")
    assert FACT in words(await chat.say("recall revenue"))
