"""Who can read a place in Slack. A channel that the bot cannot see counts as private."""

from bot.slack.people import SlackDirectory
from bot.slack.requests import Place
from core.domain.audience import Audience
from core.store.audiences import settle_room, unknown_rooms
from core.store.database import Database


async def audience_of(directory: SlackDirectory, place: Place, alone: str = "") -> Audience:
    """`alone`: the person to whom the answer is shown, if it is shown to nobody else."""
    if not place.channel or place.is_direct:
        return Audience(place.channel, alone)
    channel = await directory.channel(place.channel)
    return Audience("" if channel and channel.is_public else place.channel, alone)


async def settle_rooms(directory: SlackDirectory, db: Database) -> None:
    for room in await unknown_rooms(db):
        if channel := await directory.channel(room):
            await settle_room(db, room, channel.is_public)
