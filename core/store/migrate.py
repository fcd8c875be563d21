"""Numbered, forward-only migrations. Each is applied and recorded in one locked transaction.

They are SQL files that both databases run: times are BIGINT milliseconds, flags INTEGER, JSON is
TEXT, `{serial}` is a counting primary key, and a statement ends with `;` at the end of a line.
"""

import re
from functools import partial
from pathlib import Path

from core.store import audiences
from core.store.database import Database, StoreError, Transaction

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("m*.sql"))
_BACKFILLS = {"audiences": audiences.backfill}  # what the two databases have no common SQL for


async def migrate(db: Database, until: str = "") -> None:
    applied = await db.transaction(_applied)
    if unknown := applied - {path.stem for path in MIGRATIONS}:
        raise StoreError(
            f"The database comes from a newer Mycelium (it has {min(unknown)}). "
            "Upgrade Mycelium, or restore a backup made with this version."
        )
    for path in MIGRATIONS:
        if path.stem not in applied:
            script = path.read_text("utf-8").format_map(db.column_types)
            await db.transaction(partial(_apply, path.stem, script))
        if path.stem == until:
            return


def tables() -> dict[str, str]:
    """Each table, in the order of creation, with its `{serial}` column if it has one."""
    scripts = "\n".join(path.read_text("utf-8") for path in MIGRATIONS)
    return {
        name: next(iter(re.findall(r"(\w+) \{serial\}", columns)), "")
        for name, columns in re.findall(r"(?ms)^CREATE TABLE (\w+)(.*?);$", scripts)
    }


def _applied(tx: Transaction) -> set[str]:
    tx.expect_slow_work()  # its own, or that of the replica which has the lock
    tx.lock("migrations")
    tx.execute("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)")
    return {row["name"] for row in tx.all("SELECT name FROM migrations")}


def _apply(name: str, script: str, tx: Transaction) -> None:
    if name in _applied(tx):  # another replica got there first
        return
    for statement in filter(str.strip, re.split(r";$", script, flags=re.MULTILINE)):
        tx.execute(statement)
    if backfill := _BACKFILLS.get(name.partition("_")[2]):
        backfill(tx)
    tx.execute("INSERT INTO migrations (name) VALUES (?)", [name])
