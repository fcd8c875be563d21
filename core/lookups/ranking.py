"""Finds the assets and columns that some words describe. The catalogue recalls, and this ranks."""

import asyncio
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log

from core.domain.assets import Asset, distinct_assets
from core.domain.entities import Column, Part, Query
from core.domain.phrases import words_of
from core.domain.urns import Kind, Urn
from core.lookups.standing import Layer, layer_named, layer_of, merit, plain_words
from core.matching.meanings import Meanings
from core.matching.terms import Fit, Terms, stem
from core.turn import Turn

PARTS = frozenset({Part.SCHEMA, Part.CHECKS})
_AND = re.compile(r"\b(\w)&(\w)\b")  # in initials, such as R&D
_MAX_WORDS = 10
_RECALLED = 80  # hits of each search
_BROWSED = 300  # where words find too little: the most used, which may have them in other words
_RANKED = 25
_REREAD = 12  # the best by their words, whose descriptions are then compared in meaning
_COLUMNS_REREAD = 4
_MEANT = 120  # where words leave doubt: the tables whose descriptions are compared
_SCOURED = 5  # where no table has all the words, every column of the best few is compared
_UNKNOWN = 0.9  # the weight of a word that nothing has: most likely, another word for a thing
_MAX_COLUMNS = 400  # of one table
_MAX_COLUMNS_REREAD = 120  # where there is only one table


@dataclass(frozen=True)
class Sought:
    table: str = ""  # words for a table itself, as in "the weekly claims mart"
    detail: str = ""  # words for something that it holds
    phrase: str = ""  # all of them as they were typed, to be compared in meaning
    is_origin: bool = False  # prefer where the data comes in to where it is used
    near: frozenset[Urn] = frozenset()  # those that the conversation has been about
    column: str = ""  # one that it must have
    like: Asset | None = None  # what it is to be compared with, or joined to


@dataclass(frozen=True)
class ColumnMatch:
    column: Column
    score: float
    coverage: float
    is_idle: bool = False  # it has only the words that its table's name has, and others were typed


@dataclass(frozen=True)
class Match:
    asset: Asset
    score: float
    coverage: float  # the share of the words that it has, by weight
    missed: tuple[str, ...]
    columns: tuple[ColumnMatch, ...]  # the best first
    is_named: bool  # its name alone has the words
    is_called: bool  # and hardly any others
    in_heading: float  # the share that its name and description have

    @property
    def is_sure(self) -> bool:
        """Words that are strewn over many columns may have nothing to do with each other."""
        together = max([self.in_heading, *(each.coverage for each in self.columns)])
        return not self.missed and self.coverage >= 0.6 and together >= 0.55


async def find(
    turn: Turn, sought: Sought, kinds: tuple[Kind, ...] = (Kind.DATASET,)
) -> list[Match]:
    """The best first. One request, and another where that finds little."""
    if not (words := _Ranker.words_in(sought)):
        return []
    queries = [
        Query(kinds, phrases=tuple(words), limit=_RECALLED),
        Query(kinds, phrases=(" ".join(words),), limit=_RECALLED // 2),
    ]
    if sought.column:
        query = Query(kinds, columns=(sought.column,), limit=_RECALLED)
        [hits] = await turn.catalog.search([query], PARTS)
        return await rank(turn, sought, distinct_assets(hits.entities))
    assets: list[Asset] = []
    for attempt in (queries, [Query(kinds, limit=_BROWSED)]):
        results = await turn.catalog.search(attempt, PARTS)
        found = distinct_assets(entity for hits in results for entity in hits.entities)
        assets = list({asset.urn: asset for asset in (*assets, *found)}.values())
        matches = await rank(turn, sought, assets)
        if matches and not matches[0].missed:
            break
    return matches


async def rank(turn: Turn, sought: Sought, assets: Sequence[Asset]) -> list[Match]:
    return await asyncio.to_thread(lambda: _Ranker(sought, assets, turn.meanings).ranked())


async def columns_like(turn: Turn, asset: Asset, detail: str) -> list[ColumnMatch]:
    """Those that fit at all, the best first."""

    def ranked() -> list[ColumnMatch]:
        ranker = _Ranker(Sought(detail=detail), [asset], turn.meanings)
        return ranker.reread(ranker.columns_of(asset)[:_MAX_COLUMNS_REREAD])

    return await asyncio.to_thread(ranked) if words_of(detail) else []


class _Ranker:
    def __init__(self, sought: Sought, assets: Sequence[Asset], meanings: Meanings) -> None:
        self._sought, self._assets, self._meanings = sought, assets, meanings
        self._layer = next(filter(None, map(layer_named, words_of(sought.table))), None)
        words = self.words_in(sought)
        self._is_detail = [word in self.words_in(Sought(detail=sought.detail)) for word in words]
        names = [asset.name for asset in assets] + [c.name for a in assets for c in _columns(a)]
        self._terms = Terms(words, names, meanings)
        self._fits = {asset.urn: self._fit(asset) for asset in assets}
        # A word that nearly everything has says little: in a question, and in a name.
        holders = [
            sum(fit[n] > 0.4 for fit in self._fits.values()) / max(len(assets), 1)
            for n in range(len(words))
        ]
        self._weights = [
            1 + log(1 / max(share, 0.1)) / 2 if share else _UNKNOWN for share in holders
        ]
        in_names = Counter(word for asset in assets for word in set(plain_words(asset)))
        self._usual = {w for w, n in in_names.items() if n > max(5, 0.4 * len(assets))}
        self._usual -= set(words)

    @staticmethod
    def words_in(sought: Sought) -> list[str]:
        table, detail = (
            words_of(_AND.sub(r"\1a\2", each)) for each in (sought.table, sought.detail)
        )
        named = [word for word in table if not layer_named(word)]
        return list({stem(w): w for w in [*named, *detail]}.values())[:_MAX_WORDS]

    def ranked(self) -> list[Match]:
        rough = sorted(map(self._by_words, self._assets), key=_order)
        best = self._reordered(rough)
        shown = {match.asset.urn for match in best}
        return [*best, *(m for m in rough if m.asset.urn not in shown)][:_RANKED]

    def _reordered(self, rough: Sequence[Match]) -> list[Match]:
        best = sorted(map(self._by_meaning, rough[:_REREAD]), key=_order)
        if not best or not self._sought.detail or self._has_all(best[0]):
            return best
        # The question has other words than the catalogue, so meaning must count for more.
        kept = [match for match in rough if merit(match.asset) >= 0][:_MEANT]
        closeness = self._closeness([(m.asset.name, m.asset.description) for m in kept])
        meant = [replace(m, score=m.score + c) for m, c in zip(kept, closeness, strict=True)]
        again = enumerate(sorted(meant, key=_order)[:_REREAD])
        return sorted((self._by_meaning(m, n < _SCOURED) for n, m in again), key=_order) or best

    @staticmethod
    def _has_all(match: Match) -> bool:
        return not match.missed and (match.is_named or any(c.coverage > 0.7 for c in match.columns))

    def _fit(self, asset: Asset) -> Fit:
        terms, columns = self._terms, _columns(asset)
        fields = zip(
            self._is_detail,
            terms.in_name(asset.name),
            terms.in_text(asset.description),
            terms.best(terms.in_name(column.name) for column in columns),
            terms.best(terms.in_text(column.description) for column in columns),
            strict=True,
        )
        return tuple(
            max(name, 0.65 * text, 0.85 * column, 0.5 * remark)
            if is_detail
            else max(name, 0.6 * text, 0.45 * column, 0.25 * remark)
            for is_detail, name, text, column, remark in fields
        )

    def _share(self, fit: Sequence[float], among: Sequence[bool] = ()) -> float:
        weights = [w * is_in for w, is_in in zip(self._weights, among, strict=False)]
        weights = weights or self._weights
        return sum(w * f for w, f in zip(weights, fit, strict=True)) / (sum(weights) or 1)

    def _asked_share(self, name: Sequence[str]) -> float:
        """How little of a name is left over."""
        return sum(map(self._terms.covers, name)) / max(len(name), 1)

    def _by_words(self, asset: Asset) -> Match:
        fit, sought = self._fits[asset.urn], self._sought
        columns = self.columns_of(asset)[:_COLUMNS_REREAD] if sought.detail else []
        name = [word for word in plain_words(asset) if word not in self._usual]
        score = self._share(fit) + (0.4 if sought.table else 0.3) * self._asked_share(name)
        score += 0.3 * self._share(self._terms.in_text(asset.description))
        score += 0.45 * columns[0].score if columns else 0
        score += 0.2 * (asset.urn in sought.near)
        if self._layer:
            score += 0.6 * (layer_of(asset) is self._layer)
        elif sought.is_origin:
            score += 0.2 * (layer_of(asset) is Layer.RAW)
        elif sought.like:
            score += 0.3 * (layer_of(asset) is layer_of(sought.like))
        score += (0.1 if sought.is_origin else 0.75) * merit(asset)
        missed = (word for word, each in zip(self._terms.words, fit, strict=True) if each < 0.45)
        is_named = self._share(self._terms.in_name(asset.name)) > 0.7
        is_called = is_named and self._asked_share(name) > 0.9
        coverage = self._share(fit)
        heading = map(max, self._terms.in_name(asset.name), self._terms.in_text(asset.description))
        found = tuple(missed), tuple(columns)
        return Match(asset, score, coverage, *found, is_named, is_called, self._share([*heading]))

    def _by_meaning(self, match: Match, is_scoured: bool = False) -> Match:
        asset = match.asset
        candidates = self.columns_of(asset)[:_MAX_COLUMNS_REREAD] if is_scoured else match.columns
        columns = self.reread(candidates)[:_COLUMNS_REREAD]
        [closeness] = self._closeness([(asset.name, asset.description)])
        gain = 0.45 * (columns[0].score - match.columns[0].score) if columns else 0
        return replace(match, score=match.score + 0.6 * closeness + gain, columns=tuple(columns))

    def columns_of(self, asset: Asset) -> list[ColumnMatch]:
        terms, table = self._terms, self._terms.in_name(asset.name)

        def matched(column: Column) -> ColumnMatch:
            named = terms.in_name(column.name)
            own = [*map(max, named, (0.6 * each for each in terms.in_text(column.description)))]
            # In "order date", the table's name may answer for "order".
            helped = [*map(max, own, (0.7 * each * (max(own) > 0.3) for each in table))]
            coverage = self._share(helped, self._is_detail)
            beyond_table = self._share([o * (1 - t) for o, t in zip(own, table, strict=True)])
            is_idle = beyond_table < 0.05 and min(table, default=1) < 0.3 < max(table)
            coverage /= 2 if is_idle else 1
            exactness = self._asked_share(words_of(column.name))
            score = coverage * (0.6 + 0.3 * exactness) + 0.1 * beyond_table
            score += 0.1 * coverage * bool(column.description)
            return ColumnMatch(column, score, coverage, is_idle)

        return sorted(map(matched, _columns(asset)), key=lambda each: -each.score)

    def reread(self, columns: Sequence[ColumnMatch]) -> list[ColumnMatch]:
        texts = [(each.column.name, each.column.description) for each in columns]
        reread = (
            replace(
                each,
                score=each.score + 0.8 * closeness,
                coverage=each.coverage if each.is_idle else max(each.coverage, closeness),
            )
            for each, closeness in zip(columns, self._closeness(texts), strict=True)
        )
        return sorted(reread, key=lambda each: -each.score)

    def _closeness(self, texts: Sequence[tuple[str, str]]) -> list[float]:
        passages = [f"{' '.join(words_of(name))}: {about[:300]}" for name, about in texts]
        return self._meanings.closeness(
            [self._sought.phrase or " ".join(self._terms.words)], passages
        )[0]


def _columns(asset: Asset) -> Sequence[Column]:
    return asset.columns[:_MAX_COLUMNS]


def _order(match: Match) -> tuple[float, str]:
    return -round(match.score, 6), match.asset.urn
