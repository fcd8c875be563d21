"""Resolvers for `Query` and `Mutation`, with the rules that DataHub enforces."""

from collections import Counter
from uuid import uuid4

from core.domain.urns import is_urn
from tests.support.gms.data import EDITABLE, KINDS, GmsError, Node, kind
from tests.support.gms.fields import FIELDS, referrers
from tests.support.gms.search import search

ACTOR = "urn:li:corpuser:mycelium"
_SYSTEM = "urn:li:corpuser:__datahub_system"
ROOTS = {}
_SYSTEM_ROLE = "urn:li:ownershipType:__system__"
_BUILT_IN_ROLES = ("technical_owner", "business_owner", "data_steward", "none")
_WINDOW = 10_000
_CALLS_A_HOP = 4
_ONE_TEXT = ("glossaryTerm", "tag", "domain", "dataProduct")


def root(*names):
    def register(resolver):
        ROOTS.update(dict.fromkeys(names, resolver))
        return resolver

    return register


ROOTS["Query.entityExists"] = lambda gms, urn: urn in gms.stored.urns
ROOTS["Query.me"] = lambda gms: {"corpUser": Node(ACTOR if gms.token else _SYSTEM)}
ROOTS["Query.appConfig"] = lambda gms: {"appVersion": f"v{gms.version}"}


@root("Query.entities")
def _entities(gms, urns, **_):
    if None in (found := [_entity(gms, urn) for urn in urns]):
        raise GmsError("An unknown error occurred.")
    return found


@root("Query.getGrantedPrivileges")
def _granted(gms, input):
    urn = input.get("resourceSpec", {}).get("resourceUrn")
    viewing = gms.view_privileges if urn not in gms.restricted else ()
    return {"privileges": [*gms.privileges_on(urn and kind(urn)), *viewing]}


@root("Query.entity")
def _entity(gms, urn):
    """An unknown URN gives a stub."""
    if not is_urn(urn) or KINDS.get(kind(urn), [""])[0] not in gms.schema.type_map:
        raise GmsError(f"Failed to parse or resolve the URN {urn}")
    gms.work.loaded.add(urn)
    return _mapped(urn)


def _page(results, input):
    start, count = input.get("start", 0), input.get("count", 10)
    if count is None or start + count > _WINDOW:
        raise GmsError("The result window is too large, or has no size.")
    return {"start": start, "count": count, "total": len(results)} | {
        "searchResults": [result for result in results[start : start + count] if result]
    }


@root("Query.searchAcrossEntities", "Query.scrollAcrossEntities")
def _search(gms, input):
    types = input.get("types") or [entity_type for _, entity_type, _ in list(KINDS.values())[:15]]
    fulltext = input.get("searchFlags", {}).get("fulltext")
    order = input.get("sortInput", {}).get("sortCriteria", ())
    found = search(gms.indexed, input["query"], types, input.get("orFilters"), fulltext, order)
    # A hit whose entity is gone is dropped from the page, but not from the total.
    hits = [urn in gms.stored.urns and {"entity": _mapped(urn)} for urn in found]
    return _page(hits[:_WINDOW], input)  # Elasticsearch stops counting there


@root("Query.aggregateAcrossEntities")
def _count(gms, input):
    found = search(gms.indexed, input["query"], input["types"], input.get("orFilters"), True)
    counts = [{"count": count} for count in Counter(map(kind, found)).values()]
    fields = () if input["searchFlags"].get("skipAggregates") else ("_entityType", "entity")
    return {"facets": [{"field": field, "aggregations": counts} for field in fields]}


def _mapped(urn):
    """GraphQL cannot make an incident from its URN, so a search or a batch that has one fails."""
    return None if kind(urn) == "incident" else Node(urn)


@root("Query.searchAcrossLineage")
def _walk(gms, input):
    rules = [rule for each in input.get("orFilters") or () for rule in each["and"]]
    wanted = [value for rule in rules if rule["field"] == "degree" for value in rule["values"]]
    most = 1000 if not wanted or "3+" in wanted else int(max(wanted))
    key, flags = (input["urn"], input["direction"], most), input.get("searchFlags", {})
    if key not in gms.lineage_cache or flags.get("skipCache"):
        degrees, frontier = {key[0]: 0}, [key[0]]
        for urn in frontier:
            for other in gms.indexed.lineage(urn, key[1]) if degrees[urn] < most else ():
                if other not in degrees:
                    degrees[other] = degrees[urn] + 1
                    frontier += [other] * (other in gms.indexed.urns)
        gms.lineage_cache[key] = {urn: degree for urn, degree in degrees.items() if degree}
        gms.work.add(calls=_CALLS_A_HOP * min(most, max(degrees.values()) + 1))
    degrees = gms.lineage_cache[key]
    gms.work.add(calls=0 < len(degrees) <= 300, queries=1)
    # The walk goes through soft-deleted nodes, but the search that follows it hides them.
    if not flags.get("includeSoftDeleted"):
        deleted = {urn for urn in degrees.keys() & gms.indexed.urns if not gms.indexed.is_live(urn)}
        degrees = {urn: degree for urn, degree in degrees.items() if urn not in deleted}
    # Not nearest first. Missing nodes count in the total.
    results = [
        {"entity": Node(urn), "degree": degrees[urn]} if urn in gms.stored.urns else None
        for urn in sorted(degrees, reverse=True)
    ]
    return _page(results, input)


@root("Query.listQueries")
def _queries(gms, input):
    found = referrers(gms, input["datasetUrn"], "IsAssociatedWith")
    return {"total": len(found), "queries": [*map(Node, found[: input.get("count", 100)])]}


def _require(gms, urn, code=400):
    if urn not in gms.stored.urns:
        raise GmsError(f"{urn} does not exist.", code)


def _create(gms, urn, aspect, value):
    if urn in gms.stored.urns:
        raise GmsError(f"{urn} already exists.", 400)
    gms.put(urn, aspect, value)
    return urn


def _update(gms, urn, aspect, **fields):
    gms.put(urn, aspect, (gms.stored.aspect(urn, aspect) or {}) | fields)
    return True


def _entries(gms, urn, aspect, name):
    _require(gms, urn)
    return (gms.stored.aspect(urn, aspect) or {}).get(name, [])


def _edit_column(gms, urn, path, changes):
    if path not in [c["fieldPath"] for c in _entries(gms, urn, "schemaMetadata", "fields")]:
        raise GmsError(f"Subresource {path} does not exist.", 400)
    edits = _entries(gms, urn, "editableSchemaMetadata", "editableSchemaFieldInfo")
    by_path = {edit["fieldPath"]: edit for edit in edits}
    edit = by_path.get(path, {"fieldPath": path})
    by_path[path] = edit | changes(edit)
    return _update(gms, urn, "editableSchemaMetadata", editableSchemaFieldInfo=[*by_path.values()])


@root("Mutation.updateDescription")
def _describe(gms, input):
    urn, text = input["resourceUrn"], input["description"]
    if path := input.get("subResource"):
        return _edit_column(gms, urn, path, lambda edit: {"description": text})
    _require(gms, urn)
    if kind(urn) in _ONE_TEXT:
        name = "definition" if kind(urn) == "glossaryTerm" else "description"
        return _update(gms, urn, KINDS[kind(urn)][2], **{name: text})
    if kind(urn) not in ("dataset", "container", "mlModel"):
        raise GmsError(f"Unsupported resource type {urn} provided.")
    return _update(gms, urn, EDITABLE[kind(urn)], description=text)


@root(*(f"Mutation.update{t}" for t in ("Dashboard", "Chart", "DataJob", "DataFlow")))
@root("Mutation.updateCorpGroupProperties")
def _update_entity(gms, urn, input):
    """With no check that it exists."""
    _update(gms, urn, EDITABLE[kind(urn)], **input.get("editableProperties", input))
    return Node(urn)


def _related(input):
    return [{"asset": asset} for asset in input.get("relatedAssets", [])]


@root("Mutation.createDocument")
def _create_document(gms, input):
    info = {
        "title": input.get("title", ""),
        "contents": input["contents"],
        "status": {"state": input.get("state", "UNPUBLISHED")},
        "relatedAssets": _related(input),
        "source": {"sourceType": "NATIVE"},
        "created": gms.stamp,
        "lastModified": gms.stamp,
    }
    return _create(gms, f"urn:li:document:{input.get('id') or uuid4()}", "documentInfo", info)


@root(*(f"Mutation.updateDocument{what}" for what in ("Contents", "Status", "RelatedEntities")))
def _update_document(gms, input):
    _require(gms, input["urn"])
    fields = {name: input[name] for name in ("title", "contents") if name in input}
    if "state" in input:
        fields["status"] = {"state": input["state"]}
    if "relatedAssets" in input:
        fields["relatedAssets"] = _related(input)
    return _update(gms, input["urn"], "documentInfo", **fields)


@root("Mutation.addLink")
def _add_link(gms, input):
    urn, url, label = input["resourceUrn"], input["linkUrl"], input["label"]
    links = _entries(gms, urn, "institutionalMemory", "elements")
    if not gms.has_documents and any(link["url"] == url for link in links):
        return True
    if any((link["url"], link["description"]) == (url, label) for link in links):
        raise GmsError("Failed to add link to resource.")
    link = {"url": url, "description": label, "createStamp": gms.stamp}
    return _update(gms, urn, "institutionalMemory", elements=[*links, link])


@root("Mutation.removeLink")
def _remove_link(gms, input):
    kept = [
        link
        for link in _entries(gms, input["resourceUrn"], "institutionalMemory", "elements")
        if link["url"] != input["linkUrl"] or input.get("label") not in (None, link["description"])
    ]
    return _update(gms, input["resourceUrn"], "institutionalMemory", elements=kept)


@root("Mutation.createTag")
def _create_tag(gms, input):
    urn = f"urn:li:tag:{input.get('id') or uuid4()}"
    return _create(gms, urn, "tagProperties", {"name": input["name"]})


@root("Mutation.addTags", "Mutation.removeTag", "Mutation.addTerms", "Mutation.removeTerm")
def _set_labels(gms, input):
    """A column's are only those that were edited: ingested ones stay."""
    is_tag = "tagUrn" in input or "tagUrns" in input
    noun, aspect, key = ("tag", "globalTags", "tag") if is_tag else ("term", "glossaryTerms", "urn")
    urn, added = input["resourceUrn"], input.get(f"{noun}Urns", [])
    for each in (urn, *added):
        _require(gms, each)

    def changed(labels):
        held = {entry[key]: entry for entry in (labels or {}).get(f"{noun}s", [])}
        held = {each: {key: each} for each in [*held, *added]} | held
        held.pop(input.get(f"{noun}Urn"), None)
        return {f"{noun}s": [*held.values()]} | ({} if is_tag else {"auditStamp": gms.stamp})

    if path := input.get("subResource"):
        return _edit_column(gms, urn, path, lambda edit: {aspect: changed(edit.get(aspect))})
    return _update(gms, urn, aspect, **changed(gms.stored.aspect(urn, aspect)))


def _role(owner):
    return owner.get("typeUrn") or f"{_SYSTEM_ROLE}{owner['type'].lower()}"


@root("Mutation.addOwners")
def _add_owners(gms, input):
    owners = _entries(gms, input["resourceUrn"], "ownership", "owners")
    for each in input["owners"]:
        urn, role = each["ownerUrn"], each.get("ownershipTypeUrn")
        _require(gms, urn)
        if KINDS[kind(urn)][1] != each["ownerEntityType"] or not (role or "type" in each):
            raise GmsError(f"Failed to change ownership: {urn} is not as described.", 400)
        if not role and not gms.has_documents:  # before 1.4, it parses the URN that is not there
            raise GmsError("Failed to add owners to resource.")
        if role and role.removeprefix(_SYSTEM_ROLE) not in _BUILT_IN_ROLES:
            _require(gms, role)
        new = {"owner": urn, "type": each.get("type", "NONE")}
        new["typeUrn"] = role or _role(new)
        owners = [*(o for o in owners if (o["owner"], _role(o)) != (urn, _role(new))), new]
    return _update(gms, input["resourceUrn"], "ownership", owners=owners)


@root("Mutation.removeOwner")
def _remove_owner(gms, input):
    kept = [
        owner
        for owner in _entries(gms, input["resourceUrn"], "ownership", "owners")
        if owner["owner"] != input["ownerUrn"]
        or input.get("ownershipTypeUrn") not in (None, _role(owner))
    ]
    return _update(gms, input["resourceUrn"], "ownership", owners=kept)


@root("Mutation.setDomain", "Mutation.unsetDomain")
def _set_domain(gms, entityUrn, domainUrn=None):
    domains = [domainUrn] if domainUrn else []
    for urn in (entityUrn, *domains):
        _require(gms, urn)
    return _update(gms, entityUrn, "domains", domains=domains)


@root("Mutation.updateDeprecation")
def _deprecate(gms, input):
    """What is not sent is cleared."""
    _require(gms, input["urn"])
    fields = {name: value for name, value in input.items() if name != "urn"}
    gms.put(input["urn"], "deprecation", {"note": "", "actor": ACTOR} | fields)
    return True


@root("Mutation.createStructuredProperty")
def _define_property(gms, input):
    if input.get("id") != input.get("qualifiedName"):
        raise GmsError("The id and the qualified name must be the same.", 400)
    definition = {name: value for name, value in input.items() if name != "id"}
    urn = f"urn:li:structuredProperty:{input['id']}"
    return Node(_create(gms, urn, "propertyDefinition", definition))


@root("Mutation.upsertStructuredProperties", "Mutation.removeStructuredProperties")
def _set_properties(gms, input):
    urn = input["assetUrn"]
    held = {p["propertyUrn"]: p for p in _entries(gms, urn, "structuredProperties", "properties")}
    for entry in input.get("structuredPropertyInputParams", []):
        _require(gms, defined := entry["structuredPropertyUrn"])
        if f"urn:li:entityType:datahub.{kind(urn)}" not in gms.stored.info(defined)["entityTypes"]:
            raise GmsError(f"{defined} does not apply to {kind(urn)}.", 400)
        values = [
            {"double": v["numberValue"]} if "numberValue" in v else {"string": v["stringValue"]}
            for v in entry["values"]
        ]
        held[defined] = {"propertyUrn": defined, "values": values}
    kept = [p for name, p in held.items() if name not in input.get("structuredPropertyUrns", [])]
    _update(gms, urn, "structuredProperties", properties=kept)
    return FIELDS["structuredProperties"](gms, urn)


@root("Mutation.raiseIncident")
def _raise_incident(gms, input):
    """At a URN of its own choosing, however often it is sent."""
    info = {name: input[name] for name in ("type", "title", "description") if name in input}
    info |= {"entities": [input["resourceUrn"]], "created": gms.stamp}
    info["status"] = {"state": "ACTIVE", "lastUpdated": gms.stamp}
    if "priority" in input:
        info["priority"] = ["CRITICAL", "HIGH", "MEDIUM", "LOW"].index(input["priority"])
    return _create(gms, f"urn:li:incident:{uuid4()}", "incidentInfo", info)


@root("Mutation.updateIncidentStatus")
def _set_incident_status(gms, urn, input):
    _require(gms, urn, 404)
    return _update(gms, urn, "incidentInfo", status=input | {"lastUpdated": gms.stamp})
