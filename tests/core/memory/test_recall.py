import asyncio
from dataclasses import replace
from datetime import timedelta

import pytest

from core.domain.conversation import Route
from core.domain.entities import Part
from core.domain.layout import Action, Link, spans_in
from core.domain.writes import (
    RaiseIncident,
    SetDeprecation,
    SetDescription,
    SetIncidentState,
    SetOwner,
)
from tests.core.memory.shop import ANA, NOW, RAW, REVENUE, STG, STORES, words
from tests.support import metadata as m


def links(answer):
    return [span.url for span in spans_in(answer.body) if isinstance(span, Link)]


def evidence_reads(chat):
    return [urns for urns, parts in chat.catalog.gets if Part.SIGNALS in parts]


async def test_a_paraphrase_is_answered_from_memory_after_one_recheck(make_chat, any_db, clock):
    chat = make_chat(db=any_db)
    first = await chat.say("why is revenue stale?", thread="first")
    clock.advance(minutes=20)
    chat.catalog.gets.clear()

    again = await chat.say("why has the revenue table not updated?")

    assert (first.from_memory, again.from_memory) == (False, True)
    assert [s.asset.urn for s in again.report.suspects] == [RAW]
    assert evidence_reads(chat) == [{RAW, STG, REVENUE}]
    assert again.cost.catalog_requests == 2
    assert "From memory: found 20 minutes ago" in words(again)
    assert "https://chat.example/first" in links(again)
    assert "a new search, say “check again”" in words(again)
    for afresh in [chat.press(again, "Check again"), chat.say("investigate again", thread="first")]:
        answer = await afresh
        assert answer.report and not answer.from_memory
    assert await chat.operations() == ["ADD", "NOOP", "NOOP"]


async def test_the_same_wording_about_another_asset_is_not(chat):
    await chat.say("why is revenue stale?")
    assert not (await chat.say("why is stores stale?")).from_memory


@pytest.mark.parametrize("other", [{"concern": "trust"}, {"args": {"column": "amount"}}])
async def test_another_kind_of_question_reads_no_evidence_twice(chat, other):
    await chat.investigate()
    chat.catalog.gets.clear()

    answer = await chat.investigate(**other)

    assert not answer.from_memory
    assert evidence_reads(chat) == [{RAW, STG, REVENUE}]
    assert await chat.states() == ["live", "live"]


async def test_after_drift_only_the_gap_is_read_and_the_new_finding_is_remembered(chat):
    await chat.investigate()
    chat.catalog.ingest(m.lineage(STG, [RAW, STORES]))
    chat.catalog.gets.clear()

    await chat.investigate()

    assert evidence_reads(chat) == [{RAW, STG, REVENUE}, {STORES}]
    old, new = await chat.findings()
    assert (old.state, old.successor, old.valid_to) == ("drifted", new.id, new.valid_from)
    assert await chat.operations() == ["ADD", "RETIRE", "UPDATE"]
    assert (await chat.investigate()).from_memory


async def test_fresh_does_not_stay_true_because_nothing_changed(chat, clock):
    assert not (await chat.investigate(STORES)).report.suspects
    [finding] = await chat.findings()
    assert (await chat.memory.freshness(chat.turn(), finding.id)).is_fresh
    clock.advance(days=3)

    assert not (await chat.memory.freshness(chat.turn(), finding.id)).is_fresh
    assert "May be out of date" in await chat.hear("what do we know about stores?")
    answer = await chat.investigate(STORES)

    assert not answer.from_memory
    assert [s.asset.urn for s in answer.report.suspects] == [STORES]
    assert "Judged as of now, the result is different" in words(answer)
    assert await chat.operations() == ["ADD", "SUPERSEDE"]


async def test_a_routine_load_keeps_the_finding_but_a_load_of_the_suspect_does_not(chat):
    await chat.investigate()

    chat.catalog.ingest(m.operations(STG, [NOW]))
    assert "1 had new loads" in words(await chat.investigate())
    assert "nothing that it rests on has changed" in words(await chat.investigate())

    chat.catalog.ingest(m.operations(RAW, [NOW]))
    answer = await chat.investigate()
    assert "raw_payments: its last write went from 2026-09-12 03:00 UTC to" in words(answer)
    assert not answer.report.suspects


async def test_an_upstream_that_was_only_a_name_and_then_appears_is_drift(chat):
    ghost = m.dataset_urn("shop.main.refunds")
    chat.catalog.ingest(m.lineage(STG, [RAW, ghost]))
    await chat.investigate()
    chat.catalog.ingest(m.dataset(ghost))

    assert "upstream shop.main.refunds is new" in words(await chat.investigate())


async def test_a_finding_is_investigated_again_after_a_week(make_chat, chat, clock):
    snapshot = make_chat(chat.catalog.inner)
    await snapshot.investigate()
    clock.advance(days=8)

    assert [(await snapshot.investigate()).from_memory for _ in range(2)] == [False, True]


async def test_a_recheck_that_fails_is_admitted(chat):
    await chat.investigate()

    chat.catalog.failures = 1
    answer = await chat.investigate()
    assert not answer.from_memory
    assert "could not re-check" in words(answer)

    chat.catalog.failures = 99
    answer = await chat.investigate()
    assert not answer.from_memory
    assert "re-check" in words(answer)


async def test_a_facet_that_cannot_be_read_is_neither_fresh_nor_drift(chat):
    await chat.investigate()
    unread = {"unread": frozenset({Part.SCHEMA}), "columns": ()}
    chat.catalog.spoil = lambda e: replace(e, **unread) if e.urn == STG else e

    answer = await chat.investigate()

    assert not answer.from_memory
    assert "could not re-check stg_payments (schema, description)" in words(answer)
    assert "is gone" not in words(answer)


async def test_a_retry_gives_the_same_answer_and_stores_nothing_more(chat):
    await chat.investigate()
    chat.catalog.ingest(m.schema(STG, ["id"]))

    answers = [await chat.investigate(key="once", thread="t") for _ in range(2)]

    assert all("column amount is gone" in words(a) and not a.from_memory for a in answers)
    assert await chat.operations() == ["ADD", "RETIRE", "UPDATE"]


async def test_questions_at_the_same_moment_leave_one_finding(make_chat, any_db):
    chat = make_chat(db=any_db)
    answers = await asyncio.gather(*(chat.investigate() for _ in range(4)))

    assert {answer.route for answer in answers} == {Route.INVESTIGATION}
    assert await chat.states() == ["live"]


async def test_a_third_outbreak_says_so_and_links_the_earlier_threads(chat, clock):
    for week in range(3):
        clock.advance(days=7)
        chat.catalog.ingest(m.operations(STORES, m.daily(clock(), 7)))
        chat.catalog.ingest(m.incident(STORES, f"Outage {week}", clock()))
        await chat.investigate(STORES, "wrong", thread=f"week-{week}")
        answer = await chat.investigate(STORES, "wrong", thread=f"week-{week}")
        assert ("time in 30 days" in words(answer)) == (week > 0)
        chat.catalog.ingest(m.incident(STORES, f"Outage {week}", clock(), resolved=clock()))

    assert "Third time in 30 days that stores has had a fault" in words(answer)
    assert {"https://chat.example/week-0", "https://chat.example/week-1"} <= set(links(answer))
    clock.advance(days=31)
    assert "time in 30 days" not in words(await chat.investigate(STORES))


async def test_one_outbreak_in_two_threads_is_not_two_faults(chat):
    await chat.investigate()
    said = words(await chat.investigate())
    assert "The same fault was asked about in thread 1" in said and "30 days" not in said


async def test_a_fault_that_gains_evidence_is_still_one_fault(chat, clock):
    await chat.investigate()
    clock.advance(hours=2)
    chat.catalog.ingest(m.incident(RAW, "Stopped", clock()))
    chat.catalog.ingest(m.assertion(RAW, "fresh", [(clock() - timedelta(hours=1), "FAILURE")]))

    said = words(await chat.investigate())

    assert "The same fault was asked about" in said and "30 days" not in said


async def test_an_older_answer_counts_again_what_lies_downstream(chat, clock):
    first = await chat.investigate()
    chat.catalog.ingest(m.dataset(m.dataset_urn("shop.main.margin"), upstreams=[REVENUE]))
    clock.advance(hours=2)

    again = await chat.investigate()

    assert again.from_memory and again.report.impact.total == first.report.impact.total + 1
    chat.catalog.ingest(m.dashboard(m.dashboard_urn("sales"), datasets=[REVENUE]))
    assert (await chat.investigate()).report.severity < first.report.severity


async def test_our_own_write_is_not_drift_but_another_edit_beside_it_is(chat):
    async def write(change):
        await chat.catalog.write(change)
        await chat.memory.absorb_write(chat.turn(), [change])

    await chat.investigate()
    await write(SetDescription(STG, "Ours.", ""))
    await write(SetDescription(STG, "In cents.", "", column="amount"))
    await write(RaiseIncident("urn:li:incident:ours", RAW, "Stopped", ""))
    assert await chat.memory.verify(chat.turn()) == []
    await write(SetIncidentState("urn:li:incident:ours", active=False))
    assert (await chat.investigate()).from_memory

    await chat.catalog.write(SetDescription(STG, "Theirs.", "", column="id"))
    await write(SetDescription(STG, "", "Ours."))
    [drift, *_] = await chat.memory.verify(chat.turn())
    assert drift.changes == ("stg_payments: the description of id was edited",)


@pytest.mark.parametrize(
    "write",
    [SetOwner(STG, m.user_urn("ana"), ()), SetDeprecation(STG, True)],
    ids=["owner", "deprecation"],
)
async def test_nor_is_our_own_change_of_an_owner_or_a_deprecation(chat, write):
    report = (await chat.investigate()).report
    await chat.catalog.write(write)
    assert "has changed" in (await chat.memory.objection(chat.turn(), report.id)).why

    await chat.memory.absorb_write(chat.turn(), [write])

    assert (await chat.memory.objection(chat.turn(), report.id)).why == ""


async def test_drift_found_overnight_is_still_named_in_the_next_answer(make_chat, any_db, clock):
    chat = make_chat(db=any_db)
    report = (await chat.investigate()).report
    await chat.investigate(STORES)
    chat.catalog.ingest(m.schema(RAW, [("id", "INT", "The key.")]))
    steps = []

    await chat.memory.recheck_all(chat.turn(), lambda *step: steps.append(step))
    drifts = await chat.memory.verify(chat.turn())

    assert [(d.report_id, d.changes) for d in drifts] == [
        (report.id, ("raw_payments: column amount is gone",))
    ]
    assert steps == [(2, 2)]
    assert await chat.memory.verify(chat.turn()) == drifts  # a crash loses no correction
    assert "raw_payments: column amount is gone" in words(await chat.investigate())
    clock.advance(days=8)
    assert await chat.memory.verify(chat.turn()) == []


async def test_the_daily_round_proposes_a_correction_in_the_original_thread(make_chat):
    chat = make_chat(mycelium_writeback_enabled=True)
    card = (await chat.investigate(thread="incident")).proposals[0]
    await chat.say(action=Action("proposal.approve", {"id": card.id}), by=ANA, thread="incident")
    assert await chat.assistant.sweep() == []
    assert (await chat.investigate()).from_memory
    chat.catalog.ingest(m.ownership(RAW, [m.user_urn("zoe")]))

    [answer] = await chat.assistant.sweep()

    assert answer.proposals[0].thread == "incident"
    assert "owner Zoe is new" in words(answer.proposals[0])
