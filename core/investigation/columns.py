"""What column lineage says: which columns are gone, and which feed the one that was named."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from core.catalog.assets import Asset
from core.catalog.models import ColumnEdge, Part
from core.catalog.urns import Kind, Urn, kind_of
from core.investigation.evidence import Rule, Sign, Weight
from core.investigation.graph import Graph, reach
from core.phrases import counted

_ANY = ""  # stands for every column, above an asset that has no column lineage


def missing_columns(assets: Mapping[Urn, Asset]) -> Iterator[tuple[Urn, Sign]]:
    """A fault of the table that lost the column, not of the one that still reads it."""
    by_twin = {urn: asset for asset in assets.values() for urn in asset.urns}
    schemas = {urn: _schema(asset) for urn, asset in assets.items()}
    readers: dict[Urn, dict[str, str]] = defaultdict(dict)
    for reader in assets.values():
        for edge in _edges(reader):
            source = by_twin.get(edge.upstream.urn)
            if not source or source is reader or not (schema := schemas[source.urn]):
                continue
            if _lacks(schema, edge.upstream.name):
                # Lineage that is left over from a column which both ends dropped is harmless.
                target = by_twin.get(edge.downstream.urn)
                kept = schemas[target.urn] if target else None
                if not kept or not _lacks(kept, edge.downstream.name):
                    readers[source.urn].setdefault(edge.upstream.name.casefold(), reader.name)
    for urn, gone in readers.items():
        names = sorted(gone)
        more = f" (and {counted(len(names) - 1, 'other')})" if len(names) > 1 else ""
        summary = f"no longer has column {names[0]}{more}, which {gone[names[0]]} still reads"
        altered = (op.at for op in assets[urn].main.operations if op.type == "ALTER")
        at = max(altered, default=None)
        yield urn, Sign(Rule.COLUMN, Weight.STRONG, summary, at, "altered", columns=tuple(names))


@dataclass(frozen=True)
class Trace:
    """The assets, and their columns, that feed one column of the subject."""

    columns: Mapping[Urn, set[str]]
    is_recorded: bool  # whether column lineage narrowed anything

    def touches(self, urn: Urn, sign: Sign) -> bool:
        if not (feeding := self.columns.get(urn)):
            return False
        return not sign.columns or _ANY in feeding or not feeding.isdisjoint(sign.columns)


def trace(graph: Graph, assets: Mapping[Urn, Asset], column: str) -> Trace:
    main = {urn: asset.urn for asset in assets.values() for urn in asset.urns}
    sources: dict[tuple[Urn, str], set[tuple[Urn, str]]] = defaultdict(set)
    for edge in (edge for asset in assets.values() for edge in _edges(asset)):
        source, target = (
            (main.get(end.urn, end.urn), end.name.casefold())
            for end in (edge.upstream, edge.downstream)
        )
        if source != target and source[0] in graph.nodes:
            sources[target].add(source)

    def is_job(urn: Urn) -> bool:
        return kind_of(urn) is Kind.JOB

    columns: dict[Urn, set[str]] = defaultdict(set)
    waiting, seen = [(graph.subject, column.casefold())], set()
    while waiting:
        if (step := waiting.pop()) in seen:
            continue
        seen.add(step)
        urn, name = step
        columns[urn].add(name)
        waiting += sources.get(step) or [(up, _ANY) for up in graph.nodes[urn].upstreams]
        # The jobs that write a table write all of its columns.
        for job in reach([urn], lambda at: filter(is_job, graph.nodes[at].upstreams)) - {urn}:
            columns[job].add(_ANY)
    return Trace(dict(columns), any(step in sources for step in seen))


def _edges(asset: Asset) -> Iterator[ColumnEdge]:
    return (edge for twin in asset.twins for edge in twin.column_edges)


def _schema(asset: Asset) -> set[str]:
    """Of the twin that holds the data; empty where it is not known."""
    if Part.SCHEMA in asset.main.unread:
        return set()
    return {column.name.casefold() for column in asset.main.columns}


def _lacks(schema: set[str], name: str) -> bool:
    name = name.casefold().strip('"`')
    if name in schema or name == "*":
        return False
    # Connectors differ on whether they list the fields inside a struct or a JSON column.
    root = name.partition(".")[0]
    is_listed = any(column.startswith(f"{root}.") for column in schema)
    return not (is_listed if name == root else root in schema and not is_listed)
