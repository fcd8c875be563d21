"""Reads whose cost does not grow with the number of assets."""

from collections import defaultdict
from collections.abc import Collection
from urllib.parse import quote

import msgspec

from core.catalog.assertions import AssertionInfo, read_assertion
from core.catalog.datahub.client import GmsClient, Json
from core.catalog.datahub.nodes import at, items, text
from core.catalog.datahub.queries import operation
from core.domain.entities import Assertion
from core.domain.urns import Urn

_PAGE = 5000


async def checks_on(client: GmsClient, urns: Collection[Urn]) -> dict[Urn, list[Assertion]]:
    wanted, checks, cursor = set(urns), set(), ""
    while True:
        page = await client.rest(f"/openapi/v3/relationship/Asserts?count={_PAGE}{cursor}")
        edges = items(page, "results")
        checks |= {e["source"]["urn"] for e in edges if e["destination"]["urn"] in wanted}
        if not page.get("scrollId"):
            break
        cursor = f"&scrollId={quote(page['scrollId'], safe='')}"
    found: dict[Urn, list[Assertion]] = defaultdict(list)
    for urn, info in (await _assertions(client, checks)).items():
        found[info.check.dataset or info.check.entity].append(read_assertion(urn, info, ()))
    return found


async def failing(client: GmsClient) -> set[Urn]:
    opened = await _matching(client, "INCIDENT", "state", ["ACTIVE"])
    incidents = await _stored(client, opened, "incidentInfo")
    urns = {urn for info in incidents.values() for urn in items(info, "entities")}
    failed = await _matching(client, "ASSERTION", "type", ["FAILURE", "ERROR"])
    urns |= {
        i.check.dataset or i.check.entity for i in (await _assertions(client, failed)).values()
    }
    path = "/openapi/v2/timeseries/dataProcessInstance/dataProcessInstanceRunEvent"
    rows = items(await client.rest(f"{path}?count={_PAGE}"), "results")[::-1]
    ended = [(r["urn"], end) for r in rows if (end := text(r, "event", "result", "type"))]
    parents = await _stored(client, dict(ended), "dataProcessInstanceRelationships")
    last = {text(parents.get(run), "parentTemplate"): end for run, end in ended}
    return urns | {urn for urn, end in last.items() if urn and end == "FAILURE"}


async def _matching(client: GmsClient, kind: str, field: str, values: list[str]) -> list[Urn]:
    rules = [{"and": [{"field": field, "values": values}]}]
    asked = {"query": "*", "types": [kind], "orFilters": rules, "count": _PAGE}
    asked |= {"searchFlags": {"skipCache": True}}
    response = await client.query(operation("Scroll"), {"input": asked})
    hits = items(response.require("scrollAcrossEntities"), "searchResults")
    return [hit["entity"]["urn"] for hit in hits]


async def _assertions(client: GmsClient, urns: Collection[Urn]) -> dict[Urn, AssertionInfo]:
    held = await _stored(client, urns, "assertionInfo")
    return {urn: msgspec.convert(held[urn], AssertionInfo, strict=False) for urn in sorted(held)}


async def _stored(client: GmsClient, urns: Collection[Urn], aspect: str) -> dict[Urn, Json]:
    if not urns:
        return {}
    path = f"/openapi/v3/entity/{next(iter(urns)).split(':')[2]}/batchGet"
    found = await client.rest(path, [{"urn": urn, aspect: {}, "status": {}} for urn in urns])
    live = (e for e in found if aspect in e and not at(e, "status", "value", "removed"))
    return {entity["urn"]: entity[aspect]["value"] for entity in live}
