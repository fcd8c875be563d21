"""The stand-in's HTTP side, and its switches."""

import asyncio
import json
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import lru_cache

import graphql
from aiohttp import web

from core.catalog.datahub.catalog import DataHubCatalog
from core.catalog.datahub.client import Limits
from core.domain.clock import system_clock, to_millis
from tests.support.gms.data import KINDS, GmsError, Node, Storage, kind
from tests.support.gms.fields import FIELDS
from tests.support.gms.roots import ACTOR, ROOTS
from tests.support.gms.schema import complexity, full_schema, own_schema

_MAX_COMPLEXITY = 2000
_RETAINED = 20  # versions of an aspect
_EDITOR = ("EDIT_ENTITY", "MANAGE_DOCUMENTS", "MANAGE_TAGS", "MANAGE_STRUCTURED_PROPERTIES")
# Any one will do. `EDIT_ENTITY` stands in for every `EDIT_` privilege.
_NEEDS = {
    "createDocument": {"MANAGE_DOCUMENTS"},
    "updateDocument": {"MANAGE_DOCUMENTS", "EDIT_ENTITY"},
    "createTag": {"CREATE_TAGS", "MANAGE_TAGS"},
    "createStructuredProperty": {"MANAGE_STRUCTURED_PROPERTIES"},
    "Tag": {"EDIT_ENTITY_TAGS", "EDIT_ENTITY"},
    "Link": {"EDIT_ENTITY_DOC_LINKS", "EDIT_ENTITY"},
    "StructuredProperties": {"EDIT_ENTITY_PROPERTIES", "EDIT_ENTITY"},
    "Incident": {"EDIT_ENTITY_INCIDENTS", "EDIT_ENTITY"},
    "update": {"EDIT_ENTITY_DOCS", "EDIT_DATASET_COL_DESCRIPTION", "EDIT_ENTITY"},
}


@dataclass(frozen=True)
class Request:
    path: str
    body: object
    is_write: bool


class Gms:
    """A fault (`how`) is an HTTP status, "drop" (the connection), "hang", or "html" (a 200)."""

    def __init__(self, catalog, token, version, schema, latency):
        self.catalog = catalog
        self.url = ""
        self.token = token  # empty: authentication is off
        self.version = version
        self.has_documents = tuple(map(int, version.split(".")[:2])) >= (1, 4)
        self.schema = full_schema(schema) if schema else own_schema(self.has_documents)
        self.requests = []
        self.changes = []  # (URN, aspect) for every write that took effect
        self.most_at_once = 0

        self.latency = latency  # seconds added to each request
        self.outage = None  # a fault for every request, until `recover`
        self.privileges = set(_EDITOR)
        self.view_privileges = {f"VIEW_DATASET_{w}" for w in ("OPERATIONS", "PROFILE", "USAGE")}
        self.restricted = set()  # URNs that the token may not view
        self.before_write = None  # called as each write arrives: a way to lose a race
        # By `Type.field` or `field`. An entity's take (gms, urn, **args); roots (gms, **args).
        self.resolvers = FIELDS | ROOTS

        self.storage = Storage(catalog)
        self.stored = self.storage.current()
        self.lineage_cache = {}
        self._frozen = None
        self._faults = []
        self._write_fault = None
        self._broken = {}
        self._at_once = 0
        self._recovered = asyncio.Event()
        self._clients = []

    @property
    def settings(self):
        return {"datahub_gms_url": self.url, "datahub_gms_token": self.token}

    @property
    def writes(self):
        return [request for request in self.requests if request.is_write]

    def connect(self, token=None, **limits):
        """A live catalogue at the data's "now". It retries at once, and closes with the server."""
        limits = Limits(**{"sleep": lambda _: asyncio.sleep(0)} | limits)
        token = self.token if token is None else token
        self._clients.append(DataHubCatalog(self.url, token, limits, self.catalog.as_of))
        return self._clients[-1]

    def fail_next(self, how=503, times=1, retry_after=None):
        self._faults += [(how, retry_after)] * times

    def fail_write(self, nth=1, when="before", how="drop", lasting=False):
        """Fails the nth write from now, "before" or "after" it takes effect.

        The client retries, so only with `lasting`, which starts an outage, does its caller see it.
        """
        self._write_fault = len(self.writes) + nth, when, how, lasting

    def break_field(self, name, urn=None, code=500):
        """The field gives an error beside the rest of the data: on one entity, or on all."""
        self._broken[name, urn] = code

    def recover(self):
        self.outage, self._write_fault, self._faults, self._broken = None, None, [], {}
        self._recovered.set()
        self._recovered = asyncio.Event()

    def freeze_index(self):
        """Search, lineage, incidents and related documents miss changes until `catch_up`."""
        self._frozen = self.storage.current()

    def catch_up(self):
        self._frozen = None

    @property
    def indexed(self):
        return self._frozen or self.stored

    @property
    def stamp(self):
        return {"time": to_millis(self.catalog.as_of or system_clock()), "actor": ACTOR}

    def put(self, urn, aspect, value):
        self.catalog.ingest([{"entityUrn": urn, "aspectName": aspect, "aspect": {"json": value}}])
        self.changes.append((urn, aspect))
        self.stored = self.storage.current()

    async def handle(self, http):
        self._at_once += 1
        self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            return await self._handle(http)
        finally:
            self._at_once -= 1

    async def close(self):
        self.recover()
        for client in self._clients:
            await client.close()

    async def _handle(self, http):
        body = await http.json() if http.can_read_body else None
        if is_graphql := http.path == "/api/graphql":
            is_write = body["query"].lstrip().startswith("mutation")
        else:
            is_write = http.method == "POST" and not http.path.endswith("/batchGet")
        self.requests.append(Request(http.path, body, is_write))
        planned = self._write_fault if is_write else None
        _, when, how, lasting = (
            planned if planned and planned[0] == len(self.writes) else [None] * 4
        )
        await asyncio.sleep(self.latency)
        if self.outage or self._faults:
            return await self._fail(http, *([self.outage] if self.outage else self._faults.pop(0)))
        if http.path == "/config":
            versions = {"acryldata/datahub": {"version": f"v{self.version}"}}
            return web.json_response({"noCode": "true", "versions": versions})
        if self.token and http.headers.get("Authorization") != f"Bearer {self.token}":
            return web.Response(status=401)
        if lasting:
            self.outage = how
        if when == "before":
            return await self._fail(http, how)
        if is_write and self.before_write:
            self.before_write()
        self.stored = self.storage.current()
        response = self._graphql(body) if is_graphql else self._openapi(http, body)
        return await self._fail(http, how) if when else response

    async def _fail(self, http, how, retry_after=None):
        if how == "html":
            return web.Response(text="<html>Sign in</html>", content_type="text/html")
        if how == "hang":
            await self._recovered.wait()
        if how in ("drop", "hang"):
            if http.transport:
                http.transport.abort()
            return web.Response()
        headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
        return web.Response(status=how, headers=headers)

    def _graphql(self, body):
        document, errors = _prepared(self.schema, body["query"])
        variables = body.get("variables") or {}
        if not errors and (cost := complexity(document, variables)) > _MAX_COMPLEXITY:
            errors = [graphql.GraphQLError(f"maximum query complexity exceeded {cost} > 2000")]
        if errors:
            return web.json_response({"errors": [error.formatted for error in errors]})
        result = graphql.execute_sync(
            self.schema,
            document,
            variable_values=variables,
            operation_name=body.get("operationName"),
            field_resolver=self._resolve,
            type_resolver=_type_of,
        )
        for error in result.errors or ():
            if error.path and not isinstance(error.original_error, GmsError):
                error.extensions = {"code": 500}
        return web.json_response(result.formatted)

    def _resolve(self, source, info, **arguments):
        name = info.field_name
        if isinstance(source, dict):
            return source.get(name)
        subject = [source.urn] if source else []
        if code := self._broken.get((name, None)) or self._broken.get((name, *subject)):
            raise GmsError(f"Failed to retrieve {name}", code)
        if info.parent_type.name == "Mutation":
            needed = next((each for word, each in _NEEDS.items() if word in name), {"EDIT_ENTITY"})
            if not needed & self.privileges:
                raise GmsError("Unauthorized to perform this action.", 403)
        resolver = self.resolvers.get(f"{info.parent_type.name}.{name}") or self.resolvers.get(name)
        return resolver(self, *subject, **arguments) if resolver else None

    def _restli(self, body):
        """How DataHub's own client ingests and deletes."""
        deletion = {"entityUrn": body.get("urn"), "changeType": "DELETE"}
        self.catalog.ingest(body.get("proposals") or [body.get("proposal", deletion)])
        return web.json_response({"value": {}})

    def _openapi(self, http, entities):
        if http.path in ("/aspects", "/entities"):
            return self._restli(entities)
        name = http.path.rpartition("/")[2]
        if http.path.startswith("/openapi/v3/relationship/"):
            edges = [
                {"source": {"urn": urn}, "destination": {"urn": other}}
                for urn in self.indexed.urns
                for other in self.indexed.neighbours(urn, [name], "OUTGOING")
            ]
            return web.json_response({"results": edges})
        if http.path.startswith("/openapi/v2/timeseries/"):
            events = self.storage.everyones(name, int(http.query["count"]))
            return web.json_response({"results": [{"urn": u, "event": e} for u, e in events]})
        if not (http.path.startswith("/openapi/v3/entity/") and entities):
            return web.Response(status=404)
        asked = [(e["urn"], name, e[name]) for e in entities for name in e if name != "urn"]
        if http.path.endswith("/batchGet"):
            return self._batch_get(asked, http.query.get("systemMetadata") == "true")
        if "EDIT_ENTITY" not in self.privileges:
            return web.Response(status=403)
        for urn, name, aspect in asked:
            expected = aspect.get("headers", {}).get("If-Version-Match")
            if expected not in (None, self._version(urn, name)):
                return web.Response(status=412)
            self.put(urn, name, aspect["value"])
        return web.json_response(entities)

    def _batch_get(self, asked, with_metadata):
        if any(urn in self.restricted for urn, _, _ in asked):
            return web.Response(status=403)
        found = {}
        for urn, name, aspect in asked:
            number = int(aspect.get("headers", {}).get("If-Version-Match", 0))
            versions = self.storage.versions(urn, name)
            # The current version is stored as 0, not under its number.
            if versions and (number == 0 or len(versions) - _RETAINED < number < len(versions)):
                at, text = versions[number - 1]
                envelope = {"value": json.loads(text)}
                if with_metadata:
                    envelope["systemMetadata"] = {
                        "version": str(number or self._version(urn, name))
                    }
                    envelope["auditStamp"] = {"time": at, "actor": ACTOR}
                found.setdefault(urn, {"urn": urn})[name] = envelope
        return web.json_response([*found.values()])

    def _version(self, urn, name):
        """Where no earlier ones are kept, from the content, so that a connector changes it too."""
        value = self.stored.aspect(urn, name)
        if value is not None and name in ("schemaMetadata", "viewProperties"):
            return str(len(self.storage.versions(urn, name)))
        return "-1" if value is None else str(abs(hash(json.dumps(value))))


def _type_of(value, *_):
    return KINDS[kind(value.urn)][0] if isinstance(value, Node) else value["__typename"]


@lru_cache(maxsize=512)
def _prepared(schema, text):
    try:
        document = graphql.parse(text, no_location=True)
    except graphql.GraphQLError as error:
        return None, [error]
    return document, graphql.validate(schema, document)


@asynccontextmanager
async def serve_gms(catalog, *, token="gms-token", version="1.5.0.2", schema=None, latency=0):
    """`schema` is the path of a full schema's introspection data, to use instead of our own."""
    gms = Gms(catalog, token, version, schema, latency)
    app = web.Application(client_max_size=2**24)
    app.router.add_route("*", "/{path:.*}", gms.handle)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    gms.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    try:
        yield gms
    finally:
        await gms.close()
        await runner.cleanup()
        gms.storage.close()
