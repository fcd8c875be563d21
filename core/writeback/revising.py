"""A new change made from an old one: with other text, or against the catalogue as it is now."""

from contextlib import suppress
from dataclasses import replace

from core.domain.assets import Asset
from core.domain.entities import Part
from core.domain.errors import Gone
from core.domain.urns import Urn, column_name, id_of
from core.domain.writes import (
    RaiseIncident,
    SaveDocument,
    SetDescription,
    SetIncidentState,
)
from core.turn import Turn
from core.writeback.cards import editable_text
from core.writeback.descriptions import describe
from core.writeback.incidents import active_incidents, raise_incident, resolve_incident
from core.writeback.planned_writes import observed, plan, read_targets
from core.writeback.proposal import Change, Refusal


async def read_asset(turn: Turn, urn: Urn, *parts: Part) -> Asset:
    with suppress(Gone):
        if not (asset := await turn.asset(urn, *parts)).main.removed:
            return asset
    raise Refusal(f"{id_of(urn)} is no longer in DataHub, so there is nothing to change.")


async def reworded(turn: Turn, change: Change, text: str) -> Change:
    match change.steps[0].write:
        case SetDescription(urn=urn, column=path):
            return describe(await read_asset(turn, urn, Part.SCHEMA), column_name(path), text)
        case RaiseIncident(asset=urn):
            return raise_incident(turn, await read_asset(turn, urn, Part.SIGNALS), text, "")
        case SetIncidentState(urn=urn) if change.asset:
            asset = await read_asset(turn, change.asset.urn, Part.SIGNALS)
            if incident := next((i for i in active_incidents(asset) if i.urn == urn), None):
                return resolve_incident(asset, incident, text)
            raise Refusal("That incident is resolved already.")
    raise Refusal("A document cannot be edited here. Approve it, then edit it in DataHub.")


async def renewed(turn: Turn, change: Change) -> Change:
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
