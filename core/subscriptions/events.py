"""What can be subscribed to. Each event notes a few facts of an asset, and compares two notes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime

from core.domain.clock import from_millis
from core.domain.digests import derived_id
from core.domain.entities import Part, SchemaChange
from core.domain.phrases import listed, quoted, timestamp
from core.domain.report import Concern
from core.health.changes import changes_in
from core.health.examination import examine
from core.health.signs import Patient
from core.sql.comparing import without_comments

Facts = dict[str, str]
HEALTH_PARTS = (Part.SIGNALS, Part.SCHEMA)


@dataclass(frozen=True)
class Event:
    words: str  # after "when it"
    parts: tuple[Part, ...]
    note: Callable[[Patient], Facts]
    news: Callable[[Facts, Facts], Iterator[str]]  # each reads on from the asset's name
    is_awaited: bool = False  # it is told once, and the subscription ends
    concern: Concern | None = None  # what there is to investigate


def faults(patient: Patient, only_delays: bool = False) -> Facts:
    """By rule and column, since a summary's figures change while the fault stays the same."""
    return {
        " ".join([sign.rule.name, *sign.columns]): sign.summary
        for sign in examine(patient).faults
        if sign.stops_data or not only_delays
    }


def _delays(patient: Patient) -> Facts:
    return faults(patient, only_delays=True)


def _fault_news(recovered: str) -> Callable[[Facts, Facts], Iterator[str]]:
    def news(before: Facts, after: Facts) -> Iterator[str]:
        yield from (summary for key, summary in after.items() if key not in before)
        if before and not after:
            yield recovered

    return news


def _recovery(before: Facts, after: Facts) -> Iterator[str]:
    if not after:
        yield "no longer shows a fault"


def _write(patient: Patient) -> Facts:
    at = patient.timing.last_written
    return {"at": at.isoformat()} if at else {}


def _write_news(before: Facts, after: Facts) -> Iterator[str]:
    if after.get("at", "") > before.get("at", ""):
        yield f"was updated at {timestamp(datetime.fromisoformat(after['at']))}"


def _freshness(patient: Patient) -> Facts:
    return _write(patient) | ({"late": "yes"} if patient.timing.is_late else {})


def _fresh_news(before: Facts, after: Facts) -> Iterator[str]:
    if "late" not in after:
        yield from _write_news(before, after)


def _columns(patient: Patient) -> Facts:
    """Connectors spell one type in several ways."""
    columns = patient.asset.schema_twin.columns
    return {c.name.casefold(): c.type.casefold().replace(", ", ",") for c in columns}


def _schema_news(before: Facts, after: Facts) -> Iterator[str]:
    changes = [
        SchemaChange(from_millis(0), name, before.get(name), after.get(name))
        for name in before | after
        if before.get(name) != after.get(name)
    ]
    if words := [change.words for change in changes_in(changes)]:
        yield f"has a changed schema: {listed(words, 10)}"


def _sql(patient: Patient) -> Facts:
    sql = without_comments(patient.asset.defining_twin.view_sql)
    return {"sql": derived_id(sql)} if sql else {}


def _sql_news(before: Facts, after: Facts) -> Iterator[str]:
    if before != after:
        yield "has changed SQL" if after else "no longer has SQL recorded"


def _owners(patient: Patient) -> Facts:
    return {owner.urn.casefold(): owner.name for owner in patient.asset.owners}


def _owner_news(before: Facts, after: Facts) -> Iterator[str]:
    if before.keys() != after.keys():
        was = listed(list(before.values())) or "nobody"
        yield f"is now owned by {listed(list(after.values())) or 'nobody'}, and was by {was}"


def _description(patient: Patient) -> Facts:
    text = " ".join(patient.asset.description.split())
    return {derived_id(text): quoted(text, 200)} if text else {}


def _description_news(before: Facts, after: Facts) -> Iterator[str]:
    if before != after:
        yield next((f"has a new description: {t}" for t in after.values()), "lost its description")


def _deprecation(patient: Patient) -> Facts:
    return {} if (note := patient.asset.deprecation) is None else {"note": note}


def _deprecation_news(before: Facts, after: Facts) -> Iterator[str]:
    if after and not before:
        yield "was deprecated" + (f": {quoted(after['note'], 200)}" if after["note"] else "")
    elif before and not after:
        yield "is no longer deprecated"


# The names are stored, and stand on posted buttons.
EVENTS = {
    "fresh": Event("is next updated", HEALTH_PARTS, _freshness, _fresh_news, is_awaited=True),
    "well": Event("is well again", HEALTH_PARTS, faults, _recovery, is_awaited=True),
    "updated": Event("is updated", HEALTH_PARTS, _write, _write_news),
    "late": Event(
        "is late", HEALTH_PARTS, _delays, _fault_news("is no longer late"), concern=Concern.STALE
    ),
    "broken": Event(
        "breaks",
        HEALTH_PARTS,
        faults,
        _fault_news("no longer shows a fault"),
        concern=Concern.WRONG,
    ),
    "schema": Event(
        "changes its schema", (Part.SCHEMA,), _columns, _schema_news, concern=Concern.CHANGED
    ),
    "sql": Event("changes its SQL", (Part.SQL,), _sql, _sql_news, concern=Concern.CHANGED),
    "owner": Event("changes owner", (), _owners, _owner_news),
    "description": Event("changes its description", (), _description, _description_news),
    "deprecation": Event("is deprecated", (), _deprecation, _deprecation_news),
}
CHANGES = ("schema", "sql", "owner", "description", "deprecation")


def in_words(events: list[str]) -> str:
    """Such as "breaks or changes"."""
    words = [event.words for name, event in EVENTS.items() if name in events]
    if set(events) >= set(CHANGES):
        words = [*words[: -len(CHANGES)], "changes (schema, SQL, owner, description, deprecation)"]
    return " or ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
