"""Changes to the description of an asset or a column."""

from core.domain.assets import Asset
from core.domain.dictation import tidy
from core.domain.digests import derived_id
from core.domain.entities import Part
from core.domain.urns import Kind
from core.domain.writes import SetDescription
from core.writeback.planned_writes import plan
from core.writeback.proposal import Change, Refusal
from core.writeback.targets import check_read, no_column, owner_names, with_twins

MAX_TEXT = 3000  # all that Slack's edit box holds
_UNDESCRIBABLE = (Kind.USER, Kind.GROUP, Kind.DOCUMENT, Kind.INCIDENT, Kind.OTHER)


def checked_text(text: str, what: str) -> str:
    if len(text := tidy(text)) > MAX_TEXT:
        raise Refusal(
            f"That {what} has {len(text):,} characters, and a proposal can show only {MAX_TEXT:,} "
            "whole. Shorten it, or write it in DataHub."
        )
    return text


def description_target(asset: Asset, column: str = "") -> str:
    return derived_id("description", asset.urn, column.casefold())


def describe(asset: Asset, column: str, text: str, remark: str = "") -> Change:
    """For a column, the asset must have been read with its schema."""
    if not (text := checked_text(text, "description")):
        raise Refusal(f"Give me the text too: set the description of {asset.name} to: …")
    if asset.kind in _UNDESCRIBABLE:
        raise Refusal(f"I cannot edit the description of this {asset.sort}. Do that in DataHub.")
    check_read(asset, Part.SCHEMA if column else Part.CARD)
    twin, path, name = asset.described_twin, "", asset.name
    if column:
        if not (found := asset.described_column(column)):
            raise no_column(asset, column)
        twin, path, name = found[0], found[1].path, f"{asset.name}.{found[1].name}"
    step = plan(SetDescription(twin.urn, text, "", path), with_twins(twin, asset), asset.name)
    if step.shown == text:
        raise Refusal(f"The description of {name} says exactly that already.")
    if len(asset.twins) > 1:
        place = f"It goes on the {twin.platform} twin, {twin.name}, whose text DataHub displays."
        remark = f"{remark} {place}".strip()
    target = description_target(asset, column)
    return Change(
        f"Set the description of {name}",
        (step,),
        target,
        asset.ref,
        owner_names(asset),
        remark,
        topic=target,
    )
