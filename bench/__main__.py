"""Runs each benchmark in its own process, and writes its section of docs/performance.md."""

import argparse
import os
import platform
import re
import sqlite3
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import psutil

_ROOT = Path(__file__).parents[1]
_PAGE = _ROOT / "docs" / "performance.md"
_SECTIONS = (
    *("alternatives", "budget", "lookups", "overhead", "incidents", "history"),
    *("foraging", "working_set", "recall", "scale", "dbt_target", "soak"),
)
_INTRODUCTION = """\
# Performance

`make bench` measures everything here and writes this page. `make bench ARGS="scale soak"` reruns
and rewrites only the sections named; each section ends with its name and its machine. The soak
takes ten minutes, and `python -m bench.soak --seconds 60` runs a short one.

Slack and DataHub are stand-ins on loopback: nothing here was measured against the real services.
Some sections read data from a `../shared` folder that is not part of the repository. Without it,
they keep their last figures.
"""
_SECTION = re.compile(
    r"^<!-- bench: (\w+) -->\n(.*?)(?=^<!-- bench: |\Z)", re.MULTILINE | re.DOTALL
)


def _machine() -> str:
    listing = Path("/proc/cpuinfo")
    named = listing.exists() and re.search(r"model name\s*: (.+)", listing.read_text())
    return (
        f"{os.cpu_count()} cores of {named[1] if named else platform.machine()},"
        f" {psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()},"
        f" Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    )


def _record(page: Path, name: str, section: str) -> None:
    sections = dict(_SECTION.findall(page.read_text("utf-8"))) if page.exists() else {}
    if "\n\nNot measured" not in section:
        section += f"\n\n*`{name}`, {datetime.now(UTC):%Y-%m-%d}: {_machine()}.*"
    elif name in sections:
        return
    sections[name] = section
    kept = [f"<!-- bench: {n} -->\n{sections[n].strip()}\n" for n in _SECTIONS if n in sections]
    page.write_text("\n".join([_INTRODUCTION, *kept]), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(_SECTIONS)}; all by default")
    names = parser.parse_args().names or _SECTIONS
    if unknown := [name for name in names if name not in _SECTIONS]:
        parser.error(f"there is no section {unknown[0]}. Choose from {', '.join(_SECTIONS)}.")
    failed = []
    for name in names:
        print(f"Measuring {name}...", file=sys.stderr)
        started, command = time.monotonic(), [sys.executable, "-m", f"bench.{name}"]
        run = subprocess.run(command, cwd=_ROOT, stdout=subprocess.PIPE, encoding="utf-8")
        print(f"{run.stdout}\n({time.monotonic() - started:.0f} s)\n", flush=True)
        if run.stdout.startswith("## "):  # a missed target is published too
            _record(_PAGE, name, run.stdout.strip())
        if run.returncode or not run.stdout.startswith("## "):
            failed.append(name)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
