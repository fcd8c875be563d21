"""Builds entities and lineage from the facts that a backend has gathered."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from core.catalog.stored import columns, naming, signals
from core.catalog.stored.assertions import texts
from core.catalog.stored.facts import Facts
from core.catalog.stored.history import read_history
from core.catalog.stored.shapes import Aspects
from core.domain.clock import moment
from core.domain.entities import (
    QUERIES_KEPT,
    DbtNode,
    Direction,
    Document,
    Entity,
    Lineage,
    MetadataTest,
    Owner,
    Part,
    Property,
    Ref,
    SavedQuery,
    WebLink,
)
from core.domain.urns import Kind, Urn, id_of, is_urn, kind_of, ownership_type, platform_of

# These have one description, where other kinds have an ingested and an edited one.
ONE_TEXT = frozenset({Kind.TERM, Kind.TAG, Kind.DOMAIN, Kind.DATA_PRODUCT})
_NOTHING = Aspects()


def build(urns: Sequence[Urn], facts: Facts) -> dict[Urn, Entity]:
    builder = _Builder(facts)
    return {u: builder.entity(u, tuple(map(builder.entity, facts.twins(u)))) for u in urns}


def lineage_of(
    starts: Sequence[Urn],
    reached: Mapping[Direction, Sequence[Urn]],
    nodes: Mapping[Urn, Entity],
    omitted: Mapping[Direction, int],
    unread: frozenset[Direction] = frozenset(),
) -> Lineage:
    """`reached` is nearest first, and may hold what is deleted or was never ingested."""
    deleted = {urn: e for urn, e in nodes.items() if e.removed and urn not in starts}
    kept = {u: e for u, e in nodes.items() if u in starts or (e.is_live)}
    up, down = (tuple(u for u in reached.get(way, ()) if u in kept) for way in Direction)
    return Lineage(kept, up, down, {way: n for way, n in omitted.items() if n > 0}, unread, deleted)


class _Builder:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._fields: dict[Urn, dict[str, Any]] = {}
        self._refs: dict[Urn, Ref] = {}
        self._owners: dict[tuple[Urn, str, str], Owner] = {}

    def entity(self, urn: Urn, twins: tuple[Entity, ...] = ()) -> Entity:
        facts = self._facts
        unread = frozenset(facts.unread.get(urn, ()))
        if (held := facts.aspects.get(urn)) is None:
            if unread:
                return Entity(urn, id_of(urn), platform=platform_of(urn), unread=unread)
            return Entity(urn, id_of(urn) if is_urn(urn) else urn, exists=False)
        if urn not in self._fields:
            self._fields[urn] = self._card(urn, held)
            # The upstreams that can be seen keep a graph connected, so they are kept.
            for part in facts.parts - (unread - {Part.UPSTREAMS}):
                self._fields[urn] |= self._part(part, urn, held)
        is_deferred = urn in facts.deferred
        return Entity(urn, twins=twins, unread=unread, is_deferred=is_deferred, **self._fields[urn])

    def _card(self, urn: Urn, held: Aspects) -> dict[str, Any]:
        kind, info, ref, facts = kind_of(urn), held.info, self._ref, self._facts
        is_dataset, description = kind is Kind.DATASET, naming.description_of(held)
        parent = naming.parent_of(urn, held)
        groups = {*held.group_membership.groups, *held.native_group_membership.native_groups}
        owners = (self._owner(o.owner, o.type, o.type_urn) for o in held.ownership.owners)
        return {
            "name": naming.name_of(urn, held),
            "removed": held.status.removed,
            "qualified_name": info.qualified_name,
            "platform": naming.platform_for(urn, held),
            "subtypes": held.sub_types.type_names,
            "ingested_description": description
            or ("" if is_dataset else columns.documentation(held)),
            "edited_description": description if kind in ONE_TEXT else held.edits.description,
            "url": info.external_url or info.dashboard_url or info.chart_url,
            "deprecation": held.deprecation.note if held.deprecation.deprecated else None,
            "successor": held.deprecation.replacement if held.deprecation.deprecated else "",
            "decommission": held.deprecation.decommission_time * held.deprecation.deprecated,
            "last_modified": moment(info.last_modified.time if is_dataset else info.last_refreshed),
            "last_ingested": moment(facts.ingested.get(urn, 0)),
            "owners": tuple(dict.fromkeys(owners)),
            "tags": tuple(ref(tag.tag) for tag in held.global_tags.tags),
            "terms": tuple(ref(term.urn) for term in held.glossary_terms.terms),
            "domain": next(map(ref, held.domains.domains), None),
            "other_domains": held.domains.domains[1:],
            "products": tuple(map(ref, sorted(facts.linking("offers", urn)))),
            "parent": ref(parent) if parent else None,
            "properties": tuple(self._properties(held)),
            "usage": facts.usage.get(urn) or signals.cloud_usage(kind, held),
            "email": info.email,
            "groups": tuple(ref(g) for g in sorted(groups) if not self._other(g).status.removed),
            "related": info.entities + tuple(related.asset for related in info.related_assets),
            "published": naming.is_published(urn, held),
            "dbt": _dbt_node(texts(info.custom_properties)) if is_dataset else None,
            "is_primary": held.siblings.primary,
        }

    def _part(self, part: Part, urn: Urn, held: Aspects) -> dict[str, Any]:
        facts = self._facts
        match part:
            case Part.SCHEMA:
                found = columns.read_columns(urn, facts, self._ref)
                return {"columns": found, "foreign_keys": columns.foreign_keys(held)}
            case Part.UPSTREAMS:
                return {
                    "upstreams": tuple(facts.upstreams.get(urn, ())),
                    "lost_upstreams": tuple(facts.lost_upstreams.get(urn, ())),
                }
            case Part.COLUMN_LINEAGE:
                return {"column_edges": columns.column_edges(urn, held)}
            case Part.CHECKS if Part.SIGNALS not in facts.parts - facts.unread.get(urn, set()):
                return {"assertions": signals.read_assertions(urn, facts)}
            case Part.SIGNALS:
                checks, tests = signals.read_assertions(urn, facts), tuple(self._tests(held))
                return signals.read_signals(urn, facts) | {"assertions": checks, "tests": tests}
            case Part.DOCUMENTS:
                papers, links = facts.linking("describes", urn), held.institutional_memory.elements
                return {
                    "documents": tuple(map(self._document, sorted(papers))),
                    "links": tuple(WebLink(link.url, link.description) for link in links),
                }
            case Part.SQL:
                sql = held.view_properties
                return {"view_sql": sql.view_logic, "compiled_sql": sql.formatted_view_logic}
            case Part.QUERIES:
                saved = (self._other(q).info for q in sorted(facts.linking("queries", urn)))
                queries = [SavedQuery(info.name, info.statement.value) for info in saved]
                return {"queries": tuple(queries[:QUERIES_KEPT])}
            case Part.HISTORY:
                return read_history(urn, facts)
            case Part.MEMBERS:
                members = {*facts.linking("joins", urn), *naming.listed_members(urn, held)}
                live = (m for m in sorted(members) if naming.is_live(m, facts.aspects.get(m)))
                return {"members": tuple(map(self._ref, live))}
        return {}

    def _tests(self, held: Aspects) -> Iterator[MetadataTest]:
        results = held.test_results
        for passing, items in ((False, results.failing), (True, results.passing)):
            for test in (item.test for item in items):
                category = self._other(test).info.category
                yield MetadataTest(test, self._ref(test).name, passing, category)

    def _document(self, urn: Urn) -> Document:
        return Document(urn, self._ref(urn).name, self._other(urn).info.contents.text)

    def _properties(self, held: Aspects) -> Iterator[Property]:
        for assignment in held.structured_properties.properties:
            defined = self._other(assignment.property_urn).info
            name = defined.qualified_name or assignment.property_urn.split(":", 3)[-1]
            values = (
                self._owner(v) if isinstance(v, str) and v.startswith(naming.PEOPLE) else v
                for v in assignment.plain_values
            )
            yield Property(name, defined.display_name or name, tuple(values))

    def _owner(self, urn: Urn, legacy_type: str = "", type_urn: Urn = "") -> Owner:
        """Its role is its type's name, else that type's id or the older enum, in title case."""
        if (key := (urn, legacy_type, type_urn)) not in self._owners:
            stated = id_of(type_urn).removeprefix("__system__") or legacy_type
            worded = "" if stated.upper() == "NONE" else stated.replace("_", " ").title()
            role = self._other(type_urn).info.name or worded
            name, email = self._ref(urn).name, self._other(urn).info.email
            role_urn = type_urn or ownership_type(legacy_type or "NONE")
            self._owners[key] = Owner(urn, name, email, role, role_urn)
        return self._owners[key]

    def _ref(self, urn: Urn) -> Ref:
        if urn not in self._refs:
            self._refs[urn] = Ref(urn, naming.name_of(urn, self._other(urn)))
        return self._refs[urn]

    def _other(self, urn: Urn) -> Aspects:
        return self._facts.aspects.get(urn, _NOTHING)


def _dbt_node(properties: Mapping[str, str]) -> DbtNode | None:
    node = DbtNode(
        *(properties.get(key, "") for key in ("dbt_unique_id", "materialization", "dbt_file_path"))
    )
    return node if node.id or node.materialization else None
