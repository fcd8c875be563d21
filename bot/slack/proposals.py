"""How a process with no Slack connection puts a proposal before people."""

from bot.slack.requests import Kind, Place, Request, enqueue
from core.domain.conversation import Answer
from core.store.database import Database
from core.store.jobs import Jobs


async def request_approval(channel: str, db: Database, answer: Answer) -> None:
    """The running bot that shares this database posts the cards within a second or so."""
    for card in answer.proposals:
        request = Request(Kind.CARDS, place=Place(channel), cards=(card.id,))
        await enqueue(Jobs(db), f"card:{card.id}:{card.is_open}", request, lane=f"card:{card.id}")
