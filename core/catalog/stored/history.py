"""Changes to schemas and SQL, from their earlier versions."""

from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile
from typing import Any

from core.catalog.stored.facts import Facts, Versions
from core.catalog.stored.shapes import Definition, Schema
from core.catalog.stored.slots import SCHEMA, SQL
from core.domain.clock import moment
from core.domain.entities import HISTORY_KEPT, SchemaChange, SqlChange
from core.domain.urns import Urn, column_name, platform_of


def with_history(urns: Iterable[Urn], aspect: str, facts: Facts) -> list[Urn]:
    """dbt restates a source's schema every night, and only its table's is ever compared."""

    def is_outranked(urn: Urn) -> bool:
        twins = (facts.aspects[twin] for twin in facts.twins(urn) if twin in facts.aspects)
        has_table = any(t.schema_metadata.fields and not t.status.removed for t in twins)
        return has_table and platform_of(urn) == "dbt"

    return [urn for urn in urns if aspect == SQL or not is_outranked(urn)]


def is_recent(at: int, now: int) -> bool:
    return now - at <= HISTORY_KEPT.total_seconds() * 1000


def recent(versions: Versions, now: int) -> Versions:
    """Those made within `HISTORY_KEPT`, and the one before them to compare with."""
    count = len(list(takewhile(lambda version: is_recent(version[0], now), versions)))
    return versions[: count + 1]


def read_history(urn: Urn, facts: Facts) -> dict[str, Any]:
    return {
        "schema_changes": tuple(_schema_changes(facts.versions[SCHEMA].get(urn, []))),
        "sql_changes": tuple(_sql_changes(facts.versions[SQL].get(urn, []))),
    }


def _schema_changes(versions: list[tuple[int, Schema]]) -> Iterator[SchemaChange]:
    """Letter case and spacing are ignored."""
    typed = [
        (moment(at), {column_name(f.field_path): f.native_data_type for f in schema.fields})
        for at, schema in versions
    ]
    for (at, new), (_, old) in pairwise(typed):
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


def _sql_changes(versions: list[tuple[int, Definition]]) -> Iterator[SqlChange]:
    texts = [(moment(at), each.view_logic, each.formatted_view_logic) for at, each in versions]
    for (at, written, compiled), (_, was_written, was_compiled) in pairwise(texts):
        both = (was_compiled, compiled) if was_compiled and compiled else ("", "")
        if at and written and was_written and (written != was_written or both[0] != both[1]):
            yield SqlChange(at, was_written, written, *both)
