"""What a thread remembers after an answer. Nothing else changes a thread."""

from dataclasses import replace

from core.domain.conversation import Answer, Route
from core.domain.entities import Ref
from core.domain.layout import Bullets, EntityLink, Paragraph, buttons_in, spans_in
from core.domain.requests import Intent, Investigate, ListAssets, Lookup, Request
from core.domain.thread import ThreadContext
from core.domain.urns import DATA_KINDS, Kind, Urn, id_of, kind_of
from core.routing.names import Name, title_of
from core.turn import Turn

_SHOWN_KEPT = 40
_FINDING = (Intent.SEARCH, Intent.COLUMN_SEARCH, Intent.PREFERRED, Intent.DEFINITION, Intent.FIGURE)


def remembered(turn: Turn, request: Request | None, answer: Answer) -> ThreadContext:
    context, asker = turn.context, turn.question.asker.id if turn.question.asker else ""
    if answer.route is Route.SILENT:
        return replace(context, asker="") if asker == context.asker else context
    links = (Ref(s.urn, s.text) for s in spans_in(answer.body) if isinstance(s, EntityLink))
    opens = (b.action for b in buttons_in(answer.body) if b.label in ("Show more", "Details"))
    context = replace(
        context,
        report_id=answer.report.id if answer.report else context.report_id,
        taught=answer.taught or context.taught,
        pending=answer.pending or (None if request or answer.is_farewell else context.pending),
        has_left=answer.is_farewell or (context.has_left and bool(turn.question.action)),
        shown=tuple({ref.urn: ref for ref in (*links, *context.shown)}.values())[:_SHOWN_KEPT],
        listed=_listed(request, answer) or context.listed,
        more=next(opens, None),
        listing=request.action if isinstance(request, ListAssets) else None,
        asker=asker,
    )
    if answer.is_worked_out and not answer.report:
        # Whatever the rules had made of the question, "it" is now what the model spoke of.
        request = Lookup(intent=Intent.DESCRIPTION, asset=next(iter(answer.subjects), ""))
        context = replace(context, pending=None)
    return _with_subject(turn, context, request, answer) if request else context


def _listed(request: Request | None, answer: Answer) -> tuple[Urn, ...]:
    if answer.report:
        return tuple(suspect.asset.urn for suspect in answer.report.suspects)
    if answer.pending:
        return tuple(answer.pending.options)
    said = tuple(block for block in answer.body if isinstance(block, Paragraph | Bullets))
    if isinstance(request, Lookup) and request.intent in (Intent.COLUMN, Intent.CALCULATION):
        said = said[:1]  # the tables further on are evidence, and no list
    urns = dict.fromkeys(s.urn for s in spans_in(said) if isinstance(s, EntityLink))
    subject = answer.subjects if len(answer.subjects) == 1 else ()
    return tuple(u for u in urns if kind_of(u) in DATA_KINDS and u not in subject)[:_SHOWN_KEPT]


def _with_subject(
    turn: Turn, context: ThreadContext, request: Request, answer: Answer
) -> ThreadContext:
    urn, column = getattr(request, "asset", ""), getattr(request, "column", "")
    if isinstance(request, Lookup) and request.intent == Intent.COMPARE and urn == context.subject:
        urn = request.other or urn  # "it" is the one that was just brought in
    if isinstance(request, Lookup | Investigate):
        intent = request.intent if isinstance(request, Lookup) else request.concern.value
        context = replace(context, intent=intent)
    elif context.report_id:  # under a report, a command names an asset in passing
        return context
    # After a detour to a person or a tag, "it" still means the table.
    if urn in turn.seen and kind_of(urn) not in (Kind.USER, Kind.GROUP, Kind.TAG):
        asset = turn.seen[urn][0]
        visited = tuple(dict.fromkeys((*context.visited, asset.ref)))[:_SHOWN_KEPT]
        columns = asset.columns[:_SHOWN_KEPT] if context.intent == Intent.COLUMNS else ()
        context = replace(context, columns=tuple(each.name for each in columns))
        # "Same for X" makes a list of two, for "who owns them?".
        is_repeat = context.intent == turn.context.intent and asset.urn not in context.listed
        if is_repeat and context.subject not in (None, asset.urn) and not _listed(request, answer):
            context = replace(context, listed=(str(context.subject), asset.urn))
        column = column or answer.column
        return replace(
            context, subject=asset.urn, name=title_of(asset), column=column, visited=visited
        )
    if (
        isinstance(request, Lookup)
        and answer.subjects
        and kind_of(answer.subjects[0]) in DATA_KINDS
    ):
        # After a search, "it" is the best match.
        best = next((ref for ref in context.shown if ref.urn == answer.subjects[0]), None)
        visited = tuple(dict.fromkeys(filter(None, (*context.visited, best))))[:_SHOWN_KEPT]
        name = Name(id_of(answer.subjects[0])).segments[-1]
        if request.intent in _FINDING or len(answer.subjects) == 1:
            subject, column = answer.subjects[0], answer.column
            return replace(context, subject=subject, name=name, column=column, visited=visited)
    return context
