"""Import, lookups, investigations and start-up as the catalogue grows a hundredfold.

python -m bench.scale [DATASETS ...]
"""

import asyncio
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from bench.warehouse import NOW, Probe, probes, write_catalog
from blocks.payload import to_payload
from bot.settings import Settings
from bot.wiring import open_services
from core.domain.conversation import Question

_SIZES = (2_000, 20_000, 200_000)
_ROUNDS = 3
_WARM_UP = "where are the invoices by channel?"
MYCELIUM = str(Path(sys.executable).with_name("mycelium"))
_IMPORT = """import sys, pathlib
from core.catalog.embedded.catalog import EmbeddedCatalog
EmbeddedCatalog.open(sys.argv[1], pathlib.Path(sys.argv[2]))"""
_TIMED = {
    "unique": "Lookup by a unique name",
    "qualified": "Lookup by a colliding name, with its database",
    "ambiguous": "Colliding name alone (asks which)",
    "typo": "Lookup with a typo",
    "unknown": "Unknown name",
    "investigation": "Investigation",
    "discovery": "Discovery, with no table named",
}
_DISCOVERY, _SLOW_DISCOVERY = f"{_TIMED['discovery']}, ms", "Discovery at p95, ms"
_METHOD = """## Scale

Generated catalogues of five-stage pipelines with nine columns a table. Half of the tables share
their name with one in every hundred. The import runs in a process of its own, whose start-up
counts. Questions go through the whole assistant on the embedded catalogue, with no model, and
never from memory, after one that loads MiniLM; their times are medians. An answer is right when its
route, asset, stated fact and first suspect all are. Command times are the median of five runs.
"""


async def measure(sizes: Sequence[int] = _SIZES) -> str:
    columns = []
    for size in sizes:
        with TemporaryDirectory() as folder:
            columns.append(await _measure_size(size, Path(folder)))
    lines = [f"| Datasets | {' | '.join(f'{size:,}' for size in sizes)} | Growth |"]
    lines.append("|---|" + "---:|" * (len(sizes) + 1))
    for label in columns[0]:
        values = [column[label] for column in columns]
        growth = f"{values[-1] / values[0]:.1f}×" if label.endswith(", ms") else ""
        cells = (f"{value:,.{1 if growth else 0}f}" for value in values)
        lines.append(f"| {label} | {' | '.join(cells)} | {growth} |")
    slowest = max(column[_SLOW_DISCOVERY] for column in columns)
    ratio = columns[-1][_DISCOVERY] / columns[0][_DISCOVERY]
    targets = [
        ("Discovery: under 300 ms at p95, at every size", f"{slowest:.0f} ms", slowest < 300),
        ("Discovery: under twice as long on the largest", f"{ratio:.1f}×", ratio < 2),
    ]
    lines += ["", "| Target | Result | |", "|---|---|---|"]
    lines += [f"| {' | '.join(row)} | {'met' if met else '**missed**'} |" for *row, met in targets]
    return "\n".join([_METHOD, *lines])


async def _measure_size(size: int, folder: Path) -> dict[str, float]:
    source, data = folder / "catalog.json", folder / "data"
    records = write_catalog(source, size)
    seconds, megabytes = timed([sys.executable, "-c", _IMPORT, str(source), str(data)], folder)
    figures: dict[str, float] = {
        "Records": records,
        "Import, records a second": records / seconds,
        "Import, peak MB": megabytes,
    }
    asked = list(probes(size))
    figures |= await _ask_all(asked, source, data)
    commands = {"`mycelium ask`, ms": ["ask", asked[0].text], "`mycelium --help`, ms": ["--help"]}
    for label, arguments in commands.items():
        figures[label] = 1000 * median(timed([MYCELIUM, *arguments], folder)[0] for _ in range(5))
    return figures


async def _ask_all(asked: list[Probe], source: Path, data: Path) -> dict[str, float]:
    times: dict[str, list[float]] = defaultdict(list)
    right = 0
    for _ in range(_ROUNDS):
        for file in data.glob("mycelium.db*"):  # so that nothing is remembered
            file.unlink()
        settings = Settings(
            mycelium_catalog=str(source),
            mycelium_data_dir=data,
            mycelium_as_of=NOW,
            mycelium_llm="none",
            database_url=None,
        )
        async with open_services(settings) as services:
            await services.assistant.ask(Question(_WARM_UP))
            for probe in asked:
                services.assistant.catalog.recent.kept.clear()  # so that every read is made
                answer = await services.assistant.ask(Question(probe.text))
                times[probe.kind].append(answer.cost.ms)
                payload = to_payload(answer)
                right += (
                    payload["route"] == probe.route
                    and (not probe.subject or payload["subjects"][:1] == [probe.subject])
                    and probe.mentions in payload["text"]
                    and next((each["urn"] for each in payload["suspects"]), "") == probe.suspect
                )
    figures = {f"Right answers of {len(asked)}": right / _ROUNDS}
    figures |= {f"{label}, ms": median(times[kind]) for kind, label in _TIMED.items()}
    figures[_SLOW_DISCOVERY] = quantiles(times["discovery"], n=20, method="inclusive")[-1]
    return figures


def timed(command: list[str], folder: Path, source: str = "catalog.json") -> tuple[float, float]:
    """Seconds and peak megabytes."""
    settings = {
        "MYCELIUM_CATALOG": str(folder / source),
        "MYCELIUM_DATA_DIR": str(folder / "data"),
        "MYCELIUM_LLM": "none",
        "DATABASE_URL": "",
    }
    started = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=folder, env=os.environ | settings, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    bytes_a_unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - started, usage.ru_maxrss * bytes_a_unit / 2**20


if __name__ == "__main__":
    print(asyncio.run(measure([int(size) for size in sys.argv[1:]] or _SIZES)))
