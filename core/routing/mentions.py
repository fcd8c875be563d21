"""Finds the entities that a message names, without ever listing the catalogue."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from rapidfuzz import fuzz

from core.catalog.protocol import Catalog
from core.domain import urns
from core.domain.assets import Asset, distinct_assets
from core.domain.entities import Hits, Part, Query
from core.domain.urns import Kind
from core.routing.language import language
from core.routing.names import (
    Name,
    Weight,
    is_typo,
    key_of,
    places_of,
    qualified_match,
    title_of,
    titles_of,
    words_of,
)

# Each in the order in which a bare name is taken to mean them.
DATA_KINDS = (Kind.DATASET, Kind.DASHBOARD, Kind.CHART, Kind.JOB, Kind.FLOW, Kind.ML_MODEL)
OTHER_KINDS = (
    Kind.DATA_PRODUCT,
    Kind.TERM,
    Kind.DOMAIN,
    Kind.GROUP,
    Kind.USER,
    Kind.TAG,
    Kind.CONTAINER,
)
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

    @property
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
    """One request. Common words have a query of their own, lest they crowd out the rest."""
    if not names:
        return []
    specific: list[str] = []
    common: list[str] = []
    paths: list[str] = []
    for name in names:
        segments = name.segments
        if len(segments) > 1:  # its last part is either the asset's name or a column's
            specific.append(name.text)
            paths += [name.text, ".".join(segments)]
            paths += [".".join(segments[:-1])] if len(segments) > 2 else []
            common += segments[:1] if len(segments) == 2 else []
        elif name.weight is Weight.DELIBERATE or name.end - name.start > 1:
            specific += name.spellings + name.inflections
        else:
            common += name.spellings + name.inflections

    def endings(texts: list[str]) -> list[str]:
        # A dataset's name may be its whole path, or missing where only lineage knows of it.
        weighty = {text.lower() for name in names if name.weight for text in name.spellings[:2]}
        leaves = [text for text in texts if text.lower() in weighty and " " not in text]
        return [f"{separator}{leaf}" for leaf in leaves for separator in "./"]

    queries = [
        Query(DATA_KINDS, names=_few(specific), ids=_few(paths + endings(specific))),
        Query(DATA_KINDS, names=_few(common), ids=_few(endings(common))),
        Query(OTHER_KINDS, names=_few(specific + common)),
    ]
    queries = [replace(query, limit=_HITS) for query in queries if query.names or query.ids]
    results = await catalog.search(queries, parts)
    is_crowded = any(hits.total > len(hits.entities) for hits in results)
    mentions = match_names(names, _assets(results), parts)
    return [replace(mention, is_crowded=is_crowded) for mention in mentions]


def match_names(
    names: Iterable[Name], assets: Iterable[Asset], parts: Collection[Part]
) -> list[Mention]:
    keyed = [(asset, set(map(key_of, titles_of(asset)))) for asset in assets]
    matches = (_match(name, keyed) for name in names)
    return [replace(mention, parts=frozenset(parts)) for mention in matches if mention.assets]


def _match(name: Name, keyed: list[tuple[Asset, set[str]]]) -> Mention:
    exact = [asset for asset, keys in keyed if name.key in keys]
    if len(name.segments) > 1:
        readings = [(asset, qualified_match(name, asset, keys)) for asset, keys in keyed]
        columns = [column for _, column in readings if column is not None]
        if columns and ("" in columns or not any(a.kind in DATA_KINDS for a in exact)):
            column = min(columns, key=len)
            return Mention(name, tuple(a for a, found in readings if found == column), column)
    if any(asset.kind in DATA_KINDS for asset in exact):
        return Mention(name, tuple(exact))
    inflected = [
        asset for asset, keys in keyed if keys & name.inflected_keys and name.key not in keys
    ]
    return Mention(name, tuple(exact + inflected), is_exact=bool(exact))


async def search_narrowly(
    catalog: Catalog, mention: Mention, platform: str, places: Iterable[str]
) -> Mention:
    """Among more namesakes than one search returns, asks for those that the qualifiers allow."""
    name = mention.name
    title = title_of(mention.assets[0])
    platforms = (platform,) if platform else ()
    queries = [
        Query(DATA_KINDS, names=(title,), ids=(f".{title}",), platforms=platforms, limit=_HITS)
    ]
    if ids := _few(f"{place}.{title}" for place in places):
        queries.append(Query((Kind.DATASET,), ids=ids, platforms=platforms, limit=_HITS))
    results = await catalog.search(queries, mention.parts)
    if not (found := match_names([name], _assets(results), mention.parts)):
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
    corrected = next(filter(None, corrections), None)
    return Guesses(
        replace(corrected, parts=frozenset(parts)) if corrected else None,
        tuple(_assets(results[2:])),
        nearest(names[0], assets),
    )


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
    segments = name.segments
    for index in range(len(segments))[:-3:-1]:
        places, column = set(map(key_of, segments[:index])), ".".join(segments[index + 1 :])
        close = [
            asset
            for asset in assets
            if any(is_typo(segments[index], title) for title in titles_of(asset))
            and places <= places_of(asset)
            and (not column or asset.kind is Kind.DATASET)
        ]
        if close:
            return Mention(name, tuple(close), column, is_exact=False)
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
    mentions = []
    for name, (urn, column) in zip(names, targets, strict=True):
        entity = entities.get(urn)
        assets = (Asset.of(entity),) if entity and entity.exists else ()
        mentions.append(Mention(name, assets, column, parts=frozenset(parts)))
    return mentions


def _target(urn: str) -> tuple[str, str]:
    if urn.startswith("urn:li:schemaField:") and len(key := urns.key_of(urn)) == 2:
        return key[0], urns.column_name(key[1])
    return urn, ""


def _assets(results: Iterable[Hits]) -> list[Asset]:
    return distinct_assets(entity for hits in results for entity in hits.entities)


def _few(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text.lower() for text in texts if text.strip()))[:150]
