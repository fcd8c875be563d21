"""Earlier versions of schemas and SQL. OpenAPI serves them from SQL alone, a batch at a time."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import Any

from core.catalog import connectors
from core.catalog.datahub.client import GmsClient, Json
from core.catalog.datahub.nodes import at, items, text
from core.domain.clock import moment
from core.domain.entities import HISTORY_KEPT, VERSIONS_KEPT
from core.domain.urns import Urn, column_name

SCHEMA, SQL = "schemaMetadata", "viewProperties"
_PATH = "/openapi/v3/entity/dataset/batchGet?systemMetadata=true"
_Versions = list[tuple[datetime | None, Json]]  # newest first


async def read_history(
    client: GmsClient, wanted: Collection[tuple[Urn, str]], now: datetime
) -> dict[Urn, dict[str, Any]]:
    """The changes of each URN's aspects. Each request reads one version further back."""
    versions: dict[tuple[Urn, str], _Versions] = defaultdict(list)
    asked: dict[tuple[Urn, str], int] = dict.fromkeys(wanted, 0)
    for _ in range(VERSIONS_KEPT):
        if not asked:
            break
        found = await client.rest(_PATH, _request(asked))
        held = {(e["urn"], name): e[name] for e in found for name in (SCHEMA, SQL) if name in e}
        earlier = {}
        for key in asked.keys() & held.keys():
            made = moment(at(held[key], "auditStamp", "time"))
            versions[key].append((made, held[key]["value"]))
            number = asked[key] or _number(text(held[key], "systemMetadata", "version"))
            if number > 1 and made and now - made <= HISTORY_KEPT:
                earlier[key] = number - 1
        asked = earlier
    return {urn: _changes(versions[urn, SCHEMA], versions[urn, SQL]) for urn, _ in wanted}


def _number(version: str) -> int:
    return int(version) if version.isdecimal() else 0


def _request(asked: dict[tuple[Urn, str], int]) -> list[Json]:
    entities: dict[Urn, Json] = {}
    for (urn, aspect), number in sorted(asked.items()):
        version = {"headers": {"If-Version-Match": str(number)}} if number else {}
        entities.setdefault(urn, {"urn": urn})[aspect] = version
    return list(entities.values())


def _changes(schemas: _Versions, definitions: _Versions) -> dict[str, Any]:
    types = [
        (made, {column_name(f["fieldPath"]): text(f, "nativeDataType") for f in items(v, "fields")})
        for made, v in schemas
    ]
    sql = [(made, text(v, "viewLogic"), text(v, "formattedViewLogic")) for made, v in definitions]
    return {
        "schema_changes": tuple(connectors.schema_changes(types)),
        "sql_changes": tuple(connectors.sql_changes(sql)),
    }
