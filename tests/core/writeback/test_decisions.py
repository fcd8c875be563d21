import asyncio
import re
from dataclasses import replace
from pathlib import Path

import pytest

from blocks.text import to_text
from core.catalog.protocol import CatalogError, CatalogRefusal
from core.domain.layout import Mention, spans_in
from core.domain.people import Person
from core.domain.writes import SetDescription
from core.writeback.audit import read_log
from core.writeback.proposal import State
from tests.support import metadata as m

OLD = "Orders. From the tills."


async def test_a_change_is_written_on_approval_audited_and_undone(make_desk, any_db):
    desk = make_desk(any_db)
    card = await desk.dictate("Orders. One row an order.")
    assert card.is_open and await desk.description() == OLD
    shown = to_text(card.body)
    assert "- From the tills.\n+ One row an order." in shown
    assert "May approve: Ana, members of Finance, Mycelium's approvers" in shown
    assert "Expires 2026-09-22 03:00 UTC" in shown

    done = await desk.press("approve", card)
    assert "Approved by Ana" in to_text(done.body) and not done.private
    assert await desk.description() == "Orders. One row an order."

    await desk.press("undo", card, by="Dee")
    assert await desk.description() == OLD
    log = await read_log(any_db)
    assert [(e.event, e.person, e.before, e.after) for e in log] == [
        ("proposed", "Cy", "", ""),
        ("approved", "Ana", "", ""),
        ("written", "Ana", OLD, "Orders. One row an order."),
        ("applied", "Ana", "", ""),
        ("undo asked", "Dee", "", ""),
        ("restored", "Dee", "Orders. One row an order.", OLD),
        ("undone", "Dee", "", ""),
    ]
    assert {entry.permalink for entry in log} == {desk.LINK}


async def test_approvers_on_two_replicas_write_once(make_desk, any_db):
    desk = make_desk(any_db)
    card = await desk.dictate("New.")
    presses = []
    for name in ["Ana", "Ana", "Bo", "Dee"]:
        desk.restart()
        presses.append(asyncio.create_task(desk.press("approve", card, by=name)))
        await asyncio.sleep(0)
    answers = await asyncio.gather(*presses)
    assert sorted(answer.private for answer in answers) == [False, True, True, True]
    assert await desk.events() == ["proposed", "approved", "written", "applied"]


async def test_a_redelivery_gets_the_same_answer_and_adds_nothing(desk):
    command = "set the description of orders to: New."
    [card] = (await desk.say(command, key="asked")).proposals
    assert (await desk.say(command, key="asked")).proposals == (card,)
    first, second = [await desk.press("approve", card, key="pressed") for _ in range(2)]
    assert (first.body, first.proposals) == (second.body, second.proposals)
    assert (await desk.say(command, key="asked")).proposals == first.proposals
    await desk.press("undo", card)
    await desk.press("approve", card, key="pressed")
    assert await desk.description() == OLD


@pytest.mark.parametrize("name", ["Ana", "Bo", "Dee"])
async def test_owners_their_teams_and_approvers_may_approve(desk, name):
    await desk.press("approve", await desk.dictate("New."), by=name)
    assert await desk.description() == "New."


async def test_so_may_a_member_of_an_approving_slack_group(desk, directory):
    directory.groups["S1OPS"] = {"U1CY"}
    desk.restart(mycelium_approvers="S1OPS")
    await desk.press("approve", await desk.dictate("New."), by="Cy")
    assert await desk.description() == "New."


async def test_a_bystander_is_told_privately_who_can(desk):
    card = await desk.dictate("New.", by="Bo")
    for verb in ["approve", "reject"]:
        refusal = await desk.press(verb, card, by="Cy")
        assert refusal.private and "Ana, members of Finance" in to_text(refusal.body)
        assert [s.person_id for s in spans_in(refusal.body) if isinstance(s, Mention)] == ["U1DEE"]
    await desk.press("approve", card)
    await desk.press("undo", card, by="Cy")
    assert await desk.description() == "New."
    assert (await desk.events()).count("refused") == 3


@pytest.mark.parametrize("name", ["Ana", "Dee"])
async def test_someone_who_left_after_reacting_cannot_approve(desk, directory, name):
    card = await desk.dictate("New.")
    then = directory.people[f"U1{name.upper()}"]
    directory.add(replace(then, is_member=False))
    await desk.say(asker=then, action=card.body[-1].buttons[0].action)
    assert await desk.description() == OLD


async def test_nobody_approves_while_the_lookup_fails(desk, directory):
    card = await desk.dictate("New.")
    directory.failing = True
    answer = await desk.press("approve", card, by="Dee")
    assert answer.private and "could not check" in to_text(answer.body)
    assert await desk.description() == OLD


async def test_ownership_is_judged_at_approval(desk):
    card = await desk.dictate("New.")
    desk.catalog.ingest(m.ownership(desk.ORDERS, [m.user_urn("cy")]))
    await desk.press("approve", card, by="Ana")
    assert await desk.description() == OLD
    await desk.press("approve", card, by="Cy")
    assert await desk.description() == "New."


async def test_an_editable_or_missing_email_makes_nobody_an_owner(desk, directory):
    desk.catalog.ingest(m.person("ana", email=""))
    for name in ["ana", "bo"]:
        edited = {"email": "cy@example.com", "displayName": "cy@example.com"}
        desk.catalog.ingest(m.record(m.user_urn(name), "corpUserEditableInfo", edited))
    directory.add(Person("U1ED", "Ed"))
    card = await desk.dictate("New.")
    for name in ["Cy", "Ed"]:
        await desk.press("approve", card, by=name)
    assert await desk.description() == OLD


async def test_a_second_person_can_be_demanded_even_after_an_edit(desk):
    desk.restart(mycelium_require_second_person=True)
    edited = (await desk.press("edit", await desk.dictate("New."), text="Newer.")).proposals[1]
    assert "not Ana" in to_text(edited.body)
    assert "someone else" in to_text((await desk.press("approve", edited)).body)
    assert await desk.description() == OLD
    await desk.press("approve", edited, by="Bo")
    assert await desk.description() == "Newer."


async def test_the_operator_needs_no_directory(desk, directory):
    card = await desk.dictate("New.")
    directory.failing = True
    operator = Person("terminal:ops", "ops", is_operator=True)
    await desk.say(asker=operator, action=card.body[-1].buttons[0].action)
    assert await desk.description() == "New."


@pytest.mark.parametrize("name", ["Ana", "Cy"])
async def test_a_rejected_or_withdrawn_proposal_stays_so(desk, name):
    card = await desk.dictate("New.")
    await desk.press("reject", card, by=name)
    late = await desk.press("approve", card, by="Dee")
    assert f"rejected by {name}" in to_text(late.body) and await desk.description() == OLD


async def test_an_edit_makes_a_new_proposal_and_ends_the_old(desk):
    old = await desk.dictate("New.")
    assert old.editable_text == "New."
    replaced, fresh = (await desk.press("edit", old, text=" Newer.\r\n")).proposals
    assert (replaced.id, replaced.is_open, fresh.editable_text) == (old.id, False, "Newer.")
    await desk.press("approve", old)
    assert await desk.description() == OLD


async def test_a_bystanders_edit_leaves_the_original_open(desk):
    answer = await desk.press("edit", await desk.dictate("New.", by="Bo"), by="Cy", text="Mine.")
    assert [card.is_open for card in answer.proposals] == [True, True]


async def test_applying_one_proposal_outdates_its_rivals_only(desk):
    first, second = await desk.dictate("First."), await desk.dictate("Second.")
    column = await desk.propose("set the description of orders.total to: With VAT.")
    done = await desk.press("approve", first)
    assert [(card.id, card.is_open) for card in done.proposals] == [
        (first.id, False),
        (second.id, False),
    ]
    assert (await desk.shows(column)).startswith("Proposal")
    renewals = [(await desk.press("approve", second)).proposals[1] for _ in range(2)]
    assert renewals[0] == renewals[1] and await desk.description() == "First."


@pytest.mark.parametrize("how", ["edited", "ingested"])
async def test_a_changed_target_is_shown_and_never_overwritten(desk, how):
    card = await desk.dictate("New.")
    if how == "edited":
        desk.edit_in_datahub("Theirs.")
    else:
        desk.catalog.ingest(m.dataset(desk.ORDERS, description="Theirs."))
    answer = await desk.press("approve", card)
    assert "Someone has changed the description of orders" in to_text(answer.body)
    assert await desk.description() == "Theirs."
    fresh = answer.proposals[1]
    assert fresh.is_open and "Theirs." in to_text(fresh.body)
    await desk.press("approve", fresh)
    assert await desk.description() == "New."


async def test_a_dropped_column_is_not_written_to(desk):
    card = await desk.propose("set the description of orders.total to: With VAT.")
    desk.catalog.ingest(m.schema(desk.ORDERS, ["id"]))
    answer = await desk.press("approve", card)
    assert "no longer in DataHub" in to_text(answer.body)
    assert await desk.events() == ["proposed", "approved", "outdated"]


async def test_undo_leaves_a_later_edit_alone(desk):
    card = await desk.dictate("New.")
    await desk.press("approve", card)
    desk.edit_in_datahub("Theirs.")
    answer = await desk.press("undo", card, by="Dee")
    assert "could not undo" in to_text(answer.body) and await desk.description() == "Theirs."
    assert "Approved by Ana" in await desk.shows(card)


async def test_a_refused_write_leaves_the_proposal_open_with_the_reason(desk, faulty):
    card = await desk.dictate("New.")
    desk.restart(faulty(desk.catalog, SetDescription, CatalogRefusal("Grant Edit Description.")))
    answer = await desk.press("approve", card)
    assert "Grant Edit Description." in to_text(answer.body) and answer.proposals[0].is_open
    desk.restart()
    await desk.press("approve", card)
    assert await desk.description() == "New." and "Grant" not in await desk.shows(card)


async def test_a_write_that_does_not_read_back_is_not_confirmed(desk, faulty):
    card = await desk.dictate("New.")
    desk.restart(faulty(desk.catalog, SetDescription, error=None))
    answer = await desk.press("approve", card)
    assert "reads back something else" in to_text(answer.body)
    assert "written" not in await desk.events()


@pytest.mark.parametrize(("verb", "text"), [("approve", "New."), ("undo", OLD)])
async def test_a_write_whose_reply_was_lost_can_be_resumed_or_undone(desk, faulty, verb, text):
    card = await desk.dictate("New.")
    desk.restart(faulty(desk.catalog, SetDescription, CatalogError("Timed out."), arrives=True))
    assert "Sent, but not confirmed" in to_text((await desk.press("approve", card)).body)
    desk.restart()
    answer = await desk.press(verb, card)
    assert await desk.description() == text and "Timed out" not in to_text(answer.body)


async def test_a_proposal_expires_after_seven_days_and_can_be_made_again(desk, clock):
    pressed, swept = await desk.dictate("New."), await desk.dictate("Other.")
    clock.advance(days=7, seconds=-1)
    assert await desk.assistant.sweep() == []
    clock.advance(seconds=1)
    assert "expired" in to_text((await desk.press("approve", pressed)).body)
    assert await desk.description() == OLD
    assert [c.id for a in await desk.assistant.sweep() for c in a.proposals] == [swept.id]
    await desk.press("approve", (await desk.press("renew", pressed)).proposals[1])
    assert await desk.description() == "New."


async def test_pending_lists_only_what_the_asker_may_approve(desk):
    await desk.dictate("New.")
    await desk.propose("set the description of landing to: Unowned.")
    listed = {n: to_text((await desk.say("pending", by=n)).body) for n in ["Bo", "Cy", "Dee"]}
    assert "orders" in listed["Bo"] and "landing" not in listed["Bo"]
    assert "orders" in listed["Dee"] and "landing" in listed["Dee"]
    assert "No proposal" in listed["Cy"]


async def test_a_pending_proposal_can_be_opened_and_approved_from_the_list(desk):
    await desk.dictate("New.")
    answer = await desk.press("pending", by="Bo")
    for _ in ["Open 1", "Approve"]:
        assert answer.private
        answer = await desk.say(by="Bo", action=answer.body[-1].buttons[0].action)
    assert await desk.description() == "New."


async def test_while_it_is_off_nothing_is_proposed_offered_or_written(desk):
    card = await desk.dictate("New.")
    desk.restart(mycelium_writeback_enabled=False)
    for answer in [await desk.press("approve", card), await desk.say("document refunds")]:
        assert "MYCELIUM_WRITEBACK_ENABLED=true" in to_text(answer.body) and not answer.proposals
    assert not (await desk.say("why is orders stale?")).proposals
    assert await desk.events() == ["proposed"]


async def test_nothing_is_proposed_or_approved_over_the_api(desk):
    card = await desk.dictate("New.")
    await desk.say("set the description of orders to: Other.", asker=None)
    await desk.say(asker=None, action=card.body[-1].buttons[0].action)
    assert await desk.events() == ["proposed"]


def test_the_docs_draw_every_state():
    page = (Path(__file__).parents[3] / "docs" / "write-back.md").read_text("utf-8")
    assert set(re.findall(r"--> (\w+)", page)) == set(State)
