"""A column followed back, to the expressions that make it and the sources that it enters from."""

from dataclasses import dataclass

from core.sql.outline import Form, Term
from core.sql.project import Cell, Place, Project

MAX_FORMULAS = 200


@dataclass(frozen=True)
class Formula:
    """Where one column's value is made. With no term, it enters there, or the trail is lost."""

    chain: tuple[Cell, ...]  # the column as it is used, back to where it is made
    depth: int

    @property
    def name(self) -> str:
        return self.chain[0].column

    @property
    def made(self) -> Cell:
        return self.chain[-1]

    @property
    def text(self) -> str:
        text = shown(self.made.term) if self.made.term else ""
        return "" if text.casefold() == self.made.column else text  # a copy whose trail is lost

    @property
    def renames(self) -> list[Cell]:
        """Each earlier name, where it last had it."""
        pairs = zip(self.chain, self.chain[1:], strict=False)
        return [before for after, before in pairs if before.column != after.column]


def shown(term: Term) -> str:
    if term.form is Form.HASH:
        return f"a hash of {', '.join(name.column for name in term.uses)}"
    return term.text


def formulas(project: Project, *cells: Cell) -> list[Formula]:
    """Nearest first, and each once."""
    found: dict[Cell, Formula] = {}
    waiting = [(cell, 0) for cell in cells]
    for cell, depth in waiting:
        formula = Formula(tuple(project.copies(cell)), depth)
        if formula.made not in found and len(found) < MAX_FORMULAS:
            found[formula.made] = formula
            waiting += [(used, depth + 1) for used in project.feeding(formula.made)]
    return [*found.values()]


def places_on(trail: list[Formula]) -> list[Place]:
    return [*dict.fromkeys(cell.place for formula in trail for cell in formula.chain)]


def key_parts(project: Project, cell: Cell) -> tuple[str, ...]:
    """The columns that a surrogate key is made of, by the names that they have beside it."""
    made = project.copies(cell)[-1]
    if not made.term or made.term.form not in (Form.HASH, Form.CONCATENATION):
        return ()
    beside = [Cell(cell.place, name) for name in project.columns(cell.place).known]
    origins = {each.column: project.copies(each)[-1] for each in beside}
    parts = []
    for name in made.term.uses:
        made_at = [project.copies(c)[-1] for c in project.cells(made.place, name, made.term)]
        same = [column for column, origin in origins.items() if origin in made_at]
        parts.append(same[0] if same and name.column not in same else name.column)
    return tuple(dict.fromkeys(parts))


def tables_behind(project: Project, start: Cell) -> dict[Cell, int]:
    """The other tables' columns that it is made from, by how many tables back they are."""
    hops = {start: 0}
    waiting = [start]
    for cell in waiting:
        for before in project.feeding(cell):
            if before not in hops:
                hops[before] = hops[cell] + (before.place.model is not cell.place.model)
                waiting.append(before)
    found = (cell for cell in waiting if cell.place.is_whole and hops[cell])
    return {cell: hops[cell] for cell in sorted(found, key=hops.__getitem__)}
