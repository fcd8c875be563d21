"""Mentions, threads, direct messages, commands and who is refused."""

import pytest

from bot.slack import access
from core.assistant import Assistant

OWNERS = "who owns stores?"


def said_by_bot(slack, channel):
    return [m for m in slack.state.visible(channel) if m.user == slack.bot_user]


@pytest.mark.parametrize("socket_mode", [False, True])
async def test_each_way_of_asking_gets_one_answer(site, socket_mode):
    await site.start(socket_mode)
    slack = site.slack
    asked = await slack.mention(site.asker, OWNERS)
    for delivery in list(slack.courier.deliveries):
        await slack.courier.attempt(delivery)
    await slack.edit(asked, f"{asked.text} please")
    await site.settle()
    [answer] = slack.replies(asked)
    assert "Olga Berg" in answer.words

    await slack.say(site.asker, "ok thanks, off to lunch", asked)
    await slack.say(site.asker, f"<@{site.owner}> what columns does it have?", asked)
    await slack.say(site.asker, "what columns does it have?", asked)
    direct = await slack.dm(site.asker, OWNERS)
    await site.settle()
    [_, columns] = slack.replies(asked)
    assert "amount_cents" in columns.words
    [answer] = said_by_bot(slack, direct.channel)
    assert "Olga Berg" in answer.words
    assert "Olga Berg" in (await site.command(OWNERS)).words
    assert all(delivery.answer is not None for delivery in slack.courier.deliveries)
    assert [call for call in slack.calls if call.error] == []


async def test_editing_a_mention_in_asks_the_question(live):
    message = await live.slack.say(live.asker, OWNERS)
    await live.slack.edit(message, f"<@{live.slack.bot_user}> {OWNERS}")
    await live.settle()
    assert len(live.slack.replies(message)) == 1


async def test_other_talk_and_other_bots_are_not_even_stored(live):
    talk = await live.slack.say(live.asker, OWNERS)
    await live.slack.say(live.owner, OWNERS, talk)
    await live.slack.say(live.monitor, OWNERS)
    await live.settle()
    assert await live.bot.services.db.all("SELECT kind FROM jobs") == [{"kind": "sweep"}]


async def test_a_bare_mention_under_an_alert_gets_a_report_and_a_picture(live):
    attachments = [{"title": "Freshness check failed", "text": "shop.revenue is late"}]
    alert = await live.slack.say(live.monitor, "", attachments=attachments)
    report, picture, _ = await live.ask("", alert)
    assert "payments" in report.words
    assert f"<@{live.upstream_owner}>" in report.words
    [file] = picture.extra["files"]
    assert live.slack.state.files[file["id"]].content.startswith(b"\x89PNG")


async def test_a_threads_text_is_read_for_saving(live):
    root = await live.slack.say(live.owner, f"<@{live.asker}> stores reloads at 5 &amp; 6")
    live.slack.methods.page_size = 1
    await live.slack.say(live.asker, "Noted for the runbook.", root)
    [card] = await live.ask("save this thread", root)
    assert "reloads at 5 & 6" in card.words
    assert "Noted for the runbook" in card.words


async def test_a_private_answer_is_shared_once_and_can_be_followed_up(live):
    slack = live.slack
    private = await live.command(OWNERS)
    await live.command("who owns payments?")
    assert said_by_bot(slack, slack.channel) == []
    for _ in range(2):
        await slack.click(live.asker, private, "Share to channel")
    await live.settle()
    [shared] = said_by_bot(slack, slack.channel)
    assert "Olga Berg" in shared.words and f"<@{live.asker}>" in shared.words
    await slack.say(live.owner, "what columns does it have?", shared)
    await live.settle()
    [columns] = slack.replies(shared)
    assert "amount_cents" in columns.words and "stores" in columns.words


async def test_a_private_report_shows_nothing_in_public_until_it_is_shared(live):
    private = await live.command("triage revenue")
    assert said_by_bot(live.slack, live.slack.channel) == []
    await live.slack.click(live.asker, private, "Share to channel")
    await live.settle()
    report, picture, card = said_by_bot(live.slack, live.slack.channel)
    assert "Approve" in card.buttons and picture.extra["files"]
    assert card.thread_ts == picture.thread_ts == report.ts


async def test_commands_work_where_the_bot_is_not_a_member(live):
    slack = live.slack
    public = slack.add_channel("elsewhere", joined=False)
    await slack.click(live.asker, await live.command(OWNERS, channel=public), "Share to channel")
    assert "/invite" in (await live.command("watch", channel=public)).words
    assert "Olga Berg" in said_by_bot(slack, public)[0].words

    hidden = slack.add_channel("hidden", "private", joined=False)
    assert "Olga Berg" in (await live.command(OWNERS, channel=hidden)).words
    receipt = await live.command("set the description of stores to: Shops.", channel=hidden)
    assert "posted elsewhere" in receipt.words
    assert "Approve" in said_by_bot(slack, slack.state.direct_channel(live.asker))[0].buttons


async def test_every_command_word(live):
    await live.ask("remember: stores is rebuilt at 02:15 UTC")
    await live.ask("set the description of stores to: Shops.")
    for text, words in {
        "": "/mycelium watch",
        "ask who owns payments": "Ravi Nair",
        "search refunds": "refunds",
        "search": "/mycelium search <words>",
        "recall stores": "02:15",
        "review": "review",
        "pending": "stores",
        "unwatch": "not watching",
        "status": "Write-back: on",
    }.items():
        assert words in (await live.command(text, live.owner)).words, text


async def test_home_shows_what_is_mine_and_what_is_public(live):
    slack = live.slack
    await live.ask("why is revenue stale?")
    await live.ask("why is refunds stale?", channel=slack.add_channel("secret", "private"))
    await live.ask("who owns zebra_crossings?", user=live.owner)
    await live.ask("who owns giraffe_necks?")
    await slack.open_home(live.owner)
    await live.settle()
    approvals, _, rest = str(slack.state.homes[live.owner]).partition("Recent investigations")
    assert "revenue" in approvals
    assert "revenue" in rest and "refunds" not in rest
    assert "zebra_crossings" in rest and "giraffe_necks" not in rest


@pytest.mark.parametrize("allowed", [False, True])
async def test_outsiders_are_refused_unless_allowed(site, allowed):
    await site.start(mycelium_allow_outsiders=allowed)
    slack = site.slack
    guest = slack.add_person("Gus", kind="guest")
    stranger = slack.add_person("Eve", kind="external")
    partners = slack.add_channel("partners", shared=True)
    for user, channel in ((guest, ""), (stranger, ""), (site.asker, partners)):
        assert len(await site.ask(OWNERS, user=user, channel=channel)) == allowed
        assert ("Olga" in (await site.command(OWNERS, user, channel)).words) == allowed
        assert ("ALLOW_OUTSIDERS" in slack.ephemerals(user)[0].words) != allowed
    await slack.open_home(guest)
    await site.settle()
    assert ("Recent investigations" in str(slack.state.homes[guest])) == allowed


async def test_an_allow_list_keeps_the_bot_to_its_channels(site):
    await site.start(mycelium_channels=site.slack.channel)
    assert await site.ask(OWNERS)
    assert not await site.ask(OWNERS, channel=site.slack.add_channel("random"))
    assert "MYCELIUM_CHANNELS" in site.slack.ephemerals(site.asker)[0].words
    await site.slack.open_home(site.asker)
    await site.settle()
    assert "MYCELIUM_CHANNELS" in str(site.slack.state.homes[site.asker])


async def test_the_rate_limit_is_per_person_and_passes(live, monkeypatch):
    monkeypatch.setattr(access, "REQUESTS_A_MINUTE", 2)
    assert [len(await live.ask(OWNERS)) for _ in range(3)] == [1, 1, 0]
    assert "in a minute" in live.slack.ephemerals(live.asker)[0].words
    assert await live.ask(OWNERS, user=live.owner)
    live.clock.advance(seconds=61)
    assert await live.ask(OWNERS)


async def test_an_oversized_question_is_told_the_limit(live):
    [answer] = await live.ask("a " * 20_001)
    assert "40,000 characters" in answer.words


async def test_the_sweep_runs_once_a_day_however_often_the_bot_starts(site, monkeypatch):
    days = []

    async def sweep(assistant, key):
        days.append(assistant.clock().day)
        return []

    monkeypatch.setattr(Assistant, "sweep", sweep)
    for hours in (0, 1, 24):
        site.clock.advance(hours=hours)
        await site.start()
        await site.stop()
    assert days == [15, 16]


async def test_an_answer_is_shared_once_where_the_bot_is_not_a_member(live):
    public = live.slack.add_channel("elsewhere", joined=False)
    private = await live.command(OWNERS, channel=public)
    for _ in range(2):
        await live.slack.click(live.asker, private, "Share to channel")
    await live.settle()
    assert len(said_by_bot(live.slack, public)) == 1
    assert "already" in live.slack.ephemerals(live.asker)[-1].words
