"""Which of a site's structured properties hold an SLA, a quality score and a contact."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from core.domain.entities import (
    Entity,
    Property,
)
from core.domain.phrases import words_of


@dataclass(frozen=True, slots=True)
class Conventions:
    """Which structured properties mean what: found by their words, unless a site names them."""

    sla_property: str = ""
    quality_property: str = ""
    escalation_property: str = ""

    def sla(self, entity: Entity) -> Property | None:
        return _find(entity, self.sla_property, {"sla", "slo", "freshness"})

    def quality(self, entity: Entity) -> Property | None:
        return _find(entity, self.quality_property, {"quality", "dq"})

    def escalation(self, entity: Entity) -> Property | None:
        return _find(entity, self.escalation_property, {"escalation", "oncall", "pager"})


@lru_cache(maxsize=512)  # a site has few properties, and every asset has the same ones
def _terms(text: str) -> frozenset[str]:
    found = words_of(text)
    return frozenset([*found, *map("".join, pairwise(found))])  # "on call" too


def _find(entity: Entity, name: str, words: set[str]) -> Property | None:
    def matches(candidate: Property) -> int:
        if name:
            return candidate.name.casefold() == name.casefold()
        return len(words & _terms(f"{candidate.name.rpartition('.')[2]} {candidate.label}"))

    return max(filter(matches, entity.properties), key=matches, default=None)
