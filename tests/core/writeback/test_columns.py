"""All of a table's empty columns in one proposal."""

import pytest

from blocks.fitting import CUT, fitted
from blocks.text import to_text
from core.catalog.protocol import CatalogRefusal
from core.domain.entities import Part
from core.domain.writes import SetDescription
from tests.support import metadata as m

TILLS, COPY, SALES = (m.dataset_urn(f"shop.{name}") for name in ("tills", "lake", "sales"))
SQL = "select day, shop as store, sum(cents) as cents, note from shop.lake group by day, shop, note"
WRITTEN = {
    "day": "The trading day.",
    "store": "Where it was sold.",
    "cents": "Calculated as SUM(cents) for each day, store and note.",
}


@pytest.fixture
def desk(desk):
    described = {"day": "The trading day.", "shop": "Where it was sold.", "cents": "One sale."}
    names = [*described, "note"]
    desk.catalog.ingest(
        [
            *m.dataset(TILLS, columns=[(n, "TEXT", described.get(n, "")) for n in names]),
            *m.dataset(COPY, columns=names),
            *m.lineage(COPY, [TILLS], [(TILLS, name, name) for name in names]),
            *m.dataset(SALES, columns=[*WRITTEN, "note"], upstreams=[COPY]),
            *m.record(SALES, "viewProperties", {"viewLogic": SQL, "viewLanguage": "SQL"}),
        ]
    )
    return desk


async def described(desk):
    columns = (await desk.read(SALES, Part.SCHEMA)).columns
    return {column.name: column.description for column in columns if column.description}


@pytest.mark.parametrize(
    "typed",
    [
        "document the columns of sales",
        "can you fill in the missing column descriptions for sales?",
        "document all of sales's undocumented fields",
        "add descriptions to the empty columns in sales",
    ],
)
async def test_one_approval_writes_every_column_that_has_a_source(desk, typed):
    card = await desk.propose(typed)
    shown = to_text(card.body)
    for part in ("from tills.day", "from tills.shop", "from the SQL of sales", "no SQL for note"):
        assert part in shown
    await desk.press("approve", card, by="Dee")
    assert await described(desk) == WRITTEN
    assert "no SQL for note" in to_text((await desk.say(typed)).body)


async def test_lineage_alone_passes_on_only_a_column_that_keeps_its_name(desk):
    edges = [(TILLS, "day", "day"), (TILLS, "cents", "shop"), (TILLS, "shop", "cents")]
    desk.catalog.ingest(m.lineage(COPY, [TILLS], [*edges, (TILLS, "cents", "cents")]))
    assert "of 1 column of lake" in to_text((await desk.propose("document lake's columns")).body)


async def test_a_partial_failure_says_what_stands_and_undo_takes_back_only_that(desk, monkeypatch):
    card, write = await desk.propose("document the columns of sales"), desk.catalog.write

    async def refusing(change):
        if change.column == "cents":
            raise CatalogRefusal("Not now.")
        await write(change)

    monkeypatch.setattr(desk.catalog, "write", refusing)
    told = to_text((await desk.press("approve", card, by="Dee")).body)
    assert "Stands: the description of sales.store" in told
    assert "Not written: the description of sales.cents" in told
    await write(SetDescription(SALES, "Theirs.", "", "cents"))
    await desk.press("undo", card, by="Dee")
    assert await described(desk) == {"cents": "Theirs."}


async def test_a_column_that_someone_described_meanwhile_is_left_out(desk):
    card = await desk.propose("document the columns of sales")
    await desk.catalog.write(SetDescription(SALES, "Theirs.", "", "day"))
    [_, fresh] = (await desk.press("approve", card, by="Dee")).proposals
    assert await described(desk) == {"day": "Theirs."}
    await desk.press("approve", fresh, by="Dee")
    assert await described(desk) == WRITTEN | {"day": "Theirs."}


async def test_a_wide_table_is_shown_whole_a_card_at_a_time(desk):
    names = [f"c{number}" for number in range(120)]
    desk.catalog.ingest(
        [
            *m.schema(TILLS, [(name, "TEXT", "Long words. " * 15) for name in names]),
            *m.schema(COPY, names),
            *m.lineage(COPY, [TILLS], [(TILLS, name, name) for name in names]),
        ]
    )
    card = await desk.propose("document the columns of lake")
    assert CUT not in fitted(card.body) and "Ask again afterwards" in to_text(card.body)
