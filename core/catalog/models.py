"""What a catalogue knows, in the same form from either backend."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from core.catalog import urns
from core.catalog.urns import Kind, Urn

# How much history a backend returns, newest first. Both keep to these, so that hashes agree.
OPERATIONS_KEPT = 30
PROFILES_KEPT = 15
RESULTS_KEPT = 10
RUNS_KEPT = 10
QUERIES_KEPT = 5


class Part(StrEnum):
    """What a read adds to an entity's card. Ask only for what is needed: each costs DataHub."""

    CARD = "card"  # always read; appears only in `Entity.unread`
    SCHEMA = "schema"
    UPSTREAMS = "upstreams"
    NAMED_UPSTREAMS = "declared upstreams"
    COLUMN_LINEAGE = "column lineage"
    ALARM = "alarm"
    SIGNALS = "health signals"
    DOCUMENTS = "documents"
    SQL = "SQL"
    SCHEMA_HISTORY = "schema history"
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
    nullable: bool = True
    is_key: bool = False
    tags: tuple[Ref, ...] = ()
    terms: tuple[Ref, ...] = ()

    @property
    def name(self) -> str:
        return urns.column_name(self.path)

    @property
    def description(self) -> str:
        return self.edited_description or self.ingested_description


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

    @property
    def is_write(self) -> bool:
        return self.type not in ("ALTER", "DROP")


@dataclass(frozen=True, slots=True)
class Profile:
    """Of the whole table, never of a partition."""

    at: datetime | None  # None for DataHub Cloud's undated storage figures
    rows: int | None = None
    bytes: int | None = None


@dataclass(frozen=True, slots=True)
class Result:
    """One completed run of an assertion or a job."""

    at: datetime
    status: str  # SUCCESS, FAILURE, ERROR, SKIPPED, UP_FOR_RETRY; STARTED while a job runs
    url: str = ""


@dataclass(frozen=True, slots=True)
class Assertion:
    urn: Urn
    name: str  # its description, else the tool's own name for the check, else its type
    type: str = ""  # DATASET, FRESHNESS, VOLUME, SQL, FIELD, DATA_SCHEMA, CUSTOM
    columns: tuple[str, ...] = ()
    results: tuple[Result, ...] = ()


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
    change: str  # ADD, REMOVE or MODIFY


@dataclass(frozen=True, slots=True)
class Entity:
    """One URN. Fields of a part that was not asked for, or is in `unread`, are empty."""

    urn: Urn
    name: str
    exists: bool = True
    removed: bool = False  # soft-deleted
    unread: frozenset[Part] = frozenset()  # failed or forbidden: unknown, not "none"

    # The card
    qualified_name: str = ""
    platform: str = ""
    subtypes: tuple[str, ...] = ()
    ingested_description: str = ""  # a term's definition, a document's text
    edited_description: str | None = None
    url: str = ""  # in the tool that it comes from
    deprecation: str | None = None  # the note, which may be empty; None unless deprecated
    last_modified: datetime | None = None  # of the data; for a dashboard, its last refresh
    owners: tuple[Owner, ...] = ()
    tags: tuple[Ref, ...] = ()
    terms: tuple[Ref, ...] = ()
    domain: Ref | None = None
    products: tuple[Ref, ...] = ()
    parent: Ref | None = None  # container, a job's flow, a term's group, a domain's parent
    properties: tuple[Property, ...] = ()
    usage: Usage | None = None
    email: str = ""  # of a person or a group; never the editable one
    groups: tuple[Ref, ...] = ()  # that a person is in
    related: tuple[Urn, ...] = ()  # the assets that a document or an incident is about
    published: bool = True
    is_primary: bool = False
    twins: tuple[Entity, ...] = ()  # siblings, read with the same parts; theirs is empty

    columns: tuple[Column, ...] = ()  # SCHEMA
    upstreams: tuple[Urn, ...] = ()  # UPSTREAMS: one hop, jobs and twins included, sorted
    # NAMED_UPSTREAMS of a dataset: those too that DataHub has deleted, or never ingested
    named_upstreams: tuple[Urn, ...] = ()
    # COLUMN_LINEAGE: edges into a dataset, through a job, or into a chart's or dashboard's fields
    column_edges: tuple[ColumnEdge, ...] = ()
    alarmed: bool = False  # ALARM: an active incident, or an assertion that last did not pass
    operations: tuple[Operation, ...] = ()  # SIGNALS, and the next five
    profiles: tuple[Profile, ...] = ()
    assertions: tuple[Assertion, ...] = ()
    incidents: tuple[Incident, ...] = ()  # active and resolved; for an incident's URN, itself
    runs: tuple[Result, ...] = ()  # of a job
    tests: tuple[MetadataTest, ...] = ()
    documents: tuple[Document, ...] = ()  # DOCUMENTS: published ones that name this asset
    links: tuple[WebLink, ...] = ()  # DOCUMENTS
    view_sql: str = ""  # SQL
    queries: tuple[SavedQuery, ...] = ()  # SQL
    schema_changes: tuple[SchemaChange, ...] = ()  # SCHEMA_HISTORY, for the first URN of a read
    members: tuple[Ref, ...] = ()  # MEMBERS of a group, data product, flow or dashboard

    @property
    def kind(self) -> Kind:
        return urns.kind_of(self.urn)

    @property
    def description(self) -> str:
        return self.edited_description or self.ingested_description


class Direction(StrEnum):
    UPSTREAM = "UPSTREAM"
    DOWNSTREAM = "DOWNSTREAM"


@dataclass(frozen=True, slots=True)
class Lineage:
    """Everything within reach of the starting URNs, nearest first, without deleted nodes.

    Every node has its `upstreams`, so the edges are complete among the nodes that are here.
    """

    nodes: Mapping[Urn, Entity]  # the starting entities too
    upstream: tuple[Urn, ...] = ()
    downstream: tuple[Urn, ...] = ()
    omitted: Mapping[Direction, int] = field(default_factory=dict)  # past the limit
    unread: frozenset[Direction] = frozenset()  # failed in whole or in part


@dataclass(frozen=True, slots=True)
class Query:
    """One search. A hit matches any of the name and text fields, and all of the filters."""

    kinds: tuple[Kind, ...] = ()  # empty: every kind that can be searched

    # Names, in any letter case. A person's email counts as a name.
    names: tuple[str, ...] = ()  # the whole name or title
    prefixes: tuple[str, ...] = ()  # how the name starts; with `suffixes`, finds typos
    suffixes: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()  # how a dataset's qualified name or id ends: `schema.table`
    # Full text over names, descriptions and columns: any one phrase, with all of its words.
    # It cannot share a query with the name fields.
    phrases: tuple[str, ...] = ()

    # Filters; within one, any value will do.
    platforms: tuple[str, ...] = ()
    owners: tuple[Urn, ...] = ()
    labels: tuple[Urn, ...] = ()  # tags or terms, on the asset or on one of its columns
    domains: tuple[Urn, ...] = ()
    columns: tuple[str, ...] = ()  # has a column of this name

    limit: int = 50


@dataclass(frozen=True, slots=True)
class Hits:
    entities: tuple[Entity, ...]  # the backend's order is only a hint
    total: int
