import json
from collections import Counter
from copy import deepcopy
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core.domain.entities import Direction, Part, Query
from core.domain.urns import Kind
from tests.support import metadata as md

NOW = datetime(2026, 5, 4, 9, tzinfo=UTC)
ORDERS, RAW = md.dataset_urn("shop.orders"), md.dataset_urn("shop.raw")
(NAMED,) = md.dataset(ORDERS, description="All orders")


def snapshot(urn, **aspects):
    wrapped = [{f"com.linkedin.pegasus2avro.{name}": value} for name, value in aspects.items()]
    return {"proposedSnapshot": {"com.linkedin.DatasetSnapshot": {"urn": urn, "aspects": wrapped}}}


async def read(catalog, urn=ORDERS):
    return (await catalog.get([urn], list(Part)))[urn]


ENCODINGS = {
    "snapshot": snapshot(ORDERS, DatasetProperties=NAMED["aspect"]["json"]),
    "avro": snapshot(
        ORDERS, DatasetProperties={"description": {"string": "All orders"}, "externalUrl": None}
    ),
    "value": NAMED | {"aspect": {"value": json.dumps(NAMED["aspect"]["json"])}},
    "patch": md.record(
        ORDERS,
        "datasetProperties",
        [{"op": "add", "path": "/description", "value": "All orders"}],
        "PATCH",
    )[0],
}


@pytest.mark.parametrize("encoding", ENCODINGS)
async def test_every_encoding_is_read(encoding, make_catalog):
    assert (await read(make_catalog([ENCODINGS[encoding]]))).description == "All orders"


async def test_legacy_usage_is_read(make_catalog):
    bucket = {"bucket": round(NOW.timestamp() * 1000), "duration": "DAY", "resource": ORDERS}
    catalog = make_catalog([bucket | {"metrics": {"totalSqlQueries": 7}}], as_of=NOW)
    assert (await read(catalog)).usage.queries == 7


@pytest.mark.parametrize("date", [1777885200000, "1777885200000", 1777885200000.0, 1777885200])
async def test_a_date_is_read_however_an_emitter_spells_it(date, make_catalog):
    catalog = make_catalog(md.record(ORDERS, "operation", {"timestampMillis": date}))
    assert (await read(catalog)).operations[0].at == catalog.as_of == NOW


async def test_half_an_emoji_costs_only_itself(make_catalog):
    catalog = make_catalog(md.dataset(ORDERS, description="Cut \ud83d"))
    assert (await read(catalog)).description == "Cut ?"


async def test_create_keeps_and_delete_removes(make_catalog):
    catalog = make_catalog(md.dataset(ORDERS, description="kept", tags=["pii"]))
    catalog.ingest(
        [NAMED | {"changeType": "CREATE"}, *md.record(ORDERS, "globalTags", {}, "DELETE")]
    )
    assert ((orders := await read(catalog)).description, orders.tags) == ("kept", ())
    catalog.ingest(md.record(ORDERS, "datasetKey", {}, "DELETE"))
    assert not (await read(catalog)).exists
    assert (await catalog.search([Query(names=("orders",))]))[0].total == 0


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        ("text", "not a JSON object"),
        (NAMED | {"entityUrn": "urn:li:dataset:orders"}, "URN is malformed"),
        (NAMED | {"aspectName": None}, "no aspectName"),
        (NAMED | {"changeType": "MERGE"}, "not a changeType"),
        (NAMED | {"aspect": {"value": "{"}}, "aspect.value"),
        (md.record(ORDERS, "ownership", {"owners": "ana"})[0], "$.owners"),
        (md.record(ORDERS, "operation", {"timestampMillis": 10**18})[0], "timestampMillis"),
        (
            snapshot(ORDERS, DatasetProperties={"description": "x"}, Status={"removed": 3}),
            "removed",
        ),
    ],
)
async def test_an_invalid_record_is_reported_and_skipped(record, reason, make_catalog, caplog):
    catalog = make_catalog([NAMED, record, *md.dataset(RAW)])
    assert "Skipped record 2 of records-0.json" in caplog.text and reason in caplog.text
    assert (await read(catalog)).description == "All orders"
    assert (await read(catalog, RAW)).exists


def test_many_invalid_records_are_counted(make_catalog, caplog):
    make_catalog([NAMED, *range(500)])
    assert len(caplog.records) == 11 and "500 invalid records" in caplog.messages[-1]


async def test_no_depth_of_nesting_gets_in_and_breaks_reads(make_catalog):
    catalog, nested = make_catalog([NAMED]), []
    for depth in range(1100):
        nested = [nested]
        if depth % 20 == 0 or 900 < depth < 1000:
            catalog.ingest(md.record(ORDERS, "datasetProperties", {"name": "deep", "x": nested}))
            assert (await read(catalog)).name == "deep"


WHOLE = [
    *md.dataset(RAW, columns=["id"]),
    *md.dataset(ORDERS, columns=["id"], owners=[md.user_urn("ana")], tags=["pii"], modified=NOW),
    *md.lineage(ORDERS, [RAW], [(RAW, "id", "id")]),
    *md.properties(ORDERS, {"acme.quality": 0.9}),
    *md.siblings(RAW, ORDERS),
    *md.operations(ORDERS, [NOW], rows=1),
    *md.usage(ORDERS, NOW, 5),
    *md.assertion(ORDERS, "unique", [(NOW, "FAILURE")], column="id"),
    *md.incident(ORDERS, "Late", NOW),
    *md.job(md.job_urn("load"), inputs=[RAW], outputs=[ORDERS]),
    *md.runs(md.job_urn("load"), [(NOW, "FAILURE")]),
    *md.chart(md.chart_urn("sales"), inputs=[ORDERS]),
    *md.document("guide", "Guide", "Text", [ORDERS]),
    snapshot(RAW, Status={"removed": False}),
]
ODD = [None, True, -1, 10**30, 1.5, float("nan"), "", "\0", "\ud83d", "urn:li:x:(", [], [[]], {}]


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@settings(suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.integers(0, 10**6), st.sampled_from(ODD)), min_size=1, max_size=6))
async def test_whatever_gets_in_can_be_read(make_catalog, faults):
    records = deepcopy(WHOLE)
    spots = list(places(records))
    for number, value in faults:
        holder, key = spots[number % len(spots)]
        holder[key] = value
    catalog = make_catalog([*records, *md.dataset(md.dataset_urn("shop.sound"))])
    (hits,) = await catalog.search([Query()], list(Part))
    assert "sound" in [entity.name for entity in hits.entities]
    assert ORDERS in (await catalog.lineage([ORDERS], list(Direction), list(Part))).nodes
    await catalog.close()


@pytest.mark.parametrize(
    ("source", "counts"),
    [
        ("showcase-ecommerce", (67, 3, 12, 23, 0)),
        ("connectors/bootstrap_mce.json", (7, 1, 2, 2, 1)),
        ("connectors/dbt_test_events_golden.json", (16, 0, 0, 0, 25)),
        ("connectors/dbt_test_target_platform_primary_siblings_golden.json", (31, 2, 0, 0, 12)),
        ("connectors/v2_sqlite_operator.json", (2, 0, 0, 5, 0)),
        ("connectors/golden_test_cll.json", (10, 1, 2, 0, 0)),
        ("connectors/snowflake_golden.json", (13, 0, 0, 2, 0)),
    ],
)
async def test_real_connector_output_loads_whole(source, counts, shared, open_catalog, caplog):
    catalog = open_catalog(shared / "catalogs" / source)
    (hits,) = await catalog.search([Query(limit=1000)], list(Part))
    kinds = Counter(entity.kind for entity in hits.entities)
    assertions = {check.urn for entity in hits.entities for check in entity.assertions}
    found = [kinds[kind] for kind in (Kind.DATASET, Kind.DASHBOARD, Kind.CHART, Kind.JOB)]
    assert (*found, len(assertions)) == counts
    assert not caplog.records
