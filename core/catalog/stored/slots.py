"""Which aspect fills which slot of `Aspects`, and which slots each part of a read needs."""

from collections.abc import Collection

import msgspec

from core.catalog.stored.shapes import Aspects
from core.domain.entities import Part

# By entity type, the aspect that names and describes it, and the one that people edit.
INFO_ASPECTS = {
    "dataset": "datasetProperties",
    "dashboard": "dashboardInfo",
    "chart": "chartInfo",
    "dataJob": "dataJobInfo",
    "dataFlow": "dataFlowInfo",
    "container": "containerProperties",
    "domain": "domainProperties",
    "dataProduct": "dataProductProperties",
    "glossaryTerm": "glossaryTermInfo",
    "glossaryNode": "glossaryNodeInfo",
    "tag": "tagProperties",
    "corpuser": "corpUserInfo",
    "corpGroup": "corpGroupInfo",
    "document": "documentInfo",
    "incident": "incidentInfo",
    "mlModel": "mlModelProperties",
    "mlFeature": "mlFeatureProperties",
    "mlPrimaryKey": "mlPrimaryKeyProperties",
    "query": "queryProperties",
    "test": "testInfo",
    "structuredProperty": "propertyDefinition",
    "ownershipType": "ownershipTypeInfo",
    "dataProcessInstance": "dataProcessInstanceProperties",
}
EDIT_ASPECTS = {
    "dataset": "editableDatasetProperties",
    "dashboard": "editableDashboardProperties",
    "chart": "editableChartProperties",
    "dataJob": "editableDataJobProperties",
    "dataFlow": "editableDataFlowProperties",
    "container": "editableContainerProperties",
    "mlModel": "editableMlModelProperties",
    "corpuser": "corpUserEditableInfo",
    "corpGroup": "corpGroupEditableInfo",
}
FIELDS = {field.encode_name: field for field in msgspec.structs.fields(Aspects)}
SLOTS = (
    {name: name for name in FIELDS if name not in ("info", "edits")}
    | dict.fromkeys(INFO_ASPECTS.values(), "info")
    | dict.fromkeys(EDIT_ASPECTS.values(), "edits")
)
SCHEMA, SQL = "schemaMetadata", "viewProperties"
# These can be large. Every other slot belongs to the card.
PART_OF = {
    SCHEMA: Part.SCHEMA,
    "editableSchemaMetadata": Part.SCHEMA,
    "upstreamLineage": Part.COLUMN_LINEAGE,
    "dataJobInputOutput": Part.COLUMN_LINEAGE,
    "inputFields": Part.COLUMN_LINEAGE,
    "testResults": Part.SIGNALS,
    "incidentsSummary": Part.SIGNALS,
    "storageFeatures": Part.SIGNALS,
    "institutionalMemory": Part.DOCUMENTS,
    SQL: Part.SQL,
}


def left_out(parts: Collection[Part]) -> list[str]:
    needed = {*parts, Part.SCHEMA, Part.SQL} if Part.HISTORY in parts else parts
    return [slot for slot, part in PART_OF.items() if part not in needed]
