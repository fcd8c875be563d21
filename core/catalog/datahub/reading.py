"""One read: gathers entities from responses, and fetches those that came as bare URNs."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import product
from typing import Any

from core.catalog.connectors import missing
from core.catalog.datahub import bulk, history
from core.catalog.datahub.client import GmsClient, Json, Response
from core.catalog.datahub.entities import may_be_stub, to_entity, twin_urns, unreadable
from core.catalog.datahub.nodes import at, items, text
from core.catalog.datahub.queries import entity_read, repeated
from core.catalog.datahub.signals import incident_entity
from core.catalog.protocol import CatalogError
from core.domain.entities import QUERIES_KEPT, Entity, Part, SavedQuery
from core.domain.urns import Kind, Urn, is_urn, kind_of

_BATCH = 100
_AT_ONCE = 4  # batches, so that one large read leaves room for other people's questions
_UNSENDABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")
_OTHER_TYPES = (
    "mlFeature",
    "mlFeatureTable",
    "mlPrimaryKey",
    "mlModelGroup",
    "dataProcessInstance",
)


class Reading:
    def __init__(
        self, client: GmsClient, parts: Collection[Part], documents: bool, now: datetime
    ) -> None:
        self.parts = frozenset(parts) - {Part.CARD}
        self.documents = documents
        self.proved_documents = False
        self.client = client
        self._entities: dict[Urn, Entity] = {}
        self._twins: dict[Urn, list[Urn]] = {}
        self._doubtful: set[Urn] = set()
        self._listed: set[Urn] = set()  # by the index, so they exist
        self._now = now

    def can_ask_for(self, urn: Urn) -> bool:
        """Whether GraphQL's `entities` can resolve it. One that it cannot fails the whole batch."""
        if not is_urn(urn) or _UNSENDABLE.search(urn):
            return False
        kind = kind_of(urn)
        if kind is Kind.OTHER:
            return urn.split(":")[2] in _OTHER_TYPES
        return kind is not Kind.INCIDENT and (self.documents or kind is not Kind.DOCUMENT)

    async def ask(self, name: str, slots: dict[str, Collection[Kind]], variables: Json) -> Response:
        """Runs Get, Search or Walk, and keeps its entities."""
        document = entity_read(name, slots, self.parts, self.documents)
        response = await self.client.query(document, variables, is_walk=name == "Walk")
        self.proved_documents |= "Document" in document  # the server knew the type
        await asyncio.to_thread(self._keep, response.data, variables.get("urns", ()))
        return response

    async def get(self, urns: Sequence[Urn]) -> None:
        async def batch(some: Sequence[Urn]) -> None:
            slots: dict[str, Collection[Kind]] = {"entities": set(map(kind_of, some))}
            (await self.ask("Get", slots, {"urns": some})).require("entities")

        await _in_batches([urn for urn in dict.fromkeys(urns) if self.can_ask_for(urn)], batch)
        incidents = [urn for urn in urns if kind_of(urn) is Kind.INCIDENT and is_urn(urn)]
        await _in_batches(incidents, self._get_incidents)

    async def finish(self, urns: Sequence[Urn]) -> dict[Urn, Entity]:
        """The entities with their twins. What cannot be fetched now is marked as unread."""
        lacking = [urn for urn in self._with_twins(urns) if urn not in self._entities]
        with suppress(CatalogError):
            await self.get([urn for urn in lacking if kind_of(urn) is not Kind.INCIDENT])
        for urn in self._with_twins(urns):
            if urn not in self._entities:
                is_known = self.can_ask_for(urn)
                self._entities[urn] = unreadable(urn, self.parts) if is_known else missing(urn)
        present = (self._entities[urn] for urn in self._with_twins(urns))
        tables = [e.urn for e in present if e.exists and e.kind is Kind.DATASET]
        if Part.QUERIES in self.parts:
            self._add(Part.QUERIES, tables, await self._saved_queries(tables))
        if Part.HISTORY in self.parts:
            self._add(Part.HISTORY, tables, await self._history(tables))
        if Part.CHECKS in self.parts and Part.SIGNALS not in self.parts and tables:
            checks: dict[Urn, dict[str, Any]] = {}
            with suppress(CatalogError):
                found = await bulk.checks_on(self.client, tables)
                checks = {urn: {"assertions": tuple(found.get(urn, ()))} for urn in tables}
            self._add(Part.CHECKS, tables, checks)
        await self._settle_stubs()
        return {urn: self._whole(urn) for urn in urns}

    def _keep(self, data: Json, asked: Sequence[Urn]) -> None:
        hits = [hit["entity"] for slot in "abcd" for hit in items(data, slot, "searchResults")]
        self._listed.update(hit["urn"] for hit in hits)
        nodes = [*items(data, "entities"), *hits]
        twins = [twin for node in nodes for twin in items(node, "siblings", "siblings")]
        for node in nodes + twins:
            if "type" in node and node["urn"] not in self._entities:
                self._entities[node["urn"]] = to_entity(node, self.parts)
                self._twins[node["urn"]] = twin_urns(node)
                if may_be_stub(node):
                    self._doubtful.add(node["urn"])
        # A null is an error or a denial; an unknown URN would have come back as a stub.
        for urn, node in zip(asked, data.get("entities") or (), strict=False):
            if node is None:
                self._entities.setdefault(urn, unreadable(urn, self.parts))

    async def _get_incidents(self, urns: Sequence[Urn]) -> None:
        """Through OpenAPI: GraphQL gives only an incident's first asset, and fails if unknown."""
        asked = [{"urn": urn, "incidentInfo": {}} for urn in urns]
        for found in await self.client.rest("/openapi/v3/entity/incident/batchGet", asked):
            if info := at(found, "incidentInfo", "value"):
                self._entities[found["urn"]] = incident_entity(found["urn"], info, self.parts)

    async def _ask_each(self, name: str, values: dict[Urn, Any]) -> dict[Urn, Any]:
        """A URN whose request fails is left out."""
        results: dict[Urn, Any] = {}

        async def batch(some: Sequence[Urn]) -> None:
            variables = {f"q{n}": values[urn] for n, urn in enumerate(some)}
            response = await self.client.query(repeated(name, len(some)), variables)
            results.update(zip(some, map(response.data.get, variables), strict=True))

        with suppress(CatalogError):
            await _in_batches(list(values), batch)
        return results

    async def _settle_stubs(self) -> None:
        doubtful = sorted(self._doubtful - self._listed)
        exists = await self._ask_each("Exists", {urn: urn for urn in doubtful})
        for urn in doubtful:
            if not exists.get(urn):
                is_known = exists.get(urn) is False
                self._entities[urn] = missing(urn) if is_known else unreadable(urn, self.parts)

    async def _saved_queries(self, urns: Sequence[Urn]) -> dict[Urn, dict[str, Any]]:
        inputs = {urn: {"datasetUrn": urn, "start": 0, "count": QUERIES_KEPT} for urn in urns}
        results = await self._ask_each("SavedQueries", inputs)
        return {u: {"queries": _queries(each)} for u, each in results.items() if each is not None}

    async def _history(self, urns: Sequence[Urn]) -> dict[Urn, dict[str, Any]]:
        changes: dict[Urn, dict[str, Any]] = {}

        async def batch(some: Sequence[Urn]) -> None:
            wanted = list(product(some, (history.SCHEMA, history.SQL)))
            changes.update(await history.read_history(self.client, wanted, self._now))

        with suppress(CatalogError):
            await _in_batches(urns, batch)
        return changes

    def _add(self, part: Part, urns: Sequence[Urn], fields: dict[Urn, dict[str, Any]]) -> None:
        """Fills in one part's fields, or marks the part as unread where they did not arrive."""
        for urn in urns:
            entity = self._entities[urn]
            unread = {"unread": entity.unread | {part}}
            self._entities[urn] = replace(entity, **fields.get(urn, unread))

    def _with_twins(self, urns: Iterable[Urn]) -> list[Urn]:
        return list(dict.fromkeys(u for urn in urns for u in (urn, *self._twins.get(urn, ()))))

    def _whole(self, urn: Urn) -> Entity:
        twins = tuple(self._entities[twin] for twin in self._twins.get(urn, ()))
        return replace(self._entities[urn], twins=twins) if twins else self._entities[urn]


def _queries(result: Json) -> tuple[SavedQuery, ...]:
    found = (q["properties"] for q in sorted(items(result, "queries"), key=lambda q: q["urn"]))
    return tuple(SavedQuery(text(q, "name"), text(q, "statement", "value")) for q in found)


async def _in_batches(
    urns: Sequence[Urn], read: Callable[[Sequence[Urn]], Awaitable[None]]
) -> None:
    """Stops at the first failure, so that an outage costs one deadline."""
    batches = [urns[start : start + _BATCH] for start in range(0, len(urns), _BATCH)]
    for start in range(0, len(batches), _AT_ONCE):
        reads = map(read, batches[start : start + _AT_ONCE])
        for outcome in await asyncio.gather(*reads, return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome
