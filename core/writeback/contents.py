"""What an approver is shown of a change: its whole text, and what it replaces."""

import difflib
import re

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
from core.domain.phrases import shortened
from core.domain.requests import Decide
from core.domain.urns import id_of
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
from core.writeback.planned_writes import Step
from core.writeback.proposal import Change, Proposal, Refusal

_BLOCK_CHARS = 2500
_PAGE_CHARS = 4 * _BLOCK_CHARS
_DIFF_CHARS = 1500
_FRAME_CHARS = 1400  # the title, the target, who may approve, and a failure
_MOST_REPORT_CHARS = 7000


def showable(change: Change) -> Change:
    """Nobody can approve what Slack has cut off."""
    blocks = tuple(contents(change))
    size = len(text_of(tuple(spans_in(blocks))))
    size += sum(len(block.text) for block in blocks if isinstance(block, Preformatted | Quote))
    if size > MAX_MESSAGE_CHARS - _FRAME_CHARS:
        raise Refusal(
            f"That change takes {size:,} characters to show, more than one Slack message holds. "
            "Shorten it, or make it in DataHub."
        )
    return change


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


def contents(change: Change) -> list[Block]:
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
        blocks.append(facts_of(change))
    elif tags:
        links = joined(EntityLink(name, write.urn) for name, write in tags)
        others.append((f"Add the tag {id_of(tags[0][1].tag)} to ", *links))
    if others:
        blocks.append(Bullets(tuple(others)))
    return blocks + ([note(change.remark)] if change.remark else [])


def facts_of(change: Change, is_past: bool = False) -> Bullets:
    def dated(title: str) -> str:
        return title.replace(" now", " before").replace("Now", "Before") if is_past else title

    return Bullets(tuple((Strong(f"{dated(title)}: "), text) for title, text in change.facts))


def _sourced(step: Step) -> Line:
    return Strong(f"{step.item}: "), f"“{step.after}” (from {step.source})"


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
