"""Raising and resolving a DataHub incident. The asset must have been read with its signals."""

from core.domain.assets import Asset
from core.domain.dictation import unquoted
from core.domain.digests import derived_id
from core.domain.entities import Entity, Incident, Part
from core.domain.layout import link
from core.domain.phrases import counted, quoted, shortened, words_of
from core.domain.urns import Kind
from core.domain.writes import Priority, RaiseIncident, SetIncidentState
from core.turn import Turn
from core.writeback.descriptions import checked_text
from core.writeback.planned_writes import plan
from core.writeback.proposal import Change, Refusal
from core.writeback.targets import owner_names

_WITH_INCIDENTS = (Kind.DATASET, Kind.DASHBOARD, Kind.CHART, Kind.JOB, Kind.FLOW)
_MOST_TITLE_CHARS = 150


def active_incidents(asset: Asset) -> list[Incident]:
    if Part.SIGNALS in asset.unread:
        raise Refusal(f"I could not read the incidents of {asset.name}. Try again shortly.")
    return [incident for incident in asset.incidents if incident.active]


def raise_incident(
    turn: Turn, asset: Asset, text: str, permalink: str, priority: Priority = ""
) -> Change:
    """The first line is the title. Refused where an active incident has that one."""
    if asset.kind not in _WITH_INCIDENTS:
        raise Refusal(f"DataHub keeps no incidents on a {asset.sort}. Name a table, job or chart.")
    if not (text := checked_text(text, "incident")):
        raise Refusal(f"Say what is wrong too: raise an incident on {asset.name}: …")
    title = shortened(unquoted(text.partition("\n")[0].strip()), _MOST_TITLE_CHARS)
    for incident in active_incidents(asset):
        if words_of(incident.title) == words_of(title):
            raise open_already(asset, incident.title)
    if permalink and permalink not in text:
        text += f"\n\nDiscussed in Slack: {permalink}"
    urn = f"urn:li:incident:mycelium-{derived_id(turn.question.key, asset.urn)}"
    write = RaiseIncident(urn, asset.urn, title, text, priority)
    step = plan(write, Entity(urn, "", exists=False), title)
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
        facts=(("Priority", priority.capitalize()),) if priority else (),
    )


def open_already(asset: Asset, title: str) -> Refusal:
    return Refusal(
        link(asset),
        f" has that incident open already: {quoted(title, _MOST_TITLE_CHARS)}. ",
        f"For another fault, say what it is: raise an incident on {asset.name}: …",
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
