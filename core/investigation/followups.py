"""Questions about the thread's latest report, answered from the report itself."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files

import yaml

from core.domain.assets import Asset
from core.domain.conversation import Answer, Route, reply
from core.domain.report import Case, Node, Report
from core.domain.urns import Urn, id_of, platform_of
from core.investigation import report_views as explanations
from core.investigation.report_layout import DETAILS, details
from core.investigation.report_store import Reports
from core.routing.router import Router
from core.turn import Turn

_LONGEST = 400  # characters: no follow-up is longer, and it bounds the patterns' work
_VIEWS = {
    "affected": explanations.affected,
    "summary": explanations.summary,
    "timeline": explanations.timeline,
    "next": explanations.next_steps,
    "checked": explanations.checked,
}


@dataclass(frozen=True)
class FollowUps:
    reports: Reports
    router: Router

    async def respond(self, turn: Turn) -> Answer | Case | None:
        question = turn.question
        if question.action and question.action.name == DETAILS:
            return await self._details(question.action.args.get("report", ""))
        if not turn.context.report_id or question.action or question.investigate:
            return None
        readings = list(_readings(question.text))
        if not readings or not (report := await self.reports.load(turn.context.report_id)):
            return None
        for kind, name in readings:
            if kind == "again":
                return await _reopen(turn, report, frozenset())
            if kind in _VIEWS:
                # Once the thread has moved to another asset, "who is affected?" is about that.
                if kind == "affected" and not _is_about(report, turn.context.subject):
                    return None
                return Answer(Route.LOOKUP, _VIEWS[kind](report), (report.subject.urn,))
            nodes = _named(report, name)
            if kind == "why" and (nodes or not name):
                body = explanations.why(report, nodes[0] if nodes else None)
                return Answer(Route.LOOKUP, body, (report.subject.urn,))
            if kind == "exclude" and (found := await self._exclude(turn, report, name, nodes)):
                return found
        return None

    async def _details(self, report_id: str) -> Answer:
        if not (report := await self.reports.load(report_id)):
            return reply(Route.NOT_FOUND, "I no longer have that report. Ask again.", private=True)
        return Answer(Route.LOOKUP, details(report), (report.subject.urn,))

    async def _exclude(
        self, turn: Turn, report: Report, name: str, nodes: list[Node]
    ) -> Answer | Case | None:
        if nodes:
            return await _reopen(turn, report, frozenset(node.asset.urn for node in nodes))
        # "It's not urgent" names no asset. Only what looks like a name is worth a search.
        if not turn.question.addressed or not re.fullmatch(r"\S*\w[_.]\w\S*", name):
            return None
        found = await self.router.find_subject(turn, name)
        if isinstance(found, Answer):
            return found
        return reply(
            Route.LOOKUP,
            f"{found.asset.name} was not among the assets that I checked for"
            f" {report.subject.name}, so the report stands.",
        )


async def _reopen(turn: Turn, report: Report, excluded: frozenset[Urn]) -> Answer | Case:
    entity = (await turn.catalog.get([report.subject.urn]))[report.subject.urn]
    if not entity.exists or entity.removed:
        return reply(Route.NOT_FOUND, f"{report.subject.name} is no longer in DataHub.")
    case = Case(Asset.of(entity), report.concern, turn.question.alert, report.column, afresh=True)
    leads = tuple(suspect.asset.urn for suspect in report.suspects)
    return replace(case, excluded=excluded.union(report.excluded), leads=leads)


@cache
def _wordings() -> Mapping[str, list[re.Pattern[str]]]:
    data = yaml.safe_load(files(__package__).joinpath("followups.yml").read_text("utf-8"))
    courtesy = "|".join(data.pop("courtesies"))
    before, after = rf"(?:(?:{courtesy}) ){{0,4}}", rf"(?: (?:{courtesy})){{0,4}}"
    return {
        kind: [re.compile(f"{before}(?:{p.replace('>.+)', '>.+?)')}){after}") for p in patterns]
        for kind, patterns in data.items()
    }


def _readings(text: str) -> Iterator[tuple[str, str]]:
    """Each (kind, name) that the message can mean: as a whole, or by one of its clauses."""
    if len(text) > _LONGEST:
        return
    plain = re.sub(r"['’‘`\"“”*]|:[a-z_+-]+:(?!\S)", "", text.casefold())
    clauses = re.split(r"[,;!?\n…—–]+(?!dr)|\.+(?:\s|$)| - ", plain)
    said = [" ".join(words.split()) for words in (" ".join(clauses), *clauses)]
    for number, words in enumerate(dict.fromkeys(filter(None, said))):
        for kind, patterns in _wordings().items():
            # A lone "why" beside a real question is not the question.
            if kind == "first_suspect" or (number and kind not in ("exclude", "again")):
                continue
            for match in filter(None, (pattern.fullmatch(words) for pattern in patterns)):
                yield kind, next(filter(None, match.groupdict().values()), "")


def _named(report: Report, name: str) -> list[Node]:
    """The nodes that go by a name; suspects alone, where any does."""
    suspects = [suspect.asset.urn for suspect in report.suspects]
    if any(pattern.fullmatch(name) for pattern in _wordings()["first_suspect"]):
        return [node for node in report.graph if node.asset.urn in suspects[:1]]
    words = [word for word in name.split() if word not in ("the", "in", "on", "tabel", "di")]

    def is_called(node: Node) -> bool:
        urn = node.asset.urn
        described = {platform_of(urn).casefold(), "table", "one", *node.sort.casefold().split()}
        spellings = (" ".join(words), " ".join(w for w in words if w not in described))
        return any(
            typed in (node.asset.name.casefold(), urn.casefold())
            or f".{id_of(urn).casefold()}".endswith(f".{typed.replace(' ', '_')}")
            for typed in spellings
            if typed
        )

    nodes = list(filter(is_called, report.graph))
    suspected = [node for node in nodes if node.asset.urn in suspects]
    return sorted(suspected, key=lambda node: suspects.index(node.asset.urn)) or nodes


def _is_about(report: Report, subject: Urn | None) -> bool:
    return subject in (None, report.subject.urn, *(s.asset.urn for s in report.suspects))
