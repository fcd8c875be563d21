"""A channel full of alerts: what is read as one, and how a storm folds."""

import pytest

from bot.sandbox.state import User
from bot.slack import storms
from core.catalog.protocol import CatalogError

LATE = "Freshness check failed on shop.{}"


@pytest.fixture
async def watched(live):
    await live.command("watch")
    return live


async def alerts(site, *texts):
    """Each is dealt with before the next comes."""
    sent = []
    for text in texts:
        sent.append(await site.slack.say(site.monitor, text))
        await site.settle()
    return sent


def posts(site):
    return [message for message in site.slack.state.messages if "Not determined" in message.words]


async def test_only_a_watched_channels_failures_get_a_report(live):
    [unwatched] = await alerts(live, LATE.format("revenue"))
    await live.command("watch")
    noise = await alerts(live, "Deploy 4411 finished", "", "Pod payments is crash-looping")
    [real] = await alerts(live, LATE.format("payments"))
    await live.command("unwatch")
    [after] = await alerts(live, LATE.format("stores"))
    assert not any(map(live.slack.replies, (unwatched, *noise, after)))
    assert f"<@{live.upstream_owner}>" in live.slack.replies(real)[0].words


async def test_an_alert_outlasts_an_outage_of_the_catalogue(watched, monkeypatch):
    async def away(*_):
        raise CatalogError("DataHub is failing.")

    with monkeypatch.context() as outage:
        outage.setattr(watched.bot.services.assistant.catalog, "search", away)
        [alert] = await alerts(watched, LATE.format("revenue"))
        await watched.settle(seconds=2)
    assert not watched.slack.replies(alert)
    await watched.settle(seconds=4)
    assert [report.root for report in posts(watched)] == [alert.root]


async def test_a_storm_is_one_report_whose_count_is_updated(site, _database_url, monkeypatch):
    monkeypatch.setattr(storms, "_REACTIONS", 3)
    await site.start(database_url=_database_url or None)
    await site.command("watch")
    names = ["revenue", "refunds"] * 6
    sent = [await site.slack.say(site.monitor, LATE.format(name)) for name in names]
    await site.settle(seconds=12)
    [report] = posts(site)
    others = [alert for alert in sent if alert.ts != report.thread_ts]
    assert "11 more alerts with this origin" in report.words and "refunds" in report.words
    assert not any(map(site.slack.replies, others))
    assert sum("link" in alert.reactions for alert in others) == 3
    assert len(await site.bot.services.db.all("SELECT id FROM proposals")) == 1

    await site.stop()
    await site.start(database_url=_database_url or None)
    await alerts(site, LATE.format("payments"))
    await site.settle(seconds=12)
    [report] = posts(site)
    assert report.words.count("more alerts") == 1 and "12 more alerts" in report.words
    assert "Not determined" in (await site.ask("", others[0]))[0].words


async def test_a_repeated_alert_is_not_investigated_again(watched):
    await alerts(watched, *[LATE.format("revenue")] * 4)
    assert len(await watched.bot.services.db.all("SELECT id FROM reports")) == 1


async def test_another_origin_is_another_incident_and_a_calm_ends_a_storm(watched):
    await alerts(watched, LATE.format("revenue"), LATE.format("stores"))
    assert len(posts(watched)) == 2
    for minutes, reports in ((60, 2), (60, 2), (100, 3)):
        await watched.settle(minutes=minutes)
        await alerts(watched, LATE.format("refunds"))
        assert len(posts(watched)) == reports


async def test_a_report_that_was_lost_silences_nothing(watched):
    watched.slack.fail("chat.postMessage", "restricted_action")
    await alerts(watched, LATE.format("revenue"), LATE.format("revenue"))
    [report] = posts(watched)
    await watched.slack.delete(report)
    await alerts(watched, LATE.format("revenue"))
    await watched.settle(seconds=12)
    await alerts(watched, LATE.format("revenue"))
    assert len(posts(watched)) == 1


async def test_details_in_an_alerts_own_reply_are_the_alert(watched):
    slack = watched.slack
    [root] = await alerts(watched, "Run 7 failed. Details in the thread.")
    talk = await slack.say(watched.asker, "shop.refunds failed last week")
    for thread in (root, root, talk):
        await slack.say(watched.monitor, "Model: shop.revenue", thread)
        await watched.settle()
    [report] = posts(watched)
    assert report.thread_ts == root.ts and "payments" in report.words


async def test_an_email_is_an_alert(watched):
    mail = {"mode": "email", "subject": "Load failed", "plain_text": "Table: shop.revenue"}
    slackbot = User("USLACKBOT", "Slackbot", "", "member")
    watched.slack.state.users[slackbot.id] = slackbot
    sent = await watched.slack.say(slackbot.id, "", subtype="file_share", files=[mail])
    await watched.settle()
    assert "payments" in watched.slack.replies(sent)[0].words


async def test_a_forwarded_alert_outranks_the_threads_own_asset(live):
    [answer] = await live.ask("who owns stores?")
    shared = [{"is_share": True, "text": LATE.format("revenue")}]
    words = live.slack.encode("@mycelium what happened here?")
    await live.slack.say(live.asker, words, answer, attachments=shared)
    await live.settle()
    assert "revenue" in posts(live)[0].words


async def test_a_person_is_heard_through_an_app_and_a_bot_is_not(live):
    words = live.slack.encode("@mycelium who owns stores?")
    relayed = await live.slack.say(live.asker, words, bot_id="B0RELAY")
    from_bot = await live.slack.say(live.monitor, words)
    await live.settle()
    assert "Olga Berg" in live.slack.replies(relayed)[0].words
    assert not live.slack.replies(from_bot) and not live.slack.ephemerals(live.monitor)


async def test_only_a_question_that_needs_the_history_waits_for_it(live):
    first, second = await alerts(live, LATE.format("revenue"), LATE.format("payments"))
    limit = live.slack.fail("conversations.replies", "ratelimited", times=100)
    assert "Ravi Nair" in (await live.ask("who owns payments?", first))[0].words
    assert not await live.ask("who owns this?", second)
    limit.times = 0
    await live.settle(seconds=5)
    assert "Ravi Nair" in live.slack.replies(second)[0].words
