"""Time and memory to open a dbt target folder."""

import sys
from datetime import timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from bench.scale import MYCELIUM, timed
from bench.warehouse import NOW
from tests.support.dbt import write_target

_MODELS, _NIGHTS = 200, 5
_METHOD = f"""## A dbt target folder

Generated artifacts of {_MODELS} models, each with a join, 15 columns and two tests. Each figure is
a whole `mycelium ask` command, start-up included. Memory is the peak of the larger process: the
command or DataHub's dbt source. The unchanged folder's time is the median of five runs.

| Opening | Seconds | Peak MB | Target | |
|---|--:|--:|---|---|"""


def measure() -> tuple[str, bool]:
    with TemporaryDirectory() as name:
        folder = Path(name)

        def ask() -> tuple[float, float]:
            return timed([MYCELIUM, "ask", "what feeds m7?"], folder, "target")

        nights = []
        for back in reversed(range(_NIGHTS)):
            write_target(folder / "target", NOW - timedelta(days=back), _MODELS)
            nights.append(ask())
        seconds, megabytes = zip(*(ask() for _ in range(5)), strict=True)
    rows = [
        ("At first", *nights[0], 60),
        (f"After a new dbt run, the {_NIGHTS}th in the history", *nights[-1], 60),
        ("Unchanged, with that history", median(seconds), max(megabytes), 1),
    ]
    lines, all_met = [_METHOD], True
    for label, took, peak, limit in rows:
        all_met &= (met := took < limit and peak < 1024)
        verdict = "met" if met else "**missed**"
        lines.append(
            f"| {label} | {took:.2f} | {peak:.0f} | under {limit} s and 1 GB | {verdict} |"
        )
    return "\n".join(lines), all_met


if __name__ == "__main__":
    section, met = measure()
    print(section)
    sys.exit(not met)
