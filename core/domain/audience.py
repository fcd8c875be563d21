"""Who hears a question and reads its answer."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Audience:
    """With neither field, the whole workspace, and whatever reads the API, MCP or DataHub."""

    room: str = ""  # a conversation that not everyone can read
    person: str = ""  # set where nobody else reads it

    @property
    def key(self) -> str:
        """What is stored with anything that is said here."""
        return self.person or self.room

    @property
    def is_closed_group(self) -> bool:
        return bool(self.room and not self.person)


EVERYONE = Audience()
