"""Reads columns and their lineage."""

from collections.abc import Callable

from core.catalog.stored.facts import Facts
from core.catalog.stored.shapes import Aspects, Field
from core.domain.entities import Column, ColumnEdge, ColumnRef, ForeignKey, Ref
from core.domain.urns import Urn, column_name, id_of, key_of, platform_of

_UNEDITED = Field("")


def documentation(held: Aspects) -> str:
    return next((d.documentation for d in held.documentation.documentations if d.documentation), "")


def read_columns(urn: Urn, facts: Facts, ref: Callable[[Urn], Ref]) -> tuple[Column, ...]:
    held = facts.aspects[urn]
    # A column can be an entity of its own, which holds documentation propagated along lineage.
    documented = facts.documented_columns.get(urn, ())
    propagated = {id_of(field): documentation(facts.aspects[field]) for field in documented}
    edited = held.editable_schema_metadata.editable_schema_field_info
    # An edit outlives a later ingestion that spells its column's path differently.
    edits = {column_name(field.field_path).casefold(): field for field in edited}
    edits |= {field.field_path: field for field in edited}
    # dbt's connector writes false when it does not know.
    not_nullable = None if platform_of(urn) == "dbt" else False
    columns = []
    for field in held.schema_metadata.fields:
        path = field.field_path
        edit = edits.get(path) or edits.get(column_name(path).casefold(), _UNEDITED)
        tags = field.global_tags.tags + edit.global_tags.tags
        terms = field.glossary_terms.terms + edit.glossary_terms.terms
        columns.append(
            Column(
                path,
                field.native_data_type,
                field.description or propagated.get(path, ""),
                edit.description,
                field.nullable or not_nullable,
                field.is_part_of_key or path in held.schema_metadata.primary_keys,
                tuple(dict.fromkeys(ref(tag.tag) for tag in tags)) if tags else (),
                tuple(dict.fromkeys(ref(term.urn) for term in terms)) if terms else (),
                _ingested_labels(field) if tags or terms else (),
            )
        )
    return tuple(columns)


def _ingested_labels(field: Field) -> tuple[Urn, ...]:
    tags, terms = field.global_tags.tags, field.glossary_terms.terms
    return (*(tag.tag for tag in tags), *(term.urn for term in terms))


def foreign_keys(held: Aspects) -> tuple[ForeignKey, ...]:
    def names(fields: tuple[Urn, ...]) -> tuple[str, ...]:
        return tuple(found[1] for found in map(_column_ref, fields) if found)

    return tuple(
        ForeignKey(names(key.source_fields), key.foreign_dataset, names(key.foreign_fields))
        for key in held.schema_metadata.foreign_keys
        if key.foreign_dataset
    )


def column_edges(urn: Urn, held: Aspects) -> tuple[ColumnEdge, ...]:
    lineages = (
        held.upstream_lineage.fine_grained_lineages
        + held.data_job_input_output.fine_grained_lineages
    )
    edges = {
        (upstream, downstream)
        for lineage in lineages
        for upstream in map(_column_ref, lineage.upstreams)
        for downstream in map(_column_ref, lineage.downstreams)
    }
    for field in held.input_fields.fields:
        if source := _column_ref(field.schema_field_urn):
            name = column_name(field.schema_field.field_path) if field.schema_field else source[1]
            edges.add((source, (urn, name)))
    whole = sorted((up, down) for up, down in edges if up and down and up != down)
    return tuple(ColumnEdge(ColumnRef(*up), ColumnRef(*down)) for up, down in whole)


def _column_ref(urn: Urn) -> tuple[Urn, str] | None:
    # Commas in a path are escaped, so the last one ends the dataset's URN.
    dataset, _, path = urn.removeprefix("urn:li:schemaField:(").rpartition(",")
    if not urn.startswith("urn:li:schemaField:(") or not dataset:
        return None
    if "%" in path or not dataset.endswith(")"):
        dataset, path = key_of(urn)[0], f"{id_of(urn)})"
    return dataset, column_name(path[:-1])
