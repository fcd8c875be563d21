"""The people who talk to the bot, as the chat system knows them."""

from dataclasses import dataclass
from typing import Protocol

from core.domain.errors import MyceliumError


@dataclass(frozen=True, slots=True)
class Person:
    id: str
    name: str
    email: str = ""
    is_member: bool = True  # False for bots, guests, and deactivated or external people
    is_operator: bool = False  # at the bot's own terminal, and so holds its DataHub token
    zone: str = ""  # such as Europe/Berlin


class DirectoryError(MyceliumError):
    """The lookup failed, so nothing may be concluded from it."""


class Directory(Protocol):
    async def person(self, person_id: str) -> Person:
        """Who they are now, never a cached answer: approvals rest on it."""

    async def group_members(self, group_id: str) -> frozenset[str]: ...
