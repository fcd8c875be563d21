"""What has happened to the sample's assets: writes, profiles, usage, tests, runs and edits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from core.catalog.sample.aspects import STAMP, Json, field_urn, proposals, slug
from core.domain.clock import from_millis, to_millis

_EVENTS_KEPT = 10
_GROWTH_PER_WRITE = 0.002
_HOUR = 3_600_000  # milliseconds
_FRESHNESS_CHECKED = [5.0, 24.0]  # an hour after the nightly load


@dataclass(frozen=True)
class History:
    now: datetime
    figures: Json  # of numeric columns, by name
    events: int = _EVENTS_KEPT  # of each series

    def ago(self, hours: float) -> int:
        return to_millis(self.now - timedelta(hours=hours))

    def stamp(self, hours: float) -> Json:
        return {**STAMP, "time": self.ago(hours)}

    def _moments(self, schedule: list[float]) -> Iterator[tuple[int, int]]:
        """Oldest first: how many came after it, and when it was."""
        last, interval = schedule
        for age in reversed(range(self.events)):
            yield age, self.ago(last + age * interval)

    def writes(self, urn: str, table: Json) -> Iterator[Json]:
        def operation(at: int, kind: str) -> Json:
            return {"timestampMillis": at, "lastUpdatedTimestamp": at, "operationType": kind}

        def profile(at: int, rows: int, nulls: Json) -> Json:
            width = len(table["columns"])
            return {
                "timestampMillis": at,
                "partitionSpec": {"type": "FULL_TABLE", "partition": "FULL_TABLE_SNAPSHOT"},
                "rowCount": rows,
                "columnCount": width,
                "sizeInBytes": rows * width * 12,
                "fieldProfiles": [
                    self._column_profile(table, name, rows, nulls.get(name, 0))
                    for name in table["columns"]
                    if "PII" not in table.get("labels", ())  # the recipe leaves these out
                ],
            }

        if "written" in table:
            for age, at in self._moments(table["written"]):
                usual = round(table["rows"] * (1 - _GROWTH_PER_WRITE * age))
                rows = usual if age else table.get("rows_now", usual)
                nulls = {} if age else table.get("nulls", {})
                yield from proposals(
                    urn, operation=operation(at, "INSERT"), datasetProfile=profile(at, rows, nulls)
                )
        elif "rows" in table:
            yield from proposals(urn, datasetProfile=profile(self.ago(24), table["rows"], {}))
        if "altered" in table:
            yield from proposals(urn, operation=operation(self.ago(table["altered"]), "ALTER"))

    def _column_profile(self, table: Json, name: str, rows: int, nulls: int) -> Json:
        profile = {"fieldPath": name, "nullCount": nulls, "nullProportion": nulls / rows}
        if ["unique", name, 0] in table.get("checks", ()):
            profile |= {"uniqueCount": rows, "uniqueProportion": 1.0}
        figures = map(str, self.figures.get(name, ()))
        return profile | dict(zip(("min", "max", "mean", "stdev"), figures, strict=False))

    def definitions(self, model: str, view: Json, edit: list[Any] | None) -> Iterator[Json]:
        """No record says what changed: a connector states the SQL anew, and dates its run."""
        if not edit:
            yield from proposals(model, viewProperties=view)
            return
        hours, old, new = edit
        earlier = view | {"viewLogic": view["viewLogic"].replace(new, old)}
        for age, version in ((hours + 24, earlier), (hours, view)):
            for record in proposals(model, viewProperties=version):
                yield record | {"systemMetadata": {"lastObserved": self.ago(age)}}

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
                native = {}
                if age < failing:
                    count = table["nulls"][column]
                    message = f"Got {count} results, configured to fail if != 0"
                    native = {"message": message, "failures": str(count)}
                yield from _result(urn, dataset, at + 120_000, age < failing, native)

    def freshness(self, table: Json) -> Iterator[Json]:
        """dbt looks every night, whether or not the source was loaded."""
        urn, limit = f"urn:li:assertion:freshness-{slug(table['path'])}", table["fresh_within"]
        yield from proposals(
            urn,
            assertionInfo={
                "type": "CUSTOM",
                "customProperties": {"error_after_count": str(limit), "error_after_period": "hour"},
                "customAssertion": {"type": "dbt Freshness", "entity": table["urn"]},
            },
        )
        for _, at in self._moments(_FRESHNESS_CHECKED):
            loaded = min(at - _HOUR, self.ago(table["written"][0]))
            is_stale = at - loaded > limit * _HOUR
            native = {
                "status": "error" if is_stale else "pass",
                "max_loaded_at": from_millis(loaded).isoformat(),
                "snapshotted_at": from_millis(at).isoformat(),
            }
            yield from _result(urn, table["urn"], at, is_stale, native)

    def builds(self, model: str, table: Json) -> Iterator[Json]:
        """A night on which dbt skipped the model leaves no record."""
        for _, at in self._moments(table["written"]):
            yield from _run(model, table["name"], at, "SUCCESS", "success")
            outputs = {"outputs": [model]}  # a server finds a dataset's runs by these
            yield from proposals(_run_urn(table["name"], at), dataProcessInstanceOutput=outputs)

    def rerun(self, table: Json, model: str) -> Iterator[Json]:
        """One good load or build, just now, with its checks."""
        last, interval = table["written"]
        rows = round(table["rows"] * (1 + _GROWTH_PER_WRITE * max(1, last // interval)))
        checks = [[test, column, 0] for test, column, _ in table.get("checks", ())]
        good: Json = table | {"rows": rows, "rows_now": rows, "nulls": {}, "checks": checks}
        good = {key: value for key, value in good.items() if key != "altered"}
        # Seen from as much later as puts its freshness check an hour after the load.
        hours = _FRESHNESS_CHECKED[0] + 1
        history = replace(self, now=self.now + timedelta(hours=hours), events=1)
        good["written"] = [hours, interval]
        yield from history.writes(table["urn"], good)
        yield from history.checks(model or table["urn"], table["name"], good)
        if model:
            yield from history.builds(model, good)
        if "fresh_within" in table:
            yield from history.freshness(good)

    def runs(self, job: str, name: str, schedule: list[float], failed: int) -> Iterator[Json]:
        for age, at in self._moments(schedule):
            url = f"https://airflow.example.com/log?task_id={name}&run={at}"
            result = "FAILURE" if age < failed else "SUCCESS"
            yield from _run(job, name, at, result, "airflow", externalUrl=url)


def _result(check: str, dataset: str, at: int, has_failed: bool, native: Json) -> Iterator[Json]:
    event = {
        "timestampMillis": at,
        "runId": str(at),
        "asserteeUrn": dataset,
        "assertionUrn": check,
        "status": "COMPLETE",
        "result": {"type": "FAILURE" if has_failed else "SUCCESS", "nativeResults": native},
    }
    return proposals(check, assertionRunEvent=event)


def _run_urn(name: str, at: int) -> str:
    return f"urn:li:dataProcessInstance:{slug(name)}-{at}"


def _run(parent: str, name: str, at: int, result: str, native: str, **more: str) -> Iterator[Json]:
    urn, started = _run_urn(name, at), at - 300_000
    yield from proposals(
        urn,
        dataProcessInstanceProperties={
            "name": f"{name}_{at}",
            "type": "BATCH_SCHEDULED",
            "created": {**STAMP, "time": started},
            **more,
        },
        dataProcessInstanceRelationships={"parentTemplate": parent, "upstreamInstances": []},
        dataProcessInstanceRunEvent={"timestampMillis": started, "status": "STARTED"},
    )
    yield from proposals(
        urn,
        dataProcessInstanceRunEvent={
            "timestampMillis": at,
            "status": "COMPLETE",
            "result": {"type": result, "nativeResultType": native},
        },
    )
