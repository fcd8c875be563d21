"""What each kind of question makes DataHub do, and whether the answer is the same as on files."""

import asyncio
import gzip
import json
import sys
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from blocks.payload import to_payload
from bot.settings import Settings
from bot.slack.text import readable
from bot.wiring import build_assistant, open_database
from core.catalog.embedded.catalog import EmbeddedCatalog
from core.catalog.protocol import Catalog
from core.domain.conversation import Question
from core.routing.classifier import Classifier
from tests.support import twinned
from tests.support.estate import NOW
from tests.support.gms import serve_gms

_SHARED = Path(__file__).parents[2] / "shared"
_TITLE = "## The load on DataHub"
_LOOKUP, _LINEAGE = "A lookup", "Lineage, impact and paths"
_WIDE = "Discovery, or a catalogue-wide count"
_EVERYDAY = "Other everyday questions: SQL, joins, tests and impact"
_INCIDENT, _OUTAGE = "An investigation: incident cases", "An investigation: recorded outages"
_DEEP = "An investigation below 100 twinned tables with 4 tests each"
_TARGETS = {
    _LOOKUP: ("p95", 20),
    _LINEAGE: ("p95", 100),
    _WIDE: ("p95", 20),
    _EVERYDAY: ("p95", 100),
    _INCIDENT: ("median", 150),
    _OUTAGE: ("median", 150),
    _DEEP: ("most", 400),
}
_MEASURES = {
    "median": median,
    "p95": lambda values: quantiles(values, n=20, method="inclusive")[-1],
    "most": max,
}
_LINEAGE_INTENTS = ("upstream", "downstream", "path", "column_lineage")
_WIDE_QUESTIONS = (
    "which table has refunds?",
    "where can I find customer addresses?",
    "is there a table with daily sales by shop?",
    "what should I use for discount codes?",
    "find tables about abandoned checkouts",
    "which tables have an order_id column?",
    "do we have anything on inventory levels?",
    "how many tables do we have?",
    "how many tables have no owner?",
    "which tables have no description?",
    "list the incremental models",
    "which tables are deprecated?",
    "what is failing right now?",
    "how many dashboards are there?",
)
_WIDE_INTENTS = ("discovery", "which_table", "catalogue_wide")
_CLASSIFIER = Classifier()  # slow to load, and it holds nothing of a catalogue but meanings
_FAULTS = ({}, {"stopped": 97}, {"stopped": 20}, {"failing": 64}, {"failing": 5}, {"shrunk": 77})
_METHOD = """\
Elasticsearch calls and SQL queries for one question, counted by the GMS stand-in from the costs of
DataHub's resolvers. Every question meets a bot that has just started, with nothing remembered or
cached. Lookups are the shared questions on DataHub's showcase pack, and everyday questions those
on a real dbt package. Discovery and counts are the everyday questions of those kinds, and 14 more
on both catalogues. All are model-written. The stand-in serves DataHub 1.5.

**Alone**, the catalogue is all that the server holds, so one page lists everybody's tests or
events. **In a vast server**, other assets fill those pages, and signals are read one asset at a
time within the budget. "Same" counts the answers with the route, subject and first suspect that
files give; so that both hold the same data, the stand-in also serves the showcase pack's
Cloud-only usage and size. No target is set for SQL."""


@dataclass(frozen=True)
class _Trial:
    row: str
    is_vast: bool
    calls: int
    queries: int
    is_same: bool


def _cases(path: str) -> list[dict]:
    return [*map(json.loads, (_SHARED / "cases" / path).read_text("utf-8").splitlines())]


def _question(case: dict) -> Question:
    return Question(case["text"], readable(case.get("alert") or {}))


def _recorded(*nights: str) -> Iterator[dict]:
    for night in nights:
        for file in sorted((_SHARED / "cases/outages" / night).iterdir()):
            yield from json.loads(gzip.decompress(file.read_bytes()))


@asynccontextmanager
async def _opened(source: Path | Iterable[dict], as_of=None) -> AsyncIterator[EmbeddedCatalog]:
    with TemporaryDirectory() as folder:
        if not isinstance(source, Path):
            (file := Path(folder, "records.json")).write_text(json.dumps([*source]))
            source = file
        catalog = EmbeddedCatalog.open(str(source), Path(folder), as_of)
        try:
            yield catalog
        finally:
            await catalog.close()


async def _outcome(catalog: Catalog, question: Question) -> tuple:
    with TemporaryDirectory() as folder:
        settings = Settings.model_construct(mycelium_data_dir=Path(folder))
        db = await open_database(settings)
        try:
            now = catalog.as_of or NOW
            assistant = build_assistant(settings, db, catalog, None, None, lambda: now)
            router = replace(assistant.router, classifier=_CLASSIFIER)
            answer = to_payload(await replace(assistant, router=router).ask(question))
        finally:
            await db.close()
    return answer["route"], answer["subjects"][:1], [s["urn"] for s in answer["suspects"][:1]]


async def _try(catalog: EmbeddedCatalog, asked: Iterable[tuple[str, Question]]) -> list[_Trial]:
    trials = []
    async with serve_gms(catalog) as gms:
        gms.is_cloud = True
        for row, question in asked:
            expected = await _outcome(catalog, question)
            for gms.is_vast in (False, True):
                gms.requests.clear()
                gms.usage_cache.clear()
                found = await _outcome(gms.connect(deadline=120, slow=120), question)
                trials.append(_Trial(row, gms.is_vast, gms.calls, gms.queries, found == expected))
                if "-v" in sys.argv:
                    differs = "" if found == expected else f"{found} against {expected}"
                    print(trials[-1], question.text[:70], differs, file=sys.stderr)
    return trials


async def _lookups() -> list[_Trial]:
    wide = [(_WIDE, Question(text)) for text in _WIDE_QUESTIONS]
    asked = [
        (_LINEAGE if case["intent"] in _LINEAGE_INTENTS else _LOOKUP, _question(case))
        for case in _cases("questions.jsonl")
        if case["routes"] == ["lookup"]
    ]
    async with _opened(_SHARED / "catalogs/showcase-ecommerce") as showcase:
        return await _try(showcase, asked + wide)


async def _everyday() -> list[_Trial]:
    asked = [(_WIDE, Question(text)) for text in _WIDE_QUESTIONS]
    asked += [
        (_WIDE if case["intent"] in _WIDE_INTENTS else _EVERYDAY, _question(case))
        for case in _cases("everyday.jsonl")
        if case["intent"] not in ("troubleshoot", "decline")
    ]
    async with _opened(_SHARED / "catalogs/dbt-shopify/catalog.json") as shopify:
        return await _try(shopify, asked)


async def _incidents() -> list[_Trial]:
    as_of = datetime.fromisoformat("2026-06-01T09:00:00Z")
    async with _opened(_SHARED / "cases/incidents/catalog.json", as_of) as catalog:
        cases = _cases("incidents/cases.jsonl")
        return await _try(catalog, ((_INCIDENT, _question(case)) for case in cases))


async def _outages() -> list[_Trial]:
    trials, cases = [], _cases("outages/cases.jsonl")
    for (night, as_of), asked in groupby(cases, lambda case: (case["night"], case["as_of"])):
        async with _opened(_recorded("history", night), datetime.fromisoformat(as_of)) as catalog:
            trials += await _try(catalog, ((_OUTAGE, _question(case)) for case in asked))
    return trials


async def _deep() -> list[_Trial]:
    trials = []
    for fault in _FAULTS:
        text = f"why is table_0 {'stale' if 'stopped' in fault else 'wrong'}?"
        async with _opened(twinned.project(101, **fault), NOW) as catalog:
            trials += await _try(catalog, [(_DEEP, Question(text))])
    return trials


def _row(name: str, alone: list[_Trial], vast: list[_Trial]) -> str:
    how, target = _TARGETS[name]
    cells = [name, f"{how} of {len(alone)}", str(target)]
    for trials in (alone, vast):
        calls, queries = (
            _MEASURES[how]([getattr(t, f) for t in trials]) for f in ("calls", "queries")
        )
        missed = " **missed**" if calls > target else ""
        cells += [f"{calls:.0f}{missed}", str(max(t.calls for t in trials)), f"{queries:.0f}"]
        cells += [str(sum(t.is_same for t in trials))]
    return f"| {' | '.join(cells)} |"


async def measure() -> str:
    if not _SHARED.is_dir():
        return f"{_TITLE}\n\nNot measured: `../shared` is absent."
    groups = (_lookups, _everyday, _incidents, _outages, _deep)
    rows = defaultdict(lambda: ([], []))
    for group in [g for g in groups if g.__name__[1:] in sys.argv] or groups:
        for trial in await group():
            rows[trial.row][trial.is_vast].append(trial)
    each = "Most | SQL | Same"
    heads = f"Measure | Target | Calls, alone | {each} | Calls, in a vast server | {each}"
    table = [_row(name, *rows[name]) for name in _TARGETS if name in rows]
    return "\n".join([_TITLE, "", _METHOD, "", f"| | {heads} |", "|---|---|" + "--:|" * 9, *table])


if __name__ == "__main__":
    print(asyncio.run(measure()))
