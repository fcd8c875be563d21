"""Owners, tags, terms, domains and deprecations: from the words to DataHub, and back."""

import pytest

from blocks.text import to_text
from core.catalog.protocol import CatalogRefusal
from core.domain.conversation import Route
from core.domain.entities import Part
from core.domain.layout import buttons_in
from core.domain.people import Person
from core.domain.urns import ownership_type
from core.domain.writes import SetDeprecation, SetDomain, SetOwner, SetTag
from core.writeback.audit import read_log
from tests.conftest import SHARED
from tests.support import metadata as m
from tests.support.gms import serve_gms

PII, NET = "urn:li:tag:pii", "urn:li:glossaryTerm:net"
SALES, RISK = "urn:li:domain:sales", "urn:li:domain:risk"
SCHEMA = SHARED / "datahub/schema-v1.5.0.2.json"


@pytest.fixture
def desk(desk):
    desk.catalog.ingest(
        [
            *m.person("dee", groups=[m.group_urn("audit")]),
            *m.group("audit", "Audit"),
            *m.record(PII, "tagProperties", {"name": "PII"}),
            *m.record(NET, "glossaryTermInfo", {"name": "Net of Tax", "definition": "Less VAT."}),
            *m.record(SALES, "domainProperties", {"name": "Sales"}),
            *m.record(RISK, "domainProperties", {"name": "Risk and Fraud"}),
            *m.labelled(desk.ORDERS, domain=SALES),
        ]
    )
    return desk


@pytest.fixture(params=["embedded", "live"])
async def either(request, desk):
    """The bot on either backend. The test reads what is stored."""
    if request.param == "embedded":
        yield desk
        return
    async with serve_gms(desk.catalog, schema=SCHEMA if SCHEMA.exists() else None) as gms:
        desk.restart(gms.connect())
        yield desk


async def state(desk):
    orders = await desk.read(desk.ORDERS, Part.SCHEMA)
    return {
        "owners": {(owner.name.lower(), owner.role) for owner in orders.owners},
        "labels": [ref.name for ref in (*orders.tags, *orders.terms)],
        "total": [ref.name for ref in (*orders.columns[1].tags, *orders.columns[1].terms)],
        "domain": orders.domain and orders.domain.name,
        "deprecation": (orders.deprecation, orders.successor),
    }


def owners(*names):
    return {(name, "Technical Owner") for name in names}


@pytest.mark.parametrize(
    ("typed", "changed"),
    [
        ("make Cy an owner of orders", {"owners": owners("ana", "finance", "cy")}),
        ("remove the Finance team from orders", {"owners": owners("ana")}),
        ("hand orders over to Bo", {"owners": owners("bo", "finance")}),
        (
            "make Cy the data steward of orders",
            {"owners": owners("ana", "finance") | {("cy", "Data Steward")}},
        ),
        ("tag orders as PII and add the term Net of Tax", {"labels": ["PII", "Net of Tax"]}),
        ("add a new tag Gold to orders", {"labels": ["Gold"]}),
        ("tag orders.total with PII and Net of Tax", {"total": ["PII", "Net of Tax"]}),
        ("move orders to Risk and Fraud", {"domain": "Risk and Fraud"}),
        ("take orders out of its domain", {"domain": None}),
        ("deprecate orders: Not loaded.", {"deprecation": ("Not loaded.", "")}),
        (
            "deprecate orders in favour of refunds",
            {"deprecation": ("Use refunds instead.", m.dataset_urn("shop.mart.refunds"))},
        ),
    ],
)
async def test_a_change_is_written_once_approved_audited_and_undone(either, typed, changed):
    before, card = await state(either), await either.propose(typed)
    await either.press("approve", card, by="Cy")
    assert await state(either) == before

    assert "Written and read back" in to_text((await either.press("approve", card, by="Dee")).body)
    assert await state(either) == before | changed

    await either.press("undo", card, by="Dee")
    assert await state(either) == before
    log = await read_log(either.db)
    written = [(e.before, e.after) for e in log if e.event == "written"]
    assert written and all(was != now for was, now in written)
    assert [(e.after, e.before) for e in reversed(log) if e.event == "restored"] == written


async def test_the_card_shows_before_and_after(desk):
    shown = to_text((await desk.propose("replace Ana with Cy as the owner of orders")).body).lower()
    assert "owners now: ana and finance" in shown and "owners after: finance and cy" in shown


async def test_a_deprecation_names_its_successor_and_the_owners_downstream(desk):
    card = await desk.propose("deprecate landing, use refunds instead")
    shown = to_text(card.body).lower()
    assert "successor: refunds" in shown and "downstream: 2 assets" in shown
    assert "ana (orders and refunds) and finance (orders and refunds)" in shown

    [_, edited] = (await desk.press("edit", card, by="Cy", text="Going in May.")).proposals
    await desk.press("approve", edited, by="Dee")
    landing = await desk.read(desk.RAW)
    assert (landing.deprecation, landing.successor) == ("Going in May.", desk.REFUNDS)


async def test_undoing_a_removal_restores_every_role_and_a_deprecations_date(either):
    roles = (ownership_type("business_owner"), ownership_type("dataowner"))
    await either.catalog.write(SetOwner(either.ORDERS, m.user_urn("ana"), roles))
    await either.catalog.write(SetDeprecation(either.ORDERS, True, "Old.", either.RAW, 1_900_000))
    before = await either.read()
    for typed in ("remove Ana as an owner of orders", "undeprecate orders"):
        await either.press("approve", card := await either.propose(typed), by="Dee")
        assert await either.read() != before
        await either.press("undo", card, by="Dee")
        after = await either.read()
        assert set(after.owners) == set(before.owners)
        assert (after.successor, after.decommission) == (either.RAW, 1_900_000)
        before = after


@pytest.mark.parametrize(
    ("typed", "theirs"),
    [
        ("move orders to Risk and Fraud", lambda urn: SetDomain(urn, "")),
        ("deprecate orders: Ours.", lambda urn: SetDeprecation(urn, True, "Theirs.")),
        ("remove Ana from orders", lambda urn: SetOwner(urn, m.group_urn("finance"), ())),
    ],
)
async def test_what_someone_changed_first_is_shown_again_and_not_overwritten(either, typed, theirs):
    card = await either.propose(typed)
    await either.catalog.write(theirs(either.ORDERS))
    before = await state(either)
    answer = await either.press("approve", card, by="Dee")
    assert "Someone has changed" in to_text(answer.body) and await state(either) == before
    await either.press("approve", answer.proposals[1], by="Dee")
    assert await state(either) != before


async def test_a_tag_that_someone_added_first_is_not_ours_to_undo(desk):
    card = await desk.propose("tag orders as PII")
    await desk.catalog.write(SetTag(desk.ORDERS, PII))
    assert "I wrote nothing" in to_text((await desk.press("approve", card)).body)
    await desk.press("undo", card)
    assert (await state(desk))["labels"] == ["PII"]


async def test_a_tag_that_was_added_twice_is_undone_at_once(desk):
    for typed in ("tag orders as PII", "untag orders as PII", "tag orders as PII"):
        await desk.press("approve", card := await desk.propose(typed))
    await desk.press("undo", card)
    assert (await state(desk))["labels"] == []


@pytest.mark.parametrize("newcomer", ["Dee", "the Audit team"])
async def test_an_approver_cannot_approve_their_own_becoming_an_owner(desk, newcomer):
    before, card = await state(desk), await desk.propose(f"make {newcomer} an owner of orders")
    refusal = await desk.press("approve", card, by="Dee")
    assert "would make you an owner" in to_text(refusal.body) and await state(desk) == before
    assert "No proposal" in to_text((await desk.say("pending", by="Dee")).body)
    await desk.press("approve", card, by="Ana")
    assert await state(desk) != before


async def test_nor_can_they_undo_their_own_removal(desk):
    await desk.press("approve", await desk.propose("make Dee an owner of orders"))
    await desk.press("approve", card := await desk.propose("take Dee off orders"))
    assert "would make you an owner" in to_text((await desk.press("undo", card, by="Dee")).body)


async def test_a_handover_that_fails_halfway_is_resumed(desk, monkeypatch):
    card, write = await desk.propose("hand orders over to Cy"), desk.catalog.write

    async def only_adding(change):
        if not change.roles:
            raise CatalogRefusal("Not now.")
        await write(change)

    monkeypatch.setattr(desk.catalog, "write", only_adding)
    assert "Stands: Cy as an owner" in to_text((await desk.press("approve", card)).body)
    monkeypatch.undo()
    await desk.press("approve", card)
    assert (await state(desk))["owners"] == owners("finance", "cy")


async def test_a_mention_is_found_by_its_email_whatever_slack_calls_them(desk):
    desk.catalog.ingest(m.person("cyrus", "C. Vance"))
    mentioned = (Person("U9", "Cy V. (he/him)", "cyrus@example.com"),)
    answer = await desk.say("add @Cy V. (he/him) as an owner of orders", mentioned=mentioned)
    assert "Add C. Vance as an owner" in to_text(answer.proposals[0].body)

    stranger = (Person("U9", "Cy", "cy@elsewhere.example"),)
    answer = await desk.say("add @Cy as an owner of orders", mentioned=stranger)
    assert "cy@elsewhere.example" in to_text(answer.body) and not answer.proposals


async def test_two_people_of_one_name_are_a_choice_unless_only_one_can_be_removed(desk):
    desk.catalog.ingest([*m.person("ana", "Ana Ruiz"), *m.person("ana2", "Ana Moss")])
    choice = await desk.say("make Ana an owner of landing")
    assert choice.route is Route.CLARIFY
    [moss] = [button for button in buttons_in(choice.body) if "Moss" in button.label]
    assert "Add Ana Moss" in to_text((await desk.say(action=moss.action)).proposals[0].body)
    assert "Remove Ana Ruiz" in to_text((await desk.propose("remove Ana as owner of orders")).body)


async def test_a_label_goes_on_the_displayed_twin_and_comes_off_both(desk):
    model = m.dataset_urn("shop.mart.orders", "dbt")
    desk.catalog.ingest([*m.dataset(model), *m.siblings(model, desk.ORDERS)])
    await desk.press("approve", await desk.propose("tag orders as PII"))
    assert (await desk.read(model)).tags and not (await desk.read()).tags
    await desk.catalog.write(SetTag(desk.ORDERS, PII))
    await desk.press("approve", await desk.propose("remove the PII tag from orders"))
    assert not (await desk.read(model)).tags and not (await desk.read()).tags


async def test_an_owner_and_a_tag_with_no_page_of_their_own_can_be_removed(desk):
    owned = {"owners": [m.user_urn("ana"), m.user_urn("ghost")], "tags": ["dbt:nightly"]}
    desk.catalog.ingest(m.labelled(desk.ORDERS, **owned))
    card = await desk.propose("remove ghost as an owner of orders")
    assert "refuse to undo" in to_text(card.body)
    await desk.press("approve", card)
    await desk.press("approve", await desk.propose("remove the dbt:nightly tag from orders"))
    assert (await state(desk))["owners"] == owners("ana") and not (await desk.read()).tags


@pytest.mark.parametrize(
    ("typed", "told"),
    [
        ("make Ana an owner of orders", "already"),
        ("remove the PII tag from orders", "does not have the tag PII"),
        ("remove the tag from orders", "has no tag"),
        ("remove an owner from orders", "Which owner"),
        ("add an owner to orders", "Say which owner"),
        ("make Zed an owner of orders", "no person or team"),
        ("tag orders as Gold", "add a new tag Gold"),
        ("add the term Gross to orders", "no glossary term"),
        ("make Cy the owner of orders.total", "A column has no owner"),
        ("tag orders.zebra as PII", "zebra"),
        ("tag giraffes as PII", "giraffes"),
        ("move orders to the Sales domain", "already"),
        ("deprecate orders.total", "whole assets"),
        ("deprecate orders in favour of orders", "its own successor"),
        ("deprecate orders in favour of orders_next", "orders_next"),
        ("undeprecate orders", "is not deprecated"),
    ],
)
async def test_what_cannot_be_changed_is_explained(desk, typed, told):
    answer = await desk.say(typed)
    assert told in to_text(answer.body) and not answer.proposals


async def test_in_a_thread_it_is_the_threads_asset_and_talk_is_left_alone(desk):
    await desk.say("who owns orders?")
    for talk in ("it should be deprecated", "let's tag it PII", "add Cy", "make Zed its owner"):
        assert not (await desk.say(talk, addressed=False)).proposals, talk
    await desk.say("who owns orders?")
    assert (await desk.say("tag it as PII", addressed=False)).subjects == (desk.ORDERS,)
    for typed in ("good catch, add Cy as an owner", "tag the total column as PII", "deprecate it"):
        assert (await desk.say(typed)).subjects == (desk.ORDERS,), typed
    assert not (await desk.say("giraffes is dead, deprecate it")).proposals


async def test_a_written_removal_is_told_as_one_and_its_card_no_longer_says_now(desk):
    card = await desk.propose("remove Ana as an owner of orders")
    answer = await desk.press("approve", card, by="Dee")
    assert "the removal of Ana as an owner of orders" in to_text(answer.body)
    assert "Owners before" in await desk.shows(card) and "Owners now" not in await desk.shows(card)
