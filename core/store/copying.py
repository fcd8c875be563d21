"""Copies all of the bot's state from one database to another, of either kind.

A backup is such a copy into a SQLite file, so it restores into either.
"""

from collections.abc import Mapping
from functools import partial

from core.store.database import Database, Row, StoreError, Transaction, placeholders
from core.store.migrate import migrate, tables


async def copy_state(source: Database, target: Database) -> int:
    """Returns the number of rows. It reads one moment's state, and writes all of it or none."""
    await migrate(source)
    await migrate(target)
    rows = await source.transaction(partial(_read, source.snapshot))
    await target.transaction(partial(_write, rows, target.resume_serial))
    return sum(map(len, rows.values()))


def _read(snapshot: str, tx: Transaction) -> dict[str, list[Row]]:
    if snapshot:
        tx.execute(snapshot)
    return {table: tx.all(f"SELECT * FROM {table}") for table in tables()}


def _write(rows: Mapping[str, list[Row]], resume_serial: str, tx: Transaction) -> None:
    for table, serial in tables().items():
        if tx.all(f"SELECT 1 FROM {table} LIMIT 1"):
            raise StoreError(
                f"The target database is not empty (it has {table}), and nothing was changed. "
                "Use a new database or data folder."
            )
        for row in rows[table]:
            values = list(row.values())
            names = ", ".join(f'"{name}"' for name in row)
            tx.execute(f"INSERT INTO {table} ({names}) VALUES ({placeholders(values)})", values)
        if serial and resume_serial:
            tx.execute(resume_serial.format(table=table, column=serial))
