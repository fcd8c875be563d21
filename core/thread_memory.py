"""What a thread remembers after an answer. Nothing else changes a thread."""

from dataclasses import replace

from core.domain.conversation import Answer, Route
from core.domain.entities import Ref
from core.domain.layout import Bullets, EntityLink, Paragraph, buttons_in, spans_in
from core.domain.requests import Intent, Investigate, Lookup, Request
from core.domain.thread import ThreadContext
from core.domain.urns import Kind, Urn, id_of, kind_of
from core.routing.mentions import DATA_KINDS
from core.routing.names import Name, title_of
from core.turn import Turn

_SHOWN_KEPT = 40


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
        listed=_listed(answer) or context.listed,
        more=next(opens, None),
        asker=asker,
    )
    if answer.is_worked_out and not answer.report:
        # Whatever the rules had made of the question, "it" is now what the model spoke of.
        request = Lookup(intent=Intent.DESCRIPTION, asset=next(iter(answer.subjects), ""))
        context = replace(context, pending=None)
    return _with_subject(turn, context, request, answer) if request else context


def _listed(answer: Answer) -> tuple[Urn, ...]:
    if answer.report:
        return tuple(suspect.asset.urn for suspect in answer.report.suspects)
    if answer.pending:
        return tuple(answer.pending.options)
    said = tuple(block for block in answer.body if isinstance(block, Paragraph | Bullets))
    urns = dict.fromkeys(s.urn for s in spans_in(said) if isinstance(s, EntityLink))
    subject = answer.subjects if len(answer.subjects) == 1 else ()
    return tuple(u for u in urns if kind_of(u) in DATA_KINDS and u not in subject)[:_SHOWN_KEPT]


def _with_subject(
    turn: Turn, context: ThreadContext, request: Request, answer: Answer
) -> ThreadContext:
    urn, column = getattr(request, "asset", ""), getattr(request, "column", "")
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
        if is_repeat and context.subject not in (None, asset.urn) and not _listed(answer):
            context = replace(context, listed=(str(context.subject), asset.urn))
        column = column or answer.column
        return replace(
            context, subject=asset.urn, name=title_of(asset), column=column, visited=visited
        )
    names = {Name(id_of(each)).segments[-1].casefold() for each in answer.subjects}
    if (
        isinstance(request, Lookup)
        and len(names) == 1
        and kind_of(answer.subjects[0]) in DATA_KINDS
    ):
        column = request.topic if request.intent == Intent.COLUMN_SEARCH else ""
        return replace(context, subject=answer.subjects[0], name=names.pop(), column=column)
    return context
