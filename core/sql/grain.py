"""What one row of a model stands for, as far as its SQL shows."""

from dataclasses import dataclass, replace

from core.sql.formulas import key_parts
from core.sql.outline import Form, Input, Name, Step, Term
from core.sql.project import Cell, Place, Project


@dataclass(frozen=True)
class Grain:
    columns: tuple[str, ...]  # empty for a single row
    how: str  # GROUP BY, DISTINCT, ROW_NUMBER; or "key", that of a table that it selects from
    place: Place
    unproven: tuple[Place, ...] = ()  # joined since, and not known to match at most one row


class Grains:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._found: dict[Place, list[Grain]] = {}

    def of(self, place: Place) -> list[Grain]:
        """Sets of columns that no two rows share. A whole model's own keys are not among them."""
        if place not in self._found:
            self._found[place] = []  # what a cycle of models finds
            self._found[place] = self._find(place, place.step) if place.step else []
        return self._found[place]

    def with_keys(self, place: Place) -> list[Grain]:
        keys = [*place.model.keys] if place.is_whole else []
        parts = [key_parts(self._project, Cell(place, key[0])) for key in keys if len(key) == 1]
        return [Grain(key, "key", place) for key in keys + parts if key] + self.of(place)

    def _find(self, place: Place, step: Step) -> list[Grain]:
        if step.union or step.has_subtotals:
            return []
        ways = [("ROW_NUMBER", self._numbered(place, term)) for _, term in step.filters]
        ways += [("DISTINCT ON", self._names(place, step.distinct) if step.distinct else None)]
        ways += [("GROUP BY", None if step.group is None else self._names(place, step.group))]
        found = [Grain(columns, how, place) for how, columns in ways if columns is not None]
        if step.group is None and step.inputs:
            found += self._inherited(place, step)
        if step.distinct == [] and not step.stars:
            found.append(Grain(tuple(step.outputs), "DISTINCT", place))
        return sorted(found, key=lambda grain: bool(grain.unproven))[:4]

    def _inherited(self, place: Place, step: Step) -> list[Grain]:
        first, *joined = step.inputs
        if any(source.join in ("right", "full") for source in joined):
            return []
        loose = [self._project.entered(place, s) for s in joined if not self._is_lookup(place, s)]
        if any(self._multiplies(place, source) for source in joined):
            return []
        found = []
        for grain in self.with_keys(self._project.entered(place, first)):
            names = [self._exposed(place, first, column) for column in grain.columns]
            if all(names):
                unproven = (*grain.unproven, *loose)
                found.append(replace(grain, columns=tuple(names), unproven=unproven))
        return found

    def _multiplies(self, place: Place, source: Input) -> bool:
        """Whether the join is plainly meant to make more rows."""
        has_key = any(term.sides for term in source.on)
        return not has_key and not self._is_lookup(place, source)

    def _is_lookup(self, place: Place, source: Input) -> bool:
        """Whether the join's equalities fix a whole key of what is joined."""
        names = (side.copied for term in source.on for side in term.sides)
        fixed = {n.column for n in names if n and self._project.input_of(place, n) is source}
        grains = self.with_keys(self._project.entered(place, source))
        is_fixed = any(fixed.issuperset(g.columns) and not g.unproven for g in grains)
        return is_fixed or source.join in ("semi", "anti")

    def _numbered(self, place: Place, condition: Term) -> tuple[str, ...] | None:
        """The partition, where a condition keeps only the first row of each."""
        if not (number := condition.first_of) or not place.step:
            return None
        if number.form is Form.ROW_NUMBER:
            return self._names(place, number.partition)
        cells = self._project.cells(place, number.copied) if number.copied else []
        chain = self._project.copies(cells[0]) if cells else []
        if not chain or not (term := chain[-1].term) or term.form is not Form.ROW_NUMBER:
            return None
        names = self._names(chain[-1].place, term.partition)
        for cell in [*chain[-2::-1], Cell(place, "")]:
            step = cell.place.step
            if names is None or not step or cell.place == chain[-1].place:
                continue
            if not all(self._is_lookup(cell.place, source) for source in step.inputs[1:]):
                return None
            names = tuple(self._exposed(cell.place, step.inputs[0], name) for name in names)
        return names if names is not None and all(names) else None

    def _names(self, place: Place, terms: list[Term] | tuple[Term, ...]) -> tuple[str, ...] | None:
        """What a step calls these expressions, if it returns them all."""
        names = tuple(dict.fromkeys(self._name(place, term) for term in terms))
        return names if all(names) else None

    def _name(self, place: Place, term: Term) -> str:
        outputs = place.step.outputs if place.step else {}
        if own := [name for name, output in outputs.items() if output is term]:
            return own[0]
        if not (name := term.copied):
            return next((n for n, output in outputs.items() if output.text == term.text), "")
        if self._project.cells(place, name) == [Cell(place, name.column)]:
            return name.column
        source = self._project.input_of(place, name)
        return self._exposed(place, source, name.column) if source else ""

    def _exposed(self, place: Place, source: Input, column: str) -> str:
        """The name under which a step passes on an input's column, if it does."""
        outputs = place.step.outputs if place.step else {}
        for name, term in outputs.items():
            is_it = term.copied in (Name("", column), Name(source.alias, column))
            if is_it and self._project.input_of(place, term.uses[0]) is source:
                return name
        is_starred = column not in outputs and self._project.starred(Cell(place, column)) is source
        return column if is_starred else ""
