"""Stored aspects, in bulk. OpenAPI serves them from SQL alone, with no index call."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

import msgspec

from core.catalog.datahub.client import Forbidden, Json, Rejected, together
from core.catalog.datahub.nodes import at, text
from core.catalog.datahub.server import Server
from core.catalog.stored import history
from core.catalog.stored.facts import Facts, Versions
from core.catalog.stored.shapes import Aspects
from core.catalog.stored.slots import EDIT_ASPECTS, FIELDS, INFO_ASPECTS, PART_OF, SLOTS
from core.domain.entities import VERSIONS_KEPT, Part
from core.domain.urns import Urn, is_urn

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
    """Fills in one read's `facts.aspects`, and asks for nothing twice."""

    def __init__(self, server: Server, facts: Facts) -> None:
        self._server = server
        self._facts = facts
        self._asked: defaultdict[Urn, set[str]] = defaultdict(set)
        self._dated: dict[tuple[Urn, str], tuple[int, str]] = {}  # each version's time and number
        self._splits = 0
        self.refused: set[Urn] = set()

    async def load(self, urns: Iterable[Urn], slots: Collection[str]) -> None:
        by_type: defaultdict[str, _Wanted] = defaultdict(list)
        for urn in dict.fromkeys(urns):
            if (lacking := {"key", *slots} - self._asked[urn]) and is_known(urn):
                by_type[urn.split(":")[2]].append((urn, sorted(lacking)))
        if "document" in by_type and not await self._server.has_documents():
            del by_type["document"]
        size = _BATCH // (len(slots) + 1)
        batches = [own[i : i + size] for own in by_type.values() for i in range(0, len(own), size)]
        for start in range(0, len(batches), _AT_ONCE):
            await together(map(self._load, batches[start : start + _AT_ONCE]))

    async def versions(self, urns: Iterable[Urn], aspect: str, now: int) -> dict[Urn, Versions]:
        """Of loaded aspects. A request holds one version of each, so several go at once."""
        found: dict[Urn, Versions] = {}
        numbers: dict[Urn, int] = {}
        for urn in urns:
            made, number = self._dated.get((urn, aspect), (0, ""))
            found[urn] = [(made, getattr(self._facts.aspects[urn], FIELDS[aspect].name))]
            numbers[urn] = int(number) if number.isdecimal() else 0

        async def earlier(back: int, some: list[Urn]) -> list[Json]:
            asked = [
                {"urn": urn, aspect: {"headers": {"If-Version-Match": str(numbers[urn] - back)}}}
                for urn in some
                if numbers[urn] > back
            ]
            return await self._get("dataset", asked) if asked else []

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
        kind = wanted[0][0].split(":")[2]
        # Only a stored key says that an entity exists. An aspect that a type lacks is ignored,
        # and a request that is left with none gets them all, so the key is always named.
        key = "corpUserKey" if kind == "corpuser" else f"{kind}Key"
        names = {"key": key, "info": INFO_ASPECTS.get(kind), "edits": EDIT_ASPECTS.get(kind)}
        asked: list[Json] = [
            {"urn": urn, key: {}} | {name: {} for slot in slots if (name := names.get(slot, slot))}
            for urn, slots in wanted
        ]
        try:
            entities = await self._get(kind, asked)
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

    async def _get(self, kind: str, asked: list[Json]) -> list[Json]:
        query = "?systemMetadata=true" if kind == "dataset" else ""
        path = f"/openapi/v3/entity/{kind}/batchGet{query}"
        return list(await self._server.client.read(path, asked))

    def _keep(self, entity: Json) -> None:
        urn, facts, shapes = entity["urn"], self._facts, {}
        for name in entity.keys() & SLOTS.keys():
            slot, system = SLOTS[name], at(entity[name], "systemMetadata")
            if (shape := _shaped(slot, at(entity[name], "value"))) is None:
                facts.unread[urn].add(PART_OF.get(slot, Part.CARD))
                facts.unread[urn] |= facts.parts & {Part.UPSTREAMS} if slot in LINEAGE else set()
                continue
            shapes[FIELDS[slot].name] = shape
            if slot in PART_OF:
                made = at(entity[name], "auditStamp", "time") or 0
                self._dated[urn, slot] = made, text(system, "version")
            # Other aspects of a table are also written by dbt's connector.
            if name == "datasetProperties" and text(system, "runId") not in ("", _NO_RUN):
                facts.ingested[urn] = at(system, "lastObserved") or 0
        facts.aspects[urn] = msgspec.structs.replace(facts.aspects.get(urn) or Aspects(), **shapes)


def is_known(urn: Urn) -> bool:
    return is_urn(urn) and urn.split(":")[2] in _TYPES and not _UNSENDABLE.search(urn)


def _shaped(slot: str, value: Any) -> Any:
    """None where a newer server has changed the aspect past recognition."""
    try:
        return msgspec.convert(value, FIELDS[slot].type, strict=False)
    except msgspec.ValidationError:
        return None
