"""Hashes findings' grounds again, and says what has changed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from core.catalog.protocol import Catalog
from core.domain.audience import EVERYONE
from core.domain.clock import to_millis
from core.memory.findings import Drift, Finding, FindingKind, Freshness, State
from core.memory.grounding import (
    GROUND_PARTS,
    Grounds,
    bearing,
    describe,
    differing,
    hashed,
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
            drifts.append(Drift(finding.id, report_id, changes))
    return drifts
