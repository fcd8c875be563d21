"""What the catalogue can say of an asset or a column, in sentences that a draft is made of."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from core.domain.assets import Asset
from core.domain.entities import Direction, Part
from core.domain.layout import text_of
from core.domain.phrases import listed, shortened
from core.domain.requests import Intent, Lookup
from core.lookups.keys import keys_of
from core.lookups.logic import Logic, walk_sql
from core.lookups.sheet import Sheet
from core.sql.rows import filters
from core.turn import Turn

_MOST_NAMES = 6
_MOST_QUOTED = 3


@dataclass(frozen=True)
class Notes:
    plain: list[str]  # the first says what it is
    from_sql: list[str]
    sql: str = ""


async def asset_notes(turn: Turn, asset: Asset) -> Notes:
    asset = await turn.asset(asset.urn, Part.SCHEMA, Part.SIGNALS, Part.SQL)
    sheet = Sheet(turn, Lookup(intent=Intent.DESCRIPTION, asset=asset.urn))
    flow = await walk_sql(sheet, [asset], [Direction.UPSTREAM], Part.CHECKS)
    domain = next((f" in the {t.domain.name} domain" for t in asset.twins if t.domain), "")
    notes = [f"{asset.sort[:1].upper()}{asset.sort[1:]} {asset.name}{domain}."]
    sources = [flow.assets[urn] for urn in flow.next_to(flow.main(asset.urn), Direction.UPSTREAM)]
    if names := list(dict.fromkeys(source.name for source in sources)):
        notes.append(f"It is built from {listed(names, _MOST_NAMES)}.")
    described = {s.name: sentence(s.description) for s in sources if s.description}
    notes += [f"{name}: {text}" for name, text in list(described.items())[:_MOST_QUOTED]]
    logic = await Logic(sheet, flow).ask(lambda logic: list(_logic_notes(logic, asset)))
    return Notes(notes, logic or [], asset.defining_twin.view_sql)


def _logic_notes(logic: Logic, asset: Asset) -> Iterator[str]:
    for key in keys_of(logic, asset)[:1]:
        yield f"It {'has' if key.is_sure else 'is meant to have'} {text_of(key.grain)}."
    model = logic.model(asset)
    own = (f for f in filters(logic.project, [model.place]) if f.place.model is model)
    said = []
    for each in (f for f in own if not f.is_aside):
        if each.joined:
            other = text_of((logic.table(each.place, each.joined),))
            said.append(f"{each.clause} with {other}")
        else:
            said.append(shortened(each.text, 120))
    if said:
        yield f"Its rows are limited by: {'; '.join(list(dict.fromkeys(said))[:_MOST_NAMES])}."


async def glossary_notes(turn: Turn, asset: Asset, column: str) -> list[str]:
    columns = [c for c in asset.columns if column.casefold() in ("", c.name.casefold())]
    terms = [*asset.merged(lambda twin: twin.terms), *(t for c in columns for t in c.terms)]
    urns = list(dict.fromkeys(term.urn for term in terms))[:_MOST_NAMES]
    defined = (await turn.catalog.get(urns)).values()
    return [f"Term {t.name}: {sentence(t.description)}" for t in defined if t.description]


async def column_notes(turn: Turn, asset: Asset, name: str) -> Notes:
    column = asset.column(name)
    kind = f", of type {column.type}" if column and column.type else ""
    notes = [f"Column {name} of {asset.name}{kind}."]
    sources = [
        edge.upstream
        for edge in asset.column_edges
        if edge.downstream.name.casefold() == name.casefold()
        and edge.upstream.urn not in asset.urns
    ][:3]
    urns = list(dict.fromkeys(source.urn for source in sources))
    entities = await turn.catalog.get(urns, [Part.SCHEMA])
    for source in sources:
        table = Asset.of(entities[source.urn])
        origin = table.column(source.name)
        meaning = f": {sentence(origin.description)}" if origin and origin.description else "."
        notes.append(f"It comes from {table.name}.{source.name}{meaning}")
    return Notes(list(dict.fromkeys(notes)), [], asset.defining_twin.view_sql)


def sentence(text: str) -> str:
    """The text's first sentence, past any Markdown headings."""
    prose = re.sub(r"(?m)^\s*#.*$", "", text).strip() or text.strip("# \n")
    first = shortened(" ".join(re.split(r"(?<=[.!?])\s+(?=[A-Z])|\n\n", prose)[0].split()), 200)
    return first if first.endswith((".", "!", "?", "…")) else f"{first}."
