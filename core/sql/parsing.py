"""SQL as a tree, within limits. sqlglot is imported on first use, since it takes a while."""

from __future__ import annotations

import logging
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
    from sqlglot import Dialects, exp, parse_one
    from sqlglot.errors import SqlglotError

    if len(sql) > MAX_SQL_CHARS or _nesting(sql) > MAX_NESTING:
        return None
    dialect = _DIALECTS.get(platform, platform)
    try:
        tree = parse_one(sql, dialect=dialect if dialect in set(Dialects) else "")
    except (SqlglotError, RecursionError):
        return None
    query = tree.expression if isinstance(tree, exp.Create) else tree
    return query if isinstance(query, exp.Query) else None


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
