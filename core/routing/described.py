"""Tables and columns that a question describes, where it does not name them."""

from collections.abc import Sequence
from dataclasses import replace

from core.domain.assets import Asset
from core.domain.conversation import Answer
from core.domain.layout import Code, Line, joined, link
from core.domain.phrases import quoted, words_of
from core.domain.requests import Intent
from core.domain.urns import DATA_KINDS, Kind
from core.lookups.prose import one_line
from core.lookups.ranking import PARTS, ColumnMatch, Match, Sought, columns_like, find
from core.lookups.standing import is_dbt_source
from core.routing.clauses import Clause
from core.routing.finder import Finder
from core.routing.fitting import MEANING
from core.routing.language import language, says
from core.routing.mentions import Mention
from core.routing.names import Name, is_typo, key_of, title_of
from core.routing.namesakes import narrowed
from core.routing.reading import Subject
from core.routing.slots import Slot, is_sure
from core.routing.spans import Role, Span, sought_words, span_at, table_words
from core.routing.subjects import Need, Unknown
from core.turn import Turn

# The share of the words that a column must have, for the question to be taken as about it.
_COLUMN_FIT: dict[str, float] = {
    **dict.fromkeys((*MEANING, Intent.CALCULATION), 0.4),
    **dict.fromkeys((Intent.UPSTREAM, Intent.DOWNSTREAM, Intent.TESTS, Intent.LABELS), 0.7),
    Intent.KEYS: 0.95,
    Intent.COLUMNS: 2,
}
_WITHIN_A_TABLE = (Intent.COLUMNS, Intent.COLUMN, Intent.CALCULATION, Intent.KEYS)
_TABLE_FIT = 0.35
_IN_THIS_TABLE = 0.65  # with less, the words may be about another table than the thread's
_CLOSE = 0.08  # of a score: a rival within this leaves the choice a guess
_RIVAL = 0.3  # and within this it is worth naming


async def subject_in_words(
    turn: Turn, finder: Finder, intent: str, clause: Clause, need: Need
) -> Subject | Answer | None:
    """None where the clause names its asset, or describes none."""
    lead = clause.lead
    is_term = lead and lead.mention.is_only(Kind.TERM)
    if lead and is_term and intent == Intent.CALCULATION and not turn.question.subject:
        return await _with_namesake_column(turn, "_".join(words_of(lead.mention.name.text)))
    if turn.question.subject or (lead and lead.is_spelled and lead.mention.assets):
        return None
    spans = await finder.spans_of(clause)
    tables = [span for span in spans if span.role is Role.TABLE][:1]
    details = [span for span in spans if span.role is Role.DETAIL]
    if spelled := next((slot for slot in clause.slots if slot.is_spelled), None):
        return await _holder(turn, finder, intent, spelled, tables, need)
    if not spans or any(is_sure(slot, spans) for slot in clause.slots):
        return None
    if turn.context.subject and (own := await _in_thread(turn, finder, intent, clause, spans)):
        return own
    if lead and not lead.mention.assets and _is_all_of(lead, tables or details):
        found = await finder.resolved(lead, need)  # a typo, or part of a title
        if isinstance(found, Subject) and not is_dbt_source(found.asset):
            is_slip = is_typo(lead.mention.name.text, title_of(found.asset))
            if is_slip or not found.asset.dbt:
                return found
    if not tables and lead and lead.mention.is_data:
        is_untagged = not any(span.overlaps(lead.start, lead.end) for span in spans)
        tables = (
            span_at(finder.message.tokens, Role.TABLE, lead.start, lead.end) if is_untagged else []
        )
    if says("passive_filter", clause.masked):  # in "are refunds counted in revenue?" it comes last
        details.reverse()
    if not tables and not _wants_column(intent, clause, details):
        tables, details = details[:1], details[1:]
    measure = _measure(details) if _wants_column(intent, clause, details) else details
    hints = () if clause.words & language().aspects["filtering"] else details[len(measure) :]
    sought = Sought(
        table_words(tables or hints),
        sought_words(measure),
        is_origin=_is_origin(intent, clause),
    )
    kinds = (Kind.DATASET, *filter(None, [lead.kind if lead and lead.kind in DATA_KINDS else None]))
    if not (matches := await described(turn, sought, tuple(dict.fromkeys(kinds[::-1])))):
        return None
    if intent == Intent.CALCULATION:  # a source has no logic to tell of
        matches = [match for match in matches if not is_dbt_source(match.asset)] or matches
    subject = subject_of(matches, " ".join(filter(None, [sought.table, sought.detail])))
    is_table_meant = not tables and matches[0].is_called
    if not _wants_column(intent, clause, details) or is_table_meant:
        return subject
    rivals = [(m.asset, c) for m in matches[: 1 if tables else 3] for c in m.columns[:3]]
    return _with_column(subject, intent, sought.detail, rivals)


async def _with_namesake_column(turn: Turn, column: str) -> Subject | None:
    """A glossary term has no formula, but a column that is named for it has."""
    if not (matches := await described(turn, Sought(detail=column, column=column))):
        return None
    return replace(subject_of(matches, column), column=column, caveat=(), is_guess=False)


async def described(
    turn: Turn, sought: Sought, kinds: tuple[Kind, ...] = (Kind.DATASET,)
) -> list[Match]:
    """None unless the best fits well enough to be answered for."""
    near = frozenset(ref.urn for ref in (*turn.context.shown, *turn.context.visited))
    matches = await find(turn, replace(sought, near=near), kinds)
    if not matches or matches[0].coverage < _TABLE_FIT:
        return []
    # Among copies of one name, the same one is meant as when the name is typed.
    title = key_of(title_of(matches[0].asset))
    copies = {m.asset.urn: m for m in matches if key_of(title_of(m.asset)) == title}
    slot = Slot(Mention(Name(title), tuple(match.asset for match in copies.values())))
    best = copies[narrowed(slot, kinds[:1], turn.context.subject)[0].urn]
    return [
        replace(best, score=matches[0].score),
        *(m for m in matches if m.asset.urn not in copies),
    ]


def subject_of(matches: Sequence[Match], typed: str) -> Subject:
    best, *others = matches
    rivals = [other.asset for other in others[:2] if best.score - other.score < _RIVAL]
    caveat: Line = (f"I took {quoted(typed)} to mean ", link(best.asset), ".")
    caveat += (" It could also be ", *joined(map(link, rivals), " or "), ".") if rivals else ()
    is_close = bool(others) and best.score - others[0].score < _CLOSE and not best.columns
    is_guess = not best.is_sure or is_close
    used = set(words_of(typed)) - set(best.missed)
    return Subject(best.asset, PARTS, caveat=caveat, is_guess=is_guess, used=frozenset(used))


async def with_described_column(
    turn: Turn, finder: Finder, intent: str, clause: Clause, subject: Subject
) -> Subject:
    """For a table that is named, and a column that is not."""
    if subject.column or subject.used or subject.asset.kind is not Kind.DATASET:
        return subject
    details = await details_of(finder, clause, subject) if intent in _COLUMN_FIT else []
    if not _wants_column(intent, clause, details):
        return subject
    if not subject.asset.columns:
        asset = await turn.asset(subject.asset.urn, *PARTS, *subject.parts)
        subject = replace(subject, asset=asset, parts=PARTS | subject.parts)
    typed = sought_words(_measure(details))
    matches = await columns_like(turn, subject.asset, typed)
    return _with_column(subject, intent, typed, [(subject.asset, each) for each in matches[:3]])


async def details_of(finder: Finder, clause: Clause, subject: Subject | None) -> list[Span]:
    """The spans that are not the subject's own name."""
    taken = {n for s in clause.slots if s.mention.assets for n in range(s.start, s.end) if subject}
    spans = await finder.spans_of(clause)
    return [s for s in spans if s.role is Role.DETAIL and not taken >= {*range(s.start, s.end)}]


def _measure(details: Sequence[Span]) -> Sequence[Span]:
    """The first, with its owner in "a member's late fines"."""
    is_owned = len(details) > 1 and details[1].start - details[0].end == 1 == len(details[0].words)
    return details[: 1 + (is_owned and len(details[1].words) > 1)]


def _with_column(
    subject: Subject, intent: str, typed: str, ranked: Sequence[tuple[Asset, ColumnMatch]]
) -> Subject:
    if not ranked or ranked[0][1].coverage < _COLUMN_FIT[intent]:
        return subject
    (_, best), *others = ranked
    near = {
        each.column.name: (asset, each.column)
        for asset, each in reversed(others)
        if best.score - each.score < _RIVAL and each.column.name != best.column.name
    }
    rivals = [
        (Code(name), " in ", link(asset), f": {one_line(column.description, 150)}".rstrip(": "))
        for name, (asset, column) in reversed(near.items())
    ]
    is_close = any(
        best.score - each.score < _CLOSE for _, each in others if each.column.name in near
    )
    caveat = (
        f"I took {quoted(typed)} to mean ",
        Code(best.column.name),
        " in ",
        link(subject.asset),
    )
    return replace(
        subject,
        column=best.column.name,
        caveat=(*caveat, "."),
        rivals=tuple(rivals[:3]),
        is_guess=is_close or best.coverage < _IN_THIS_TABLE,
        used=subject.used | set(words_of(typed)),
    )


def _wants_column(intent: str, clause: Clause, details: Sequence[Span]) -> bool:
    """In "does it leave out refunds?" the words are a condition, and no column."""
    if intent == Intent.CALCULATION and clause.words & language().aspects["filtering"]:
        before = clause.outline.partition("D")[0].split()
        return len(details) > 1 and language().aspects["filtering"].isdisjoint(before)
    return bool(details) and intent in _COLUMN_FIT and not clause.column


def _is_origin(intent: str, clause: Clause) -> bool:
    """What reads the source takes in what reads its copies."""
    return intent == Intent.DOWNSTREAM and bool(clause.words & language().words["loading"])


def _is_all_of(slot: Slot, spans: Sequence[Span]) -> bool:
    return len(spans) == 1 and set(words_of(sought_words(spans))) <= set(
        words_of(slot.mention.name.text)
    )


async def _in_thread(
    turn: Turn, finder: Finder, intent: str, clause: Clause, spans: Sequence[Span]
) -> Subject | None:
    """The thread's own table, where the words are for something in it."""
    known, first = language(), spans[0]
    is_titled = any(w in known.layers or known.kinds.get(w) in DATA_KINDS for w in first.words)
    if is_titled or any(span.role is Role.TABLE for span in spans[1:]):
        return None
    if not isinstance(current := await finder.current(PARTS), Subject):
        return None
    if not current.asset.columns and current.asset.kind is Kind.DATASET:
        current = replace(current, asset=await turn.asset(current.asset.urn, *PARTS), parts=PARTS)
    typed = sought_words([first])
    matches = await columns_like(turn, current.asset, typed)
    least = _IN_THIS_TABLE if first.role is Role.DETAIL else 0.9
    is_held = matches and matches[0].coverage >= least and intent in _COLUMN_FIT
    is_of_it = clause.refers_back or intent in _WITHIN_A_TABLE
    if not (is_held or (is_of_it and first.role is Role.DETAIL)):
        return None
    if not _wants_column(intent, clause, spans):
        return replace(current, column=clause.column)
    return _with_column(current, intent, typed, [(current.asset, each) for each in matches[:3]])


async def _holder(
    turn: Turn, finder: Finder, intent: str, slot: Slot, tables: Sequence[Span], need: Need
) -> Subject | None:
    """The table to answer for, where an identifier is a column of several."""
    unknown = await finder.resolved(slot, need)
    if not isinstance(unknown, Unknown) or not unknown.guesses.holders:
        return None
    column = unknown.name.text.replace(" ", "_")
    is_origin = intent == Intent.DOWNSTREAM and not tables
    sought = Sought(table_words(tables), column, is_origin=is_origin, column=column)
    if not (matches := await described(turn, sought)):
        return None
    subject, others = subject_of(matches, sought.table), [match.asset for match in matches[1:]]
    caveat = (Code(column), " is also in ", *joined(map(link, others[:5])))
    caveat += (", and more." if others[5:] else ".",)
    return replace(
        subject,
        column=column,
        caveat=subject.caveat if tables else caveat if others else (),
        is_guess=subject.is_guess and bool(tables),
    )
