"""Time series, assertions and incidents as health signals."""

from collections.abc import Sequence
from typing import Any

from core.catalog.stored.assertions import check_result, read_assertion, texts
from core.catalog.stored.facts import Facts
from core.catalog.stored.shapes import Aspects, Event, Info
from core.domain.clock import from_millis, moment
from core.domain.entities import (
    OPERATIONS_KEPT,
    PROFILES_KEPT,
    RESULTS_KEPT,
    RUNS_KEPT,
    Assertion,
    ColumnProfile,
    Incident,
    Operation,
    Profile,
    Result,
    Usage,
)
from core.domain.phrases import number
from core.domain.urns import Kind, Urn, column_name, kind_of, platform_of

OPERATIONS, PROFILES = "operation", "datasetProfile"
RESULTS, RUNS = "assertionRunEvent", "dataProcessInstanceRunEvent"
EVENTS_KEPT = {OPERATIONS: OPERATIONS_KEPT, PROFILES: PROFILES_KEPT, RESULTS: RESULTS_KEPT, RUNS: 1}
USAGE = {
    Kind.DATASET: "datasetUsageStatistics",
    Kind.DASHBOARD: "dashboardUsageStatistics",
    Kind.CHART: "chartUsageStatistics",
}
USAGE_MILLIS = 30 * 86_400_000
_WHOLE_TABLE = ("FULL_TABLE_SNAPSHOT", "SAMPLE")


def is_shown(urn: Urn, aspect: str, event: Event) -> bool:
    if aspect == PROFILES:
        # BigQuery's connector profiles one partition, but gives the whole table's rows and size.
        is_whole = event.partition_spec.partition.startswith(_WHOLE_TABLE)
        return is_whole or platform_of(urn) == "bigquery"
    if aspect == RESULTS:
        return event.result.type not in ("", "INIT")
    if aspect in (USAGE[Kind.DASHBOARD], USAGE[Kind.CHART]):
        return event.event_granularity is not None  # the others are totals of all time
    return True


def place_of(event: Event) -> tuple[int, str]:
    """Orders a series. Of a run's two events in one millisecond, its end is the later."""
    ended, partition = event.status == "COMPLETE", event.partition_spec.partition
    return (
        event.last_updated_timestamp or event.timestamp_millis,
        f"{ended:d} {event.operation_type} {partition} {event.message_id}",
    )


def holders(aspect: str, urns: Sequence[Urn], facts: Facts) -> list[Urn]:
    """The entities under which these assets' events of one series are kept."""
    if role := {RESULTS: "checks", RUNS: "runs"}.get(aspect):
        return list(dict.fromkeys(each for urn in urns for each in facts.linking(role, urn)))
    return [urn for urn in urns if kind_of(urn) is Kind.DATASET]


def read_signals(urn: Urn, facts: Facts) -> dict[str, Any]:
    profiles = tuple(map(_profile, facts.series(PROFILES, urn)))
    if not profiles and (storage := facts.aspects[urn].storage_features):
        profiles = (Profile(None, storage.row_count, storage.size_in_bytes),)
    raised = [urn] if kind_of(urn) is Kind.INCIDENT else sorted(facts.linking("affects", urn))
    raised.sort(key=lambda incident: -facts.aspects[incident].info.created.time)
    runs = [
        Result(
            from_millis(event.timestamp_millis),
            event.result.type or "STARTED",
            facts.aspects[run].info.external_url,
        )
        for run in sorted(facts.linking("runs", urn))
        for event in facts.series(RUNS, run)
    ]
    return {
        "operations": tuple(map(_operation, facts.series(OPERATIONS, urn))),
        "profiles": profiles,
        "incidents": tuple(_incident(each, facts.aspects[each].info) for each in raised),
        "runs": tuple(sorted(runs, key=lambda run: run.at, reverse=True)[:RUNS_KEPT]),
    }


def read_assertions(urn: Urn, facts: Facts) -> tuple[Assertion, ...]:
    return tuple(
        read_assertion(check, info, tuple(map(_result, facts.series(RESULTS, check))))
        for check in sorted(facts.linking("checks", urn))
        if (info := facts.aspects[check].assertion_info)
    )


def usage_in(events: Sequence[Event]) -> Usage:
    named = {count.user for event in events for count in event.user_counts}
    users = max(len(named), *(event.unique_user_count or 0 for event in events))
    return Usage(sum(e.total_sql_queries or e.views_count or 0 for e in events), users or None)


def cloud_usage(kind: Kind, held: Aspects) -> Usage | None:
    if not (cloud := held.usage_features) or kind not in USAGE:
        return None
    return Usage(cloud.queries if kind is Kind.DATASET else cloud.views, cloud.users)


def _operation(event: Event) -> Operation:
    at = from_millis(event.last_updated_timestamp or event.timestamp_millis)
    return Operation(at, event.operation_type, event.num_affected_rows, event.custom_operation_type)


def _profile(event: Event) -> Profile:
    """-1 is PostgreSQL's "never analysed", and BigQuery counts 0 rows in an external table."""
    columns = tuple(
        ColumnProfile(
            column_name(field.field_path),
            field.null_count,
            field.unique_count,
            "" if field.min is None else str(field.min),
            "" if field.max is None else str(field.max),
            number(str(field.mean)),
            number(str(field.stdev)),
        )
        for field in event.field_profiles
        if event.partition_spec.partition.startswith(_WHOLE_TABLE)
    )
    at, rows, size = from_millis(event.timestamp_millis), event.row_count, event.size_in_bytes
    if rows == 0 and any(column.distinct for column in columns):
        return Profile(at, None, size or None, columns)
    return Profile(at, None if rows is None or rows < 0 else rows, size, columns)


def _result(event: Event) -> Result:
    at, result = from_millis(event.timestamp_millis), event.result
    return check_result(at, result.type, result.external_url, texts(result.native_results))


def _incident(urn: Urn, info: Info) -> Incident:
    return Incident(
        urn,
        info.title,
        info.state.state == "ACTIVE",
        moment(info.created.time),
        moment(info.state.last_updated.time),
        info.type if isinstance(info.type, str) else "",
        info.description,
    )
