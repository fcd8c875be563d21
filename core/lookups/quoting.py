"""Where an answer leaves words of the question over, what the asset records that is nearest."""

import re
from collections.abc import Iterable

from core.domain.entities import Part
from core.domain.layout import Code, Line, shown_text
from core.domain.phrases import quoted, shortened
from core.domain.urns import Kind
from core.lookups.prose import read
from core.lookups.ranking import columns_like
from core.lookups.schema import described
from core.lookups.sheet import Sheet
from core.matching.terms import stems

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_LEAST_COVERAGE = 0.3
_EACH = 3


async def quote_nearest(sheet: Sheet) -> None:
    shown = shown_text(tuple(sheet.blocks))
    topic = " ".join(word for word in sheet.lookup.topic.split() if not stems(word) <= stems(shown))
    if not topic or sheet.asset.kind is not Kind.DATASET:
        return
    asset = await sheet.turn.asset(sheet.asset.urn, Part.SCHEMA, Part.SQL, Part.CHECKS)
    matches = await columns_like(sheet.turn, asset, sheet.lookup.topic)
    columns = [each.column for each in matches[:_EACH] if each.coverage >= _LEAST_COVERAGE]
    sentences = _SENTENCE_END.split(await read(asset.description))
    sql = asset.defining_twin.view_sql.splitlines()
    lines: list[Line] = [described(column, 240) for column in columns]
    lines += [(f"Its description: {line}",) for line in _nearest(sentences, topic)]
    lines += [(f"A test: {line}",) for line in _nearest((c.name for c in asset.checks), topic)]
    lines += [("Its SQL: ", Code(line)) for line in _nearest(sql, topic)]
    if lines:
        sheet.is_guess = True
        sheet.say(f"I am not sure that this answers {quoted(topic)}. The nearest that it records:")
        sheet.listing("", lines, room=7)


def _nearest(lines: Iterable[str], topic: str) -> list[str]:
    wanted = stems(topic)
    shared = {" ".join(line.split()): len(wanted & stems(line)) for line in lines}
    most = max(shared.values(), default=0)
    return [shortened(line, 200) for line, count in shared.items() if 0 < count == most][:_EACH]
