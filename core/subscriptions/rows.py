"""The two kinds of subscription, as they are stored in reminders."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from core.domain.entities import Ref
from core.domain.layout import EntityLink, Line
from core.domain.phrases import listed
from core.domain.requests import Whose

SUBSCRIPTION, DIGEST = "subscription", "digest"  # the kinds of reminder
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
EVERY_DAY = "0123456"


@dataclass(frozen=True, slots=True)
class Reader:
    """Who is told, and where."""

    person_id: str  # who asked
    name: str
    is_channel: bool = False
    thread: str = ""  # without one, in the channel itself or by direct message

    @property
    def whose(self) -> Whose:
        return "channel" if self.is_channel else "me"


class Subscription(BaseModel):
    """One event of one asset."""

    reader: Reader
    asset: Ref
    event: str
    column: str = ""  # the only one whose schema matters
    facts: dict[str, str]  # as last seen


class Digest(BaseModel):
    reader: Reader
    scope: Ref | None  # a domain, a team or a label; None for the whole catalogue
    at: time
    zone: str
    days: str  # digits, from 0 for Monday
    since: datetime  # what changed before this has been told
    broken: dict[str, str] = {}  # names by URN, as last told

    def next_after(self, now: datetime) -> datetime:
        zone = ZoneInfo(self.zone)
        days = (now.astimezone(zone).date() + timedelta(ahead) for ahead in range(9))
        moments = (
            datetime.combine(d, self.at, zone) for d in days if str(d.weekday()) in self.days
        )
        return next(at.astimezone(UTC) for at in moments if at.timestamp() > now.timestamp())

    @property
    def subject(self) -> Line:
        return (EntityLink(self.scope.name, self.scope.urn) if self.scope else "the catalogue",)

    @property
    def schedule(self) -> str:
        named = listed([_WEEKDAYS[int(day)] for day in self.days], 7)
        days = {EVERY_DAY: "day", "01234": "weekday"}.get(self.days, named)
        zone = self.zone.replace("Etc/UTC", "UTC")
        if zone.startswith("Etc/GMT"):  # whose sign is the opposite of the usual one
            zone = "UTC" + zone.removeprefix("Etc/GMT").translate(str.maketrans("+-", "-+"))
        return f"every {days} at {self.at:%H:%M} ({zone})"
