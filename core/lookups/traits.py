"""What a list of assets can be filtered and ranked by."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from core.domain.assets import Asset
from core.domain.entities import Assertion, CheckKind, Part
from core.domain.urns import Kind, Urn
from core.lookups.standing import Layer, layer_of

Readers = Counter[Urn]  # how many assets read each one directly


@dataclass(frozen=True)
class Trait:
    having: str  # follows a noun
    lacking: str
    holds: Callable[[Asset, Readers], object]
    parts: tuple[Part, ...] = ()


@dataclass(frozen=True)
class Measure:
    unit: str
    of: Callable[[Asset, Readers], int]
    parts: tuple[Part, ...] = ()


def tests_of(asset: Asset) -> list[Assertion]:
    return [check for check in asset.own_checks if check.kind is not CheckKind.FRESHNESS]


def materialization_of(asset: Asset) -> str:
    if asset.dbt and asset.dbt.materialization:
        return asset.dbt.materialization
    return "view" if asset.is_view else "table" if asset.kind is Kind.DATASET else ""


def _has_check(kind: CheckKind, asset: Asset, _: Readers) -> bool:
    return any(check.kind is kind for check in asset.own_checks)


def _is_node(node: str, asset: Asset, _: Readers) -> bool:
    return bool(asset.dbt and asset.dbt.type == node)


def _is_materialized(manner: str, asset: Asset, _: Readers) -> bool:
    return materialization_of(asset) == manner


def _is_in(layer: Layer, asset: Asset, _: Readers) -> bool:
    return asset.kind is Kind.DATASET and layer_of(asset) is layer


DBT_NODES = ("model", "source", "seed", "snapshot")
MATERIALIZATIONS = ("table", "view", "incremental", "ephemeral")
TRAITS = {
    "owner": Trait("with an owner", "with no owner", lambda a, _: a.owners),
    "description": Trait(
        "with a description", "with no description", lambda a, _: a.description.strip()
    ),
    "column_descriptions": Trait(
        "with every column described",
        "with undescribed columns",
        lambda a, _: all(column.description.strip() for column in a.columns),
        (Part.SCHEMA,),
    ),
    "labels": Trait("with tags or terms", "with no tag or term", lambda a, _: a.labels),
    "tests": Trait("with tests", "with no tests", lambda a, _: tests_of(a), (Part.CHECKS,)),
    "deprecated": Trait(
        "marked deprecated", "not deprecated", lambda a, _: a.deprecation is not None
    ),
    "read": Trait(
        "with something downstream",
        "with nothing downstream",
        lambda a, readers: readers[a.urn],
        (Part.UPSTREAMS,),
    ),
    **{
        f"{kind.name.lower()}_test": Trait(
            f"with a {kind} check",
            f"with no {kind} check",
            partial(_has_check, kind),
            (Part.CHECKS,),
        )
        for kind in CheckKind
        if kind is not CheckKind.OTHER
    },
    **{n: Trait(f"among dbt's {n}s", f"other than {n}s", partial(_is_node, n)) for n in DBT_NODES},
    **{
        m: Trait(f"materialized as {m}", f"not materialized as {m}", partial(_is_materialized, m))
        for m in MATERIALIZATIONS
    },
    **{
        layer.value: Trait(
            f"in the {layer} layer", f"outside the {layer} layer", partial(_is_in, layer)
        )
        for layer in Layer
    },
}
MEASURES = {
    "columns": Measure("column", lambda a, _: len(a.columns), (Part.SCHEMA,)),
    "tests": Measure("test", lambda a, _: len(tests_of(a)), (Part.CHECKS,)),
    "use": Measure("recent use", lambda a, _: a.popularity),
    "readers": Measure("direct reader", lambda a, readers: readers[a.urn], (Part.UPSTREAMS,)),
    "inputs": Measure("direct input", lambda a, _: len(a.upstreams), (Part.UPSTREAMS,)),
    "rows": Measure(
        "row", lambda a, _: next((p.rows for p in a.profiles if p.rows), 0), (Part.SIGNALS,)
    ),
}
