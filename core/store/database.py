"""The bot's own state: plain SQL, with `?` placeholders, that SQLite and PostgreSQL both run."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, ClassVar, Protocol, TypeVar

from core.domain.errors import MyceliumError

T = TypeVar("T")
Row = Mapping[str, Any]
Params = Sequence[str | int | float | None]


class StoreError(MyceliumError):
    """The database is away, full or unusable."""


class Transaction(Protocol):
    def execute(self, sql: str, params: Params = ()) -> int:
        """Returns the number of rows changed."""

    def all(self, sql: str, params: Params = ()) -> list[Row]: ...

    def lock(self, name: str) -> None:
        """Waits for, and holds until the end, a lock that every replica respects."""


class Database(ABC):
    column_types: ClassVar[Mapping[str, str]]  # what `{serial}` stands for in a migration
    skip_locked: ClassVar[str]  # ends a SELECT that claims rows
    resume_serial: ClassVar[str] = ""  # makes {column} of {table} count on after copied rows
    is_shared: ClassVar[bool]  # whether other replicas may be working from it

    @abstractmethod
    async def transaction(self, work: Callable[[Transaction], T]) -> T:
        """Runs `work` off the event loop; commits unless it raises."""

    @abstractmethod
    def exclusive(self, name: str) -> AbstractAsyncContextManager[None]:
        """A lock across processes, for work that awaits. A process that dies lets go of it."""

    @abstractmethod
    def dump(self, tables: Iterable[str]) -> Generator[tuple[str, Row]]:
        """Streams each table's rows as they were at one moment, holding up no writer. Blocks."""

    @abstractmethod
    async def close(self) -> None: ...

    async def execute(self, sql: str, params: Params = ()) -> int:
        return await self.transaction(lambda tx: tx.execute(sql, params))

    async def all(self, sql: str, params: Params = ()) -> list[Row]:
        return await self.transaction(lambda tx: tx.all(sql, params))

    async def one(self, sql: str, params: Params = ()) -> Row | None:
        return next(iter(await self.all(sql, params)), None)


def placeholders(values: Sequence[object]) -> str:
    """For `IN (...)`; with no values it matches nothing."""
    return ", ".join("?" * len(values)) or "NULL"
