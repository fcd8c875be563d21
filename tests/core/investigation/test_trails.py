import pytest

from core.investigation import tuning
from core.investigation.trails import Trails
from tests.support.estate import DAY, NOW

PATH = ["origin", "middle", "subject"]


async def weights(db, now=NOW):
    return [trail.weight for trail in await Trails(db).hottest(now, 10)]


async def test_the_discovery_end_gets_most_and_a_confirmation_more(any_db):
    await Trails(any_db).reinforce(PATH, NOW)
    assert [t.upstream for t in await Trails(any_db).hottest(NOW, 10)] == ["origin", "middle"]
    assert await weights(any_db) == pytest.approx([1, 0.85])
    await Trails(any_db).reinforce(PATH, NOW, confirmed=True)
    assert await weights(any_db) == pytest.approx([4, 3.4])


async def test_a_trail_evaporates_and_is_then_deleted(db):
    await Trails(db).reinforce(PATH, NOW)
    assert await weights(db, NOW + 14 * DAY) == pytest.approx([0.5, 0.425])
    assert await weights(db, NOW + 100 * DAY) == []
    await Trails(db).reinforce(["a", "b"], NOW + 200 * DAY)
    assert len(await db.all("SELECT * FROM trails")) == 1


async def test_a_rejected_path_is_weakened_and_an_unknown_one_gains_nothing(db):
    await Trails(db).reinforce(PATH[:2], NOW)
    await Trails(db).weaken(PATH, NOW)
    assert await weights(db) == [0.25]


async def test_a_trail_has_a_ceiling(db):
    for _ in range(5):
        await Trails(db).reinforce(PATH[:2], NOW, confirmed=True)
    assert await weights(db) == [tuning.MAX_PHEROMONE]
