"""Approved writes, in order. They are kept apart from imports, which can be thrown away."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import get_args

import msgspec

from core.catalog.embedded.records import to_json
from core.catalog.writes import Write

_TYPES = {kind.__name__: kind for kind in get_args(Write)}


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path

    def append(self, write: Write, at: int) -> None:
        with self._connect() as db:
            row = (type(write).__name__, to_json(write), at)
            db.execute("INSERT INTO writes (type, json, at) VALUES (?, ?, ?)", row)

    def after(self, number: int) -> list[tuple[int, Write, int]]:
        """The number, the write and the time of each later entry."""
        if not self._path.exists():
            return []
        with self._connect() as db:
            rows = db.execute("SELECT * FROM writes WHERE id > ? ORDER BY id", (number,))
            return [
                (id, msgspec.json.decode(text, type=_TYPES[name]), at)
                for id, name, text, at in rows
            ]

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._path)) as db, db:
            db.execute(
                """CREATE TABLE IF NOT EXISTS writes (id INTEGER PRIMARY KEY,
                type TEXT NOT NULL, json TEXT NOT NULL, at INTEGER NOT NULL)"""
            )
            yield db
