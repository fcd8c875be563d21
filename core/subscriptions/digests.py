"""The morning digest: what is broken or changed in a domain. With nothing to say it is silent."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from core.catalog.protocol import CatalogError
from core.domain.assets import Asset, distinct_assets
from core.domain.entities import Part, Query
from core.domain.layout import Block, Bullets, Buttons, EntityLink, Line, link, note, paragraph
from core.domain.phrases import counted, listed, shortened
from core.domain.requests import Investigate, Unsubscribe
from core.domain.urns import DATA_KINDS, Urn
from core.health.changes import history
from core.lookups.sheet import by_use
from core.store.reminders import Notice, Reminder, Step
from core.subscriptions.events import HEALTH_PARTS, faults
from core.subscriptions.rows import Digest
from core.turn import Turn

_READ = 300  # entries of a domain, and as many again of those that DataHub knows to be failing
_SHOWN = 10
_SCOPES_A_ROUND = 10  # so that a round ends in time; the others come again in two minutes
_PARTS = (*HEALTH_PARTS, Part.SQL, Part.HISTORY)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Survey:
    assets: list[Asset]
    broken: dict[Urn, str]
    unread: set[Urn]
    omitted: int


async def check_digests(turn: Turn, reminders: Sequence[Reminder]) -> list[Step]:
    by_scope: dict[Urn, list[tuple[Reminder, Digest]]] = defaultdict(list)
    for reminder in reminders:
        digest = Digest.model_validate_json(reminder.state)
        by_scope[digest.scope.urn if digest.scope else ""].append((reminder, digest))
    steps: list[Step] = []
    for scope in list(by_scope)[:_SCOPES_A_ROUND]:
        try:
            steps += _steps(turn, await _survey(turn, scope), by_scope[scope])
        except CatalogError as error:
            log.warning("A digest is put off: %s", error)
    return steps


def _steps(turn: Turn, survey: _Survey, rows: list[tuple[Reminder, Digest]]) -> Iterator[Step]:
    for reminder, digest in rows:
        body = tuple(_message(digest, survey, turn.data_now))
        digest.since = turn.data_now
        digest.broken = {
            asset.urn: asset.name
            for asset in survey.assets
            if asset.urn in survey.broken or asset.urn in survey.unread & digest.broken.keys()
        }
        notices = (Notice(body, digest.reader.thread),) if body else ()
        yield Step(reminder, digest.model_dump_json(), digest.next_after(turn.now), notices)


def query_of(scope: Urn, limit: int) -> Query:
    query = Query(DATA_KINDS, limit=limit)
    return query.within(scope) if scope else query


async def _survey(turn: Turn, scope: Urn) -> _Survey:
    query = query_of(scope, _READ)
    [hits] = await turn.catalog.search([query], _PARTS)
    entities = {entity.urn: entity for entity in hits.entities}
    if hits.total > len(entities):
        [failing] = await turn.catalog.search([replace(query, failing=True)], _PARTS)
        entities |= {entity.urn: entity for entity in failing.entities}
    assets = by_use(distinct_assets(entities.values()))
    found = {asset.urn: list(faults(turn.patient(asset)).values()) for asset in assets}
    return _Survey(
        assets,
        {urn: summaries[0] for urn, summaries in found.items() if summaries},
        {asset.urn for asset in assets if asset.unread},
        max(0, hits.total - len(entities)),
    )


def _message(digest: Digest, survey: _Survey, now: datetime) -> Iterator[Block]:
    lists: dict[str, list[Line]] = {
        title: [] for title in ("Broken", "Still broken", "Changed", "Well again")
    }
    for asset in survey.assets:
        was_broken = asset.urn in digest.broken
        if summary := survey.broken.get(asset.urn):
            title = "Still broken" if was_broken else "Broken"
            lists[title].append((link(asset), f" {shortened(summary, 200)}"))
        elif was_broken and asset.urn not in survey.unread:
            lists["Well again"].append((link(asset),))
        if changes := [words for at, words in history(asset, now) if at > digest.since]:
            lists["Changed"].append((link(asset), f": {listed(list(dict.fromkeys(changes)))}"))
    if not (any(lists.values()) or survey.unread):
        return
    changed = len(lists["Changed"])
    yield paragraph(
        "Digest of ", *digest.subject, f": {len(survey.broken):,} broken, {changed:,} changed."
    )
    for title, lines in lists.items():
        if lines:
            yield Bullets(tuple(lines[:_SHOWN]), title, len(lines))
    if survey.unread:
        yield paragraph(f"DataHub failed to give all of {counted(len(survey.unread), 'asset')}.")
    unseen = f" Of {survey.omitted:,} more entries, I know only that no check is failing."
    yield note(
        f"I read {counted(len(survey.assets), 'asset')}.{unseen if survey.omitted else ''}"
        f" {digest.reader.name} asked for this, {digest.schedule}."
    )
    firsts = [line[0] for line in lists["Broken"] + lists["Still broken"]][:3]
    looks = [
        Investigate(asset=first.urn).button(f"Investigate {first.text}")
        for first in firsts
        if isinstance(first, EntityLink)
    ]
    yield Buttons((*looks, stopping(digest).button("Stop this digest")))


def stopping(digest: Digest) -> Unsubscribe:
    scope = digest.scope.urn if digest.scope else "*"
    return Unsubscribe(asset=scope, events="digest", whose=digest.reader.whose)
