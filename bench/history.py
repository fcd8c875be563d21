"""Time of investigations that read column profiles and the history of schemas and SQL."""

import asyncio
import json
import random
import sys
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from typing import Any

from bench.warehouse import NOW
from bot.settings import Settings
from bot.wiring import open_services
from core.domain.clock import to_millis
from core.domain.conversation import Question
from tests.support import metadata as md

_CHAINS, _STAGES, _NIGHTS, _ROUNDS = 20, 10, 30, 3
_COLUMNS = ("amount", *(f"measure_{number}" for number in range(14)))
_ORIGIN = 2  # the stage at which each chain goes wrong on the last night
_TARGET_MS = 300
_METHOD = f"""## Investigations that read history

{_CHAINS * _STAGES} generated tables in chains of {_STAGES}, with {len(_COLUMNS)} columns, column \
lineage, and {_NIGHTS} nights of
column profiles and test results. Each table's schema and SQL change harmlessly every fifth night.
On the last night a column fills with nulls, or a new filter drops rows, \
{_STAGES - 1 - _ORIGIN} hops above the table that
is asked about. Each chain is asked about {_ROUNDS} times, on the embedded catalogue with an empty \
memory
and no model.

| Measure | Result | Target |
|---|---|---|"""


def _urn(chain: int, stage: int) -> str:
    return md.dataset_urn(f"shop.mart.sales{chain}_step{stage}", "postgres")


def _night(chain: int, stage: int, night: int, at: datetime) -> Iterator[dict[str, Any]]:
    urn, is_broken = _urn(chain, stage), night == _NIGHTS - 1 and stage >= _ORIGIN
    has_nulls, is_filtered = is_broken and chain % 2 == 0, is_broken and chain % 2 == 1
    rows = 10_000 + 400 * night + random.Random(f"{chain} {night}").randrange(40)
    rows //= 2 if is_filtered else 1
    sql = f"-- revision {night // 5}\nselect {', '.join(_COLUMNS)} from step{stage - 1}"
    sql += " where amount > 50" if is_filtered and stage == _ORIGIN else ""
    view = {"viewLogic": sql, "viewLanguage": "SQL", "materialized": True}
    figures = {"uniqueCount": 100, "min": "1", "max": "100", "mean": "50", "stdev": "29"}
    fields = [
        {"fieldPath": name, "nullCount": 300 * (has_nulls and name == "amount"), **figures}
        for name in _COLUMNS
    ]
    profile = {"timestampMillis": to_millis(at), "rowCount": rows, "fieldProfiles": fields}
    for record in (
        *md.schema(urn, [*_COLUMNS, *(f"note_{number}" for number in range(night // 5))]),
        *md.record(urn, "viewProperties", view),
        *md.record(urn, "datasetProfile", profile),
        *md.assertion(urn, "has_rows", [(at, "SUCCESS")]),
    ):
        yield record | {"systemMetadata": {"lastObserved": to_millis(at)}}


def _records() -> Iterator[dict[str, Any]]:
    for chain in range(_CHAINS):
        for stage in range(_STAGES):
            urn, above = _urn(chain, stage), _urn(chain, stage - 1)
            yield from md.dataset(urn)
            if stage:
                yield from md.lineage(urn, [above], [(above, name, name) for name in _COLUMNS])
            for night, at in enumerate(md.daily(NOW - timedelta(hours=1), _NIGHTS)):
                yield from _night(chain, stage, night, at)


async def measure() -> tuple[str, bool]:
    times, right = [], 0
    with TemporaryDirectory() as name:
        source, data = Path(name, "catalog.json"), Path(name, "data")
        source.write_text(json.dumps(list(_records())))
        settings = Settings(
            _env_file=None,
            mycelium_catalog=str(source),
            mycelium_as_of=NOW,
            mycelium_data_dir=data,
            mycelium_llm="none",
            database_url=None,
        )
        for _ in range(_ROUNDS):
            for file in data.glob("mycelium.db*"):  # so that nothing is remembered
                file.unlink()
            async with open_services(settings) as services:
                await services.assistant.router.warm_up()
                for chain in range(_CHAINS):
                    question = Question(f"why is sales{chain}_step{_STAGES - 1} wrong?")
                    started = time.perf_counter()
                    report = (await services.assistant.ask(question)).report
                    times.append(1000 * (time.perf_counter() - started))
                    first = [suspect.asset.urn for suspect in report.suspects[:1]] if report else []
                    right += first == [_urn(chain, _ORIGIN)]
    p95 = quantiles(times, n=20)[-1]
    verdict = "met" if p95 < _TARGET_MS else "**missed**"
    lines = [
        _METHOD,
        f"| Right origin | {right} of {len(times)} | |",
        f"| Time, median | {median(times):.0f} ms | |",
        f"| Time, p95 | {p95:.0f} ms | under {_TARGET_MS} ms: {verdict} |",
    ]
    return "\n".join(lines), p95 < _TARGET_MS


if __name__ == "__main__":
    section, met = asyncio.run(measure())
    print(section)
    sys.exit(not met)
