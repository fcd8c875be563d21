"""How this deployment's diagnoses have turned out. Each counts once, in however many threads."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from core.domain.clock import to_millis
from core.following.followed import Followed, Outcome
from core.store.database import Database, Params, Transaction

FOLLOWED_FOR = timedelta(days=3)


@dataclass(frozen=True, slots=True)
class Tally:
    borne_out: int
    refuted: int
    open: int
    followed: int  # of the open ones

    def __str__(self) -> str:
        if not (self.borne_out or self.refuted or self.open):
            return "none followed yet"
        waiting = f" ({self.followed:,} still being followed)" if self.followed else ""
        return (
            f"{self.borne_out:,} borne out, {self.refuted:,} refuted, {self.open:,} open{waiting}"
        )


@dataclass(frozen=True)
class Record:
    db: Database

    async def open(self, followed: Followed, now: datetime) -> None:
        await self.db.execute(
            "INSERT INTO diagnoses (key, origin, outcome, followed_until) VALUES (?, ?, ?, ?)"
            " ON CONFLICT (key) DO UPDATE SET followed_until = excluded.followed_until",
            [followed.key, followed.origin.asset.urn, Outcome.OPEN, to_millis(now + FOLLOWED_FOR)],
        )

    async def update(self, followed: Followed, now: datetime) -> bool:
        """Whether this changed its outcome."""

        def store(tx: Transaction) -> bool:
            seen: Params = [to_millis(now), followed.key]
            if followed.origin_at:
                sql = "UPDATE diagnoses SET recovered_at = ? WHERE key = ? AND recovered_at IS NULL"
                tx.execute(sql, seen)
            if followed.subject_at:
                tx.execute("UPDATE diagnoses SET followed_until = ? WHERE key = ?", seen)
            sql = "UPDATE diagnoses SET outcome = ? WHERE key = ? AND outcome <> ?"
            outcome = followed.outcome
            return (
                outcome is not Outcome.OPEN
                and tx.execute(sql, [outcome, followed.key, outcome]) > 0
            )

        return await self.db.transaction(store)

    async def tally(self, now: datetime) -> Tally:
        rows = await self.db.all(
            "SELECT outcome, COUNT(*) AS n, COUNT(CASE WHEN followed_until > ? THEN 1 END) AS live"
            " FROM diagnoses GROUP BY outcome",
            [to_millis(now)],
        )
        counts = {row["outcome"]: row["n"] for row in rows}
        live = sum(row["live"] for row in rows if row["outcome"] == Outcome.OPEN)
        ordered = (Outcome.BORNE_OUT, Outcome.REFUTED, Outcome.OPEN)
        borne_out, refuted, left_open = (counts.get(outcome, 0) for outcome in ordered)
        return Tally(borne_out, refuted, left_open, live)
