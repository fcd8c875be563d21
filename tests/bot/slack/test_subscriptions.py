"""Subscriptions and digests, from the words that ask for them to the messages that they bring."""

import asyncio
from datetime import timedelta

import pytest

from core.catalog.protocol import CatalogError
from core.store.jobs import Jobs
from core.store.reminders import Reminders
from core.subscriptions import handlers
from tests.support import metadata as m
from tests.support.deployment import AS_OF, PAYMENTS, REFUNDS, REVENUE, STORES, Deployment


def catalog(site):
    return site.bot.services.assistant.catalog


async def ingest(site, records):
    await asyncio.to_thread(catalog(site).ingest, list(records))


async def load(site, *urns):
    for urn in urns:
        await ingest(site, m.operations(urn, [AS_OF - timedelta(minutes=5)]))


async def rename(site, urn=STORES, column="amount"):
    await ingest(site, m.schema(urn, ["id", column]))


async def news(site, **later):
    """What the bot posts in that time."""
    before = len(site.slack.state.messages)
    await site.settle(**later or {"minutes": 5})
    return site.slack.state.messages[before:]


async def test_freshness_is_told_once_in_the_thread_even_after_a_restart(live):
    [promise] = await live.ask("tell me when payments is fresh")
    assert "It is late" in promise.words
    await live.stop()
    await live.start()
    assert await news(live) == []
    await load(live, PAYMENTS)
    [told] = await news(live)
    assert told.root == promise.root
    assert f"<@{live.asker}>: payments was updated at 2026-09-15 02:55 UTC." in told.words
    assert await news(live, days=8) == []
    assert "no subscriptions" in (await live.command("what am I subscribed to?")).words


async def test_a_table_rebuilt_from_a_late_source_is_not_passed_off_as_fresh(live):
    await live.ask("DM me when revenue is updated")
    await load(live, REVENUE)
    [told] = await news(live)
    assert told.channel == live.slack.state.direct_channel(live.asker)
    assert "Its data may be old: upstream, payments" in told.words


async def test_waiting_ends_with_a_word(live):
    await live.ask("let me know when payments is fixed")
    [told] = await news(live, days=7)
    assert "has not recovered in 7 days" in told.words
    assert "not waiting" in (await live.ask("let me know when stores is fixed"))[0].words


async def test_a_channel_hears_of_each_change_until_anyone_stops_it(live):
    [answer] = await live.ask("who owns stores?")
    await live.ask("tell this channel when its schema changes", answer)
    await rename(live)
    [told] = await news(live)
    assert "amount_cents renamed to amount" in told.words and not told.thread_ts
    assert "Olga Berg" in (await live.ask("who owns it?", told))[0].words
    assert await news(live) == []
    await live.slack.click(live.owner, told, "Unsubscribe")
    await live.settle()
    await rename(live, column="total")
    assert await news(live) == []


async def test_faults_and_changes_of_one_asset_come_as_one_message(live):
    await live.command("subscribe to payments")
    await load(live, PAYMENTS)
    await rename(live, PAYMENTS)
    [told] = await news(live)
    assert "It has a changed schema" in told.words and "Investigate" in told.buttons
    await ingest(live, m.removed(PAYMENTS))
    [gone] = await news(live)
    assert "no longer in DataHub" in gone.words
    assert await Reminders(live.bot.services.db).count("subscription") == 0


async def test_each_person_lists_and_stops_only_their_own_and_the_channels(live):
    for text in ("watch stores", "tell me when payments breaks", "tell us if refunds changes"):
        await live.command(text)
    theirs = await live.command("what am I subscribed to?", live.owner)
    assert "refunds" in theirs.words and "stores" not in theirs.words
    assert "stopped nothing" in (await live.command("stop watching stores", live.owner)).words
    assert "Which one" in (await live.command("unsubscribe")).words
    assert "only when" in (await live.command("stop telling me about stores schema changes")).words
    assert "2 subscriptions" in (await live.command("unsubscribe from everything")).words
    assert list((await live.command("my subscriptions")).buttons) == ["Stop: refunds"]


async def test_limits_and_places_where_it_cannot_write(live, monkeypatch):
    monkeypatch.setattr(handlers, "MAX_ASSETS", 1)
    await live.command("watch stores")
    assert "I will tell you" in (await live.command("tell me when stores is late")).words
    assert "Unsubscribe from one" in (await live.command("watch payments")).words
    elsewhere = live.slack.add_channel("random", joined=False)
    assert "/invite" in (await live.command("tell us when stores breaks", channel=elsewhere)).words
    _, answer = await live.http("POST", "/api/ask", json={"text": "watch stores"})
    assert "Ask me in Slack" in answer["text"]


async def test_all_share_one_read_and_an_outage_loses_nothing(live, monkeypatch):
    for user in (live.asker, live.owner):
        for name in ("payments", "refunds", "revenue"):
            await live.command(f"tell me whenever {name} is updated", user)
    reads, get = [], catalog(live).get

    async def flaky(urns, *how):
        reads.append(set(urns))
        if len(reads) == 1:
            raise CatalogError("DataHub is away.")
        return await get(urns, *how)

    await load(live, REFUNDS)
    monkeypatch.setattr(catalog(live), "get", flaky)
    assert await news(live) == []
    assert len(await news(live)) == 2
    assert reads == [{PAYMENTS, REFUNDS, REVENUE}] * 2


@pytest.mark.parametrize("change", ["shared", "archived"])
async def test_nothing_goes_to_a_channel_that_has_closed_or_let_outsiders_in(live, change):
    await live.ask("tell this channel when stores changes")
    setattr(live.slack.state.channels[live.slack.channel], change, True)
    await rename(live)
    assert await news(live, minutes=6) == []
    assert await Jobs(live.bot.services.db).unfinished() == []


async def test_someone_who_has_become_a_guest_is_told_nothing(live):
    await live.command("watch stores")
    live.slack.state.users[live.asker].kind = "guest"
    await rename(live)
    assert await news(live, minutes=6) == []


async def test_two_replicas_tell_it_once(site, postgres_url, tmp_path):
    (folder := tmp_path / "other").mkdir()
    other = Deployment(site.slack, folder, site.clock)
    await other.start(database_url=postgres_url)
    try:
        await site.start(database_url=postgres_url)
        await site.ask("tell this channel when stores changes")
        for each in (site, other):
            await rename(each)
        site.clock.advance(minutes=5)
        await asyncio.gather(site.settle(), other.settle())
        await site.settle(minutes=5)
    finally:
        await other.stop()
    assert sum("renamed" in message.text for message in site.slack.state.messages) == 1


async def test_a_digest_comes_at_the_askers_time_and_is_silent_with_nothing_to_say(live):
    live.slack.state.users[live.asker].zone = "Asia/Jakarta"  # where it is 10:00 on a Tuesday
    [promise] = await live.ask("send this channel a digest for Ravi Nair every weekday at 8:30")
    assert "every weekday at 08:30 (Asia/Jakarta)" in promise.words
    assert await news(live, hours=22, minutes=29) == []
    [first] = await news(live, minutes=1)
    assert "1 broken" in first.words and "Broken\npayments" in first.words
    [second] = await news(live, days=1)
    assert "Still broken\npayments" in second.words
    await load(live, PAYMENTS)
    [third] = await news(live, days=1)
    assert "Well again\npayments" in third.words
    assert await news(live, days=4) == []
    assert "weekday at 07:00" in (await live.ask("move the digest to 7am"))[0].words
    assert "stopped the digest" in (await live.ask("stop the digest"))[0].words


async def test_a_digest_keeps_its_hour_when_the_clocks_change_and_tells_a_change_once(site):
    site.clock.now = site.clock.now.replace(month=10, day=24, hour=12)
    await site.start()
    await site.ask("post a morning digest at 9 Berlin time")
    await rename(site)
    assert await news(site, hours=19, minutes=59) == []
    [digest] = await news(site, minutes=1)
    assert "stores: amount_cents renamed to amount" in digest.words
    [digest] = await news(site, days=1)
    assert "3 broken, 0 changed" in digest.words
