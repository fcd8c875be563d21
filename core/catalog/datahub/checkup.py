"""What `mycelium doctor` asks of a server. None of it writes."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterator
from functools import partial

from core.catalog.datahub.client import GmsClient
from core.catalog.datahub.incidents import NEWEST_INCIDENTS
from core.catalog.datahub.links import each, edges_into
from core.catalog.datahub.nodes import items, text
from core.catalog.datahub.queries import operations
from core.catalog.datahub.search import count_all, find
from core.catalog.datahub.series import SERIES
from core.catalog.datahub.server import Server
from core.catalog.protocol import CatalogError
from core.catalog.stored.signals import USAGE, USAGE_MILLIS
from core.domain.clock import system_clock, to_millis
from core.domain.urns import Kind, Urn

# The caller when authentication is off. It may do anything, though no policy says so.
SYSTEM_USER = "urn:li:corpuser:__datahub_system"


async def identify(client: GmsClient) -> tuple[str, Urn]:
    """The server's version, and the user that the token stands for."""
    response = await client.query("Caller", {})
    user = text(response.require("me"), "corpUser", "urn")
    return text(response.data, "appConfig", "appVersion"), user


async def granted(client: GmsClient, user: Urn, dataset: Urn) -> set[str]:
    """The user's privileges on the platform, and on one dataset."""
    resource = {"resourceSpec": {"resourceType": "DATASET", "resourceUrn": dataset}}
    privileges: set[str] = set()
    for scope in ({}, resource):
        asked = {"input": {"actorUrn": user} | scope}
        response = await client.query("Privileges", asked)
        privileges.update(items(response.require("getGrantedPrivileges"), "privileges"))
    return privileges


async def may_place_incidents(client: GmsClient, user: Urn) -> bool:
    """Whether it may write one at a URN of its choice. The Editor role may not."""
    resource = {"resourceType": "INCIDENT", "resourceUrn": "urn:li:incident:mycelium"}
    reply = await client.query(
        "Privileges", {"input": {"actorUrn": user, "resourceSpec": resource}}
    )
    held = items(reply.data, "getGrantedPrivileges", "privileges")
    return "EDIT_ENTITY" in held or "CREATE_ENTITY" in held


def index_reads(client: GmsClient) -> Iterator[tuple[str, Callable[[], Awaitable[int]]]]:
    """Each gives the rows that it read. In use one replaces another, which hides a failure."""

    async def listing(path: str) -> int:
        return len(items(await client.read(f"/openapi/{path}?count=10"), "results"))

    async def of_one(type: str, name: str, **variables: object) -> int:
        urns, _ = await find(client, [type], [], 1)
        if None in (await each(client, name, urns, **variables)).values():
            raise CatalogError("DataHub gave an error beside the data.")
        return len(urns)

    async def filtered() -> int:
        if not await Server(client).filters_edges():
            return 0
        path, body = edges_into("Asserts", (await find(client, ["DATASET"], [], 100))[0])
        return len(items(await client.read(f"{path}count=10", body), "results"))

    async def incidents() -> int:
        return len(items(await client.read(NEWEST_INCIDENTS), "entities"))

    yield "count: datasets", partial(count_all, client, ["DATASET"], [], "*")
    yield "page: incidents", incidents
    yield "some assets: assertions", filtered
    yield "page: Asserts", partial(listing, "v3/relationship/Asserts")
    for kind, aspect in USAGE.items():
        yield f"page: {kind} usage", partial(listing, f"v2/timeseries/{kind}/{aspect}")
    for aspect, (entity, name) in SERIES.items():
        type = re.sub("(?=[A-Z])", "_", entity).upper()
        yield f"page: {name.lower()}", partial(listing, f"v2/timeseries/{entity}/{aspect}")
        yield f"one asset: {name.lower()}", partial(of_one, type, name, limit=1)
    edges = {"types": ["Asserts"], "direction": "INCOMING", "count": 10}
    yield "one asset: assertions", partial(of_one, "DATASET", "Related", input=edges)
    since = to_millis(system_clock()) - USAGE_MILLIS
    for kind in (Kind.DATASET, Kind.DASHBOARD):
        yield f"one asset: {kind} usage", partial(of_one, kind.name, "Usage", since=since)


async def objections(client: GmsClient, documents: bool) -> dict[str, str]:
    """For each query and mutation, what the server's schema has against it; empty if nothing."""

    async def objection(document: str) -> str:
        # A server validates every operation in a document, but runs only the one that is named.
        body = {"query": f"query Probe {{ __typename }}\n{document}", "operationName": "Probe"}
        errors = items(await client.read("/api/graphql", body), "errors")
        return " ".join(text(errors[0], "message").split())[:200] if errors else ""

    asked = {
        name: query for name, query in operations().items() if documents or "Document" not in name
    }
    return dict(zip(asked, await asyncio.gather(*map(objection, asked.values())), strict=True))
