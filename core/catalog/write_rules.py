"""What both backends check before a write, and the aspects that both create."""

from collections.abc import Iterable
from typing import Any

from core.catalog.protocol import CatalogRefusal, WriteConflict
from core.domain.entities import Entity
from core.domain.urns import Kind, is_urn, kind_of
from core.domain.writes import RaiseIncident, SaveDocument, SetDescription, SetNumber, Write

CREATES: dict[type, Kind] = {SaveDocument: Kind.DOCUMENT, RaiseIncident: Kind.INCIDENT}
DESCRIBED_IN = {
    Kind.DATASET: "editableDatasetProperties",
    Kind.DASHBOARD: "editableDashboardProperties",
    Kind.CHART: "editableChartProperties",
    Kind.JOB: "editableDataJobProperties",
    Kind.FLOW: "editableDataFlowProperties",
    Kind.CONTAINER: "editableContainerProperties",
    Kind.ML_MODEL: "editableMlModelProperties",
    Kind.GROUP: "corpGroupEditableInfo",
    Kind.TERM: "glossaryTermInfo",
    Kind.TAG: "tagProperties",
    Kind.DOMAIN: "domainProperties",
    Kind.DATA_PRODUCT: "dataProductProperties",
}


def check_urn(write: Write) -> None:
    if not is_urn(write.urn) or CREATES.get(type(write)) not in (None, kind_of(write.urn)):
        raise CatalogRefusal(f"{write.urn} is not a URN that this change can be written to.")


def replaced_description(write: SetDescription, entity: Entity) -> str | None:
    """The editable text that the write would replace. Raises unless it may replace it."""
    current = entity.edited_description
    if write.column:
        if not (column := next((c for c in entity.columns if c.path == write.column), None)):
            raise CatalogRefusal(f"{entity.name} has no column {write.column}. Check its name.")
        current = column.edited_description
    elif entity.kind not in DESCRIBED_IN:
        raise CatalogRefusal(f"{entity.name} has no description that can be edited.")
    if (current or "") not in (write.expected, write.text):
        raise conflict(entity)
    return current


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
    }
