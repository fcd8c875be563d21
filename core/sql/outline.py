"""A query as steps, each one SELECT or union. Every name is in lower case."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple


class Name(NamedTuple):
    table: str  # an alias; empty where the SQL gives none
    column: str


class Form(Enum):
    COPY = auto()  # one column, perhaps cast
    HASH = auto()
    CONCATENATION = auto()
    ROW_NUMBER = auto()
    CHOICE = auto()  # has a CASE, an IF or a FILTER
    OTHER = auto()


@dataclass(frozen=True, eq=False)
class Term:
    """An expression."""

    write: Callable[[], str]  # writing costs more than parsing, and few terms are shown
    uses: tuple[Name, ...] = ()
    form: Form = Form.OTHER
    is_cast: bool = False
    windowed: tuple[Name, ...] = ()  # those of `uses` that only partition or order a window
    partition: tuple[Term, ...] = ()  # of a row number
    sides: tuple[Term, ...] = ()  # of an equality
    first_of: Term | None = None  # the `x` of `x = 1`
    subqueries: tuple[Step, ...] = ()

    @cached_property
    def text(self) -> str:
        return self.write()

    @property
    def copied(self) -> Name | None:
        return self.uses[0] if self.form is Form.COPY else None


@dataclass(frozen=True, eq=False)
class Input:
    """What follows FROM or JOIN: a table, a step, or rows that an expression makes."""

    alias: str
    table: str = ""  # dotted; dbt's inlined ephemeral model has both this and a step
    step: Step | None = None
    unnested: Term | None = None
    columns: tuple[str, ...] = ()  # that `unnested` makes
    join: str = ""  # such as "left"; empty for the first input
    on: tuple[Term, ...] = ()


@dataclass(eq=False)
class Step:
    name: str = ""  # of a CTE or a subquery
    inputs: list[Input] = field(default_factory=list)
    outputs: dict[str, Term] = field(default_factory=dict)
    stars: list[tuple[str, frozenset[str]]] = field(default_factory=list)  # alias, columns left out
    filters: list[tuple[str, Term]] = field(default_factory=list)  # clause, condition
    group: list[Term] | None = None  # empty where all rows make one
    distinct: list[Term] | None = None  # empty where it is on every column
    has_subtotals: bool = False  # ROLLUP and the like
    union: str = ""  # such as "union all"; then its inputs are the branches

    def inputs_under(self, star: str) -> list[Input]:
        return [each for each in self.inputs if star in ("", each.alias)]
