"""The joins that SQL really makes, between the tables' own columns."""

from collections.abc import Iterator
from dataclasses import dataclass

from core.sql.outline import Term
from core.sql.project import Cell, Model, Place, Project

# Each table that a value passes through unchanged, nearest first, and its column there.
Trail = dict[Model, str]


@dataclass(frozen=True)
class Join:
    pairs: tuple[tuple[Trail, Trail], ...]  # for each equality: the earlier side, the joined side


def trail_of(project: Project, cell: Cell) -> Trail:
    return {each.place.model: each.column for each in project.copies(cell) if each.place.is_whole}


def joins_in(project: Project, model: Model) -> Iterator[Join]:
    for place in project.steps(model):
        if not (step := place.step):
            continue
        for position, source in enumerate(step.inputs[1:], 1):
            # `from a, b where …` has its keys in the WHERE clause.
            conditions = source.on or [term for _, term in step.filters]
            pairs = []
            for sides in (term.sides for term in conditions if term.sides):
                inputs = [project.input_of(place, s.copied) if s.copied else None for s in sides]
                if inputs[0] is source:
                    sides, inputs = sides[::-1], inputs[::-1]
                if inputs[1] is source and inputs[0] in step.inputs[:position]:
                    pairs.append(
                        (_trail(project, place, sides[0]), _trail(project, place, sides[1]))
                    )
            if pairs:
                yield Join(tuple(pairs))


def _trail(project: Project, place: Place, side: Term) -> Trail:
    cells = project.used_by(place, side)
    return trail_of(project, cells[0]) if cells else {}
