"""What a catalogue knows, in the same form from either backend."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Literal

from core.domain import urns
from core.domain.urns import Kind, Urn

# How much history a backend returns, newest first. Both keep to these, so that hashes agree.
OPERATIONS_KEPT = 30
PROFILES_KEPT = 15
RESULTS_KEPT = 10
RUNS_KEPT = 10
QUERIES_KEPT = 5
VERSIONS_KEPT = 20  # of a schema or a definition, as DataHub does
HISTORY_KEPT = timedelta(days=14)  # how far back their changes are read
# Maintenance, changes of definition and reads. Delta Lake's plain WRITE is a custom type too.
_NO_WRITE = re.compile(
    r"(?i)(optimize|vacuum|reorg|fsck|analyze|compute|upgrade|(un)?set|alter|drop|rename|comment"
    r"|(add|change|replace).(col|constraint)|grant|revoke|select|(custom.)?read|show|describe)"
)


class Part(StrEnum):
    """What a read adds to an entity's card. Ask only for what is needed: each costs DataHub."""

    CARD = "card"  # always read; appears only in `Entity.unread`
    SCHEMA = "schema"
    UPSTREAMS = "upstreams"
    COLUMN_LINEAGE = "column lineage"
    CHECKS = "checks"  # assertions without their results; SIGNALS has both
    SIGNALS = "health signals"
    DOCUMENTS = "documents"
    SQL = "SQL"
    QUERIES = "saved queries"
    HISTORY = "change history"
    MEMBERS = "members"


@dataclass(frozen=True, slots=True)
class Ref:
    urn: Urn
    name: str


@dataclass(frozen=True, slots=True)
class Owner:
    """A person or a group."""

    urn: Urn
    name: str
    email: str = ""  # never the one that users can edit: approvals rest on it
    role: str = ""  # as DataHub words it, such as "Technical Owner"
    role_urn: Urn = ""

    @property
    def is_group(self) -> bool:
        return urns.kind_of(self.urn) is Kind.GROUP


@dataclass(frozen=True, slots=True)
class Property:
    """A structured property. A value that is a person or a group is an `Owner`."""

    name: str  # qualified, such as `acme.freshnessSla`
    label: str
    values: tuple[str | float | Owner, ...]


@dataclass(frozen=True, slots=True)
class Column:
    path: str  # as stored; writes need it
    type: str = ""
    ingested_description: str = ""  # else the field's propagated documentation
    edited_description: str | None = None
    nullable: bool | None = True  # None where the connector does not know
    is_key: bool = False
    tags: tuple[Ref, ...] = ()
    terms: tuple[Ref, ...] = ()
    ingested_labels: tuple[Urn, ...] = ()  # the tags and terms that only their source can remove

    @property
    def name(self) -> str:
        return urns.column_name(self.path)

    @property
    def labels(self) -> tuple[Ref, ...]:
        return (*self.tags, *self.terms)

    @property
    def description(self) -> str:
        return _shown(self.edited_description, self.ingested_description)


@dataclass(frozen=True, slots=True)
class ForeignKey:
    columns: tuple[str, ...]
    parent: Urn
    parent_columns: tuple[str, ...]


@dataclass(frozen=True, slots=True, order=True)
class ColumnRef:
    urn: Urn
    name: str  # as displayed


@dataclass(frozen=True, slots=True, order=True)
class ColumnEdge:
    upstream: ColumnRef
    downstream: ColumnRef


@dataclass(frozen=True, slots=True)
class Usage:
    """The last 30 days."""

    queries: int | None = None  # views, for a dashboard or a chart
    users: int | None = None


@dataclass(frozen=True, slots=True)
class Operation:
    at: datetime  # when the table was written, not when that was reported
    type: str  # INSERT, UPDATE, CREATE, ALTER, DROP...
    rows: int | None = None
    custom_type: str = ""  # the source's own word, where the type is CUSTOM or UNKNOWN

    @property
    def is_write(self) -> bool:
        return self.type not in ("ALTER", "DROP") and not _NO_WRITE.match(self.custom_type)


@dataclass(frozen=True, slots=True)
class ColumnProfile:
    """`low`, `high` and `mean` are real data: see `Asset.is_sensitive` before showing them."""

    name: str
    nulls: int | None = None
    distinct: int | None = None
    low: str = ""  # a number, a date or a time
    high: str = ""
    mean: float | None = None
    deviation: float | None = None


@dataclass(frozen=True, slots=True)
class Profile:
    """Of the whole table, never of a partition."""

    at: datetime | None  # None for DataHub Cloud's undated storage figures
    rows: int | None = None
    bytes: int | None = None
    columns: tuple[ColumnProfile, ...] = ()


@dataclass(frozen=True, slots=True)
class Result:
    """One run of an assertion, a job or a dbt model."""

    at: datetime
    status: str  # SUCCESS, WARN, FAILURE, ERROR, SKIPPED, UP_FOR_RETRY; STARTED while a job runs
    url: str = ""
    failures: int | None = None  # the rows that a test returned
    message: str = ""
    loaded_at: datetime | None = None  # the newest row that a freshness check saw


class CheckKind(StrEnum):
    UNIQUE = "unique"
    NOT_NULL = "not null"
    ACCEPTED_VALUES = "accepted values"
    RELATIONSHIP = "relationship"
    FRESHNESS = "freshness"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Assertion:
    urn: Urn
    name: str  # its description, else the tool's own name for the check, else its type
    type: str = ""  # DATASET, FRESHNESS, VOLUME, SQL, FIELD, DATA_SCHEMA, CUSTOM
    columns: tuple[str, ...] = ()
    results: tuple[Result, ...] = ()
    kind: CheckKind = CheckKind.OTHER
    limits: str = ""  # of a freshness check, in words
    references: tuple[str, str] | None = None  # a relationship's parent model, and its column
    values: tuple[str, ...] = ()  # those that it accepts
    test: str = ""  # dbt's name for it, as its log has it
    is_mirror: bool = False  # dbt's connector repeats a relationship on its parent


@dataclass(frozen=True, slots=True)
class Incident:
    urn: Urn
    title: str
    active: bool
    opened: datetime | None = None
    updated: datetime | None = None
    type: str = ""
    description: str = ""


@dataclass(frozen=True, slots=True)
class MetadataTest:
    """One of DataHub's Tests: usually about governance or cost, not about the data."""

    urn: Urn
    name: str
    passing: bool
    category: str = ""


@dataclass(frozen=True, slots=True)
class Document:
    urn: Urn
    title: str
    text: str


@dataclass(frozen=True, slots=True)
class WebLink:
    url: str
    label: str


@dataclass(frozen=True, slots=True)
class SavedQuery:
    name: str
    sql: str


@dataclass(frozen=True, slots=True)
class SchemaChange:
    at: datetime
    column: str
    before: str | None  # its type; None where there was no such column
    after: str | None


@dataclass(frozen=True, slots=True)
class SqlChange:
    at: datetime  # when a connector saw it, as for a schema
    before: str
    after: str
    compiled_before: str = ""  # empty unless both are known
    compiled_after: str = ""


@dataclass(frozen=True, slots=True)
class DbtNode:
    id: str  # such as `model.shop.orders`
    materialization: str = ""
    path: str = ""  # of its file in the project

    @property
    def type(self) -> str:
        return self.id.partition(".")[0]

    @property
    def name(self) -> str:
        """As `ref` and dbt's log have it; an alias gives its table another."""
        parts = self.id.split(".")
        return parts[2] if self.type in ("model", "test") and len(parts) > 2 else parts[-1]


@dataclass(frozen=True, slots=True)
class Entity:
    """One URN. Fields of a part that was not asked for, or is in `unread`, are empty."""

    urn: Urn
    name: str
    exists: bool = True
    removed: bool = False  # soft-deleted
    unread: frozenset[Part] = frozenset()  # failed or forbidden: unknown, not "none"
    is_deferred: bool = False  # SIGNALS is unread only to spare DataHub: ask for fewer at once

    # The card
    qualified_name: str = ""
    platform: str = ""
    subtypes: tuple[str, ...] = ()
    ingested_description: str = ""  # a term's definition, a document's text
    edited_description: str | None = None
    url: str = ""  # in the tool that it comes from
    deprecation: str | None = None  # the note, which may be empty; None unless deprecated
    successor: Urn = ""  # of what is deprecated
    decommission: int = 0  # when that is to be removed, in milliseconds
    last_modified: datetime | None = None  # of the data; for a dashboard, its last refresh
    last_ingested: datetime | None = None  # when its connector last reported a dataset
    owners: tuple[Owner, ...] = ()
    tags: tuple[Ref, ...] = ()
    terms: tuple[Ref, ...] = ()
    domain: Ref | None = None
    other_domains: tuple[Urn, ...] = ()
    products: tuple[Ref, ...] = ()
    parent: Ref | None = None  # container, a job's flow, a term's group, a domain's parent
    properties: tuple[Property, ...] = ()
    usage: Usage | None = None
    email: str = ""  # of a person or a group; never the editable one
    groups: tuple[Ref, ...] = ()  # that a person is in
    related: tuple[Urn, ...] = ()  # the assets that a document or an incident is about
    published: bool = True
    dbt: DbtNode | None = None
    is_primary: bool = False
    twins: tuple[Entity, ...] = ()  # siblings, read with the same parts; theirs is empty

    columns: tuple[Column, ...] = ()  # SCHEMA
    foreign_keys: tuple[ForeignKey, ...] = ()  # SCHEMA: those that the warehouse declares
    upstreams: tuple[Urn, ...] = ()  # UPSTREAMS: one hop, jobs and twins included, sorted
    lost_upstreams: tuple[Urn, ...] = ()  # UPSTREAMS: datasets that are deleted or never ingested
    # COLUMN_LINEAGE: edges into a dataset, through a job, or into a chart's or dashboard's fields
    column_edges: tuple[ColumnEdge, ...] = ()
    operations: tuple[Operation, ...] = ()  # SIGNALS, and the next five
    profiles: tuple[Profile, ...] = ()
    assertions: tuple[Assertion, ...] = ()  # or CHECKS
    incidents: tuple[Incident, ...] = ()  # active and resolved; for an incident's URN, itself
    runs: tuple[Result, ...] = ()  # of a job, or of a dbt model
    tests: tuple[MetadataTest, ...] = ()
    documents: tuple[Document, ...] = ()  # DOCUMENTS: published ones that name this asset
    links: tuple[WebLink, ...] = ()  # DOCUMENTS
    view_sql: str = ""  # SQL
    compiled_sql: str = ""  # SQL: a dbt model's, without its Jinja
    queries: tuple[SavedQuery, ...] = ()  # QUERIES
    schema_changes: tuple[SchemaChange, ...] = ()  # HISTORY, newest first
    sql_changes: tuple[SqlChange, ...] = ()  # HISTORY
    members: tuple[Ref, ...] = ()  # MEMBERS of a group, data product, flow or dashboard

    @property
    def kind(self) -> Kind:
        return urns.kind_of(self.urn)

    @property
    def is_live(self) -> bool:
        return self.exists and not self.removed

    @property
    def labels(self) -> tuple[Ref, ...]:
        return (*self.tags, *self.terms)

    @property
    def description(self) -> str:
        return _shown(self.edited_description, self.ingested_description)


def _shown(edited: str | None, ingested: str) -> str:
    """Clearing a description in DataHub's UI can leave white space behind."""
    return edited if edited and edited.strip() else ingested


class Direction(StrEnum):
    UPSTREAM = "UPSTREAM"
    DOWNSTREAM = "DOWNSTREAM"


@dataclass(frozen=True, slots=True)
class Lineage:
    """Everything within reach of the starting URNs, nearest first.

    Every node has its `upstreams`, so the edges are complete among the nodes that are here. The
    walk goes on through deleted nodes, as DataHub's does; `Flow` knows what is really connected.
    """

    nodes: Mapping[Urn, Entity]  # the starting entities too
    upstream: tuple[Urn, ...] = ()
    downstream: tuple[Urn, ...] = ()
    omitted: Mapping[Direction, int] = field(default_factory=dict)  # past the limit
    unread: frozenset[Direction] = frozenset()  # failed in whole or in part
    deleted: Mapping[Urn, Entity] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Query:
    """One search. A hit matches any of the name and text fields, and all of the filters."""

    kinds: tuple[Kind, ...] = ()  # empty: every kind that can be searched

    # Names, in any letter case. A person's email counts as a name, as does a dbt node's own.
    names: tuple[str, ...] = ()  # the whole name or title
    prefixes: tuple[str, ...] = ()  # how the name starts; with `suffixes`, finds typos
    suffixes: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()  # how a dataset's qualified name or id ends: `schema.table`
    # Full text over names, descriptions and columns: any one phrase, with all of its words.
    # It cannot share a query with the name fields.
    phrases: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()  # alone in its query: the datasets that have these dbt tests

    # Filters; within one, any value will do.
    platforms: tuple[str, ...] = ()
    owners: tuple[Urn, ...] = ()  # in any letter case: recipes and logins spell people differently
    labels: tuple[Urn, ...] = ()  # tags or terms, on the asset or on one of its columns
    domains: tuple[Urn, ...] = ()
    columns: tuple[str, ...] = ()  # has a column of this name
    sources: tuple[Urn, ...] = ()  # has a column that is built from one of these datasets
    materializations: tuple[str, ...] = ()  # dbt's, such as "incremental"
    # Each twin is judged alone by these three.
    failing: bool = False  # an active incident, or an assertion or a run that last did not pass
    deprecated: bool = False
    lacking: frozenset[Literal["owner", "description"]] = frozenset()  # all of them

    limit: int = 50  # up to 5,000

    def within(self, scope: Urn) -> Query:
        """Narrowed to a domain, a tag or term, or else an owner."""
        if (kind := urns.kind_of(scope)) is Kind.DOMAIN:
            return replace(self, domains=(scope,))
        is_label = kind in (Kind.TAG, Kind.TERM)
        return replace(self, labels=(scope,)) if is_label else replace(self, owners=(scope,))


@dataclass(frozen=True, slots=True)
class Hits:
    entities: tuple[Entity, ...]  # the backend's order is only a hint
    total: int
