"""`mycelium doctor --deep`: runs each kind of read, and words the result with no name in it."""

import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial

from bot.doctor.checks import Check, Checks, fail, ok
from core.catalog.datahub.catalog import DataHubCatalog
from core.catalog.datahub.checkup import index_reads
from core.catalog.protocol import Catalog, CatalogError
from core.domain.entities import Direction, Entity, Part, Query
from core.domain.phrases import SEARCH_TERM
from core.domain.urns import Kind, Urn, id_of

_SAMPLED = 20  # of each kind, from which the best connected are taken
_TRIED = 3
_NEIGHBOURS = 50
# What each part brings: its name here, and its field.
_PARTS = {
    Part.CARD: {"owners": "owners", "tags": "tags", "terms": "terms", "products": "products"},
    Part.SCHEMA: {"columns": "columns"},
    Part.UPSTREAMS: {"edges": "upstreams"},
    Part.COLUMN_LINEAGE: {"edges": "column_edges"},
    Part.CHECKS: {"assertions": "assertions"},
    Part.SIGNALS: {name: name for name in ("operations", "profiles", "runs", "incidents")},
    Part.DOCUMENTS: {"documents": "documents", "links": "links"},
    Part.SQL: {"definitions": "view_sql"},
    Part.QUERIES: {"queries": "queries"},
    Part.HISTORY: {"to columns": "schema_changes", "to SQL": "sql_changes"},
    Part.MEMBERS: {"members": "members"},
}
_WHOLES = (Kind.GROUP, Kind.FLOW, Kind.DASHBOARD, Kind.DATA_PRODUCT)


_Result = tuple[bool, str]


async def probe(catalog: DataHubCatalog) -> Checks:
    """A read that fails does not stop the others."""
    sample: list[Entity] = []

    async def listed(kind: Kind) -> _Result:
        [hits] = await catalog.search([Query((kind,), limit=_SAMPLED)])
        ranked = sorted(hits.entities, key=lambda e: (not e.twins, not e.owners, bool(e.unread)))
        sample.extend(ranked[: _TRIED if kind is Kind.DATASET else 1])
        return True, f"{hits.total:,} in all"

    for kind in (Kind.DATASET, Kind.JOB, *_WHOLES):
        yield await _timed(f"list: {kind.name.lower().replace('_', ' ')}", partial(listed, kind))
    if not (tables := [entity for entity in sample if entity.kind is Kind.DATASET]):
        return
    for part in Part:
        kinds = _WHOLES if part is Part.MEMBERS else (Kind.DATASET, Kind.JOB)
        urns = [entity.urn for entity in sample if entity.kind in kinds]
        yield await _timed(f"read: {part.value}", partial(_read, catalog, urns, part))
    for way in Direction:
        yield await _timed(f"walk: {way.lower()}", partial(_walk, catalog, tables[0].urn, way))
    for how, query, must_match in _searches(tables[0]):
        search = partial(_search, catalog, query, tables[0].urn if must_match else None)
        yield await _timed(f"search: {how}", search)
    for name, read in index_reads(catalog.client):
        yield await _timed(name, partial(_counted, read))


async def _counted(read: Callable[[], Awaitable[int]]) -> _Result:
    return True, f"{await read()} read"


async def _timed(name: str, read: Callable[[], Awaitable[_Result]]) -> Check:
    started = time.perf_counter()
    try:
        worked, detail = await read()
    except CatalogError as error:  # its message can quote a host, a URN or the server's own words
        worked, detail = False, error.summary
    ms = (time.perf_counter() - started) * 1000
    return (ok if worked else fail)(f"{name:<28}{ms:>7,.0f} ms  {detail}")


async def _read(catalog: Catalog, urns: Sequence[Urn], part: Part) -> _Result:
    entities = [e for own in (await catalog.get(urns, [part])).values() for e in (own, *own.twins)]
    if unread := sum(part in entity.unread or not entity.exists for entity in entities):
        return False, f"unread on {unread} of {len(entities)}"
    counts = {
        name: sum(
            len(v) if isinstance(v := getattr(e, field), tuple) else bool(v) for e in entities
        )
        for name, field in _PARTS[part].items()
    }
    return True, f"on {len(entities)}: " + ", ".join(f"{name} {n:,}" for name, n in counts.items())


async def _walk(catalog: Catalog, urn: Urn, way: Direction) -> _Result:
    lineage = await catalog.lineage([urn], [way], limit=_NEIGHBOURS)
    reached = f"{len(lineage.nodes) - 1 + sum(lineage.omitted.values()):,} reached"
    return not lineage.unread, f"incomplete, {reached}" if lineage.unread else reached


def _searches(table: Entity) -> Iterable[tuple[str, Query, bool]]:
    """Each with whether it must find the table."""
    own = partial(Query, (Kind.DATASET,), limit=_SAMPLED)
    itself = partial(own, ids=(id_of(table.urn),))
    yield "id", itself(), True
    yield "name", own(names=(table.name,)), True
    yield "start of a name", own(prefixes=(table.name[:-1] or table.name,)), False
    yield "words", own(phrases=(" ".join(SEARCH_TERM.findall(table.name)[-1:]),)), False
    yield "platform", itself(platforms=(table.platform,)), True
    if table.owners:
        yield "owner", itself(owners=(table.owners[0].urn,)), True
    if labels := table.labels:
        yield "tag or term", itself(labels=(labels[0].urn,)), True
    if table.domain:
        yield "domain", itself(domains=(table.domain.urn,)), True
    yield "column", own(columns=("id",)), False
    yield "column lineage", own(sources=(table.urn,)), False
    yield "dbt test", Query(checks=("unique",)), False
    yield "no owner", own(lacking=frozenset({"owner"})), False
    yield "deprecated", own(deprecated=True), False
    yield "failing", Query(failing=True, limit=_SAMPLED), False


async def _search(catalog: Catalog, query: Query, expected: Urn | None) -> _Result:
    [hits] = await catalog.search([query])
    is_whole = hits.total <= len(hits.entities)
    if expected and is_whole and all(entity.urn != expected for entity in hits.entities):
        return False, f"{hits.total:,} found, but not the table that it should find"
    return True, f"{hits.total:,} found"
