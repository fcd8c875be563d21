"""How a column is calculated, and how a model is built."""

from collections.abc import Sequence

from core.catalog.flow import Flow
from core.domain.entities import Direction, Lineage, Part
from core.domain.layout import Code, Line, Preformatted, Strong, joined
from core.domain.phrases import shortened
from core.domain.requests import Intent
from core.domain.urns import Kind
from core.lookups.logic import Logic, fit, key_line, walk_sql
from core.lookups.mentions import mentioned, say_mentions, topic_words
from core.lookups.prose import one_line
from core.lookups.ranking import columns_like
from core.lookups.schema import column, column_name, described, known_column
from core.lookups.sheet import Recipe, Sheet, named
from core.sql.formulas import Formula, formulas, places_on
from core.sql.jinja import incremental_condition, merge_key, variables
from core.sql.project import Cell, Model, Place
from core.sql.rows import Filter, choices, filters, reached

_MOST_SCHEMAS = 12
_WORTH_NAMING = 0.3  # of the words


async def read_upstream(sheet: Sheet) -> Logic:
    """With the columns of those tables that only a schema can tell apart."""
    flow = await walk_sql(sheet, [sheet.asset], [Direction.UPSTREAM])
    tables = [a for a in flow.assets.values() if a.kind is Kind.DATASET]
    bare = [a.urn for a in tables if not a.defining_twin.view_sql and a.urn != sheet.asset.urn]
    if sheet.column and len(bare) > 1:
        await sheet.turn.assets(bare[:_MOST_SCHEMAS], [Part.SCHEMA])
    return Logic(sheet, flow)


async def calculation(sheet: Sheet) -> None:
    await (await read_upstream(sheet)).write(_write_model)
    matches = await columns_like(sheet.turn, sheet.asset, sheet.lookup.topic)
    own = [described(each.column, 200) for each in matches[:3] if each.coverage >= _WORTH_NAMING]
    sheet.listing("Its columns that bear on this", own)
    fit(sheet)


async def column_calculation(sheet: Sheet) -> None:
    await (await read_upstream(sheet)).write(_write_column)


async def column_in_full(sheet: Sheet) -> None:
    """With its expression, where the table's own SQL has one."""
    await column(sheet)
    asset = sheet.asset
    if asset.defining_twin.view_sql and asset.column(sheet.column):
        read = max(asset.twins, key=lambda twin: len(twin.twins))  # it holds the others
        alone = Flow(Lineage({read.urn: read}))
        if text := await Logic(sheet, alone).ask(_own_expression):
            sheet.say("Calculated as ", Code(shortened(text, 240)))
            sheet.offer("How it is calculated", Intent.CALCULATION)


def _own_expression(logic: Logic) -> str:
    """Of each branch, where it is a union."""
    model = logic.model(logic.sheet.asset)
    trail = formulas(logic.project, Cell(model.place, logic.sheet.column.casefold()))
    depth = 0 if trail[0].text else 1
    return " or ".join(dict.fromkeys(f.text for f in trail if f.text and f.depth == depth))


def _write_column(logic: Logic) -> None:
    sheet, project = logic.sheet, logic.project
    model, name = logic.model(sheet.asset), sheet.column.casefold()
    if name not in project.columns(model.place).known and not known_column(sheet):
        return
    if not model.query:
        _without_sql(logic, model, [name])
        _describe(sheet)
        return
    first, *rest = trail = formulas(project, Cell(model.place, name))
    on_the_way = places_on(trail)
    found = [each for each in filters(project, [model.place]) if each.place in on_the_way]
    found += [each for each in filters(project, on_the_way) if not each.is_aside]
    found = _once(sorted(found, key=lambda each: each.place not in on_the_way))
    words = topic_words(logic)
    is_told = bool(words and mentioned(words, f"{first.text} {first.made.column}"))
    is_complete = all(p.step or not p.model.sql for p in reached(project, on_the_way))
    shown = [] if is_told else say_mentions(logic, found, (f.made for f in rest), is_complete)
    if first.text:
        sheet.say(*column_name(sheet), " is calculated", *_where(logic, first), " as:")
        sheet.blocks.append(Preformatted(sheet.excerpt(first.text, 600)))
    else:
        sheet.say(*column_name(sheet), " ", *origin(logic, first), ".")
    lines = [_formula(logic, each) for each in _telling(rest) if each.made not in shown]
    sheet.listing("Where", [*dict.fromkeys(lines)], room=8)
    for lost in [
        each.made for each in trail if each.made.place.model.sql and not each.made.place.step
    ][:1]:
        _quote(sheet, lost.place.model, [lost.column])
    _describe(sheet)
    rows = [logic.filter_line(each) for each in found if each not in shown]
    sheet.listing("Filters on the rows that go into it", rows, room=5)
    if not logic.gaps(reached(project, on_the_way)) and not found:
        sheet.note("No filter limits the rows that go into it.")


def _telling(trail: Sequence[Formula]) -> list[Formula]:
    """Without the deeper columns that merely come from a source under the same name."""
    kept = [each for each in trail if each.text or each.renames or each.depth < 2]
    return sorted(kept, key=lambda each: not each.text)


def _formula(logic: Logic, formula: Formula) -> Line:
    if not formula.text:
        return Code(formula.name), " ", *origin(logic, formula)
    return Code(formula.name), " = ", logic.code(formula.text), *_where(logic, formula)


def _where(logic: Logic, formula: Formula) -> Line:
    place, made = formula.made
    line: Line = () if place.model.id == logic.own else (" in ", logic.name(place.model))
    if made != formula.name:
        line += (", under the name ", Code(made), *("," * (not formula.depth)))
    keys = [term.text for term in place.step.group or ()] if place.step else []
    return (*line, " per ", *key_line(keys)) if 0 < len(keys) <= 4 else line


def origin(logic: Logic, formula: Formula) -> Line:
    """Of a column that no expression makes."""
    place, made = formula.made
    if place.step and place.step.union:
        return f"is a {place.step.union.upper()} of several queries in ", logic.name(place.model)
    if place.step:
        return "comes into ", logic.name(place.model), " from a table that I cannot tell"
    tables = [*dict.fromkeys(cell.place.model for cell in formula.chain)][1:-1]
    is_cast = any(cell.term and cell.term.is_cast for cell in formula.chain)
    line: Line = ("is ", Code(made), " in ", logic.name(place.model))
    if not formula.depth:
        line = (f"is not calculated{', only cast' * is_cast}: it ", *line)
        line += (", by way of ", *joined(map(logic.name, tables[::-1]), " → ")) if tables else ()
    for after, before in zip(formula.chain, formula.chain[1:], strict=False):
        if after.column != before.column and not formula.depth:
            line += ("; renamed to ", Code(after.column), " in ", logic.name(after.place.model))
    return line


def _describe(sheet: Sheet) -> None:
    found = sheet.asset.column(sheet.column)
    if text := one_line(found.description if found else sheet.asset.description, 300):
        sheet.say("Described as: " if found else "The table is described as: ", text)


def _once(found: Sequence[Filter]) -> list[Filter]:
    return [*{(each.place, each.clause, each.terms): each for each in found}.values()]


def _without_sql(logic: Logic, model: Model, words: Sequence[str]) -> None:
    sheet = logic.sheet
    if model.sql:
        sheet.say("The SQL of ", *named(sheet.asset), " ", Strong("could not be parsed"), ".")
        _quote(sheet, model, words)
    elif Part.SQL in logic.flow.assets.get(logic.own, sheet.asset).unread:
        sheet.say("The SQL of ", *named(sheet.asset), " ", Strong("could not be read"), ".")
    else:
        node = sheet.asset.dbt
        why = f": it is a dbt {node.type}" if node and not sheet.asset.is_model else ""
        sheet.say(*named(sheet.asset), " has ", Strong("no SQL"), f" recorded{why}.")
    sheet.offer("Where it comes from", Intent.UPSTREAM)


def _quote(sheet: Sheet, model: Model, words: Sequence[str]) -> None:
    lines = [line.strip() for line in (model.source or model.sql).splitlines() if line.strip()]
    naming = [line for line in lines if any(word in line.casefold() for word in words)]
    sheet.say("Unparsed, the lines that name it:" if naming else "Unparsed, it begins:")
    sheet.blocks.append(Preformatted(sheet.excerpt("\n".join(naming or lines), 600)))


def _write_model(logic: Logic) -> None:
    sheet, project = logic.sheet, logic.project
    model = logic.model(sheet.asset)
    if not model.query:
        _without_sql(logic, model, topic_words(logic))
        _incremental(logic, model)
        _describe(sheet)
        return
    places, found = reached(project, [model.place]), filters(project, [model.place])
    is_complete = all(place.step or not place.model.sql for place in places)
    shown = say_mentions(logic, found, choices(project, model.place), is_complete)
    own = [*project.steps(model)]
    read = (inner.model for place in reversed(own) for inner in project.before(place))
    tables = [logic.name(each) for each in dict.fromkeys(read) if each is not model]
    reads = ("is built from ", *sheet.inline(tables, 8)) if tables else ("reads no table",)
    sheet.say(*named(sheet.asset), " ", *reads, ".")
    _incremental(logic, model)
    if names := variables(model.source):
        sheet.say("It depends on the dbt variables ", *sheet.inline([*map(Code, names)], 5), ".")
    rest = [each for each in found if each not in shown]
    rows = [logic.filter_line(each) for each in rest if not each.is_aside]
    sheet.listing("Filters that decide its rows", [*dict.fromkeys(rows)], room=6)
    if not shown:
        steps = [line for place in reversed(own) for line in _shaping(logic, place)]
        sheet.listing("Joins and grouping", [*dict.fromkeys(steps)], room=6)
        if computed := _computed(logic, model):
            sheet.say("It computes ", *sheet.inline([*map(Code, computed)], 12), ".")
    aside = [logic.filter_line(each) for each in rest if each.is_aside]
    sheet.listing("Filters on what is joined in", [*dict.fromkeys(aside)], room=3)
    if not logic.gaps(places) and all(each.is_aside for each in found):
        sheet.note("No filter removes rows, here or upstream.")
    _describe(sheet)
    sheet.offer("SQL", Intent.SQL)


def _computed(logic: Logic, model: Model) -> list[str]:
    names = logic.project.columns(model.place).known
    made = {name: logic.project.copies(Cell(model.place, name))[-1] for name in names}
    return [name for name, cell in made.items() if cell.term and cell.place.model is model]


def _shaping(logic: Logic, place: Place) -> list[Line]:
    if not (step := place.step):
        return []
    lines: list[Line] = []
    for source in step.inputs:
        if source.join and source.join not in ("inner", "semi", "anti"):
            table = logic.table(place, logic.project.entered(place, source))
            on = " AND ".join(term.text for term in source.on)
            lines.append((f"{source.join} join ", table, *(" on ", logic.code(on, 110)) * bool(on)))
    within = f" (in {step.name})" if step.name else ""
    if step.union:
        lines.append((f"{step.union} of {len(step.inputs)} queries{within}",))
    if step.group:
        names = {term: name for name, term in step.outputs.items()}
        keys = [names.get(term) or term.text for term in step.group]
        lines.append(("grouped by ", *key_line(keys), within))
    if step.distinct is not None:
        lines.append((f"distinct rows{within}",))
    return lines


def _incremental(logic: Logic, model: Model) -> None:
    node, condition = logic.sheet.asset.dbt, incremental_condition(model.source)
    if not (node.materialization == "incremental" if node else condition):
        return
    line: Line = ("It is ", Strong("incremental"))
    if condition:
        line += (": a run adds ", logic.code(condition, 300))
    else:
        line += (", and I found no ", Code("is_incremental()"), " condition in its SQL")
    if key := merge_key(model.source):
        line += (", and replaces rows by ", *key_line(key))
    logic.sheet.say(*line, ".")


RECIPES = (
    Recipe(
        Intent.CALCULATION,
        "How it is calculated",
        calculation,
        (Part.SCHEMA,),
        column_calculation,
        meaning="how it is calculated, or which rows it includes",
        reads_topic=True,
    ),
)
