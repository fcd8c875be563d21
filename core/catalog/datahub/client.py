"""HTTP to DataHub's metadata service (GMS): deadlines, retries, and errors that give a remedy."""

import asyncio
import random
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import msgspec

from core.catalog.in_flight import InFlight
from core.catalog.protocol import CatalogError, CatalogRefusal, WriteConflict

Json = dict[str, Any]
FAILED = "!failed"  # added to an object of a response: the names of its fields that hold an error
_PAUSES = (0.2, 0.8)  # seconds before the second and the third attempt
_PASSING_FAULTS = {429, 500, 502, 503, 504}
_CHECK_ADDRESS = "Check DATAHUB_GMS_URL: it is the metadata service, usually on port 8080."


class InvalidQuery(CatalogRefusal):
    """The server's schema does not have what a query names."""


class Forbidden(CatalogRefusal):
    """The token is good, but lacks a privilege."""


class AlreadyExists(CatalogRefusal):
    """A repeat of a mutation that creates something."""


class _Busy(CatalogError):
    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


@dataclass(frozen=True)
class Limits:
    deadline: float = 8  # seconds for a request, with its queueing and retries
    walk_deadline: float = 45  # for a lineage walk, while the server shows signs of life
    concurrency: int = 8
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep


@dataclass(frozen=True)
class Response:
    """Shared between callers, so never changed."""

    data: Json
    errors: list[Json]

    def require(self, field: str) -> Any:
        if self.data.get(field) is None:
            own = [error for error in self.errors if (error.get("path") or [""])[0] == field]
            raise _error_from(own or self.errors)
        return self.data[field]


class GmsClient:
    def __init__(self, url: str, token: str, limits: Limits) -> None:
        self._url = url.strip().rstrip("/").removesuffix("/api/graphql")
        self._token = re.sub(r"(?i)^bearer\s+", "", token.strip())
        self._limits = limits
        self._slots = asyncio.Semaphore(limits.concurrency)
        self._in_flight = InFlight()
        self._session: aiohttp.ClientSession | None = None
        try:
            self.host = urlsplit(self._url).netloc.rpartition("@")[2]
        except ValueError:
            raise CatalogRefusal(f"DataHub's address is not a URL. {_CHECK_ADDRESS}") from None

    async def query(self, document: str, variables: Json, is_walk: bool = False) -> Response:
        """Identical queries in flight share one request."""
        body = _encode({"query": document, "variables": variables})
        return await self._in_flight.share(body, lambda: self._graphql(body, is_walk))

    async def mutate(self, document: str, variables: Json) -> None:
        try:
            response = await self._graphql(_encode({"query": document, "variables": variables}))
        finally:
            self._in_flight.note_write()
        if response.errors:
            raise _error_from(response.errors)
        if not all(response.data.values()):
            raise CatalogError("DataHub did not accept the change, and gave no reason.")

    async def rest(self, path: str, payload: Any = None) -> Any:
        """A POST of `payload`, or else a GET."""
        body = None if payload is None else _encode(payload)
        return await self._request(path, body, self._limits.deadline)

    async def upsert(self, entity_type: str, entity: Json) -> None:
        try:
            await self.rest(f"/openapi/v3/entity/{entity_type}?async=false", [entity])
        finally:
            self._in_flight.note_write()

    async def close(self) -> None:
        await self._in_flight.cancel()
        if self._session:
            await self._session.close()
            self._session = None

    async def _graphql(self, body: bytes, is_walk: bool = False) -> Response:
        if is_walk:
            reply = await self._walk(body)
        else:
            reply = await self._request("/api/graphql", body, self._limits.deadline)
        if not isinstance(reply, dict) or not (reply.get("data") or reply.get("errors")):
            raise self._not_datahub()
        errors = reply.get("errors") or []
        if not reply.get("data"):
            raise _error_from(errors)
        for error in errors:
            _mark(reply["data"], error.get("path") or [])
        return Response(reply["data"], errors)

    async def _walk(self, body: bytes) -> Any:
        """A large graph is slow on a healthy server, so a probe tells slow from down."""
        half = self._limits.deadline / 2
        walk = asyncio.create_task(self._request("/api/graphql", body, self._limits.walk_deadline))
        try:
            await asyncio.wait([walk], timeout=half)
            if not walk.done():
                try:
                    async with asyncio.timeout(half):
                        await self._attempt("/api/graphql", b'{"query": "{ __typename }"}')
                except TimeoutError:
                    if not walk.done():
                        raise self._too_slow(self._limits.deadline) from None
            return await walk
        finally:
            walk.cancel()
            await asyncio.gather(walk, return_exceptions=True)

    async def _request(self, path: str, body: bytes | None, seconds: float) -> Any:
        pauses = iter(_PAUSES)
        clock = asyncio.get_running_loop().time
        end = clock() + seconds
        try:
            async with asyncio.timeout_at(end):
                while True:
                    try:
                        async with self._slots:
                            return await self._attempt(path, body)
                    except _Busy as busy:
                        backoff = next(pauses, 0) * random.uniform(0.5, 1)
                        pause = max(backoff, busy.retry_after)
                        if not backoff or clock() + pause >= end:
                            raise
                        await self._limits.sleep(pause)
        except TimeoutError:
            raise self._too_slow(seconds) from None

    async def _attempt(self, path: str, body: bytes | None) -> Any:
        try:
            async with self._open().request(
                "GET" if body is None else "POST",
                self._url + path,
                data=body,
                allow_redirects=False,
            ) as response:
                content = await response.read()
        except aiohttp.ClientSSLError:
            raise CatalogRefusal(
                f"TLS to DataHub at {self.host} failed. Check http or https in DATAHUB_GMS_URL, "
                "or set SSL_CERT_FILE to the certificate authority's file."
            ) from None
        except ValueError:
            raise CatalogRefusal(
                "DATAHUB_GMS_URL or DATAHUB_GMS_TOKEN cannot be sent as it is. Set the plain "
                "address, with no password in it, and the token on one line."
            ) from None
        except (aiohttp.ClientError, OSError):
            remedy = "Try again shortly; if it lasts, check DATAHUB_GMS_URL."
            raise _Busy(f"DataHub at {self.host} cannot be reached. {remedy}") from None
        self._check_status(response)
        try:
            return msgspec.json.decode(content)
        except (ValueError, RecursionError):
            raise self._not_datahub() from None

    def _check_status(self, response: aiohttp.ClientResponse) -> None:
        status = response.status
        if status in _PASSING_FAULTS:
            state = "is limiting requests" if status == 429 else "is failing"
            wait = response.headers.get("Retry-After", "").strip()
            raise _Busy(
                f"DataHub {state} (HTTP {status}). Try again shortly.",
                int(wait) if wait.isdecimal() else 0,
            )
        if status == 401:
            problem = "rejected the access token" if self._token else "needs an access token"
            raise CatalogRefusal(
                f"DataHub {problem}. Make one under Settings > Access Tokens, "
                "and set DATAHUB_GMS_TOKEN."
            )
        if status == 403:
            raise Forbidden("DataHub denied the request. Give the token's user the Editor role.")
        if status == 412:
            raise WriteConflict("Someone else changed it in DataHub first.")
        if status in (400, 413, 422):
            raise CatalogRefusal(f"DataHub rejected the request (HTTP {status}). See its log.")
        if status >= 300:
            raise self._not_datahub(f" (HTTP {status})")

    def _open(self) -> aiohttp.ClientSession:
        if self._session is None:
            headers = {"Content-Type": "application/json", "User-Agent": "mycelium"}
            if self._token:
                headers["Authorization"] = f"Bearer {self._token}"
            self._session = aiohttp.ClientSession(headers=headers)
        return self._session

    def _too_slow(self, seconds: float) -> CatalogError:
        return CatalogError(f"DataHub did not answer within {seconds:g} s. Try again shortly.")

    def _not_datahub(self, detail: str = "") -> CatalogError:
        return CatalogRefusal(
            f"{self.host} did not answer as DataHub does{detail}. {_CHECK_ADDRESS}"
        )


def _encode(payload: Any) -> bytes:
    try:
        return msgspec.json.encode(payload)
    except UnicodeEncodeError:
        raise CatalogRefusal("That text holds half of a Unicode character. Retype it.") from None


def _mark(node: Any, path: list[Any]) -> None:
    for step in path:
        if isinstance(node, dict):
            node.setdefault(FAILED, set()).add(step)
            node = node.get(step)
        elif isinstance(node, list) and isinstance(step, int) and step < len(node):
            node = node[step]


def _error_from(errors: list[Json]) -> CatalogError:
    if not errors:
        return CatalogError("DataHub returned nothing, and gave no reason.")
    message = " ".join(str(errors[0].get("message")).split())
    said = f"“{message[:200]}”"
    code = (errors[0].get("extensions") or {}).get("code")
    if "already exists" in message:
        return AlreadyExists(f"DataHub said {said}.")
    if code == 403:
        return Forbidden(f"DataHub denied the request: {said}. Check the token's privileges.")
    if code in (None, 400) and not errors[0].get("path"):
        return InvalidQuery(f"DataHub did not understand a query: {said}. Run `mycelium doctor`.")
    if code in (400, 404, 409):
        return CatalogRefusal(f"DataHub refused the request: {said}.")
    return CatalogError(f"DataHub failed: {said}. Try again shortly.")
