"""Finds the entities that a message names, without ever listing the catalogue."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from rapidfuzz import fuzz

from core.catalog.protocol import Catalog
from core.domain import urns
from core.domain.assets import Asset, distinct_assets
from core.domain.entities import Hits, Part, Query
from core.domain.phrases import words_of
from core.domain.urns import DATA_KINDS, Kind
from core.lookups.standing import merit
from core.routing.language import language
from core.routing.names import (
    Name,
    Weight,
    divisions,
    is_typo,
    key_of,
    places_of,
    short_keys,
    title_of,
    titles_of,
)

# In the order in which a bare name is taken to mean them, after `DATA_KINDS`.
_GROUPINGS = (Kind.DATA_PRODUCT, Kind.TERM, Kind.DOMAIN)
OTHER_KINDS = (*_GROUPINGS, Kind.GROUP, Kind.USER, Kind.TAG, Kind.CONTAINER)
_HITS = 30  # more namesakes than this cannot be chosen among anyway
_NEAR_ENOUGH = 62  # of 100


@dataclass(frozen=True, eq=False)  # comparing whole assets would be slow
class Mention:
    name: Name
    assets: tuple[Asset, ...] = ()  # that answer to it; none where it is unknown
    column: str = ""
    is_exact: bool = True
    parts: frozenset[Part] = frozenset()
    is_crowded: bool = False  # the search had more hits than it returned

    def is_only(self, kind: Kind) -> bool:
        return {asset.kind for asset in self.assets} == {kind}

    @cached_property
    def is_data(self) -> bool:
        return any(asset.kind in DATA_KINDS for asset in self.assets)


@dataclass(frozen=True)
class Guesses:
    """What an unknown name might have meant."""

    corrected: Mention | None  # a typo, or part of a title
    holders: tuple[Asset, ...]  # of a column with that name
    near: tuple[Asset, ...]


async def search_names(
    catalog: Catalog, names: Sequence[Name], parts: Collection[Part]
) -> list[Mention]:
    """One request. Common words have their own query, so they cannot crowd out the rest."""
    if not names:
        return []
    sought = [*names, *(name.unsharded for name in names if name.unsharded)]
    dotted = [name for name in sought if len(name.segments) > 1]
    plain = [name for name in sought if len(name.segments) == 1]
    rare = [n for n in plain if n.weight is Weight.DELIBERATE or n.end - n.start > 1]
    # What was typed comes before its variants, because a query holds only so many.
    specific = [name.text for name in dotted + rare]
    specific += [title for name in dotted for _, title, _ in divisions(name) if "." in title][:40]
    specific += [text for name in rare for text in name.spellings + name.inflections]
    common = [text for n in plain if n not in rare for text in n.spellings + n.inflections]
    tables = [name.segments[0] for name in dotted if "://" not in name.text]  # of `table.column`
    # A job's id is not searched, so one that follows its pipeline is found by its name.
    tasks = [name.segments[-1] for name in dotted]

    def endings(texts: list[str]) -> list[str]:
        # A dataset's name may be its whole path, or missing where only lineage knows of it.
        weighty = {text.lower() for name in sought if name.weight for text in name.spellings[:2]}
        leaves = [text for text in texts if text.lower() in weighty and " " not in text]
        return [f"{separator}{leaf}" for leaf in leaves for separator in "./"]

    paths = [path for name in dotted for path in name.paths]
    queries = [
        Query(DATA_KINDS, names=_few(specific), ids=_few(paths + endings(specific))),
        Query(DATA_KINDS, names=_few(common + tables), ids=_few(endings(common + tables))),
        Query((*OTHER_KINDS, Kind.JOB), names=_few(specific + common + tables + tasks)),
    ]
    queries = [replace(query, limit=_HITS) for query in queries if query.names or query.ids]
    results = await catalog.search(queries, parts)
    is_crowded = any(hits.total > len(hits.entities) for hits in results)
    mentions = match_names(names, _assets(results), parts)
    return [replace(mention, is_crowded=is_crowded) for mention in mentions]


def match_names(
    names: Iterable[Name], assets: Iterable[Asset], parts: Collection[Part]
) -> list[Mention]:
    titled: defaultdict[str, list[Asset]] = defaultdict(list)
    for asset in assets:
        for key in set(map(key_of, titles_of(asset))):
            titled[key].append(asset)
    matches = (_match(name, titled) for name in names)
    return [replace(mention, parts=frozenset(parts)) for mention in matches if mention.assets]


def _match(name: Name, titled: defaultdict[str, list[Asset]]) -> Mention:
    exact = _placed(name, lambda title: titled[key_of(title)])
    if name.unsharded and not exact.is_data:
        whole = _placed(name.unsharded, lambda title: titled[key_of(title)])
        if sharded := tuple(a for a in whole.assets if a.main.platform == "bigquery"):
            return Mention(name, sharded, whole.column)
    if exact.is_data or len(name.segments) > 1:
        return exact
    keys = dict.fromkeys(key for key in map(key_of, name.inflections) if key != name.key)
    inflected = [asset for key in keys for asset in titled[key]]
    return Mention(name, (*exact.assets, *inflected), is_exact=bool(exact.assets))


def _placed(name: Name, called: Callable[[str], Iterable[Asset]]) -> Mention:
    """The assets with a title inside the name that lie in every place that is typed before it."""
    others: tuple[Asset, ...] = ()
    for places, title, rest in divisions(name):
        found = tuple(a for a in called(title) if not places or places <= places_of(a))
        found = tuple(asset for asset in found if not rest or asset.kind is Kind.DATASET)
        if any(asset.kind in DATA_KINDS for asset in found):
            is_folder = "/" in name.text and "/" in urns.id_of(found[0].urn)
            return Mention(name, found, "" if is_folder else rest)  # a partition is no column
        others = others or found
    return Mention(name, others)


async def search_narrowly(
    catalog: Catalog, mention: Mention, platform: str, places: Iterable[str]
) -> Mention:
    """Searches again with the qualifiers, for a name with more hits than one search returns."""
    title = title_of(mention.assets[0])
    query = Query(DATA_KINDS, platforms=(platform,) if platform else (), limit=_HITS)
    queries = [replace(query, names=(title,), ids=(f".{title}",))]
    if ids := _few(f"{place}.{title}" for place in places):
        queries.append(replace(query, ids=ids))
    results = await catalog.search(queries, mention.parts)
    if not (found := match_names([mention.name], _assets(results), mention.parts)):
        return mention
    return replace(found[0], is_crowded=results[0].total > len(results[0].entities))


async def guess(
    catalog: Catalog, names: Sequence[Name], kinds: Collection[Kind], parts: Collection[Part]
) -> Guesses:
    """One request. `names` are readings of one unknown name, the fullest first."""
    starts, ends = [], []
    for name in names:
        for text in name.segments[-2:] if len(name.segments) > 1 else name.spellings[:3]:
            # A slip leaves one half of a name intact, even where it swaps the middle letters.
            starts.append(text[: max(2, len(text) // 2)])
            ends.append(text[min(len(text) // 2 + 1, len(text) - 2) :])
    searched = tuple(kinds) or DATA_KINDS + OTHER_KINDS
    phrases = [" ".join(_spelled_out(name.segments[-1])) for name in names]
    queries = [
        Query(searched, prefixes=_few(starts), suffixes=_few(ends)),
        Query(searched, phrases=_few(phrases) or (names[0].text,), limit=20),
        Query((Kind.DATASET,), columns=_few(names[0].spellings[:2]), limit=_HITS),
    ]
    if len(segments := names[0].segments) > 1:  # perhaps only its qualifiers are unusual
        queries[1] = Query(searched, names=_few(segments[-3:]), ids=_few([".".join(segments[-2:])]))
    results = await catalog.search(queries, parts)
    assets = _assets(results[:2])
    if len(segments) > 1 and (exact := match_names(names[:1], assets, parts)):
        return Guesses(exact[0], (), ())
    corrections = (_correct(name, assets, bool(kinds)) for name in names)
    corrected = next((replace(m, parts=frozenset(parts)) for m in corrections if m), None)
    return Guesses(corrected, tuple(_assets(results[2:])), nearest(names[0], assets))


def nearest(name: Name, assets: Iterable[Asset]) -> tuple[Asset, ...]:
    def likeness(asset: Asset) -> float:
        title = " ".join(words_of(title_of(asset)))
        typed = [" ".join(words_of(segment)) for segment in name.segments[-2:]]
        return max((fuzz.ratio(t, title) + fuzz.token_set_ratio(t, title)) / 2 for t in typed)

    scored = [(likeness(asset), asset) for asset in assets if asset.kind is not Kind.CONTAINER]
    scored.sort(key=lambda pair: (-pair[0], -pair[1].popularity, pair[1].urn))
    best: dict[tuple[str, Kind], Asset] = {}
    for score, asset in scored:
        if score >= _NEAR_ENOUGH:
            best.setdefault((key_of(title_of(asset)), asset.kind), asset)
    return tuple(best.values())[:5]


def _correct(name: Name, assets: list[Asset], is_kind_known: bool) -> Mention | None:
    def misspelled(typed: str) -> list[Asset]:
        if typed not in name.segments[-2:]:
            return []
        return [asset for asset in assets if any(is_typo(typed, t) for t in titles_of(asset))]

    if (close := _placed(name, misspelled)).assets:
        return replace(close, is_exact=False)
    if unprefixed := [asset for asset in assets if name.key in short_keys(asset)]:
        best = max(map(merit, unprefixed))
        return Mention(name, tuple(a for a in unprefixed if merit(a) == best), is_exact=False)
    # People shorten titles and names of people, but an identifier is meant to the letter.
    typed = {word.removesuffix("s") for word in _spelled_out(name.text)}
    is_identifier = name.weight is Weight.DELIBERATE and " " not in name.text
    fuller = [
        asset
        for asset in assets
        if typed
        and typed <= {word.removesuffix("s") for word in _spelled_out(title_of(asset))}
        and (not is_identifier or asset.kind in (Kind.USER, Kind.GROUP))
        and (is_kind_known or asset.kind not in (Kind.JOB, Kind.FLOW, Kind.CONTAINER))
    ]
    return Mention(name, tuple(fuller), is_exact=False) if fuller else None


def _spelled_out(text: str) -> list[str]:
    known = language()
    return [known.abbreviations.get(w, w) for w in words_of(text) if w not in known.stop]


async def read_urns(
    catalog: Catalog, names: Sequence[Name], parts: Collection[Part]
) -> list[Mention]:
    """One request, and one more where an incident stands for its asset."""
    targets = [_target(name.text) for name in names]
    valid = [urn for urn, _ in targets if urns.is_urn(urn)]
    entities = await catalog.get(valid, parts) if valid else {}
    about = {u: e.related[0] for u, e in entities.items() if e.kind is Kind.INCIDENT and e.related}
    if about:
        related = await catalog.get(list(about.values()), parts)
        entities |= {incident: related[urn] for incident, urn in about.items()}
    assets = {urn: (Asset.of(entity),) for urn, entity in entities.items() if entity.exists}
    return [
        Mention(name, assets.get(urn, ()), column, parts=frozenset(parts))
        for name, (urn, column) in zip(names, targets, strict=True)
    ]


def _target(urn: str) -> tuple[str, str]:
    if urn.startswith("urn:li:schemaField:") and len(key := urns.key_of(urn)) == 2:
        return key[0], urns.column_name(key[1])
    return urn, ""


def _assets(results: Iterable[Hits]) -> list[Asset]:
    return distinct_assets(entity for hits in results for entity in hits.entities)


def _few(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text.lower() for text in texts if text.strip()))[:150]
