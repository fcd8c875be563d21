"""What is said in private stays there, by every way out, until its author shares it."""

import json

import pytest

from core.domain.conversation import Question
from tests.support.deployment import STORES

FACT = "stores is rebuilt at 02:15 for the secret merger"


@pytest.fixture
def room(live):
    return live.slack.add_channel("legal", "private")


def said(messages):
    return "\n".join(message.words for message in messages)


async def press(live, message, label, user=None):
    await live.slack.click(user or live.asker, message, label)
    await live.settle()


async def home(live, user):
    await live.slack.open_home(user)
    await live.settle()
    return json.dumps(live.slack.state.homes[user])


async def dm(live, text, user=None):
    sent = await live.slack.dm(user or live.asker, text)
    await live.settle()
    return live.slack.state.visible(sent.channel)[-1]


async def in_public(live):
    """All that the owner, and a program, can get about `stores`."""
    texts = [await home(live, live.owner), (await dm(live, "recall stores", live.owner)).words]
    for text in (
        "what do we know about stores?",
        "what did we believe 0 days ago?",
        "who owns stores?",
        "can I trust stores?",
        "review",
        "forget stores",
        "draft a description for stores",
    ):
        texts.append(said(await live.ask(text, user=live.owner)))
        texts.append((await live.http("POST", "/api/ask", json={"text": text}))[1]["text"])
    assistant = live.bot.services.assistant
    turn = assistant.begin(Question())
    texts.append(str(await assistant.memory.recall(turn, await turn.asset(STORES))))  # as MCP does
    return "\n".join(texts)


@pytest.mark.parametrize("where", ["room", "dm", "command"])
async def test_a_private_fact_is_shown_there_alone_until_it_is_shared(live, room, where):
    async def tell(text):
        if where == "room":
            return (await live.ask(text, channel=room))[0]
        return await (dm(live, text) if where == "dm" else live.command(text))

    taught = await tell(f"remember: {FACT}")
    assert "unless you share it" in taught.words
    assert "merger” (Ada Moss, just now, in private)" in (await tell("who owns stores?")).words
    assert "merger" not in await in_public(live)
    assert "merger" in await home(live, live.asker)

    await press(live, taught, "Share with everyone")

    [known] = await live.ask("what do we know about stores?", user=live.owner)
    assert "merger” (Ada Moss" in known.words and room not in json.dumps(known.blocks)
    assert (await tell("who owns stores?")).text.count("merger") == 1


async def test_only_its_author_shares_or_erases_it(live, room):
    [taught] = await live.ask(f"remember: {FACT}", channel=room)
    for label in ("Share with everyone", "Erase"):
        await press(live, taught, label, live.owner)
        assert "Only its author" in live.slack.ephemerals(live.owner)[-1].words
    assert "merger" in said(await live.ask("who owns stores?", user=live.owner, channel=room))
    assert "merger" not in said(await live.ask("who owns stores?"))


async def test_a_public_fact_is_not_compared_with_a_private_one_until_that_is_shared(live, room):
    [private] = await live.ask("remember: stores is rebuilt at 02:15", channel=room)
    public = await live.ask("remember: stores is rebuilt at 04:30", user=live.upstream_owner)
    assert "Remembered" in said(public) and "02:15" not in said(public)

    await live.ask("share that", private, channel=room)

    waiting = await home(live, live.owner)
    assert "02:15" in waiting and "04:30" in waiting


@pytest.mark.parametrize("by", ["asker", "upstream_owner"])
async def test_nothing_said_in_private_disputes_or_retires_a_public_fact(live, room, by):
    await live.ask("remember: stores is rebuilt at 04:30")
    [held] = await live.ask(f"remember: {FACT}", user=getattr(live, by), channel=room)
    assert "Disputed" not in said(await live.ask("who owns stores?"))

    await press(live, held, "Keep the new", live.owner)

    everything = await in_public(live)
    assert "04:30” (Ada Moss" in everything and "merger" not in everything


async def test_erased_words_are_in_no_finding(live, room):
    [taught] = await live.ask(f"remember: {FACT}", channel=room)
    await press(live, taught, "Share with everyone")
    await live.ask("remember: stores is rebuilt at 04:30", user=live.upstream_owner)
    db = live.bot.services.db
    assert (
        str(await db.all("SELECT body FROM findings WHERE body LIKE '%merger%'")).count("body") >= 3
    )

    await live.ask("erase that", taught, channel=room)

    assert not await db.all("SELECT body FROM findings WHERE body LIKE '%merger%'")
    assert "merger" not in await in_public(live) + await home(live, live.asker)


async def test_erased_words_are_in_no_table(live):
    [taught] = await live.ask(f"remember: {FACT}: R&D's <idea>, café_2")
    asked = ("save this fact", "save this thread", "draft a description for stores")
    cards = [(await live.ask(text, taught))[-1] for text in asked]
    assert all("merger" in card.words and "Approve" in card.buttons for card in cards)
    await live.command("who owns stores?", live.owner)
    db = live.bot.services.db
    await db.execute(
        "INSERT INTO jobs (key, kind, lane, person, payload, state, due_at, created_at)"
        " VALUES ('lost', 'message', 'lost', ?, ?, 'dead', 0, 0)",
        [live.asker, json.dumps({"text": f"remember: {FACT}: R&amp;D's &lt;idea&gt;, café_2"})],
    )

    await live.ask("erase that", taught)

    tables = [
        row["name"] for row in await db.all("SELECT name FROM sqlite_master WHERE type = 'table'")
    ]
    holding = [name for name in tables if "merger" in str(await db.all(f"SELECT * FROM {name}"))]
    assert holding == []
    assert all("Withdrawn" in c.words and "merger" not in c.words and not c.buttons for c in cards)


async def test_the_help_says_how_to_share_and_erase(live):
    shown = said(await live.ask("help"))
    assert "share that" in shown and "erase that" in shown


async def test_a_private_report_is_reused_without_its_link_its_cause_or_its_voters(live, room):
    report, *_ = await live.ask("why is revenue stale?", channel=room)
    await live.ask("the real cause was the secret merger", report, channel=room)
    await press(live, report, "That's right")

    public, *_, card = await live.ask("why is revenue stale?", user=live.owner)

    assert "From memory" in public.words and "Someone confirmed" in public.words
    await press(live, card, "Show exact text", live.owner)
    shown = json.dumps([public.blocks, live.slack.ephemerals(live.owner)[-1].blocks])
    shown += await home(live, live.owner)
    assert not [word for word in ("merger", room, "Ada") if word in shown]
    assert "merger" in said(await live.ask("why is revenue stale?", channel=room))


async def test_a_commands_report_waits_for_nobody_until_it_is_shared(live):
    report = await live.command("triage revenue is stale")
    assert "revenue" not in await home(live, live.owner)

    await press(live, report, "Share to channel")

    shown = await home(live, live.owner)
    assert "Save the report on" in shown and "The fault most likely" in shown


async def test_only_what_its_author_released_is_proposed_for_datahub(live, room):
    [taught] = await live.ask(f"remember: {FACT}", channel=room)
    await live.ask("save this fact", taught, channel=room)
    assert "has not shared it" in live.slack.ephemerals(live.asker)[-1].words
    assert "merger" not in said(await live.ask("draft a description for stores", channel=room))

    await live.slack.say(live.owner, "stores lost a shop on Monday", taught, room)
    card = (await live.ask("save this thread", taught, live.owner, room))[-1]
    assert "lost a shop" in card.words and "merger" not in card.words


async def test_a_review_waits_only_for_those_who_may_settle_it(live):
    await live.ask("remember: stores is rebuilt at 02:15")
    await live.ask("remember: stores is rebuilt at 04:30", user=live.upstream_owner)
    bystander = live.slack.add_person("Sam Roe", "sam@example.com")

    assert "Nothing is waiting" in (await live.command("review", bystander)).words
    assert "04:30" not in await home(live, bystander)
    assert "1 claim waiting for your review" in await home(live, live.owner)
