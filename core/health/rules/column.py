"""A column that was renamed, dropped, retyped or added."""

from collections.abc import Iterator
from datetime import datetime

from core.health.changes import ColumnChange, column_changes
from core.health.signs import RECENT, Lead, Nature, Patient, Rule, Sign, Weight


def _find(patient: Patient) -> Iterator[Sign]:
    asset, now = patient.asset, patient.now
    for change in column_changes(asset):
        if now - change.at <= RECENT:
            yield _sign(change, min(change.at, now), asset.is_model)


def _sign(change: ColumnChange, at: datetime, is_model: bool) -> Sign:
    """A model's columns follow from its SQL and its sources, so their change is only an effect."""
    lead = Lead.FAINT if change.is_additive else Lead.LIKELY
    return Sign(
        RULE,
        Weight.WEAK if change.is_lossy and not is_model else Weight.CONTEXT,
        f"had its column {change.words}",
        at,
        change.words,
        columns=(change.column.casefold(),),
        lead=Lead.NONE if is_model else lead,
    )


RULE = Rule(
    "column",
    10,
    Nature.CHANGE,
    _find,
    step="Restore the column on {name}, or change what reads it.",
    topics="schema column",
)
