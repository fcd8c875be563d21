"""Work that is owed. Jobs in one lane run one at a time, in the order of their arrival.

A job is `ready`, then `running` under a lease, then `done` or `dead`. `due_at` is when a ready job
may start, or when a running job's lease ends and any worker may take it over.
One that `can_wait` is claimed apart from the rest, so that no number of them delays a person.
"""

from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import timedelta

from core.domain.clock import Clock, system_clock, to_millis
from core.store.database import Database, Row, StoreError, Transaction, loosely, placeholders

LEASE = timedelta(seconds=15)
_OPEN = "('ready', 'running')"


@dataclass(frozen=True, slots=True)
class Job:
    id: int
    key: str
    kind: str
    person: str
    payload: str
    result: str  # what an earlier attempt worked out, so that a retry only has to deliver it
    state: str
    attempts: int  # this one included
    error: str
    created_at: int
    can_wait: bool = False


def _job(row: Row) -> Job:
    return Job(**{field.name: row[field.name] for field in fields(Job)})


def erase_words(tx: Transaction, words: str, author: str) -> None:
    """Drops the ended jobs' answers that may quote them, and ends the author's dead requests."""
    like = loosely(words)
    tx.execute(
        "UPDATE jobs SET state = 'done', payload = '', result = '', error = ''"
        " WHERE state = 'dead' AND person = ? AND LOWER(payload) LIKE ?",
        [author, like],
    )
    sql = f"UPDATE jobs SET result = '' WHERE state NOT IN {_OPEN} AND LOWER(result) LIKE ?"
    tx.execute(sql, [like])


@dataclass(frozen=True)
class Jobs:
    db: Database
    clock: Clock = system_clock

    async def add(
        self, key: str, kind: str, payload: str, lane: str, person: str = "", can_wait: bool = False
    ) -> bool:
        """Queues a job. False where its key is already known."""
        return await self.db.transaction(
            lambda tx: self.insert(tx, key, kind, payload, lane, person, can_wait=can_wait),
            is_brief=True,
        )

    def insert(
        self,
        tx: Transaction,
        key: str,
        kind: str,
        payload: str,
        lane: str,
        person: str = "",
        result: str = "",
        can_wait: bool = False,
        delay: timedelta | None = None,
    ) -> bool:
        tx.lock(f"lane:{lane}")  # so that a lane's ids become visible in their order
        if not can_wait:  # it must wait for its lane, so the jobs ahead of it become urgent too
            sql = "UPDATE jobs SET can_wait = 0 WHERE lane = ? AND state = 'ready' AND can_wait = 1"
            tx.execute(sql, [lane])
        times = [self._millis(delay) if delay else 0, self._millis()]
        return bool(
            tx.execute(
                "INSERT INTO jobs"
                " (key, kind, lane, person, payload, result, can_wait, due_at, created_at)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (key) DO NOTHING",
                [key, kind, lane, person, payload, result, int(can_wait), *times],
            )
        )

    async def any_due(self) -> tuple[bool, bool]:
        """Of the jobs that cannot wait, and of the rest. Asking costs far less than claiming."""
        sql = f"SELECT DISTINCT can_wait FROM jobs WHERE state IN {_OPEN} AND due_at <= ?"
        found = {row["can_wait"] for row in await self.db.all(sql, [self._millis()])}
        return 0 in found, 1 in found

    async def claim(self, worker: str, limit: int, can_wait: bool = False) -> list[Job]:
        rows = await self.db.all(
            "WITH chosen AS MATERIALIZED ("
            f" SELECT id FROM jobs AS job WHERE state IN {_OPEN} AND due_at <= ?"
            f" AND can_wait = {int(can_wait)} AND (state = 'running' OR NOT EXISTS ("
            f"  SELECT 1 FROM jobs AS other WHERE other.lane = job.lane AND other.state IN {_OPEN}"
            "   AND (other.id < job.id OR other.state = 'running')))"
            f" ORDER BY id LIMIT ? {self.db.skip_locked})"
            " UPDATE jobs SET state = 'running', attempts = attempts + 1, worker = ?, due_at = ?"
            " WHERE id IN (SELECT id FROM chosen) RETURNING *",
            [self._millis(), limit, worker, self._millis(LEASE)],
        )
        return sorted(map(_job, rows), key=lambda job: job.id)

    async def renew(self, worker: str, ids: Collection[int]) -> set[int]:
        """Returns those of the jobs that no other worker has taken over."""
        rows = await self.db.all(
            "UPDATE jobs SET due_at = CASE state WHEN 'running' THEN ? ELSE due_at END"
            f" WHERE worker = ? AND id IN ({placeholders(list(ids))}) RETURNING id",
            [self._millis(LEASE), worker, *ids],
        )
        return {row["id"] for row in rows}

    async def release(self, worker: str | None = None) -> None:
        """Ends one worker's leases now, or everyone's."""
        await self.db.execute(
            "UPDATE jobs SET due_at = 0 WHERE state = 'running' AND worker = COALESCE(?, worker)",
            [worker],
        )

    async def save_result(self, job: Job, result: str) -> None:
        if not await self._update(job, "result = ?", result):
            raise StoreError("Another replica has taken this job over.")

    async def amend_result(self, job: Job, result: str) -> None:
        """Sets the result without holding the job: another worker may run it, or it is done."""
        await self.db.execute("UPDATE jobs SET result = ? WHERE id = ?", [result, job.id])

    async def finish(self, job: Job) -> None:
        await self._update(job, "state = 'done', payload = '', error = ''")

    async def postpone(self, job: Job, delay: timedelta, error: str) -> None:
        await self._update(
            job, "state = 'ready', due_at = ?, error = ?", self._millis(delay), error
        )

    async def bury(self, job: Job, error: str) -> None:
        await self._update(job, "state = 'dead', error = ?", error)

    async def revive(self, job_id: int) -> bool:
        """Queues a dead job again, as a retry, so that it looks for its earlier post first."""
        sql = "UPDATE jobs SET state = 'ready', attempts = 1, due_at = 0 WHERE state = 'dead'"
        return bool(await self.db.execute(f"{sql} AND id = ?", [job_id]))

    async def find(self, key: str) -> Job | None:
        row = await self.db.one("SELECT * FROM jobs WHERE key = ?", [key])
        return _job(row) if row else None

    async def unfinished(self) -> list[Job]:
        sql = "SELECT * FROM jobs WHERE state IN ('dead', 'ready', 'running') ORDER BY id"
        return [_job(row) for row in await self.db.all(sql)]

    async def depth(self) -> dict[str, int]:
        rows = await self.db.all(
            "SELECT state, COUNT(*) AS n FROM jobs"
            " WHERE state IN ('dead', 'ready', 'running') GROUP BY state"
        )
        return {"ready": 0, "running": 0, "dead": 0} | {row["state"]: row["n"] for row in rows}

    async def is_busy(self, lane: str) -> bool:
        sql = f"SELECT id FROM jobs WHERE lane = ? AND state IN {_OPEN} LIMIT 1"
        return bool(await self.db.one(sql, [lane]))

    async def has_earlier_work(self, job: Job) -> bool:
        """Whether an older job of another kind is still open."""
        sql = f"SELECT id FROM jobs WHERE state IN {_OPEN} AND id < ? AND kind <> ? LIMIT 1"
        return bool(await self.db.one(sql, [job.id, job.kind]))

    async def asked_before(self, job: Job, within: timedelta) -> int:
        """How many jobs the same person caused shortly before this one."""
        since = job.created_at - round(within.total_seconds() * 1000)
        rows = await self.db.all(
            "SELECT COUNT(*) AS n FROM jobs WHERE person = ? AND created_at > ? AND id < ?",
            [job.person, since, job.id],
        )
        return int(rows[0]["n"])

    async def _update(self, job: Job, changes: str, *values: str | int) -> int:
        """Changes nothing if another worker has taken the job over, and so raised `attempts`."""
        return await self.db.execute(
            f"UPDATE jobs SET {changes} WHERE id = ? AND attempts = ? AND state = 'running'",
            [*values, job.id, job.attempts],
        )

    def _millis(self, ahead: timedelta = timedelta()) -> int:
        return to_millis(self.clock() + ahead)
