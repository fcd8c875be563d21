"""What release 1 stored and posted still works. scripts/release_data.py saved it in `1/`.

A failure here is a broken promise: mend the code, and leave the data as it is.
"""

import asyncio
import json
import re
import sqlite3
from contextlib import asynccontextmanager, closing
from pathlib import Path

import pytest
from mcp import Client

from bot.mcp.server import build_server
from bot.sandbox.state import Message
from bot.settings import Settings
from bot.wiring import open_services
from tests.support.commands import run
from tests.support.deployment import Deployment, deployment

DATA = Path(__file__).parent / "1"


def saved(name):
    return (DATA / name).read_text("utf-8")


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def restore(folder, *databases):
    (folder / "catalog.json").write_text(saved("catalog.json"), "utf-8")
    (folder / "data").mkdir()
    for name in databases:
        with closing(sqlite3.connect(folder / "data" / f"{name}.db")) as db:
            db.execute("PRAGMA synchronous = OFF")
            db.executescript(saved(f"{name}.sql"))


def blocks_of(buttons):
    elements = [
        {"type": "button", "text": {"type": "plain_text", "text": label}}
        | {"action_id": action_id, "value": value}
        for label, (action_id, value) in buttons.items()
    ]
    return [{"type": "actions", "block_id": "buttons", "elements": elements}] if buttons else []


class Upgraded:
    """Today's bot, in the workspace that the release left. Its messages go by their saved names."""

    def __init__(self, site: Deployment):
        self.site, self.slack, self.old = site, site.slack, {}
        self.ada, self.olga, self.ravi = site.asker, site.owner, site.upstream_owner
        for fields in json.loads(saved("slack.json")):
            name, blocks = fields.pop("name", ""), blocks_of(fields.pop("buttons", {}))
            self.old[name] = Message(self.slack.channel, blocks=blocks, **fields)
            self.slack.state.messages.append(self.old[name])
        for _ in range(1000):  # Slack never gives out an id twice
            self.slack.state.new_id("")

    async def response(self, act):
        """The words of every message that the bot posts or changes in return."""
        before = {message.ts: message.words for message in self.slack.state.messages}
        await act
        await self.site.settle()
        own = (m for m in self.slack.state.messages if m.user == self.slack.bot_user)
        return "\n".join(m.words for m in own if m.words != before.get(m.ts))

    async def press(self, name, label, user=None):
        return await self.response(self.slack.click(user or self.olga, self.old[name], label))

    async def ask(self, text, thread=None):
        return await self.response(self.slack.mention(self.ada, text, self.old.get(thread)))

    async def say(self, text, thread):
        """With no mention."""
        return await self.response(self.slack.say(self.ada, text, self.old[thread]))

    async def approve_latest(self):
        card = next(m for m in reversed(self.slack.state.messages) if "Approve" in m.buttons)
        await self.response(self.slack.click(self.olga, card, "Approve"))


@pytest.fixture(autouse=True)
def _after_the_upgrade(tmp_path, monkeypatch, clock):
    monkeypatch.setenv("MYCELIUM_DATA_DIR", str(tmp_path / "data"))
    clock.advance(minutes=10)


@pytest.fixture
def stored(tmp_path):
    restore(tmp_path, "mycelium", "catalog-writes")


@pytest.fixture
async def bot(tmp_path, clock):
    async with deployment(tmp_path, clock) as site:
        restore(tmp_path, "mycelium", "catalog-writes")
        upgraded = Upgraded(site)
        await site.start(mycelium_approvers=site.upstream_owner)
        await site.settle()
        yield upgraded
        assert not re.search(r"(?m)^ *\d+ ", await cli("jobs", "list")), "a job did not finish"


@asynccontextmanager
async def agent_in(folder, clock):
    settings = Settings(
        mycelium_catalog=str(folder / "catalog.json"),
        mycelium_as_of="2026-09-15T03:00:00Z",
        mycelium_writeback_enabled=True,
    )
    async with open_services(settings, clock=clock) as parts, Client(build_server(parts)) as agent:
        yield agent


async def call(agent, tool, **arguments):
    result = await agent.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    return result.content[0].text


async def cli(*args):
    result = await asyncio.to_thread(run, *args)
    assert result.exit_code == 0, result.output
    return result.stdout


async def findings():
    return json_lines(await cli("memory", "export"))


async def states(words):
    """Of the findings whose claims hold these words."""
    return sorted(found["state"] for found in await findings() if words in found["claim"])


async def audit():
    return json.loads(await cli("audit", "-o", "json"))


async def events(proposal):
    return [entry["event"] for entry in await audit() if entry["proposal"] == proposal]


def argument(name, label, key="id"):
    """What a saved button carries."""
    [message] = [m for m in json.loads(saved("slack.json")) if m.get("name") == name]
    return json.loads(message["buttons"][label][1])[key]


def undelivered_text():
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(saved("mycelium.sql"))
        [(result,)] = db.execute("SELECT result FROM jobs WHERE state = 'ready' AND result <> ''")
    return json.loads(result)["message"]["text"]


def has(text, *facts):
    __tracebackhide__ = True
    assert not [fact for fact in facts if fact not in text], text


def narrowed(new, old):
    """`new` without the fields that have been added since `old`."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: narrowed(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(narrowed, new, old))
    return new


async def test_the_memory_export_and_the_audit_log_lose_nothing(stored):
    exported = {found["id"]: found for found in json_lines(saved("memory.jsonl"))}
    assert narrowed({found["id"]: found for found in await findings()}, exported) == exported
    log = json.loads(saved("audit.json"))
    assert narrowed(await audit(), log) == log
    shown = await cli("memory", "show", argument("review", "Keep both"))
    has(shown, "04:45", "Ravi Nair", "02:15", "Ada Moss")


async def test_no_finding_drifts_in_an_unchanged_catalogue(stored, tmp_path, monkeypatch):
    monkeypatch.setenv("MYCELIUM_CATALOG", str(tmp_path / "catalog.json"))
    monkeypatch.setenv("MYCELIUM_AS_OF", "2026-09-15T03:00:00Z")
    await cli("memory", "verify", "--exit-code")

    changed = saved("catalog.json").replace("amount_cents", "amount")
    (tmp_path / "catalog.json").write_text(changed, "utf-8")
    await cli("memory", "verify")
    assert await states("began at payments") == ["drifted", "drifted"]


async def test_a_backup_of_it_is_restored_whole(stored, tmp_path, monkeypatch, clock):
    before = await findings(), await audit()
    await cli("db", "backup", tmp_path / "backup.db")
    monkeypatch.setenv("MYCELIUM_DATA_DIR", str(tmp_path / "elsewhere"))
    await cli("db", "restore", tmp_path / "backup.db")
    assert (await findings(), await audit()) == before
    async with agent_in(tmp_path, clock) as agent:
        has(await call(agent, "ask", text="what is stores?"), "One row per café.")


async def test_approved_writes_stand(bot):
    has(await bot.ask("what is stores?"), "One row per café.")
    has(await bot.ask("what is stores.city?"), "Where it trades.")
    has(await bot.ask("what is vans?"), "Nightly vans.")
    has(await bot.ask("what tags does payments have?"), "mycelium-investigated")
    has(await bot.ask("is there a runbook for revenue?"), "Investigation: revenue", "hot paths")
    has(await bot.ask("what properties does payments have?"), "Mycelium path weight", "4")
    has(await bot.ask("any incidents on coupons?"), "Codes repeat")
    before = await audit()
    await bot.ask("resolve the incident on vans: Again")
    assert await audit() == before, "it was resolved already, so there is nothing to propose"


async def test_each_kind_of_write_is_undone(bot):
    for name in ("written", "column", "saved report", "raised", "resolved", "hot paths"):
        await bot.press(name, "Undo", bot.ravi)
        assert "Undo" not in bot.old[name].buttons, name
    has(await bot.ask("what is stores?"), "Nightly stores.")
    for question, written in {
        "what is stores.city?": "Where it trades.",
        "what tags does payments have?": "mycelium-investigated",
        "is there a runbook for revenue?": "Investigation: revenue",
        "what properties does payments have?": "Mycelium path weight",
    }.items():
        assert written not in await bot.ask(question)
    before = await audit()
    await bot.ask("resolve the incident on coupons: Again")
    assert await audit() == before, "the incident that was raised is closed"
    has(await bot.ask("resolve the incident on vans: Again"), "Flat tyre")


async def test_queued_jobs_are_done_once(bot):
    [owner] = bot.slack.replies(bot.old["queued mention"])
    has(owner.words, "Ravi Nair")
    has(await bot.ask("what is shelves?"), "One row per rack.")
    has(await bot.ask("what is staff?"), "One row per clerk.")
    for name in ("queued button", "queued reaction"):
        assert "Undo" in bot.old[name].buttons
        assert (await events(argument(name, "Approve"))).count("written") == 1

    report, picture, card = bot.slack.replies(bot.old["undelivered"])
    has(report.words, "refunds", "payments", f"<@{bot.ravi}>")
    assert picture.extra["files"]
    assert report.text == undelivered_text(), "it is the saved answer, not a new one"
    await bot.response(bot.slack.click(bot.olga, card, "Approve"))
    has(await bot.ask("is there a runbook for refunds?"), "Investigation: refunds")


async def test_lookup_buttons(bot):
    for name, label, *facts in (
        ("overview", "Owner", "revenue", "Olga Berg"),
        ("overview", "Columns", "revenue", "amount_cents"),
        ("overview", "Freshness", "revenue", "2026-09-12"),
        ("about a column", "Where it comes from", "amount_cents", "payments"),
        ("long", "Show more", "Kept for six years."),
        ("search", "Show more", "coupons", "customers", "payments", "tills", "vans"),
        ("which", "orders (postgres table)", "Ravi Nair"),
        ("which", "orders (snowflake table)", "Olga Berg"),
    ):
        has(await bot.press(name, label), *facts)
    for name, label in (("overview", "Downstream"), ("about a column", "What uses it")):
        nothing = await bot.press(name, label)
        assert "revenue" in nothing and "payments" not in nothing


async def test_investigation_buttons(bot):
    for name, label, *facts in (
        ("report", "Check again", "revenue", "payments"),
        ("recalled", "Check again", "revenue", "payments"),
        ("overview", "Investigate", "revenue", "payments"),
        ("health", "Find out why", "refunds", "payments"),
        ("which to triage", "orders (postgres table)", "orders"),
    ):
        has(await bot.press(name, label), *facts)
        assert any("Check again" in m.buttons for m in bot.slack.replies(bot.old[name])), name


async def test_a_report_is_confirmed_then_marked_wrong(bot):
    has(await bot.press("report", "That's right"), "Olga Berg")
    has(await bot.ask("why is revenue stale?"), "payments", "Olga Berg", "Ravi Nair")
    for person in (bot.olga, bot.ravi):
        await bot.press("report", "That's wrong", person)
    assert await states("began at payments") == ["live", "rejected"]


@pytest.mark.parametrize(
    ("label", "known", "new"),
    [
        ("Keep the new", "superseded", "live"),
        ("Keep the known", "live", "rejected"),
        ("Keep both", "live", "live"),
    ],
)
async def test_a_held_claim_is_reviewed(bot, label, known, new):
    await bot.press("review", label)
    assert (await states("02:15"), await states("04:45")) == ([known], [new])


async def test_facts_are_recalled_and_forgotten(bot):
    has(await bot.ask("what do we know about stores?"), "02:15", "Ada Moss")
    assert "by hand" not in await bot.ask("what do we know about vans?")
    await bot.press("known", "Forget", bot.ada)
    assert await states("02:15") == ["forgotten"]
    await bot.say("forget: that", "taught")
    assert await states("wholesale") == ["forgotten"]


async def test_open_proposals_are_read_and_approved(bot):
    has(await bot.press("pending", "Open 1"), "tills", "One row per checkout.")
    await bot.press("open", "Approve", bot.ada)
    has(await bot.ask("what is tills?"), "Nightly tills.")
    await bot.press("open", "Approve")
    has(await bot.ask("what is tills?"), "One row per checkout.")

    exact = await bot.press("open fact", "Show exact text")
    has(exact, "tills counts in cents", "mycelium-provenance", argument("fact", "Forget"))
    await bot.response(bot.slack.react(bot.olga, bot.old["open fact"], "white_check_mark"))
    has(await bot.ask("is there a runbook for tills?"), "Note on tills")


async def test_proposals_are_edited_rejected_renewed_and_chosen(bot):
    await bot.press("open", "Edit", bot.ada)
    has(str(bot.slack.state.modals[bot.ada]), "One row per checkout.")
    await bot.response(bot.slack.submit(bot.ada, "One row per lane."))
    await bot.approve_latest()
    has(await bot.ask("what is tills?"), "One row per lane.")

    await bot.press("open fact", "Reject")
    assert await events(argument("open fact", "Reject")) == ["proposed", "rejected"]

    await bot.press("expired", "Propose again")
    await bot.approve_latest()
    has(await bot.ask("what is coupons?"), "One row per voucher.")

    has(await bot.press("which incident", "Double scans"), "Double scans", "Scanner replaced")
    await bot.approve_latest()
    incident = argument("which incident", "Double scans", "incident")
    assert [e["event"] for e in await audit() if e["urn"] == incident][-1] == "written"


async def test_a_private_answer_is_shared_and_followed_up(bot):
    has(await bot.press("private", "Share to channel", bot.ada), "payments", "Ravi Nair")
    bot.old["shared"] = bot.slack.state.visible(bot.slack.channel)[-1]
    has(await bot.say("what columns does it have?", "shared"), "payments", "amount_cents")


async def test_threads_go_on(bot):
    has(await bot.say("why do you think so?", "report"), "payments")
    has(await bot.say("when did it start?", "report"), "payments", "12")
    has(await bot.say("what did you check?", "report"), "payments")
    has(await bot.say("who owns it?", "report"), "revenue", "Olga Berg")

    picked = await bot.say("the postgres one", "which")
    assert "Ravi Nair" in picked and "Olga Berg" not in picked

    has(await bot.ask("save this fact", "taught"), "excludes wholesale buyers")
    await bot.approve_latest()
    has(await bot.ask("is there a runbook for customers?"), "wholesale")

    assert await bot.say("what columns does it have?", "left") == ""
    has(await bot.ask("what columns does it have?", "left"), "stores", "city")


async def test_home_and_the_watched_channel_are_kept(bot):
    for person, *facts in ((bot.ada, "zebra_crossings", "revenue"), (bot.olga, "tills")):
        await bot.response(bot.slack.open_home(person))
        has(str(bot.slack.state.homes[person]), *facts)
    alert = await bot.slack.say(bot.site.monitor, "Freshness check failed on shop.refunds")
    await bot.site.settle(seconds=12)
    assert "link" in alert.reactions and not bot.slack.replies(alert)
    has(bot.old["report"].words, "1 more alert", "refunds")


async def test_nothing_is_public_until_slack_says_that_its_channel_is(stored, tmp_path, clock):
    async with agent_in(tmp_path, clock) as agent:
        assert "02:15" not in await call(agent, "memory_recall", asset="stores")


@pytest.mark.parametrize("where", ["private channel", "direct message", "command"])
async def test_what_was_said_in_private_stays_there(tmp_path, clock, where):
    async with deployment(tmp_path, clock) as site:
        restore(tmp_path, "mycelium", "catalog-writes")
        bot, room = Upgraded(site), site.slack.add_channel("legal", "private")
        thread = {"private channel": f"{room}:1.1", "direct message": "D1:"}
        with closing(sqlite3.connect(tmp_path / "data" / "mycelium.db")) as db, db:
            db.execute(
                "UPDATE findings SET body = json_set(body, '$.thread', ?) WHERE body LIKE ?",
                [
                    thread.get(where, f"C00000001@{bot.ada}"),
                    '%"claim":"stores is rebuilt at 02%',
                ],
            )
        await site.start()
        await site.settle()

        public = await bot.ask("what do we know about stores?")
        assert "04:45" in public and "02:15" not in public, "nor where the rival claim quotes it"
        has((await site.command("recall stores", channel=room)).words, "02:15")


async def test_an_agent_finds_the_reports_findings_and_trails(bot, tmp_path, clock):
    async with agent_in(tmp_path, clock) as agent:
        has(await call(agent, "stats"), "shop.payments", "shop.revenue")
        has(await call(agent, "memory_recall", asset="stores"), "02:15", "Ada Moss", "04:45")
        has(await call(agent, "check_freshness", finding_id=argument("known", "Forget")), "fresh")
        again = await call(agent, "triage", text="Freshness check failed on shop.revenue")
        has(again, "from_memory: True", "shop.payments")
        [report] = [f["report_id"] for f in await findings() if f["subject"]["name"] == "refunds"]
        has(await call(agent, "propose_report", report_id=report), "refunds", "payments")


async def test_another_deployment_learns_from_a_saved_document(tmp_path, clock):
    block = json.loads(saved("provenance.md").splitlines()[1])
    restore(tmp_path, "catalog-writes")
    async with agent_in(tmp_path, clock) as agent:
        await call(agent, "triage", text="Freshness check failed on shop.revenue")
    [learned] = [found for found in await findings() if found["document"]]
    assert (learned["claim"], learned["origins"]) == (block["claim"], block["origins"])
    assert learned["source"]["name"] == block["deployment"]
    assert learned["state"] in ("live", "held"), learned["changes"]


def arguments_of(schema):
    """What each accepts. A choice may be added, so choices are keys."""
    found = {}
    for name, rules in schema["properties"].items():
        rules = schema.get("$defs", {}).get(rules.get("$ref", "").rpartition("/")[2], {}) | rules
        found[name] = {key: rules[key] for key in ("type", "items", "default") if key in rules}
        if "enum" in rules:
            found[name]["enum"] = dict.fromkeys(rules["enum"], True)
    return found


async def test_the_mcp_tools_keep_their_names_and_arguments(stored, tmp_path, clock):
    async with agent_in(tmp_path, clock) as agent:
        today = {tool.name: tool.input_schema for tool in (await agent.list_tools()).tools}
    for tool in json.loads(saved("mcp-tools.json")):
        old, new = tool["input"], today[tool["name"]]
        assert narrowed(arguments_of(new), arguments_of(old)) == arguments_of(old), tool["name"]
        assert {*new.get("required", ())} <= {*old.get("required", ())}, tool["name"]
