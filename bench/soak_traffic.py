"""What people do during the soak, and whether each of them got exactly what they were owed."""

import asyncio
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import timedelta
from enum import StrEnum
from functools import partial
from itertools import count
from typing import Any

from bot.sandbox.state import Message
from bot.sandbox.workspace import Workspace
from core.domain.clock import system_clock
from tests.support import metadata as m
from tests.support.gms import Gms

PIPELINES, STEPS = 50, 4
_LAYERS = ("raw", "clean", "joined", "summary")
_COLUMNS = [f"measure_{n}" for n in range(12)]
_OWNERS = {"olga": "Olga Berg", "ravi": "Ravi Nair"}
_OUTAGE = "could not read DataHub"
_APPROVE = "white_check_mark"
_REPORT = "Not determined"


class Outcome(StrEnum):
    DONE = "Done once"
    ADMITTED = "Outage admitted"
    LOST = "Lost"
    REPEATED = "Repeated"
    WRONG = "Wrong"

    @property
    def is_failure(self) -> bool:
        return self not in (Outcome.DONE, Outcome.ADMITTED)


def _name(pipeline: int, step: int) -> str:
    return f"{_LAYERS[step]}_feed_{pipeline:02}"


def _urn(pipeline: int, step: int) -> str:
    return m.dataset_urn(f"dw.main.{_name(pipeline, step)}")


def records() -> list[dict[str, Any]]:
    """Nightly pipelines, each of which stopped at its first table three days ago."""
    found = [record for key, name in _OWNERS.items() for record in m.person(key, name)]
    labels = {"description": "Nightly.", "owners": [*map(m.user_urn, _OWNERS)]}
    stopped = system_clock() - timedelta(days=3)
    for pipeline in range(PIPELINES):
        chain = [_urn(pipeline, step) for step in range(STEPS)]
        for step, urn in enumerate(chain):
            found += m.dataset(urn, columns=_COLUMNS, upstreams=chain[:step][-1:], **labels)
            found += m.operations(urn, m.daily(stopped + timedelta(minutes=10 * step), 10))
    return found


class Traffic:
    def __init__(self, slack: Workspace, gms: Gms, rng: random.Random) -> None:
        self._slack, self._gms, self._rng = slack, gms, rng
        self._owners = [slack.add_person(n, f"{key}@example.com") for key, n in _OWNERS.items()]
        self._people = [slack.add_person(f"Engineer {n}", f"e{n}@example.com") for n in range(40)]
        self._channels = [slack.add_channel(f"incidents-{n}") for n in range(12)]
        self._tasks: list[asyncio.Task[None]] = []
        self._owed: list[tuple[str, Message, Callable[[list[Message]], Outcome]]] = []
        self._serial = count()
        self._proposed = 0

    @property
    def is_busy(self) -> bool:
        return not all(task.done() for task in self._tasks)

    async def begin_one(self) -> None:
        [act] = self._rng.choices([self._look_up, self._investigate, self._propose], [75, 17, 8])
        self._tasks.append(asyncio.create_task(act()))

    async def outcomes(self) -> dict[str, Counter[Outcome]]:
        """Judged by what stands in Slack and DataHub, never by the bot's own records."""
        for task in self._tasks:
            if not task.cancel():
                task.result()
        found: dict[str, Counter[Outcome]] = defaultdict(Counter)
        for kind, asked, judge in sorted(self._owed, key=lambda owed: owed[0]):
            replies = self._slack.replies(asked)
            # Each approval that meets an outage earns its own request to approve again.
            words = [reply.words for reply in replies if not _asks_again(reply)]
            outcome = Outcome.REPEATED if len(set(words)) < len(words) else judge(replies)
            found[kind][outcome] += 1
            if outcome.is_failure:
                print(f"{outcome}: {asked.text}", *words, sep="\n> ", file=sys.stderr)
        return found

    async def _mention(self, kind: str, text: str, judge: Callable[..., Outcome]) -> Message:
        person, channel = self._rng.choice(self._people), self._rng.choice(self._channels)
        asked = await self._slack.mention(person, text, channel=channel)
        self._owed.append((kind, asked, judge))
        return asked

    async def _look_up(self) -> None:
        pipeline, step = self._rng.randrange(PIPELINES), self._rng.randrange(1, STEPS)
        question, expected = self._rng.choice(
            [
                ("who owns {}?", _OWNERS["olga"]),
                ("what columns does {} have?", _COLUMNS[0]),
                ("what is upstream of {}?", _name(pipeline, step - 1)),
                ("who should I talk to about {}?", _OWNERS["olga"]),
            ]
        )
        text = question.format(_name(pipeline, step))
        await self._mention("Lookups", text, partial(_one_answer, expected))

    async def _investigate(self) -> None:
        pipeline = self._rng.randrange(PIPELINES)
        if self._rng.random() < 0.5:  # so that memory cannot answer them all
            columns = [*_COLUMNS, f"added_{next(self._serial)}"]
            self._gms.catalog.ingest(m.schema(_urn(pipeline, 0), columns))

        def judge(replies: list[Message]) -> Outcome:
            """The picture, a ping and a proposal may follow the report."""
            signs = (_REPORT, _OUTAGE, "Looking into it", "I hit a fault")
            answers = [reply for reply in replies if any(sign in reply.words for sign in signs)]
            return _one_answer(_name(pipeline, 0), answers)

        await self._mention("Investigations", f"why is {_name(pipeline, STEPS - 1)} stale?", judge)

    async def _propose(self) -> None:
        if self._proposed == PIPELINES * STEPS:  # a table each, so that writes can be told apart
            return await self._look_up()
        table, self._proposed = divmod(self._proposed, STEPS), self._proposed + 1
        urn, text = _urn(*table), f"Revision {next(self._serial)} of this text."
        aspect = "editableDatasetProperties"

        def cards(replies: list[Message]) -> list[Message]:
            return [reply for reply in replies if text in reply.words or _OUTAGE in reply.words]

        def judge(replies: list[Message]) -> Outcome:
            writes = self._gms.changes.count((urn, aspect))
            if (shown := _one_answer(text, cards(replies))) is not Outcome.DONE:
                return Outcome.WRONG if writes else shown
            if writes != 1:
                return Outcome.REPEATED if writes else Outcome.LOST
            is_written = self._gms.catalog.aspects(urn)[aspect]["description"] == text
            return Outcome.DONE if is_written and _is_done(replies[0]) else Outcome.WRONG

        command = f"set the description of {_name(*table)} to: {text}"
        asked = await self._mention("Approvals", command, judge)
        while not (shown := cards(self._slack.replies(asked))):
            await asyncio.sleep(1)
        if _OUTAGE not in shown[0].words:
            await self._approve(shown[0])
        return None

    async def _approve(self, card: Message) -> None:
        """Both owners at once. They approve again only when the bot asks them to."""
        await asyncio.gather(*(self._slack.react(o, card, _APPROVE) for o in self._owners))
        heeded = 0
        while not _is_done(card):
            await asyncio.sleep(3)
            thread = [each for each in self._slack.state.messages if each.root == card.root]
            told = sum(_asks_again(each) for each in thread if each is not card)
            if told > heeded:
                heeded = told
                await self._slack.react(self._owners[0], card, _APPROVE, added=False)
                await self._slack.react(self._owners[0], card, _APPROVE)


def _is_done(card: Message) -> bool:
    return card.text.startswith("Done")


def _asks_again(message: Message) -> bool:
    signs = ("Approve again", "Use Resume", "I could not check whether you may")
    return any(sign in message.words for sign in signs)


def _one_answer(expected: str, answers: list[Message]) -> Outcome:
    if len(answers) != 1:
        return Outcome.REPEATED if answers else Outcome.LOST
    if expected in answers[0].words:
        return Outcome.DONE
    return Outcome.ADMITTED if _OUTAGE in answers[0].words else Outcome.WRONG
