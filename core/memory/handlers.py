"""Memory's entry points."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import assert_never

from core.approvers import ApprovalPolicy
from core.domain.assets import Asset, distinct_assets
from core.domain.audience import EVERYONE, Audience
from core.domain.conversation import Answer, Route, reply
from core.domain.errors import InputError
from core.domain.layout import above_buttons
from core.domain.people import Person
from core.domain.report import Case, Investigation, Report
from core.domain.requests import (
    Forget,
    MemoryRequest,
    OwnWords,
    Recall,
    Remember,
    Review,
    TeachCause,
    Vote,
)
from core.domain.urns import Urn, is_urn
from core.domain.writes import Write
from core.investigation.investigator import Investigator
from core.investigation.report_store import Reports, report_id
from core.investigation.trails import Trails
from core.memory import facts, recall, rechecking
from core.memory.findings import (
    Drift,
    Finding,
    FindingKind,
    Freshness,
    Outcome,
    Source,
    SourceKind,
    State,
    finding_id,
)
from core.memory.grounding import GROUND_PARTS, grounds_of
from core.memory.ledger import OPERATOR, Ledger, with_ledger
from core.memory.own_words import Eraser, own_words
from core.memory.own_writes import absorb
from core.memory.review import Reviews
from core.memory.sharing import provenance_block
from core.memory.teaching import Teaching, checked_claim, learn, new_finding
from core.memory.wording import Objection, objection
from core.store import audiences
from core.store.database import Database
from core.turn import Turn

_MAX_AGENT_GROUNDS = 50
_MAX_FACTS_CHECKED = 40
_MAX_RECALLED = 20


class Memory:
    def __init__(
        self,
        db: Database,
        investigator: Investigator,
        reports: Reports,
        trails: Trails,
        policy: ApprovalPolicy,
        deployment: str,
    ) -> None:
        self._db, self._reports, self._deployment = db, reports, deployment
        self._recall = recall.Recall(db, investigator, reports, deployment)
        self._teaching = Teaching(db, trails, policy)
        self._reviews = Reviews(db, trails, policy)

    async def handle(self, turn: Turn, request: MemoryRequest, erase: Eraser) -> Answer:
        """`erase` removes an author's words from where they were copied outside memory."""
        try:
            return await self._handle(turn, request, erase)
        except InputError as error:
            return reply(Route.MEMORY, str(error), private=True)

    async def investigate(self, turn: Turn, case: Case) -> Investigation:
        return await self._recall.investigate(turn, case)

    async def weigh(self, turn: Turn, report: Report, is_right: bool) -> None:
        await self._reviews.weigh(turn, report, is_right)

    async def annotate(self, turn: Turn, answer: Answer, column: str) -> Answer:
        """Adds what people have taught about a lookup's subject, above its buttons."""
        if answer.route is not Route.LOOKUP or not answer.subjects:
            return answer
        known = await facts.known_about(self._db, turn, answer.subjects[:1])
        relevant = [
            finding
            for finding in known.live
            if finding.kind is FindingKind.FACT
            and (not column or finding.column.casefold() in ("", column.casefold()))
        ]
        told = await facts.remarks(self._db, turn, known, relevant)
        return replace(answer, body=above_buttons(answer.body, told))

    async def verify(self, turn: Turn) -> list[Drift]:
        """Re-checks everything. A drift is returned for a week, so that no correction is lost."""
        doubtful = await self.recheck_all(turn)
        drifts = await with_ledger(
            self._db, lambda ledger: rechecking.recent_drifts(ledger, turn.now), OPERATOR
        )
        return drifts + [
            Drift(result.finding.id, "", result.changes)
            for result in doubtful
            if result.changes and result.finding.is_taught
        ]

    async def recheck_all(
        self, turn: Turn, progress: rechecking.Progress | None = None
    ) -> list[Freshness]:
        """The live findings that have drifted or could not be checked."""
        return await rechecking.recheck_all(self._db, turn, progress)

    async def provenance(self, turn: Turn, report_id: str = "", finding_id: str = "") -> str:
        """The Markdown block that ends a document; empty where there is no such finding."""

        def read(ledger: Ledger) -> str:
            finding = ledger.get(finding_id) if finding_id else ledger.shown_in(report_id)
            grounds = ledger.grounds([finding.id])[finding.id] if finding else {}
            return provenance_block(finding, grounds, self._deployment) if finding else ""

        return await with_ledger(self._db, read, turn.audience)

    async def facts_about(self, turn: Turn, urns: Sequence[Urn]) -> list[Finding]:
        """Those that are fit to be written down: public, undisputed, and their grounds hold."""
        turn = replace(turn, question=replace(turn.question, audience=EVERYONE))
        known = await facts.known_about(self._db, turn, urns)
        taught = [finding for finding in known.live if finding.kind is FindingKind.FACT]
        results = await facts.checked(self._db, turn, known, taught[:_MAX_FACTS_CHECKED])
        return [result.finding for result in results if result.is_fresh and not result.is_disputed]

    async def objection(self, turn: Turn, source: str) -> Objection:
        """Why this report or fact cannot be written to DataHub as it stands."""
        found = await with_ledger(
            self._db, lambda ledger: ledger.get(source) or ledger.shown_in(source), OPERATOR
        )
        if not found:
            return Objection()
        check = Freshness(found, found.changes)
        if found.state is State.LIVE:
            known = await facts.known_about(self._db, turn, [found.subject.urn])
            [check] = await facts.checked(self._db, turn, known, [found])
        return objection(check)

    async def widen(self, key: str, audience: Audience) -> None:
        """The report that answered the question with this key has been shown to more people."""
        report, finding = report_id(key), finding_id(key, FindingKind.REPORT)
        rows = {"reports": ("id", report), "sightings": ("report", report)}
        rows |= {"findings": ("id", finding), "proposals": ("made_by_key", key)}
        await audiences.widen(self._db, rows, audience)

    async def absorb_write(self, turn: Turn, changes: Sequence[Write]) -> None:
        """Our own write, or its undo, is not drift."""
        await absorb(self._db, turn.catalog, changes)

    async def recall(self, turn: Turn, asset: Asset) -> list[Freshness]:
        """The newest findings about an asset, held ones last, each hashed again."""
        known = await facts.known_about(self._db, turn, asset.urns)
        return await self._recall.check(turn, known, [*known.live, *known.held][:_MAX_RECALLED])

    async def persist(self, turn: Turn, agent: str, claim: str, urns: Sequence[Urn]) -> Outcome:
        """An agent's claim about the first URN, resting on all of them. Raises `InputError`."""
        claim = checked_claim(claim)
        if not 0 < len(urns) <= _MAX_AGENT_GROUNDS:
            raise InputError(f"Give 1 to {_MAX_AGENT_GROUNDS} URNs that the claim rests on.")
        entities = await turn.catalog.get(list(filter(is_urn, urns)), GROUND_PARTS)
        for urn in urns:
            if urn not in entities or not entities[urn].is_live:
                raise InputError(f"{urn[:300]} is not in the catalogue. Search for its URN first.")
        assets = distinct_assets(entities[urn] for urn in urns)
        source = Source(SourceKind.AGENT, agent, agent)
        new = new_finding(turn, FindingKind.FACT, assets[0], claim, source)
        return await learn(self._db, turn, new, assets[0], await grounds_of(assets))

    async def freshness(self, turn: Turn, finding_id: str) -> Freshness:
        """Changes nothing. Raises `InputError` for an unknown id."""
        wanted = finding_id.strip().lower()
        if not (
            finding := await with_ledger(self._db, lambda ledger: ledger.get(wanted), turn.audience)
        ):
            raise InputError(f"There is no finding {finding_id[:40]}. Recall an asset to see ids.")
        if finding.state is State.DRIFTED:
            return Freshness(finding, finding.changes)
        known = await facts.known_about(self._db, turn, [finding.subject.urn])
        return (await self._recall.check(turn, known, [finding]))[0]

    async def counts(self) -> dict[str, int]:
        """Findings by state, and reports by whether they came from memory."""

        def read(ledger: Ledger) -> dict[str, int]:
            rows = ledger.tx.all(
                "SELECT from_memory, COUNT(*) AS n FROM sightings GROUP BY from_memory"
            )
            shown = {row["from_memory"]: row["n"] for row in rows}
            reports = {"investigated": shown.get(0, 0), "from_memory": shown.get(1, 0)}
            return {state.value: ledger.count(state) for state in State} | reports

        return await with_ledger(self._db, read)

    async def _handle(self, turn: Turn, request: MemoryRequest, erase: Eraser) -> Answer:
        match request:
            case Remember():
                return await self._teaching.remember(turn, teacher(turn), request)
            case Forget():
                return await self._teaching.forget(turn, teacher(turn), request)
            case OwnWords():
                return await own_words(self._db, turn, teacher(turn), request, erase)
            case TeachCause():
                report = await self._report(request.report)
                return await self._teaching.cause(turn, teacher(turn), request, report)
            case Vote():
                report, is_right = await self._report(request.report), request.verb == "right"
                return await self._reviews.vote(turn, teacher(turn), report, is_right)
            case Review(id=""):
                return await self._reviews.waiting(turn)
            case Review():
                return await self._reviews.settle(turn, teacher(turn), request)
            case Recall(moment=datetime() as moment):
                asset = await turn.asset(request.asset) if request.asset else None
                return await facts.past_answer(self._db, turn, asset, moment)
            case Recall():
                asset = await turn.asset(request.asset)
                return await facts.recall_answer(self._db, turn, asset, self._recall.check)
        assert_never(request)

    async def _report(self, report_id: str) -> Report:
        if not (report := await self._reports.load(report_id)):
            raise InputError("I no longer have that report. Ask me to investigate again.")
        return report


def teacher(turn: Turn) -> Person:
    asker = turn.question.asker
    if not asker or not asker.is_member:
        raise InputError(
            "Only a member of the workspace can teach or correct me, and only in Slack."
        )
    return asker
