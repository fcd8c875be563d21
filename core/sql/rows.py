"""What decides which rows are in a model, in its own SQL and in everything that it reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core.sql.outline import Form, Step, Term
from core.sql.project import Cell, Place, Project

_ALWAYS = ("true", "1 = 1", "cast(true as boolean)")  # what Jinja leaves where it has no filter


@dataclass(frozen=True)
class Filter:
    place: Place
    clause: str  # where, having, qualify, on; or a join that drops rows, such as "inner join"
    terms: tuple[Term, ...]
    joined: Place | None = None
    is_aside: bool = False  # it limits only what a left join brings, so no row is lost by it

    @property
    def text(self) -> str:
        return " AND ".join(term.text for term in self.terms)


def reached(project: Project, starts: Sequence[Place]) -> dict[Place, bool]:
    """Every step and table behind these, nearest first, and whether it is only an aside."""
    found = dict.fromkeys(starts, False)
    for is_aside in (False, True):
        waiting = [*found]
        for place in waiting:
            inputs = place.step.inputs if place.step else []
            kept = [project.entered(place, source) for source in inputs if source.join != "left"]
            for inner in project.before(place):
                if inner not in found and (is_aside or inner in kept):
                    found[inner] = is_aside
                    waiting.append(inner)
    return found


def filters(project: Project, starts: Sequence[Place]) -> list[Filter]:
    """Those that remove rows come first, the nearest first."""
    places = reached(project, starts).items()
    found = [each for place, is_aside in places for each in _own(project, place, is_aside)]
    return sorted(found, key=lambda each: each.is_aside)


def _own(project: Project, place: Place, is_aside: bool) -> Iterator[Filter]:
    if not (step := place.step):
        return
    for clause, term in step.filters:
        is_constant = not term.uses and term.text.casefold() in _ALWAYS
        if not is_constant and not any(
            _reads_itself(project, place, inner) for inner in term.subqueries
        ):
            yield Filter(place, clause, (term,), is_aside=is_aside)
    for source in step.inputs:
        inner = project.entered(place, source)
        if source.join in ("inner", "semi", "anti") and source.on:
            yield Filter(place, f"{source.join} join", source.on, inner, is_aside)
        elif extra := tuple(term for term in source.on if not _is_key_pair(term)):
            yield Filter(place, "on", extra, inner, True)
    if step.union and not step.union.startswith("union"):
        yield Filter(place, step.union, (), project.entered(place, step.inputs[-1]), is_aside)


def _is_key_pair(term: Term) -> bool:
    return bool(term.sides) and all(side.uses for side in term.sides)


def _reads_itself(project: Project, place: Place, step: Step) -> bool:
    """An incremental run's condition, which skips only rows that are already there."""
    return any(project.table(s.table, place.model) is place.model for s in step.inputs if s.table)


def row_order(project: Project, found: Filter) -> str:
    """The window behind `n = 1`, which decides the row that is kept."""
    for term in found.terms:
        if term.first_of and (name := term.first_of.copied):
            for cell in project.cells(found.place, name, term.first_of):
                if (made := project.copies(cell)[-1].term) and made.form is Form.ROW_NUMBER:
                    return made.text
    return ""


def choices(project: Project, start: Place) -> Iterator[Cell]:
    """The columns behind it that have a CASE or the like."""
    for place in reached(project, [start]):
        outputs = place.step.outputs if place.step else {}
        yield from (Cell(place, name) for name, t in outputs.items() if t.form is Form.CHOICE)


def driving_table(project: Project, place: Place) -> Place:
    """The first table behind a step, through the CTEs of its own model."""
    model = place.model
    while place.model is model and place.step and place.step.inputs and not place.step.union:
        place = project.entered(place, place.step.inputs[0])
    return place
