"""Operations, profiles, assertions, incidents, runs and tests."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from core.catalog import connectors
from core.catalog.assertions import AssertionInfo, check_result, read_assertion
from core.catalog.datahub.client import Json
from core.catalog.datahub.nodes import at, entries, items, stored, text
from core.domain.clock import moment
from core.domain.entities import (
    Assertion,
    Entity,
    Incident,
    MetadataTest,
    Operation,
    Part,
    Profile,
    Result,
)
from core.domain.urns import Kind, Urn, id_of, kind_of, platform_of

_STATISTICS = ("fieldPath", "nullCount", "uniqueCount", "min", "max", "mean", "stdev")


def read_signals(node: Json) -> dict[str, Any]:
    incidents = items(node, "active", "incidents") + items(node, "resolved", "incidents")
    incidents.sort(key=lambda each: (-at(each, "created", "time"), each["urn"]))
    assertions = sorted(items(node, "assertions", "assertions"), key=lambda each: str(each["urn"]))
    # A table's runs are those of every job that wrote it, and belong to the job.
    is_run = kind_of(node["urn"]) is Kind.JOB or platform_of(node["urn"]) == "dbt"
    return {
        "operations": tuple(
            Operation(when, each["operationType"], each["numAffectedRows"])
            for each in items(node, "operations")
            if (when := moment(each["lastUpdatedTimestamp"] or each["timestampMillis"]))
        ),
        "profiles": tuple(_profiles(node)),
        "assertions": tuple(_assertion(each) for each in assertions if each["info"]),
        # While the index lags, an incident that has just changed can be in both lists.
        "incidents": tuple(dict.fromkeys(_incident(each["urn"], each) for each in incidents)),
        "runs": _newest_first(
            Result(when, text(state, "result", "resultType") or "STARTED", text(run, "externalUrl"))
            for run in items(node, "runs", "runs")
            if is_run
            for state in items(run, "state")
            if (when := moment(state["timestampMillis"]))
        ),
        "tests": tuple(
            MetadataTest(test["urn"], test["name"] or id_of(test["urn"]), passing, test["category"])
            for passing, outcome in ((False, "failing"), (True, "passing"))
            for result in items(node, "testResults", outcome)
            if (test := result["test"])
        ),
    }


def incident_entity(urn: Urn, info: Json, parts: Iterable[Part]) -> Entity:
    """From the stored `incidentInfo` aspect."""
    incident = _incident(urn, info)
    return Entity(
        urn,
        incident.title or id_of(urn),
        ingested_description=incident.description,
        related=tuple(items(info, "entities")),
        alarmed=incident.active and Part.ALARM in parts,
        incidents=(incident,) if Part.SIGNALS in parts else (),
    )


def _incident(urn: Urn, info: Json) -> Incident:
    return Incident(
        urn,
        text(info, "title"),
        text(info, "status", "state") == "ACTIVE",
        moment(at(info, "created", "time")),
        moment(at(info, "status", "lastUpdated", "time")),
        text(info, "incidentType") or text(info, "type"),
        text(info, "description"),
    )


def _profiles(node: Json) -> Iterator[Profile]:
    whole = items(node, "datasetProfiles")
    columns = {each["timestampMillis"]: items(each, "fieldProfiles") for each in whole}
    counts_partitions = connectors.counts_whole_table(node["urn"], "")
    for each in items(node, "anyProfiles") if counts_partitions else whole:
        if when := moment(each["timestampMillis"]):
            fields = (
                connectors.column_profile(*(field[name] for name in _STATISTICS))
                for field in columns.get(each["timestampMillis"], ())
            )
            yield connectors.table_profile(when, each["rowCount"], each["sizeInBytes"], fields)


def assertion_info(node: Json) -> AssertionInfo:
    return msgspec.convert(stored(node, "assertionInfo"), AssertionInfo, strict=False)


def _assertion(node: Json) -> Assertion:
    results = _newest_first(
        check_result(when, status, text(result, "externalUrl"), entries(result, "nativeResults"))
        for event in items(node, "runEvents", "runEvents")
        if (status := text(result := event["result"], "type")) not in ("", "INIT")
        and (when := moment(event["timestampMillis"]))
    )
    return read_assertion(node["urn"], assertion_info(node), results)


def _newest_first(results: Iterable[Result]) -> tuple[Result, ...]:
    return tuple(sorted(results, key=lambda result: result.at, reverse=True))
