"""Proposals in the database. Every change of one is audited in the same transaction."""

from dataclasses import dataclass
from typing import Literal

from core.domain.audience import Audience
from core.domain.clock import to_millis
from core.domain.digests import derived_id
from core.domain.people import Person
from core.store.audiences import heard_by
from core.store.codec import from_json, to_json
from core.store.database import Database, Transaction, loosely, placeholders
from core.turn import Turn
from core.writeback import audit
from core.writeback.planned_writes import Step, value_of
from core.writeback.proposal import MYCELIUM, Content, Mark, Proposal, State, Status

_Column = Literal["id", "state", "target", "topic", "source", "made_by_key", "changed_by_key"]


@dataclass(frozen=True)
class Proposals:
    db: Database

    async def where(
        self, column: _Column, *values: str, audience: Audience | None = None
    ) -> list[Proposal]:
        """Oldest first. With an audience, not the offers that were made out of its hearing."""
        heard, who = heard_by(audience) if audience else ("1 = 1", [])
        rows = await self.db.all(
            f"SELECT id, content, status FROM proposals WHERE {column} IN ({placeholders(values)})"
            f" AND {heard} ORDER BY created_at, id",
            [*values, *who],
        )
        return [
            Proposal(r["id"], from_json(Content, r["content"]), from_json(Status, r["status"]))
            for r in rows
        ]

    async def groundless(self) -> list[Proposal]:
        """The open ones whose report or fact memory has retired."""
        rows = await self.db.all(
            "SELECT p.id FROM proposals AS p LEFT JOIN sightings AS s ON s.report = p.source"
            " JOIN findings AS f ON f.id = COALESCE(s.finding, p.source)"
            " WHERE p.state = 'open' AND f.state NOT IN ('live', 'held')"
        )
        return await self.where("id", *(row["id"] for row in rows)) if rows else []

    async def perhaps_quoting(self, words: str) -> list[Proposal]:
        sql = "SELECT id FROM proposals WHERE LOWER(content) LIKE ?"
        rows = await self.db.all(sql, [loosely(words)])
        return await self.where("id", *(row["id"] for row in rows)) if rows else []

    async def get(self, proposal_id: str) -> Proposal | None:
        return next(iter(await self.where("id", proposal_id)), None)

    async def add(self, turn: Turn, proposal_id: str, content: Content) -> Proposal:
        """Where the id is taken, the proposal that has it is returned as it stands."""
        change, key = content.change, turn.question.key
        status = Status(
            State.OPEN, (Mark.PENDING,) * len(change.steps), content.requester, turn.now
        )
        row: list[str | int] = [proposal_id, to_json(content)]
        row += [to_json(status), State.OPEN.value, change.target]
        row += [change.topic, change.source, key, key, to_millis(turn.now)]
        # What a person asks for is meant for whoever may approve it, wherever they are.
        row += [turn.audience.key if content.requester == MYCELIUM else ""]

        def work(tx: Transaction) -> None:
            if tx.execute(
                "INSERT INTO proposals (id, content, status, state, target, topic, source,"
                f" made_by_key, changed_by_key, created_at, audience) VALUES ({placeholders(row)})"
                " ON CONFLICT (id) DO NOTHING",
                row,
            ):
                _audit(tx, turn, Proposal(proposal_id, content, status), "proposed")

        await self.db.transaction(work)
        return (await self.where("id", proposal_id))[0]

    async def save(
        self, turn: Turn, proposal: Proposal, event: str = "", step: Step | None = None
    ) -> Proposal:
        """Stores its status. The caller holds the write-back lock."""
        status = to_json(proposal.status)

        def work(tx: Transaction) -> None:
            tx.execute(
                "UPDATE proposals SET status = ?, state = ?, changed_by_key = ? WHERE id = ?",
                [status, proposal.state.value, turn.question.key, proposal.id],
            )
            if event:
                _audit(tx, turn, proposal, event, step)

        await self.db.transaction(work)
        return proposal

    async def blank(self, turn: Turn, proposal: Proposal) -> None:
        """The one change of a proposal's content. The caller holds the write-back lock."""
        row = [to_json(proposal.content), to_json(proposal.status)]

        def work(tx: Transaction) -> None:
            tx.execute(
                "UPDATE proposals SET content = ?, status = ?, state = ?, changed_by_key = ?"
                " WHERE id = ?",
                [
                    *row,
                    proposal.state.value,
                    turn.question.key,
                    proposal.id,
                ],
            )
            _audit(tx, turn, proposal, "erased")

        await self.db.transaction(work)

    async def note_refusal(self, turn: Turn, proposal: Proposal, who: Person, why: str) -> None:
        attempt = proposal.moved(proposal.state, who, turn.now, why)
        await self.db.transaction(lambda tx: _audit(tx, turn, attempt, "refused"))


def _audit(
    tx: Transaction, turn: Turn, proposal: Proposal, event: str, step: Step | None = None
) -> None:
    change, status = proposal.change, proposal.status
    what = f"{change.title}. {status.note}" if status.note else change.title
    urn, before, after = change.asset.urn if change.asset else "", "", ""
    if step:
        what, urn = step.label, step.write.urn
        before, after = step.before or step.shown_text, step.after
        if event == "restored":
            before, after = after, value_of(step.undo) or step.shown_text
    permalink = proposal.content.permalink or turn.question.permalink
    person = status.by
    entry = audit.Entry(
        turn.now, proposal.id, event, person.id, person.name, what, urn, before, after, permalink
    )
    audit.append(tx, derived_id(turn.question.key, proposal.id, event, what, urn), entry)
