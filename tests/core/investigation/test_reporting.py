from blocks.text import to_text
from core.domain.report import Concern, Investigation
from core.investigation.report_layout import present, report_layout
from tests.support import metadata as m
from tests.support.estate import failing, history, shrunk, table, urn

UNSEEN = "Whether the fault in raw has reached mart"


async def test_two_origins_each_have_a_blast_radius_and_a_next_step(diagnose):
    boards = [m.dashboard(m.dashboard_urn(f"d{n}"), datasets=[urn(n)]) for n in "ab"]
    estate = (table("a", missed=2), table("b"), shrunk("b"), table("mart", "a", "b"))
    report = await diagnose(*estate, *boards)
    assert "2 dashboards and 1 other asset below b and a" in to_text(report_layout(report))
    assert "Also suspect: " in to_text(report_layout(report))
    assert ["load of b" in report.next_steps[0], "why a" in report.next_steps[1]] == [True, True]


async def test_a_link_that_only_lineage_shows_is_not_determined(diagnose):
    inferred = await diagnose(table("raw", missed=2), table("mart", "raw"))
    assert inferred.not_determined[0].startswith(UNSEEN)
    seen = await diagnose(table("raw", missed=2), table("mart", "raw", missed=2))
    assert UNSEEN not in " ".join(seen.not_determined)


async def test_a_subject_with_no_signals_is_not_said_to_be_free_of_faults(diagnose):
    report = await diagnose(table("raw", missed=2), m.dataset(urn("mart"), upstreams=[urn("raw")]))
    assert "mart itself has no health signal recorded." in to_text(report_layout(report))


async def test_with_no_cause_the_verdict_still_answers_the_complaint(diagnose):
    stale = await diagnose(table("mart"), concern=Concern.STALE)
    assert stale.verdict.endswith("and was last updated at 2026-06-11 03:00 UTC.")
    alerted = await diagnose(table("mart"), failing("mart", "id", "..x."))
    assert alerted.verdict.endswith("mart failed “not_null_id”, and has since recovered.")


async def test_nobody_is_told_to_rerun_a_job_that_is_still_running(diagnose):
    load = m.job_urn("load")
    job = m.job(load, outputs=[urn("mart")]) + m.runs(load, history("..xs"))
    report = await diagnose(job, table("mart"))
    assert "has a run that has not finished (started 6 hours ago)" in to_text(report_layout(report))
    assert report.next_steps[0].startswith("See whether the unfinished run of load is stuck")


async def test_the_path_is_in_the_text_and_a_long_one_loses_its_middle(diagnose):
    chain = [table(f"t{n}", f"t{n + 1}") for n in range(8)]
    report = await diagnose(*chain, table("t8", missed=2), of="t0")
    screen = to_text(present(Investigation(report, {})).body)
    assert "Path: t8 → t7 → t6 → t5 → t4 → (2 more) → t1 → t0" in screen


async def test_among_equal_suspects_the_one_that_the_question_names_comes_first(diagnose):
    feeds = ["invoices", "refunds", "visits"]
    estate = [*(table(name, missed=2) for name in feeds), table("mart", *feeds)]
    report = await diagnose(*estate, text="mart has no refund since Monday")
    assert report.suspects[0].asset.name == "refunds"
