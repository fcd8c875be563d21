"""From a wish about owners, tags, terms or the domain to its requests."""

from collections.abc import Sequence
from dataclasses import replace

from core.domain.conversation import Answer, Route
from core.domain.entities import Entity, Part
from core.domain.layout import Buttons, Code, Line, paragraph, text_of
from core.domain.phrases import shortened
from core.domain.requests import ProposeLabels, Request
from core.domain.urns import Kind
from core.routing.changes.targets import find_targets, is_named
from core.routing.changes.values import Value, candidates, matched, person_of, sorts_of, spans_in
from core.routing.changes.wish import Wish
from core.routing.changes.words import LABELS, Word, Words, at_index, first, holds, past
from core.routing.names import key_of
from core.routing.reading import Subject
from core.turn import Turn
from core.writeback.handlers import refused
from core.writeback.labels import NOUNS, SORTS, held_by

_MOST_CHOICES = 5
_EXAMPLES = {
    "owner": "make <person or team> an owner of <table>",
    "tag": "tag <table> as <tag>",
    "term": "add the term <term> to <table>",
    "domain": "move <table> to the <name> domain",
}


async def read_labels(turn: Turn, wish: Wish) -> list[Request] | Answer | None:
    """None where nothing in the catalogue makes it a change of labels."""
    wish = _with_kind_from_context(wish)
    spans = [*spans_in(wish.words)], [*spans_in(wish.after)], [*spans_in(wish.before)]
    if not wish.kind and not any(
        not span.words[0].is_identifier or holds(span.cue, "as") for each in spans for span in each
    ):
        return None
    known = await candidates(turn, [span for each in spans for span in each], _sorts(wish))
    values = _values(turn, wish, spans, known)
    guess = max(filter(_is_whole, spans[1] or spans[0]), key=lambda v: v.likelihood, default=None)
    if not values and guess and wish.kind and _is_beside_target(wish, guess):
        values = [guess]
    if not wish.kind and not values:
        return None
    used = {word for value in values for word in value.words}
    words, context = _target(wish, used), tuple(w for w in wish.before if w not in used)
    is_placed = is_named(words) or holds(words, "pronoun") or any(w.is_identifier for w in context)
    if not (is_placed or wish.is_direct or wish.follows):  # "add Ana" may be about a meeting
        return None
    targets = await find_targets(turn, words, context, [Part.SCHEMA])
    if isinstance(targets, Answer):
        return targets
    requests: list[Request] = []
    for subject in targets:
        if isinstance(request := _request(turn, wish, subject, values, known), Answer):
            return request
        requests.append(request)
    return requests


def _with_kind_from_context(wish: Wish) -> Wish:
    """As in "Ana no longer owns orders, please update it"."""
    if wish.kind or is_named(wish.words):
        return wish
    noun = at_index(wish.before, first(wish.before, *LABELS))
    kind = next((kind for kind in LABELS if noun.has(kind)), "")
    if wish.act != "swap":
        return replace(wish, kind=kind)
    is_leaving = holds(wish.before, "negation", "remove")
    return replace(wish, kind=kind, act="remove" if is_leaving else "add")


def _sorts(wish: Wish) -> tuple[str, ...]:
    return sorts_of(wish.kind, wish.clause.verb, wish.words)


def _values(
    turn: Turn, wish: Wish, spans: Sequence[list[Value]], known: Sequence[Entity]
) -> list[Value]:
    """The likeliest, with those that are listed beside it or that it is to replace."""
    own, listed, earlier = (matched(turn, each, known) for each in spans)
    if not wish.kind:  # "drop net_revenue from orders" is about a column
        own = [v for v in own if (v.is_exact or holds(v.cue, "as")) and v.likelihood > -3]
    own = [v for v in own if v.likelihood > -3 or (len(wish.words) <= v.end - v.start + 3)]
    if listed:
        return _with_unknown([v for v in spans[1] if _is_whole(v)], listed)
    if not own:
        is_open = not any(_is_beside_target(wish, v) for v in spans[0] if _is_whole(v))
        return earlier[:1] if is_open and len(earlier) == 1 and earlier[0].is_exact else []
    best = own[0]
    if wish.kind and not _is_beside_target(wish, best) and holds(best.cue, "of"):
        return []
    chosen = [best]
    wholes = _with_unknown([v for v in spans[0] if _is_whole(v)], own)
    for _ in wholes:
        chosen += [v for v in wholes if v not in chosen and any(_is_listed(v, c) for c in chosen)]
    others = [v for v in own if v not in chosen and v.is_exact]
    if others and (wish.act == "swap" or holds(others[0].cue + best.cue, "from")):
        rest = _target(wish, {w for v in (*chosen, others[0]) for w in v.words})
        chosen += others[:1] if is_named(rest) or holds(rest, "pronoun") else []
    return sorted(chosen, key=lambda value: value.start)


def _with_unknown(wholes: Sequence[Value], found: Sequence[Value]) -> list[Value]:
    return [*found, *(v for v in wholes if not any(map(v.overlaps, found)))]


def _is_listed(one: Value, other: Value) -> bool:
    left, right = sorted((one, other), key=lambda value: value.start)
    between = one.among[left.end : right.start]
    is_joined = past(between, "and", "comma", "filler", "team", *LABELS) == len(between)
    return is_joined and holds(between, "and", "comma")


def _is_whole(value: Value) -> bool:
    """Whether it is all of a run of unknown words."""
    ends = at_index(value.among, value.start - 1), at_index(value.among, value.end)
    if len(value.words) == 1 and value.words[0].is_identifier:
        return True
    is_plain = all(word.is_name and not word.is_identifier for word in value.words)
    return is_plain and not any(word.is_name and not word.is_identifier for word in ends)


def _is_beside_target(wish: Wish, value: Value) -> bool:
    """Whether other words are left to name the asset, or it stands where only a value does."""
    rest = _target(wish, set(value.words))
    if value.among is not wish.words or is_named(rest) or holds(rest, "pronoun", "thing"):
        return value.likelihood > -3 or value.among is not wish.words or is_named(rest)
    return value.likelihood > (0 if value.entities or wish.act == "swap" else 1)


def _target(wish: Wish, used: set[Word]) -> Words:
    nouns = (*LABELS, "team", "negation", "creates", "myself", "them")
    return tuple(word for word in wish.words if word not in used and not word.has(*nouns))


def _request(
    turn: Turn, wish: Wish, subject: Subject, values: Sequence[Value], known: Sequence[Entity]
) -> ProposeLabels | Answer:
    kind = wish.kind or next(SORTS[e.kind] for value in values for e in value.entities)
    role = next((r for r in ("business_owner", "data_steward") if holds(wish.words, r)), "")
    request = ProposeLabels(
        asset=turn.keep(subject.asset, subject.parts),
        column=subject.column,
        role=role,
        remark=text_of(subject.caveat),
    )
    held = [e for e in held_by(subject.asset, subject.column) if SORTS.get(e.kind) in _sorts(wish)]
    if not values:
        return _without_value(wish, request, subject, [e for e in held if SORTS[e.kind] == kind])
    leaving = _leaving(wish, values)
    for value in values:
        field = "remove" if value in leaving else "add"
        # What it has comes first: that settles which Ana, and search misses what has no page.
        own = matched(turn, [value], held) if value in leaving else []
        value = own[0] if own and own[0].is_exact else value
        found = [e for e in value.entities if SORTS[e.kind] == wish.kind] or [*value.entities]
        if not found and kind == "tag" and field == "add" and _is_new(wish):
            found = [Entity(f"urn:li:tag:{value.text}", value.text)]
        if not found:
            return _unknown(turn, kind, value, request, field, known if len(values) == 1 else ())
        if len(found) > 1:
            opening = ("More than one could be ", Code(value.text))
            if len(values) > 1:
                return refused(*opening, ". Give a full name or an email.")
            return choice((*opening, ". Which do you mean?"), request, field, found)
        remark = request.remark
        if value.entities and not value.is_exact:
            remark = f"{remark} I read “{value.text}” as {found[0].name}.".strip()
        urns = f"{getattr(request, field)}\n{found[0].urn}".strip()
        request = request.model_copy(update={field: urns, "remark": remark})
    is_handed = wish.act == "swap" and not leaving and kind == "owner"
    return request.model_copy(update={"takes_over": is_handed})


def _without_value(
    wish: Wish, request: ProposeLabels, subject: Subject, held: Sequence[Entity]
) -> ProposeLabels | Answer:
    noun = NOUNS[wish.kind]
    if wish.act != "remove":
        return refused(f"Say which {noun} too: ", Code(_EXAMPLES[wish.kind]))
    if len(held) > 1:
        return choice((f"Which {noun} shall I remove?",), request, "remove", held)
    if not held:
        return refused(f"{subject.asset.name} has no {noun} to remove.")
    return request.model_copy(update={"remove": held[0].urn})


def _is_new(wish: Wish) -> bool:
    return holds((wish.clause.verb, *wish.words), "creates")


def _leaving(wish: Wish, values: Sequence[Value]) -> list[Value]:
    """As Ana is in "from Ana to Bo", "Bo instead of Ana" and "replace Ana with Bo"."""
    if wish.act == "remove":
        return list(values)
    if len(values) != 2 or _is_listed(*values):
        return []
    return [value for value in values if holds(value.cue, "from")][:1] or [values[0]]


def _unknown(
    turn: Turn, kind: str, value: Value, request: ProposeLabels, field: str, known: Sequence[Entity]
) -> Answer:
    noun = "person or team" if kind == "owner" else NOUNS[kind]
    typed = (person.email or person.name) if (person := person_of(turn, value)) else value.text
    opening: Line = (f"I found no {noun} ", Code(shortened(typed, 100)), " in DataHub.")
    near = [e for e in known if key_of(e.name)[:3] == key_of(value.text)[:3]]
    if near:
        return choice((*opening, " Did you mean one of these?"), request, field, near)
    if kind == "tag" and field == "add":
        return refused(*opening, " To create it, say ", Code(f"add a new tag {value.text} to …"))
    return refused(*opening, " Check the spelling, or add it there first.")


def choice(opening: Line, request: ProposeLabels, field: str, among: Sequence[Entity]) -> Answer:
    def label(entity: Entity) -> str:
        is_person = entity.kind is Kind.USER
        sort = "team" if entity.kind is Kind.GROUP else NOUNS[SORTS[entity.kind]]
        return shortened(f"{entity.name} ({entity.email or 'person' if is_person else sort})", 70)

    buttons = (request.model_copy(update={field: e.urn}).button(label(e)) for e in among)
    shown = Buttons(tuple(buttons)[:_MOST_CHOICES])
    return Answer(Route.CLARIFY, (paragraph(*opening), shown), (request.asset,))
