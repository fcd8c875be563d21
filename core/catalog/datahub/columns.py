"""Columns, their lineage and their history."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from core.catalog.datahub.client import Json
from core.catalog.datahub.nodes import items, tags, terms, text
from core.catalog.models import Column, ColumnEdge, ColumnRef, SchemaChange
from core.catalog.urns import column_name, id_of, key_of
from core.clock import moment

_FIELD_URN = "urn:li:schemaField:("
_RENAME = re.compile(r"renaming of the field '(.+) to (.+)'")


def read_columns(node: Json) -> tuple[Column, ...]:
    edited = items(node, "editableSchemaMetadata", "editableSchemaFieldInfo")
    # The UI also applies an edit that was stored under the short form of a path.
    edits = {column_name(edit["fieldPath"]): edit for edit in edited}
    edits |= {edit["fieldPath"]: edit for edit in edited}
    keys = items(node, "schemaMetadata", "primaryKeys")
    columns = []
    for field in items(node, "schemaMetadata", "fields"):
        path = field["fieldPath"]
        edit = edits.get(path) or edits.get(column_name(path), {})
        propagated = items(field, "schemaFieldEntity", "documentation", "documentations")
        texts = [field["description"], *(each["documentation"] for each in propagated)]
        columns.append(
            Column(
                path,
                text(field, "nativeDataType"),
                next(filter(None, texts), ""),
                edit.get("description"),
                field["nullable"],
                bool(field["isPartOfKey"]) or path in keys,
                tuple(dict.fromkeys(tags(field) + tags(edit))),
                tuple(dict.fromkeys(terms(field) + terms(edit))),
            )
        )
    return tuple(columns)


def read_edges(node: Json) -> tuple[ColumnEdge, ...]:
    edges = {
        ColumnEdge(_column(up["urn"], up["path"]), _column(down["urn"], down["path"]))
        for lineage in items(node.get("inputOutput") or node, "fineGrainedLineages")
        for up in items(lineage, "upstreams")
        for down in items(lineage, "downstreams")
    }
    for field in items(node, "inputFields", "fields"):
        if (urn := text(field, "schemaFieldUrn")).startswith(_FIELD_URN):
            source = _column(key_of(urn)[0], key_of(urn)[-1])
            name = column_name(text(field, "schemaField", "fieldPath")) or source.name
            edges.add(ColumnEdge(source, ColumnRef(node["urn"], name)))
    return tuple(sorted(edge for edge in edges if edge.upstream != edge.downstream))


def read_history(timeline: Json) -> tuple[SchemaChange, ...]:
    """Newest first. The oldest version that DataHub still holds lists every column as added."""
    versions = sorted(
        items(timeline, "changeTransactions"), key=lambda v: int(v["timestampMillis"])
    )
    return tuple(
        SchemaChange(when, name, change)
        for version in reversed(versions[1:])
        if (when := moment(version["timestampMillis"]))
        for name, change in sorted(set(_changes(version)))
    )


def _changes(version: Json) -> Iterator[tuple[str, str]]:
    for event in items(version, "changes"):
        if event["category"] != "TECHNICAL_SCHEMA" or _FIELD_URN not in text(event, "modifier"):
            continue
        # DataHub guesses at renames: any dropped and added columns of one type make one.
        if renamed := _RENAME.search(text(event, "description")):
            yield renamed[1], "REMOVE"
            yield renamed[2], "ADD"
        else:
            yield column_name(id_of(event["modifier"])), event["operation"]


def _column(urn: str, path: str) -> ColumnRef:
    return ColumnRef(urn, column_name(unquote(path)))
