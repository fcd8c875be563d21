"""How both backends interpret the values that connectors write, quirks included."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from typing import Any

from core.domain.entities import (
    ColumnProfile,
    DbtNode,
    Entity,
    Owner,
    Profile,
    Property,
    SchemaChange,
    SqlChange,
)
from core.domain.urns import Kind, Urn, column_name, id_of, is_urn, platform_of

WHOLE_TABLE = ("FULL_TABLE_SNAPSHOT", "SAMPLE")
# These have one description, where other kinds have an ingested and an edited one.
ONE_TEXT = frozenset({Kind.TERM, Kind.TAG, Kind.DOMAIN, Kind.DATA_PRODUCT})


def dbt_node(properties: Mapping[str, str]) -> DbtNode | None:
    node = DbtNode(properties.get("dbt_unique_id", ""), properties.get("materialization", ""))
    return node if node.id or node.materialization else None


def not_nullable(urn: Urn) -> bool | None:
    """What `nullable: false` means. dbt's connector writes it when it does not know."""
    return None if platform_of(urn) == "dbt" else False


def missing(urn: Urn) -> Entity:
    return Entity(urn, id_of(urn) if is_urn(urn) else urn, exists=False)


def texts(values: dict[str, Any]) -> dict[str, str]:
    """A map of strings, in which home-made emitters also put numbers and nulls."""
    return {key: "" if value is None else str(value) for key, value in values.items()}


def owner_role(type_urn: Urn, type_name: str, legacy_type: str) -> str:
    """The name of the ownership type, else its id or the older enum's value in title case."""
    stated = id_of(type_urn).removeprefix("__system__") or legacy_type
    return type_name or ("" if stated.upper() == "NONE" else stated.replace("_", " ").title())


def structured_property(
    urn: Urn, name: str, label: str, values: Iterable[str | float], owner: Callable[[Urn], Owner]
) -> Property:
    """`owner` looks up a value that is the URN of a person or a group."""
    name, people = name or urn.split(":", 3)[-1], ("urn:li:corpuser:", "urn:li:corpGroup:")
    read = (owner(v) if isinstance(v, str) and v.startswith(people) else v for v in values)
    return Property(name, label or name, tuple(read))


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
    path: str, nulls: int | None, distinct: int | None, *figures: str | float | None
) -> ColumnProfile:
    """`figures` are the minimum, the maximum, the mean and the standard deviation."""
    low, high, mean, deviation = ("" if figure is None else str(figure) for figure in figures)
    return ColumnProfile(
        column_name(path), nulls, distinct, low, high, number(mean), number(deviation)
    )


def number(text: str | None) -> float | None:
    with suppress(ValueError):
        if math.isfinite(value := float(text or "")):
            return value
    return None


def schema_changes(
    versions: Sequence[tuple[datetime | None, Mapping[str, str]]],
) -> Iterator[SchemaChange]:
    """Takes each version's types by column, newest first. Letter case and spacing are ignored."""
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
    """Takes each version's SQL as written and as compiled, newest first."""
    for (at, written, compiled), (_, was_written, was_compiled) in pairwise(versions):
        both = (was_compiled, compiled) if was_compiled and compiled else ("", "")
        if at and written and was_written and (written != was_written or both[0] != both[1]):
            yield SqlChange(at, was_written, written, *both)
