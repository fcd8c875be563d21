"""How findings are shown: always with who said it, when, and any reason for doubt."""

from collections.abc import Sequence
from datetime import datetime

from core.domain.layout import (
    Block,
    Bullets,
    Button,
    Buttons,
    Code,
    EntityLink,
    Layout,
    Line,
    Link,
    Note,
    Quote,
    Strong,
    link,
    paragraph,
)
from core.domain.phrases import ago, shortened, timestamp
from core.domain.requests import Review
from core.memory.findings import Finding, FindingKind, Freshness, State, finding_id


def attribution(finding: Finding, now: datetime) -> Line:
    when = ago(finding.created_at, now)
    if finding.document:
        return f"{finding.author}, picked up {when} from ", EntityLink(
            "a document", finding.document
        )
    who = "investigated " if finding.kind is FindingKind.REPORT else f"{finding.author}, "
    return who, Link(when, finding.permalink) if finding.permalink else when


def doubt(result: Freshness) -> str:
    doubts = []
    if result.is_disputed:
        doubts.append("Disputed, and waiting for review.")
    if result.changes:
        doubts.append(
            f"May be out of date. Since then, {shortened('; '.join(result.changes), 400)}."
        )
    if result.unchecked:
        doubts.append(f"I could not re-check {shortened(', '.join(result.unchecked), 200)}.")
    if result.finding.unchecked:
        doubts.append(f"Not checked for contradictions by the model: {result.finding.unchecked}.")
    return " ".join(doubts)


def claim_line(result: Freshness, now: datetime, with_id: bool = False) -> Line:
    finding = result.finding
    line: Line = (f"“{finding.claim}” (", *attribution(finding, now))
    line += (", ", Code(finding.id), ")") if with_id else (")",)
    if finding.state not in (State.LIVE, State.HELD) and finding.valid_to:
        line += (f" {finding.state.capitalize()} on {timestamp(finding.valid_to)}.",)
    return (*line, " ", Strong(doubts)) if (doubts := doubt(result)) else line


def claim_list(title: str, lines: Sequence[Line], total: int) -> Layout:
    return (Bullets(tuple(lines), title, total),) if lines else ()


def rivals_key(finding: Finding) -> str:
    """Changes with what a review would retire, so that an old card cannot retire unseen facts."""
    return finding_id(*sorted(clash.finding_id for clash in finding.clashes))


def review_card(finding: Finding, now: datetime) -> Layout:
    """A held finding beside whatever it contradicts, with the choices."""

    def choice(label: str, keep: str) -> Button:
        return Review(id=finding.id, keep=keep, against=rivals_key(finding)).button(label)

    subject = link(finding.subject)
    blocks: list[Block] = [
        paragraph(Strong("New"), " about ", subject, " (", *attribution(finding, now), ")"),
        Quote(finding.claim),
    ]
    for clash in finding.clashes[:3]:
        blocks.append(paragraph(Strong("Known"), f" ({clash.speaker}); {clash.reason}"))
        blocks.append(Quote(clash.statement))
    if len(finding.clashes) > 3:
        blocks.append(Note((f"These are 3 of the {len(finding.clashes)} that it contradicts.",)))
    if any(clash.finding_id for clash in finding.clashes):
        choices = [("Keep the new", "new"), ("Keep the known", "old"), ("Keep both", "both")]
    else:
        choices = [("Accept", "both"), ("Reject", "old")]
    return (*blocks, Buttons(tuple(choice(*pair) for pair in choices)))
