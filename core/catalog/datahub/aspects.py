"""Stored aspects, in bulk. OpenAPI serves them from SQL alone, with no index call."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any

import msgspec

from core.catalog.datahub.client import Forbidden, Json, Rejected, together
from core.catalog.datahub.nodes import at, text
from core.catalog.datahub.server import Server
from core.catalog.stored import history
from core.catalog.stored.facts import Versions
from core.catalog.stored.shapes import Aspects
from core.catalog.stored.slots import EDIT_ASPECTS, FIELDS, INFO_ASPECTS, PART_OF, SLOTS
from core.domain.entities import VERSIONS_KEPT
from core.domain.urns import Kind, Urn, is_urn, kind_of

NAME = frozenset({"status", "info", "edits"})
LINEAGE = frozenset({"upstreamLineage", "dataJobInputOutput"})
_TYPES = {*INFO_ASPECTS, "assertion", "schemaField", "mlFeatureTable", "mlModelGroup"}
_UNSENDABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")
_BATCH = 3000  # aspects in a request: about eight SQL queries
_AT_ONCE = 6  # requests, so that one large read leaves room for other people's questions
_MOST_SPLITS = 40  # of refused batches in one read; they find a handful of hidden assets
_NO_RUN = "no-run-id-provided"  # the run of an edit in the UI
_Wanted = list[tuple[Urn, Collection[str]]]


class Stored:
    """What one question has read. It asks for nothing twice."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self.started = server.client.limits.clock()
        self.aspects: dict[Urn, Aspects] = {}
        self.ingested: dict[Urn, int] = {}
        self.writers: dict[Urn, list[Urn]] = {}  # the jobs that write each table
        self.checks: dict[Urn, list[Urn]] = {}  # and the assertions about it
        self.weighed: set[Urn] = set()  # the busiest of these have been sought
        self.refused: set[Urn] = set()
        self.misshapen: defaultdict[Urn, set[str]] = defaultdict(set)  # slots
        self._asked: defaultdict[Urn, set[str]] = defaultdict(set)
        self._dated: dict[tuple[Urn, str], tuple[int, str]] = {}  # each version's time and number
        self._coming: dict[asyncio.Event, dict[Urn, Collection[str]]] = {}  # loads under way
        self._splits = 0

    def has(self, urn: Urn, slot: str) -> bool:
        return slot in self._asked.get(urn, ())

    async def load(self, urns: Iterable[Urn], slots: Collection[str]) -> None:
        asked = ((urn, {*slots} - self._asked[urn]) for urn in dict.fromkeys(urns))
        wanted: _Wanted = [(u, sorted(lacking)) for u, lacking in asked if lacking and is_known(u)]
        for done, coming in self._coming.items():
            if wanted and all({*lacking} <= {*coming.get(urn, ())} for urn, lacking in wanted):
                await done.wait()
                return await self.load(dict(wanted), slots)  # nothing, unless that one failed
        self._coming[done := asyncio.Event()] = dict(wanted)
        try:
            await self._in_batches(wanted, _BATCH // (len(slots) + 1))
        finally:
            del self._coming[done]
            done.set()

    async def _in_batches(self, wanted: _Wanted, size: int) -> None:
        others = [each for each in wanted if kind_of(each[0]) is not Kind.DOCUMENT]
        if len(others) < len(wanted) and not await self.server.has_documents():
            wanted = others
        batches = [wanted[start : start + size] for start in range(0, len(wanted), size)]
        for start in range(0, len(batches), _AT_ONCE):
            await together(map(self._load, batches[start : start + _AT_ONCE]))

    async def versions(self, urns: Iterable[Urn], aspect: str, now: int) -> dict[Urn, Versions]:
        """Of loaded aspects. A request holds one version of each, so several go at once."""
        found: dict[Urn, Versions] = {}
        numbers: dict[Urn, int] = {}
        for urn in urns:
            made, number = self._dated.get((urn, aspect), (0, ""))
            found[urn] = [(made, getattr(self.aspects[urn], FIELDS[aspect].name))]
            numbers[urn] = int(number) if number.isdecimal() else 0

        async def earlier(back: int, some: list[Urn]) -> list[Json]:
            asked = [
                {"urn": urn, aspect: {"headers": {"If-Version-Match": str(numbers[urn] - back)}}}
                for urn in some
                if numbers[urn] > back
            ]
            return await self._get(asked) if asked else []

        for first in range(1, VERSIONS_KEPT, _AT_ONCE):
            some = [
                urn
                for urn, versions in found.items()
                if len(versions) == first and history.is_recent(versions[-1][0], now)
            ]
            steps = range(first, min(first + _AT_ONCE, VERSIONS_KEPT))
            for entities in await together(earlier(back, some) for back in steps):
                for entity in entities:
                    if shape := _shaped(aspect, at(entity, aspect, "value")):
                        made = at(entity, aspect, "auditStamp", "time") or 0
                        found[entity["urn"]].append((made, shape))
        return {urn: history.recent(versions, now) for urn, versions in found.items()}

    async def _load(self, wanted: _Wanted) -> None:
        try:
            entities = await self._get([_request(urn, slots) for urn, slots in wanted])
        except (Forbidden, Rejected):  # one hidden or malformed URN fails the whole batch
            self._splits += 1
            if (half := len(wanted) // 2) and self._splits <= _MOST_SPLITS:
                await together([self._load(wanted[:half]), self._load(wanted[half:])])
                return
            self.refused.update(urn for urn, _ in wanted)
            entities = []
        for urn, slots in wanted:
            self._asked[urn].update(FIELDS if urn in self.refused else (), slots)
        for entity in entities:
            self._keep(entity)

    async def _get(self, asked: list[Json]) -> list[Json]:
        # DataHub goes by each URN's own type, not by the one in the path, so types can be mixed.
        path = f"/openapi/v3/entity/{asked[0]['urn'].split(':')[2]}/batchGet?systemMetadata=true"
        return list(await self.server.client.read(path, asked))

    def _keep(self, entity: Json) -> None:
        urn, shapes = entity["urn"], {}
        for name in entity.keys() & SLOTS.keys():
            slot, system = SLOTS[name], at(entity[name], "systemMetadata")
            if (shape := _shaped(slot, at(entity[name], "value"))) is None:
                self.misshapen[urn].add(slot)
                continue
            shapes[FIELDS[slot].name] = shape
            if slot in PART_OF:
                made = at(entity[name], "auditStamp", "time") or 0
                self._dated[urn, slot] = made, text(system, "version")
            # Other aspects of a table are also written by dbt's connector.
            if name == "datasetProperties" and text(system, "runId") not in ("", _NO_RUN):
                self.ingested[urn] = at(system, "lastObserved") or 0
        self.aspects[urn] = msgspec.structs.replace(self.aspects.get(urn) or Aspects(), **shapes)


def _request(urn: Urn, slots: Collection[str]) -> Json:
    """Only a stored key says that an entity exists. An aspect that its type lacks is ignored."""
    kind = urn.split(":")[2]
    key = "corpUserKey" if kind == "corpuser" else f"{kind}Key"
    names = {"info": INFO_ASPECTS.get(kind), "edits": EDIT_ASPECTS.get(kind)}
    return {"urn": urn, key: {}} | {name: {} for slot in slots if (name := names.get(slot, slot))}


@lru_cache(maxsize=8192)
def is_known(urn: Urn) -> bool:
    return is_urn(urn) and urn.split(":")[2] in _TYPES and not _UNSENDABLE.search(urn)


def _shaped(slot: str, value: Any) -> Any:
    """None where a newer server has changed the aspect past recognition."""
    try:
        return msgspec.convert(value, FIELDS[slot].type, strict=False)
    except msgspec.ValidationError:
        return None
