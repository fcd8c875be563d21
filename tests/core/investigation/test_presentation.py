from dataclasses import replace

from blocks.fitting import fitted
from blocks.text import to_text
from core.domain.conversation import Question
from core.domain.layout import Buttons, Mention, buttons_in, spans_in
from core.investigation.report_layout import report_layout
from core.investigation.report_store import Reports
from tests.support import metadata as m
from tests.support.estate import NOW, report_on, table, turn_on, urn


def crowded():
    """Thirty suspects, each with an owner, under thirty dashboards."""
    for n in range(30):
        yield from m.person(f"p{n}")
        yield from table(f"raw{n}", missed=2, owners=[m.user_urn(f"p{n}")])
        yield from table(f"stg{n}", f"raw{n}", missed=2)
        yield from m.dashboard(m.dashboard_urn(f"b{n}"), datasets=[urn("mart")])
    yield from m.document("d", "Runbook: late tables", "", [urn("mart")])
    yield from table("mart", *(f"stg{n}" for n in range(30)), missed=2)


async def test_a_crowded_report_fits_one_screen_with_every_part(make_catalog, make_assistant):
    assistant = make_assistant(make_catalog(crowded(), NOW))
    answer = await assistant.ask(Question(subject=urn("mart"), investigate=True))
    text = to_text(fitted(answer.body))
    lines = text.splitlines()
    assert lines[:2] == ["P1 · mart", answer.report.verdict]
    assert len(lines) <= 12
    assert len(text) < 1500
    parts = ["Since", "2 days ago", "Also suspect", "Who to call", "Blast radius", "What to do"]
    parts += ["Runbook", "Not determined", "catalogue req"]
    assert sorted(parts, key=text.index) == parts

    details = next(button for button in buttons_in(answer.body) if button.label == "Details")
    opened = to_text((await assistant.ask(Question(action=details.action))).body)
    for part in ("Further suspects", "Timeline", "Ruled out", "P1 because"):
        assert part in opened
        assert part in to_text(answer.body)
        assert part not in text
    pinged = [span.email for span in spans_in(answer.body) if isinstance(span, Mention)]
    assert pinged == ["p0@example.com", "p1@example.com"]

    document = report_layout(answer.report)
    assert not any(isinstance(block, Buttons) for block in document)
    assert not any(isinstance(span, Mention) for span in spans_in(document))


async def test_nobody_is_pinged_when_nothing_is_wrong(make_catalog, make_assistant):
    catalog = make_catalog(m.person("ana") + table("mart", owners=[m.user_urn("ana")]), NOW)
    answer = await make_assistant(catalog).ask(Question(subject=urn("mart"), investigate=True))
    assert not any(isinstance(span, Mention) for span in spans_in(answer.body))
    assert "Ana (owns mart)" in to_text(answer.body)
    assert "no upstream lineage is recorded" in to_text(answer.body)


async def test_a_report_is_stored_whole_and_once(make_catalog, any_db):
    catalog = make_catalog(crowded(), NOW)
    report, reports, turn = (
        await report_on(catalog, any_db, "mart"),
        Reports(any_db),
        turn_on(catalog),
    )
    await reports.save(turn, replace(report, verdict="From an attempt that crashed."))
    await reports.save(turn, report)
    assert await reports.load(report.id) == report
    assert [saved.report for saved in await reports.recent(5)] == [report]
    assert await reports.load("unknown") is None
