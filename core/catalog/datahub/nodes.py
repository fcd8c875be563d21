"""Small readers for GraphQL's objects, in which any field may be null."""

from typing import Any

import msgspec

from core.catalog.datahub.client import Json
from core.domain.entities import Ref
from core.domain.urns import id_of


def at(node: Any, *path: str) -> Any:
    for step in path:
        node = node.get(step) if isinstance(node, dict) else None
    return node


def text(node: Any, *path: str) -> str:
    return str(at(node, *path) or "")


def items(node: Any, *path: str) -> list[Any]:
    return [item for item in at(node, *path) or () if item is not None]


def entries(node: Any, *path: str) -> dict[str, str]:
    """A map, which GraphQL gives as a list of keys and values."""
    return {entry["key"]: entry["value"] or "" for entry in items(node, *path)}


def stored(node: Json, aspect: str) -> Any:
    """One of the aspects that a query asked for as they are stored."""
    payloads = (a["payload"] for a in items(node, "aspects") if a["aspectName"] == aspect)
    return msgspec.json.decode(next(payloads, None) or "{}")


def ref(node: Json) -> Ref:
    name = (
        text(node, "editableProperties", "displayName")
        or text(node, "properties", "displayName")
        or text(node, "properties", "fullName")
        or text(node, "properties", "name")
        or text(node, "info", "title")
    )
    return Ref(node["urn"], name or id_of(node["urn"]))


def related(node: Json, field: str) -> list[Json]:
    """The entities at the far end of a `relationships` or `lineage` field, in URN order."""
    found = {e["urn"]: e for r in items(node, field, "relationships") if (e := r["entity"])}
    return [found[urn] for urn in sorted(found)]


def tags(node: Json) -> tuple[Ref, ...]:
    return tuple(ref(item["tag"]) for item in items(node, "tags", "tags"))


def terms(node: Json) -> tuple[Ref, ...]:
    return tuple(ref(item["term"]) for item in items(node, "glossaryTerms", "terms"))
