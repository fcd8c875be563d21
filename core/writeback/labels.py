"""Changes to the owners, tags, glossary terms and domain of an asset, or to a column's labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core.domain.assets import Asset
from core.domain.digests import derived_id
from core.domain.entities import Entity, Part, Ref
from core.domain.phrases import listed, shortened
from core.domain.requests import ProposeLabels
from core.domain.urns import Kind, Urn, id_of, kind_of, ownership_type
from core.domain.writes import SetDomain, SetOwner, SetTag, SetTerm, Write
from core.turn import Turn
from core.writeback.planned_writes import Step, plan
from core.writeback.proposal import Change, Refusal
from core.writeback.targets import (
    DATA_ASSETS,
    check_read,
    no_column,
    owner_names,
    read_asset,
    with_twins,
)

SORTS = {
    Kind.USER: "owner",
    Kind.GROUP: "owner",
    Kind.TAG: "tag",
    Kind.TERM: "term",
    Kind.DOMAIN: "domain",
}
NOUNS = {"owner": "owner", "tag": "tag", "term": "glossary term", "domain": "domain"}
_TITLES = {  # to add, and to remove
    "owner": ("add {names} as {an_owner} of {place}", "remove {names} as {an_owner} of {place}"),
    "tag": ("add the {noun} {names} to {place}", "remove the {noun} {names} from {place}"),
    "term": ("add the {noun} {names} to {place}", "remove the {noun} {names} from {place}"),
    "domain": ("assign {place} to the domain {names}", "remove {place} from the domain {names}"),
}
_MOST_SHOWN = 20


def held_by(asset: Asset, column: str = "") -> list[Entity]:
    """Its owners, tags, terms and domain, with no more than their names and emails."""
    if column:
        found = asset.column(column)
        return [Entity(r.urn, r.name) for r in found.labels] if found else []
    domains = [twin.domain for twin in asset.displayed_first if twin.domain][:1]
    owners = [Entity(owner.urn, owner.name, email=owner.email) for owner in asset.owners]
    return [*owners, *(Entity(ref.urn, ref.name) for ref in (*asset.labels, *domains))]


async def relabel(turn: Turn, request: ProposeLabels) -> Change:
    asset = await read_asset(turn, request.asset, Part.SCHEMA)
    place, adding, removing = _Place.of(asset, request), request.added, request.removed
    if not (urns := [*adding, *removing]) or any(kind_of(urn) not in SORTS for urn in urns):
        raise Refusal("Say which owner, tag, glossary term or domain is to be added or removed.")
    held, known = held_by(asset, request.column), await turn.catalog.get(urns)
    if request.takes_over:  # a person from the people, and a team from the teams
        kinds, kept = set(map(kind_of, adding)) & {Kind.USER, Kind.GROUP}, _folded(adding)
        removing += [e.urn for e in held if e.kind in kinds and e.urn.casefold() not in kept]
    names = {e.urn: e.name for e in (*known.values(), *held)}
    added = [Ref(urn, names[urn]) for urn in adding]
    removed = [Ref(urn, names[urn]) for urn in removing if urn not in adding]
    place.check([*added, *removed])
    for ref in added:
        is_gone = not known[ref.urn].is_live
        if is_gone and kind_of(ref.urn) is not Kind.TAG:
            raise Refusal(f"{ref.name} is not in DataHub, so I cannot add it.")
    if any(kind_of(ref.urn) is Kind.DOMAIN for ref in added):
        removed = [ref for ref in removed if kind_of(ref.urn) is not Kind.DOMAIN]
    # Adding comes first, so that a failure halfway leaves no asset without an owner.
    steps = {ref: list(place.adding(ref)) for ref in added}
    steps |= {ref: list(place.removing(ref)) for ref in removed}
    if not any(steps.values()):
        how = "has {} already" if added else "does not have {}"
        raise Refusal(f"{place.name} {how.format(_the((added or removed)[0]))}.")
    added, removed = ([ref for ref in refs if steps[ref]] for refs in (added, removed))
    sorts = [_sort(ref) for ref in (*added, *removed)]
    keys = (_sort(r) if _sort(r) in ("owner", "domain") else r.urn for r in (*added, *removed))
    return Change(
        _title(place.name, added, removed),
        tuple(step for each in steps.values() for step in each),
        derived_id("labels", asset.urn, request.column.casefold(), *sorted(set(keys))),
        asset.ref,
        owner_names(asset),
        " ".join(_remarks(place, added, removed, known)),
        facts=tuple(f for sort in dict.fromkeys(sorts) for f in _facts(sort, held, added, removed)),
        request=request.action,
    )


@dataclass(frozen=True)
class _Place:
    """An asset or one of its columns."""

    asset: Asset
    column: str
    role: Urn  # for a new owner; empty where none was named

    @classmethod
    def of(cls, asset: Asset, request: ProposeLabels) -> "_Place":
        check_read(asset, Part.SCHEMA if request.column else Part.CARD)
        found = asset.column(request.column)
        if request.column and not found:
            raise no_column(asset, request.column)
        return cls(
            asset, found.name if found else "", request.role and ownership_type(request.role)
        )

    @property
    def name(self) -> str:
        return ".".join(filter(None, [self.asset.name, self.column]))

    def check(self, refs: Sequence[Ref]) -> None:
        sorts, asset = [_sort(ref) for ref in refs], self.asset
        may_be_owned = asset.kind in (Kind.TERM, Kind.DOMAIN) and set(sorts) == {"owner"}
        if asset.kind not in DATA_ASSETS and not may_be_owned:
            raise Refusal(f"I cannot change that on a {asset.sort}. Name a table or a dashboard.")
        if self.column and {"owner", "domain"}.intersection(sorts):
            raise Refusal(f"A column has no owner or domain of its own. Name {asset.name} itself.")
        if "domain" in sorts and any(twin.other_domains for twin in asset.twins):
            raise Refusal(f"{asset.name} is in several domains. Change those in DataHub.")

    def adding(self, ref: Ref) -> Iterator[Step]:
        """On the twin that DataHub displays first, but both twins go into one domain."""
        is_held = ref.urn.casefold() in _folded([e.urn for e in held_by(self.asset, self.column)])
        twins = [(twin, path) for twin, path in self._twins() if self._holds(twin, ref)]
        if _sort(ref) == "domain":
            yield from self._steps(ref, True, self._twins())
        elif not is_held or (_sort(ref) == "owner" and self.role):
            yield from self._steps(ref, True, (twins or self._twins())[:1])

    def removing(self, ref: Ref) -> Iterator[Step]:
        twins = [(twin, path) for twin, path in self._twins() if self._holds(twin, ref)]
        for twin, path in twins:
            if any(c.path == path and ref.urn in c.ingested_labels for c in twin.columns):
                raise Refusal(
                    f"{self.name} gets {_the(ref)} from "
                    f"{twin.platform}, and DataHub cannot take it off. Remove it there."
                )
        return self._steps(ref, False, twins)

    def _twins(self) -> list[tuple[Entity, str]]:
        """Each with its own path to the column."""
        twins, name = self.asset.displayed_first, self.column.casefold()
        if not name:
            return [(twin, "") for twin in twins]
        return [(twin, c.path) for twin in twins for c in twin.columns if c.name.casefold() == name]

    def _holds(self, twin: Entity, ref: Ref) -> bool:
        return ref.urn.casefold() in _folded([e.urn for e in held_by(Asset((twin,)), self.column)])

    def _steps(self, ref: Ref, present: bool, twins: list[tuple[Entity, str]]) -> Iterator[Step]:
        for twin, path in twins:
            for write in self._writes(twin, path, ref, present):
                step = plan(write, with_twins(twin, self.asset), self.asset.name, ref.name)
                if step.before != step.after:
                    yield step

    def _writes(self, twin: Entity, path: str, ref: Ref, present: bool) -> list[Write]:
        match _sort(ref):
            case "tag":
                return [SetTag(twin.urn, ref.urn, present, path)]
            case "term":
                return [SetTerm(twin.urn, ref.urn, present, path)]
            case "domain":
                return [SetDomain(twin.urn, ref.urn if present else "")]
        if not present:  # recipes and logins spell one person differently
            same = (o.urn for o in twin.owners if o.urn.casefold() == ref.urn.casefold())
            return [SetOwner(twin.urn, urn, ()) for urn in dict.fromkeys(same)]
        roles = {owner.role_urn for owner in twin.owners if owner.urn == ref.urn}
        roles.add(self.role or ownership_type("technical_owner"))
        return [SetOwner(twin.urn, ref.urn, tuple(sorted(roles)))]


def _sort(ref: Ref | Entity) -> str:
    return SORTS.get(kind_of(ref.urn), "")


def _the(ref: Ref) -> str:
    return f"the {NOUNS[_sort(ref)]} {ref.name}"


def _folded(urns: Sequence[Urn]) -> set[str]:
    return {urn.casefold() for urn in urns}


def _title(place: str, added: Sequence[Ref], removed: Sequence[Ref]) -> str:
    parts = []
    for direction, refs in enumerate((added, removed)):
        for sort in dict.fromkeys(map(_sort, refs)):
            names = [shortened(ref.name, 60) for ref in refs if _sort(ref) == sort]
            many = len(names) > 1
            words = {"noun": NOUNS[sort] + "s" * many, "an_owner": "owners" if many else "an owner"}
            parts.append(_TITLES[sort][direction].format(names=listed(names), place=place, **words))
    title = ", and ".join(parts)
    return title[0].upper() + title[1:]


def _facts(
    sort: str, held: Sequence[Entity], added: Sequence[Ref], removed: Sequence[Ref]
) -> list[tuple[str, str]]:
    before = {e.urn.casefold(): e.name for e in held if _sort(e) == sort}
    gone = set(before) if sort == "domain" else _folded([ref.urn for ref in removed])
    after = {urn: name for urn, name in before.items() if urn not in gone}
    after |= {ref.urn.casefold(): ref.name for ref in added if _sort(ref) == sort}
    title = NOUNS[sort].capitalize() + "s" * (sort != "domain")
    return [
        (f"{title} {when}", listed([*names.values()], _MOST_SHOWN) or "none")
        for when, names in (("now", before), ("after", after))
    ]


def _remarks(
    place: _Place, added: Sequence[Ref], removed: Sequence[Ref], known: dict[Urn, Entity]
) -> Iterator[str]:
    for ref in added:
        entity = known[ref.urn]
        if _sort(ref) == "owner":
            role = id_of(place.role or ownership_type("technical_owner")).removeprefix("__system__")
            who = f"{ref.name} ({entity.email})" if entity.email else ref.name
            yield f"{who} becomes a {role.replace('_', ' ')}, and can then approve changes to it."
        elif not entity.exists:
            yield f"DataHub has no tag {ref.name} yet, so this creates it."
    for ref in removed:
        if ref.urn in known and not known[ref.urn].exists and _sort(ref) != "tag":
            yield f"DataHub has no page for {ref.name}, so it would refuse to undo this."
