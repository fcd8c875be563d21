"""Where DataHub's source does what its schema would not lead one to expect."""

from datetime import UTC, datetime

from core.domain.entities import Part, Query
from core.domain.urns import Kind, ownership_type
from core.domain.writes import SetOwner
from tests.support import metadata as m
from tests.support.gms import serve_gms

RAW, ORDERS = m.dataset_urn("shop.raw"), m.dataset_urn("shop.orders")


async def test_an_owner_is_put_back_in_an_older_role_before_1_4(embedded):
    """dbt's connector gives its owners that role."""
    ada, bob, role = m.user_urn("ada"), m.user_urn("bob"), ownership_type("dataowner")
    embedded.ingest(m.person("bob"))
    async with serve_gms(embedded, version="1.3.0") as gms:
        await gms.connect().write(SetOwner(ORDERS, bob, (role,)))
    roles = {owner.urn: owner.role_urn for owner in (await embedded.get([ORDERS]))[ORDERS].owners}
    assert (roles.keys(), roles[bob]) == ({ada, bob}, role)


async def test_an_entry_that_outlives_its_entity_in_the_index_costs_nothing(gms, live, embedded):
    job = m.job_urn("load")
    embedded.ingest(m.job(job, outputs=[RAW]))
    gms.freeze_index()
    embedded.ingest([{"entityUrn": job, "changeType": "DELETE"}])
    raw = (await live.get([RAW], [Part.UPSTREAMS]))[RAW]
    assert (raw.upstreams, raw.unread) == ((), set())
    [hits] = await live.search([Query((Kind.JOB,))])
    assert (hits.entities, hits.total) == ((), 0)


async def test_an_ml_model_is_found_by_the_name_in_its_key(live, embedded):
    model = "urn:li:mlModel:(urn:li:dataPlatform:mlflow,churn,PROD)"
    embedded.ingest(m.record(model, "mlModelProperties", {"description": "Who leaves."}))
    [hits] = await live.search([Query((Kind.ML_MODEL,), names=("churn",))])
    assert [hit.urn for hit in hits.entities] == [model]


async def test_incidents_are_read_and_found_although_no_search_can_list_one(live, embedded):
    opened = datetime(2026, 9, 1, tzinfo=UTC)
    embedded.ingest([*m.incident(ORDERS, "Late", opened), *m.incident(RAW, "Over", opened, opened)])
    found = await live.get([ORDERS, RAW], [Part.SIGNALS])
    assert found == await embedded.get([ORDERS, RAW], [Part.SIGNALS])
    [failing] = await live.search([Query(failing=True)])
    assert [hit.urn for hit in failing.entities] == [ORDERS]
    incident = found[ORDERS].incidents[0].urn
    together = await live.get([ORDERS, incident], [Part.DOCUMENTS])
    assert [entity.unread for entity in together.values()] == [set(), set()]


async def test_a_total_goes_past_where_elasticsearch_stops_counting(live, embedded, monkeypatch):
    monkeypatch.setattr("tests.support.gms.roots._WINDOW", 3)
    monkeypatch.setattr("core.catalog.datahub.search.WINDOW", 3)
    [hits] = await live.search([Query((Kind.DATASET, Kind.DASHBOARD), limit=2)])
    assert (len(hits.entities), hits.total) == (2, 5)
