"""An assertion and its results."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from core.domain.entities import Assertion, CheckKind, DbtNode, Result
from core.domain.urns import Urn, column_name, id_of

_QUOTED = re.compile(r"""['"]([^'"]+)['"]""")


class _Check(Struct, rename="camel", frozen=True, gc=False):
    dataset: Urn = ""
    entity: Urn = ""
    fields: tuple[Urn, ...] = ()
    field: Urn = ""
    native_type: str = ""
    native_parameters: dict[str, Any] = {}
    aggregation: str = ""
    operator: str = ""
    type: str = ""
    field_values_assertion: dict[str, Any] | None = None
    field_metric_assertion: dict[str, Any] | None = None


class AssertionInfo(Struct, rename="camel", frozen=True, gc=False):
    type: str = ""
    description: str = ""
    custom_properties: dict[str, Any] = {}
    dataset_assertion: _Check | None = None
    freshness_assertion: _Check | None = None
    volume_assertion: _Check | None = None
    sql_assertion: _Check | None = None
    field_assertion: _Check | None = None
    schema_assertion: _Check | None = None
    custom_assertion: _Check | None = None

    @property
    def check(self) -> _Check:
        return (
            self.dataset_assertion
            or self.freshness_assertion
            or self.volume_assertion
            or self.sql_assertion
            or self.field_assertion
            or self.schema_assertion
            or self.custom_assertion
            or _Check()
        )

    @property
    def dbt_name(self) -> str:
        return DbtNode(str(self.custom_properties.get("dbt_unique_id") or "")).name


def texts(values: dict[str, Any]) -> dict[str, str]:
    """A map of strings, in which home-made emitters also put numbers and nulls."""
    return {key: "" if value is None else str(value) for key, value in values.items()}


def check_result(at: datetime, status: str, url: str, native: Mapping[str, str]) -> Result:
    """dbt's connector writes a warning as SUCCESS, and a skipped or crashed test as FAILURE."""
    message, counted = native.get("message", ""), native.get("failures", "")
    failures = int(counted) if counted.isdecimal() else None
    if status == "SUCCESS" and (failures or native.get("status") == "warn"):
        status = "WARN"
    elif status == "FAILURE" and native.keys() == {"message"} and not message.startswith("Got "):
        status = "ERROR" if message else "SKIPPED"
    return Result(at, status, url, failures, message, _loaded_at(native.get("max_loaded_at", "")))


def _loaded_at(text: str) -> datetime | None:
    """dbt gives the year 1 for an empty table."""
    with suppress(ValueError):
        if (at := datetime.fromisoformat(text)).year > 1970:
            return at if at.tzinfo else at.replace(tzinfo=UTC)
    return None


def read_assertion(urn: Urn, info: AssertionInfo, results: tuple[Result, ...]) -> Assertion:
    check = info.check
    paths = [id_of(field) for field in (*check.fields, check.field) if field]
    field = (check.field_values_assertion or check.field_metric_assertion or {}).get("field")
    if isinstance(field, dict) and field.get("path"):
        paths.append(str(field["path"]))
    native = check.native_type or (check.type if info.custom_assertion else "")
    name, columns = info.description or native or info.type, dict.fromkeys(map(column_name, paths))
    assertion = Assertion(urn, name, info.type, tuple(columns), results, test=info.dbt_name)
    return _with_kind(assertion, info)


def _with_kind(check: Assertion, info: AssertionInfo) -> Assertion:
    parameters, properties = texts(info.check.native_parameters), texts(info.custom_properties)
    if check.type == "FRESHNESS" or "freshness" in info.check.type.casefold():
        limits = (
            f"{level} after {count} {properties.get(f'{level}_after_period')}"
            + ("" if count == "1" else "s")
            for level in ("warn", "error")
            if (count := properties.get(f"{level}_after_count", "")).isdecimal()
        )
        return replace(check, kind=CheckKind.FRESHNESS, limits=", ".join(limits))
    if (parent := _model_in(parameters.get("to", ""))) and "field" in parameters:
        holder = DbtNode(properties.get("dbt_test_upstream_unique_id", "")).name
        return replace(
            check,
            kind=CheckKind.RELATIONSHIP,
            references=(parent, parameters["field"]),
            is_mirror=holder == parent != _model_in(parameters.get("model", "")),
        )
    if combined := _QUOTED.findall(parameters.get("combination_of_columns", "")):
        return replace(check, kind=CheckKind.UNIQUE, columns=tuple(combined))
    if info.check.aggregation.startswith("UNIQUE_PROPO"):
        return replace(check, kind=CheckKind.UNIQUE)
    kinds = {"NOT_NULL": CheckKind.NOT_NULL, "IN": CheckKind.ACCEPTED_VALUES}
    values = tuple(_QUOTED.findall(parameters.get("values", "")))
    return replace(check, kind=kinds.get(info.check.operator, CheckKind.OTHER), values=values)


def _model_in(jinja: str) -> str:
    """The last name in `ref('package', 'model')` or `source('source', 'table')`."""
    return next(reversed(_QUOTED.findall(jinja)), "")
