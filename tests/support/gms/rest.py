"""DataHub's OpenAPI routes, and the Rest.li ones by which its own client ingests."""

import json

import msgspec
from aiohttp import web

from core.domain.urns import is_urn
from tests.support.gms.data import KINDS, kind
from tests.support.gms.roots import ACTOR
from tests.support.gms.search import search

_RETAINED = 20  # versions of an aspect
_VERSIONED = ("schemaMetadata", "viewProperties")
_SUMMARISED = ("dataset", "dataJob", "dataFlow", "chart", "dashboard")
CLOUD_ONLY = ("usageFeatures", "storageFeatures")
_SPLIT_LISTS = ("userCounts", "fieldCounts")  # each entry is a row of its own, with no event
_STRANGER = "urn:li:dataset:(urn:li:dataPlatform:hive,elsewhere,PROD)"


def respond(gms, http, body):
    path, name = http.path, http.path.rpartition("/")[2]
    if path in ("/aspects", "/entities"):
        deletion = {"entityUrn": body.get("urn"), "changeType": "DELETE"}
        gms.catalog.ingest(body.get("proposals") or [body.get("proposal", deletion)])
        return as_json({"value": {}})
    if code := gms.broken(name):
        return web.Response(status=code)
    if path.startswith("/openapi/v3/relationship/"):
        if http.method == "GET":
            return _edges(gms, name, http.query)
        if name != "scroll" or gms.release < (1, 6):
            return web.Response(status=500)  # the handler of last resort takes a wrong method too
        [either] = body["destinationFilter"]["and"]
        [rule] = either["criteria"]
        among = set(rule["values"] if rule["field"] == "urn" else ())
        return _edges(gms, http.query["relationshipTypes"], http.query, among)
    if path.startswith("/openapi/v2/timeseries/"):
        return _events(gms, name, http.query)
    if path == "/openapi/v3/entity/incident" and http.method == "GET":
        return _incidents(gms, http.query)
    if not (path.startswith("/openapi/v3/entity/") and body):
        return web.Response(status=404)
    if not all(is_urn(entity["urn"]) and _is_a_type(gms, entity["urn"]) for entity in body):
        return web.Response(status=400)
    asked = [(e["urn"], name, e[name]) for e in body for name in e if name != "urn"]
    if name == "batchGet":
        return _batch_get(gms, asked, http.query.get("systemMetadata") == "true")
    for urn, name, aspect in asked:
        if "EDIT_ENTITY" not in gms.privileges_on(kind(urn)) and gms.token:
            return web.Response(status=403)
        if aspect.get("headers", {}).get("If-Version-Match") not in (
            None,
            _version(gms, urn, name),
        ):
            return web.Response(status=412)
        gms.put(urn, name, aspect["value"])
    return as_json(body)


def as_json(value):
    return web.Response(body=msgspec.json.encode(value), content_type="application/json")


def _is_a_type(gms, urn):
    return kind(urn) in KINDS and (gms.has_documents or kind(urn) != "document")


def _page(gms, rows, query, urns_of):
    """One forbidden entity fails the whole page."""
    start, count = int(query.get("scrollId", 0)), int(query.get("count", 10))
    page = rows[start : start + (5000 if count > 10_000 else count)]
    gms.work.add(calls=1)
    if gms.restricted and any(gms.restricted.intersection(urns_of(row)) for row in page):
        return web.Response(status=403)
    return as_json({"results": page, "scrollId": str(start + count) if page else None})


def _edges(gms, name, query, among=None):
    pairs = gms.indexed.edges(name)
    gms.work.add(calls=2 * (gms.release >= (1, 3)))  # it opens and closes a point in time
    if among is not None:
        pairs = [pair for pair in pairs if pair[1] in among]
    elif gms.is_vast and name == "Asserts":
        pairs = [("urn:li:assertion:elsewhere", _STRANGER)] * 25_000 + pairs
    rows = [{"source": {"urn": source}, "destination": {"urn": to}} for source, to in pairs]
    return _page(gms, rows, query, lambda row: [end["urn"] for end in row.values()])


def _incidents(gms, query):
    order = [{"field": query.get("sort", "urn"), "sortOrder": query.get("sortOrder")}]
    urns = search(gms.indexed, "*", ["INCIDENT"], None, False, order)[: int(query["count"])]
    gms.work.add(calls=1)
    asked = [(urn, query["aspects"], {}) for urn in urns]
    return _batch_get(gms, asked, False, lambda entities: {"entities": entities})


def _events(gms, aspect, query):
    since, rows = int(query.get("startTimeMillis", 0)), []
    for urn, event in gms.storage.everyones(aspect):
        if event["timestampMillis"] >= since:
            parts = sum(len(event.get(name) or ()) for name in _SPLIT_LISTS)
            rows += [{"urn": urn, "event": event}, *[{"urn": urn}] * parts]
    if gms.is_vast:
        rows = [{"urn": _STRANGER}] * 10_000 + rows
    return _page(gms, rows, query, lambda row: [row["urn"]])


def _batch_get(gms, asked, with_metadata, wrap=list):
    if any(urn in gms.restricted for urn, _, _ in asked):
        return web.Response(status=403)
    gms.work.aspects += len(asked)
    found, stored = {}, gms.stored
    for urn, name, aspect in asked:
        value, at = stored.aspect(urn, name), stored.observed.get((urn, name), 0)
        number = int(aspect.get("headers", {}).get("If-Version-Match", 0))
        if name.lower() == f"{kind(urn)}key".lower():
            value = {} if urn in stored.urns else None
        elif name == "incidentsSummary":
            value = gms.indexed.incidents_summary(urn) if kind(urn) in _SUMMARISED else None
        if value is None or (name in CLOUD_ONLY and not gms.is_cloud):
            continue
        if name in _VERSIONED and (with_metadata or number):
            versions = gms.storage.versions(urn, name)
            # The current version is stored as 0, not under its number.
            if number and not len(versions) - _RETAINED < number < len(versions):
                continue
            at, text = versions[number - 1]
            value = json.loads(text) if number else value
        envelope = {"value": "of another shape" if gms.broken(name, urn) else value}
        if with_metadata:
            run = {"runId": "ingestion", "lastObserved": at} if at else {}
            version = str(number or _version(gms, urn, name))
            envelope["systemMetadata"] = {"version": version, "runId": "no-run-id-provided"} | run
            envelope["auditStamp"] = {"time": at, "actor": ACTOR}
        found.setdefault(urn, {"urn": urn})[name] = envelope
    return as_json(wrap([*found.values()]))


def _version(gms, urn, name):
    """Where no earlier ones are kept, from the content, so that a connector changes it too."""
    value = gms.stored.aspect(urn, name)
    if value is not None and name in _VERSIONED:
        return str(len(gms.storage.versions(urn, name)))
    return "-1" if value is None else str(abs(hash(msgspec.json.encode(value))))
