"""Write-back's one way in. Nothing reaches the catalogue without a person's approval."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from core.approvers import ApprovalPolicy
from core.catalog.protocol import CatalogError
from core.domain.conversation import Answer, ProposalCard, Route, reply
from core.domain.entities import Part
from core.domain.layout import Action, Layout, Span
from core.domain.people import Person
from core.domain.report import Investigation, Report
from core.investigation.report_store import Reports
from core.investigation.trails import Trails
from core.memory.findings import Drift
from core.memory.handlers import Memory
from core.routing.reading import Subject
from core.routing.router import Router
from core.store.database import Database
from core.turn import Turn
from core.writeback.approval import Decisions
from core.writeback.cards import card_of, exact_text, showable
from core.writeback.changes import Requests, resolution, with_parts
from core.writeback.commands import Command, Verb, parse
from core.writeback.descriptions import describe, description_target
from core.writeback.documents import Documents, report_topic
from core.writeback.proposal import MYCELIUM, Change, Content, Proposal, Refusal, State, derived_id
from core.writeback.revising import read_asset
from core.writeback.store import Proposals

_OFF = (
    "Write-back is off, so I change nothing in DataHub. To turn it on, set "
    "MYCELIUM_WRITEBACK_ENABLED=true and restart Mycelium. Every change will still need approval."
)
_NOBODY = "A change needs a person to ask for it and to approve it. Ask me in Slack."
_AGENT = Person("", "an agent")
log = logging.getLogger(__name__)


class WriteBack:
    def __init__(
        self,
        db: Database,
        router: Router,
        reports: Reports,
        memory: Memory,
        trails: Trails,
        policy: ApprovalPolicy,
        render: Callable[[Layout], str],
        enabled: bool,
    ) -> None:
        self._enabled, self._policy = enabled, policy
        self._proposals = Proposals(db)
        self._documents = Documents(memory, trails, render)
        self._requests = Requests(router, reports, memory, self._documents, self._proposals)
        self._decisions = Decisions(self._proposals, policy, memory)

    async def respond(self, turn: Turn) -> Answer | None:
        """None unless the question is a write-back command or action."""
        question = turn.question
        try:
            if question.action:
                is_ours = question.action.name.startswith("proposal.")
                return await self._act(turn, question.action) if is_ours else None
            command = None if question.investigate else parse(question.text)
            return await self._obey(turn, command) if command else None
        except Refusal as refusal:
            return _refused(*refusal.line)

    async def offer(self, turn: Turn, investigation: Investigation) -> tuple[ProposalCard, ...]:
        """What the bot proposes unasked under a report that found a cause. Never fails it."""
        report = investigation.report
        if not (self._enabled and turn.question.thread and report.suspects):
            return ()
        try:
            if not (investigation.from_memory and await self._was_offered(report_topic(report))):
                change = await self._documents.report(turn, report)
                await self._add(turn, replace(change, repeats_thread=True), MYCELIUM)
            asset = investigation.assets.get(report.subject.urn)
            if (
                asset
                and _explains_undocumented_subject(investigation)
                and not await self._was_offered(description_target(asset))
            ):
                await self._add(turn, await self._requests.drafted(turn, asset), MYCELIUM)
        except (Refusal, CatalogError) as error:
            log.warning("Made no offer for report %s: %s", report.id, error)
        made = await self._proposals.where("made_by_key", turn.question.key)
        return tuple(map(self._card, sorted(made, key=lambda p: not p.change.source)))

    async def sweep(self, turn: Turn, drifts: Sequence[Drift]) -> list[Answer]:
        """Expired and newly finished cards, and corrections to documents that have drifted."""
        changed = await self._decisions.tidy_up(turn, may_write=self._enabled)
        answers = [Answer(Route.WRITEBACK, proposals=(self._card(p),)) for p in changed]
        for drift in drifts if self._enabled else ():
            sources = filter(None, [drift.report_id, drift.finding_id])
            for saved in await self._proposals.where("source", *sources):
                if correction := await self._correct(turn, saved, drift.changes):
                    answers.append(Answer(Route.WRITEBACK, proposals=(self._card(correction),)))
        return answers

    async def card(self, proposal_id: str) -> ProposalCard | None:
        proposal = await self._proposals.get(proposal_id)
        return self._card(proposal) if proposal else None

    async def propose_report(self, turn: Turn, report: Report) -> Answer:
        return await self._propose(turn, lambda: self._documents.report(turn, report))

    async def propose_description(self, turn: Turn, subject: Subject, text: str) -> Answer:
        async def change() -> Change:
            return describe(await with_parts(turn, subject, Part.SCHEMA), subject.column, text)

        return await self._propose(turn, change)

    async def propose_hot_paths(self, turn: Turn) -> Answer:
        return await self._propose(turn, lambda: self._requests.hot_paths(turn))

    async def _obey(self, turn: Turn, command: Command) -> Answer | None:
        question = turn.question
        # Overheard, these are as likely to be meant for a colleague.
        is_vague = command.verb in (Verb.PENDING, Verb.DECIDE, Verb.ERASE) or (
            command.verb in (Verb.DRAFT, Verb.RAISE, Verb.RESOLVE) and not self._enabled
        )
        if is_vague and not question.addressed:
            return None
        if command.verb is Verb.PENDING:
            return await self._act(turn, Action("proposal.pending"))
        if command.verb is Verb.ERASE:
            return _refused("I do not erase descriptions. Do that in DataHub, or dictate another.")
        if command.verb is Verb.DECIDE and self._enabled:
            return _refused("Use the buttons on the proposal, or react to it, so I know which one.")
        if not question.asker and self._enabled:
            return _refused(_NOBODY)
        answer = await self._propose(turn, lambda: self._requests.change_for(turn, command))
        is_talk = not question.addressed and answer.route is Route.NOT_FOUND
        return None if is_talk and command.verb is not Verb.DESCRIBE else answer

    async def _act(self, turn: Turn, action: Action) -> Answer:
        asker, args, decisions = turn.question.asker, action.args, self._decisions
        if not self._enabled or not asker:
            return _refused(_NOBODY if self._enabled else _OFF)
        verb = action.name.removeprefix("proposal.")
        if verb == "pending":
            return await decisions.pending(turn, asker)
        if verb == "resolve":
            asset = await read_asset(turn, args.get("urn", ""), Part.SIGNALS)

            async def change() -> Change | Answer:
                return resolution(asset, args.get("text", ""), args.get("incident", ""))

            return await self._propose(turn, change)
        if not (proposal := await self._proposals.get(args.get("id", ""))):
            return _refused("I have no record of that proposal. Ask for the change again.")
        match verb:
            case "approve":
                return await decisions.approve(turn, proposal, asker)
            case "reject":
                return await decisions.reject(turn, proposal, asker)
            case "undo":
                return await decisions.undo(turn, proposal, asker)
            case "edit":
                return await decisions.edit(turn, proposal, asker, args.get("text", ""))
            case "renew":
                return await decisions.renew(turn, proposal)
            case "view":
                whole = replace(proposal.change, repeats_thread=False)  # no thread is in view
                alone = replace(proposal, content=replace(proposal.content, change=whole))
                return Answer(Route.WRITEBACK, self._card(alone).body, private=True)
            case "show":
                page = int(args["page"]) if args.get("page", "").isdecimal() else 1
                return Answer(Route.WRITEBACK, exact_text(proposal, page), private=True)
        return _refused("I do not know that button. Ask for the change again.")

    async def _propose(self, turn: Turn, make: Callable[[], Awaitable[Change | Answer]]) -> Answer:
        if not self._enabled:
            return _refused(_OFF)
        try:
            change = await make()
            if isinstance(change, Answer):
                return change
            return self._proposed(await self._add(turn, change, turn.question.asker or _AGENT))
        except Refusal as refusal:
            # A retry may find its own proposal already applied.
            made = await self._proposals.where("made_by_key", turn.question.key)
            return self._proposed(made[0]) if made else _refused(*refusal.line)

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

    async def _was_offered(self, topic: str) -> bool:
        return any(
            p.state is not State.EXPIRED for p in await self._proposals.where("topic", topic)
        )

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
    sources = set(subject.merged(lambda twin: twin.upstreams))
    return any(asset.description and sources & set(asset.urns) for asset in assets.values())


def _refused(*why: Span) -> Answer:
    return reply(Route.WRITEBACK, *why, private=True)
