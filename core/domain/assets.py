"""An asset as people mean it: a dbt model and its sibling table are one."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import TypeVar

from core.domain.entities import (
    Assertion,
    Column,
    ColumnEdge,
    DbtNode,
    Entity,
    Incident,
    Operation,
    Owner,
    Part,
    Profile,
    Ref,
    Result,
    SchemaChange,
    SqlChange,
)
from core.domain.phrases import words_of
from core.domain.urns import Kind, Urn, id_of, kind_of, table_name

T = TypeVar("T")
# Platforms whose entities describe a table without holding its data.
MODELLING_PLATFORMS = frozenset({"dbt", "sqlmesh", "dataform"})
_NOT_TABLES = dict.fromkeys(["s3", "gcs", "abs", "hdfs", "file"], "dataset") | {"kafka": "topic"}
SENSITIVE = frozenset(
    {"pii", "phi", "pci", "personal", "personally", "gdpr", "ccpa", "hipaa"}
    | {"sensitive", "confidential", "restricted", "secret"}
)
_NOUNS = {
    Kind.DATASET: "table",
    Kind.JOB: "job",
    Kind.FLOW: "pipeline",
    Kind.DATA_PRODUCT: "data product",
    Kind.TERM: "glossary term",
    Kind.USER: "person",
    Kind.GROUP: "team",
    Kind.ML_MODEL: "ML model",
    Kind.OTHER: "asset",
}


@dataclass(frozen=True)
class Asset:
    twins: tuple[Entity, ...]  # the one that holds the data comes first

    @classmethod
    def of(cls, entity: Entity) -> Asset:
        others = [twin for twin in entity.twins if twin.is_live]
        # DataHub's hook can also pair a table with a dbt model that only reads it.
        namesakes = [twin for twin in others if table_name(twin.urn) == table_name(entity.urn)]
        twins = [entity, *(namesakes or others)]
        return cls(tuple(sorted(twins, key=lambda e: (e.platform in MODELLING_PLATFORMS, e.urn))))

    @property
    def main(self) -> Entity:
        return self.twins[0]

    @property
    def urn(self) -> Urn:
        return self.twins[0].urn

    @cached_property
    def urns(self) -> tuple[Urn, ...]:
        return tuple(twin.urn for twin in self.twins)

    @property
    def name(self) -> str:
        # A table that only dbt has reported has no name but its id.
        return self.main.name.rpartition(".")[2] if self.is_stub else self.main.name

    @property
    def is_stub(self) -> bool:
        """Whether only dbt has reported its table."""
        return len(self.twins) > 1 and self.main.name == id_of(self.urn) and not self.main.subtypes

    @property
    def dbt(self) -> DbtNode | None:
        return next((twin.dbt for twin in self.twins if twin.dbt), None)

    @property
    def ref(self) -> Ref:
        return Ref(self.urn, self.name)

    @property
    def kind(self) -> Kind:
        return kind_of(self.twins[0].urn)

    @property
    def is_view(self) -> bool:
        """Whether it holds no rows of its own, or only a copy that the warehouse refreshes."""
        if self.dbt and self.dbt.materialization in ("view", "ephemeral"):
            return True
        return any("view" in subtype.casefold() for subtype in self.main.subtypes)

    @property
    def is_table(self) -> bool:
        return self.kind is Kind.DATASET and not self.is_view

    @property
    def is_model(self) -> bool:
        """Whether dbt builds it from other tables, by SQL that DataHub has."""
        return bool(self.dbt and self.dbt.type in ("model", "snapshot"))

    @property
    def sort(self) -> str:
        """What it is, such as "snowflake view": enough to tell copies apart."""
        noun = "view" if self.is_view else _NOUNS.get(self.kind, self.kind.value)
        platform = self.main.platform
        if self.dbt and self.dbt.materialization == "ephemeral":
            noun = "ephemeral model"
        elif self.dbt and self.dbt.materialization == "incremental":
            noun = "incremental table"
        elif self.is_table:
            noun = next(iter(self.main.subtypes), _NOT_TABLES.get(platform, noun)).lower()
        return f"{platform} {noun.removeprefix(f'{platform} ')}".strip()

    @property
    def unread(self) -> frozenset[Part]:
        return frozenset().union(*(twin.unread for twin in self.twins))

    def merged(self, field: Callable[[Entity], Iterable[T]]) -> tuple[T, ...]:
        """One field of every twin, without repeats."""
        return tuple(dict.fromkeys(item for twin in self.twins for item in field(twin)))

    @property
    def upstreams(self) -> list[Urn]:
        """One hop above it. The edge between its own twins is not lineage."""
        return [urn for urn in self.merged(lambda twin: twin.upstreams) if urn not in self.urns]

    @property
    def labels(self) -> tuple[Ref, ...]:
        return self.merged(lambda twin: twin.labels)

    @property
    def column_edges(self) -> tuple[ColumnEdge, ...]:
        return self.merged(lambda twin: twin.column_edges)

    @property
    def incidents(self) -> tuple[Incident, ...]:
        return tuple({each.urn: each for twin in self.twins for each in twin.incidents}.values())

    @cached_property
    def owners(self) -> tuple[Owner, ...]:
        """Each owner once, with all of their roles."""
        held: dict[Urn, list[Owner]] = {}
        for owner in self.merged(lambda twin: twin.owners):
            held.setdefault(owner.urn.casefold(), []).append(owner)
        return tuple(
            replace(
                max(same, key=lambda o: bool(o.email)),
                role=", ".join(dict.fromkeys(o.role for o in same if o.role)),
            )
            for same in held.values()
        )

    @property
    def displayed_first(self) -> list[Entity]:
        """The primary twin first: where twins differ, DataHub's UI shows its values."""
        return sorted(self.twins, key=lambda twin: not twin.is_primary)

    @property
    def described_twin(self) -> Entity:
        """The twin whose description DataHub shows; an edit on either beats ingested text."""
        twins = self.displayed_first
        edited = (twin for twin in twins if (twin.edited_description or "").strip())
        return next(edited, None) or next((t for t in twins if t.description), twins[0])

    @property
    def description(self) -> str:
        return self.described_twin.description

    @cached_property
    def _column_copies(self) -> dict[str, list[tuple[Entity, Column]]]:
        copies: dict[str, list[tuple[Entity, Column]]] = {}
        for twin in self.twins:
            for column in twin.columns:
                copies.setdefault(column.name.casefold(), []).append((twin, column))
        return copies

    def described_column(self, name: str) -> tuple[Entity, Column] | None:
        """The twin, and its own copy of the column, whose description DataHub shows."""
        return min(
            self._column_copies.get(name.casefold(), ()),
            key=lambda c: (
                not (c[1].edited_description or "").strip(),
                not c[1].description,
                not c[0].is_primary,
            ),
            default=None,
        )

    def column(self, name: str) -> Column | None:
        """With the type from the twin that holds the data, and the text and labels of both."""
        if not (described := self.described_column(name)):
            return None
        copies = [column for _, column in self._column_copies[name.casefold()]]
        return replace(
            copies[0],
            ingested_description=described[1].ingested_description,
            edited_description=described[1].edited_description,
            tags=tuple(dict.fromkeys(tag for copy in copies for tag in copy.tags)),
            terms=tuple(dict.fromkeys(term for copy in copies for term in copy.terms)),
        )

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return tuple(column for name in self._column_copies if (column := self.column(name)))

    @property
    def deprecation(self) -> str | None:
        """The note, which may be empty; None unless it is deprecated."""
        return max((t.deprecation for t in self.twins if t.deprecation is not None), default=None)

    @property
    def popularity(self) -> int:
        return max((twin.usage.queries or 0 for twin in self.twins if twin.usage), default=0)

    @property
    def operations(self) -> tuple[Operation, ...]:
        """Those of the twin that holds the data; another's only where it has none."""
        return next((twin.operations for twin in self.twins if twin.operations), ())

    @property
    def profiles(self) -> tuple[Profile, ...]:
        return next((twin.profiles for twin in self.twins if twin.profiles), ())

    @property
    def runs(self) -> tuple[Result, ...]:
        return next((twin.runs for twin in self.twins if twin.runs), ())

    @cached_property
    def checks(self) -> tuple[Assertion, ...]:
        return tuple(
            {check.urn: check for twin in self.twins for check in twin.assertions}.values()
        )

    @property
    def own_checks(self) -> list[Assertion]:
        """Without the relationship tests of other models, which dbt's connector repeats here."""
        return [check for check in self.checks if not check.is_mirror]

    @property
    def defining_twin(self) -> Entity:
        """The twin whose SQL is read. dbt's wins, since a warehouse rewrites a view's text."""
        return next((twin for twin in reversed(self.twins) if twin.view_sql), self.main)

    @property
    def sql_changes(self) -> tuple[SqlChange, ...]:
        return self.defining_twin.sql_changes

    @property
    def schema_twin(self) -> Entity:
        """The twin that holds the data, unless only dbt has listed its columns."""
        return next((twin for twin in self.twins if twin.columns), self.main)

    @property
    def schema_changes(self) -> tuple[SchemaChange, ...]:
        return self.schema_twin.schema_changes

    def last_written(self, until: datetime | None = None) -> datetime | None:
        """Its newest write, build or loaded row. Dates after `until` are ignored as wrong."""
        moments = [op.at for op in self.operations if op.is_write]
        if self.is_table:
            moments += [run.at for run in self.runs if run.status == "SUCCESS"]
            moments += [r.loaded_at for c in self.checks for r in c.results[:1] if r.loaded_at]
        dated = filter(None, [*moments, self.main.last_modified])
        return max((at for at in dated if not until or at <= until), default=None)

    def is_sensitive(self, column: str) -> bool:
        """Whether its values may not be shown, by its own labels or by the whole table's."""
        labels = list(self.labels)
        if found := self.column(column):
            labels += found.labels
        return Part.SCHEMA in self.unread or any(map(marks_sensitive, labels))


def marks_sensitive(label: Ref) -> bool:
    return bool(SENSITIVE.intersection(words_of(f"{label.name} {label.urn}")))


def distinct_assets(entities: Iterable[Entity]) -> list[Asset]:
    """Twins count once; the order is kept."""
    assets: dict[Urn, Asset] = {}
    for asset in map(Asset.of, entities):
        assets.setdefault(asset.urn, asset)
    return list(assets.values())
