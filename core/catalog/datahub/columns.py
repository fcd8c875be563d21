"""Columns and their lineage."""

from urllib.parse import unquote

from core.catalog import connectors
from core.catalog.datahub.client import Json
from core.catalog.datahub.nodes import items, tags, terms, text
from core.domain.entities import Column, ColumnEdge, ColumnRef, ForeignKey
from core.domain.urns import column_name, key_of

_FIELD_URN = "urn:li:schemaField:("


def read_columns(node: Json) -> tuple[Column, ...]:
    edited = items(node, "editableSchemaMetadata", "editableSchemaFieldInfo")
    # An edit outlives a later ingestion that spells its column's path differently.
    edits = {column_name(edit["fieldPath"]).casefold(): edit for edit in edited}
    edits |= {edit["fieldPath"]: edit for edit in edited}
    keys = items(node, "schemaMetadata", "primaryKeys")
    columns = []
    for field in items(node, "schemaMetadata", "fields"):
        path = field["fieldPath"]
        edit = edits.get(path) or edits.get(column_name(path).casefold(), {})
        propagated = items(field, "schemaFieldEntity", "documentation", "documentations")
        texts = [field["description"], *(each["documentation"] for each in propagated)]
        columns.append(
            Column(
                path,
                text(field, "nativeDataType"),
                next(filter(None, texts), ""),
                edit.get("description"),
                field["nullable"] or connectors.not_nullable(node["urn"]),
                bool(field["isPartOfKey"]) or path in keys,
                tuple(dict.fromkeys(tags(field) + tags(edit))),
                tuple(dict.fromkeys(terms(field) + terms(edit))),
            )
        )
    return tuple(columns)


def read_foreign_keys(node: Json) -> tuple[ForeignKey, ...]:
    def names(key: Json, side: str) -> tuple[str, ...]:
        return tuple(column_name(unquote(field["fieldPath"])) for field in items(key, side))

    return tuple(
        ForeignKey(names(key, "sourceFields"), parent, names(key, "foreignFields"))
        for key in items(node, "schemaMetadata", "foreignKeys")
        if (parent := text(key, "foreignDataset", "urn"))
    )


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


def _column(urn: str, path: str) -> ColumnRef:
    return ColumnRef(urn, column_name(unquote(path)))
