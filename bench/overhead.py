"""A mention's CPU time, from the signed request to the post, beside a bare Bolt app's.

python -m bench.overhead [ROUNDS]
"""

import asyncio
import random
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Sequence
from contextlib import AsyncExitStack, closing
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from bench.serving import MYCELIUM, serving
from bot.sandbox.workspace import Workspace
from core.matching.encoder import model_files
from tests.support.deployment import MANIFEST

_ROUNDS, _MENTIONS = 5, 108
_TARGET = 3
_TABLES = ("fct_trips", "daily_revenue", "dim_riders", "raw.payments", "stg_riders", "stg_trips")
_PLAIN = (
    *("who owns {}?", "what is {}?", "what columns does {} have?"),
    *("what feeds {}?", "what depends on {}?", "is {} up to date?"),
)
_LOOSE = (
    *("who can I chat with about {}", "give me a feel for what {} holds"),
    *("which fields come with {}", "who would be upset if {} vanished"),
)
_LOOKUP, _AGAIN = "Lookup", "Lookup, of a table just read"
_KINDS = {
    _LOOKUP: _PLAIN,
    _AGAIN: _PLAIN,
    "Lookup, loosely worded": _LOOSE,
    "Investigation, from memory": ("why is {} stale?",),
}


class _Subject:
    """One bot, in a workspace of its own."""

    def __init__(self, slack: Workspace, pid: int, folder: Path) -> None:
        self._slack, self._process = slack, psutil.Process(pid)
        self._imports = list(folder.glob("data/imports/*.db"))
        # So many that no rate limit is met.
        self._people = cycle([slack.add_person(f"Engineer {n}") for n in range(60)])
        self._channels = cycle([slack.add_channel(f"team-{n}") for n in range(120)])

    async def ask(self, text: str, is_afresh: bool) -> None:
        for path in self._imports if is_afresh else ():
            with closing(sqlite3.connect(path)) as db:  # any commit ends what was kept
                db.executescript("PRAGMA synchronous = OFF; PRAGMA user_version = 0")
        slack = self._slack
        asked = await slack.mention(next(self._people), text, channel=next(self._channels))
        [first, *_] = await slack.until(lambda: slack.replies(asked))
        if "hit a fault" in first.words or "found nothing" in first.words:
            raise RuntimeError(f"{text!r} was answered with: {first.words}")
        await slack.settle()

    async def spent(self) -> float:
        """Seconds so far, once whatever follows a post has been done."""
        seconds = 0.0
        while seconds != (seconds := sum(self._process.cpu_times()[:2])):
            await asyncio.sleep(0.3)
        self._slack.state.messages.clear()
        return seconds


async def _round(subjects: Sequence[_Subject], texts: list[str], is_afresh: bool) -> list[float]:
    """Each one's milliseconds a mention. They take turns, and so meet the same machine."""
    before = await asyncio.gather(*(subject.spent() for subject in subjects))
    for text in texts:
        for subject in subjects:
            await subject.ask(text, is_afresh)
    after = await asyncio.gather(*(subject.spent() for subject in subjects))
    return [(end - start) * 1000 / len(texts) for start, end in zip(before, after, strict=True)]


async def _start(stack: AsyncExitStack, command: Sequence[str]) -> _Subject:
    folder = Path(stack.enter_context(TemporaryDirectory()))
    slack = await stack.enter_async_context(Workspace(manifest=MANIFEST))
    settings = {**slack.settings(), "port": 0, "mycelium_llm": "none"}
    settings |= {"mycelium_catalog": "sample", "mycelium_data_dir": folder / "data"}
    pid, port = await stack.enter_async_context(serving(settings, folder, command))
    slack.connect(port)
    return _Subject(slack, pid, folder)


async def measure(rounds: int = _ROUNDS) -> tuple[str, bool]:
    has_minilm, rng = bool(model_files(may_download=True)), random.Random(1)
    taken: dict[str, list[list[float]]] = defaultdict(list)
    async with AsyncExitStack() as stack:
        bare = await _start(stack, [sys.executable, str(Path(__file__).with_name("bare_bolt.py"))])
        ours = await _start(stack, MYCELIUM)
        for _ in range(1 + rounds):
            for kind, wordings in _KINDS.items():
                texts = [wording.format(table) for wording in wordings for table in _TABLES]
                texts = (rng.sample(texts, len(texts)) * _MENTIONS)[:_MENTIONS]
                taken[kind].append(await _round([ours, bare], texts, kind != _AGAIN))
    ratios = {kind: [ms / base for ms, base in each[1:]] for kind, each in taken.items()}
    is_met = median(ratios[_LOOKUP]) <= _TARGET
    lines = [
        "## CPU time beside Bolt",
        "",
        "The user and system time of the whole process, for each mention: its two signed events,"
        " the answer, the post and that post's own event. The bare app is `bench/bare_bolt.py`,"
        " which posts one fixed line. Mycelium runs on SQLite and the sample catalogue, with no"
        f" model and {'with' if has_minilm else 'without'} MiniLM. They take turns, a mention at a"
        f" time. The figures are medians of {rounds} rounds of {_MENTIONS}, after one to warm up."
        " A lookup asks for the owner, description, columns, upstreams, downstreams or freshness"
        f" of one of {len(_TABLES)} tables. Unless a row says otherwise, the catalogue's file is"
        " touched before each mention, so that no read is reused.",
        "",
        "| Mention | Mycelium, ms | Bare app, ms | Times | Range |",
        "|---|--:|--:|--:|--:|",
    ]
    for kind, times in ratios.items():
        ms, base = map(median, zip(*taken[kind][1:], strict=True))
        span = f"{min(times):.1f} to {max(times):.1f}"
        lines.append(f"| {kind} | {ms:.1f} | {base:.1f} | {median(times):.1f} | {span} |")
    verdict = "met" if is_met else "**missed**"
    lines += ["", f"The target for a lookup, at most {_TARGET} times, is {verdict}."]
    return "\n".join(lines), is_met


if __name__ == "__main__":
    section, is_met = asyncio.run(measure(*map(int, sys.argv[1:2])))
    print(section)
    sys.exit(not is_met)
