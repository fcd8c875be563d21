import asyncio
import os
import sqlite3
from contextlib import closing

import pytest

from core.store import migrate as migrations
from core.store.database import LockBusy, StoreError
from core.store.migrate import MIGRATIONS, migrate, tables
from core.store.sqlite import SqliteDatabase
from tests.support.postgres import line_to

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


async def test_a_statement_that_waits_or_is_long_holds_up_nothing_and_counts_once(db):
    await db.execute(ADD_THREAD, ["t", "{}", 0])
    count_up = "UPDATE threads SET updated_at = updated_at + 1"
    numbers = "WITH RECURSIVE n (i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 9999)"
    assert len(await db.all(f"{numbers} {count_up} WHERE 9999 IN n RETURNING thread")) == 1
    with closing(sqlite3.connect(db.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        waiting = asyncio.create_task(db.execute(count_up))
        assert not (await asyncio.wait([waiting], timeout=0.05))[0]
        other.execute("COMMIT")
    assert await waiting == 1
    for _ in range(3000):
        await db.execute(count_up)
    assert await db.all("SELECT updated_at FROM threads") == [{"updated_at": 3002}]
    assert db.path.with_name(f"{db.path.name}-wal").stat().st_size < 4_000_000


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


async def test_the_wait_for_a_lock_ends_and_leaves_it_free(any_db, monkeypatch):
    other = postgres(any_db._url) if any_db.is_shared else SqliteDatabase(any_db.path)

    async def take():
        async with any_db.exclusive("writeback"):
            return True

    async with other.exclusive("writeback"):
        with monkeypatch.context() as hurried, pytest.raises(LockBusy, match="writeback lock"):
            hurried.setattr("core.store.database.LOCK_SECONDS", 0.3)
            await asyncio.create_task(take())
    assert await take()
    await other.close()


async def test_a_replica_that_falls_silent_is_stopped_and_loses_its_lock(postgres_url, monkeypatch):
    monkeypatch.setattr("core.store.postgres.SILENCE_SECONDS", 1.5)
    has_lock = asyncio.Event()
    async with line_to(postgres_url) as line:
        silent, other = postgres(line.url), postgres(postgres_url)

        async def hold():
            async with silent.exclusive("writeback"):
                has_lock.set()
                await asyncio.Event().wait()

        holder = asyncio.create_task(hold())
        await has_lock.wait()
        line.flowing.clear()
        async with other.exclusive("writeback"):
            with pytest.raises(StoreError, match="lock was lost"):
                holder.result()
        line.flowing.set()
        await asyncio.gather(silent.close(), other.close())


async def test_a_lock_outlasts_slow_work(postgres_url, monkeypatch):
    monkeypatch.setattr("core.store.postgres.SILENCE_SECONDS", 3)
    monkeypatch.setattr("core.store.database.LOCK_SECONDS", 4)
    holder, other = postgres(postgres_url), postgres(postgres_url)
    async with holder.exclusive("writeback"):
        with pytest.raises(LockBusy):
            async with other.exclusive("writeback"):
                pytest.fail("Both held it.")
    await asyncio.gather(holder.close(), other.close())


async def test_a_hung_server_is_given_up_on_and_used_again_later(postgres_url, monkeypatch):
    async with line_to(postgres_url) as line:
        db = postgres(line.url)
        await migrate(db)
        monkeypatch.setattr("core.store.postgres.STATEMENT_SECONDS", 0.5)

        def work(tx):
            line.flowing.clear()
            tx.execute(ADD_THREAD, ["t", "{}", 1])

        with pytest.raises(StoreError, match="no answer in"):
            await db.transaction(work)
        line.flowing.set()
        assert await db.all("SELECT * FROM threads") == []
        await db.close()


async def test_only_slow_work_may_keep_the_server_busy(postgres_url, monkeypatch):
    monkeypatch.setattr("core.store.postgres.STATEMENT_SECONDS", 0.2)
    db, slow = postgres(postgres_url), "SELECT pg_sleep(1.4)"
    await db.transaction(lambda tx: (tx.expect_slow_work(), tx.execute(slow)))
    with pytest.raises(StoreError, match="statement timeout"):
        await db.execute(slow)
    await db.close()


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
