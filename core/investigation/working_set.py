"""The assets in a model's prompt. Idle ones shrink, then leave it, and can be recalled by name."""

from dataclasses import dataclass, field

from core.domain.phrases import shortened
from core.domain.urns import Urn
from core.investigation.zoom import TOKEN_BUDGET, Chunk, Resolution, plan
from core.llm.protocol import count_tokens

CAPACITY = 7
DECAY = 0.7  # of a chunk's activation at each step, so it fades on the second
FADING = 0.5
SET_DOWN_AFTER = 3  # steps untouched
_NAMED = 8  # of the chunks that were set down; the rest are only counted


@dataclass
class _Held:
    chunk: Chunk
    resolution: Resolution
    idle: int = 0

    @property
    def shown_at(self) -> Resolution:
        if DECAY**self.idle >= FADING:
            return self.resolution
        return Resolution(max(self.resolution - 1, Resolution.FOREST))


@dataclass
class WorkingSet:
    """Both dictionaries keep the most recently touched last."""

    _held: dict[Urn, _Held] = field(default_factory=dict)
    _set_down: dict[Urn, _Held] = field(default_factory=dict)

    @property
    def sizes(self) -> tuple[int, int]:
        """How many chunks are held, and how many are set down."""
        return len(self._held), len(self._set_down)

    def zoom(self, chunk: Chunk, resolution: Resolution) -> None:
        self._held.pop(chunk.urn, None)
        self._set_down.pop(chunk.urn, None)
        self._held[chunk.urn] = _Held(chunk, resolution)
        if len(self._held) > CAPACITY:
            self._put_down(next(iter(self._held)))

    def recall(self, name_or_urn: str) -> bool:
        """Restores a chunk at the resolution that it was last asked for."""
        wanted = name_or_urn.strip().casefold()
        for held in reversed([*self._set_down.values(), *self._held.values()]):
            if wanted in (held.chunk.urn.casefold(), held.chunk.name.casefold()):
                self.zoom(held.chunk, held.resolution)
                return True
        return False

    def step(self) -> None:
        for urn, held in list(self._held.items()):
            held.idle += 1
            if held.idle >= SET_DOWN_AFTER:
                self._put_down(urn)

    def render(self, budget: int = TOKEN_BUDGET) -> str:
        names = [shortened(held.chunk.name, 60) for held in reversed(self._set_down.values())]
        more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
        listed = ", ".join(names[:_NAMED]) + more
        footer = f"\n[set down, recall restores: {listed}]" if names else ""
        wanted = [(held.chunk, held.shown_at) for held in reversed(self._held.values())]
        return (plan(wanted, budget - count_tokens(footer)) + footer).strip()

    def _put_down(self, urn: Urn) -> None:
        self._set_down[urn] = self._held.pop(urn)
