"""The one rule for who is shown what is remembered, and the ways in which an audience widens."""

import json
import re
from collections.abc import Mapping

from core.domain.audience import Audience
from core.store.database import Database, Transaction

_TABLES = ("findings", "reports", "sightings", "votes", "proposals")


def heard_by(audience: Audience) -> tuple[str, list[str]]:
    """A condition on a row, and its parameters: it was said in public, in this room or alone."""
    return "audience IN ('', ?, ?)", [audience.room, audience.person]


async def widen(db: Database, rows: Mapping[str, tuple[str, str]], audience: Audience) -> None:
    """`rows` gives, for each table, a column and its value. What is public stays so."""

    def work(tx: Transaction) -> None:
        for table, (column, value) in rows.items():
            sql = f"UPDATE {table} SET audience = ? WHERE {column} = ? AND audience <> ''"
            tx.execute(sql, [audience.key, value])

    await db.transaction(work)


async def unknown_rooms(db: Database) -> list[str]:
    """Those that are taken to be private only because nobody recorded what they were."""
    return [row["room"] for row in await db.all("SELECT room FROM unknown_rooms")]


async def settle_room(db: Database, room: str, is_public: bool) -> None:
    def work(tx: Transaction) -> None:
        for table in _TABLES if is_public else ():
            tx.execute(f"UPDATE {table} SET audience = '' WHERE audience = ?", [room])
        tx.execute("DELETE FROM unknown_rooms WHERE room = ?", [room])

    await db.transaction(work)


def backfill(tx: Transaction) -> None:
    """Gives rows from before audiences the narrowest one that their Slack thread allows."""

    def narrow(table: str, column: str, value: str, thread: str, author: str = "") -> None:
        room, _, person = thread.partition(":")[0].partition("@")
        audience = person or (author if author and room.startswith("D") else room)
        tx.execute(f"UPDATE {table} SET audience = ? WHERE {column} = ?", [audience, value])
        if re.fullmatch(r"[CG][A-Z\d]+", audience):
            tx.execute("INSERT INTO unknown_rooms VALUES (?) ON CONFLICT DO NOTHING", [audience])

    for row in tx.all("SELECT id, body FROM findings"):
        finding = json.loads(row["body"])
        author = finding["source"]["id"] if finding["source"]["kind"] == "person" else ""
        tx.execute("UPDATE findings SET author = ? WHERE id = ?", [author, row["id"]])
        narrow("findings", "id", row["id"], finding.get("thread", ""), author)
    for table, column in (("reports", "id"), ("sightings", "report")):
        for row in tx.all(f"SELECT {column}, thread FROM {table}"):
            narrow(table, column, row[column], row["thread"])
    # What a person asked for was meant for its approvers. An offer is as public as its card.
    for row in tx.all(
        "SELECT id, content, channel FROM proposals LEFT JOIN slack_cards ON proposal_id = id"
    ):
        if (content := json.loads(row["content"]))["requester"]["name"] == "Mycelium":
            narrow("proposals", "id", row["id"], row["channel"] or content["thread"])
    # A vote was cast under one of its finding's reports. If their audiences differ, it is private.
    tx.execute(
        "UPDATE votes SET audience = COALESCE((SELECT MIN(audience) FROM sightings"
        " WHERE sightings.finding = votes.finding GROUP BY sightings.finding"
        " HAVING MIN(audience) = MAX(audience)), person)"
    )
