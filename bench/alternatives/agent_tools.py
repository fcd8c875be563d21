"""DataHub's agent tools, in an environment and a process of their own, and two ways to use them."""

import asyncio
import json
import os
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from bench.alternatives.questions import Needs, Passage, Probe
from core.llm.protocol import count_tokens
from tests.support.gms import Gms

PACKAGE, VERSION = "datahub-agent-context", "1.7.0.17"
DUMPED_HITS = 5  # `get_entities` advises the top 3 to 10
_ENVIRONMENT = Path(__file__).parents[1] / ".work" / "agent-tools"
_PYTHON = _ENVIRONMENT / "bin" / "python"
_LINEAGE_RESULTS = 100  # the most that `get_lineage` advises; fewer come back where there are fewer


def install() -> None:
    """They pin another version of DataHub's SDK, so they cannot share our environment."""
    uv = [sys.executable, "-m", "uv", "--quiet"]
    if not _PYTHON.exists():
        subprocess.run([*uv, "venv", "--python", sys.executable, _ENVIRONMENT], check=True)
    subprocess.run([*uv, "pip", "install", "-p", _PYTHON, f"{PACKAGE}=={VERSION}"], check=True)


@asynccontextmanager
async def tool_host(gms: Gms, home: Path) -> AsyncIterator[asyncio.subprocess.Process]:
    """With a home of its own, so that it finds nobody's DataHub settings."""
    env = {"PATH": os.defpath, "HOME": str(home), "DATAHUB_TELEMETRY_ENABLED": "false"}
    script = Path(__file__).with_name("tool_host.py")
    command = [_PYTHON, "-I", "-W", "ignore", script, gms.url, gms.token]
    pipe = asyncio.subprocess.PIPE
    host = await asyncio.create_subprocess_exec(
        *command, env=env, cwd=home, stdin=pipe, stdout=pipe, limit=2**26
    )
    try:
        yield host
    finally:
        host.stdin.close()
        await host.wait()


class Agent:
    """One question's calls. Where a model would have to choose, it is told the right choice."""

    def __init__(self, host: asyncio.subprocess.Process, probe: Probe) -> None:
        self._host, self._probe = host, probe
        self.passages: list[Passage] = []
        self.tokens = 0

    async def dump(self) -> None:
        hits = await self._search(DUMPED_HITS)
        self.tokens, self.passages = 0, []  # only the details reach the model
        await self._details(hits)

    async def loop(self) -> None:
        probe = self._probe
        hits = await self._search(DUMPED_HITS)
        if not any(map(probe.is_subject, hits)):
            hits += await self._search(50, offset=DUMPED_HITS)
        # A dbt model and its table both match; the table, which holds the data, comes first.
        twins = sorted(filter(probe.is_subject, hits), key=lambda urn: ":dbt," in urn)
        if probe.needs is Needs.DIAGNOSIS:
            await self._diagnose(twins)
            return
        for urn in twins:
            if not probe.missing(self.passages):
                break
            if probe.needs is Needs.DETAILS:
                await self._details([urn])
            elif probe.needs is Needs.CHECKS:
                await self._checks(urn)
            elif probe.needs is Needs.DASHBOARDS:
                await self._dashboards(urn)
            else:
                await self._lineage(urn, upstream=True, max_hops=probe.hops)

    async def _diagnose(self, twins: list[str]) -> None:
        """Lineage results carry each asset's health, so only what is flagged is opened."""
        assets = await self._details(twins)
        assets += await self._lineage(twins[0], upstream=True, max_hops=3)
        flagged = {
            (asset["urn"], health["type"])
            for asset in assets
            for health in asset.get("health", ())
            if health["status"] != "PASS"
        }
        for urn, kind in sorted(flagged):
            if kind == "ASSERTIONS":
                await self._checks(urn)
            else:
                self._note(urn, await self._call("list_incidents", urn=urn))
        await self._dashboards(twins[0])

    async def _search(self, count: int, offset: int = 0) -> list[str]:
        query = f"/q {self._probe.name.replace('_', '+')}"
        found = await self._call(
            "search", query=query, filter="entity_type = dataset", num_results=count, offset=offset
        )
        return [entity["urn"] for entity in self._entities(found)]

    async def _details(self, urns: list[str]) -> list[dict[str, Any]]:
        entities = await self._call("get_entities", urns=urns)
        for entity in entities:
            if "error" in entity:
                raise RuntimeError(f"The stand-in failed the agent tools: {entity}")
            self._note(entity["urn"], entity)
        return entities

    async def _checks(self, urn: str) -> None:
        result = await self._call("get_dataset_assertions", urn=urn)
        for assertion in result["data"]["assertions"]:
            self._note(urn, assertion)

    async def _dashboards(self, urn: str) -> None:
        await self._lineage(urn, upstream=False, max_hops=3, filter="entity_type = dashboard")

    async def _lineage(self, urn: str, **arguments: Any) -> list[dict[str, Any]]:
        result = await self._call("get_lineage", urn=urn, max_results=_LINEAGE_RESULTS, **arguments)
        return self._entities(result["upstreams" if arguments["upstream"] else "downstreams"])

    def _entities(self, page: dict[str, Any]) -> list[dict[str, Any]]:
        entities = [result["entity"] for result in page.get("searchResults", ())]
        for entity in entities:
            self._note(entity["urn"], entity)
        return entities

    def _note(self, urn: str, value: Any) -> None:
        self.passages.append(Passage(urn, _compact(value)))

    async def _call(self, tool: str, **arguments: Any) -> Any:
        result = await call(self._host, tool, arguments)
        self.tokens += tokens_of(result)
        return result


async def call(host: asyncio.subprocess.Process, tool: str, arguments: dict | None) -> Any:
    host.stdin.write(json.dumps([tool, arguments]).encode() + b"\n")
    if not (line := await host.stdout.readline()):
        raise RuntimeError(f"The agent tools stopped in {tool}; their error is above.")
    return json.loads(line)


def tokens_of(result: Any) -> int:
    return count_tokens(_compact(result))


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
