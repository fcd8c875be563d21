"""What the bot looks at again and again, as rows that fall due.

A round takes a batch of due rows, and a `Check` says of each what it now knows, when to look next
and what to tell people. All three are stored in one transaction, so nothing is told twice or lost.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from core.domain.clock import from_millis, to_millis
from core.domain.entities import Ref
from core.domain.layout import Layout
from core.store.database import Database, Row, Transaction

RETRY = timedelta(minutes=2)  # a row that was taken and never settled falls due again after this


@dataclass(frozen=True, slots=True)
class Reminder:
    id: int
    key: str
    kind: str
    audience: str  # the id of the channel or the person that it is for
    state: str
    looks: int  # how often it has been taken
    created: datetime


@dataclass(frozen=True, slots=True)
class Notice:
    body: Layout  # may be empty where the proposals say it all
    thread: str = ""  # a `Question.thread`; without one it goes straight to the audience
    proposals: tuple[str, ...] = ()  # the ids of those to post or update there
    subject: Ref | None = None  # what "it" means in a reply


@dataclass(frozen=True, slots=True)
class Step:
    """What came of one look."""

    reminder: Reminder
    state: str
    due: datetime | None  # None ends it
    notices: tuple[Notice, ...] = ()


def backed_off(now: datetime, since: datetime, shortest: timedelta, longest: timedelta) -> datetime:
    """When to look next: the pause doubles, and stays under a quarter of the time `since`.

    It ends on a multiple of the pause, so that rows fall due together and share their reads.
    """
    pause = shortest
    while pause * 2 <= min(longest, (now - since) / 4):
        pause *= 2
    return now + pause - (now - from_millis(0)) % pause


@dataclass(frozen=True)
class Reminders:
    db: Database

    async def add(
        self, key: str, kind: str, audience: str, state: str, now: datetime, due: datetime
    ) -> bool:
        """False where its key is already known."""
        return bool(
            await self.db.execute(
                "INSERT INTO reminders (key, kind, audience, state, due_at, created_at)"
                " VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (key) DO NOTHING",
                [key, kind, audience, state, to_millis(due), to_millis(now)],
            )
        )

    async def remove(self, key: str) -> bool:
        return bool(await self.db.execute("DELETE FROM reminders WHERE key = ?", [key]))

    async def of(self, kind: str, audience: str | None = None) -> list[Reminder]:
        sql = "SELECT * FROM reminders WHERE kind = ? AND audience = COALESCE(?, audience)"
        return _reminders(await self.db.all(sql, [kind, audience]))

    async def count(self, kind: str) -> int:
        rows = await self.db.all("SELECT COUNT(*) AS n FROM reminders WHERE kind = ?", [kind])
        return int(rows[0]["n"])

    async def abandon(self, audience: str) -> None:
        """For a channel that can no longer be written to."""
        await self.db.execute("DELETE FROM reminders WHERE audience = ?", [audience])

    async def take(self, now: datetime, limit: int) -> list[Reminder]:
        """Due rows, which no other replica then gets."""
        rows = await self.db.all(
            "WITH chosen AS MATERIALIZED (SELECT id FROM reminders WHERE due_at <= ?"
            f" ORDER BY due_at, kind, id LIMIT ? {self.db.skip_locked})"
            " UPDATE reminders SET looks = looks + 1, due_at = ?"
            " WHERE id IN (SELECT id FROM chosen) RETURNING *",
            [to_millis(now), limit, to_millis(now + RETRY)],
        )
        return _reminders(rows)

    async def settle(
        self, steps: Sequence[Step], tell: Callable[[Transaction, Step], None]
    ) -> None:
        """Skips a row that was removed or taken over since, and tells nobody of it."""

        def store(tx: Transaction) -> None:
            for step in steps:
                held = [step.reminder.id, step.reminder.looks]
                if step.due:
                    sql = "UPDATE reminders SET state = ?, due_at = ? WHERE id = ? AND looks = ?"
                    changed = tx.execute(sql, [step.state, to_millis(step.due), *held])
                else:
                    changed = tx.execute("DELETE FROM reminders WHERE id = ? AND looks = ?", held)
                if changed:
                    tell(tx, step)

        await self.db.transaction(store)


def _reminders(rows: list[Row]) -> list[Reminder]:
    names = ("id", "key", "kind", "audience", "state", "looks")
    return [
        Reminder(**{name: row[name] for name in names}, created=from_millis(row["created_at"]))
        for row in sorted(rows, key=lambda row: row["id"])
    ]
