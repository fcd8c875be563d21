"""What changed in an asset's columns and SQL, in words."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from core.domain.assets import Asset
from core.domain.entities import HISTORY_KEPT, SchemaChange, SqlChange
from core.domain.phrases import listed, words_of
from core.sql.comparing import Difference, compare, short_diff, without_comments

# By the words of a native type. The first family that fits wins.
_FAMILIES = {
    "time": {"timestamp", "timestamptz", "datetime"},
    "date": {"date"},
    "integer": {"int", "integer", "bigint", "smallint", "tinyint", "long", "serial", "bigserial"},
    "decimal": {"numeric", "decimal", "number", "float", "double", "real", "bignumeric", "money"},
    "boolean": {"bool", "boolean"},
    "text": {"text", "varchar", "char", "character", "string", "nvarchar"},
}
_WIDENINGS = {("integer", "decimal"), ("date", "time")}


@dataclass(frozen=True)
class ColumnChange:
    at: datetime
    column: str  # by its old name
    words: str  # such as "status renamed to state"
    is_additive: bool = False  # nothing that read it before need change
    is_lossy: bool = False  # it now holds another sort of value


@dataclass(frozen=True)
class Edit:
    words: str  # such as "SQL changed: a filter"
    diff: str
    difference: Difference
    is_by_hand: bool  # False: only the compiled SQL changed


def type_family(native: str) -> str:
    words = set(words_of(native))
    return next((name for name, known in _FAMILIES.items() if words & known), "")


def column_changes(asset: Asset) -> Iterator[ColumnChange]:
    """Newest first."""
    return changes_in(asset.schema_changes)


def changes_in(recorded: Iterable[SchemaChange]) -> Iterator[ColumnChange]:
    """A column that goes as another of its type comes was most likely renamed."""
    for at, group in groupby(recorded, lambda change: change.at):
        changes = list(group)
        added = [change for change in changes if change.before is None]
        for change in changes:
            if change.before is None:
                continue
            if change.after is not None:
                yield _retyped(change, change.before, change.after)
            elif len(heirs := [new for new in added if new.after == change.before]) == 1:
                added.remove(heirs[0])
                yield ColumnChange(
                    at, change.column, f"{change.column} renamed to {heirs[0].column}"
                )
            else:
                yield ColumnChange(at, change.column, f"{change.column} dropped")
        for change in added:
            yield ColumnChange(at, change.column, f"{change.column} added", is_additive=True)


def _retyped(change: SchemaChange, before: str, after: str) -> ColumnChange:
    families = type_family(before), type_family(after)
    is_wider = families[0] == families[1] or families in _WIDENINGS
    words = f"{change.column} changed in type from {before.lower()} to {after.lower()}"
    return ColumnChange(change.at, change.column, words, is_wider, all(families) and not is_wider)


def edit_of(asset: Asset, change: SqlChange) -> Edit | None:
    """The change in words and as a diff; None where only comments or layout differ."""
    written = change.before, change.after
    compiled = change.compiled_before, change.compiled_after
    is_by_hand = without_comments(written[0]) != without_comments(written[1])
    if not is_by_hand and without_comments(compiled[0]) == without_comments(compiled[1]):
        return None
    difference = compare(*(compiled if compiled[0] else written), asset.main.platform)
    what = list(difference.rows)
    if difference.columns:
        what.append(f"the logic of {listed(difference.columns)}")
    words = "SQL changed" if is_by_hand else "compiled SQL changed, by a macro or a variable"
    diff = short_diff(*(written if is_by_hand else compiled))
    return Edit(f"{words} ({listed(what)})" if what else words, diff, difference, is_by_hand)


def history(asset: Asset, now: datetime) -> list[tuple[datetime, str]]:
    """Every change that is recent enough to be kept, in the words that its sign would have."""
    changes = [(change.at, change.words) for change in column_changes(asset)]
    changes += [(each.at, "SQL changed") for each in asset.sql_changes if edit_of(asset, each)]
    return [(min(at, now), words) for at, words in changes if now - at <= HISTORY_KEPT]
