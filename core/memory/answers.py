"""What a model has worked out, with a hash of everything that it read. Stored as JSON."""

from dataclasses import dataclass
from datetime import datetime

import msgspec

from core.domain.clock import to_millis
from core.store.database import Database


@dataclass(frozen=True, slots=True)
class Read:
    tool: str
    arguments: str  # JSON
    digest: str  # of its result


@dataclass(frozen=True, slots=True)
class KeptAnswer:
    text: str
    model: str
    at: datetime
    reads: tuple[Read, ...]


@dataclass(frozen=True)
class KeptAnswers:
    """Apart from other findings, since it is never listed: only its own question brings it back."""

    db: Database

    async def get(self, key: str) -> KeptAnswer | None:
        row = await self.db.one("SELECT body FROM answers WHERE key = ?", [key])
        return msgspec.json.decode(row["body"], type=KeptAnswer) if row else None

    async def keep(self, key: str, answer: KeptAnswer) -> None:
        await self.db.execute(
            "INSERT INTO answers (key, body, kept_at) VALUES (?, ?, ?) ON CONFLICT (key)"
            " DO UPDATE SET body = excluded.body, kept_at = excluded.kept_at",
            [key, msgspec.json.encode(answer).decode(), to_millis(answer.at)],
        )

    async def drop(self, key: str) -> None:
        await self.db.execute("DELETE FROM answers WHERE key = ?", [key])
