import pytest

from bot.slack.proposals import request_approval
from core.domain.conversation import Question
from core.domain.requests import ProposeDescription
from core.routing.finder import find_subject
from core.store.jobs import Jobs

PROPOSE = "set the description of stores to: One row per shop."
WRITTEN = "One row per shop."


@pytest.mark.parametrize("socket_mode", [False, True])
async def test_approving_editing_and_undoing(site, socket_mode):
    await site.start(socket_mode)
    slack = site.slack
    [card] = await site.ask(PROPOSE)
    assert list(card.reactions) == ["white_check_mark", "x"]

    await slack.react(site.asker, card, "white_check_mark")
    await site.settle()
    assert "Olga Berg" in slack.ephemerals(site.asker)[0].words
    assert WRITTEN not in await site.description()

    await slack.click(site.asker, card, "Edit")
    await site.settle()
    assert WRITTEN in str(slack.state.modals[site.asker])
    await slack.submit(site.asker, "Shops & <kiosks>.")
    await site.settle()
    [edited] = slack.replies(card)
    await slack.click(site.owner, edited, "Approve")
    await site.settle()
    assert "Shops & <kiosks>." in await site.description()
    assert "Undo" in edited.buttons and "Approve" not in card.buttons

    await slack.react(site.owner, edited, "leftwards_arrow_with_hook")
    await site.settle()
    assert "Nightly." in await site.description()
    assert [call for call in slack.calls if call.error] == []


async def test_the_emoji_are_settings_and_a_group_may_approve(site):
    group = site.slack.add_group("stewards", [site.upstream_owner])
    await site.start(mycelium_approve_emoji=":thumbsup:", mycelium_approvers=group)
    [card] = await site.ask(PROPOSE)
    for emoji, approves in (("white_check_mark", False), ("+1::skin-tone-4", True)):
        await site.slack.react(site.upstream_owner, card, emoji)
        await site.settle()
        assert (WRITTEN in await site.description()) == approves


@pytest.mark.parametrize("kind", ["guest", "bot", "deactivated", "external", "unreadable"])
async def test_an_approver_is_looked_up_afresh(live, kind):
    [card] = await live.ask(PROPOSE, user=live.owner)
    if kind == "unreadable":
        live.slack.fail("users.info", "503", times=5)
    else:
        live.slack.state.users[live.owner].kind = kind
    await live.slack.react(live.owner, card, "white_check_mark")
    await live.settle()
    assert WRITTEN not in await live.description()


async def test_a_card_is_posted_once_through_a_dropped_connection(live):
    live.slack.fail("chat.postMessage", "dropped")
    asked = await live.slack.mention(live.asker, PROPOSE)
    await live.settle(seconds=2)
    [card] = live.slack.replies(asked)
    await live.slack.react(live.owner, card, "white_check_mark")
    await live.settle()
    assert WRITTEN in await live.description()


async def test_a_late_edit_click_says_to_click_again(live):
    [card] = await live.ask(PROPOSE)
    live.slack.fail("views.open", "expired_trigger_id", times=2)
    await live.slack.click(live.asker, card, "Edit")
    await live.settle()
    assert "Click Edit again" in live.slack.ephemerals(live.asker)[0].words


async def test_the_editor_opens_while_every_job_waits_for_slack(live):
    slack = live.slack
    [card] = await live.ask(PROPOSE)
    lookups = slack.fail("users.info", "held", times=40)
    for number in range(33):
        await slack.mention(slack.add_person(f"Newcomer {number}"), "who owns stores?")
    await slack.click(live.owner, card, "Edit")
    assert WRITTEN in str(await slack.until(lambda: slack.state.modals.get(live.owner)))
    lookups.release.set()


async def test_a_mentioned_person_becomes_an_owner_by_their_email(live):
    ravi = live.slack.add_person("R. (on leave)", "ravi@example.com")
    [card] = await live.ask(f"make <@{ravi}> an owner of stores")
    assert "Add Ravi Nair as an owner" in card.words
    await live.slack.click(live.owner, card, "Approve")
    await live.settle()
    assert "Ravi Nair" in (await live.ask("who owns stores?"))[0].words


async def test_the_sweep_updates_an_expired_card(site):
    await site.start()
    [card] = await site.ask(PROPOSE)
    await site.stop()
    site.clock.advance(days=8)
    await site.start()
    assert "expired" in card.words.lower() and "Approve" not in card.buttons
    assert await Jobs(site.bot.services.db).unfinished() == []


async def test_a_proposal_is_found_and_approved_from_home(live):
    slack = live.slack
    await live.command(PROPOSE)
    [card] = slack.state.visible(slack.channel)
    await slack.open_home(live.owner)
    await live.settle()
    await slack.click_home(live.owner, "Open 1")
    await live.settle()
    [copy] = slack.state.visible(slack.state.direct_channel(live.owner))
    await slack.click(live.owner, copy, "Approve")
    await live.settle()
    assert WRITTEN in await live.description()
    assert "Undo" in card.buttons
    assert "Approved by" in slack.state.visible(copy.channel)[-1].words


async def test_an_agents_proposal_waits_in_the_proposal_channel(site):
    channel = site.slack.add_channel("approvals")
    await site.start(mycelium_proposal_channel=channel)
    services = site.bot.services
    turn = services.assistant.begin(Question())
    subject = await find_subject(turn, "stores")
    request = ProposeDescription(asset=subject.asset.urn, text=WRITTEN)
    answer = await services.assistant.handle(turn, request)
    await request_approval(channel, services.db, answer)
    await site.settle()
    [card] = site.slack.state.visible(channel)
    await site.slack.click(site.owner, card, "Approve")
    await site.settle()
    assert WRITTEN in await site.description()


async def test_a_proposal_opened_away_from_its_report_shows_the_report(live):
    await live.command("triage revenue", live.owner)
    await live.slack.click(live.owner, await live.command("pending", live.owner), "Open 1")
    await live.settle()
    opened = live.slack.ephemerals(live.owner)[-1].words
    assert "most likely began" in opened and "report above" not in opened
