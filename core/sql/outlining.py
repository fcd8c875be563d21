"""From sqlglot's tree to an outline. Import it on use, since it imports sqlglot."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial

from sqlglot import exp

from core.sql.jinja import restored
from core.sql.outline import Form, Input, Name, Step, Term
from core.sql.parsing import conjuncts, dialect_of, parse

_INLINED = "__dbt__cte__"
_HASHES = ("md5", "sha", "hash", "fingerprint")
_WRAPPERS = (exp.Cast, exp.Paren, exp.Alias)
_ENCODINGS = (exp.Hex, exp.LowerHex, exp.Lower, exp.Upper, exp.ToBase64, exp.Abs)
# What a surrogate key does to its columns. With anything else it is shown in full.
_KEY_SYNTAX = (exp.Cast, exp.Coalesce, exp.Concat, exp.ConcatWs)


@lru_cache(maxsize=256)
def outline(sql: str, platform: str) -> Step | None:
    """None where the SQL cannot be parsed."""
    tree = parse(sql, platform)
    try:
        return _Reader(dialect_of(platform), {}).step(tree) if tree else None
    except RecursionError:
        return None


@dataclass(frozen=True)
class _Reader:
    dialect: str
    ctes: dict[str, Step]

    def step(self, query: exp.Expr, name: str = "") -> Step:
        reader = replace(self, ctes=dict(self.ctes))
        for cte in query.ctes if isinstance(query, exp.Query) else ():
            step = reader.step(cte.this, cte.alias.casefold())
            if (names := cte.alias_column_names) and len(names) == len(step.outputs):
                step.outputs = dict(
                    zip(map(str.casefold, names), step.outputs.values(), strict=True)
                )
            reader.ctes[step.name] = step
        if isinstance(query, exp.Subquery):
            return reader.step(query.this, name)
        if isinstance(query, exp.SetOperation):
            return reader._union(query, name)
        return reader._select(query, name) if isinstance(query, exp.Select) else Step(name)

    def _union(self, query: exp.SetOperation, name: str) -> Step:
        branches, first = [query.expression], query.this
        while type(first) is type(query) and not first.ctes:
            branches.insert(0, first.expression)
            first = first.this
        inputs = [Input("", step=self.step(branch, name)) for branch in (first, *branches)]
        return Step(name, inputs, union=query.key + " all" * (not query.args.get("distinct")))

    def _select(self, select: exp.Select, name: str) -> Step:
        step, args = Step(name), select.args
        sources = [args["from_"]] if args.get("from_") else []
        for source in (*sources, *(args.get("joins") or ())):
            step.inputs.append(self._input(source.this, source))
        step.inputs += [self._input(view, view) for view in args.get("laterals") or ()]
        for position, output in enumerate(select.expressions):
            if output.is_star and not isinstance(output, exp.Query):
                self._star(step, output)
            else:
                is_named = isinstance(output.unnest(), exp.Alias | exp.Column | exp.Cast | exp.Dot)
                called = output.output_name.casefold() if is_named else ""
                step.outputs[called or f"column {position + 1}"] = self.term(output.unalias())
        for clause in ("where", "having", "qualify"):
            conditions = conjuncts(args[clause].this) if args.get(clause) else ()
            step.filters += [(clause, self.term(each)) for each in conditions]
        if limit := args.get("limit"):
            step.filters.append(("", self.term(limit)))
        if distinct := args.get("distinct"):
            on = distinct.args.get("on")
            step.distinct = [self._key(k, select, step) for k in on.expressions] if on else []
        self._group(step, select)
        return step

    def _star(self, step: Step, output: exp.Expr) -> None:
        star = output.find(exp.Star) or output
        left_out = {column.name.casefold() for column in star.args.get("except_") or ()}
        for changed in (*(star.args.get("replace") or ()), *(star.args.get("rename") or ())):
            step.outputs[changed.alias.casefold()] = self.term(changed.unalias())
        left_out |= {renamed.this.name.casefold() for renamed in star.args.get("rename") or ()}
        step.stars.append((output.text("table").casefold(), frozenset(left_out)))

    def _group(self, step: Step, select: exp.Select) -> None:
        values = [each for each in select.expressions if not _is_aggregate(each)]
        if not (group := select.args.get("group")):
            step.group = [] if len(values) < len(select.expressions) else None
            return
        step.has_subtotals = bool(group.find(exp.Rollup, exp.Cube, exp.GroupingSets))
        keys = [*group.find_all(exp.Column)] if step.has_subtotals else group.expressions
        keys = keys or [each.unalias() for each in values if not each.find(exp.Window)]
        step.group = [self._key(key, select, step) for key in keys]

    def _key(self, key: exp.Expr, select: exp.Select, step: Step) -> Term:
        """The output that it stands for, whether by position, in full or by alias."""
        for position, output in enumerate(select.expressions, 1):
            is_alias = isinstance(key, exp.Column) and not key.table and key.name == output.alias
            if is_alias or key == output.unalias() or (key.is_int and key.name == str(position)):
                name = output.output_name.casefold()
                return step.outputs.get(name) or self.term(output.unalias())
        return self.term(key)

    def _input(self, source: exp.Expr, clause: exp.Expr) -> Input:
        alias = source.alias_or_name.casefold()
        if isinstance(source, exp.Table) and isinstance(source.this, exp.Identifier):
            table = ".".join(part.name for part in source.parts).casefold()
            if step := self.ctes.get(table):
                inlined = table.removeprefix(_INLINED) if table.startswith(_INLINED) else ""
                found = Input(alias, inlined, step)
            else:
                found = Input(alias, table)
        elif isinstance(source, exp.Subquery):
            found = Input(alias, step=self.step(source.this, alias))
        else:
            columns = tuple(name.casefold() for name in source.alias_column_names)
            alias = alias or next(iter(columns), "")
            found = Input(alias, unnested=self.term(source), columns=columns or (alias,))
        if isinstance(clause, exp.From):
            return found
        on = [self.term(each, True) for each in conjuncts(clause.args.get("on"))]
        on += [_using(alias, key.name.casefold()) for key in clause.args.get("using") or ()]
        kind = clause.text("kind").casefold().replace("outer", "")
        side = clause.text("side").casefold()
        join = kind if kind in ("semi", "anti") else side or kind or ("inner" if on else "cross")
        return replace(found, join=join, on=tuple(on))

    def term(self, node: exp.Expr, is_qualified: bool = False) -> Term:
        core = _unwrapped(node)
        own = [*node.dfs(prune=lambda part: isinstance(part, exp.Query))]
        queries = [part for part in own if isinstance(part, exp.Query)]
        columns = [part for part in own if isinstance(part, exp.Column) and not part.is_star]
        for query in queries:  # what a correlated subquery takes from this step
            inner = {each.alias_or_name for each in query.find_all(exp.Table, exp.Subquery)}
            columns += [c for c in query.find_all(exp.Column) if c.table not in {"", *inner}]
        values = {_name(column) for column in columns if not _only_arranges(column)}
        uses = tuple(dict.fromkeys(map(_name, columns)))
        form = _form(core, own) if uses or isinstance(core, exp.Window) else Form.OTHER
        is_equality = isinstance(core, exp.EQ | exp.NullSafeEQ)
        sides = [core.this, core.expression] if is_equality or isinstance(core, exp.LTE) else []
        numbered = [a for a, b in zip(sides, sides[::-1], strict=True) if b == exp.convert(1)]
        return Term(
            partial(_written, node, self.dialect, is_qualified),
            uses,
            form,
            is_cast=isinstance(node, exp.Cast),
            windowed=tuple(name for name in uses if name not in values),
            partition=tuple(map(self.term, core.args.get("partition_by") or ())),
            sides=tuple(map(self.term, sides)) if is_equality else (),
            first_of=self.term(numbered[0]) if numbered else None,
            subqueries=tuple(map(self.step, queries)),
        )


def _using(alias: str, column: str) -> Term:
    sides = tuple(Term(lambda: column, (Name(t, column),), Form.COPY) for t in ("", alias))
    return Term(lambda: f"USING ({column})", (*sides[0].uses, *sides[1].uses), sides=sides)


def _name(column: exp.Column) -> Name:
    return Name(column.table.casefold(), column.name.casefold())


def _unwrapped(node: exp.Expr, wrappers: tuple[type[exp.Expr], ...] = _WRAPPERS) -> exp.Expr:
    while isinstance(node, wrappers):
        node = node.this
    return node


def _form(core: exp.Expr, parts: list[exp.Expr]) -> Form:
    if isinstance(core, exp.Column):
        # A cast to a date drops the time, so it is a calculation.
        is_cut = any(isinstance(p, exp.Cast) and p.to.is_type("date") for p in parts)
        return Form.OTHER if is_cut else Form.COPY
    if isinstance(core, exp.Window) and isinstance(core.this, exp.RowNumber):
        return Form.ROW_NUMBER
    if any(isinstance(part, exp.Case | exp.If | exp.Filter | exp.CountIf) for part in parts):
        return Form.CHOICE
    inner = _unwrapped(core, _WRAPPERS + _ENCODINGS)
    called = inner.name if isinstance(inner, exp.Anonymous) else inner.key
    is_hash = any(word in called.casefold() for word in _HASHES) and "jinja" not in called
    calls = (part for part in inner.walk() if isinstance(part, exp.Func) and part is not inner)
    if not all(isinstance(call, _KEY_SYNTAX) for call in calls):
        return Form.OTHER
    if isinstance(inner, exp.DPipe | exp.Concat):
        return Form.CONCATENATION
    return Form.HASH if is_hash else Form.OTHER


def _only_arranges(column: exp.Column) -> bool:
    window = column.find_ancestor(exp.Window, exp.Select)
    return isinstance(window, exp.Window) and all(c is not column for c in window.this.walk())


def _is_aggregate(output: exp.Expr) -> bool:
    def is_windowed(call: exp.Expr) -> bool:
        above = call.parent
        while isinstance(above, exp.Filter | exp.IgnoreNulls | exp.RespectNulls | exp.WithinGroup):
            above = above.parent
        return isinstance(above, exp.Window)

    parts = output.dfs(prune=lambda part: isinstance(part, exp.Query))
    return any(isinstance(part, exp.AggFunc) and not is_windowed(part) for part in parts)


def _written(node: exp.Expr, dialect: str, is_qualified: bool) -> str:
    """On one line, without the aliases that tell nothing apart."""
    node = exp.Paren(this=node.copy())
    columns = [*node.find_all(exp.Column)]
    names = {_name(column) for column in columns}
    if not (is_qualified or node.find(exp.Query)) and len(names) == len({n.column for n in names}):
        for column in columns:
            column.set("table", column.args.get("table") if column.db else None)
    for negation in [*node.find_all(exp.Not)]:  # sqlglot would write `NOT x IS NULL`
        if isinstance(test := negation.this, exp.Is):
            negation.replace(exp.Is(this=test.this, expression=exp.Not(this=test.expression)))
    return restored(" ".join(node.this.sql(dialect, copy=False, comments=False).split()))
