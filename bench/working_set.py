"""A model's context over a long investigation: the working set, against keeping every leaf."""

import asyncio
import json
import random
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from core.catalog.embedded.catalog import EmbeddedCatalog
from core.domain.assets import Asset
from core.domain.conventions import Conventions
from core.health.examination import EVIDENCE_PARTS
from core.health.signs import Patient
from core.investigation.narration import MAX_TOOL_STEPS
from core.investigation.working_set import WorkingSet
from core.investigation.zoom import TOKEN_BUDGET, Chunk, Resolution, chunk_of
from core.llm.protocol import count_tokens
from tests.support import metadata as m

_NOW = datetime(2026, 9, 15, 3, 0, tzinfo=UTC)
_STEPS, _OPENED_A_STEP = 40, 2
_SHOWN_STEPS = (1, 3, 5, 10, 20, 30, 40)


async def _chunks(rng: random.Random) -> list[Chunk]:
    urns = [m.dataset_urn(f"dw.main.table_{n}") for n in range(_STEPS * _OPENED_A_STEP)]
    records = m.person("olga", "Olga Berg")
    for number, urn in enumerate(urns):
        records += m.dataset(
            urn,
            description="One row for each order line, rebuilt every night from the shop's events.",
            columns=[f"measure_{n}" for n in range(rng.randint(5, 60))],
            upstreams=urns[number + 1 : number + 3],
            owners=[m.user_urn("olga")],
        )
        records += m.operations(urn, m.daily(_NOW - timedelta(days=rng.choice([0, 0, 3])), 10))
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "catalogue.json")).write_text(json.dumps(records))
        catalog = EmbeddedCatalog.open(str(source), Path(folder), _NOW)
        entities = await catalog.get(urns, EVIDENCE_PARTS)
        await catalog.close()
    return [chunk_of(Patient(Asset.of(entities[urn]), _NOW, Conventions())) for urn in urns]


def _is_restored(held: WorkingSet, chunk: Chunk) -> bool:
    return held.recall(chunk.name) and chunk.views[Resolution.LEAF] in held.render()


async def measure() -> str:
    rng = random.Random(1)
    chunks, held = await _chunks(rng), WorkingSet()
    flat, kept, rows, restored = [], [], [], []
    for step in range(1, _STEPS + 1):
        held.step()
        opened = chunks[: step * _OPENED_A_STEP]
        for chunk in opened[-_OPENED_A_STEP:]:
            held.zoom(chunk, Resolution.LEAF)
        if step % 5 == 0:
            restored.append(_is_restored(held, rng.choice(opened[:-_OPENED_A_STEP])))
        flat.append(count_tokens(held.render()))
        kept.append(count_tokens("\n".join(f"- {c.views[Resolution.LEAF]}" for c in opened)))
        if step in _SHOWN_STEPS:
            cells = (step, *held.sizes, flat[-1], kept[-1])
            rows.append(f"| {' | '.join(f'{cell:,}' for cell in cells)} |")
    restored += [_is_restored(held, chunk) for chunk in chunks]
    return "\n".join(
        [
            "## Working set",
            "",
            f"A script opens {_OPENED_A_STEP} generated tables of 5 to 60 columns at full detail"
            f" in each of {_STEPS} steps, and recalls an earlier one at every fifth. At the end it"
            " recalls all of them by name. A recall counts only if the whole leaf is back in the"
            " context.",
            "",
            "| Step | Held | Set down | Working set, tokens | Every leaf kept, tokens |",
            "|---:|---:|---:|---:|---:|",
            *rows,
            "",
            f"{sum(restored)} of {len(restored)} recalls restored the leaf. The context peaked at"
            f" {max(flat):,} tokens of a budget of {TOKEN_BUDGET:,}. Over all steps it sent"
            f" {sum(flat):,} tokens, against {sum(kept):,}. A report's narration stops after"
            f" {MAX_TOOL_STEPS} tool steps, so it sees little of this saving: over the first"
            f" {MAX_TOOL_STEPS + 1} steps the totals are {sum(flat[: MAX_TOOL_STEPS + 1]):,} and"
            f" {sum(kept[: MAX_TOOL_STEPS + 1]):,}.",
        ]
    )


if __name__ == "__main__":
    print(asyncio.run(measure()))
