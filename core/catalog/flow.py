"""Lineage between assets, twins counting once, and between their columns."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from core.catalog.assets import distinct_assets
from core.catalog.models import ColumnRef, Direction, Lineage
from core.catalog.urns import Urn

Node = TypeVar("Node", bound=Hashable)
Paths = dict[Node, tuple[Node, ...]]  # the shortest way to each node, nearest first


def shortest_paths(start: Node, neighbours: Callable[[Node], Iterable[Node]]) -> Paths[Node]:
    """Each path begins with `start`, which is not itself among the keys."""
    paths: Paths[Node] = {start: (start,)}
    queue = deque([start])
    while queue:
        node = queue.popleft()
        for neighbour in neighbours(node):
            if neighbour not in paths:
                paths[neighbour] = (*paths[node], neighbour)
                queue.append(neighbour)
    del paths[start]
    return paths


class Flow:
    """Assets go by their main URN here, and columns by their name in lower case."""

    def __init__(self, lineage: Lineage) -> None:
        self.assets = {asset.urn: asset for asset in distinct_assets(lineage.nodes.values())}
        self._main = {urn: asset.urn for asset in self.assets.values() for urn in asset.urns}
        self._edges: defaultdict[tuple[Direction, Urn], set[Urn]] = defaultdict(set)
        for urn, asset in self.assets.items():
            for upstream in map(self.main, asset.merged(lambda twin: twin.upstreams)):
                if upstream != urn and upstream in self.assets:
                    self._edges[Direction.UPSTREAM, urn].add(upstream)
                    self._edges[Direction.DOWNSTREAM, upstream].add(urn)

    def main(self, urn: Urn) -> Urn:
        return self._main.get(urn, urn)

    def reach(self, urn: Urn, direction: Direction) -> Paths[Urn]:
        return shortest_paths(self.main(urn), lambda node: self.next_to(node, direction))

    def next_to(self, urn: Urn, direction: Direction) -> list[Urn]:
        return sorted(self._edges.get((direction, urn), ()))

    def column_reach(self, urn: Urn, column: str, direction: Direction) -> Paths[ColumnRef]:
        """Needs a lineage that was read with `Part.COLUMN_LINEAGE`."""
        edges: defaultdict[ColumnRef, set[ColumnRef]] = defaultdict(set)
        for asset in self.assets.values():
            for edge in asset.merged(lambda twin: twin.column_edges):
                ends = [self._column(end.urn, end.name) for end in (edge.upstream, edge.downstream)]
                source, target = ends if direction is Direction.DOWNSTREAM else ends[::-1]
                edges[source].add(target)
        return shortest_paths(self._column(urn, column), lambda node: sorted(edges[node]))

    def _column(self, urn: Urn, name: str) -> ColumnRef:
        return ColumnRef(self.main(urn), name.casefold())
