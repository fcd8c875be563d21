"""People's judgements: reviews of held claims, and right or wrong on a report."""

from dataclasses import dataclass, replace
from datetime import datetime

from core.approvers import ApprovalPolicy
from core.domain.assets import Asset
from core.domain.clock import to_millis
from core.domain.conversation import Answer, Route, reply
from core.domain.layout import Layout, Quote, note, paragraph
from core.domain.people import Person
from core.domain.phrases import counted
from core.domain.report import Report
from core.domain.requests import Review
from core.investigation.trails import Trails
from core.memory import trust
from core.memory.findings import Decision, Finding, Operation, State
from core.memory.ledger import Ledger, with_ledger
from core.memory.resolver import compare_held_again
from core.memory.sightings import result_key
from core.memory.wording import review_card, rivals_key
from core.store.database import Database
from core.turn import Turn

_CHOICES = {"new": "kept the new claim", "old": "rejected the claim", "both": "accepted the claim"}
_SHOWN = 5


@dataclass(frozen=True)
class Reviews:
    db: Database
    trails: Trails
    policy: ApprovalPolicy

    async def waiting(self, turn: Turn) -> Answer:
        def read(ledger: Ledger) -> tuple[list[Finding], int]:
            newest = ledger.select("state = ? ORDER BY seq DESC LIMIT ?", [State.HELD, _SHOWN])
            return newest, ledger.count(State.HELD)

        held, total = await with_ledger(self.db, read)
        if not held:
            return reply(Route.MEMORY, "Nothing is waiting for review.")
        shown = f" These are the newest {_SHOWN}." if total > _SHOWN else ""
        body: Layout = (paragraph(f"{counted(total, 'claim')} waiting for review.{shown}"),)
        return Answer(Route.MEMORY, body + tuple(b for f in held for b in review_card(f, turn.now)))

    async def settle(self, turn: Turn, person: Person, request: Review) -> Answer:
        finding_id, keep = request.id, request.keep
        finding = await with_ledger(self.db, lambda ledger: ledger.get(finding_id))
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
                compare_held_again(ledger, asset)
            return ledger.get(finding_id)

        if not (finding := await with_ledger(self.db, work)):
            return reply(Route.MEMORY, "That claim is no longer waiting for review.", private=True)
        if finding.state is State.HELD:
            again = paragraph("What it contradicts has changed since then. Choose again.")
            return Answer(Route.MEMORY, (again, *review_card(finding, turn.now)), (urn,))
        body: Layout = (paragraph(f"{person.name} {_CHOICES[keep]}:"), Quote(finding.claim))
        for clash in finding.clashes[:3]:
            fate = "Retired" if keep == "new" and clash.finding_id else "Left as it is"
            body += (note(f"{fate}: “{clash.statement}” ({clash.speaker})"),)
        return Answer(Route.MEMORY, body, (urn,))

    async def vote(self, turn: Turn, person: Person, report: Report, is_right: bool) -> Answer:
        def record(ledger: Ledger) -> bool:
            shown = ledger.shown_in(report.id)
            if not shown or not (finding := ledger.get_locked(shown.id)):
                return False
            if not is_right and finding.state is State.LIVE:
                ledger.retire(finding, State.REJECTED, turn.now, person.name, "marked as wrong")
            voter = [finding.id, person.id, person.name]
            about = [report.subject.urn, result_key(report)]
            return (
                ledger.tx.execute(
                    "INSERT INTO votes"
                    " (finding, person, name, subject, episode, is_right, voted_at)"
                    " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (finding, person) DO UPDATE"
                    " SET is_right = excluded.is_right, voted_at = excluded.voted_at"
                    " WHERE votes.is_right <> excluded.is_right",
                    [*voter, *about, int(is_right), to_millis(turn.now)],
                )
                > 0
            )

        if await with_ledger(self.db, record):
            for suspect in report.suspects:
                path = [step.urn for step in suspect.path]
                if is_right:
                    await self.trails.reinforce(path, turn.now, confirmed=True)
                else:
                    await self.trails.weaken(path, turn.now)
        if is_right:
            return reply(Route.MEMORY, f"{person.name} confirmed this report.")
        return reply(
            Route.MEMORY,
            f"{person.name} marked this report as wrong, so I will not answer from it again."
            " If you know better, reply “the real cause was …”.",
        )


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
        if (old := ledger.get(clash.finding_id)) and old.state is State.LIVE:
            ledger.close(old, State.SUPERSEDED, now, finding.id)
            decision = Decision(
                Operation.SUPERSEDE, finding.id, old.id, by.name, "kept in review", now
            )
            ledger.log(f"{key} {old.id}", decision)
