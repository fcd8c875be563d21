"""Applies metadata records to the store, inside the caller's transaction."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

from core.catalog.embedded.index import index_entities
from core.catalog.embedded.patches import patched
from core.catalog.embedded.records import (
    SERIES,
    Change,
    InvalidRecord,
    changes_in,
    checked,
)
from core.catalog.embedded.store import Store
from core.catalog.embedded.twins import pair_twins
from core.catalog.stored.shapes import Event
from core.catalog.stored.signals import is_shown, place_of
from core.catalog.stored.slots import SLOTS
from core.domain.clock import system_clock, to_millis
from core.domain.urns import Urn

_BATCH = 1000
_BATCH_CHARACTERS = 8_000_000
_INDEX_BATCH = 200
_MOVES_THE_CLOCK = frozenset(
    {"operation", "datasetProfile", "assertionRunEvent", "dataProcessInstanceRunEvent"}
)


class Loader:
    """`add` each record, then `finish`."""

    def __init__(self, store: Store, fresh: bool = False, now: int = 0) -> None:
        self._store = store
        self._fresh = fresh  # the store was empty, so everything in it is to be indexed
        self._now = now  # dates a schema's or a definition's version when its record does not
        self._touched: set[Urn] = set()
        self._aspects: list[tuple[Urn, str, str | None, int, str]] = []
        self._events: list[tuple[Urn, str, int, str, bool, str]] = []
        self._characters = 0
        self._newest: int = store.meta("newest") or 0
        self._real_now = to_millis(system_clock())

    def add(self, record: Any) -> None:
        """Applies the whole record, or raises `InvalidRecord` and applies none of it."""
        try:
            self.apply(changes_in(record))
        except RecursionError:
            raise InvalidRecord("it is nested too deeply") from None

    def apply(self, changes: Iterable[Change]) -> None:
        for change, text, shape in [ready for c in changes if (ready := self._prepare(c))]:
            if not self._fresh:
                self._touched.add(change.urn)
            if change.type == "DELETE":
                self._delete(change)
            elif isinstance(shape, Event):
                self._add_event(change, text, shape)
            else:
                self._add_aspect(change, text, shape)
            self._characters += len(text)
        if len(self._aspects) + len(self._events) >= _BATCH or self._characters > _BATCH_CHARACTERS:
            self._flush()

    def finish(self, progress: Callable[[float], None] = lambda share: None) -> None:
        self._flush()
        lineage = "SELECT urn AS item FROM aspects WHERE aspect = 'upstreamLineage'"
        changed = self._store.column(lineage) if self._fresh else sorted(self._touched)
        self._touched |= pair_twins(self._store, changed)
        urns, total = iter(sorted(self._touched)), len(self._touched)
        if self._fresh:
            every = "SELECT urn FROM aspects UNION SELECT urn FROM series ORDER BY urn"
            total = self._store.value(f"SELECT count(*) FROM ({every})")
            urns = (urn for (urn,) in self._store.db.execute(every))
        for done in range(0, total, _INDEX_BATCH):
            index_entities(self._store, list(islice(urns, _INDEX_BATCH)), replace=not self._fresh)
            progress(min(1, (done + _INDEX_BATCH) / total))
        self._store.set_meta("newest", self._newest)

    def _prepare(self, change: Change) -> tuple[Change, str, Any] | None:
        value = change.value
        if change.type == "DELETE":
            return change, "", None
        if change.type in ("PATCH", "CREATE"):
            self._flush()
            current = self._store.raw(change.urn, change.aspect)
            if change.type == "PATCH":
                value = patched(current, value)
            elif current:
                return None
        return change, *checked(change.aspect, value)

    def _add_aspect(self, change: Change, text: str, shape: Any) -> None:
        at = change.observed
        if change.aspect == "schemaMetadata":
            at = at or max(shape.last_modified.time, 0) or self._now
        elif change.aspect == "viewProperties":
            at = at or self._now
        elif change.aspect == "datasetProperties":
            self._move_clock(shape.last_modified.time)
        self._aspects.append((change.urn, change.aspect, SLOTS.get(change.aspect), at, text))

    def _add_event(self, change: Change, text: str, event: Event) -> None:
        (at, identity), shown = place_of(event), is_shown(change.urn, change.aspect, event)
        if change.aspect in _MOVES_THE_CLOCK:
            self._move_clock(at)
        self._events.append((change.urn, change.aspect, at, identity, shown, text))

    def _move_clock(self, at: int) -> None:
        """One write dated 2099 must not make everything else late."""
        if at <= self._real_now:
            self._newest = max(self._newest, at)

    def _delete(self, change: Change) -> None:
        self._flush()
        whole = change.aspect.casefold() in ("", f"{change.urn.split(':')[2]}key".casefold())
        for table in ("aspects", "series") if whole or change.aspect in SERIES else ("aspects",):
            self._store.db.execute(
                f"DELETE FROM {table} WHERE urn = ? AND (? OR aspect = ?)",
                (change.urn, whole, change.aspect),
            )

    def _flush(self) -> None:
        self._store.db.executemany(
            """INSERT INTO aspects VALUES (?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET at = excluded.at, json = excluded.json""",
            self._aspects,
        )
        self._store.db.executemany(
            "INSERT OR REPLACE INTO series VALUES (?, ?, ?, ?, ?, ?)", self._events
        )
        self._aspects, self._events, self._characters = [], [], 0
