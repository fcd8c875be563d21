"""Approved writes, in order. They are kept apart from imports, which can be thrown away."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self, get_args

import msgspec

from core.catalog.embedded.records import to_json
from core.domain.writes import Write

_TYPES = {kind.__name__: kind for kind in get_args(Write)}


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def of(cls, data_folder: Path) -> Self:
        return cls(data_folder / "catalog-writes.db")

    def append(self, write: Write, at: int) -> None:
        self._add([(write, at)])

    def after(self, number: int) -> list[tuple[int, Write, int]]:
        """The number, the write and the time of each later entry."""
        if not self.path.exists():
            return []
        with self._connect() as db:
            rows = db.execute("SELECT * FROM writes WHERE id > ? ORDER BY id", (number,))
            return [
                (id, msgspec.json.decode(text, type=_TYPES[name]), at)
                for id, name, text, at in rows
            ]

    def copy_to(self, other: Self) -> None:
        """All or nothing. `other` may share its file with other tables, as in a backup."""
        if entries := self.after(0):
            other.path.parent.mkdir(parents=True, exist_ok=True)
            other._add((write, at) for _, write, at in entries)

    def _add(self, entries: Iterable[tuple[Write, int]]) -> None:
        rows = ((type(write).__name__, to_json(write), at) for write, at in entries)
        with self._connect() as db:
            db.executemany("INSERT INTO writes (type, json, at) VALUES (?, ?, ?)", rows)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path)) as db, db:
            db.execute(
                """CREATE TABLE IF NOT EXISTS writes (id INTEGER PRIMARY KEY,
                type TEXT NOT NULL, json TEXT NOT NULL, at INTEGER NOT NULL)"""
            )
            yield db
