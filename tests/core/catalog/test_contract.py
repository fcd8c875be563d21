"""What every Catalog must do. With MYCELIUM_TEST_GMS_URL, a real DataHub too: docs/datahub.md."""

import asyncio
import os
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import pytest

from core.catalog.datahub.catalog import DataHubCatalog
from core.catalog.models import (
    OPERATIONS_KEPT,
    PROFILES_KEPT,
    RESULTS_KEPT,
    RUNS_KEPT,
    ColumnEdge,
    ColumnRef,
    Direction,
    Owner,
    Part,
    Query,
    Ref,
    WebLink,
)
from core.catalog.protocol import CatalogRefusal, WriteConflict
from core.catalog.urns import Kind, key_of
from core.catalog.writes import (
    RaiseIncident,
    SaveDocument,
    SetDescription,
    SetIncidentState,
    SetLink,
    SetNumber,
    SetTag,
)
from tests.support import metadata as m
from tests.support import quickstart
from tests.support.gms import serve_gms

LIVE_URL = os.environ.get("MYCELIUM_TEST_GMS_URL", "")
LIVE_TOKEN = os.environ.get("MYCELIUM_TEST_GMS_TOKEN", "")
INDEX_SECONDS = float(os.environ.get("MYCELIUM_TEST_INDEX_SECONDS", "10"))
NOW = datetime(2026, 9, 15, 3, tzinfo=UTC)

# Every name has `myc` in it, so that nothing on a real server is matched or overwritten.
RAW, ORDERS, GONE, UNKNOWN = (
    m.dataset_urn(f"myc.shop.myc_{name}") for name in ("raw", "orders", "gone", "unknown")
)
MODEL = m.dataset_urn("myc.shop.myc_orders", "dbt")
JOB, CHART, BOARD = m.job_urn("myc_load", "myc"), m.chart_urn("myc"), m.dashboard_urn("myc")
FLOW = key_of(JOB)[0]
ADA, TEAM = m.user_urn("myc_ada"), m.group_urn("myc_team")
TAG, NEW_TAG, TERM = "urn:li:tag:myc_gold", "urn:li:tag:myc_new", "urn:li:glossaryTerm:myc_net"
DOMAIN, PRODUCT = "urn:li:domain:myc", "urn:li:dataProduct:myc"
CONTAINER = "urn:li:container:myc"
ML_MODEL = "urn:li:mlModel:(urn:li:dataPlatform:mlflow,myc_churn,PROD)"
DOCUMENT, INCIDENT = "urn:li:document:myc-report", "urn:li:incident:myc-outage"
NESTED = "[version=2.0].[type=struct].myc_payer.[type=string].myc_city"
CREATED = (DOCUMENT, INCIDENT, NEW_TAG, "urn:li:structuredProperty:myc.heat")
AWKWARD = 'A "quoted" } { $x \\ line\nwith <b>markup</b> and 表'


def records():
    columns = [("myc_id", "INT", "The key."), "myc_total", NESTED]
    product = {"name": "Myc Orders", "assets": [{"destinationUrn": ORDERS}]}
    return [
        *m.group("myc_team", "Myc Team"),
        *m.person("myc_ada", "Myc Ada", groups=[TEAM]),
        *m.term("myc_net", "After refunds."),
        *m.record(TAG, "tagProperties", {"name": "myc_gold"}),
        *m.record(DOMAIN, "domainProperties", {"name": "Myc Sales"}),
        *m.record(CONTAINER, "containerProperties", {"name": "myc_shop"}),
        *m.record(ML_MODEL, "mlModelProperties", {"name": "myc_churn"}),
        *m.dataset(RAW, columns=["myc_cents"], description="Mycological samples, unwashed."),
        *m.dataset(GONE),
        *m.removed(GONE),
        *m.dataset(MODEL, description="One row an order."),
        *m.lineage(MODEL, [RAW, GONE], [(RAW, "myc_cents", "myc_total")]),
        *m.dataset(
            ORDERS,
            columns=columns,
            upstreams=[MODEL],
            modified=NOW,
            owners=[ADA, TEAM],
            tags=[TAG],
            terms=[TERM],
            domain=DOMAIN,
        ),
        *m.record(ORDERS, "container", {"container": CONTAINER}),
        *m.record(PRODUCT, "dataProductProperties", product),
        *m.properties(ORDERS, {"myc.sla": "Daily", "myc.score": 0.5}),
        *m.deprecated(RAW, "Use orders."),
        *m.siblings(MODEL, ORDERS),
        *m.job(JOB, outputs=[RAW]),
        *m.chart(CHART, title="Myc Chart", inputs=[ORDERS]),
        *m.dashboard(BOARD, title="Myc Board", charts=[CHART]),
    ]


@dataclass
class Site:
    catalog: object
    _ingest: object
    _lag: float = 0

    async def ingest(self, more):
        await asyncio.to_thread(self._ingest, more)
        await self.indexed()

    async def indexed(self):
        await asyncio.sleep(self._lag)

    async def one(self, urn, *parts):
        return (await self.catalog.get([urn], parts))[urn]

    async def found(self, **fields):
        [hits] = await self.catalog.search([Query(**fields)])
        assert hits.total == len(hits.entities)
        return {entity.urn for entity in hits.entities}


@pytest.fixture(params=["embedded", "stand-in", "full-schema", "real"])
def backend(request):
    if request.param == "real" and not LIVE_URL:
        pytest.skip("MYCELIUM_TEST_GMS_URL is not set")
    is_full = request.param == "full-schema"
    schema = request.getfixturevalue("shared") / "datahub/schema-v1.5.0.2.json" if is_full else None
    return request.param, schema


@pytest.fixture
async def site(backend, make_catalog):
    name, schema = backend
    async with AsyncExitStack() as stack:
        if name == "real":
            ingest = stack.enter_context(
                quickstart.loaded(LIVE_URL, LIVE_TOKEN, records(), CREATED)
            )
            real = Site(DataHubCatalog(LIVE_URL, LIVE_TOKEN), ingest, INDEX_SECONDS)
            stack.push_async_callback(real.catalog.close)
            await real.indexed()
            yield real
            return
        catalog = embedded = make_catalog(records())
        if name != "embedded":
            catalog = (
                await stack.enter_async_context(serve_gms(embedded, schema=schema))
            ).connect()
        yield Site(catalog, embedded.ingest)


async def test_the_records_can_be_loaded_into_a_real_server_and_removed(make_catalog):
    catalog = make_catalog(m.person("bystander"))

    def load_and_look(gms):
        with quickstart.loaded(gms.url, gms.token, records()):
            return catalog.aspects(ORDERS)

    async with serve_gms(catalog) as gms:
        held = await asyncio.to_thread(load_and_look, gms)
    assert held["datasetProperties"]["name"] == "myc_orders"
    assert not catalog.aspects(ORDERS)
    assert catalog.aspects(m.user_urn("bystander"))


async def test_a_card_names_what_it_refers_to(site):
    orders = await site.one(ORDERS)
    assert (orders.name, orders.platform, orders.last_modified) == ("myc_orders", "snowflake", NOW)
    assert orders.owners == (
        Owner(ADA, "Myc Ada", "myc_ada@example.com", "Technical Owner"),
        Owner(TEAM, "Myc Team", "", "Technical Owner"),
    )
    assert (orders.tags, orders.terms) == ((Ref(TAG, "myc_gold"),), (Ref(TERM, "myc_net"),))
    assert (orders.domain, orders.parent) == (Ref(DOMAIN, "Myc Sales"), Ref(CONTAINER, "myc_shop"))
    assert orders.products == (Ref(PRODUCT, "Myc Orders"),)
    assert {p.name: p.values for p in orders.properties} == {
        "myc.sla": ("Daily",),
        "myc.score": (0.5,),
    }
    assert (orders.columns, orders.upstreams, orders.unread) == ((), (), frozenset())
    raw = await site.one(RAW)
    assert (raw.deprecation, raw.last_modified, orders.deprecation) == ("Use orders.", None, None)


async def test_twins_are_read_with_the_same_parts(site):
    [twin] = (await site.one(ORDERS, Part.UPSTREAMS, Part.COLUMN_LINEAGE)).twins
    assert (twin.urn, twin.is_primary, twin.twins, twin.upstreams) == (MODEL, True, (), (RAW,))
    edge = ColumnEdge(ColumnRef(RAW, "myc_cents"), ColumnRef(MODEL, "myc_total"))
    assert twin.column_edges == (edge,)


async def test_unknown_and_malformed_urns_do_not_spoil_a_batch(site):
    kinds = ("tag", "domain", "dataProduct", "corpuser", "document", "incident", "noSuchType")
    absent = [UNKNOWN, "urn:li:dataset:(x", "", *(f"urn:li:{kind}:myc_none" for kind in kinds)]
    found = await site.catalog.get([*absent, GONE, ORDERS], list(Part))
    assert [urn for urn, entity in found.items() if not entity.exists] == absent
    assert (found[GONE].removed, found[ORDERS].removed) == (True, False)
    assert await site.catalog.get([]) == {}


async def test_a_tag_with_only_a_key_exists(site):
    await site.ingest(m.record(NEW_TAG, "tagKey", {"name": "myc_new"}))
    assert (await site.one(NEW_TAG)).exists
    assert await site.found(kinds=(Kind.TAG,), names=("MYC_NEW",)) == {NEW_TAG}


async def test_members_and_groups(site):
    found = await site.catalog.get([TEAM, FLOW, BOARD, PRODUCT, ADA], [Part.MEMBERS])
    members = {urn: [member.urn for member in entity.members] for urn, entity in found.items()}
    assert members == {TEAM: [ADA], FLOW: [JOB], BOARD: [CHART], PRODUCT: [ORDERS], ADA: []}
    assert found[ADA].groups == (Ref(TEAM, "Myc Team"),)


async def test_an_email_that_its_user_edited_is_never_reported(site):
    await site.ingest(m.record(ADA, "corpUserEditableInfo", {"email": "myc_boss@example.com"}))
    assert (await site.one(ADA)).email == "myc_ada@example.com"
    assert (await site.one(ORDERS)).owners[0].email == "myc_ada@example.com"


async def test_history_is_newest_first_and_cut_to_the_same_length(site):
    days = m.daily(NOW, 33)
    await site.ingest(
        [
            *m.operations(RAW, days, rows=7),
            *m.profiles(RAW, [(day, n) for n, day in enumerate(days)]),
            *m.assertion(RAW, "myc unique", [(day, "SUCCESS") for day in days[:12]], "myc_cents"),
            *m.assertion(RAW, "myc unique", [(NOW, "FAILURE")], "myc_cents"),
            *m.runs(JOB, [*((day, "SUCCESS") for day in days[:11]), (NOW, "FAILURE")]),
            *m.incident(RAW, "Myc late", days[0], resolved=days[1]),
        ]
    )
    found = await site.catalog.get([RAW, JOB, ORDERS], [Part.SIGNALS, Part.ALARM])
    raw, job = found[RAW], found[JOB]
    assert [operation.at for operation in raw.operations] == days[::-1][:OPERATIONS_KEPT]
    assert [profile.rows for profile in raw.profiles] == [*range(32, 32 - PROFILES_KEPT, -1)]
    [check] = raw.assertions
    assert (check.name, check.columns, len(check.results)) == (
        "myc unique",
        ("myc_cents",),
        RESULTS_KEPT,
    )
    assert (check.results[0].status, job.runs[0].status, len(job.runs)) == (
        "FAILURE",
        "FAILURE",
        RUNS_KEPT,
    )
    assert [(i.title, i.active, i.opened) for i in raw.incidents] == [("Myc late", False, days[0])]
    assert (raw.alarmed, job.alarmed, found[ORDERS].alarmed) == (True, False, False)


async def test_schema_history_is_for_the_first_urn(site):
    later = NOW + timedelta(hours=1)
    await site.ingest(m.schema(RAW, ["myc_pence", ("myc_day", "DATE")], at=later))
    changes = (await site.one(RAW, Part.SCHEMA_HISTORY)).schema_changes
    assert [(change.column, change.change) for change in changes] == [
        ("myc_cents", "REMOVE"),
        ("myc_day", "ADD"),
        ("myc_pence", "ADD"),
    ]
    second = (await site.catalog.get([ORDERS, RAW], [Part.SCHEMA_HISTORY]))[RAW]
    [hits] = await site.catalog.search([Query(names=("myc_raw",))], [Part.SCHEMA_HISTORY])
    assert (second.schema_changes, hits.entities[0].schema_changes) == ((), changes)


async def test_search_by_name(site):
    assert await site.found(names=("MYC_ORDERS",)) == {ORDERS, MODEL}
    assert await site.found(names=("myc board", "Myc Sales", "myc_load")) == {BOARD, DOMAIN, JOB}
    assert await site.found(kinds=(Kind.USER,), names=("MYC_ADA@example.com",)) == {ADA}
    assert await site.found(kinds=(Kind.DATASET,), prefixes=("myc_r",)) == {RAW}
    assert await site.found(kinds=(Kind.DATASET,), suffixes=("yc_raw",)) == {RAW}
    assert await site.found(ids=("SHOP.myc_raw",), names=("myc chart",)) == {RAW, CHART}
    assert await site.found(names=("myc_gone", "myc_order")) == set()


async def test_every_filter_must_hold(site):
    assert await site.found(names=("myc_orders",), platforms=("dbt", "kafka")) == {MODEL}
    assert await site.found(owners=(TEAM,), labels=(TERM, NEW_TAG), domains=(DOMAIN,)) == {ORDERS}
    assert await site.found(labels=(TAG,), platforms=("dbt",)) == set()
    assert await site.found(columns=("MYC_CENTS", "myc_payer.myc_city")) == {RAW, ORDERS}
    assert await site.found(columns=("myc_cent",)) == set()


async def test_full_text_is_words_and_never_syntax(site):
    for phrase in ("unwashed mycological", '"mycological* -(unwashed|~', "/mycological:unwashed"):
        assert await site.found(phrases=(phrase,)) == {RAW}
    assert await site.found(phrases=("mycological zebras", "myc_cents")) == {RAW}
    for phrase in ("*", "mycological zebras", "org.apache.myczebra", "myczebra\n\0 " * 200):
        assert await site.found(phrases=(phrase,)) == set()


async def test_each_query_has_its_own_hits_and_total(site):
    queries = [
        Query(names=("myc_orders",), limit=1),
        Query(phrases=("?",)),
        Query(ids=("myc_raw",)),
    ]
    first, second, third = await site.catalog.search(queries, [Part.SCHEMA])
    assert [(len(h.entities), h.total) for h in (first, second, third)] == [(1, 2), (0, 0), (1, 1)]
    assert [column.name for column in third.entities[0].columns] == ["myc_cents"]


async def test_lineage_is_nearest_first_without_deleted_nodes(site):
    lineage = await site.catalog.lineage([ORDERS, MODEL], list(Direction), [Part.SCHEMA])
    assert (lineage.upstream, lineage.downstream) == ((RAW, JOB), (CHART, BOARD))
    edges = {urn: node.upstreams for urn, node in lineage.nodes.items()}
    assert edges == {
        JOB: (), RAW: (JOB,), MODEL: (RAW,), ORDERS: (MODEL,), CHART: (ORDERS,), BOARD: (CHART,),
    }  # fmt: skip
    assert (lineage.omitted, lineage.unread, len(lineage.nodes[RAW].columns)) == ({}, set(), 1)


async def test_lineage_counts_what_its_limit_leaves_out(site):
    lineage = await site.catalog.lineage([JOB], [Direction.DOWNSTREAM], limit=2)
    assert (lineage.downstream, lineage.omitted) == ((RAW, MODEL), {Direction.DOWNSTREAM: 3})
    assert lineage.nodes[MODEL].twins[0].name == "myc_orders"
    nowhere = await site.catalog.lineage([UNKNOWN], list(Direction))
    assert (nowhere.nodes[UNKNOWN].exists, nowhere.upstream) == (False, ())


async def test_lineage_shows_a_new_edge_and_survives_a_cycle(site):
    await site.catalog.lineage([RAW], [Direction.UPSTREAM])
    await site.ingest(m.lineage(RAW, [ORDERS]))
    upstream = (await site.catalog.lineage([RAW], [Direction.UPSTREAM])).upstream
    assert set(upstream) == {JOB, ORDERS, MODEL}


async def test_every_type_with_a_description_can_be_described(site):
    urns = (ORDERS, BOARD, CHART, JOB, FLOW, CONTAINER, ML_MODEL, TEAM, TERM, TAG, DOMAIN, PRODUCT)
    before = await site.catalog.get(urns)
    for urn in urns:
        change = SetDescription(urn, AWKWARD, before[urn].edited_description or "")
        await site.catalog.write(change)
        await site.catalog.write(change)
    for urn, entity in (await site.catalog.get(urns)).items():
        assert (entity.description, entity.name) == (AWKWARD, before[urn].name)


async def test_a_description_is_never_written_over_someone_elses(site):
    await site.catalog.write(SetDescription(MODEL, "First.", ""))
    with pytest.raises(WriteConflict):
        await site.catalog.write(SetDescription(MODEL, "Second.", ""))
    await site.catalog.write(SetDescription(MODEL, "", "First."))
    assert (await site.one(MODEL)).description == "One row an order."


async def test_columns_are_described_by_their_stored_path_and_none_is_lost(site):
    paths = ("myc_id", "myc_total", NESTED)
    await asyncio.gather(
        *(site.catalog.write(SetDescription(ORDERS, p[-5:], "", p)) for p in paths)
    )
    columns = (await site.one(ORDERS, Part.SCHEMA)).columns
    assert [column.description for column in columns] == ["yc_id", "total", "_city"]
    assert (columns[0].ingested_description, columns[2].name) == ("The key.", "myc_payer.myc_city")


async def test_a_write_to_nothing_is_refused(site):
    for change in (
        SetDescription(UNKNOWN, "x", ""),
        SetDescription(m.dashboard_urn("myc_none"), "x", ""),
        SetDescription(ORDERS, "x", "", "myc_payer.myc_city"),
        SetDescription(INCIDENT, "x", ""),
        SetTag(UNKNOWN, TAG),
        SetIncidentState(INCIDENT, active=False),
        SaveDocument(ORDERS, "x", "x", ()),
        SetLink("not a urn", "https://example.com", "x"),
    ):
        with pytest.raises(CatalogRefusal):
            await site.catalog.write(change)
        assert change.urn == ORDERS or not (await site.one(change.urn)).exists


async def test_a_document_is_saved_once_then_rewritten_and_withdrawn(site):
    if not await site.catalog.has_documents():
        pytest.skip("this DataHub is older than 1.4")
    document = SaveDocument(DOCUMENT, "Myc report", AWKWARD, (ORDERS,))
    for change in (document, document, replace(document, text="Mycelial.", related=(ORDERS, RAW))):
        await site.catalog.write(change)
        saved = await site.one(DOCUMENT)
        assert (saved.name, saved.description, saved.related) == (
            "Myc report",
            change.text,
            change.related,
        )
    await site.indexed()
    assert [d.text for d in (await site.one(RAW, Part.DOCUMENTS)).documents] == ["Mycelial."]
    assert await site.found(kinds=(Kind.DOCUMENT,), names=("myc report",)) == {DOCUMENT}
    await site.catalog.write(replace(document, published=False))
    assert not (await site.one(DOCUMENT)).published
    assert (await site.one(ORDERS, Part.DOCUMENTS)).documents == ()
    assert await site.found(names=("myc report",)) == set()


async def test_links_tags_and_numbers_can_be_repeated_and_undone(site):
    link = SetLink(ORDERS, "https://example.com/thread", "Thread")
    tag, number = SetTag(ORDERS, NEW_TAG), SetNumber(ORDERS, "myc.heat", "Heat", 2.5)
    before = await site.one(ORDERS, Part.DOCUMENTS)
    for change in (link, tag, number) * 2:
        await site.catalog.write(change)
    after = await site.one(ORDERS, Part.DOCUMENTS)
    assert after.links == (WebLink(link.url, "Thread"),)
    assert [each.name for each in after.tags] == ["myc_gold", "myc_new"]
    added = [(p.label, p.values) for p in after.properties if p not in before.properties]
    assert added == [("Heat", (2.5,))]
    undone = (
        replace(link, present=False),
        replace(tag, present=False),
        replace(number, value=None),
    )
    for change in undone * 2:
        await site.catalog.write(change)
    assert await site.one(ORDERS, Part.DOCUMENTS) == before


async def test_raising_an_incident_again_neither_repeats_nor_reopens_it(site):
    raised = RaiseIncident(INCIDENT, ORDERS, "Myc outage", AWKWARD)
    await site.catalog.write(raised)
    incident = await site.one(INCIDENT, Part.SIGNALS)
    assert (incident.related, incident.incidents[0].active) == ((ORDERS,), True)
    await site.catalog.write(SetIncidentState(INCIDENT, active=False, message="Fixed."))
    await site.catalog.write(raised)
    await site.indexed()
    [only] = (await site.one(ORDERS, Part.SIGNALS)).incidents
    assert (only.urn, only.description, only.active) == (INCIDENT, AWKWARD, False)
