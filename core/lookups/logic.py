"""The SQL around an asset: read from the catalogue, worked on off the event loop, and worded."""

import asyncio
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from core.catalog.flow import Flow
from core.domain.assets import MODELLING_PLATFORMS, Asset
from core.domain.entities import CheckKind, Direction, Part
from core.domain.layout import Block, Bullets, Code, Line, Span, joined, link, spans_in, text_of
from core.domain.urns import Kind, Urn, id_of
from core.lookups.sheet import Sheet
from core.sql.project import Model, Place, Project
from core.sql.rows import Filter, driving_table, row_order

T = TypeVar("T")
MAX_ENTRIES = 120  # of lineage in each direction, nearest first; a model and its table are two
MAX_PROJECT_CHARS = 600_000  # of SQL for one answer
_ANSWER_CHARS = 1900  # leaves room for the remarks that every answer may get


class Logic:
    def __init__(self, sheet: Sheet, flow: Flow, defined: Iterable[Asset] | None = None) -> None:
        """Only the SQL of `defined` is used; by default, that of the whole flow."""
        self.sheet, self.flow = sheet, flow
        seen = {asset.urn: asset for asset, _ in sheet.turn.seen.values()}
        self.assets = {u: a for u, a in (flow.assets | seen).items() if a.kind is Kind.DATASET}
        # An ephemeral model has no platform of its own.
        platforms = (a.main.platform for a in (sheet.asset, *self.assets.values()))
        usual = next((each for each in platforms if each not in MODELLING_PLATFORMS), "")
        self.project = Project({urn: self._model(a, usual) for urn, a in self.assets.items()})
        self._unread: set[Urn] = set()
        room = MAX_PROJECT_CHARS
        for asset in flow.assets.values() if defined is None else defined:
            twin = asset.defining_twin
            room -= len(twin.compiled_sql or twin.view_sql)
            if Part.SQL in asset.unread or (room < 0 and twin.view_sql and asset.urn != self.own):
                self._unread.add(asset.urn)
            elif model := self.project.models.get(asset.urn):
                model.source, model.compiled = twin.view_sql, twin.compiled_sql

    def _model(self, asset: Asset, usual_platform: str) -> Model:
        names = [*map(id_of, asset.urns), asset.main.qualified_name]
        names += [asset.dbt.id, asset.dbt.name] if asset.dbt else []
        platform = asset.main.platform
        return Model(
            asset.urn,
            tuple(name.casefold() for name in names if name),
            usual_platform if platform in MODELLING_PLATFORMS else platform,
            columns=tuple(column.name.casefold() for column in asset.columns),
            keys=tuple(dict.fromkeys(filter(None, [declared_key(asset), *tested_keys(asset)]))),
            parents=frozenset(self.flow.next_to(asset.urn, Direction.UPSTREAM)),
        )

    @property
    def own(self) -> Urn:
        return self.sheet.asset.urn

    def model(self, asset: Asset) -> Model:
        return self.project.models.get(asset.urn) or Model(asset.urn, ())

    async def ask(self, question: Callable[["Logic"], T]) -> T | None:
        """None where the SQL is too deep to follow."""
        try:
            return await asyncio.to_thread(question, self)
        except RecursionError:
            return None

    async def write(self, writer: Callable[["Logic"], None]) -> None:
        sheet = self.sheet
        try:
            await asyncio.to_thread(writer, self)
        except RecursionError:
            sheet.blocks.clear()
            sheet.say(
                "The SQL around ", link(sheet.asset), " is nested too deeply for me to follow."
            )
        fit(sheet)

    def name(self, model: Model) -> Span:
        return link(self.assets[model.id]) if model.id in self.assets else Code(model.id)

    def table(self, place: Place, inner: Place) -> Span:
        """What a step reads: for one of its own CTEs, the table behind that."""
        behind = driving_table(self.project, inner) if inner.model is place.model else inner
        if behind.model is place.model and inner.step:
            return Code(inner.step.name or "a subquery")
        return self.name(behind.model) if behind.model.names else "an expression's rows"

    def code(self, text: str, room: int = 160) -> Code:
        return Code(self.sheet.excerpt(text, room))

    def filter_line(self, found: Filter) -> Line:
        line: Line = (self.code(f"{found.clause.upper()} {found.text}".strip()),)
        if found.joined:
            other = self.table(found.place, found.joined)
            kind = "the join to" if found.clause == "on" else found.clause
            line = (f"{kind} ", other, *((" on ", self.code(found.text, 110)) * bool(found.text)))
        line += (" in ", self.name(found.place.model))
        if order := row_order(self.project, found):
            line += (", by ", self.code(order))
        step = found.place.step
        return (*line, f" ({step.name})") if step and step.name and found.is_aside else line

    def gaps(self, places: Iterable[Place]) -> list[Model]:
        """Notes where the SQL on the way is not all known, and returns the unreadable models."""
        sheet, models = self.sheet, [*dict.fromkeys(place.model for place in places)]
        built = {urn for urn, asset in self.assets.items() if asset.is_model or asset.is_view}
        absent = [m for m in models if not m.sql and m.id not in self._unread and m.id in built]
        reasons = {
            "SQL that I could not parse: ": [m for m in models if m.sql and not m.query],
            "SQL that could not be read: ": [m for m in models if m.id in self._unread],
            "No SQL is recorded for ": absent,
        }
        for reason, found in reasons.items():
            if found:
                sheet.note(reason, *sheet.inline([*map(self.name, found)], 3), ".")
        if any(model.is_uncompiled and model.query for model in models):
            sheet.note("Read from uncompiled Jinja: macros and loops are not expanded.")
        strangers = [m for m in models if m.names and m.id not in self.assets]
        if strangers and (self.flow.omitted or self.flow.is_unread):
            sheet.note("I did not read past ", *sheet.inline([*map(self.name, strangers)], 2), ".")
        else:
            strangers = []
        return [*strangers, *(model for found in reasons.values() for model in found)]


async def walk_sql(
    sheet: Sheet, starts: Sequence[Asset], directions: Collection[Direction], *parts: Part
) -> Flow:
    """One request, which the other lookups of the turn share."""
    urns = tuple(urn for asset in starts for urn in asset.urns)
    if (key := (urns, *directions, *parts)) not in sheet.flows:
        lineage = await sheet.turn.catalog.lineage(
            urns, directions, (Part.SQL, *parts), MAX_ENTRIES
        )
        sheet.flows[key] = Flow(lineage)
    return sheet.flows[key]


def declared_key(asset: Asset) -> tuple[str, ...]:
    """dbt's connector marks each column of any uniqueness test, so only a warehouse declares."""
    twins = (twin for twin in asset.twins if twin.platform not in MODELLING_PLATFORMS)
    return tuple(c.name.casefold() for twin in twins for c in twin.columns if c.is_key)


def tested_keys(asset: Asset) -> list[tuple[str, ...]]:
    tests = (check for check in asset.checks if check.kind is CheckKind.UNIQUE and check.columns)
    return sorted({tuple(map(str.casefold, check.columns)) for check in tests})


def key_line(columns: Sequence[str]) -> Line:
    more = (f" + {len(columns) - 8} more",) if len(columns) > 8 else ()
    return (*joined(map(Code, columns[:8]), " + "), *more)


def fit(sheet: Sheet) -> None:
    """Takes the last items of the longest lists, which **Show more** brings back."""

    def length(block: Block) -> int:
        rest = getattr(block, "text", "") or getattr(block, "title", "")
        return len(text_of(tuple(spans_in((block,))))) + len(rest) + 30

    blocks = sheet.blocks
    while not sheet.lookup.expanded and sum(map(length, blocks)) > _ANSWER_CHARS / sheet.company:
        lists = [block for block in blocks if isinstance(block, Bullets) and len(block.items) > 1]
        if not lists:
            return
        longest = max(reversed(lists), key=length)
        blocks[blocks.index(longest)] = replace(longest, items=longest.items[:-1])
        sheet.is_cut = True
