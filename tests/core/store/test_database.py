import asyncio
import os

import pytest

from core.store import migrate as migrations
from core.store.database import StoreError
from core.store.migrate import MIGRATIONS, migrate, tables
from core.store.sqlite import SqliteDatabase

ADD_THREAD = "INSERT INTO threads (thread, context, updated_at) VALUES (?, ?, ?)"


def postgres(url):
    from core.store.postgres import PostgresDatabase

    return PostgresDatabase(url)


async def test_a_failed_transaction_leaves_nothing(any_db):
    def work(tx):
        tx.execute(ADD_THREAD, ["t", "{}", 1])
        tx.execute(ADD_THREAD, ["t", "{}", 2])

    with pytest.raises(StoreError):
        await any_db.transaction(work)
    assert await any_db.all("SELECT * FROM threads") == []


async def test_text_stays_text(any_db):
    text = "'); DROP TABLE threads; -- 100% ? %s"
    await any_db.execute(ADD_THREAD, [text, "a\0b", 2**50])
    row = await any_db.one("SELECT * FROM threads WHERE thread LIKE '%DROP%'")
    assert (row["thread"], row["updated_at"]) == (text, 2**50)


async def test_an_exclusive_lock_has_one_holder_at_a_time(any_db):
    async def count_up():
        async with any_db.exclusive("counter"):
            rows = await any_db.all("SELECT * FROM threads")
            await any_db.execute(ADD_THREAD, [str(len(rows)), "{}", 0])

    await asyncio.gather(*(count_up() for _ in range(5)))
    assert len(await any_db.all("SELECT * FROM threads")) == 5


async def test_a_database_from_a_newer_version_is_refused_untouched(any_db):
    await any_db.execute("DELETE FROM migrations WHERE name = ?", [MIGRATIONS[-1].stem])
    await any_db.execute("INSERT INTO migrations (name) VALUES ('m999_future')")
    before = await any_db.all("SELECT name FROM migrations ORDER BY name")
    with pytest.raises(StoreError, match="newer Mycelium"):
        await migrate(any_db)
    assert await any_db.all("SELECT name FROM migrations ORDER BY name") == before


async def test_a_migration_is_all_or_nothing(any_db, tmp_path, monkeypatch):
    broken = tmp_path / "m900_broken.sql"
    broken.write_text("CREATE TABLE half (a TEXT);\nNOT SQL;\n")
    monkeypatch.setattr(migrations, "MIGRATIONS", [*MIGRATIONS, broken])
    with pytest.raises(StoreError):
        await migrate(any_db)
    broken.write_text("CREATE TABLE half (a TEXT);\n")
    await migrate(any_db)
    assert await any_db.all("SELECT * FROM half") == []


async def test_an_upgrade_keeps_what_was_stored(tmp_path):
    db = SqliteDatabase(tmp_path / "old.db")
    await migrate(db, until=MIGRATIONS[0].stem)
    await db.execute(ADD_THREAD, ["t", "{}", 1])
    await migrate(db)
    assert len(await db.all("SELECT * FROM threads")) == 1
    await db.close()


async def test_replicas_can_start_together(postgres_url):
    replicas = [postgres(postgres_url) for _ in range(3)]
    await asyncio.gather(*map(migrate, replicas))
    assert len(await replicas[0].all("SELECT * FROM migrations")) == len(MIGRATIONS)
    await asyncio.gather(*(replica.close() for replica in replicas))


async def test_every_table_is_known_to_backups(db):
    rows = await db.all("SELECT name FROM sqlite_master WHERE type = 'table'")
    assert {row["name"] for row in rows} - {"migrations", "sqlite_sequence"} == set(tables())


def test_a_malformed_url_is_refused_without_repeating_its_password():
    pytest.importorskip("psycopg")
    with pytest.raises(StoreError, match="DATABASE_URL is not valid") as raised:
        postgres("mysql://user:hunter2@127.0.0.1/db")
    assert "hunter2" not in str(raised.value)


@pytest.mark.skipif(os.name != "posix", reason="Windows has no file modes")
async def test_other_users_of_the_machine_cannot_read_stored_messages(tmp_path):
    db = SqliteDatabase(tmp_path / "state" / "new.db")
    await migrate(db)
    assert {file.stat().st_mode & 0o077 for file in db.path.parent.iterdir()} == {0}
    await db.close()
