"""An answer as JSON, for the HTTP API, `--output json` and MCP."""

from dataclasses import asdict
from typing import Any

from blocks.text import to_text
from core.domain.conversation import Answer
from core.domain.layout import Layout
from core.domain.report import Suspect


def whole_layout(answer: Answer) -> Layout:
    """For outputs where a proposal is not a message of its own."""
    return (*answer.body, *(block for card in answer.proposals for block in card.body))


def to_payload(answer: Answer) -> dict[str, Any]:
    report = answer.report
    suspects = (*report.suspects[:1], *report.elsewhere, *report.suspects[1:]) if report else ()
    return {
        "route": answer.route.value,
        "text": to_text(whole_layout(answer)),
        "subjects": list(answer.subjects),
        "suspects": [_suspect(suspect) for suspect in suspects],
        "severity": report.severity if report else None,
        "from_memory": answer.from_memory,
        "hedged": answer.hedged,
        "cost": asdict(answer.cost),
    }


def _suspect(suspect: Suspect) -> dict[str, Any]:
    return {
        "urn": suspect.asset.urn,
        "name": suspect.asset.name,
        "evidence": [evidence.summary for evidence in suspect.evidence],
        "path": [step.urn for step in suspect.path],
        "owners": [owner.name for owner in suspect.owners],
    }
