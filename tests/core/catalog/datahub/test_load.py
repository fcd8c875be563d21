"""How much the bot asks of DataHub, and in what order."""

import asyncio
from itertools import count

import pytest

from blocks.payload import to_payload
from core.catalog.load import Gate, in_background
from core.domain.conversation import Cost, Question
from core.domain.entities import Direction, Part
from core.domain.writes import SetDescription
from core.metering import MeteredCatalog
from tests.support import metadata as m
from tests.support import twinned
from tests.support.estate import NOW
from tests.support.gms import serve_gms

RAW, ORDERS, REVENUE = (m.dataset_urn(f"shop.{name}") for name in ("raw", "orders", "revenue"))


async def test_background_work_goes_last_and_only_to_an_idle_server():
    gate, order = Gate(2), []

    async def work(name):
        async with gate.admitted(1):
            order.append(name)

    async with gate.admitted(1):
        with in_background():
            late = asyncio.create_task(work("background"))
        await asyncio.sleep(0)
        await work("question")
        assert order == ["question"]
    await late
    assert order == ["question", "background"]


async def test_a_question_does_not_wait_behind_the_same_read_in_the_background(gms, live):
    ada = m.user_urn("ada")
    async with live.client.gate.admitted(1):
        with in_background():
            late = asyncio.create_task(live.get([ada]))
        for _ in range(10):
            await asyncio.sleep(0)
        assert (await live.get([ada]))[ada].exists
        assert not late.done()
    assert (await late)[ada].exists


@pytest.mark.parametrize(("is_strained", "served"), [(False, [0, 1, 2]), (True, [2, 1, 0])])
async def test_a_server_that_cannot_keep_up_gets_the_newest_request_first(is_strained, served):
    gate, order = Gate(2), []
    gate.note(is_strained)

    async def work(number):
        async with gate.admitted(2):
            order.append(number)

    async with gate.admitted(2):
        waiting = [asyncio.create_task(work(number)) for number in range(3)]
        await asyncio.sleep(0)
    await asyncio.gather(*waiting)
    assert order == served


async def test_a_waiter_that_gives_up_holds_no_room():
    gate = Gate(1)

    async def work():
        async with gate.admitted(1):
            return True

    async with gate.admitted(5):
        leaving = asyncio.create_task(work())
        await asyncio.sleep(0)
        leaving.cancel()
    assert await work()


async def test_a_slow_server_gets_one_request_at_a_time_until_it_recovers(gms):
    seconds, pace = count(), [2]
    live = gms.connect(clock=lambda: next(seconds) * pace[0])
    gms.latency = 0.005

    async def burst():
        gms.most_at_once = 0
        await asyncio.gather(*(live.get([m.user_urn(f"u{n}")]) for n in range(10)))
        return gms.most_at_once

    await burst()
    assert await burst() == 1
    pace[0] = 0
    await burst()
    assert await burst() > 1


async def test_a_question_reads_nothing_twice_until_it_writes(gms, live):
    turn = MeteredCatalog(live, Cost())
    await turn.get([ORDERS])
    gms.requests.clear()
    await turn.get([ORDERS])
    assert gms.requests == []
    await turn.write(SetDescription(ORDERS, "New.", ""))
    assert (await turn.get([ORDERS]))[ORDERS].description == "New."


async def test_a_known_lineage_is_one_call_and_is_still_read_afresh(gms, live, embedded):
    asked = [REVENUE], [Direction.UPSTREAM]
    await live.lineage(*asked)
    gms.requests.clear()
    await live.lineage(*asked)
    assert gms.calls == 1
    embedded.ingest([*m.lineage(REVENUE, [RAW]), *m.job(m.job_urn("load"), outputs=[RAW])])
    assert await live.lineage(*asked) == await embedded.lineage(*asked)


async def test_a_budget_is_spent_in_order_and_the_rest_is_unread(make_catalog):
    urns = [twinned.table(n) for n in range(8)]
    async with serve_gms(make_catalog(twinned.project(8), NOW)) as gms:
        gms.is_vast = True
        found = await gms.connect().get(urns, [Part.SIGNALS], budget=30)
    deferred = [found[urn].is_deferred for urn in urns]
    assert deferred == sorted(deferred) and 0 < sum(deferred) < 8
    assert all((Part.SIGNALS in e.unread) == e.is_deferred for e in found.values())
    assert gms.calls <= 50


@pytest.mark.parametrize("stopped", [97, None])
async def test_a_large_investigation_keeps_to_its_budget_and_says_what_it_left(
    make_catalog, make_assistant, clock, stopped
):
    clock.now = NOW
    async with serve_gms(make_catalog(twinned.project(101, stopped), NOW)) as gms:
        gms.is_vast = True
        bot = make_assistant(gms.connect(deadline=120))
        answer = to_payload(await bot.ask(Question("why is table_0 stale?")))
    assert gms.calls <= 400
    assert [s["urn"] for s in answer["suspects"][:1]] == ([twinned.table(97)] if stopped else [])
    assert "of 100 upstream assets went unvisited" in answer["text"]


@pytest.fixture
async def ask_vast(make_catalog, make_assistant, clock):
    """Of 30 tested tables in a far larger server. Gives the answer and its index calls."""

    async def ask(text, version="1.5.0.2", **fault):
        clock.now = NOW
        catalog = make_catalog(twinned.project(30, **fault), NOW)
        async with serve_gms(catalog, version=version) as gms:
            gms.is_vast = True
            bot = make_assistant(gms.connect(deadline=120))
            return to_payload(await bot.ask(Question(text))), gms.calls

    return ask


async def test_the_tests_of_many_tables_are_one_page(ask_vast):
    answer, calls = await ask_vast("how many tables have tests?", version="1.6.0")
    assert "30 tables" in answer["text"] and "120 tests" in answer["text"]
    assert not answer["hedged"] and calls <= 12


async def test_tests_that_an_older_server_left_unread_are_not_counted_as_none(ask_vast):
    answer, _ = await ask_vast("which tables have no tests?", version="1.4.0")
    assert "I found no tables" in answer["text"] and "could not be read in full" in answer["text"]
    assert answer["hedged"]


async def test_what_is_failing_explains_a_few_and_names_the_rest(ask_vast, monkeypatch):
    monkeypatch.setattr("core.lookups.failures._EXPLAINED", 2)
    answer, calls = await ask_vast("what is failing right now?", failing=29)
    explained, _, named = answer["text"].partition("Flagged by DataHub, and not examined")
    assert "not_null_amount" in explained and "table_" in named
    assert all(f"table_{n} " in answer["text"] for n in twinned.below(29))
    assert answer["hedged"] and calls <= 50


async def test_reads_of_one_question_that_overlap_share_a_request(gms, live):
    turn = MeteredCatalog(live, Cost())
    ada, bo = m.user_urn("ada"), m.user_urn("bo")
    both, one = await asyncio.gather(turn.get([ada, bo]), turn.get([ada]))
    assert one[ada] == both[ada] and one[ada].exists
    assert len(gms.requests) == 1


async def test_a_table_and_its_model_are_one_step_of_a_walk(make_catalog):
    catalog = make_catalog(twinned.project(14), NOW)  # four levels
    async with serve_gms(catalog) as gms:
        asked = [twinned.table(0), twinned.model(0)], [Direction.UPSTREAM]
        assert await gms.connect().lineage(*asked) == await catalog.lineage(*asked)
    assert sum("DATA_JOB" in str(request.body) for request in gms.requests) == 4
