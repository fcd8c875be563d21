"""What both backends check before a write, and the aspects that both create."""

from collections.abc import Iterable
from typing import Any

from core.catalog.protocol import CatalogRefusal, WriteConflict
from core.catalog.stored.entities import ONE_TEXT
from core.catalog.stored.slots import EDIT_ASPECTS, INFO_ASPECTS
from core.domain.entities import Column, Entity
from core.domain.urns import Kind, Urn, id_of, is_urn, kind_of
from core.domain.writes import (
    RaiseIncident,
    SaveDocument,
    SetDescription,
    SetDomain,
    SetNumber,
    SetOwner,
    SetTag,
    SetTerm,
    Write,
)

CREATES: dict[type, Kind] = {SaveDocument: Kind.DOCUMENT, RaiseIncident: Kind.INCIDENT}
_PRIORITIES = ("critical", "high", "medium", "low")  # stored by their place here
DESCRIBED_IN = {kind: INFO_ASPECTS[kind] for kind in ONE_TEXT} | {
    Kind(kind): aspect for kind, aspect in EDIT_ASPECTS.items() if kind != Kind.USER
}


def check_urn(write: Write) -> None:
    if not is_urn(write.urn) or CREATES.get(type(write)) not in (None, kind_of(write.urn)):
        raise CatalogRefusal(f"{write.urn} is not a URN that this change can be written to.")


def replaced_description(write: SetDescription, entity: Entity) -> str | None:
    """The editable text that the write would replace. Raises unless it may replace it."""
    current = entity.edited_description
    if write.column:
        current = _column(entity, write.column).edited_description
    elif entity.kind not in DESCRIBED_IN:
        raise CatalogRefusal(f"{entity.name} has no description that can be edited.")
    if (current or "") not in (write.expected, write.text):
        raise conflict(entity)
    return current


def is_labelled(write: SetTag | SetTerm, entity: Entity) -> bool:
    """Whether the asset or the column has it now. Raises if it cannot be taken off."""
    label, holder = label_of(write), _column(entity, write.column) if write.column else entity
    if isinstance(holder, Column) and not write.present and label in holder.ingested_labels:
        raise CatalogRefusal(f"{holder.name} was ingested with {id_of(label)}. Remove it there.")
    return any(held.urn == label for held in holder.labels)


def label_of(write: SetTag | SetTerm) -> Urn:
    return write.tag if isinstance(write, SetTag) else write.term


def referent(write: Write) -> Urn:
    """The term, owner or domain that must exist for it."""
    match write:
        case SetTerm(term=urn, present=True) | SetOwner(owner=urn, roles=[_, *_]):
            return urn
        case SetDomain(domain=urn):
            return urn
    return ""


def absent(urn: Urn) -> CatalogRefusal:
    return CatalogRefusal(f"{urn} is not in the catalogue. Check that it still exists.")


def legacy_role(role: Urn) -> str:
    """An ownership type in DataHub's older enum, which every owner has as well."""
    return id_of(role).removeprefix("__system__").upper() if "__system__" in role else "CUSTOM"


def _column(entity: Entity, path: str) -> Column:
    if not (column := next((c for c in entity.columns if c.path == path), None)):
        raise CatalogRefusal(f"{entity.name} has no column {path}. Check its name.")
    return column


def conflict(entity: Entity) -> WriteConflict:
    return WriteConflict(
        f"Someone else changed the description of {entity.name}. Propose it again."
    )


def number_definition(write: SetNumber, kinds: Iterable[Kind]) -> dict[str, Any]:
    return {
        "qualifiedName": write.name,
        "displayName": write.label,
        "valueType": "urn:li:dataType:datahub.number",
        "cardinality": "SINGLE",
        "entityTypes": [f"urn:li:entityType:datahub.{kind}" for kind in kinds],
    }


def incident_info(write: RaiseIncident, stamp: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "OPERATIONAL",
        "title": write.title,
        "description": write.description,
        "entities": [write.asset],
        "status": {"state": "ACTIVE", "lastUpdated": stamp},
        "source": {"type": "MANUAL"},
        "created": stamp,
    } | ({"priority": _PRIORITIES.index(write.priority)} if write.priority else {})
