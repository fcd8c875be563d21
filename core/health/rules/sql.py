"""A change to the SQL that defines a model or a view."""

from collections.abc import Iterator

from core.domain.entities import SqlChange
from core.health.changes import edit_of
from core.health.signs import RECENT, Lead, Nature, Patient, Rule, Sign, Weight

_RESTLESS = 2  # SQL that holds the date compiles differently every night


def _find(patient: Patient) -> Iterator[Sign]:
    asset, now = patient.asset, patient.now
    is_restless = sum(change.before == change.after for change in asset.sql_changes) > _RESTLESS
    for change in asset.sql_changes:
        is_noise = is_restless and change.before == change.after
        if now - change.at <= RECENT and not is_noise and (sign := _sign(patient, change)):
            yield sign
    altered = [op.at for op in asset.operations if op.type == "ALTER"]
    if asset.is_view and asset.main.last_modified:
        altered.append(asset.main.last_modified)
    if altered and now - max(altered) <= RECENT and not (asset.sql_changes or asset.schema_changes):
        yield Sign(RULE, Weight.CONTEXT, "had its definition changed", max(altered), "altered")


def _sign(patient: Patient, change: SqlChange) -> Sign | None:
    asset = patient.asset
    if not (edit := edit_of(asset, change)):
        return None
    difference = edit.difference
    lead = Lead.LIKELY if edit.is_by_hand else Lead.FAIR
    is_narrow = not difference.rows and all(map(asset.column, difference.columns))
    return Sign(
        RULE,
        Weight.CONTEXT,
        f"had its {edit.words}",
        min(change.at, patient.now),
        "SQL changed",
        columns=difference.columns if is_narrow else (),
        lead=lead if difference.rows or difference.columns else Lead.FAINT,
        detail=edit.diff,
    )


RULE = Rule(
    "sql",
    15,
    Nature.CHANGE,
    _find,
    step="Review that change to the SQL of {name}, and revert it if it was not meant.",
    topics="deploy revert rollback change",
)
