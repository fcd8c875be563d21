"""Questions about two things: a path, a join or a comparison."""

from dataclasses import replace

from core.domain.conversation import Answer
from core.domain.phrases import words_of
from core.domain.requests import Intent
from core.lookups.ranking import Sought
from core.routing import replies
from core.routing.clauses import Clause
from core.routing.described import described, subject_in_words, subject_of, with_described_column
from core.routing.finder import Finder
from core.routing.language import language
from core.routing.reading import Plan, Subject
from core.routing.slots import Slot, is_sure
from core.routing.spans import Role, Span, table_words
from core.routing.subjects import Need, Unknown
from core.turn import Turn

End = Slot | Span


async def plan_pair(
    turn: Turn, finder: Finder, intent: str, clause: Clause, need: Need
) -> list[Plan] | Answer | None:
    """None where there is no second thing."""
    spans = await finder.spans_of(clause)
    if intent == Intent.COMPARE and (columns := await _columns(turn, finder, clause, spans, need)):
        return columns
    is_it = clause.refers_back and finder.message.has_subject
    ends = _ends(clause, spans, is_it, turn.question.subject or "")
    if not ends or (len(ends) == 1 and not finder.message.has_subject):
        return None
    need, ends = replace(need, column=""), _in_layer(ends, finder.message.whole)
    first = await (
        _settled(turn, finder, ends[0], need, None) if ends[1:] else finder.current(need.parts)
    )
    if isinstance(first, Answer):
        return first
    other = await _settled(
        turn, finder, ends[-1], replace(need, may_ask=not turn.question.subject), first
    )
    if isinstance(other, Answer):
        return other
    if other.asset.urn == first.asset.urn and len(ends) == 1:
        return None
    column = clause.column or (turn.context.column if is_it and len(ends) == 1 else "")
    details = ("_".join(span.words) for span in spans if span.role is Role.DETAIL)
    column = column or next(filter(first.asset.column, details), "")
    if intent == Intent.COMPARE and first.asset.column(column) and other.asset.column(column):
        return [Plan(Intent.CALCULATION, replace(each, column=column)) for each in (first, other)]
    return [Plan(intent, first, other)]


def _ends(clause: Clause, spans: list[Span], is_it: bool, pinned: str) -> list[End]:
    """Names first, then words for tables, then any words; in the order of the text."""
    named = [slot for slot in clause.slots if is_sure(slot, spans)]
    taken = {n for slot in named for n in range(slot.mention.name.start, slot.mention.name.end)}
    free = [s for s in spans if taken.isdisjoint(range(s.start, s.end)) and table_words([s])]
    free.sort(key=lambda span: span.role is not Role.TABLE)
    if is_it and (named or (free and free[0].role is Role.TABLE)):
        free = [span for span in free if span.role is Role.TABLE]
    untagged = [
        Span(Role.TABLE, name.start, name.end, tuple(words_of(name.text)))
        for name in (slot.mention.name for slot in clause.slots if slot not in named)
        if not any(span.overlaps(name.start, name.end) for span in spans)
    ]
    found: list[End] = [*named, *free, *untagged]
    ends = sorted(found[:2], key=lambda end: end.start)

    def is_pinned(end: End) -> tuple[bool, bool]:
        assets = end.mention.assets if isinstance(end, Slot) else ()
        return any(pinned in asset.urns for asset in assets), not assets

    if pinned and len(ends) == 2:  # a button settled one of the two names
        ends.remove(max(ends, key=is_pinned))
    return ends


def _in_layer(ends: list[End], clause: Clause) -> list[End]:
    """ "Using the staging tables" goes for both ends."""
    layers = tuple(word for word in clause.words if word in language().layers)
    spans = [end for end in ends if isinstance(end, Span)]
    if len(layers) != 1 or any(layers[0] in span.words for span in spans):
        return ends
    return [replace(e, words=(*layers, *e.words)) if isinstance(e, Span) else e for e in ends]


async def _settled(
    turn: Turn, finder: Finder, end: End, need: Need, rival: Subject | None
) -> Subject | Answer:
    if isinstance(end, Slot):
        return await finder.settled(end, need)
    typed = table_words([end])
    matches = await described(turn, Sought(typed, like=rival.asset if rival else None))
    matches = [match for match in matches if not rival or match.asset.urn != rival.asset.urn]
    return subject_of(matches, typed) if matches else replies.not_found(turn, typed, ())


async def _columns(
    turn: Turn, finder: Finder, clause: Clause, spans: list[Span], need: Need
) -> list[Plan]:
    """Two columns are compared by saying what each is."""
    tables = [span for span in spans if span.role is Role.TABLE]
    details = [span for span in spans if span.role is Role.DETAIL]
    hosts = tuple(slot for slot in clause.slots if slot.mention.is_data and is_sure(slot, spans))
    unknown = [slot for slot in clause.slots if slot.is_spelled and not slot.mention.assets]
    resolved = [await finder.resolved(slot, need) for slot in unknown]
    hosts += tuple(
        s for s, found in zip(unknown, resolved, strict=True) if isinstance(found, Subject)
    )
    # A column may have the name of a raw table.
    held = [
        s
        for s in hosts[:-1]
        if any(a.column(s.mention.name.text) for a in hosts[-1].mention.assets)
    ]
    hosts = tuple(slot for slot in hosts if slot not in held)
    if len(hosts) + len(tables) > 1:
        return []
    views = [replace(clause, slots=hosts)] if clause.column else []
    views += [replace(clause, slots=hosts, column=slot.mention.name.text) for slot in held]
    for slot, found in zip(unknown, resolved, strict=True):
        if isinstance(found, Unknown) and found.guesses.holders:
            column = slot.mention.name.text if hosts else ""
            views.append(replace(clause, slots=hosts or (slot,), column=column))
    if len(views) + len(details) > 1:
        views += [replace(clause, slots=hosts, column="", spans=(*tables, d)) for d in details]
    plans = []
    for view in views[:3]:
        subject = await subject_in_words(turn, finder, Intent.COLUMN, view, need)
        subject = subject or await finder.subject_of(view, need)
        if isinstance(subject, Subject):
            subject = await with_described_column(turn, finder, Intent.COLUMN, view, subject)
            intent = Intent.COLUMN if subject.column else Intent.DESCRIPTION
            plans.append(Plan(intent, replace(subject, rivals=())))
    return plans
