import json

from core.store import audiences
from core.store.database import placeholders


async def insert(db, table, *values):
    await db.execute(f"INSERT INTO {table} VALUES ({placeholders(values)}, '')", values)


async def audiences_in(db, table, key):
    return {row[key]: row["audience"] for row in await db.all(f"SELECT * FROM {table}")}


async def test_older_rows_take_the_narrower_audience_until_their_room_is_known(any_db):
    db, threads = any_db, {"a": "C1:1.1", "b": "C2:1.1", "c": "C1@U1", "d": "D1:", "e": ""}
    for name, thread in threads.items():
        finding = "shown in two places" if name in "bc" else name
        await insert(db, "sightings", name, finding, "s", "", thread, "", 0, 0, 0, 0)
    for finding in ("a", "shown in two places"):
        await insert(db, "votes", finding, "U9", "Ada", "s", "", 1, 0)
    for name, by in (("offer", "Mycelium"), ("shared offer", "Mycelium"), ("asked for", "Ada")):
        content = json.dumps({"requester": {"name": by}, "thread": "C1@U1"})
        await insert(db, "proposals", name, content, "", "open", "", "", "", "", "", 0)
    await db.execute("INSERT INTO slack_cards VALUES ('shared offer', 'C2', '', '1.1')")

    await db.transaction(audiences.backfill)
    assert sorted(await audiences.unknown_rooms(db)) == ["C1", "C2"]
    await audiences.settle_room(db, "C1", is_public=True)
    await audiences.settle_room(db, "C2", is_public=False)

    seen = await audiences_in(db, "sightings", "report")
    assert seen == {"a": "", "b": "C2", "c": "U1", "d": "D1", "e": ""}
    assert await audiences_in(db, "votes", "finding") == {"a": "", "shown in two places": "U9"}
    offers = await audiences_in(db, "proposals", "id")
    assert offers == {"offer": "U1", "shared offer": "C2", "asked for": ""}
    assert await audiences.unknown_rooms(db) == []
