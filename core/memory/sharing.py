"""The provenance block that ends a document, and what another deployment does with one.

Anybody who can write a document can write such a block, so it is only ever a claim.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from core.catalog.protocol import CatalogError
from core.domain.assets import Asset
from core.domain.digests import digest_of
from core.domain.errors import InputError
from core.domain.phrases import shortened
from core.domain.urns import Urn, is_urn
from core.memory.findings import (
    MAX_CLAIM_CHARS,
    Finding,
    FindingKind,
    Source,
    SourceKind,
    State,
    finding_id,
)
from core.memory.grounding import GROUND_PARTS, Facet, Ground, Grounds, bearing, hashed
from core.memory.ledger import OPERATOR, Ledger, with_ledger
from core.memory.teaching import checked_claim, learn
from core.store.database import Database
from core.turn import Turn

_FENCE = "```mycelium-provenance"
_CAPTION = "For Mycelium, which checks these hashes before it reuses this:"
_SEAL_CHARS = 16  # enough to notice a change; whoever can forge one can write a true one too
_MOST_GROUNDS = 2000
_MAX_BLOCK_CHARS = 500_000
_PICKED_UP_AT_ONCE = 5  # the rest wait for the next investigation


class _Provenance(BaseModel):
    format: Literal[1, 2]  # the seals of 1 leave out SQL and column profiles
    deployment: Annotated[str, Field(pattern=r"\w", max_length=100)]
    finding: Annotated[str, Field(pattern=r"^[0-9a-f]{12}$")]
    kind: Literal["report", "fact", "cause"]
    subject: Urn
    topic: Annotated[str, Field(pattern=r"^[^\x00-\x1f]*$", max_length=300)]
    claim: Annotated[str, Field(max_length=MAX_CLAIM_CHARS)]
    origins: Annotated[list[Urn], Field(max_length=_MOST_GROUNDS)]
    author: str = ""
    permalink: str = ""
    found_at: str = ""
    grounds: dict[str, dict[str, str]]  # the start of a URN -> its rest -> its seal

    @property
    def seals(self) -> dict[Urn, str]:
        return {a + b: seal for a, rests in self.grounds.items() for b, seal in rests.items()}


def provenance_block(finding: Finding, grounds: Grounds, deployment: str) -> str:
    seals: dict[str, dict[str, str]] = {}
    for urn in sorted(grounds):
        cut = urn.rfind(".") + 1  # tables of one schema share all but their last name
        seals.setdefault(urn[:cut], {})[urn[cut:]] = _seal(finding, grounds[urn])
    record = {
        "format": 2,
        "deployment": deployment,
        "finding": finding.id,
        "kind": FindingKind.REPORT if finding.kind is FindingKind.CONCLUSION else finding.kind,
        "subject": finding.subject.urn,
        "topic": finding.topic,
        "claim": shortened(finding.claim, MAX_CLAIM_CHARS),
        "origins": finding.origins,
        "author": finding.author,
        "permalink": "" if finding.audience else finding.permalink,
        "found_at": finding.created_at.isoformat(timespec="seconds"),
        "grounds": seals,
    }
    # No text may close the fence or pass for HTML.
    text = json.dumps(record, separators=(",", ":")).replace("`", "\\u0060").replace("<", "\\u003c")
    return f"{_CAPTION}\n\n{_FENCE}\n{text}\n```"


def without_provenance(text: str) -> str:
    """Removes the provenance block, so that no deployment learns from the document."""
    return re.sub(rf"(?s)(?:{_CAPTION}\s*)?{_FENCE}.*?```", "", text).strip()


async def pick_up(db: Database, turn: Turn, assets: Mapping[Urn, Asset]) -> None:
    """Learns from the documents on these assets that it has not seen before."""
    offered = list(_offers(turn, assets))

    def unseen(ledger: Ledger) -> list[tuple[Finding, _Provenance, Asset]]:
        return [
            (new, record, asset)
            for new, record, asset in offered
            if not (ledger.get(record.finding) or ledger.get(new.id) or ledger.decided(new.id))
        ][:_PICKED_UP_AT_ONCE]

    if not offered or not (fresh := await with_ledger(db, unseen, OPERATOR)):
        return
    urns = sorted({urn for _, record, _ in fresh for urn in record.seals})
    try:
        entities = await turn.catalog.get(urns, GROUND_PARTS)
    except CatalogError:
        return  # still unseen, so the next investigation tries again
    for new, record, asset in fresh:
        seals = record.seals
        grounds = await hashed(entities[urn] for urn in seals)
        moved = [g for urn, g in grounds.items() if _seal(new, g, record.format) != seals[urn]]
        if not moved:
            await learn(db, turn, new, asset, grounds)
        elif not any(entities[g.urn].unread & GROUND_PARTS for g in moved):
            changes = tuple(f"{g.name}: changed since the document was written" for g in moved)
            await _set_aside(db, turn, replace(new, changes=changes))


async def _set_aside(db: Database, turn: Turn, stale: Finding) -> None:
    why = "; ".join(stale.changes)
    await with_ledger(
        db, lambda ledger: ledger.retire(stale, State.DRIFTED, turn.now, "the re-check", why)
    )


def _offers(
    turn: Turn, assets: Mapping[Urn, Asset]
) -> Iterator[tuple[Finding, _Provenance, Asset]]:
    for asset in assets.values():
        for document in asset.merged(lambda twin: twin.documents):
            record = _read_block(document.text)
            if not record or record.subject not in asset.urns:
                continue
            try:
                claim, name = checked_claim(record.claim), checked_claim(record.deployment)
            except InputError:
                continue
            kind = FindingKind.CONCLUSION if record.kind == "report" else FindingKind(record.kind)
            new = Finding(
                id=finding_id(record.model_dump_json()),
                kind=kind,
                subject=asset.ref,
                claim=claim,
                source=Source(SourceKind.DEPLOYMENT, name, name),
                created_at=turn.now,
                # A fact with a topic of its own would escape comparison with the others.
                topic=kind.value if kind is FindingKind.FACT else record.topic,
                document=document.urn,
                origins=() if kind is FindingKind.FACT else tuple(sorted(record.origins)),
            )
            yield new, record, asset


def _read_block(text: str) -> _Provenance | None:
    _, fence, block = text[-_MAX_BLOCK_CHARS:].rpartition(_FENCE)
    try:
        record = _Provenance.model_validate_json(block.partition("```")[0]) if fence else None
    except (ValidationError, UnicodeError):
        return None
    urns = record.seals.keys() if record else set()
    if not record or len(urns) > _MOST_GROUNDS or not urns >= {record.subject, *record.origins}:
        return None
    is_sound = all(is_urn(urn) and not re.search(r"[\x00-\x1f]", urn) for urn in urns)
    return record if is_sound else None


def _seal(finding: Finding, held: Ground, format: int = 2) -> str:
    """One digest over the digests of the facets that bear on the finding."""
    told_by_anyone = replace(finding, source=replace(finding.source, kind=SourceKind.DEPLOYMENT))
    facets = bearing(told_by_anyone, held.urn)
    facets -= {Facet.SQL, Facet.VALUES} if format == 1 else set()
    digests = {facet.value: digest for facet, digest in held.digests.items() if facet in facets}
    return digest_of(digests)[:_SEAL_CHARS]
