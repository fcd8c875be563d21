import asyncio
from dataclasses import replace

from core.domain.entities import (
    OPERATIONS_KEPT,
    PROFILES_KEPT,
    RESULTS_KEPT,
    RUNS_KEPT,
    ColumnEdge,
    ColumnRef,
    Direction,
    ForeignKey,
    Owner,
    Part,
    Query,
    Ref,
)
from core.domain.urns import Kind
from tests.support import metadata as m
from tests.support import quickstart
from tests.support.contract import (
    ADA,
    BOARD,
    CHART,
    CONTAINER,
    DOMAIN,
    FLOW,
    GONE,
    JOB,
    MODEL,
    NEW_TAG,
    NOW,
    ORDERS,
    PRODUCT,
    RAW,
    TAG,
    TEAM,
    TERM,
    UNKNOWN,
    records,
)
from tests.support.gms import serve_gms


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
    assert tuple(replace(owner, role_urn="") for owner in orders.owners) == (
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
    found = await site.catalog.get([RAW, JOB, ORDERS], [Part.SIGNALS])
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


async def test_checks_are_definitions_without_results(site):
    await site.ingest(m.assertion(MODEL, "myc unique", [(NOW, "FAILURE")], "myc_id"))
    [hits] = await site.catalog.search([Query(ids=("shop.myc_orders",))], [Part.CHECKS])
    checks = {e.urn: [(c.name, c.columns, c.results) for c in e.assertions] for e in hits.entities}
    assert checks == {MODEL: [("myc unique", ("myc_id",), ())], ORDERS: []}


async def test_a_search_finds_what_last_failed(site):
    before, mine = m.daily(NOW, 2)[0], {"prefixes": ("myc",), "failing": True}
    await site.ingest(
        [
            *m.assertion(RAW, "myc mended", [(before, "FAILURE"), (NOW, "SUCCESS")]),
            *m.runs(JOB, [(before, "FAILURE"), (NOW, "SUCCESS")]),
            *m.incident(CHART, "Myc over", before, resolved=NOW),
        ]
    )
    assert await site.found(**mine) == set()
    await site.ingest(
        [
            *m.assertion(ORDERS, "myc broken", [(before, "SUCCESS"), (NOW, "FAILURE")]),
            *m.runs(MODEL, [(before, "SUCCESS"), (NOW, "FAILURE")]),
            *m.incident(BOARD, "Myc blank", NOW),
        ]
    )
    assert await site.found(**mine) == {ORDERS, MODEL, BOARD}
    assert await site.found(owners=(ADA,), failing=True) == {ORDERS}
    assert await site.found(kinds=(Kind.DASHBOARD,), failing=True) >= {BOARD}


async def test_filters_on_what_is_lacking_deprecated_or_materialized(site):
    properties = {"name": "myc_orders", "customProperties": {"materialization": "incremental"}}
    await site.ingest(m.record(MODEL, "datasetProperties", properties))
    await site.ingest(m.record(ORDERS, "editableDatasetProperties", {"description": "Edited."}))
    mine = {"kinds": (Kind.DATASET,), "prefixes": ("myc_",)}
    assert await site.found(**mine, deprecated=True) == {RAW}
    assert await site.found(**mine, materializations=("incremental", "view")) == {MODEL}
    assert await site.found(**mine, lacking=frozenset({"owner"})) == {RAW, MODEL}
    assert await site.found(**mine, lacking=frozenset({"owner", "description"})) == {MODEL}


async def test_a_schema_has_its_foreign_keys_and_dbt_does_not_know_what_is_nullable(site):
    [schema] = m.schema(ORDERS, ["myc_id"])
    schema["aspect"]["json"]["foreignKeys"] = [
        {
            "name": "myc_fk",
            "sourceFields": [m.field_urn(ORDERS, "myc_id")],
            "foreignDataset": RAW,
            "foreignFields": [m.field_urn(RAW, "myc_cents")],
        }
    ]
    await site.ingest([schema, *m.schema(MODEL, ["myc_id"])])
    orders = await site.one(ORDERS, Part.SCHEMA)
    assert orders.foreign_keys == (ForeignKey(("myc_id",), RAW, ("myc_cents",)),)
    assert (orders.columns[0].nullable, orders.twins[0].columns[0].nullable) == (False, None)
