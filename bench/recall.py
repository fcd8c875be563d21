"""Recall with 100,000 findings stored."""

import asyncio
import json
import random
import tempfile
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median, quantiles

from bot.settings import Settings
from bot.wiring import open_services
from core.domain.assets import distinct_assets
from core.domain.conversation import Question
from core.domain.entities import Ref
from core.domain.report import Case, Concern
from core.domain.urns import id_of
from core.memory.findings import Finding, FindingKind, Source, SourceKind, State, finding_id
from core.memory.grounding import GROUND_PARTS, Grounds, grounds_of
from core.memory.ledger import Ledger, with_ledger
from core.memory.recall import Coverage, recollect
from tests.support import metadata as m

NOW = datetime(2026, 9, 15, 3, 0, tzinfo=UTC)
FINDINGS = 100_000
ASSETS = 5_000
PIPELINES = 100
DEPTH = 6
QUESTIONS = 500


def _pipeline(number: int) -> list[str]:
    return [m.dataset_urn(f"dw.p{number}.table_{number}_{step}") for step in range(DEPTH)]


def _records() -> list[dict[str, object]]:
    records = []
    for chain in map(_pipeline, range(PIPELINES)):
        for step, urn in enumerate(chain):
            columns = [f"column_{n}" for n in range(20)]
            records += m.dataset(urn, columns=columns, upstreams=chain[:step][-1:])
            records += m.operations(urn, m.daily(NOW - timedelta(days=3), 14))
    return records


def _fill(ledger: Ledger, count: int, grounds: Grounds) -> None:
    """Each asset gets three live facts, and then retired reports."""
    subjects = [_pipeline(n)[-1] for n in range(PIPELINES)]
    subjects += [m.dataset_urn(f"dw.other.table_{n}") for n in range(ASSETS - PIPELINES)]
    source, one = Source(SourceKind.PERSON, "U1", "Ana"), next(iter(grounds.values()))
    for number in range(count):
        urn, is_fact = subjects[number % ASSETS], number < 3 * ASSETS
        kind = FindingKind.FACT if is_fact else FindingKind.REPORT
        claim = f"Finding {number}, whose claim is about as long as the verdict of a real report."
        finding = Finding(finding_id(str(number)), kind, Ref(urn, id_of(urn)), claim, source, NOW)
        topic, state = ("fact", State.LIVE) if is_fact else ("stale", State.DRIFTED)
        ledger.save(replace(finding, topic=topic, state=state, valid_from=NOW))
        ledger.set_grounds(finding.id, {urn: grounds.get(urn) or replace(one, urn=urn, states={})})


async def _row(name: str, cases: list[Case], work: Callable[[Case], Awaitable[bool]]) -> str:
    times = []
    for case in random.Random(1).choices(cases, k=QUESTIONS):
        started = time.perf_counter()
        if not await work(case):
            raise RuntimeError(f"{case.subject.name} was not recalled.")
        times.append((time.perf_counter() - started) * 1000)
    return f"| {name} | {median(times):.1f} | {quantiles(times, n=20)[-1]:.1f} |"


async def measure() -> str:
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "catalogue.json")).write_text(json.dumps(_records()))
        settings = Settings(
            mycelium_catalog=str(source),
            mycelium_data_dir=Path(folder),
            mycelium_as_of=NOW,
            mycelium_llm="none",
            database_url=None,
        )
        async with open_services(settings, clock=lambda: NOW) as services:
            assistant, db = services.assistant, services.db
            ends = [_pipeline(n)[-1] for n in range(PIPELINES)]
            assets = distinct_assets((await assistant.catalog.get(ends, GROUND_PARTS)).values())
            grounds = await grounds_of(assets)
            await with_ledger(db, lambda ledger: _fill(ledger, FINDINGS - PIPELINES, grounds))
            cases = [Case(asset, Concern.STALE, "why is it stale?") for asset in assets]
            for case in cases:
                turn = assistant.begin(Question())
                found = await assistant.memory.investigate(turn, case)
                await assistant.reports.save(turn, found.report)
            counts = await assistant.memory.counts()

            async def match(case: Case) -> bool:
                turn = assistant.begin(Question())
                known = await with_ledger(db, lambda ledger: recollect(ledger, turn, case))
                return known.coverage is Coverage.RICH

            async def answer(case: Case) -> bool:
                assistant.catalog.recent.kept.clear()  # so that every read is made
                turn = assistant.begin(Question())
                return (await assistant.memory.investigate(turn, case)).from_memory

            rows = [
                await _row("Find the finding and its grounds", cases, match),
                await _row(
                    "The same, then re-read, compare, re-judge and add facts", cases, answer
                ),
            ]
    method = (
        f"{sum(counts[state] for state in State):,} findings about {ASSETS:,} assets in SQLite,"
        f" {counts[State.LIVE]:,} of them live. {PIPELINES} come from real investigations of"
        f" {DEPTH} tables each on the embedded catalogue; the rest are generated, with one ground"
        f" each. {QUESTIONS} questions a row, one at a time, each answered from memory."
    )
    head = ["| Recall | Median, ms | p95, ms |", "|---|---:|---:|"]
    return "\n".join(["## Recall", "", method, "", *head, *rows])


if __name__ == "__main__":
    print(asyncio.run(measure()))
