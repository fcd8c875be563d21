"""The shape of the lineage above a subject, with twins as one node."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from core.catalog.flow import Flow, reach
from core.domain.entities import Direction, Ref
from core.domain.report import Health, Node
from core.domain.urns import Urn


@dataclass(frozen=True)
class Graph:
    subject: Urn
    nodes: Mapping[Urn, Node]  # nearest first
    _ancestors: dict[Urn, set[Urn]] = field(default_factory=dict, compare=False)

    @classmethod
    def above(cls, subject: Urn, flow: Flow) -> Graph:
        nodes = {}
        for urn, path in ({subject: (subject,)} | flow.reach(subject, Direction.UPSTREAM)).items():
            asset, upstreams = flow.assets[urn], tuple(flow.next_to(urn, Direction.UPSTREAM))
            nodes[urn] = Node(
                asset.ref, asset.sort, Health.UNKNOWN, False, len(path) - 1, upstreams
            )
        return cls(subject, nodes)

    @cached_property
    def downstreams(self) -> Mapping[Urn, list[Urn]]:
        """Nearest the subject first."""
        found: dict[Urn, list[Urn]] = {urn: [] for urn in self.nodes}
        for node in sorted(self.nodes.values(), key=lambda node: node.depth):
            for upstream in node.upstreams:
                found[upstream].append(node.asset.urn)
        return found

    def ref(self, urn: Urn) -> Ref:
        return self.nodes[urn].asset

    def ancestors(self, urn: Urn) -> set[Urn]:
        if urn not in self._ancestors:
            self._ancestors[urn] = reach([urn], lambda at: self.nodes[at].upstreams) - {urn}
        return self._ancestors[urn]

    def descendants(self, urn: Urn) -> set[Urn]:
        return reach([urn], self.downstreams.__getitem__) - {urn}

    def routes(self, toll: Callable[[Urn], float]) -> dict[Urn, tuple[Urn, ...]]:
        """For each node, its cheapest path down to the subject."""
        paths: dict[Urn, tuple[Urn, ...]] = {}
        heap: list[tuple[float, tuple[Urn, ...]]] = [(0, (self.subject,))]
        while heap:
            cost, path = heapq.heappop(heap)
            if path[0] not in paths:
                paths[path[0]] = path
                for upstream in self.nodes[path[0]].upstreams:
                    if upstream not in paths:
                        heapq.heappush(heap, (cost + toll(upstream), (upstream, *path)))
        return paths
