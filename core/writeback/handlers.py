"""Write-back's one way in. Nothing reaches the catalogue without a person's approval."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import assert_never

from core.approvers import ApprovalPolicy
from core.catalog.protocol import CatalogError
from core.domain.assets import Asset
from core.domain.conversation import Answer, ProposalCard, Route, reply
from core.domain.digests import derived_id
from core.domain.entities import Incident
from core.domain.layout import Layout, Span
from core.domain.people import Person
from core.domain.report import Investigation, Report
from core.domain.requests import ChangeRequest, Decide, ListProposals, WriteRequest
from core.investigation.report_store import Reports
from core.investigation.trails import Trails
from core.memory.findings import Drift, Finding
from core.memory.handlers import Memory
from core.store.database import Database
from core.turn import Turn
from core.writeback.approval import Decisions
from core.writeback.cards import card_of
from core.writeback.changes import Changes
from core.writeback.contents import exact_text, showable
from core.writeback.descriptions import description_target
from core.writeback.documents import Documents, report_topic
from core.writeback.incidents import resolve_incident
from core.writeback.proposal import MYCELIUM, Change, Content, Proposal, Refusal, State
from core.writeback.store import Proposals

OFF = (
    "Write-back is off, so I change nothing in DataHub. To turn it on, set "
    "MYCELIUM_WRITEBACK_ENABLED=true and restart Mycelium. Every change will still need approval."
)
NOBODY = "A change needs a person to ask for it and to approve it. Ask me in Slack."
_AGENT = Person("", "an agent")
log = logging.getLogger(__name__)


class WriteBack:
    def __init__(
        self,
        db: Database,
        reports: Reports,
        memory: Memory,
        trails: Trails,
        policy: ApprovalPolicy,
        render: Callable[[Layout], str],
        enabled: bool,
    ) -> None:
        self.is_enabled, self._policy = enabled, policy
        self._proposals = Proposals(db)
        self._documents = Documents(memory, trails, render)
        self._changes = Changes(reports, memory, self._documents, self._proposals)
        self._decisions = Decisions(self._proposals, policy, memory)

    async def handle(self, turn: Turn, *requests: WriteRequest) -> Answer:
        """Of several changes, each has its own proposal or its own refusal."""
        first, *more = answers = [await self._handle(turn, request) for request in requests]
        if not more:
            return first
        return Answer(
            Route.WRITEBACK,
            tuple(block for answer in answers for block in answer.body),
            tuple(dict.fromkeys(urn for answer in answers for urn in answer.subjects)),
            private=all(answer.private for answer in answers),
            proposals=tuple({c.id: c for answer in answers for c in answer.proposals}.values()),
        )

    async def _handle(self, turn: Turn, request: WriteRequest) -> Answer:
        asker = turn.question.asker
        try:
            if not self.is_enabled:
                return refused(OFF)
            if not isinstance(request, Decide | ListProposals):
                return await self._propose(turn, request)
            if not asker:
                return refused(NOBODY)
            if isinstance(request, ListProposals):
                return await self._decisions.pending(turn, asker)
            return await self._decide(turn, request, asker)
        except Refusal as refusal:
            return refused(*refusal.line)

    async def offer(self, turn: Turn, investigation: Investigation) -> tuple[ProposalCard, ...]:
        """What the bot proposes unasked under a report that found a cause. Never fails it."""
        report = investigation.report
        if not (self.is_enabled and turn.question.thread and report.suspects):
            return ()
        try:
            if not (
                investigation.from_memory and await self._was_offered(turn, report_topic(report))
            ):
                change = await self._documents.report(turn, report)
                await self._add(turn, replace(change, repeats_thread=True), MYCELIUM)
            asset = investigation.assets.get(report.subject.urn)
            if (
                asset
                and _explains_undocumented_subject(investigation)
                and not await self._was_offered(turn, description_target(asset))
            ):
                await self._add(turn, await self._changes.drafted(turn, asset), MYCELIUM)
        except (Refusal, CatalogError) as error:
            log.warning("Made no offer for report %s: %s", report.id, error)
        made = await self._proposals.where("made_by_key", turn.question.key)
        made.sort(key=lambda proposal: not proposal.change.source)
        return tuple(map(self._card, [*made, *await self._decisions.supersede(turn, made)]))

    async def offer_ending(
        self,
        turn: Turn,
        report: Report,
        account: Layout,
        incidents: Sequence[tuple[Asset, Incident]],
        message: str,
    ) -> tuple[str, ...]:
        """Once the data has recovered: the ids of proposals to close its incidents and save it."""
        if not self.is_enabled:
            return ()
        try:
            for asset, incident in incidents:
                await self._add(turn, resolve_incident(asset, incident, message), MYCELIUM)
            await self._add(turn, await self._documents.recovery(turn, report, account), MYCELIUM)
        except (Refusal, CatalogError) as error:
            log.warning("Made no offer at the end of report %s: %s", report.id, error)
        made = await self._proposals.where("made_by_key", turn.question.key)
        here = [p for p in made if p.content.thread == turn.question.thread]
        return tuple(p.id for p in sorted(here, key=lambda p: p.change.title))

    async def sweep(self, turn: Turn, drifts: Sequence[Drift]) -> list[Answer]:
        """Cards that have closed or finished, and corrections to documents that have drifted."""
        corrections = []
        for drift in drifts if self.is_enabled else ():
            sources = filter(None, [drift.report_id, drift.finding_id])
            for saved in await self._proposals.where("source", *sources):
                if saved.state is State.OPEN:
                    await self._decisions.recheck(turn, saved)
                elif correction := await self._correct(turn, saved, drift.changes):
                    corrections.append(correction)
        changed = await self._decisions.tidy_up(turn, may_write=self.is_enabled)
        shown = {proposal.id: proposal for proposal in (*changed, *corrections)}
        return [Answer(Route.WRITEBACK, proposals=(self._card(p),)) for p in shown.values()]

    async def withdraw(self, turn: Turn, answer: Answer) -> Answer:
        """Closes the proposals whose report or fact is retired, and adds their cards.

        Outside Slack nothing could update those, so they are left for the daily round.
        """
        if not turn.question.thread:
            return answer
        for proposal in await self._proposals.groundless():
            await self._decisions.recheck(turn, proposal)
        changed = await self._proposals.where("changed_by_key", turn.question.key)
        cards = (self._card(p) for p in changed if p.state is State.WITHDRAWN)
        return replace(answer, proposals=(*answer.proposals, *cards))

    async def erase(self, turn: Turn, fact: Finding) -> None:
        await self._decisions.erase(turn, fact)

    async def card(self, proposal_id: str) -> ProposalCard | None:
        proposal = await self._proposals.get(proposal_id)
        return self._card(proposal) if proposal else None

    async def _decide(self, turn: Turn, request: Decide, asker: Person) -> Answer:
        decisions = self._decisions
        if not (proposal := await self._proposals.get(request.id)):
            return refused("I have no record of that proposal. Ask for the change again.")
        match request.verb:
            case "approve":
                return await decisions.approve(turn, proposal, asker)
            case "reject":
                return await decisions.reject(turn, proposal, asker)
            case "undo":
                return await decisions.undo(turn, proposal, asker)
            case "edit":
                return await decisions.edit(turn, proposal, asker, request.text)
            case "renew":
                return await decisions.renew(turn, proposal)
            case "view":
                whole = replace(proposal.change, repeats_thread=False)  # no thread is in view
                alone = replace(proposal, content=replace(proposal.content, change=whole))
                return Answer(Route.WRITEBACK, self._card(alone).body, private=True)
            case "show":
                return Answer(Route.WRITEBACK, exact_text(proposal, request.page), private=True)
        assert_never(request.verb)

    async def _propose(self, turn: Turn, request: ChangeRequest) -> Answer:
        try:
            change = await self._changes.change_for(turn, request)
            if isinstance(change, Answer):
                return change
            return self._proposed(await self._add(turn, change, turn.question.asker or _AGENT))
        except Refusal:
            # A retry may find its own proposal already applied.
            made = await self._proposals.where("made_by_key", turn.question.key)
            if made := [proposal for proposal in made if proposal.state is not State.OPEN]:
                return self._proposed(made[0])
            raise

    async def _add(self, turn: Turn, change: Change, requester: Person) -> Proposal:
        question = turn.question
        content = Content(
            showable(change), requester, question.thread, question.permalink, turn.now
        )
        return await self._proposals.add(turn, derived_id(question.key, change.target), content)

    async def _correct(
        self, turn: Turn, saved: Proposal, changes: Sequence[str]
    ) -> Proposal | None:
        """At most once for each document."""
        correction_id = derived_id("correction", saved.id)
        if saved.state not in (State.APPLIED, State.PARTIAL):
            return None
        rivals = await self._proposals.where("target", saved.change.target)
        later = (p for p in rivals[rivals.index(saved) + 1 :] if p.change.source)
        if any(p.state is State.APPLIED for p in later):  # the document is a later report now
            return None
        if made := await self._proposals.get(correction_id):
            # A crash may have come between making it and posting it.
            return made if made.state is State.OPEN else None
        try:
            change = await self._documents.correction(turn, saved.change, changes)
        except CatalogError as error:
            log.warning("Could not propose a correction to %s: %s", saved.id, error)
            return None
        if not change:
            return None
        content = replace(saved.content, change=change, requester=MYCELIUM, created_at=turn.now)
        return await self._proposals.add(turn, correction_id, content)

    async def _was_offered(self, turn: Turn, topic: str) -> bool:
        offered = await self._proposals.where("topic", topic, audience=turn.audience)
        return any(p.state not in (State.EXPIRED, State.WITHDRAWN) for p in offered)

    def _proposed(self, proposal: Proposal) -> Answer:
        subjects = (proposal.change.asset.urn,) if proposal.change.asset else ()
        return Answer(Route.WRITEBACK, subjects=subjects, proposals=(self._card(proposal),))

    def _card(self, proposal: Proposal) -> ProposalCard:
        return card_of(proposal, self._policy)


def _explains_undocumented_subject(investigation: Investigation) -> bool:
    """It traced the trouble upstream, and a source of the subject says what it holds."""
    report, assets = investigation.report, investigation.assets
    subject = assets[report.subject.urn]
    if subject.description or subject.unread or report.suspects[0].asset.urn in subject.urns:
        return False
    sources = set(subject.upstreams)
    return any(asset.description and sources & set(asset.urns) for asset in assets.values())


def refused(*why: Span) -> Answer:
    return reply(Route.WRITEBACK, *why, private=True)
