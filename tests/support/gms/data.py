"""The stand-in's view of stored aspects, and of the graph that DataHub derives from them."""

import json
import sqlite3
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from core.domain.urns import key_of

# By the entity type in a URN: its GraphQL type, its `EntityType`, and the aspect that names it.
KINDS = {
    "dataset": ("Dataset", "DATASET", "datasetProperties"),
    "dashboard": ("Dashboard", "DASHBOARD", "dashboardInfo"),
    "chart": ("Chart", "CHART", "chartInfo"),
    "dataJob": ("DataJob", "DATA_JOB", "dataJobInfo"),
    "dataFlow": ("DataFlow", "DATA_FLOW", "dataFlowInfo"),
    "container": ("Container", "CONTAINER", "containerProperties"),
    "domain": ("Domain", "DOMAIN", "domainProperties"),
    "dataProduct": ("DataProduct", "DATA_PRODUCT", "dataProductProperties"),
    "glossaryTerm": ("GlossaryTerm", "GLOSSARY_TERM", "glossaryTermInfo"),
    "glossaryNode": ("GlossaryNode", "GLOSSARY_NODE", "glossaryNodeInfo"),
    "tag": ("Tag", "TAG", "tagProperties"),
    "corpuser": ("CorpUser", "CORP_USER", "corpUserInfo"),
    "corpGroup": ("CorpGroup", "CORP_GROUP", "corpGroupInfo"),
    "document": ("Document", "DOCUMENT", "documentInfo"),
    "mlModel": ("MLModel", "MLMODEL", "mlModelProperties"),
    "mlModelGroup": ("MLModelGroup", "MLMODEL_GROUP", "mlModelGroupProperties"),
    "mlFeature": ("MLFeature", "MLFEATURE", "mlFeatureProperties"),
    "mlFeatureTable": ("MLFeatureTable", "MLFEATURE_TABLE", "mlFeatureTableProperties"),
    "mlPrimaryKey": ("MLPrimaryKey", "MLPRIMARY_KEY", "mlPrimaryKeyProperties"),
    "incident": ("Incident", "INCIDENT", "incidentInfo"),
    "assertion": ("Assertion", "ASSERTION", "assertionInfo"),
    "test": ("Test", "TEST", "testInfo"),
    "query": ("QueryEntity", "QUERY", "queryProperties"),
    "dataPlatform": ("DataPlatform", "DATA_PLATFORM", "dataPlatformInfo"),
    "ownershipType": ("OwnershipTypeEntity", "CUSTOM_OWNERSHIP_TYPE", "ownershipTypeInfo"),
    "schemaField": ("SchemaFieldEntity", "SCHEMA_FIELD", ""),
    "restricted": ("Restricted", "RESTRICTED", ""),
    "structuredProperty": ("StructuredPropertyEntity", "STRUCTURED_PROPERTY", "propertyDefinition"),
    "dataProcessInstance": (
        "DataProcessInstance",
        "DATA_PROCESS_INSTANCE",
        "dataProcessInstanceProperties",
    ),
}
EDITABLE = {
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
# By aspect, the relationship that each of its fields makes.
_RELATIONSHIPS = {
    "upstreamLineage": {"upstreams": "DownstreamOf"},
    "dataJobInputOutput": {
        "inputDatasets": "Consumes",
        "inputDatasetEdges": "Consumes",
        "inputDatajobs": "DownstreamOf",
        "inputDatajobEdges": "DownstreamOf",
        "outputDatasets": "Produces",
        "outputDatasetEdges": "Produces",
    },
    "chartInfo": {"inputs": "Consumes", "inputEdges": "Consumes"},
    "dashboardInfo": {
        "charts": "Contains",
        "chartEdges": "Contains",
        "datasets": "Consumes",
        "datasetEdges": "Consumes",
        "dashboards": "DashboardContainsDashboard",
    },
    "mlModelProperties": {"mlFeatures": "Consumes", "trainingJobs": "TrainedBy"},
    "mlFeatureProperties": {"sources": "DerivedFrom"},
    "mlPrimaryKeyProperties": {"sources": "DerivedFrom"},
    "groupMembership": {"groups": "IsMemberOfGroup"},
    "nativeGroupMembership": {"nativeGroups": "IsMemberOfNativeGroup"},
    "dataProductProperties": {"assets": "DataProductContains"},
    "documentInfo": {"relatedAssets": "RelatedAsset"},
    "incidentInfo": {"entities": "IncidentOn"},
    "querySubjects": {"subjects": "IsAssociatedWith"},
    "dataProcessInstanceRelationships": {"parentTemplate": "InstanceOf"},
    # These two are fields of the search index, not edges.
    "dataProcessInstanceInput": {"inputs": "RunInput"},
    "dataProcessInstanceOutput": {"outputs": "RunOutput"},
}
_READS = ("DownstreamOf", "Consumes", "Contains", "DashboardContainsDashboard", "TrainedBy")
_TARGETS = ("dataset", "destinationUrn", "string", "asset", "entity")


class GmsError(Exception):
    """Becomes an entry of `errors`, inside HTTP 200."""

    def __init__(self, message, code=500):
        super().__init__(message)
        self.extensions = {"code": code}


class Node(NamedTuple):
    """An entity, as resolvers pass it around."""

    urn: str


def kind(urn):
    return urn.split(":")[2]


class Snapshot:
    """Every aspect at one moment."""

    def __init__(self, aspects, observed, last_events):
        self._aspects = aspects
        self.observed = observed  # by URN and aspect, when a connector last sent it
        self.last_events = last_events  # by URN; some of their fields are in its search document
        self.search_documents = {}

    def keep_documents(self, old):
        """Indexing everything after each change would make the stand-in the soak's bottleneck."""
        changed = {u for u in self.urns | old.urns if self._aspects.get(u) != old._aspects.get(u)}
        if not any(kind(urn) == "incident" for urn in changed):  # which its assets' documents show
            self.search_documents = {
                urn: document
                for urn, document in old.search_documents.items()
                if urn not in changed and self.last_events.get(urn) == old.last_events.get(urn)
            }

    @property
    def urns(self):
        return self._aspects.keys()

    def aspect(self, urn, name):
        return self._aspects.get(urn, {}).get(name)

    def info(self, urn):
        return self.aspect(urn, KINDS[kind(urn)][2])

    def is_live(self, urn):
        return urn in self._aspects and not (self.aspect(urn, "status") or {}).get("removed")

    def neighbours(self, urn, types, direction):
        return sorted({other for name in types for other in self._graph[urn, name, direction]})

    def lineage(self, urn, direction):
        """One hop, ghosts included."""
        reads, writes = ("OUTGOING", "INCOMING")[:: 1 if direction == "UPSTREAM" else -1]
        found = self.neighbours(urn, (*_READS, "DerivedFrom"), reads)
        return sorted({*found, *self.neighbours(urn, ["Produces"], writes)} - {urn})

    def incidents_summary(self, urn):
        """The aspect that a hook keeps on an asset, a little after each change to an incident."""
        if not (raised := self.neighbours(urn, ["IncidentOn"], "INCOMING")):
            return None
        summary = {"activeIncidentDetails": [], "resolvedIncidentDetails": []}
        for each in filter(self.is_live, raised):
            info = self.info(each)
            details = summary[f"{info['status']['state'].lower()}IncidentDetails"]
            details.append({"urn": each, "createdAt": info["created"]["time"]})
        return {k: sorted(v, key=lambda d: d["createdAt"])[-100:] for k, v in summary.items()}

    def edges(self, name):
        return sorted(
            (urn, target)
            for (urn, each, direction), targets in self._graph.items()
            if each == name and direction == "OUTGOING"
            for target in targets
        )

    @cached_property
    def by_type(self):
        """The live URNs of each `EntityType`."""
        found = defaultdict(list)
        for urn in filter(self.is_live, self.urns):
            found[KINDS.get(kind(urn), "  ")[1]].append(urn)
        return found

    @cached_property
    def _graph(self):
        graph = defaultdict(set)
        for urn, aspects in self._aspects.items():
            for name, target in _edges(urn, aspects):
                graph[urn, name, "OUTGOING"].add(target)
                graph[target, name, "INCOMING"].add(urn)
        return graph


def _edges(urn, aspects):
    for aspect in aspects.keys() & _RELATIONSHIPS.keys():
        for field, name in _RELATIONSHIPS[aspect].items():
            held = aspects[aspect].get(field) or []
            for item in [held] if isinstance(held, str) else held:
                is_plain = isinstance(item, str)
                yield name, item if is_plain else next(item[k] for k in _TARGETS if k in item)
    for name, check in aspects.get("assertionInfo", {}).items():
        if name.endswith("Assertion"):
            yield "Asserts", check.get("dataset") or check.get("entity")
    if kind(urn) == "dataJob":
        yield "IsPartOf", key_of(urn)[0]


class Storage:
    """Reads the embedded catalogue's file, again whenever anyone has changed it."""

    def __init__(self, catalog):
        self._db = sqlite3.connect(catalog._path, isolation_level=None)
        self._version = None
        self._snapshot = None
        self._parsed = {}
        self._series = {}

    def current(self):
        (version,) = self._db.execute("PRAGMA data_version").fetchone()
        if version != self._version:
            aspects = {urn: {} for (urn,) in self._db.execute("SELECT urn FROM entities")}
            observed, self._series = {}, {}
            for urn, name, at, text in self._db.execute(
                "SELECT urn, aspect, at, json FROM aspects"
            ):
                if text not in self._parsed:
                    self._parsed[text] = json.loads(text)
                aspects.setdefault(urn, {})[name], observed[urn, name] = self._parsed[text], at
            indexed = ("assertionRunEvent", "datasetUsageStatistics")
            last = dict(event for name in indexed for event in reversed(self.everyones(name)))
            snapshot = Snapshot(aspects, observed, last)
            snapshot.keep_documents(self._snapshot or snapshot)
            self._version, self._snapshot = version, snapshot
        return self._snapshot

    def series(self, urn, aspect):
        """Newest first."""
        sql = "SELECT json FROM series WHERE urn = ? AND aspect = ? ORDER BY at DESC, identity DESC"
        return [json.loads(text) for (text,) in self._db.execute(sql, [urn, aspect])]

    def everyones(self, aspect):
        """The last reported first."""
        if aspect not in self._series:
            sql = """SELECT urn, json FROM series WHERE aspect = ?
                ORDER BY json_extract(json, '$.timestampMillis') DESC, identity DESC"""
            rows = self._db.execute(sql, [aspect])
            self._series[aspect] = [(urn, json.loads(text)) for urn, text in rows]
        return self._series[aspect]

    def versions(self, urn, aspect):
        """Each with its time, oldest first. Only schemas and SQL have more than one."""
        rows = "SELECT at, json FROM {} WHERE urn = ? AND aspect = ? ORDER BY at, rowid"
        kept, current = (
            self._db.execute(rows.format(table), [urn, aspect]).fetchall()
            for table in ("series", "aspects")
        )
        return current and (kept or current)

    def close(self):
        self._db.close()
