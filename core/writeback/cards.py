"""How a proposal reads, in each of its states."""

from typing import Literal

from core.approvers import ApprovalPolicy
from core.domain.conversation import ProposalCard
from core.domain.layout import (
    Block,
    Bullets,
    Buttons,
    EntityLink,
    Layout,
    Line,
    Quote,
    Strong,
    note,
    paragraph,
)
from core.domain.phrases import counted, listed, shortened, timestamp
from core.domain.requests import Decide, Decision
from core.domain.urns import Kind, id_of, kind_of, platform_of
from core.domain.writes import (
    SaveDocument,
)
from core.writeback.contents import contents, facts_of
from core.writeback.kinds import kind_of_write
from core.writeback.proposal import Change, Mark, Proposal, State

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
        body += [*contents(change), *_target(change)]
    elif text := editable_text(change):
        body.append(Quote(shortened(text, 300)))
    elif change.facts and proposal.state is State.APPLIED:
        body.append(facts_of(change, is_past=True))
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


def _who_may_approve(owners: tuple[str, ...], policy: ApprovalPolicy) -> str:
    names = [*owners[:8], *([counted(len(owners) - 8, "more owner")] if owners[8:] else [])]
    names += ["Mycelium's approvers"] if policy.approvers else []
    return ", ".join(names) or "nobody in Slack, until MYCELIUM_APPROVERS or an owner is set"


def _target(change: Change) -> list[Block]:
    """In full, because tables on other platforms and in other schemas share its name."""
    if not change.asset or kind_of(urn := change.asset.urn) is not Kind.DATASET:
        return []
    return [note(f"Target: {shortened(id_of(urn), 200)} on {platform_of(urn)}")]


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
