"""Takes jobs from the store and runs them, with leases, retries and a dead-letter state."""

import asyncio
import logging
import uuid
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from datetime import timedelta
from typing import Protocol

from bot.logs import job_id
from core.domain.errors import MyceliumError
from core.store.database import StoreError
from core.store.jobs import LEASE, Job, Jobs

MAX_ATTEMPTS = 10  # with pauses that double from 2 s, about a quarter of an hour
_ATTEMPT_SECONDS: float = 3600  # behind every shorter deadline, so that no lane is stuck for good
_SEATS = 32  # jobs doing quick work
_CAN_WAIT_IN_HAND = 3  # seated or not, which leaves the processor and DataHub to people
_MAX_IN_HAND = 1000  # those that have stepped aside included
_POLL_SECONDS = 1  # for retries that fall due, and jobs that other processes add

_leave_seat: ContextVar[Callable[[], None]] = ContextVar("leave_seat", default=lambda: None)
log = logging.getLogger(__name__)


def step_aside() -> None:
    """The current job is about to wait or be slow, so another may start in its place."""
    _leave_seat.get()()


class Handler(Protocol):
    async def run(self, job: Job) -> None:
        """Safe to repeat. An error is tried again where `is_passing` says so."""

    def is_passing(self, error: Exception) -> bool: ...

    async def apologise(self, job: Job, is_final: bool, error: Exception | None) -> None:
        """Tells whoever is waiting that the job failed."""


class Worker:
    def __init__(self, jobs: Jobs, handler: Handler) -> None:
        self._jobs, self._handler = jobs, handler
        self._name = uuid.uuid4().hex
        self._in_hand: dict[int, asyncio.Task[None]] = {}
        self._seated: set[int] = set()
        self._can_wait: set[int] = set()
        self._woken = asyncio.Event()
        self._idlers: list[asyncio.Future[None]] = []
        self._renewed_at = jobs.clock()
        self._is_draining = False
        self._loop: asyncio.Task[None] | None = None

    async def start(self) -> None:
        if not self._jobs.db.is_shared:
            await self._jobs.release()
        self._loop = asyncio.create_task(self._work())

    def wake(self) -> None:
        self._woken.set()

    async def idle(self) -> None:
        """Returns once nothing is running here and nothing is due."""
        self._idlers.append(future := asyncio.get_running_loop().create_future())
        self.wake()
        await future

    async def drain(self, seconds: float) -> None:
        """Finishes the jobs in hand, or else hands them back."""
        if not self._loop:
            return
        self._is_draining = True
        with suppress(TimeoutError):
            await asyncio.wait_for(self.idle(), seconds)
        tasks = [self._loop, *self._in_hand.values()]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        with suppress(StoreError, TimeoutError):
            await asyncio.wait_for(self._jobs.release(self._name), 2)

    async def _work(self) -> None:
        while True:
            self._woken.clear()
            try:
                await self._renew()
                await self._claim()
            except Exception:
                log.exception("Jobs could not be claimed")
            if not self._in_hand and not self._woken.is_set():
                for idler in self._idlers:
                    if not idler.done():
                        idler.set_result(None)
                self._idlers.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await self._woken.wait()

    async def _renew(self) -> None:
        now = self._jobs.clock()
        if abs(now - self._renewed_at) < LEASE / 5:
            return
        held = dict(self._in_hand)
        try:
            kept = await self._jobs.renew(self._name, held) if held else set()
        except StoreError:
            # Other replicas may still reach the database, and will take over what is not renewed.
            if not self._jobs.db.is_shared or self._jobs.clock() - self._renewed_at < LEASE * 2 / 3:
                raise
            kept = set()
        for lost in held.keys() - kept:
            held[lost].cancel()
        self._renewed_at = now

    async def _claim(self) -> None:
        room = min(_SEATS - len(self._seated), _MAX_IN_HAND - len(self._in_hand))
        if room <= 0 or self._is_draining:
            return
        has_urgent, has_patient = await self._jobs.any_due()
        jobs = await self._jobs.claim(self._name, room) if has_urgent else []
        spare = min(room - len(jobs), _CAN_WAIT_IN_HAND - len(self._can_wait))
        if spare > 0 and has_patient:
            jobs += await self._jobs.claim(self._name, spare, can_wait=True)
        for job in jobs:
            if earlier := self._in_hand.get(job.id):  # its lease ran out while it was here
                earlier.cancel()
                await asyncio.wait([earlier])
            self._seated.add(job.id)
            if job.can_wait:
                self._can_wait.add(job.id)
            self._in_hand[job.id] = asyncio.create_task(self._carry(job))

    async def _carry(self, job: Job) -> None:
        def leave_seat() -> None:
            self._seated.discard(job.id)
            self.wake()

        job_id.set(job.id)
        _leave_seat.set(leave_seat)
        try:
            await self._attempt(job)
        except StoreError:
            log.exception("The job's state was not stored; it runs again when its lease ends")
        finally:
            del self._in_hand[job.id]
            self._can_wait.discard(job.id)
            leave_seat()

    async def _attempt(self, job: Job) -> None:
        if job.attempts > MAX_ATTEMPTS:
            await self._apologise(job, is_final=True)
            await self._jobs.bury(job, "The process stopped every time that it ran this job.")
            return
        try:
            async with asyncio.timeout(_ATTEMPT_SECONDS):
                await self._handler.run(job)
        except Exception as error:
            # Only our own errors are known to be free of message text.
            reason = str(error) if isinstance(error, MyceliumError) else type(error).__name__
            is_final = job.attempts == MAX_ATTEMPTS or not self._handler.is_passing(error)
            facts = {"kind": job.kind, "attempt": job.attempts, "dead": is_final}
            level = logging.ERROR if is_final else logging.WARNING
            log.log(level, "The job failed", exc_info=True, extra=facts)
            await self._apologise(job, is_final, error)
            if is_final:
                await self._jobs.bury(job, reason)
            else:
                await self._jobs.postpone(job, timedelta(seconds=2**job.attempts), reason)
        else:
            await self._jobs.finish(job)

    async def _apologise(self, job: Job, is_final: bool, error: Exception | None = None) -> None:
        try:
            await self._handler.apologise(job, is_final, error)
        except Exception:
            log.warning("The failure could not be reported in Slack", exc_info=True)
