"""Hands due reminders to their checks, and queues what those have to tell as jobs."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from bot.slack.delivery import Outcome
from bot.slack.posting import Poster
from bot.slack.requests import Kind, Place, Request, payload_of
from bot.wiring import Check
from core.assistant import Assistant
from core.catalog.load import in_background
from core.domain.conversation import Question
from core.domain.errors import MyceliumError
from core.domain.thread import ThreadContext
from core.store.codec import to_json
from core.store.database import Transaction
from core.store.jobs import Jobs
from core.store.reminders import Reminder, Reminders, Step

_BATCH = 200
_POLL_SECONDS = 5
_CHECK_SECONDS = 90  # under the time after which another replica takes the rows
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rounds:
    assistant: Assistant
    checks: Mapping[str, Check]  # by the kind of reminder
    poster: Poster
    jobs: Jobs
    on_job: Callable[[], None]
    _going: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def keep_going(self) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            await self.go()

    async def go(self) -> None:
        """Returns once nothing is due."""
        reminders = Reminders(self.jobs.db)
        async with self._going:
            try:
                while due := await reminders.take(self.jobs.clock(), _BATCH):
                    kinds = {reminder.kind for reminder in due}
                    await asyncio.gather(*(self._check(reminders, kind, due) for kind in kinds))
            except MyceliumError as error:
                log.warning("Reminders could not be read: %s", error)

    async def _check(self, reminders: Reminders, kind: str, due: list[Reminder]) -> None:
        owed: dict[int, list[tuple[Request, str]]] = {}

        def tell(tx: Transaction, step: Step) -> None:
            for number, (request, result) in enumerate(owed[step.reminder.id]):
                key = f"notice:{step.reminder.id}:{step.reminder.looks}:{number}"
                payload, lane = payload_of(request), request.place.key
                self.jobs.insert(tx, key, request.kind.value, payload, lane, result=result)

        try:
            async with asyncio.timeout(_CHECK_SECONDS):
                turn = self.assistant.begin(Question())
                with in_background():
                    steps = await self.checks[kind](turn, [r for r in due if r.kind == kind])
                for step in steps:
                    owed[step.reminder.id] = await self._rendered(step)
            await reminders.settle(steps, tell)
        except Exception:
            log.warning("A round failed, and will be made again", exc_info=True)
        self.on_job()

    async def _rendered(self, step: Step) -> list[tuple[Request, str]]:
        rendered = []
        for notice in step.notices:
            place = Place.of(notice.thread) or Place(step.reminder.audience)
            message = await self.poster.render(notice.body) if notice.body else None
            about = ThreadContext(ref.urn, ref.name) if (ref := notice.subject) else None
            outcome = Outcome(message, cards=notice.proposals, context=about)
            user = place.channel if place.is_person else ""  # who may have become a guest since
            rendered.append((Request(Kind.NOTICE, user, place), to_json(outcome)))
        return rendered
