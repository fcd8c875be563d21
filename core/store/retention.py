"""How long each table keeps its rows. docs/deployment.md says the same to operators.

Everything is done in small transactions, so that events are still stored meanwhile.
"""

import re
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from core.domain.clock import to_millis
from core.store.database import Database, Params, Row, Transaction, placeholders

_BATCH = 500


@dataclass(frozen=True)
class _Expiry:
    table: str
    key: str
    days: int
    is_old: str  # `?` is the moment that many days ago


_EXPIRIES = (
    # Slack may deliver an event again for a day.
    _Expiry("jobs", "id", 7, "state = 'done' AND created_at < ?"),
    _Expiry("jobs", "id", 30, "state = 'dead' AND created_at < ?"),
    _Expiry("slack_alerts", "seen_at", 2, "seen_at < ?"),
    _Expiry("slack_storms", "began_at", 2, "began_at < ?"),
    _Expiry("threads", "thread", 30, "updated_at < ?"),
    _Expiry("unanswered", "key", 30, "asked_at < ?"),
    _Expiry("answers", "key", 30, "kept_at < ?"),
    _Expiry(
        "sightings",
        "report",
        90,
        "seen_at < ? AND NOT EXISTS (SELECT 1 FROM reports WHERE id = sightings.report)",
    ),
)
_REPORTS_KEPT = _MODEL_CALLS_KEPT = timedelta(days=90)
# Each table, with its key and its JSON, whose rows keep the reports that they name.
_NAMING_REPORTS = (
    ("findings", ["seq"], "body"),
    ("threads", ["thread"], "context"),
    ("reminders", ["id"], "state"),
)


async def prune(db: Database, now: datetime) -> None:
    await _prune_reports(db, now)
    for rule in _EXPIRIES:
        # Asked twice: on PostgreSQL a row may be renewed between being chosen and being deleted.
        sql = (
            f"DELETE FROM {rule.table} WHERE {rule.is_old} AND {rule.key} IN"
            f" (SELECT {rule.key} FROM {rule.table} WHERE {rule.is_old} LIMIT {_BATCH})"
        )
        while await db.execute(sql, [to_millis(now - timedelta(days=rule.days))] * 2):
            pass
    first_day = (now - _MODEL_CALLS_KEPT).date().isoformat()
    await db.execute("DELETE FROM model_calls WHERE day < ?", [first_day])
    await _prune_facet_states(db)


async def _prune_reports(db: Database, now: datetime) -> None:
    is_old, before = "created_at < ?", to_millis(now - _REPORTS_KEPT)
    if not await db.one(f"SELECT 1 FROM reports WHERE {is_old} LIMIT 1", [before]):
        return
    named: set[str] = set()
    for table, key, column in _NAMING_REPORTS:
        async for rows in _pages(db, table, key, column):
            named.update(*(re.findall(r"\b[0-9a-f]{16}\b", row[column]) for row in rows))
    async for rows in _pages(db, "reports", ["id"], "created_at"):
        if ids := [r["id"] for r in rows if r["created_at"] < before and r["id"] not in named]:
            await db.execute(
                f"DELETE FROM reports WHERE id IN ({placeholders(ids)})"
                " AND NOT EXISTS (SELECT 1 FROM proposals WHERE source = reports.id)",
                ids,
            )


async def _prune_facet_states(db: Database) -> None:
    """One sweep marks what no ground names, and the next deletes it.

    Grounds that are stored in between clear the mark, so no reading here can be out of date.
    """

    def settle(spare: list[str], tx: Transaction) -> None:
        among = f"digest IN ({placeholders(spare)})"
        tx.execute(f"DELETE FROM facet_states WHERE is_spare = 1 AND {among}", spare)
        tx.execute(f"UPDATE facet_states SET is_spare = 1 WHERE {among}", spare)

    named: set[int] = set()  # as hashes, for room; a collision only keeps a row
    async for rows in _pages(db, "grounds", ["finding", "urn"], "digests"):
        named.update(
            hash(d) for row in rows for d in re.findall(r"\b[0-9a-f]{64}\b", row["digests"])
        )
    async for rows in _pages(db, "facet_states", ["digest"], "is_spare"):
        if spare := [row["digest"] for row in rows if hash(row["digest"]) not in named]:
            await db.transaction(partial(settle, spare))


async def _pages(
    db: Database, table: str, key: Sequence[str], column: str
) -> AsyncIterator[list[Row]]:
    order = ", ".join(key)
    last: Params = ()
    while True:
        after = f"WHERE ({order}) > ({placeholders(last)})" if last else ""
        sql = f"SELECT {order}, {column} FROM {table} {after} ORDER BY {order} LIMIT {_BATCH}"
        if not (rows := await db.all(sql, last)):
            return
        yield rows
        last = [rows[-1][name] for name in key]
