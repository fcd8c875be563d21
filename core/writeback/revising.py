"""A new change made from an old one: with other text, or against the catalogue as it is now."""

from dataclasses import replace

from core.domain.entities import Part
from core.domain.requests import (
    ProposeColumnDescriptions,
    ProposeDeprecation,
    ProposeLabels,
    request_of,
)
from core.domain.urns import column_name
from core.domain.writes import (
    RaiseIncident,
    SaveDocument,
    SetDescription,
    SetIncidentState,
)
from core.turn import Turn
from core.writeback.cards import editable_text
from core.writeback.columns import document_columns
from core.writeback.deprecations import deprecate
from core.writeback.descriptions import describe
from core.writeback.incidents import active_incidents, raise_incident, resolve_incident
from core.writeback.labels import relabel
from core.writeback.planned_writes import observed, plan, read_targets
from core.writeback.proposal import Change, Refusal
from core.writeback.targets import read_asset


async def reworded(turn: Turn, change: Change, text: str) -> Change:
    if editable_text(change) is None:
        raise Refusal("That cannot be edited here. Ask for another change, or edit it in DataHub.")
    if change.request and isinstance(request := request_of(change.request), ProposeDeprecation):
        return await deprecate(turn, request.model_copy(update={"text": text}))
    match change.steps[0].write:
        case SetDescription(urn=urn, column=path):
            return describe(await read_asset(turn, urn, Part.SCHEMA), column_name(path), text)
        case RaiseIncident(asset=urn, priority=priority):
            asset = await read_asset(turn, urn, Part.SIGNALS)
            return raise_incident(turn, asset, text, "", priority)
        case SetIncidentState(urn=urn) if change.asset:
            asset = await read_asset(turn, change.asset.urn, Part.SIGNALS)
            if incident := next((i for i in active_incidents(asset) if i.urn == urn), None):
                return resolve_incident(asset, incident, text)
    raise Refusal("That incident is resolved already.")


async def renewed(turn: Turn, change: Change) -> Change:
    match request_of(change.request) if change.request else None:
        case ProposeLabels() as request:
            return await relabel(turn, request)
        case ProposeDeprecation() as request:
            return await deprecate(turn, request)
        case ProposeColumnDescriptions() as request:
            return await document_columns(turn, request)
    if (text := editable_text(change)) is not None:
        return await reworded(turn, change, text)
    entities = await read_targets(turn.catalog, [step.write for step in change.steps])
    steps = tuple(
        plan(step.write, entities[step.write.urn], step.name)
        for step in change.steps
        if observed(step.write, entities[step.write.urn]) is not None
    )
    if all(step.before == step.after for step in steps):
        raise Refusal("There is nothing left to write: it is in DataHub, or its assets are gone.")
    if steps[0].before == change.steps[0].before:
        return replace(change, steps=steps)
    # Somebody's work is there now, so the card must show all that it would replace.
    write = steps[0].write
    text = write.text if isinstance(write, SaveDocument) and not change.source else change.text
    return replace(change, steps=steps, text=text, repeats_thread=False, remark="")
