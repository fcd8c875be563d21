"""When the bot cannot work, it says so: to whoever waits, to `/healthz` and in its log."""

import asyncio

from core.store.jobs import Jobs
from tests.support.postgres import line_to

OWNERS = "who owns stores?"


async def problems(site):
    status, body = await site.http("GET", "/healthz", token="")
    assert status == (503 if "problems" in body else 200)
    return " ".join(body.get("problems", ()))


async def test_a_refused_token_fails_the_check_and_loses_no_question(live):
    live.slack.fail("users.info", "token_expired")
    asked = await live.slack.mention(live.asker, OWNERS)
    await live.settle()
    assert "SLACK_BOT_TOKEN (token_expired)" in await problems(live)
    await live.settle(seconds=2)
    assert "Olga Berg" in live.slack.replies(asked)[0].words
    assert not await problems(live)


async def test_a_refused_token_is_noticed_while_nobody_asks(site, monkeypatch, caplog):
    monkeypatch.setattr("bot.health._WATCH_SECONDS", 0.01)
    await site.start()
    fault = site.slack.fail("auth.test", "token_revoked", times=10**6)
    await site.slack.until(lambda: "token_revoked" in caplog.text)
    assert "token_revoked" in await problems(site)
    fault.times, seen = 0, len(site.slack.calls)
    await site.slack.until(lambda: len(site.slack.calls) > seen + 1)
    assert not await problems(site)


async def test_a_lost_socket_fails_the_check(site):
    await site.start(socket_mode=True)
    assert not await problems(site)
    refused = site.slack.fail("apps.connections.open", "invalid_auth", times=100)
    await site.slack.courier.disconnect(warn=False)
    await refused.reached.wait()
    assert "Socket Mode" in await problems(site)


async def test_a_second_install_is_warned_of(site, caplog):
    await site.start(socket_mode=True)
    await site.ask(OWNERS)
    assert "connections" not in caplog.text
    await site.start(socket_mode=True, mycelium_data_dir=site.folder / "other")
    for _ in range(2):
        await site.ask(OWNERS)
    assert "2 Socket Mode connections" in caplog.text


async def test_a_hung_database_is_admitted_and_the_event_answered_later(
    site, postgres_url, monkeypatch
):
    async with line_to(postgres_url) as line:
        await site.start(database_url=line.url)
        with monkeypatch.context() as hurried:
            hurried.setattr("bot.slack.transport._ACK_SECONDS", 0.05)
            hurried.setattr("bot.health._DATABASE_SECONDS", 0.05)
            line.flowing.clear()
            asked = await site.slack.mention(site.asker, OWNERS)
            assert "database" in await problems(site)
        first, *_ = deliveries = site.slack.courier.deliveries
        assert all(delivery.answer is None for delivery in deliveries)
        line.flowing.set()
        assert await site.slack.courier.attempt(first)
        await site.settle()
        assert len(site.slack.replies(asked)) == 1 and not await problems(site)
        await site.stop()


async def test_an_approver_is_told_of_a_held_lock_and_need_not_approve_again(live, monkeypatch):
    [card] = await live.ask("set the description of stores to: One row per shop.")
    async with live.bot.services.db.exclusive("writeback"):
        with monkeypatch.context() as hurried:
            hurried.setattr("core.store.database.LOCK_SECONDS", 0)
            await live.slack.react(live.owner, card, "white_check_mark")
            await live.settle(seconds=2)
    [told] = live.slack.ephemerals(live.owner)
    assert "yours has to wait" in told.words
    await live.settle(seconds=4)
    assert "One row per shop." in await live.description()


async def test_a_rate_limit_of_hours_keeps_no_job_waiting(live):
    live.slack.fail("chat.postMessage", "ratelimited", retry_after=7200)
    await live.ask(OWNERS)
    [job] = await Jobs(live.bot.services.db).unfinished()
    assert job.state == "ready" and "rate" in job.error


async def test_a_body_that_never_arrives_is_given_up_on(live, monkeypatch):
    monkeypatch.setattr("bot.http._BODY_SECONDS", 0.01)
    reader, writer = await asyncio.open_connection("127.0.0.1", live.bot.port)
    writer.write(b"POST /api/ask HTTP/1.1\r\nHost: bot\r\nContent-Length: 9\r\n\r\n{")
    assert b" 408 " in await reader.readline()
    writer.close()
