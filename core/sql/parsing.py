"""SQL as a tree, within limits. sqlglot is imported on first use, since it takes a while."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlglot import exp

MAX_SQL_CHARS = 100_000
MAX_NESTING = 40  # brackets within brackets; the parser recurses some twenty frames for each
_DIALECTS = {"mssql": "tsql", "mariadb": "mysql", "glue": "athena", "dbt": ""}

logging.getLogger("sqlglot").setLevel(logging.ERROR)  # its warnings quote the SQL


@lru_cache(maxsize=256)
def parse(sql: str, platform: str) -> exp.Query | None:
    """None where it is not a query that can be read. The tree is shared, so change only a copy."""
    from sqlglot import exp, parse_one
    from sqlglot.errors import SqlglotError

    if len(sql) > MAX_SQL_CHARS or _nesting(sql) > MAX_NESTING:
        return None
    try:
        tree = parse_one(sql, dialect=dialect_of(platform))
    except (SqlglotError, RecursionError):
        return None
    query = tree.expression if isinstance(tree, exp.Create) else tree
    return query if isinstance(query, exp.Query) else None


def dialect_of(platform: str) -> str:
    from sqlglot import Dialects

    dialect = _DIALECTS.get(platform, platform)
    return dialect if dialect in set(Dialects) else ""


def conjuncts(condition: exp.Expr | None) -> Iterator[exp.Expr]:
    """What AND joins, in order, without the `true` and `1 = 1` that only pad it."""
    from sqlglot import exp

    parts = [condition] if condition else []
    while parts:
        part = parts.pop().unnest()
        if isinstance(part, exp.And):
            parts += [part.right, part.left]
        elif part not in (exp.true(), exp.convert(1).eq(1)):
            yield part


def _nesting(sql: str) -> int:
    depth = deepest = 0
    for letter in sql:
        if letter == "(":
            deepest = max(deepest, depth := depth + 1)
        elif letter == ")":
            depth -= 1
    return deepest


def steering_columns(sql: str, platform: str) -> frozenset[str] | None:
    """The names that its filters and joins use, which column lineage leaves out."""
    from sqlglot import exp

    if not (tree := parse(sql, platform)):
        return None
    names: set[str] = set()
    for clause in tree.find_all(exp.Where, exp.Having, exp.Qualify, exp.Join):
        parts: list[exp.Expr | None] = [clause]
        if isinstance(clause, exp.Join):
            parts = [clause.args.get("on"), *clause.args.get("using", ())]
        for part in filter(None, parts):
            names.update(name.name.casefold() for name in part.find_all(exp.Identifier))
    return frozenset(names)
