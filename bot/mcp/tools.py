"""What a coding agent can do. Each method is a tool, and its docstring is what the agent reads."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field, replace
from inspect import Parameter, Signature
from itertools import pairwise
from typing import Any, Literal, TypeVar

from blocks.payload import whole_layout
from blocks.text import to_text
from bot.slack.proposals import request_approval
from bot.wiring import Services
from core.catalog.flow import Flow
from core.domain.assets import Asset
from core.domain.conversation import MAX_QUESTION_CHARS, Answer, Question, Route
from core.domain.entities import Direction, Part
from core.domain.errors import InputError
from core.domain.layout import buttons_in
from core.domain.phrases import counted, timestamp
from core.domain.report import Health
from core.domain.requests import (
    Investigate,
    ProposeDescription,
    ProposeHotPaths,
    ProposeReport,
    Recall,
    Request,
)
from core.health.examination import EVIDENCE_PARTS
from core.investigation.investigator import case_of
from core.investigation.working_set import CAPACITY, WorkingSet
from core.investigation.zoom import Resolution, chunk_of
from core.memory.findings import Freshness
from core.routing.finder import find_subject
from core.routing.reading import Subject
from core.turn import Turn

AGENT = "mcp"  # the source whose trust an agent's claims count for
_About = TypeVar("_About", Investigate, ProposeDescription)
_Method = Callable[..., Awaitable[str]]


def takes(model: type[Request], *names: str) -> Callable[[_Method], _Method]:
    """Makes these fields of a request the tool's arguments."""

    def parameter(name: str) -> Parameter:
        info = model.model_fields[name]
        default = Parameter.empty if info.is_required() else info.default
        return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=info.annotation)

    def decorate(method: _Method) -> _Method:
        async def tool(self: "Tools", **arguments: Any) -> str:
            return await method(self, model.model_construct(**arguments))

        own = Parameter("self", Parameter.POSITIONAL_ONLY)
        vars(tool)["__signature__"] = Signature(
            [own, *map(parameter, names)], return_annotation=str
        )
        tool.__name__, tool.__doc__ = method.__name__, method.__doc__ or model.__doc__
        return tool

    return decorate


@dataclass
class Tools:
    services: Services
    held: WorkingSet = field(default_factory=WorkingSet)

    async def ask(self, text: str, subject: str = "") -> str:
        """Start here. Answers a question about the catalogue (owner, columns, lineage, freshness,
        search...) or investigates a complaint. `subject`, a URN, fixes the asset."""
        return _told(await self.services.assistant.ask(Question(text, subject=subject or None)))

    async def triage(self, text: str = "", subject: str = "") -> str:
        """Investigates an alert's text or a URN: origin, evidence, severity, impact, who to call.
        Reuses a remembered finding only after checking that its grounds are unchanged."""
        question = Question(text, subject=subject or None, investigate=True)
        return _told(await self.services.assistant.ask(question))

    @takes(Investigate, "asset", "concern", "question")
    async def forage(self, request: Investigate) -> str:
        """Walks upstream of an asset (a name or URN) afresh, and lists what it visited, faults
        first. The suspects are put in the working set."""
        turn = self._turn(request.question)
        case = await case_of(turn, await self._resolved(turn, request))
        found = await self.services.assistant.investigator.investigate(turn, case)
        report = found.report
        for suspect in reversed(report.suspects[:CAPACITY]):
            self._hold(turn, found.assets[suspect.asset.urn], Resolution.LEAF)
        order = list(Health)
        visited = sorted(
            (n for n in report.graph if n.visited), key=lambda n: order.index(n.health)
        )
        lines = [f"{n.health} | {n.depth} up | {n.asset.urn} | {n.note}" for n in visited]
        paths = [f"path: {' -> '.join(s.urn for s in suspect.path)}" for suspect in report.suspects]
        return "\n".join([report.verdict, *report.lineage_gaps, *paths[:2], *lines])

    async def zoom(self, asset: str, resolution: Literal["forest", "tree", "leaf"] = "leaf") -> str:
        """Puts an asset in the working set as a line (forest), a summary (tree), or with columns
        and evidence (leaf), and shows the working set."""
        turn = self._turn()
        subject = await self._find(turn, asset, EVIDENCE_PARTS)
        self._hold(turn, subject.asset, Resolution[resolution.upper()])
        return self.held.render()

    async def step(self) -> str:
        """Ends a step of thought. An untouched asset fades after two steps and is set down after
        three. Shows the working set."""
        self.held.step()
        return self.held.render() or "The working set is empty."

    async def recall(self, asset: str) -> str:
        """Restores an asset that faded or was set down, whole, with no request to DataHub."""
        if not self.held.recall(asset):
            raise InputError("That was never in the working set. Use `zoom`.")
        return self.held.render()

    async def reinforce(self, path: list[str]) -> str:
        """Marks a lineage path that led to a cause, so that later walks try it first. `path` is
        URNs, from the origin down to the subject."""
        if not 2 <= len(path) <= 50:
            raise InputError("Give 2 to 50 URNs, from the origin down to the subject.")
        turn = self._turn()
        subject = await self._find(turn, path[-1])
        flow = Flow(await turn.catalog.lineage(subject.asset.urns, [Direction.UPSTREAM]))
        steps = list(dict.fromkeys(map(flow.main, path)))
        for above, below in pairwise(steps):
            if above not in flow.next_to(below, Direction.UPSTREAM):
                raise InputError(f"{above} does not feed {below}. Give every hop, in order.")
        await self.services.assistant.investigator.trails.reinforce(steps, turn.now)
        return f"Reinforced {counted(len(steps) - 1, 'edge')}."

    async def stats(self) -> str:
        """Counts findings, shows the working set's size and lists the most travelled edges."""
        assistant = self.services.assistant
        counts = await assistant.memory.counts()
        trails = await assistant.investigator.trails.hottest(assistant.clock(), 10)
        lines = [", ".join(f"{name}: {number}" for name, number in counts.items())]
        lines.append("working set: {} held, {} set down".format(*self.held.sizes))
        return "\n".join(lines + [f"{t.weight:.2f} {t.upstream} -> {t.downstream}" for t in trails])

    @takes(Recall, "asset")
    async def memory_recall(self, request: Recall) -> str:
        """The 20 newest findings about an asset, each re-checked against the catalogue."""
        turn = self._turn()
        subject = await self._find(turn, request.asset)
        found = await self.services.assistant.memory.recall(turn, subject.asset)
        return "\n".join(map(_finding, found)) or f"Nothing is known about {subject.asset.name}."

    async def memory_persist(self, claim: str, urns: list[str]) -> str:
        """Stores one claim about the first URN, resting on all the URNs. Mycelium hashes them
        itself. It is held for a person's review if it contradicts what is known, and
        until agents have earned trust."""
        done = await self.services.assistant.memory.persist(self._turn(), AGENT, claim, urns)
        return f"{done.operation} {done.finding.id} ({done.finding.state}): {done.reason}"

    async def check_freshness(self, finding_id: str) -> str:
        """Hashes a finding's grounds again, and names what has changed."""
        return _finding(await self.services.assistant.memory.freshness(self._turn(), finding_id))

    @takes(ProposeDescription, "asset", "text", "column")
    async def propose_description(self, request: ProposeDescription) -> str:
        turn = self._turn()
        return await self._submit(turn, await self._resolved(turn, request))

    @takes(ProposeReport, "report_id")
    async def propose_report(self, request: ProposeReport) -> str:
        """Proposes a report from `ask` or `triage` as a document. A person must approve it."""
        return await self._submit(self._turn(), request)

    @takes(ProposeHotPaths)
    async def propose_hot_paths(self, request: ProposeHotPaths) -> str:
        return await self._submit(self._turn(), request)

    def _turn(self, text: str = "") -> Turn:
        return self.services.assistant.begin(Question(text[:MAX_QUESTION_CHARS]))

    async def _find(self, turn: Turn, name: str, parts: Collection[Part] = ()) -> Subject:
        found = await find_subject(turn, name[:2000], parts)
        if isinstance(found, Answer):
            raise InputError(_told(found))
        return replace(found, asset=await turn.asset(turn.keep(found.asset, found.parts), *parts))

    async def _resolved(self, turn: Turn, request: _About) -> _About:
        """An agent may give a name where a request wants a URN."""
        subject = await self._find(turn, request.asset)
        found = {"asset": subject.asset.urn, "column": request.column or subject.column}
        return request.model_copy(update=found)

    def _hold(self, turn: Turn, asset: Asset, resolution: Resolution) -> None:
        self.held.zoom(chunk_of(turn.patient(asset)), resolution)

    async def _submit(self, turn: Turn, request: Request) -> str:
        answer = await self.services.assistant.handle(turn, request)
        settings = self.services.settings
        if not answer.proposals:
            raise InputError(to_text(answer.body))
        ways = f"run `mycelium approve {answer.proposals[0].id}` in their own terminal"
        if channel := settings.mycelium_proposal_channel:
            await request_approval(channel, self.services.db, answer)
            ways = f"approve it in Slack, or {ways}"
        return f"Nothing is written yet. A person must {ways}.\n{to_text(whole_layout(answer))}"


def _told(answer: Answer) -> str:
    """Identifiers first, so that they survive when a long answer is cut."""
    lines = [f"route: {answer.route}", *(f"subject: {urn}" for urn in answer.subjects[:5])]
    lines += ["hedged: true"] if answer.hedged else []
    if report := answer.report:
        lines += [f"report_id: {report.id}", f"from_memory: {answer.from_memory}"]
        lines += [f"suspect: {suspect.asset.urn}" for suspect in report.suspects[:3]]
    if answer.route is Route.CLARIFY:
        buttons = buttons_in(answer.body)
        lines += [f"choice: {b.action.args['urn']}" for b in buttons if "urn" in b.action.args]
    return "\n".join([*lines, "", to_text(whole_layout(answer))])


def _finding(checked: Freshness) -> str:
    finding = checked.finding
    state = "fresh" if checked.is_fresh else finding.state.value
    if checked.changes:
        state = f"DRIFTED ({'; '.join(checked.changes)})"
    elif checked.unchecked:
        state = f"not re-checked ({'; '.join(checked.unchecked)})"
    state += ", disputed" if checked.is_disputed else ""
    origin = f"{finding.author}, {timestamp(finding.created_at)}"
    return f"{finding.id} | {state} | {origin} | {' '.join(finding.claim.split())}"
