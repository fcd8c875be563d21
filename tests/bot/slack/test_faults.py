"""Slack, the store and the bot itself go wrong; each mention still has exactly one answer."""

import asyncio

import pytest
from click.testing import CliRunner

from bot.cli import jobs as jobs_cli
from bot.slack import api, progress
from core.domain.clock import system_clock
from core.domain.errors import InputError
from core.memory.handlers import Memory
from core.routing.router import Router
from core.store.database import StoreError
from core.store.jobs import Jobs
from tests.support.deployment import deployment

OWNERS = "who owns stores?"


@pytest.mark.parametrize("error", ["dropped", "503", "internal_error", "ratelimited"])
async def test_a_post_that_fails_is_made_exactly_once(live, error):
    live.slack.methods.page_size = 1
    live.slack.fail("chat.postMessage", error)
    asked = await live.slack.mention(live.asker, OWNERS)
    await live.settle(seconds=2)
    [answer] = live.slack.replies(asked)
    assert "Olga Berg" in answer.words


async def test_an_approval_counts_before_slack_has_confirmed_the_proposals_post(live):
    live.slack.fail("chat.postMessage", "dropped")
    [card] = await live.ask("set the description of stores to: One row per shop.")
    await live.slack.react(live.owner, card, "white_check_mark")
    await live.settle(seconds=2)
    await live.settle(seconds=4)
    assert "One row per shop." in await live.description()
    assert await Jobs(live.bot.services.db).unfinished() == []


async def test_a_dropped_direct_message_is_not_sent_twice(live):
    live.slack.fail("chat.postMessage", "dropped")
    asked = await live.slack.dm(live.asker, OWNERS)
    await live.settle(seconds=2)
    assert len(live.slack.state.visible(asked.channel)) == 2


async def test_a_throttled_or_busy_channel_holds_up_no_other(live, monkeypatch):
    waits, resume = asyncio.Queue(), asyncio.Event()

    async def wait(seconds):
        waits.put_nowait(seconds)
        await resume.wait()

    monkeypatch.setattr(api, "_wait", wait)
    monkeypatch.setattr(api, "_POSTS_IN_A_BURST", 1)
    slack = live.slack
    slack.fail("chat.postMessage", "ratelimited", retry_after=300)
    throttled = await slack.mention(live.asker, OWNERS)
    assert await waits.get() > 200
    other = await slack.mention(live.asker, OWNERS, channel=slack.add_channel("other"))
    await slack.until(lambda: slack.replies(other))
    assert not slack.replies(throttled)
    resume.set()
    await live.settle()
    assert len(slack.replies(throttled)) == 1

    assert waits.empty()
    await asyncio.gather(*(slack.mention(live.asker, OWNERS) for _ in range(10)))
    await live.settle()
    assert not waits.empty()  # past the burst, posts wait their turn


async def test_refused_blocks_arrive_as_inert_text(live):
    live.slack.fail("chat.postMessage", "invalid_blocks")
    [card] = await live.ask("set the description of stores to: Ask &lt;!channel&gt; first.")
    assert not card.blocks and "Ask &lt;!channel&gt; first." in card.text
    live.slack.fail("response_url", "invalid_blocks")
    answer = await live.command(OWNERS)
    assert not answer.blocks and "Olga Berg" in answer.text


async def test_a_report_stands_without_its_picture(live):
    live.slack.fail("upload", "503")
    report, *_ = await live.ask("why is revenue stale?")
    assert "Not determined" in report.words
    assert await Jobs(live.bot.services.db).unfinished() == []


async def test_a_command_is_one_message_where_a_mention_would_show_progress(live, monkeypatch):
    monkeypatch.setattr(progress, "PROGRESS_AFTER_SECONDS", 0)
    await live.slack.command(live.asker, "triage revenue is stale")
    await live.settle()
    [report] = live.slack.ephemerals(live.asker)
    assert "Not determined" in report.words


async def test_slow_work_shows_progress_and_holds_up_no_lookup(live, monkeypatch):
    resume, investigate = asyncio.Event(), Memory.investigate

    async def slowly(*args):
        await resume.wait()
        return await investigate(*args)

    monkeypatch.setattr(Memory, "investigate", slowly)
    monkeypatch.setattr(progress, "PROGRESS_AFTER_SECONDS", 0)
    monkeypatch.setattr("bot.worker._SEATS", 1)
    slack = live.slack
    slow = await slack.mention(live.asker, "why is revenue stale?")
    [line] = await slack.until(lambda: slack.replies(slow))
    assert "Looking into it" in line.words
    quick = await slack.mention(live.asker, OWNERS)
    await slack.until(lambda: slack.replies(quick))
    resume.set()
    await live.settle()
    report, ping, *_ = slack.replies(slow)
    assert report is line and "Not determined" in report.words
    assert f"<@{live.upstream_owner}>" in ping.words


async def test_a_bug_is_a_reply_and_a_dead_job_that_can_be_retried(live, monkeypatch):
    async def run(*args):
        env = {"MYCELIUM_DATA_DIR": str(live.folder / "data")}
        return await asyncio.to_thread(CliRunner().invoke, jobs_cli.command, args, env=env)

    with monkeypatch.context() as broken:
        broken.setattr(Router, "route", None)
        [reply] = await live.ask(OWNERS)
    assert "could not finish" in reply.words
    job_id, state, *_, error = (await run("list")).output.splitlines()[1].split()
    assert (state, error) == ("dead", "TypeError")
    assert isinstance((await run("retry", "999")).exception, InputError)
    assert (await run("retry", job_id)).output == "Queued 1 job again.\n"
    await live.settle()
    assert "Olga Berg" in reply.words
    assert "No job" in (await run("list")).output


async def test_a_lasting_outage_is_admitted_and_then_made_good(live):
    live.slack.fail("users.info", "503", times=2)
    asked = await live.slack.mention(live.asker, OWNERS)
    await live.settle(seconds=2)
    assert "keep trying" in live.slack.replies(asked)[0].words
    await live.settle(seconds=4)
    [answer] = live.slack.replies(asked)
    assert "Olga Berg" in answer.words


@pytest.mark.parametrize("socket_mode", [False, True])
async def test_an_event_that_cannot_be_stored_is_not_acknowledged(site, monkeypatch, socket_mode):
    async def full(*_):
        raise StoreError("The disk is full.")

    await site.start(socket_mode)
    with monkeypatch.context() as away:
        away.setattr(Jobs, "add", full)
        away.setattr("bot.sandbox.delivery._PATIENCE_SECONDS", 0.05)
        asked = await site.slack.mention(site.asker, OWNERS)
    first, *_ = deliveries = site.slack.courier.deliveries
    assert all(delivery.answer is None for delivery in deliveries)
    await site.slack.courier.attempt(first)
    await site.settle()
    assert len(site.slack.replies(asked)) == 1


async def test_socket_mode_reconnects(site):
    await site.start(socket_mode=True)
    await site.slack.courier.disconnect()
    assert await site.ask(OWNERS)


async def test_two_replicas_share_the_work_and_one_is_killed(tmp_path, postgres_url, clock):
    clock.now = system_clock()
    async with deployment(tmp_path, clock) as site:
        slack = site.slack
        doomed = await site.spawn(database_url=postgres_url)
        slack.connect(doomed.port)
        held = slack.fail("chat.postMessage", "held", times=3)
        asked = [await slack.mention(site.asker, OWNERS) for _ in range(3)]
        await slack.until(lambda: all(map(slack.replies, asked)))
        await slack.mention(site.asker, "what columns does it have?", asked[0])

        await site.start(database_url=postgres_url)
        asked += [await slack.mention(site.asker, OWNERS) for _ in range(6)]
        await slack.until(lambda: all(map(slack.replies, asked)))
        assert len(slack.replies(asked[0])) == 1  # its thread is still with the other replica
        doomed.kill()
        await doomed.wait()
        held.release.set()
        await site.settle(minutes=5)

        assert [len(slack.replies(message)) for message in asked] == [2] + [1] * 8
        assert "amount_cents" in slack.replies(asked[0])[1].words
        db = site.bot.services.db
        assert await Jobs(db).unfinished() == []
        assert len(await db.all("SELECT id FROM jobs WHERE kind = 'sweep'")) == 1


async def test_a_proposal_sent_to_its_author_is_not_sent_twice(live):
    slack = live.slack
    hidden = slack.add_channel("hidden", "private", joined=False)
    slack.fail("chat.postMessage", "channel_not_found")
    slack.fail("chat.postMessage", "dropped")
    await slack.command(live.asker, "set the description of stores to: Shops.", hidden)
    await live.settle(seconds=2)
    [card] = slack.state.visible(slack.state.direct_channel(live.asker))
    await slack.react(live.owner, card, "white_check_mark")
    await live.settle()
    assert "Shops." in await live.description()


async def test_a_report_that_replaces_an_apology_still_notifies_the_owner(live):
    live.slack.fail("users.info", "503", times=2)
    asked = await live.slack.mention(live.asker, "why is revenue stale?")
    await live.settle(seconds=2)
    await live.settle(seconds=4)
    report, ping, *_ = live.slack.replies(asked)
    assert report.earlier and f"<@{live.upstream_owner}>" in ping.words


async def test_a_report_that_is_found_again_does_not_notify_twice(live):
    live.slack.fail("chat.postMessage", "dropped")
    asked = await live.slack.mention(live.asker, "why is revenue stale?")
    await live.settle(seconds=2)
    assert sum(f"<@{live.upstream_owner}>" in m.words for m in live.slack.replies(asked)) == 1


async def test_a_private_answer_outlives_its_response_url(live):
    live.slack.fail("users.info", "503")
    await live.slack.command(live.asker, OWNERS)
    await live.settle(minutes=31)
    [answer] = live.slack.ephemerals(live.asker)
    assert "Olga Berg" in answer.words


async def test_only_a_dead_job_is_logged_as_an_error(live, caplog):
    live.slack.fail("chat.postMessage", "503")
    await live.ask(OWNERS)
    assert [record.levelname for record in caplog.records if record.name == "bot.worker"] == [
        "WARNING"
    ]


async def test_a_proposal_is_posted_though_someone_deleted_the_apology(live):
    live.slack.fail("users.info", "503", times=2)
    live.slack.fail("chat.delete", "message_not_found")
    asked = await live.slack.mention(live.asker, "set the description of stores to: Shops.")
    await live.settle(seconds=2)
    await live.settle(seconds=4)
    assert "Approve" in live.slack.replies(asked)[-1].buttons


async def test_an_interrupted_sweep_still_updates_the_cards_that_it_expired(site, monkeypatch):
    async def away(*_):
        raise StoreError("The database is away.")

    await site.start()
    [card] = await site.ask("set the description of stores to: Shops.")
    await site.stop()
    site.clock.advance(days=8)
    with monkeypatch.context() as interrupted:
        interrupted.setattr(Jobs, "save_result", away)
        await site.start()
    await site.settle(seconds=2)
    assert "expired" in card.words.lower() and "Approve" not in card.buttons
