"""Compare, write, read back. The caller holds the write-back lock throughout.

A step is marked before it is sent and after it is read back. After a crash, the mark and a
fresh read together say whether the write arrived, so it is neither lost nor sent again.
"""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

from core.catalog.protocol import CatalogError, CatalogRefusal, WriteConflict
from core.domain.entities import Entity
from core.domain.urns import Urn
from core.domain.writes import SetOwner, SetTag, Write
from core.memory.handlers import Memory
from core.turn import Turn
from core.writeback.planned_writes import Step, observed, read_targets, value_of
from core.writeback.proposal import Mark, Proposal, State
from core.writeback.store import Proposals

log = logging.getLogger(__name__)


@dataclass
class Run:
    """One attempt to finish a proposal that is `APPLYING` or `UNDOING`."""

    turn: Turn
    proposals: Proposals
    memory: Memory
    proposal: Proposal

    async def finish(self) -> Proposal:
        undoing = self.proposal.state is State.UNDOING
        failure: CatalogError | None = None
        try:
            writes = [step.write for step in self.proposal.change.steps]
            entities = await read_targets(self.turn.catalog, writes)
            await (self._undo(entities) if undoing else self._apply(entities))
        except CatalogError as error:
            log.warning("Proposal %s stopped: %s", self.proposal.id, error)
            failure = error
        state, status = self._outcome(undoing, failure), self.proposal.status
        await self._tell_memory(undoing)
        if state is State.APPLIED and not undoing:
            failure = None  # a crash after the last write left nothing that needed the read
            await self._outdate_rivals()
        note = str(failure or "")
        if note and undoing:
            note = f"{status.by.name} could not undo it. {note}"
        event = "failed" if failure and state is not State.OUTDATED else state.value
        settled = self.proposal.moved(state, status.by, self.turn.now, note)
        return await self.proposals.save(self.turn, settled, event)

    def _outcome(self, undoing: bool, failure: CatalogError | None) -> State:
        marks = self.proposal.status.marks
        if not failure:
            return State.UNDONE if undoing else State.APPLIED
        if all(mark in (Mark.WRITTEN, Mark.FOUND) for mark in marks):
            return State.APPLIED
        if any(mark.may_stand for mark in marks):
            return State.PARTIAL
        return State.OUTDATED if isinstance(failure, WriteConflict) else State.OPEN

    async def _apply(self, entities: Mapping[Urn, Entity]) -> None:
        owed = []
        for index, (step, mark) in enumerate(self.proposal.marked_steps):
            if mark in (Mark.WRITTEN, Mark.FOUND):
                continue
            if observed(step.write, entities[step.write.urn]) != step.after:
                owed.append((index, step))
            elif mark is Mark.SENT:
                await self._mark(index, Mark.WRITTEN, "written")
            else:
                await self._mark(index, Mark.FOUND if mark is Mark.PENDING else Mark.WRITTEN)
        is_resumed = any(mark.may_stand for mark in self.proposal.status.marks)
        for index, step in owed:
            entity = entities[step.write.urn]
            if not step.is_safe_over(entity, is_resumed):
                since = "it was proposed"
                if self.proposal.status.marks[index].may_stand:
                    since = "my interrupted attempt, which may have arrived"
                await self._mark(index, Mark.PENDING)
                raise _conflict(step, entity, since)
        for index, step in owed:
            await self._send(index, step.write, during=Mark.SENT, refused=Mark.PENDING)
            await self._mark(index, Mark.WRITTEN, "written")

    async def _undo(self, entities: Mapping[Urn, Entity]) -> None:
        owed = []
        for index, (step, mark) in reversed(list(enumerate(self.proposal.marked_steps))):
            if not mark.may_stand:
                continue
            entity = entities[step.write.urn]
            value = observed(step.write, entity)
            if value == step.after or (mark is Mark.SENT and step.has_begun_on(entity)):
                owed.append((index, step))
            elif value in (value_of(step.undo), step.before):
                await self._mark(index, Mark.PENDING, "restored" if mark is Mark.UNDO_SENT else "")
            else:
                raise _conflict(step, entity, "it was written")
        for index, step in owed:
            if await self._hand_over(step):
                await self._mark(index, Mark.FOUND)
                continue
            await self._send(index, step.undo, during=Mark.UNDO_SENT, refused=Mark.WRITTEN)
            await self._mark(index, Mark.PENDING, "restored")

    async def _send(self, index: int, write: Write, during: Mark, refused: Mark) -> None:
        await self._mark(index, during)
        try:
            await self.turn.catalog.write(write)
        except CatalogRefusal:
            await self._mark(index, refused)
            raise
        entities = await read_targets(self.turn.catalog, [write])
        if observed(write, entities[write.urn]) != value_of(write):
            label = self.proposal.change.steps[index].label
            raise CatalogError(f"DataHub accepted {label}, but reads back something else.")

    async def _mark(self, index: int, mark: Mark, event: str = "") -> None:
        step = self.proposal.change.steps[index]
        self.proposal = await self.proposals.save(
            self.turn, self.proposal.marked(index, mark), event, step
        )

    async def _hand_over(self, step: Step) -> bool:
        """Leaves a tag for another saved report that needs it to undo. True if there is one."""
        if not isinstance(step.write, SetTag):
            return False
        for other in await self.proposals.where("state", State.APPLIED):
            for index, theirs in enumerate(other.change.steps):
                if theirs.write == step.write and other.status.marks[index] is Mark.FOUND:
                    await self.proposals.save(self.turn, other.marked(index, Mark.WRITTEN))
                    return True
        return False

    async def _outdate_rivals(self) -> None:
        by, now = self.proposal.status.by, self.turn.now
        for rival in await self.proposals.where("target", self.proposal.change.target):
            if rival.state is State.OPEN:
                moved = rival.moved(State.OUTDATED, by, now, "Another proposal was applied first.")
                await self.proposals.save(self.turn, moved, "outdated")

    async def _tell_memory(self, undoing: bool) -> None:
        steps = self.proposal.marked_steps
        writes = [step.write for step, mark in steps if mark.may_stand]
        if undoing:
            writes = [step.undo for step, mark in steps if mark is Mark.PENDING]
        try:
            if writes:
                await self.memory.absorb_write(self.turn, writes)
        except CatalogError as error:
            # The write stands. At worst a finding is taken for drifted and is investigated again.
            log.warning("Memory was not told of proposal %s: %s", self.proposal.id, error)


def _conflict(step: Step, entity: Entity, since: str) -> WriteConflict:
    if observed(step.write, entity) is None:
        return WriteConflict(f"The place for {step.label} is no longer in DataHub.")
    what = f"the owners of {step.name}" if isinstance(step.write, SetOwner) else step.label
    return WriteConflict(f"Someone has changed {what} since {since}.")
