"""Dataclasses as the JSON that rows hold. A new field needs a default, and none may be renamed."""

from typing import Any, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")

_adapters: dict[type, TypeAdapter[Any]] = {}


def to_json(value: object, exclude_defaults: bool = False) -> str:
    return _adapter(type(value)).dump_json(value, exclude_defaults=exclude_defaults).decode()


def from_json(shape: type[T], text: str) -> T:
    value: T = _adapter(shape).validate_json(text)
    return value


def _adapter(shape: type) -> TypeAdapter[Any]:
    """Built on first use: a lookup should not pay for a proposal's."""
    if shape not in _adapters:
        _adapters[shape] = TypeAdapter(shape)
    return _adapters[shape]
