"""dbt models that the last run left out. DataHub hears only of the models that did run."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from core.domain.assets import Asset
from core.domain.urns import Urn
from core.health.examination import Examination
from core.health.results import was_skipped
from core.health.signs import RECENT, Nature, Rule, Sign, Weight
from core.investigation import tuning
from core.investigation.graph import Graph

SKIPPED = Rule("skipped", 75, Nature.ROWS)
UNBUILT = Rule(
    "unbuilt",
    35,
    Nature.RUN,
    step="Find out why dbt left {name} out (a selector, a tag, `enabled`), and build it.",
    topics="dbt selector rerun backfill",
)


def left_out(
    graph: Graph, readings: Mapping[Urn, Examination], now: datetime
) -> Iterator[tuple[Urn, Sign]]:
    nodes = {urn: reading.asset for urn, reading in readings.items() if reading.asset.dbt}
    moments = {urn: _moments(asset) for urn, asset in nodes.items()}
    for urn, asset in nodes.items():
        if not asset.runs or asset.runs[0].status != "SUCCESS":
            continue
        built = asset.runs[0].at
        # Only what was run together with it, and as often, shows when it was due.
        later = [
            times[0]
            for times in moments.values()
            if times and times[0] - built > tuning.TOGETHER and _keeps_pace(asset, times)
        ]
        if not later or now - (due := min(later)) > RECENT:
            continue
        above = [readings[each] for each in graph.ancestors(urn) if each in readings]
        if was_skipped(asset) or any(_stops_the_build(each, built) for each in above):
            rule, summary = SKIPPED, "was skipped by the last dbt run"
        elif asset.is_view:
            continue  # it shows new rows without being built
        else:
            rule, summary = UNBUILT, "was not built by the last dbt run, though nothing failed"
        yield (
            urn,
            Sign(
                rule, Weight.STRONG, summary, built, "last built", "", built, due, stops_data=True
            ),
        )


def _moments(asset: Asset) -> list[datetime]:
    """When dbt was at it, newest first. A source is only ever tested."""
    results = asset.runs or [result for check in asset.checks for result in check.results]
    return sorted((result.at for result in results), reverse=True)


def _keeps_pace(asset: Asset, times: list[datetime]) -> bool:
    own = [run.at for run in asset.runs[:3]]
    shared = [at for at in times if own[-1] - tuning.TOGETHER <= at <= own[0] + tuning.TOGETHER]
    return bool(shared) and all(
        any(abs(at - run) <= tuning.TOGETHER for run in own) for at in shared
    )


def _stops_the_build(reading: Examination, since: datetime) -> bool:
    asset = reading.asset
    latest = [*asset.runs[:1], *(r for check in asset.checks for r in check.results[:1])]
    return any(
        r.status in ("FAILURE", "ERROR") and r.at > since and not r.loaded_at for r in latest
    )
