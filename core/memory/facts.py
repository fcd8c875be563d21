"""Reads what is known about some assets, re-checked and ready to be shown."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from core.catalog.protocol import CatalogError
from core.domain.assets import Asset
from core.domain.conversation import Answer, Route
from core.domain.layout import Buttons, Layout, Line, link, note, paragraph
from core.domain.phrases import counted, timestamp
from core.domain.requests import Investigate
from core.domain.urns import Urn
from core.memory.archive import browse
from core.memory.findings import Finding, FindingKind, Freshness, State
from core.memory.ledger import Ledger, with_ledger
from core.memory.rechecking import recheck
from core.memory.wording import claim_line, claim_list, review_card
from core.store.database import Database
from core.turn import Turn

_SHOWN = 10
_SHOWN_UNASKED = 3


@dataclass(frozen=True)
class Known:
    live: list[Finding]  # newest first
    held: list[Finding]
    disputed: set[str]  # the live ones that a held one contradicts


_Check = Callable[[Turn, Known, Sequence[Finding]], Awaitable[list[Freshness]]]


async def known_about(db: Database, turn: Turn, urns: Sequence[Urn]) -> Known:
    """With the facts about other assets that name these, last."""

    def read(ledger: Ledger) -> Known:
        own = ledger.about(urns, [State.LIVE, State.HELD])
        held = [finding for finding in own if finding.state is State.HELD]
        others = [f for f in ledger.mentioning(urns) if f.subject.urn not in urns]
        rivals = ledger.about([f.subject.urn for f in others], [State.HELD]) if others else []
        disputed = {clash.finding_id for finding in held + rivals for clash in finding.clashes}
        return Known([f for f in own if f.state is State.LIVE] + others, held, disputed)

    return await db.transaction(lambda tx: read(Ledger(tx, turn.audience)), is_brief=True)


async def checked(
    db: Database, turn: Turn, known: Known, findings: Sequence[Finding]
) -> list[Freshness]:
    try:
        results = await recheck(db, turn.catalog, findings)
    except CatalogError:
        results = [Freshness(finding, unchecked=(finding.subject.name,)) for finding in findings]
    return [replace(result, is_disputed=result.finding.id in known.disputed) for result in results]


async def remarks(db: Database, turn: Turn, known: Known, findings: Sequence[Finding]) -> Layout:
    """What others have said, to stand under an answer that did not ask for it."""
    several = len({finding.subject.urn for finding in findings}) > 1
    lines: list[Line] = [
        (f"{result.finding.subject.name}: ",) * several + claim_line(result, turn.now)
        for result in await checked(db, turn, known, findings[:_SHOWN_UNASKED])
    ]
    return claim_list("What I have been told", lines, len(findings))


async def past_answer(db: Database, turn: Turn, asset: Asset | None, moment: datetime) -> Answer:
    """What was believed at a moment, about one asset or about all."""
    urns = asset.urns if asset else None
    past = await with_ledger(
        db, lambda ledger: browse(ledger, urns, at=moment, limit=_SHOWN + 1), turn.audience
    )
    lines = [
        ("" if asset else f"{finding.subject.name}: ", *claim_line(Freshness(finding), turn.now))
        for finding in past[:_SHOWN]
    ]
    lead = f"On {timestamp(moment)} I believed {'this' if past else 'nothing'}"
    about = (" about ", link(asset)) if asset else ()
    body = (paragraph(lead, *about, "."), *claim_list("", lines, len(lines)))
    if len(past) > _SHOWN:
        body += (note(f"These are the newest {_SHOWN}. For all: mycelium memory list --at"),)
    return Answer(Route.MEMORY, body, (asset.urn,) if asset else ())


async def recall_answer(db: Database, turn: Turn, asset: Asset, check: _Check) -> Answer:
    name = link(asset)
    known = await known_about(db, turn, asset.urns)
    reports = [finding for finding in known.live if finding.kind is FindingKind.REPORT]
    told = [finding for finding in known.live if finding.kind is not FindingKind.REPORT]
    results = await check(turn, known, told[:_SHOWN] + reports[:_SHOWN_UNASKED])
    lines = [claim_line(result, turn.now, with_id=True) for result in results]
    count = len(told[:_SHOWN])
    body: Layout
    if not known.live:
        advice = f". Teach me with “remember: {asset.name} …”."
        body = (paragraph("I hold nothing as fact about ", name, advice),)
    else:
        body = (
            paragraph("What we know about ", name, f" ({asset.sort}):"),
            *claim_list("Taught", lines[:count], len(told)),
            *claim_list("Investigated", lines[count:], len(reports)),
        )
    if known.held:
        body += (
            note(f"{counted(len(known.held), 'claim')} waiting for review, not held as fact:"),
        )
        body += tuple(b for f in known.held[:_SHOWN_UNASKED] for b in review_card(f, turn.now))
    if reports:
        body += (Buttons((Investigate(asset=asset.urn, afresh=True).button("Check again"),)),)
    return Answer(Route.MEMORY, body, (asset.urn,), from_memory=bool(known.live))
