"""A mention's CPU time, from the signed request to the post, beside a bare Bolt app's."""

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

_ROUNDS, _MENTIONS = 5, 120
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
_BARE, _LOOKUP, _AGAIN = "Bare Bolt app", "Lookup", "Lookup, of a table just read"
_KINDS = {
    _BARE: _PLAIN,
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

    async def milliseconds(self, texts: Sequence[str], is_afresh: bool = True) -> float:
        """For each mention. They go one at a time, so that none shares work with another."""
        slack, before = self._slack, self._spent()
        for text in texts:
            for path in self._imports if is_afresh else ():
                with closing(sqlite3.connect(path)) as db:  # any commit ends what was kept
                    db.executescript("PRAGMA synchronous = OFF; PRAGMA user_version = 0")
            asked = await slack.mention(next(self._people), text, channel=next(self._channels))
            [first, *_] = await slack.until(lambda asked=asked: slack.replies(asked))
            if "hit a fault" in first.words or "found nothing" in first.words:
                raise RuntimeError(f"{text!r} was answered with: {first.words}")
            await slack.settle()
        spent = before
        while spent != (spent := self._spent()):  # until whatever follows a post has been done
            await asyncio.sleep(0.3)
        slack.state.messages.clear()
        return (self._spent() - before) * 1000 / len(texts)

    def _spent(self) -> float:
        times = self._process.cpu_times()
        return times.user + times.system


async def _start(stack: AsyncExitStack, command: Sequence[str]) -> _Subject:
    folder = Path(stack.enter_context(TemporaryDirectory()))
    slack = await stack.enter_async_context(Workspace(manifest=MANIFEST))
    settings = {**slack.settings(), "port": 0, "mycelium_llm": "none"}
    settings |= {"mycelium_catalog": "sample", "mycelium_data_dir": folder / "data"}
    pid, port = await stack.enter_async_context(serving(settings, folder, command))
    slack.connect(port)
    return _Subject(slack, pid, folder)


async def measure() -> tuple[str, bool]:
    has_minilm, rng = bool(model_files(may_download=True)), random.Random(1)
    taken: dict[str, list[float]] = defaultdict(list)
    async with AsyncExitStack() as stack:
        bare = await _start(stack, [sys.executable, str(Path(__file__).with_name("bare_bolt.py"))])
        ours = await _start(stack, MYCELIUM)
        for _ in range(1 + _ROUNDS):
            for kind, wordings in _KINDS.items():
                count = _MENTIONS // 4 if kind.startswith("Investigation") else _MENTIONS
                texts = [w.format(table) for w in wordings for table in _TABLES]
                texts = (rng.sample(texts, len(texts)) * count)[:count]
                subject = bare if kind == _BARE else ours
                taken[kind].append(await subject.milliseconds(texts, kind != _AGAIN))
    rounds = {kind: times[1:] for kind, times in taken.items()}
    ratios = {
        kind: median(ms / base for ms, base in zip(times, rounds[_BARE], strict=True))
        for kind, times in rounds.items()
    }
    is_met = ratios[_LOOKUP] <= _TARGET
    lines = [
        "## CPU time beside Bolt",
        "",
        "The user and system time of the whole process, for each mention: its two signed events,"
        " the answer, the post and that post's own event. The bare app is `bench/bare_bolt.py`,"
        " which posts one fixed line. Mycelium runs on SQLite and the sample catalogue, with no"
        f" model and {'' if has_minilm else 'not '}with MiniLM. They take turns for {_ROUNDS}"
        f" rounds of {_MENTIONS} mentions, after one to warm up. A lookup asks for the owner,"
        " description, columns, upstreams, downstreams or freshness of one of"
        f" {len(_TABLES)} tables. Unless a row says otherwise, the catalogue is touched before"
        " each mention, so that no read is reused.",
        "",
        "| Mention | Median ms | Range | Times the bare app |",
        "|---|--:|--:|--:|",
        *(
            f"| {kind} | {median(times):.1f} | {min(times):.1f} to {max(times):.1f}"
            f" | {ratios[kind]:.1f} |"
            for kind, times in rounds.items()
        ),
        "",
        f"The target, {_TARGET} times for a lookup, is {'met' if is_met else '**missed**'}.",
    ]
    return "\n".join(lines), is_met


if __name__ == "__main__":
    section, is_met = asyncio.run(measure())
    print(section)
    sys.exit(not is_met)
