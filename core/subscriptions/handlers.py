"""Subscribing to an asset's events, or to a digest."""

from dataclasses import dataclass, replace
from datetime import time, timedelta
from zoneinfo import available_timezones

from core.domain.assets import Asset
from core.domain.conversation import Answer, Route, reply
from core.domain.entities import Part
from core.domain.errors import InputError
from core.domain.layout import (
    Block,
    Button,
    Buttons,
    Layout,
    Line,
    note,
    paragraph,
)
from core.domain.phrases import ago, duration
from core.domain.requests import (
    ListSubscriptions,
    Subscribe,
    SubscribeToDigest,
    SubscriptionRequest,
    Unsubscribe,
)
from core.lookups.sheet import named
from core.store.reminders import Reminders
from core.subscriptions.checking import WAITED, next_look, noted
from core.subscriptions.digests import query_of, stopping
from core.subscriptions.events import EVENTS, HEALTH_PARTS, faults, in_words
from core.subscriptions.holdings import held_by, list_subscriptions, unsubscribe
from core.subscriptions.rows import DIGEST, EVERY_DAY, SUBSCRIPTION, Digest, Reader, Subscription
from core.turn import Turn

MAX_ASSETS, MAX_DIGESTS = 25, 5  # for a person or a channel
MAX_ROWS = 5000  # of each kind, in a deployment
_MORNING = time(9)


@dataclass(frozen=True)
class Subscriptions:
    reminders: Reminders
    may_write_directly: bool = True  # False where the bot is kept to some channels

    async def handle(self, turn: Turn, request: SubscriptionRequest) -> Answer:
        try:
            if not turn.question.asker:
                raise InputError("Subscriptions need somewhere to write to. Ask me in Slack.")
            if isinstance(request, ListSubscriptions):
                return await list_subscriptions(self.reminders, turn, request.whose)
            if isinstance(request, Unsubscribe):
                return await unsubscribe(self.reminders, turn, request)
            async with self.reminders.db.exclusive("subscriptions"):  # so that limits hold
                if isinstance(request, Subscribe):
                    return await self._subscribe(turn, request)
                return await self._subscribe_to_digest(turn, request)
        except InputError as error:
            return reply(Route.SUBSCRIPTION, str(error), private=True)

    def _reader(self, turn: Turn, for_channel: bool, in_thread: bool) -> tuple[str, Reader]:
        question = turn.question
        assert question.asker
        reader = Reader(question.asker.id, question.asker.name)
        if for_channel and not question.channel:
            raise InputError("Ask for that in the channel, once I am in it: /invite @mycelium")
        if for_channel:
            return question.channel, replace(reader, is_channel=True)
        if question.channel and question.permalink and (in_thread or not self.may_write_directly):
            return reader.person_id, replace(reader, thread=question.thread)
        if not self.may_write_directly:
            raise InputError("I send no direct messages here. Mention me in the channel instead.")
        return reader.person_id, reader

    async def _subscribe(self, turn: Turn, request: Subscribe) -> Answer:
        events = [name for name in EVENTS if name in request.events.split()]
        urns = [request.asset, *request.others]
        assets = await turn.assets(urns, (*HEALTH_PARTS, Part.SQL, Part.UPSTREAMS))
        is_awaited = all(EVENTS[name].is_awaited for name in events)
        audience, reader = self._reader(
            turn, request.for_channel, is_awaited and not request.directly
        )
        held = {
            each.stop.asset
            for each in await held_by(self.reminders, audience)
            if not each.stop.events
        }
        if len(held | set(urns)) > MAX_ASSETS:
            raise InputError(f"That is over {MAX_ASSETS} assets. Unsubscribe from one first.")
        await self._check_room(SUBSCRIPTION)
        body: list[Block] = []
        buttons: list[Button] = []
        for asset in assets:
            column = request.column if events == ["schema"] and asset.column(request.column) else ""
            kept = []
            for event in events:
                if obstacle := await _obstacle(turn, asset, event, request, len(events) == 1):
                    body += obstacle
                else:
                    await self._add(turn, audience, reader, asset, event, column)
                    kept.append(event)
            if kept:
                body += _promise(turn, reader, asset, kept, column)
                stop = Unsubscribe(asset=asset.urn, events=" ".join(kept), whose=reader.whose)
                buttons.append(stop.button(f"Stop: {asset.name}" if request.others else "Stop"))
        if buttons:
            body += (*_snapshot_note(turn), Buttons(tuple(buttons)))
        return Answer(Route.SUBSCRIPTION, tuple(body), tuple(urns))

    async def _add(
        self, turn: Turn, audience: str, reader: Reader, asset: Asset, event: str, column: str
    ) -> None:
        if (facts := noted(turn, asset, event, column)) is None:
            raise InputError(f"DataHub failed to give all of {asset.name}. Ask again shortly.")
        row = Subscription(reader=reader, asset=asset.ref, event=event, column=column, facts=facts)
        key = f"{SUBSCRIPTION} {audience} {event} {asset.urn} {column}"
        due = next_look(turn.now, turn.now)
        await self.reminders.remove(key)
        await self.reminders.add(key, SUBSCRIPTION, audience, row.model_dump_json(), turn.now, due)

    async def _subscribe_to_digest(self, turn: Turn, request: SubscribeToDigest) -> Answer:
        assert turn.question.asker
        audience, reader = self._reader(turn, request.for_channel, in_thread=False)
        held = {
            reminder.key: Digest.model_validate_json(reminder.state)
            for reminder in await self.reminders.of(DIGEST, audience)
        }
        key = f"{DIGEST} {audience} {request.asset}"
        if request.is_move and not request.asset:
            if len(held) != 1:
                raise InputError("Say which: “move the digest of <domain> to 8:30”.")
            [key] = held
        if len({*held, key}) > MAX_DIGESTS:
            raise InputError(f"That is over {MAX_DIGESTS} digests. Stop one first.")
        await self._check_room(DIGEST)
        scope = (await turn.asset(request.asset)).ref if request.asset else None
        digest = held.get(key) or Digest(
            reader=reader,
            scope=scope,
            at=_MORNING,
            zone=home if (home := turn.question.asker.zone) in available_timezones() else "UTC",
            days=EVERY_DAY,
            since=turn.data_now - timedelta(days=1),
        )
        asked = {"reader": reader, "at": request.at, "zone": request.zone, "days": request.days}
        digest = digest.model_copy(update={name: v for name, v in asked.items() if v})
        [hits] = await turn.catalog.search([query_of(digest.scope.urn if digest.scope else "", 1)])
        due = digest.next_after(turn.now)
        await self.reminders.remove(key)
        await self.reminders.add(key, DIGEST, audience, digest.model_dump_json(), turn.now, due)
        body = (
            paragraph(
                f"I will tell {_told(reader)} what is broken or changed in ",
                *digest.subject,
                f", {digest.schedule}. With nothing to say I stay silent.",
                f" The first look is in {duration(due - turn.now)}.",
                "" if hits.total else " DataHub has no assets there yet.",
            ),
            *_snapshot_note(turn),
            Buttons((stopping(digest).button("Stop"),)),
        )
        return Answer(Route.SUBSCRIPTION, body)

    async def _check_room(self, kind: str) -> None:
        if await self.reminders.count(kind) >= MAX_ROWS:
            raise InputError(f"This workspace has reached {MAX_ROWS:,} {kind}s. Stop some first.")


async def _obstacle(
    turn: Turn, asset: Asset, event: str, request: Subscribe, is_alone: bool
) -> Layout:
    """Why there would never be anything to tell."""
    patient = turn.patient(asset)
    if event == "well" and not asset.unread and not faults(patient):
        instead = request.model_copy(update={"asset": asset.urn, "events": "broken"})
        return (
            paragraph(*named(asset), " shows no fault of its own now, so I am not waiting for it."),
            Buttons((instead.button("Tell me if it breaks"),)),
        )
    is_unwritten = asset.is_view or not patient.timing.last_written
    if event in ("fresh", "updated") and is_unwritten and not asset.unread:
        why = (
            "is only as fresh as what it reads" if asset.is_view else "has no update time recorded"
        )
        sources = (await turn.catalog.get(asset.upstreams[:5])).values()
        offers = tuple(
            request.model_copy(update={"asset": s.urn}).button(f"Watch {s.name}")
            for s in map(Asset.of, sources)
        )
        said = paragraph(*named(asset), f" {why}, so I could not tell when it is updated.")
        return (said, Buttons(offers)) if offers else (said,)
    if event == "sql" and is_alone and not (asset.defining_twin.view_sql or asset.unread):
        return (paragraph(*named(asset), " has no SQL recorded, so I could not tell a change."),)
    return ()


def _promise(turn: Turn, reader: Reader, asset: Asset, events: list[str], column: str) -> Layout:
    what = f"changes its column {column}" if column else in_words(events)
    when = "when" if all(EVENTS[event].is_awaited for event in events) else "whenever"
    line: Line = (f"I will tell {_told(reader)} {when} ", *named(asset), f" {what}.")
    patient = turn.patient(asset)
    if {"fresh", "updated"} & set(events) and (at := patient.timing.last_written):
        state = {True: "It is late: it", False: "It is on time now: it", None: "It"}
        line += (f" {state[patient.timing.is_late]} was last updated {ago(at, turn.data_now)}.",)
    elif {"well", "late", "broken"} & set(events):
        found = next(iter(faults(patient).values()), "shows no fault")
        line += (f" Right now it {found}.",)
    waits = (note(f"I will wait for {duration(WAITED)}."),) if when == "when" else ()
    return (paragraph(*line), *waits)


def _told(reader: Reader) -> str:
    if reader.is_channel:
        return "this channel"
    return "you here" if reader.thread else "you by direct message"


def _snapshot_note(turn: Turn) -> Layout:
    said = (
        "This catalogue is a snapshot: its data changes only when new files are read, at a start."
    )
    return (note(said),) if turn.catalog.as_of else ()
