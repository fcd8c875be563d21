from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.catalog.flow import Flow
from core.catalog.protocol import CatalogError
from core.domain.conventions import Conventions
from core.domain.entities import Direction, Entity, Lineage, Part, Property
from core.domain.report import Case, Concern, Health
from core.health.examination import EVIDENCE_PARTS, examine
from core.health.signs import Patient
from core.investigation.diagnosis import Diagnosis
from core.investigation.graph import Graph
from core.investigation.investigator import Investigator
from core.investigation.trails import Trails
from tests.support import metadata as m
from tests.support.estate import (
    DAY,
    HOUR,
    LAST_NIGHT,
    NOW,
    case_of,
    failing,
    history,
    reasons,
    report_on,
    shrunk,
    suspects,
    table,
    turn_on,
    urn,
)

LOAD, BOARD = m.job_urn("load"), m.dashboard_urn("Sales")
QUALITY_TEST = {"failing": [{"test": "urn:li:test:quality_nulls"}], "passing": []}


def two_columns():
    """mart.total comes from prices, and mart.city from places."""
    edges = [(urn("prices"), "amount", "total"), (urn("places"), "town", "city")]
    return [
        *table("prices", columns=["amount", "note"]),
        *table("places", columns=["town"]),
        *table("mart", columns=["total", "city"]),
        *m.lineage(urn("mart"), [urn("prices"), urn("places")], edges),
    ]


async def test_the_origin_is_the_fault_with_no_faulty_ancestor(diagnose):
    report = await diagnose(
        table("source"),
        m.job(LOAD, inputs=[urn("source")], outputs=[urn("raw")]),
        m.runs(LOAD, history("...xx")),
        table("raw", missed=2),
        m.dataset(urn("view"), upstreams=[urn("raw")], subtype="View"),
        table("mart", "view", missed=2),
        m.dashboard(BOARD, datasets=[urn("mart")]),
        of=BOARD,
    )
    assert suspects(report) == ["load"]
    assert [r.name for r in report.suspects[0].path] == ["load", "raw", "view", "mart", "Sales"]
    assert reasons(report)["raw"].endswith("follows from load")
    assert reasons(report)["source"].startswith("is healthy")
    assert [event.at for event in report.timeline] == sorted(e.at for e in report.timeline)


async def test_a_cause_twelve_hops_up_is_found_behind_healthy_tables(diagnose):
    chain = [table(f"t{n}", f"t{n + 1}") for n in range(12)]
    report = await diagnose(*chain, table("t12", missed=3), of="t0")
    assert suspects(report) == ["t12"]
    assert "inferred from lineage" in report.suspects[0].reasoning


async def test_two_origins_are_both_named(diagnose):
    report = await diagnose(table("a", missed=2), table("b"), shrunk("b"), table("mart", "a", "b"))
    assert sorted(suspects(report)) == ["a", "b"]


async def test_a_cycle_has_one_origin(diagnose):
    report = await diagnose(
        table("a", "b", missed=2), table("b", "a", missed=3), table("mart", "a", missed=2)
    )
    assert suspects(report) == ["b"]


async def test_twins_are_one_asset_with_the_evidence_of_both(diagnose):
    model = m.dataset_urn("shop.main.raw", "dbt")
    report = await diagnose(
        m.dataset(model, upstreams=[urn("source")]),
        m.assertion(model, "unique_id", history("..x")),
        m.siblings(model, urn("raw")),
        table("source"),
        table("raw", model),
        table("mart", "raw"),
    )
    assert [suspect.asset.urn for suspect in report.suspects] == [urn("raw")]
    assert [node.depth for node in report.graph] == [0, 1, 2]
    assert model in report.checked


@pytest.mark.parametrize("concern", Concern)
async def test_context_never_becomes_a_cause(diagnose, concern):
    report = await diagnose(
        table("raw"),
        failing("raw", "id", "x" * 10),
        failing("raw", "email", "..x."),
        m.incident(urn("raw"), "Duplicates", NOW - 2 * DAY, resolved=NOW - DAY),
        m.record(urn("raw"), "testResults", {"failing": [{"test": "urn:li:test:cost_unused"}]}),
        table("gone", missed=5),
        m.removed(urn("gone")),
        m.dataset(urn("static"), modified=NOW - 500 * DAY),
        table("sibling_branch", "raw", missed=4),
        table("mart", "raw", "gone", "static"),
        concern=concern,
    )
    assert (report.suspects, report.severity) == ((), "P4")
    assert report.verdict.startswith("No cause")
    assert "mart and 2 upstream assets" in report.verdict
    assert any(gap.startswith("The health of static") for gap in report.not_determined)


async def test_a_chronic_job_failure_counts_once_its_table_has_stalled(diagnose):
    job = m.job(LOAD, outputs=[urn("mart")]) + m.runs(LOAD, history("x" * 10))
    assert suspects(await diagnose(job, table("mart"))) == []
    assert suspects(await diagnose(job, table("mart", missed=10))) == ["load"]


async def test_an_ancestor_that_went_wrong_later_does_not_explain_an_earlier_fault(diagnose):
    report = await diagnose(table("raw"), shrunk("raw"), table("mart", "raw", missed=6))
    assert "mart" in suspects(report)


async def test_a_long_abandoned_table_yields_to_a_fresh_fault(diagnose):
    report = await diagnose(table("old", missed=200), table("mart", "old", missed=2))
    assert suspects(report) == ["mart"]
    assert "long before" in reasons(report)["old"]


async def test_the_concern_decides_what_is_suspicious(diagnose):
    estate = (table("quiet", missed=5), table("odd"), shrunk("odd"), table("mart", "quiet", "odd"))
    assert suspects(await diagnose(*estate, concern=Concern.STALE)) == ["quiet", "odd"]
    stale = await diagnose(*estate[:2], failing("odd"), estate[3], concern=Concern.STALE)
    assert suspects(stale) == ["quiet"]
    assert "would not make data late" in reasons(stale)["odd"]
    assert suspects(await diagnose(*estate, concern=Concern.CHANGED)) == ["odd", "quiet"]
    assert (await diagnose(*estate, concern=Concern.TRUST)).verdict.startswith("Do not rely on")


async def test_bad_values_are_not_offered_as_the_cause_of_staleness(diagnose):
    estate = (two_columns(), failing("prices", "amount"))
    assert suspects(await diagnose(*estate, concern=Concern.STALE)) == []
    echo = failing("mart", "total")
    assert suspects(await diagnose(*estate, echo, concern=Concern.STALE)) == ["prices"]


async def test_a_lost_column_is_blamed_on_the_table_that_lost_it(diagnose):
    report = await diagnose(two_columns(), m.schema(urn("prices"), ["gross", "note"]))
    assert suspects(report) == ["prices"]
    assert "has lost the column amount that mart still reads" in report.verdict


@pytest.mark.parametrize(
    "records",
    [
        m.schema(urn("prices"), ["AMOUNT"]),
        m.schema(urn("prices"), []),
        m.schema(urn("prices"), ["amount.net", "amount.gross"]),
        m.schema(urn("prices"), ["note"]) + m.schema(urn("mart"), ["city"]),
    ],
    ids=["letter case", "no schema", "a struct", "dropped at both ends"],
)
async def test_a_column_that_only_seems_lost_is_no_cause(diagnose, records):
    assert suspects(await diagnose(two_columns(), records)) == []


async def test_a_failed_load_does_not_explain_a_lost_column(diagnose):
    report = await diagnose(
        two_columns(),
        m.schema(urn("prices"), ["gross"]),
        m.job(LOAD, outputs=[urn("prices")]),
        m.runs(LOAD, history("..x")),
    )
    assert sorted(suspects(report)) == ["load", "prices"]


async def test_a_named_column_is_followed(diagnose):
    estate = (two_columns(), failing("prices", "amount"), shrunk("places"))
    report = await diagnose(*estate, column="Total")
    # Lost rows can still reach the column through a join, so they stay as a weak suspect.
    assert [(s.asset.name, s.is_weak) for s in report.suspects] == [
        ("prices", False),
        ("places", True),
    ]
    other = await diagnose(*estate, column="city")
    assert suspects(other) == ["places"]
    assert reasons(other)["prices"].endswith("does not feed city")


async def test_a_stale_table_with_a_bad_column_has_two_firm_suspects(diagnose):
    estate = (two_columns(), failing("prices", "amount"))
    sla = m.properties(urn("places"), {"acme.sla": "2 hours"})
    report = await diagnose(*estate, sla, concern=Concern.STALE, column="total")
    assert [(s.asset.name, s.is_weak) for s in report.suspects] == [
        ("places", False),
        ("prices", False),
    ]


async def test_a_failing_check_explains_only_the_columns_that_it_feeds(diagnose):
    symptom = two_columns() + failing("mart", "total")
    assert suspects(await diagnose(symptom, failing("prices", "amount"))) == ["prices"]
    assert suspects(await diagnose(symptom, failing("prices", "note"))) == ["mart"]


async def test_a_failing_column_that_nothing_reads_is_no_cause(diagnose):
    report = await diagnose(two_columns(), failing("prices", "note"))
    assert suspects(report) == []
    assert reasons(report)["prices"].endswith("that column does not reach mart")
    assert suspects(await diagnose(two_columns(), failing("prices", "amount"))) == ["prices"]


async def test_one_bad_column_behind_a_healthy_table_does_not_explain_an_incident(diagnose):
    report = await diagnose(
        table("raw"),
        failing("raw", "note"),
        table("clean", "raw"),
        table("joined", "clean"),
        m.incident(urn("joined"), "Bad deploy", NOW - HOUR),
        table("mart", "joined"),
    )
    assert suspects(report) == ["joined", "raw"]


async def test_a_column_with_no_lineage_falls_back_to_tables_and_says_so(diagnose):
    report = await diagnose(table("raw"), shrunk("raw"), table("mart", "raw"), column="total")
    assert suspects(report) == ["raw"]
    assert any("No column lineage" in gap for gap in report.not_determined)


@pytest.mark.parametrize(
    ("boards", "tags", "level", "rule"),
    [
        (0, [], "P3", "no dashboard"),
        (1, ["non-critical", "tier10"], "P2", "1 dashboard"),
        (3, [], "P1", "3 dashboards"),
        (0, ["Tier 1"], "P1", "labelled Tier 1"),
    ],
)
async def test_severity_follows_the_blast_radius(diagnose, boards, tags, level, rule):
    readers = [m.dashboard(m.dashboard_urn(f"b{n}"), datasets=[urn("raw")]) for n in range(boards)]
    report = await diagnose(table("raw", missed=2), table("mart", "raw", tags=tags), *readers)
    assert report.severity == level
    assert rule in report.severity_rule
    assert [ref.name for ref in report.impact.assets] == [*(f"b{n}" for n in range(boards)), "mart"]


async def test_a_quality_test_alone_is_weak_and_never_a_p1(diagnose):
    estate = (table("raw"), m.record(urn("raw"), "testResults", QUALITY_TEST))
    report = await diagnose(*estate, table("mart", "raw", tags=["critical"]))
    assert (suspects(report), report.suspects[0].is_weak, report.severity) == (["raw"], True, "P3")
    assert suspects(await diagnose(*estate, table("mart", "raw"), shrunk("mart"))) == ["mart"]


async def test_an_unowned_suspect_sends_you_to_the_nearest_owner(diagnose):
    report = await diagnose(
        m.person("ana"), table("raw", missed=2), table("mart", "raw", owners=[m.user_urn("ana")])
    )
    [contact] = report.contacts
    assert (contact.owner.name, contact.reason) == ("Ana", "owns mart; raw has no owner on record")


async def test_runbooks_match_the_fault(diagnose):
    titles = ["Runbook: access requests", "Runbook: stale data", "Investigation: runbook", "Guide"]
    documents = [m.document(f"d{n}", t, "", [urn("raw")]) for n, t in enumerate(titles)]
    report = await diagnose(table("raw", missed=2), table("mart", "raw"), *documents)
    assert [book.title for book in report.runbooks] == ["Runbook: stale data"]


async def test_suspects_that_stopped_together_point_to_something_shared(diagnose):
    report = await diagnose(*(table(name, missed=2) for name in "abc"), table("mart", *"abc"))
    assert report.next_steps[0].startswith("3 suspects stopped at about the same time")


async def test_what_changed_lists_harmless_changes_without_blaming_them(make_catalog, db):
    catalog = make_catalog(
        [
            *table("raw"),
            *m.operations(urn("raw"), [NOW - 2 * DAY], "ALTER"),
            *table("mart", "raw"),
            *m.schema(urn("mart"), ["id"], NOW - 90 * DAY),
        ],
        NOW,
    )
    catalog.ingest(m.schema(urn("mart"), ["id", "vat"], NOW - HOUR))
    report = await report_on(catalog, db, "mart", Concern.CHANGED)
    assert [event.summary for event in report.timeline] == ["altered", "vat added"]
    assert (suspects(report), "timeline" in report.verdict) == ([], True)


class Patchy:
    """A catalogue that cannot read one asset's signals, nor anything downstream."""

    def __init__(self, inner):
        self.inner, self.as_of = inner, inner.as_of

    async def get(self, urns, parts=(), budget=None):
        found = await self.inner.get(urns, parts)
        if urn("raw") in found:
            unread = frozenset({Part.SIGNALS})
            found[urn("raw")] = replace(found[urn("raw")], operations=(), unread=unread)
        return found

    async def lineage(self, urns, directions, *rest):
        if Direction.DOWNSTREAM in directions:
            raise CatalogError("DataHub timed out.")
        return await self.inner.lineage(urns, directions, *rest)


async def test_what_could_not_be_read_is_never_called_healthy(make_catalog, db):
    sla = m.properties(urn("raw"), {"acme.freshnessSla": "Daily"})
    catalog = make_catalog([*table("raw", modified=LAST_NIGHT), *sla, *table("mart", "raw")], NOW)
    report = await report_on(Patchy(catalog), db, "mart", Concern.TRUST)
    assert (report.severity, report.graph[1].health) == ("P3", Health.UNKNOWN)
    assert "raw" not in reasons(report)
    assert "could not read" in report.verdict
    assert "health signals of raw" in report.not_determined[0]
    assert not report.impact.is_complete


async def test_reassessment_repeats_the_report_and_follows_the_clock(make_catalog, db):
    catalog = make_catalog(table("raw") + table("mart", "raw"), NOW)
    investigator, case = Investigator(Trails(db)), await case_of(catalog, "mart")
    report = (await investigator.investigate(turn_on(catalog), case)).report
    entities = await catalog.get(report.checked, EVIDENCE_PARTS)
    assert investigator.reassess(turn_on(catalog), case, report, entities).report == report
    later = turn_on(make_catalog(table("raw"), NOW + 40 * HOUR))
    assert suspects(investigator.reassess(later, case, report, entities).report) == ["raw"]
    assert later.cost.catalog_requests == 0


@given(st.data())
def test_any_graph_with_a_fault_has_an_origin_that_nothing_above_explains(data):
    names = [f"t{n}" for n in range(data.draw(st.integers(1, 8)))]
    some = st.sets(st.sampled_from(names))
    late = set(map(urn, data.draw(some)))
    entities = {
        urn(name): Entity(
            urn(name),
            name,
            upstreams=tuple(map(urn, sorted(data.draw(some)))),
            properties=(Property("sla", "", ("Daily",)),),
            last_modified=NOW - 3 * DAY if urn(name) in late else NOW,
        )
        for name in names
    }
    flow = Flow(Lineage(entities))
    graph = Graph.above(urn("t0"), flow)
    readings = {u: examine(Patient(flow.assets[u], NOW, Conventions())) for u in graph.nodes}
    case = Case(flow.assets[urn("t0")], data.draw(st.sampled_from(Concern)), "")
    diagnosis = Diagnosis(case, graph, readings, NOW)

    origins = set(diagnosis.origins)
    assert origins | diagnosis.set_aside.keys() == late & graph.nodes.keys()
    for origin in origins:
        assert graph.ancestors(origin) & late <= graph.descendants(origin)  # only in a cycle
        assert origins.isdisjoint(graph.ancestors(origin))
    for effect in diagnosis.set_aside:
        assert origins & graph.ancestors(effect)
