"""Operations, profiles, assertions, incidents, runs and tests."""

from collections.abc import Iterable
from typing import Any

from core.catalog.datahub.client import Json
from core.catalog.datahub.nodes import at, items, stored, text
from core.catalog.models import (
    Assertion,
    Entity,
    Incident,
    MetadataTest,
    Operation,
    Part,
    Profile,
    Result,
)
from core.catalog.urns import Urn, column_name, id_of
from core.clock import moment


def read_signals(node: Json) -> dict[str, Any]:
    incidents = items(node, "active", "incidents") + items(node, "resolved", "incidents")
    incidents.sort(key=lambda each: (-at(each, "created", "time"), each["urn"]))
    assertions = sorted(items(node, "assertions", "assertions"), key=lambda each: str(each["urn"]))
    return {
        "operations": tuple(
            Operation(when, each["operationType"], each["numAffectedRows"])
            for each in items(node, "operations")
            if (when := moment(each["lastUpdatedTimestamp"] or each["timestampMillis"]))
        ),
        "profiles": tuple(
            Profile(when, each["rowCount"], each["sizeInBytes"])
            for each in items(node, "datasetProfiles")
            if (when := moment(each["timestampMillis"]))
        ),
        "assertions": tuple(_assertion(each) for each in assertions if each["info"]),
        # While the index lags, an incident that has just changed can be in both lists.
        "incidents": tuple(dict.fromkeys(_incident(each["urn"], each) for each in incidents)),
        "runs": _newest_first(
            Result(when, text(state, "result", "resultType") or "STARTED", text(run, "externalUrl"))
            for run in items(node, "runs", "runs")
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


def _assertion(node: Json) -> Assertion:
    info = stored(node, "assertionInfo")
    check = next((value for name, value in info.items() if name.endswith("Assertion")), None)
    field = at(check, "fieldValuesAssertion") or at(check, "fieldMetricAssertion")
    urns = [*items(check, "fields"), text(check, "field")]
    paths = [*(id_of(urn) for urn in urns if urn), text(field, "field", "path")]
    native = text(check, "nativeType") or text(info, "customAssertion", "type")
    return Assertion(
        node["urn"],
        text(node, "info", "description") or native or text(node, "info", "type"),
        text(node, "info", "type"),
        tuple(column_name(path) for path in paths if path),
        _newest_first(
            Result(when, status, text(event, "result", "externalUrl"))
            for event in items(node, "runEvents", "runEvents")
            if (status := text(event, "result", "type")) not in ("", "INIT")
            and (when := moment(event["timestampMillis"]))
        ),
    )


def _newest_first(results: Iterable[Result]) -> tuple[Result, ...]:
    return tuple(sorted(results, key=lambda result: result.at, reverse=True))
