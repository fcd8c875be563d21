import pytest

from core.health.examination import EVIDENCE_PARTS
from core.investigation import tuning
from core.investigation.investigator import Investigator
from core.investigation.trails import Trails
from tests.support import metadata as m
from tests.support.estate import (
    LAST_NIGHT,
    NOW,
    case_of,
    failing,
    report_on,
    shrunk,
    suspects,
    table,
    turn_on,
    urn,
)

SIZE = 127  # a binary tree: t1 reads t2 and t3, and so on
PATH = [f"t{SIZE >> hop}" for hop in range(7)]  # from the last leaf, which is the last in any order


@pytest.fixture(autouse=True)
def _small_budget(monkeypatch):
    for name, value in {"ONE_BATCH": 20, "WAVE": 10, "TRAIL_SLOTS": 8}.items():
        monkeypatch.setattr(tuning, name, value)


@pytest.fixture
def tree(make_catalog):
    def make(*extra, stalled=()):
        records = [record for group in extra for record in group]
        for n in range(1, SIZE + 1):
            feeds = [f"t{up}" for up in (2 * n, 2 * n + 1) if up <= SIZE]
            name = "vendor_invoices" if n == 90 else None
            missed = 2 * (f"t{n}" in stalled)
            written = m.operations(urn(f"t{n}"), m.daily(LAST_NIGHT, 6)[: 6 - missed])
            records += m.dataset(urn(f"t{n}"), name=name, upstreams=map(urn, feeds)) + written
        return make_catalog(records, NOW)

    return make


def visited(report):
    return {node.asset.name for node in report.graph if node.visited}


async def test_a_small_graph_takes_three_requests(make_catalog, db):
    catalog = make_catalog(table("raw", missed=2) + table("mart", "raw"), NOW)
    await report_on(catalog, db, "mart", turn=(turn := turn_on(catalog)))
    assert turn.cost.catalog_requests == 3


async def test_a_stall_is_followed_to_its_origin_and_leaves_a_trail(tree, db):
    report = await report_on(tree(stalled=PATH), db, "t1")
    assert suspects(report) == ["t127"]
    assert len(visited(report)) < SIZE / 3
    trail = await Trails(db).hottest(NOW, 10)
    assert [edge.upstream for edge in trail] == [urn(name) for name in PATH[:-1]]


async def test_it_gives_up_after_three_weak_waves_and_says_what_is_left(tree, db):
    catalog = tree(shrunk("t127"))
    report = await report_on(catalog, db, "t1", turn=(turn := turn_on(catalog)))
    assert (suspects(report), len(visited(report))) == ([], 30)
    assert report.not_determined[0].startswith("97 of 126 upstream assets went unvisited")
    assert "29 of 126" in report.verdict
    assert turn.cost.catalog_requests == 6


async def test_what_fits_one_batch_is_read_whole(tree, db, monkeypatch):
    monkeypatch.setattr(tuning, "ONE_BATCH", 100)
    report = await report_on(tree(shrunk("t127")), db, "t1")
    assert (suspects(report), len(visited(report))) == (["t127"], SIZE)


async def test_requests_already_spent_count_against_the_budget(tree, db):
    catalog = tree(stalled=PATH)
    (turn := turn_on(catalog)).cost.catalog_requests = 9
    report = await report_on(catalog, db, "t1", turn=turn)
    assert turn.cost.catalog_requests == 12
    assert "because the budget ran out" in report.not_determined[0]


async def test_an_alarm_draws_it_to_a_distant_table(tree, db):
    assert suspects(await report_on(tree(failing("t127")), db, "t1")) == ["t127"]


async def test_the_question_draws_it_to_a_table_that_it_names(tree, db):
    report = await report_on(tree(shrunk("t90")), db, "t1", text="is an invoice missing?")
    assert suspects(report) == ["vendor_invoices"]


async def test_a_remembered_culprit_is_checked_first(tree, db):
    report = await report_on(tree(shrunk("t127")), db, "t1", leads=(urn("t127"),))
    assert suspects(report) == ["t127"]
    assert report.graph[1].asset.name == "t127"


async def test_a_trail_lowers_the_cost_and_finds_what_a_cold_search_misses(tree, db):
    catalog = tree(stalled=PATH)
    turns = [turn_on(catalog), turn_on(catalog)]
    reports = [await report_on(catalog, db, "t1", turn=turn) for turn in turns]
    assert suspects(reports[0]) == suspects(reports[1]) == ["t127"]
    assert turns[1].cost.catalog_requests < turns[0].cost.catalog_requests
    assert suspects(await report_on(tree(shrunk("t127")), db, "t1")) == ["t127"]


async def test_misleading_trails_hide_nothing(tree, db):
    catalog = tree(stalled=PATH)
    cold = await report_on(catalog, db, "t1")
    await db.execute("DELETE FROM trails")
    for leaf in range(64, 96):
        path = [urn(f"t{leaf >> hop}") for hop in range(7)]
        await Trails(db).reinforce(path, NOW, confirmed=True)
    misled = await report_on(catalog, db, "t1")
    assert suspects(misled) == suspects(cold)
    assert visited(misled) >= visited(cold)


async def test_a_large_report_can_be_reassessed_from_what_it_keeps(tree, db):
    catalog = tree(failing("t127"))
    investigator, case = Investigator(Trails(db)), await case_of(catalog, "t1")
    report = (await investigator.investigate(turn_on(catalog), case)).report
    entities = await catalog.get(report.checked, EVIDENCE_PARTS)
    again = investigator.reassess(turn_on(catalog), case, report, entities).report
    assert (again.suspects, again.verdict) == (report.suspects, report.verdict)
    assert [step.name for step in again.suspects[0].path] == PATH
