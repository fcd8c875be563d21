"""Raising and resolving a DataHub incident. The asset must have been read with its signals."""

from core.domain.assets import Asset
from core.domain.dictation import unquoted
from core.domain.entities import Entity, Incident, Part
from core.domain.phrases import counted, shortened
from core.domain.urns import Kind
from core.domain.writes import RaiseIncident, SetIncidentState
from core.turn import Turn
from core.writeback.descriptions import checked_text, owner_names
from core.writeback.planned_writes import plan
from core.writeback.proposal import Change, Refusal, derived_id

_WITH_INCIDENTS = (Kind.DATASET, Kind.DASHBOARD, Kind.CHART, Kind.JOB, Kind.FLOW)
_MOST_TITLE_CHARS = 150


def active_incidents(asset: Asset) -> list[Incident]:
    if Part.SIGNALS in asset.unread:
        raise Refusal(f"I could not read the incidents of {asset.name}. Try again shortly.")
    return [incident for incident in asset.merged(lambda t: t.incidents) if incident.active]


def raise_incident(turn: Turn, asset: Asset, text: str, permalink: str) -> Change:
    """The first line is the title."""
    if asset.kind not in _WITH_INCIDENTS:
        raise Refusal(f"DataHub keeps no incidents on a {asset.sort}. Name a table, job or chart.")
    if not (text := checked_text(text, "incident")):
        raise Refusal(f"Say what is wrong too: raise an incident on {asset.name}: …")
    title = shortened(unquoted(text.partition("\n")[0].strip()), _MOST_TITLE_CHARS)
    if permalink and permalink not in text:
        text += f"\n\nDiscussed in Slack: {permalink}"
    urn = f"urn:li:incident:mycelium-{derived_id(turn.question.key, asset.urn)}"
    step = plan(RaiseIncident(urn, asset.urn, title, text), Entity(urn, "", exists=False), title)
    remark = ""
    if active := active_incidents(asset):
        example = shortened(active[0].title, _MOST_TITLE_CHARS)
        remark = f"It has {counted(len(active), 'active incident')} already: “{example}”."
    return Change(
        f"Raise an incident on {asset.name}",
        (step,),
        derived_id("incident", asset.urn),
        asset.ref,
        owner_names(asset),
        remark,
    )


def resolve_incident(asset: Asset, incident: Incident, message: str) -> Change:
    message = checked_text(message, "message") or "Resolved through Mycelium."
    title = shortened(incident.title, _MOST_TITLE_CHARS)
    entity = Entity(incident.urn, title, incidents=(incident,))
    return Change(
        f"Resolve an incident on {asset.name}",
        (plan(SetIncidentState(incident.urn, False, message), entity, title),),
        incident.urn,
        asset.ref,
        owner_names(asset),
    )
