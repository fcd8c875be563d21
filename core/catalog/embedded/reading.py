"""Builds entities from stored aspects, a batch at a time."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from core.catalog import connectors
from core.catalog.embedded import history, signals
from core.catalog.embedded.columns import column_edges, documentation, foreign_keys, read_columns
from core.catalog.embedded.store import Store
from core.catalog.stored.naming import description_of, name_of, platform_for
from core.catalog.stored.shapes import Aspects
from core.domain.clock import moment
from core.domain.entities import (
    QUERIES_KEPT,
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
from core.domain.urns import Kind, Urn, key_of, kind_of

T = TypeVar("T")
# Aspects that can be large are fetched only for the part that needs them.
_NEEDED_FOR = {
    "schemaMetadata": Part.SCHEMA,
    "editableSchemaMetadata": Part.SCHEMA,
    "upstreamLineage": Part.COLUMN_LINEAGE,
    "dataJobInputOutput": Part.COLUMN_LINEAGE,
    "inputFields": Part.COLUMN_LINEAGE,
    "testResults": Part.SIGNALS,
    "viewProperties": Part.SQL,
}
_MAX_WALK = 40_000  # nodes that are counted past the limit; DataHub gives up there too
_BAD = ("FAILURE", "ERROR", "SKIPPED")  # what DataHub's `health` counts as failing
_NOTHING = Aspects()


class Reader:
    """Serves one request, so what it remembers of owners and labels cannot go stale."""

    def __init__(self, store: Store, parts: Collection[Part], now: int) -> None:
        self._store = store
        self._parts = frozenset(parts)
        self._now = now
        self._others: dict[Urn, Aspects] = {}
        self._refs: dict[Urn, Ref] = {}
        self._owners: dict[tuple[Urn, str, str], Owner] = {}

    def entities(self, urns: Sequence[Urn]) -> dict[Urn, Entity]:
        skipped = [aspect for aspect, part in _NEEDED_FOR.items() if part not in self._parts]
        held = self._store.aspects(dict.fromkeys(urns), skipped)
        twins = {twin for aspects in held.values() for twin in aspects.siblings.siblings}
        held |= self._store.aspects(twins - held.keys(), skipped)
        fields = {urn: self._card(urn, aspects) for urn, aspects in held.items()}
        for name, values in self._batched_fields(held):
            for urn, value in values.items():
                fields[urn][name] = value

        def entity(urn: Urn, twins: tuple[Entity, ...] = ()) -> Entity:
            if urn in fields:
                return Entity(urn, twins=twins, **fields[urn])
            return connectors.missing(urn)

        return {
            urn: entity(
                urn, tuple(entity(t) for t in held.get(urn, _NOTHING).siblings.siblings if t != urn)
            )
            for urn in urns
        }

    def lineage(
        self, urns: Sequence[Urn], directions: Collection[Direction], limit: int
    ) -> Lineage:
        reached = {direction: self._walk(urns, direction) for direction in directions}
        omitted = {way: len(found) - limit for way, found in reached.items() if len(found) > limit}
        up, down = (reached.get(way, [])[:limit] for way in Direction)
        nodes = self.entities([*urns, *up, *down])
        deleted = {urn: e for urn, e in nodes.items() if e.removed and urn not in urns}
        return Lineage(
            {urn: entity for urn, entity in nodes.items() if urn not in deleted},
            tuple(urn for urn in up if urn not in deleted),
            tuple(urn for urn in down if urn not in deleted),
            omitted,
            deleted=deleted,
        )

    def _walk(self, urns: Sequence[Urn], direction: Direction) -> list[Urn]:
        seen, frontier = set(urns), list(urns)
        reached: list[Urn] = []
        while frontier and len(reached) < _MAX_WALK:
            hop = self._store.neighbours(frontier, direction is Direction.UPSTREAM, "live NOT NULL")
            frontier = sorted({urn for found in hop.values() for urn in found} - seen)
            seen.update(frontier)
            reached += frontier
        return reached

    def _card(self, urn: Urn, held: Aspects) -> dict[str, Any]:
        kind, info, ref = kind_of(urn), held.info, self._ref
        description = description_of(held)
        parent = held.container.container or info.parent_node or info.parent_domain
        if kind is Kind.JOB:
            parent = key_of(urn)[0]
        modified = info.last_modified.time if kind is Kind.DATASET else info.last_refreshed
        custom = connectors.texts(info.custom_properties) if kind is Kind.DATASET else {}
        groups = held.group_membership.groups + held.native_group_membership.native_groups
        owners = (self._owner(o.owner, o.type, o.type_urn) for o in held.ownership.owners)
        return {
            "name": name_of(urn, held),
            "removed": held.status.removed,
            "qualified_name": info.qualified_name,
            "platform": platform_for(urn, held),
            "subtypes": held.sub_types.type_names,
            "ingested_description": description
            or ("" if kind is Kind.DATASET else documentation(held)),
            "edited_description": description
            if kind in connectors.ONE_TEXT
            else held.edits.description,
            "url": info.external_url or info.dashboard_url or info.chart_url,
            "deprecation": held.deprecation.note if held.deprecation.deprecated else None,
            "last_modified": moment(modified),
            "owners": tuple(dict.fromkeys(owners)),
            "tags": tuple(ref(tag.tag) for tag in held.global_tags.tags),
            "terms": tuple(ref(term.urn) for term in held.glossary_terms.terms),
            "domain": next(map(ref, held.domains.domains), None),
            "parent": ref(parent) if parent else None,
            "properties": tuple(self._properties(held)),
            "email": info.email,
            "groups": tuple(map(ref, sorted(set(groups)))),
            "related": info.entities + tuple(related.asset for related in info.related_assets),
            "published": kind is not Kind.DOCUMENT or info.state.state == "PUBLISHED",
            "dbt": connectors.dbt_node(custom),
            "is_primary": held.siblings.primary,
        }

    def _batched_fields(self, held: dict[Urn, Aspects]) -> Iterator[tuple[str, Mapping[Urn, Any]]]:
        store, parts = self._store, self._parts
        yield "usage", signals.read_usage(store, held, self._now)
        yield "products", self._each(store.referrers(held, "offers"), self._ref)
        if Part.SCHEMA in parts:
            yield "columns", read_columns(store, held, self._ref)
            yield "foreign_keys", {urn: foreign_keys(each) for urn, each in held.items()}
        if Part.UPSTREAMS in parts:
            yield "upstreams", {u: tuple(up) for u, up in store.neighbours(held, True).items()}
            lost = store.neighbours(held, True, "live IS NOT 1 AND urn LIKE 'urn:li:dataset:%'")
            yield "lost_upstreams", {urn: tuple(up) for urn, up in lost.items()}
        if Part.COLUMN_LINEAGE in parts:
            yield "column_edges", {urn: column_edges(urn, each) for urn, each in held.items()}
        if parts & {Part.ALARM, Part.SIGNALS}:
            yield from self._health(held)
        if Part.CHECKS in parts and Part.SIGNALS not in parts:
            yield "assertions", signals.read_assertions(store, held, results=0)
        if Part.DOCUMENTS in parts:
            yield "documents", self._each(store.referrers(held, "describes"), self._document)
            yield "links", {urn: _links(aspects) for urn, aspects in held.items()}
        if Part.SQL in parts:
            defined = {urn: each.view_properties for urn, each in held.items()}
            yield "view_sql", {urn: each.view_logic for urn, each in defined.items()}
            yield "compiled_sql", {u: each.formatted_view_logic for u, each in defined.items()}
        if Part.HISTORY in parts:
            yield "schema_changes", history.read_schema_changes(store, held, self._now)
            yield "sql_changes", history.read_sql_changes(store, held, self._now)
        if Part.QUERIES in parts:
            saved = {u: q[:QUERIES_KEPT] for u, q in store.referrers(held, "queries").items()}
            yield "queries", self._each(saved, self._query)
        if Part.MEMBERS in parts:
            yield "members", self._members(held)

    def _health(self, held: dict[Urn, Aspects]) -> Iterator[tuple[str, Mapping[Urn, Any]]]:
        store = self._store
        incidents = signals.read_incidents(store, held)
        if Part.SIGNALS in self._parts:
            assertions = signals.read_assertions(store, held)
            yield "assertions", assertions
            yield "incidents", incidents
            yield "operations", signals.read_operations(store, held)
            yield "profiles", signals.read_profiles(store, held)
            yield "runs", signals.read_runs(store, held)
            yield "tests", {urn: self._tests(aspects) for urn, aspects in held.items()}
        else:
            assertions = signals.read_assertions(store, held, results=1)
        if Part.ALARM in self._parts:
            alarmed = {
                urn: any(incident.active for incident in incidents[urn])
                or any(r.status in _BAD for each in assertions[urn] for r in each.results[:1])
                for urn in held
            }
            yield "alarmed", alarmed

    def _tests(self, held: Aspects) -> tuple[MetadataTest, ...]:
        results = held.test_results
        return tuple(
            MetadataTest(
                item.test, self._ref(item.test).name, passing, self._other(item.test).info.category
            )
            for passing, items in ((False, results.failing), (True, results.passing))
            for item in items
        )

    def _document(self, urn: Urn) -> Document:
        return Document(urn, self._ref(urn).name, self._other(urn).info.contents.text)

    def _query(self, urn: Urn) -> SavedQuery:
        return SavedQuery(self._other(urn).info.name, self._other(urn).info.statement.value)

    def _members(self, urns: Collection[Urn]) -> dict[Urn, tuple[Ref, ...]]:
        sql = """SELECT urn AS item FROM entities WHERE live AND urn IN (
            SELECT urn FROM links WHERE target = given.value AND role = 'joins' UNION ALL
            SELECT target FROM links WHERE urn = given.value AND (role = 'offers' OR role = 'reads'
                AND urn LIKE 'urn:li:dashboard:%' AND target LIKE 'urn:li:chart:%')) ORDER BY urn"""
        return self._each(self._store.linked(urns, sql), self._ref)

    def _properties(self, held: Aspects) -> Iterator[Property]:
        for assignment in held.structured_properties.properties:
            urn, values = assignment.property_urn, assignment.plain_values
            defined = self._other(urn).info
            yield connectors.structured_property(
                urn, defined.qualified_name, defined.display_name, values, self._owner
            )

    def _owner(self, urn: Urn, legacy_type: str = "", type_urn: Urn = "") -> Owner:
        key = (urn, legacy_type, type_urn)
        if key not in self._owners:
            type_name = type_urn and self._other(type_urn).info.name
            role = connectors.owner_role(type_urn, type_name, legacy_type)
            self._owners[key] = Owner(urn, self._ref(urn).name, self._other(urn).info.email, role)
        return self._owners[key]

    def _each(
        self, found: dict[Urn, list[Urn]], read: Callable[[Urn], T]
    ) -> dict[Urn, tuple[T, ...]]:
        """Fetches all the linked entities in one query, then reads each of them."""
        self._fetch(found)
        return {urn: tuple(map(read, others)) for urn, others in found.items()}

    def _ref(self, urn: Urn) -> Ref:
        if urn not in self._refs:
            self._refs[urn] = Ref(urn, name_of(urn, self._other(urn)))
        return self._refs[urn]

    def _other(self, urn: Urn) -> Aspects:
        if urn not in self._others:
            self._fetch({urn: [urn]})
        return self._others[urn]

    def _fetch(self, found: dict[Urn, list[Urn]]) -> None:
        urns = {urn for others in found.values() for urn in others if urn not in self._others}
        self._others |= dict.fromkeys(urns, _NOTHING) | self._store.aspects(urns, _NEEDED_FOR)


def _links(held: Aspects) -> tuple[WebLink, ...]:
    return tuple(WebLink(link.url, link.description) for link in held.institutional_memory.elements)
