"""What the model's own steps would have cost through DataHub's agent tools."""

import asyncio
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from bench.alternatives.agent_tools import DUMPED_HITS, call, install, tokens_of, tool_host
from bench.alternatives.full_gms import serve_full_gms
from bench.model.trials import Trial
from core.agent.names import Names
from core.assistant import Assistant
from core.domain.conversation import Question
from core.llm.protocol import ToolCall, count_tokens
from core.routing.reading import Subject

SCHEMA = Path(__file__).parents[3] / "shared" / "datahub" / "schema-v1.5.0.2.json"
_OFFERED = ("search", "get_entities", "get_lineage", "get_dataset_assertions")
_Call = tuple[str, dict[str, Any]]


@dataclass(frozen=True)
class Spent:
    sent: int  # over all of a question's model calls
    largest: int  # in one of them, with the tools' descriptions


async def replay(trials: list[Trial], assistant: Assistant, folder: Path) -> list[Spent]:
    await asyncio.to_thread(install)
    spent = []
    async with serve_full_gms(assistant.catalog, SCHEMA) as gms, tool_host(gms, folder) as host:
        gms.latency = 0
        fixed = sum([tokens_of(await call(host, tool, None)) for tool in _OFFERED])
        for trial in trials:
            made: list[_Call] = []
            added = [fixed + count_tokens(trial.case["text"])]
            async for wanted in _rounds(trial, assistant):
                new = [c for n, c in enumerate(wanted) if c not in (*made, *wanted[:n])]
                made += new
                added += [sum([tokens_of(await call(host, *c)) for c in new])] if new else []
            spent.append(Spent(sum(accumulate(added)), sum(added)))
        if gms.errors:  # a client that is badly served must not be counted as the worse
            raise RuntimeError(f"The stand-in failed the agent tools: {gms.errors[0]}")
    return spent


async def _rounds(trial: Trial, assistant: Assistant) -> AsyncIterator[list[_Call]]:
    """One search turns the first names into URNs. After that they are taken as known."""
    steps = [step for step in trial.steps if step]
    if not steps:  # it answered from what the rules had found
        steps = [(ToolCall("lookup", {"asset": list(trial.answer.subjects[:1])}),)]
    names = [name for each in steps[0] for name in _names(each)][:2]
    yield [_search(name.split(",")[-2:][0].split(".")[-1], DUMPED_HITS) for name in names]
    for step in steps:
        yield [theirs for ours in step async for theirs in _equivalents(ours, assistant)]


async def _equivalents(ours: ToolCall, assistant: Assistant) -> AsyncIterator[_Call]:
    given = ours.arguments or {}
    what = given.get("along") or given.get("intent") or ours.name
    if not (names := _names(ours)):
        topic = str(given.get("topic") or given.get("column") or "")
        yield _search(topic, 10 if topic else 50)
    for name in names:
        found = await Names().resolve(assistant.begin(Question()), name)
        if not isinstance(found, Subject):
            continue
        urn = found.asset.twins[-1].urn if found.asset.is_stub else found.asset.urn
        if what in ("upstream", "downstream", "path", "investigate"):
            walk = {"upstream": what != "downstream", "max_hops": 3, "max_results": 100}
            yield "get_lineage", {"urn": urn, **walk}
        elif what in ("tests", "health"):
            yield "get_dataset_assertions", {"urn": urn}
        else:
            yield "get_entities", {"urns": [urn]}


def _names(ours: ToolCall) -> list[str]:
    given = (ours.arguments or {}).get("asset") or []
    return [re.sub(r"#\d+$", "", str(n)) for n in (given if isinstance(given, list) else [given])]


def _search(words: str, count: int) -> _Call:
    query = "+".join(re.findall(r"[^\W_]+", words))
    return "search", {"query": f"/q {query}" if query else "*", "num_results": count}
