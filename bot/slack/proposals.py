"""How a process with no Slack connection puts a proposal before people."""

from bot.settings import Settings, SettingsError
from bot.slack.requests import Kind, Place, Request, enqueue
from core.domain.conversation import Answer
from core.store.database import Database
from core.store.jobs import Jobs


async def request_approval(settings: Settings, db: Database, answer: Answer) -> None:
    """The running bot that shares this database posts the cards within a second or so."""
    if not (channel := settings.mycelium_proposal_channel):
        raise SettingsError(
            "MYCELIUM_PROPOSAL_CHANNEL is not set, so nobody in Slack will see this proposal. "
            "Set it to the id of a channel that the bot is in."
        )
    for card in answer.proposals:
        request = Request(Kind.CARDS, place=Place(channel), cards=(card.id,))
        await enqueue(Jobs(db), f"card:{card.id}:{card.is_open}", request, lane=f"card:{card.id}")
