"""Reports, threads, taught facts, hot paths and corrections, as DataHub documents."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from core.domain.assets import Asset
from core.domain.conversation import Utterance
from core.domain.dictation import tidy
from core.domain.digests import derived_id
from core.domain.entities import Entity, Ref
from core.domain.layout import (
    Bullets,
    EntityLink,
    Layout,
    Line,
    Link,
    Quote,
    Strong,
    note,
    paragraph,
)
from core.domain.phrases import counted, shortened, timestamp
from core.domain.report import Concern, Report
from core.domain.requests import Save
from core.domain.urns import Urn
from core.domain.writes import SaveDocument, SetLink, SetNumber, SetTag, Write
from core.investigation.report_layout import report_layout
from core.investigation.trails import Trails
from core.memory.findings import Finding
from core.memory.handlers import Memory
from core.memory.sharing import without_provenance
from core.turn import Turn
from core.writeback.planned_writes import observed, plan, read_targets
from core.writeback.proposal import Change, Proposal, Refusal
from core.writeback.targets import owner_names

HOT_PATHS = "urn:li:document:mycelium-hot-paths"
_TAG = "urn:li:tag:mycelium-investigated"
_WEIGHT, _WEIGHT_LABEL = "mycelium.pathWeight", "Mycelium path weight"
_MOST_THREAD_CHARS = 8000
_MOST_PATHS = 10
_MOST_SUSPECTS = 5
_CONCERNS = {
    Concern.STALE: "freshness",
    Concern.CHANGED: "what changed",
    Concern.WRONG: "what went wrong",
    Concern.TRUST: "trust",
}
_CAVEATS = (
    "Traffic is not correctness. A weight says how often investigations followed this lineage "
    "edge to a suspect. It does not say that the data is wrong now, or that anything missing from "
    "this list is sound. It reflects what people asked about, and it fades with time."
)
_NO_DOCUMENTS = "This DataHub has no documents, which came in version 1.4"


def report_topic(report: Report) -> str:
    """The same for every report of the same trouble."""
    origin = report.suspects[0].asset.urn if report.suspects else ""
    return derived_id(report.subject.urn, report.concern, report.column, origin)


@dataclass(frozen=True)
class Documents:
    memory: Memory
    trails: Trails
    render: Callable[[Layout], str]

    async def report(self, turn: Turn, report: Report) -> Change:
        involved = [
            report.subject,
            *(suspect.asset for suspect in report.suspects[:_MOST_SUSPECTS]),
        ]
        name = ".".join(filter(None, [report.subject.name, report.column]))
        title = f"Investigation: {name} ({_CONCERNS[report.concern]}, {report.as_of:%Y-%m-%d})"
        tags = [SetTag(urn, _TAG) for urn in dict.fromkeys(ref.urn for ref in involved)]
        provenance = await self.memory.provenance(turn, report_id=report.id)
        # Checking again the same day brings its document up to date.
        urn = _urn(f"{report.subject.urn} {title}")
        layout = (*report_layout(report), *_origin(turn))
        change = await self._change(turn, urn, title, layout, involved, tags, provenance)
        blame = f", which suspects {report.suspects[0].asset.name}" if report.suspects else ""
        return replace(
            change,
            title=f"Save the report on {report.subject.name}{blame}",
            topic=report_topic(report),
            source=report.id,
        )

    async def recovery(self, turn: Turn, report: Report, account: Layout) -> Change:
        name, involved = report.subject.name, [report.subject, report.suspects[0].asset]
        title, layout = f"Incident: {name} ({report.as_of:%Y-%m-%d})", (*account, *_origin(turn))
        change = await self._change(turn, _urn(turn.question.key), title, layout, involved)
        return replace(change, title=f"Save what happened to {name}")

    async def fact(self, turn: Turn, fact: Finding) -> Change:
        asset = fact.subject
        title = f"Note on {asset.name}: {shortened(fact.claim, 80)}"
        provenance = await self.memory.provenance(turn, finding_id=fact.id)
        by = Link(fact.author, fact.permalink) if fact.permalink else fact.author
        layout = (Quote(fact.claim), note("Taught to Mycelium by ", by, "."))
        change = await self._change(turn, _urn(fact.id), title, layout, [asset], (), provenance)
        return replace(change, title=f"Save a fact about {asset.name}", source=fact.id)

    async def thread(self, turn: Turn, request: Save) -> Change:
        said, asker, remark = _once(request.said), turn.question.asker, ""
        if turn.audience.is_closed_group:
            said = tuple(u for u in said if asker and u.author_id == asker.id)
            remark = " This conversation is private, so it holds only your own messages."
        if not said:
            raise Refusal("This conversation is private, and only its authors can share its words.")
        if (size := sum(len(u.author) + len(u.text) for u in said)) > _MOST_THREAD_CHARS:
            raise Refusal(
                f"This thread has {size:,} characters, and a proposal can show only "
                f"{_MOST_THREAD_CHARS:,} whole. Tell me what matters with “remember: …”, "
                "then say “save this fact”."
            )
        opening = shortened(" ".join(tidy(said[0].text).split()), 80)
        layout = [b for u in said for b in (paragraph(Strong(u.author)), Quote(tidy(u.text)))]
        about = dict.fromkeys(filter(None, [turn.context.subject, *request.assets]))
        urn, assets = _urn(turn.question.thread), [a.ref for a in await turn.assets(list(about))]
        change = await self._change(
            turn, urn, f"Slack thread: {opening}", (*layout, *_origin(turn)), assets
        )
        title = f"Save this thread ({counted(len(said), 'message')})"
        return replace(change, title=title, remark=change.remark + remark)

    async def hot_paths(self, turn: Turn, earlier: Sequence[Proposal]) -> Change:
        """`earlier` says which assets may hold a weight that is no longer earned."""
        trails = await self.trails.hottest(turn.now, _MOST_PATHS)
        weighed = [s.write for p in earlier for s in p.change.steps]
        cooled = [write.urn for write in weighed if isinstance(write, SetNumber)]
        urns = [urn for trail in trails for urn in (trail.upstream, trail.downstream)]
        entities = await turn.catalog.get(list(dict.fromkeys([*urns, *cooled]))) if urns else {}
        names = _names([e for e in entities.values() if e.is_live])
        refs = {urn: Ref(urn, name) for urn, name in names.items()}
        weights: dict[Urn, float | None] = {}
        lines: list[Line] = []
        for trail in trails:
            ends, weight = (trail.upstream, trail.downstream), round(trail.weight, 2)
            if all(urn in refs for urn in ends):
                up, down = (EntityLink(refs[urn].name, urn) for urn in ends)
                lines.append((up, " → ", down, f": {weight:g}"))
                weights |= {urn: max(weight, weights.get(urn) or 0) for urn in ends}
        if not lines:
            raise Refusal("I have learned no hot paths yet. Investigations lay them down.")
        assets = [refs[urn] for urn in weights]
        weights |= {urn: None for urn in cooled if urn in refs and urn not in weights}
        layout = (
            paragraph(_CAVEATS),
            Bullets(tuple(lines), "Lineage edges, by weight", numbered=True),
            note(f"As of {timestamp(turn.now)}. An asset's {_WEIGHT} is its heaviest edge here."),
        )
        numbers = [SetNumber(urn, _WEIGHT, _WEIGHT_LABEL, w) for urn, w in weights.items()]
        title = "Mycelium: hot paths"
        change = await self._change(turn, HOT_PATHS, title, layout, assets, numbers)
        # They cross many teams' assets, so no one owner can approve them.
        return replace(change, title="Save the hot paths", asset=None, owners=())

    async def correction(self, turn: Turn, saved: Change, changes: Sequence[str]) -> Change | None:
        """A notice above the document as it reads now, so that people's edits to it are kept."""
        write = saved.steps[0].write
        if not isinstance(write, SaveDocument):
            return None
        entity = (await read_targets(turn.catalog, [write]))[write.urn]
        if not observed(write, entity):
            return None
        lead = paragraph(Strong(f"Correction, {turn.now:%Y-%m-%d}:"), " this may no longer hold.")
        lines = tuple((shortened(change, 300),) for change in changes[:8])
        notice = self.render((lead, Bullets(lines, "What changed", len(changes)))).strip()
        text = f"{notice}\n\n---\n\n{without_provenance(entity.description)}"
        step = plan(SaveDocument(write.urn, entity.name, text, entity.related), entity, entity.name)
        return Change(
            "Correct a document whose grounds have changed",
            (step,),
            write.urn,
            saved.asset,
            saved.owners,
            "This notice goes at the top. The text stays as it is, and the hashes below it go.",
            text=notice,
        )

    async def _change(
        self,
        turn: Turn,
        urn: Urn,
        title: str,
        layout: Layout,
        assets: Sequence[Ref],
        extras: Sequence[Write] = (),
        provenance: str = "",
    ) -> Change:
        """The first of the assets is the one whose owners approve."""
        related = tuple(dict.fromkeys(asset.urn for asset in assets))
        text, remark = self.render(layout).strip(), ""
        writes: list[Write]
        if await turn.catalog.has_documents():
            writes = [SaveDocument(urn, title, f"{text}\n\n{provenance}".strip(), related)]
            names = ", ".join(asset.name for asset in dict.fromkeys(assets))
            remark = f"Attached to {names}." if names else "Attached to no asset."
        elif turn.question.permalink and related:
            writes = [SetLink(asset, turn.question.permalink, title) for asset in related]
            remark = f"{_NO_DOCUMENTS}, so I would add a link to this Slack thread instead."
        else:
            raise Refusal(
                f"{_NO_DOCUMENTS}. Ask in a Slack thread about an asset, and I can link to that."
            )
        writes += extras
        entities = await read_targets(turn.catalog, writes)
        if assets and assets[0].urn not in entities:
            entities |= await turn.catalog.get([assets[0].urn])
        named = _names(entities.values()) | {urn: title}
        steps = tuple(
            plan(write, entities[write.urn], named[write.urn])
            for write in writes
            if observed(write, entities[write.urn]) is not None
        )
        if all(step.before == step.after for step in steps):
            raise Refusal("DataHub has exactly that already.")
        owners = owner_names(Asset.of(entities[assets[0].urn])) if assets else ()
        return Change(title, steps, urn, assets[0] if assets else None, owners, remark, text)


def _once(said: Sequence[Utterance]) -> tuple[Utterance, ...]:
    """Without the lines that a program repeats, as a report does when it is checked again."""
    seen: set[str] = set()
    kept = []
    for each in said:
        lines = [line for line in each.text.splitlines() if each.author_id or line not in seen]
        seen.update(() if each.author_id else filter(None, lines))
        kept.append(replace(each, text="\n".join(lines)))
    return tuple(each for each in kept if each.text.strip())


def _names(entities: Collection[Entity]) -> dict[Urn, str]:
    """Namesakes get their platform, so that the approver can tell them apart."""
    uses = Counter(entity.name.casefold() for entity in entities)
    return {
        e.urn: f"{e.name} ({e.platform})" if uses[e.name.casefold()] > 1 and e.platform else e.name
        for e in entities
    }


def _urn(source: str) -> Urn:
    return f"urn:li:document:mycelium-{derived_id(source)}"


def _origin(turn: Turn) -> Layout:
    link = turn.question.permalink
    return (note("From ", Link("this Slack thread", link), "."),) if link else ()
