import asyncio
from dataclasses import replace

import pytest

from core.catalog.protocol import CatalogRefusal, WriteConflict
from core.domain.entities import (
    Part,
    WebLink,
)
from core.domain.urns import Kind, ownership_type
from core.domain.writes import (
    RaiseIncident,
    SaveDocument,
    SetDeprecation,
    SetDescription,
    SetDomain,
    SetIncidentState,
    SetLink,
    SetNumber,
    SetOwner,
    SetTag,
    SetTerm,
)
from tests.support import metadata as m
from tests.support.contract import (
    ADA,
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
        SetTag(ORDERS, TAG, column="myc_none"),
        SetTerm(ORDERS, "urn:li:glossaryTerm:myc_none"),
        SetOwner(UNKNOWN, ADA, (ownership_type("none"),)),
        SetOwner(ORDERS, m.user_urn("myc_nobody"), (ownership_type("none"),)),
        SetDomain(UNKNOWN, DOMAIN),
        SetDomain(ORDERS, "urn:li:domain:myc_none"),
        SetDeprecation(UNKNOWN, True),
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


async def test_terms_and_a_columns_labels_can_be_repeated_and_undone(site):
    changes = (
        SetTerm(MODEL, TERM),
        SetTerm(ORDERS, TERM, True, NESTED),
        SetTag(ORDERS, TAG, True, NESTED),
    )
    await site.catalog.write(SetDescription(ORDERS, "Kept.", "", NESTED))
    before = await site.one(ORDERS, Part.SCHEMA)
    for change in changes * 2:
        await site.catalog.write(change)
    after = await site.one(ORDERS, Part.SCHEMA)
    assert [[r.urn for r in (*c.tags, *c.terms)] for c in after.columns] == [[], [], [TAG, TERM]]
    assert [term.urn for term in after.twins[0].terms] == [TERM]
    for change in changes * 2:
        await site.catalog.write(replace(change, present=False))
    assert await site.one(ORDERS, Part.SCHEMA) == before


async def test_a_tag_that_came_with_its_column_cannot_be_removed(site):
    [record] = m.schema(RAW, ["myc_cents"])
    record["aspect"]["json"]["fields"][0]["globalTags"] = {"tags": [{"tag": TAG}]}
    await site.ingest([record])
    with pytest.raises(CatalogRefusal, match="ingested"):
        await site.catalog.write(SetTag(RAW, TAG, False, "myc_cents"))


async def test_one_owners_roles_change_and_the_others_stay(site):
    async def roles():
        return {(owner.urn, owner.role_urn) for owner in (await site.one(ORDERS)).owners}

    others = {(urn, role) for urn, role in await roles() if urn != ADA}
    steward, legacy = ownership_type("DATA_STEWARD"), ownership_type("DATAOWNER")
    for wanted in [(steward, legacy), (legacy,), (), (steward,)]:
        for _ in range(2):
            await site.catalog.write(SetOwner(ORDERS, ADA, wanted))
            assert await roles() == others | {(ADA, role) for role in wanted}
    await site.catalog.write(SetOwner(BOARD, TEAM, (steward,)))
    await site.indexed()
    assert await site.found(kinds=(Kind.DASHBOARD,), owners=(TEAM,)) == {BOARD}


async def test_a_domain_is_set_and_unset(site):
    for domain in (DOMAIN, DOMAIN, "", ""):
        await site.catalog.write(SetDomain(RAW, domain))
        held = (await site.one(RAW)).domain
        assert (held.urn if held else "") == domain


async def test_a_deprecation_keeps_its_note_successor_and_date_until_it_is_lifted(site):
    await site.catalog.write(SetDeprecation(RAW, True, AWKWARD, ORDERS, 1_800_000_000_000))
    raw = await site.one(RAW)
    assert (raw.deprecation, raw.successor, raw.decommission) == (
        AWKWARD,
        ORDERS,
        1_800_000_000_000,
    )
    await site.catalog.write(SetDeprecation(RAW, False))
    raw = await site.one(RAW)
    assert (raw.deprecation, raw.successor, raw.decommission) == (None, "", 0)


async def test_raising_an_incident_again_neither_repeats_nor_reopens_it(site):
    raised = RaiseIncident(INCIDENT, ORDERS, "Myc outage", AWKWARD, "high")
    await site.catalog.write(raised)
    incident = await site.one(INCIDENT, Part.SIGNALS)
    assert (incident.related, incident.incidents[0].active) == ((ORDERS,), True)
    await site.catalog.write(SetIncidentState(INCIDENT, active=False, message="Fixed."))
    await site.catalog.write(raised)
    await site.indexed()
    [only] = (await site.one(ORDERS, Part.SIGNALS)).incidents
    assert only.urn == incident.incidents[0].urn
    assert (only.description.startswith(AWKWARD), only.active) == (True, False)
