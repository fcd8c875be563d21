"""Which signals a table has, and the recipe line that would record each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from core.domain.assets import Asset
from core.domain.phrases import listed
from core.health.rules.freshness import is_source_freshness
from core.health.trends import MIN_STEPS, row_counts


@dataclass(frozen=True)
class Signal:
    name: str
    is_recorded: Callable[[Asset], object]
    remedy: str


RUNS = Signal(
    "runs or loads",
    lambda a: a.runs or a.last_written() or any(map(is_source_freshness, a.checks)),
    "Set `run_results_paths` and `sources_path` in the dbt recipe, or"
    " `include_operational_stats: true` in Snowflake's, BigQuery's or Redshift's.",
)
TESTS = Signal(
    "test results",
    lambda a: any(check.results for check in a.checks if not is_source_freshness(check)),
    "Set `run_results_paths` in the dbt recipe.",
)
PROFILES = Signal(
    "column profiles",
    lambda a: any(profile.columns for profile in a.profiles),
    "Set `profiling: {enabled: true}` in the warehouse's recipe.",
)
OWNERS = Signal(
    "owners",
    lambda a: a.owners,
    "Set `meta: {owner: …}` in dbt, and `meta_mapping: {owner: {match: '.*', operation:"
    " add_owner, config: {owner_type: user}}}` in its recipe.",
)
LINEAGE = Signal(
    "lineage",
    lambda a: a.upstreams or (a.dbt and a.dbt.type in ("source", "seed")),
    "Set `manifest_path` and `catalog_path` in a dbt recipe, and `include_view_lineage: true`"
    " in the warehouse's.",
)


@dataclass(frozen=True)
class BlindSpot:
    question: str  # such as "on time"
    lack: str
    remedy: str
    is_total: bool  # no table that was checked could have shown this kind of fault


def blind_spot(assets: Sequence[Asset], is_about_time: bool) -> BlindSpot | None:
    """The tables that lack the signal which would show this kind of fault, if there are any."""
    tables = [asset for asset in assets if asset.is_table]
    signal = RUNS if is_about_time else PROFILES
    if not (unseen := [table.name for table in tables if not _shows(table, signal)]):
        return None
    is_total = len(unseen) == len(tables)
    # Tests see only the faults that somebody foresaw, which is still something.
    is_tested = not is_about_time and any(map(TESTS.is_recorded, assets))
    lack = f"DataHub has no {signal.name} for {listed(list(dict.fromkeys(unseen)), 2)}"
    question = "on time" if is_about_time else "right"
    return BlindSpot(question, lack, signal.remedy, is_total and not is_tested)


def _shows(table: Asset, signal: Signal) -> bool:
    """Nightly row counts show a missed load as well as a record of loads does."""
    return bool(signal.is_recorded(table)) or (
        signal is RUNS and len(row_counts(table)) > MIN_STEPS
    )
