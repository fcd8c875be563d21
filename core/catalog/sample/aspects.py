"""The shapes that several of DataHub's aspects share."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

Json = dict[str, Any]
STAMP = {"time": 0, "actor": "urn:li:corpuser:datahub"}
_TYPES = {
    "bigint": "Number",
    "decimal": "Number",
    "varchar": "String",
    "boolean": "Boolean",
    "timestamp": "Time",
    "date": "Date",
}


def proposals(urn: str, **aspects: Json | None) -> Iterator[Json]:
    """One record for each aspect that has a value."""
    for name, value in aspects.items():
        if value:
            yield {
                "entityType": urn.split(":")[2],
                "entityUrn": urn,
                "changeType": "UPSERT",
                "aspectName": name,
                "aspect": {"json": value},
            }


def named(kind: str, name: str) -> str:
    return f"urn:li:{kind}:{slug(name)}"


def slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower())


def dataset_urn(platform: str, name: str) -> str:
    return f"urn:li:dataset:(urn:li:dataPlatform:{platform},{name},PROD)"


def field_urn(dataset: str, column: str) -> str:
    return f"urn:li:schemaField:({dataset},{column})"


def field_type(native: str) -> Json:
    return {"type": {f"com.linkedin.schema.{_TYPES[native]}Type": {}}}


def column_edge(sources: Iterable[str], target: str) -> Json:
    return {
        "upstreamType": "FIELD_SET",
        "upstreams": list(sources),
        "downstreamType": "FIELD",
        "downstreams": [target],
        "confidenceScore": 1.0,
    }


def copied_columns(source: str, target: str, columns: Iterable[str]) -> list[Json]:
    return [column_edge([field_urn(source, name)], field_urn(target, name)) for name in columns]


def lineage(upstreams: Iterable[str], kind: str, edges: list[Json]) -> Json:
    return {
        "upstreams": [{"auditStamp": STAMP, "dataset": urn, "type": kind} for urn in upstreams],
        "fineGrainedLineages": edges,
    }
