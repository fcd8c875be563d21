"""Which table people should use: its layer in the project, and the care that it is given."""

from enum import StrEnum
from math import log10

from core.domain.assets import Asset
from core.domain.phrases import counted, words_of
from core.domain.urns import Kind, id_of


class Layer(StrEnum):
    TEMPORARY = "temporary"
    RAW = "raw"
    STAGING = "staging"
    INTERMEDIATE = "intermediate"
    MART = "mart"


# The conventions of dbt and of medallion warehouses, in names and in schemas.
_MARKS = {
    Layer.TEMPORARY: {"tmp", "temp", "scratch", "sandbox", "backup", "bak", "old"},
    Layer.RAW: {"raw", "landing", "bronze", "src"},
    Layer.STAGING: {"stg", "staging", "base"},
    Layer.INTERMEDIATE: {"int", "intermediate", "silver", "bld", "prep"},
    Layer.MART: {"mart", "marts", "fct", "fact", "dim", "gold", "rpt"},
}
_SOURCE_PLATFORMS = {"kafka", "s3", "gcs", "abs", "hdfs", "file", "mongodb", "dynamodb"}
_WORTH = {
    Layer.TEMPORARY: -0.1,
    Layer.RAW: 0.0,
    Layer.INTERMEDIATE: 0.15,
    Layer.STAGING: 0.35,
    Layer.MART: 0.7,
}


def layer_of(asset: Asset) -> Layer:
    """By what dbt calls it, then by its name, then by its schema's. Unmarked, it is a mart."""
    if is_dbt_source(asset):
        return Layer.RAW
    *places, name = map(words_of, id_of(asset.urn).split(".")[-2:])
    if _MARKS[Layer.TEMPORARY].intersection(name[-1:]):
        return Layer.TEMPORARY
    for words in (name[:1], *places):
        if found := [layer for layer, marks in _MARKS.items() if marks.intersection(words)]:
            return found[0]
    if asset.dbt and asset.dbt.materialization == "ephemeral":
        return Layer.INTERMEDIATE
    return Layer.RAW if asset.main.platform in _SOURCE_PLATFORMS else Layer.MART


def is_dbt_source(asset: Asset) -> bool:
    return bool(asset.dbt and asset.dbt.type in ("source", "seed"))


def merit(asset: Asset) -> float:
    """Up to 1; the least where it is deprecated."""
    if asset.kind is not Kind.DATASET:
        return _WORTH[Layer.STAGING] - (asset.deprecation is not None)
    care = 0.1 * bool(asset.description.strip()) + 0.05 * bool(asset.checks)
    use = min(0.15, 0.05 * log10(1 + asset.popularity))
    return _WORTH[layer_of(asset)] + care + use - (asset.deprecation is not None) * 1.2


def merits(asset: Asset) -> list[str]:
    """What `merit` rests on, in words."""
    tests = len(asset.own_checks)
    said = [
        "deprecated" if asset.deprecation is not None else "",
        f"{layer_of(asset)} layer" if asset.dbt or layer_of(asset) is not Layer.MART else "",
        "" if asset.description.strip() else "no description",
        counted(tests, "test") if tests else "",
        f"{counted(asset.popularity, 'query', 'queries')} in 30 days" if asset.popularity else "",
    ]
    return [*filter(None, said)]


def layer_named(word: str) -> Layer | None:
    return next((layer for layer, marks in _MARKS.items() if word in (layer, *marks)), None)


def plain_words(asset: Asset) -> list[str]:
    """Its name, without its package and the marks of its layer."""
    name = asset.name.rpartition(".")[2]
    return [word for word in words_of(name.partition("__")[2] or name) if not layer_named(word)]
