"""The audit log. Rows are added in the transaction that they describe, and never changed."""

from dataclasses import dataclass
from datetime import datetime

from core.domain.clock import from_millis, to_millis
from core.store.database import Database, Transaction

_COLUMNS = "proposal, event, person_id, person, what, urn, value_before, value_after, permalink"


@dataclass(frozen=True, slots=True)
class Entry:
    at: datetime
    proposal: str
    event: str
    person_id: str
    person: str
    what: str
    urn: str
    before: str
    after: str
    permalink: str


def append(tx: Transaction, key: str, entry: Entry) -> None:
    """A retry brings the same key, and adds nothing."""
    texts = [entry.proposal, entry.event, entry.person_id, entry.person, entry.what, entry.urn]
    texts += [entry.before, entry.after, entry.permalink]
    tx.execute(
        f"INSERT INTO audit_log (key, at, {_COLUMNS}) VALUES (?, ?{', ?' * len(texts)})"
        " ON CONFLICT (key) DO NOTHING",
        # PostgreSQL cannot store NUL, which a catalogue's text may hold.
        [key, to_millis(entry.at), *(text.replace("\0", "\ufffd") for text in texts)],
    )


async def read_log(
    db: Database, since: datetime | None = None, limit: int | None = None
) -> list[Entry]:
    """Oldest first; a limit keeps the newest."""
    rows = await db.all(
        f"SELECT at, {_COLUMNS} FROM audit_log WHERE at >= ? ORDER BY number DESC"
        + (" LIMIT ?" if limit else ""),
        [to_millis(since) if since else 0, *([limit] if limit else [])],
    )
    names = _COLUMNS.split(", ")
    return [Entry(from_millis(row["at"]), *(row[name] for name in names)) for row in rows[::-1]]
