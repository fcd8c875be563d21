"""Lineage between assets, twins counting once, and between their columns."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from core.domain.assets import Asset, distinct_assets
from core.domain.entities import ColumnRef, Direction, Lineage
from core.domain.phrases import words_of
from core.domain.urns import Urn, id_of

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


def reach(starts: Iterable[Node], step: Callable[[Node], Iterable[Node]]) -> set[Node]:
    """The starts, and everything that steps lead to from them."""
    seen = set(starts)
    waiting = list(seen)
    while waiting:
        for found in step(waiting.pop()):
            if found not in seen:
                seen.add(found)
                waiting.append(found)
    return seen


def _is_temporary(urn: Urn) -> bool:
    return not {"tmp", "temp", "temporary"}.isdisjoint(words_of(id_of(urn)))


class Flow:
    """Assets go by their main URN here, and columns by their name in lower case."""

    def __init__(self, lineage: Lineage) -> None:
        self.assets = {asset.urn: asset for asset in distinct_assets(lineage.nodes.values())}
        # Where a path ends at a dataset that is deleted, or was never ingested.
        self.dead_ends: defaultdict[tuple[Direction, Urn], set[Urn]] = defaultdict(set)
        self.doubles: list[tuple[Asset, Asset]] = []  # one table that DataHub holds twice
        self.omitted = sum(lineage.omitted.values())  # past the walk's limit
        self.is_unread = bool(lineage.unread)
        self._main = {urn: asset.urn for asset in self.assets.values() for urn in asset.urns}
        self._edges: defaultdict[tuple[Direction, Urn], set[Urn]] = defaultdict(set)
        crossed = {urn: e for urn, e in lineage.deleted.items() if _is_temporary(urn)}

        def above(urn: Urn) -> tuple[Urn, ...]:
            twins = (crossed[urn],) if urn in crossed else self.assets[urn].twins
            return tuple(up for twin in twins for up in (*twin.upstreams, *twin.lost_upstreams))

        for urn, asset in self.assets.items():
            lost = asset.merged(lambda twin: twin.lost_upstreams)
            upstreams = reach(above(urn), lambda at: above(at) if at in crossed else ())
            upstreams -= crossed.keys()
            for upstream in map(self.main, upstreams):
                if upstream in self.assets:
                    self.connect(upstream, urn)
                elif upstream in lost:
                    self.dead_ends[Direction.UPSTREAM, urn].add(upstream)
        for urn, entity in lineage.deleted.items():
            for upstream in entity.upstreams if urn not in crossed else ():
                self.dead_ends[Direction.DOWNSTREAM, self.main(upstream)].add(urn)

    def connect(self, upstream: Urn, downstream: Urn) -> None:
        if upstream != downstream:
            self._edges[Direction.UPSTREAM, downstream].add(upstream)
            self._edges[Direction.DOWNSTREAM, upstream].add(downstream)

    def absorb(self, other: "Flow") -> None:
        self.assets |= other.assets
        self._main |= other._main
        self.omitted += other.omitted
        self.is_unread |= other.is_unread
        for own, more in ((self._edges, other._edges), (self.dead_ends, other.dead_ends)):
            for key, urns in more.items():
                own[key] |= urns

    def lost(self, urn: Urn, direction: Direction) -> list[Urn]:
        """The dead ends of every path from it."""
        reached = (self.main(urn), *self.reach(urn, direction))
        ends = (self.dead_ends.get((direction, each), ()) for each in reached)
        return sorted(set().union(*ends))

    @property
    def caveats(self) -> list[str]:
        return [
            f"DataHub holds {id_of(one.urn)} and {id_of(other.urn)} apart, by letter case or"
            " platform instance. I took them for one table."
            for one, other in self.doubles
        ]

    def main(self, urn: Urn) -> Urn:
        return self._main.get(urn, urn)

    def reach(self, urn: Urn, direction: Direction) -> Paths[Urn]:
        return shortest_paths(self.main(urn), lambda node: self.next_to(node, direction))

    def next_to(self, urn: Urn, direction: Direction) -> list[Urn]:
        return sorted(self._edges.get((direction, urn), ()))

    def column_reach(self, urn: Urn, column: str, direction: Direction) -> Paths[ColumnRef]:
        """Needs a lineage that was read with `Part.COLUMN_LINEAGE`."""
        edges: defaultdict[Urn, list[tuple[str, ColumnRef]]] = defaultdict(list)
        for asset in self.assets.values():
            for edge in asset.column_edges:
                ends = [self._column(end.urn, end.name) for end in (edge.upstream, edge.downstream)]
                source, target = ends if direction is Direction.DOWNSTREAM else ends[::-1]
                edges[source.urn].append((f"{source.name}.", target))

        def step(node: ColumnRef) -> list[ColumnRef]:
            # A struct shares the lineage of its fields, and a field that of its struct.
            own = f"{node.name}."
            return sorted(
                to for at, to in edges[node.urn] if at.startswith(own) or own.startswith(at)
            )

        return shortest_paths(self._column(urn, column), step)

    def _column(self, urn: Urn, name: str) -> ColumnRef:
        return ColumnRef(self.main(urn), name.casefold())
