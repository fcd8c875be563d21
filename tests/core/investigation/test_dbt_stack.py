"""A source, a staging view and a mart, as dbt's and a warehouse's connectors describe them."""

from dataclasses import replace

import pytest

from core.catalog.flow import Flow
from core.domain.conventions import Conventions
from core.domain.entities import (
    Assertion,
    Column,
    ColumnEdge,
    ColumnProfile,
    ColumnRef,
    DbtNode,
    Entity,
    Lineage,
    Profile,
    SchemaChange,
    SqlChange,
)
from core.domain.failure import Failure, Stage
from core.domain.report import Case, Concern, Impact
from core.health.examination import examine
from core.health.signs import Patient
from core.investigation.diagnosis import Diagnosis
from core.investigation.graph import Graph
from core.investigation.write_up import write_up
from tests.core.health.nights import results
from tests.support.estate import DAY, LAST_NIGHT, NOW, suspects, turn_on, urn
from tests.support.metadata import daily

COLUMNS = {"id": "integer", "state": "text", "total": "numeric", "note": "text"}
STEADY = [5000, 5210, 5405, 5600, 5812, 6001, 6207, 6410]
YESTERDAY = LAST_NIGHT - DAY


def counted(rows=STEADY, states=(3,) * 8):
    nights = zip(daily(LAST_NIGHT, len(rows)), rows, states, strict=True)
    return tuple(Profile(at, n, None, (ColumnProfile("state", 0, k),)) for at, n, k in nights)[::-1]


def source(name="raw", **fields):
    columns = tuple(Column(*each) for each in COLUMNS.items())
    usual = {"columns": columns, "profiles": counted(), "dbt": DbtNode(f"source.s.app.{name}")}
    return Entity(urn(name), name, platform="postgres", **usual | fields)


def model(name, *parents, kind="table", where="", **fields):
    read = ["id", "state", "total"]
    usual = {
        "columns": tuple(Column(column, COLUMNS[column]) for column in read),
        "column_edges": tuple(
            ColumnEdge(ColumnRef(urn(parents[0]), c), ColumnRef(urn(name), c)) for c in read
        ),
        "upstreams": tuple(map(urn, parents)),
        "view_sql": f"select id, state, total from {parents[0]} {where}",
        "runs": results("........"),
        "profiles": counted() if kind == "table" else (),
    }
    node = DbtNode(f"model.s.{name}", kind)
    return Entity(urn(name), name, platform="postgres", dbt=node, **usual | fields)


def staging(**fields):
    return model("stg", "raw", kind="view", **fields)


def filtered():
    after = staging(where="where state <> 'void'")
    return replace(after, sql_changes=(SqlChange(LAST_NIGHT, staging().view_sql, after.view_sql),))


def failing(column, marks=".......x"):
    return (
        Assertion("urn:li:assertion:1", f"checks_{column}", "DATASET", (column,), results(marks)),
    )


def skipped():
    return model("mart", "stg", runs=results(".......", YESTERDAY))


def report(*changed, text="", concern=Concern.WRONG, of="mart", **fields):
    entities = {e.urn: e for e in (source(), staging(), model("mart", "stg"), *changed)}
    flow = Flow(Lineage(entities))
    graph = Graph.above(urn(of), flow)
    readings = {u: examine(Patient(flow.assets[u], NOW, Conventions())) for u in graph.nodes}
    case = Case(flow.assets[urn(of)], concern, text, **fields)
    diagnosis = Diagnosis(case, graph, readings, NOW)
    return write_up(turn_on(None), diagnosis, Impact(), len(graph.nodes) - 1, []).report


def test_a_healthy_night_has_no_cause():
    assert suspects(report(text="the totals look low")) == []


def test_an_edit_is_the_cause_where_the_table_below_it_shrank():
    found = report(filtered(), model("mart", "stg", profiles=counted([*STEADY[:-1], 5400])))
    assert suspects(found) == ["stg"]
    assert found.suspects[0].evidence[0].detail.endswith("where state <> 'void'")


def test_an_edit_is_cleared_by_a_rebuilt_table_that_looks_as_before():
    found = report(filtered())
    assert suspects(found) == []
    assert "stg had its SQL changed (a filter), with no effect that I can see" in found.verdict


def test_an_edit_that_nothing_could_show_is_a_weak_lead():
    [lead] = report(filtered(), model("mart", "stg", kind="view")).suspects
    assert (lead.asset.name, lead.is_weak) == ("stg", True)


def test_an_edit_yields_to_a_short_load_that_explains_the_same_effect():
    short = counted([*STEADY[:-1], 6240])
    found = report(source(profiles=short), filtered(), model("mart", "stg", profiles=short))
    assert suspects(found) == ["raw"]


@pytest.mark.parametrize(("column", "origin"), [("total", "raw"), ("note", "mart")])
def test_a_retyped_column_explains_a_failed_build_only_if_it_is_read(column, origin):
    retyped = source(schema_changes=(SchemaChange(LAST_NIGHT, column, "date", "boolean"),))
    assert suspects(report(retyped, model("mart", "stg", runs=results(".......x"))))[0] == origin


def test_a_failed_test_is_where_it_was_caught_and_a_skipped_model_is_a_victim():
    new_state = source(profiles=counted(states=(3,) * 7 + (4,)))
    found = report(
        new_state, staging(assertions=failing("state")), skipped(), concern=Concern.STALE
    )
    assert suspects(found) == ["raw"]
    assert found.suspects[0].catch.asset.name == "stg"
    assert found.symptoms[0].summary == "was skipped by the last dbt run"


def test_a_new_value_counts_only_where_the_complaint_is_about_its_column():
    new_state = source(profiles=counted(states=(3,) * 7 + (4,)))
    assert suspects(report(new_state, text="the total is low")) == []
    assert suspects(report(new_state, text="there are odd states")) == ["raw"]


def test_a_model_that_was_left_out_of_a_green_run_is_the_origin():
    assert "was not built" in report(skipped()).verdict


def test_a_weekly_model_is_not_missed_by_a_nightly_run():
    weekly = model("mart", "stg", runs=results("....", YESTERDAY, 7 * DAY), profiles=())
    assert suspects(report(weekly)) == []


@pytest.mark.parametrize(("marks", "origin"), [(".......x", "raw"), ("x", "stg")])
def test_unchanged_sql_leads_back_to_the_source_unless_the_test_is_new(marks, origin):
    assert suspects(report(staging(assertions=failing("total", marks)))) == [origin]


@pytest.mark.parametrize(
    ("error", "origin"),
    [
        ("division by zero", "raw"),
        ("permission denied for table stg", "stg"),
        ("canceling statement due to statement timeout", "mart"),
    ],
)
def test_a_logged_error_says_whose_fault_it_is(error, origin):
    found = report(failure=Failure(Stage.BUILD, "mart", error=error))
    assert suspects(found) == [origin]
    first = found.suspects[0]
    assert (first.catch.evidence if first.catch else first.evidence[0]).detail == error


def test_sources_that_all_dip_together_had_a_slow_day():
    slow = counted([*STEADY[:-1], 6290])
    both = model("mart", "stg", "other")
    assert suspects(report(source(profiles=slow), source("other", profiles=slow), both)) == []
    assert suspects(report(source(profiles=slow), source("other"), both)) == ["raw"]


def test_a_dip_that_a_test_outlived_does_not_explain_its_failure():
    dipped = source(profiles=counted([5000, 5210, 5405, 5600, 5812, 5942, 6150, 6350]))
    found = report(dipped, source("other"), model("mart", "stg", "other", runs=results(".......x")))
    assert suspects(found) == ["mart"]


def test_a_short_list_that_gains_a_row_is_no_cause():
    grown = counted([40] * 7 + [41])
    assert suspects(report(source(profiles=grown), model("mart", "stg", profiles=grown))) == []


def test_without_profiles_it_cannot_tell_and_names_the_setting():
    found = report(source(profiles=()), model("mart", "stg", profiles=()))
    assert found.verdict.startswith("I cannot tell whether mart is right")
    assert "profiling: {enabled: true}" in found.not_determined[0]


def test_what_changed_reaches_back_a_fortnight():
    old = source(schema_changes=(SchemaChange(NOW - 6 * DAY, "note", None, "text"),))
    [event] = report(old, concern=Concern.CHANGED).timeline
    assert (event.asset.name, event.summary) == ("raw", "note added")
