"""The names by which a model and its tools speak of assets. A URN would cost thirty tokens."""

import re
from dataclasses import dataclass, field

from core.domain.assets import MODELLING_PLATFORMS, distinct_assets
from core.domain.conversation import Answer
from core.domain.entities import Query, Ref
from core.domain.layout import EntityLink
from core.domain.urns import Kind, Urn, id_of, kind_of, platform_of
from core.routing.finder import find_subject
from core.routing.mentions import OTHER_KINDS
from core.routing.reading import Subject
from core.turn import Turn


@dataclass
class Names:
    """Namesakes are numbered as they appear: `orders`, `orders#2`."""

    _held: dict[str, list[Ref]] = field(default_factory=dict)

    def label(self, link: EntityLink | Ref) -> str:
        name = " ".join((link.text if isinstance(link, EntityLink) else link.name).split())
        held = self._held.setdefault(name.casefold(), [])
        number = next((n for n, ref in enumerate(held, 1) if _is_same(ref.urn, link.urn)), 0)
        if not number:
            held.append(Ref(link.urn, name))
        return f"{name}#{number}" if (number := number or len(held)) > 1 else name

    def get(self, label: str) -> Ref | None:
        name, number = label.strip(" `"), 1
        if numbered := re.fullmatch(r"(.*)#(\d{1,4})", name):
            name, number = numbered[1], int(numbered[2])
        return next(iter(self._held.get(name.casefold(), [])[number - 1 : number]), None)

    async def resolve(self, turn: Turn, name: str, is_filter: bool = False) -> Subject | Answer:
        """An answer where it is unknown or ambiguous. A filter is a label, a domain or an owner."""
        known = self.get(name)
        if known and (not is_filter or kind_of(known.urn) in OTHER_KINDS):
            return Subject(await turn.asset(known.urn))
        if is_filter:
            [hits] = await turn.catalog.search([Query(OTHER_KINDS, names=(name,))])
            if found := distinct_assets(hits.entities):
                return Subject(min(found, key=lambda a: (a.kind is Kind.DATA_PRODUCT, a.urn)))
        return await find_subject(turn, name[:500])


def _is_same(one: Urn, other: Urn) -> bool:
    """A dbt model and its table are one."""
    is_modelled = len({platform_of(urn) in MODELLING_PLATFORMS for urn in (one, other)}) == 2
    paths = {tuple(id_of(urn).casefold().split(".")[-3:]) for urn in (one, other)}
    return one == other or (is_modelled and len(paths) == 1)
