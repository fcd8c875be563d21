"""Small readers for GraphQL's objects, in which any field may be null."""

from typing import Any


def at(node: Any, *path: str) -> Any:
    for step in path:
        node = node.get(step) if isinstance(node, dict) else None
    return node


def text(node: Any, *path: str) -> str:
    return str(at(node, *path) or "")


def items(node: Any, *path: str) -> list[Any]:
    return [item for item in at(node, *path) or () if item is not None]
