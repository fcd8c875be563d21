"""What has happened to the sample's assets: writes, profiles, usage, tests and job runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from core.catalog.sample.aspects import STAMP, Json, field_urn, proposals, slug
from core.clock import to_millis

_EVENTS_KEPT = 10
_GROWTH_PER_WRITE = 0.002


@dataclass(frozen=True)
class History:
    now: datetime

    def ago(self, hours: float) -> int:
        return to_millis(self.now - timedelta(hours=hours))

    def stamp(self, hours: float) -> Json:
        return {**STAMP, "time": self.ago(hours)}

    def _moments(self, schedule: list[float]) -> Iterator[tuple[int, int]]:
        """Oldest first: how many came after it, and when it was."""
        last, interval = schedule
        for age in reversed(range(_EVENTS_KEPT)):
            yield age, self.ago(last + age * interval)

    def writes(self, urn: str, table: Json) -> Iterator[Json]:
        def operation(at: int, kind: str) -> Json:
            return {"timestampMillis": at, "lastUpdatedTimestamp": at, "operationType": kind}

        def profile(at: int, rows: int) -> Json:
            width = len(table["columns"])
            return {
                "timestampMillis": at,
                "partitionSpec": {"type": "FULL_TABLE", "partition": "FULL_TABLE_SNAPSHOT"},
                "rowCount": rows,
                "columnCount": width,
                "sizeInBytes": rows * width * 12,
            }

        if "written" in table:
            for age, at in self._moments(table["written"]):
                usual = round(table["rows"] * (1 - _GROWTH_PER_WRITE * age))
                rows = usual if age else table.get("rows_now", usual)
                yield from proposals(
                    urn, operation=operation(at, "INSERT"), datasetProfile=profile(at, rows)
                )
        elif "rows" in table:
            yield from proposals(urn, datasetProfile=profile(self.ago(24), table["rows"]))
        if "altered" in table:
            yield from proposals(urn, operation=operation(self.ago(table["altered"]), "ALTER"))

    def daily_usage(self, monthly: int) -> Iterator[tuple[Json, int]]:
        """A month's total, spread over the last 28 days."""
        for day in range(28):
            bucket = {
                "timestampMillis": self.ago(self.now.hour + 24 * (day + 1)),
                "eventGranularity": {"unit": "DAY", "multiple": 1},
                "uniqueUserCount": 1 + monthly // 90,
            }
            yield bucket, (monthly + day) // 28

    def checks(self, dataset: str, name: str, table: Json) -> Iterator[Json]:
        for test, column, failing in table.get("checks", ()):
            title = f"{test}_{name}_{column}"
            urn = f"urn:li:assertion:{slug(title)}"
            definition = {
                "dataset": dataset,
                "scope": "DATASET_COLUMN",
                "fields": [field_urn(dataset, column)],
                "aggregation": "IDENTITY" if test == "not_null" else "UNIQUE_PROPOTION",
                "operator": "NOT_NULL" if test == "not_null" else "EQUAL_TO",
                "nativeType": title,
            }
            yield from proposals(
                urn,
                assertionInfo={
                    "type": "DATASET",
                    "customProperties": {"dbt_unique_id": f"test.larkspur.{title}"},
                    "datasetAssertion": definition,
                },
            )
            for age, at in self._moments(table["written"]):
                event = {
                    "timestampMillis": at + 120_000,
                    "runId": str(at),
                    "asserteeUrn": dataset,
                    "assertionUrn": urn,
                    "status": "COMPLETE",
                    "result": {"type": "FAILURE" if age < failing else "SUCCESS"},
                }
                yield from proposals(urn, assertionRunEvent=event)

    def runs(self, job: str, name: str, schedule: list[float], failed: int) -> Iterator[Json]:
        for age, at in self._moments(schedule):
            urn, started = f"urn:li:dataProcessInstance:{slug(name)}-{at}", at - 300_000
            result = "FAILURE" if age < failed else "SUCCESS"
            yield from proposals(
                urn,
                dataProcessInstanceProperties={
                    "name": f"{name}_{at}",
                    "type": "BATCH_SCHEDULED",
                    "created": {**STAMP, "time": started},
                    "externalUrl": f"https://airflow.example.com/log?task_id={name}&run={at}",
                },
                dataProcessInstanceRelationships={"parentTemplate": job, "upstreamInstances": []},
                dataProcessInstanceRunEvent={"timestampMillis": started, "status": "STARTED"},
            )
            yield from proposals(
                urn,
                dataProcessInstanceRunEvent={
                    "timestampMillis": at,
                    "status": "COMPLETE",
                    "result": {"type": result, "nativeResultType": "airflow"},
                },
            )
