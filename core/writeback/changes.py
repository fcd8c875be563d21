"""From a typed command to the change that it asks for."""

import re
from dataclasses import dataclass, replace

from rapidfuzz import fuzz

from core.domain.assets import Asset
from core.domain.conversation import Answer, Route, Utterance, reply
from core.domain.entities import Part
from core.domain.layout import Action, Button, Buttons, Code, paragraph, text_of
from core.domain.phrases import counted, shortened
from core.domain.report import Report
from core.investigation.report_store import Reports
from core.memory.commands import is_lesson
from core.memory.handlers import Memory
from core.memory.wording import doubt
from core.routing.language import ENVIRONMENTS, PLATFORMS
from core.routing.reading import Subject
from core.routing.router import Router
from core.turn import Turn
from core.writeback.commands import Command, Verb, parse
from core.writeback.descriptions import describe
from core.writeback.documents import HOT_PATHS, Documents
from core.writeback.drafting import DRAFT_PARTS, draft
from core.writeback.incidents import active_incidents, raise_incident, resolve_incident
from core.writeback.proposal import Change, Refusal, State
from core.writeback.revising import read_asset
from core.writeback.store import Proposals

_PARTS = {
    Verb.DESCRIBE: (Part.SCHEMA,),
    Verb.APPEND: (Part.SCHEMA,),
    Verb.DRAFT: DRAFT_PARTS,
    Verb.RAISE: (Part.SIGNALS,),
    Verb.RESOLVE: (Part.SIGNALS,),
}
_COLUMN_WORDS = {"column", "field", "kolom"}
_POINTING_TEXT = (
    "it its this that the our my same one of in on from for s called named asset table view dataset"
    " model dashboard chart job task pipeline dag term glossary tag domain data product topic"
    " schema database ini itu di pada tabel"
)
_POINTING = {*_POINTING_TEXT.split(), *_COLUMN_WORDS}
_LINK = re.compile(r"\S*urn(?::|%3A)li\S*", re.IGNORECASE)
_LEAST_LIKENESS = 70  # of a mistyped word to the one that was meant, in per cent
_MOST_CHOICES = 10
_BUTTON_MESSAGE_CHARS = 250  # even escaped as JSON, it fits in a button


@dataclass(frozen=True)
class Requests:
    router: Router
    reports: Reports
    memory: Memory
    documents: Documents
    proposals: Proposals

    async def change_for(self, turn: Turn, command: Command) -> Change | Answer:
        """An answer where the asset or the incident is in doubt."""
        if command.verb is Verb.HOT_PATHS:
            return await self.hot_paths(turn)
        if command.verb is Verb.SAVE:
            return await self._save(turn, command.target.lower())
        subject = await self._subject(turn, command)
        if isinstance(subject, Answer):
            return subject
        change = await self._change_to(turn, subject, command)
        if isinstance(change, Answer):
            return change
        return replace(change, remark=f"{text_of(subject.caveat)} {change.remark}".strip())

    async def drafted(self, turn: Turn, asset: Asset, column: str = "") -> Change:
        facts = await self.memory.facts_about(turn, asset.urns)
        return await draft(turn, asset, column, [fact.claim for fact in facts])

    async def hot_paths(self, turn: Turn) -> Change:
        earlier = await self.proposals.where("target", HOT_PATHS)
        written = [p for p in earlier if p.state in (State.APPLIED, State.PARTIAL)]
        return await self.documents.hot_paths(turn, written[-1:])

    async def _subject(self, turn: Turn, command: Command) -> Subject | Answer:
        """The router forgives words that it cannot place. A write must not."""
        before = replace(turn.context)
        subject = await self.router.find_subject(turn, command.target, _PARTS[command.verb])
        if isinstance(subject, Answer):
            return subject
        understood, turn.context = turn.context, before  # a refused guess must not become "it"
        stray = _stray_words(command.target, subject)
        if "and" in stray:
            raise Refusal("A proposal changes one asset or column. Ask for each in turn.")
        asset = subject.asset
        if not subject.column and _COLUMN_WORDS & (_words(command.target) - _words(asset.name)):
            raise Refusal(f"I could not tell which column you mean. Write {asset.name}.its_name")
        if stray and not turn.question.subject:
            told = "I could not tell which asset this is: "
            return reply(Route.NOT_FOUND, told, Code(command.target), ". Give its name or link.")
        turn.context = understood
        return subject

    async def _change_to(self, turn: Turn, subject: Subject, command: Command) -> Change | Answer:
        asset = await with_parts(turn, subject, *_PARTS[command.verb])
        if command.verb is Verb.RESOLVE:
            return resolution(asset, command.text)
        if command.verb is Verb.RAISE:
            report = await self._report(turn)
            known = ""
            is_about_it = report and report.suspects and report.subject.urn in asset.urns
            if report and is_about_it and not await self.memory.withdrawal(report.id):
                known = f"Fault traced to {report.suspects[0].asset.name}\n{report.verdict}"
            return raise_incident(turn, asset, command.text or known, turn.question.permalink)
        if command.verb is Verb.DRAFT:
            return await self.drafted(turn, asset, subject.column)
        text = command.text
        if command.verb is Verb.APPEND and text:
            described = asset.column(subject.column) if subject.column else asset
            text = f"{described.description if described else ''}\n\n{text}"
        return describe(asset, subject.column, text)

    async def _report(self, turn: Turn) -> Report | None:
        return await self.reports.load(turn.context.report_id) if turn.context.report_id else None

    async def _save(self, turn: Turn, noun: str) -> Change:
        """A bare "this" is the fact just taught, else a report not yet offered, else the thread."""
        transcript = await turn.question.transcript() if turn.question.transcript else ()
        said = [u for u in transcript if u.text.strip() and not _asks_to_save(u)]
        if noun in ("fact", "note", "fakta") or (not noun and _has_just_taught(turn, said)):
            return await self._fact(turn)
        report = await self._report(turn)
        is_unoffered = report and not await self.proposals.where("source", report.id)
        if noun in ("report", "investigation", "laporan") or (not noun and is_unoffered):
            if not report:
                raise Refusal("There is no report in this thread. Ask me to investigate first.")
            if how := await self.memory.withdrawal(report.id):
                raise Refusal(f"That report has been {how}. Ask me to investigate again.")
            return replace(await self.documents.report(turn, report), repeats_thread=True)
        if not said:
            raise Refusal("There is nothing to save here. Say “save this” inside a thread.")
        about = (await read_asset(turn, turn.context.subject)).ref if turn.context.subject else None
        return await self.documents.thread(turn, about, said)

    async def _fact(self, turn: Turn) -> Change:
        if not turn.context.taught:
            raise Refusal("Nobody taught me a fact in this thread. Start with “remember: …”.")
        checked = await self.memory.freshness(turn, turn.context.taught)
        if not checked.is_fresh or checked.is_disputed:
            how = await self.memory.withdrawal(checked.finding.id)
            why = f"It has been {how}." if how else doubt(checked) or "It is waiting for review."
            raise Refusal(f"I will not save “{checked.finding.claim}”. {why}")
        return await self.documents.fact(turn, checked.finding)


async def with_parts(turn: Turn, subject: Subject, *parts: Part) -> Asset:
    if subject.parts.issuperset(parts):
        return subject.asset
    return await read_asset(turn, subject.asset.urn, *parts)


def resolution(asset: Asset, message: str, chosen: str = "") -> Change | Answer:
    active = [i for i in active_incidents(asset) if chosen in ("", i.urn)]
    if not active:
        raise Refusal(f"{asset.name} has no {'such ' * bool(chosen)}active incident to resolve.")
    if len(active) == 1:
        return resolve_incident(asset, active[0], message)
    args = {"urn": asset.urn, "text": shortened(message, _BUTTON_MESSAGE_CHARS)}
    buttons = tuple(
        Button(
            shortened(i.title or i.urn, 70), Action("proposal.resolve", args | {"incident": i.urn})
        )
        for i in active[:_MOST_CHOICES]
    )
    question = f"{asset.name} has {counted(len(active), 'active incident')}. Which is resolved?"
    return Answer(Route.CLARIFY, (paragraph(question), Buttons(buttons)), (asset.urn,))


def _stray_words(target: str, subject: Subject) -> set[str]:
    """Those that say something else than the subject, as "upstream" in "the upstream of orders"."""
    asset = subject.asset
    own = _words(
        " ".join([*(t.name for t in asset.twins), asset.sort, subject.column, *asset.urns])
    )
    return {
        word
        for word in _words(_LINK.sub("", target)) - own - _POINTING
        if (PLATFORMS.get(word) or ENVIRONMENTS.get(word, "")).casefold() not in own
        and word not in re.sub(r"[\W_]", "", f"{asset.name}{subject.column}".casefold())
        and not any(fuzz.ratio(word, known) >= _LEAST_LIKENESS for known in own)
    }


def _unaddressed(utterance: Utterance) -> str:
    return re.sub(r"^\s*@\S+", "", utterance.text)


def _asks_to_save(utterance: Utterance) -> bool:
    command = parse(_unaddressed(utterance))
    return bool(command and command.verb is Verb.SAVE)


def _has_just_taught(turn: Turn, said: list[Utterance]) -> bool:
    return bool(turn.context.taught) and any(is_lesson(_unaddressed(u)) for u in said[-2:])


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))
