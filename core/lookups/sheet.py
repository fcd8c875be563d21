"""One lookup's answer while it is being written, and the pieces that every lookup uses."""

import re
from collections.abc import Awaitable, Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from core.catalog.flow import Flow
from core.domain.assets import Asset, distinct_assets
from core.domain.conversation import Route
from core.domain.entities import Hits, Part, Query
from core.domain.layout import (
    Block,
    Bullets,
    Button,
    Line,
    Span,
    first_of,
    link,
    note,
    paragraph,
)
from core.domain.phrases import shortened
from core.domain.requests import Lookup
from core.domain.urns import Urn, env_of
from core.turn import Turn

SHOWN = 10
SHOWN_ON_REQUEST = 60
SEARCHED = 100  # hits that are fetched, to be ranked here


@dataclass(frozen=True)
class Recipe:
    """A lookup. Its wordings stand under `[intent]` in each language's corpus."""

    intent: str
    label: str  # on a button
    about_asset: "Writer"
    parts: tuple[Part, ...] = ()  # what the asset is read with
    about_column: "Writer | None" = None  # it gets the schema too
    about_topic: "Writer | None" = None
    meaning: str = ""  # given, a model may choose it for an unclear question
    reads_topic: bool = False  # beside an asset; otherwise what is nearest to it is quoted


Writer = Callable[["Sheet"], Awaitable[None]]


@dataclass
class Sheet:
    turn: Turn
    lookup: Lookup
    company: int = 1  # how many lookups share the answer
    flows: dict[Hashable, Flow] = field(default_factory=dict)  # what any of them has walked
    blocks: list[Block] = field(default_factory=list)
    buttons: list[Button] = field(default_factory=list)
    subjects: list[Urn] = field(default_factory=list)
    route: Route = Route.LOOKUP
    is_cut: bool = False  # so "Show more" has something to show
    is_guess: bool = False  # it says that it may not be what was asked for
    is_partial: bool = False  # its lineage is incomplete, so every count is a floor
    depends_on_time: bool = False
    found_column: str = ""  # what "that column" means next, where the question named none

    @property
    def asset(self) -> Asset:
        return self.seen(self.lookup.asset)

    @property
    def column(self) -> str:
        return self.lookup.column

    @property
    def words(self) -> frozenset[str]:
        return self.lookup.words

    def seen(self, urn: Urn) -> Asset:
        return self.turn.seen[urn][0]

    @property
    def at_least(self) -> str:
        return "at least " * self.is_partial

    def asks(self, aspect: str) -> bool:
        return aspect in self.lookup.aspects

    def say(self, *spans: Span) -> None:
        self.blocks.append(paragraph(*spans))

    def note(self, *spans: Span) -> None:
        self.blocks.append(note(*spans))

    def not_found(self, *spans: Span) -> None:
        self.route = Route.NOT_FOUND
        self.say(*spans)

    def listing(self, title: str, items: Sequence[Line], total: int = 0, room: int = SHOWN) -> None:
        shown = self._first(items, room)
        if shown:
            total = max(total, len(items))
            self.blocks.append(Bullets(tuple(shown), title, total, is_floor=self.is_partial))

    def inline(self, items: Sequence[Span | Line], room: int = 6) -> Line:
        """A list inside a sentence."""
        shown = self._first([i if isinstance(i, tuple) else (i,) for i in items], room)
        return first_of(shown, len(shown), len(items))

    def excerpt(self, text: str, room: int) -> str:
        self.is_cut |= len(text) > room
        if self.lookup.is_paged:
            return text
        return shortened(text, 8000 if self.lookup.expanded else room)

    def offer(self, label: str, intent: str, expanded: bool = False) -> None:
        changes = {
            "intent": intent,
            "topic": ""
            if self.lookup.asset and not expanded
            else shortened(self.lookup.topic, 200),
            "expanded": expanded,
        }
        self.buttons.append(self.lookup.model_copy(update=changes).button(label))

    async def search(self, query: Query, parts: Collection[Part] = ()) -> Hits:
        return (await self.turn.catalog.search([query], parts))[0]

    def _first(self, items: Sequence[Line], room: int) -> Sequence[Line]:
        if self.lookup.expanded:
            room = max(SHOWN_ON_REQUEST, room * 5)
        self.is_cut |= len(items) > room
        return items[:room]


def words_in(text: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return set(re.findall(r"[^\W_]+", spaced.casefold()))


def named(asset: Asset) -> Line:
    """With what it is, so that copies can be told apart."""
    env = env_of(asset.urn)
    return link(asset), f" ({asset.sort}{'' if env in ('', 'PROD') else f', {env}'})"


def with_owners(asset: Asset) -> Line:
    names = [owner.name for owner in asset.owners]
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return *named(asset), f" · {', '.join(names[:3])}{more}" if names else " · no owner recorded"


def by_use(assets: Iterable[Asset]) -> list[Asset]:
    return sorted(assets, key=lambda a: (-a.popularity, a.name.casefold(), a.urn))


def in_order(assets: Iterable[Asset]) -> str:
    """Ends the sentence before a list that is `by_use`."""
    return ", the most used first:" if any(asset.popularity for asset in assets) else ":"


def assets_in(hits: Hits) -> tuple[list[Asset], int]:
    """With their total, which counts twins once as far as they were fetched."""
    assets = distinct_assets(hits.entities)
    return assets, hits.total - len(hits.entities) + len(assets)
