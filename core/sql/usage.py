"""How a model's SQL uses one column of a table above it, under whatever names it has by then."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from core.sql.jinja import hides_sql
from core.sql.outline import Name, Term
from core.sql.project import Cell, Model, Place, Project


@dataclass(frozen=True)
class Usage:
    columns: tuple[str, ...]  # those of its own that are made from it
    # What column lineage leaves out: "join", "filter", "grouping", "window" or "step", and the SQL
    clauses: tuple[tuple[str, Term], ...]


class Tracer:
    def __init__(self, project: Project, table: Model, column: str) -> None:
        self._project = project
        self._carries = {Cell(table.place, column): True}

    def usage(self, model: Model) -> Usage:
        names = self._project.columns(model.place).known
        columns = tuple(name for name in names if self._is_carried(Cell(model.place, name)))
        clauses = [each for place in self._project.steps(model) for each in self._clauses(place)]
        real = [(kind, term) for kind, term in clauses if kind != "step"]
        return Usage(columns, tuple(real if real or columns else clauses))

    def _is_carried(self, cell: Cell) -> bool:
        if cell not in self._carries:
            self._carries[cell] = False  # what a cycle of models finds
            self._carries[cell] = any(map(self._is_carried, self._project.feeding(cell, True)))
        return self._carries[cell]

    def _clauses(self, place: Place) -> Iterator[tuple[str, Term]]:
        if not (step := place.step):
            return
        terms = [("join", term) for source in step.inputs for term in source.on]
        terms += [("filter", term) for _, term in step.filters]
        terms += [("grouping", term) for term in (*(step.group or ()), *(step.distinct or ()))]
        terms += [("step", term) for term in step.outputs.values()]
        for kind, term in terms:
            if self._is_named(place, term, term.windowed):
                yield "window", term
            elif any(map(self._is_carried, self._project.used_by(place, term))):
                yield kind, term

    def _is_named(self, place: Place, term: Term, names: tuple[Name, ...]) -> bool:
        cells = (cell for name in names for cell in self._project.cells(place, name, term))
        return any(map(self._is_carried, cells))


def is_transparent(project: Project, model: Model, traced: Collection[str]) -> bool:
    """Whether not finding a column in its SQL shows that it does not use it."""
    if not model.query or (model.is_uncompiled and hides_sql(model.source)):
        return False
    read = {inner.model.id for place in project.steps(model) for inner in project.before(place)}
    return model.parents.intersection(traced) <= read
