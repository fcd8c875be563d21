"""One question being answered, with everything that is counted against it."""

from dataclasses import dataclass
from datetime import datetime

from core.catalog.protocol import Catalog
from core.domain.assets import Asset, Conventions
from core.domain.conversation import Cost, Question
from core.domain.thread import ThreadContext
from core.health.signs import Patient
from core.llm.protocol import Model


@dataclass
class Turn:
    question: Question
    catalog: Catalog
    model: Model | None
    context: ThreadContext
    cost: Cost
    now: datetime  # the real time: for expiry, decay and records
    conventions: Conventions

    @property
    def data_now(self) -> datetime:
        """The time against which the catalogue's data is judged."""
        return self.catalog.as_of or self.now

    def patient(self, asset: Asset) -> Patient:
        return Patient(asset, self.data_now, self.conventions)

    async def expect_slow_work(self) -> None:
        if self.question.on_slow_work:
            await self.question.on_slow_work()
