"""HTTP to DataHub's metadata service (GMS): deadlines, retries, and errors that give a remedy."""

import asyncio
import random
import re
import time
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlsplit

import aiohttp
import msgspec

from core.catalog.datahub.queries import operations, without_field
from core.catalog.in_flight import InFlight
from core.catalog.load import Gate, is_background
from core.catalog.protocol import CatalogError, CatalogRefusal, WriteConflict

T = TypeVar("T")
Json = dict[str, Any]
_PAUSES = (0.2, 0.8)  # seconds before the second and the third attempt
_PASSING_FAULTS = {429, 500, 502, 503, 504}
_GRAPHQL = "/api/graphql"
_WALK_WEIGHT = 4  # it makes many index calls, but only a few at a time
_CHECK_ADDRESS = "Check DATAHUB_GMS_URL: it is the metadata service, usually on port 8080."


class InvalidQuery(CatalogRefusal):
    """The server's schema does not have what a query names."""


class Forbidden(CatalogRefusal):
    """The token is good, but lacks a privilege."""


class AlreadyExists(CatalogRefusal):
    """A repeat of a mutation that creates something."""


class Rejected(CatalogRefusal):
    """OpenAPI found fault with what was sent."""


class Unreachable(CatalogError):
    """Nothing came back, so asking for something else would only add to the wait."""


class _Busy(CatalogError):
    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class _Disconnected(_Busy, Unreachable):
    """The connection failed."""


@dataclass(frozen=True)
class Limits:
    deadline: float = 8  # seconds for a request, with its queueing and retries
    walk_deadline: float = 45  # for a lineage walk, while the server shows signs of life
    calls_at_once: int = 24  # index calls; any request counts as one at least
    slow: float = 1  # seconds for a reply, past which DataHub is taken to be under strain
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep
    clock: Callable[[], float] = time.monotonic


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
        self.limits = limits
        self.gate = Gate(limits.calls_at_once)
        self._documents = dict(operations())  # less the fields that this server turns out to lack
        self._in_flight = InFlight()
        self._session: aiohttp.ClientSession | None = None
        try:
            self.host = urlsplit(self._url).netloc.rpartition("@")[2]
        except ValueError:
            raise CatalogRefusal(f"DataHub's address is not a URL. {_CHECK_ADDRESS}") from None

    async def query(self, name: str, variables: Json, calls: int = 1) -> Response:
        """`calls` is its cost in index calls. Identical reads in flight share one request."""
        while True:
            document = self._documents[name]
            body = _encode({"query": document, "variables": variables})
            send = self._walk if name == "Walk" else partial(self._request, _GRAPHQL, weight=calls)
            try:
                return self._response(await self._shared(body, partial(send, body)))
            except InvalidQuery as error:
                self._documents[name] = without_field(document, str(error))
                if self._documents[name] == document:
                    raise

    async def mutate(self, name: str, variables: Json, may_repeat: bool = True) -> Json:
        body = _encode({"query": operations()[name], "variables": variables})
        try:
            response = self._response(await self._request(_GRAPHQL, body, may_repeat=may_repeat))
        finally:
            self._in_flight.note_write()
        if response.errors:
            raise _error_from(response.errors)
        if not all(response.data.values()):
            raise CatalogError("DataHub did not accept the change, and gave no reason.")
        return response.data

    async def read(self, path: str, payload: Any = None, calls: int = 1) -> Any:
        """A POST of `payload`, or else a GET. The reply may be shared, so it is never changed."""
        body = None if payload is None else _encode(payload)
        return await self._shared((path, body), partial(self._request, path, body, calls))

    async def upsert(self, entity_type: str, entity: Json) -> None:
        try:
            await self._request(f"/openapi/v3/entity/{entity_type}?async=false", _encode([entity]))
        finally:
            self._in_flight.note_write()

    async def close(self) -> None:
        await self._in_flight.cancel()
        if self._session:
            await self._session.close()
            self._session = None

    async def _shared(self, key: Hashable, send: Callable[[], Coroutine[Any, Any, Any]]) -> Any:
        # A question must not join a read that is waiting its turn in the background.
        return await self._in_flight.share((key, is_background()), send)

    def _response(self, reply: Any) -> Response:
        if not isinstance(reply, dict) or not (reply.get("data") or reply.get("errors")):
            raise self._not_datahub()
        errors = reply.get("errors") or []
        if not reply.get("data"):
            raise _error_from(errors)
        return Response(reply["data"], errors)

    async def _walk(self, body: bytes) -> Any:
        """A large graph is slow on a healthy server, so a probe tells slow from down."""
        half = self.limits.deadline / 2
        walk = asyncio.create_task(self._request(_GRAPHQL, body, _WALK_WEIGHT, is_walk=True))
        try:
            await asyncio.wait([walk], timeout=half)
            if not walk.done():
                try:
                    async with asyncio.timeout(half):
                        await self._attempt(_GRAPHQL, b'{"query": "{ __typename }"}')
                except TimeoutError:
                    if not walk.done():
                        raise self._too_slow(self.limits.deadline) from None
            return await walk
        finally:
            walk.cancel()
            await asyncio.gather(walk, return_exceptions=True)

    async def _request(
        self,
        path: str,
        body: bytes | None,
        weight: int = 1,
        is_walk: bool = False,
        may_repeat: bool = True,
    ) -> Any:
        seconds = self.limits.walk_deadline if is_walk else self.limits.deadline
        pauses = iter(_PAUSES if may_repeat else ())
        clock = asyncio.get_running_loop().time
        try:
            # Background work may queue for as long as others keep DataHub busy.
            async with asyncio.timeout(None if is_background() else seconds) as limit:
                while True:
                    try:
                        async with self.gate.admitted(weight):
                            limit.reschedule(end := limit.when() or clock() + seconds)
                            return await self._timed(path, body, is_walk)
                    except _Busy as busy:
                        backoff = next(pauses, 0) * random.uniform(0.5, 1)
                        pause = max(backoff, busy.retry_after)
                        if not backoff or clock() + pause >= end:
                            raise
                        await self.limits.sleep(pause)
        except TimeoutError:
            raise self._too_slow(seconds) from None

    async def _timed(self, path: str, body: bytes | None, is_walk: bool) -> Any:
        started, is_busy = self.limits.clock(), False
        try:
            return await self._attempt(path, body)
        except _Busy:
            is_busy = True
            raise
        finally:
            is_slow = self.limits.clock() - started > self.limits.slow and not is_walk
            self.gate.note(is_strained=is_busy or is_slow)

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
            raise _Disconnected(f"DataHub at {self.host} cannot be reached. {remedy}") from None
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
            raise Rejected(f"DataHub rejected the request (HTTP {status}). See its log.")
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
        return Unreachable(f"DataHub did not answer within {seconds:g} s. Try again shortly.")

    def _not_datahub(self, detail: str = "") -> CatalogError:
        return CatalogRefusal(
            f"{self.host} did not answer as DataHub does{detail}. {_CHECK_ADDRESS}"
        )


async def together(works: Iterable[Awaitable[T]]) -> list[T]:
    """Like `gather`, but the first failure stops the rest."""
    tasks = [asyncio.ensure_future(work) for work in works]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


def _encode(payload: Any) -> bytes:
    try:
        return msgspec.json.encode(payload)
    except UnicodeEncodeError:
        raise CatalogRefusal("That text holds half of a Unicode character. Retype it.") from None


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
