"""Checks that the database can be written and migrated, without migrating it."""

import asyncio
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from bot.doctor.checks import Checks, fail, ok
from bot.settings import Settings, secret
from bot.wiring import (
    connect_database,
    sqlite_path,
)
from core.store.database import StoreError
from core.store.migrate import MIGRATIONS


async def check_database(settings: Settings) -> Checks:
    if secret(settings.database_url):
        name, applied = "PostgreSQL", await _postgres_migrations(settings)
    else:
        path = sqlite_path(settings)
        name, applied = f"SQLite at {path}", await asyncio.to_thread(_sqlite_migrations, path)
    known = {path.stem for path in MIGRATIONS}
    if applied - known:
        yield fail(f"{name} comes from a newer Mycelium. Upgrade, or restore an older backup.")
    elif applied == known:
        yield ok(f"{name} is up to date.")
    else:
        yield ok(f"{name} will be {'upgraded' if applied else 'set up'} at the next start.")


async def _postgres_migrations(settings: Settings) -> set[str]:
    async with connect_database(settings) as db:
        [state] = await db.all(
            "SELECT to_regclass('migrations') AS started, "
            "has_schema_privilege(current_schema(), 'CREATE') AS may_create"
        )
        if not state["may_create"]:
            raise StoreError("The user in DATABASE_URL cannot make tables. Grant it CREATE.")
        rows = await db.all("SELECT name FROM migrations") if state["started"] else []
        return {row["name"] for row in rows}


def _sqlite_migrations(path: Path) -> set[str]:
    path = path.absolute()
    nearest = next(each for each in (path, *path.parents) if os.path.exists(each))
    if not os.access(nearest, os.W_OK) or nearest.is_dir() == (nearest == path):
        raise StoreError(f"{path} cannot be written. Set MYCELIUM_DATA_DIR to a folder that can.")
    if nearest != path:
        return set()
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as db:
            started = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'migrations'").fetchone()
            return (
                {name for (name,) in db.execute("SELECT name FROM migrations")}
                if started
                else set()
            )
    except sqlite3.Error as error:
        raise StoreError(
            f"{path} cannot be read: {error}. Move it away, then run `mycelium db restore`."
        ) from None
