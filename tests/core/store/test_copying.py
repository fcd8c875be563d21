import tracemalloc

from core.store.copying import copy_state
from core.store.sqlite import SqliteDatabase

ADD_THREAD = "INSERT INTO threads (thread, context, updated_at) VALUES (?, ?, 0)"


async def test_a_copy_does_not_hold_the_database_in_memory(any_db, tmp_path):
    rows, size = 1000, 20_000
    await any_db.transaction(
        lambda tx: [tx.execute(ADD_THREAD, [str(n), "x" * size]) for n in range(rows)]
    )
    target = SqliteDatabase(tmp_path / "copy.db")
    tracemalloc.start()
    try:
        assert await copy_state(any_db, target) == rows
        assert tracemalloc.get_traced_memory()[1] < rows * size / 2
    finally:
        tracemalloc.stop()
        await target.close()


async def test_the_bot_writes_on_during_a_copy_which_sees_one_moment(any_db):
    await any_db.execute("INSERT INTO model_calls (day, calls) VALUES ('today', 1)")
    rows = any_db.dump(["model_calls", "threads"])
    assert next(rows) == ("model_calls", {"day": "today", "calls": 1})
    await any_db.execute(ADD_THREAD, ["later", "{}"])
    assert list(rows) == []
