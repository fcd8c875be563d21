"""What people do during the soak, and whether each of them got exactly what they were owed."""

import asyncio
import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import timedelta
from enum import StrEnum
from functools import partial
from itertools import count, product
from typing import Any

from bot.sandbox.state import Message
from bot.sandbox.workspace import Workspace
from core.domain.clock import system_clock
from tests.support import metadata as m
from tests.support.gms import Gms

PIPELINES, STEPS = 150, 4
# Mending a table must not change what others are owed, so each kind of traffic has its own.
_ASKED, _ALERTED, _SUBSCRIBED = range(50), range(50, 100), range(100, 150)
_LAYERS = ("raw", "clean", "joined", "summary")
_COLUMNS = [f"measure_{n}" for n in range(12)]
_OWNERS = {"olga": "Olga Berg", "ravi": "Ravi Nair"}
_OUTAGE = re.compile("could not read DataHub|could not be read|by the rules alone|failed to give")
_APPROVE = "white_check_mark"
_REPORT, _FIXED = "Not determined", "It's fixed"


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
    return f"{_LAYERS[step]}_feed_{pipeline:03}"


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
    view = m.dataset_urn("shop.main.doubled")
    sql = f"select {_COLUMNS[0]} * 2 as twice from {_name(0, 0)}"
    definition = {"materialized": False, "viewLanguage": "SQL", "viewLogic": sql}
    found += m.dataset(view, columns=["twice"], upstreams=[_urn(0, 0)], **labels)
    return found + m.record(view, "viewProperties", definition)


def model_reply(prompt: str) -> object:
    """What the stand-in for the model does with a question: one call, and then its answer."""
    if not (found := re.search(r"<question>\nWem gehört (\w+)", prompt)):
        return None
    if "<result>" not in prompt:
        return [("lookup", {"intent": "owner", "asset": [found[1]]})]
    return f"`{found[1]}` gehört `{_OWNERS['olga']}`."


class Traffic:
    def __init__(self, slack: Workspace, gms: Gms, rng: random.Random) -> None:
        self._slack, self._gms, self._rng = slack, gms, rng
        self._owners = [slack.add_person(n, f"{key}@example.com") for key, n in _OWNERS.items()]
        self._people = [slack.add_person(f"Engineer {n}", f"e{n}@example.com") for n in range(40)]
        self._channels = [slack.add_channel(f"incidents-{n}") for n in range(12)]
        self._watched = [slack.add_channel(f"alerts-{n}") for n in range(3)]
        self._monitor = slack.add_person("Monitor", kind="bot")
        self._unalerted = iter(_ALERTED)
        self._unsubscribed = product(_SUBSCRIBED, range(STEPS))
        self._tasks: list[asyncio.Task[None]] = []
        self._owed: list[tuple[str, Message, Callable[[list[Message]], Outcome]]] = []
        self._serial = count()
        self._proposed = 0

    @property
    def is_busy(self) -> bool:
        return not all(task.done() for task in self._tasks)

    async def watch(self) -> None:
        person = self._people[0]
        for channel in self._watched:
            await self._slack.command(person, "watch", channel)
        await self._slack.until(lambda: len(self._slack.ephemerals(person)) == len(self._watched))

    async def warm_up(self) -> None:
        """The bot loads its larger libraries on first use, which would pass for growth."""
        for act in (self._look_up, self._read_sql, self._investigate, self._ask_the_model):
            await act()
        await self._propose()

    async def begin_one(self) -> None:
        shares = {self._look_up: 55, self._read_sql: 5, self._investigate: 15, self._propose: 8}
        shares |= {self._ask_the_model: 9, self._subscribe: 5.5, self._raise_storm: 2.5}
        [act] = self._rng.choices(list(shares), list(shares.values()))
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
        pipeline, step = self._rng.choice(_ASKED), self._rng.randrange(1, STEPS)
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

    async def _read_sql(self) -> None:
        text = "how is doubled.twice calculated?"
        await self._mention("Lookups", text, partial(_one_answer, "* 2"))

    async def _investigate(self) -> None:
        pipeline = self._rng.choice(_ASKED)
        if self._rng.random() < 0.5:  # so that memory cannot answer them all
            columns = [*_COLUMNS, f"added_{next(self._serial)}"]
            self._gms.catalog.ingest(m.schema(_urn(pipeline, 0), columns))

        def judge(replies: list[Message]) -> Outcome:
            """The picture, a ping and a proposal may follow the report."""
            signs = (_REPORT, "could not read DataHub", "Looking into it", "I hit a fault")
            answers = [reply for reply in replies if any(sign in reply.words for sign in signs)]
            return _one_answer(_name(pipeline, 0), answers)

        await self._mention("Investigations", f"why is {_name(pipeline, STEPS - 1)} stale?", judge)

    async def _ask_the_model(self) -> None:
        name = _name(self._rng.choice(_ASKED), self._rng.randrange(STEPS))
        text = f"Wem gehört {name}? Frage {next(self._serial)}."  # so that no answer is reused

        def judge(replies: list[Message]) -> Outcome:
            """Without the model, the rules may guess at a report, with its picture and its ping."""
            answers = [r for r in replies if r.words.strip() and "answer above" not in r.words]
            return _one_answer(f"{name} gehört {_OWNERS['olga']}", answers)

        await self._mention("Questions for the model", text, judge)

    async def _subscribe(self) -> None:
        """To a table's next load, told in the thread, or to its schema, told in the channel."""
        if not (table := next(self._unsubscribed, None)):
            return await self._look_up()
        name, urn, column = _name(*table), _urn(*table), f"added_{next(self._serial)}"
        text, sign = f"tell me when {name} is fresh", f"{name} was updated"
        change = m.operations(urn, [system_clock()])
        if self._rng.random() < 0.5:
            text, sign = f"tell this channel when the schema of {name} changes", column
            change = m.schema(urn, [*_COLUMNS, column])

        def notices() -> list[Message]:
            return self._saying(rf"{sign}\b", asked.channel)

        def promises() -> list[Message]:
            private = (each for each in self._slack.ephemerals(asked.user) if name in each.words)
            said = (*self._slack.replies(asked), *private)
            return [each for each in said if "keep trying" not in each.words]

        def judge(_: list[Message]) -> Outcome:
            if any(map(_is_outage, promises()[:1])):
                return Outcome.ADMITTED
            return _one_answer(name, notices())

        asked = await self._mention("Subscriptions", text, judge)
        [promise, *_] = await _awaited(promises)
        if not _is_outage(promise):
            self._gms.catalog.ingest(change)
            await _awaited(notices)
        return None

    async def _raise_storm(self) -> None:
        """Three alerts from one fault, which is mended once it has been reported."""
        if (pipeline := next(self._unalerted, None)) is None:
            return await self._look_up()
        channel, origin = self._rng.choice(self._watched), _name(pipeline, 0)

        def said(words: str) -> list[Message]:
            roots = {alert.root for alert in alerts}
            return [message for message in self._saying(words, channel) if message.root in roots]

        def diagnoses() -> list[Message]:
            return [report for report in said(_REPORT) if "No cause" not in report.words]

        def judge(_: list[Message]) -> Outcome:
            return _one_answer(origin, diagnoses() or said(_REPORT)[:1])

        alerts = []
        for step in reversed(range(1, STEPS)):
            text = f"Freshness check failed: dw.main.{_name(pipeline, step)} is late"
            alerts.append(await self._slack.say(self._monitor, text, channel=channel))
            await asyncio.sleep(1)
        self._owed.append(("Storms of three alerts", alerts[0], judge))
        await _awaited(lambda: said(_REPORT))
        await asyncio.sleep(45)  # an alert that is looked at after the repair is another matter
        if not diagnoses():
            return None
        self._owed.append(
            ("Their recoveries", alerts[0], lambda _: _one_answer("_feed_", said(_FIXED)))
        )
        for step in range(STEPS):
            at = system_clock() - timedelta(seconds=STEPS - step)
            self._gms.catalog.ingest(m.operations(_urn(pipeline, step), [at]))
        await _awaited(lambda: said(_FIXED))
        return None

    def _saying(self, pattern: str, channel: str) -> list[Message]:
        own = (m for m in self._slack.state.visible(channel) if m.user == self._slack.bot_user)
        return [message for message in own if re.search(pattern, message.words)]

    async def _propose(self) -> None:
        if self._proposed == len(_ASKED) * STEPS:  # a table each, so that writes can be told apart
            return await self._look_up()
        table, self._proposed = divmod(self._proposed, STEPS), self._proposed + 1
        urn, text = _urn(*table), f"Revision {next(self._serial)} of this text."
        aspect = "editableDatasetProperties"

        def cards(replies: list[Message]) -> list[Message]:
            return [reply for reply in replies if text in reply.words or _is_outage(reply)]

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
        shown = await _awaited(lambda: cards(self._slack.replies(asked)))
        if not _is_outage(shown[0]):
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


async def _awaited(find: Callable[[], list[Message]]) -> list[Message]:
    while not (found := find()):
        await asyncio.sleep(2)
    return found


def _is_outage(message: Message) -> bool:
    return bool(_OUTAGE.search(message.words))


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
    return Outcome.ADMITTED if _is_outage(answers[0]) else Outcome.WRONG
