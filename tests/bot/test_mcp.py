"""Through the SDK's real client."""

import asyncio
import json
import os
import re
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from bot import __version__
from bot.mcp.server import build_server
from bot.settings import Settings
from bot.wiring import open_services
from core.investigation.zoom import TOKEN_BUDGET
from core.llm.protocol import count_tokens
from core.store.migrate import tables
from tests.support import metadata as m
from tests.support.commands import PROGRAM, run, run_at_terminal

SKILLS = Path(__file__).parents[2] / "plugin" / "skills"


class Agent:
    def __init__(self, client, services=None):
        self.client, self.services = client, services

    async def call(self, tool, fails=False, **arguments):
        result = await self.client.call_tool(tool, arguments)
        (content,) = result.content
        assert result.is_error == fails, content.text
        assert count_tokens(content.text) <= TOKEN_BUDGET + 20
        return content.text


@asynccontextmanager
async def agent_with(**settings):
    async with open_services(Settings(**settings)) as services, Client(build_server(services)) as c:
        yield Agent(c, services)


def field(name, reply):
    return re.search(rf"(?m)^{name}: (.*)$", reply)[1]


async def test_the_command_serves_on_stdio_the_tools_that_the_skills_name():
    server = StdioServerParameters(command=PROGRAM, args=["mcp"], env=dict(os.environ))
    async with Client(server) as client:
        tools = {tool.name for tool in (await client.list_tools()).tools}
        assert "route: lookup" in await Agent(client).call("ask", text="who owns fct_trips?")
    taught = {
        w for path in SKILLS.glob("*/SKILL.md") for w in re.findall(r"`(\w+)`", path.read_text())
    }
    assert tools == taught | {"stats"}


async def test_every_reply_from_the_sample_says_so():
    async with agent_with() as agent:
        assert "sample catalogue" in agent.client.instructions
        assert "DATAHUB_GMS_URL" in await agent.call("ask", text="who owns fct_trips?")
        assert "sample catalogue" in await agent.call("zoom", fails=True, asset="our_orders")
    Path("own.json").write_text(json.dumps(m.dataset(m.dataset_urn("shop.orders"))))
    async with agent_with(mycelium_catalog="own.json") as agent:
        assert (await agent.call("ask", text="who owns orders?")).startswith("route: lookup")


async def test_a_client_learns_the_version_and_which_tools_change_nothing():
    async with agent_with(mycelium_writeback_enabled=True) as agent:
        assert agent.client.server_info.version == __version__
        hints = {tool.name: tool.annotations for tool in (await agent.client.list_tools()).tools}
        assert not any(hint.destructive_hint for hint in hints.values())
        assert not hints["memory_persist"].read_only_hint
        await agent.call("triage", text="daily_revenue is stale")
        before = list(agent.services.db.dump(tables()))
        about = {"zoom": {"asset": "fct_trips"}, "recall": {"asset": "fct_trips"}}
        for name in sorted((n for n, hint in hints.items() if hint.read_only_hint), reverse=True):
            await agent.call(name, **about.get(name, {}))
        assert list(agent.services.db.dump(tables())) == before


async def test_forage_zoom_fade_recall_and_reinforce():
    async with agent_with() as agent:
        walk = await agent.call("forage", asset="daily_revenue", concern="stale")
        path = field("path", walk).split(" -> ")
        assert "load_payments" in path[0]
        assert "columns: " in await agent.call("zoom", asset="daily_revenue")
        for _ in range(3):
            faded = await agent.call("step")
        assert faded.splitlines()[1].startswith("[set down") and "columns: " not in faded
        assert "columns: " in await agent.call("recall", asset="daily_revenue")
        assert "does not feed" in await agent.call("reinforce", fails=True, path=path[::-1])
        before = await agent.call("stats")
        await agent.call("reinforce", path=path)
        assert path[0] in before != await agent.call("stats")


async def test_a_persisted_claim_is_grounded_by_us_and_drifts():
    async with agent_with() as agent:
        urn = field("subject", await agent.call("ask", text="describe fct_trips"))
        stored = await agent.call("memory_persist", claim="Test rides are left out.", urns=[urn])
        assert "| held |" in await agent.call("memory_recall", asset="fct_trips")
        deleted = {"entityUrn": urn, "aspectName": "status", "aspect": {"json": {"removed": True}}}
        agent.services.assistant.catalog.ingest([{"changeType": "UPSERT", **deleted}])
        assert "DRIFTED" in await agent.call(
            "check_freshness", finding_id=stored.splitlines()[1].split()[1]
        )


async def test_an_ambiguous_name_lists_the_urns_to_choose_from():
    async with agent_with() as agent:
        reply = await agent.call("zoom", fails=True, asset="tickets")
    assert len(re.findall(r"choice: urn:li:dataset", reply)) == 2


async def test_a_long_reply_is_cut_and_says_so(monkeypatch):
    monkeypatch.setattr("bot.mcp.server.TOKEN_BUDGET", 50)
    async with agent_with() as agent:
        reply = await agent.call("triage", text="daily_revenue is stale")
    assert count_tokens(reply) <= 50 and reply.endswith("narrower]")


async def test_proposals_need_write_back():
    async with agent_with() as agent:
        reply = await agent.call("propose_description", fails=True, asset="fct_trips", text="x")
    assert "MYCELIUM_WRITEBACK_ENABLED" in reply


async def test_a_report_and_the_hot_paths_wait_in_the_channel():
    async with agent_with(mycelium_writeback_enabled=True, mycelium_proposal_channel="C1") as agent:
        report = field("report_id", await agent.call("triage", text="daily_revenue is stale"))
        assert "approve it in Slack" in await agent.call("propose_report", report_id=report)
        assert "Nothing is written yet" in await agent.call("propose_hot_paths")
        assert len(await agent.services.db.all("SELECT * FROM jobs")) == 2


@pytest.mark.parametrize(("typed", "is_written"), [("y", True), ("n", False)])
async def test_only_a_person_at_a_terminal_can_approve(typed, is_written, monkeypatch):
    monkeypatch.setenv("MYCELIUM_WRITEBACK_ENABLED", "true")
    text = "One row for each promotion that was used."
    async with agent_with() as agent:
        reply = await agent.call("propose_description", asset="promo_redemptions", text=text)
        proposal = re.search(r"mycelium approve (\w+)", reply)[1]
        piped = await asyncio.to_thread(run, "approve", proposal, input="y\n")
        assert "at a terminal" in piped.stderr
        assert text in run_at_terminal("approve", proposal, typed=typed).stderr
    async with agent_with() as agent:
        assert (text in await agent.call("ask", text="describe promo_redemptions")) == is_written
