"""A SHA-256 for each facet of an entity, and words for what differs between two of them."""

import asyncio
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from hashlib import sha256

from cachetools import LRUCache

from core.domain.assets import Asset
from core.domain.conventions import Conventions
from core.domain.digests import digest_of
from core.domain.entities import Column, Entity, Part, Result
from core.domain.phrases import shortened, timestamp
from core.domain.urns import Urn, id_of
from core.memory.findings import Finding, SourceKind
from core.sql.comparing import without_comments

GROUND_PARTS = frozenset({Part.SCHEMA, Part.UPSTREAMS, Part.COLUMN_LINEAGE, Part.SIGNALS, Part.SQL})
_DETAILS_NAMED = 6

# key -> (value, label). Labels only word a change: they are not hashed.
FacetState = Mapping[str, tuple[str, str]]


class Facet(StrEnum):
    EXISTENCE = "existence"
    SCHEMA = "schema"
    LINEAGE = "lineage"
    DESCRIPTION = "description"
    OWNERSHIP = "ownership"
    HEALTH = "health"
    ACTIVITY = "activity"  # apart from health, because a healthy table changes it with every load
    SQL = "SQL"
    VALUES = "values"  # column profiles, which also move with every load


_ROUTINE = frozenset({Facet.ACTIVITY, Facet.VALUES})


@dataclass(frozen=True, slots=True)
class Ground:
    urn: Urn
    name: str
    digests: Mapping[Facet, str]  # a facet that could not be read has none
    states: Mapping[Facet, FacetState] = field(default_factory=dict, compare=False)


Grounds = Mapping[Urn, Ground]
_recent: LRUCache[Urn, tuple[Entity, Ground]] = LRUCache(250)


def ground(entity: Entity) -> Ground:
    states = {
        facet: read(entity)
        for facet, (parts, read) in _READERS.items()
        if not entity.unread & {Part.CARD, *parts}
    }
    digests = {facet: digest_state(state) for facet, state in states.items()}
    return Ground(entity.urn, entity.name, digests, states)


async def hashed(entities: Iterable[Entity]) -> dict[Urn, Ground]:
    """In an incident the same entities come again and again, and comparing costs far less."""
    pairs = [(entity, _recent.get(entity.urn)) for entity in entities]

    def work() -> dict[Urn, tuple[Entity, Ground]]:
        return {
            new.urn: (new, old[1] if old and (old[0] is new or old[0] == new) else ground(new))
            for new, old in pairs
        }

    _recent.update(found := await asyncio.to_thread(work))
    return {urn: held for urn, (_, held) in found.items()}


async def grounds_of(assets: Iterable[Asset]) -> dict[Urn, Ground]:
    return await hashed([twin for asset in assets for twin in asset.twins])


def digest_state(state: FacetState) -> str:
    return digest_of({key: value for key, (value, _) in state.items()})


def bearing(finding: Finding, urn: Urn) -> frozenset[Facet]:
    """The facets of one ground whose change puts a finding in doubt."""
    if not finding.is_taught:
        return frozenset(Facet) - (frozenset() if urn in finding.origins else _ROUTINE)
    if finding.source.kind is SourceKind.AGENT:
        return frozenset(Facet) - _ROUTINE
    # What a person says of a table outlasts one bad night.
    return frozenset(Facet) - _ROUTINE - {Facet.HEALTH}


def differing(then: Ground, now: Ground) -> list[Facet]:
    return [
        f for f in Facet if f in then.digests and now.digests.get(f) not in (None, then.digests[f])
    ]


def describe(now: Ground, before: Mapping[Facet, FacetState]) -> str:
    """What happened to the facets in `before`, which holds their earlier states."""
    if Facet.EXISTENCE in before:
        return "it is now in the catalogue" if now.states[Facet.EXISTENCE] else "it was deleted"
    # A column that comes or goes takes its description along; once is enough to say so.
    moved = before[Facet.SCHEMA].keys() ^ now.states[Facet.SCHEMA] if Facet.SCHEMA in before else ()
    details = [
        detail
        for facet, state in before.items()
        for detail in _details(facet, state, now.states[facet], moved)
    ]
    extra = len(details) - _DETAILS_NAMED
    return ", ".join(details[:_DETAILS_NAMED]) + (f", and {extra} more" if extra > 0 else "")


def description_key(column: str) -> str:
    return f"column {column}" if column else "asset"


def incident_entry(title: str) -> tuple[str, str]:
    return "open", f"incident “{shortened(title, 80)}”"


def _details(
    facet: Facet, old: FacetState, new: FacetState, moved: Collection[str]
) -> Iterator[str]:
    for key in sorted(old.keys() | new.keys(), key=lambda key: (key in new, key)):
        was, label = old.get(key, (None, ""))
        value, label = new.get(key, (None, label))
        if was == value or (facet is Facet.DESCRIPTION and key in moved):
            continue
        if facet in (Facet.DESCRIPTION, Facet.SQL):
            yield f"{label} was {'removed' if value is None else 'edited' if was else 'added'}"
        elif facet is Facet.VALUES:
            yield f"{label} changed"
        elif value is None:
            yield f"{label} is {'no longer ' + str(was) if facet is Facet.HEALTH else 'gone'}"
        elif was is not None:
            yield f"{label} went from {was or 'unstated'} to {value or 'unstated'}"
        else:
            is_reading = facet in (Facet.HEALTH, Facet.ACTIVITY)
            yield f"{label} is now {value}" if is_reading else f"{label} is new"


def _existence(entity: Entity) -> FacetState:
    return {"exists": ("yes", "")} if entity.is_live else {}


def _collect(entries: Iterable[tuple[str, str, str]]) -> FacetState:
    """Entries may share a key, as one owner's two roles do."""
    values: dict[str, set[str]] = {}
    labels: dict[str, str] = {}
    for key, value, label in entries:
        values.setdefault(key, set()).add(value)
        labels[key] = label
    return {key: (" and ".join(sorted(held)), labels[key]) for key, held in values.items()}


def _schema(entity: Entity) -> FacetState:
    return _collect((description_key(c.name), _type(c), f"column {c.name}") for c in entity.columns)


def _type(column: Column) -> str:
    # Unknown is hashed as "not null", as it is in the digests that are already stored.
    not_null = "" if column.nullable else " not null"
    key = " key" if column.is_key else ""
    return f"{column.type}{not_null}{key}".strip()


def _lineage(entity: Entity) -> FacetState:
    state = {urn: ("upstream", f"upstream {id_of(urn)}") for urn in entity.upstreams}
    for edge in entity.column_edges:
        source, target = edge.upstream, edge.downstream
        label = f"the link from {id_of(source.urn)}.{source.name} to {target.name}"
        state[f"{source.urn} {source.name} > {target.urn} {target.name}"] = "upstream", label
    return state


def _description(entity: Entity) -> FacetState:
    texts = [("", entity.description), *((c.name, c.description) for c in entity.columns)]
    return _collect(
        (
            description_key(column),
            sha256(" ".join(text.split()).encode(errors="replace")).hexdigest(),
            f"the description of {column}" if column else "its description",
        )
        for column, text in texts
        if text.strip()
    )


def _ownership(entity: Entity) -> FacetState:
    return _collect((owner.urn, owner.role, f"owner {owner.name}") for owner in entity.owners)


def _latest(results: Iterable[Result]) -> Result | None:
    finished = (result for result in results if result.status != "STARTED")
    return max(finished, key=lambda result: (result.at, result.status), default=None)


def _status(result: Result) -> str:
    known = {"SUCCESS": "passing", "FAILURE": "failing", "ERROR": "erroring"}
    return known.get(result.status, result.status.lower().replace("_", " "))


def _health(entity: Entity) -> FacetState:
    state = {i.urn: incident_entry(i.title) for i in entity.incidents if i.active}
    for assertion in entity.assertions:
        if result := _latest(assertion.results):
            state[assertion.urn] = _status(result), f"assertion “{shortened(assertion.name, 80)}”"
    for test in entity.tests:
        state[test.urn] = "passing" if test.passing else "failing", f"test “{test.name}”"
    if run := _latest(entity.runs):
        state["run"] = _status(run), "its latest run"
    if entity.deprecation is not None:
        state["deprecation"] = "deprecated", "it"
    # Found by its words and not by a setting, so that every deployment gets the same digest.
    if sla := Conventions().sla(entity):
        state["sla"] = ", ".join(sorted(map(str, sla.values))), "its SLA"
    return state


def _activity(entity: Entity) -> FacetState:
    state = {}
    if written := Asset((entity,)).last_written():
        state["write"] = timestamp(written), "its last write"
    if run := _latest(entity.runs):
        state["run"] = timestamp(run.at), "its last run"
    if counts := [(p.at, p.rows) for p in entity.profiles if p.at and p.rows is not None]:
        state["rows"] = f"{max(counts)[1]:,}", "its row count"
    return state


def _sql(entity: Entity) -> FacetState:
    code = without_comments(entity.view_sql)
    return {"sql": (digest_of(code), "its SQL")} if code else {}


def _values(entity: Entity) -> FacetState:
    """Only a hash is kept, since a profile can hold real values."""
    columns = next((profile.columns for profile in entity.profiles if profile.columns), ())
    figures = sorted(map(repr, columns))
    return {"profile": (digest_of(figures), "its column profile")} if figures else {}


_READERS: Mapping[Facet, tuple[set[Part], Callable[[Entity], FacetState]]] = {
    Facet.EXISTENCE: (set(), _existence),
    Facet.SCHEMA: ({Part.SCHEMA}, _schema),
    Facet.LINEAGE: ({Part.UPSTREAMS, Part.COLUMN_LINEAGE}, _lineage),
    Facet.DESCRIPTION: ({Part.SCHEMA}, _description),
    Facet.OWNERSHIP: (set(), _ownership),
    Facet.HEALTH: ({Part.SIGNALS}, _health),
    Facet.ACTIVITY: ({Part.SIGNALS}, _activity),
    Facet.SQL: ({Part.SQL}, _sql),
    Facet.VALUES: ({Part.SIGNALS}, _values),
}
