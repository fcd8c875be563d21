"""Reads the asset, the column and the concern out of a monitoring tool's message."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from urllib.parse import unquote

from core.catalog.protocol import Catalog
from core.domain.entities import Part
from core.domain.phrases import MARKS
from core.domain.report import Concern
from core.domain.urns import Kind
from core.routing.language import PLATFORMS
from core.routing.mentions import Mention, read_urns, search_names
from core.routing.names import Name, Weight, key_of, names_in
from core.routing.slots import Slot
from core.routing.tokens import tidy, tokenize, urns_in

_MAX_CLUES = 70
_NOT_DATA = (Kind.USER, Kind.GROUP, Kind.TAG, Kind.TERM, Kind.DOMAIN, "assertion")
_URL = re.compile(r"https?://\S+")
_ID = re.compile(
    rf"[\w$][\w${MARKS}-]{{0,150}}(?:(?:[.:/=]|://)[\w$][\w${MARKS}-]{{0,150}}){{0,6}}"
)
_TABLES = ("table", "model", "dataset", "view", "source", "snapshot", "checks for")
_ASSETS = (*_TABLES, "asset", "entity", "relation", "chart", "resource", "component", "suite")
_FLOWS, _JOBS = ("dag", "pipeline", "flow"), ("task", "job")
_COLUMNS = ("column", "field", "count", "percent")  # Soda writes `missing_count(email)`
_LABELS = "|".join((*_ASSETS, *_FLOWS, *_JOBS, *_COLUMNS, "dashboard", "taskinstance"))
# A label and its value: in a field (after a colon or a bold title's line), an address or prose.
_LABELLED = re.compile(
    rf"""(?i)(?<![^\W_])(?P<label>{_LABELS})(?:s?(?:[ _](?:name|id|list))?"""
    r"""(?P<field>[\s*_`"']{0,6}[:=]|\*? ?\n)|s/|[\s(])"""
    r"""(?=[\s*`"']{0,6}(?P<value>[^\s`*"'|,;][^\n`*"'|,;]{0,250}))"""
)
_DBT_NODE = re.compile(r"\b(?:model|seed|snapshot|source)\.\w{1,100}\.((?:\w{1,100}\.)?\w{1,150})")
# A generic test's name is its kind, its model, its column and its arguments, run together.
_DBT_TEST = re.compile(
    r"(?<![\w])(?:test\.\w{1,100}\.(\w{1,250})"
    r"|((?:source_)?(?:not_null|unique|accepted_values|relationships|dbt_utils|dbt_expectations"
    r"|elementary|expect)_\w{1,250}))"
)
_TEST_KIND = re.compile(
    r"^(?:(?:dbt_utils|dbt_expectations|elementary)_)?(?:source_)?"
    r"(?:not_null(?:_proportion)?|unique(?:_combination_of_columns)?|accepted_(?:values|range)"
    r"|relationships|expression_is_true|recency|equal_rowcount|schema_changes|assert"
    r"|(?:[a-z]+_){1,2}anomalies|expect_\w+?_to_(?:not_)?(?:be|equal|match|have|exist)(?:_[a-z]+)?)_"
)
_STALE = re.compile(
    r"(?i)fresh|stale|\bsla\b|\blate\b|delay|overdue|recency|no (?:new )?(?:updates?|data|rows)"
    r"|(?:not|n't) (?:been )?(?:updated|refreshed|loaded)"
)
_CHANGED = re.compile(
    r"(?i)schema[ _]chang|(?:column|field)s? (?:was |were )?(?:remov|dropp|delet|renam)ed"
)
_RECOVERED = re.compile(
    r"(?i)(?<!not )(?<!as )\b(?:resolved|recovered|back to normal|(?:is )?now passing)\b"
)
_PASSED = re.compile(r"(?i)\b(?:pass(?:ed|ing)|succe(?:ss|eded|ssful(?:ly)?)|completed)\b")
_PASSED_LINES = re.compile(  # a section of Soda's, or one line of a log
    r"(?m)checks? PASSED: *(?:\n(?!.*checks? [A-Z]{4,}).*)*"
    r"|^(?=.*\b\d+ of \d+ (?:OK|PASS|START|SKIP)\b|.*\[PASSED\]).*$"
)
_FAILED = re.compile(
    r"(?i)(?<!\b0 )(?<!\bno )\b(?:fail|error|anomal|warn|breach|miss|stale)[a-z]*\b(?!\W{1,4}0\b)"
)


@dataclass(frozen=True)
class Clue:
    name: str
    kind: Kind | None = None
    column: str = ""  # may run on into a test's arguments


def concern_of(alert: str) -> Concern:
    text = _URL.sub("", alert)
    if _CHANGED.search(text):
        return Concern.CHANGED
    return Concern.STALE if _STALE.search(text) else Concern.WRONG


def is_good_news(alert: str) -> bool:
    """A notice that something passed or was resolved. Only its opening can say "resolved"."""
    text = _URL.sub("", alert)
    has_passed = _PASSED.search(text) and not _FAILED.search(text)
    return bool(has_passed or _RECOVERED.search(text[:160]))


def looks_like_alert(text: str) -> bool:
    """Whether it holds the id of a dbt node or test."""
    return bool(_DBT_TEST.search(text) or _DBT_NODE.search(text))


def clues_in(alert: str) -> list[Clue]:
    """What the alert might be about, the surest first."""
    text = tidy(alert)
    failures = _PASSED_LINES.sub("", text)  # a log names what went well before what failed
    clues = _clues(failures if _FAILED.search(failures) else text)
    return list(dict.fromkeys(islice(clues, 4 * _MAX_CLUES)))[:_MAX_CLUES]


def _clues(text: str) -> Iterator[Clue]:
    prose = _URL.sub(" ", text)
    for node in _DBT_NODE.findall(prose)[:4]:  # `model`, `model.v2` or `source.table`
        yield from (Clue(name, Kind.DATASET) for name in (node, node.rpartition(".")[2]))
    fields = [found for found in _LABELLED.finditer(prose) if found["field"]]
    for found in [f for f in fields if f["label"].lower() in (*_ASSETS, "dashboard")][:6]:
        kind = Kind.DASHBOARD if found["label"].lower() == "dashboard" else None
        title = found["value"].strip(" ._")
        yield from (Clue(name, kind) for name in (title, *_ID.findall(title)[:1]))
        if found["label"].lower() == "source":  # dbt's name for a source is not its schema
            yield Clue(title.rpartition(".")[2])
    for test in _DBT_TEST.findall(prose)[:2]:
        yield from _test_clues("".join(test))
    for instance in _values(prose, ("taskinstance",))[:1]:
        yield from (Clue(instance, Kind.JOB), Clue(instance.partition(".")[0], Kind.FLOW))
    dags = [dag.partition("/")[0] for dag in _values(unquote(text), _FLOWS)]
    for task in _values(unquote(text), _JOBS):
        yield from (Clue(name, Kind.JOB) for name in (*(f"{dag}.{task}" for dag in dags), task))
    yield from (Clue(name, Kind.DATASET) for name in _values(prose, _TABLES))
    names = names_in(tokenize(prose))
    identifiers = [name.text for name in names if name.weight is Weight.DELIBERATE]
    yield from map(Clue, identifiers)
    yield from (Clue(dag, Kind.FLOW) for dag in dags)
    # A monitor is often named for its rule and then its table, as in `HighNullRate_orders`.
    for rule, _, table in (name.partition("_") for name in identifiers):
        if rule[:1].isupper() and not rule.isupper() and table[:1].islower():
            yield Clue(table, Kind.DATASET)
    plain = [name for name in names if name.weight is Weight.PLAIN]
    yield from (Clue(n.text) for n in sorted(plain, key=lambda n: (n.start - n.end, n.start)))


def _values(text: str, labels: Collection[str]) -> list[str]:
    """The first few identifiers that follow one of the labels."""
    values = (m["value"] for m in _LABELLED.finditer(text) if m["label"].lower() in labels)
    return [found[0] for found in map(_ID.match, values) if found][:4]


def _test_clues(test: str) -> Iterator[Clue]:
    """Nothing marks where the model's name ends, so each division is tried, longest first."""
    words = _TEST_KIND.sub("", test).split("_")
    filled = [index for index, word in enumerate(words) if word]  # a name may hold `__`
    for skipped, start in enumerate(filled[:4]):
        for last in reversed(filled[skipped : skipped + 12]):
            model, rest = "_".join(words[start : last + 1]), "_".join(words[last + 1 :])
            yield Clue(model, Kind.DATASET, rest.lstrip("_"))


async def find_in_alert(catalog: Catalog, alert: str, parts: Collection[Part]) -> Slot | None:
    parts = {*parts, Part.SCHEMA, Part.UPSTREAMS}
    linked = [Name(urn) for urn in urns_in(alert) if urn.split(":")[2] not in _NOT_DATA]
    for mention in await read_urns(catalog, linked, parts):
        if mention.is_data:
            return Slot(_with_column(mention, alert, ""))
    clues = [clue for clue in clues_in(alert) if key_of(clue.name)]
    # A tool may have its own name for the database, so only the schema has to agree.
    readings = {clue: (clue.name, ".".join(Name(clue.name).segments[-2:])) for clue in clues}
    names = dict.fromkeys(Name(text, end=1) for texts in readings.values() for text in texts)
    found = {m.name.text: m for m in await search_names(catalog, [*names], parts) if m.is_data}
    hits = [(found[text], clue) for clue in clues for text in readings[clue] if text in found]
    if not hits:
        return None
    hit, clue = max(hits, key=lambda pair: pair[0].is_exact)
    hints = Name(clue.name).segments[:-1] or _ID.findall(alert.casefold().replace(".", " "))[:400]
    mention = _with_column(hit, alert, clue.column)
    return Slot(mention, kind=clue.kind, hints=frozenset(hints) - PLATFORMS.keys())


def _with_column(mention: Mention, alert: str, rest: str) -> Mention:
    """Adds the column that the alert names, if the asset has it. `rest` ends a test's name."""
    columns = {c.name.casefold(): c.name for asset in mention.assets for c in asset.columns}
    labelled = [name.casefold() for name in _values(alert, _COLUMNS)]
    leading = [name for name in columns if f"{rest.casefold()}_".startswith(f"{name}_")]
    named = [mention.column.casefold(), *sorted(leading, key=len, reverse=True), *labelled]
    named += [name.rpartition(".")[2] for name in labelled]
    column = next((columns[name] for name in named if name in columns), "")
    return replace(mention, column=column)
