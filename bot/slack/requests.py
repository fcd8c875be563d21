"""What Slack asked for, parsed once and stored as a job."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from enum import StrEnum

from core.domain.layout import Action
from core.store.codec import from_json, to_json
from core.store.jobs import Job, Jobs


class Kind(StrEnum):
    MESSAGE = "message"  # a mention or a direct message
    OVERHEARD = "overheard"  # in a thread where the bot has spoken
    ALERT = "alert"  # another app's message in a watched channel
    COMMAND = "command"
    ACTION = "action"  # a button, a reaction or a submitted modal
    REACTION = "reaction"  # on a message of ours that is not known to be a proposal yet
    EDIT = "edit"  # the Edit button, which opens that modal
    SHARE = "share"
    HOME = "home"
    PANE = "pane"  # someone has opened the bot's direct messages
    LINKS = "links"  # to be previewed; the text has one on each line
    SHORTCUT = "shortcut"  # Investigate, from the menu of the message that is its text
    CARDS = "cards"  # proposals that were made outside Slack
    SWEEP = "sweep"
    COUNT = "count"  # of a storm's alerts, to be shown in its report
    NOTICE = "notice"  # what a reminder has to tell; the job has its result from the start


@dataclass(frozen=True, slots=True)
class Place:
    """Where a message goes: a thread, or else the channel itself."""

    channel: str = ""
    thread_ts: str = ""

    @property
    def key(self) -> str:
        return f"{self.channel}:{self.thread_ts}"

    @property
    def is_person(self) -> bool:
        return self.channel.startswith(("U", "W"))

    @property
    def is_direct(self) -> bool:
        return self.is_person or self.channel.startswith("D")

    @classmethod
    def of(cls, key: str) -> Place | None:
        found = re.fullmatch(r"([CDG][A-Z0-9]+):([\d.]*)", key)
        return cls(found[1], found[2]) if found else None


def reply_place(channel: str, ts: str, thread_ts: str | None) -> Place:
    """In a direct message the conversation itself is the thread, unless one was begun."""
    direct = Place(channel, thread_ts or "")
    return direct if direct.is_direct else Place(channel, thread_ts or ts)


@dataclass(frozen=True, slots=True)
class Request:
    kind: Kind
    user: str = ""
    place: Place = field(default_factory=Place)  # no channel: in App Home
    ts: str = ""  # the message that was written, clicked or reacted to
    text: str = ""  # still in Slack's encoding, except for an alert
    action: Action | None = None
    response_url: str = ""  # set where the exchange is private
    trigger_id: str = ""
    is_external: bool = False  # Slack marked the channel as shared with outsiders
    cards: tuple[str, ...] = ()
    forwarded: str = ""  # the messages, emails and snippets that came with the text
    is_relayed: bool = False  # through an app, so its user may be a person or a bot

    @property
    def is_private(self) -> bool:
        return bool(self.response_url) or not self.place.channel

    @property
    def is_in_thread(self) -> bool:
        return self.place.thread_ts not in ("", self.ts)

    @property
    def conversation(self) -> str:
        """The key of the context that it continues. Private exchanges have their own."""
        if self.is_private and (not self.place.thread_ts or self.kind is Kind.SHORTCUT):
            return f"{self.place.channel}@{self.user}"
        return self.place.key


async def enqueue(jobs: Jobs, key: str, request: Request, lane: str = "") -> bool:
    kind, payload, can_wait = request.kind.value, payload_of(request), request.kind is Kind.ALERT
    return await jobs.add(key, kind, payload, lane or key, request.user, can_wait)


def payload_of(request: Request) -> str:
    return to_json(request, exclude_defaults=True)


def request_of(job: Job) -> Request:
    return from_json(Request, job.payload)
