from dataclasses import replace

import pytest

from core.catalog.protocol import CatalogError, CatalogRefusal
from core.domain.entities import VERSIONS_KEPT, Direction, Part, Query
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


def without_cloud_extras(catalog, entity):
    has_usage = catalog.series(entity.urn, f"{entity.kind}UsageStatistics")
    return replace(
        entity,
        usage=entity.usage if has_usage else None,
        profiles=tuple(profile for profile in entity.profiles if profile.at),
        twins=tuple(without_cloud_extras(catalog, twin) for twin in entity.twins),
    )


@pytest.mark.parametrize("source", ["sample", *SHARED_CATALOGUES])
async def test_whole_entities_are_equal_on_both_backends(open_catalog, request, source):
    catalog = open_catalog(
        source if source == "sample" else request.getfixturevalue("shared") / source
    )
    async with serve_gms(catalog) as gms:
        urns = sorted(urn for urn in gms.stored.urns if kind_of(urn) is not Kind.OTHER)
        found = await gms.connect(deadline=120).get(urns, list(Part))
    assert len(urns) > 50
    for urn, expected in (await catalog.get(urns, list(Part))).items():
        assert found[urn] == without_cloud_extras(catalog, expected)


async def test_each_call_is_one_request_with_values_only_as_variables(gms, live):
    parts = set(Part) - {Part.QUERIES, Part.HISTORY}
    await live.get([ORDERS, BOARD], parts)
    await live.search(
        [Query(names=("orders",)), Query(ids=("shop.raw",)), Query(prefixes=("sal",))]
    )
    await live.lineage([ORDERS, MODEL], BOTH, [Part.ALARM])
    assert await live.has_documents()
    assert len(gms.requests) == 3
    assert not any("shop" in request.body["query"] for request in gms.requests)


async def test_what_does_not_fit_the_complexity_limit_is_fetched_next(gms, live, embedded):
    queries = [Query(names=(name,)) for name in ("orders", "ada", "sales")]
    assert await live.search(queries, [Part.SIGNALS, Part.SCHEMA]) == await embedded.search(
        queries, [Part.SIGNALS, Part.SCHEMA]
    )
    assert len(gms.requests) == 2


@pytest.mark.parametrize(
    ("field", "part"),
    [
        ("ownership", Part.CARD),
        ("exists", Part.CARD),
        ("siblings", Part.CARD),
        ("schemaMetadata", Part.SCHEMA),
        ("lineage", Part.UPSTREAMS),
        ("fineGrainedLineages", Part.COLUMN_LINEAGE),
        ("health", Part.ALARM),
        ("operations", Part.SIGNALS),
        ("incidents", Part.SIGNALS),
        ("relatedDocuments", Part.DOCUMENTS),
        ("runs", Part.SIGNALS),
        ("datasetProfiles", Part.SIGNALS),
        ("viewProperties", Part.SQL),
        ("listQueries", Part.QUERIES),
    ],
)
async def test_an_error_beside_data_marks_only_its_part_as_unread(gms, live, field, part):
    gms.break_field(field, None if part is Part.QUERIES else ORDERS)
    orders = (await live.get([ORDERS], list(Part)))[ORDERS]
    assert (orders.exists, orders.name, orders.unread) == (True, "orders", {part})
    assert bool(orders.columns) == (part is not Part.SCHEMA)


async def test_history_costs_a_request_for_each_version_back(gms, live, embedded):
    for urn, columns in ((RAW, ["a"]), (ORDERS, ["a"]), (ORDERS, ["b"])):
        embedded.ingest(m.schema(urn, columns))
    await live.get([RAW, ORDERS, REVENUE, BOARD], [Part.HISTORY])
    assert sum("batchGet" in request.path for request in gms.requests) == 3


async def test_history_ends_at_the_versions_that_datahub_keeps(live, embedded):
    for number in range(VERSIONS_KEPT + 3):
        embedded.ingest(m.schema(RAW, [("id", f"CHAR({number})")]))
    found = await live.get([RAW], [Part.HISTORY])
    assert found == await embedded.get([RAW], [Part.HISTORY])
    assert len(found[RAW].schema_changes) == VERSIONS_KEPT - 1


async def test_history_that_fails_is_unread_rather_than_unchanged(gms, live):
    gms.restricted.add(RAW)  # one forbidden URN fails the whole batch
    orders = (await live.get([ORDERS, RAW], [Part.HISTORY, Part.SCHEMA]))[ORDERS]
    assert (orders.unread, len(orders.columns)) == ({Part.HISTORY}, 2)


async def test_an_error_on_a_twin_or_an_owner_stays_with_its_entity(gms, live):
    gms.break_field("operations", MODEL)
    orders = (await live.get([ORDERS], [Part.SIGNALS]))[ORDERS]
    assert (orders.unread, orders.twins[0].unread) == (set(), {Part.SIGNALS})
    gms.break_field("properties", m.user_urn("ada"))
    found = await live.get([ORDERS, RAW])
    assert (found[ORDERS].unread, found[RAW].unread) == ({Part.CARD}, set())


async def test_signals_that_the_token_may_not_see_are_unread_rather_than_empty(gms, live):
    gms.view_privileges.remove("VIEW_DATASET_OPERATIONS")
    assert (await live.get([ORDERS], [Part.SIGNALS]))[ORDERS].unread == {Part.SIGNALS}


@pytest.mark.parametrize(("code", "error"), [(500, CatalogError), (403, CatalogRefusal)])
async def test_a_failed_search_is_never_no_hits(gms, live, code, error):
    gms.break_field("searchAcrossEntities", code=code)
    with pytest.raises(error, match="Failed to retrieve") as raised:
        await live.search([Query(names=("orders",))])
    assert isinstance(raised.value, CatalogRefusal) == (code == 403)


async def test_a_failed_walk_is_unread(gms, live):
    gms.break_field("searchAcrossLineage")
    lineage = await live.lineage([ORDERS], BOTH)
    assert (lineage.unread, lineage.nodes[ORDERS].name) == (set(BOTH), "orders")


async def test_a_restricted_node_leaves_its_direction_unread(gms, live):
    gms.restricted.add(RAW)
    lineage = await live.lineage([ORDERS], BOTH)
    assert (lineage.upstream, lineage.unread) == ((MODEL,), {Direction.UPSTREAM})
    assert lineage.nodes[MODEL].upstreams == ()
    raw = (await live.get([RAW]))[RAW]
    assert (raw.exists, raw.unread) == (True, {Part.CARD})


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


async def test_long_results_are_paged(wide, gms, live, embedded):
    queries = [Query(prefixes=("part",), limit=220)]
    assert await live.search(queries) == await embedded.search(queries)
    assert len(gms.requests) == 3
    for limit in (5, 1000):
        arguments = [RAW], [Direction.DOWNSTREAM], (), limit
        assert await live.lineage(*arguments) == await embedded.lineage(*arguments)


async def test_nodes_that_a_later_page_fails_to_give_are_unread(wide, gms, live):
    resolve = gms.resolvers["Query.entities"]

    def then_go_down(server, urns):
        gms.outage = None if urns else 503
        return resolve(server, urns)

    gms.resolvers["Query.entities"] = then_go_down
    lineage = await live.lineage([RAW], [Direction.DOWNSTREAM])
    assert (len(lineage.downstream), lineage.unread) == (234, {Direction.DOWNSTREAM})
    assert lineage.nodes[BOARD].unread == {Part.CARD, Part.UPSTREAMS}


async def test_before_1_4_documents_are_found_missing_once(embedded):
    document = "urn:li:document:report"
    async with serve_gms(embedded, version="1.0.0") as gms:
        live = gms.connect()
        [hits] = await live.search([Query(names=("revenue",))], [Part.DOCUMENTS])
        assert (hits.entities[0].urn, len(gms.requests)) == (REVENUE, 3)
        found = await live.get([ORDERS, document], [Part.DOCUMENTS])
        assert (found[ORDERS].unread, found[document].exists, len(gms.requests)) == (
            set(),
            False,
            4,
        )
        assert not await live.has_documents()


async def test_any_character_may_be_in_a_urn_but_half_of_one(live, embedded):
    whole, broken = m.dataset_urn("Übersicht\u00a0%28neu%29 表"), m.dataset_urn("\ud83d")
    embedded.ingest(m.dataset(whole, name="Übersicht"))
    found = await live.get([whole, broken])
    assert (found[whole].name, found[broken].exists) == ("Übersicht", False)
    assert (await live.search([Query(names=("\ud83d",))]))[0].total == 0
