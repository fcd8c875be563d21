"""Resolvers for the fields of entities. Each takes the server, a URN and the field's arguments."""

import json

from core.domain.clock import to_millis
from core.domain.urns import id_of, key_of, platform_of
from tests.support.gms.data import EDITABLE, KINDS, Node, kind
from tests.support.gms.search import matcher

FIELDS = {}
_MONTH = 30 * 86_400_000
_NO_TIME = {"time": 0}


def field(*names):
    """A name is a field of every type, or `Type.field`."""

    def register(resolver):
        FIELDS.update(dict.fromkeys(names, resolver))
        return resolver

    return register


def _mapped(name, aspect, mapper=lambda value: value):
    def resolve(gms, urn, **_):
        value = gms.stored.aspect(urn, aspect)
        return None if value is None else mapper(value)

    FIELDS[name] = resolve


def _tags(value):
    return value and {"tags": [{"tag": Node(tag["tag"])} for tag in value.get("tags", [])]}


def _terms(value):
    return value and {"terms": [{"term": Node(term["urn"])} for term in value.get("terms", [])]}


def _owner(owner):
    system = f"urn:li:ownershipType:__system__{owner.get('type', 'NONE').lower()}"
    ownership_type = Node(owner.get("typeUrn") or system)
    return {
        "owner": Node(owner["owner"]),
        "type": owner.get("type"),
        "ownershipType": ownership_type,
    }


def _assignment(entry):
    values = [next(iter(v.values())) if isinstance(v, dict) else v for v in entry["values"]]
    return {
        "structuredProperty": Node(entry["propertyUrn"]),
        "values": [
            {"__typename": "StringValue", "stringValue": value}
            if isinstance(value, str)
            else {"__typename": "NumberValue", "numberValue": value}
            for value in values
        ],
        "valueEntities": [Node(value) for value in values if str(value).startswith("urn:li:")],
    }


def _column(column):
    labels = {
        "tags": _tags(column.get("globalTags")),
        "glossaryTerms": _terms(column.get("glossaryTerms")),
    }
    return {"nullable": False} | column | labels


def _column_edges(value):
    def refs(urns):
        keys = (key_of(urn) for urn in urns or () if kind(urn) == "schemaField")
        return [{"urn": key[0], "path": key[1]} for key in keys]

    return [
        {"upstreams": refs(edge.get("upstreams")), "downstreams": refs(edge.get("downstreams"))}
        for edge in value.get("fineGrainedLineages", [])
    ]


@field("testResults")
def _test_results(gms, urn):
    """A test with no definition is null."""
    value = gms.stored.aspect(urn, "testResults")
    return value and {
        outcome: [{"test": gms.stored.info(r["test"]) and Node(r["test"])} for r in value[outcome]]
        for outcome in ("passing", "failing")
    }


def _entries(values):
    return [{"key": key, "value": value} for key, value in (values or {}).items()]


def _view(value):
    return {"logic": value["viewLogic"], "formattedLogic": value.get("formattedViewLogic")}


def _links(value):
    return {"elements": [link | {"label": link["description"]} for link in value["elements"]]}


_mapped("status", "status", lambda value: {"removed": False} | value)
_mapped("subTypes", "subTypes")
_mapped("subType", "subTypes", lambda value: next(iter(value["typeNames"]), None))
_mapped("deprecation", "deprecation")
_mapped("documentation", "documentation")
_mapped("tags", "globalTags", _tags)
_mapped("globalTags", "globalTags", _tags)
_mapped("Document.exists", "status", lambda value: not value.get("removed"))
_mapped("glossaryTerms", "glossaryTerms", _terms)
_mapped("ownership", "ownership", lambda value: {"owners": [*map(_owner, value["owners"])]})
_mapped("container", "container", lambda value: Node(value["container"]))
_mapped("domain", "domains", lambda v: next(({"domain": Node(d)} for d in v["domains"]), None))
_mapped("institutionalMemory", "institutionalMemory", _links)
_mapped("viewProperties", "viewProperties", _view)
_mapped("fineGrainedLineages", "upstreamLineage", _column_edges)
_mapped("inputOutput", "dataJobInputOutput", lambda v: {"fineGrainedLineages": _column_edges(v)})
_mapped("inputFields", "inputFields")
_mapped(
    "structuredProperties",
    "structuredProperties",
    lambda value: {"properties": [*map(_assignment, value["properties"])]},
)
_mapped(
    "editableSchemaMetadata",
    "editableSchemaMetadata",
    lambda value: {"editableSchemaFieldInfo": [*map(_column, value["editableSchemaFieldInfo"])]},
)
_mapped(
    "siblings",
    "siblings",
    lambda value: {"isPrimary": value.get("primary"), "siblings": [*map(Node, value["siblings"])]},
)
_mapped("Incident.incidentType", "incidentInfo", lambda value: value["type"])
for _name in ("title", "description", "created", "status"):
    _mapped(f"Incident.{_name}", "incidentInfo", lambda value, name=_name: value.get(name))
_mapped("externalUrl", "dataProcessInstanceProperties", lambda value: value.get("externalUrl"))

FIELDS["urn"] = lambda gms, urn: urn
FIELDS["type"] = lambda gms, urn: KINDS[kind(urn)][1]
FIELDS["exists"] = lambda gms, urn: urn in gms.stored.urns
FIELDS["CorpUser.tags"] = lambda gms, urn: None
FIELDS["name"] = lambda gms, urn: (gms.stored.info(urn) or {}).get("name") or id_of(urn)
FIELDS["category"] = lambda gms, urn: (gms.stored.info(urn) or {}).get("category", "")
FIELDS["dataFlow"] = lambda gms, urn: Node(key_of(urn)[0])
FIELDS["editableProperties"] = lambda gms, urn: gms.stored.aspect(urn, EDITABLE[kind(urn)])


@field("properties", "info")
def _properties(gms, urn):
    if (info := gms.stored.info(urn)) is None:
        return None
    derived = {"name": info.get("name") or info.get("title") or id_of(urn)}
    if kind(urn) == "query":
        derived = {}
    derived["customProperties"] = _entries(info.get("customProperties"))
    if url := info.get("externalUrl") or info.get("dashboardUrl") or info.get("chartUrl"):
        derived["externalUrl"] = url
    if "relatedAssets" in info:
        derived["relatedAssets"] = [{"asset": Node(a["asset"])} for a in info["relatedAssets"]]
    return {"lastModified": _NO_TIME, "description": info.get("definition")} | info | derived


@field("definition")
def _definition(gms, urn):
    return gms.stored.info(urn) or {"qualifiedName": ""}


@field("platform")
def _platform(gms, urn):
    default = platform_of(urn) or ("datahub" if kind(urn) == "document" else "unknown")
    instance = gms.stored.aspect(urn, "dataPlatformInstance") or {}
    return Node(instance.get("platform", f"urn:li:dataPlatform:{default}"))


@field("aspects")
def _aspects(gms, urn, input):
    held = ((name, gms.stored.aspect(urn, name)) for name in input["aspectNames"])
    return [{"aspectName": name, "payload": json.dumps(value)} for name, value in held if value]


@field("parentNodes", "parentDomains")
def _parents(gms, urn):
    parents = []
    while info := gms.stored.info(parents[-1].urn if parents else urn):
        if not (parent := info.get("parentNode") or info.get("parentDomain")):
            break
        parents.append(Node(parent))
    return {"nodes": parents, "domains": parents}


@field("schemaMetadata")
def _schema(gms, urn, **_):
    if (schema := gms.stored.aspect(urn, "schemaMetadata")) is None:
        return None
    columns = [
        _column(c) | {"schemaFieldEntity": Node(field_urn(urn, c["fieldPath"]))}
        for c in schema["fields"]
    ]
    keys = [
        {"foreignDataset": Node(key["foreignDataset"])}
        | {
            side: [{"fieldPath": key_of(each)[1]} for each in key[side]]
            for side in ("sourceFields", "foreignFields")
        }
        for key in schema.get("foreignKeys") or ()
    ]
    return schema | {"fields": columns, "foreignKeys": keys}


def field_urn(urn, path):
    escaped = path.replace(",", "%2C").replace("(", "%28").replace(")", "%29")
    return f"urn:li:schemaField:({urn},{escaped})"


@field("relationships")
def _relationships(gms, urn, input):
    found = gms.indexed.neighbours(urn, input["types"], input["direction"])
    if not input.get("includeSoftDelete", True) and kind(urn) == "corpGroup":
        found = [*filter(gms.indexed.is_live, found)]
    page = found[: input.get("count", 100)]
    return {"total": len(found), "relationships": [{"entity": Node(other)} for other in page]}


@field("lineage")
def _lineage(gms, urn, input):
    found = gms.indexed.lineage(urn, input["direction"])
    if not input.get("separateSiblings"):
        twins = (gms.stored.aspect(urn, "siblings") or {}).get("siblings", [])
        found += [
            other for twin in twins for other in gms.indexed.lineage(twin, input["direction"])
        ]
        found = sorted(set(found) - {urn, *twins})
    if input["direction"] == "UPSTREAM":
        edges = (gms.indexed.aspect(urn, "upstreamLineage") or {}).get("upstreams", [])
        found += sorted({edge["query"] for edge in edges if edge.get("query")})
    page = found[: input.get("count", 100)]
    shown = [each for each in page if gms.stored.is_live(each) or input.get("includeGhostEntities")]
    return {
        "total": len(found),
        "filtered": len(page) - len(shown),
        "relationships": [{"entity": Node(other)} for other in shown],
    }


def referrers(gms, urn, relationship):
    return [*filter(gms.indexed.is_live, gms.indexed.neighbours(urn, [relationship], "INCOMING"))]


@field("relatedDocuments")
def _related_documents(gms, urn, input):
    """Drafts too, as for their owner."""
    found = referrers(gms, urn, "RelatedAsset")
    return {"total": len(found), "documents": [*map(Node, found[: input.get("count", 100)])]}


@field("incidents")
def _incidents(gms, urn, state=None, count=20, **_):
    infos = {each: gms.indexed.info(each) for each in referrers(gms, urn, "IncidentOn")}
    found = [each for each, info in infos.items() if state in (None, info["status"]["state"])]
    found.sort(key=lambda each: -infos[each]["created"]["time"])
    return {"total": len(found), "incidents": [*map(Node, found[:count])]}


@field("assertions")
def _assertions(gms, urn, count=200, **_):
    found = referrers(gms, urn, "Asserts")
    return {"total": len(found), "assertions": [*map(Node, found[:count])]}


@field("runEvents")
def _run_events(gms, urn, limit=None, **_):
    def mapped(result):
        return result and result | {"nativeResults": _entries(result.get("nativeResults"))}

    events = gms.storage.series(urn, "assertionRunEvent")[:limit]
    return {"runEvents": [event | {"result": mapped(event.get("result"))} for event in events]}


@field("health")
def _health(gms, urn):
    failing = {"INCIDENTS": _incidents(gms, urn, "ACTIVE")["total"]}
    checks = referrers(gms, urn, "Asserts")
    if latest := [run for check in checks for run in _run_events(gms, check, 1)["runEvents"]]:
        failing["ASSERTIONS"] = any(run["result"]["type"] != "SUCCESS" for run in latest)
    return [{"type": name, "status": "FAIL" if bad else "PASS"} for name, bad in failing.items()]


@field("operations")
def _operations(gms, urn, limit=None, **_):
    is_allowed = _privileges(gms, urn)["canViewDatasetOperations"]
    return gms.storage.series(urn, "operation")[:limit] if is_allowed else []


@field("Dataset.privileges")
def _privileges(gms, urn):
    return {
        f"canViewDataset{what}": f"VIEW_DATASET_{what.upper()}" in gms.view_privileges
        for what in ("Operations", "Profile")
    }


@field("datasetProfiles")
def _profiles(gms, urn, limit=None, filter=None, **_):
    matches = matcher(filter and [filter])

    def is_wanted(profile):
        partition = profile.get("partitionSpec", {}).get("partition", "FULL_TABLE_SNAPSHOT")
        return matches({"partitionSpec.partition": [partition]})

    return [each for each in gms.storage.series(urn, "datasetProfile") if is_wanted(each)][:limit]


@field("runs")
def _runs(gms, urn, count=20, direction=None, **_):
    """A job's are its instances. A dataset's are those that read or wrote it, whatever ran."""
    link = {None: "InstanceOf", "INCOMING": "RunInput", "OUTGOING": "RunOutput"}[direction]
    runs = [run for run in referrers(gms, urn, link) if direction or _state(gms, run, 1)]
    runs.sort(key=lambda run: -(gms.indexed.info(run) or {}).get("created", _NO_TIME)["time"])
    return {"runs": [*map(Node, runs[:count])]}


@field("state")
def _state(gms, urn, limit=None, **_):
    return [
        event | {"result": event.get("result") and {"resultType": event["result"]["type"]}}
        for event in gms.storage.series(urn, "dataProcessInstanceRunEvent")[:limit]
    ]


def _usage(gms, urn, since):
    """Its queries or views, and its users."""
    days = [
        day
        for day in gms.storage.series(urn, f"{kind(urn)}UsageStatistics")
        if day["timestampMillis"] >= since and (kind(urn) == "dataset" or "eventGranularity" in day)
    ]
    named = {count.get("user") for day in days for count in day.get("userCounts", [])}
    uses = sum(day.get("totalSqlQueries") or day.get("viewsCount") or 0 for day in days)
    return uses if days else None, max([len(named), *(d.get("uniqueUserCount", 0) for d in days)])


@field("statsSummary")
def _stats(gms, urn):
    """Nothing sets `viewCountLast30Days`, and a chart has no summary."""
    since = to_millis(gms.catalog.as_of) - _MONTH if gms.catalog.as_of else 0
    uses, users = _usage(gms, urn, since)
    counts = {"queryCountLast30Days": uses, "viewCount": uses, "uniqueUserCountLast30Days": users}
    return None if kind(urn) == "chart" else counts


@field("Dashboard.usageStats")
def _views(gms, urn, **window):
    views, users = _usage(gms, urn, window.get("startTimeMillis", 0))
    return {"aggregations": {"viewsCount": views, "uniqueUserCount": users}}
