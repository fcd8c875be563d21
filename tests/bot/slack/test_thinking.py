"""The model's part in Slack: the button, progress, and what it must not hold up or give away."""

import pytest

from bot.slack import handler, progress
from tests.support.deployment import deployment
from tests.support.provider import serve_provider

OWNERS = ("lookup", {"intent": "owner", "asset": ["payments"]})


@pytest.fixture
async def keyed(tmp_path, clock, monkeypatch):
    monkeypatch.setattr(handler, "_SLOW_AT_ONCE", 1)
    monkeypatch.setattr("bot.worker._SEATS", 1)
    async with serve_provider() as provider, deployment(tmp_path, clock) as live:
        await live.start(anthropic_api_key="k", anthropic_base_url=provider.url)
        yield live, provider


async def test_think_harder_gives_the_model_the_thread(keyed):
    live, provider = keyed
    provider.script = [[OWNERS], "Its source, `payments`, is `Ravi Nair`'s. <!channel>"]
    asked = await live.slack.mention(live.asker, "who owns revenue?")
    await live.settle()
    assert not provider.requests
    await live.slack.click(live.asker, live.slack.replies(asked)[0], "Think harder")
    await live.settle()
    _, thought = live.slack.replies(asked)
    assert "Ravi Nair" in thought.words and "2 model calls" in thought.words
    assert "<!channel>" not in thought.text
    assert "who owns revenue?" in provider.prompts[0] and "Olga Berg" in provider.prompts[0]


async def test_a_slow_model_shows_progress_and_holds_up_nothing(keyed, monkeypatch):
    live, provider = keyed
    monkeypatch.setattr(progress, "PROGRESS_AFTER_SECONDS", 0)
    monkeypatch.setattr(progress, "UPDATE_SECONDS", 0.01)
    slack, provider.ending, provider.text = live.slack, "silent", "`stores` geht es gut."
    slow = await slack.mention(live.asker, "Wie läuft es mit stores?")
    await slack.until(lambda: any("Thinking" in each.words for each in slack.replies(slow)))
    for text, words in [("who owns stores?", "Olga Berg"), ("why is revenue stale?", "payments")]:
        other = await slack.mention(live.asker, text)
        await slack.until(lambda o=other, w=words: any(w in r.words for r in slack.replies(o)))
    provider.released.set()
    await live.settle()
    [answer] = slack.replies(slow)
    assert "geht es gut" in answer.words


async def test_a_shared_answer_does_not_carry_the_private_question(keyed):
    live, _ = keyed
    private = await live.command("who owns revenue?")
    assert "who owns revenue" in str(private.blocks)
    await live.slack.click(live.asker, private, "Share to channel")
    await live.settle()
    [shared] = live.slack.state.visible(private.channel)
    assert "Olga Berg" in shared.words and "who owns revenue" not in str(shared.blocks)
