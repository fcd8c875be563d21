"""Copies all of the bot's state from one database to another, of either kind.

A backup is such a copy into a SQLite file, so it restores into either.
"""

from contextlib import closing

from core.store.database import Database, StoreError, Transaction, placeholders
from core.store.migrate import migrate, tables


async def copy_state(source: Database, target: Database) -> int:
    """Returns the number of rows. It reads one moment's state, and writes all of it or none."""
    await migrate(source)
    await migrate(target)
    serials = tables()

    def copy(tx: Transaction) -> int:
        tx.expect_slow_work()
        for table in serials:
            if tx.all(f"SELECT 1 FROM {table} LIMIT 1"):
                raise StoreError(
                    f"The target database is not empty (it has {table}), and nothing was changed. "
                    "Use a new database or data folder."
                )
        copied = 0
        with closing(source.dump(serials)) as rows:
            for table, row in rows:
                values, names = list(row.values()), ", ".join(f'"{name}"' for name in row)
                sql = f"INSERT INTO {table} ({names}) VALUES ({placeholders(values)})"
                copied += tx.execute(sql, values)
        for table, serial in serials.items():
            if serial and target.resume_serial:
                tx.execute(target.resume_serial.format(table=table, column=serial))
        return copied

    return await target.transaction(copy)
