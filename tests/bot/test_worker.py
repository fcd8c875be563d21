import asyncio

import pytest

from bot.worker import MAX_ATTEMPTS, Worker, step_aside
from core.store.database import StoreError
from core.store.jobs import LEASE, Jobs


class Handler:
    """Does what a job's kind says."""

    def __init__(self):
        self.ran, self.apologies = [], []
        self.changed, self.release = asyncio.Condition(), asyncio.Event()

    async def run(self, job):
        async with self.changed:
            self.ran.append(job.key)
            self.changed.notify_all()
        if job.kind == "slow":
            step_aside()
            await self.release.wait()
        elif job.kind != "quick":
            raise {"poison": ValueError, "away": ConnectionError}[job.kind]("private words")

    async def until_run(self, key):
        async with asyncio.timeout(20), self.changed:
            await self.changed.wait_for(lambda: key in self.ran)

    def is_passing(self, error):
        return isinstance(error, ConnectionError)

    async def apologise(self, job, is_final, error):
        self.apologies.append(is_final)


@pytest.fixture
async def rig(db, clock):
    jobs, handler = Jobs(db, clock), Handler()
    worker = Worker(jobs, handler)
    yield jobs, handler, worker
    await worker.drain(0)


async def test_a_poisonous_job_dies_and_its_lane_moves_on(rig):
    jobs, handler, worker = rig
    await jobs.add("bad", "poison", "", "lane")
    await jobs.add("good", "quick", "", "lane")
    await worker.start()
    await worker.idle()
    assert (handler.ran, handler.apologies) == (["bad", "good"], [True])
    assert [(job.state, job.error) for job in await jobs.unfinished()] == [("dead", "ValueError")]


async def test_a_job_that_never_ends_is_ended(rig, monkeypatch):
    monkeypatch.setattr("bot.worker._ATTEMPT_SECONDS", 0)
    jobs, handler, worker = rig
    await jobs.add("stuck", "slow", "", "lane")
    await worker.start()
    await worker.idle()
    assert (handler.apologies, (await jobs.depth())["dead"]) == ([True], 1)


async def test_retries_are_bounded(rig, clock):
    jobs, handler, worker = rig
    await jobs.add("job", "away", "", "lane")
    await worker.start()
    for _ in range(MAX_ATTEMPTS + 2):
        await worker.idle()
        clock.advance(hours=1)
    assert handler.apologies == [False] * (MAX_ATTEMPTS - 1) + [True]


async def test_a_job_that_keeps_killing_the_process_is_not_run_again(rig):
    jobs, handler, worker = rig
    await jobs.add("job", "quick", "", "lane")
    for _ in range(MAX_ATTEMPTS):
        await jobs.release()
        await jobs.claim("killed", 1)
    await worker.start()
    await worker.idle()
    assert (handler.ran, (await jobs.depth())["dead"]) == ([], 1)


async def test_slow_jobs_leave_room_keep_their_leases_and_are_handed_back(rig, clock):
    jobs, handler, worker = rig
    for n in range(100):
        await jobs.add(f"slow{n}", "slow", "", f"lane{n}")
    await worker.start()
    for key in ("first", "second"):
        await jobs.add(key, "quick", "", key)
        worker.wake()
        await handler.until_run(key)
        clock.advance(minutes=1)
    assert len(handler.ran) == 102
    await worker.drain(0)
    assert sum(job.kind == "slow" for job in await jobs.claim("next", 200)) == 100


async def test_a_replica_cut_off_from_the_database_lets_go_of_its_jobs(rig, clock, monkeypatch):
    """Another replica takes them over, and both would post."""

    async def away(*_, **__):
        raise StoreError("The database is away.")

    jobs, handler, worker = rig
    await jobs.add("slow", "slow", "", "lane")
    await worker.start()
    await handler.until_run("slow")
    monkeypatch.setattr(jobs.db, "is_shared", True)
    monkeypatch.setattr(jobs.db, "transaction", away)
    clock.advance(seconds=LEASE.total_seconds() - 1)
    async with asyncio.timeout(5):
        await worker.idle()
    assert not handler.release.is_set()


async def test_work_that_can_wait_delays_nobody_but_its_own_lane(rig):
    jobs, handler, worker = rig
    for number in range(50):
        await jobs.add(f"alert {number}", "slow", "", f"thread {number}", can_wait=True)
    await jobs.add("elsewhere", "quick", "", "other")
    await jobs.add("under an alert", "quick", "", "thread 40")
    await worker.start()
    await handler.until_run("alert 2")
    assert handler.ran == ["alert 40", "elsewhere", "alert 0", "alert 1", "alert 2"]
    handler.release.set()
    await worker.idle()
    assert len(handler.ran) == 52
