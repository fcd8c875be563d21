import hashlib
from dataclasses import fields, replace
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.domain.entities import (
    Assertion,
    Column,
    ColumnEdge,
    ColumnRef,
    Entity,
    Incident,
    Operation,
    Owner,
    Part,
    Profile,
    Result,
)
from core.memory.grounding import Facet, ground
from tests.core.memory.shop import COLUMNS, NOW, RAW, REVENUE, STG, STORES, words
from tests.support import metadata as m

CHANGES = {
    "schema": (
        lambda urn: m.schema(urn, [COLUMNS[0], ("amount_usd", "NUMBER")]),
        "column amount is gone, column amount_usd is new",
    ),
    "type": (
        lambda urn: m.schema(urn, [COLUMNS[0], ("amount", "TEXT")]),
        "column amount went from NUMBER not null to TEXT not null",
    ),
    "lineage": (lambda urn: m.lineage(urn, [STORES]), "upstream shop.main.stores is new"),
    "description": (
        lambda urn: m.record(urn, "editableDatasetProperties", {"description": "Cents."}),
        "its description was edited",
    ),
    "column description": (
        lambda urn: m.schema(urn, [COLUMNS[0], ("amount", "NUMBER", "In cents.")]),
        "the description of amount was added",
    ),
    "ownership": (
        lambda urn: m.ownership(urn, [m.user_urn("zoe")]),
        "owner Ana is gone, owner Zoe is new",
    ),
    "health": (
        lambda urn: m.assertion(urn, "positive", [(NOW, "FAILURE")]),
        "assertion “positive” is now failing",
    ),
    "incident": (lambda urn: m.incident(urn, "Down", NOW), "incident “Down” is now open"),
    "existence": (m.removed, "it was deleted"),
}


@pytest.mark.parametrize("facet", CHANGES)
@pytest.mark.parametrize("urn", [RAW, STG, REVENUE], ids=["origin", "between", "subject"])
async def test_a_change_to_any_facet_of_any_ground_is_caught_and_named(chat, urn, facet):
    change, named = CHANGES[facet]
    await chat.investigate()
    chat.catalog.ingest(change(urn))
    name = (await chat.catalog.get([urn]))[urn].name

    if (urn, facet) == (REVENUE, "existence"):  # nobody can ask about it any more
        [drift] = await chat.memory.verify(chat.turn())
        said = drift.changes[0]
    else:
        answer = await chat.investigate()
        assert not answer.from_memory
        said = words(answer)

    assert any(f"{name}: " in line and named in line for line in said.splitlines()), said
    assert (await chat.states())[0] == "drifted"


async def test_ingesting_the_same_metadata_in_another_order_is_not_drift(chat):
    owners = [m.user_urn("ana"), m.user_urn("zoe")]
    chat.catalog.ingest(m.ownership(STG, owners) + m.lineage(STG, [RAW, STORES]))
    await chat.investigate()

    chat.catalog.ingest(m.ownership(STG, owners[::-1]) + m.lineage(STG, [STORES, RAW]))
    chat.catalog.ingest(m.schema(RAW, COLUMNS[::-1], at=NOW))

    assert (await chat.investigate()).from_memory


RESULTS = tuple(Result(NOW - timedelta(days=n), s) for n, s in enumerate(["FAILURE", "SUCCESS"]))
FULL = Entity(
    STG,
    "stg_payments",
    owners=(Owner("u:a", "A", role="Tech"), Owner("u:a", "A", role="Steward"), Owner("u:b", "B")),
    columns=(Column("a", "INT", "One."), Column("b", "TEXT"), Column("[version=2.0].[type=int].b")),
    upstreams=(RAW, STORES),
    column_edges=tuple(ColumnEdge(ColumnRef(RAW, c), ColumnRef(STG, c)) for c in "ab"),
    operations=(Operation(NOW, "INSERT"), Operation(NOW - timedelta(days=1), "INSERT")),
    profiles=(Profile(NOW, 5), Profile(NOW - timedelta(days=1), 4), Profile(None, 9)),
    assertions=(Assertion("a:1", "one", results=RESULTS), Assertion("a:2", "two", results=RESULTS)),
    incidents=(Incident("i:1", "x", True), Incident("i:2", "y", True)),
    runs=RESULTS,
)


@given(st.data())
def test_no_order_of_any_list_changes_a_digest(data):
    def shuffled(record):
        lists = {f.name: getattr(record, f.name) for f in fields(record)}
        lists = {name: held for name, held in lists.items() if isinstance(held, tuple)}
        return replace(
            record, **{n: tuple(data.draw(st.permutations(v))) for n, v in lists.items()}
        )

    entity = shuffled(replace(FULL, assertions=tuple(map(shuffled, FULL.assertions))))

    assert ground(entity).digests == ground(FULL).digests


def test_the_digests_are_a_stored_format():
    digests = ground(FULL).digests
    canonical = b'{"column a":"INT","column b":" and TEXT"}'
    assert digests[Facet.SCHEMA] == hashlib.sha256(canonical).hexdigest()
    assert set(digests) == set(Facet)


def test_a_lost_column_link_changes_the_lineage():
    fewer = ground(replace(FULL, column_edges=FULL.column_edges[:1]))
    assert fewer.digests[Facet.LINEAGE] != ground(FULL).digests[Facet.LINEAGE]


def test_a_part_that_could_not_be_read_has_no_digest():
    digests = ground(replace(FULL, unread=frozenset({Part.SIGNALS}))).digests
    assert set(Facet) - set(digests) == {Facet.HEALTH, Facet.ACTIVITY, Facet.VALUES}
