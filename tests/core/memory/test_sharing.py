import json

import pytest

from core.catalog.datahub.catalog import DataHubCatalog
from core.domain.entities import Query
from core.domain.layout import Action
from core.domain.urns import Kind
from core.memory.findings import Source, SourceKind
from core.memory.grounding import GROUND_PARTS, ground
from core.store.migrate import migrate
from core.store.sqlite import SqliteDatabase
from tests.core.memory.shop import ANA, RAW, REVENUE, STG, STORES, records, words
from tests.support import metadata as m
from tests.support.gms import serve_gms

EUROPE = Source(SourceKind.DEPLOYMENT, "europe", "europe")
FACT = "revenue is rebuilt at 02:15 UTC"


@pytest.fixture
async def other_db(tmp_path):
    database = SqliteDatabase(tmp_path / "other" / "mycelium.db")
    await migrate(database)
    yield database
    await database.close()


@pytest.fixture
async def served(make_catalog):
    """The stand-in's own catalogue, and a client for it."""
    embedded = make_catalog(records())
    async with serve_gms(embedded) as gms:
        client = DataHubCatalog(gms.url, gms.token)
        yield embedded, client
        await client.close()


@pytest.fixture
def pair(make_chat, chat, other_db):
    europe = make_chat(chat.catalog, db=other_db, mycelium_deployment="europe")
    return europe, chat


async def publish(europe, fact=FACT, edit=lambda block: block):
    await europe.say(f"remember: {fact}")
    finding = (await europe.findings())[-1]
    block = await europe.memory.provenance(europe.turn(), finding_id=finding.id)
    europe.catalog.ingest(m.document(finding.id, "Note", f"Text.\n\n{edit(block)}", [REVENUE]))


async def test_a_finding_passes_between_deployments_through_datahub(make_chat, served, other_db):
    _, client = served
    europe = make_chat(
        client, other_db, mycelium_deployment="europe", mycelium_writeback_enabled=True
    )
    asia = make_chat(client, mycelium_deployment="asia")
    found = await europe.investigate()
    await europe.say(action=Action("proposal.approve", {"id": found.proposals[0].id}), by=ANA)

    assert "1 claim waiting for review, from deployment europe" in words(await asia.investigate())
    waiting = await asia.say("review", by=ANA)
    assert found.report.verdict in words(waiting)
    await asia.press(waiting, "Accept", by=ANA)

    assert f"“{found.report.verdict}” (deployment europe" in words(await asia.investigate())
    assert await asia.trust(EUROPE) == 0.55
    assert await asia.states() == ["live", "live"]
    await europe.investigate()
    assert await europe.states() == ["live"]  # its own document is nothing new


async def test_both_backends_give_the_same_digests(sample):
    [hits] = await sample.search([Query(kinds=(Kind.DATASET, Kind.JOB, Kind.DASHBOARD), limit=200)])
    urns = [entity.urn for entity in hits.entities] + [m.dataset_urn("no.such")]
    async with serve_gms(sample) as gms:
        client = DataHubCatalog(gms.url, gms.token)
        live = await client.get(urns, GROUND_PARTS)
        await client.close()
    embedded = await sample.get(urns, GROUND_PARTS)

    assert len(urns) > 20
    assert [ground(live[urn]).digests for urn in urns] == [
        ground(embedded[urn]).digests for urn in urns
    ]


async def test_a_deployment_earns_its_way_past_review(pair):
    europe, asia = pair
    for fact in ["revenue excludes refunds", "revenue is in dollars"]:
        await publish(europe, fact)
        await asia.investigate()
        await asia.press(await asia.say("review", by=ANA), "Accept", by=ANA)

    await publish(europe)

    assert f"“{FACT}” (deployment europe" in words(await asia.investigate())


async def test_a_shared_fact_passes_the_contradiction_rules_once(pair):
    europe, asia = pair
    await asia.say("remember: revenue is rebuilt at 06:45 UTC")
    await publish(europe)

    for _ in range(2):
        assert "02:15" not in words(await asia.investigate())

    assert "they give a different time" in await asia.hear("review", by=ANA)
    assert await asia.trust(EUROPE) == 0.3


async def test_a_document_whose_grounds_have_moved_is_never_believed(pair):
    europe, asia = pair
    await publish(europe)
    asia.catalog.ingest(m.lineage(REVENUE, [STG, STORES]))

    await asia.investigate()

    shared = (await asia.findings())[-1]
    assert (shared.claim, shared.state, shared.valid_from) == (FACT, "drifted", None)
    assert await asia.trust(EUROPE) == 0.5


def altered(**changes):
    def edit(block):
        record = json.loads(block.partition("provenance\n")[2].rpartition("```")[0])
        return f"```mycelium-provenance\n{json.dumps(record | changes)}\n```"

    return edit


@pytest.mark.parametrize(
    "edit",
    [
        lambda block: block[:-40],
        lambda block: "```mycelium-provenance\n" + "[" * 5000 + "\n```",
        altered(format=3),
        altered(grounds={}),
        altered(grounds={"": {REVENUE: "0", "not a urn": "0"}}),
        altered(subject=RAW),
        altered(claim="x" * 5000),
        altered(claim="\x00"),
        altered(deployment=""),
    ],
)
async def test_a_broken_block_is_passed_over(pair, edit):
    europe, asia = pair
    await publish(europe, edit=edit)

    assert (await asia.investigate()).report.suspects
    assert len(await asia.findings()) == 1


async def test_a_block_survives_markup_in_the_claim_and_an_editors_line_ends(pair):
    europe, asia = pair
    fact = "revenue uses ``` and <!channel> in its café notes"
    await publish(europe, fact, edit=lambda block: block.replace("\n", " \r\n") + "\r\n\r\nThanks")

    await asia.investigate()

    assert (await asia.findings())[-1].claim == fact


async def test_a_block_takes_a_few_dozen_characters_for_each_asset(chat):
    sources = [m.dataset_urn(f"shop.main.source_{number}") for number in range(20)]
    chat.catalog.ingest([record for urn in sources for record in m.dataset(urn)])
    chat.catalog.ingest(m.lineage(STORES, sources))
    report = (await chat.investigate(STORES)).report

    block = await chat.memory.provenance(chat.turn(), report_id=report.id)

    assert "source_19" in block and len(block) < 700 + 45 * len(sources)


async def test_a_report_with_many_suspects_is_picked_up(pair, clock):
    europe, asia = pair
    sources = [m.dataset_urn(f"shop.main.source_{number}") for number in range(25)]
    for urn in sources:
        europe.catalog.ingest([*m.dataset(urn), *m.incident(urn, "Down", clock())])
    europe.catalog.ingest(m.lineage(STORES, sources))
    report = (await europe.investigate(STORES, "wrong")).report
    block = await europe.memory.provenance(europe.turn(), report_id=report.id)
    europe.catalog.ingest(m.document("many", "Report", block, [STORES]))

    await asia.investigate(STORES, "wrong")

    assert len((await asia.findings())[-1].origins) == 25
    assert await asia.states() == ["live", "held"]
