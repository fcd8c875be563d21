"""Which message shows which proposal. Reactions name only the message."""

from dataclasses import dataclass

from bot.slack.requests import Place
from core.store.database import Database, Params


@dataclass(frozen=True, slots=True)
class PostedCard:
    proposal_id: str
    place: Place
    ts: str


@dataclass(frozen=True)
class Cards:
    db: Database

    async def save(self, card: PostedCard) -> None:
        await self.db.execute(
            "INSERT INTO slack_cards (proposal_id, channel, thread_ts, ts) VALUES (?, ?, ?, ?)"
            " ON CONFLICT (proposal_id) DO NOTHING",
            [card.proposal_id, card.place.channel, card.place.thread_ts, card.ts],
        )

    async def of(self, proposal_id: str) -> PostedCard | None:
        return await self._find("proposal_id = ?", [proposal_id])

    async def at(self, channel: str, ts: str) -> PostedCard | None:
        return await self._find("channel = ? AND ts = ?", [channel, ts])

    async def posted_in(self, place: Place) -> set[str]:
        sql = "SELECT ts FROM slack_cards WHERE channel = ? AND thread_ts = ?"
        return {row["ts"] for row in await self.db.all(sql, [place.channel, place.thread_ts])}

    async def _find(self, condition: str, params: Params) -> PostedCard | None:
        if not (row := await self.db.one(f"SELECT * FROM slack_cards WHERE {condition}", params)):
            return None
        return PostedCard(row["proposal_id"], Place(row["channel"], row["thread_ts"]), row["ts"])
