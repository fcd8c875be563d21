"""The shape of the lineage above a subject, with twins as one node."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from core.catalog.assets import Asset
from core.catalog.models import Ref
from core.catalog.urns import Urn
from core.investigation.report import Health, Node


@dataclass(frozen=True)
class Graph:
    subject: Urn
    nodes: Mapping[Urn, Node]  # nearest first

    @classmethod
    def above(cls, subject: Urn, assets: Mapping[Urn, Asset]) -> Graph:
        """`assets` come with their upstreams; those that do not feed the subject are dropped."""
        main = {urn: asset.urn for asset in assets.values() for urn in asset.urns}
        nodes: dict[Urn, Node] = {}
        depths, queue = {subject: 0}, [subject]
        for urn in queue:
            asset = assets[urn]
            feeds = {main[up] for twin in asset.twins for up in twin.upstreams if up in main}
            upstreams = tuple(sorted(feeds - {urn}))
            nodes[urn] = Node(asset.ref, asset.sort, Health.UNKNOWN, False, depths[urn], upstreams)
            for upstream in upstreams:
                if upstream not in depths:
                    depths[upstream] = depths[urn] + 1
                    queue.append(upstream)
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
        return reach([urn], lambda at: self.nodes[at].upstreams) - {urn}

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


def reach(starts: Iterable[Urn], step: Callable[[Urn], Iterable[Urn]]) -> set[Urn]:
    """The starts, and everything that steps lead to from them."""
    seen = set(starts)
    waiting = list(seen)
    while waiting:
        fresh = set(step(waiting.pop())) - seen
        seen |= fresh
        waiting += fresh
    return seen
