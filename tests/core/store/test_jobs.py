import asyncio
from datetime import timedelta

import pytest

from core.store.database import StoreError
from core.store.jobs import Jobs
from core.store.retention import prune


@pytest.fixture
def jobs(any_db, clock):
    return Jobs(any_db, clock)


async def add(jobs, *keys):
    """A key's first letter is its lane."""
    return [await jobs.add(key, "test", "{}", lane=key[0]) for key in keys]


async def claimed(jobs, worker="w"):
    return [job.key for job in await jobs.claim(worker, 10)]


async def test_a_lane_runs_in_order_and_holds_up_no_other(jobs, clock):
    assert await add(jobs, "a1", "a2", "b1", "a1") == [True, True, True, False]
    first, other = await jobs.claim("w", 10)
    assert (first.key, other.key) == ("a1", "b1")
    await jobs.finish(other)
    await jobs.postpone(first, timedelta(seconds=4), "away")
    assert await claimed(jobs) == []
    clock.advance(seconds=4)
    [again] = await jobs.claim("w", 10)
    assert (again.key, again.attempts) == ("a1", 2)
    await jobs.bury(again, "poison")
    [second] = await jobs.claim("w", 10)
    assert await jobs.revive(again.id)
    assert await claimed(jobs) == []  # a revived job waits for the one that overtook it
    await jobs.finish(second)
    assert await claimed(jobs) == ["a1"]


async def test_a_lapsed_lease_is_taken_over_and_its_holder_fenced_off(jobs, clock):
    await add(jobs, "a", "b")
    kept, lapsed = await jobs.claim("one", 10)
    clock.advance(seconds=10)
    await jobs.renew("one", [kept.id])
    clock.advance(seconds=10)
    assert await claimed(jobs, "two") == ["b"]
    assert await jobs.renew("one", [kept.id, lapsed.id]) == {kept.id}
    with pytest.raises(StoreError, match="taken this job over"):
        await jobs.save_result(lapsed, "late")
    await jobs.finish(lapsed)
    assert (await jobs.depth())["running"] == 2
    await jobs.release("one")
    assert await claimed(jobs, "three") == ["a"]


async def test_workers_that_claim_together_never_share_a_job(jobs):
    await add(jobs, *"abcdefghijklmnopqrst")
    batches = await asyncio.gather(*(jobs.claim(f"w{n}", 4) for n in range(6)))
    assert sorted(job.key for batch in batches for job in batch) == list("abcdefghijklmnopqrst")


async def test_pruning_spares_recent_and_unfinished_jobs(jobs, clock):
    await add(jobs, "a", "b", "c")
    done, dead, _ = await jobs.claim("w", 10)
    await jobs.finish(done)
    await jobs.bury(dead, "poison")
    for days, left in ((6, "abc"), (2, "bc"), (30, "c")):
        clock.advance(days=days)
        await prune(jobs.db, clock())
        assert "".join([key for key in "abc" if await jobs.find(key)]) == left
