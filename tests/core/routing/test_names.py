from contextlib import AsyncExitStack
from datetime import UTC, datetime
from itertools import product
from urllib.parse import quote, unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.catalog.walking import walk
from core.domain.entities import Direction, Part
from core.domain.urns import ui_url
from core.routing.clauses import Message
from core.routing.names import is_typo, key_of, names_in
from core.routing.tokens import tokenize, urns_in
from tests.support import metadata as m
from tests.support.gms import serve_gms

NOW = datetime(2026, 1, 1, tzinfo=UTC)
ITEMS = m.dataset_urn("shop.sales.order_items")
SOURCE = m.dataset_urn("app.public.orders", "postgres")
LAKE = m.dataset_urn("lake/orders", "s3")
ORDERS = m.dataset_urn("shop.sales.orders")
SALES, LEGAL = m.dataset_urn("shop.sales.contracts"), m.dataset_urn("shop.legal.contracts")


@pytest.fixture
def shop(talk, make_catalog):
    records = [
        *m.dataset(ITEMS, columns=["order_id", "status", "region"]),
        *m.dataset(SOURCE),
        *m.dataset(LAKE, name="orders"),
        *m.job(m.job_urn("export"), inputs=[SOURCE], outputs=[LAKE]),
        *m.job(m.job_urn("load"), inputs=[LAKE], outputs=[ORDERS]),
        *m.dataset(ORDERS),
        *m.usage(ORDERS, NOW, 900),
        *m.dataset(m.dataset_urn("shop.sales.orders", env="DEV")),
        *m.dataset(SALES),
        *m.dataset(LEGAL, owners=[m.group_urn("risk")]),
        *m.group("risk", "Risk Office"),
        *m.dataset(m.dataset_urn("shop.sales.regions")),
        *m.dataset(m.dataset_urn("shop.sales.products")),
        *m.dataset(m.dataset_urn("shop.sales.tests")),
        *m.dashboard(m.dashboard_urn("7"), title="Weekly Margin & Returns"),
    ]
    return talk(make_catalog(records, NOW))


async def test_every_spelling_finds_the_same_table(shop):
    for typed in [
        "ORDER_ITEMS",
        "Order Items",
        "order-items",
        "`order_items`",
        "“order items”",
        "*order_items*",
        "_order_items_",
        "sales.order_items",
        "shop.order_items",
        '"SHOP"."SALES"."ORDER_ITEMS"',
        "<http://shop.sales.order_items|shop.sales.order_items>",
        "the order_items table in Snowflake",
        ITEMS,
        f"`{ITEMS}`",
        ui_url("https://datahub.example.com", ITEMS) + "/Schema?is_lineage_mode=false",
    ]:
        assert await shop.say(f"who owns {typed}?") == "owner snowflake:shop.sales.order_items", (
            typed
        )
        assert not shop.read.notes, typed


async def test_a_correction_is_declared(shop):
    for typed in ["ordr_items", "order_itmes", "order item", "oder items"]:
        assert await shop.say(f"who owns {typed}") == "owner snowflake:shop.sales.order_items"
        assert f"I read {typed} as order_items." in shop.text


async def test_another_name_is_never_answered_as_this_one(shop):
    for typed in [
        "orders_v2",
        "orders v2",
        "orders_x",
        "orders backup",
        "hr.orders",
        "orders in bq",
        "orders in qa",
        "orders in the payroll schema",
        "orders version 3",
    ]:
        assert await shop.say(f"who owns {typed}") == "not_found", typed
        assert "Did you mean:" in shop.text and "shop.sales.orders" in shop.text, typed


async def test_copies_are_answered_for_the_most_used_in_prod(shop):
    await shop.say("who owns orders")
    assert shop.request.asset == ORDERS
    assert set(shop.request.copies) == {SOURCE, LAKE}


async def test_a_qualifier_decides(talk, shop):
    for typed, urn in [
        ("postgres orders", SOURCE),
        ("orders on S3", LAKE),
        ("orders in dev", ORDERS.replace("PROD", "DEV")),
        ("legal contracts", LEGAL),
        ("contracts in the sales schema", SALES),
        ("the risk office's contracts", LEGAL),
    ]:
        chat = talk(shop.assistant.catalog)
        await chat.say(f"who owns {typed}")
        assert chat.request.asset == urn, typed


async def test_unrelated_namesakes_get_a_question(shop):
    assert await shop.say("who owns contracts") == "clarify"
    assert "shop.legal.contracts" in shop.text and "shop.sales.contracts" in shop.text


async def test_everyday_words_are_names_only_where_a_name_stands(shop):
    assert await shop.say("who owns products") == "owner snowflake:shop.sales.products"
    assert await shop.say("any failing tests on orders") == "health snowflake:shop.sales.orders"
    items = "snowflake:shop.sales.order_items"
    assert await shop.say("what's the status of order_items") == f"health {items}"
    assert await shop.say("what does status mean in order_items") == f"column {items}#status"
    assert await shop.say("what does region mean in order_items") == f"column {items}#region"


async def test_a_dashboard_by_its_title_or_part_of_it(shop):
    assert await shop.say("who owns weekly margin and returns") == "owner looker:7"
    assert await shop.say("who owns the margin dashboard") == "owner looker:7"
    assert "Weekly Margin & Returns" in shop.text


async def test_a_qualifier_finds_one_among_more_namesakes_than_a_search_returns(talk, make_catalog):
    tables = [m.dataset_urn(f"tenant{number}.mart.ledger") for number in range(80)]
    other = m.dataset_urn("zeta.zoo.ledger", "trino")
    chat = talk(make_catalog(r for urn in [*tables, other] for r in m.dataset(urn)))
    assert await chat.say("who owns ledger") == "clarify"
    assert await chat.say("who owns tenant79.mart.ledger") == "owner snowflake:tenant79.mart.ledger"
    assert chat.answer.cost.catalog_requests == 2  # the second looks for someone to ask
    assert await chat.say("who owns ledger in trino") == "owner trino:zeta.zoo.ledger"
    assert await chat.say("who owns ledger in zoo") == "owner trino:zeta.zoo.ledger"


@pytest.mark.parametrize(
    ("typed", "title"),
    [("dim_sales", "fct_sales"), ("sales_eu", "sales_us"), ("sales_2023", "sales_2024")],
)
def test_a_different_name_is_no_typo(typed, title):
    assert not is_typo(typed, title)


REAL = {  # as typed: platform, id, column
    "tolls (eu)": ("mssql", "road.dbo.tolls %28eu%29", ""),
    "road.dbo.tolls (eu)": ("mssql", "road.dbo.tolls %28eu%29", ""),
    "tolls [draft] copy": ("mssql", "road.dbo.tolls [draft] copy", ""),
    "tolls (mssql)": ("mssql", "road.dbo.tolls", ""),
    "pings_20250704": ("bigquery", "p-1.app.pings", ""),
    "p-1:app.pings$20250704": ("bigquery", "p-1.app.pings", ""),
    "app.pings_*": ("bigquery", "p-1.app.pings", ""),
    "app.pings_20250704.geo.city": ("bigquery", "p-1.app.pings", "geo.city"),
    "pings.geo.city": ("bigquery", "p-1.app.pings", "geo.city"),
    "app.Zones": ("bigquery", "p-1.app.Zones", ""),
    "zones": ("bigquery", "p-1.app.zones", ""),
    "DB.HR.STAFF": ("snowflake", "db.hr.staff", ""),
    "s3a://my.bin/in/scans/y=2025/m=07/0.orc": ("s3", "my.bin/in/scans", ""),
    "my.bin/out/scans/y=2025": ("s3", "my.bin/out/scans", ""),
    "gs://my.bin/in/scans/": ("gcs", "my.bin/in/scans", ""),
    "gate.opened.v3.car.plate": ("kafka", "gate.opened.v3", "car.plate"),
    "dim_lanes version 2": ("snowflake", "db.mart.dim_lanes_v2", ""),
    "version 1 of mart.dim_lanes": ("snowflake", "db.mart.dim_lanes_v1", ""),
    "किताब_सूची": ("mysql", "db.किताब_सूची", ""),
    "कातिब_सूची": ("mysql", "db.कातिब_सूची", ""),
    "ที่อยู่": ("mysql", "db.ที่อยู่", ""),
}
LONG = m.dataset_urn("db.stg.base__gate__eu__west__car_park_entries")


@pytest.fixture(params=["embedded", "datahub"])
async def backend(request, make_catalog):
    async with AsyncExitStack() as stack:

        async def open_(records):
            embedded = make_catalog(records, NOW)
            if request.param == "embedded":
                return embedded
            return (await stack.enter_async_context(serve_gms(embedded))).connect()

        yield open_


async def test_names_as_platforms_have_them(talk, backend):
    records = [*m.dataset(m.dataset_urn("DB.HR.STAFF")), *m.dataset(LONG, columns=["at"])]
    for platform, id_, _ in set(REAL.values()):
        name = id_ if platform == "kafka" else unquote(id_).replace("/", ".").rpartition(".")[2]
        urn, columns = m.dataset_urn(id_, platform), ["geo.city", "car.plate"]
        records += m.dataset(urn, name=name, columns=columns, owners=[m.user_urn("kim")])
    for flow, task in product(["east", "west"], ["cars.copy", "vans.copy"]):
        records += m.job(m.job_urn(task, flow))
    catalog = await backend(records)
    for typed, (platform, id_, column) in REAL.items():
        chat = talk(catalog)
        assert await chat.say(f"describe {typed}?") not in ("clarify", "not_found"), typed
        expected = (m.dataset_urn(id_, platform), column, ())
        assert (chat.request.asset, chat.request.column, chat.read.notes) == expected, typed
    assert await talk(catalog).say("who owns ZONES") == "clarify"
    for typed in ["s3://my.bin/old/scans/y=2025", "staff_20250704"]:
        assert await talk(catalog).say(f"who owns {typed}") == "not_found"
    await chat.say("who owns tolls (asia)")
    assert chat.read.notes
    for alert, urn, column in [
        ("<TaskInstance: west.vans.copy manual__1 [failed]>", m.job_urn("vans.copy", "west"), ""),
        ("DAG: east\nTask: cars.copy", m.job_urn("cars.copy", "east"), ""),
        ("not_null_base__gate__eu__west__car_park_entries_at failed", LONG, "at"),
        ("Error in model.road.dim_lanes.v2", m.dataset_urn("db.mart.dim_lanes_v2"), ""),
    ]:
        chat = talk(catalog)
        assert await chat.say(alert=alert) != "clarify", alert
        assert (chat.request.asset, chat.request.column) == (urn, column)
    assert await talk(catalog).say(alert="Table: finance.dim_lanes_v2 failed") == "clarify"


async def test_column_lineage_needs_no_table_lineage_and_covers_structs(backend):
    top, middle, end = (m.dataset_urn(f"db.geo.{name}") for name in ("sites", "towns", "maps"))
    catalog = await backend(
        [
            *(record for urn in (top, middle, end) for record in m.dataset(urn)),
            *m.lineage(middle, [], [(top, "place.town", "town"), (top, "placed", "day")]),
            *m.lineage(end, [middle], [(middle, "town", "label")]),
        ]
    )
    for start, column, way, reached in [
        (top, "place", Direction.DOWNSTREAM, ["town", "label"]),
        (top, "place.street", Direction.DOWNSTREAM, []),
        (end, "label", Direction.UPSTREAM, ["town", "place.town"]),
    ]:
        flow = await walk(catalog, [start], [way], [Part.COLUMN_LINEAGE])
        assert [ref.name for ref in flow.column_reach(start, column, way)] == reached
        assert len(flow.reach(start, way)) == 2


IDENTIFIERS = st.from_regex(r"[a-z]{3,8}(_[a-z]{2,8}){1,3}", fullmatch=True)
SCRAPS = st.sampled_from(
    [*"`'\"“”<>|()._-:,?&\n ", "urn:li:dataset:(", "https://", "%3A", "who owns ", "nya", "'s"]
)
NOISE = st.lists(SCRAPS | st.text(max_size=6), max_size=30).map("".join)


@given(IDENTIFIERS, st.sampled_from(["{}", "`{}`", "“{}”", "*{}*", "'{}'", "({})", "{}'s"]))
def test_an_identifier_survives_its_wrapping(name, wrapping):
    names = names_in(tokenize(f"who owns {wrapping.format(name.upper())}?"))
    assert names[0].key == key_of(name)


@given(IDENTIFIERS, st.integers(0, 999))
def test_a_suffix_is_never_a_typo(name, number):
    assert not is_typo(f"{name}_v{number}", name)
    assert not is_typo(f"{name}_x", name)


@given(IDENTIFIERS, st.sampled_from(["{}", "see {}.", "<{}|here>", "({})"]))
def test_a_urn_survives_a_link(name, wrapping):
    urn = m.dataset_urn(f"db.{name}")
    assert urns_in(wrapping.format(f"https://x.example/dataset/{quote(urn, safe='')}")) == [urn]


@given(NOISE)
def test_any_text_is_read_within_bounds(noise):
    tokens = tokenize(noise * 40)
    message = Message(tokens, names_in(tokens))
    assert len(tokens) <= 241 and len(message.names) <= 48 and len(message.clauses) <= 8


async def test_odd_text_gets_an_answer(shop):
    for text in ["\x00", "\ud800", "`" * 999, "urn:li:dataset:(" * 2000, "a." * 19_000, "?", "_ _"]:
        assert await shop.say(text) in ("help", "not_found", "clarify")
    assert await shop.say("log line\n" * 4000 + "who owns orders?") == (
        "owner snowflake:shop.sales.orders"
    )
