"""One round of subscriptions: read their assets together, and tell what is new."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from core.domain.assets import Asset, distinct_assets
from core.domain.entities import Direction, Entity, Part
from core.domain.layout import (
    Block,
    Bullets,
    Buttons,
    EntityLink,
    Layout,
    Mention,
    link,
    note,
    paragraph,
)
from core.domain.phrases import duration
from core.domain.requests import Investigate, Unsubscribe
from core.domain.urns import Urn
from core.store.reminders import Notice, Reminder, Step, backed_off
from core.subscriptions.events import EVENTS, HEALTH_PARTS, Facts, faults
from core.subscriptions.rows import Subscription
from core.turn import Turn

WAITED = timedelta(days=7)  # for an event that is told once
_PAUSES = timedelta(minutes=1), timedelta(minutes=4)
_UPSTREAM_READ = 100
_Row = tuple[Reminder, Subscription]


def next_look(now: datetime, since: datetime) -> datetime:
    return backed_off(now, since, *_PAUSES)


def noted(turn: Turn, asset: Asset, event: str, column: str) -> Facts | None:
    """None where DataHub failed to give them, which is no news."""
    if asset.unread & {Part.CARD, *EVENTS[event].parts}:
        return None
    facts = EVENTS[event].note(turn.patient(asset))
    return {key: v for key, v in facts.items() if not column or key == column.casefold()}


async def check_subscriptions(turn: Turn, reminders: Sequence[Reminder]) -> list[Step]:
    rows = [(each, Subscription.model_validate_json(each.state)) for each in reminders]
    entities = await _read(turn, [subscription for _, subscription in rows])
    messages: dict[tuple[str, str, Urn], list[_Row]] = defaultdict(list)
    for reminder, each in rows:
        messages[reminder.audience, each.reader.thread, each.asset.urn].append((reminder, each))
    upstream: dict[Urn, Layout] = {}
    steps = []
    for (_, _, urn), together in messages.items():
        steps += await _steps(turn, entities[urn], together, upstream)
    return steps


async def _read(turn: Turn, subscriptions: list[Subscription]) -> dict[Urn, Entity]:
    """Two requests at most: health signals cost DataHub far more than the rest."""
    parts: dict[Urn, set[Part]] = defaultdict(set)
    for each in subscriptions:
        parts[each.asset.urn].update(EVENTS[each.event].parts)
    entities: dict[Urn, Entity] = {}
    for is_costly in (True, False):
        if urns := [urn for urn in parts if (Part.SIGNALS in parts[urn]) == is_costly]:
            entities |= await turn.catalog.get(urns, {p for urn in urns for p in parts[urn]})
    return entities


async def _steps(
    turn: Turn, entity: Entity, rows: list[_Row], upstream: dict[Urn, Layout]
) -> list[Step]:
    """All that one reader hears of one asset is one message."""
    asset = Asset.of(entity)
    is_gone = not entity.is_live and Part.CARD not in entity.unread
    news: dict[str, Subscription] = {}
    looks = []
    for reminder, each in rows:
        event = EVENTS[each.event]
        facts = None if is_gone else noted(turn, asset, each.event, each.column)
        said = [] if facts is None else list(event.news(each.facts, facts))
        is_over = is_gone or (event.is_awaited and bool(said))
        if is_gone:
            said = ["is no longer in DataHub, so I have stopped watching it"]
        elif event.is_awaited and not said and turn.now - reminder.created >= WAITED:
            still = "has not been updated" if each.event == "fresh" else "has not recovered"
            said, is_over = [f"{still} in {duration(WAITED)}, so I have stopped waiting"], True
        elif facts is not None:
            each.facts = facts
        news |= dict.fromkeys(said, each)
        due = None if is_over else next_look(turn.now, reminder.created)
        looks.append((reminder, each.model_dump_json(), due))
    if not news:
        return [Step(*look) for look in looks]
    told = list(news.values())
    if not is_gone and asset.urn not in upstream and any(each.event == "fresh" for each in told):
        upstream[asset.urn] = await _late_upstream(turn, asset)
    body = tuple(_message(news, upstream.get(asset.urn, ()), is_gone))
    notice = Notice(body, told[0].reader.thread, subject=None if is_gone else asset.ref)
    return [Step(*looks[0], (notice,)), *(Step(*look) for look in looks[1:])]


async def _late_upstream(turn: Turn, asset: Asset) -> Layout:
    """A table that was rebuilt from a stalled source is new, and its data is not."""
    lineage = await turn.catalog.lineage(
        asset.urns, [Direction.UPSTREAM], HEALTH_PARTS, _UPSTREAM_READ
    )
    for source in distinct_assets(lineage.nodes[urn] for urn in lineage.upstream):
        delays = faults(turn.patient(source), only_delays=True)
        if delays and source.urn != asset.urn:
            summary = next(iter(delays.values()))
            return (paragraph("Its data may be old: upstream, ", link(source), f" {summary}."),)
    return ()


def _message(news: dict[str, Subscription], caveat: Layout, is_gone: bool) -> Iterator[Block]:
    told = list(news.values())
    reader, asset = told[0].reader, told[0].asset
    ping = (Mention(reader.name, person_id=reader.person_id), ": ") if reader.thread else ()
    name = EntityLink(asset.name, asset.urn)
    if len(news) == 1:
        yield paragraph(*ping, name, f" {next(iter(news))}.")
    else:
        yield paragraph(*ping, "News of ", name, ":")
        yield Bullets(tuple((f"It {words}",) for words in news))
    yield from caveat
    if reader.is_channel:
        yield note(f"{reader.name} asked me to tell this channel.")
    standing = [each for each in told if not EVENTS[each.event].is_awaited]
    if standing and not is_gone:
        concerns = [c for each in standing if each.facts and (c := EVENTS[each.event].concern)]
        look = [Investigate(asset=asset.urn, concern=c).button("Investigate") for c in concerns]
        stop = Unsubscribe(asset=asset.urn, whose=reader.whose).button("Unsubscribe")
        yield Buttons((*look[:1], stop))
