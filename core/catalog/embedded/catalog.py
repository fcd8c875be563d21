"""A catalogue that needs no server: DataHub's metadata files, imported into SQLite."""

from __future__ import annotations

import asyncio
import logging
import os
import sqlite3
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import msgspec

from core.catalog.embedded.dbt_target import DbtTarget
from core.catalog.embedded.journal import Journal
from core.catalog.embedded.loading import Loader
from core.catalog.embedded.reading import Reader
from core.catalog.embedded.recent import RecentReads
from core.catalog.embedded.records import InvalidRecord, Json
from core.catalog.embedded.search import search
from core.catalog.embedded.sources import Numbered, Source, find_source
from core.catalog.embedded.store import FORMAT, Store
from core.catalog.embedded.writing import belongs, changes_for, check_write
from core.catalog.protocol import MAX_LINEAGE_NODES, CatalogError
from core.domain.clock import moment, system_clock, to_millis
from core.domain.entities import Direction, Entity, Hits, Lineage, Part, Query
from core.domain.errors import InputError
from core.domain.urns import Urn
from core.domain.writes import Write

T = TypeVar("T")
Progress = Callable[[int, int], None]  # done, of how many
_log = logging.getLogger(__name__)
_PROBLEMS_SHOWN = 10
_IMPORT_SECONDS = 3600
_READING_SHARE = 0.6  # of an import's time; the rest is indexing


class EmbeddedCatalog:
    def __init__(self, path: Path, journal: Journal, as_of: datetime | None) -> None:
        self._path = path
        self._journal = journal
        self._pinned = as_of
        self._newest = 0
        self._idle: list[Store] = []
        self.recent = RecentReads(path)

    @classmethod
    def open(
        cls,
        source: str,
        folder: Path,
        as_of: datetime | None = None,
        progress: Progress | None = None,
    ) -> EmbeddedCatalog:
        """Imports `source` into `folder`, unless its files are unchanged. Blocks."""
        imports = folder / "imports"
        try:
            imports.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{folder} cannot be written to ({error.strerror}). Check MYCELIUM_DATA_DIR."
            ) from None
        found = find_source(source, imports)
        path = imports / f"{sha256(os.fsencode(found.name)).hexdigest()[:16]}-{FORMAT}.db"
        catalog = cls(path, Journal.of(folder), as_of)
        try:
            catalog._import(found, progress)
        except BaseException:
            catalog._disconnect()
            raise
        return catalog

    @property
    def as_of(self) -> datetime | None:
        return self._pinned or moment(self._newest)

    async def search(self, queries: Sequence[Query], parts: Collection[Part] = ()) -> list[Hits]:
        def read(store: Store) -> list[Hits]:
            found = [search(store, query) for query in queries]
            entities = self._reader(store, parts).entities([u for urns, _ in found for u in urns])
            return [Hits(tuple(entities[urn] for urn in urns), total) for urns, total in found]

        key = ("search", tuple(queries), frozenset(parts))
        return list(await self._read(key, read, lambda hits: sum(len(h.entities) for h in hits)))

    async def get(
        self, urns: Sequence[Urn], parts: Collection[Part] = (), budget: int | None = None
    ) -> dict[Urn, Entity]:
        def read(store: Store) -> dict[Urn, Entity]:
            return self._reader(store, parts).entities(urns)

        key = ("get", tuple(urns), frozenset(parts))
        found = await self._read(key, read, len)
        return dict(found)

    async def lineage(
        self,
        urns: Sequence[Urn],
        directions: Collection[Direction],
        parts: Collection[Part] = (),
        limit: int = MAX_LINEAGE_NODES,
    ) -> Lineage:
        def read(store: Store) -> Lineage:
            return self._reader(store, {*parts, Part.UPSTREAMS}).lineage(urns, directions, limit)

        key = ("lineage", tuple(urns), frozenset(directions), frozenset(parts), limit)
        return await self._read(key, read, lambda found: len(found.nodes))

    async def write(self, change: Write) -> None:
        def write(store: Store) -> None:
            check_write(store, change)
            at = to_millis(self.as_of or system_clock())
            _apply(store, change, at)  # so that only what can be applied enters the journal
            # The journal commits first: after a crash between the two, the next start catches up.
            self._journal.append(change, at)
            self._catch_up(store)

        await self._off_loop(write, writing=True)

    async def has_documents(self) -> bool:
        return True

    async def close(self) -> None:
        await self.recent.close()
        self._disconnect()

    def ingest(self, records: Iterable[Json]) -> None:
        """Applies records on top, as a connector's run would, until the next import."""
        with self._store(writing=True) as store:
            loader = Loader(store, now=to_millis(self.as_of or system_clock()))
            _load(loader, (("ingestion", n, record) for n, record in enumerate(records, 1)))
            loader.finish()

    def aspects(self, urn: Urn) -> Json:
        """Every aspect by its name, except time series."""
        with self._store() as store:
            rows = store.db.execute("SELECT aspect, json FROM aspects WHERE urn = ?", (urn,))
            return {aspect: msgspec.json.decode(text) for aspect, text in rows}

    def _import(self, source: Source | DbtTarget, progress: Progress | None) -> None:
        from filelock import FileLock

        def report(share: float) -> None:
            if progress:
                progress(round(share * 100), 100)

        # A second process waits here, and then finds it done.
        lock = FileLock(self._path.with_suffix(".lock"))
        try:
            held = lock.acquire(_IMPORT_SECONDS)
        except TimeoutError:
            raise CatalogError(
                f"Another process has been importing {source.name} for an hour. Stop it."
            ) from None
        with held, self._connection() as store:
            store.create_tables()
            fingerprint = source.fingerprint
            if store.meta("fingerprint") != fingerprint:
                with store.replacing():
                    loader = Loader(store, fresh=True)
                    _load(loader, source.records(lambda share: report(share * _READING_SHARE)))
                    loader.finish(lambda share: report(1 - (1 - share) * (1 - _READING_SHARE)))
                    store.set_meta("fingerprint", fingerprint)
                    self._catch_up(store)
                if not store.value("SELECT 1 FROM entities"):
                    _log.warning("%s describes no entity, so nothing will be found.", source.name)
            elif self._journal.after(store.meta("written") or 0):
                with store.transaction(writing=True):
                    self._catch_up(store)
            # Only now, because a first import would write every page twice.
            store.db.execute("PRAGMA journal_mode = WAL")
            self._newest = store.meta("newest") or 0

    def _catch_up(self, store: Store) -> None:
        for number, write, at in self._journal.after(store.meta("written") or 0):
            if belongs(store, write):
                _apply(store, write, at)
            store.set_meta("written", number)

    def _disconnect(self) -> None:
        while self._idle:
            self._idle.pop().db.close()

    def _reader(self, store: Store, parts: Collection[Part]) -> Reader:
        return Reader(store, parts, to_millis(self.as_of) if self.as_of else 0)

    async def _read(self, key: Hashable, read: Callable[[Store], T], size: Callable[[T], int]) -> T:
        return await self.recent.share(key, lambda: self._off_loop(read), size)

    async def _off_loop(self, work: Callable[[Store], T], writing: bool = False) -> T:
        def run() -> T:
            with self._store(writing) as store:
                return work(store)

        return await asyncio.to_thread(run)

    @contextmanager
    def _store(self, writing: bool = False) -> Iterator[Store]:
        with self._connection() as store, store.transaction(writing):
            yield store
            self._newest = store.meta("newest") or 0

    @contextmanager
    def _connection(self) -> Iterator[Store]:
        try:
            try:
                store = self._idle.pop()
            except IndexError:
                store = Store(self._path)
            try:
                yield store
            finally:
                self._idle.append(store)
        except sqlite3.Error as error:
            raise CatalogError(
                f"The imported catalogue could not be used ({error}). Check that its disk has room "
                f"and that no import is running, or delete {self._path} to import it afresh."
            ) from error


def _load(loader: Loader, records: Iterable[Numbered]) -> None:
    skipped = 0
    for file, number, record in records:
        try:
            loader.add(record)
        except InvalidRecord as error:
            skipped += 1
            if skipped <= _PROBLEMS_SHOWN:
                urn = record.get("entityUrn") if isinstance(record, dict) else None
                about = f" ({urn!r:.200})" if urn else ""
                _log.warning("Skipped record %d of %s%s: %s.", number, file, about, error)
    if skipped > _PROBLEMS_SHOWN:
        _log.warning("Skipped %d invalid records in all.", skipped)


def _apply(store: Store, write: Write, at: int) -> None:
    loader = Loader(store)
    loader.apply(changes_for(store, write, at))
    loader.finish()
