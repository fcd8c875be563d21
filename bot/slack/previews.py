"""Previews of links to DataHub: what the asset is, who owns it and how it is doing."""

import logging
from collections.abc import Sequence
from urllib.parse import urlsplit

from blocks.text import printable
from bot.slack.api import Json, SlackRefusal
from bot.slack.posting import Poster
from bot.slack.requests import Request
from core.domain.assets import Asset
from core.domain.entities import Part
from core.domain.phrases import ago, counted, listed, shortened, timestamp
from core.domain.urns import DATA_KINDS, Kind, Urn, kind_of
from core.health.examination import examine
from core.routing.tokens import urns_in
from core.turn import Turn

_LINKS = 5  # as many as Slack previews in one message
_UNSHOWN = (Kind.USER, Kind.OTHER)
log = logging.getLogger(__name__)


def _previewed(urls: Sequence[str], frontend: str) -> dict[str, Urn]:
    """Slack also sends the links of a domain's other hosts, which may be another DataHub's."""
    host = urlsplit(frontend).hostname
    found = {url: urns_in(url) for url in urls if host in (None, urlsplit(url).hostname)}
    links = [(url, urns[0]) for url, urns in found.items() if urns]
    return dict([(url, urn) for url, urn in links if kind_of(urn) not in _UNSHOWN][:_LINKS])


async def show_previews(poster: Poster, turn: Turn, request: Request) -> None:
    links = _previewed(request.text.split("\n"), poster.frontend)
    if not links:
        return
    entities = await turn.catalog.get(list(set(links.values())), [Part.SIGNALS, Part.SCHEMA])
    unfurls = {
        url: {"blocks": _blocks(turn, Asset.of(entity))}
        for url, urn in links.items()
        if (entity := entities[urn]).is_live and entity.published
    }
    if not unfurls:
        return
    try:
        await poster.api.call(
            "chat.unfurl", channel=request.place.channel, ts=request.ts, unfurls=unfurls
        )
    except SlackRefusal as error:  # the message or its link may be gone by now
        log.warning("A link was not previewed: %s", error)


def _blocks(turn: Turn, asset: Asset) -> list[Json]:
    """All plain text: Slack takes no `rich_text` here, and mrkdwn cannot be escaped."""
    owners = listed([owner.name for owner in asset.owners]) or "none recorded"
    fields = [f"Owner: {'could not be read' if Part.CARD in asset.unread else owners}"]
    if asset.kind in DATA_KINDS:
        fields.append(f"Health: {_health(turn, asset)}")
    facts = [asset.sort, *(["deprecated"] if asset.deprecation is not None else [])]
    if written := turn.patient(asset).timing.last_written:
        facts.append(f"updated {ago(written, turn.data_now)}")
    if as_of := turn.catalog.as_of:
        facts.append(f"as of {timestamp(as_of)}")
    description = " ".join(printable(asset.description).split()) or "No description."
    return [
        {"type": "header", "text": _plain(asset.name, 150)},
        {"type": "section", "text": _plain(description, 300)},
        {"type": "section", "fields": [_plain(field, 300) for field in fields]},
        {"type": "context", "elements": [_plain(" · ".join(facts), 300)]},
    ]


def _health(turn: Turn, asset: Asset) -> str:
    examined = examine(turn.patient(asset))
    if faults := examined.faults:
        return f"{counted(len(faults), 'problem')}. It {faults[0].summary}"
    if examined.is_unread:
        return "could not be read"
    return examined.reassurance or "no fault recorded, and nothing that shows it well"


def _plain(text: str, limit: int) -> Json:
    return {"type": "plain_text", "text": shortened(printable(text), limit) or "?", "emoji": False}
