"""Turns an approved write into changes of aspects, as DataHub's mutations would."""

import math
from collections.abc import Iterator
from typing import Any, assert_never

from core.catalog.embedded.patches import patched
from core.catalog.embedded.reading import ONE_TEXT, Reader
from core.catalog.embedded.records import EDIT_ASPECTS, INFO_ASPECTS, Change, Json
from core.catalog.embedded.store import Store
from core.catalog.protocol import CatalogRefusal, WriteConflict
from core.domain.entities import Part
from core.domain.urns import Kind, id_of, is_urn, kind_of
from core.domain.writes import (
    RaiseIncident,
    SaveDocument,
    SetDescription,
    SetIncidentState,
    SetLink,
    SetNumber,
    SetTag,
    Write,
)

_ACTOR = "urn:li:corpuser:mycelium"


def check_write(store: Store, write: Write) -> None:
    """Raises what DataHub would."""
    created = {SaveDocument: Kind.DOCUMENT, RaiseIncident: Kind.INCIDENT}.get(type(write))
    if not is_urn(write.urn) or created not in (None, kind_of(write.urn)):
        raise CatalogRefusal(f"{write.urn} is not a URN that this change can be written to.")
    if not created and not store.exists(write.urn):
        raise CatalogRefusal(f"{write.urn} is not in the catalogue. Check that it still exists.")
    if isinstance(write, SetTag) and not (is_urn(write.tag) and kind_of(write.tag) is Kind.TAG):
        raise CatalogRefusal(f"{write.tag} is not a tag's URN, such as urn:li:tag:pii.")
    if isinstance(write, SetNumber) and not math.isfinite(write.value or 0):
        raise CatalogRefusal(f"{write.label} must be a finite number.")
    if not isinstance(write, SetDescription):
        return
    entity = Reader(store, [Part.SCHEMA], 0).entities([write.urn])[write.urn]
    current = entity.edited_description
    if write.column:
        column = next((column for column in entity.columns if column.path == write.column), None)
        if not column:
            raise CatalogRefusal(f"{entity.name} has no column {write.column}. Check its name.")
        current = column.edited_description
    elif entity.kind not in ONE_TEXT and entity.kind not in EDIT_ASPECTS:
        raise CatalogRefusal(f"{entity.name} has no description that can be edited.")
    if (current or "") not in (write.expected, write.text):
        raise WriteConflict(
            f"Someone else changed the description of {entity.name}. Propose it again."
        )


def belongs(store: Store, write: Write) -> bool:
    """Whether an earlier write is about something that this import holds."""
    if isinstance(write, SaveDocument):
        return not write.related or any(map(store.exists, (write.urn, *write.related)))
    return store.exists(write.asset if isinstance(write, RaiseIncident) else write.urn)


def changes_for(store: Store, write: Write, now: int) -> Iterator[Change]:
    urn, stamp = write.urn, {"time": now, "actor": _ACTOR}

    def put(aspect: str, path: list[str], value: Any) -> Change:
        pointer = "".join(f"/{part.replace('~', '~0').replace('/', '~1')}" for part in path)
        step = {"op": "remove" if value is None else "add", "path": pointer, "value": value}
        return Change(urn, aspect, patched(store.raw(urn, aspect), [step]))

    match write:
        case SetDescription(column=""):
            kind = kind_of(urn)
            aspect = INFO_ASPECTS[kind] if kind in ONE_TEXT else EDIT_ASPECTS[kind]
            yield put(aspect, ["definition" if kind is Kind.TERM else "description"], write.text)
        case SetDescription():
            path = ["editableSchemaFieldInfo", write.column, "description"]
            yield put("editableSchemaMetadata", path, write.text)
        case SaveDocument():
            yield Change(
                urn, "documentInfo", _document(write, store.raw(urn, "documentInfo"), stamp)
            )
        case SetLink():
            links = store.raw(urn, "institutionalMemory").get("elements", [])
            same = (write.url, write.label)
            links = [link for link in links if (link.get("url"), link.get("description")) != same]
            link = {"url": write.url, "description": write.label, "createStamp": stamp}
            yield Change(urn, "institutionalMemory", {"elements": links + [link] * write.present})
        case SetTag():
            if write.present:
                yield Change(write.tag, "tagProperties", {"name": id_of(write.tag)}, "CREATE")
            yield put(
                "globalTags", ["tags", write.tag], {"tag": write.tag} if write.present else None
            )
        case SetNumber():
            defined, assignment = f"urn:li:structuredProperty:{write.name}", None
            if write.value is not None:
                assignment = {"propertyUrn": defined, "values": [{"double": float(write.value)}]}
                yield Change(defined, "propertyDefinition", _definition(write), "CREATE")
            yield put("structuredProperties", ["properties", defined], assignment)
        case RaiseIncident():
            yield Change(urn, "incidentInfo", _incident(write, stamp), "CREATE")
        case SetIncidentState():
            state = "ACTIVE" if write.active else "RESOLVED"
            status = {"state": state, "message": write.message, "lastUpdated": stamp}
            yield put("incidentInfo", ["status"], status)
        case _:
            assert_never(write)


def _document(write: SaveDocument, current: Json, stamp: Json) -> Json:
    return (
        {"source": {"sourceType": "NATIVE"}, "created": stamp}
        | current
        | {
            "title": write.title,
            "contents": {"text": write.text},
            "status": {"state": "PUBLISHED" if write.published else "UNPUBLISHED"},
            "relatedAssets": [{"asset": asset} for asset in write.related],
            "lastModified": stamp,
        }
    )


def _definition(write: SetNumber) -> Json:
    return {
        "qualifiedName": write.name,
        "displayName": write.label,
        "valueType": "urn:li:dataType:datahub.number",
        "cardinality": "SINGLE",
        "entityTypes": [f"urn:li:entityType:datahub.{kind_of(write.urn)}"],
    }


def _incident(write: RaiseIncident, stamp: Json) -> Json:
    return {
        "type": "OPERATIONAL",
        "title": write.title,
        "description": write.description,
        "entities": [write.asset],
        "status": {"state": "ACTIVE", "lastUpdated": stamp},
        "source": {"type": "MANUAL"},
        "created": stamp,
    }
