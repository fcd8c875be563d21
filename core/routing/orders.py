"""From a command to its request, with the asset that it names."""

from dataclasses import replace
from typing import Literal, assert_never

from core.domain.conversation import Answer, Route, Utterance, reply
from core.domain.errors import InputError
from core.domain.layout import note, paragraph
from core.domain.report import Report
from core.domain.requests import (
    Forget,
    ListProposals,
    OwnWords,
    ProposeHotPaths,
    Recall,
    Remember,
    Request,
    Review,
    Save,
    TeachCause,
)
from core.domain.urns import Kind
from core.memory.findings import MAX_CLAIM_CHARS
from core.memory.handlers import teacher
from core.memory.teaching import checked_claim
from core.routing.changes.requests import read_changes
from core.routing.claims import discussed, is_assumed, others_named, subject_of
from core.routing.commands import TO_MEMORY, Command, Verb, parse, points_back
from core.routing.finder import find_subject
from core.routing.followups import nodes_named
from core.routing.moments import split_moment
from core.routing.names import key_of
from core.routing.reading import Reading
from core.turn import Turn
from core.writeback.handlers import NOBODY, OFF, refused

_SAVED: dict[str, Literal["fact", "report", "thread"]] = {
    "fact": "fact",
    "report": "report",
    "thread": "thread",
}


async def read_command(
    turn: Turn, command: Command, report: Report | None, may_write: bool
) -> Reading | Answer | None:
    """None where it is, after all, talk among people."""
    verb, question = command.verb, turn.question
    if verb not in (Verb.CHANGE, *TO_MEMORY):
        if verb in (Verb.PENDING, Verb.DECIDE) and not question.addressed:
            return None
        if not (may_write and question.asker):
            return refused(NOBODY if may_write else OFF)
    try:
        read = await _read(turn, command, report, may_write)
    except InputError as error:
        return reply(Route.MEMORY, str(error), private=True)
    return Reading((read,)) if isinstance(read, Request) else read


async def _read(
    turn: Turn, command: Command, report: Report | None, may_write: bool
) -> Request | Reading | Answer | None:
    match command.verb:
        case Verb.CHANGE:
            return await read_changes(turn, command.wishes, command.appeal, may_write)
        case Verb.DECIDE:
            return refused("Use the buttons on the proposal, or react to it, so I know which one.")
        case Verb.SAVE:
            return await _save(turn, command.target)
        case Verb.HOT_PATHS:
            return ProposeHotPaths()
        case Verb.PENDING:
            return ListProposals()
        case Verb.REVIEW:
            return Review()
        case Verb.REMEMBER:
            return await _remember(turn, command.text)
        case Verb.FORGET:
            return await _forget(turn, command.text)
        case Verb.SHARE | Verb.UNSAY:
            if not (meant := command.target.lower() or turn.context.taught):
                return None
            return OwnWords(verb="share" if command.verb is Verb.SHARE else "erase", id=meant)
        case Verb.MINE:
            return OwnWords(verb="list")
        case Verb.RECALL:
            return await _recall(turn, command.text)
        case Verb.CAUSE:
            if report:
                return TeachCause(
                    report=report.id, text=command.text, named=nodes_named(command.text, report)
                )
            if turn.question.addressed:
                raise InputError(
                    "Say that in the thread of a report, or use “remember: …” and name the asset."
                )
            return None
    assert_never(command.verb)


async def _save(turn: Turn, noun: str) -> Save:
    """A bare "this" is the fact that was just taught, if one was."""

    def verb_of(utterance: Utterance) -> Verb | None:
        words = utterance.text.split()
        command = parse(" ".join(words[1:] if words[0].startswith("@") else words))
        return command.verb if command else None

    transcript = await turn.question.transcript() if turn.question.transcript else ()
    said = tuple(u for u in transcript if u.text.strip() and verb_of(u) is not Verb.SAVE)
    is_lesson = turn.context.taught and {Verb.REMEMBER, Verb.CAUSE} & set(map(verb_of, said[-2:]))
    what = _SAVED.get(noun) or ("fact" if is_lesson else "any")
    assets = await discussed(turn, said) if what in ("thread", "any") else ()
    return Save(what=what, said=said, assets=assets)


async def _remember(turn: Turn, text: str) -> Reading | Answer:
    teacher(turn)
    subject = await subject_of(turn, claim := checked_claim(text))
    refusal = paragraph("I did not keep that. Name the asset in the catalogue that it is about.")
    if isinstance(subject, Answer):
        is_unknown = subject.route is Route.NOT_FOUND
        return replace(subject, body=(refusal, *subject.body)) if is_unknown else subject
    if subject.asset.kind is Kind.USER:
        return Answer(Route.MEMORY, (refusal,), private=True)
    urn, others = (
        turn.keep(subject.asset, subject.parts),
        await others_named(turn, claim, subject.asset),
    )
    notes = [note(*subject.caveat)] if subject.caveat else []
    if is_assumed(claim, subject):
        notes.append(note("You named no asset, so I took this to be about this thread's."))
    return Reading(
        (Remember(asset=urn, claim=claim, column=subject.column, mentions=others),), tuple(notes)
    )


async def _forget(turn: Turn, text: str) -> Request | Answer:
    teacher(turn)
    if len(text) > MAX_CLAIM_CHARS:
        raise InputError("No fact is that long. Say “forget” and its id, or a few of its words.")
    text = turn.context.taught if points_back(text) else text
    if len(key := text.strip("` .!").lower()) == 12 and not key.strip("0123456789abcdef"):
        return Forget(id=key)
    subject = await find_subject(turn, text or "it")
    return (
        subject
        if isinstance(subject, Answer)
        else Forget(asset=turn.keep(subject.asset), text=text)
    )


async def _recall(turn: Turn, text: str) -> Request | Reading | Answer:
    text, moment = split_moment(text, turn.now)
    if moment and not (key_of(text) or turn.context.subject or turn.question.alert):
        return Recall(asset="", moment=moment)
    if isinstance(subject := await find_subject(turn, text), Answer):
        return subject
    notes = (note(*subject.caveat),) if subject.caveat else ()
    return Reading((Recall(asset=turn.keep(subject.asset), moment=moment),), notes)
