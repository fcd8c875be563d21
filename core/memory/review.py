"""People's judgements: reviews of held claims, and right or wrong on a report."""

from dataclasses import dataclass, replace
from datetime import datetime
from itertools import compress

from core.approvers import ApprovalPolicy
from core.domain.assets import Asset
from core.domain.clock import to_millis
from core.domain.conversation import Answer, Route, reply
from core.domain.errors import InputError
from core.domain.layout import Layout, Quote, note, paragraph
from core.domain.people import DirectoryError, Person
from core.domain.phrases import counted
from core.domain.report import Report, Suspect
from core.domain.requests import Review
from core.investigation.trails import Trails
from core.memory import trust
from core.memory.archive import browse
from core.memory.facts import known_about
from core.memory.findings import Decision, Finding, Operation, State
from core.memory.ledger import OPERATOR, Ledger, with_ledger
from core.memory.resolver import compare_held_again
from core.memory.sightings import result_key
from core.memory.statements.comparing import Comparer
from core.memory.wording import review_card, rivals_key
from core.store.database import Database
from core.turn import Turn

_CHOICES = {"new": "kept the new claim", "old": "rejected the claim", "both": "accepted the claim"}
_SHOWN = 5
_RECOVERY = Person("recovery", "The order of recovery")


@dataclass(frozen=True)
class Reviews:
    db: Database
    trails: Trails
    policy: ApprovalPolicy

    async def waiting(self, turn: Turn) -> Answer:
        """Those that the asker may settle; over the API, which has no asker, all."""
        held = await with_ledger(
            self.db, lambda ledger: browse(ledger, None, [State.HELD]), turn.audience
        )
        if held and (asker := turn.question.asker):
            entities = await turn.catalog.get(list({finding.subject.urn for finding in held}))
            assets = [Asset.of(entities[finding.subject.urn]) for finding in held]
            try:
                held = list(compress(held, await self.policy.entitled(turn, asker, assets)))
            except DirectoryError as error:
                raise InputError(f"I could not check what you may review. {error}") from error
        whose = "your review" if turn.question.asker else "review"
        if not held:
            return reply(Route.MEMORY, f"Nothing is waiting for {whose}.")
        shown = f" These are the newest {_SHOWN}." if len(held) > _SHOWN else ""
        lead = paragraph(f"{counted(len(held), 'claim')} waiting for {whose}.{shown}")
        cards = (block for finding in held[:_SHOWN] for block in review_card(finding, turn.now))
        return Answer(Route.MEMORY, (lead, *cards))

    async def settle(self, turn: Turn, person: Person, request: Review) -> Answer:
        finding_id, keep = request.id, request.keep
        finding = await with_ledger(self.db, lambda ledger: ledger.get(finding_id), turn.audience)
        if not finding or keep not in _CHOICES:
            return reply(
                Route.MEMORY, "I have no such claim. Say “review” for the list.", private=True
            )
        urn = finding.subject.urn
        asset = Asset.of((await turn.catalog.get([urn]))[urn])
        if not await self.policy.may_approve(turn, person.id, asset):
            owners = f" ({', '.join(owner.name for owner in asset.owners)})" if asset.owners else ""
            refusal = f"Only an owner of {asset.name}{owners} or an approver can review this."
            return reply(Route.MEMORY, refusal, private=True)
        key = f"review {turn.question.key}"

        def work(ledger: Ledger) -> Finding | None:
            """Returns the claim after this review; None where somebody else has settled it."""
            held = ledger.get_locked(finding_id)
            if not held or held.state is not State.HELD:
                return held if ledger.decided(key) else None
            if keep == "old" or request.against == rivals_key(held):
                _settle(ledger, key, held, keep, person, turn.now)
                compare_held_again(ledger, Comparer(asset, turn.meanings))
            return ledger.get(finding_id)

        if not (finding := await with_ledger(self.db, work, turn.audience)):
            return reply(Route.MEMORY, "That claim is no longer waiting for review.", private=True)
        if finding.state is State.HELD:
            again = paragraph("What it contradicts has changed since then. Choose again.")
            return Answer(Route.MEMORY, (again, *review_card(finding, turn.now)), (urn,))
        body: Layout = (paragraph(f"{person.name} {_CHOICES[keep]}:"), Quote(finding.claim))
        live = {f.id for f in (await known_about(self.db, turn, asset.urns)).live}
        for clash in finding.clashes[:3]:
            fate = "Left as it is" if clash.finding_id in {"", *live} else "Retired"
            body += (note(f"{fate}: “{clash.statement}” ({clash.speaker})"),)
        return Answer(Route.MEMORY, body, (urn,))

    async def vote(self, turn: Turn, person: Person, report: Report, is_right: bool) -> Answer:
        if await self._record(turn, person, report, is_right):
            for suspect in report.suspects:
                await self._mark_trail(turn, suspect, is_right)
        if is_right:
            return reply(Route.MEMORY, f"{person.name} confirmed this report.")
        return reply(
            Route.MEMORY,
            f"{person.name} marked this report as wrong, so I will not answer from it again."
            " If you know better, reply “the real cause was …”.",
        )

    async def weigh(self, turn: Turn, report: Report, is_right: bool) -> None:
        """What became of the first suspect counts as a vote."""
        await self._record(turn, _RECOVERY, report, is_right)
        await self._mark_trail(turn, report.suspects[0], is_right)

    async def _mark_trail(self, turn: Turn, suspect: Suspect, is_right: bool) -> None:
        path = [step.urn for step in suspect.path]
        if is_right:
            await self.trails.reinforce(path, turn.now, confirmed=True)
        else:
            await self.trails.weaken(path, turn.now)

    async def _record(self, turn: Turn, person: Person, report: Report, is_right: bool) -> bool:
        """Whether the vote is new."""

        def record(ledger: Ledger) -> bool:
            shown = ledger.shown_in(report.id)
            if not shown or not (finding := ledger.get_locked(shown.id)):
                return False
            if not is_right and finding.state is State.LIVE:
                ledger.retire(finding, State.REJECTED, turn.now, person.name, "marked as wrong")
            voter = [finding.id, person.id, person.name, turn.audience.key]
            about = [report.subject.urn, result_key(report)]
            return (
                ledger.tx.execute(
                    "INSERT INTO votes"
                    " (finding, person, name, audience, subject, episode, is_right, voted_at)"
                    " VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (finding, person) DO UPDATE"
                    " SET is_right = excluded.is_right, voted_at = excluded.voted_at,"
                    " audience = excluded.audience"
                    " WHERE votes.is_right <> excluded.is_right",
                    [*voter, *about, int(is_right), to_millis(turn.now)],
                )
                > 0
            )

        return await with_ledger(self.db, record, OPERATOR)


def _settle(
    ledger: Ledger, key: str, finding: Finding, keep: str, by: Person, now: datetime
) -> None:
    if keep == "old":
        ledger.log(
            key, Decision(Operation.RETIRE, finding.id, "", by.name, "rejected in review", now)
        )
        ledger.close(finding, State.REJECTED, now)
        if finding.penalty is None:  # a contradiction has been paid for already
            trust.adjust(ledger.tx, finding.source, -trust.PENALTY, now)
        return
    earned = (finding.penalty or 0) + (0 if finding.is_repeat else trust.REWARD)
    trust.adjust(ledger.tx, finding.source, earned, now)
    ledger.save(replace(finding, state=State.LIVE, valid_from=now, unchecked=""))
    ledger.log(key, Decision(Operation.ACCEPT, finding.id, "", by.name, "upheld in review", now))
    for clash in finding.clashes if keep == "new" else ():
        old = ledger.get(clash.finding_id)
        # A private claim retires nothing for those who cannot see it.
        if old and old.state is State.LIVE and finding.audience in ("", old.audience):
            ledger.close(old, State.SUPERSEDED, now, finding.id)
            decision = Decision(
                Operation.SUPERSEDE, finding.id, old.id, by.name, "kept in review", now
            )
            ledger.log(f"{key} {old.id}", decision)
