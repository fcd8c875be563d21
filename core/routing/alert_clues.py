"""The names in one line of an alert, each with the readings that the catalogue might know."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from urllib.parse import unquote

from core.domain.phrases import MARKS
from core.domain.urns import Kind
from core.routing.tokens import urns_in

URL = re.compile(r"https?://\S+")
_NOT_DATA = (Kind.USER, Kind.GROUP, Kind.TAG, Kind.TERM, Kind.DOMAIN, "assertion", "dataPlatform")
_PART = rf"[\w$][\w${MARKS}-]{{0,150}}"
_TOKEN = re.compile(
    rf"""(?<![\w'])(?P<quote>["'`])(?P<quoted>[^"'`\n]{{1,120}})(?P=quote)(?!\w)"""
    rf"|(?P<id>{_PART}(?:(?:[./:]|://|(?<=\w)=(?=\d)){_PART}){{0,8}})"
)
_SPACED_PATH = re.compile(r"(?i)(\basset(?: key)?\W{1,3})(\w{1,80}(?: / \w{1,80}){1,4})")
_ELEMENT = re.compile(r"""["`](\w{1,150})["`]\[["`](\w{1,150})["`]""")  # "orders"["total"]
_LABEL = re.compile(
    r"(?i)(?<![^\W_])([a-z]+?)s?(?:[ _]?(?:name|id|list|key|run|\(s\)))?"
    r"""(?:["'`\s]*(?P<field>[:=])[\s\["'`]*|[\s(]+)$"""
)
_KINDS: dict[str, Kind | None] = {
    **dict.fromkeys(("table", "model", "dataset", "view", "source", "snapshot"), Kind.DATASET),
    **dict.fromkeys(("seed", "stream", "topic", "relation", "rel"), Kind.DATASET),
    **dict.fromkeys(("asset", "entity", "resource", "component", "suite", "object")),
    **dict.fromkeys(("dashboard", "workbook"), Kind.DASHBOARD),
    **dict.fromkeys(("chart", "tile", "look"), Kind.CHART),
    **dict.fromkeys(("dag", "pipeline", "flow", "workflow"), Kind.FLOW),
    **dict.fromkeys(("task", "taskinstance", "job", "step"), Kind.JOB),
}
_ALSO_VERBS = ("view", "look", "source", "stream", "step", "object", "resource", "component")
COLUMNS = ("column", "field", "count", "percent")  # Soda writes `missing_count(email)`
# What follows one of these is named like a table only by chance.
_OTHER_THINGS = re.compile(
    r"(?:pod|namespace|ns|service|svc|host|instance|container|deployment|cluster|app|application"
    r"|repo|repository|branch|team|squad|owner|tag|label|env|environment|project|channel|queue"
    r"|function|lambda|domain|endpoint|api|user|assignee|audience|folder|database|db|schema"
    r"|region|subscriber|group|connection|connector|module|package|flag|column|field|product)"
)
_DBT_NODE = re.compile(r"(?:model|seed|snapshot|source)\.\w{1,100}\.((?:\w{1,100}\.)?\w{1,150})")
# A generic test's name is its kind, its model, its column and its arguments, run together.
_DBT_TEST = re.compile(
    r"(?<![\w])(?:test\.\w{1,100}\.(\w{1,250})"
    r"|((?:source_)?(?:not_null|unique|accepted_values|relationships|dbt_utils|dbt_expectations"
    r"|elementary|assert|expect(?!_column|_table))_\w{1,250}))"
)
_TEST_KIND = re.compile(
    r"^(?:(?:dbt_utils|dbt_expectations|elementary)_)?(?:source_)?"
    r"(?:not_null(?:_proportion)?|unique(?:_combination_of_columns)?|accepted_(?:values|range)"
    r"|relationships|expression_is_true|recency|equal_rowcount|schema_changes|assert"
    r"|(?:[a-z]+_){1,2}anomalies|expect_\w+?_to_(?:not_)?(?:be|equal|match|have|exist)(?:_[a-z]+)?)_"
)
# A monitor, a task or a scratch table is often named for its table, with words like these.
_CHORE = r"(?:fresh(?:ness)?|stale(?:ness)?|late|sla|checks?|checkpoint|monitor|alert|alarm|suite"
_CHORE += r"|tests?|rows?|count|volume|nulls?|rate|anomal[a-z]+|quality|dq|validat[a-z]+|run|dbt"
_CHORE += r"|build|refresh|low|high|lag|age|hours|failed|errors?|warning|sql|load|sync|extract"
_CHORE += r"|ingest|copy|into|import|export|replicate|transform|tables?|pkey)"
_CHORES = re.compile(rf"(?i)^(?:{_CHORE}[_.-])+|(?:[_.-]{_CHORE})+$|__dbt_\w+$")
_RULE_FIRST = re.compile(r"^[A-Z][a-z]+[A-Za-z]*_(?=[a-z])")  # as in `HighNullRate_orders`
_TITLE = re.compile(r"\b[A-Z][\w&-]*(?: (?:(?:by|per|of|and|in|to|&) )?[A-Z\d][\w&-]*){1,6}")
_BEFORE_A_NAME = re.compile(
    r"(?i)(?:^\W*(?:\d{1,3}[.)] )?|[:(\[,|=–—-]\s*|\s\s|\b(?:on|for|in|of|from|into|and) )$"
)
_AFTER_A_NAME = re.compile(
    r"(?i)\s*(?:$|[^\w\s]|(?:is|has|was|hasn't|isn't|looks|seems|did|fail\w+|and|in|at|since"
    r"|ok|pass\w*|stale|late|error\w*|warn\w*)\b)|\s\s"
)
_JOINED = re.compile(r"""(?i)[\s"'`)]*(?:\([^()]*\)\s*)?(?:,|,? and |&)[\s"'`]*""")


class Sureness(IntEnum):
    """How surely it is the name of data."""

    WORD = 0  # an everyday word, where a name would stand
    SPELLED = 1  # as only names are, though perhaps a server's
    SURE = 2  # labelled as data, or qualified by its schema


@dataclass(frozen=True, slots=True)
class Clue:
    name: str
    kind: Kind | None = None  # preferred; and required of an everyday word
    column: str = ""  # may run on into a test's arguments
    sureness: Sureness = Sureness.SPELLED


@dataclass(frozen=True, slots=True)
class Named:
    """One name as it was written."""

    clues: tuple[Clue, ...]  # the likeliest first
    label: str = ""
    is_listed: bool = False  # follows the name before it, after a comma


def looks_like_alert(text: str) -> bool:
    """Whether it holds the id of a dbt node or test."""
    return bool(_DBT_TEST.search(text) or re.search(rf"\b{_DBT_NODE.pattern}", text))


def named_in(line: str, heading: str = "") -> list[Named]:
    """In the order of the line. `heading` is the label of the list that it stands in."""
    linked = [urn for urn in urns_in(line) if urn.split(":")[2] not in _NOT_DATA]
    found = [Named((Clue(urn, sureness=Sureness.SURE),), is_listed=True) for urn in linked]
    text = re.sub(r"\(?(?:https?://|urn:li:)\S+", " ", line)
    text = re.sub(r"(?<!\w):[a-z_+-][\w+-]*:", " ", text)
    text = _SPACED_PATH.sub(lambda path: path[1] + path[2].replace(" ", ""), text)
    text = re.sub(r"(?i)\b(table|model|dataset|dag|task|topic|asset|service|env):", r"\1: ", text)
    text = _ELEMENT.sub(r"at \1.\2 ", text)
    label, is_field, end = _label_in(f"{heading}:")[0] if heading else "", bool(heading), 0
    titles = {title.start(): title[0] for title in _TITLE.finditer(text)}
    for token in _TOKEN.finditer(text):
        name, before, after = (
            token[token.lastgroup or 0],
            text[: token.start()],
            text[token.end() :],
        )
        if name == "and":
            continue
        is_listed = bool(end and _JOINED.fullmatch(before, end))
        if not is_listed and (end or re.search(r"\w", before)):
            label, is_field = _label_in(before)
        if re.match(r"""["']?\s?[:=]""", after) and name.isalpha() and _is_label(name):
            continue
        noun = re.match(r" ([a-z]+?)s?\b", after)
        own = noun[1] if noun and not _is_label(label) and _is_label(noun[1]) else label
        clues = [*_titles(titles.get(token.start(), ""), own)]
        clues += _readings(name, own, is_field, bool(token["quote"]), before, after)
        if _OTHER_THINGS.fullmatch(own):
            clues = [clue for clue in clues if clue.sureness is Sureness.SURE and not is_field]
        if clues:
            found.append(Named(tuple(dict.fromkeys(clues)), own, is_listed))
        end = token.end()
    return found


def named_by_address(line: str) -> list[Named]:
    """The pipeline and the task in a link to a scheduler's log."""
    pattern = r"\b(dag|task)(?:_id=|s/)([\w.-]+)"
    pairs = (pair for url in URL.findall(line) for pair in re.findall(pattern, unquote(url)))
    return [Named((Clue(n, _KINDS[k], sureness=Sureness.SURE),), k) for k, n in pairs]


def columns_in(text: str) -> list[str]:
    labelled = (t for t in _TOKEN.finditer(text) if _label_in(text[: t.start()])[0] in COLUMNS)
    return [token[token.lastgroup or 0].rpartition(".")[2] for token in labelled]


def _label_in(before: str) -> tuple[str, bool]:
    found = _LABEL.search(before[-40:])
    return (found[1].lower(), bool(found["field"])) if found else ("", False)


def _is_label(word: str) -> bool:
    return word.lower() in _KINDS or bool(_OTHER_THINGS.fullmatch(word.lower()))


def _titles(words: str, label: str) -> Iterator[Clue]:
    """Nothing marks where a title in capitals ends."""
    parts = words.split()
    for end in range(len(parts), 1, -1):
        yield Clue(" ".join(parts[:end]), _KINDS.get(label))


def _readings(
    name: str, label: str, is_field: bool, is_quoted: bool, before: str, after: str
) -> Iterator[Clue]:
    name, kind = name.strip(" ._-"), _KINDS.get(label)
    is_data = label in _KINDS and (is_field or label not in _ALSO_VERBS)
    if not re.search(r"[^\W\d_]{2}", name) or re.match(r"\d{4}-\d\d", name):
        return
    if node := _DBT_NODE.match(name):  # `model`, `model.v2` or `source.table`
        for each in (node[1], node[1].rpartition(".")[2]):
            yield Clue(each, Kind.DATASET, sureness=Sureness.SURE)
    elif label == "taskinstance":
        yield Clue(name, Kind.JOB, sureness=Sureness.SURE)
        yield Clue(name.partition(".")[0], Kind.FLOW, sureness=Sureness.SURE)
    elif name.isalnum() and not re.search("[a-z][A-Z]", name):
        is_placed = _BEFORE_A_NAME.search(before[-12:]) and _AFTER_A_NAME.match(after)
        if is_data and not _is_label(name):
            yield Clue(name, kind, sureness=Sureness.SURE if is_field else Sureness.WORD)
        elif is_quoted or is_placed or (name.isupper() and len(name) > 3):
            yield Clue(name, Kind.DATASET, sureness=Sureness.WORD)
    else:
        for clue in _spellings(name, label):
            if is_data and clue.sureness and (is_field or kind is not Kind.JOB):
                clue = replace(clue, sureness=Sureness.SURE)
            yield replace(clue, kind=clue.kind or kind)


def _spellings(name: str, label: str) -> Iterator[Clue]:
    segments = re.split(r"[./:]+", name)
    yield Clue(name)
    if test := _DBT_TEST.match(name):
        yield from _test_clues(test[1] or test[2])
        return
    if " " in name:
        yield from (Clue(word) for word in name.split() if "_" in word or "." in word)
        if titled := re.search(r" (?:on|for|in|of) ([^\W\d_]+)$", name):  # a monitor's title
            yield Clue(titled[1], Kind.DATASET, sureness=Sureness.WORD)
        return
    if _KINDS.get(label) is Kind.FLOW:  # a run's name may follow
        yield Clue(name.partition("/")[0])
    if len(segments) > 2:  # a tool may have its own name for the database
        yield Clue(".".join(segments[-2:]))
    if label == "source":  # dbt's name for a source is not its schema
        yield Clue(segments[-1])
    if "__" in name:  # a step, named for the path of its asset
        yield Clue(".".join(name.split("__")[-2:]))
    last = segments[-2] if len(segments) > 1 and _CHORES.search(f"x.{segments[-1]}") else ""
    for whole in (name, *(each for each in (last, segments[-1]) if "_" in each)):
        bare = _CHORES.sub("", _RULE_FIRST.sub("", whole))
        is_schema = bare == segments[-1] and segments[0].casefold() in ("test", "dbt", "import")
        if bare != name and not is_schema and (bare != segments[-1] or whole is name):
            yield Clue(
                bare, Kind.DATASET, "", Sureness.WORD if bare.isalnum() else Sureness.SPELLED
            )


def _test_clues(test: str) -> Iterator[Clue]:
    """Nothing marks where the model's name ends, so each division is tried, longest first."""
    words = _TEST_KIND.sub("", test).split("_")
    filled = [index for index, word in enumerate(words) if word]  # a name may hold `__`
    for skipped, start in enumerate(filled[:4]):
        for last in reversed(filled[skipped : skipped + 12]):
            model, rest = "_".join(words[start : last + 1]), "_".join(words[last + 1 :])
            yield Clue(model, Kind.DATASET, rest.lstrip("_"), Sureness.SURE)
