"""The real `mycelium serve` under steady traffic, while Slack, DataHub and the model go wrong."""

import argparse
import asyncio
import json
import random
import re
import sys
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median

import aiohttp
import psutil

from bench.serving import serving
from bench.soak_traffic import PIPELINES, STEPS, Outcome, Traffic, model_reply, records
from bot.sandbox.workspace import Workspace
from core.catalog.embedded.catalog import EmbeddedCatalog
from core.matching.encoder import model_files
from tests.support.deployment import API_TOKEN, MANIFEST
from tests.support.gms import Gms, serve_gms
from tests.support.provider import Provider, serve_provider

_SECONDS = 600
_MENTIONS_A_SECOND = 3
_SECONDS_BETWEEN_FAULTS = 8  # in each of the three services
_SETTLE_SECONDS = 360  # a reminder whose look has failed waits for two minutes
_MAX_MB, _MAX_GROWTH_MB = 300, 10
_LEAST_DONE = 0.75  # or a bot that only ever admitted an outage would pass
_SLACK_METHODS = (
    *("chat.postMessage", "chat.postMessage", "chat.update", "reactions.add"),
    *("conversations.replies", "users.info", "upload"),
)


async def _trouble_slack(slack: Workspace, rng: random.Random) -> None:
    if rng.random() < 0.15:
        await slack.courier.disconnect(warn=rng.random() < 0.5)
    elif rng.random() < 0.15:  # Slack may deliver an event again, even one that was acknowledged
        await slack.courier.attempt(rng.choice(slack.courier.deliveries))
    else:
        error = rng.choice(["dropped", "dropped", "503", "ratelimited", "internal_error"])
        slack.fail(rng.choice(_SLACK_METHODS), error, rng.randint(1, 3), retry_after=2)


async def _trouble_datahub(gms: Gms, rng: random.Random) -> None:
    how = rng.choice([500, 503, 429, "drop", "html"])
    match rng.choice(["blip", "blip", "write", "write", "outage"]):
        case "blip":
            gms.fail_next(how, rng.randint(1, 3))
        case "write":
            gms.fail_write(when=rng.choice(["before", "after"]))
        case _:
            gms.outage = rng.choice([how, "hang"])
            await asyncio.sleep(rng.uniform(2, 8))
            gms.recover()


async def _trouble_model(provider: Provider, rng: random.Random) -> None:
    if rng.random() < 0.5:
        provider.status = rng.choice([429, 500, 529])
    else:
        provider.ending = rng.choice(["refused", "cut off", "garbled", "silent"])
    await asyncio.sleep(3)
    provider.status, provider.ending = 200, "done"


async def _jobs(port: int) -> Counter[str]:
    """Unfinished jobs by state, as an operator sees them."""
    url, headers = f"http://127.0.0.1:{port}/metrics", {"Authorization": f"Bearer {API_TOKEN}"}
    async with aiohttp.request("GET", url, headers=headers) as response:
        response.raise_for_status()
        found = re.findall(r'mycelium_jobs\{state="(\w+)"\} (\d+)', await response.text())
    return Counter({state: int(count) for state, count in found})


async def _settle(traffic: Traffic, port: int) -> int:
    """Waits for owed work, and returns the number of jobs that never finished."""
    deadline, quiet = time.monotonic() + _SETTLE_SECONDS, 0
    while quiet < 3 and time.monotonic() < deadline:
        await asyncio.sleep(1)
        jobs = await _jobs(port)
        quiet = 0 if jobs["ready"] or jobs["running"] or traffic.is_busy else quiet + 1
    return jobs.total()


async def _soak(seconds: float, folder: Path) -> tuple[str, bool]:
    has_encoder = bool(model_files(may_download=True))
    (source := folder / "catalogue.json").write_text(json.dumps(records()))
    async with AsyncExitStack() as stack:
        catalog = EmbeddedCatalog.open(str(source), folder / "datahub")
        stack.push_async_callback(catalog.close)
        gms = await stack.enter_async_context(serve_gms(catalog, latency=0.05))
        slack = await stack.enter_async_context(Workspace(manifest=MANIFEST))
        provider = await stack.enter_async_context(serve_provider())
        provider.decide = model_reply
        traffic = Traffic(slack, gms, random.Random(1))
        settings = {**slack.settings(socket_mode=True), **gms.settings, "port": 0}
        settings |= {"anthropic_api_key": "key-for-the-soak", "anthropic_base_url": provider.url}
        settings |= {"mycelium_data_dir": folder / "data", "mycelium_api_token": API_TOKEN}
        settings |= {"mycelium_writeback_enabled": True}
        pid, port = await stack.enter_async_context(serving(settings, folder))
        await traffic.watch()
        await asyncio.wait_for(traffic.warm_up(), _SETTLE_SECONDS)
        await _settle(traffic, port)
        started, process = time.monotonic(), psutil.Process(pid)
        faults: Counter[str] = Counter()
        memory: list[float] = []

        async def repeat(pause: float, work, *arguments) -> None:
            while time.monotonic() + pause < started + seconds:
                await asyncio.sleep(pause)
                await work(*arguments)

        async def trouble(name: str, cause, service, rng: random.Random) -> None:
            faults[name] += 1
            await cause(service, rng)

        async def sample() -> None:
            memory.append(process.memory_info().rss / 1e6)

        troubles = [
            ("Slack", _trouble_slack, slack, random.Random(2)),
            ("DataHub", _trouble_datahub, gms, random.Random(3)),
            ("the model", _trouble_model, provider, random.Random(4)),
        ]
        await asyncio.gather(
            repeat(1 / _MENTIONS_A_SECOND, traffic.begin_one),
            repeat(0.25, sample),
            *(repeat(_SECONDS_BETWEEN_FAULTS, trouble, *each) for each in troubles),
        )
        gms.recover()
        unfinished = await _settle(traffic, port)
        outcomes = await traffic.outcomes()
        has_encoder &= "without MiniLM" not in (folder / "serve.log").read_text("utf-8")
    method = (
        f"`mycelium serve` in its own process for {seconds / 60:.3g} minutes, over Socket Mode,"
        f" with SQLite, Anthropic's SDK and {'' if has_encoder else 'not '}MiniLM. About"
        f" {_MENTIONS_A_SECOND} mentions a second concern {PIPELINES * STEPS} tables, some of which"
        " change as it runs. Two owners approve each proposal at once, and again only if the bot"
        " asks them to after an outage. Three channels are watched, and each storm in them is owed"
        " one report and, once mended, one all-clear. A subscription is owed one notice. A"
        " question for the model takes it a tool call and an answer. The stand-ins injected"
        f" {faults['Slack']} faults in Slack (429s, 503s, connections cut after a post was stored,"
        f" closed sockets, repeated events), {faults['DataHub']} in DataHub (errors, hangs and"
        " outages of up to 8 s, writes cut off before or after they took effect) and"
        f" {faults['the model']} in the model (errors, refusals, garbled replies, silence), which"
        f' had {len(provider.requests):,} requests. "Outage admitted" is one reply that says that'
        " DataHub or the model failed. A report need not have its picture."
        " Resident memory is sampled four times a second, after a lookup, a reading of SQL,"
        " an investigation, a question for the model and an approval."
    )
    return _section(method, outcomes, unfinished, memory)


def _section(
    method: str, outcomes: dict[str, Counter[Outcome]], unfinished: int, memory: list[float]
) -> tuple[str, bool]:
    size = len(memory) // 4
    quarters = [median(memory[n * size : (n + 1) * size]) for n in range(4)]
    growth = quarters[3] - quarters[1]  # caches fill in the first quarter
    bad = sum(n for counts in outcomes.values() for kind, n in counts.items() if kind.is_failure)
    every = sum(outcomes.values(), Counter())
    done = every[Outcome.DONE] / every.total()
    checks = [
        ("Lost, repeated or wrong", f"{bad}", "0", not bad),
        ("Done once", f"{done:.0%}", f"at least {_LEAST_DONE:.0%}", done >= _LEAST_DONE),
        ("Jobs dead or unfinished", f"{unfinished}", "0", not unfinished),
        ("Memory, peak", f"{max(memory):.0f} MB", f"under {_MAX_MB} MB", max(memory) < _MAX_MB),
        (
            "Memory, median of each quarter",
            f"{', '.join(f'{mb:.0f}' for mb in quarters)} MB",
            f"under {_MAX_GROWTH_MB} MB more in the last than in the second",
            growth < _MAX_GROWTH_MB,
        ),
    ]
    lines = ["## Soak", "", method, ""]
    lines += [f"| Traffic | Sent | {' | '.join(Outcome)} |", "|---|" + "---:|" * (len(Outcome) + 1)]
    for name, counts in outcomes.items():
        cells = [counts.total(), *(counts[outcome] for outcome in Outcome)]
        lines.append(f"| {name} | {' | '.join(f'{cell:,}' for cell in cells)} |")
    lines += ["", "| Check | Result | Target | |", "|---|---|---|---|"]
    lines += [f"| {' | '.join(row)} | {'met' if met else '**missed**'} |" for *row, met in checks]
    return "\n".join(lines), all(met for *_, met in checks)


async def _run(seconds: float, keep: Path | None = None) -> tuple[str, bool]:
    with tempfile.TemporaryDirectory() as scratch:
        if keep:
            keep.mkdir(parents=True)
        return await _soak(seconds, keep.resolve() if keep else Path(scratch))


async def measure() -> str:
    return (await _run(_SECONDS))[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=_SECONDS, help="at least 10")
    parser.add_argument("--keep", type=Path, help="a new folder for the bot's log and database")
    options = parser.parse_args()
    section, passed = asyncio.run(_run(max(options.seconds, 10), options.keep))
    print(section)
    sys.exit(not passed)
