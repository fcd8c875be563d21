"""The store on PostgreSQL, which any number of replicas can share."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import DictRow, dict_row
from psycopg_pool import ConnectionPool

from core.store.database import Database, Params, Row, StoreError, T, Transaction

CONNECTIONS = 6
HELD_LOCKS = 8  # each holds a connection of its own
WAIT_SECONDS = 2  # for a connection: Slack sends an event again unless it is answered in three
_OPTIONS: dict[str, Any] = {
    "connect_timeout": 3,
    "tcp_user_timeout": 15_000,
    "keepalives_idle": 10,
    "application_name": "mycelium",
}


@dataclass(frozen=True)
class _Transaction:
    connection: psycopg.Connection[DictRow]

    def execute(self, sql: str, params: Params = ()) -> int:
        return self._run(sql, params).rowcount

    def all(self, sql: str, params: Params = ()) -> list[Row]:
        return list(self._run(sql, params))

    def lock(self, name: str) -> None:
        self.execute("SELECT pg_advisory_xact_lock(?)", [_lock_number(f"transaction {name}")])

    def _run(self, sql: str, params: Params) -> psycopg.Cursor[DictRow]:
        # PostgreSQL's text cannot hold NUL, which would make a job fail for ever.
        values = [v.replace("\0", "\ufffd") if isinstance(v, str) else v for v in params]
        return self.connection.execute(sql.replace("%", "%%").replace("?", "%s"), values)


class PostgresDatabase(Database):
    column_types = MappingProxyType({"serial": "BIGSERIAL PRIMARY KEY"})
    skip_locked = "FOR UPDATE SKIP LOCKED"
    resume_serial = (
        "SELECT setval(pg_get_serial_sequence('{table}', '{column}'), MAX({column})) FROM {table}"
    )
    is_shared = True

    def __init__(self, url: str) -> None:
        try:
            self._host = conninfo_to_dict(url).get("host", "localhost")
        except psycopg.Error:
            # The library's own message would repeat the password.
            raise StoreError(
                "DATABASE_URL is not valid. It looks like postgresql://user:password@host/database."
            ) from None
        self._url = url
        self._threads = ThreadPoolExecutor(CONNECTIONS, "store")
        self._lock_holders = asyncio.Semaphore(HELD_LOCKS)
        self._pool: ConnectionPool[psycopg.Connection[DictRow]] = ConnectionPool(
            url,
            kwargs={"row_factory": dict_row, **_OPTIONS},
            min_size=1,
            max_size=CONNECTIONS,
            timeout=WAIT_SECONDS,
            reconnect_timeout=5,  # ends the back-off early, so that service resumes promptly
            check=ConnectionPool.check_connection,
            open=True,
        )

    async def transaction(self, work: Callable[[Transaction], T]) -> T:
        def run() -> T:
            try:
                with self._pool.connection() as connection:
                    return work(_Transaction(connection))
            except psycopg.Error as error:
                raise self._failure(error) from error

        return await asyncio.get_running_loop().run_in_executor(self._threads, run)

    @asynccontextmanager
    async def exclusive(self, name: str) -> AsyncIterator[None]:
        """The lock lasts as long as its connection, which ends with the process."""
        try:
            async with (
                self._lock_holders,
                await psycopg.AsyncConnection.connect(
                    self._url, autocommit=True, **_OPTIONS
                ) as connection,
            ):
                await connection.execute("SELECT pg_advisory_lock(%s)", [_lock_number(name)])
                yield
        except psycopg.Error as error:
            raise self._failure(error) from error

    def dump(self, tables: Iterable[str]) -> Generator[tuple[str, Row]]:
        try:
            with self._pool.connection() as connection:
                connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                for table in tables:
                    with connection.cursor("dump") as cursor:  # named, so it stays on the server
                        for row in cursor.execute(f"SELECT * FROM {table}"):
                            yield table, row
        except psycopg.Error as error:
            raise self._failure(error) from error

    async def close(self) -> None:
        await asyncio.to_thread(self._threads.shutdown)
        await asyncio.to_thread(self._pool.close)

    def _failure(self, error: psycopg.Error) -> StoreError:
        reason = str(error).partition("\n")[0]
        return StoreError(f"PostgreSQL at {self._host} failed: {reason}. Check DATABASE_URL.")


def _lock_number(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
