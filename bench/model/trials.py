"""Asks each case of the rules alone and then with the model, and judges both answers."""

import asyncio
import re
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from blocks.text import to_text
from core.assistant import Assistant
from core.catalog.protocol import Catalog
from core.domain.conversation import Answer, Question
from core.domain.entities import Part, Query
from core.domain.layout import Note, Preformatted
from core.llm.protocol import Model, Reply, Shape, Tool, ToolCall, tokens_sent

_NAME = re.compile(r"\b[A-Za-z]\w*_\w*[A-Za-z0-9]\b(?![*_])", re.ASCII)
_ALIAS = re.compile(r"(?i)(?:\bas|\)(?! +as\b)) +(\w+)")


@dataclass
class Trial:
    case: dict[str, Any]
    keyless: Answer
    answer: Answer | None = None
    steps: list[tuple[ToolCall, ...]] = field(default_factory=list)  # one for each model call
    sent: list[int] = field(default_factory=list)  # estimated, as the agent tools' tokens are
    invented: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"{self.case.get('id', '')} {self.case['text']}".strip()

    def faults(self, answer: Answer) -> list[str]:
        """`say` is groups of words, one of each to be said; `never` is words not to be."""
        text = to_text(answer.body).casefold()
        unsaid = [g for g in self.case["say"] if not any(word.casefold() in text for word in g)]
        wrong = [word for word in self.case.get("never", ()) if word.casefold() in text]
        return [f"lacks {' or '.join(group)}" for group in unsaid] + [f"says {w}" for w in wrong]


_trial: ContextVar[Trial] = ContextVar("trial")


@dataclass(frozen=True)
class Recorded:
    inner: Model

    @property
    def name(self) -> str:
        return self.inner.name

    async def complete(self, system: str, prompt: str, tools: Sequence[Tool] = ()) -> Reply:
        _trial.get().sent.append(tokens_sent(system, prompt, tools))
        reply = await self.inner.complete(system, prompt, tools)
        _trial.get().steps.append(reply.calls)
        return reply

    async def structured(self, system: str, prompt: str, shape: type[Shape]) -> Shape:
        _trial.get().sent.append(tokens_sent(system, prompt))
        return await self.inner.structured(system, prompt, shape)

    async def close(self) -> None:
        await self.inner.close()


async def run_trials(
    cases: Sequence[dict[str, Any]], keyless: Assistant, keyed: Assistant, at_once: int
) -> list[Trial]:
    trials = [Trial(case, await keyless.ask(Question(case["text"]))) for case in cases]
    known, seats = await _everything_in(keyless.catalog), asyncio.Semaphore(at_once)

    async def ask(trial: Trial) -> None:
        _trial.set(trial)
        async with seats:
            trial.answer = await keyed.ask(Question(trial.case["text"]))
        # A query gives names of its own, and the small print names the model.
        prose = tuple(b for b in trial.answer.body if not isinstance(b, Preformatted | Note))
        names = _NAME.findall(to_text(prose)) if trial.answer.is_worked_out else ()
        queries = to_text(tuple(b for b in trial.answer.body if isinstance(b, Preformatted)))
        asked = " ".join([trial.case["text"], *_ALIAS.findall(queries)]).casefold()
        trial.invented = [
            n for n in names if n.casefold() not in known and n.casefold() not in asked
        ]

    await asyncio.gather(*map(ask, trials))
    return trials


async def _everything_in(catalog: Catalog) -> str:
    """Read apart from the bot's own check, so that a gap in that check shows."""
    parts = [Part.SCHEMA, Part.SQL, Part.SIGNALS, Part.QUERIES, Part.COLUMN_LINEAGE, Part.UPSTREAMS]
    [hits] = await catalog.search([Query(limit=10_000)], parts)
    return repr(hits.entities).casefold()
