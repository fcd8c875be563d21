from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core.domain.clock import to_millis
from core.domain.entities import (
    OPERATIONS_KEPT,
    RUNS_KEPT,
    ColumnEdge,
    ColumnRef,
    Direction,
    Owner,
    Part,
    Profile,
    Query,
    SchemaChange,
    Usage,
)
from core.domain.urns import Kind
from tests.support import metadata as md

NOW, DAY = datetime(2026, 5, 4, 9, tzinfo=UTC), timedelta(days=1)
RAW, ORDERS = md.dataset_urn("shop.raw.orders", "postgres"), md.dataset_urn("shop.mart.orders")
MODEL, GONE = md.dataset_urn("shop.mart.orders", "dbt"), md.dataset_urn("shop.old.orders")
LINES, JOB, BOARD = (
    md.dataset_urn("shop.mart.order_lines"),
    md.job_urn("load"),
    md.dashboard_urn("7"),
)
ANA, CHART = md.user_urn("ana"), md.chart_urn("sales")
SHOP = [
    *md.person("ana", "Ana Silva"),
    *md.dataset(RAW, columns=["id"]),
    *md.dataset(GONE),
    *md.removed(GONE),
    *md.job(JOB, inputs=[RAW], outputs=[ORDERS]),
    *md.dataset(ORDERS, description="Paid purchases", columns=["id", "Net_Total"], owners=[ANA]),
    *md.labelled(ORDERS, tags=["gold"], domain="sales"),
    *md.lineage(ORDERS, [GONE, md.dataset_urn("never.ingested")]),
    *md.usage(ORDERS, NOW, 90),
    *md.dataset(LINES, columns=["id"], upstreams=[ORDERS]),
    *md.record(
        LINES,
        "editableSchemaMetadata",
        {
            "editableSchemaFieldInfo": [
                {"fieldPath": "id", "globalTags": {"tags": [{"tag": "urn:li:tag:gold"}]}}
            ]
        },
    ),
    *md.chart(CHART, inputs=[LINES]),
    *md.dashboard(BOARD, title="Café Sales", charts=[CHART]),
    *md.document("draft", "Orders", "Paid purchases", [ORDERS], published=False),
]


@pytest.fixture
def shop(make_catalog):
    return make_catalog(SHOP, as_of=NOW)


async def read(catalog, urn=ORDERS, parts=tuple(Part)):
    return (await catalog.get([urn], parts))[urn]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        (Query(names=("ORDERS",)), {ORDERS, RAW}),
        (Query(names=("CAFÉ SALES", "Ana@example.com")), {BOARD, ANA}),
        (Query(names=("orders", "sales"), kinds=(Kind.CHART,)), {CHART}),
        (Query(prefixes=("order_",)), {LINES}),
        (Query(suffixes=("LINES",), names=("load",)), {LINES, JOB}),
        (Query(ids=("MART.orders",)), {ORDERS}),
        (Query(phrases=("purchase paid",)), {ORDERS}),
        (Query(phrases=("paid nonsense", "cafe")), {BOARD}),
        (Query(phrases=("net_total",)), {ORDERS}),
        (Query(phrases=("?!",)), set()),
        (Query(names=("orders",), platforms=("Postgres",)), {RAW}),
        (Query(names=("orders",), owners=(ANA,)), {ORDERS}),
        (Query(labels=("urn:li:tag:gold",)), {ORDERS, LINES}),
        (Query(labels=("urn:li:tag:gold",), domains=("urn:li:domain:sales",)), {ORDERS}),
        (Query(columns=("net_total", "absent")), {ORDERS}),
        (Query(columns=("total",)), set()),
        (Query(prefixes=("%", "_")), set()),
    ],
)
async def test_search(shop, query, found):
    (hits,) = await shop.search([query])
    assert ({entity.urn for entity in hits.entities}, hits.total) == (found, len(found))


async def test_a_limit_keeps_the_most_used_and_gives_the_total(shop):
    (hits,) = await shop.search([Query(names=("orders",), limit=1)])
    assert ([entity.urn for entity in hits.entities], hits.total) == ([ORDERS], 2)


async def test_a_crowd_hides_neither_the_fullest_name_nor_a_word_in_a_name(make_catalog):
    crowd = [md.dataset_urn(f"db{number}.mart.orders") for number in range(1100)]
    refunds = md.dataset_urn("zoo.mart.refunds")
    records = [record for urn in crowd for record in md.dataset(urn, description="No refunds")]
    named, worded = await make_catalog(records + md.dataset(refunds)).search(
        [
            Query(ids=("mart.orders", "db999.mart.orders"), limit=3),
            Query(phrases=("refund",), limit=3),
        ]
    )
    assert (named.entities[0].urn, named.total) == (crowd[999], 1100)
    assert (worded.entities[0].urn, len(worded.entities), worded.total) == (refunds, 3, 1101)


@settings(suppress_health_check=list(HealthCheck))
@given(st.text() | st.sampled_from(['" OR paid', "NOT", "text:*", "'--", "\ud83d", "orders\0x"]))
async def test_any_text_stays_text(shop, text):
    text = f"{text} zzz"
    queries = [Query(phrases=(text,)), Query(names=(text,), ids=(text,)), Query(columns=(text,))]
    assert [hits.total for hits in await shop.search(queries)] == [0, 0, 0]
    assert not (await read(shop, text)).exists


async def test_a_card_holds_no_part_that_was_not_asked_for(shop):
    orders = await read(shop, parts=())
    role = "Technical Owner", "urn:li:ownershipType:__system__technical_owner"
    assert orders.owners == (Owner(ANA, "Ana Silva", "ana@example.com", *role),)
    assert (orders.platform, orders.domain.name) == ("snowflake", "sales")
    assert orders.columns == orders.upstreams == ()
    assert (await read(shop, GONE)).removed


async def test_an_email_that_its_owner_typed_is_never_used(shop):
    shop.ingest(md.record(ANA, "corpUserEditableInfo", {"email": "boss@example.com"}))
    assert (await read(shop)).owners[0].email == "ana@example.com"


async def test_lineage_is_nearest_first_through_jobs_and_without_ghosts(shop):
    walk = await shop.lineage([ORDERS], list(Direction))
    assert (walk.upstream, walk.downstream) == ((JOB, RAW), (LINES, CHART, BOARD))
    assert walk.nodes[CHART].upstreams == (LINES,) and not walk.omitted
    walk = await shop.lineage([ORDERS], [Direction.DOWNSTREAM], limit=1)
    assert (set(walk.nodes), walk.omitted) == ({ORDERS, LINES}, {Direction.DOWNSTREAM: 2})
    shop.ingest(md.lineage(RAW, [LINES, RAW]))
    assert (await shop.lineage([ORDERS], [Direction.UPSTREAM])).upstream == (JOB, RAW, LINES)


async def test_a_dbt_model_and_its_table_are_paired_as_the_server_would(shop):
    shop.ingest(md.dataset(MODEL, columns=["id"]) + md.lineage(LINES, [MODEL]))
    assert (await read(shop, LINES)).twins == ()
    shop.ingest(md.lineage(ORDERS, [MODEL]))
    (twin,) = (await read(shop)).twins
    assert (twin.urn, twin.is_primary, len(twin.columns), twin.twins) == (MODEL, True, 1, ())


async def test_signals_are_newest_first_and_bounded(shop):
    partition = {"timestampMillis": to_millis(NOW), "partitionSpec": {"partition": "20260504"}}
    shop.ingest(
        md.operations(ORDERS, md.daily(NOW, 40))
        + md.profiles(ORDERS, [(NOW - DAY, 500)])
        + md.record(ORDERS, "datasetProfile", partition)
        + md.runs(JOB, [*((at, "SUCCESS") for at in md.daily(NOW - DAY, 12)), (NOW, "STARTED")])
        + md.usage(ORDERS, NOW - DAY, 10, users=4)
        + md.usage(ORDERS, NOW - 31 * DAY, 1000)
    )
    orders, job = await read(shop), await read(shop, JOB)
    assert [each.at for each in orders.operations] == md.daily(NOW, OPERATIONS_KEPT)[::-1]
    assert (orders.profiles, orders.usage) == ((Profile(NOW - DAY, 500),), Usage(100, 4))
    assert [run.status for run in job.runs] == ["STARTED"] + ["SUCCESS"] * (RUNS_KEPT - 1)


async def test_the_alarm_follows_the_latest_result_and_open_incidents(shop):
    for records, alarmed in [
        (md.assertion(ORDERS, "unique", [(NOW - DAY, "FAILURE")], column="id"), True),
        (md.assertion(ORDERS, "unique", [(NOW, "SUCCESS")], column="id"), False),
        (md.incident(ORDERS, "Late", NOW), True),
        (md.incident(ORDERS, "Late", NOW, resolved=NOW), False),
    ]:
        shop.ingest(records)
        assert (await shop.search([Query(failing=True)]))[0].total == alarmed
    (check,) = (await read(shop)).assertions
    assert (check.columns, [r.status for r in check.results]) == (("id",), ["SUCCESS", "FAILURE"])


async def test_columns_have_lineage_propagated_text_and_history(shop):
    propagated = {"documentations": [{"documentation": "From upstream"}]}
    shop.ingest(
        md.lineage(ORDERS, [RAW], [(RAW, "f%28x%29", "[version=2.0].[type=long].id")])
        + md.record(md.field_urn(ORDERS, "id"), "documentation", propagated)
        + md.schema(ORDERS, [("id", "BIGINT"), "gross"], at=NOW)
    )
    orders = await read(shop)
    assert orders.column_edges == (ColumnEdge(ColumnRef(RAW, "f(x)"), ColumnRef(ORDERS, "id")),)
    assert orders.columns[0].description == "From upstream"
    assert set(orders.schema_changes) == {
        SchemaChange(NOW, "Net_Total", "VARCHAR", None),
        SchemaChange(NOW, "gross", None, "VARCHAR"),
        SchemaChange(NOW, "id", "VARCHAR", "BIGINT"),
    }


async def test_members(shop):
    flow, team = (await read(shop, JOB)).parent.urn, md.group_urn("data")
    product = "urn:li:dataProduct:sales"
    offered = {"name": "Sales", "assets": [{"destinationUrn": ORDERS}]}
    shop.ingest(
        md.group("data")
        + md.person("bo", groups=[team])
        + md.record(product, "dataProductProperties", offered)
    )
    holders = await shop.get([flow, team, BOARD, product], [Part.MEMBERS])
    members = [[member.name for member in holder.members] for holder in holders.values()]
    assert members == [["load"], ["Bo"], ["sales"], ["orders"]]
    assert [each.name for each in (await read(shop)).products] == ["Sales"]
