"""What people say about the thread's report. Its own assets are matched with no search."""

from dataclasses import replace

from core.domain.assets import Asset
from core.domain.conversation import Answer, Route, reply
from core.domain.entities import Entity
from core.domain.report import Node, Report
from core.domain.requests import Intent, Investigate, Request, ShowReport, View
from core.domain.urns import Urn, platform_of
from core.routing.classifier import Classifier, Wording
from core.routing.clauses import Clause, Message
from core.routing.intents import CONCERNS, EVEN, SURE, Ask, label
from core.routing.language import language, says
from core.routing.mentions import Mention, match_names
from core.routing.names import Name, Weight, names_in
from core.routing.tokens import Shape, Token, tokenize
from core.turn import Turn

RECHECK, EXCLUDE, INCLUDE = "recheck", "exclude", "include"
_VIEWS: dict[str, View] = {
    "explain": "explain",
    "summary": "summary",
    "timeline": "timeline",
    "next": "next",
    "checked": "checked",
}
ABOUT_A_REPORT = frozenset({*_VIEWS, RECHECK, EXCLUDE, INCLUDE})


def follow_up(
    turn: Turn, tokens: list[Token], report: Report, classifier: Classifier, is_for_us: bool
) -> Request | Answer | None:
    message = _against(tokens, report)
    is_current = turn.context.subject in (None, report.subject.urn, *_suspects(report))

    def rank(wording: Wording) -> list[tuple[str, float]]:
        own = classifier.rank(wording, ABOUT_A_REPORT.__contains__)
        return own if own[0][1] == 1 and len(own) == 1 else classifier.rank(wording)

    asks = [label(clause, rank) for clause in message.clauses]
    # Beside a real question, a lone "why" is not the question.
    is_busy = any(a.is_lookup and a.is_clear and says("request", a.clause.masked) for a in asks)
    candidates = [label(message.whole, rank), *([] if is_busy else asks)]
    for ask in sorted(candidates, key=lambda ask: -ask.confidence):
        if ask.confidence >= EVEN and (found := _request(turn, ask, report, is_for_us, is_current)):
            return found
    return None


def _request(
    turn: Turn, ask: Ask, report: Report, is_for_us: bool, is_current: bool
) -> Request | Answer | None:
    clause, known = ask.clause, language()
    named, is_question = _nodes_in(clause, report), turn.question.text.rstrip().endswith("?")
    is_stranger = not named and clause.is_named
    if ask.label in (EXCLUDE, INCLUDE):
        meant = named or (_suspects(report)[:1] if clause.refers_back and not clause.slots else [])
        if is_question and meant:  # a question never changes a diagnosis
            return ShowReport(verb="explain", report=report.id, asset=meant[0])
        if not is_for_us or ask.confidence < SURE:
            return None
        if is_stranger and clause.lead and turn.question.addressed:
            name = clause.lead.mention.name.text
            told = f"{name} was not among the assets that I checked for {report.subject.name}"
            return reply(Route.LOOKUP, f"{told}, so the report stands.")
        if ask.label == EXCLUDE:
            return again(turn, report, {*report.excluded, *meant}) if meant else None
        is_back = not named or set(named) & set(report.excluded)
        if report.excluded and is_back:
            return again(turn, report, set(report.excluded) - set(named or report.excluded))
        return ShowReport(verb="explain", report=report.id, asset=named[0]) if named else None
    if is_stranger:
        return None
    if ask.label == RECHECK:
        is_order = is_for_us or is_question or (ask.is_clear and not named)
        return again(turn, report, set(report.excluded)) if is_order else None
    view = _VIEWS.get(ask.label) if is_for_us or is_question or ask.is_clear else None
    is_of_a_column = turn.context.column and turn.context.intent not in CONCERNS
    if is_current and not clause.slots and not is_of_a_column:
        is_about_cause = "who" in clause.words and clause.words & known.words["origins"]
        if is_about_cause and report.suspects:
            view = "contacts"
        elif ask.label == Intent.DOWNSTREAM and not clause.words & {"it"}:
            view = "affected"
        elif (
            ask.label == Intent.OWNER
            and clause.words & known.aspects["calling"]
            and report.suspects
        ):
            view = "contacts"
    return ShowReport(verb=view, report=report.id, asset=next(iter(named), "")) if view else None


def again(turn: Turn, report: Report, excluded: set[Urn]) -> Investigate:
    return Investigate(
        asset=report.subject.urn,
        concern=report.concern,
        column=report.column,
        afresh=True,
        question=turn.question.alert,
        excluded=frozenset(excluded),
        leads=tuple(_suspects(report)),
    )


def nodes_named(text: str, report: Report) -> tuple[Urn, ...]:
    """In the order of the text, nearest first among namesakes, and none that follows a "not"."""
    message = _against(tokenize(text), report)
    words = ["", *(token.word for token in message.tokens)]
    mentions = sorted(message.mentions, key=lambda mention: mention.name.start)
    affirmed = (m for m in mentions if words[m.name.start] not in language().negations)
    return tuple(asset.urn for mention in affirmed for asset in mention.assets)


def _against(tokens: list[Token], report: Report) -> Message:
    nearest_first = sorted(report.graph, key=lambda node: node.depth)
    assets = {node.asset.urn: _stub(node) for node in nearest_first}
    names = names_in(tokens)
    linked = [
        Mention(Name(token.text, start=n, end=n + 1), (assets[token.text],))
        for n, token in enumerate(tokens)
        if token.shape is Shape.URN and token.text in assets
    ]
    mentions = [
        mention
        if mention.name.weight
        else replace(mention, name=replace(mention.name, weight=Weight.PLAIN))
        for mention in match_names(names, assets.values(), ())
        if mention.name.text not in language().cues
    ]
    return Message(tokens, names, [*linked, *mentions], has_subject=True)


def _stub(node: Node) -> Asset:
    urn = node.asset.urn
    return Asset((Entity(urn, node.asset.name, platform=platform_of(urn)),))


def _nodes_in(clause: Clause, report: Report) -> list[Urn]:
    """Among namesakes, those on the platform that was named; of those, the suspects."""
    found = []
    for slot in clause.slots:
        urns = [a.urn for a in slot.mention.assets if slot.platform in ("", a.main.platform)]
        found += [urn for urn in (*_suspects(report), *report.excluded) if urn in urns] or urns
    return found


def _suspects(report: Report) -> list[Urn]:
    return [suspect.asset.urn for suspect in report.suspects]
