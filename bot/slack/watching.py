"""Channels whose alerts are triaged with no mention."""

from dataclasses import dataclass

from core.store.database import Database


@dataclass(frozen=True)
class Watches:
    db: Database

    async def has(self, channel: str) -> bool:
        return bool(await self.db.one("SELECT * FROM slack_watches WHERE channel = ?", [channel]))

    async def add(self, channel: str, person: str) -> None:
        await self.db.execute(
            "INSERT INTO slack_watches (channel, person) VALUES (?, ?)"
            " ON CONFLICT (channel) DO NOTHING",
            [channel, person],
        )

    async def remove(self, channel: str) -> bool:
        return bool(await self.db.execute("DELETE FROM slack_watches WHERE channel = ?", [channel]))
