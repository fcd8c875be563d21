"""What `mycelium doctor` asks of a server. None of it writes."""

import asyncio

from core.catalog.datahub.client import GmsClient
from core.catalog.datahub.nodes import items, text
from core.catalog.datahub.queries import every_operation, operation
from core.domain.urns import Urn


async def identify(client: GmsClient) -> tuple[str, Urn]:
    """The server's version, and the user that the token stands for."""
    response = await client.query(operation("Caller"), {})
    user = text(response.require("me"), "corpUser", "urn")
    return text(response.data, "appConfig", "appVersion"), user


async def granted(client: GmsClient, user: Urn, dataset: Urn) -> set[str]:
    """The user's privileges on the platform, and on one dataset."""
    resource = {"resourceSpec": {"resourceType": "DATASET", "resourceUrn": dataset}}
    privileges: set[str] = set()
    for scope in ({}, resource):
        asked = {"input": {"actorUrn": user} | scope}
        response = await client.query(operation("Privileges"), asked)
        privileges.update(items(response.require("getGrantedPrivileges"), "privileges"))
    return privileges


async def objections(client: GmsClient, documents: bool) -> dict[str, str]:
    """For each query and mutation, what the server's schema has against it; empty if nothing."""

    async def objection(document: str) -> str:
        # A server validates every operation in a document, but runs only the one that is named.
        body = {"query": f"query Probe {{ __typename }}\n{document}", "operationName": "Probe"}
        errors = items(await client.rest("/api/graphql", body), "errors")
        return " ".join(text(errors[0], "message").split())[:200] if errors else ""

    operations = every_operation(documents)
    found = await asyncio.gather(*map(objection, operations.values()))
    return dict(zip(operations, found, strict=True))
