"""Earlier versions of schemas and SQL, which the store keeps whenever an import changes one."""

from collections.abc import Collection
from datetime import datetime
from itertools import takewhile
from typing import TypeVar

from core.catalog import connectors
from core.catalog.embedded.store import Store
from core.catalog.stored.shapes import Definition, Schema
from core.domain.clock import moment
from core.domain.entities import HISTORY_KEPT, VERSIONS_KEPT, SchemaChange, SqlChange
from core.domain.urns import Urn, column_name

T = TypeVar("T")


def read_schema_changes(
    store: Store, urns: Collection[Urn], now: int
) -> dict[Urn, tuple[SchemaChange, ...]]:
    def types(schema: Schema) -> dict[str, str]:
        return {column_name(field.field_path): field.native_data_type for field in schema.fields}

    return {
        urn: tuple(connectors.schema_changes([(at, types(each)) for at, each in versions]))
        for urn, versions in _recent(store, urns, "schemaMetadata", Schema, now).items()
    }


def read_sql_changes(
    store: Store, urns: Collection[Urn], now: int
) -> dict[Urn, tuple[SqlChange, ...]]:
    return {
        urn: tuple(
            connectors.sql_changes(
                [(at, each.view_logic, each.formatted_view_logic) for at, each in versions]
            )
        )
        for urn, versions in _recent(store, urns, "viewProperties", Definition, now).items()
    }


def _recent(
    store: Store, urns: Collection[Urn], aspect: str, shape: type[T], now: int
) -> dict[Urn, list[tuple[datetime | None, T]]]:
    """The versions made within `HISTORY_KEPT`, and the one before them to compare with."""
    oldest = now - HISTORY_KEPT.total_seconds() * 1000
    recent = {}
    for urn, versions in store.versions(urns, aspect, shape, VERSIONS_KEPT).items():
        count = len(list(takewhile(lambda version: version[0] >= oldest, versions)))
        recent[urn] = [(moment(at), value) for at, value in versions[: count + 1]]
    return recent
