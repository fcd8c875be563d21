"""Reads the asset, the column and the concern out of a monitoring tool's message."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from urllib.parse import unquote

from core.catalog.protocol import Catalog
from core.domain import urns
from core.domain.entities import Part
from core.domain.report import Concern
from core.domain.urns import Kind
from core.routing.language import PLATFORMS
from core.routing.mentions import Mention, read_urns, search_names
from core.routing.names import Name, Weight, key_of, names_in
from core.routing.slots import Slot
from core.routing.tokens import tidy, tokenize, urns_in

_MAX_CLUES = 70
_ID = r"[\w$][\w$-]{0,150}(?:[.:/][\w$][\w$-]{0,150}){0,6}"
# Between a label and its value: a colon, or the line break after a field's bold title.
_GAP = r"""(?:[\s*_`"']{0,6}[:=]|\*? ?\n)[\s*`"']{0,6}"""
_EDGE = r"(?<![^\W_])"  # as \b, but Slack's italics may touch a label
_ASSET_LABELS = (
    r"tables?|models?|datasets?|(?:data[ _])?assets?|entity|relation|view|source|dashboard|chart"
    r"|resource|component|(?:expectation[ _])?suite"
)
_FIELD = re.compile(
    rf"(?i){_EDGE}({_ASSET_LABELS})(?:[ _](?:name|id))?{_GAP}([^\n`*\"'|,;]{{1,160}})"
)
_NOUN = re.compile(
    rf"(?i)\b(?:table|model|dataset|view|source|snapshot|checks for)\s[\s*`\"']{{0,3}}({_ID})"
)
_COLUMN = re.compile(rf"(?i){_EDGE}(?:column|field)(?:[ _]name)?(?:{_GAP}|\s[*`\"']{{0,2}})({_ID})")
_SODA_METRIC = re.compile(r"\b(?:missing|invalid|duplicate)_(?:count|percent)\((\w{1,100})\)")
_DAG = re.compile(
    rf"(?i){_EDGE}(?:dag|pipeline|flow)(?:[ _](?:id|name))?(?:{_GAP}|s/|\s[*`\"']?)({_ID})"
)
_TASK = re.compile(rf"(?i){_EDGE}(?:task|job)(?:[ _](?:id|name|list))?(?:{_GAP}|\s[*`\"']?)({_ID})")
_TASK_INSTANCE = re.compile(r"TaskInstance: ([\w-]{1,200})\.([\w.-]{1,200})")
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
    r"(?i)schema[ _]chang|(?:column|field)s? (?:was |were )?(?:removed|dropped|deleted|renamed)"
)


_RECOVERED = re.compile(
    r"(?i)(?<!not )(?<!as )\b(?:resolved|recovered|back to normal|(?:is )?now passing)\b"
)
_PASSED = re.compile(r"(?i)\b(?:pass(?:ed|ing)|succe(?:ss|eded|ssful(?:ly)?)|completed)\b")
_PASSED_LINE = re.compile(r"(?m)^(?=.*\b\d+ of \d+ (?:OK|PASS|START|SKIP)\b|.*\[PASSED\]).*$")
_PASSED_SECTION = re.compile(r"checks? PASSED: *(?:\n(?!.*checks? [A-Z]{4,}).*)*")  # Soda's
# A monitor is often named for its rule and then its table, as in `HighNullRate_orders`.
_MONITOR = re.compile(r"\b(?:[A-Z][a-z]{1,20}){1,5}_([a-z]\w{1,150})")
_FAILED = re.compile(
    r"(?i)(?<!\b0 )(?<!\bno )\b(?:fail|error|anomal|warn|breach|miss|stale)[a-z]*\b(?!\W{1,4}0\b)"
)


@dataclass(frozen=True)
class Clue:
    name: str
    kind: Kind | None = None
    column: str = ""  # may run on into a test's arguments
    place: str = ""  # such as a task's DAG


def concern_of(alert: str) -> Concern:
    text = re.sub(r"https?://\S+", "", alert)
    if _CHANGED.search(text):
        return Concern.CHANGED
    return Concern.STALE if _STALE.search(text) else Concern.WRONG


def is_good_news(alert: str) -> bool:
    """A notice that something passed or was resolved. Only its opening can say "resolved"."""
    text = re.sub(r"https?://\S+", "", alert)
    return bool(
        _RECOVERED.search(text[:160]) or (_PASSED.search(text) and not _FAILED.search(text))
    )


def looks_like_alert(text: str) -> bool:
    """For one that is pasted into the question itself."""
    return bool(_DBT_TEST.search(text) or _DBT_NODE.search(text) or _TASK_INSTANCE.search(text))


def clues_in(alert: str) -> list[Clue]:
    """What the alert might be about, the surest first."""
    return list(dict.fromkeys(islice(_clues(_without_passes(tidy(alert))), 4 * _MAX_CLUES)))[
        :_MAX_CLUES
    ]


def _without_passes(text: str) -> str:
    """A pasted log names what went well before it names what failed."""
    rest = _PASSED_LINE.sub("", _PASSED_SECTION.sub("", text))
    return rest if _FAILED.search(rest) else text


def _clues(text: str) -> Iterator[Clue]:
    prose = re.sub(r"https?://\S+", " ", text)
    for node in _first(_DBT_NODE, prose):
        yield Clue(node.rpartition(".")[2], Kind.DATASET, place=node.partition(".")[0])
        yield Clue(node.partition(".")[0], Kind.DATASET)  # a versioned model
    for label, value in _FIELD.findall(prose)[:6]:
        kind = Kind.DASHBOARD if label.lower() == "dashboard" else None
        yield Clue(value.strip(" ._"), kind)
        yield from (Clue(word, kind) for word in re.findall(_ID, value)[:1])
    for test in _DBT_TEST.findall(prose)[:2]:
        yield from _test_clues("".join(test))
    for dag, task in _TASK_INSTANCE.findall(prose)[:1]:
        yield from (Clue(task, Kind.JOB, place=dag), Clue(dag, Kind.FLOW))
    dags = [dag.partition("/")[0] for dag in _first(_DAG, unquote(text))]
    for task in _first(_TASK, unquote(text)):
        yield from (Clue(task, Kind.JOB, place=dag) for dag in dags or [""])
    yield from (Clue(name, Kind.DATASET) for name in _first(_NOUN, prose))
    names = names_in(tokenize(prose))
    yield from (Clue(name.text) for name in names if name.weight is Weight.DELIBERATE)
    yield from (Clue(dag, Kind.FLOW) for dag in dags)
    yield from (Clue(name, Kind.DATASET) for name in _first(_MONITOR, prose))
    plain = [name for name in names if name.weight is Weight.PLAIN]
    yield from (Clue(n.text) for n in sorted(plain, key=lambda n: (n.start - n.end, n.start)))


def _first(pattern: re.Pattern[str], text: str) -> list[str]:
    return [match[1] for match in islice(pattern.finditer(text), 4)]


def _test_clues(test: str) -> Iterator[Clue]:
    """Nothing marks where the model's name ends, so each division is tried, longest first."""
    words = _TEST_KIND.sub("", test).strip("_").split("_")[:12]
    for start in range(min(4, len(words))):
        for end in range(min(len(words), start + 6), start, -1):
            if all(words[start:end]):
                yield Clue("_".join(words[start:end]), Kind.DATASET, "_".join(words[end:]))


async def find_in_alert(catalog: Catalog, alert: str, parts: Collection[Part]) -> Slot | None:
    parts = {*parts, Part.SCHEMA, Part.UPSTREAMS}
    linked = [Name(urn) for urn in urns_in(alert) if _is_about_data(urn)]
    for mention in await read_urns(catalog, linked, parts) if linked else []:
        if mention.is_data:
            return Slot(_with_column(mention, alert, ""))
    clues = [clue for clue in clues_in(alert) if key_of(clue.name)]
    names = [Name(clue.name, end=1) for clue in clues]
    # An alert writes names exactly, but its database may be spelled as the catalogue's is not.
    names += [Name(name.segments[-1], end=1) for name in names if len(name.segments) > 1]
    found = {m.name.text: m for m in await search_names(catalog, names, parts) if m.is_data}
    words = {word.casefold() for word in re.findall(r"[\w-]+", alert)[:400]}
    for is_exact in (True, False):
        for clue in clues:
            segments = Name(clue.name).segments
            hit = found.get(clue.name) or found.get(segments[-1])
            if hit and hit.is_exact == is_exact:
                hints = [clue.place] if clue.place else segments[:-1] or sorted(words)
                hints = [hint for hint in hints if hint not in PLATFORMS]
                return Slot(
                    _with_column(hit, alert, clue.column), kind=clue.kind, hints=frozenset(hints)
                )
    return None


def _is_about_data(urn: str) -> bool:
    people = (Kind.USER, Kind.GROUP, Kind.TAG, Kind.TERM, Kind.DOMAIN)
    return urns.kind_of(urn) not in people and not urn.startswith("urn:li:assertion:")


def _with_column(mention: Mention, alert: str, rest: str) -> Mention:
    """Only a column that the asset has: an alert's other words are not to be trusted."""
    columns = {c.name.casefold(): c.name for asset in mention.assets for c in asset.columns}
    labelled = [name.casefold() for name in (*_first(_COLUMN, alert), *_first(_SODA_METRIC, alert))]
    leading = [name for name in columns if f"{rest.casefold()}_".startswith(f"{name}_")]
    named = [
        mention.column.casefold(),
        *sorted(leading, key=len, reverse=True),
        *(n.rpartition(".")[2] for n in labelled),
    ]
    column = next((columns[name] for name in named if name in columns), "")
    return replace(mention, column=column)
