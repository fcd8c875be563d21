"""The tests on a table or a column."""

from core.domain.entities import Assertion, CheckKind, Part
from core.domain.layout import Code, Line, Strong, joined
from core.domain.phrases import counted
from core.health.results import finished
from core.lookups.schema import column_name, known_column
from core.lookups.sheet import Recipe, Sheet, named

_OUTCOMES = {"SUCCESS": "passed", "WARN": "warned", "FAILURE": "failed", "ERROR": "could not run"}


async def tests(sheet: Sheet) -> None:
    if sheet.column and not known_column(sheet):
        return
    checks = sheet.asset.own_checks
    own = [c for c in checks if sheet.column.casefold() in map(str.casefold, c.columns)]
    if sheet.column and not own:
        sheet.say(*column_name(sheet), " has ", Strong("no test"), " of its own.")
    checks, holder = (own, column_name(sheet)) if own else (checks, named(sheet.asset))
    count = counted(len(checks), "test") if checks else "no tests"
    sheet.say(*holder, " has ", Strong(count), ":" if checks else " recorded in DataHub.")
    sheet.listing("", [*map(_described, checks)], room=15)


def _described(check: Assertion) -> Line:
    what = check.name if check.kind is CheckKind.OTHER else check.kind.value
    on = (" on ", *joined(map(Code, check.columns))) if check.columns else ()
    terms = ", ".join(check.values) or ".".join(check.references or ()) or check.limits
    outcome = next((_OUTCOMES.get(r.status, "") for r in finished(check.results)), "never run")
    name = f"{check.test}, " if check.test and check.kind is not CheckKind.OTHER else ""
    return Strong(what), *on, f": {terms}" if terms else "", f" ({name}{outcome})"


RECIPES = (Recipe("tests", "Tests", tests, (Part.SIGNALS,), tests, meaning="which tests it has"),)
