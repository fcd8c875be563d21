"""Reads health signals and usage for a batch of entities."""

from collections.abc import Collection, Mapping

from core.catalog import connectors
from core.catalog.assertions import check_result, read_assertion
from core.catalog.embedded.store import Store
from core.catalog.stored.shapes import Aspects, Event
from core.domain.clock import from_millis, moment
from core.domain.entities import (
    OPERATIONS_KEPT,
    PROFILES_KEPT,
    RESULTS_KEPT,
    RUNS_KEPT,
    Assertion,
    Incident,
    Operation,
    Profile,
    Result,
    Usage,
)
from core.domain.urns import Kind, Urn, kind_of

_USAGE_MILLIS = 30 * 86_400_000
_USAGE_ASPECTS = {
    Kind.DATASET: "datasetUsageStatistics",
    Kind.DASHBOARD: "dashboardUsageStatistics",
    Kind.CHART: "chartUsageStatistics",
}
_LATEST_RUNS = """SELECT urn AS item, (SELECT max(at) FROM series
        WHERE urn = links.urn AND aspect = 'dataProcessInstanceRunEvent') AS latest
    FROM links WHERE target = given.value AND role = 'runs' AND latest
    ORDER BY latest DESC LIMIT ?"""


def read_operations(store: Store, urns: Collection[Urn]) -> dict[Urn, tuple[Operation, ...]]:
    return {
        urn: tuple(
            Operation(
                from_millis(event.last_updated_timestamp or event.timestamp_millis),
                event.operation_type,
                event.num_affected_rows,
            )
            for event in events
        )
        for urn, events in store.events(urns, "operation", OPERATIONS_KEPT).items()
    }


def read_profiles(store: Store, held: Mapping[Urn, Aspects]) -> dict[Urn, tuple[Profile, ...]]:
    profiles = {}
    for urn, events in store.events(held, "datasetProfile", PROFILES_KEPT).items():
        profiles[urn] = tuple(map(_profile, events))
        if not events and (storage := held[urn].storage_features):
            profiles[urn] = (Profile(None, storage.row_count, storage.size_in_bytes),)
    return profiles


def _profile(event: Event) -> Profile:
    columns = (
        connectors.column_profile(
            f.field_path, f.null_count, f.unique_count, f.min, f.max, f.mean, f.stdev
        )
        for f in event.field_profiles
        if event.partition_spec.partition.startswith(connectors.WHOLE_TABLE)
    )
    at = from_millis(event.timestamp_millis)
    return connectors.table_profile(at, event.row_count, event.size_in_bytes, columns)


def read_assertions(
    store: Store, urns: Collection[Urn], results: int = RESULTS_KEPT
) -> dict[Urn, tuple[Assertion, ...]]:
    checks = store.referrers(urns, "checks")
    held = store.aspects({check for found in checks.values() for check in found})
    events = store.events(held, "assertionRunEvent", results)
    return {
        urn: tuple(
            read_assertion(check, info, tuple(map(_result, events[check])))
            for check in found
            if (info := held[check].assertion_info)
        )
        for urn, found in checks.items()
    }


def _result(event: Event) -> Result:
    at, result = from_millis(event.timestamp_millis), event.result
    native = connectors.texts(result.native_results)
    return check_result(at, result.type, result.external_url, native)


def read_incidents(store: Store, urns: Collection[Urn]) -> dict[Urn, tuple[Incident, ...]]:
    raised = store.referrers(urns, "affects")
    raised |= {urn: [urn] for urn in urns if urn.startswith("urn:li:incident:")}
    held = store.aspects({incident for found in raised.values() for incident in found})
    return {
        urn: tuple(
            _incident(incident, held[incident])
            for incident in sorted(found, key=lambda each: -held[each].info.created.time)
        )
        for urn, found in raised.items()
    }


def _incident(urn: Urn, held: Aspects) -> Incident:
    info = held.info
    return Incident(
        urn,
        info.title,
        info.state.state == "ACTIVE",
        moment(info.created.time),
        moment(info.state.last_updated.time),
        info.type if isinstance(info.type, str) else "",
        info.description,
    )


def read_runs(store: Store, urns: Collection[Urn]) -> dict[Urn, tuple[Result, ...]]:
    runnable = [urn for urn in urns if kind_of(urn) in (Kind.JOB, Kind.DATASET)]
    runs = store.linked(runnable, _LATEST_RUNS, RUNS_KEPT)
    held = store.aspects({run for found in runs.values() for run in found})
    events = store.events(held, "dataProcessInstanceRunEvent", 1)
    return {
        job: tuple(
            Result(
                from_millis(event.timestamp_millis),
                event.result.type or "STARTED",
                held[run].info.external_url,
            )
            for run in found
            for event in events[run]
        )
        for job, found in runs.items()
    }


def read_usage(store: Store, held: Mapping[Urn, Aspects], now: int) -> dict[Urn, Usage]:
    usage = {}
    kinds = {urn: kind_of(urn) for urn in held}
    for kind, aspect in _USAGE_ASPECTS.items():
        urns = [urn for urn in held if kinds[urn] is kind]
        for urn, events in store.events(urns, aspect, -1, now - _USAGE_MILLIS).items():
            if events:
                named = {count.user for event in events for count in event.user_counts}
                users = max(len(named), *(event.unique_user_count or 0 for event in events))
                uses = sum(event.total_sql_queries or event.views_count or 0 for event in events)
                usage[urn] = Usage(uses, users or None)
            elif cloud := held[urn].usage_features:
                usage[urn] = Usage(
                    cloud.queries if kind is Kind.DATASET else cloud.views, cloud.users
                )
    return usage
