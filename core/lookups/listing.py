"""Counts, lists and ranks the assets that pass some filters, any of which may be negated."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from core.domain.assets import Asset, distinct_assets
from core.domain.conversation import Answer, Route
from core.domain.entities import Part, Query
from core.domain.errors import InputError
from core.domain.layout import Buttons, Line, Strong, joined, link
from core.domain.phrases import ago, counted, quoted, words_of
from core.domain.requests import Intent, ListAssets, Lookup
from core.domain.urns import DATA_KINDS, Kind, id_of, kind_of
from core.lookups.failures import list_failures
from core.lookups.sheet import Sheet, named
from core.lookups.standing import layer_of, merit
from core.lookups.traits import (
    DBT_NODES,
    MATERIALIZATIONS,
    MEASURES,
    TRAITS,
    Readers,
    materialization_of,
    tests_of,
)
from core.matching.terms import stems
from core.turn import Turn

MAX_READ = 2000  # entries; twins are merged here, so DataHub's own totals will not do
_MAX_PROFILED = 60
_PROFILING_CALLS = 150  # to DataHub's indexes, where signals come one asset at a time
_SHOWN = 25
_NOUNS = {Kind.DATASET: "table", Kind.FLOW: "pipeline", Kind.JOB: "job", Kind.ML_MODEL: "ML model"}
_WORDS = {
    Kind.DOMAIN: ("in ", "outside "),
    Kind.USER: ("owned by ", "not owned by "),
    Kind.GROUP: ("owned by ", "not owned by "),
    Kind.TAG: ("labelled ", "not labelled "),
    Kind.TERM: ("labelled ", "not labelled "),
}


async def list_assets(turn: Turn, request: ListAssets) -> Answer:
    _check(request)
    ties = [*request.having.splitlines(), *request.lacking.splitlines()]
    filters = [asset for asset in await turn.assets(ties) if asset.kind in _WORDS]
    parts = _parts(request)
    queries = [_query(request)]
    if Part.UPSTREAMS in parts and queries[0] != (everything := Query(DATA_KINDS, limit=MAX_READ)):
        queries.append(everything)  # a reader, or a failure's origin, may lie outside the filters
    results = await turn.catalog.search(queries, parts)
    if request.topic and not results[0].total and (request.without or request.traits):
        # No name has those words, so they are some condition; the answer will call them unused.
        return await list_assets(turn, request.model_copy(update={"topic": ""}))
    around = distinct_assets(entity for hits in results for entity in hits.entities)
    readers = _readers(around)
    read = distinct_assets(results[0].entities)
    unread = sum(bool(asset.unread & parts) for asset in read)
    read = [asset for asset in read if not asset.unread & (parts - {Part.UPSTREAMS})]
    assets = [asset for asset in read if _passes(asset, request, filters, readers)]
    assets.sort(key=lambda a: (-a.popularity, -merit(a), a.name.casefold(), a.urn))
    sheet = Sheet(turn, Lookup(intent=Intent.SEARCH, expanded=request.expanded))
    noun, conditions = _noun(request), _conditions(request, filters)
    if request.failing:
        await list_failures(sheet, assets, around, noun, conditions)
    elif request.rank == "changed":
        _by_change(sheet, assets, (f"{noun}s", *conditions))
    elif request.rank:
        await _ranked(sheet, request, assets, readers, (f"{noun}s", *conditions))
    else:
        count = counted(len(assets), noun) if assets else f"no {noun}s"
        sheet.say("I found ", Strong(count), *conditions, *_among(request, assets, read), ".")
        _summarize(sheet, request, assets)
        sheet.subjects += [asset.urn for asset in assets[:_SHOWN]]
        sheet.listing("", [_entry(asset, request, readers) for asset in assets], room=_SHOWN)
    if assets and any(kind_of(u) in (Kind.TAG, Kind.TERM) for u in request.lacking.splitlines()):
        sheet.note("A missing label is no proof: nobody may have looked.")
    if unread:
        sheet.is_guess = True
        sheet.say(f"That is not exact: {counted(unread, 'asset')} could not be read in full.")
    if cut := next((hits for hits in results if hits.total > len(hits.entities)), None):
        sheet.is_guess = True
        among = f"I read {len(cut.entities):,} of {cut.total:,} entries"
        sheet.say(f"That is not exact: {among}. Name a domain, platform or tag to narrow it.")
    if sheet.is_cut and not request.expanded:
        more = request.model_copy(update={"expanded": True})
        sheet.blocks.append(Buttons((more.button("Show more"),)))
    return Answer(Route.LOOKUP, tuple(sheet.blocks), tuple(sheet.subjects), hedged=sheet.is_guess)


def _check(request: ListAssets) -> None:
    if unknown := {*request.traits.split(), *request.without.split()} - TRAITS.keys():
        raise InputError(f"I cannot filter by {min(unknown)}, only by {', '.join(TRAITS)}.")


def _parts(request: ListAssets) -> set[Part]:
    parts = {
        p for name in f"{request.traits} {request.without}".split() for p in TRAITS[name].parts
    }
    parts |= {*MEASURES[request.rank].parts} - {Part.SIGNALS} if request.rank in MEASURES else set()
    ties = f"{request.having}\n{request.lacking}".splitlines()
    if any(kind_of(urn) in (Kind.TAG, Kind.TERM) for urn in ties):
        parts.add(Part.SCHEMA)  # a column's labels count as its table's
    return parts | ({Part.UPSTREAMS} if request.failing else set())


def _query(request: ListAssets) -> Query:
    """Narrowed by one filter alone: two may hold for an asset and yet for neither of its twins."""
    query = Query((request.kind,) if request.kind else DATA_KINDS, limit=MAX_READ)
    traits, urn = request.traits.split(), next(iter(request.having.splitlines()), "")
    if kind_of(urn) in _WORDS:
        return query.within(urn)
    if "deprecated" in traits:
        return replace(query, deprecated=True)
    if manners := {"incremental", "ephemeral"}.intersection(traits):
        return replace(query, materializations=tuple(sorted(manners)))
    if words := " ".join(words_of(request.topic or request.place)):
        return replace(query, phrases=(words,))
    platform = "dbt" if set(traits).intersection(DBT_NODES) else request.platform
    return replace(query, platforms=(platform,) if platform else ())


def _readers(assets: Sequence[Asset]) -> Readers:
    main = {urn: asset.urn for asset in assets for urn in asset.urns}
    return Counter(up for asset in assets for up in {main.get(u, u) for u in asset.upstreams})


def _passes(asset: Asset, request: ListAssets, filters: Sequence[Asset], readers: Readers) -> bool:
    def holds(name: str) -> bool:
        return bool(TRAITS[name].holds(asset, readers))

    traits, ties = request.traits.split(), _ties(asset) if filters else set()
    # Nothing is both a view and a table, so "views and tables" means either.
    either = [[t for t in traits if t in group] for group in (DBT_NODES, MATERIALIZATIONS)]
    places = (id_of(urn).casefold().split(".")[:-1] for urn in asset.urns)
    return (
        all(any(map(holds, group)) for group in either if group)
        and all(holds(t) for t in traits if t not in (*DBT_NODES, *MATERIALIZATIONS))
        and not any(map(holds, request.without.split()))
        and all((_key(each) in ties) == (each.urn in request.having) for each in filters)
        and request.platform in ("", *(twin.platform for twin in asset.twins))
        and (not request.place or any(request.place.casefold() in place for place in places))
        and stems(request.topic) <= stems(f"{id_of(asset.urn)} {asset.name}")
    )


def _key(asset: Asset) -> str:
    """A tag and a term of one name are one label."""
    return (asset.name if asset.kind in (Kind.TAG, Kind.TERM) else asset.urn).casefold()


def _ties(asset: Asset) -> set[str]:
    labels = [*asset.labels, *(ref for c in asset.columns for ref in c.labels)]
    holders = [o.urn for o in asset.owners] + [t.domain.urn for t in asset.twins if t.domain]
    return {each.casefold() for each in (*holders, *(r.name for r in labels))}


def _nodes(request: ListAssets) -> list[str]:
    return [name for name in request.traits.split() if name in DBT_NODES]


def _noun(request: ListAssets) -> str:
    if len(nodes := _nodes(request)) == 1:
        return f"dbt {nodes[0]}"
    return _NOUNS.get(request.kind, request.kind.value) if request.kind else "asset"


def _conditions(request: ListAssets, filters: Sequence[Asset]) -> Line:
    nouns = _nodes(request) if len(_nodes(request)) == 1 else []
    said: list[Line] = [(_WORDS[a.kind][a.urn in request.lacking], link(a)) for a in filters]
    said += [(TRAITS[name].having,) for name in request.traits.split() if name not in nouns]
    said += [(f"on {request.platform}",)] if request.platform else []
    said += [(f"in the schema {request.place}",)] if request.place else []
    said += [(f"with {quoted(request.topic)} in the name",)] if request.topic else []
    said += [(TRAITS[name].lacking,) for name in request.without.split()]
    return (" ", *joined(said)) if said else ()


def _among(request: ListAssets, assets: Sequence[Asset], read: Sequence[Asset]) -> Line:
    """Such as ", out of 80", where something is lacking."""
    if not request.without or request.having:
        return ()
    whole = request.model_copy(update={"without": "", "lacking": ""})
    total = sum(_passes(asset, whole, (), Counter()) for asset in read)
    return (": all of them" if total == len(assets) > 0 else f", out of {total:,}",)


def _summarize(sheet: Sheet, request: ListAssets, assets: Sequence[Asset]) -> None:
    def tally(title: str, values: Iterable[str]) -> str:
        counts = Counter(filter(None, values)).most_common()
        return f"{title}: {', '.join(f'{n:,} {v}' for v, n in counts)}." * (len(counts) > 1)

    tables = [asset for asset in assets if asset.kind is Kind.DATASET]
    built = [asset for asset in tables if asset.is_model]
    said = [
        tally("In dbt", (f"{asset.dbt.type}s" for asset in tables if asset.dbt)),
        tally("Models by layer", map(layer_of, built)),
        tally("By materialization", map(materialization_of, built)),
        tally("By platform", (asset.main.platform for asset in assets)),
    ]
    if "tests" in request.traits.split():
        tests = [check.kind.value for asset in assets for check in tests_of(asset)]
        said.insert(0, f"They have {counted(len(tests), 'test')} in all. {tally('By kind', tests)}")
    if len(assets) > 5 and any(said):
        sheet.say(" ".join(" ".join(said).split()))


def _entry(asset: Asset, request: ListAssets, readers: Readers) -> Line:
    traits = request.traits.split()
    if "tests" in traits or "read" in traits:
        measure = MEASURES["tests" if "tests" in traits else "readers"]
        return *named(asset), f": {counted(measure.of(asset, readers), measure.unit)}"
    return named(asset)


async def _ranked(
    sheet: Sheet, request: ListAssets, assets: Sequence[Asset], readers: Readers, what: Line
) -> None:
    measure, name = MEASURES[request.rank], request.rank
    if name == "use" and not any(asset.popularity for asset in assets):
        sheet.say("No usage is recorded, so this goes by lineage.")
        measure = MEASURES["readers"]
    if Part.SIGNALS in measure.parts:
        stored = [asset.urn for asset in assets if not asset.is_view]
        read = await sheet.turn.assets(stored[:_MAX_PROFILED], measure.parts, _PROFILING_CALLS)
        assets = [asset for asset in read if Part.SIGNALS not in asset.unread]
        if len(stored) > len(assets):
            sheet.is_guess = True
            sheet.note(f"I compared the {len(assets)} most used of {len(stored):,}.")
    sizes = {asset.urn: measure.of(asset, readers) for asset in assets}
    if not any(sizes.values()):
        sheet.say(f"I cannot rank them: no {measure.unit} counts are recorded for the ", *what, ".")
        return
    ranked = sorted(assets, key=lambda a: sizes[a.urn], reverse=not request.fewest)
    most = "fewest" if request.fewest else "most"
    sheet.say("The ", *what, f" with the {most} {measure.unit}s:")
    lines = [(*named(asset), f": {counted(sizes[asset.urn], measure.unit)}") for asset in ranked]
    sheet.listing("", lines)
    sheet.subjects.append(ranked[0].urn)


def _by_change(sheet: Sheet, assets: Sequence[Asset], what: Line) -> None:
    dated = [(at, asset) for asset in assets if (at := asset.main.last_modified)]
    sheet.say("I have ", Strong("no record"), " of when each of the ", *what, " was added.")
    dated.sort(key=lambda pair: pair[0], reverse=True)
    lines = [(*named(asset), f": {ago(at, sheet.turn.data_now)}") for at, asset in dated]
    sheet.listing("The last modified", lines)
