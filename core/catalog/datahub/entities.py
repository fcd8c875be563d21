"""Turns GraphQL's entities into ours."""

from collections.abc import Collection, Iterator
from typing import Any, assert_never

from core.catalog import connectors
from core.catalog.datahub import columns, signals
from core.catalog.datahub.client import FAILED, Json
from core.catalog.datahub.nodes import at, entries, items, ref, related, stored, tags, terms, text
from core.domain.clock import moment
from core.domain.entities import Document, Entity, Owner, Part, Property, Usage, WebLink
from core.domain.urns import Kind, Urn, id_of, kind_of, platform_of

RESTRICTED = "urn:li:restricted:"
_LISTED = 1000  # the `count` of lineage, members and assertions in parts.graphql
# A field that is not here belongs to the card.
_PART_OF = {
    **dict.fromkeys(("schemaMetadata", "editableSchemaMetadata"), Part.SCHEMA),
    **dict.fromkeys(("fineGrainedLineages", "inputOutput", "inputFields"), Part.COLUMN_LINEAGE),
    **dict.fromkeys(("operations", "datasetProfiles", "assertions", "runs"), Part.SIGNALS),
    **dict.fromkeys(
        ("active", "resolved", "testResults", "privileges", "anyProfiles"), Part.SIGNALS
    ),
    **dict.fromkeys(("relatedDocuments", "institutionalMemory"), Part.DOCUMENTS),
    "lineage": Part.UPSTREAMS,
    "health": Part.ALARM,
    "viewProperties": Part.SQL,
    "members": Part.MEMBERS,
}


def unreadable(urn: Urn, parts: Collection[Part]) -> Entity:
    return Entity(urn, id_of(urn), platform=platform_of(urn), unread=frozenset({Part.CARD, *parts}))


def twin_urns(node: Json) -> list[Urn]:
    return [t["urn"] for t in items(node, "siblings", "siblings") if t["urn"] != node["urn"]]


def may_be_stub(node: Json) -> bool:
    """Connectors make tags with nothing but a key, and those look just like unknown ones."""
    return kind_of(node["urn"]) is Kind.TAG and not node["properties"]


def to_entity(node: Json, parts: Collection[Part]) -> Entity:
    """Leaves `twins` empty, for the caller to fill."""
    unread = _unread(node)
    # An unknown URN comes back as a stub. Types with no `exists` have properties when they do.
    is_stub = not node.get("exists", node.get("properties")) and not may_be_stub(node)
    if is_stub and Part.CARD not in unread:
        return connectors.missing(node["urn"])
    fields = _card(node)
    for part in parts:
        # The upstreams that can be seen keep a graph connected, so they are kept.
        if part not in unread or part is Part.UPSTREAMS:
            fields |= _part(node, part)
    return Entity(node["urn"], unread=unread, **fields)


def _unread(node: Json) -> frozenset[Part]:
    failed = set(node.get(FAILED, ()))
    twins = at(node, "siblings", "siblings")
    if twins and all(twins):
        failed.discard("siblings")  # the twin itself says what it lacks
    failed |= {
        f for f in ("lineage", "members", "assertions") if (at(node, f, "total") or 0) > _LISTED
    }
    if any(other["urn"].startswith(RESTRICTED) for other in related(node, "lineage")):
        failed.add("lineage")
    if any(allowed is False for allowed in (node.get("privileges") or {}).values()):
        failed.add("privileges")
    return frozenset(_PART_OF.get(field, Part.CARD) for field in failed)


def _card(node: Json) -> dict[str, Any]:
    urn, kind = node["urn"], kind_of(node["urn"])
    info = node.get("properties") or node.get("info")
    description = (
        text(info, "description") or text(info, "definition") or text(info, "contents", "text")
    )
    deprecation = node.get("deprecation") or stored(node, "deprecation")
    parents = [
        node.get("container") or node.get("dataFlow"),
        *items(node, "parentNodes", "nodes"),
        *items(node, "parentDomains", "domains"),
    ]
    subtypes = items(node.get("subTypes") or stored(node, "subTypes"), "typeNames")
    platform = text(node, "platform", "urn").rpartition(":")[2]
    domain = at(node, "domain", "domain")
    return {
        "name": ref(node).name,
        "removed": bool(at(node.get("status") or stored(node, "status"), "removed")),
        "qualified_name": text(info, "qualifiedName"),
        # DataHub fills in one of these two for a container or a document that has no platform.
        "platform": platform_of(urn) or ("" if platform in ("unknown", "datahub") else platform),
        "subtypes": tuple(subtypes or filter(None, [node.get("subType")])),
        "ingested_description": description,
        "edited_description": description
        if kind in connectors.ONE_TEXT
        else at(node, "editableProperties", "description"),
        "url": text(info, "externalUrl"),
        "deprecation": text(deprecation, "note") if at(deprecation, "deprecated") else None,
        "last_modified": moment(at(info, "lastModified", "time") or at(info, "lastRefreshed")),
        "owners": tuple(
            dict.fromkeys(_owner(o["owner"], _role(o)) for o in items(node, "ownership", "owners"))
        ),
        "tags": tags(node),
        "terms": terms(node),
        "domain": ref(domain) if domain else None,
        "products": tuple(map(ref, related(node, "products"))),
        "parent": next(map(ref, filter(None, parents)), None),
        "properties": tuple(map(_property, items(node, "structuredProperties", "properties"))),
        "usage": _usage(node.get("statsSummary") or {}),
        "email": text(info, "email"),
        "groups": tuple(map(ref, related(node, "groups"))),
        "related": tuple(item["asset"]["urn"] for item in items(info, "relatedAssets")),
        "published": kind is not Kind.DOCUMENT or _is_published(node),
        "dbt": connectors.dbt_node(entries(info, "customProperties")),
        "is_primary": bool(at(node, "siblings", "isPrimary")),
    }


def _upstreams(node: Json) -> dict[str, Any]:
    hidden = (RESTRICTED, "urn:li:schemaField:", "urn:li:query:")
    is_live = {
        other["urn"]: other.get("exists", True) and not at(other, "status", "removed")
        for other in related(node, "lineage")
        if other["urn"] != node["urn"] and not other["urn"].startswith(hidden)
    }
    lost = (urn for urn in is_live if not is_live[urn] and kind_of(urn) is Kind.DATASET)
    return {"upstreams": tuple(filter(is_live.get, is_live)), "lost_upstreams": tuple(lost)}


def _part(node: Json, part: Part) -> dict[str, Any]:
    match part:
        case Part.SCHEMA:
            return {
                "columns": columns.read_columns(node),
                "foreign_keys": columns.read_foreign_keys(node),
            }
        case Part.UPSTREAMS:
            return _upstreams(node)
        case Part.COLUMN_LINEAGE:
            return {"column_edges": columns.read_edges(node)}
        case Part.ALARM:
            return {"alarmed": any(check["status"] == "FAIL" for check in items(node, "health"))}
        case Part.SIGNALS:
            return signals.read_signals(node)
        case Part.DOCUMENTS:
            links = items(node, "institutionalMemory", "elements")
            return {
                "documents": tuple(_documents(node)),
                "links": tuple(WebLink(link["url"], link["label"]) for link in links),
            }
        case Part.SQL:
            return {
                "view_sql": text(node, "viewProperties", "logic"),
                "compiled_sql": text(node, "viewProperties", "formattedLogic"),
            }
        case Part.MEMBERS:
            return {"members": tuple(map(ref, related(node, "members")))}
        case Part.CARD | Part.CHECKS | Part.QUERIES | Part.HISTORY:  # by requests of their own
            return {}
        case _:
            assert_never(part)


def _owner(node: Json, role: str = "") -> Owner:
    return Owner(node["urn"], ref(node).name, text(node, "properties", "email"), role)


def _role(ownership: Json) -> str:
    custom = ownership.get("ownershipType")
    return connectors.owner_role(
        text(custom, "urn"), text(custom, "info", "name"), text(ownership, "type")
    )


def _property(entry: Json) -> Property:
    defined = entry["structuredProperty"]
    people = {entity["urn"]: entity for entity in items(entry, "valueEntities")}
    values = items(entry, "values")
    return connectors.structured_property(
        defined["urn"],
        text(defined, "definition", "qualifiedName"),
        text(defined, "definition", "displayName"),
        (v["stringValue"] if "stringValue" in v else float(v["numberValue"]) for v in values),
        lambda urn: _owner(people.get(urn, {"urn": urn})),
    )


def _usage(summary: Json) -> Usage | None:
    uses = summary.get("queryCountLast30Days", summary.get("viewCountLast30Days"))
    users = summary.get("uniqueUserCountLast30Days") or None  # 0 also when nothing is recorded
    return None if uses is None and users is None else Usage(uses, users)


def _documents(node: Json) -> Iterator[Document]:
    for found in sorted(items(node, "relatedDocuments", "documents"), key=lambda d: str(d["urn"])):
        if _is_published(found):  # their owners are also shown drafts
            yield Document(found["urn"], ref(found).name, text(found, "info", "contents", "text"))


def _is_published(document: Json) -> bool:
    return text(document, "info", "status", "state") == "PUBLISHED"
