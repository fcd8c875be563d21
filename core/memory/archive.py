"""Looks through memory as it is or as it was, without the catalogue."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from core.domain.clock import to_millis
from core.domain.urns import Urn, id_of
from core.memory.findings import Finding, State
from core.memory.ledger import FINDING, Ledger
from core.store.database import placeholders


def subjects_named(ledger: Ledger, text: str) -> list[Urn]:
    """By URN, name or qualified name, in any letter case."""
    text = text.strip().strip("`'\"")
    name = text.casefold()
    rows = ledger.tx.all(
        "SELECT DISTINCT subject, name FROM findings WHERE subject = ? OR name IN (?, ?)",
        [text, name, name.rpartition(".")[2]],
    )
    return [
        row["subject"]
        for row in rows
        if text == row["subject"]
        or name == row["name"]
        or f".{id_of(row['subject'])}".casefold().endswith(f".{name}")
    ]


def browse(
    ledger: Ledger,
    subjects: Sequence[Urn] | None,
    states: Sequence[State] = tuple(State),
    at: datetime | None = None,
    limit: int = 1_000_000,
) -> list[Finding]:
    """Newest first. With `at`, only what was believed at that moment."""
    where = f"state IN ({placeholders(states)})"
    params: list[str | int] = [*states]
    if subjects is not None:
        where += f" AND subject IN ({placeholders(subjects)})"
        params += subjects
    if at:
        where += " AND valid_from <= ? AND (valid_to IS NULL OR valid_to > ?)"
        params += [to_millis(at)] * 2
    return ledger.select(f"{where} ORDER BY seq DESC LIMIT ?", [*params, limit])


def records(ledger: Ledger, findings: Sequence[Finding]) -> list[dict[str, Any]]:
    """Each finding as JSON data, with its grounds and the decisions about it."""
    ids = [finding.id for finding in findings]
    grounds = ledger.grounds(ids)
    decisions: dict[str, list[dict[str, str]]] = {finding_id: [] for finding_id in ids}
    for decision in ledger.decisions(ids):
        decisions[decision.finding_id].append(asdict(decision) | {"at": decision.at.isoformat()})
    private = {"signature", "penalty", "is_repeat"}
    return [
        FINDING.dump_python(finding, mode="json", exclude=private)
        | {"grounds": {urn: held.digests for urn, held in grounds[finding.id].items()}}
        | {"decisions": decisions[finding.id]}
        for finding in findings
    ]
