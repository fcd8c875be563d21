"""How findings are shown: always with who said it, when, and any reason for doubt."""

from collections.abc import Sequence
from dataclasses import dataclass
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
from core.domain.requests import Forget, OwnWords, Review
from core.memory.findings import Finding, FindingKind, Freshness, State, finding_id

_ENDINGS = {
    State.REJECTED: "marked as wrong",
    State.FORGOTTEN: "forgotten",
    State.SUPERSEDED: "corrected",
}


def attribution(finding: Finding, now: datetime) -> Line:
    when = ago(finding.created_at, now)
    if finding.document:
        return f"{finding.author}, picked up {when} from ", EntityLink(
            "a document", finding.document
        )
    who = "investigated " if finding.kind is FindingKind.REPORT else f"{finding.author}, "
    where = (", in private",) if finding.audience else ()
    return who, Link(when, finding.permalink) if finding.permalink else when, *where


def authors_buttons(finding: Finding) -> Buttons:
    share = OwnWords(verb="share", id=finding.id).button("Share with everyone")
    erase = OwnWords(verb="erase", id=finding.id).button("Erase", "danger")
    forget = Forget(id=finding.id).button("Forget")
    return Buttons((share, erase) if finding.audience else (forget, erase))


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


@dataclass(frozen=True)
class Objection:
    why: str = ""  # empty where there is none
    is_final: bool = False  # no waiting will lift it


def objection(result: Freshness) -> Objection:
    finding, changes = result.finding, shortened("; ".join(result.changes), 600)
    what = "That fact" if finding.is_taught else "That report"
    again = "Teach it again if it holds." if finding.is_taught else "Ask me to check again."
    if changes:
        return Objection(f"{what} rests on what has changed since ({changes}). {again}", True)
    if ending := _ENDINGS.get(finding.state):
        return Objection(f"{what} has been {ending}. {again}", True)
    if finding.is_taught and finding.audience:
        return Objection(f"{what} was said in private, and its author has not shared it.")
    if finding.state is State.HELD or result.is_disputed:
        return Objection(f"{what} is {'disputed, and ' * result.is_disputed}waiting for review.")
    if result.unchecked:
        unread = shortened(", ".join(result.unchecked), 200)
        return Objection(f"I could not re-check {unread}. Try again.")
    return Objection()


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
