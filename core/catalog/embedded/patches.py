"""DataHub's PATCH: JSON Patch in which a list's entries are addressed by their keys."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any

import msgspec

from core.catalog.embedded.records import InvalidRecord, Json

_EDGE_LISTS = (
    "assets inputEdges chartEdges datasetEdges dashboards inputDatasetEdges outputDatasetEdges "
    "inputDatajobEdges"
)
_URN_LISTS = (
    "siblings charts datasets inputs inputDatasets outputDatasets inputDatajobs "
    "inputDatasetFields outputDatasetFields entityTypes domains typeNames"
)
# The fields that identify an entry, unless the patch names others. No field: the entry itself.
_KEYS: dict[str, Sequence[str]] = {
    "upstreams": ("dataset",),
    "owners": ("owner", "type", "typeUrn"),
    "tags": ("tag",),
    "terms": ("urn",),
    "properties": ("propertyUrn",),
    "elements": ("url",),
    "fields": ("fieldPath",),
    "editableSchemaFieldInfo": ("fieldPath",),
    **dict.fromkeys(_EDGE_LISTS.split(), ("destinationUrn",)),
    **dict.fromkeys(_URN_LISTS.split(), ("",)),
}
_NESTING = "␟"  # joins the parts of a nested key's name


class _Step(msgspec.Struct):
    op: str
    path: str
    value: Any = None


class _Envelope(msgspec.Struct, rename="camel"):
    patch: list[_Step]
    array_primary_keys: dict[str, list[str]] | None = None


def patched(aspect: Json, patch: Any) -> Json:
    """`aspect` is left as it was, so a patch that fails part way changes nothing."""
    try:
        parsed = msgspec.convert(patch if isinstance(patch, dict) else {"patch": patch}, _Envelope)
    except msgspec.ValidationError as error:
        raise InvalidRecord(f"patch: {error}") from None
    keys = _KEYS | {name: key for name, key in (parsed.array_primary_keys or {}).items() if key}
    result = deepcopy(aspect)
    for step in parsed.patch:
        if step.op not in ("add", "replace", "remove"):
            raise InvalidRecord(f"patch: {step.op[:20]!r} is not add, replace or remove")
        if not step.path.startswith("/"):
            raise InvalidRecord(f"patch: the path {step.path[:80]!r} does not start with /")
        if step.op != "remove" and step.value is None:
            raise InvalidRecord(f"patch: {step.path[:80]!r} has no value")
        path = [part.replace("~1", "/").replace("~0", "~") for part in step.path.split("/")[1:]]
        value = None if step.op == "remove" else deepcopy(step.value)
        if path[0] == "fineGrainedLineages" and len(path) > 1:
            _patch_column_lineage(result, path[1:], value)
        else:
            _put(result, path, value, keys)
    if isinstance(associations := result.get("domainAssociations"), list):
        result["domains"] = [_key(entry, "domain") for entry in associations]
    return result


def _put(holder: Any, path: list[str], value: Any, keys: Mapping[str, Sequence[str]]) -> None:
    """Sets what `path` names; a value of None removes it."""
    if not isinstance(holder, dict):
        raise InvalidRecord(f"patch: {path[0][:80]!r} is inside something that has no fields")
    name, rest = path[0], path[1:]
    if not rest:
        if value is None:
            holder.pop(name, None)
        else:
            # A keyed list may be given whole as an object, by its keys.
            keyed = name in keys and isinstance(value, dict)
            holder[name] = list(value.values()) if keyed else value
        return
    if holder.get(name) is None:
        if value is None:
            return
        holder[name] = [] if name in keys else {}
    if name not in keys or not isinstance(entries := holder[name], list):
        _put(holder[name], rest, value, keys)
        return
    wanted, inner = dict(zip(keys[name], rest, strict=False)), rest[len(keys[name]) :]
    found = [e for e in entries if all(_key(e, key) == part for key, part in wanted.items())]
    if inner:
        if not found and value is not None:
            found = [wanted]
            entries.append(wanted)
        for entry in found:
            _put(entry, inner, value, keys)
        return
    place = entries.index(found[0]) if found else len(entries)
    entries[:] = [entry for entry in entries if entry not in found]
    if value is not None:
        entries.insert(place, value)


def _key(entry: Any, name: str) -> str:
    if isinstance(entry, dict) and not name:
        return str(entry.get("string", ""))
    for part in filter(None, name.split(_NESTING)):
        entry = entry.get(part) if isinstance(entry, dict) else None
    return "" if entry is None else str(entry)


def _patch_column_lineage(aspect: Json, path: list[str], value: Any) -> None:
    """The path is the transform, the downstream field, the query and the upstream field."""
    if len(path) not in (3, 4):
        raise InvalidRecord("patch: a fineGrainedLineages path has three or four parts")
    transform, downstream, upstream = path[0], path[1], path[-1]
    query = path[2] if len(path) == 4 else "NONE"
    entries = aspect.get("fineGrainedLineages") or []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise InvalidRecord("patch: fineGrainedLineages is not a list of objects")
    kept = []
    for entry in entries:
        upstreams, downstreams = entry.get("upstreams"), entry.get("downstreams")
        if (
            (entry.get("transformOperation") or "NONE", entry.get("query") or "NONE")
            == (transform, query)
            and isinstance(upstreams, list)
            and isinstance(downstreams, list)
            and upstream in upstreams
            and downstream in downstreams
        ):
            if others := [field for field in downstreams if field != downstream]:
                kept.append(entry | {"downstreams": others})
            if others := [field for field in upstreams if field != upstream]:
                kept.append(entry | {"upstreams": others, "downstreams": [downstream]})
        else:
            kept.append(entry)
    if value is not None:
        edge = {
            "upstreamType": "FIELD_SET",
            "upstreams": [upstream],
            "downstreamType": "FIELD",
            "downstreams": [downstream],
            "transformOperation": transform,
        }
        kept.append(edge | ({} if query == "NONE" else {"query": query}))
    aspect["fineGrainedLineages"] = kept
