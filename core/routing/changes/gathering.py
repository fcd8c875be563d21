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

_TIME = re.compile(r"(?i)(?:today|tomorrow|now|next|q[1-4]|\d+(?:st|nd|rd|th)?)\b")


async def gathered(turn: Turn, appeal: Appeal) -> Wish | Answer | None:
    is_label = appeal.kind in ("", *LABELS)
    values = await _values(turn, appeal) if is_label else []
    old, value = _handover(appeal, values) or (None, _only(appeal, values))
    if is_label and not value:
        return None
    clauses = appeal.clauses
    named = [word for each in (old, value) if each for word in each.words]
    words = [w for each in clauses for w in (*each, NO_WORD) if w not in named]
    found = await asset_in(turn, words)
    if not found and appeal.kind == "incident" and not any(w.is_identifier for w in words):
        found = await asset_in(turn, appeal.dictated)  # "incident please: orders is empty"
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
    roles = tuple(word for word in words if word.has("business_owner", "data_steward"))
    if old:
        # Whoever hands over stays an owner if the order is only to add the other.
        is_added = any(w.is_verb and w.has("add") and not w.has("states") for w in appeal.asking)
        if kind == "owner" and not is_added and any(e.urn in held for e in old.entities):
            both = read_words(f"from {spelled(old.words)} to {spelled(value.words)}")
            return Wish("swap", kind, (*target, *roles), _PLEA, after=both)
        return Wish("add", kind, (*target, *roles), _PLEA, after=value.words)
    if kind == "domain" and entity and holds(words, "to") and holds(value.cue, "from"):
        return None  # it is to move to a domain that DataHub does not know
    if change := _act(appeal, value, is_held=bool(entity)):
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


async def _values(turn: Turn, appeal: Appeal) -> list[Value]:
    spans = [span for each in appeal.clauses for span in spans_in(each) if _may_be(appeal, span)]
    known = await candidates(turn, spans, sorts_of(appeal.kind, NO_WORD, ()))
    return [value for value in matched(turn, spans, known) if value.is_exact]


def _handover(appeal: Appeal, values: Sequence[Value]) -> tuple[Value, Value] | None:
    """The old owner or domain and the new: "out of A into B", "A hands it to B", "B from A"."""
    values = (
        sorted((v for v in values if not v.text.islower()), key=lambda v: v.words[0].start)
        or values
    )
    sorts = {SORTS[value.entities[0].kind] for value in values}
    if len(values) != 2 or sorts not in ({"domain"}, {"owner"} & {appeal.kind}):
        return None
    old, new = values[::-1] if holds(values[1].cue, "from", "succeeds") else values
    is_given = holds(new.cue, "to") and holds(old.among[old.end :], "passes")
    is_taken = holds(old.cue, "from") and (holds(new.cue, "to") or holds(new.among, "passes"))
    is_taken = is_taken or holds(old.cue, "succeeds")
    said = [word for word in (*old.among, *new.among, *appeal.asking) if word.is_verb]
    is_removal = holds(said, "remove") and not holds(said, "takes")
    is_removal = is_removal or (sorts == {"owner"} and holds(appeal.asking, "remove", "negation"))
    is_denied = holds((*old.among, *new.among), "negation")
    return (old, new) if (is_given or is_taken) and not (is_removal or is_denied) else None


def _only(appeal: Appeal, values: Sequence[Value]) -> Value | None:
    """The one beside the kind's noun; or else the one that the message is about."""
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
        for at, word in enumerate(each)
        if word not in value.words and not (word.has("from") and _is_time(at_index(each, at + 1)))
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


def _is_time(word: Word) -> bool:
    """ "From Monday" takes nothing from anything."""
    is_day = word.text.title() in (*calendar.day_name, *calendar.month_name)
    return is_day or bool(_TIME.match(word.text))


async def asset_in(turn: Turn, words: Sequence[Word]) -> tuple[Slot, set[str]] | None:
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
