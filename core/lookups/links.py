"""The ways in which two tables can be joined, each with its evidence."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cache

from core.domain.assets import Asset
from core.domain.layout import Line, link
from core.domain.phrases import quoted
from core.lookups.keys import identifies, key_stem, keys_of
from core.lookups.logic import Logic
from core.sql.joins import Join, Trail, joins_in, trail_of
from core.sql.project import Cell, Model

Pairs = tuple[tuple[str, str], ...]


class Basis(IntEnum):
    DECLARED = 0
    JOINED = 1
    JOINED_UPSTREAM = 2
    SAME_ORIGIN = 3
    KEY_NAME = 4  # from here on, a guess
    SHARED_NAME = 5


@dataclass(frozen=True)
class Link:
    left: Asset
    right: Asset
    pairs: Pairs  # the left's column, and the right's
    basis: Basis
    evidence: Line


class Links:
    def __init__(self, logic: Logic) -> None:
        self._logic = logic
        self.keys, self._trails = cache(self._find_keys), cache(self._find_trails)
        project = logic.project
        self.joins: list[tuple[Join, Line]] = [
            (join, (logic.name(model), " joins"))
            for model in project.models.values()
            for join in joins_in(project, model)
        ]
        for asset in logic.assets.values():
            for query in asset.merged(lambda twin: twin.queries):
                saved = Model("", (), logic.model(asset).platform, query.sql)
                saved.parents = frozenset([asset.urn])
                who = f"the saved query {quoted(query.name)}" if query.name else "a saved query"
                self.joins += [(join, (f"{who} joins",)) for join in joins_in(project, saved)]

    def between(self, left: Asset, right: Asset) -> list[Link]:
        """The best founded first, and of those, one that repeats no row."""
        found = [Link(left, right, *each) for each in self._one_way(left, right)]
        for pairs, basis, evidence in self._one_way(right, left):
            found.append(Link(left, right, tuple((b, a) for a, b in pairs), basis, evidence))
        if shared := self._shared_names(left, right):
            found.append(Link(left, right, shared, Basis.SHARED_NAME, ("both have these columns",)))
        return sorted(found, key=lambda each: (each.basis, -sum(self.uniqueness(each))))

    def uniqueness(self, found: Link) -> tuple[bool, bool]:
        """Whether each side has at most one row for a value of the join's columns."""
        left, right = (set(side) for side in zip(*found.pairs, strict=True))
        return self._is_unique(found.left.urn, left), self._is_unique(found.right.urn, right)

    def _is_unique(self, urn: str, columns: set[str]) -> bool:
        return any(columns.issuperset(key) for key in self.keys(urn))

    def _find_keys(self, urn: str) -> list[tuple[str, ...]]:
        found = keys_of(self._logic, self._logic.assets[urn])
        return [*dict.fromkeys(each for k in found for each in (k.columns, k.parts) if each)]

    def _find_trails(self, urn: str) -> dict[str, Trail]:
        project = self._logic.project
        place = project.models[urn].place
        return {c: trail_of(project, Cell(place, c)) for c in project.columns(place).known}

    def _one_way(self, child: Asset, parent: Asset) -> Iterator[tuple[Pairs, Basis, Line]]:
        for check in child.checks:
            if check.references and check.columns and not check.is_mirror:
                table, column = check.references
                if table.casefold() in names_of(parent):
                    pair = check.columns[0].casefold(), column.casefold()
                    yield (pair,), Basis.DECLARED, ("a relationship test on ", link(child))
        for key in child.merged(lambda twin: twin.foreign_keys):
            if key.parent in parent.urns and key.columns and key.parent_columns:
                both = zip(key.columns, key.parent_columns, strict=False)
                pairs = tuple((own.casefold(), theirs.casefold()) for own, theirs in both)
                yield pairs, Basis.DECLARED, ("a foreign key declared on ", link(child))
        yield from self._joined(child, parent)
        yield from self._by_key(child, parent)

    def _joined(self, one: Asset, other: Asset) -> Iterator[tuple[Pairs, Basis, Line]]:
        models = self._logic.model(one), self._logic.model(other)
        for join, who in self.joins:
            pairs = tuple((self._column(one, a), self._column(other, b)) for a, b in join.pairs)
            if not all(a and b for a, b in pairs):
                continue
            if all(models[0] in a and models[1] in b for a, b in join.pairs):
                yield pairs, Basis.JOINED, (*who, " them so")
            elif any(self.uniqueness(Link(one, other, pairs, Basis.JOINED_UPSTREAM, ()))):
                yield pairs, Basis.JOINED_UPSTREAM, (*who, " the columns that these come from")

    def _column(self, asset: Asset, trail: Trail) -> str:
        """Its column that holds the same values as a trail does."""
        if own := trail.get(self._logic.model(asset)):
            return own
        same = [c for c, each in self._trails(asset.urn).items() if each.items() & trail.items()]
        return min(same, key=lambda name: name not in trail.values(), default="")

    def _by_key(self, child: Asset, parent: Asset) -> Iterator[tuple[Pairs, Basis, Line]]:
        own, theirs = self._trails(child.urn), self._trails(parent.urn)
        likely = [(name,) for name in theirs if identifies(name, parent)]
        for key in self.keys(parent.urn) or likely:
            traced = [self._column(child, theirs.get(name, {})) for name in key]
            named = [_namesake(name, parent, [*own]) for name in key]
            found = [a or b for a, b in zip(traced, named, strict=True)]
            pairs = tuple(zip(found, key, strict=True))
            if all(found) and any(traced):
                why = ("they hold the key of ", link(parent), ", from the same source column")
                yield pairs, Basis.SAME_ORIGIN, why
            elif all(found):
                yield pairs, Basis.KEY_NAME, ("the names match the key of ", link(parent))

    def _shared_names(self, left: Asset, right: Asset) -> Pairs:
        shared = (name for name in self._trails(left.urn) if name in self._trails(right.urn))
        return tuple((name, name) for name in shared if key_stem(name))[:3]


def names_of(asset: Asset) -> set[str]:
    return {name.casefold() for name in (asset.name, asset.dbt.name if asset.dbt else "") if name}


def _namesake(key: str, parent: Asset, columns: list[str]) -> str:
    """Every table has an `id`, so another refers to it by the table's name."""
    if key == "id":
        return next((c for c in columns if c != "id" and identifies(c, parent)), "")
    prefixed = (c for c in columns if key_stem(key) and c.endswith(f"_{key}"))
    return key if key in columns else next(prefixed, "")
