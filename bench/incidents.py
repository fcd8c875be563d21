"""Accuracy, requests and time of investigations, on the shared incident cases."""

import asyncio
import json
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from bot.settings import Settings
from bot.slack.text import readable
from bot.wiring import open_services
from core.domain.conversation import Question

CASES = Path(__file__).parents[2] / "shared" / "cases" / "incidents"
AS_OF = "2026-06-01T09:00:00Z"
ROUNDS = 3


def _is_right(case, answer):
    ranked = [suspect.asset.urn for suspect in answer.report.suspects] if answer.report else None
    if ranked is None or not case["causes"]:
        return ranked == []
    has_all = all(set(group) & set(ranked[:3]) for group in case["also"])
    return has_all and bool(set(ranked[:1]) & set(case["causes"]))


async def _round(cases):
    """With a store of its own, so that nothing is answered from memory."""
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(
            _env_file=None,
            mycelium_catalog=str(CASES / "catalog.json"),
            mycelium_as_of=AS_OF,
            mycelium_data_dir=folder,
            mycelium_llm="none",
            database_url=None,
        )
        async with open_services(settings) as services:
            await services.assistant.router.warm_up()
            outcomes = []
            for case in cases:
                question = Question(case["text"], alert=readable(case["alert"] or {}))
                started = time.perf_counter()
                answer = await services.assistant.ask(question)
                outcomes.append((case, answer, 1000 * (time.perf_counter() - started)))
            return outcomes


async def measure() -> str:
    if not CASES.is_dir():
        return "## Investigations\n\nNot measured: `../shared/cases/incidents` is absent."
    lines = (CASES / "cases.jsonl").read_text("utf-8").splitlines()
    cases = [json.loads(line) for line in lines]
    outcomes = [outcome for _ in range(ROUNDS) for outcome in await _round(cases)]
    first = [(case, answer) for case, answer, _ in outcomes[: len(cases)]]
    healthy = [answer for case, answer in first if not case["causes"]]
    invented = sum(bool(answer.report and answer.report.suspects) for answer in healthy)
    requests = [answer.cost.catalog_requests for _, answer, _ in outcomes]
    times = [ms for *_, ms in outcomes]
    rows = [
        ("Right", f"{sum(_is_right(*pair) for pair in first)} of {len(cases)}", "95%"),
        ("Causes invented for healthy cases", f"{invented} of {len(healthy)}", "0"),
        ("Catalogue requests, median", f"{median(requests):.0f}", "5 at most"),
        ("Catalogue requests, most", f"{max(requests)}", "12 at most"),
        ("Time, median", f"{median(times):.0f} ms", ""),
        ("Time, p95", f"{quantiles(times, n=20)[-1]:.0f} ms", "under 300 ms"),
    ]
    return "\n".join(
        [
            "## Investigations",
            "",
            f"{len(cases)} synthetic, model-labelled incidents, asked {ROUNDS} times over on the"
            " embedded catalogue with an empty memory and no model. Time runs from the question to"
            " the laid-out report, and includes finding the subject. The rules were corrected"
            " against these cases, so the accuracy is not that of unseen incidents.",
            "",
            "| Measure | Result | Target |",
            "|---|---|---|",
            *(f"| {' | '.join(row)} |" for row in rows),
        ]
    )


if __name__ == "__main__":
    print(asyncio.run(measure()))
