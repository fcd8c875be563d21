"""From a typed command to the change that it asks for."""

import re
from dataclasses import dataclass, replace

from core.catalog.assets import Asset
from core.catalog.models import Part, Ref
from core.conversation import Answer, Route, Utterance, reply
from core.investigation.report import Report
from core.investigation.reports import Reports
from core.layout import Action, Button, Buttons, Code, Link, paragraph, text_of
from core.memory.service import Memory
from core.phrases import counted, shortened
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
    Verb.DRAFT: DRAFT_PARTS,
    Verb.RAISE: (Part.SIGNALS,),
    Verb.RESOLVE: (Part.SIGNALS,),
}
_POINTING = {"it", "this", "that", "the", "same", "one", "asset", "table", "view", "dataset"}
_POINTING |= {"model", "dashboard", "chart", "job", "pipeline", "term", "column", "field"}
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
        facts = await self.memory.facts_about(asset.urns)
        return await draft(turn, asset, column, [fact.claim for fact in facts])

    async def hot_paths(self, turn: Turn) -> Change:
        earlier = await self.proposals.where("target", HOT_PATHS)
        written = [p for p in earlier if p.state in (State.APPLIED, State.PARTIAL)]
        return await self.documents.hot_paths(turn, written[-1:])

    async def _subject(self, turn: Turn, command: Command) -> Subject | Answer:
        """The router forgives words that it cannot place. A write must not."""
        subject = await self.router.find_subject(turn, command.target, _PARTS[command.verb])
        if isinstance(subject, Answer):
            return subject
        asset, typed = subject.asset, set(_words(command.target).split())
        own = set(_words(" ".join([asset.name, subject.column, *asset.urns])).split())
        if "and" in typed - own and not turn.question.subject:
            raise Refusal("A proposal changes one asset or column. Ask for each in turn.")
        if (typed - own) & {"column", "field"} and not subject.column:
            raise Refusal(f"I could not tell which column you mean. Write {asset.name}.its_name")
        naming = typed - _POINTING
        if naming and not (naming & own or subject.caveat or turn.question.subject):
            told = "I could not tell which asset this is: "
            return reply(Route.NOT_FOUND, told, Code(command.target), ". Give its name or link.")
        return subject

    async def _change_to(self, turn: Turn, subject: Subject, command: Command) -> Change | Answer:
        asset = await with_parts(turn, subject, *_PARTS[command.verb])
        if command.verb is Verb.RESOLVE:
            return resolution(asset, command.text)
        if command.verb is Verb.RAISE:
            report = await self._report(turn)
            known = report.verdict if report and report.subject.urn in asset.urns else ""
            return raise_incident(turn, asset, command.text or known, turn.question.permalink)
        if command.verb is Verb.DRAFT:
            return await self.drafted(turn, asset, subject.column)
        return describe(asset, subject.column, command.text)

    async def _report(self, turn: Turn) -> Report | None:
        return await self.reports.load(turn.context.report_id) if turn.context.report_id else None

    async def _save(self, turn: Turn, noun: str) -> Change:
        """A bare "this" is the fact just taught, else a report not yet offered, else the thread."""
        if noun in ("report", "investigation"):
            if not (report := await self._report(turn)):
                raise Refusal("There is no report in this thread. Ask me to investigate first.")
            return replace(await self.documents.report(turn, report), repeats_thread=True)
        transcript = await turn.question.transcript() if turn.question.transcript else ()
        said = [u for u in transcript if u.text.strip() and not _asks_to_save(u)]
        asset = await read_asset(turn, turn.context.subject) if turn.context.subject else None
        if noun in ("", "fact", "note"):
            recent = said if noun else said[-2:]
            if asset and (change := await self._fact(turn, asset, recent)):
                return change
            if noun:
                raise Refusal("Nobody taught me a fact in this thread. Start with “remember: …”.")
            report = await self._report(turn)
            if report and not await self.proposals.where("source", report.id):
                return replace(await self.documents.report(turn, report), repeats_thread=True)
        if not said:
            raise Refusal("There is nothing to save here. Say “save this” inside a thread.")
        about: Ref | None = asset.ref if asset else None
        return await self.documents.thread(turn, about, said)

    async def _fact(self, turn: Turn, asset: Asset, said: list[Utterance]) -> Change | None:
        facts = await self.memory.facts_about(asset.urns)
        for utterance in reversed(said):
            for fact in facts:
                if _words(fact.claim) in _words(utterance.text):
                    by = Link(fact.author, fact.permalink) if fact.permalink else fact.author
                    return await self.documents.fact(turn, asset.ref, fact.id, fact.claim, (by,))
        return None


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


def _asks_to_save(utterance: Utterance) -> bool:
    command = parse(re.sub(r"^\s*@\S+", "", utterance.text))
    return bool(command and command.verb is Verb.SAVE)


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))
