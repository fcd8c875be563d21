"""Many assets at a line each, which is what a question of several steps filters and counts."""

from collections.abc import Iterable, Iterator, Sequence

from core.agent.tools import Fact, Survey
from core.catalog.walking import walk
from core.domain.assets import Asset
from core.domain.entities import Direction, Part, Query
from core.domain.layout import Bullets, EntityLink, Layout, Line, joined, link, paragraph
from core.domain.phrases import ago, counted, listed
from core.domain.urns import Kind, Urn, id_of, kind_of
from core.health.examination import examine
from core.lookups.lineage import NODES
from core.lookups.prose import one_line
from core.lookups.sheet import assets_in, named
from core.turn import Turn

MAX_SURVEYED = 200
_CALLS = 200  # to DataHub's indexes, where signals come one asset at a time
_PARTS: dict[Fact, Part] = {
    "labels": Part.SCHEMA,
    "columns": Part.SCHEMA,
    "tests": Part.SIGNALS,
    "health": Part.SIGNALS,
    "usage": Part.SIGNALS,
    "sources": Part.UPSTREAMS,
}


async def survey(turn: Turn, request: Survey, starts: Sequence[Asset]) -> Layout:
    parts = {_PARTS[fact] for fact in request.show if fact in _PARTS}
    places: dict[Urn, str] = {asset.urn: "" for asset in starts}
    opening: Line = ()
    if request.along and starts:
        places, gaps = await _along(turn, starts, request)
        opening = (f" {request.along} of ", *joined(map(link, starts)), gaps)
    if starts:
        assets, total = await turn.assets(list(places)[:MAX_SURVEYED], parts, _CALLS), len(places)
    else:
        query = Query((Kind.DATASET, Kind.DASHBOARD), limit=2 * MAX_SURVEYED)  # twins are two
        assets, total = assets_in((await turn.catalog.search([query], parts))[0])
        assets.sort(key=lambda asset: (asset.name, asset.urn))
    items = tuple(
        (
            *named(a),
            places.get(a.urn, ""),
            "".join(f" | {f}" for f in _facts(turn, a, request.show)),
        )
        + (_sources(a) if "sources" in request.show else ())
        for a in assets
    )
    return paragraph(counted(total, "asset"), *opening), Bullets(items, total=total)


async def _along(
    turn: Turn, starts: Sequence[Asset], request: Survey
) -> tuple[dict[Urn, str], str]:
    """Each asset with how far it lies, nearest first, and what the walk may have missed."""
    direction = Direction(str(request.along).upper())
    urns = [urn for asset in starts for urn in asset.urns]
    flow = await walk(turn.catalog, urns, [direction], limit=NODES)
    reaches = [(start, flow.reach(start.urn, direction)) for start in starts]

    def hops(urn: Urn) -> int:
        ways = (reach[urn] for _, reach in reaches if urn in reach)
        # A job moves data and holds none.
        return min(1 + sum(kind_of(step) is not Kind.JOB for step in way[1:-1]) for way in ways)

    def place(urn: Urn) -> str:
        near = [start.name for start, reach in reaches if urn in reach]
        which = "" if len(starts) == 1 else " from all"
        if len(near) < len(starts):
            which = f" from {listed(near)}"
        end = "" if flow.next_to(urn, direction) else ", where the lineage ends"
        return f" {'direct' if hops(urn) == 1 else f'{hops(urn)} hops'}{which}{end}"

    found = sorted({urn: None for _, reach in reaches for urn in reach}, key=hops)
    found = [urn for urn in found if not request.hops or hops(urn) <= request.hops]
    if request.is_shared:
        found = [urn for urn in found if all(urn in reach for _, reach in reaches)]
    gaps = "; there may be more" if flow.omitted or flow.is_unread else ""
    return {urn: place(urn) for urn in found}, gaps


def _facts(turn: Turn, asset: Asset, wanted: Sequence[Fact]) -> Iterator[str]:
    if asset.unread:
        yield "could not be read in full"
        return
    if asset.deprecation is not None:
        yield "deprecated"
    if "owners" in wanted:
        yield _or_none("owner", (o.name + " (team)" * o.is_group for o in asset.owners))
    if "columns" in wanted:
        bare = sum(not column.description for column in asset.columns)
        yield counted(len(asset.columns), "column") + (f", {bare} undescribed" if bare else "")
    if "tests" in wanted:
        own = len(asset.own_checks)
        yield counted(own, "test") if own else "no tests"
    if "labels" in wanted:
        groups = (ref.name for t in asset.twins for ref in (t.domain, *t.products) if ref)
        yield from [f"in {names}"] if (names := ", ".join(dict.fromkeys(groups))) else []
        on_columns = (f"{r.name} (column)" for c in asset.columns for r in c.labels)
        yield _or_none("label", (*(ref.name for ref in asset.labels), *on_columns))
    if "health" in wanted:
        faults = [sign.summary for sign in examine(turn.patient(asset)).faults]
        yield "; ".join(faults[:2]) or "no fault seen"
        if written := asset.last_written(turn.data_now):
            yield f"written {ago(written, turn.data_now)}"
    if "usage" in wanted:
        yield f"{asset.popularity:,} uses in 30 days" if asset.popularity else "no use recorded"
        yield from (counted(p.rows, "row") for p in asset.profiles[:1] if p.rows is not None)
    if "about" in wanted:
        yield one_line(asset.description, 160) or "no description"


def _sources(asset: Asset) -> Line:
    links = {
        (name := id_of(urn).rpartition(".")[2]): EntityLink(name, urn) for urn in asset.upstreams
    }
    return (" | reads ", *joined(links.values())) if links else (" | reads nothing",)


def _or_none(noun: str, names: Iterable[str]) -> str:
    found = ", ".join(dict.fromkeys(names))
    return f"{noun}s: {found}" if found else f"no {noun}"
