"""The asset that a change is for."""

from contextlib import suppress
from dataclasses import replace

from core.domain.assets import Asset
from core.domain.entities import Entity, Part
from core.domain.errors import Gone
from core.domain.urns import DATA_KINDS, Kind, Urn, id_of
from core.turn import Turn
from core.writeback.proposal import Refusal

DATA_ASSETS = (*DATA_KINDS, Kind.CONTAINER, Kind.DATA_PRODUCT)


async def read_asset(turn: Turn, urn: Urn, *parts: Part) -> Asset:
    with suppress(Gone):
        if not (asset := await turn.asset(urn, *parts)).main.removed:
            return asset
    raise Refusal(f"{id_of(urn)} is no longer in DataHub, so there is nothing to change.")


def check_read(asset: Asset, *parts: Part) -> None:
    if asset.unread & {Part.CARD, *parts}:
        raise Refusal(f"DataHub did not let me read all of {asset.name}. Try again shortly.")


def no_column(asset: Asset, column: str) -> Refusal:
    return Refusal(f"{asset.name} has no column {column}. Ask me for its columns.")


def owner_names(asset: Asset) -> tuple[str, ...]:
    """The owners who can be recognised in Slack: groups, and people with an email."""
    return tuple(
        f"members of {owner.name}" if owner.is_group else owner.name
        for owner in asset.owners
        if owner.is_group or owner.email
    )


def with_twins(twin: Entity, asset: Asset) -> Entity:
    return replace(twin, twins=tuple(other for other in asset.twins if other is not twin))
