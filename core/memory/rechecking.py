"""Hashes findings' grounds again, and says what has changed."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from core.catalog.protocol import Catalog
from core.domain.audience import EVERYONE
from core.domain.clock import to_millis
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
from core.health.examination import EVIDENCE_PARTS
from core.memory.findings import Drift, Finding, FindingKind, Freshness, State
from core.memory.grounding import (
    GROUND_PARTS,
    Facet,
    Ground,
    Grounds,
    bearing,
    describe,
    description_key,
    differing,
    digest_state,
    ground,
    hashed,
    incident_entry,
)
from core.memory.ledger import OPERATOR, Ledger, with_ledger
from core.store.database import Database
from core.turn import Turn

Progress = Callable[[int, int], None]
_DRIFT_OWED_FOR = timedelta(days=7)  # a daily round that fails has six more chances
_ENDINGS = {
    State.DRIFTED: "its grounds changed",
    State.SUPERSEDED: "the finding was replaced",
    State.REJECTED: "the finding was marked as wrong",
    State.FORGOTTEN: "the finding was withdrawn",
}


class PrimedCatalog:
    """Serves `get` from what this turn has already read, and passes every other call on."""

    def __init__(self, inner: Catalog) -> None:
        self.inner = inner
        self.entities: dict[Urn, Entity] = {}  # read with EVIDENCE_PARTS
        self.search = inner.search
        self.lineage = inner.lineage
        self.write = inner.write
        self.has_documents = inner.has_documents

    @property
    def as_of(self) -> datetime | None:
        return self.inner.as_of

    async def get(
        self, urns: Sequence[Urn], parts: Collection[Part] = (), budget: int | None = None
    ) -> dict[Urn, Entity]:
        held = self.entities if set(parts) <= set(EVIDENCE_PARTS) else {}
        missing = [urn for urn in urns if urn not in held]
        read = await self.inner.get(missing, parts, budget) if missing else {}
        return {urn: read.get(urn) or held[urn] for urn in urns}

    async def close(self) -> None:
        """The catalogue outlives the turn."""


def judge(ledger: Ledger, finding: Finding, then: Grounds, now: Grounds) -> Freshness:
    changes: list[str] = []
    routine: list[str] = []
    unchecked: list[str] = []
    for urn in sorted(then, key=lambda urn: (urn not in finding.origins, then[urn].name, urn)):
        old, new, bears = then[urn], now[urn], bearing(finding, urn)
        if unread := [f for f in old.digests if f in bears and f not in new.digests]:
            unchecked.append(f"{old.name} ({', '.join(unread)})")
        moved = differing(old, new)
        named = [facet for facet in moved if facet in bears]
        if named or (finding.kind is FindingKind.REPORT and moved):
            states = ledger.states([old.digests[facet] for facet in moved])
            words = describe(new, {facet: states[old.digests[facet]] for facet in named or moved})
            (changes if named else routine).append(f"{old.name}: {words}")
    return Freshness(finding, _once(changes), _once(unchecked), _once(routine))


def _once(lines: Sequence[str]) -> tuple[str, ...]:
    """Drops repeated lines: twins often change alike."""
    return tuple({line.casefold(): line for line in lines}.values())


async def recheck(db: Database, catalog: Catalog, findings: Sequence[Finding]) -> list[Freshness]:
    """Compares the findings' grounds with the catalogue, in one request. Raises `CatalogError`."""
    if not findings:
        return []
    held = await with_ledger(db, lambda ledger: ledger.grounds([f.id for f in findings]))
    urns = sorted({urn for grounds in held.values() for urn in grounds})
    entities = await catalog.get(urns, GROUND_PARTS) if urns else {}

    now = await hashed(entities.values())

    def work(ledger: Ledger) -> list[Freshness]:
        return [judge(ledger, finding, held[finding.id], now) for finding in findings]

    return await with_ledger(db, work)


def retire_drifted(ledger: Ledger, finding_id: str, changes: Sequence[str], now: datetime) -> None:
    if (finding := ledger.get_locked(finding_id)) and finding.state is State.LIVE:
        drifted = replace(finding, changes=tuple(changes))
        ledger.retire(drifted, State.DRIFTED, now, "the re-check", "; ".join(changes))


async def recheck_all(db: Database, turn: Turn, progress: Progress | None) -> list[Freshness]:
    """Returns those that are not fresh. Drift retires a conclusion; a fact gets a warning."""
    total = await with_ledger(db, lambda ledger: ledger.count(State.LIVE))
    doubtful: list[Freshness] = []
    done, last = 0, ""

    def next_page(ledger: Ledger) -> list[Finding]:
        return ledger.page(last, State.LIVE)

    def retire(ledger: Ledger) -> None:
        if result.changes and not result.finding.is_taught:
            retire_drifted(ledger, result.finding.id, result.changes, turn.now)

    while page := await with_ledger(db, next_page, OPERATOR):
        for start in range(0, len(page), 25):  # a report may rest on a hundred assets
            batch = page[start : start + 25]
            for result in await recheck(db, turn.catalog, batch):
                if not result.is_fresh:
                    doubtful.append(result)
                    await with_ledger(db, retire, OPERATOR)
            done += len(batch)
            if progress:
                progress(done, max(done, total))
        last = page[-1].id
    return doubtful


def recent_drifts(ledger: Ledger, now: datetime) -> list[Drift]:
    """What has lately stopped being believed, once for each report that showed it."""
    retired = ledger.select(
        "state IN (?, ?, ?, ?) AND valid_from IS NOT NULL AND valid_to >= ? ORDER BY seq",
        [*_ENDINGS, to_millis(now - _DRIFT_OWED_FOR)],
    )
    drifts = []
    for finding in retired:
        shown = ledger.tx.all("SELECT report FROM sightings WHERE finding = ?", [finding.id])
        successor = Ledger(ledger.tx, EVERYONE).get(finding.successor)  # it is quoted in DataHub
        ending = _ENDINGS[finding.state] + (f" by “{successor.claim}”" if successor else "")
        for report_id in [row["report"] for row in shown] or [""]:
            changes = finding.changes or (f"{finding.subject.name}: {ending}",)
            drifts.append(Drift(finding.id, report_id, changes, finding.subject.urn))
    return drifts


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
