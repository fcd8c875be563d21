"""A model's checked words as an answer, with their label and the assets that they rest on."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress

from core.agent.prompt import REPORT
from core.agent.toolbox import Toolbox
from core.agent.wording import Checked, checked, laid_out
from core.catalog.protocol import CatalogError
from core.domain.conversation import Answer, Route
from core.domain.entities import Ref
from core.domain.errors import Gone
from core.domain.layout import (
    Block,
    Buttons,
    Code,
    EntityLink,
    Line,
    first_of,
    joined,
    link,
    note,
    spans_in,
)
from core.domain.phrases import ago, counted
from core.domain.urns import DATA_KINDS, kind_of
from core.llm.protocol import ModelError
from core.memory.answers import KeptAnswer

_CITED = 6


async def presented(toolbox: Toolbox, worked: KeptAnswer, is_recalled: bool = False) -> Answer:
    """Raises `ModelError` where the check leaves nothing."""
    turn, text = toolbox.turn, worked.text.removeprefix(REPORT).lstrip(".: \n")
    if not text:
        return Answer(Route.LOOKUP, proposals=toolbox.proposals)
    said = await asyncio.to_thread(checked, text, toolbox.evidence)
    if not said.text and not toolbox.proposals:
        raise ModelError("The model's answer went beyond what it had read, so it was dropped.")
    body = laid_out(said.text, toolbox.names)
    links = (span for span in spans_in(body) if isinstance(span, EntityLink))
    named = {s.urn: Ref(s.urn, s.text) for s in links if kind_of(s.urn) in DATA_KINDS}
    cited = list((named or toolbox.opened).values())
    when = f", {ago(worked.at, turn.now)}; nothing that it read has changed" if is_recalled else ""
    by = f"Worked out by the model {worked.model}"
    body += (*_caveats(said, toolbox), note(by, *_sources(cited), f"{when}. It can be wrong."))
    if toolbox.investigated:
        body += (Buttons((toolbox.investigated.button("Full report"),)),)
    if turn.question.thread:  # so that "it" can mean this next
        with suppress(Gone, CatalogError):
            await turn.assets([ref.urn for ref in cited[:1]])
    return Answer(
        Route.LOOKUP,
        body,
        tuple(ref.urn for ref in cited),
        from_memory=is_recalled,
        proposals=toolbox.proposals,
        hedged=bool(said.removed),
        is_worked_out=True,
    )


def _caveats(said: Checked, toolbox: Toolbox) -> Iterator[Block]:
    if said.removed:
        removed = counted(said.removed, "statement")
        yield note(f"I removed {removed} that the catalogue did not bear out.")
    if hearsay := toolbox.evidence.hearsay(said.text):
        yield note("Not confirmed by the catalogue: ", *joined(map(Code, hearsay[:_CITED])), ".")


def _sources(cited: Sequence[Ref]) -> Line:
    shown = list({ref.name: ref for ref in reversed(cited[:_CITED])}.values())[::-1]
    return (" from ", *first_of([*map(link, shown)], _CITED, len(cited))) if cited else ()
