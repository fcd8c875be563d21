"""Time and catalogue requests for each kind of lookup, on the sample catalogue."""

import asyncio
import time
from collections import defaultdict
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from blocks.blockkit import to_message
from bot.settings import Settings
from bot.wiring import open_services
from core.domain.conversation import Question, Route
from core.matching.encoder import model_files

_ROUNDS = 5
_TABLES = ("fct_trips", "daily revenue", "dim_riders", "raw.payments", "trips", "stg_riders")
_WORDINGS = {
    "Owner": ("who owns {}?", "who can I chat with about {}"),
    "Description": ("what is {}?", "give me a feel for what {} holds"),
    "Columns": ("what columns does {} have?", "which fields come with {}"),
    "Lineage": ("what feeds {}?", "who would be upset if {} vanished"),
    "Freshness and health": ("is {} up to date?", "everything alright with {}?"),
    "Tags and PII": ("is there PII in {}?",),
    "Two in one message": ("who owns {} and how big is it?",),
    "By URN": ("who owns urn:li:dataset:(urn:li:dataPlatform:snowflake,larkspur.raw.trips,PROD)",),
    "With a typo": ("who owns fct_trisp", "what feeds dialy revenue"),
    "By topic or column": ("find tables about weather", "which tables have a rider_id column?"),
}
_METHOD = f"""## Lookups

Each question goes through the whole assistant and into Block Kit, {_ROUNDS} times, on the embedded
sample catalogue with no model. Some are worded so that only the classifier can route them.
"""


async def measure() -> str:
    samples: dict[str, list[tuple[float, int]]] = defaultdict(list)
    has_minilm = bool(await asyncio.to_thread(model_files, may_download=True))
    with TemporaryDirectory() as folder:
        settings = Settings(
            mycelium_catalog="sample",
            mycelium_data_dir=Path(folder),
            mycelium_llm="none",
            database_url=None,
        )
        async with open_services(settings) as services:
            await services.assistant.router.warm_up()
            for kind, wordings in _WORDINGS.items():
                texts = {wording.format(table) for wording in wordings for table in _TABLES}
                for text in sorted(texts) * _ROUNDS:
                    services.assistant.catalog.recent.kept.clear()  # so that every read is made
                    started = time.perf_counter()
                    answer = await services.assistant.ask(Question(text))
                    to_message(answer.body)
                    elapsed = (time.perf_counter() - started) * 1000
                    if answer.route is not Route.LOOKUP:
                        raise RuntimeError(f"{text!r} was routed to {answer.route}.")
                    samples[kind].append((elapsed, answer.cost.catalog_requests))
    samples["All"] = [sample for taken in samples.values() for sample in taken]
    lines = [
        _METHOD + ("MiniLM is loaded.\n" if has_minilm else "MiniLM could not be fetched.\n"),
        "| Lookup | Median ms | p95 ms | Median requests | Most requests |",
        "|---|--:|--:|--:|--:|",
    ]
    for kind, taken in samples.items():
        times, requests = zip(*taken, strict=True)
        p95 = quantiles(times, n=20, method="inclusive")[-1]
        lines.append(
            f"| {kind} | {median(times):.1f} | {p95:.1f} | {median(requests):g} | {max(requests)} |"
        )
    return "\n".join(lines)


if __name__ == "__main__":
    print(asyncio.run(measure()))
