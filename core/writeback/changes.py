"""From a request to the change that it asks for."""

from dataclasses import dataclass, replace
from typing import assert_never

from core.domain.assets import Asset
from core.domain.conversation import Answer, Route
from core.domain.entities import Part
from core.domain.layout import Buttons, paragraph
from core.domain.phrases import counted, shortened, words_of
from core.domain.requests import (
    ChangeRequest,
    ProposeColumnDescriptions,
    ProposeDeprecation,
    ProposeDescription,
    ProposeHotPaths,
    ProposeIncident,
    ProposeLabels,
    ProposeReport,
    ProposeResolution,
    Save,
)
from core.investigation.report_store import Reports
from core.memory.handlers import Memory
from core.turn import Turn
from core.writeback.columns import document_columns
from core.writeback.deprecations import deprecate
from core.writeback.descriptions import describe
from core.writeback.documents import HOT_PATHS, Documents
from core.writeback.drafting import DRAFT_PARTS, draft
from core.writeback.incidents import (
    active_incidents,
    open_already,
    raise_incident,
    resolve_incident,
)
from core.writeback.labels import relabel
from core.writeback.planned_writes import observed, read_targets
from core.writeback.proposal import Change, Refusal, State
from core.writeback.store import Proposals
from core.writeback.targets import read_asset

_MOST_CHOICES = 10
_BUTTON_MESSAGE_CHARS = 250  # even escaped as JSON, it fits in a button


@dataclass(frozen=True)
class Changes:
    reports: Reports
    memory: Memory
    documents: Documents
    proposals: Proposals

    async def change_for(self, turn: Turn, request: ChangeRequest) -> Change | Answer:
        """An answer where it is in doubt which incident is meant."""
        match request:
            case ProposeDescription():
                return _remarked(await self._description(turn, request), request.remark)
            case ProposeColumnDescriptions():
                return _remarked(await document_columns(turn, request), request.remark)
            case ProposeLabels():
                return _remarked(await relabel(turn, request), request.remark)
            case ProposeDeprecation():
                return _remarked(await deprecate(turn, request), request.remark)
            case ProposeIncident():
                return _remarked(await self._incident(turn, request), request.remark)
            case ProposeResolution():
                return _resolution(await read_asset(turn, request.asset, Part.SIGNALS), request)
            case ProposeReport():
                return await self._report(turn, request.report_id)
            case ProposeHotPaths():
                earlier = await self.proposals.where("target", HOT_PATHS)
                written = [p for p in earlier if p.state in (State.APPLIED, State.PARTIAL)]
                return await self.documents.hot_paths(turn, written[-1:])
            case Save():
                return await self._save(turn, request)
        assert_never(request)

    async def drafted(self, turn: Turn, asset: Asset, column: str = "") -> Change:
        facts = await self.memory.facts_about(turn, asset.urns)
        return await draft(turn, asset, column, [fact.claim for fact in facts])

    async def _description(self, turn: Turn, request: ProposeDescription) -> Change:
        column, text = request.column, request.text
        if request.manner == "draft":
            return await self.drafted(
                turn, await read_asset(turn, request.asset, *DRAFT_PARTS), column
            )
        asset = await read_asset(turn, request.asset, Part.SCHEMA)
        if request.manner == "append" and text:
            described = asset.column(column) if column else asset
            text = f"{described.description if described else ''}\n\n{text}"
        return describe(asset, column, text)

    async def _incident(self, turn: Turn, request: ProposeIncident) -> Change:
        asset, known = await read_asset(turn, request.asset, Part.SIGNALS), ""
        report = await self.reports.load(turn.context.report_id)
        is_about_it = report and report.suspects and report.subject.urn in asset.urns
        if report and is_about_it and not (await self.memory.objection(turn, report.id)).why:
            known = f"Fault traced to {report.suspects[0].asset.name}\n{report.verdict}"
        text, permalink = request.text or known, turn.question.permalink
        if not text and (active := active_incidents(asset)):
            raise open_already(asset, active[0].title)
        change = raise_incident(turn, asset, text, permalink, request.priority)
        # An asset's incidents come from an index, which may lack one that was just raised.
        for earlier in (await self.proposals.where("target", change.target))[-_MOST_CHOICES:]:
            [step] = earlier.change.steps
            if earlier.state is State.APPLIED and words_of(step.name) == words_of(
                change.steps[0].name
            ):
                entities = await read_targets(turn.catalog, [step.write])
                if observed(step.write, entities[step.write.urn]) == step.after:
                    raise open_already(asset, step.name)
        return change

    async def _report(self, turn: Turn, report_id: str) -> Change:
        if not (report := await self.reports.load(report_id.strip())):
            raise Refusal("There is no report to save. Ask me to investigate first.")
        if why := (await self.memory.objection(turn, report.id)).why:
            raise Refusal(why)
        return await self.documents.report(turn, report)

    async def _save(self, turn: Turn, request: Save) -> Change:
        context = turn.context
        if request.what == "fact":
            return await self._fact(turn)
        is_unoffered = context.report_id and not await self.proposals.where(
            "source", context.report_id
        )
        if request.what == "report" or (request.what == "any" and is_unoffered):
            return replace(await self._report(turn, context.report_id), repeats_thread=True)
        if not request.said:
            raise Refusal("There is nothing to save here. Say “save this” inside a thread.")
        return await self.documents.thread(turn, request)

    async def _fact(self, turn: Turn) -> Change:
        if not turn.context.taught:
            raise Refusal("Nobody taught me a fact in this thread. Start with “remember: …”.")
        fact = (await self.memory.freshness(turn, turn.context.taught)).finding
        if why := (await self.memory.objection(turn, fact.id)).why:
            raise Refusal(f"I will not save “{fact.claim}”. {why}")
        return await self.documents.fact(turn, fact)


def _remarked(change: Change, remark: str) -> Change:
    return replace(change, remark=f"{remark} {change.remark}".strip())


def _resolution(asset: Asset, request: ProposeResolution) -> Change | Answer:
    active = [i for i in active_incidents(asset) if request.incident in ("", i.urn)]
    if not active:
        which = "such active incident" if request.incident else "active incident"
        raise Refusal(f"{asset.name} has no {which} to resolve.")
    if len(active) == 1:
        return _remarked(resolve_incident(asset, active[0], request.text), request.remark)
    text = shortened(request.text, _BUTTON_MESSAGE_CHARS)
    buttons = tuple(
        ProposeResolution(asset=asset.urn, text=text, incident=i.urn).button(
            shortened(i.title or i.urn, 70)
        )
        for i in active[:_MOST_CHOICES]
    )
    question = f"{asset.name} has {counted(len(active), 'active incident')}. Which is resolved?"
    return Answer(Route.CLARIFY, (paragraph(question), Buttons(buttons)), (asset.urn,))
