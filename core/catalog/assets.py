"""An asset as people mean it: a dbt model and its sibling table are one."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import TypeVar

from core.catalog.models import Column, Entity, Operation, Owner, Part, Profile, Property, Ref
from core.catalog.urns import Kind, Urn, id_of

T = TypeVar("T")
# Platforms whose entities describe a table without holding its data.
MODELLING_PLATFORMS = frozenset({"dbt", "sqlmesh", "dataform"})
_NOT_TABLES = dict.fromkeys(["s3", "gcs", "abs", "hdfs", "file"], "dataset") | {"kafka": "topic"}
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
        twins = [entity, *(twin for twin in entity.twins if twin.exists and not twin.removed)]
        return cls(tuple(sorted(twins, key=lambda e: (e.platform in MODELLING_PLATFORMS, e.urn))))

    @property
    def main(self) -> Entity:
        return self.twins[0]

    @property
    def urn(self) -> Urn:
        return self.main.urn

    @property
    def urns(self) -> tuple[Urn, ...]:
        return tuple(twin.urn for twin in self.twins)

    @property
    def name(self) -> str:
        # A table that only dbt has reported has no name but its id.
        is_unnamed = len(self.twins) > 1 and self.main.name == id_of(self.urn)
        return self.main.name.rpartition(".")[2] if is_unnamed else self.main.name

    @property
    def ref(self) -> Ref:
        return Ref(self.urn, self.name)

    @property
    def kind(self) -> Kind:
        return self.main.kind

    @property
    def is_view(self) -> bool:
        return any("view" in subtype.casefold() for subtype in self.main.subtypes)

    @property
    def sort(self) -> str:
        """What it is, such as "snowflake view": enough to tell copies apart."""
        noun = "view" if self.is_view else _NOUNS.get(self.kind, self.kind.value)
        platform = self.main.platform
        if self.kind is Kind.DATASET and not self.is_view:
            noun = next(iter(self.main.subtypes), _NOT_TABLES.get(platform, noun)).lower()
        return f"{platform} {noun.removeprefix(f'{platform} ')}".strip()

    @property
    def unread(self) -> frozenset[Part]:
        return frozenset().union(*(twin.unread for twin in self.twins))

    def merged(self, field: Callable[[Entity], Iterable[T]]) -> tuple[T, ...]:
        """One field of every twin, without repeats."""
        return tuple(dict.fromkeys(item for twin in self.twins for item in field(twin)))

    @property
    def owners(self) -> tuple[Owner, ...]:
        """Each owner once, with all of their roles."""
        held: dict[Urn, list[Owner]] = {}
        for owner in self.merged(lambda twin: twin.owners):
            held.setdefault(owner.urn, []).append(owner)
        return tuple(
            replace(same[0], role=", ".join(dict.fromkeys(o.role for o in same if o.role)))
            for same in held.values()
        )

    @property
    def displayed_first(self) -> list[Entity]:
        """The twins in the order in which DataHub's UI lets them win."""
        return sorted(self.twins, key=lambda twin: not twin.is_primary)

    @property
    def described_twin(self) -> Entity:
        """The twin whose description DataHub shows; an edit on either beats ingested text."""
        twins = self.displayed_first
        edited = (twin for twin in twins if twin.edited_description)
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
            key=lambda c: (not c[1].edited_description, not c[1].description, not c[0].is_primary),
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
    def last_written(self) -> datetime | None:
        """The later of the newest write and `lastModified`, on the twin that holds the data."""
        moments = [op.at for op in self.operations if op.is_write]
        return max(filter(None, [*moments, self.main.last_modified]), default=None)


def distinct_assets(entities: Iterable[Entity]) -> list[Asset]:
    """Twins count once; the order is kept."""
    assets: dict[Urn, Asset] = {}
    for asset in map(Asset.of, entities):
        assets.setdefault(asset.urn, asset)
    return list(assets.values())


@dataclass(frozen=True, slots=True)
class Conventions:
    """Which structured properties mean what: found by their words, unless a site names them."""

    sla_property: str = ""
    quality_property: str = ""
    escalation_property: str = ""

    def sla(self, entity: Entity) -> Property | None:
        return _find(entity, self.sla_property, {"sla", "slo", "freshness"})

    def quality(self, entity: Entity) -> Property | None:
        return _find(entity, self.quality_property, {"quality", "dq"})

    def escalation(self, entity: Entity) -> Property | None:
        return _find(entity, self.escalation_property, {"escalation", "oncall", "pager"})


def _find(entity: Entity, name: str, words: set[str]) -> Property | None:
    def matches(candidate: Property) -> int:
        if name:
            return candidate.name.casefold() == name.casefold()
        text = f"{candidate.name.rpartition('.')[2]} {candidate.label}"
        found = re.findall(
            r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", re.sub(r"(?i)on.?call", " oncall", text)
        )
        return len(words & {word.lower() for word in found})

    return max(filter(matches, entity.properties), key=matches, default=None)
