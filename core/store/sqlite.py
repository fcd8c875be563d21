"""The store on SQLite: one connection, and one thread for whatever may wait or be long.

Handing a statement to a thread costs several times as much as running it. So a brief transaction
is first tried in place, and is given up there as soon as it would wait for a lock or do much work.
"""

import asyncio
import sqlite3
import threading
import zlib
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from types import MappingProxyType
from typing import Any

from core.store.database import (
    WAIT_SECONDS,
    Database,
    Params,
    Row,
    StoreError,
    T,
    Transaction,
    in_turn,
)

LOCK_FILES = 64  # names share this many files, so that the folder does not grow
_BRIEF_KILOSTEPS = 10  # of SQLite's virtual machine: about a millisecond
_CHECKPOINT_CHANGES = 300  # rows, which touch about as many pages as SQLite's own rule allows


@dataclass(frozen=True)
class _Transaction:
    connection: sqlite3.Connection

    def execute(self, sql: str, params: Params = ()) -> int:
        return self.connection.execute(sql, params).rowcount

    def all(self, sql: str, params: Params = ()) -> list[Row]:
        cursor = self.connection.execute(sql, params)
        names = [column[0] for column in cursor.description or ()]
        return [dict(zip(names, row, strict=True)) for row in cursor]

    def lock(self, name: str) -> None:
        """Every transaction already holds the whole database's write lock."""

    def expect_slow_work(self) -> None:
        """No statement has a deadline: it waits for nothing but the disk."""


class SqliteDatabase(Database):
    column_types = MappingProxyType({"serial": "INTEGER PRIMARY KEY AUTOINCREMENT"})
    skip_locked = ""
    is_shared = False

    def __init__(self, path: Path) -> None:
        self.path = path
        self._thread = ThreadPoolExecutor(1, "store")
        self._in_use = threading.Lock()
        self._on_thread: set[asyncio.Future[Any]] = set()
        self._checkpoint_at = _CHECKPOINT_CHANGES
        self._turns: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.touch(0o600)  # it will hold people's messages
            self._connection = sqlite3.connect(
                path, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            if self._connection.execute("PRAGMA journal_mode").fetchone() != ("wal",):
                import sqlite_utils  # a tenth of a second, which only a new database pays

                sqlite_utils.Database(self._connection, execute_plugins=False).enable_wal()
            # Survives a killed process; only a power cut can lose the last commits.
            self._connection.execute("PRAGMA synchronous = NORMAL")
            self._connection.execute("PRAGMA wal_autocheckpoint = 0")  # it waits for the disk
            self._connection.execute("PRAGMA busy_timeout = 0")
        except (OSError, sqlite3.Error) as error:
            raise self._failure(error) from error

    async def transaction(self, work: Callable[[Transaction], T], is_brief: bool = False) -> T:
        def run() -> T:
            try:
                with self._in_use, self._patient(), self._connection:
                    self._connection.execute("BEGIN IMMEDIATE")
                    return work(_Transaction(self._connection))
            except sqlite3.Error as error:
                raise self._failure(error) from error

        if is_brief:
            await asyncio.sleep(0)  # or a loop of these would hold up everything else
            if self._on_thread:
                # To queue behind it would send the next one there too, and so on for good.
                await asyncio.wait(self._on_thread, timeout=1)
            # It is rolled back, and a failure that lasts is met again on the thread.
            with suppress(sqlite3.Error), self._hurried():
                return work(_Transaction(self._connection))
        self._on_thread.add(turn := in_turn(self._thread, run))
        turn.add_done_callback(self._on_thread.discard)
        return await turn

    @contextmanager
    def _hurried(self) -> Iterator[None]:
        """A transaction that raises sooner than wait or go on for long."""
        if not self._in_use.acquire(blocking=False):
            raise sqlite3.OperationalError("the thread is using the connection")
        try:
            with self._connection as connection:
                if connection.total_changes >= self._checkpoint_at:
                    raise sqlite3.OperationalError("a checkpoint is due")
                connection.execute("BEGIN")
                thousands = count()
                connection.set_progress_handler(lambda: next(thousands) > _BRIEF_KILOSTEPS, 1000)
                try:
                    yield
                finally:  # before the commit, which could be interrupted after it had taken effect
                    connection.set_progress_handler(None, 0)
        finally:
            self._in_use.release()

    @contextmanager
    def _patient(self) -> Iterator[None]:
        run = self._connection.execute
        run(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000:.0f}")
        try:
            if self._connection.total_changes >= self._checkpoint_at:
                self._checkpoint_at = self._connection.total_changes + _CHECKPOINT_CHANGES
                run("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
                run("PRAGMA user_version = 0")  # the first write after it waits for the disk too
            yield
        finally:
            run("PRAGMA busy_timeout = 0")

    @asynccontextmanager
    async def _locked(self, name: str) -> AsyncIterator[None]:
        """Names may share a lock, so never take one inside another."""
        from filelock import AsyncFileLock  # slow to import, and a lookup never needs it

        number = zlib.crc32(name.encode()) % LOCK_FILES
        # It only ever tries, so it needs no thread, where a cancelled wait might yet succeed.
        file = AsyncFileLock(self.path.parent / "locks" / str(number), run_in_executor=False)
        async with self._turns[number], file:
            yield

    def dump(self, tables: Iterable[str]) -> Generator[tuple[str, Row]]:
        try:
            with closing(sqlite3.connect(self.path)) as connection:
                connection.row_factory = sqlite3.Row
                connection.execute("BEGIN")
                for table in tables:
                    for row in connection.execute(f"SELECT * FROM {table}"):
                        yield table, dict(row)
        except sqlite3.Error as error:
            raise self._failure(error) from error

    async def close(self) -> None:
        await asyncio.get_running_loop().run_in_executor(self._thread, self._connection.close)
        self._thread.shutdown()

    def _failure(self, error: Exception) -> StoreError:
        return StoreError(
            f"The database {self.path} failed: {error}. Check its disk and MYCELIUM_DATA_DIR."
        )
