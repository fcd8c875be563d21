"""Reads what is known about some assets, re-checked and ready to be shown."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from core.catalog.assets import Asset
from core.catalog.urns import Urn
from core.conversation import Answer, Route
from core.layout import Action, Button, Buttons, EntityLink, Layout, Line, note, paragraph
from core.memory.archive import browse
from core.memory.findings import Finding, FindingKind, Freshness, State
from core.memory.ledger import with_ledger
from core.memory.rechecking import recheck_or_admit
from core.memory.wording import claim_line, claim_list, review_card
from core.phrases import counted, timestamp
from core.store.database import Database
from core.turn import Turn

_SHOWN = 10
_SHOWN_UNASKED = 3


@dataclass(frozen=True)
class Known:
    live: list[Finding]  # newest first
    held: list[Finding]

    @property
    def disputed(self) -> set[str]:
        return {clash.finding_id for finding in self.held for clash in finding.clashes}


_Check = Callable[[Turn, Known, Sequence[Finding]], Awaitable[list[Freshness]]]


async def known_about(db: Database, urns: Sequence[Urn]) -> Known:
    found = await with_ledger(db, lambda ledger: ledger.about(urns, [State.LIVE, State.HELD]))
    held = [finding for finding in found if finding.state is State.HELD]
    return Known([finding for finding in found if finding.state is State.LIVE], held)


async def checked(
    db: Database, turn: Turn, known: Known, findings: Sequence[Finding]
) -> list[Freshness]:
    disputed = known.disputed
    results = await recheck_or_admit(db, turn.catalog, findings)
    return [replace(result, is_disputed=result.finding.id in disputed) for result in results]


async def remarks(db: Database, turn: Turn, known: Known, kinds: set[FindingKind]) -> Layout:
    """What others have said, to stand under an answer that did not ask for it."""
    findings = [finding for finding in known.live if finding.kind in kinds]
    several = len({finding.subject.urn for finding in findings}) > 1
    lines: list[Line] = [
        (f"{result.finding.subject.name}: ",) * several + claim_line(result, turn.now)
        for result in await checked(db, turn, known, findings[:_SHOWN_UNASKED])
    ]
    return claim_list("What I have been told", lines, len(findings))


async def recall_answer(
    db: Database, turn: Turn, asset: Asset, moment: datetime | None, check: _Check
) -> Answer:
    name = EntityLink(asset.name, asset.urn)
    if moment:
        past = await with_ledger(db, lambda ledger: browse(ledger, asset.urns, at=moment))
        lines = [claim_line(Freshness(finding), turn.now) for finding in past[:_SHOWN]]
        lead = f"On {timestamp(moment)} I believed {'this' if past else 'nothing'} about "
        body = (paragraph(lead, name, "."), *claim_list("", lines, len(past)))
        return Answer(Route.MEMORY, body, (asset.urn,))

    known = await known_about(db, asset.urns)
    reports = [finding for finding in known.live if finding.kind is FindingKind.REPORT]
    told = [finding for finding in known.live if finding.kind is not FindingKind.REPORT]
    results = await check(turn, known, told[:_SHOWN] + reports[:_SHOWN_UNASKED])
    lines = [claim_line(result, turn.now, with_id=True) for result in results]
    count = len(told[:_SHOWN])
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
        again = Action("ask.investigate", {"urn": asset.urn, "afresh": "1"})
        body += (Buttons((Button("Investigate again", again),)),)
    return Answer(Route.MEMORY, body, (asset.urn,), from_memory=bool(known.live))
