"""An asset as a model sees it, at three resolutions, and the planner that fits them to a budget."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

from core.domain.phrases import ago, counted, shortened
from core.domain.urns import Urn, id_of
from core.health.examination import examine
from core.health.signs import Patient
from core.llm.protocol import count_tokens

TOKEN_BUDGET = 3000
MAX_LEAVES = 4
_LEAF_COLUMNS = 30  # with the limits below, four ordinary leaves fit the budget
_LISTED = 6
_LINE_CHARS = 400


class Resolution(IntEnum):
    FOREST = 0  # a line
    TREE = 1  # a summary
    LEAF = 2  # columns and evidence


@dataclass(frozen=True, slots=True)
class Chunk:
    urn: Urn
    name: str
    views: tuple[str, str, str]  # by resolution


def chunk_of(patient: Patient) -> Chunk:
    asset, now, examined = patient.asset, patient.now, examine(patient)
    signs, faults = examined.signs, examined.faults
    state = faults[0].summary if faults else "no fault seen"
    if asset.unread:
        state = "could not be read in full"
    forest = [f"{asset.name} ({asset.sort}): {state}"]
    written = asset.last_written(now)
    tree = [
        _field("owners", (owner.name for owner in asset.owners)),
        f"last written: {ago(written, now)}" if written else "",
        _field("about", [shortened(asset.description, 200)]),
    ]
    leaf = [
        f"{'fault' if s.is_fault else 'context'}: {s.summary}"
        + (f" ({ago(s.at, now)})" if s.at else "")
        for s in signs[:_LISTED]
    ]
    if len(signs) > _LISTED:
        leaf.append(f"[{len(signs) - _LISTED} more signs not shown]")
    leaf.append(_field("fed by", dict.fromkeys(map(id_of, asset.upstreams))))
    leaf = [shortened(line, _LINE_CHARS) for line in leaf]
    columns = (shortened(f"{column.name} {column.type.lower()}", 60) for column in asset.columns)
    leaf.append(_field("columns", columns, _LEAF_COLUMNS))
    forest, tree = ([shortened(line, _LINE_CHARS) for line in view] for view in (forest, tree))
    views = _lines(forest), _lines(forest + tree), _lines(forest + tree + leaf)
    return Chunk(asset.urn, asset.name, views)


def _field(label: str, values: Iterable[str], room: int = _LISTED) -> str:
    found = list(filter(None, values))
    more = f" [{len(found) - room} more not shown]" if len(found) > room else ""
    return f"{label}: {', '.join(found[:room])}{more}" if found else ""


def _lines(lines: Iterable[str]) -> str:
    """Catalogue text is kept to its own line, so that it cannot pose as another field."""
    return "\n  ".join(" ".join(line.split()) for line in lines if line)


def plan(wanted: Sequence[tuple[Chunk, Resolution]], budget: int = TOKEN_BUDGET) -> str:
    """Renders the chunks within the budget, in order: one line each, then detail while it fits."""
    room = budget - 40  # for the closing lines that say what was cut
    seats: list[Resolution] = []
    for chunk, _ in wanted:
        if (cost := _tokens(chunk, Resolution.FOREST)) > room:
            break
        room -= cost
        seats.append(Resolution.FOREST)
    for n, (chunk, asked) in enumerate(wanted[: len(seats)]):
        best = asked if seats.count(Resolution.LEAF) < MAX_LEAVES else min(asked, Resolution.TREE)
        room += _tokens(chunk, Resolution.FOREST)
        seats[n] = max(r for r in Resolution if r <= best and _tokens(chunk, r) <= room)
        room -= _tokens(chunk, seats[n])
    seated = list(zip(wanted, seats, strict=False))
    lines = [f"- {chunk.views[seat]}" for (chunk, _), seat in seated]
    if reduced := sum(seat < asked for (_, asked), seat in seated):
        lines.append(f"[{counted(reduced, 'asset')} shown in less detail, to fit]")
    if left_out := len(wanted) - len(seats):
        lines.append(f"[{counted(left_out, 'more asset')} not shown, to fit]")
    return "\n".join(lines)


def _tokens(chunk: Chunk, resolution: Resolution) -> int:
    return count_tokens(f"- {chunk.views[resolution]}\n")
