"""The GMS stand-in on DataHub's full schema, with the further fields that the agent tools read."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from unittest import mock
from urllib.parse import unquote

import graphql
from aiohttp import web
from aiohttp.test_utils import TestServer

from core.domain.urns import id_of, key_of
from tests.support.gms import Gms
from tests.support.gms.data import KINDS, Node, kind
from tests.support.gms.fields import FIELDS, referrers
from tests.support.gms.roots import ROOTS

LATENCY, CALL_SECONDS = 0.05, 0.008
_KEY_PARTS = {
    "Dataset.origin": 2,
    "Dashboard.tool": 0,
    "Dashboard.dashboardId": 1,
    "Chart.tool": 0,
    "Chart.chartId": 1,
    "DataJob.jobId": 1,
    "DataFlow.orchestrator": 0,
    "DataFlow.flowId": 1,
    "DataFlow.cluster": 2,
    "CorpUser.username": 0,
}
# What stands for a required field that the files do not hold: the least that is valid.
_EMPTY = {"String": "", "Int": 0, "Long": 0, "Float": 0, "Boolean": False}


class FullGms(Gms):
    """Also counts what one question costs, in the same way for every client."""

    def __init__(self, catalog, schema: Path) -> None:
        super().__init__(catalog, "gms-token", "1.5.0.2", schema, LATENCY)
        self.resolvers |= {
            name: lambda _, urn, part=part: key_of(urn)[part] for name, part in _KEY_PARTS.items()
        }
        self.resolvers |= {
            "Query.searchAcrossEntities": _search,
            "Query.searchAcrossLineage": _lineage,
            "health": _health,
            "Assertion.runEvents": _run_events,
            "Assertion.info": _assertion_info,
        }
        self.errors: list[str] = []
        self.reset_counts()

    def reset_counts(self) -> None:
        self.requests.clear()
        self.lineage_cache.clear()
        self.busy_seconds = 0.0  # with at least one request in hand

    async def handle(self, http):
        if not self._at_once:
            self.busy_seconds -= time.perf_counter()
        try:
            return await super().handle(http)
        finally:
            if not self._at_once:
                self.busy_seconds += time.perf_counter()

    def _graphql(self, body):
        # The stand-in's estimate sums every type's fragment, and would refuse their usual queries.
        with mock.patch("tests.support.gms.server.complexity", lambda *_: 0):
            response = super()._graphql(body)
        if b'"errors": [' in response.body:
            self.errors.append(response.text.rpartition('"errors": ')[2][:500])
        return response

    def _openapi(self, http, entities):
        """DataHub's SDK asks for an entity's key aspect, to learn whether it exists."""
        if http.method != "GET" or not http.path.startswith("/aspects/"):
            return super()._openapi(http, entities)
        urn = unquote(http.path.removeprefix("/aspects/"))
        if kind(urn) != "dataset" or urn not in self.stored.urns:
            return web.Response(status=404)
        key = dict(zip(("platform", "name", "origin"), key_of(urn), strict=True))
        return web.json_response({"aspect": {"com.linkedin.metadata.key.DatasetKey": key}})

    def _resolve(self, source, info, **arguments):
        name = info.field_name
        if name == "platformSchema":  # the source's raw DDL would only add to their tokens
            return None
        value = super()._resolve(source, info, **arguments)
        shape = graphql.get_nullable_type(info.return_type)
        if isinstance(value, dict) and graphql.is_list_type(shape):
            return [{"key": key, "value": text} for key, text in value.items()]
        if value is None and graphql.is_non_null_type(info.return_type):
            return _least(shape)
        if isinstance(value, str) and graphql.is_composite_type(shape):
            return Node(value) if value.startswith("urn:li:") else None
        return value


def _least(required):
    if graphql.is_list_type(required):
        return []
    if graphql.is_enum_type(required):
        return next(iter(required.values))
    return _EMPTY.get(required.name, {})


def _values(input, field):
    rules = [rule for each in input.get("orFilters") or () for rule in each["and"]]
    return [value for rule in rules if rule["field"] == field for value in rule["values"]]


def _page(results, input):
    start = input.get("start", 0)
    page = results[start : start + input.get("count", 10)]
    return {"start": start, "count": len(page), "total": len(results), "searchResults": page}


def _search(gms, input):
    """An exact name ranks first, as in DataHub."""
    if input.get("types") == ["ASSERTION"]:
        found = [urn for on in _values(input, "entity") for urn in referrers(gms, on, "Asserts")]
        return _page([{"entity": Node(urn)} for urn in found], input)
    # The stand-in applies `types` itself, and never returns what was removed.
    filters = [
        {"and": [rule for rule in each["and"] if rule["field"] not in ("_entityType", "removed")]}
        for each in input.get("orFilters") or ()
    ]
    whole = input | {"orFilters": filters, "start": 0, "count": 10_000}
    results = ROOTS["Query.searchAcrossEntities"](gms, whole)["searchResults"]
    name = input["query"].removeprefix("/q ").replace("+", "_").lower()
    results.sort(key=lambda hit: id_of(hit["entity"].urn).rpartition(".")[2].lower() != name)
    return _page(results, input)


def _lineage(gms, input):
    degrees, types = _values(input, "degree"), input.get("types")
    whole = ROOTS["Query.searchAcrossLineage"](gms, input | {"start": 0, "count": 10_000})
    results = [
        result
        for result in whole["searchResults"]
        if not degrees or (str(result["degree"]) if result["degree"] < 3 else "3+") in degrees
        if not types or KINDS[kind(result["entity"].urn)][1] in types
    ]
    return _page(results, input)


def _health(gms, urn):
    failing = [
        check
        for check in referrers(gms, urn, "Asserts")
        if _run_events(gms, check, limit=1)["failed"]
    ]
    return [
        health | {"causes": failing if health["type"] == "ASSERTIONS" else []}
        for health in FIELDS["health"](gms, urn)
    ]


def _run_events(gms, urn, **arguments):
    events = FIELDS["runEvents"](gms, urn, **arguments)["runEvents"]
    passed = sum(event["result"]["type"] == "SUCCESS" for event in events)
    counts = {"total": len(events), "succeeded": passed, "failed": len(events) - passed}
    return {"runEvents": events} | counts


def _assertion_info(gms, urn):
    info = FIELDS["info"](gms, urn)
    if check := info.get("datasetAssertion"):
        fields = [{"urn": field, "path": key_of(field)[1]} for field in check.get("fields", ())]
        info |= {"datasetAssertion": check | {"datasetUrn": check["dataset"], "fields": fields}}
    return info


@asynccontextmanager
async def serve_full_gms(catalog, schema: Path) -> AsyncIterator[FullGms]:
    gms = FullGms(catalog, schema)
    app = web.Application()
    app.router.add_route("*", "/{path:.*}", gms.handle)
    try:
        async with TestServer(app) as server:
            gms.url = str(server.make_url("")).rstrip("/")
            yield gms
    finally:
        await gms.close()
        gms.storage.close()
