"""What a person or a channel is subscribed to: listing it, and stopping some of it."""

from collections import defaultdict
from dataclasses import dataclass

from core.domain.conversation import Answer, Route, reply
from core.domain.layout import (
    Block,
    Bullets,
    Buttons,
    Code,
    Line,
    link,
    paragraph,
)
from core.domain.phrases import counted
from core.domain.requests import (
    Unsubscribe,
)
from core.store.reminders import Reminders
from core.subscriptions.digests import stopping
from core.subscriptions.events import in_words
from core.subscriptions.rows import DIGEST, SUBSCRIPTION, Digest, Subscription
from core.turn import Turn

_BUTTONS = 10
_EXAMPLES = ("tell me when <table> is fresh", "send this channel a morning digest of <domain>")


@dataclass(frozen=True)
class Held:
    """One line of a person's or a channel's list."""

    keys: dict[str, str]  # the reminders' events, by their keys
    line: Line
    name: str
    stop: Unsubscribe


async def held_by(reminders: Reminders, audience: str) -> list[Held]:
    by_asset: dict[str, dict[str, Subscription]] = defaultdict(dict)
    for reminder in await reminders.of(SUBSCRIPTION, audience):
        row = Subscription.model_validate_json(reminder.state)
        by_asset[row.asset.urn][reminder.key] = row
    held = []
    for rows in by_asset.values():
        first, *_ = rows.values()
        words = [in_words([row.event for row in rows.values() if not row.column])]
        words += [f"changes its column {row.column}" for row in rows.values() if row.column]
        line: Line = (link(first.asset), f": when it {' or '.join(filter(None, words))}")
        stop = Unsubscribe(asset=first.asset.urn, whose=first.reader.whose)
        held.append(Held({k: row.event for k, row in rows.items()}, line, first.asset.name, stop))
    for reminder in await reminders.of(DIGEST, audience):
        digest = Digest.model_validate_json(reminder.state)
        name = f"digest of {digest.scope.name if digest.scope else 'the catalogue'}"
        line = ("A digest of ", *digest.subject, f", {digest.schedule}")
        held.append(Held({reminder.key: DIGEST}, line, name, stopping(digest)))
    return held


async def _lists(reminders: Reminders, turn: Turn, whose: str) -> dict[str, list[Held]]:
    question = turn.question
    assert question.asker
    audiences = {"me": question.asker.id, "channel": question.channel}
    return {
        name: await held_by(reminders, audience)
        for name, audience in audiences.items()
        if audience and whose in ("", name)
    }


async def list_subscriptions(
    reminders: Reminders, turn: Turn, whose: str, opening: str = ""
) -> Answer:
    lists = await _lists(reminders, turn, whose)
    body: list[Block] = [paragraph(opening)] if opening else []
    for name, held in lists.items():
        if held:
            title = "Your subscriptions" if name == "me" else "This channel's subscriptions"
            body.append(Bullets(tuple(each.line for each in held), title))
            stops = [each.stop.button(f"Stop: {each.name}") for each in held[:_BUTTONS]]
            body.append(Buttons(tuple(stops)))
    if not any(lists.values()):
        nobody = "This channel has" if whose == "channel" else "You have"
        tries = " Try ", Code(_EXAMPLES[0]), " or ", Code(_EXAMPLES[1]), "."
        body = [paragraph(f"{nobody} no subscriptions.", *tries)]
    return Answer(Route.SUBSCRIPTION, tuple(body), private=whose != "channel" or bool(opening))


async def unsubscribe(reminders: Reminders, turn: Turn, request: Unsubscribe) -> Answer:
    """One's own come first: a channel's are stopped only where none of those is meant."""
    events = set(request.events.split())
    lists = await _lists(reminders, turn, request.whose or ("me" if request.everything else ""))
    for whose, held in lists.items():
        meant = [
            (each, keys)
            for each in held
            if request.asset in ("", each.stop.asset)
            if (keys := [k for k, event in each.keys.items() if not events or event in events])
        ]
        if len(meant) > 1 and not (request.asset or request.everything):
            return await list_subscriptions(
                reminders, turn, request.whose, "Which one shall I stop?"
            )
        if meant:
            for key in (key for _, keys in meant for key in keys):
                await reminders.remove(key)
            return _stopped(meant, whose)
    return await list_subscriptions(
        reminders, turn, "", "I found no such subscription, and stopped nothing."
    )


def _stopped(meant: list[tuple[Held, list[str]]], whose: str) -> Answer:
    (first, keys), *others = meant
    what = counted(len(meant), "subscription") if others else first.name
    told = "this channel" if whose == "channel" else "you"
    text = f"I have stopped telling {told} about {what}."
    if others or first.stop.events:
        text = f"I have stopped {what if others else f'the {what}'} for {told}."
    elif rest := [event for key, event in first.keys.items() if key not in keys]:
        text = f"From now on I will tell {told} only when {what} {in_words(rest)}."
    return reply(Route.SUBSCRIPTION, text, private=whose == "me")
