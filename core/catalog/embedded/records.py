"""Turns a metadata record, in any of the encodings that connectors write, into aspect changes."""

import json
import re
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from core.catalog.stored.shapes import Event
from core.catalog.stored.slots import FIELDS, SLOTS
from core.domain.urns import Urn, is_urn

Json = dict[str, Any]

SERIES = frozenset(
    {
        "operation",
        "datasetProfile",
        "assertionRunEvent",
        "dataProcessInstanceRunEvent",
        "datasetUsageStatistics",
        "dashboardUsageStatistics",
        "chartUsageStatistics",
    }
)
_DECODERS = {
    name: msgspec.json.Decoder(FIELDS[slot].type, strict=False) for name, slot in SLOTS.items()
}
_DECODERS |= dict.fromkeys(SERIES, msgspec.json.Decoder(Event, strict=False))
_CHANGE_TYPES = frozenset(
    {"UPSERT", "UPDATE", "RESTATE", "CREATE", "CREATE_ENTITY", "PATCH", "DELETE"}
)
_AVRO_TYPES = frozenset({"string", "int", "long", "float", "double", "boolean", "array", "map"})
_IN_SECONDS = re.compile(
    r'"(time|timestampMillis|lastUpdatedTimestamp|lastRefreshed)":\d{10}(?=[,}])'
)
_CONTROL = re.compile(r"[\x00-\x1f\ud800-\udfff]")


class InvalidRecord(ValueError):
    """Its message says what is wrong with the record."""


class Change(NamedTuple):
    urn: Urn
    aspect: str  # empty only when the whole entity is deleted
    value: Any
    type: str = "UPSERT"
    observed: int = 0  # when the connector ran, if it says


def changes_in(record: Any) -> list[Change]:
    if not isinstance(record, dict):
        raise InvalidRecord("it is not a JSON object")
    system = record.get("systemMetadata")
    observed = system.get("lastObserved") if isinstance(system, dict) else 0
    if not isinstance(observed, int) or not 0 < observed < 10**14:
        observed = 0
    if "proposedSnapshot" in record:
        return _snapshot_changes(record["proposedSnapshot"], observed)
    if "bucket" in record and "metrics" in record:
        return [_legacy_usage(record)]
    urn, name = _urn(record.get("entityUrn")), record.get("aspectName") or ""
    change_type = record.get("changeType") or "UPSERT"
    if not isinstance(change_type, str) or change_type not in _CHANGE_TYPES:
        raise InvalidRecord(f"{str(change_type)[:40]!r} is not a changeType")
    if not isinstance(name, str) or not (
        name.isidentifier() or (not name and change_type == "DELETE")
    ):
        raise InvalidRecord("it has no aspectName")
    value = None if change_type == "DELETE" else _payload(record.get("aspect"))
    return [Change(urn, name, value, change_type, observed)]


def checked(aspect: str, value: Any) -> tuple[str, Any]:
    """The aspect's JSON as it is to be stored, and its shape if Mycelium reads it."""
    if not isinstance(value, dict):
        raise InvalidRecord(f"{aspect} is not a JSON object")
    text, decoder = to_json(value), _DECODERS.get(aspect)
    if decoder is None:
        return text, None
    text = _in_millis(text)
    try:
        return text, decoder.decode(text)
    except msgspec.ValidationError:
        # Most records fit as they are, so only the others pay for a second pass.
        text = _in_millis(to_json(_plain(value)))
    try:
        return text, decoder.decode(text)
    except msgspec.ValidationError as error:
        raise InvalidRecord(f"{aspect}: {error}") from None


def to_json(value: Any) -> str:
    try:
        return msgspec.json.encode(value).decode()
    except UnicodeEncodeError:  # a tool cut the text in the middle of an emoji
        whole = json.dumps(value, ensure_ascii=False, default=msgspec.to_builtins)
        return to_json(json.loads(whole.encode(errors="replace")))


def _in_millis(text: str) -> str:
    """Home-made emitters often write seconds, which would date everything to January 1970."""
    return _IN_SECONDS.sub(lambda date: f"{date[0]}000", text)


def _plain(value: Any) -> Any:
    """Without nulls, or Avro's wrappers around optional values."""
    if isinstance(value, list):
        return [_plain(item) for item in value if item is not None]
    if not isinstance(value, dict):
        return value
    fields = {}
    for key, item in value.items():
        if isinstance(item, dict) and len(item) == 1 and key != "type":
            (wrapper,) = item
            if wrapper in _AVRO_TYPES or wrapper.startswith("com.linkedin."):
                item = item[wrapper]
        if item is not None:
            fields[key] = _plain(item)
    return fields


def _urn(value: Any) -> Urn:
    if not isinstance(value, str):
        raise InvalidRecord("it has neither an entityUrn nor a snapshot with a urn")
    if not _is_storable(value):
        raise InvalidRecord("its URN is malformed")
    return value


@lru_cache(maxsize=1024)
def _is_storable(urn: str) -> bool:
    return is_urn(urn) and not _CONTROL.search(urn)


def _payload(aspect: Any) -> Any:
    if isinstance(aspect, dict) and "json" in aspect:
        return aspect["json"]
    if not isinstance(aspect, dict) or not isinstance(aspect.get("value"), str):
        raise InvalidRecord("it has neither aspect.json nor aspect.value")
    try:
        return json.loads(aspect["value"], strict=False)
    except ValueError as error:
        raise InvalidRecord(f"aspect.value: {error}") from None


def _snapshot_changes(union: Any, observed: int) -> list[Change]:
    snapshot = _member(union)[1]
    urn, aspects = _urn(snapshot.get("urn")), snapshot.get("aspects")
    if not isinstance(aspects, list):
        raise InvalidRecord("its snapshot has no list of aspects")
    # A snapshot with no aspects still makes its entity exist.
    members = [_member(aspect) for aspect in aspects] or [(f"{urn.split(':')[2]}Key", {})]
    return [Change(urn, _aspect_name(name), value, "UPSERT", observed) for name, value in members]


def _member(union: Any) -> tuple[str, Json]:
    if isinstance(union, dict) and len(union) == 1:
        ((name, value),) = union.items()
        if isinstance(value, dict) and name.rpartition(".")[2].isidentifier():
            return name, value
    raise InvalidRecord("its snapshot, or an aspect of it, is not wrapped in the name of its type")


def _aspect_name(type_name: str) -> str:
    name = type_name.rpartition(".")[2].replace("ML", "Ml")
    return name[:1].lower() + name[1:]


def _legacy_usage(record: Json) -> Change:
    metrics = record["metrics"] if isinstance(record["metrics"], dict) else {}
    usage = metrics | {
        "timestampMillis": record["bucket"],
        "eventGranularity": {"unit": record.get("duration"), "multiple": 1},
        "userCounts": metrics.get("users") or [],
    }
    return Change(_urn(record.get("resource")), "datasetUsageStatistics", usage)
