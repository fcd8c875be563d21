"""What differs between two versions of a query: in meaning, and in a few lines."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import TYPE_CHECKING

from core.domain.phrases import shortened
from core.sql.parsing import MAX_SQL_CHARS, conjuncts, parse

if TYPE_CHECKING:
    from sqlglot import exp

DIFF_LINES = 4
_MOST_LINES = 2000  # comparing lines takes quadratic time
_COMMENT = re.compile(r"""('[^']*'|"[^"]*")|--.*|(?s:/\*.*?(?:\*/|\Z)|\{#.*?(?:#\}|\Z))""")


@dataclass(frozen=True)
class Difference:
    """Both are empty for a refactoring, and for a new column."""

    rows: tuple[str, ...] = ()  # what now chooses other rows, such as "a filter"
    columns: tuple[str, ...] = ()  # those that are computed differently


def without_comments(sql: str) -> str:
    return " ".join(" ".join(_code_lines(sql)).split())


def _code_lines(sql: str) -> list[str]:
    code = _COMMENT.sub(lambda found: found[1] or " ", sql[: 10 * MAX_SQL_CHARS])
    return [" ".join(line.split()) for line in code.splitlines() if line.strip()]


def short_diff(before: str, after: str) -> str:
    old, new = _code_lines(before)[:_MOST_LINES], _code_lines(after)[:_MOST_LINES]
    # The comma that a new last column puts on its neighbour is no change.
    was, now = ([line.strip(",") for line in each] for each in (old, new))
    matcher = SequenceMatcher(None, was, now)
    lines: list[str] = []
    for verb, start, end, new_start, new_end in matcher.get_opcodes():
        if verb != "equal":
            lines += [f"- {line}" for line in old[start:end]]
            lines += [f"+ {line}" for line in new[new_start:new_end]]
    if len(lines) > DIFF_LINES:
        lines[DIFF_LINES - 1 :] = [f"… and {len(lines) - DIFF_LINES + 1} more lines"]
    return "\n".join(shortened(line, 160) for line in lines)


def compare(before: str, after: str, platform: str) -> Difference:
    old, new = parse(before, platform), parse(after, platform)
    if old and new:
        with suppress(RecursionError):  # a chain of casts parses in a loop, but is not written so
            return _difference(old, new)
    return Difference(("in a way that I could not parse",))


def _difference(old: exp.Query, new: exp.Query) -> Difference:
    was, now = Counter(_row_logic(old)), Counter(_row_logic(new))
    rows = dict.fromkeys(kind for kind, _ in (was - now) + (now - was))
    old_outputs, new_outputs = _outputs(old), _outputs(new)
    columns = [name for name, how in old_outputs.items() if new_outputs.get(name, how) != how]
    return Difference(tuple(rows), tuple(columns))


def _row_logic(query: exp.Query) -> Iterator[tuple[str, str]]:
    from sqlglot import exp

    ctes = {cte.alias for cte in query.find_all(exp.CTE)}
    tables = {table.name for table in query.find_all(exp.Table)} - ctes
    yield from (("a source table", name.casefold()) for name in tables)
    for node in query.walk():
        if isinstance(node, exp.Join):
            kind = f"{node.side} {node.kind}".replace("INNER", "").replace("OUTER", "")
            yield "a join", kind.strip()
            yield from (("a join", text) for text in _conditions(node.args.get("on")))
            for key in node.args.get("using") or ():
                yield "a join", f"{key.name} = {key.name}".casefold()
        elif isinstance(node, exp.Where | exp.Having | exp.Qualify):
            if not isinstance(node.parent, exp.Filter):
                yield from (("a filter", text) for text in _conditions(node.this))
        elif isinstance(node, exp.Select):
            yield from (("the grouping", text) for text in _grouping(node))
        elif isinstance(node, exp.SetOperation):
            yield "a union", f"{node.key} {bool(node.args.get('distinct'))}"
        elif isinstance(node, exp.Limit):
            yield "a limit", node.sql()


def _conditions(condition: exp.Expr | None) -> Iterator[str]:
    from sqlglot import exp

    for part in conjuncts(condition):
        sides = (part.left, part.right) if isinstance(part, exp.EQ) else (part,)
        yield " = ".join(sorted(map(_plain, sides)))


def _grouping(select: exp.Select) -> Iterator[str]:
    """What makes two rows one, whether it is given by position, by alias or in full."""
    from sqlglot import exp

    if distinct := select.args.get("distinct"):
        yield _plain(distinct)
    if not (group := select.args.get("group")):
        return
    outputs = {}
    for position, column in enumerate(select.expressions, 1):
        outputs[str(position)] = outputs[column.alias.casefold()] = _plain(column.unalias())
    keys = group.expressions or [c.unalias() for c in select.expressions if not c.find(exp.AggFunc)]
    yield from (outputs.get(text, text) for text in map(_plain, keys))


def _outputs(query: exp.Query) -> dict[str, set[str]]:
    """How each name is computed, in any CTE. A column that is only passed on adds nothing."""
    from sqlglot import exp

    outputs: dict[str, set[str]] = {}
    for select in query.find_all(exp.Select):
        for column in select.expressions:
            name, how = column.alias_or_name.casefold(), _plain(column.unalias())
            outputs.setdefault(name, set()).update({how} - {name})
    return {name: how for name, how in outputs.items() if name not in ("", "*")}


def _plain(node: exp.Expr) -> str:
    """Without what a refactoring changes: qualifiers, quotes, comments and outer brackets."""
    from sqlglot import exp

    def bare(part: exp.Expr) -> exp.Expr:
        return exp.column(part.name.casefold()) if isinstance(part, exp.Column) else part

    return node.unnest().transform(bare).sql(comments=False)
