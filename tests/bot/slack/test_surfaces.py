"""Link previews, the shortcut, the assistant pane and group DMs."""

import asyncio
from urllib.parse import quote

import pytest
import yaml

from bot.sandbox.state import words_in
from bot.slack import progress
from core.memory.handlers import Memory
from core.store.jobs import Jobs
from tests.support.deployment import PAYMENTS, ROOT, STORES, deployment

UI = "https://datahub.example.com"
ALERT = {"title": "Freshness check failed", "text": "`shop.revenue` is stale"}


@pytest.fixture
async def linked(site):
    site.slack.events.unfurl_domains = ["example.com"]
    await site.start(datahub_frontend_url=UI)
    return site


@pytest.fixture
def slow(monkeypatch):
    """Investigations wait until it is set."""
    resume, investigate = asyncio.Event(), Memory.investigate

    async def slowly(*args):
        await resume.wait()
        return await investigate(*args)

    monkeypatch.setattr(Memory, "investigate", slowly)
    monkeypatch.setattr(progress, "PROGRESS_AFTER_SECONDS", 0)
    return resume


async def previews(site, *urns, user=None, channel="", ui=UI):
    links = " ".join(f"<{ui}/dataset/{quote(urn, safe='')}/Schema?a=1&amp;b=2>" for urn in urns)
    message = await site.slack.say(user or site.asker, f"see {links}", channel=channel)
    await site.settle()
    assert await Jobs(site.bot.services.db).unfinished() == []
    return [" | ".join(words_in(each["blocks"])) for each in message.extra.get("attachments", ())]


async def test_a_link_shows_owner_health_and_description_even_where_the_bot_is_absent(linked):
    channel = linked.slack.add_channel("random", joined=False)
    unknown = PAYMENTS.replace("payments", "nothing")
    late, well = await previews(linked, PAYMENTS, unknown, STORES, channel=channel)
    assert late.startswith("payments | Nightly. | Owner: Ravi Nair | Health: 1 problem. It ")
    assert "Owner: Olga Berg | Health: on time" in well


async def test_no_preview_reaches_outsiders_or_an_audience_that_is_unknown(linked):
    slack = linked.slack
    guest = slack.add_person("Gus", kind="guest")
    assert await previews(linked, STORES, user=guest) == []
    assert await previews(linked, STORES, ui="https://staging.example.com") == []
    for channel in (
        slack.add_channel("partners", shared=True),
        slack.add_channel("secret", "private", joined=False),
    ):
        assert await previews(linked, STORES, channel=channel) == []
    assert not [call for call in slack.calls if call.method.startswith("chat.")]


@pytest.mark.parametrize("joined", [True, False])
async def test_the_shortcut_investigates_any_message_privately(live, joined):
    slack = live.slack
    channel = slack.add_channel("alerts", joined=joined)
    alert = await slack.say(live.monitor, "", channel=channel, attachments=[ALERT])
    await slack.shortcut(live.asker, alert, "investigate")
    await live.settle()
    [report] = slack.ephemerals(live.asker)
    assert "payments" in report.words and "Not determined" in report.words
    assert slack.state.visible(channel) == [alert]
    await slack.click(live.asker, report, "Share to channel")
    await live.settle()
    assert "Not determined" in slack.replies(alert)[0].words


async def test_the_shortcut_says_what_it_lacks_and_leaves_the_threads_subject_alone(live):
    slack = live.slack
    [answer] = await live.ask("who owns stores?")
    for text, said in (("lunch?", "Which table"), ("", "no text"), ("revenue is off", "payments")):
        await slack.shortcut(live.owner, await slack.say(live.monitor, text, answer), "investigate")
        await live.settle()
        assert said in slack.ephemerals(live.owner)[-1].words
    assert "stores" in (await live.ask("when was it last updated?", answer))[0].words


async def test_the_pane_suggests_questions_that_it_can_answer(live):
    slack = live.slack
    await slack.open_home(live.asker, "messages")
    await live.settle()
    prompts = slack.state.prompts[slack.state.direct_channel(live.asker)]
    assert len(prompts) > 2
    for prompt in prompts[:3]:
        _, answer = await live.http("POST", "/api/ask", json={"text": prompt["message"]})
        assert (answer["route"], answer["hedged"]) == ("lookup", False), prompt


async def test_the_pane_shows_a_status_line_and_keeps_its_subject(live, slow):
    slack = live.slack
    await slack.open_home(live.asker, "messages")
    await live.settle()
    asked = await slack.dm(live.asker, "why is revenue stale?")
    await slack.until(lambda: slack.state.statuses)
    assert slack.state.statuses == {(asked.channel, asked.ts): "processing"}
    slow.set()
    await live.settle()
    report = slack.replies(asked)[0]
    assert "Not determined" in report.words and not report.earlier
    assert set(slack.state.statuses.values()) == {"active"}
    again = await slack.dm(live.asker, "when was it last updated?")
    await live.settle()
    assert "revenue" in slack.replies(again)[0].words


async def test_a_slow_command_gets_one_message(live, slow):
    await live.slack.command(live.asker, "triage revenue is stale")
    other = await live.slack.mention(live.owner, "why is revenue stale?")
    await live.slack.until(lambda: live.slack.replies(other))  # its progress message
    slow.set()
    await live.settle()
    [report] = live.slack.ephemerals(live.asker)
    assert "Not determined" in report.words


async def test_a_group_dm_is_answered_like_a_private_channel(live):
    group = live.slack.add_channel("mpdm-ada--olga", "mpim")
    await live.slack.say(live.asker, "who owns payments?", channel=group)
    [answer] = await live.ask("who owns stores?", channel=group)
    follow_up = await live.slack.say(live.asker, "when was it last updated?", answer)
    await live.settle()
    assert "stores" in live.slack.replies(follow_up)[0].words
    assert len(live.slack.state.visible(group)) == 5


async def test_an_app_made_from_the_released_manifest_keeps_working(tmp_path, clock):
    released = yaml.safe_load((ROOT / "tests/releases/manifest_1.yml").read_text("utf-8"))
    async with deployment(tmp_path, clock, released) as site:
        await site.start()
        slack = site.slack
        await slack.open_home(site.asker, "messages")
        await site.settle()
        asked = await slack.dm(site.asker, "who owns stores?")
        assert "Not determined" in (await site.ask("why is revenue stale?"))[0].words
        answer = slack.state.visible(asked.channel)[-1]
        assert "Olga Berg" in answer.words and not answer.thread_ts
        await site.ask("who owns stores?", channel=slack.add_channel("mpdm-ada--olga", "mpim"))
        assert "mpim:read" in slack.ephemerals(site.asker)[-1].words
        assert await Jobs(site.bot.services.db).unfinished() == []
