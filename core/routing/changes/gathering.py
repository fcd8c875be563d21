"""Fills an appeal from the whole message, with whatever the catalogue knows in it.

It gives up where a part has two candidates, or where the clause that asks has a word left over.
"""

from collections.abc import Sequence
from dataclasses import replace

from core.domain.entities import Part
from core.routing.changes.appeals import Appeal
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
    read_words,
    spelled,
)
from core.routing.language import ENVIRONMENTS, PLATFORMS, language
from core.routing.mentions import Mention, search_names
from core.routing.names import Weight, key_of, names_in
from core.routing.namesakes import narrowed
from core.routing.slots import Slot, place
from core.routing.tokens import tokenize
from core.turn import Turn
from core.writeback.labels import SORTS, held_by

_QUOTES = "`\"'“”‘’"


async def gathered(turn: Turn, appeal: Appeal) -> Wish | None:
    clauses = (appeal.asking, *appeal.told)
    is_label = appeal.kind in ("", *LABELS)
    value = await _value(turn, appeal) if is_label else None
    if is_label and not value:
        return None
    words = [w for each in clauses for w in (*each, NO_WORD) if not (value and w in value.words)]
    found = await _asset(turn, words)
    if not found and appeal.kind == "incident" and not any(word.is_name for word in words):
        found = await _asset(turn, appeal.dictated)  # "incident please: orders is empty"
    if not found:
        return None
    slot, typed = found
    kind = appeal.kind or (SORTS[value.entities[0].kind] if value else "")
    columns = _columns(words, slot.mention, appeal.asking)
    spent = {*typed, *map(key_of, columns)}
    stray = [word for word in words if _is_stray(word, spent, word in appeal.asking)]
    # An unknown word may be another label; beside a text it is only a turn of phrase.
    if len(stray) > (not value) or any(not w.text.isalpha() or not w.text.islower() for w in stray):
        return None
    if kind not in ("description", "tag", "term"):
        columns = []
    elif len(columns) > 1 or (holds(words, "a_column") and not (columns or slot.mention.column)):
        return None
    target = _spelled_out(slot, columns[0] if columns else "")
    if not value:
        priority = next((each for each in PRIORITIES if holds(appeal.asking, each)), "")
        act: Act = "swap" if kind == "description" else "add"
        before = max(appeal.told, key=len, default=())  # an incident may take it as its title
        return Wish(act, kind, target, appeal.clause, before, (), appeal.text, priority=priority)
    roles = tuple(word for word in words if word.has("business_owner", "data_steward"))
    if not (change := _act(appeal, value, slot)):
        return None
    return Wish(change, kind, (*target, *roles), appeal.clause, after=value.words)


def _spelled_out(slot: Slot, column: str) -> Words:
    name = slot.mention.name.text
    noun = slot.kind.name.lower() if slot.kind and not column else ""
    name = f"{name}.{column}" if column and " " not in name + column else name
    lead = f"`{column}` column in" if column and not name.endswith(column) else ""
    noun = noun if noun in language().kinds and noun not in name.casefold() else ""
    return read_words(" ".join([lead, slot.platform, slot.env.lower(), name, noun]))


async def _value(turn: Turn, appeal: Appeal) -> Value | None:
    """The one in the clause that asks; or else the one that the rest of the message is about."""
    own = [*spans_in(appeal.asking)]
    told = [span for each in appeal.told if _is_about(appeal, each) for span in spans_in(each)]
    told = [span for span in told if not holds(span.words, "myself")]
    # With no kind named, a value must look like one, so that most questions cost no search.
    spans = [s for s in (*own, *told) if appeal.kind or not s.text.islower() or "@" in s.text]
    known = await candidates(turn, spans, sorts_of(appeal.kind, appeal.clause.verb, appeal.asking))
    values = [v for v in matched(turn, spans, known) if v.is_exact and not _is_a_place(v)]
    values = [value for value in values if value.among is appeal.asking] or values
    # In "add Order Total to order_total", the column is spelled as a column.
    values = [v for v in values if not (v.text.islower() and "_" in v.text)] or values
    return values[0] if len({value.entities for value in values}) == 1 else None


def _is_about(appeal: Appeal, told: Words) -> bool:
    """Whether it tells of a label, so that "Ana says it is late, fix it" is not about Ana."""
    is_changed = any(w.has(*ACTS) and w.has("done") for w in told)
    return holds(appeal.asking, "them", *LABELS) or holds(told, *LABELS) or is_changed


def _is_a_place(value: Value) -> bool:
    return at_index(value.among, value.end).has("thing")


def _act(appeal: Appeal, value: Value, slot: Slot) -> Act | None:
    """ "Fix it" and "update it" go by what the message denies, and by what the asset has."""
    verb = appeal.clause.verb
    if verb.has("remove"):
        return "remove"
    if verb.has("add") and not holds(appeal.asking, "negation"):
        return None if holds(value.among, "negation") and not verb.has("marks") else "add"
    held = {entity.urn for entity in held_by(narrowed(slot, (), None)[0])}
    is_held = any(entity.urn in held for entity in value.entities)
    is_denied = holds(value.among, "negation", "amiss", "remove")
    return None if is_held != is_denied else "remove" if is_denied else "add"


async def _asset(turn: Turn, words: Sequence[Word]) -> tuple[Slot, set[str]] | None:
    """The one that the words name, and the keys of the words that went into that."""
    tokens = tokenize(" ".join(word.text or "." for word in words))
    names = names_in(tokens)
    found = [m for m in await search_names(turn.catalog, names, [Part.SCHEMA]) if m.is_data]
    found = [mention for mention in found if mention.is_exact]
    whole = [m for m in found if not any(_is_inside(m, other) for other in found)]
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


def _is_stray(word: Word, spent: set[str], is_asking: bool) -> bool:
    """Another identifier may be what is meant, and so may any unknown word of the request."""
    key = key_of(spelled([word]))
    is_known = key in spent or key in PLATFORMS or key in ENVIRONMENTS or key in ("power", "bi")
    is_unknown = is_asking and (word.has("quote") or not word.parts - {"aside"})
    return not is_known and (is_unknown or word.is_identifier)
