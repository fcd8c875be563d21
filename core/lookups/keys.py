"""What one row of a table stands for, and the evidence for it."""

from collections.abc import Iterator
from dataclasses import dataclass

from core.domain.assets import Asset
from core.domain.entities import CheckKind, Direction, Part
from core.domain.layout import Code, Line, Strong
from core.domain.phrases import words_of
from core.health.results import finished
from core.lookups.logic import Logic, declared_key, key_line, tested_keys, walk_sql
from core.lookups.mentions import is_alike
from core.lookups.prose import one_line
from core.lookups.schema import column_name, described, known_column
from core.lookups.sheet import Recipe, Sheet, named
from core.sql.formulas import key_parts
from core.sql.grain import Grains
from core.sql.jinja import merge_key
from core.sql.project import Cell

_KEY_ENDINGS = ("id", "key", "sk", "code", "uuid")


@dataclass(frozen=True)
class Key:
    columns: tuple[str, ...]
    evidence: Line
    parts: tuple[str, ...] = ()  # of a surrogate key
    is_sure: bool = True

    @property
    def grain(self) -> Line:
        columns = self.parts or self.columns
        return ("one row per ", *key_line(columns)) if columns else ("a single row",)


def keys_of(logic: Logic, asset: Asset) -> list[Key]:
    """The best founded first."""
    model = logic.model(asset)
    found = []
    for columns, evidence, is_sure in _evidence(logic, asset):
        parts = key_parts(logic.project, Cell(model.place, columns[0])) if len(columns) == 1 else ()
        found.append(Key(columns, evidence, parts, is_sure))
    return sorted(found, key=lambda key: not key.is_sure)


def _evidence(logic: Logic, asset: Asset) -> Iterator[tuple[tuple[str, ...], Line, bool]]:
    model = logic.model(asset)
    if declared := declared_key(asset):
        yield declared, ("the declared primary key",), True
    for columns in tested_keys(asset):
        is_failing = _is_failing(asset, columns)
        warning = (", ", Strong("which last found duplicates")) if is_failing else ()
        yield columns, ("a uniqueness test", *warning), not is_failing
    if merged := merge_key(model.source):
        yield merged, ("the ", Code("unique_key"), " in its dbt config"), False
    for grain in Grains(logic.project).of(model.place):
        table = logic.name(grain.place.model)
        how = "de-duplication by ROW_NUMBER" if grain.how == "ROW_NUMBER" else grain.how
        line: Line = ("the key of ", table, ", which it selects from")
        if grain.how != "key":
            line = (f"{how} in ", "its SQL" if grain.place.model is model else table)
        if loose := [*dict.fromkeys(logic.table(model.place, each) for each in grain.unproven)]:
            line += (", unless joining ", *logic.sheet.inline(loose, 2), " repeats rows")
        yield grain.columns, line, not loose
    if not asset.checks and not declared:
        marked = tuple(column.name.casefold() for column in asset.columns if column.is_key)
        yield from [(marked, ("marked as the key in dbt",), True)] if marked else ()


def _is_failing(asset: Asset, columns: tuple[str, ...]) -> bool:
    tests = (c for c in asset.checks if c.kind is CheckKind.UNIQUE)
    same = (c for c in tests if tuple(map(str.casefold, c.columns)) == columns)
    return any(r.status in ("FAILURE", "WARN") for c in same for r in [*finished(c.results)][:1])


def identifies(column: str, asset: Asset) -> bool:
    """Whether its name says that it is this table's own key."""
    stem, name = key_stem(column), words_of(asset.name)
    is_named = 0 < len(stem) <= len(name) and all(map(is_alike, stem[::-1], name[::-1]))
    return is_named or column == "id"


def key_stem(column: str) -> list[str]:
    """Of `order_line_id`, "order" and "line"; nothing unless it is named as a key is."""
    words = words_of(column)
    return words[:-1] if words and words[-1] in _KEY_ENDINGS else []


async def keys(sheet: Sheet) -> None:
    flow = await walk_sql(sheet, [sheet.asset], [Direction.UPSTREAM], Part.CHECKS)
    await Logic(sheet, flow).write(_write)


def _write(logic: Logic) -> None:
    sheet, asset = logic.sheet, logic.sheet.asset
    found, model = keys_of(logic, asset), logic.model(asset)
    if sheet.column:
        known = logic.project.columns(model.place).known
        if sheet.column.casefold() not in known and not known_column(sheet):
            return
        _say_uniqueness(sheet, found)
    if found:
        best = found[0]
        verb = " has " if best.is_sure else " is meant to have "
        key = (". Its key is ", *key_line(best.columns), ", made of those") if best.parts else ()
        sheet.say(*named(asset), verb, *best.grain, *key, ".")
        lines = ((*key_line(k.columns), ": " * bool(k.columns), *k.evidence) for k in found)
        sheet.listing("Evidence", [*dict.fromkeys(lines)], room=5)
    else:
        in_sql = ", and its SQL shows none" if model.query else ""
        sheet.say(*named(asset), " has ", Strong("no key"), f" declared or tested{in_sql}.")
        if likely := [c for c in asset.columns if identifies(c.name.casefold(), asset)]:
            sheet.say("By its name alone, the likeliest is ", *described(likely[0], 160))
    if asset.description:
        sheet.say("It is described as: ", one_line(asset.description, 350))
    if not (found and found[0].is_sure):
        logic.gaps([model.place])


def _say_uniqueness(sheet: Sheet, found: list[Key]) -> None:
    name = sheet.column.casefold()
    if own := next((key for key in found if (name,) in (key.columns, key.parts)), None):
        verdict = "is unique" if own.is_sure else "is meant to be unique"
        sheet.say(*column_name(sheet), " ", Strong(verdict), ", by ", *own.evidence, ".")
        return
    wider = (columns for key in found for columns in (key.columns, key.parts) if name in columns)
    if columns := next(wider, ()):
        others = key_line([each for each in columns if each != name])
        verdict = "is unique only together with"
        sheet.say(*column_name(sheet), " ", Strong(verdict), " ", *others, ", so it may repeat.")
    else:
        sheet.say(*column_name(sheet), " ", Strong("may repeat"), ": nothing says it is unique.")


RECIPES = (
    Recipe(
        "keys", "Key and grain", keys, (Part.SCHEMA, Part.SIGNALS), keys, meaning="its key or grain"
    ),
)
