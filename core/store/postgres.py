"""The store on PostgreSQL, which any number of replicas can share.

Each side gives up on the other: we on a server that is silent, and the server on a replica that
falls silent while it holds a lock.
"""

import asyncio
import hashlib
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import psycopg
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus
from psycopg.rows import DictRow, dict_row
from psycopg_pool import ConnectionPool

from core.store.database import Database, Params, Row, StoreError, T, Transaction, in_turn

CONNECTIONS = 6
CONNECTION_SECONDS = 2  # to be given one
STATEMENT_SECONDS: float = 4
SLOW_STATEMENT_SECONDS = 600
SILENCE_SECONDS: float = 15  # after which the server ends a transaction, and frees its locks
_OPTIONS: dict[str, Any] = {
    "row_factory": dict_row,
    "connect_timeout": 3,
    "tcp_user_timeout": 15_000,
    "keepalives_idle": 10,
    "application_name": "mycelium",
}


class _Connection(psycopg.Connection[DictRow]):
    """TCP's own timeouts miss a server that has hung, since its kernel still answers."""

    is_patient = False

    def wait(self, gen: PQGen[T], interval: float = 0.1, timeout: float | None = None) -> T:
        # A second more than the server has, so that its own reason comes first.
        seconds = (SLOW_STATEMENT_SECONDS if self.is_patient else STATEMENT_SECONDS) + 1
        try:
            return super().wait(gen, interval, timeout or seconds)
        except psycopg.OperationalError:
            if timeout or self.pgconn.transaction_status != TransactionStatus.ACTIVE:
                raise
            self.pgconn.finish()
            raise psycopg.OperationalError(f"no answer in {seconds:g} s") from None

    def set_deadlines(self, scope: str, statement: float, silence: float) -> None:
        self.execute(
            f"SET {scope} statement_timeout = {statement * 1000:.0f};"
            f" SET {scope} idle_in_transaction_session_timeout = {silence * 1000:.0f}"
        )


def _configure(connection: _Connection) -> None:
    connection.set_deadlines("SESSION", STATEMENT_SECONDS, SILENCE_SECONDS)
    connection.commit()


def _check(connection: _Connection) -> None:
    connection.is_patient = False
    ConnectionPool.check_connection(connection)


@dataclass(frozen=True)
class _Transaction:
    connection: _Connection

    def execute(self, sql: str, params: Params = ()) -> int:
        return self._run(sql, params).rowcount

    def all(self, sql: str, params: Params = ()) -> list[Row]:
        return list(self._run(sql, params))

    def lock(self, name: str) -> None:
        self.execute("SELECT pg_advisory_xact_lock(?)", [_lock_number(f"transaction {name}")])

    def expect_slow_work(self) -> None:
        self.connection.set_deadlines("LOCAL", SLOW_STATEMENT_SECONDS, SLOW_STATEMENT_SECONDS)
        self.connection.is_patient = True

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
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._pool = ConnectionPool(
            url,
            connection_class=_Connection,
            kwargs=_OPTIONS,
            min_size=1,
            max_size=CONNECTIONS,
            timeout=CONNECTION_SECONDS,
            reconnect_timeout=5,  # ends the back-off early, so that service resumes promptly
            configure=_configure,
            check=_check,
            open=True,
        )

    async def transaction(self, work: Callable[[Transaction], T], is_brief: bool = False) -> T:
        def run() -> T:
            try:
                with self._pool.connection() as connection:
                    return work(_Transaction(connection))
            except psycopg.Error as error:
                raise self._failure(error) from error

        return await in_turn(self._threads, run)

    @asynccontextmanager
    async def _locked(self, name: str) -> AsyncIterator[None]:
        """The lock lasts as long as a transaction, on a connection and a thread of its own."""
        thread, opened = ThreadPoolExecutor(1, "lock"), ExitStack()

        def connect() -> _Transaction:
            connection = opened.enter_context(closing(_Connection.connect(self._url, **_OPTIONS)))
            connection.set_deadlines("LOCAL", STATEMENT_SECONDS, SILENCE_SECONDS)
            return _Transaction(connection)

        async def is_taken(tx: _Transaction) -> bool:
            sql = "SELECT pg_try_advisory_xact_lock(?) AS taken"
            rows = await in_turn(thread, lambda: tx.all(sql, [_lock_number(name)]))
            return bool(rows[0]["taken"])

        async def keep_alive(tx: _Transaction, lease: asyncio.Timeout) -> None:
            with suppress(psycopg.Error, StoreError):
                while True:
                    await asyncio.sleep(SILENCE_SECONDS / 5)
                    asked = asyncio.get_running_loop().time()
                    await in_turn(thread, lambda: tx.execute("SELECT 1"))
                    if not lease.expired():
                        lease.reschedule(asked + lease_seconds)
            if not lease.expired():
                lease.reschedule(0)

        # The holder is stopped before the server would give the lock to another.
        lease_seconds = SILENCE_SECONDS * 2 / 3
        async with self._turns[name]:
            try:
                tx = await in_turn(thread, connect)
                while not await is_taken(tx):
                    await asyncio.sleep(0.1)
                async with _lease(name, lease_seconds) as lease:
                    keeper = asyncio.create_task(keep_alive(tx, lease))
                    try:
                        yield
                    finally:
                        keeper.cancel()
            except psycopg.Error as error:
                raise self._failure(error) from error
            finally:
                thread.submit(opened.close)
                thread.shutdown(wait=False)

    def dump(self, tables: Iterable[str]) -> Generator[tuple[str, Row]]:
        try:
            with self._pool.connection() as connection:
                connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                _Transaction(connection).expect_slow_work()
                for table in tables:
                    with connection.cursor("dump") as cursor:  # named, so it stays on the server
                        for row in cursor.execute(f"SELECT * FROM {table}"):
                            yield table, row
        except psycopg.Error as error:
            raise self._failure(error) from error

    async def close(self) -> None:
        await asyncio.to_thread(self._threads.shutdown, cancel_futures=True)
        await asyncio.to_thread(self._pool.close, timeout=1)

    def _failure(self, error: psycopg.Error) -> StoreError:
        reason = str(error).partition("\n")[0]
        return StoreError(f"PostgreSQL at {self._host} failed: {reason}. Check DATABASE_URL.")


@asynccontextmanager
async def _lease(name: str, seconds: float) -> AsyncIterator[asyncio.Timeout]:
    lease = asyncio.timeout(seconds)
    try:
        async with lease:
            yield lease
    except TimeoutError:
        if not lease.expired():
            raise
        raise StoreError(f"The {name} lock was lost with its connection. Try again.") from None


def _lock_number(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
