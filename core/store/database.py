"""The bot's own state: plain SQL, with `?` placeholders, that SQLite and PostgreSQL both run."""

import asyncio
import re
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import Any, ClassVar, Protocol, Self, TypeVar

from core.domain.errors import MyceliumError

T = TypeVar("T")
Row = Mapping[str, Any]
Params = Sequence[str | int | float | None]

WAIT_SECONDS: float = 10  # for a turn at the database
LOCK_SECONDS: float = 10


class StoreError(MyceliumError):
    """The database is away, full or unusable."""


class LockBusy(StoreError):
    """Someone else has held an exclusive lock for as long as it is worth waiting."""


class Transaction(Protocol):
    def execute(self, sql: str, params: Params = ()) -> int:
        """Returns the number of rows changed."""

    def all(self, sql: str, params: Params = ()) -> list[Row]: ...

    def lock(self, name: str) -> None:
        """Waits for, and holds until the end, a lock that every replica respects."""

    def expect_slow_work(self) -> None:
        """Lets each statement from here on take minutes, as a migration's may."""


class Database(ABC):
    column_types: ClassVar[Mapping[str, str]]  # what `{serial}` stands for in a migration
    skip_locked: ClassVar[str]  # ends a SELECT that claims rows
    resume_serial: ClassVar[str] = ""  # makes {column} of {table} count on after copied rows
    is_shared: ClassVar[bool]  # whether other replicas may be working from it

    @abstractmethod
    async def transaction(self, work: Callable[[Transaction], T], is_brief: bool = False) -> T:
        """Runs `work` without holding up the event loop; commits unless it raises.

        `is_brief`: it computes little and changes only the database, so it may be begun twice.
        """

    @abstractmethod
    def _locked(self, name: str) -> AbstractAsyncContextManager[None]:
        """Waits until it has the lock, or is cancelled."""

    @abstractmethod
    def dump(self, tables: Iterable[str]) -> Generator[tuple[str, Row]]:
        """Streams each table's rows as they were at one moment, holding up no writer. Blocks."""

    @abstractmethod
    async def close(self) -> None: ...

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @asynccontextmanager
    async def exclusive(self, name: str) -> AsyncIterator[None]:
        """A lock across processes, for work that awaits. A process that dies lets go of it."""
        async with AsyncExitStack() as held:
            try:
                async with asyncio.timeout(LOCK_SECONDS):
                    await held.enter_async_context(self._locked(name))
            except TimeoutError:
                raise LockBusy(
                    f"Other work has held the {name} lock for over {LOCK_SECONDS:g} s. "
                    "Try again, and if this lasts, look for a Mycelium process that is stuck."
                ) from None
            yield

    async def execute(self, sql: str, params: Params = ()) -> int:
        return await self.transaction(lambda tx: tx.execute(sql, params), is_brief=True)

    async def all(self, sql: str, params: Params = ()) -> list[Row]:
        return await self.transaction(lambda tx: tx.all(sql, params), is_brief=True)

    async def one(self, sql: str, params: Params = ()) -> Row | None:
        return next(iter(await self.all(sql, params)), None)


def in_turn(threads: Executor, work: Callable[[], T]) -> asyncio.Future[T]:
    """Behind a database that has stalled, each in the queue would add its own wait to the rest."""
    asked = time.monotonic()

    def run() -> T:
        if time.monotonic() - asked > WAIT_SECONDS:
            raise StoreError(f"The database is over {WAIT_SECONDS:g} s behind. Check its load.")
        return work()

    return asyncio.get_running_loop().run_in_executor(threads, run)


def loosely(words: str) -> str:
    """A pattern for LIKE that finds them in lower case, though shortened, escaped or marked up."""
    return "%".join(["", *re.findall(r"[a-z0-9]+", words[:60].lower()), ""])


def placeholders(values: Sequence[object]) -> str:
    """For `IN (...)`; with no values it matches nothing."""
    return ", ".join("?" * len(values)) or "NULL"
