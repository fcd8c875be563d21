"""Where DataHub or its connectors do what one would not expect."""

from datetime import timedelta

from core.catalog.flow import Flow
from core.domain.assets import Asset
from core.domain.clock import to_millis
from core.domain.conventions import Conventions
from core.domain.entities import Direction, Part, Ref
from core.domain.urns import Kind
from core.health.schedule import schedule
from tests.support import metadata as m
from tests.support.contract import (
    ADA,
    BOARD,
    CHART,
    FLOW,
    JOB,
    NOW,
    ORDERS,
    PRODUCT,
    RAW,
    TAG,
    TEAM,
)

HOUR = timedelta(hours=1)


async def test_lateness_is_judged_as_of_the_last_ingestion(site):
    async def timing(ingested):
        system = {"systemMetadata": {"lastObserved": to_millis(ingested), "runId": "myc"}}
        await site.ingest([m.dataset(RAW)[0] | system])
        return schedule(Asset.of(await site.one(RAW, Part.SIGNALS)), NOW, Conventions())

    last = NOW - 9 * HOUR
    await site.ingest([*m.operations(RAW, [last]), *m.properties(RAW, {"myc.sla": "Hourly"})])
    healthy = await timing(last + HOUR / 2)
    assert (healthy.is_late, healthy.unknown_since) == (None, last + HOUR / 2)
    assert (await timing(last + 5 * HOUR)).is_late
    assert (await timing(last - HOUR)).is_late  # that write was pushed, so others would be too


async def test_maintenance_and_reads_are_not_writes(site):
    for hours, name in enumerate(["OPTIMIZE", "VACUUM END", "CUSTOM_READ", "WRITE"]):
        [event] = m.operations(RAW, [NOW - hours * HOUR], "CUSTOM")
        event["aspect"]["json"]["customOperationType"] = name
        await site.ingest([event])
    assert Asset.of(await site.one(RAW, Part.SIGNALS)).last_written() == NOW - 3 * HOUR


async def test_what_is_deleted_is_no_member_group_or_product(site):
    await site.ingest([record for urn in (JOB, TEAM, PRODUCT) for record in m.removed(urn)])
    found = await site.catalog.get([FLOW, ADA, ORDERS], [Part.MEMBERS])
    assert (found[FLOW].members, found[ADA].groups, found[ORDERS].products) == ((), (), ())


async def test_a_deleted_asset_ends_a_path_unless_it_is_temporary(site):
    async def below():
        flow = Flow(await site.catalog.lineage([ORDERS], [Direction.DOWNSTREAM]))
        return set(flow.reach(ORDERS, Direction.DOWNSTREAM)), flow.lost(
            ORDERS, Direction.DOWNSTREAM
        )

    for name, reached in (("myc.shop.myc_old", set()), ("myc.shop.myc_tmp", {CHART, BOARD})):
        gone = m.dataset_urn(name)
        await site.ingest(
            [*m.dataset(gone, upstreams=[ORDERS]), *m.removed(gone), *m.chart(CHART, inputs=[gone])]
        )
        found, lost = await below()
        assert (found, gone in lost) == (reached, not reached)


async def test_a_word_with_underscores_needs_all_of_its_parts(site):
    await site.ingest(m.document("myc-half", "Myc half", "Only mycorder is here."))
    await site.ingest(m.document("myc-whole", "Myc whole", "See mycorder_mycitems."))
    found = await site.found(kinds=(Kind.DOCUMENT,), phrases=("mycorder_mycitems",))
    assert found == {"urn:li:document:myc-whole"}


async def test_a_dashboard_has_its_views_of_the_last_30_days(site):
    day = {"eventGranularity": {"unit": "DAY", "multiple": 1}}
    for at, figures in ((NOW, day), (NOW - 24 * HOUR, day), (NOW - HOUR, {"viewsCount": 900})):
        usage = {"timestampMillis": to_millis(at), "viewsCount": 7} | figures
        await site.ingest(m.record(BOARD, "dashboardUsageStatistics", usage))
    assert (await site.one(BOARD)).usage.queries == 14


async def test_a_test_with_no_definition_is_still_reported(site):
    results = {"failing": [{"test": "urn:li:test:myc-bare", "type": "FAILURE"}], "passing": []}
    await site.ingest(m.record(RAW, "testResults", results))
    [test] = (await site.one(RAW, Part.SIGNALS)).tests
    assert (test.name, test.passing) == ("myc-bare", False)


async def test_a_group_is_found_by_its_email(site):
    await site.ingest(m.group("myc_desk", email="myc_desk@example.com"))
    assert await site.found(names=("MYC_DESK@example.com",)) == {m.group_urn("myc_desk")}


async def test_a_person_has_tags(site):
    await site.ingest(m.labelled(ADA, tags=[TAG]))
    assert (await site.one(ADA)).tags == (Ref(TAG, "myc_gold"),)
