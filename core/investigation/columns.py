"""What column lineage says: which columns are gone, and which feed the one that was named."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from core.catalog.flow import reach
from core.domain.assets import Asset
from core.domain.entities import ColumnEdge, Part
from core.domain.phrases import counted
from core.domain.urns import Kind, Urn, kind_of
from core.health.rules import column as column_rule
from core.health.signs import Sign, Weight
from core.investigation.graph import Graph
from core.investigation.relationships import broken_references
from core.sql.parsing import steering_columns

_Column = tuple[Urn, str]
_ANY = ""  # stands for every column, above an asset that has no column lineage
_ROWS = "*"  # stands for no column: only for which rows there are


def missing_columns(assets: Mapping[Urn, Asset]) -> Iterator[tuple[Urn, Sign]]:
    """A sign on each table that lacks a column which lineage says another asset reads."""
    main = _main_urns(assets)
    schemas = {urn: _schema(asset) for urn, asset in assets.items()}
    readers: dict[Urn, dict[str, str]] = defaultdict(dict)
    for urn, reader in assets.items():
        for edge in _edges(reader):
            source = main.get(edge.upstream.urn)
            if not source or source == urn or not (schema := schemas[source]):
                continue
            if _lacks(schema, edge.upstream.name):
                # Lineage that is left over from a column which both ends dropped is harmless.
                kept = schemas.get(main.get(edge.downstream.urn, ""))
                if not kept or not _lacks(kept, edge.downstream.name):
                    readers[source].setdefault(edge.upstream.name.casefold(), reader.name)
    for urn, gone in readers.items():
        names = sorted(gone)
        more = f", and {counted(len(names) - 1, 'other')}" if len(names) > 1 else ""
        summary = f"has lost the column {names[0]} that {gone[names[0]]} still reads{more}"
        altered = (op.at for op in assets[urn].operations if op.type == "ALTER")
        at = max(altered, default=None)
        yield (
            urn,
            Sign(column_rule.RULE, Weight.STRONG, summary, at, "altered", columns=tuple(names)),
        )


@dataclass(frozen=True)
class Trace:
    """The assets, and their columns, that feed some columns of one asset."""

    columns: Mapping[Urn, set[str]]
    is_recorded: bool  # whether column lineage narrowed anything

    def touches(self, urn: Urn, sign: Sign) -> bool:
        if not (feeding := self.columns.get(urn)):
            return False
        return not sign.columns or _ANY in feeding or not feeding.isdisjoint(sign.columns)


class ColumnLineage:
    def __init__(self, graph: Graph, assets: Mapping[Urn, Asset]) -> None:
        self._graph, self._assets = graph, assets
        self._traces: dict[tuple[Urn, tuple[str, ...]], Trace] = {}
        self._steered: dict[Urn, list[_Column] | None] = {}

    @cached_property
    def _sources(self) -> Mapping[_Column, set[_Column]]:
        sources: dict[_Column, set[_Column]] = defaultdict(set)
        assets, main = self._assets, _main_urns(self._assets)
        for edge in (edge for asset in assets.values() for edge in _edges(asset)):
            up, down = edge.upstream, edge.downstream
            source = main.get(up.urn, up.urn), up.name.casefold()
            target = main.get(down.urn, down.urn), down.name.casefold()
            if source != target and source[0] in self._graph.nodes:
                sources[target].add(source)
        for urn, asset in assets.items():
            for name, (model, key) in broken_references(asset):
                parents = (
                    u for u, other in assets.items() if other.dbt and other.dbt.name == model
                )
                sources[urn, name.casefold()].update((u, key.casefold()) for u in parents)
        return sources

    def trace(self, urn: Urn, names: tuple[str, ...] = (_ANY,)) -> Trace:
        if (urn, names) not in self._traces:
            feeding = reach([(urn, name.casefold()) for name in names], self._shapes)
            columns: dict[Urn, set[str]] = defaultdict(set)
            for asset, name in feeding:
                columns[asset].add(name)
                # The jobs that write a table write all of its columns.
                for job in reach([asset], self._jobs) - {asset}:
                    columns[job].add(_ANY)
            is_recorded = not feeding.isdisjoint(self._sources)
            self._traces[urn, names] = Trace(dict(columns), is_recorded)
        return self._traces[urn, names]

    def rows_of(self, urn: Urn) -> Trace:
        """What decides which rows it has, by its filters and joins and those above it."""
        return self.trace(urn, (_ROWS,))

    def _shapes(self, column: _Column) -> Collection[_Column]:
        urn, name = column
        steering = self._steering(urn)
        if name != _ROWS:
            return [*self._feeds(column), *(steering or ())]
        rest = _ANY if steering is None else _ROWS
        return [*(steering or ()), *((up, rest) for up in self._graph.nodes[urn].upstreams)]

    def _steering(self, urn: Urn) -> list[_Column] | None:
        """The input columns that its filters and joins use; None where its SQL is not known."""
        if urn not in self._steered:
            twin = self._assets[urn].defining_twin if urn in self._assets else None
            text = twin and (twin.compiled_sql or twin.view_sql)
            names = steering_columns(text, self._assets[urn].main.platform) if text else None
            inputs = [up for up in self._graph.nodes[urn].upstreams if up in self._assets]
            self._steered[urn] = None
            if names is not None:
                schemas = {up: _schema(self._assets[up]) or names for up in inputs}
                self._steered[urn] = [(up, name) for up in inputs for name in names & schemas[up]]
        return self._steered[urn]

    def _jobs(self, urn: Urn) -> list[Urn]:
        return [up for up in self._graph.nodes[urn].upstreams if kind_of(up) is Kind.JOB]

    def _feeds(self, column: _Column) -> Collection[_Column]:
        """A column's sources: by column lineage, else its namesakes upstream, else every input."""
        if recorded := self._sources.get(column):
            return recorded
        urn, name = column
        upstreams = self._graph.nodes[urn].upstreams
        if name == _ANY and urn in self._assets and (schema := _schema(self._assets[urn])):
            own = [(urn, each) for each in schema]
            read = {up for each in own for up, _ in self._sources.get(each, ())}
            if read:  # an input that gives no column may still be joined to
                return [*own, *((up, _ANY) for up in upstreams if up not in read)]
        schemas = {
            up: _schema(self._assets[up]) if up in self._assets else None for up in upstreams
        }
        if name and any(name in schema for schema in schemas.values() if schema):
            return [(up, name) for up, schema in schemas.items() if not schema or name in schema]
        return [(up, name if kind_of(up) is Kind.JOB else _ANY) for up in upstreams]


def _main_urns(assets: Mapping[Urn, Asset]) -> dict[Urn, Urn]:
    return {twin: urn for urn, asset in assets.items() for twin in asset.urns}


def _edges(asset: Asset) -> Iterator[ColumnEdge]:
    return (edge for twin in asset.twins for edge in twin.column_edges)


def _schema(asset: Asset) -> set[str]:
    """Its column names in lower case; empty where they are not known."""
    if Part.SCHEMA in asset.main.unread:
        return set()
    return {column.name.casefold() for column in asset.schema_twin.columns}


def _lacks(schema: set[str], name: str) -> bool:
    name = name.casefold().strip('"`')
    if name in schema or name == "*":
        return False
    # Connectors differ on whether they list the fields inside a struct or a JSON column.
    root = name.partition(".")[0]
    is_listed = any(column.startswith(f"{root}.") for column in schema)
    return not (is_listed if name == root else root in schema and not is_listed)
