"""Reads of what the dbt and warehouse connectors write, in their own shapes."""

from datetime import timedelta

import pytest

from core.domain.clock import to_millis
from core.domain.entities import (
    CheckKind,
    ColumnProfile,
    DbtNode,
    Direction,
    Part,
    Profile,
    Query,
    Result,
    SchemaChange,
)
from tests.support import metadata as m
from tests.support.contract import ADA, GONE, JOB, MODEL, NOW, ORDERS, RAW, UNKNOWN

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
CHECK = "urn:li:assertion:myc_check"


def event(urn, aspect, at, **fields):
    return m.record(urn, aspect, {"timestampMillis": to_millis(at), **fields})


def node(urn, **properties):
    return m.record(urn, "datasetProperties", {"name": "myc_table", "customProperties": properties})


def sql(urn, written, compiled):
    view = {"viewLogic": written, "formattedViewLogic": compiled}
    return m.record(urn, "viewProperties", view | {"materialized": True, "viewLanguage": "SQL"})


def check(properties, **custom):
    custom = {"type": "dbt", "entity": MODEL} | custom
    info = {"type": "CUSTOM", "customProperties": properties, "customAssertion": custom}
    return m.record(CHECK, "assertionInfo", info)


def outcome(at, status, /, **native):
    run = {"runId": str(at), "assertionUrn": CHECK, "asserteeUrn": MODEL, "status": "COMPLETE"}
    result = {"type": status, "nativeResults": native}
    return event(CHECK, "assertionRunEvent", at, result=result, **run)


def run(template, output, at, status):
    urn = f"urn:li:dataProcessInstance:myc_{to_millis(at)}"
    created = {"time": to_millis(at), "actor": ADA}
    parent = {"parentTemplate": template, "upstreamInstances": []}
    result = {"type": status, "nativeResultType": "dbt"}
    return [
        *m.record(urn, "dataProcessInstanceProperties", {"name": "myc", "created": created}),
        *m.record(urn, "dataProcessInstanceRelationships", parent),
        *m.record(urn, "dataProcessInstanceOutput", {"outputs": [output]}),
        *event(urn, "dataProcessInstanceRunEvent", at, status="STARTED"),
        *event(urn, "dataProcessInstanceRunEvent", at + HOUR, status="COMPLETE", result=result),
    ]


async def test_a_dbt_node_is_found_by_its_own_name_despite_an_alias(site):
    await site.ingest(
        node(MODEL, dbt_unique_id="model.myc.myc_sales", materialization="incremental")
        + node(RAW, view_definition="select * from shop.myc_sales")
    )
    assert (await site.one(MODEL)).dbt == DbtNode("model.myc.myc_sales", "incremental")
    assert (await site.one(RAW)).dbt is None
    assert await site.found(names=("MYC_SALES",)) == {MODEL}


async def test_a_model_has_its_runs_and_a_table_has_not_those_of_its_job(site):
    await site.ingest(
        run(MODEL, MODEL, NOW - DAY, "SUCCESS")
        + run(MODEL, MODEL, NOW, "FAILURE")
        + run(JOB, RAW, NOW - HOUR, "SUCCESS")
    )
    found = await site.catalog.get([MODEL, RAW, JOB], [Part.SIGNALS])
    assert found[MODEL].runs == (Result(NOW + HOUR, "FAILURE"), Result(NOW - DAY + HOUR, "SUCCESS"))
    assert (found[RAW].runs, found[JOB].runs) == ((), (Result(NOW, "SUCCESS"),))


async def test_a_tests_result_is_what_dbt_said(site):
    days = m.daily(NOW, 5)
    await site.ingest(
        check({}, nativeType="myc_key", operator="NOT_NULL", field=m.field_urn(MODEL, "myc_id"))
        + outcome(days[4], "FAILURE", message="Got 7 results", failures="7")
        + outcome(days[3], "FAILURE", message="")
        + outcome(days[2], "FAILURE", message="division by zero")
        + outcome(days[1], "SUCCESS", message="Got 2 results", failures="2")
        + outcome(days[0], "SUCCESS")
    )
    [test] = (await site.one(MODEL, Part.SIGNALS)).assertions
    assert (test.name, test.kind, test.columns) == ("myc_key", CheckKind.NOT_NULL, ("myc_id",))
    assert [(result.status, result.failures, result.message) for result in test.results] == [
        ("FAILURE", 7, "Got 7 results"),
        ("SKIPPED", None, ""),
        ("ERROR", None, "division by zero"),
        ("WARN", 2, "Got 2 results"),
        ("SUCCESS", None, ""),
    ]


async def test_freshness_has_its_limits_and_its_newest_row(site):
    limits = {"warn_after_count": "6", "warn_after_period": "hour"}
    limits |= {"error_after_count": "1", "error_after_period": "day"}
    await site.ingest(
        check(limits, type="dbt Freshness")
        + outcome(NOW, "FAILURE", status="error", max_loaded_at="0001-01-01T00:00:00+00:00")
        + outcome(NOW - HOUR, "SUCCESS", status="warn", max_loaded_at=(NOW - DAY).isoformat())
    )
    [fresh] = (await site.one(MODEL, Part.SIGNALS)).assertions
    assert fresh.kind is CheckKind.FRESHNESS
    assert fresh.limits == "warn after 6 hours, error after 1 day"
    results = [(result.status, result.loaded_at) for result in fresh.results]
    assert results == [("FAILURE", None), ("WARN", NOW - DAY)]


@pytest.mark.parametrize(("holder", "is_mirror"), [("myc_child", False), ("myc_parent", True)])
async def test_a_relationship_knows_its_parent(site, holder, is_mirror):
    native = {"to": "ref('myc_parent')", "field": "id", "model": "{{ ref('myc_child') }}"}
    properties = {"dbt_test_upstream_unique_id": f"model.myc.{holder}"}
    await site.ingest(check(properties, nativeParameters=native))
    [test] = (await site.one(MODEL, Part.SIGNALS)).assertions
    assert (test.references, test.is_mirror) == (("myc_parent", "id"), is_mirror)


async def test_a_dataset_is_found_by_the_whole_name_of_its_test(site):
    await site.ingest(check({"dbt_unique_id": "test.myc.myc_no_refunds.0a1b2c"}))
    assert await site.found(checks=("MYC_NO_REFUNDS", "myc_other")) == {MODEL}
    assert await site.found(checks=("myc_no", "myc")) == set()
    await site.ingest(m.removed(MODEL))
    assert await site.found(checks=("myc_no_refunds",)) == set()


async def test_profiles_are_of_whole_tables_and_their_columns(site):
    big = m.dataset_urn("myc.shop.myc_big", "bigquery")
    figures = {"min": "1", "max": "9.5", "mean": "4.25", "stdev": "NaN"}
    fields = [{"fieldPath": "myc_cents", "nullCount": 3, "uniqueCount": 8, **figures}]
    day = {"partitionSpec": {"type": "PARTITION", "partition": "20260915"}, "fieldProfiles": fields}
    await site.ingest(
        m.dataset(big)
        + event(RAW, "datasetProfile", NOW - DAY, rowCount=-1)
        + event(RAW, "datasetProfile", NOW - HOUR, rowCount=40, fieldProfiles=fields)
        + event(RAW, "datasetProfile", NOW, rowCount=5, **day)
        + event(big, "datasetProfile", NOW, rowCount=900, **day)
    )
    found = await site.catalog.get([RAW, big], [Part.SIGNALS])
    column = ColumnProfile("myc_cents", 3, 8, "1", "9.5", 4.25)
    assert found[RAW].profiles == (Profile(NOW - HOUR, 40, None, (column,)), Profile(NOW - DAY))
    assert found[big].profiles == (Profile(NOW, 900),)


async def test_every_dataset_of_a_read_has_its_schema_changes(site):
    for columns in (
        [("myc_cents", "NUMERIC(12, 2)")],
        [("MYC_CENTS", "numeric(12,2)")],
        [("myc_pence", "INT")],
    ):
        await site.ingest(m.schema(RAW, columns))
    changes = (await site.catalog.get([ORDERS, RAW], [Part.HISTORY]))[RAW].schema_changes
    assert [(change.column, change.before, change.after) for change in changes] == [
        ("MYC_CENTS", "numeric(12,2)", None),
        ("myc_pence", None, "INT"),
        ("myc_cents", "VARCHAR", "NUMERIC(12, 2)"),
    ]
    [hits] = await site.catalog.search([Query(names=("myc_raw",))], [Part.HISTORY])
    lineage = await site.catalog.lineage([MODEL], [Direction.UPSTREAM], [Part.HISTORY])
    assert hits.entities[0].schema_changes == lineage.nodes[RAW].schema_changes == changes


async def test_old_changes_are_left_out(site, request):
    if request.node.callspec.id == "real":
        pytest.skip("a real server dates a version by its own clock")
    for at, type in ((NOW - 15 * DAY, "INT"), (NOW - DAY, "TEXT")):
        await site.ingest(m.schema(RAW, [("myc_cents", type)], at))
    changes = (await site.one(RAW, Part.HISTORY)).schema_changes
    assert changes == (SchemaChange(NOW - DAY, "myc_cents", "INT", "TEXT"),)


async def test_sql_changes_as_written_or_as_compiled(site):
    for versions in (("a", "1"), ("a", "1"), ("b", "2"), ("b", "3")):
        await site.ingest(sql(MODEL, *versions))
    [model] = (await site.one(ORDERS, Part.SQL, Part.HISTORY)).twins
    assert (model.view_sql, model.compiled_sql) == ("b", "3")
    changes = [(c.before, c.after, c.compiled_before, c.compiled_after) for c in model.sql_changes]
    assert changes == [("b", "b", "2", "3"), ("a", "b", "1", "2")]


async def test_a_source_and_a_model_are_twins_of_their_tables(site):
    source, table, model, built = (
        m.dataset_urn(f"myc.shop.myc_{name}", platform)
        for name, platform in [
            ("in", "dbt"),
            ("in", "postgres"),
            ("out", "dbt"),
            ("out", "postgres"),
        ]
    )
    await site.ingest(
        m.dataset(table)
        + m.dataset(source, subtype="Source", upstreams=[table])
        + m.dataset(model, upstreams=[source])
        + m.dataset(built, upstreams=[model])
    )
    found = await site.catalog.get([table, built])
    twins = [(twin.urn, twin.is_primary) for urn in (table, built) for twin in found[urn].twins]
    assert twins == [(source, True), (model, True)]


async def test_a_walk_goes_through_a_deleted_table(site):
    landing = m.dataset_urn("myc.shop.myc_landing")
    await site.ingest(
        m.dataset(landing) + m.lineage(GONE, [landing]) + m.lineage(MODEL, [GONE, UNKNOWN])
    )
    up = await site.catalog.lineage([MODEL], [Direction.UPSTREAM])
    assert (up.upstream, up.deleted[GONE].upstreams) == ((landing,), (landing,))
    assert (up.nodes[MODEL].upstreams, up.nodes[MODEL].lost_upstreams) == ((), (GONE, UNKNOWN))
    down = await site.catalog.lineage([landing], [Direction.DOWNSTREAM])
    assert (down.downstream[:2], list(down.deleted)) == ((MODEL, ORDERS), [GONE])


async def test_the_query_that_an_edge_names_is_no_upstream(site):
    edge = {"dataset": RAW, "type": "VIEW", "query": "urn:li:query:myc_view"}
    await site.ingest(m.record(ORDERS, "upstreamLineage", {"upstreams": [edge]}))
    orders = await site.one(ORDERS, Part.UPSTREAMS)
    assert (orders.upstreams, orders.lost_upstreams) == ((RAW,), ())


async def test_an_owner_matches_in_any_letter_case(site):
    assert await site.found(owners=(m.user_urn("MYC_Ada"),)) == {ORDERS}
