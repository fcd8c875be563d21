"""How a proposal reads, in each of its states."""

import difflib
import re
from typing import Literal

from core.approvers import ApprovalPolicy
from core.domain.conversation import ProposalCard
from core.domain.layout import (
    MAX_MESSAGE_CHARS,
    Block,
    Bullets,
    Buttons,
    EntityLink,
    Layout,
    Line,
    Preformatted,
    Quote,
    Strong,
    joined,
    note,
    paragraph,
    spans_in,
    text_of,
)
from core.domain.phrases import counted, listed, shortened, timestamp
from core.domain.requests import Decide, Decision
from core.domain.urns import Kind, id_of, kind_of, platform_of
from core.domain.writes import (
    RaiseIncident,
    SaveDocument,
    SetDeprecation,
    SetDescription,
    SetIncidentState,
    SetLink,
    SetNumber,
    SetTag,
)
from core.writeback.kinds import kind_of_write
from core.writeback.planned_writes import Step
from core.writeback.proposal import Change, Mark, Proposal, Refusal, State

_BLOCK_CHARS = 2500
_PAGE_CHARS = 4 * _BLOCK_CHARS
_DIFF_CHARS = 1500
_FRAME_CHARS = 1400  # the title, the target, who may approve, and a failure
_MOST_REPORT_CHARS = 7000
_HEADLINES = {
    State.OPEN: "Proposal",
    State.APPLYING: "Being written",
    State.APPLIED: "Done",
    State.PARTIAL: "Not finished",
    State.UNDOING: "Being undone",
    State.UNDONE: "Undone",
    State.REJECTED: "Rejected",
    State.REPLACED: "Replaced by a newer proposal",
    State.OUTDATED: "Outdated",
    State.EXPIRED: "Expired",
    State.WITHDRAWN: "Withdrawn",
}
_STANDING = {
    Mark.PENDING: "Not written",
    Mark.SENT: "Sent, but not confirmed",
    Mark.WRITTEN: "Stands",
    Mark.FOUND: "Was there already",
    Mark.UNDO_SENT: "Undo sent, but not confirmed",
}
_Offer = tuple[str, Decision, Literal["", "primary", "danger"]]
_BUTTONS: dict[State, tuple[_Offer, ...]] = {
    State.OPEN: (("Approve", "approve", "primary"), ("Reject", "reject", "danger")),
    State.APPLIED: (("Undo", "undo", ""),),
    State.PARTIAL: (("Resume", "approve", "primary"), ("Undo", "undo", "")),
    State.OUTDATED: (("Propose again", "renew", ""),),
    State.EXPIRED: (("Propose again", "renew", ""),),
}


def card_of(proposal: Proposal, policy: ApprovalPolicy) -> ProposalCard:
    change, is_open = proposal.change, proposal.state is State.OPEN
    editable = editable_text(change) if is_open else None
    body: list[Block] = [paragraph(Strong(f"{_HEADLINES[proposal.state]}: "), *titled(change))]
    if is_open:
        body += [*_content(change), *_target(change)]
    elif text := editable_text(change):
        body.append(Quote(shortened(text, 300)))
    elif change.facts and proposal.state is State.APPLIED:
        body.append(_facts(change, is_past=True))
    body += standing(proposal)
    body.append(note(_terms(proposal, policy) if is_open else _history(proposal)))
    buttons = list(_BUTTONS.get(proposal.state, ()))
    if editable is not None:
        buttons.append(("Edit", "edit", ""))
    if is_open and isinstance(change.steps[0].write, SaveDocument):
        buttons.append(("Show exact text", "show", ""))
    if buttons:
        bound = (Decide(verb=v, id=proposal.id).button(label, style) for label, v, style in buttons)
        body.append(Buttons(tuple(bound)))
    thread, is_written = proposal.content.thread, proposal.state is State.APPLIED
    return ProposalCard(proposal.id, tuple(body), is_open, thread, editable, is_written)


def showable(change: Change) -> Change:
    """Nobody can approve what Slack has cut off."""
    blocks = tuple(_content(change))
    size = len(text_of(tuple(spans_in(blocks))))
    size += sum(len(block.text) for block in blocks if isinstance(block, Preformatted | Quote))
    if size > MAX_MESSAGE_CHARS - _FRAME_CHARS:
        raise Refusal(
            f"That change takes {size:,} characters to show, more than one Slack message holds. "
            "Shorten it, or make it in DataHub."
        )
    return change


def titled(change: Change) -> Line:
    """The title, with the asset's name as a link."""
    if not change.asset or change.asset.name not in change.title:
        return (change.title,)
    start, name, end = change.title.partition(f" {change.asset.name}")
    return (f"{start} ", EntityLink(name[1:], change.asset.urn), end)


def editable_text(change: Change) -> str | None:
    first = change.steps[0]
    return None if first.source else kind_of_write(first.write).editable(first.write)


def standing(proposal: Proposal) -> Layout:
    """What went wrong, and which parts stand."""
    blocks: list[Block] = [paragraph(proposal.status.note)] if proposal.status.note else []
    if proposal.state is State.PARTIAL:
        parts = ((Strong(f"{_STANDING[m]}: "), step.label) for step, m in proposal.marked_steps)
        blocks.append(Bullets(tuple(parts)))
    return tuple(blocks)


def confirmation(proposal: Proposal) -> Layout:
    change, name = proposal.change, proposal.status.by.name
    step, more = change.steps[0], len({each.label for each in change.steps}) - 1  # twins are one
    # Incidents have no page of their own.
    on_asset = kind_of(step.write.urn) is Kind.INCIDENT
    link = EntityLink(step.label, change.asset.urn if on_asset and change.asset else step.write.urn)
    rest = f" and {counted(more, 'more change')}" if more else ""
    if set(proposal.status.marks) == {Mark.FOUND} and proposal.state is State.APPLIED:
        return (
            paragraph("Someone made that change first, so I wrote nothing: ", link, f"{rest}."),
        )
    if proposal.state is State.APPLIED:
        return (paragraph("Written and read back: ", link, f"{rest}. Approved by {name}."),)
    remains = kind_of_write(step.write).remains
    aside = f" It stays in DataHub, {remains}." if remains and not step.before else ""
    return (paragraph(f"Undone by {name}: ", link, f"{rest}.{aside}"),)


def exact_text(proposal: Proposal, page: int) -> Layout:
    """All of a document, a page at a time."""
    write = proposal.change.steps[0].write
    text = write.text if isinstance(write, SaveDocument) else proposal.change.steps[0].after
    pages = max(1, -(-len(text) // _PAGE_CHARS))
    page = min(max(page, 1), pages)
    part = f", part {page} of {pages}" if pages > 1 else ""
    blocks: list[Block] = [paragraph(f"The exact text of {proposal.change.steps[0].label}{part}:")]
    blocks += _whole(text[(page - 1) * _PAGE_CHARS : page * _PAGE_CHARS])
    if page < pages:
        onward = Decide(verb="show", id=proposal.id, page=page + 1)
        blocks.append(Buttons((onward.button("Next part"),)))
    return tuple(blocks)


def _who_may_approve(owners: tuple[str, ...], policy: ApprovalPolicy) -> str:
    names = [*owners[:8], *([counted(len(owners) - 8, "more owner")] if owners[8:] else [])]
    names += ["Mycelium's approvers"] if policy.approvers else []
    return ", ".join(names) or "nobody in Slack, until MYCELIUM_APPROVERS or an owner is set"


def _content(change: Change) -> list[Block]:
    first, blocks = change.steps[0], list[Block]()
    match first.write:
        case SetDescription() if first.source:
            blocks.append(Bullets(tuple(map(_sourced, change.steps))))
        case SetDeprecation(note=text):
            blocks += _whole(text)
        case SetDescription(text=text):
            blocks += [*_whole(text), *_difference(first.shown, text)]
        case RaiseIncident(title=title, description=text):
            blocks += [paragraph("Title: ", Strong(title)), *_whole(text)]
        case SetIncidentState(message=message):
            blocks += [
                paragraph(f"“{first.name}” goes from active to resolved, with this message:")
            ]
            blocks += _whole(message)
        case SaveDocument(title=title, text=text):
            blocks += _document(change, title, text)
        case SetLink() if not change.asset:
            blocks += _whole(change.text)  # the link leads here, so here is where it is read
    others = [line for step in change.steps if (line := _small_step(step))]
    tags = [(step.name, step.write) for step in change.steps if isinstance(step.write, SetTag)]
    if change.facts:
        blocks.append(_facts(change))
    elif tags:
        links = joined(EntityLink(name, write.urn) for name, write in tags)
        others.append((f"Add the tag {id_of(tags[0][1].tag)} to ", *links))
    if others:
        blocks.append(Bullets(tuple(others)))
    return blocks + ([note(change.remark)] if change.remark else [])


def _facts(change: Change, is_past: bool = False) -> Bullets:
    def dated(title: str) -> str:
        return title.replace(" now", " before").replace("Now", "Before") if is_past else title

    return Bullets(tuple((Strong(f"{dated(title)}: "), text) for title, text in change.facts))


def _sourced(step: Step) -> Line:
    return Strong(f"{step.item}: "), f"“{step.after}” (from {step.source})"


def _target(change: Change) -> list[Block]:
    """In full, because tables on other platforms and in other schemas share its name."""
    if not change.asset or kind_of(urn := change.asset.urn) is not Kind.DATASET:
        return []
    return [note(f"Target: {shortened(id_of(urn), 200)} on {platform_of(urn)}")]


def _document(change: Change, title: str, text: str) -> list[Block]:
    before = change.steps[0].before
    blocks: list[Block] = [paragraph("Document: " if before else "New document: ", Strong(title))]
    hashes = " It ends with the hashes of what it rests on." * (text != change.text)
    if change.repeats_thread:
        return [
            *blocks,
            note(f"Its text is the report above, without buttons or commentary.{hashes}"),
        ]
    if change.source and len(change.text) > _MOST_REPORT_CHARS:
        rest = f"That is how its {len(text):,} characters begin. Show exact text has them all."
        return [*blocks, *_whole(change.text[:_BLOCK_CHARS]), note(rest)]
    blocks += _whole(change.text)
    if before and text.startswith(f"{change.text}\n\n---"):  # a correction only adds
        return blocks
    blocks += _difference(before, change.steps[0].after)
    return blocks + ([note(hashes.strip())] if hashes else [])


def _small_step(step: Step) -> Line:
    match step.write:
        case SetLink(url=url, label=label):
            return (f"Add {step.label}: “{label}”, {url}",)
        case SetNumber() if step.before or step.after:
            return (f"{step.label}: {step.before or 'unset'} → {step.after or 'unset'}",)
    return ()


def _whole(text: str) -> list[Block]:
    """Preformatted, so that the approver sees every character as it will be stored."""
    return [Preformatted(text[at : at + _BLOCK_CHARS]) for at in range(0, len(text), _BLOCK_CHARS)]


def _difference(before: str, after: str) -> list[Block]:
    if not before:
        return []
    if after.startswith(before):
        return [
            note(f"It keeps the present text, and adds {len(after) - len(before):,} characters.")
        ]
    old, new = (
        [part for part in re.split(r"\s*\n\s*|(?<=[.!?]) +", text) if part]
        for text in (before[:20_000], after)
    )
    lines: list[str] = []
    for kind, old_from, old_to, new_from, new_to in difflib.SequenceMatcher(
        None, old, new
    ).get_opcodes():
        if kind != "equal":
            lines += [f"- {part}" for part in old[old_from:old_to]]
            lines += [f"+ {part}" for part in new[new_from:new_to]]
    is_rewrite = len(lines) == len(old) + len(new)
    shown = before if is_rewrite else "\n".join(lines) or "(only the spacing)"
    title = "It replaces" if is_rewrite else "What changes"
    if len(shown) > _DIFF_CHARS:
        title += f" (the first {_DIFF_CHARS:,} of {len(shown):,} characters)"
    shown = shortened(shown, _DIFF_CHARS)
    return [note(f"{title}:"), Quote(shown) if is_rewrite else Preformatted(shown)]


def _terms(proposal: Proposal, policy: ApprovalPolicy) -> str:
    content = proposal.content
    who = _who_may_approve(proposal.change.owners, policy)
    if newcomers := [step.item for step in proposal.change.steps if step.makes_person_owner]:
        who += f"; not {listed(newcomers)}"
    if policy.require_second_person and content.requester.id:
        who += f"; not {content.requester.name}"
    return (
        f"From {content.requester.name} · May approve: {who} · "
        f"Expires {timestamp(content.expires_at)}"
    )


def _history(proposal: Proposal) -> str:
    status = proposal.status
    parts = [f"From {proposal.content.requester.name}"]
    if proposal.state is State.EXPIRED:
        return f"{parts[0]} · Nobody approved it by {timestamp(proposal.content.expires_at)}"
    if proposal.state in (State.APPLYING, State.APPLIED, State.PARTIAL) and status.approver:
        parts.append(f"Approved by {status.approver}")
    elif proposal.state in (State.UNDONE, State.REJECTED):
        parts.append(f"{_HEADLINES[proposal.state]} by {status.by.name}")
    return " · ".join([*parts, timestamp(status.at)])
