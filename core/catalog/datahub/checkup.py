"""What `mycelium doctor` asks of a server. None of it writes."""

import asyncio

from core.catalog.datahub.client import GmsClient
from core.catalog.datahub.nodes import items, text
from core.catalog.datahub.queries import operations
from core.domain.urns import Urn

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


async def objections(client: GmsClient, documents: bool) -> dict[str, str]:
    """For each query and mutation, what the server's schema has against it; empty if nothing."""

    async def objection(document: str) -> str:
        # A server validates every operation in a document, but runs only the one that is named.
        body = {"query": f"query Probe {{ __typename }}\n{document}", "operationName": "Probe"}
        errors = items(await client.read("/api/graphql", body), "errors")
        return " ".join(text(errors[0], "message").split())[:200] if errors else ""

    asked = {
        name: each for name, each in operations().items() if documents or "Document" not in name
    }
    return dict(zip(asked, await asyncio.gather(*map(objection, asked.values())), strict=True))
