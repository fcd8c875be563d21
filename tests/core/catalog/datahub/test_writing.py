import asyncio
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from core.catalog.protocol import CatalogError, CatalogRefusal, WriteConflict
from core.domain.entities import Part, Query
from core.domain.urns import key_of
from core.domain.writes import (
    RaiseIncident,
    SaveDocument,
    SetDescription,
    SetIncidentState,
    SetLink,
    SetNumber,
    SetTag,
)
from tests.support import metadata as m
from tests.support.gms import serve_gms

ORDERS, BOARD = m.dataset_urn("shop.orders"), m.dashboard_urn("sales")
DOCUMENT, INCIDENT = "urn:li:document:report", "urn:li:incident:outage"
SAVE = SaveDocument(DOCUMENT, "Report", "It broke.", (ORDERS,))
LINK = SetLink(ORDERS, "https://example.com/thread", "Thread")
WRITES = [
    SetDescription(ORDERS, "All orders.", ""),
    SetDescription(ORDERS, "In cents.", "", "total"),
    SAVE,
    LINK,
    SetTag(ORDERS, "urn:li:tag:hot"),
    SetNumber(ORDERS, "mycelium.heat", "Heat", 2.0),
    RaiseIncident(INCIDENT, ORDERS, "Late", "Two days."),
]


async def facts(catalog):
    orders = (await catalog.get([ORDERS], list(Part)))[ORDERS]
    return replace(orders, incidents=tuple((i.title, i.active) for i in orders.incidents))


@pytest.mark.parametrize("lasting", [False, True])
@pytest.mark.parametrize("when", ["before", "after"])
async def test_a_connection_lost_around_a_write_ends_as_one_write(
    gms, live, embedded, when, lasting
):
    for change in WRITES:
        gms.fail_write(1, when, "drop", lasting)
        if lasting:
            with pytest.raises(CatalogError, match="cannot be reached"):
                await live.write(change)
            gms.recover()
        await live.write(change)
    written = await facts(embedded)
    assert (written.description, written.columns[1].description) == ("All orders.", "In cents.")
    once = (written.documents, written.links, written.tags, written.properties, written.incidents)
    assert [*map(len, once)] == [1] * 5


async def test_an_edit_that_lands_between_the_read_and_the_write_is_kept(gms, live, embedded):
    theirs = m.record(ORDERS, "editableDatasetProperties", {"description": "Theirs."})
    gms.before_write = lambda: embedded.ingest(theirs)
    with pytest.raises(WriteConflict, match="Propose it again"):
        await live.write(WRITES[0])
    assert (await facts(embedded)).description == "Theirs."


async def test_a_race_with_an_edit_of_another_column_keeps_both(gms, live, embedded):
    edits = {"editableSchemaFieldInfo": [{"fieldPath": "id", "description": "Theirs."}]}
    gms.before_write = lambda: embedded.ingest(m.record(ORDERS, "editableSchemaMetadata", edits))
    await live.write(WRITES[1])
    assert [c.description for c in (await facts(embedded)).columns] == ["Theirs.", "In cents."]


async def test_a_token_that_may_only_describe_uses_each_types_mutation(shared, embedded):
    job, chart, team = m.job_urn("load"), m.chart_urn("trend"), m.group_urn("team")
    embedded.ingest([*m.job(job), *m.chart(chart), *m.group("team"), *m.term("net")])
    urns = [ORDERS, BOARD, chart, job, key_of(job)[0], team, "urn:li:glossaryTerm:net"]
    async with serve_gms(
        embedded, version="1.0.0", schema=shared / "datahub/schema-v1.0.0.json"
    ) as gms:
        gms.privileges = {"EDIT_ENTITY_DOCS", "EDIT_DATASET_COL_DESCRIPTION"}
        live = gms.connect()
        for change in (*(SetDescription(urn, "Words.", "") for urn in urns), WRITES[1]):
            await live.write(change)
    assert {entity.description for entity in (await embedded.get(urns)).values()} == {"Words."}
    assert (await facts(embedded)).columns[1].description == "In cents."


async def test_a_denied_write_names_the_privilege_and_changes_nothing(gms, live, embedded):
    [raised] = m.incident(ORDERS, "Theirs", datetime(2026, 9, 1, tzinfo=UTC))
    embedded.ingest([raised])
    gms.privileges = set()
    for change in (*WRITES, SetIncidentState(raised["entityUrn"], active=False)):
        with pytest.raises(CatalogRefusal, match=r"Grant the bot's token (Edit|Manage) "):
            await live.write(change)
    assert gms.changes == []


async def test_a_description_that_could_not_be_read_is_not_overwritten(gms, live, embedded):
    embedded.ingest(m.record(ORDERS, "editableDatasetProperties", {"description": "Theirs."}))
    gms.break_field("editableDatasetProperties")
    with pytest.raises(CatalogError, match="could not be read"):
        await live.write(WRITES[0])
    assert gms.writes == []


async def test_writes_are_confirmed_and_repeats_found_while_the_index_lags(gms, live):
    gms.uneditable.clear()
    gms.freeze_index()
    for change in WRITES * 2:
        await live.write(change)
    found = await live.get([DOCUMENT, INCIDENT, ORDERS], [Part.SIGNALS, Part.DOCUMENTS])
    assert (found[DOCUMENT].description, found[INCIDENT].name) == ("It broke.", "Late")
    assert (found[ORDERS].documents, found[ORDERS].incidents) == ((), ())
    assert (await live.search([Query(names=("Report",))]))[0].total == 0
    gms.catch_up()
    caught_up = await facts(live)
    assert (len(caught_up.documents), caught_up.incidents) == (1, (("Late", True),))


@pytest.mark.parametrize("is_admin", [False, True])
async def test_an_incident_is_raised_once_and_resolved_across_restarts(gms, embedded, is_admin):
    if is_admin:
        gms.uneditable.clear()
    gms.freeze_index()
    for change in (WRITES[-1], WRITES[-1], SetIncidentState(INCIDENT, active=False), WRITES[-1]):
        await gms.connect().write(change)
    assert (await facts(embedded)).incidents == (("Late", False),)
    assert ((INCIDENT, "incidentInfo") in gms.changes) == is_admin


@pytest.mark.parametrize("lasting", [False, True])
@pytest.mark.parametrize("when", ["before", "after"])
async def test_an_editors_incident_is_not_repeated_after_a_lost_reply(gms, embedded, when, lasting):
    live = gms.connect()
    gms.freeze_index()
    gms.fail_write(2, when, "drop", lasting)  # the first is OpenAPI's, which is refused
    with suppress(CatalogError):
        await live.write(WRITES[-1])
    gms.recover()
    await live.write(WRITES[-1])
    assert (await facts(embedded)).incidents == (("Late", True),)


async def test_a_saved_document_reads_back_although_graphql_gives_no_exists(gms, live):
    await live.write(SAVE)
    query = f'{{ entity(urn: "{DOCUMENT}") {{ ... on Document {{ exists }} }} }}'
    reply = await live.client.read("/api/graphql", {"query": query})
    assert reply["data"]["entity"] == {"exists": None}
    assert (await live.get([DOCUMENT]))[DOCUMENT].exists
    assert (await live.search([Query(names=("Report",))]))[0].total == 1


async def test_removing_a_link_keeps_another_to_the_same_address(live):
    for change in (LINK, replace(LINK, label="Theirs"), replace(LINK, present=False)):
        await live.write(change)
    assert [link.label for link in (await facts(live)).links] == ["Theirs"]


async def test_before_1_4_a_document_is_refused_and_a_link_works(embedded):
    async with serve_gms(embedded, version="1.2.0") as gms:
        live = gms.connect()
        with pytest.raises(CatalogRefusal, match=r"version 1\.4"):
            await live.write(SAVE)
        await live.write(LINK)
        assert len((await facts(live)).links) == 1
        await live.write(replace(LINK, present=False))
        assert (await facts(live)).links == ()


async def test_datahubs_own_client_reads_back_what_was_written(gms, live):
    for change in WRITES:
        await live.write(change)
    query = """query($urn: String!) { entity(urn: $urn) { ... on Dataset {
        editableProperties { description }
        editableSchemaMetadata { editableSchemaFieldInfo { fieldPath description } }
        relatedDocuments(input: {count: 10}) { documents { urn info { status { state } } } }
        institutionalMemory { elements { label } }
        tags { tags { tag { urn } } }
        structuredProperties { properties { values { ... on NumberValue { numberValue } } } }
        incidents(state: ACTIVE) { incidents { title } }
    } } }"""

    def read():
        from datahub.ingestion.graph.client import DataHubGraph
        from datahub.ingestion.graph.config import DatahubClientConfig

        with DataHubGraph(DatahubClientConfig(server=gms.url, token=gms.token)) as graph:
            return graph.execute_graphql(query, {"urn": ORDERS})["entity"]

    published = {"urn": DOCUMENT, "info": {"status": {"state": "PUBLISHED"}}}
    assert await asyncio.to_thread(read) == {
        "editableProperties": {"description": "All orders."},
        "editableSchemaMetadata": {
            "editableSchemaFieldInfo": [{"fieldPath": "total", "description": "In cents."}]
        },
        "relatedDocuments": {"documents": [published]},
        "institutionalMemory": {"elements": [{"label": "Thread"}]},
        "tags": {"tags": [{"tag": {"urn": "urn:li:tag:hot"}}]},
        "structuredProperties": {"properties": [{"values": [{"numberValue": 2.0}]}]},
        "incidents": {"incidents": [{"title": "Late"}]},
    }
