"""What is left of a proposal whose text its author has erased from memory."""

import re
from dataclasses import replace
from datetime import datetime

from core.domain.writes import SaveDocument
from core.memory.findings import Finding
from core.memory.own_words import ERASED
from core.writeback.planned_writes import Step
from core.writeback.proposal import MYCELIUM, Change, Mark, Proposal, State, Status


def quotes(proposal: Proposal, fact: Finding) -> bool:
    """Whether it would bring the fact's words to DataHub.

    Anyone can teach a common phrase and erase it, so an earlier proposal, or one for another
    asset, is not touched.
    """
    change, words = proposal.change, _letters(fact.claim)
    is_here = change.asset and change.asset.urn in (fact.subject.urn, *fact.mentions)
    is_near = is_here or (fact.thread and fact.thread == proposal.content.thread)
    if not is_near or proposal.content.created_at < fact.created_at:
        return False
    return any(words in _letters(s.after) and words not in _letters(s.before) for s in change.steps)


def blanked(proposal: Proposal, now: datetime) -> Proposal:
    old = proposal.change
    blank = SaveDocument(old.target, ERASED, ERASED, ())
    change = Change(ERASED, (Step(blank, blank, ERASED, ""),), old.target, old.asset)
    status = Status(State.WITHDRAWN, (Mark.PENDING,), MYCELIUM, now)
    return Proposal(proposal.id, replace(proposal.content, change=change), status)


def _letters(text: str) -> str:
    """A document has the words with Markdown's escapes, and a description as a sentence."""
    return " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])
