"""The SQLite file that holds one import, and batched reads of it.

Each read returns one row that SQLite has already joined into JSON. Python hands over its
interpreter lock at every row, so on a busy bot a thousand rows would mean a thousand waits.
"""

import re
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from core.catalog.embedded.records import Json, to_json
from core.catalog.stored.shapes import Aspects, Event
from core.domain.urns import Urn

# Part of the file's name. Raise it when the tables, or what is put in them, change.
FORMAT = 5
T = TypeVar("T")

_TABLES = """
CREATE TABLE IF NOT EXISTS meta (name TEXT PRIMARY KEY, value);
CREATE TABLE IF NOT EXISTS aspects (
    urn TEXT, aspect TEXT, slot TEXT, at INTEGER, json TEXT, UNIQUE (urn, aspect));
-- `shown` is false for a partition's profile and for an assertion that is still running.
CREATE TABLE IF NOT EXISTS series (
    urn TEXT, aspect TEXT, at INTEGER, identity TEXT, shown INTEGER, json TEXT,
    UNIQUE (urn, aspect, at, identity));
CREATE TRIGGER IF NOT EXISTS keep_versions AFTER UPDATE ON aspects
WHEN old.aspect IN ('schemaMetadata', 'viewProperties') AND old.json != new.json BEGIN
    INSERT INTO series SELECT old.urn, old.aspect, old.at, '', 1, old.json WHERE NOT EXISTS (
        SELECT 1 FROM series WHERE urn = old.urn AND aspect = old.aspect);
    INSERT INTO series
        SELECT new.urn, new.aspect, max(new.at, max(at)), printf('%09d', count(*)), 1, new.json
        FROM series WHERE urn = new.urn AND aspect = new.aspect;
END;

-- The rest is derived from those two; see index.py.
CREATE TABLE IF NOT EXISTS entities (
    id INTEGER PRIMARY KEY, urn TEXT UNIQUE, kind TEXT, platform TEXT, live INTEGER, uses INTEGER);
CREATE INDEX IF NOT EXISTS entities_by_kind ON entities (kind, platform, live, uses);
CREATE TABLE IF NOT EXISTS links (
    urn TEXT, role TEXT, target TEXT, PRIMARY KEY (urn, role, target)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS links_by_target ON links (target, role);
CREATE TABLE IF NOT EXISTS names (
    id INTEGER, form TEXT, text TEXT, uses INTEGER, PRIMARY KEY (id, form, text)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS names_by_text ON names (form, text, uses);
"""
_WORDS = """CREATE VIRTUAL TABLE words USING fts5 (
    name, text, columns, facets, tokenize = 'porter unicode61')"""
_NUL = re.compile(r"(?<!\\)((?:\\\\)*)\\u0000")
_BUSY_SECONDS = 10
_ASPECTS = msgspec.json.Decoder(list[Aspects | None], strict=False)
_EVENTS = msgspec.json.Decoder(list[list[Event]], strict=False)


def json_list(values: Iterable[Any]) -> str:
    """For `json_each`, which would silently end a text at a NUL."""
    text = to_json(list(values))
    return _NUL.sub(r"\1?", text) if "\\u0000" in text else text


class Store:
    """One connection, for one thread at a time."""

    def __init__(self, path: Path) -> None:
        self.db = sqlite3.connect(
            path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )

    def create_tables(self) -> None:
        self.db.executescript(f"BEGIN; {_TABLES} COMMIT;")

    @contextmanager
    def replacing(self) -> Iterator[None]:
        """A transaction that starts from empty tables. Readers see the old ones until it ends."""
        self.db.executescript("PRAGMA cache_size = -131072; PRAGMA secure_delete = OFF")
        with self.transaction(writing=True):
            for table in ("meta", "aspects", "series", "entities", "links", "names"):
                self.db.execute(f"DELETE FROM {table}")
            self.db.execute("DROP TABLE IF EXISTS words")  # far quicker than emptying it
            self.db.execute(_WORDS)
            yield
        self.db.executescript("PRAGMA cache_size = -2000; PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def transaction(self, writing: bool = False) -> Iterator[None]:
        self.db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
        with self.db:
            yield

    def value(self, sql: str, *args: Any) -> Any:
        """Takes the values of `?`, or one dictionary of those of `:name`."""
        named = args and isinstance(args[0], dict)
        row = self.db.execute(sql, args[0] if named else args).fetchone()
        return row[0] if row else None

    def column(self, sql: str, *args: Any) -> list[Any]:
        """The values of a query's column called `item`."""
        rows = self.value(f"SELECT json_group_array(item) FROM ({sql})", *args)
        return msgspec.json.decode(rows, type=list)

    def meta(self, name: str) -> Any:
        return self.value("SELECT value FROM meta WHERE name = ?", name)

    def set_meta(self, name: str, value: str | int) -> None:
        self.db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (name, value))

    def raw(self, urn: Urn, aspect: str) -> Json:
        text = self.value("SELECT json FROM aspects WHERE urn = ? AND aspect = ?", urn, aspect)
        return msgspec.json.decode(text or "{}", type=dict)

    def exists(self, urn: Urn) -> bool:
        return bool(self.value("SELECT 1 FROM entities WHERE urn = ?", urn))

    def has_aspects(self, urn: Urn) -> bool:
        """True of an entity that has been loaded, indexed or not."""
        return bool(self.value("SELECT 1 FROM aspects WHERE urn = ?", urn))

    def aspects(self, urns: Collection[Urn], without: Collection[str] = ()) -> dict[Urn, Aspects]:
        """The aspects of each URN that exists, except those named in `without`."""
        skipped = ", ".join(f"'{aspect}'" for aspect in without)
        each = f"""coalesce(
            (SELECT '{{' || group_concat('"' || slot || '":' || json) || '}}' FROM aspects
             WHERE urn = given.value AND aspect NOT IN ({skipped})),
            (SELECT '{{}}' FROM entities WHERE urn = given.value), 'null')"""
        found = zip(urns, _ASPECTS.decode(self._for_each(urns, each)), strict=True)
        return {urn: aspects for urn, aspects in found if aspects}

    def events(
        self, urns: Collection[Urn], aspect: str, limit: int, since: int = 0
    ) -> dict[Urn, list[Event]]:
        """Newest first."""
        each = """(SELECT '[' || coalesce(group_concat(json), '') || ']' FROM (
            SELECT json FROM series WHERE urn = given.value AND aspect = ? AND at >= ? AND shown
            ORDER BY at DESC, identity DESC LIMIT ?))"""
        found = _EVENTS.decode(self._for_each(urns, each, aspect, since, limit))
        return dict(zip(urns, found, strict=True))

    def versions(
        self, urns: Collection[Urn], aspect: str, shape: type[T], limit: int
    ) -> dict[Urn, list[tuple[int, T]]]:
        """Each with its time, newest first. An aspect that never changed has none."""
        each = """(SELECT '[' || coalesce(group_concat('[' || at || ',' || json || ']'), '') || ']'
            FROM (SELECT at, json FROM series WHERE urn = given.value AND aspect = ?
            ORDER BY at DESC, identity DESC LIMIT ?))"""
        wanted = list[list[tuple[int, shape]]]  # type: ignore[valid-type]
        text = self._for_each(urns, each, aspect, limit)
        return dict(zip(urns, msgspec.json.decode(text, type=wanted, strict=False), strict=True))

    def linked(self, urns: Collection[Urn], sql: str, *args: Any) -> dict[Urn, list[Urn]]:
        """For each URN, the column `item` of a query in which it is `given.value`."""
        each = f"(SELECT json_group_array(item) FROM ({sql}))"
        return dict(zip(urns, msgspec.json.decode(self._for_each(urns, each, *args)), strict=True))

    def referrers(self, urns: Collection[Urn], role: str) -> dict[Urn, list[Urn]]:
        """For each URN, the live entities that link to it in this role."""
        sql = """SELECT urn AS item FROM links CROSS JOIN entities USING (urn)
            WHERE target = given.value AND role = ? AND live ORDER BY urn"""
        return self.linked(urns, sql, role)

    def neighbours(
        self, urns: Collection[Urn], upstream: bool, where: str = "live"
    ) -> dict[Urn, list[Urn]]:
        """One hop of lineage, sorted. Either end may be the one that declares an edge.

        In `where`, `live` is false for a deleted neighbour, and null for one never ingested.
        """
        sql = f"""SELECT urn AS item FROM (
            SELECT target AS urn FROM links WHERE urn = given.value AND role = ?
            UNION SELECT urn FROM links WHERE target = given.value AND role = ?
            ) LEFT JOIN entities USING (urn) WHERE {where} AND urn != given.value ORDER BY urn"""
        return self.linked(urns, sql, *(("reads", "writes") if upstream else ("writes", "reads")))

    def _for_each(self, urns: Collection[Urn], json_sql: str, *args: Any) -> str:
        if not urns:
            return "[]"
        sql = f"SELECT '[' || group_concat({json_sql}) || ']' FROM json_each(?) AS given"
        return str(self.value(sql, *args, json_list(urns)))
