"""The assets that pass some filters, any of which may be negated."""

from collections.abc import Callable

from core.domain.assets import Asset
from core.domain.conversation import Answer, Route
from core.domain.entities import Part, Query
from core.domain.layout import Buttons, Line, Strong, joined, link
from core.domain.phrases import counted
from core.domain.requests import Intent, ListAssets, Lookup
from core.domain.urns import Kind, Urn, kind_of
from core.health.examination import examine
from core.lookups.sheet import ASSET_KINDS, Sheet, assets_in, by_use, named
from core.turn import Turn

_READ = 200  # entries: DataHub cannot filter on what is absent, so that is done here
_ABSENT: dict[str, Callable[[Asset], object]] = {
    "owner": lambda asset: asset.owners,
    "description": lambda asset: asset.description.strip(),
    "tests": lambda asset: asset.checks,
}
_NOUNS: dict[Kind | None, str] = {
    Kind.DATASET: "table",
    Kind.DASHBOARD: "dashboard",
    Kind.JOB: "job",
}
_WORDS = {
    Kind.DOMAIN: ("in ", "outside "),
    Kind.USER: ("owned by ", "not owned by "),
    Kind.GROUP: ("owned by ", "not owned by "),
    Kind.TAG: ("labelled ", "not labelled "),
    Kind.TERM: ("labelled ", "not labelled "),
}


async def list_assets(turn: Turn, request: ListAssets) -> Answer:
    having, lacking = request.having.splitlines(), request.lacking.splitlines()
    without = [each for each in request.without.split() if each in _ABSENT]
    filters = {a.urn: a for a in await turn.assets([*having, *lacking]) if a.kind in _WORDS}
    parts = {Part.SCHEMA, Part.SIGNALS} if request.failing or "tests" in without else {Part.SCHEMA}
    [hits] = await turn.catalog.search([_query(request.kind, having[:1])], parts)
    read, total = assets_in(hits)
    lines: list[Line] = []
    for asset in by_use(read):
        ties = _ties(asset)
        is_tied = all((_key(each) in ties) == (urn in having) for urn, each in filters.items())
        if not is_tied or any(_ABSENT[each](asset) for each in without):
            continue
        if not request.failing:
            lines.append(named(asset))
        elif faults := [sign for sign in examine(turn.patient(asset)).signs if sign.is_fault]:
            lines.append((*named(asset), f" {faults[0].summary}"))
    said: list[Line] = [(_WORDS[a.kind][urn in lacking], link(a)) for urn, a in filters.items()]
    said += [(f"with no {each}",) for each in without]
    said += [("showing a fault",)] if request.failing else []
    noun = _NOUNS.get(request.kind, "asset")
    sheet = Sheet(turn, Lookup(intent=Intent.SEARCH, expanded=request.expanded))
    count = counted(len(lines), noun) if lines else f"no {noun}s"
    sheet.say("I found ", Strong(count), " " if said else "", *joined(said), ":" if lines else ".")
    sheet.listing("", lines, room=15)
    if lines and any(kind_of(urn) in (Kind.TAG, Kind.TERM) for urn in lacking):
        sheet.note("A missing label is no proof: nobody may have looked.")
    if total > len(read):
        sheet.say(f"That is among {len(read):,} of {total:,}. Name a domain or a tag to narrow it.")
    if sheet.is_cut and not request.expanded:
        more = request.model_copy(update={"expanded": True})
        sheet.blocks.append(Buttons((more.button("Show more"),)))
    return Answer(Route.LOOKUP, tuple(sheet.blocks), hedged=total > len(read))


def _query(kind: Kind | None, narrowing: list[Urn]) -> Query:
    def of(*kinds: Kind) -> tuple[Urn, ...]:
        return tuple(urn for urn in narrowing if kind_of(urn) in kinds)

    return Query(
        (kind,) if kind else ASSET_KINDS,
        labels=of(Kind.TAG, Kind.TERM),
        domains=of(Kind.DOMAIN),
        owners=of(Kind.USER, Kind.GROUP),
        limit=_READ,
    )


def _key(asset: Asset) -> str:
    """A tag and a term of one name are one label."""
    return (asset.name if asset.kind in (Kind.TAG, Kind.TERM) else asset.urn).casefold()


def _ties(asset: Asset) -> set[str]:
    labels = [*asset.merged(lambda twin: (*twin.tags, *twin.terms))]
    labels += [ref for column in asset.columns for ref in (*column.tags, *column.terms)]
    holders = [
        *(owner.urn for owner in asset.owners),
        *(t.domain.urn for t in asset.twins if t.domain),
    ]
    return {each.casefold() for each in (*holders, *(ref.name for ref in labels))}
