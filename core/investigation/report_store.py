"""Reports as they were given, kept for follow-ups, feedback and write-back."""

from dataclasses import dataclass
from datetime import datetime

from core.domain.audience import EVERYONE, Audience
from core.domain.clock import from_millis, to_millis
from core.domain.digests import derived_id
from core.domain.report import Report
from core.store.audiences import heard_by
from core.store.codec import from_json, to_json
from core.store.database import Database
from core.turn import Turn


@dataclass(frozen=True, slots=True)
class SavedReport:
    report: Report
    permalink: str
    at: datetime


def report_id(question_key: str) -> str:
    """The same on every retry of one request."""
    return derived_id(question_key)


@dataclass(frozen=True)
class Reports:
    db: Database

    async def save(self, turn: Turn, report: Report) -> None:
        question, body = turn.question, to_json(report, exclude_defaults=True)
        where = [question.thread, question.permalink, turn.audience.key]
        await self.db.execute(
            "INSERT INTO reports (id, body, thread, permalink, audience, created_at)"
            " VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET body = excluded.body",
            [report.id, body, *where, to_millis(turn.now)],
        )

    async def load(self, report_id: str) -> Report | None:
        row = await self.db.one("SELECT body FROM reports WHERE id = ?", [report_id])
        return from_json(Report, row["body"]) if row else None

    async def recent(self, limit: int, audience: Audience = EVERYONE) -> list[SavedReport]:
        heard, who = heard_by(audience)
        rows = await self.db.all(
            f"SELECT * FROM reports WHERE {heard} ORDER BY created_at DESC, id LIMIT ?",
            [*who, limit],
        )
        return [
            SavedReport(
                from_json(Report, row["body"]), row["permalink"], from_millis(row["created_at"])
            )
            for row in rows
        ]
