"""Sequences that could write the wrong thing, or write to the wrong asset."""

import pytest

from blocks.text import to_text
from core.domain.entities import Part
from core.domain.layout import Action
from tests.support import metadata as m
from tests.support.gms import serve_gms

FACT = "orders excludes test purchases"


@pytest.mark.parametrize(
    "target", ["the upstream of orders", "the table that feeds orders", "orders staging table"]
)
async def test_words_around_a_name_that_mean_another_asset_are_refused(desk, target):
    await desk.say("who owns refunds?")

    assert not (await desk.say(f"set the description of {target} to: Text.")).proposals

    card = await desk.propose("set its description to: Text.")
    assert "Target: shop.mart.refunds on snowflake" in to_text(card.body)


@pytest.mark.parametrize(
    "target", ["the snowflake orders table", "mart.orders in production", "ordres", "{urn}"]
)
async def test_words_that_only_describe_the_asset_are_accepted(desk, target):
    card = await desk.propose(f"set the description of {target.format(urn=desk.ORDERS)} to: Text.")
    assert "Target: shop.mart.orders on snowflake" in to_text(card.body)


async def test_appending_keeps_what_is_there(desk):
    await desk.press("approve", await desk.propose("add to the description of orders: No tests."))
    assert await desk.description() == "Orders. From the tills.\n\nNo tests."


async def test_a_fact_whose_grounds_moved_is_neither_drafted_from_nor_saved(desk):
    await desk.say(f"remember: {FACT}")
    assert FACT in (await desk.propose("document orders")).editable_text

    desk.catalog.ingest(m.schema(desk.ORDERS, ["id"]))

    assert FACT not in (await desk.propose("document orders")).editable_text
    assert "column total is gone" in to_text((await desk.say("save this fact")).body)


async def test_this_is_the_fact_just_taught_even_about_another_asset(desk):
    await desk.say("why is orders stale?")
    await desk.say("remember: refunds excludes vouchers")
    assert "Save a fact about refunds" in to_text((await desk.propose("save this")).body)


async def test_a_fact_that_was_forgotten_while_its_proposal_waited_is_not_written(desk):
    await desk.say(f"remember: {FACT}")
    card = await desk.propose("save this")
    [closed] = (await desk.say("forget that")).proposals

    assert closed.id == card.id and not closed.is_open
    assert "has been forgotten" in to_text((await desk.press("approve", card)).body)
    assert "written" not in await desk.events()


async def test_a_report_that_was_marked_as_wrong_is_not_written(desk):
    found = await desk.say("why is orders stale?")
    await desk.say(action=Action("memory.wrong", {"report": found.report.id}))

    for answer in [
        await desk.press("approve", found.proposals[0]),
        await desk.say("save the report"),
    ]:
        assert "marked as wrong" in to_text(answer.body)
    assert "Say what is wrong" in to_text((await desk.say("raise an incident")).body)
    assert "written" not in await desk.events()


async def test_a_refusal_names_everyone_who_can(desk):
    refusal = await desk.press("approve", await desk.dictate("Text."), by="Cy")
    assert "Ask Ana, members of Finance or Dee." in to_text(refusal.body)


@pytest.mark.parametrize(
    "again", ["raise an incident", "open an incident on orders: fault traced to landing"]
)
async def test_an_incident_that_is_open_is_pointed_to(desk, again):
    await desk.say("why is orders stale?")
    await desk.press("approve", await desk.propose("raise an incident"))

    answer = await desk.say(again)
    assert "open already: “Fault traced to landing”" in to_text(answer.body)
    assert not answer.proposals
    assert "Priority: High" in to_text((await desk.propose("raise a P2 incident: Doubled")).body)


@pytest.mark.parametrize("may_choose_urn", [True, False])
async def test_so_is_one_that_the_index_does_not_show_yet(desk, may_choose_urn):
    async with serve_gms(desk.catalog) as gms:
        gms.uneditable = set() if may_choose_urn else {"incident"}
        desk.restart(gms.connect())
        card = await desk.propose("raise an incident on orders: Doubled")
        gms.freeze_index()
        await desk.press("approve", card)
        assert "open already" in to_text((await desk.say("raise an incident: Doubled")).body)


async def test_checking_again_leaves_one_open_card_and_one_document(desk):
    await desk.press("approve", await desk.propose("why is orders stale?"))
    assert not (await desk.say("check again")).proposals
    desk.catalog.ingest(m.labelled(desk.RAW, owners=[m.user_urn("bo")]))
    second = await desk.propose("check again")
    third = await desk.propose("check again")

    assert "Replaced" in await desk.shows(second)
    await desk.press("approve", third)
    assert len((await desk.read(desk.ORDERS, Part.DOCUMENTS)).documents) == 1
