"""What people do to a proposal: approve, reject, undo, edit, or ask for it again."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace
from typing import assert_never

from core.approvers import ApprovalPolicy
from core.catalog.protocol import CatalogError
from core.domain.assets import Asset
from core.domain.conversation import Answer, Route, reply
from core.domain.digests import derived_id
from core.domain.entities import Owner
from core.domain.layout import (
    Bullets,
    Buttons,
    Layout,
    Line,
    Link,
    Span,
    joined,
    paragraph,
)
from core.domain.people import DirectoryError, Person
from core.domain.requests import Decide
from core.domain.writes import SetOwner
from core.memory.findings import Finding
from core.memory.handlers import Memory
from core.memory.wording import Objection
from core.turn import Turn
from core.writeback.cards import card_of, confirmation, standing, titled
from core.writeback.contents import showable
from core.writeback.erasing import blanked, quotes
from core.writeback.proposal import MYCELIUM, Proposal, Refusal, State
from core.writeback.revising import renewed, reworded
from core.writeback.store import Proposals
from core.writeback.targets import owner_names
from core.writeback.writer import Run

_UNFINISHED = (State.APPLYING, State.UNDOING)
_MOST_LISTED = 15
_MOST_NAMED = 5


@dataclass(frozen=True)
class Decisions:
    proposals: Proposals
    policy: ApprovalPolicy
    memory: Memory

    async def approve(self, turn: Turn, proposal: Proposal, asker: Person) -> Answer:
        person = await self._authorise(turn, proposal, asker, "approve")
        if proposal.state is State.OPEN:
            proposal, why = await self.recheck(turn, proposal)
            if why:
                told = (paragraph(f"I wrote nothing. {why}"),)
                return replace(self._answer(told, proposal), private=True)
        async with self._lock():
            proposal = await self._current(turn, proposal)
            if proposal.state in (State.OPEN, State.PARTIAL):
                proposal = await self._run(turn, proposal, State.APPLYING, person, "approved")
        if proposal.state is State.OUTDATED:
            return await self.renew(turn, proposal)
        return await self._outcome(turn, proposal)

    async def undo(self, turn: Turn, proposal: Proposal, asker: Person) -> Answer:
        person = await self._authorise(turn, proposal, asker, "undo")
        async with self._lock():
            proposal = await self._current(turn, proposal)
            if proposal.state in (State.APPLIED, State.PARTIAL):
                proposal = await self._run(turn, proposal, State.UNDOING, person, "undo asked")
        return await self._outcome(turn, proposal)

    async def reject(self, turn: Turn, proposal: Proposal, asker: Person) -> Answer:
        """Whoever asked for it may withdraw it."""
        if asker.id != proposal.content.requester.id:
            asker = await self._authorise(turn, proposal, asker, "reject")
        return await self._outcome(turn, await self._close(turn, proposal, State.REJECTED, asker))

    async def edit(self, turn: Turn, proposal: Proposal, asker: Person, text: str) -> Answer:
        """Anyone may suggest other words, but only someone who could reject the old ends it."""
        change = showable(await reworded(turn, proposal.change, text))
        content = replace(proposal.content, change=change, requester=asker, created_at=turn.now)
        fresh = await self.proposals.add(turn, derived_id(turn.question.key, proposal.id), content)
        if await self._could_decide(turn, proposal, asker):
            proposal = await self._close(turn, proposal, State.REPLACED, asker)
        return self._answer((), proposal, fresh)

    async def renew(self, turn: Turn, proposal: Proposal) -> Answer:
        """Proposes an outdated or expired change again, once, however many people ask."""
        if proposal.state not in (State.OUTDATED, State.EXPIRED):
            return await self._outcome(turn, proposal)
        if why := (await self._objection(turn, proposal)).why:
            raise Refusal(f"I will not propose that again. {why}")
        told = f"Nothing was overwritten. {proposal.status.note}"
        fresh_id = derived_id("renewal", proposal.id)
        if not (fresh := await self.proposals.get(fresh_id)):
            try:
                change = showable(await renewed(turn, proposal.change))
            except (Refusal, CatalogError) as error:
                return self._answer((paragraph(f"{told} {error}"),), proposal)
            content = replace(proposal.content, change=change, created_at=turn.now)
            fresh = await self.proposals.add(turn, fresh_id, content)
        elif fresh not in await self.proposals.where("made_by_key", turn.question.key):
            again = paragraph(f"That was proposed again already, and is now {fresh.state}.")
            return replace(self._answer((again,), proposal, fresh), private=True)
        offer = "Here is a fresh proposal, against what DataHub says now."
        body = paragraph(f"{told} {offer}" if proposal.state is State.OUTDATED else offer)
        return self._answer((body,), proposal, fresh)

    async def pending(self, turn: Turn, asker: Person) -> Answer:
        waiting = await self.proposals.where(
            "state", State.OPEN, State.PARTIAL, audience=turn.audience
        )
        waiting = [p for p in reversed(waiting) if not p.is_overdue(turn.now)]
        if self.policy.require_second_person:
            waiting = [p for p in waiting if p.content.requester.id != asker.id]
        try:
            assets = await _assets(turn, waiting)
            allowed = await self.policy.entitled(turn, asker, assets)
            theirs = [
                p
                for p, asset, may in zip(waiting, assets, allowed, strict=True)
                if may and not await self._would_own(turn, p, asker, "approve", asset)
            ]
        except DirectoryError as error:
            raise Refusal(f"I could not check what you may approve. {error}") from error
        if not (listed := theirs[:_MOST_LISTED]):
            return reply(Route.WRITEBACK, "No proposal is waiting for your approval.", private=True)
        lines = tuple(map(_listed, listed))
        # Its own message may be in a channel that they cannot read.
        buttons = tuple(
            Decide(verb="view", id=proposal.id).button(f"Open {number}")
            for number, proposal in enumerate(listed, 1)
        )
        body = Bullets(lines, "Waiting for your approval", len(theirs), numbered=True)
        return Answer(Route.WRITEBACK, (body, Buttons(buttons)), private=True)

    async def supersede(self, turn: Turn, offers: Sequence[Proposal]) -> list[Proposal]:
        """Closes the bot's earlier offers of the same in that thread, and returns them."""
        closed = []
        for offer in offers:
            for old in await self.proposals.where("target", offer.change.target):
                is_same = old.content.thread == offer.content.thread and old.id != offer.id
                if is_same and old.content.requester == MYCELIUM and old.state is State.OPEN:
                    closed.append(await self._close(turn, old, State.REPLACED, MYCELIUM))
        return closed

    async def recheck(self, turn: Turn, proposal: Proposal) -> tuple[Proposal, str]:
        """Says what stands against an open one, and withdraws it if that will not pass."""
        found = await self._objection(turn, proposal)
        if found.is_final:
            proposal = await self._close(turn, proposal, State.WITHDRAWN, MYCELIUM, found.why)
        return proposal, found.why

    async def erase(self, turn: Turn, fact: Finding) -> None:
        """Blanks the proposals that quote it, except those that stand: undo needs their text."""
        for found in await self.proposals.perhaps_quoting(fact.claim):
            if quotes(found, fact):
                async with self._lock():
                    proposal = await self._current(turn, found)
                    if proposal.state not in (State.APPLIED, State.PARTIAL):
                        await self.proposals.blank(turn, blanked(proposal, turn.now))

    async def _objection(self, turn: Turn, proposal: Proposal) -> Objection:
        source = proposal.change.source
        return await self.memory.objection(turn, source) if source else Objection()

    async def tidy_up(self, turn: Turn, may_write: bool) -> list[Proposal]:
        """Expires what is overdue, and finishes what a crash left and nobody came back to."""
        for proposal in await self.proposals.where("state", State.OPEN, *_UNFINISHED):
            if proposal.is_overdue(turn.now) or (may_write and proposal.state in _UNFINISHED):
                async with self._lock():
                    await self._current(turn, proposal)
        return await self.proposals.where("changed_by_key", turn.question.key)

    def _lock(self) -> AbstractAsyncContextManager[None]:
        # One lock for all writes: a proposal spans assets, and locks cannot be nested.
        return self.proposals.db.exclusive("writeback")

    async def _current(self, turn: Turn, proposal: Proposal) -> Proposal:
        """Reloads it under the lock, expires it if overdue, and finishes what a crash left."""
        proposal = await self.proposals.get(proposal.id) or proposal
        if proposal.state in _UNFINISHED:
            return await Run(turn, self.proposals, self.memory, proposal).finish()
        if proposal.is_overdue(turn.now):
            expired = proposal.moved(State.EXPIRED, MYCELIUM, turn.now)
            return await self.proposals.save(turn, expired, "expired")
        return proposal

    async def _run(
        self, turn: Turn, proposal: Proposal, state: State, person: Person, event: str
    ) -> Proposal:
        proposal = await self.proposals.save(turn, proposal.moved(state, person, turn.now), event)
        return await Run(turn, self.proposals, self.memory, proposal).finish()

    async def _close(
        self, turn: Turn, proposal: Proposal, state: State, by: Person, note: str = ""
    ) -> Proposal:
        async with self._lock():
            proposal = await self._current(turn, proposal)
            if proposal.state is not State.OPEN:
                return proposal
            return await self.proposals.save(
                turn, proposal.moved(state, by, turn.now, note), state.value
            )

    async def _authorise(self, turn: Turn, proposal: Proposal, asker: Person, verb: str) -> Person:
        """Returns the asker as the directory has them now, or refuses and says who may decide."""
        try:
            person = await self.policy.identify(turn, asker.id)
            [asset] = await _assets(turn, [proposal])
            [allowed] = await self.policy.entitled(turn, person, [asset])
            gains = allowed and await self._would_own(turn, proposal, person, verb, asset)
        except (DirectoryError, CatalogError) as error:
            why = f"I could not check whether you may {verb} this, so nothing changed. {error}"
            await self.proposals.note_refusal(turn, proposal, asker, why)
            raise Refusal(f"{why} Try again.") from error
        hint = ""
        is_own = verb == "approve" and person.id == proposal.content.requester.id
        if not person.is_member:
            why = f"Guests, bots and people from outside this workspace cannot {verb} a change."
        elif not allowed:
            owners = f"an owner of {asset.name} or " if asset else ""
            why = f"Only {owners}an approver can {verb} this."
            hint = " (Own it yourself? Your Slack and DataHub emails must match.)" if asset else ""
        elif gains:
            why = f"This would make you an owner, so someone else must {verb} it."
        elif is_own and self.policy.require_second_person:
            why = (
                "You asked for this, so someone else must approve (MYCELIUM_REQUIRE_SECOND_PERSON)."
            )
        else:
            return person
        await self.proposals.note_refusal(turn, proposal, person, why)
        names: list[Span] = [n for n in (owner_names(asset) if asset else ()) if n != person.name]
        approvers = await self.policy.named_approvers(_MOST_NAMED)
        names = names[:_MOST_NAMED] + [
            m for m in approvers if m.person_id != person.id and m.text not in names
        ]
        if not names:
            raise Refusal(f"{why} Nobody else can yet: add an owner, or set MYCELIUM_APPROVERS.")
        choices = joined(filter(None, [joined(names[:-1]), names[-1]]), " or ")
        raise Refusal(f"{why} Ask ", *choices, f".{hint}")

    async def _would_own(
        self, turn: Turn, proposal: Proposal, person: Person, verb: str, asset: Asset | None
    ) -> bool:
        """Whether approving or undoing it would make this person an owner.

        Being named always counts. Being in a named team counts only if they are no owner yet.
        """
        steps = proposal.change.steps if verb in ("approve", "undo") else ()
        writes = [step.undo if verb == "undo" else step.write for step in steps]
        urns = [write.owner for write in writes if isinstance(write, SetOwner) and write.roles]
        if not (urns and asset) or person.is_operator:
            return False
        entities = (await turn.catalog.get(urns)).values()
        if any(entity.unread for entity in entities):
            raise CatalogError("DataHub did not let me read who the new owner is.")
        coming = [Owner(entity.urn, entity.name, entity.email) for entity in entities]
        named = [owner for owner in coming if not owner.is_group]
        views = [Asset((replace(asset.main, owners=tuple(each)),)) for each in (named, coming)]
        by_name, by_team, owns = await replace(self.policy, approvers=()).entitled(
            turn, person, [*views, asset]
        )
        return by_name or (by_team and not owns)

    async def _could_decide(self, turn: Turn, proposal: Proposal, person: Person) -> bool:
        if person.id == proposal.content.requester.id:
            return True
        [asset] = await _assets(turn, [proposal])
        return bool(asset and await self.policy.may_approve(turn, person.id, asset))

    async def _outcome(self, turn: Turn, proposal: Proposal) -> Answer:
        """Says what this request did. A redelivery says the same, as the first may be unsent."""
        changed = await self.proposals.where("changed_by_key", turn.question.key)
        others = [other for other in changed if other.id != proposal.id]
        state, body = proposal.state, standing(proposal)
        if len(others) == len(changed) or state is State.EXPIRED:
            told = paragraph(_already(proposal))
            return replace(self._answer((told,), proposal), private=True)
        if state is State.OPEN:
            body = (paragraph("Nothing was written. Approve again once this is put right."), *body)
        elif state is State.PARTIAL:
            body = (paragraph("I could not finish. Use Resume or Undo on the proposal."), *body)
        elif state in (State.APPLIED, State.UNDONE) and not body:
            body = confirmation(proposal)
        return self._answer(body, proposal, *others)

    def _answer(self, body: Layout, *proposals: Proposal) -> Answer:
        asset = proposals[0].change.asset
        cards = tuple(card_of(proposal, self.policy) for proposal in proposals)
        return Answer(Route.WRITEBACK, body, (asset.urn,) if asset else (), proposals=cards)


async def _assets(turn: Turn, proposals: list[Proposal]) -> list[Asset | None]:
    """Their assets, read afresh: someone who has stopped being an owner can no longer approve."""
    refs = [proposal.change.asset for proposal in proposals]
    urns = list(dict.fromkeys(ref.urn for ref in refs if ref))
    entities = await turn.catalog.get(urns)
    return [Asset.of(entities[ref.urn]) if ref else None for ref in refs]


def _already(proposal: Proposal) -> str:
    match proposal.state:
        case State.OPEN:
            return "That proposal is still open, and nothing has been written."
        case State.APPLIED:
            return f"That is written already, approved by {proposal.status.approver}."
        case State.PARTIAL:
            return "Part of that is written. Use Resume or Undo on the proposal."
        case State.EXPIRED:
            return "That proposal has expired, so nothing was written. Use Propose again on it."
        case State.OUTDATED:
            return "That proposal is outdated, so nothing changed."
        case State.WITHDRAWN:
            return f"That proposal was withdrawn, so nothing changed. {proposal.status.note}"
        case State.UNDONE | State.REJECTED | State.REPLACED | State.APPLYING | State.UNDOING:
            by = proposal.status.by.name
            return f"That proposal was {proposal.state} by {by}, so nothing changed."
        case _:
            assert_never(proposal.state)


def _listed(proposal: Proposal) -> Line:
    content = proposal.content
    title = (Link(proposal.change.title, content.permalink),) if content.permalink else ()
    when = (
        "not finished" if proposal.state is State.PARTIAL else f"until {content.expires_at:%d %b}"
    )
    return (*(title or titled(proposal.change)), f", from {content.requester.name}, {when}")
