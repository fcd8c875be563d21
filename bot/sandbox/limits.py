"""Block Kit's limits. As in Slack, one bad block rejects the whole message."""

import json
from collections.abc import Iterator
from typing import Any

from bot.sandbox.state import ApiError, Json

_BLOCKS = {"actions", "context", "divider", "header", "image", "input", "rich_text", "section"}
_MESSAGE_BLOCKS = _BLOCKS | {"markdown", "table"}
_RICH_PARTS = {f"rich_text_{part}" for part in ("section", "list", "preformatted", "quote")}
_MESSAGE_CHARACTERS = 13_000  # undocumented; refusals have been seen just above this
# By type: the fields that it needs, and the most characters or items that each field may hold.
_RULES: dict[str, tuple[tuple[str, ...], dict[str, int]]] = {
    "section": ((), {"text": 3000, "fields": 10}),
    "header": (("text",), {"text": 150}),
    "context": (("elements",), {"elements": 10}),
    "actions": (("elements",), {"elements": 25}),
    "input": (("label", "element"), {"label": 2000, "hint": 2000}),
    "image": (("alt_text",), {"image_url": 3000, "alt_text": 2000}),
    "table": (("rows",), {"rows": 100}),
    "markdown": (("text",), {"text": 12_000}),
    "button": (("text",), {"text": 75, "value": 2000, "url": 3000, "accessibility_label": 75}),
    "static_select": (("options",), {"options": 100, "placeholder": 150}),
    "plain_text_input": ((), {"initial_value": 3000, "placeholder": 150}),
    "plain_text": (("text",), {"text": 3000}),
    "mrkdwn": (("text",), {"text": 3000}),
    "raw_text": (("text",), {}),
    "text": (("text",), {}),
    "link": (("url",), {"url": 3000}),
    "user": (("user_id",), {}),
    "rich_text": (("elements",), {}),
    "rich_text_list": (("elements", "style"), {}),
    "modal": (("title",), {"title": 24, "submit": 24, "close": 24, "private_metadata": 3000}),
    "home": ((), {"private_metadata": 3000}),
}
_UNTYPED = {
    "confirm": {"title": 100, "text": 300, "confirm": 30, "deny": 30},
    "options": {"text": 75, "value": 150},
    "fields": {"text": 2000},
}


def checked_blocks(blocks: Any) -> list[Json]:
    """A message's blocks as Slack stores them, each with a `block_id`."""
    _refuse("invalid_blocks", _block_faults(blocks, _MESSAGE_BLOCKS, 50))
    if sum(len(text) for text in _texts(blocks)) > _MESSAGE_CHARACTERS:
        raise ApiError("msg_blocks_too_long")
    return _with_ids(blocks)


def checked_view(view: Any, kind: str) -> Json:
    if not isinstance(view, dict) or view.get("type") != kind:
        raise ApiError("invalid_arguments")
    if len(json.dumps(view).encode()) > 250_000:
        raise ApiError("view_too_large")
    _refuse("invalid_arguments", _block_faults(view.get("blocks"), _BLOCKS, 100))
    _refuse("invalid_arguments", _faults({**view, "blocks": []}, "view"))
    if kind == "modal" and "submit" not in view:
        inputs = (block for block in view["blocks"] if block["type"] == "input")
        _refuse("invalid_arguments", ("an input block needs view/submit" for _ in inputs))
    return {**view, "blocks": _with_ids(view["blocks"])}


def _with_ids(blocks: list[Json]) -> list[Json]:
    return [{"block_id": f"auto{index}", **block} for index, block in enumerate(blocks)]


def _refuse(code: str, faults: Iterator[str]) -> None:
    if found := list(faults):
        raise ApiError(code, response_metadata={"messages": found})


def _block_faults(blocks: Any, allowed: set[str], most: int) -> Iterator[str]:
    if not isinstance(blocks, list) or not all(isinstance(block, dict) for block in blocks):
        yield "blocks must be a list of objects"
        return
    if len(blocks) > most:
        yield f"no more than {most} blocks are allowed"
    if _repeats(blocks, "block_id"):
        yield "block_id must be unique"
    if sum(block.get("type") == "table" for block in blocks) > 1:
        yield "only one table is allowed"
    for index, block in enumerate(blocks):
        path, kind = f"blocks/{index}", block.get("type")
        if kind not in allowed:
            yield f"{path}: unsupported type {kind}"
        elif kind == "section" and not (block.get("text") or block.get("fields")):
            yield f"{path}: needs text or fields"
        elif kind == "actions" and _repeats(block.get("elements", []), "action_id"):
            yield f"{path}: action_id must be unique"
        elif kind == "rich_text" and {e["type"] for e in block.get("elements", ())} - _RICH_PARTS:
            yield f"{path}: holds only sections, lists, quotes and preformatted text"
        elif kind == "table" and (
            any(len(row) > 20 for row in block.get("rows", ()))
            or sum(map(len, _texts(block))) > 10_000
        ):
            yield f"{path}: no more than 20 columns and 10000 characters are allowed"
        yield from _faults(block, path)


def _faults(value: Any, path: str, holder: str = "") -> Iterator[str]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _faults(item, f"{path}/{index}", holder)
    if not isinstance(value, dict):
        return
    kind = value.get("type", "")
    needed, sizes = _RULES.get(kind, ((), {}))
    yield from (f"{path}/{name}: must not be empty" for name in needed if not value.get(name))
    if kind in ("header", "button") and value.get("text", {}).get("type") != "plain_text":
        yield f"{path}/text: must be plain_text"
    limits = {"block_id": 255, "action_id": 255, **sizes, **_UNTYPED.get(holder, {})}
    for name, held in value.items():
        content = held.get("text", "") if isinstance(held, dict) else held
        if name in limits and len(content or "") > limits[name]:
            yield f"{path}/{name}: must be no longer than {limits[name]}"
        yield from _faults(held, f"{path}/{name}", name)


def _repeats(items: list[Json], key: str) -> bool:
    values = [item[key] for item in items if key in item]
    return len(set(values)) < len(values)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        if isinstance(value.get("text"), str):
            yield value["text"]
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _texts(item)
