"""What connectors mean by what they write. Both backends read their records through this."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise

from core.domain.entities import (
    Assertion,
    CheckKind,
    ColumnProfile,
    DbtNode,
    Profile,
    Result,
    SchemaChange,
    SqlChange,
)
from core.domain.urns import Urn, column_name, platform_of

WHOLE_TABLE = ("FULL_TABLE_SNAPSHOT", "SAMPLE")
_QUOTED = re.compile(r"""['"]([^'"]+)['"]""")


def dbt_node(properties: Mapping[str, str]) -> DbtNode | None:
    node = DbtNode(properties.get("dbt_unique_id", ""), properties.get("materialization", ""))
    return node if node.id or node.materialization else None


def check_result(at: datetime, status: str, url: str, native: Mapping[str, str]) -> Result:
    """dbt's connector writes a warning as SUCCESS, and a skipped or crashed test as FAILURE."""
    message, counted = native.get("message", ""), native.get("failures", "")
    failures = int(counted) if counted.isdecimal() else None
    if status == "SUCCESS" and (failures or native.get("status") == "warn"):
        status = "WARN"
    elif status == "FAILURE" and native.keys() == {"message"} and not message.startswith("Got "):
        status = "ERROR" if message else "SKIPPED"
    return Result(at, status, url, failures, message, _loaded_at(native.get("max_loaded_at", "")))


def _loaded_at(text: str) -> datetime | None:
    """dbt gives the year 1 for an empty table."""
    with suppress(ValueError):
        if (at := datetime.fromisoformat(text)).year > 1970:
            return at if at.tzinfo else at.replace(tzinfo=UTC)
    return None


def described(
    check: Assertion,
    tool: str,
    shape: tuple[str, str],
    parameters: Mapping[str, str],
    properties: Mapping[str, str],
) -> Assertion:
    """Adds what kind of check it is. `shape` is its aggregation and its operator."""
    test = DbtNode(properties.get("dbt_unique_id", "")).name
    check = replace(check, columns=tuple(dict.fromkeys(check.columns)), test=test)
    if check.type == "FRESHNESS" or "freshness" in tool.casefold():
        limits = (
            f"{level} after {count} {properties.get(f'{level}_after_period')}"
            + ("" if count == "1" else "s")
            for level in ("warn", "error")
            if (count := properties.get(f"{level}_after_count", "")).isdecimal()
        )
        return replace(check, kind=CheckKind.FRESHNESS, limits=", ".join(limits))
    if (parent := _model_in(parameters.get("to", ""))) and "field" in parameters:
        holder = DbtNode(properties.get("dbt_test_upstream_unique_id", "")).name
        return replace(
            check,
            kind=CheckKind.RELATIONSHIP,
            references=(parent, parameters["field"]),
            is_mirror=holder == parent != _model_in(parameters.get("model", "")),
        )
    if combined := _QUOTED.findall(parameters.get("combination_of_columns", "")):
        return replace(check, kind=CheckKind.UNIQUE, columns=tuple(combined))
    aggregation, operator = shape
    if aggregation.startswith("UNIQUE_PROPO"):
        return replace(check, kind=CheckKind.UNIQUE)
    kinds = {"NOT_NULL": CheckKind.NOT_NULL, "IN": CheckKind.ACCEPTED_VALUES}
    return replace(check, kind=kinds.get(operator, CheckKind.OTHER))


def _model_in(jinja: str) -> str:
    """The last name in `ref('package', 'model')` or `source('source', 'table')`."""
    return next(reversed(_QUOTED.findall(jinja)), "")


def counts_whole_table(urn: Urn, partition: str) -> bool:
    """BigQuery's connector profiles one partition, but gives the whole table's rows and size."""
    return partition.startswith(WHOLE_TABLE) or platform_of(urn) == "bigquery"


def table_profile(
    at: datetime, rows: int | None, size: int | None, columns: Iterable[ColumnProfile]
) -> Profile:
    """-1 is PostgreSQL's "never analysed", and BigQuery counts 0 rows in an external table."""
    columns = tuple(columns)
    if rows == 0 and any(column.distinct for column in columns):
        return Profile(at, None, size or None, columns)
    return Profile(at, None if rows is None or rows < 0 else rows, size, columns)


def column_profile(
    path: str,
    nulls: int | None,
    distinct: int | None,
    low: str | None,
    high: str | None,
    mean: str | None,
    deviation: str | None,
) -> ColumnProfile:
    return ColumnProfile(
        column_name(path), nulls, distinct, low or "", high or "", number(mean), number(deviation)
    )


def number(text: str | None) -> float | None:
    with suppress(ValueError):
        if math.isfinite(value := float(text or "")):
            return value
    return None


def schema_changes(
    versions: Sequence[tuple[datetime | None, Mapping[str, str]]],
) -> Iterator[SchemaChange]:
    """From each version's types by column, newest first. Spelling alone is no change."""
    for (at, new), (_, old) in pairwise(versions):
        if not (at and new and old):
            continue
        was, now = ({name.casefold(): name for name in types} for types in (old, new))
        for key in sorted(was.keys() | now.keys()):
            before = old[was[key]] if key in was else None
            after = new[now[key]] if key in now else None
            if before is None or after is None or _is_retyped(before, after):
                yield SchemaChange(at, now.get(key) or was[key], before, after)


def _is_retyped(before: str, after: str) -> bool:
    spellings = {"".join(text.casefold().split()) for text in (before, after)}
    return len(spellings) == 2 and "" not in spellings


def sql_changes(versions: Sequence[tuple[datetime | None, str, str]]) -> Iterator[SqlChange]:
    """From each version's SQL as written and as compiled, newest first."""
    for (at, written, compiled), (_, was_written, was_compiled) in pairwise(versions):
        both = (was_compiled, compiled) if was_compiled and compiled else ("", "")
        if at and written and was_written and (written != was_written or both[0] != both[1]):
            yield SqlChange(at, was_written, written, *both)
