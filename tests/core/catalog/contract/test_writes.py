import asyncio
from dataclasses import replace

import pytest

from core.catalog.protocol import CatalogRefusal, WriteConflict
from core.domain.entities import (
    Part,
    WebLink,
)
from core.domain.urns import Kind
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
from tests.support.contract import (
    AWKWARD,
    BOARD,
    CHART,
    CONTAINER,
    DOCUMENT,
    DOMAIN,
    FLOW,
    INCIDENT,
    JOB,
    ML_MODEL,
    MODEL,
    NESTED,
    NEW_TAG,
    ORDERS,
    PRODUCT,
    RAW,
    TAG,
    TEAM,
    TERM,
    UNKNOWN,
)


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
    assert only.urn == incident.incidents[0].urn
    assert (only.description.startswith(AWKWARD), only.active) == (True, False)
