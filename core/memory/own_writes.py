"""Keeps the bot's own writes from counting as drift."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from core.catalog.protocol import Catalog
from core.domain.entities import Entity, Part
from core.domain.urns import Urn, column_name
from core.domain.writes import (
    RaiseIncident,
    SetDeprecation,
    SetDescription,
    SetIncidentState,
    SetOwner,
    Write,
)
from core.memory.findings import State
from core.memory.grounding import (
    Facet,
    Ground,
    description_key,
    digest_state,
    ground,
    incident_entry,
)
from core.memory.ledger import OPERATOR, Ledger, with_ledger
from core.store.database import Database


@dataclass(frozen=True)
class _Patch:
    urn: Urn
    facet: Facet
    key: str
    entry: tuple[str, str] | None


async def absorb(db: Database, catalog: Catalog, changes: Sequence[Write]) -> None:
    """Updates stored hashes for the bot's own writes, so that only others' edits show as drift."""
    urns = [c.urn for c in changes if isinstance(c, SetIncidentState) or _entry_of(c)]
    entities = await catalog.get(urns, {Part.SCHEMA, Part.SIGNALS}) if urns else {}
    for patch in [patch for change in changes for patch in _patches(change, entities)]:
        await with_ledger(db, partial(_apply, patch=patch), OPERATOR)


def _entry_of(change: Write) -> tuple[Facet, str] | None:
    """Documents, links, labels, domains and path weights are in no facet."""
    match change:
        case SetDescription():
            return Facet.DESCRIPTION, description_key(column_name(change.column))
        case SetOwner():
            return Facet.OWNERSHIP, change.owner
        case SetDeprecation():
            return Facet.HEALTH, "deprecation"
    return None


def _patches(change: Write, entities: Mapping[Urn, Entity]) -> list[_Patch]:
    if isinstance(change, RaiseIncident):
        return [_Patch(change.asset, Facet.HEALTH, change.urn, incident_entry(change.title))]
    if isinstance(change, SetIncidentState):
        incident = entities[change.urn]
        entry = incident_entry(incident.name) if change.active else None
        return [_Patch(urn, Facet.HEALTH, change.urn, entry) for urn in incident.related]
    if not (written := _entry_of(change)):
        return []
    facet, key = written
    state = ground(entities[change.urn]).states.get(facet)
    return [] if state is None else [_Patch(change.urn, facet, key, state.get(key))]


def _apply(ledger: Ledger, patch: _Patch) -> None:
    where = "state IN (?, ?) AND id IN (SELECT finding FROM grounds WHERE urn = ?) ORDER BY subject"
    for finding in ledger.select(where, [State.LIVE, State.HELD, patch.urn]):
        ledger.lock(finding.subject.urn)
        grounds = ledger.grounds([finding.id])[finding.id]
        old = grounds.get(patch.urn)
        if not old or not (digest := old.digests.get(patch.facet)):
            continue
        state = {k: v for k, v in ledger.states([digest])[digest].items() if k != patch.key}
        state |= {patch.key: patch.entry} if patch.entry else {}
        digests = {**old.digests, patch.facet: digest_state(state)}
        grounds[patch.urn] = Ground(old.urn, old.name, digests, {patch.facet: state})
        ledger.set_grounds(finding.id, grounds)
