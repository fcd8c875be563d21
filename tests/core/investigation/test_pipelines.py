from core.domain.conversation import Question
from core.domain.urns import key_of
from tests.support import metadata as m
from tests.support.estate import NOW, history, suspects, table, urn

BUILD, EXPORT = m.job_urn("build"), m.job_urn("export")
DAG = key_of(BUILD)[0]


def tasks(build, export):
    return [
        *table("other"),
        *m.job(BUILD, inputs=[urn("raw")]),
        *m.runs(BUILD, history(build)),
        *m.job(EXPORT, inputs=[urn("other")]),
        *m.runs(EXPORT, history(export)),
    ]


async def test_a_failed_pipeline_is_traced_to_its_failed_task(diagnose):
    report = await diagnose(table("raw"), tasks("....", "...x"), of=DAG)
    assert (report.subject.urn, suspects(report)) == (DAG, ["export"])
    assert "I followed lineage only above export" in report.not_determined[0]


async def test_and_on_to_what_feeds_that_task(diagnose):
    report = await diagnose(table("raw", missed=2), tasks("...x", "...."), of=DAG)
    assert [step.name for step in report.suspects[0].path] == ["raw", "build", "nightly"]


async def test_a_pipeline_with_no_tasks_is_not_called_healthy(diagnose):
    report = await diagnose(m.record(DAG, "dataFlowInfo", {"name": "nightly"}), of=DAG)
    assert "nothing shows good health" in report.verdict


async def test_a_pipelines_report_is_remembered(make_catalog, make_assistant):
    assistant = make_assistant(make_catalog(table("raw") + tasks("....", "...x"), NOW))
    answers = [await assistant.ask(Question(key=k, subject=DAG, investigate=True)) for k in "ab"]
    assert [(a.from_memory, suspects(a.report)) for a in answers] == [
        (False, ["export"]),
        (True, ["export"]),
    ]
