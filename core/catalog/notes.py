"""Lets the reads of one turn share what the earlier ones found."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_NOTES = ContextVar[dict[object, Any]]("notes")


@contextmanager
def keeping(given: dict[object, Any] | None) -> Iterator[None]:
    """Reads that are given the same notes may reuse what the earlier ones found."""
    token = _NOTES.set(notes() if given is None else given)
    try:
        yield
    finally:
        _NOTES.reset(token)


def notes() -> dict[object, Any]:
    return _NOTES.get({})
