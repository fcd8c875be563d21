"""Asks every question in each way, and lays out the results."""

import asyncio
import gc
import sys
import tempfile
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median, quantiles

from bench.alternatives.agent_tools import DUMPED_HITS, PACKAGE, VERSION, Agent, install, tool_host
from bench.alternatives.full_gms import CALL_SECONDS, LATENCY, FullGms, serve_full_gms
from bench.alternatives.questions import Needs, Passage, Probe, probes
from blocks.text import to_text
from bot.settings import Settings
from bot.wiring import build_assistant, open_database
from core.assistant import Assistant
from core.catalog.embedded.catalog import EmbeddedCatalog
from core.catalog.protocol import Catalog
from core.domain.conversation import Answer, Question
from core.llm.protocol import BYTES_PER_TOKEN, Reply
from tests.support.model import ScriptedModel

_SHARED = Path(__file__).parents[3] / "shared"
_SCHEMA = _SHARED / "datahub" / "schema-v1.5.0.2.json"
_SOURCES = {"sample": "sample", "showcase-ecommerce": _SHARED / "catalogs" / "showcase-ecommerce"}
_COLD, _WARM = "Mycelium", "Mycelium, from memory"
_STARTED = "Mycelium, just started"
_LOOP, _DUMP = "Agent tools", "Search and dump"
_TITLE = "## Beside the alternatives"
_METHOD = f"""\
Model-written questions on the sample catalogue and DataHub's showcase pack, each with the facts
that its answer needs (`bench/alternatives/questions.yml`). All go through the GMS stand-in, on
DataHub 1.5's schema, after one unmeasured pass. It adds {LATENCY * 1000:.0f} ms to each request,
and serves Elasticsearch calls through two connections at {CALL_SECONDS * 1000:.0f} ms each. Tokens
are UTF-8 bytes divided by {BYTES_PER_TOKEN}. No model time is counted on any side. Wall time
includes the stand-in's own work, which says little about DataHub's speed.

- **Mycelium** has an empty memory for each investigation, which is then asked again. Its evidence
  must be in the answer that a person reads. Its tokens are the system prompt, tools and prompt for
  a scripted model in narrow use that answers at once; zooming in adds up to three such calls.
  From the first pass it knows which URNs each asset led to, and reads them in one round trip.
  **Just started**, it knows none, and has no connection open.
- **Agent tools** are `{PACKAGE}` {VERSION}, driven by a script that follows their documentation:
  search, batched details, lineage, then checks and incidents only where health is flagged. The
  script is given the table's name, the right hit and the right tool, and ends a lookup as soon as
  it has the facts. Evidence may be anywhere in the results. Each result counts once, as compact
  JSON; tool definitions, resent history and search facets do not count.
- **Search and dump** is `get_entities` on the top {DUMPED_HITS} hits for the table's name.

Tokens, requests and index calls are means per question. "Own" is the median time in which the
stand-in had no request in hand."""

_Seen = tuple[list[Passage], int]  # and the context tokens


@dataclass(frozen=True)
class _Trial:
    way: str
    catalog: str
    probe: Probe
    missing: list[str]
    tokens: int
    requests: int
    calls: int
    ms: float
    own_ms: float

    @property
    def facts(self) -> int:
        return len(self.probe.evidence) - len(self.missing)


class _Narrator(ScriptedModel):
    async def complete(self, system, prompt, tools=()):
        return Reply("The fault begins upstream. Look there first.")


@asynccontextmanager
async def _mycelium(gms: FullGms, live: Catalog) -> AsyncIterator[Assistant]:
    """With an empty memory, at the moment that the catalogue describes."""
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings.model_construct(
            mycelium_data_dir=Path(folder), mycelium_llm_use="narrow"
        )
        db = await open_database(settings)
        try:
            now = gms.catalog.as_of
            assistant = build_assistant(settings, db, live, _Narrator(), None, lambda: now)
            await assistant.router.warm_up()
            yield assistant
        finally:
            await db.close()


async def _ask(assistant: Assistant, probe: Probe, from_memory: bool = False) -> _Seen:
    answer = await assistant.ask(Question(probe.text))
    if answer.from_memory != from_memory:
        print(f"Not from memory: {probe.text}", file=sys.stderr)
    return _passages(answer), answer.cost.context_tokens


def _passages(answer: Answer) -> list[Passage]:
    """A lookup is all about its subject; a line of a report, about the assets that it names."""
    text = to_text(answer.body)
    if not answer.report:
        return [Passage(urn, text) for urn in answer.subjects[:1]]
    passages = []
    origins = [suspect.asset for suspect in answer.report.suspects[:1]]
    for line in text.splitlines():
        named = [ref for ref in (answer.report.subject, *origins) if ref.name in line]
        passages += [Passage(about, line) for about in (line, *(ref.urn for ref in named))]
    return passages


async def _use(agent: Agent, way: str) -> _Seen:
    await (agent.loop() if way == _LOOP else agent.dump())
    return agent.passages, agent.tokens


async def _compare(name: str, asked: Sequence[Probe], folder: Path) -> list[_Trial]:
    trials: list[_Trial] = []

    async def trial(way: str, probe: Probe, work: Awaitable[_Seen]) -> None:
        gms.reset_counts()
        started = time.perf_counter()
        passages, tokens = await work
        ms = (time.perf_counter() - started) * 1000
        if gms.errors:  # a client that is badly served must not be counted as the worse
            raise RuntimeError(f"The stand-in failed {way}: {gms.errors[0]}")
        costs = tokens, len(gms.requests), gms.calls, ms, ms - gms.busy_seconds * 1000
        trials.append(_Trial(way, name, probe, probe.missing(passages), *costs))

    catalog = await asyncio.to_thread(EmbeddedCatalog.open, str(_SOURCES[name]), folder)
    async with serve_full_gms(catalog, _SCHEMA) as gms, tool_host(gms, folder) as host:
        live = gms.connect()
        # The first pass leaves connections open, schemas read and queries parsed, on every side.
        for gms.latency in (0, LATENCY):
            trials.clear()
            gms.call_seconds = CALL_SECONDS if gms.latency else 0
            gc.collect()
            gc.freeze()  # or the stand-in's schema would lengthen Mycelium's collections
            async with _mycelium(gms, live) as assistant:
                for probe in (probe for probe in asked if probe.needs is not Needs.DIAGNOSIS):
                    await trial(_COLD, probe, _ask(assistant, probe))
            for probe in (probe for probe in asked if probe.needs is Needs.DIAGNOSIS):
                async with _mycelium(gms, live) as assistant:
                    await trial(_COLD, probe, _ask(assistant, probe))
                    await trial(_WARM, probe, _ask(assistant, probe, from_memory=True))
            for probe in asked if gms.latency else ():
                async with _mycelium(gms, gms.connect()) as assistant:
                    await trial(_STARTED, probe, _ask(assistant, probe))
            for probe in asked if gms.latency else {p.needs: p for p in asked}.values():
                for way in (_LOOP, _DUMP):
                    await trial(way, probe, _use(Agent(host, probe), way))
    await catalog.close()
    return trials


def _p95(values: Sequence[float]) -> float:
    return quantiles(values, n=20, method="inclusive")[-1]


def _table(title: str, ways: dict[str, list[_Trial]]) -> list[str]:
    heads = ["Questions with every fact", "Facts", "Tokens", "Requests", "Index calls"]
    heads += ["Median, ms", "p95, ms", "Own, ms"]
    lines = [f"| {title} | {' | '.join(heads)} |", "|---|" + "---:|" * len(heads)]
    for way, trials in ways.items():
        needed, times = sum(len(t.probe.evidence) for t in trials), [t.ms for t in trials]
        cells = [
            f"{sum(not t.missing for t in trials)} of {len(trials)}",
            f"{sum(t.facts for t in trials)} of {needed}",
            f"{mean(t.tokens for t in trials):,.0f}",
            f"{mean(t.requests for t in trials):.1f}",
            f"{mean(t.calls for t in trials):.1f}",
            f"{median(times):,.0f}",
            f"{_p95(times):,.0f}",
            f"{median(t.own_ms for t in trials):,.0f}",
        ]
        lines.append(f"| {way} | {' | '.join(cells)} |")
    return [*lines, ""]


def _faster(what: str, ways: dict[str, list[_Trial]], way: str) -> Iterator[tuple[str, str, bool]]:
    for name, measure in (("the median", median), ("p95", _p95)):
        ours, theirs = (measure([t.ms for t in ways[each]]) for each in (way, _LOOP))
        target = f"{what}: faster than the agent tools at {name}"
        yield target, f"{ours:,.0f} against {theirs:,.0f} ms", ours < theirs


def _targets(
    looked_up: dict[str, list[_Trial]], investigated: dict[str, list[_Trial]]
) -> list[str]:
    lookups, ours, theirs = looked_up[_COLD], investigated[_COLD], investigated[_LOOP]

    def saving(cost: str, catalog: str = "") -> float:
        their, our = (
            sum(getattr(t, cost) for t in trials if catalog in ("", t.catalog))
            for trials in (theirs, ours)
        )
        return their / our

    def fewer(cost: str, times: int) -> tuple[str, str, bool]:
        each = ", ".join(f"{name} {saving(cost, name):.1f}" for name in _SOURCES)
        target = f"Investigations: {times} times fewer {cost} than the agent tools"
        return target, f"{saving(cost):.1f} times ({each})", saving(cost) >= times

    tokens, own = sum(t.tokens for t in lookups), [t.own_ms for t in lookups]
    found, rival = (sum(t.facts for t in trials) for trials in (ours, theirs))
    rows = [
        ("Lookups: no tokens", f"{tokens:,}", not tokens),
        (
            "Lookups: under 25 ms on top of waiting for DataHub",
            f"median {median(own):.0f} ms, p95 {_p95(own):.0f} ms",
            _p95(own) < 25,
        ),
        fewer("tokens", 5),
        *_faster("Lookups", looked_up, _COLD),
        *_faster("Investigations", investigated, _COLD),
        *_faster("Lookups, just started", looked_up, _STARTED),
        *_faster("Investigations, just started", investigated, _STARTED),
        ("Investigations: as many facts, or more", f"{found} against {rival}", found >= rival),
    ]
    lines = [f"| {' | '.join(row)} | {'met' if met else '**missed**'} |" for *row, met in rows]
    return ["| Target | Result | |", "|---|---|---|", *lines, ""]


def _misses(trials: list[_Trial]) -> list[str]:
    ours = [
        f'"{t.probe.text}" ({", ".join(t.missing)})' for t in trials if t.way == _COLD and t.missing
    ]
    theirs = Counter(fact for t in trials if t.way == _LOOP for fact in t.missing)
    counted = [f"{fact} ({count})" for fact, count in theirs.most_common()]
    return [
        f"- Mycelium's answers lacked: {'; '.join(ours) or 'nothing'}.",
        f"- The agent tools' results lacked: {', '.join(counted) or 'nothing'}. None of them"
        " returns a job's runs or, on open-source DataHub, a table's write times or row counts.",
    ]


async def measure(verbose: bool = False) -> str:
    if not _SCHEMA.exists():
        return f"{_TITLE}\n\nNot measured: DataHub's full schema, in `../shared`, is absent."
    await asyncio.to_thread(install)
    trials: list[_Trial] = []
    for name, asked in probes().items():
        with tempfile.TemporaryDirectory() as folder:
            trials += await _compare(name, asked, Path(folder))
    lookups: dict[str, list[_Trial]] = {}
    investigations: dict[str, list[_Trial]] = {}
    for t in trials:
        kind = investigations if t.probe.needs is Needs.DIAGNOSIS else lookups
        kind.setdefault(t.way, []).append(t)
        if verbose:
            costs = f"{t.requests:3} requests {t.calls:3} calls {t.ms:5.0f} ms ({t.own_ms:.0f} own)"
            print(f"{t.way:22}{costs}  {t.probe.text}", *t.missing, sep=" -", file=sys.stderr)
    return "\n".join(
        [
            *(_TITLE, "", _METHOD, ""),
            *_table("Lookups", lookups),
            *_table("Investigations", investigations),
            *_targets(lookups, investigations),
            *_misses(trials),
        ]
    )
