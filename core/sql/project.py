"""Models that read one another, and where each name in their SQL leads."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from core.sql.jinja import STAND_IN, as_sql, has_jinja
from core.sql.outline import Input, Name, Step, Term
from core.sql.parsing import MAX_SQL_CHARS


@dataclass(eq=False)
class Model:
    """A table, with the SQL that builds it if that is known."""

    id: str
    names: tuple[str, ...]  # dotted and in lower case, as SQL or `ref` may call it
    platform: str = ""
    source: str = ""  # as written, perhaps with Jinja
    compiled: str = ""
    columns: tuple[str, ...] = ()  # perhaps not all: dbt may list only the documented ones
    keys: tuple[tuple[str, ...], ...] = ()  # declared or tested
    parents: frozenset[str] = frozenset()  # by lineage, which tells namesakes apart

    @property
    def sql(self) -> str:
        return self.compiled or self.source

    @property
    def is_uncompiled(self) -> bool:
        return not self.compiled and has_jinja(self.source)

    @cached_property
    def query(self) -> Step | None:
        if not 0 < len(self.sql) <= MAX_SQL_CHARS:
            return None
        from core.sql.outlining import outline

        return outline(as_sql(self.sql) if self.is_uncompiled else self.sql, self.platform)

    @property
    def place(self) -> Place:
        return Place(self, self.query)


class Place(NamedTuple):
    """One step of a model; without a step, a table that cannot be seen into."""

    model: Model
    step: Step | None

    @property
    def is_whole(self) -> bool:
        return self.step is self.model.query


class Cell(NamedTuple):
    """A column at one step."""

    place: Place
    column: str

    @property
    def term(self) -> Term | None:
        return self.place.step.outputs.get(self.column) if self.place.step else None


class Columns(NamedTuple):
    known: dict[str, None]  # in order
    may_have_more: bool


@dataclass
class Project:
    models: dict[str, Model]
    _tables: dict[tuple[Model, str], Model] = field(default_factory=dict)
    _columns: dict[Place, Columns] = field(default_factory=dict)

    def table(self, name: str, reader: Model) -> Model:
        """The one model that a name means, or else a stand-in whose id is that name."""
        if (reader, name) not in self._tables:
            fitting = [m for m in self.models.values() if any(_fits(name, n) for n in m.names)]
            fitting = [model for model in fitting if model.id in reader.parents] or fitting
            if len(fitting) != 1:
                fitting = [self._tables.setdefault((_ANYONE, name), Model(name, (name,)))]
            self._tables[reader, name] = fitting[0]
        return self._tables[reader, name]

    def entered(self, place: Place, source: Input) -> Place:
        model = self.table(source.table, place.model) if source.table else None
        if model and model is not place.model and (model.query or not source.step):
            return model.place
        return Place(place.model, source.step) if source.step else _OPAQUE

    def columns(self, place: Place) -> Columns:
        if place not in self._columns:
            self._columns[place] = Columns({}, True)  # what a cycle of models finds
            self._columns[place] = self._find_columns(place)
        return self._columns[place]

    def _find_columns(self, place: Place) -> Columns:
        listed = dict.fromkeys(place.model.columns if place.is_whole else ())
        if not (step := place.step):
            return Columns(listed, True)
        if step.union:
            return self.columns(self.entered(place, step.inputs[0]))
        known: dict[str, None] = {}
        is_open = not (step.outputs or step.stars) or any(map(STAND_IN.search, step.outputs))
        for star, left_out in step.stars:
            for source in step.inputs_under(star):
                passed = self.columns(self.entered(place, source))
                known |= {name: None for name in passed.known if name not in left_out}
                is_open |= passed.may_have_more
        return Columns(known | dict.fromkeys(step.outputs) | (listed if is_open else {}), is_open)

    def inputs_with(self, place: Place, column: str, among: Iterable[Input]) -> list[Input]:
        """Those that are known to have it, or else those that may."""
        seen = {source: self.columns(self.entered(place, source)) for source in among}
        sure = [s for s, found in seen.items() if column in found.known or column in s.columns]
        return sure or [s for s, found in seen.items() if found.may_have_more and not s.unnested]

    def input_of(self, place: Place, name: Name) -> Input | None:
        """Where a name in a step comes from, unless that cannot be told."""
        inputs = place.step.inputs if place.step else []
        if name.table:
            return next((source for source in inputs if source.alias == name.table), None)
        return self._only(place, name.column, inputs)

    def _only(self, place: Place, column: str, among: list[Input]) -> Input | None:
        found = self.inputs_with(place, column, among)
        # Valid SQL leaves a name that two inputs have unqualified only after USING.
        is_first = found and column in self.columns(self.entered(place, found[0])).known
        return found[0] if len(found) == 1 or is_first else None

    def cells(self, place: Place, name: Name, within: Term | None = None) -> list[Cell]:
        """What a name in a step stands for: an input's column, or an output before `within`."""
        if not (step := place.step):
            return []
        source = self.input_of(place, name)
        if source and source.unnested:
            pairs = ((self.input_of(place, use), use.column) for use in source.unnested.uses)
            return [Cell(self.entered(place, s), c) for s, c in pairs if s and not s.unnested]
        inner = self.entered(place, source) if source else None
        if not name.table and not (inner and name.column in self.columns(inner).known):
            for output, term in step.outputs.items():
                if term is within:
                    break
                if output == name.column:
                    return [Cell(place, output)]
        if name.table and not source:  # a struct's field
            return self.cells(place, Name("", name.table), within)
        return [Cell(inner, name.column)] if inner and inner is not _OPAQUE else []

    def used_by(self, place: Place, term: Term, values_only: bool = False) -> list[Cell]:
        names = [n for n in term.uses if not (values_only and n in term.windowed)]
        found = [cell for name in names for cell in self.cells(place, name, term)]
        inner = (Place(place.model, step) for step in term.subqueries)
        return found + [Cell(at, name) for at in inner if at.step for name in at.step.outputs]

    def feeding(self, cell: Cell, values_only: bool = False) -> list[Cell]:
        """One step back."""
        place, column = cell
        if not (step := place.step):
            return []
        if step.union:
            return self._branches(place, step, column)
        if term := cell.term:
            return self.used_by(place, term, values_only)
        source = self.starred(cell)
        return [Cell(self.entered(place, source), column)] if source and not source.unnested else []

    def starred(self, cell: Cell) -> Input | None:
        """The input whose `*` passes it on."""
        if not (step := cell.place.step):
            return None
        stars = (star for star, left_out in step.stars if cell.column not in left_out)
        return self._only(cell.place, cell.column, [s for a in stars for s in step.inputs_under(a)])

    def _branches(self, place: Place, step: Step, column: str) -> list[Cell]:
        """A union pairs columns by position, which is known only where there is no `*`."""
        found, first = [], step.inputs[0].step
        names = [*first.outputs] if first and not first.stars else []
        for branch in step.inputs if step.union.startswith("union") else step.inputs[:1]:
            own = [*branch.step.outputs] if branch.step and not branch.step.stars else []
            is_paired = column in names and len(own) == len(names)
            name = own[names.index(column)] if is_paired else column
            found.append(Cell(self.entered(place, branch), name))
        return found

    def copies(self, cell: Cell) -> list[Cell]:
        """The cell, and each that it is a copy of. The last is where its value is made."""
        chain = [cell]
        while not (term := cell.term) or term.copied:
            source = self.input_of(cell.place, term.copied) if term and term.copied else None
            before = self.feeding(cell)
            is_field = term and term.copied and term.copied.table and not source
            if len(before) != 1 or before[0] in chain or is_field or (source and source.unnested):
                break
            chain.append(cell := before[0])
        return chain

    def steps(self, model: Model) -> Iterator[Place]:
        """Those of its own SQL that its result draws on, from the last back."""
        found = [model.place] if model.query else []
        seen = set(found)
        for place in found:
            yield place
            for inner in self.before(place):
                if inner.model is model and inner.step and inner not in seen:
                    seen.add(inner)
                    found.append(inner)

    def before(self, place: Place) -> list[Place]:
        """What a step reads, its subqueries too."""
        if not (step := place.step):
            return []
        terms = [*step.outputs.values(), *(term for _, term in step.filters)]
        terms += [term for source in step.inputs for term in source.on]
        read = (self.entered(place, source) for source in step.inputs)
        nested = [Place(place.model, inner) for term in terms for inner in term.subqueries]
        return [inner for inner in read if inner is not _OPAQUE] + nested


_ANYONE = Model("", ())
_OPAQUE = Place(_ANYONE, None)


def _fits(written: str, name: str) -> bool:
    return f".{name}".endswith(f".{written}") or ("." in name and written.endswith(f".{name}"))
