"""Whom the bot answers, and where. It reads DataHub with one token, so this is the only gate."""

from dataclasses import dataclass
from datetime import timedelta

from bot.settings import Settings
from bot.slack.people import SlackDirectory
from bot.slack.requests import Kind, Request
from core.store.jobs import Job, Jobs

REQUESTS_A_MINUTE = 60
_OUTSIDERS = "An admin can change that with MYCELIUM_ALLOW_OUTSIDERS."


@dataclass(frozen=True)
class Access:
    settings: Settings
    directory: SlackDirectory
    jobs: Jobs

    async def refusal(self, job: Job, request: Request) -> str:
        """The reason to give, or nothing where the request may go ahead."""
        settings, place = self.settings, request.place
        allowed = filter(None, (*settings.mycelium_channels, settings.mycelium_proposal_channel))
        if settings.mycelium_channels and place.channel not in allowed:
            return "I only work in the channels that an admin has listed in MYCELIUM_CHANNELS."
        if job.person:
            earlier = await self.jobs.asked_before(job, timedelta(minutes=1))
            if earlier >= REQUESTS_A_MINUTE:
                return f"That is over {REQUESTS_A_MINUTE} requests in a minute. Try again shortly."
        if settings.mycelium_allow_outsiders:
            return ""
        if request.user and not (await self.directory.recent_person(request.user)).is_member:
            return f"I only answer full members of this workspace, not guests. {_OUTSIDERS}"
        return await self._channel_refusal(request)

    async def _channel_refusal(self, request: Request) -> str:
        shared = f"I don't work in channels shared with other organisations. {_OUTSIDERS}"
        place = request.place
        if request.is_external:
            return shared
        if not place.channel or place.is_direct:
            return ""
        if channel := await self.directory.channel(place.channel):
            return shared if channel.is_external else ""
        if request.is_private and request.kind is not Kind.SHARE:
            return ""
        if self.directory.lacks_scope_for(place.channel):
            return (
                "This app lacks the scope to see who reads this conversation (mpim:read, for a "
                "group DM). An admin can add it; `mycelium doctor` says how. Or send me a DM."
            )
        return "I can't see who reads this conversation. Invite me to it, or send me a DM."
