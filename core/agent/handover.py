"""Which questions go to the model, and the button that sends any other."""

import re
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

from core.domain.conversation import Answer, Route
from core.domain.layout import Buttons
from core.domain.phrases import shortened, words_of
from core.domain.report import Concern, Report
from core.domain.requests import (
    Intent,
    Investigate,
    ListAssets,
    Lookup,
    Request,
    ThinkHarder,
)
from core.domain.urns import Kind, kind_of
from core.health.rules import assertion, run
from core.llm.checking import CODE_LIKE
from core.routing.commands import parse
from core.routing.reading import Reading
from core.turn import Turn

_PLAIN_WORDS = 6  # a question this short has one step
_LONG_WORDS = 22
_BUTTON_CHARS = 1400
# The rules know each of these words, and so may be sure of a question that has a second step.
_SECOND_STEP = re.compile(
    r"(?i)\w (?:that|which|whose) (?:are|is|has|have|do|does|\w+s|feed|read|use|depend)\b"
    r"|\b(?:and|then) (?:their|who|which|what|how|why|where|when|is|are|do|does)\b"
    r"|\b(?:both|each|most|least|fewest|only|but|except|than|among|also|differ\w*|explain|walk"
    r"|(?:any|all|which|many) of|in common)\b|\?.*\?"
)
_ASKABLE = (Lookup, ListAssets, Investigate)


class Need(Enum):
    NONE = auto()
    ANSWER = auto()
    HYPOTHESIS = auto()


def _is_for_model(turn: Turn) -> bool:
    """Neither people's talk among themselves nor an alert that nobody asked about."""
    question = turn.question
    return question.addressed or bool(question.asker and question.asker.id == turn.context.asker)


def is_doubted(turn: Turn, reading: Reading) -> bool:
    """Whether an investigation may not be what was asked for."""
    if not isinstance(reading.requests[0], Investigate) or turn.question.alert:
        return False
    is_unsure = reading.is_guess or _is_involved(turn, reading.requests)
    return _is_for_model(turn) and _is_typed(turn) and is_unsure


def need_of(turn: Turn, requests: Sequence[Request], answer: Answer) -> Need:
    question = turn.question
    is_settled = answer.private or answer.is_courtesy or answer.is_farewell
    if is_settled or not _is_for_model(turn) or not all(isinstance(r, _ASKABLE) for r in requests):
        return Need.NONE
    if answer.report and not turn.is_doubted:
        return Need.HYPOTHESIS if _is_unsettled(answer.report) else Need.NONE
    command = None if requests else parse(question.text, question.addressed)
    if not _is_typed(turn) or (command and command.is_plain):
        return Need.NONE
    if answer.route is Route.LOOKUP:
        is_declined = any(isinstance(r, Lookup) and r.intent == Intent.FIGURE for r in requests)
        is_needed = answer.hedged or is_declined or (requests and _is_involved(turn, requests))
    elif answer.route is Route.CLARIFY:  # only the asker knows which namesake they mean
        is_needed = len(question.text.split()) > _PLAIN_WORDS
    else:
        is_needed = answer.route in (Route.HELP, Route.NOT_FOUND, Route.INVESTIGATION)
    return Need.ANSWER if is_needed else Need.NONE


def _is_typed(turn: Turn) -> bool:
    question = turn.question
    return bool(question.text.strip()) and not (question.action or question.investigate)


def _is_involved(turn: Turn, requests: Sequence[Request]) -> bool:
    text = turn.question.text
    asked = set(words_of(" ".join(request.model_dump_json() for request in requests)))
    # The rules know no language that is written in other letters.
    if any(word.isalpha() and not word.isascii() for word in set(words_of(text)) - asked):
        return True
    if len(text.split()) <= _PLAIN_WORDS:
        return False
    has_other_name = any(set(words_of(name)) - asked for name in CODE_LIKE.findall(text))
    # A complaint is often long, and says no more for that.
    is_long = len(text.split()) > _LONG_WORDS and not isinstance(requests[0], Investigate)
    return is_long or has_other_name or bool(_SECOND_STEP.search(text))


def _is_unsettled(report: Report) -> bool:
    """Whether it found no cause, or only the table at which a test or a build fails."""
    if not report.suspects:
        return report.concern in (Concern.WRONG, Concern.STALE)
    first = report.suspects[0]
    is_symptom = all(each.rule in (assertion.RULE.name, run.RULE.name) for each in first.evidence)
    return first.is_weak or (is_symptom and kind_of(first.asset.urn) is Kind.DATASET)


def with_think_harder(
    turn: Turn, requests: Sequence[Request], answer: Answer, kept: str = ""
) -> Answer:
    """Adds the button in a row of its own, which is left out when a private answer is shared."""
    is_answer = answer.route in (Route.LOOKUP, Route.INVESTIGATION, Route.NOT_FOUND, Route.CLARIFY)
    if not (turn.question.thread and is_answer and answer.body):
        return answer
    text = turn.question.text.strip() or _in_words(requests, answer)
    asset, report = next(iter(answer.subjects), ""), answer.report.id if answer.report else ""
    while text and len(ascii(text + asset)) > _BUTTON_CHARS:
        text = shortened(text, len(text) * 3 // 4) if len(text) > 4 else ""
    if not text:
        return answer
    button = ThinkHarder(text=text, asset=asset, report=report, kept=kept).button("Think harder")
    return replace(answer, body=(*answer.body, Buttons((button,))))


def _in_words(requests: Sequence[Request], answer: Answer) -> str:
    """What a button or a bare mention asked."""
    match requests:
        case [ThinkHarder(text=text)]:
            return text
        case [Lookup() as lookup]:
            return f"Tell me more: {lookup.intent} {lookup.column} {lookup.topic}".strip()
    return "What is the cause?" if answer.report else "Tell me more about your last answer."
