"""What a backend gathers for one read."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from core.catalog.stored.shapes import Aspects, Event
from core.domain.entities import Part, Usage
from core.domain.urns import Urn

Versions = list[tuple[int, Any]]  # an aspect's shapes with their times, newest first


@dataclass
class Facts:
    parts: frozenset[Part]
    # Of the entities that are read and of all that they name. What is absent does not exist.
    aspects: dict[Urn, Aspects] = field(default_factory=dict)
    # By role (see `links_of`) and then by URN, the live entities that link to it.
    referrers: defaultdict[str, dict[Urn, list[Urn]]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    # By aspect and then by URN, newest first.
    events: defaultdict[str, dict[Urn, list[Event]]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    versions: dict[str, dict[Urn, Versions]] = field(default_factory=dict)
    upstreams: dict[Urn, list[Urn]] = field(default_factory=dict)
    lost_upstreams: dict[Urn, list[Urn]] = field(default_factory=dict)
    documented_columns: dict[Urn, list[Urn]] = field(default_factory=dict)  # as entities
    usage: dict[Urn, Usage] = field(default_factory=dict)
    ingested: dict[Urn, int] = field(default_factory=dict)
    unread: defaultdict[Urn, set[Part]] = field(default_factory=lambda: defaultdict(set))
    deferred: set[Urn] = field(default_factory=set)

    def linking(self, role: str, urn: Urn) -> list[Urn]:
        return self.referrers[role].get(urn, [])

    def series(self, aspect: str, urn: Urn) -> list[Event]:
        return self.events[aspect].get(urn, [])

    def twins(self, urn: Urn) -> list[Urn]:
        held = self.aspects.get(urn)
        return [twin for twin in held.siblings.siblings if twin != urn] if held else []
