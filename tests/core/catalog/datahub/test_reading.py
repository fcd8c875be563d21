from dataclasses import replace
from itertools import chain

import graphql
import pytest

from core.catalog.protocol import CatalogError, CatalogRefusal
from core.domain.entities import VERSIONS_KEPT, Direction, Part, Query, Usage
from core.domain.urns import Kind, kind_of
from tests.support import metadata as m
from tests.support.gms import serve_gms

RAW, ORDERS, REVENUE = (m.dataset_urn(f"shop.{name}") for name in ("raw", "orders", "revenue"))
MODEL, BOARD = m.dataset_urn("shop.orders", "dbt"), m.dashboard_urn("sales")
BOTH = list(Direction)
SHARED_CATALOGUES = [
    "catalogs/showcase-ecommerce",
    "cases/incidents/catalog.json",
    "catalogs/connectors",
]


def without_cloud_extras(storage, entity):
    has_usage = storage.series(entity.urn, f"{entity.kind}UsageStatistics")
    return replace(
        entity,
        usage=entity.usage if has_usage else None,
        profiles=tuple(profile for profile in entity.profiles if profile.at),
        twins=tuple(without_cloud_extras(storage, twin) for twin in entity.twins),
    )


def without_usage(entity):
    return replace(entity, usage=None, twins=tuple(map(without_usage, entity.twins)))


@pytest.mark.parametrize("source", ["sample", *SHARED_CATALOGUES])
@pytest.mark.parametrize("is_vast", [False, True])
async def test_whole_entities_are_equal_on_both_backends(open_catalog, request, source, is_vast):
    catalog = open_catalog(
        source if source == "sample" else request.getfixturevalue("shared") / source
    )
    async with serve_gms(catalog) as gms:
        gms.is_vast = is_vast
        urns = sorted(urn for urn in gms.stored.urns if kind_of(urn) is not Kind.OTHER)
        found = await gms.connect(deadline=120).get(urns, list(Part))
        assert len(urns) > 50
        # On a vast server, usage is read for only a few assets at a time.
        comparable = without_usage if is_vast else lambda entity: entity
        for urn, expected in (await catalog.get(urns, list(Part))).items():
            assert comparable(found[urn]) == comparable(without_cloud_extras(gms.storage, expected))


@pytest.mark.parametrize("is_cloud", [False, True])
async def test_clouds_own_figures_are_used_where_they_are_served(gms, live, embedded, is_cloud):
    embedded.ingest(m.record(RAW, "usageFeatures", {"queryCountLast30Days": 9}))
    gms.is_cloud = is_cloud
    assert (await live.get([RAW]))[RAW].usage == (Usage(9) if is_cloud else None)


async def test_stored_aspects_cost_no_index_call_and_values_travel_as_variables(gms, live):
    await live.get([ORDERS, BOARD])
    await live.search([Query(names=("orders",)), Query(ids=("shop.raw",))])
    assert not any("shop" in r.body["query"] for r in gms.requests if r.path == "/api/graphql")
    gms.requests.clear()
    parts = [Part.SCHEMA, Part.SQL, Part.HISTORY, Part.COLUMN_LINEAGE]
    assert (await live.get([RAW, ORDERS, REVENUE, BOARD], parts))[ORDERS].columns
    assert (gms.calls, gms.queries > 0) == (0, True)


@pytest.mark.parametrize(
    ("field", "parts"),
    [
        ("ownership", {Part.CARD}),
        ("siblings", {Part.CARD}),
        ("schemaMetadata", {Part.SCHEMA}),
        ("upstreamLineage", {Part.COLUMN_LINEAGE, Part.UPSTREAMS}),
        ("operations", {Part.SIGNALS, Part.CHECKS}),
        ("datasetProfiles", {Part.SIGNALS, Part.CHECKS}),
        ("relationships", {Part.SIGNALS, Part.CHECKS, Part.DOCUMENTS}),
    ],
)
async def test_a_failure_marks_only_its_parts_as_unread(gms, live, field, parts):
    gms.is_vast = True
    gms.break_field(field, ORDERS)
    orders = (await live.get([ORDERS], list(Part)))[ORDERS]
    assert (orders.exists, orders.name, orders.unread) == (True, "orders", parts)
    assert bool(orders.columns) == (Part.SCHEMA not in parts)


async def test_a_listing_that_fails_is_replaced_by_a_call_for_each(gms, live, embedded):
    for listing in ("operation", "Asserts"):
        gms.break_field(listing, code=403)
    asked = [RAW, ORDERS, m.dataset_urn("shop.revenue")], [Part.SIGNALS]
    assert await live.get(*asked) == await embedded.get(*asked)


async def test_products_too_many_to_keep_are_found_by_their_edges(live, embedded, monkeypatch):
    monkeypatch.setattr("core.catalog.datahub.products._MOST", 0)
    product = {"name": "Sales", "assets": [{"destinationUrn": ORDERS}]}
    embedded.ingest(m.record("urn:li:dataProduct:sales", "dataProductProperties", product))
    assert [ref.name for ref in (await live.get([ORDERS]))[ORDERS].products] == ["Sales"]


@pytest.mark.parametrize("version", ["1.5.0", "1.5.0.1", "1.5.0.7", "1.6.0"])
async def test_edges_are_filtered_only_where_the_server_can(embedded, version):
    others = [m.dataset_urn(f"shop.other_{n}") for n in range(2)]
    embedded.ingest([*m.assertion(RAW, "not_null_id", []), *chain(*map(m.dataset, others))])
    async with serve_gms(embedded, version=version) as gms:
        asked = [RAW, ORDERS, *others], [Part.CHECKS]
        assert await gms.connect().get(*asked) == await embedded.get(*asked)
    routes = {request.path.rpartition("/")[2] for request in gms.requests}
    assert routes & {"scroll", "Asserts"} == {"scroll" if version == "1.6.0" else "Asserts"}


@pytest.mark.parametrize("field", ["customOperationType", "fieldProfiles", "privileges"])
async def test_a_field_that_the_server_lacks_costs_that_fact_alone(gms, live, field):
    older = graphql.print_schema(gms.schema).replace(f"  {field}:", "  renamed:")
    gms.schema, gms.is_vast = graphql.build_schema(older), True
    orders = (await live.get([ORDERS], [Part.SIGNALS]))[ORDERS]
    assert (len(orders.operations), orders.unread) == (1, set())


async def test_history_ends_at_the_versions_that_datahub_keeps(live, embedded):
    for number in range(VERSIONS_KEPT + 3):
        embedded.ingest(m.schema(RAW, [("id", f"CHAR({number})")]))
    found = await live.get([RAW], [Part.HISTORY])
    assert found == await embedded.get([RAW], [Part.HISTORY])
    assert len(found[RAW].schema_changes) == VERSIONS_KEPT - 1


async def test_a_hidden_asset_is_unread_and_spoils_no_batch(gms, live):
    gms.restricted.add(RAW)
    found = await live.get([ORDERS, RAW], [Part.HISTORY, Part.SCHEMA])
    assert (found[ORDERS].unread, len(found[ORDERS].columns)) == (set(), 2)
    assert (found[RAW].exists, found[RAW].unread) == (True, {Part.CARD, Part.HISTORY, Part.SCHEMA})
    [hits] = await live.search([Query(names=("raw",))])
    assert [(hit.urn, hit.unread) for hit in hits.entities] == [(RAW, {Part.CARD})]


async def test_signals_that_the_token_may_not_see_are_unread_rather_than_empty(gms, live):
    gms.is_vast = True
    gms.view_privileges.remove("VIEW_DATASET_OPERATIONS")
    assert (await live.get([ORDERS], [Part.SIGNALS]))[ORDERS].unread == {Part.SIGNALS}


@pytest.mark.parametrize(("code", "error"), [(500, CatalogError), (403, CatalogRefusal)])
async def test_a_failed_search_is_never_no_hits(gms, live, code, error):
    gms.break_field("scrollAcrossEntities", code=code)
    with pytest.raises(error, match="Failed to retrieve") as raised:
        await live.search([Query(names=("orders",))])
    assert isinstance(raised.value, CatalogRefusal) == (code == 403)


async def test_a_failed_walk_is_unread(gms, live):
    gms.break_field("searchAcrossLineage")
    lineage = await live.lineage([ORDERS], BOTH)
    assert (lineage.unread, lineage.nodes[ORDERS].name) == ({Direction.DOWNSTREAM}, "orders")


async def test_a_restricted_node_leaves_its_direction_unread(gms, live):
    gms.restricted.add(RAW)
    lineage = await live.lineage([ORDERS], BOTH)
    assert (lineage.upstream, lineage.unread) == ((MODEL, RAW), {Direction.UPSTREAM})


async def test_what_was_deleted_is_hidden_while_the_index_still_has_it(gms, live, embedded):
    gms.freeze_index()
    embedded.ingest(m.removed(REVENUE))
    [hits] = await live.search([Query(names=("revenue",))])
    assert (hits.entities, hits.total) == ((), 0)
    assert REVENUE not in (await live.lineage([ORDERS], BOTH)).nodes


@pytest.fixture
def wide(embedded):
    """230 tables read shop.raw, and their names put them in the middle of any listing."""
    urns = [m.dataset_urn(f"shop.part{n:03}") for n in range(230)]
    embedded.ingest(record for urn in urns for record in m.dataset(urn, upstreams=[RAW]))


async def test_long_results_are_whole(wide, gms, live, embedded):
    queries = [Query(prefixes=("part",), limit=220)]
    assert await live.search(queries) == await embedded.search(queries)
    assert gms.calls <= 5
    for limit in (5, 1000):
        arguments = [RAW], [Direction.DOWNSTREAM], (), limit
        assert await live.lineage(*arguments) == await embedded.lineage(*arguments)


async def test_before_1_4_documents_are_found_missing_once(embedded):
    document = "urn:li:document:report"
    async with serve_gms(embedded, version="1.0.0") as gms:
        live = gms.connect()
        [hits] = await live.search([Query(names=("revenue",))], [Part.DOCUMENTS])
        found = await live.get([ORDERS, document], [Part.DOCUMENTS])
        assert hits.entities[0].urn == REVENUE
        assert (found[ORDERS].unread, found[document].exists) == (set(), False)
        assert not await live.has_documents()
        assert sum("__type" in str(request.body) for request in gms.requests) == 1


async def test_any_character_may_be_in_a_urn_but_half_of_one(live, embedded):
    whole, broken = m.dataset_urn("Übersicht\u00a0%28neu%29 表"), m.dataset_urn("\ud83d")
    embedded.ingest(m.dataset(whole, name="Übersicht"))
    found = await live.get([whole, broken])
    assert (found[whole].name, found[broken].exists) == ("Übersicht", False)
    assert (await live.search([Query(names=("\ud83d",))]))[0].total == 0
