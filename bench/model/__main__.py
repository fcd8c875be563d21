"""Scores cases against the model that the environment names, with the keyless score beside it."""

import argparse
import asyncio
import json
import sys
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median

from bench.model.replay import SCHEMA, Spent, replay
from bench.model.trials import Recorded, Trial, run_trials
from blocks.text import to_text
from bot.settings import load_settings
from bot.wiring import build_assistant, open_catalog, open_database, open_model
from core.domain.clock import system_clock


async def measure(options: argparse.Namespace, folder: Path) -> None:
    lines = options.cases.read_text("utf-8-sig").splitlines()
    cases = [json.loads(line) for line in lines if line.strip()]
    # Never the site's own state, and apart for the two runs, so that neither remembers the other.
    own = {"mycelium_catalog": options.catalogue, "database_url": None}
    loaded = load_settings()
    plain, keyed = (loaded.model_copy(update=own | {"mycelium_data_dir": folder / n}) for n in "ab")
    async with AsyncExitStack() as stack:
        plain_db, keyed_db = [await open_database(each) for each in (plain, keyed)]
        stack.push_async_callback(plain_db.close)
        stack.push_async_callback(keyed_db.close)
        if not (model := open_model(keyed, keyed_db, system_clock)):
            sys.exit("No model is set. Give a provider's key; see docs/models.md.")
        stack.push_async_callback(model.close)
        catalog = await open_catalog(plain)
        stack.push_async_callback(catalog.close)
        keyless = build_assistant(plain, plain_db, catalog, None, None, system_clock)
        helped = build_assistant(keyed, keyed_db, catalog, Recorded(model), None, system_clock)
        trials = await run_trials(cases, keyless, helped, options.at_once)
        if options.answers:
            options.answers.write_text("\n\n".join(map(_transcript, trials)), "utf-8")
        print(_scores(trials, model.name), flush=True)
        if options.agent_tools and (worked := [trial for trial in trials if trial.steps]):
            print(_tokens(worked, await replay(worked, keyless, folder)))


def _scores(trials: list[Trial], model: str) -> str:
    def right(answers: list) -> str:
        count = sum(not trial.faults(each) for trial, each in zip(trials, answers, strict=True))
        return f"{count} of {len(trials)} ({count / len(trials):.0%})"

    costs = [trial.answer.cost for trial in trials if trial.answer.cost.model_calls]
    calls, tokens = [c.model_calls for c in costs] or [0], [c.context_tokens for c in costs] or [0]
    rows = {
        "Right with no key": right([trial.keyless for trial in trials]),
        f"Right with {model}": right([trial.answer for trial in trials]),
        "Went to the model": len(costs),
        "Model calls for those, median and most": f"{median(calls):g}, {max(calls)}",
        "Tokens sent for those, median": f"{median(tokens):,.0f}",
        "Answers with a statement removed": sum(
            t.answer.is_worked_out and t.answer.hedged and not t.answer.report for t in trials
        ),
        "Invented names": sum(len(trial.invented) for trial in trials),
    }
    misses = [
        f"- {t.title} ({'model' if t.sent else 'rules'}): {'; '.join(found)}"
        for t in trials
        if (found := t.faults(t.answer) + [f"invents {name}" for name in t.invented])
    ]
    table = (f"| {name} | {value} |" for name, value in rows.items())
    return "\n".join(["| | |", "|---|---:|", *table, "", *misses])


def _tokens(trials: list[Trial], theirs: list[Spent]) -> str:
    rows = {
        "Over all calls": (sum(sum(t.sent) for t in trials), sum(each.sent for each in theirs)),
        "In the largest call": (sum(max(t.sent) for t in trials), sum(e.largest for e in theirs)),
    }
    table = (
        f"| {name} | {our / len(trials):,.0f} | {their / len(trials):,.0f} | {our / their:.2f} |"
        for name, (our, their) in rows.items()
    )
    head = "| Mean tokens sent | Mycelium | DataHub's agent tools | Ratio |"
    return "\n".join(["", head, "|---|---:|---:|---:|", *table])


def _transcript(trial: Trial) -> str:
    calls = [f"> {call.name} {json.dumps(call.arguments)}" for step in trial.steps for call in step]
    title = f"## {trial.title}"
    return "\n".join([title, *calls, to_text(trial.answer.body), *trial.faults(trial.answer)])


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.model", description=__doc__)
    parser.add_argument("catalogue", help="as for MYCELIUM_CATALOG")
    parser.add_argument("cases", type=Path, help="JSON lines with `text`, `say` and `never`")
    parser.add_argument("--at-once", type=int, default=4, help="questions in flight")
    parser.add_argument("--answers", type=Path, help="a file for every call and answer")
    parser.add_argument(
        "--agent-tools", action="store_true", help="replay the steps through DataHub's own tools"
    )
    options = parser.parse_args()
    if options.agent_tools and not SCHEMA.exists():
        parser.error("--agent-tools needs DataHub's full schema, in ../shared.")
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(options, Path(folder)))


if __name__ == "__main__":
    main()
