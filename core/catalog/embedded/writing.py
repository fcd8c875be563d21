"""Turns an approved write into changes of aspects, as DataHub's mutations would."""

import math
from collections.abc import Iterator
from typing import Any, assert_never

from core.catalog import write_rules
from core.catalog.embedded.patches import patched
from core.catalog.embedded.reading import Reader
from core.catalog.embedded.records import Change, Json
from core.catalog.embedded.store import Store
from core.catalog.protocol import CatalogRefusal
from core.domain.entities import Part
from core.domain.urns import Kind, id_of, is_urn, kind_of, ownership_type
from core.domain.writes import (
    RaiseIncident,
    SaveDocument,
    SetDeprecation,
    SetDescription,
    SetDomain,
    SetIncidentState,
    SetLink,
    SetNumber,
    SetOwner,
    SetTag,
    SetTerm,
    Write,
)

_ACTOR = "urn:li:corpuser:mycelium"


def check_write(store: Store, write: Write) -> None:
    """Refuses the writes that a live DataHub would refuse."""
    write_rules.check_urn(write)
    if type(write) not in write_rules.CREATES and not store.exists(write.urn):
        raise write_rules.absent(write.urn)
    if (referent := write_rules.referent(write)) and not store.exists(referent):
        raise write_rules.absent(referent)
    if isinstance(write, SetTag) and not (is_urn(write.tag) and kind_of(write.tag) is Kind.TAG):
        raise CatalogRefusal(f"{write.tag} is not a tag's URN, such as urn:li:tag:pii.")
    if isinstance(write, SetNumber) and not math.isfinite(write.value or 0):
        raise CatalogRefusal(f"{write.label} must be a finite number.")
    if isinstance(write, SetDescription | SetTag | SetTerm):
        entity = Reader(store, [Part.SCHEMA], 0).entities([write.urn])[write.urn]
        if isinstance(write, SetDescription):
            write_rules.replaced_description(write, entity)
        else:
            write_rules.is_labelled(write, entity)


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

    def label(column: str, aspect: str, path: list[str], value: Json | None) -> Change:
        inside = ["editableSchemaFieldInfo", column, aspect, *path]
        return put("editableSchemaMetadata", inside, value) if column else put(aspect, path, value)

    match write:
        case SetDescription(column=""):
            kind = kind_of(urn)
            aspect = write_rules.DESCRIBED_IN[kind]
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
            if write.present:
                links.append({"url": write.url, "description": write.label, "createStamp": stamp})
            yield Change(urn, "institutionalMemory", {"elements": links})
        case SetTag():
            if write.present:
                yield Change(write.tag, "tagProperties", {"name": id_of(write.tag)}, "CREATE")
            tag = {"tag": write.tag} if write.present else None
            yield label(write.column, "globalTags", ["tags", write.tag], tag)
        case SetTerm():
            term = {"urn": write.term} if write.present else None
            yield label(write.column, "glossaryTerms", ["terms", write.term], term)
        case SetOwner():
            owners = _owners(write, store.raw(urn, "ownership").get("owners", []))
            yield Change(urn, "ownership", {"owners": owners, "lastModified": stamp})
        case SetDomain():
            yield Change(urn, "domains", {"domains": [write.domain] if write.domain else []})
        case SetDeprecation():
            extras = {"replacement": write.successor, "decommissionTime": write.decommission}
            fields = {"deprecated": write.deprecated, "note": write.note, "actor": _ACTOR}
            yield Change(urn, "deprecation", fields | {k: v for k, v in extras.items() if v})
        case SetNumber():
            defined, assignment = f"urn:li:structuredProperty:{write.name}", None
            if write.value is not None:
                assignment = {"propertyUrn": defined, "values": [{"double": float(write.value)}]}
                definition = write_rules.number_definition(write, [kind_of(urn)])
                yield Change(defined, "propertyDefinition", definition, "CREATE")
            yield put("structuredProperties", ["properties", defined], assignment)
        case RaiseIncident():
            yield Change(urn, "incidentInfo", write_rules.incident_info(write, stamp), "CREATE")
        case SetIncidentState():
            state = "ACTIVE" if write.active else "RESOLVED"
            status = {"state": state, "message": write.message, "lastUpdated": stamp}
            yield put("incidentInfo", ["status"], status)
        case _:
            assert_never(write)


def _owners(write: SetOwner, current: list[Json]) -> list[Json]:
    def role(entry: Json) -> str:
        return entry.get("typeUrn") or ownership_type(entry.get("type") or "NONE")

    kept = [e for e in current if e.get("owner") != write.owner or role(e) in write.roles]
    held = [role(entry) for entry in kept if entry.get("owner") == write.owner]
    return kept + [
        {"owner": write.owner, "type": write_rules.legacy_role(each), "typeUrn": each}
        for each in write.roles
        if each not in held
    ]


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
