"""Who is who in the workspace, and who can read a channel."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from cachetools import TTLCache

from bot.slack.api import Json, SlackApi, SlackError, SlackRefusal
from core.domain.clock import Clock
from core.domain.people import DirectoryError, Person

T = TypeVar("T")
_KEPT_SECONDS = 300
_MAX_LOOKUPS = 20  # for one message
log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Channel:
    is_external: bool
    is_public: bool
    has_bot: bool


class SlackDirectory:
    def __init__(self, api: SlackApi, clock: Clock) -> None:
        self._api = api
        self._kept: TTLCache[str, Any] = TTLCache(
            10_000, _KEPT_SECONDS, lambda: clock().timestamp()
        )

    async def person(self, person_id: str) -> Person:
        try:
            return await self._read_person(person_id)
        except SlackError as error:
            raise DirectoryError(str(error)) from error

    async def group_members(self, group_id: str) -> frozenset[str]:
        try:
            found = await self._api.call("usergroups.users.list", usergroup=group_id)
        except SlackError as error:
            raise DirectoryError(str(error)) from error
        return frozenset(found["users"])

    async def recent_person(self, person_id: str) -> Person:
        """As they were up to five minutes ago: enough to answer them, not to take an approval."""
        return await self._recent(person_id, self._read_person)

    async def names(self, person_ids: Iterable[str]) -> dict[str, str]:
        names = {}
        for person_id in list(dict.fromkeys(person_ids))[:_MAX_LOOKUPS]:
            with suppress(SlackError):
                names[person_id] = (await self.recent_person(person_id)).name
        return names

    async def ids_by_email(self, emails: Iterable[str]) -> dict[str, str]:
        """Those who can be found without waiting; the rest are named, not pinged."""

        async def find(email: str) -> str:
            try:
                return await self._recent(email, self._read_id)
            except SlackError as error:
                log.warning("A person could not be looked up: %s", error)
                return ""

        wanted = [email for email in dict.fromkeys(emails) if "@" in email][:_MAX_LOOKUPS]
        ids = await asyncio.gather(*map(find, wanted))
        return {email: found for email, found in zip(wanted, ids, strict=True) if found}

    async def channel(self, channel_id: str, afresh: bool = False) -> Channel | None:
        """None where the bot cannot see it; `lacks_scope_for` may then say why."""
        if afresh:
            self._kept.pop(channel_id, None)
        try:
            return await self._recent(channel_id, self._read_channel)
        except SlackRefusal as error:
            if error.code != "channel_not_found":
                log.warning("A channel could not be looked up: %s", error)
            self._kept[f"refusal {channel_id}"] = error.code
            return None

    def lacks_scope_for(self, channel_id: str) -> bool:
        return bool(self._kept.get(f"refusal {channel_id}") == "missing_scope")

    async def _recent(self, key: str, read: Callable[[str], Awaitable[T]]) -> T:
        found: T | None = self._kept.get(key)
        if found is None:
            found = self._kept[key] = await read(key)
        return found

    async def _read_person(self, person_id: str) -> Person:
        user = (await self._api.call("users.info", user=person_id))["user"]
        profile = user.get("profile") or {}
        name = profile.get("real_name") or user.get("real_name") or user.get("name") or person_id
        # Ownership is matched by email, so one that Slack has not confirmed proves nothing.
        email = profile.get("email") if user.get("is_email_confirmed", True) else ""
        zone = user.get("tz") or ""
        return Person(person_id, name, email or "", self._is_member(user), zone=zone)

    def _is_member(self, user: Json) -> bool:
        me = self._api.identity
        enterprise = (user.get("enterprise_user") or {}).get("enterprise_id")
        is_ours = user.get("team_id") == me.team_id or (enterprise or None) == me.enterprise_id
        flags = ("deleted", "is_bot", "is_restricted", "is_ultra_restricted", "is_stranger")
        return is_ours and user["id"] != "USLACKBOT" and not any(map(user.get, flags))

    async def _read_id(self, email: str) -> str:
        try:
            found = await self._api.call("users.lookupByEmail", patient=False, email=email)
        except SlackRefusal as error:
            if error.code == "users_not_found":
                return ""
            raise
        return "" if found["user"].get("deleted") else str(found["user"]["id"])

    async def _read_channel(self, channel_id: str) -> Channel:
        info = (await self._api.call("conversations.info", channel=channel_id))["channel"]
        return Channel(
            is_external=any(map(info.get, ("is_ext_shared", "is_pending_ext_shared"))),
            is_public=not any(map(info.get, ("is_private", "is_im", "is_mpim"))),
            has_bot=info.get("is_member", True),
        )
