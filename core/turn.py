"""One question being answered, with everything that is counted against it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from core.catalog.protocol import Catalog
from core.domain.assets import Asset
from core.domain.audience import Audience
from core.domain.conventions import Conventions
from core.domain.conversation import Cost, Question
from core.domain.entities import Part
from core.domain.errors import Gone
from core.domain.thread import ThreadContext
from core.domain.urns import Urn
from core.health.signs import Patient
from core.llm.protocol import Model
from core.matching.meanings import Meanings


@dataclass
class Turn:
    question: Question
    catalog: Catalog
    model: Model | None
    context: ThreadContext
    cost: Cost
    now: datetime  # the real time: for expiry, decay and records
    conventions: Conventions
    meanings: Meanings = field(default_factory=Meanings)
    seen: dict[Urn, tuple[Asset, frozenset[Part]]] = field(default_factory=dict)
    is_model_narrow: bool = False  # so it is sent no SQL
    is_guess: bool = False  # routing is unsure what was asked, or of what
    is_doubted: bool = False  # the model will say whether a report is what was asked for

    @property
    def data_now(self) -> datetime:
        """The time against which the catalogue's data is judged."""
        return self.catalog.as_of or self.now

    @property
    def audience(self) -> Audience:
        return self.question.audience

    def keep(self, asset: Asset, parts: Collection[Part] = ()) -> Urn:
        """What routing has read need not be read again."""
        if any(twin.is_deferred for twin in asset.twins):
            parts = set(parts) - {Part.SIGNALS}
        if asset.urn not in self.seen or not self.seen[asset.urn][1] > frozenset(parts):
            self.seen[asset.urn] = asset, frozenset(parts)
        return asset.urn

    async def assets(
        self, urns: Sequence[Urn], parts: Collection[Part] = (), budget: int | None = None
    ) -> list[Asset]:
        """In one request, or none. Raises `Gone`. What a `budget` leaves out is `unread`."""
        short = [u for u in urns if u not in self.seen or not self.seen[u][1] >= frozenset(parts)]
        for urn, entity in (await self.catalog.get(short, parts, budget)).items():
            if not entity.exists:
                raise Gone(f"{entity.name} is no longer in DataHub.")
            deferred = {Part.SIGNALS} if entity.is_deferred else set()
            self.seen[urn] = Asset.of(entity), frozenset(parts) - deferred
        return [self.seen[urn][0] for urn in urns]

    async def asset(self, urn: Urn, *parts: Part) -> Asset:
        return (await self.assets([urn], parts))[0]

    def patient(self, asset: Asset) -> Patient:
        return Patient(asset, self.data_now, self.conventions)

    async def show_progress(self, doing: str) -> None:
        if self.question.on_progress:
            await self.question.on_progress(doing)

    async def expect_slow_work(self) -> None:
        if self.question.on_slow_work:
            await self.question.on_slow_work()
