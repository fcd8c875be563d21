"""What went wrong in a dbt run, from its log: as printed, as JSON, or as kept in `dbt.log`."""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, takewhile

from core.domain.failure import Failure, Stage
from core.domain.phrases import shortened

MAX_LOG_CHARS = 200_000_000
_LINE_CHARS = 320
_LINES_KEPT = 60  # at either end, of those that tell of trouble: more than one report covers
_FOLLOWING = 6  # lines after a failure's heading, which hold the database's words
_COLOUR = re.compile(r"(?:\x1b|\\u001b|\\x1b|␛)?\[[0-9;]{1,9}m")
# Up to dbt's own clock, so that the prefix of a scheduler or a CI runner goes with it.
_PREFIX = re.compile(
    r"^(?:.{0,160}(?<![\d:T])\d\d:\d\d:\d\d(?:\.\d+)?\s+(?:\[\w+\s*\] \[.*?\]:)?|\S+Z )"
)
_RESULT = re.compile(
    r"\b\d+ of \d+ (?P<status>ERROR|FAIL|WARN|OK|PASS|SKIP|START)(?: STALE| (?P<rows>\d+))?"
    r" (?P<what>.*?)[ .]*(?:\[|$)"
)
_HEADING = re.compile(
    r"\b(?P<level>Failure|Warning|(?:Database|Compilation|Runtime) Error) in"
    r" (?P<type>model|test|unit_test|source|seed|snapshot) (?P<name>[\w.]+)"
)
_FRAME = re.compile(r"Running with dbt=|Done\. PASS=\d|Encountered an error")
_FILLER = re.compile(
    r"(?i)compiled (code|sql) at|status:|line \d+:|\^|see test failures|-{5}|done\."
)
_NODE = re.compile(r"\b(?:model|snapshot|seed)\.\w+\.(\w+)")
_COUNT = re.compile(r"Got (\d+) results?")


@dataclass(frozen=True, slots=True)
class Log:
    failures: tuple[Failure, ...]  # in the order of the run
    warnings: tuple[Failure, ...]
    crash: str = ""  # why dbt stopped before it ran anything
    is_finished: bool = False
    is_run: bool = False  # it lists each node's result, so nothing else in it is an item


def read_log(text: str) -> Log | None:
    """None where it is no log of dbt's."""
    lines = list(_bare(text.splitlines()))
    if not any(
        _RESULT.search(line) or _HEADING.search(line) or _FRAME.search(line) for line in lines
    ):
        return None
    found: dict[tuple[Stage, str], Failure] = {}
    crash = ""
    for number, line in enumerate(lines):
        following = lines[number + 1 : number + 1 + _FOLLOWING]
        if result := _RESULT.search(line):
            failure = _from_result(result)
            if result["status"] in ("OK", "PASS"):  # a retry has put it right
                found.pop((failure.stage, failure.name), None)
            elif result["status"] not in ("SKIP", "START"):
                found[failure.stage, failure.name] = failure
        elif heading := _HEADING.search(line):
            _add_heading(found, _from_heading(heading, following))
        elif "Encountered an error" in line:
            crash = "\n".join(_error_lines(following)[:3]) or line
            for name in _NODE.findall(crash)[:1]:  # such as a model whose `ref` is not found
                _add_heading(found, Failure(Stage.BUILD, name, error=crash))
    failures = tuple(each for each in found.values() if not each.is_warning)
    warnings = tuple(each for each in found.values() if each.is_warning)
    is_finished = any(line.startswith("Done.") for line in lines)
    return Log(failures, warnings, crash, is_finished, any(map(_is_result, lines)))


def condensed(lines: Iterable[str]) -> str:
    """A log of any length, with only what `read_log` needs of it."""
    telling = _telling(lines)
    first = list(islice(telling, _LINES_KEPT))
    return "\n".join([*first, *deque(telling, _LINES_KEPT)])  # its summary comes last


def split_log(text: str) -> tuple[str, str]:
    """A person's words, and the log that they pasted among them."""
    lines = text.splitlines()
    marks = [n for n, line in enumerate(lines) if _is_logged(line)]
    if len(marks) < 2 or not read_log(text):
        return text, ""
    end = (
        marks[-1]
        + 1
        + sum(1 for _ in takewhile(lambda s: s.startswith(" "), lines[marks[-1] + 1 :]))
    )
    lead = re.split(r"```|\d\d:\d\d:\d\d|\d+ of \d+", lines[marks[0]])[0]
    words = " ".join([*lines[: marks[0]], lead, *lines[end:]]).replace("```", " ")
    return " ".join(words.split()), "\n".join(lines[marks[0] : end])


def _is_result(line: str) -> bool:
    return bool(_RESULT.search(line)) or "Running with dbt=" in line


def _is_logged(line: str) -> bool:
    return any(each.search(line[:_LINE_CHARS]) for each in (_PREFIX, _RESULT, _HEADING, _FRAME))


def _telling(lines: Iterable[str]) -> Iterator[str]:
    owed, failed = 0, set[str]()
    for line in _bare(lines):
        result = _RESULT.search(line) if " of " in line else None
        if result:
            owed, name = 0, _from_result(result).name
            if result["status"] in ("ERROR", "FAIL", "WARN") or name in failed:
                failed.add(name)
                yield line
        elif _HEADING.search(line) or _FRAME.search(line) or line == "Done.":
            owed = _FOLLOWING * ("Running with" not in line)
            yield line
        elif owed:
            owed -= 1
            yield line


def _bare(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        parts = [line]
        if line.startswith("{"):
            with suppress(ValueError, KeyError, TypeError, RecursionError):
                parts = str(json.loads(line)["info"]["msg"]).splitlines() or [""]
        for part in parts:
            yield _PREFIX.sub("", _COLOUR.sub("", part[: 4 * _LINE_CHARS])).strip()[:_LINE_CHARS]


def _from_result(result: re.Match[str]) -> Failure:
    words = result["what"].split() or [""]
    stage = Stage.TEST if len(words) == 1 else Stage.BUILD
    stage = Stage.FRESHNESS if words[0] == "freshness" else stage
    *places, name = words[-1].replace('"', "").split(".")
    if "::" in name:  # a unit test, under its model's name
        name, stage = name.partition("::")[0], Stage.BUILD
    rows = int(result["rows"]) if result["rows"] else None
    return Failure(stage, name, result["status"] == "WARN", "".join(places[-1:]), rows)


def _from_heading(heading: re.Match[str], following: list[str]) -> Failure:
    stages = {"test": Stage.TEST, "unit_test": Stage.TEST, "source": Stage.FRESHNESS}
    stage, said = stages.get(heading["type"], Stage.BUILD), _error_lines(following)
    count = _COUNT.match(said[0]) if said else None
    error = "" if count else shortened("\n".join(said[:2]), 300)
    name = re.sub(r"\.v(\d+)$", r"_v\1", heading["name"])
    return Failure(stage, name, heading["level"] == "Warning", "", count and int(count[1]), error)


def _error_lines(following: list[str]) -> list[str]:
    def is_own(line: str) -> bool:
        return bool(line) and not any(p.search(line) for p in (_RESULT, _HEADING, _FRAME))

    return [line for line in takewhile(is_own, following) if not _FILLER.match(line)]


def _add_heading(found: dict[tuple[Stage, str], Failure], told: Failure) -> None:
    key = told.stage, told.name
    known = found.get(key, told)
    found[key] = replace(known, error=told.error or known.error, rows=known.rows or told.rows)
