import asyncio
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import click

from bot.settings import SettingsError, load_settings
from bot.wiring import connect_database, sqlite_path
from core.catalog.embedded.journal import Journal
from core.domain.errors import InputError
from core.domain.phrases import counted
from core.store.copying import copy_state
from core.store.database import Database, StoreError
from core.store.sqlite import SqliteDatabase


@click.group("db")
def command() -> None:
    """Back up, restore or move the bot's state: findings, proposals, the audit log and jobs.

    \b
    Examples:
      mycelium db backup mycelium-backup.db
      MYCELIUM_DATA_DIR=./new mycelium db restore mycelium-backup.db
      DATABASE_URL=postgresql://... mycelium db copy
    """


@command.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write the state to a new SQLite FILE. The bot may keep running."""
    settings = load_settings()
    if file.exists():
        raise InputError(f"{file} exists already. Choose another name.")
    if not settings.database_url:
        _require(sqlite_path(settings))
    try:
        # Beside the file, so that one rename makes it appear whole, or it never does.
        with tempfile.TemporaryDirectory(prefix=f".{file.name}-", dir=file.parent) as folder:
            whole = Path(folder) / file.name
            done = _copy(connect_database(settings), SqliteDatabase(whole))
            # After the state, so that every write which the audit log records is in the backup.
            Journal.of(settings.mycelium_data_dir).copy_to(Journal(whole))
            with closing(sqlite3.connect(whole)) as finished:
                # Fails if the disk had no room to move the last of the log into the file.
                finished.execute("PRAGMA journal_mode = DELETE")
            whole.rename(file)
    except (OSError, sqlite3.Error, StoreError) as error:
        if isinstance(error, StoreError) and str(whole) not in str(error):
            raise  # the state could not be read
        cause = error.__cause__ or error
        reason = cause.strerror if isinstance(cause, OSError) else cause
        raise InputError(
            f"{file} could not be written: {reason}. Check its folder, and the room on its disk."
        ) from error
    click.echo(f"Backed up {done} to {file}.")


@command.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Fill an empty database from a backup FILE."""
    settings = load_settings()
    journal = Journal.of(settings.mycelium_data_dir)
    if journal.after(0):
        raise InputError(f"{journal.path} is not empty. Use a new data folder.")
    with tempfile.TemporaryDirectory() as folder:
        # An older backup is migrated on the way, and must itself stay as it was.
        spare = _spare_copy(file, Path(folder))
        done = _copy(spare, connect_database(settings))
        Journal(spare.path).copy_to(journal)
    click.echo(f"Restored {done}.")


@command.command()
def copy() -> None:
    """Copy the SQLite state into the empty PostgreSQL at DATABASE_URL. Stop the bot first."""
    settings = load_settings()
    if not settings.database_url:
        raise SettingsError("DATABASE_URL is not set. Set it to the PostgreSQL to copy into.")
    source = SqliteDatabase(_require(sqlite_path(settings)))
    click.echo(f"Copied {_copy(source, connect_database(settings))} to PostgreSQL.")


def _require(path: Path) -> Path:
    if not path.exists():
        raise SettingsError(f"There is no database at {path}. Check MYCELIUM_DATA_DIR.")
    return path


def _spare_copy(file: Path, folder: Path) -> SqliteDatabase:
    spare = folder / "restore.db"
    try:
        with closing(sqlite3.connect(file)) as original, closing(sqlite3.connect(spare)) as copied:
            original.execute("SELECT name FROM migrations")
            original.backup(copied)
    except sqlite3.Error as error:
        raise InputError(f"{file} is not a backup from `mycelium db backup`: {error}.") from error
    return SqliteDatabase(spare)


def _copy(source: Database, target: Database) -> str:
    async def run() -> int:
        async with source, target:
            return await copy_state(source, target)

    return counted(asyncio.run(run()), "row")
