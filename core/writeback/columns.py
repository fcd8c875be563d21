"""Descriptions for all of a table's empty columns, from where their values come from."""

from collections import defaultdict
from dataclasses import dataclass, replace

from core.domain.assets import Asset
from core.domain.digests import derived_id
from core.domain.entities import ColumnRef, Direction, Part
from core.domain.phrases import counted, listed
from core.domain.requests import Intent, Lookup, ProposeColumnDescriptions
from core.lookups.logic import Logic, walk_sql
from core.lookups.sheet import Sheet
from core.sql.formulas import shown
from core.sql.jinja import STAND_IN
from core.sql.project import Cell
from core.turn import Turn
from core.writeback.descriptions import MAX_TEXT, describe
from core.writeback.planned_writes import Step
from core.writeback.proposal import Change, Refusal
from core.writeback.targets import check_read, owner_names, read_asset

_MOST_COLUMNS = 50  # each is a write, a read and a line of the card
_MOST_CHARS = 7000
_MOST_FORMULA_CHARS = 300
_MOST_NAMED = 12


@dataclass(frozen=True, slots=True)
class _Found:
    text: str
    source: str


async def document_columns(turn: Turn, request: ProposeColumnDescriptions) -> Change:
    asset = await read_asset(turn, request.asset, Part.SCHEMA)
    check_read(asset, Part.SCHEMA)
    if not (empty := [column.name for column in asset.columns if not column.description.strip()]):
        how = "Every column of {} is described already." if asset.columns else "{} has no columns."
        raise Refusal(how.format(asset.name))
    sheet = Sheet(turn, Lookup(intent=Intent.DESCRIPTION, asset=asset.urn))
    flow = await walk_sql(sheet, [asset], [Direction.UPSTREAM], Part.SCHEMA, Part.COLUMN_LINEAGE)
    found = await Logic(sheet, flow).ask(lambda logic: _Tracer(logic).trace_all(empty)) or {}
    steps: list[Step] = []
    room = _MOST_CHARS
    for name, each in list(found.items())[:_MOST_COLUMNS]:
        if (room := room - len(name + each.text + each.source) - 15) < 0:
            break
        [step] = describe(asset, name, each.text).steps
        steps.append(replace(step, item=name, source=each.source))
    unknown, remarks = [name for name in empty if name not in found], list[str]()
    if unknown:
        remarks.append(
            f"I found no described source and no SQL for {listed(unknown, _MOST_NAMED)}. "
            f"Dictate one: set the description of {asset.name}.{unknown[0]} to: …"
        )
    if flow.is_unread or flow.omitted:
        remarks.append("Part of its lineage was not read.")
    if not steps:
        raise Refusal(" ".join(remarks))
    if rest := len(found) - len(steps):
        remarks.insert(0, f"Ask again afterwards for {rest:,} more, which this card cannot hold.")
    return Change(
        f"Set the descriptions of {counted(len(steps), 'column')} of {asset.name}",
        tuple(steps),
        derived_id("columns", asset.urn),
        asset.ref,
        owner_names(asset),
        " ".join(remarks),
        request=request.action,
    )


class _Tracer:
    """SQL says whether a column is a copy. Without SQL, one source of the same name does."""

    def __init__(self, logic: Logic) -> None:
        self._logic, flow = logic, logic.flow
        self._sources: defaultdict[ColumnRef, set[ColumnRef]] = defaultdict(set)
        for asset in flow.assets.values():
            for edge in asset.column_edges:
                ends = (edge.upstream, edge.downstream)
                source, target = (ColumnRef(flow.main(e.urn), e.name.casefold()) for e in ends)
                if source.urn != target.urn:
                    self._sources[target].add(source)

    def trace_all(self, names: list[str]) -> dict[str, _Found]:
        traced = {name: self._trace(ColumnRef(self._logic.own, name.casefold())) for name in names}
        return {name: found for name, found in traced.items() if found}

    def _trace(self, start: ColumnRef) -> _Found | None:
        assets, trail = self._logic.flow.assets, [start]
        for column in trail:
            if not (asset := assets.get(column.urn)):
                break
            if column is not start and (found := _described(asset, column.name)):
                return found
            model = self._logic.model(asset)
            chain = self._logic.project.copies(Cell(model.place, column.name))
            tables = [c for c in chain if c.place.is_whole and c.place.model is not model]
            if tables:
                sources = {ColumnRef(tables[0].place.model.id, tables[0].column)}
            elif chain[-1].term and not chain[-1].term.copied:
                return _calculated(asset, chain[-1])
            else:
                sources = self._sources[column]
                sources = sources if {s.name for s in sources} == {column.name} else set()
            if len(sources) == 1 and sources.isdisjoint(trail):
                trail += sources
        return None


def _described(asset: Asset, name: str) -> _Found | None:
    column = asset.column(name)
    if not column or not 0 < len(text := column.description.strip()) <= MAX_TEXT:
        return None
    return _Found(text, f"{asset.name}.{column.name} on {asset.main.platform}")


def _calculated(asset: Asset, cell: Cell) -> _Found | None:
    term, step = cell.term, cell.place.step
    formula = " ".join(shown(term).split()) if term else ""
    if not (term and step) or len(formula) > _MOST_FORMULA_CHARS or STAND_IN.search(formula):
        return None
    is_aggregate = step.group and all(key.text != term.text for key in step.group)
    names = {key: name for name, key in step.outputs.items()}
    keys = [names.get(key) or key.text for key in step.group or ()] if is_aggregate else []
    per = f" for each {listed(keys, 4)}" if 0 < len(keys) <= 4 else ""
    return _Found(f"Calculated as {formula}{per}.", f"the SQL of {asset.name}")
