"""Fills an appeal from the whole message, with whatever the catalogue knows in it.

It gives up where a part has two candidates, or where a name is left over.
"""

import calendar
import re
from collections.abc import Sequence
from dataclasses import replace

from core.domain.conversation import Answer
from core.domain.entities import Part
from core.domain.requests import ProposeLabels
from core.domain.urns import Kind
from core.routing.changes.appeals import Appeal
from core.routing.changes.labelling import choice
from core.routing.changes.moods import Clause, Mood
from core.routing.changes.values import Value, candidates, matched, sorts_of, spans_in
from core.routing.changes.wish import Act, Wish
from core.routing.changes.words import (
    ACTS,
    LABELS,
    NO_WORD,
    PRIORITIES,
    Word,
    Words,
    at_index,
    holds,
    past,
    read_words,
    spelled,
    trimmed,
)
from core.routing.language import ENVIRONMENTS, PLATFORMS, language
from core.routing.mentions import Mention, search_names
from core.routing.names import Weight, key_of, names_in
from core.routing.namesakes import narrowed
from core.routing.slots import Slot, place
from core.routing.tokens import tokenize
from core.turn import Turn
from core.writeback.labels import NOUNS, SORTS, held_by

_QUOTES = "`\"'“”‘’"
_PLEA = Clause(Mood.PLEA, NO_WORD, (), is_passive=True)
_UNDOING = re.compile(r"(?i)(?:un(?!der|til|less)|dis|de-)[a-z]{3}")  # "unlist", "disown"


async def gathered(turn: Turn, appeal: Appeal) -> Wish | Answer | None:
    is_label = appeal.kind in ("", *LABELS)
    value = await _value(turn, appeal) if is_label else None
    if is_label and not value:
        return None
    clauses = appeal.clauses
    words = [w for each in clauses for w in (*each, NO_WORD) if not (value and w in value.words)]
    found = await _asset(turn, words)
    if not found and appeal.kind == "incident" and not any(w.is_identifier for w in words):
        found = await _asset(turn, appeal.dictated)  # "incident please: orders is empty"
    if not found:
        return None
    slot, typed = found
    kind = appeal.kind or (SORTS[value.entities[0].kind] if value else "")
    asking = (*appeal.asking, *(value.among if value else ()))
    columns = _columns(words, slot.mention, asking)
    spent = {*typed, *map(key_of, columns)}
    openers = [each[0] for each in clauses]
    if any(_is_stray(w, spent, is_label and w in asking and w not in openers) for w in words):
        return None
    if kind not in ("description", "tag", "term"):
        columns = []
    elif len(columns) > 1 or (holds(words, "a_column") and not (columns or slot.mention.column)):
        return None
    column = columns[0] if columns else ""
    target = _spelled_out(slot, column)
    if not value:
        priority = next((each for each in PRIORITIES if holds(asking, each)), "")
        act: Act = "swap" if kind == "description" else "add"
        told = [each for each in clauses if not holds(each, kind, "ask")]
        # An incident may take the one that says most as its title.
        before = max(
            told,
            key=lambda each: len(trimmed(tuple(w for w in each if key_of(w.text) not in spent))),
            default=(),
        )
        if kind == "incident":
            before = _topic_in(appeal.asking, spent) or before
        return Wish(act, kind, target, _PLEA, before, (), appeal.text, priority=priority)
    asset, column = narrowed(slot, (), None)[0], column or slot.mention.column
    held = {entity.urn for entity in held_by(asset, column)}
    entity = next((each for each in value.entities if each.urn in held), None)
    if change := _act(appeal, value, is_held=bool(entity)):
        roles = tuple(word for word in words if word.has("business_owner", "data_steward"))
        return Wish(change, kind, (*target, *roles), _PLEA, after=value.words)
    if not (entity and appeal.kind):
        return None
    request = ProposeLabels(asset=turn.keep(asset), column=column)
    opening = (f"{asset.name} has that {NOUNS[kind]} already. Shall I remove it?",)
    return choice(opening, request, "remove", [entity])


def _topic_in(words: Words, spent: set[str]) -> Words:
    """As "doubled rows" is in "an incident on orders for doubled rows"."""
    end = max((at + 1 for at, w in enumerate(words) if key_of(w.text) in spent), default=len(words))
    end = past(words, "thing", start=end)
    return words[end + 1 :] if at_index(words, end).has("topic") and words[end + 2 :] else ()


def _spelled_out(slot: Slot, column: str) -> Words:
    name = slot.mention.name.text
    noun = slot.kind.name.lower() if slot.kind and not column else ""
    name = f"{name}.{column}" if column and " " not in name + column else name
    lead = f"`{column}` column in" if column and not name.endswith(column) else ""
    noun = noun if noun in language().kinds and noun not in name.casefold() else ""
    return read_words(" ".join([lead, slot.platform, slot.env.lower(), name, noun]))


async def _value(turn: Turn, appeal: Appeal) -> Value | None:
    """The one beside the kind's noun; or else the one that the message is about."""
    spans = [span for each in appeal.clauses for span in spans_in(each) if _may_be(appeal, span)]
    known = await candidates(turn, spans, sorts_of(appeal.kind, NO_WORD, ()))
    values = [value for value in matched(turn, spans, known) if value.is_exact]
    if not appeal.kind:  # people are named for many reasons
        values = [v for v in values if SORTS[v.entities[0].kind] != "owner" or _is_moved(appeal, v)]
    values = [value for value in values if value.among == appeal.asking] or values
    # In "add Order Total to order_total", the column is spelled as a column.
    values = [v for v in values if not (v.text.islower() and "_" in v.text)] or values
    values = [v for v in values if not v.text.islower()] or values
    if len({value.entities for value in values}) != 1:
        return None
    end = appeal.frame.index(values[0].words[-1]) + 1
    then = at_index(appeal.frame, end + 1)
    is_listed = at_index(appeal.frame, end).has("and") and not then.text.islower()
    return None if is_listed else values[0]


def _may_be(appeal: Appeal, span: Value) -> bool:
    """Not a place, nor whoever speaks, as Ana does in "Ana says it is late, fix it"."""
    after, is_pointed = at_index(span.among, span.end), holds(appeal.frame, "them")
    is_pointed = is_pointed or holds(span.among[span.end :][:3], "be")  # "asked to be"
    if after.has("thing") or (after.has("report") and not is_pointed):
        return False
    if holds(span.words, "myself"):
        return span.among == appeal.asking
    # With no kind named, a value must look like one.
    return bool(appeal.kind) or not span.text.islower() or "@" in span.text


def _is_moved(appeal: Appeal, person: Value) -> bool:
    is_pointed = any(holds(each, "them") and holds(each, "from", *ACTS) for each in appeal.clauses)
    return is_pointed or holds(person.among, "from") or holds(person.among, "states")


def _act(appeal: Appeal, value: Value, is_held: bool) -> Act | None:
    """Only what is there can be removed, and only what is not can be added.

    The words must not say the opposite, and a removal needs some sign of its own.
    """
    about = [
        word
        for each in appeal.clauses
        if each == value.among
        or holds(each, "them", "pronoun", *LABELS)
        or holds(each[:1], "ask", *ACTS)
        for word in each
        if word not in value.words
    ]
    orders = [word for word in about if word.is_verb and not word.has(*LABELS, "states")]
    is_removed = holds(orders, "remove") or holds(about, "from", "enough", "leave")
    own = [word for word in (*value.among, *appeal.asking) if word in about]
    is_undone = any(not w.parts and not w.is_identifier and _UNDOING.match(w.text) for w in about)
    if is_held:
        return (
            "remove"
            if is_removed or is_undone or holds(own, "negation") or holds(about, "amiss")
            else None
        )
    is_denied = holds([word for word in value.among if word in about], "negation", "amiss")
    is_lacking = holds(orders, "add") and not holds(value.among, "modal")
    return None if is_removed or (is_denied and not is_lacking) else "add"


async def _asset(turn: Turn, words: Sequence[Word]) -> tuple[Slot, set[str]] | None:
    """The one that the words name, and the keys of the words that went into that."""
    # "Isn't" would be read as the rest of the name before it.
    said = ("" if w.has("question", "negation") and w.text.islower() else w.text for w in words)
    tokens = tokenize(" ".join(text or "." for text in said))
    names = names_in(tokens)
    found = [m for m in await search_names(turn.catalog, names, [Part.SCHEMA]) if m.is_data]
    found = [mention for mention in found if mention.is_exact]
    whole = [m for m in found if not any(_is_inside(m, other) for other in found)]
    # A chart may share its name with the column that is meant.
    whole = [m for m in whole if not any(_is_column_of(m, other) for other in whole)] or whole
    slots = [place(tokens, mention, set(), names) for mention in whole]
    marked = [s for s in slots if s.mention.name.weight is Weight.DELIBERATE or s.prominence > 1]
    slots = marked or [slot for slot in slots if slot.mention.name.weight]
    if len({slot.mention.name.key for slot in slots}) != 1:
        return None
    slot = max(slots, key=lambda each: each.prominence)
    near = " ".join(token.word for token in tokens[max(slot.start - 2, 0) : slot.end + 2])
    platforms = {PLATFORMS[token.word] for token in tokens if token.word in PLATFORMS}
    if slot.is_variant or len(platforms) > 1 or _is_relative(read_words(near), slot):
        return None
    typed = {key_of(token.text) for token in tokens[slot.start : slot.end]}
    return replace(slot, platform=next(iter(platforms), "")), typed


def _is_inside(one: Mention, other: Mention) -> bool:
    return one.name.overlaps(other.name) and len(one.name.text) < len(other.name.text)


def _is_column_of(one: Mention, other: Mention) -> bool:
    is_chart = all(asset.kind is not Kind.DATASET for asset in one.assets)
    is_column = is_chart or "_" in one.name.text
    return is_column and one is not other and any(a.column(one.name.text) for a in other.assets)


def _is_relative(near: Words, slot: Slot) -> bool:
    """As "the upstream of orders" is."""
    return any(w.has("relative") and key_of(w.text) not in slot.mention.name.key for w in near)


def _columns(words: Sequence[Word], mention: Mention, asking: Words) -> list[str]:
    """An everyday word counts only where it is asked about, or called a column."""
    found = []
    for at, word in enumerate(words):
        name, beside = word.text.strip(_QUOTES), words[max(at - 2, 0) : at + 2]
        is_plain = name.casefold() in language().vocabulary and not word.has("quote")
        is_meant = not is_plain or (word in asking and word.is_name) or holds(beside, "a_column")
        is_other = key_of(name) != mention.name.key
        if is_meant and is_other and any(asset.column(name) for asset in mention.assets):
            found.append(name)
    return list(dict.fromkeys(found))


def _is_stray(word: Word, spent: set[str], is_by_label: bool) -> bool:
    """Another identifier may be what is meant, and so may another name beside a label."""
    key = key_of(spelled([word]))
    is_known = key in spent or key in PLATFORMS or key in ENVIRONMENTS or key in ("power", "bi")
    is_name = word.has("quote") or not (word.parts - {"aside"} or word.text.islower())
    is_name = is_name and word.text not in (*calendar.day_name, *calendar.month_name)
    return not is_known and (word.is_identifier or (is_by_label and is_name))
