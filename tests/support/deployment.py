"""The whole bot, in a workspace that grants only what manifest.yml asks for."""

import asyncio
import json
import os
import re
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import aiohttp
import yaml

from bot.sandbox.workspace import Workspace
from bot.server import running
from bot.settings import Settings
from tests.support import metadata as m

ROOT = Path(__file__).parents[2]
MANIFEST = yaml.safe_load((ROOT / "manifest.yml").read_text("utf-8"))
API_TOKEN = "token-for-tests"
AS_OF = datetime(2026, 9, 15, 3, 0, tzinfo=UTC)
PAYMENTS, REVENUE, REFUNDS, STORES = (
    m.dataset_urn(f"shop.{name}") for name in ("payments", "revenue", "refunds", "stores")
)


def _records():
    """`payments` stopped three days ago, and with it `revenue` and `refunds`; `stores` is well."""
    olga, ravi = m.user_urn("olga"), m.user_urn("ravi")
    records = [*m.person("olga", "Olga Berg"), *m.person("ravi", "Ravi Nair")]
    for urn, owner, upstreams, age in (
        (PAYMENTS, ravi, [], timedelta(days=3, hours=2)),
        (REVENUE, olga, [PAYMENTS], timedelta(days=3, hours=1)),
        (REFUNDS, olga, [PAYMENTS], timedelta(days=3, hours=1)),
        (STORES, olga, [], timedelta(hours=1)),
    ):
        columns = ["id", "amount_cents"]
        records += m.dataset(
            urn, description="Nightly.", columns=columns, upstreams=upstreams, owners=[owner]
        )
        records += m.operations(urn, m.daily(AS_OF - age, 20))
    return records


class Deployment:
    def __init__(self, slack, folder, clock):
        self.slack, self.clock, self.folder = slack, clock, folder
        self.owner = slack.add_person("Olga Berg", "olga@example.com")
        self.upstream_owner = slack.add_person("Ravi Nair", "ravi@example.com")
        self.asker = slack.add_person("Ada Moss", "ada@example.com")
        self.monitor = slack.add_person("Monitor", kind="bot")
        self._running = AsyncExitStack()
        self._processes = []
        (folder / "catalog.json").write_text(json.dumps(_records()))

    def settings(self, socket_mode=False, **changes):
        return {
            **self.slack.settings(socket_mode),
            "port": 0,
            "mycelium_catalog": str(self.folder / "catalog.json"),
            "mycelium_as_of": AS_OF.isoformat(),
            "mycelium_data_dir": self.folder / "data",
            "mycelium_writeback_enabled": True,
            "mycelium_api_token": API_TOKEN,
            **changes,
        }

    async def start(self, socket_mode=False, **changes):
        settings = Settings(**self.settings(socket_mode, **changes))
        self.bot = await self._running.enter_async_context(running(settings, self.clock))
        if not socket_mode:
            self.slack.connect(self.bot.port)
        await self.bot.idle()

    async def spawn(self, **changes):
        """`mycelium serve` as a process of its own, with `port` set on it."""
        settings = self.settings(**changes).items()
        env = os.environ | {name.upper(): str(v) for name, v in settings if v is not None}
        log = asyncio.subprocess.PIPE
        command = [sys.executable, "-c", "from bot.cli import main; main()", "serve"]
        process = await asyncio.create_subprocess_exec(*command, env=env, stderr=log)
        self._processes.append(process)
        lines = b""
        while not (found := re.search(rb"running on http://[\d.]+:(\d+)", lines)):
            lines += (line := await process.stderr.readline())
            assert line, lines.decode()
        process.port = int(found[1])
        return process

    async def stop(self):
        await self._running.aclose()
        for process in self._processes:
            if process.returncode is None:
                process.kill()
            await process.communicate()
        self._processes.clear()

    async def settle(self, **later):
        """With a span of time, lets it pass first, so that retries fall due."""
        if later:
            await self.slack.settle(self.bot.idle)
            self.clock.advance(**later)
        await self.slack.settle(self.bot.idle)

    async def ask(self, text, thread=None, user=None, channel=""):
        """The bot's replies to a mention."""
        asked = await self.slack.mention(user or self.asker, text, thread, channel)
        await self.settle()
        return self.slack.replies(asked)

    async def command(self, text, user=None, channel=""):
        """The private answer."""
        await self.slack.command(user or self.asker, text, channel)
        await self.settle()
        return self.slack.ephemerals(user or self.asker)[-1]

    async def http(self, method, path, token=API_TOKEN, **options):
        headers = {"Authorization": f"Bearer {token}"} | options.pop("headers", {})
        url = f"http://127.0.0.1:{self.bot.port}{path}"
        async with aiohttp.request(method, url, headers=headers, **options) as response:
            is_json = response.content_type == "application/json"
            return response.status, await (response.json() if is_json else response.text())

    async def description(self, name="stores"):
        return (await self.http("POST", "/api/ask", json={"text": f"what is {name}?"}))[1]["text"]


@asynccontextmanager
async def deployment(folder, clock, manifest=MANIFEST):
    async with Workspace(clock, manifest) as slack:
        deployed = Deployment(slack, folder, clock)
        try:
            yield deployed
        finally:
            await deployed.stop()
