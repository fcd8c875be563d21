"""The stand-in's HTTP side, and its switches."""

import asyncio
import re
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import lru_cache

import graphql
from aiohttp import web

from core.catalog.datahub.catalog import DataHubCatalog
from core.catalog.datahub.client import Limits
from core.domain.clock import system_clock, to_millis
from tests.support.gms import rest
from tests.support.gms.costs import Pool, Work, cost_of
from tests.support.gms.data import KINDS, GmsError, Node, Storage, kind
from tests.support.gms.fields import FIELDS
from tests.support.gms.roots import ACTOR, ROOTS
from tests.support.gms.schema import complexity, full_schema, own_schema

_MAX_COMPLEXITY = 2000
_INDEX_LAG = 4  # seconds
_EDITOR = (
    *("EDIT_ENTITY", "EDIT_ENTITY_DOCS", "EDIT_ENTITY_INCIDENTS"),
    *("MANAGE_DOCUMENTS", "MANAGE_TAGS", "MANAGE_STRUCTURED_PROPERTIES"),
)
_SHOWN_OF_THE_HIDDEN = ("urn", "type", "name", "exists", "platform", "relationships", "lineage")
# Any one will do. `EDIT_ENTITY` stands in for every `EDIT_` privilege.
_NEEDS = {
    "createDocument": {"MANAGE_DOCUMENTS"},
    "updateDocument": {"MANAGE_DOCUMENTS", "EDIT_ENTITY"},
    "createTag": {"CREATE_TAGS", "MANAGE_TAGS"},
    "createStructuredProperty": {"MANAGE_STRUCTURED_PROPERTIES"},
    "Tag": {"EDIT_ENTITY_TAGS", "EDIT_ENTITY"},
    "Term": {"EDIT_ENTITY_GLOSSARY_TERMS", "EDIT_ENTITY"},
    "Owner": {"EDIT_ENTITY_OWNERS", "EDIT_ENTITY"},
    "Domain": {"EDIT_DOMAINS_PRIVILEGE", "EDIT_ENTITY"},
    "Deprecation": {"EDIT_DEPRECATION_PRIVILEGE", "EDIT_ENTITY"},
    "Link": {"EDIT_ENTITY_DOC_LINKS", "EDIT_ENTITY"},
    "StructuredProperties": {"EDIT_ENTITY_PROPERTIES", "EDIT_ENTITY"},
    "Incident": {"EDIT_ENTITY_INCIDENTS", "EDIT_ENTITY"},
    "update": {"EDIT_ENTITY_DOCS", "EDIT_ENTITY"},
}
_COLUMN_NEEDS = {
    "Tag": {"EDIT_DATASET_COL_TAGS", "EDIT_ENTITY"},
    "Term": {"EDIT_DATASET_COL_GLOSSARY_TERMS", "EDIT_ENTITY"},
    "update": {"EDIT_DATASET_COL_DESCRIPTION", "EDIT_ENTITY"},
}


@dataclass(frozen=True)
class Request:
    path: str
    body: object
    is_write: bool
    work: Work


class Gms:
    """A fault (`how`) is an HTTP status, "drop" (the connection), "hang", or "html" (a 200)."""

    def __init__(self, catalog, token, version, schema, latency):
        self.catalog = catalog
        self.url = ""
        self.token = token  # empty: authentication is off
        self.version = version
        self.release = tuple(map(int, re.findall(r"\d+", version)))
        self.has_documents = self.release >= (1, 4)
        self.schema = full_schema(schema) if schema else own_schema(self.has_documents)
        self.requests = []
        self.changes = []  # (URN, aspect) for every write that took effect
        self.most_at_once = 0

        self.latency = latency  # seconds added to each request
        self.call_seconds = 0  # for each Elasticsearch call, two at a time
        # Other entities' events and tests fill every page that lists them all.
        self.is_vast = False
        self.is_cloud = False  # serves the aspects that open-source DataHub has no place for
        self.outage = None  # a fault for every request, until `recover`
        self.privileges = set(_EDITOR) if token else set()
        self.uneditable = {"incident", "mlModel", "corpGroup"}  # Editor's EDIT_ENTITY omits them
        self.view_privileges = {f"VIEW_DATASET_{w}" for w in ("OPERATIONS", "PROFILE", "USAGE")}
        self.restricted = set()  # URNs that the token may not view
        self.before_write = None  # called as each write arrives: a way to lose a race
        # By `Type.field` or `field`. An entity's take (gms, urn, **args); roots (gms, **args).
        self.resolvers = FIELDS | ROOTS

        self.storage = Storage(catalog)
        self.stored = self.storage.current()
        self.lineage_cache = {}
        self.usage_cache = set()
        self.work = Work()  # of the request in hand
        self._pool = Pool()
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

    @property
    def calls(self):
        """To Elasticsearch, for all of `requests`."""
        return sum(request.work.calls for request in self.requests)

    @property
    def queries(self):
        return sum(request.work.queries for request in self.requests)

    def privileges_on(self, entity_type):
        """What policies give. With authentication off, the caller needs none."""
        return self.privileges - ({"EDIT_ENTITY"} if entity_type in self.uneditable else set())

    def connect(self, token=None, **limits):
        """A live catalogue at the data's "now". It retries at once, and closes with the server."""
        limits = Limits(**{"sleep": self._pass} | limits)
        token = self.token if token is None else token
        self._clients.append(DataHubCatalog(self.url, token, limits, self.catalog.as_of))
        return self._clients[-1]

    async def _pass(self, seconds):
        """A client's pause takes no time here, though a lagging index may catch up in it."""
        if self._frozen and seconds >= _INDEX_LAG:
            self.freeze_index()
        await asyncio.sleep(0)

    def fail_next(self, how=503, times=1, retry_after=None):
        self._faults += [(how, retry_after)] * times

    def fail_write(self, nth=1, when="before", how="drop", lasting=False):
        """Fails the nth write from now, "before" or "after" it takes effect.

        The client retries, so only with `lasting`, which starts an outage, does its caller see it.
        """
        self._write_fault = len(self.writes) + nth, when, how, lasting

    def break_field(self, name, urn=None, code=500):
        """On one entity or on all: a GraphQL field gives an error beside the rest of the data,
        a stored aspect has another shape, and a route that ends in this name gives the status."""
        self._broken[name, urn] = code

    def broken(self, name, urn=None):
        return self._broken.get((name, None)) or self._broken.get((name, urn))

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
            is_write = http.method == "POST" and not http.path.endswith(("/batchGet", "/scroll"))
        self.requests.append(Request(http.path, body, is_write, work := Work()))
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
        self.stored, self.work = self.storage.current(), work
        response = self._graphql(body) if is_graphql else self._openapi(http, body)
        now = asyncio.get_running_loop().time()
        seconds, gave_up = self._pool.serve(work.calls, self.call_seconds, now)
        await asyncio.sleep(seconds)
        if gave_up:
            return web.Response(status=500)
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
            return web.json_response({"errors": [*map(_complaint, errors)]})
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
            self.work.aspects += 8 * (name == "schemaFieldEntity")
            return source.get(name)
        urn = source and source.urn
        if code := self.broken(name, urn):
            raise GmsError(f"Failed to retrieve {name}", code)
        if info.parent_type.name == "Mutation" and self.token:
            needs = _COLUMN_NEEDS if arguments.get("input", {}).get("subResource") else _NEEDS
            needed = next((each for word, each in needs.items() if word in name), {"EDIT_ENTITY"})
            if not needed & self.privileges:
                raise GmsError("Unauthorized to perform this action.", 403)
        if urn and name not in ("urn", "type"):
            self.work.loaded.add(urn)
        resolver = self.resolvers.get(f"{info.parent_type.name}.{name}") or self.resolvers.get(name)
        if not resolver or (urn in self.restricted and name not in _SHOWN_OF_THE_HIDDEN):
            return None
        value = resolver(self, *[urn] * bool(urn), **arguments)
        self.work.add(*cost_of(self, name, urn, arguments, value))
        return value

    def _openapi(self, http, body):
        return rest.respond(self, http, body)


def _complaint(error):
    """An unknown field, as graphql-java words it."""
    message = re.sub(
        r"(?s)Cannot query field '(\w+)' on type '(\w+)'.*",
        r"Validation error (FieldUndefined) : Field '\1' in type '\2' is undefined",
        error.message,
    )
    return error.formatted | {"message": message}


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
