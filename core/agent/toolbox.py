"""Runs one question's tool calls, and remembers what they showed."""

import asyncio
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel, ValidationError

from core.agent.names import Names
from core.agent.results import Result, lines_of, windowed
from core.agent.survey import survey
from core.agent.symptoms import findings, leaf
from core.agent.tools import (
    FILTERS,
    OFFERS,
    OTHER_ASSET,
    Offer,
    Survey,
    Zoom,
    fields_of,
    intents,
)
from core.catalog.protocol import CatalogError
from core.domain.conversation import Answer, Cost, ProposalCard, Question, Route, reply
from core.domain.digests import digest_of
from core.domain.entities import Ref
from core.domain.errors import Gone, InputError
from core.domain.layout import Layout, note
from core.domain.phrases import shortened, words_of
from core.domain.requests import Intent, Investigate, ListAssets, Lookup, ProposeDescription
from core.domain.thread import ThreadContext
from core.domain.urns import Urn
from core.health.examination import EVIDENCE_PARTS
from core.investigation.investigator import Investigator, case_of
from core.llm.checking import Evidence
from core.llm.protocol import ToolCall, sound
from core.lookups.answering import answer_lookups
from core.lookups.listing import list_assets
from core.memory.answers import Read
from core.memory.handlers import Memory
from core.metering import MeteredCatalog
from core.routing.reading import Subject
from core.turn import Turn
from core.writeback.handlers import WriteBack

_MOST_FILTERS = 10


class _Window(BaseModel):
    find: str = ""
    from_line: int = 1


class _Unresolved(Exception):
    def __init__(self, answer: Answer) -> None:
        self.answer = answer


@dataclass
class Toolbox:
    turn: Turn
    memory: Memory
    investigator: Investigator
    writeback: WriteBack | None  # None where nothing may be proposed
    names: Names = field(default_factory=Names)
    evidence: Evidence = field(default_factory=Evidence)
    reads: list[Read] = field(default_factory=list)
    opened: dict[Urn, Ref] = field(default_factory=dict)  # the assets that were asked for by name
    investigated: Investigate | None = None
    proposals: tuple[ProposalCard, ...] = ()
    has_gap: bool = False  # something could not be read

    async def run(self, call: ToolCall) -> list[Result]:
        """One result for each asset. A mistake is a result too, so that it can be corrected."""
        arguments = {k: v for k, v in (call.arguments or {}).items() if v not in (None, "")}
        title = shortened(f"{call.name} {json.dumps(arguments, ensure_ascii=False)}", 240)
        try:
            window = _Window.model_validate(arguments)
            answers = await self._answers(call, arguments)
            results = [
                windowed(self._shown(title, each, arguments), window.find, window.from_line)
                for each in answers
            ]
        except _Unresolved as error:
            results = [self._shown(title, error.answer, arguments)]
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:3])
            results = [Result(title, (f"Error. {'; '.join(faults)}",))]
        except (InputError, Gone, CatalogError) as error:
            self.has_gap |= isinstance(error, CatalogError)
            results = [Result(title, (f"Error. {error}",))]
        digest = digest_of(json.dumps([each.lines for each in results]))
        self.reads.append(Read(sound(call.name), json.dumps(call.arguments), digest))
        return results

    def admit(self, layout: Layout, echoed: Iterable[str] = ()) -> tuple[str, ...]:
        """Takes it as evidence, but for the words that it only repeats from the request."""
        omitted = {text.casefold() for text in echoed}
        self.evidence.found.add("\n".join(lines_of(layout, self.names, omitted)))
        return tuple(lines_of(layout, self.names))

    def learn(self, turn: Turn) -> None:
        """Admits the URNs and columns of all that was read as evidence, shown or not."""
        for asset, _ in turn.seen.values():
            known = self.evidence.columns.setdefault(asset.name.casefold(), set())
            columns = {column.name.casefold() for column in asset.columns} - known
            self.evidence.found.add(" ".join([*asset.urns, *columns]))
            known |= columns
            self.has_gap |= bool(asset.unread)
            self.turn.seen.setdefault(asset.urn, (asset, frozenset()))

    def _shown(self, title: str, answer: Answer, arguments: Mapping[str, Any]) -> Result:
        """Admits it as evidence, less the names that it only echoes from the model's call."""
        sought = arguments.values()
        echoed = [str(name) for each in sought for name in _listed(each)]
        is_borne_out = arguments.get("intent") in (Intent.COLUMN, Intent.COLUMN_SEARCH) and (
            answer.subjects and not arguments.get("asset")
        )
        return Result(title, self.admit(answer.body, () if is_borne_out else echoed))

    async def _answers(self, call: ToolCall, arguments: Mapping[str, Any]) -> list[Answer]:
        offer = OFFERS.get(call.name)
        if not offer or (offer.writes and not self.writeback):
            raise InputError("There is no such tool.")
        if call.arguments is None:
            raise InputError("The arguments were not a JSON object.")
        if strange := arguments.keys() - {*fields_of(offer), *_Window.model_fields}:
            raise InputError(f"It takes {', '.join(fields_of(offer))}; not {min(strange)[:40]}.")
        names = _listed(arguments.get("asset", []))
        if len(names) > offer.most_assets:
            raise InputError(f"Give at most {offer.most_assets} in `asset`.")
        given = await self._with_urns(offer, arguments)
        found = await asyncio.gather(*(self.names.resolve(self._aside(), n) for n in names))
        subjects = [each for each in found if isinstance(each, Subject)]
        unknown = [each for each in found if isinstance(each, Answer)]
        if unknown and not subjects:
            return unknown
        self.opened |= {subject.asset.urn: subject.asset.ref for subject in subjects}
        if offer.request is Survey:
            starts = [subject.asset for subject in subjects]
            body = await survey(self._aside(), Survey.model_validate(given), starts)
            return [Answer(Route.LOOKUP, body), *unknown]
        about: list[Subject | None] = [*subjects] or [None]
        asked = [(offer.request.model_validate(given | _about(s, given)), s) for s in about]
        turn = await self._prepared(asked[0][0], subjects)
        answers = await asyncio.gather(*(self._answer(self._aside(turn), *each) for each in asked))
        return [*answers, *unknown]

    async def _with_urns(self, offer: Offer, arguments: Mapping[str, Any]) -> dict[str, Any]:
        given = {}
        for name in fields_of(offer):
            if name == "asset" or name not in arguments:
                continue
            given[name] = value = arguments[name]
            if name in FILTERS:
                wanted = _listed(value)[:_MOST_FILTERS]
                given[name] = "\n".join([await self._urn(each, True) for each in wanted])
            elif name == OTHER_ASSET:
                given[name] = "".join([await self._urn(each, False) for each in _listed(value)[:1]])
            elif isinstance(value, list) and offer.request.model_fields[name].annotation is str:
                given[name] = " ".join(_listed(value))
        return given

    async def _urn(self, name: str, is_filter: bool) -> Urn:
        if isinstance(found := await self.names.resolve(self._aside(), name, is_filter), Answer):
            raise _Unresolved(found)
        return found.asset.urn

    async def _prepared(self, request: BaseModel, subjects: Sequence[Subject]) -> Turn:
        """Reads all of a call's assets in one request."""
        turn = self._aside()
        for subject in subjects:
            for asset in (subject.asset, *subject.copies):
                turn.keep(asset)
        if isinstance(request, Lookup):
            if not (recipe := intents().get(request.intent)):
                raise InputError(f"`intent` is one of {', '.join(intents())}.")
            if not (subjects or request.topic or request.column or recipe.about_topic):
                raise InputError("That intent needs an `asset`.")
            await turn.assets([subject.asset.urn for subject in subjects], recipe.parts)
        return turn

    async def _answer(self, turn: Turn, request: BaseModel, subject: Subject | None) -> Answer:
        match request:
            case Lookup():
                more = {
                    "expanded": True,
                    "is_paged": True,
                    "words": frozenset(words_of(request.topic)),
                    "copies": tuple(copy.urn for copy in subject.copies) if subject else (),
                }
                answer = await answer_lookups(turn, [request.model_copy(update=more)])
                answer = await self.memory.annotate(turn, answer, request.column)
            case ListAssets():
                answer = await list_assets(turn, request.model_copy(update={"expanded": True}))
            case Investigate():
                found = await self.investigator.investigate(turn, await case_of(turn, request))
                answer, self.investigated = Answer(Route.LOOKUP, findings(found.report)), request
            case Zoom():
                asset = await turn.asset(request.asset, *EVIDENCE_PARTS)
                answer = Answer(Route.LOOKUP, tuple(leaf(turn, asset)))
            case ProposeDescription():
                answer = await self._propose(request)
            case _:
                raise TypeError(f"{type(request).__name__} has no handler.")
        self.learn(turn)
        caveat = (note(*subject.caveat),) if subject and subject.caveat else ()
        return replace(answer, body=(*answer.body, *caveat))

    async def _propose(self, request: ProposeDescription) -> Answer:
        assert self.writeback and self.turn.model
        if self.proposals:
            raise InputError("One proposal is the most for one question.")
        if faults := self.evidence.unsupported(request.text):
            raise InputError(f"No result supports: {', '.join(faults[:10])}.")
        remark = f"Worded by the model {self.turn.model.name}: check every claim."
        answer = await self.writeback.handle(
            self.turn, request.model_copy(update={"remark": remark})
        )
        self.proposals = answer.proposals
        done = reply(Route.LOOKUP, "Proposed. Nothing is written until a person approves it.")
        return done if answer.proposals else answer

    def _aside(self, prepared: Turn | None = None) -> Turn:
        """A turn with no thread, and with a lookup's own allowance of catalogue requests."""
        cost = Cost()
        return replace(
            self.turn,
            question=Question(key=self.turn.question.key, audience=self.turn.audience),
            context=ThreadContext(),
            catalog=MeteredCatalog(self.turn.catalog, cost),
            cost=cost,
            seen=dict(prepared.seen) if prepared else {},
        )


def _about(subject: Subject | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """`table.column` names both."""
    if not subject:
        return {}
    return {"asset": subject.asset.urn, "column": given.get("column") or subject.column}


def _listed(value: object) -> list[str]:
    """Models give a list or one item, whichever was asked for."""
    items = value if isinstance(value, list) else str(value).splitlines()
    return list(dict.fromkeys(filter(None, (str(item).strip() for item in items))))
