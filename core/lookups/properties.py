"""Structured properties, usage and size."""

from collections.abc import Callable

from core.domain.entities import Entity, Owner, Part, Property
from core.domain.layout import Line, Span, joined, link
from core.domain.phrases import ago, counted
from core.domain.requests import Intent
from core.domain.urns import Kind
from core.lookups.sheet import Recipe, Sheet, named, words_in


def values_of(prop: Property) -> Line:
    def span(value: str | float | Owner) -> Span:
        if isinstance(value, Owner):
            return link(value)
        return value if isinstance(value, str) else f"{value:.12g}"

    return joined(map(span, prop.values))


def on_each_twin(sheet: Sheet, read: Callable[[Entity], Line]) -> Line:
    """One value where the twins agree; otherwise both, the one that was asked about first."""
    twins = sorted(sheet.asset.twins, key=lambda twin: twin.platform != sheet.lookup.platform)
    values = {twin.platform: value for twin in twins if (value := read(twin))}
    if len(set(values.values())) <= 1:
        return next(iter(values.values()), ())
    return joined(((*value, f" on {place}") for place, value in values.items()), "; ")


def property_lines(sheet: Sheet) -> dict[str, Line]:
    """By label."""

    def line(name: str) -> Line:
        def read(twin: Entity) -> Line:
            return next((values_of(p) for p in twin.properties if p.name == name), ())

        return on_each_twin(sheet, read)

    return {p.label or p.name: line(p.name) for p in sheet.asset.merged(lambda t: t.properties)}


async def properties(sheet: Sheet) -> None:
    lines = property_lines(sheet)
    if not lines:
        sheet.say(*named(sheet.asset), " has no structured properties recorded.")
        return
    overlap = {label: len(words_in(label) & sheet.words - {"data"}) for label in lines}
    best = max(overlap, key=overlap.__getitem__)
    if overlap[best]:
        sheet.say(f"{best} of ", *named(sheet.asset), ": ", *lines.pop(best), ".")
    else:
        number = counted(len(lines), "structured property", "structured properties")
        sheet.say(*named(sheet.asset), f" has {number}:")
    items = [(f"{label}: ", *values) for label, values in lines.items()]
    sheet.listing("Its other properties" if overlap[best] else "", items)


async def usage(sheet: Sheet) -> None:
    facts = [_use(sheet), _size(sheet)] if sheet.asset.kind is Kind.DATASET else [_use(sheet)]
    first, *rest = reversed(facts) if sheet.asks("size") else facts
    sheet.say(*named(sheet.asset), first)
    for fact in rest:
        sheet.say("It", fact)


def _use(sheet: Sheet) -> str:
    used = max(
        sheet.asset.merged(lambda twin: [twin.usage] if twin.usage else []),
        key=lambda usage: usage.queries or 0,
        default=None,
    )
    noun = ("query", "queries") if sheet.asset.kind is Kind.DATASET else ("view", "views")
    figures = [] if not used or used.queries is None else [counted(used.queries, *noun)]
    figures += [] if not used or used.users is None else [counted(used.users, "user")]
    if not figures:
        return " has no usage recorded, which does not mean that it is unused."
    sheet.depends_on_time = True
    return f" had {' and '.join(figures)} in the last 30 days."


def _size(sheet: Sheet) -> str:
    profiles = sheet.asset.merged(lambda twin: twin.profiles)
    rows = next((profile for profile in profiles if profile.rows is not None), None)
    size = next((profile.bytes for profile in profiles if profile.bytes is not None), None)
    figures = [counted(rows.rows or 0, "row")] if rows else []
    figures += [] if size is None else [_bytes(size)]
    if not figures:
        return " has no row count or size recorded."
    if not (rows and rows.at):
        return f" holds {', '.join(figures)}."
    sheet.depends_on_time = True
    return f" held {', '.join(figures)} when it was profiled {ago(rows.at, sheet.turn.data_now)}."


def _bytes(size: int) -> str:
    power = min((len(str(size)) - 1) // 3, 5)
    return f"{size / 1000**power:.3g} {' kMGTP'[power]}B" if power else counted(size, "byte")


RECIPES = (
    Recipe(
        Intent.USAGE, "Usage and size", usage, (Part.SIGNALS,), meaning="its size or popularity"
    ),
    Recipe(Intent.PROPERTIES, "Properties", properties, meaning="its structured properties"),
)
