"""Memory's tables. Every finding is read through `Ledger.select`, which keeps to an audience."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TypeVar

from pydantic import TypeAdapter

from core.domain.audience import EVERYONE, Audience
from core.domain.clock import from_millis, to_millis
from core.domain.urns import Urn
from core.memory.findings import Decision, Finding, FindingKind, Operation, SourceKind, State
from core.memory.grounding import Facet, FacetState, Ground, Grounds
from core.store.audiences import heard_by
from core.store.database import Database, Params, Row, Transaction, placeholders

T = TypeVar("T")
FINDING = TypeAdapter(Finding)
OPERATOR = None  # the reader of everything: housekeeping, and whoever holds the database
_BATCH = 200  # rows or values in one statement, well inside both databases' limits


async def with_ledger(
    db: Database, work: Callable[["Ledger"], T], reader: Audience | None = EVERYONE
) -> T:
    """Runs `work` in one transaction."""
    return await db.transaction(lambda tx: work(Ledger(tx, reader)))


@dataclass(frozen=True)
class Ledger:
    tx: Transaction
    reader: Audience | None

    def beside(self, finding: Finding) -> "Ledger":
        """Reads as this finding's audience, so it is compared with nothing hidden from them."""
        return Ledger(self.tx, Audience(finding.audience))

    def lock(self, subject: Urn) -> None:
        self.tx.lock(f"memory {subject}")

    def select(self, where: str, params: Params = ()) -> list[Finding]:
        heard, who = heard_by(self.reader) if self.reader else ("1 = 1", [])
        query = f"FROM (SELECT * FROM findings WHERE {heard}) AS findings WHERE"
        found = []
        for row in self.tx.all(f"SELECT body, audience {query} {where}", [*who, *params]):
            finding = FINDING.validate_json(row["body"])
            if quoted := [clash.finding_id for clash in finding.clashes]:
                sql = f"SELECT id {query} id IN ({placeholders(quoted)})"
                shown = {"", *(other["id"] for other in self.tx.all(sql, [*who, *quoted]))}
                clashes = tuple(clash for clash in finding.clashes if clash.finding_id in shown)
                finding = replace(finding, clashes=clashes)
            found.append(replace(finding, audience=row["audience"]))
        return found

    def get(self, finding_id: str) -> Finding | None:
        return next(iter(self.select("id = ?", [finding_id])), None)

    def get_locked(self, finding_id: str) -> Finding | None:
        """Takes the lock on the finding's subject, then reads the finding afresh."""
        if found := self.get(finding_id):
            self.lock(found.subject.urn)
        return self.get(finding_id)

    def about(self, urns: Sequence[Urn], states: Sequence[State] = tuple(State)) -> list[Finding]:
        """Newest first."""
        where = f"subject IN ({placeholders(urns)}) AND state IN ({placeholders(states)})"
        return self.select(f"{where} ORDER BY seq DESC", [*urns, *states])

    def mentioning(self, urns: Sequence[Urn]) -> list[Finding]:
        """Live facts about other assets that name one of these. Newest first."""
        where = f"id IN (SELECT finding FROM mentions WHERE urn IN ({placeholders(urns)}))"
        return [f for f in self.select(f"{where} ORDER BY seq DESC", urns) if f.state is State.LIVE]

    def latest_like(self, report: Finding) -> Finding | None:
        where = "subject = ? AND kind = ? AND topic = ? AND audience = ? ORDER BY seq DESC LIMIT 1"
        alike = [report.subject.urn, FindingKind.REPORT, report.topic, report.audience]
        return next(iter(self.select(where, alike)), None)

    def shown_in(self, report_id: str) -> Finding | None:
        where = "id = (SELECT finding FROM sightings WHERE report = ?)"
        return next(iter(self.select(where, [report_id])), None)

    def page(self, after: str, state: State | None = None) -> list[Finding]:
        """The next findings by age, after the one with this id; "" starts at the oldest."""
        where = "seq > COALESCE((SELECT seq FROM findings WHERE id = ?), 0)"
        if state:
            return self.select(f"state = ? AND {where} ORDER BY seq LIMIT 500", [state, after])
        return self.select(f"{where} ORDER BY seq LIMIT 500", [after])

    def count(self, state: State) -> int:
        return int(
            self.tx.all("SELECT COUNT(*) AS n FROM findings WHERE state = ?", [state])[0]["n"]
        )

    def save(self, finding: Finding) -> Finding:
        period = [to_millis(at) if at else None for at in (finding.valid_from, finding.valid_to)]
        names = [finding.id, finding.kind, finding.subject.urn, finding.topic, finding.state]
        author = finding.source.id if finding.source.kind is SourceKind.PERSON else ""
        names += [author, finding.audience]
        self.tx.execute(
            "INSERT INTO findings"
            " (id, kind, subject, topic, state, author, audience, name, valid_from, valid_to, body)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE"
            " SET state = excluded.state, valid_from = excluded.valid_from,"
            " valid_to = excluded.valid_to, body = excluded.body",
            [*names, finding.subject.name.casefold(), *period, FINDING.dump_json(finding).decode()],
        )
        self._insert("mentions (urn, finding)", [[urn, finding.id] for urn in finding.mentions])
        return finding

    def close(self, finding: Finding, state: State, now: datetime, successor: str = "") -> Finding:
        return self.save(replace(finding, state=state, valid_to=now, successor=successor))

    def retire(
        self, finding: Finding, state: State, now: datetime, actor: str, why: str
    ) -> Finding:
        decision = Decision(Operation.RETIRE, finding.id, "", actor, why, now)
        self.log(f"retire {finding.id}", decision)
        return self.close(finding, state, now, finding.successor)

    def grounds(self, finding_ids: Sequence[str]) -> dict[str, dict[Urn, Ground]]:
        held: dict[str, dict[Urn, Ground]] = {finding_id: {} for finding_id in finding_ids}
        for row in self._among("SELECT * FROM grounds WHERE finding", finding_ids):
            digests = {Facet(name): digest for name, digest in json.loads(row["digests"]).items()}
            held[row["finding"]][row["urn"]] = Ground(row["urn"], row["name"], digests)
        return held

    def set_grounds(self, finding_id: str, grounds: Grounds) -> None:
        self.tx.execute("DELETE FROM grounds WHERE finding = ?", [finding_id])
        rows = [[finding_id, g.urn, g.name, json.dumps(g.digests)] for g in grounds.values()]
        self._insert("grounds (finding, urn, name, digests)", rows)
        states = {g.digests[f]: state for g in grounds.values() for f, state in g.states.items()}
        # Sorted, so that two transactions on PostgreSQL cannot wait for each other.
        rows = [[digest, json.dumps(states[digest])] for digest in sorted(states)]
        for batch in _batches(sorted(states)):  # the sweep may have marked them for deletion
            sql = "UPDATE facet_states SET is_spare = 0 WHERE is_spare = 1 AND digest"
            self.tx.execute(f"{sql} IN ({placeholders(batch)})", batch)
        self._insert("facet_states (digest, state)", rows)

    def states(self, digests: Collection[str]) -> dict[str, FacetState]:
        rows = self._among("SELECT * FROM facet_states WHERE digest", list(digests))
        return {
            row["digest"]: {key: tuple(entry) for key, entry in json.loads(row["state"]).items()}
            for row in rows
        }

    def log(self, key: str, decision: Decision) -> None:
        self.tx.execute(
            "INSERT INTO decisions (key, operation, finding, previous, actor, reason, decided_at)"
            " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (key) DO NOTHING",
            [
                *(key, decision.operation, decision.finding_id, decision.previous_id),
                *(decision.actor, decision.reason, to_millis(decision.at)),
            ],
        )

    def decided(self, key: str) -> Decision | None:
        rows = self.tx.all("SELECT * FROM decisions WHERE key = ?", [key])
        return _decision(rows[0]) if rows else None

    def decisions(self, finding_ids: Sequence[str]) -> list[Decision]:
        """Oldest first."""
        rows = self._among("SELECT * FROM decisions WHERE finding", finding_ids)
        return [_decision(row) for row in sorted(rows, key=lambda row: row["seq"])]

    def _among(self, query: str, values: Sequence[str]) -> Iterator[Row]:
        for batch in _batches(values):
            yield from self.tx.all(f"{query} IN ({placeholders(batch)})", batch)

    def _insert(self, table: str, rows: Sequence[Sequence[str]]) -> None:
        for batch in _batches(rows):
            values = ", ".join(f"({placeholders(row)})" for row in batch)
            params = [value for row in batch for value in row]
            self.tx.execute(f"INSERT INTO {table} VALUES {values} ON CONFLICT DO NOTHING", params)


def _batches(items: Sequence[T]) -> Iterable[Sequence[T]]:
    return (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))


def _decision(row: Row) -> Decision:
    operation, at = Operation(row["operation"]), from_millis(row["decided_at"])
    return Decision(operation, row["finding"], row["previous"], row["actor"], row["reason"], at)
