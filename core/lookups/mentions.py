"""The filters and CASEs that mention what a question is about: "does it count cancelled ones?"."""

from collections.abc import Iterable, Sequence

from rapidfuzz.distance import Prefix

from core.domain.layout import Code, Line, Strong
from core.domain.phrases import listed, quoted, words_of
from core.lookups.logic import Logic
from core.sql.formulas import formulas
from core.sql.project import Cell
from core.sql.rows import Filter

# How the question is put, not what it is about.
_ASKING = words_of(
    "include exclude count filter contain consider keep drop remove ignore leave left only out"
    " calculate compute derive define definition logic formula build built work rows records ones"
    " table model column field data value come get mean account take taken apply still already"
    " before after differ difference match number same"
)


def is_alike(one: str, other: str) -> bool:
    """Whether two words are forms of one, such as "cancelled" and "cancellation"."""
    shared = Prefix.similarity(one, other)
    endings = {one[shared:], other[shared:]}
    inflections = {"", "s", "es", "e", "d", "ed", "ing", "led", "ling", "y", "ies", "ied"}
    return one == other or shared >= 6 or (shared >= 3 and endings <= inflections)


def mentioned(words: Iterable[str], text: str) -> list[str]:
    found = set(words_of(text))
    return [word for word in words if any(is_alike(word, each) for each in found)]


def topic_words(logic: Logic) -> list[str]:
    sheet = logic.sheet
    words = sorted({word for word in words_of(sheet.lookup.topic) if len(word) > 2})
    spent = mentioned(words, " ".join([*_ASKING, sheet.asset.name, sheet.column]))
    words = [word for word in words if word not in spent]
    # In "deleted orders", the word that names a table says only what the rows are.
    tables = " ".join(
        words_of(asset.name)[-1] for asset in logic.assets.values() if words_of(asset.name)
    )
    return [word for word in words if word not in mentioned(words, tables)] or words


def mentioning(
    logic: Logic, words: Sequence[str], filters: Sequence[Filter], cells: Iterable[Cell]
) -> list[tuple[Filter | Cell, Line]]:
    """Those with the most of the words; a filter also by how the flag that it tests is made."""
    project = logic.project
    scored: list[tuple[float, Filter | Cell, Line]] = []
    for each in filters:
        line = logic.filter_line(each)
        if each.is_aside:
            line += (", which limits only what is joined in",)
        if count := len(mentioned(words, each.text)):
            scored.append((count, each, line))
        elif not each.joined:
            used = (cell for term in each.terms for cell in project.used_by(each.place, term))
            for flag in formulas(project, *used)[:6]:
                if count := len(mentioned(words, flag.text)):
                    made = ("; ", Code(flag.name), " is ", logic.code(flag.text))
                    scored.append((count, each, (*line, *made)))
                    break
    for cell in cells:
        if cell.term and (count := len(mentioned(words, cell.term.text))):
            line = (Code(cell.column), " = ", logic.code(cell.term.text, 240))
            scored.append((count, cell, (*line, " in ", logic.name(cell.place.model))))
    best = max((count for count, _, _ in scored), default=0)
    return [(found, line) for count, found, line in scored if count == best]


def say_mentions(
    logic: Logic, filters: Sequence[Filter], cells: Iterable[Cell], is_complete: bool
) -> list[Filter | Cell]:
    """Returns what it showed."""
    sheet = logic.sheet
    if not (words := topic_words(logic)):
        return []
    found = mentioning(logic, words, filters, cells)
    if not any(isinstance(each, Filter) for each, _ in found):
        about = listed([quoted(word) for word in words], 4).replace(" and ", " or ")
        what = "No filter" if found or not sheet.column else "No filter or expression"
        where = "on the way to " if is_complete else "that I could read on the way to "
        subject = Code(sheet.column) if sheet.column else logic.name(logic.model(sheet.asset))
        sheet.is_guess |= not (found or sheet.asks("filtering"))
        end = ", but this does:" if found else "."
        sheet.say(Strong(what), f" {where}", subject, f" mentions {about}{end}")
    else:
        sheet.say(Strong("A filter applies: "), *found[0][1], ".")
    shown = found[1:] if found and isinstance(found[0][0], Filter) else found
    sheet.listing("", [*dict.fromkeys(line for _, line in shown)], room=3)
    return [each for each, _ in found]
