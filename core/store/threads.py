"""Each thread's context, and the questions that found no answer."""

from dataclasses import dataclass
from datetime import datetime

from core.domain.clock import to_millis
from core.domain.conversation import Question
from core.domain.phrases import shortened
from core.domain.thread import ThreadContext
from core.store.codec import from_json, to_json
from core.store.database import Database


@dataclass(frozen=True)
class Threads:
    db: Database

    async def load(self, thread: str) -> ThreadContext | None:
        """None where the bot has never spoken."""
        row = await self.db.one("SELECT context FROM threads WHERE thread = ?", [thread])
        return from_json(ThreadContext, row["context"]) if row else None

    async def save(self, thread: str, context: ThreadContext, now: datetime) -> None:
        await self.db.execute(
            "INSERT INTO threads (thread, context, updated_at) VALUES (?, ?, ?)"
            " ON CONFLICT (thread) DO UPDATE"
            " SET context = excluded.context, updated_at = excluded.updated_at",
            [thread, to_json(context), to_millis(now)],
        )

    async def note_unanswered(self, question: Question, asker_id: str, now: datetime) -> None:
        text = shortened(question.text, 300)
        await self.db.execute(
            "INSERT INTO unanswered (key, text, asker, permalink, asked_at) VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT (key) DO NOTHING",
            [question.key, text, asker_id, question.permalink, to_millis(now)],
        )

    async def unanswered(self, asker_id: str) -> list[tuple[str, str]]:
        """One person's, as (text, permalink), newest first: others' may come from private chats."""
        rows = await self.db.all(
            "SELECT text, permalink FROM unanswered WHERE asker = ? ORDER BY asked_at DESC",
            [asker_id],
        )
        return [(row["text"], row["permalink"]) for row in rows]
