"""Recall before every investigation: answer from memory, investigate the gap, or start afresh."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from enum import Enum, auto
from functools import partial

from core.catalog.protocol import CatalogError
from core.domain.assets import Asset
from core.domain.digests import digest_of
from core.domain.layout import Bullets, Layout, Line, Link, note, paragraph
from core.domain.phrases import ago, counted, shortened, timestamp
from core.domain.report import Case, Evidence, Investigation, Report
from core.domain.urns import Urn
from core.health.examination import EVIDENCE_PARTS
from core.health.rules import incident
from core.investigation.impact import blast_radius
from core.investigation.investigator import Investigator
from core.investigation.report_store import Reports
from core.investigation.write_up import LINEAGE_UNREAD
from core.memory.facts import Known, checked, known_about, remarks
from core.memory.findings import Finding, FindingKind, Freshness, Outcome, Source, SourceKind, State
from core.memory.grounding import Grounds, grounds_of, hashed
from core.memory.ledger import Ledger, with_ledger
from core.memory.primed import PrimedCatalog
from core.memory.rechecking import judge, retire_drifted
from core.memory.resolver import resolve_report
from core.memory.sharing import pick_up
from core.memory.sightings import judgements, note_sighting, recurrence, voters
from core.memory.teaching import new_finding
from core.store.database import Database
from core.turn import Turn

_REUSED_FOR = timedelta(days=7)
_PARTIAL_FOR = timedelta(hours=1)  # where part of the lineage went unvisited
_IMPACT_FOR = timedelta(hours=1)  # what lies downstream is no ground, so it is counted again
_CHANGES_SHOWN = 5


class Coverage(Enum):
    RICH = auto()  # this asset and kind of question, investigated lately
    SPARSE = auto()  # this asset, but something is missing: what is known is read first
    GAP = auto()


@dataclass(frozen=True)
class _Recollection:
    coverage: Coverage
    finding: Finding | None = None  # the closest investigation
    grounds: Grounds | None = None
    leads: tuple[Urn, ...] = ()


def recollect(ledger: Ledger, turn: Turn, case: Case) -> _Recollection:
    """What memory holds for this asset and kind of question; the wording plays no part."""
    live = ledger.about(case.subject.urns, [State.LIVE])
    blamed = (urn for finding in live for urn in finding.origins if urn not in case.excluded)
    leads = tuple(dict.fromkeys(blamed))[:5]
    reports = [finding for finding in live if finding.kind is FindingKind.REPORT]
    exact = next((finding for finding in reports if finding.topic == _topic(case)), None)
    if not (closest := exact or next(iter(reports), None)):
        return _Recollection(Coverage.SPARSE if leads else Coverage.GAP, leads=leads)
    is_recent = _age(turn, closest) <= _REUSED_FOR
    coverage = Coverage.RICH if exact and is_recent and not case.afresh else Coverage.SPARSE
    return _Recollection(coverage, closest, ledger.grounds([closest.id])[closest.id], leads)


@dataclass(frozen=True)
class Recall:
    db: Database
    investigator: Investigator
    reports: Reports
    deployment: str

    async def investigate(self, turn: Turn, case: Case) -> Investigation:
        known = await with_ledger(
            self.db, lambda ledger: recollect(ledger, turn, case), turn.audience
        )
        primed = PrimedCatalog(turn.catalog)
        turn = replace(turn, catalog=primed)
        case = replace(case, leads=tuple(dict.fromkeys((*case.leads, *known.leads))))
        freshness = await self._recheck(turn, primed, known)
        result = None
        if freshness and freshness.is_fresh and known.coverage is Coverage.RICH:
            result = await self._reuse(turn, case, primed, freshness)
        result = result or await self._forage(turn, case, freshness)
        for asset in result.assets.values():
            primed.entities.update({twin.urn: twin for twin in asset.twins})
        await pick_up(self.db, turn, result.assets)
        return replace(result, remarks=(*result.remarks, *await self._remarks(turn, case, result)))

    async def check(self, turn: Turn, known: Known, findings: Sequence[Finding]) -> list[Freshness]:
        """Hashes the grounds again, and judges the investigations among them at today's time."""
        ids = [finding.id for finding in findings]
        primed = PrimedCatalog(turn.catalog)
        if any(finding.report_id for finding in findings):
            held = await with_ledger(self.db, lambda ledger: ledger.grounds(ids))
            urns = sorted({urn for grounds in held.values() for urn in grounds})
            try:
                primed.entities.update(await primed.get(urns, EVIDENCE_PARTS))
            except CatalogError:
                return [Freshness(f, unchecked=(f.subject.name,)) for f in findings]
        results = await checked(self.db, replace(turn, catalog=primed), known, findings)
        return [await self._rejudged(turn, primed, result) for result in results]

    async def _rejudged(self, turn: Turn, primed: PrimedCatalog, check: Freshness) -> Freshness:
        finding = check.finding
        if not finding.report_id or not check.is_fresh:
            return check
        if not (stored := await self._stored_report(finding, primed)):
            return replace(check, unchecked=("its report",))
        subject = Asset.of(primed.entities[stored.subject.urn])
        case = Case(subject, stored.concern, "", stored.column, frozenset(stored.excluded))
        report = self.investigator.reassess(turn, case, stored, primed.entities).report
        if _agrees(report, finding):
            return check
        verdict = f"the result has become {report.severity}: {report.verdict.rstrip('.')}"
        return replace(check, changes=(*check.routine, verdict))

    async def _stored_report(self, finding: Finding, primed: PrimedCatalog) -> Report | None:
        """The finding's report, if every asset that it checked has been read again."""
        stored = await self.reports.load(finding.report_id)
        return stored if stored and primed.entities.keys() >= set(stored.checked) else None

    async def _recheck(
        self, turn: Turn, primed: PrimedCatalog, known: _Recollection
    ) -> Freshness | None:
        finding, then = known.finding, known.grounds
        if not finding or not then:
            return None
        try:
            entities = await primed.get(sorted(then), EVIDENCE_PARTS)
        except CatalogError:
            return Freshness(finding, unchecked=("the grounds",))
        now = await hashed(entities.values())

        def work(ledger: Ledger) -> Freshness:
            freshness = judge(ledger, finding, then, now)
            if freshness.changes:
                retire_drifted(ledger, finding.id, freshness.changes, turn.now)
            return freshness

        freshness = await with_ledger(self.db, work, turn.audience)
        # What was only partly read gets a second chance in the investigation.
        is_partial = bool(freshness.unchecked)
        primed.entities.update({u: e for u, e in entities.items() if not (is_partial and e.unread)})
        return freshness

    async def _reuse(
        self, turn: Turn, case: Case, primed: PrimedCatalog, check: Freshness
    ) -> Investigation | None:
        finding = check.finding
        if not (stored := await self._stored_report(finding, primed)):
            return None
        if not _is_whole(stored) and (not stored.suspects or _age(turn, finding) > _PARTIAL_FOR):
            return None  # a fault may since have begun where nothing was hashed
        if _age(turn, finding) > _IMPACT_FOR or not stored.impact.is_complete:
            sources = [Asset.of(primed.entities[source.urn]) for source in stored.impact.sources]
            stored = replace(stored, impact=await blast_radius(primed, sources, case.subject))
        result = await asyncio.to_thread(
            self.investigator.reassess, turn, case, stored, primed.entities
        )
        if result.report.id == stored.id:
            return None  # a retry of the request that made it
        if not _agrees(result.report, finding):
            if check.routine:  # not so routine after all
                retire = partial(
                    retire_drifted, finding_id=finding.id, changes=check.routine, now=turn.now
                )
                await with_ledger(self.db, retire, turn.audience)
            return None
        if await self.db.transaction(lambda tx: voters(tx, turn, result.report, is_right=False)):
            return None

        refreshed = await grounds_of(result.assets.values()) if check.routine else {}

        def record(ledger: Ledger) -> None:
            if refreshed:
                ledger.lock(finding.subject.urn)
                ledger.set_grounds(finding.id, refreshed)
            note_sighting(ledger.tx, turn, result.report, finding.id, from_memory=True)

        await with_ledger(self.db, record)
        preface = _remembered(turn, check, len(result.assets))
        return replace(result, from_memory=True, preface=preface)

    async def _forage(self, turn: Turn, case: Case, check: Freshness | None) -> Investigation:
        if check and check.finding.topic != _topic(case):
            check = replace(check, unchecked=())  # it was not going to be the answer
        try:
            result = await self.investigator.investigate(turn, case)
        except CatalogError as error:
            if not check or not check.unchecked:
                raise
            raise CatalogError(
                f"I have a finding from {timestamp(check.finding.created_at)}, but could not"
                f" re-check it, so I will not repeat it. {error}"
            ) from error
        report = result.report
        source = Source(SourceKind.INVESTIGATION, self.deployment, self.deployment)
        new = replace(
            new_finding(turn, FindingKind.REPORT, case.subject, report.verdict, source),
            topic=_topic(case),
            origins=tuple(sorted(suspect.asset.urn for suspect in report.suspects)),
            report_id=report.id,
            investigated_at=turn.now,
            signature=_signature(report),
        )
        if new.audience and not (case.excluded or case.failure):
            new = replace(new, audience="", permalink="")  # it rests on the catalogue alone
        grounds = await grounds_of(result.assets.values())

        def record(ledger: Ledger) -> Outcome:
            outcome = resolve_report(ledger, new, grounds)
            note_sighting(ledger.tx, turn, report, outcome.finding.id, from_memory=False)
            return outcome

        preface = _investigated(turn, await with_ledger(self.db, record, turn.audience), check)
        return replace(result, preface=preface)

    async def _remarks(self, turn: Turn, case: Case, result: Investigation) -> Layout:
        report = result.report
        known = await known_about(
            self.db, turn, [*case.subject.urns, *(s.asset.urn for s in report.suspects)]
        )
        said = [finding for finding in known.live if finding.kind is not FindingKind.REPORT]
        told = await remarks(self.db, turn, known, said)
        history = await self.db.transaction(
            lambda tx: (*recurrence(tx, turn, report), *judgements(tx, turn, report))
        )
        if not known.held:
            return (*told, *history)
        sources = ", ".join(dict.fromkeys(finding.author for finding in known.held[:3]))
        waiting = f"{counted(len(known.held), 'claim')} waiting for review, from {sources}."
        return (*told, *history, note(f"Not used: {waiting} Say “review” to see what waits."))


def _topic(case: Case) -> str:
    without = f"without {digest_of(sorted(case.excluded))[:12]}" if case.excluded else ""
    return " ".join(filter(None, [case.concern, case.column.casefold(), without]))


def _signature(report: Report, left_out: str = incident.RULE.name) -> str:
    """Without incidents: other people's are drift, and the bot's own only repeat the result."""

    def rules(evidence: Sequence[Evidence]) -> list[str]:
        return sorted(each.rule for each in evidence if each.rule != left_out)

    suspects = sorted((suspect.asset.urn, rules(suspect.evidence)) for suspect in report.suspects)
    return digest_of([suspects, rules(report.symptoms), report.severity])


def _agrees(report: Report, finding: Finding) -> bool:
    """Release 1 signed incidents too."""
    return finding.signature in (_signature(report), _signature(report, left_out=""))


def _age(turn: Turn, finding: Finding) -> timedelta:
    return turn.now - (finding.investigated_at or finding.created_at)


def _is_whole(report: Report) -> bool:
    visited = sum(node.visited for node in report.graph)
    return visited > report.upstream_total and LINEAGE_UNREAD not in report.lineage_gaps


def _when_and_where(turn: Turn, finding: Finding) -> Line:
    when = ago(finding.created_at, turn.now)
    if turn.now - finding.created_at >= timedelta(hours=1):
        when += f" ({timestamp(finding.created_at)})"
    if finding.thread and finding.thread == turn.question.thread:
        return (f"{when} in this thread",)
    if finding.permalink:
        return f"{when} in ", Link("another thread", finding.permalink)
    return (f"{when} elsewhere",)


def _remembered(turn: Turn, check: Freshness, assets: int) -> Layout:
    held = "nothing that it rests on has changed"
    if check.routine:
        held = f"{len(check.routine)} had new loads, and the result is the same"
    found = _when_and_where(turn, check.finding)
    rechecked = f". I re-checked {counted(assets, 'asset')}; {held}."
    rechecked += " For a new search, say “check again”." if turn.question.thread else ""
    return (note("From memory: found ", *found, rechecked),)


def _investigated(turn: Turn, outcome: Outcome, check: Freshness | None) -> Layout:
    old = outcome.previous
    if check and check.changes and not (old and old.changes):
        old = replace(check.finding, changes=check.changes)  # of another kind of question
    if old and old.changes:
        found = _when_and_where(turn, old)
        lead = paragraph("What I found ", *found, " no longer holds, so I investigated again.")
        items = tuple((shortened(change, 400),) for change in old.changes[:_CHANGES_SHOWN])
        return lead, Bullets(items, "What changed", len(old.changes))
    if check and check.unchecked:
        unread = shortened(", ".join(check.unchecked), 200)
        return (note(f"I could not re-check {unread} for my earlier finding, so I looked again."),)
    if old and old.state is State.SUPERSEDED and old.claim != outcome.finding.claim:
        now = ". Judged as of now, the result is different."
        return (note(f"I found “{old.claim}” ", *_when_and_where(turn, old), now),)
    return ()
