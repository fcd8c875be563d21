"""`remember`, "the real cause was" and `forget`."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from core.approvers import ApprovalPolicy
from core.catalog.flow import shortest_paths
from core.domain.assets import Asset, distinct_assets
from core.domain.conversation import Answer, Route, reply
from core.domain.errors import InputError
from core.domain.layout import (
    Buttons,
    Code,
    Layout,
    Quote,
    joined,
    link,
    note,
    paragraph,
)
from core.domain.people import Person
from core.domain.report import Report
from core.domain.requests import Forget, OwnWords, Remember, TeachCause
from core.domain.urns import Urn
from core.investigation.trails import Trails
from core.memory.contradictions import catalogue_clashes, model_clashes
from core.memory.facts import known_about
from core.memory.findings import (
    MAX_CLAIM_CHARS,
    Decision,
    Finding,
    FindingKind,
    Freshness,
    Operation,
    Outcome,
    Source,
    State,
    finding_id,
)
from core.memory.grounding import GROUND_PARTS, Grounds, grounds_of
from core.memory.ledger import Ledger, with_ledger
from core.memory.resolver import compare_held_again, resolve_statement
from core.memory.statements.comparing import Comparer
from core.memory.wording import attribution, authors_buttons, claim_line, claim_list, review_card
from core.store.database import Database
from core.turn import Turn


def checked_claim(text: str) -> str:
    claim = " ".join(re.sub(r"[\x00-\x1f\x7f\ud800-\udfff]", " ", text).split())
    if not re.search(r"\w", claim):
        raise InputError(
            "There is nothing to remember. Say “remember: <asset> <what is true of it>”."
        )
    if len(claim) > MAX_CLAIM_CHARS:
        raise InputError(
            f"A fact can have {MAX_CLAIM_CHARS:,} characters, and that has {len(claim):,}. "
            "Teach it as several shorter ones."
        )
    return claim


def new_finding(turn: Turn, kind: FindingKind, asset: Asset, claim: str, source: Source) -> Finding:
    """Only the claim is kept from the conversation, which may have been private."""
    asked = turn.question
    finding = Finding(finding_id(asked.key, kind), kind, asset.ref, claim, source, turn.now)
    finding = replace(finding, topic=kind.value, audience=turn.audience.key)
    return replace(finding, thread=asked.thread, permalink=asked.permalink)


async def learn(db: Database, turn: Turn, new: Finding, asset: Asset, grounds: Grounds) -> Outcome:
    """The one way in for what a person, an agent or another deployment says."""
    by = Comparer(asset, turn.meanings)
    if new.kind is FindingKind.FACT:
        clashes = await asyncio.to_thread(catalogue_clashes, new.claim, by, turn.conventions)
        new = replace(new, clashes=tuple(clashes))
        if turn.model and not await with_ledger(db, lambda ledger: ledger.decided(new.id)):
            await turn.expect_slow_work()
            live = await with_ledger(
                db, lambda held: held.beside(new).about(asset.urns, [State.LIVE])
            )
            known = [finding for finding in live if finding.topic == new.topic]
            clashes, gap = await model_clashes(turn.model, new.claim, asset, known)
            new = replace(new, clashes=(*clashes, *new.clashes), unchecked=gap)
    return await with_ledger(db, lambda ledger: resolve_statement(ledger, new, grounds, by))


@dataclass(frozen=True)
class Teaching:
    db: Database
    trails: Trails
    policy: ApprovalPolicy

    async def remember(self, turn: Turn, person: Person, request: Remember) -> Answer:
        claim = checked_claim(request.claim)
        asset, *others = await turn.assets([request.asset, *request.mentions], GROUND_PARTS)
        if not Comparer(asset, turn.meanings).read(claim):
            raise InputError(f"What should I remember about {asset.name}? Say it in one message.")
        new = new_finding(turn, FindingKind.FACT, asset, claim, Source.of(person))
        new = replace(new, column=request.column, mentions=tuple(a.urn for a in others))
        outcome = await learn(self.db, turn, new, asset, await grounds_of([asset, *others]))
        body = told(turn, outcome, asset)
        if others and outcome.finding.id == new.id and outcome.finding.state is State.LIVE:
            body += (note("I will also show it with ", *joined(map(link, others)), "."),)
        return _lesson(turn, outcome, body)

    async def cause(
        self, turn: Turn, person: Person, request: TeachCause, report: Report
    ) -> Answer:
        claim = checked_claim(f"The real cause was {checked_claim(request.text)}")
        urns = list(dict.fromkeys([report.subject.urn, *report.checked]))
        entities = await turn.catalog.get(urns, GROUND_PARTS)
        asset = Asset.of(entities[report.subject.urn])
        path = _path_from_named(request.named, asset, distinct_assets(entities.values()))
        shown = await with_ledger(self.db, lambda ledger: ledger.shown_in(report.id), turn.audience)
        new = replace(
            new_finding(turn, FindingKind.CAUSE, asset, claim, Source.of(person)),
            topic=f"cause of {shown.id if shown else report.id}",  # each incident has its own
            origins=tuple(origin.urn for origin in path[:1]),
        )
        is_retry = await with_ledger(self.db, lambda ledger: ledger.decided(new.id))
        outcome = await learn(self.db, turn, new, asset, await grounds_of([asset, *path[:1]]))
        body = told(turn, outcome, asset)
        if len(path) > 1 and outcome.operation not in (Operation.HOLD, Operation.NOOP):
            if not is_retry:
                await self.trails.reinforce([step.urn for step in path], turn.now, confirmed=True)
            body += (note("Next time I will check ", link(path[0]), " first."),)
        return _lesson(turn, outcome, body)

    async def forget(self, turn: Turn, person: Person, request: Forget) -> Answer:
        finding = await self._meant(turn, request)
        if isinstance(finding, Answer):
            return finding
        urn = finding.subject.urn
        asset = Asset.of((await turn.catalog.get([urn]))[urn])
        is_own = finding.source.key == Source.of(person).key
        if not is_own and not await self.policy.may_approve(turn, person.id, asset):
            who = f"whoever taught it, an owner of {asset.name} or an approver"
            return reply(Route.MEMORY, f"Only {who} can make me forget it.", private=True)

        def retire(ledger: Ledger) -> None:
            current = ledger.get_locked(finding.id)
            if current and current.state in (State.LIVE, State.HELD):
                why = "told to forget it"
                decision = Decision(Operation.RETIRE, finding.id, "", person.name, why, turn.now)
                ledger.log(f"forget {turn.question.key}", decision)
                ledger.close(current, State.FORGOTTEN, turn.now)
                compare_held_again(ledger, Comparer(asset, turn.meanings))

        await with_ledger(self.db, retire, turn.audience)
        lead = paragraph("Forgotten. I will not use this again, though it stays in the history:")
        erase = Buttons((OwnWords(verb="erase", id=finding.id).button("Erase it there too"),))
        return Answer(Route.MEMORY, (lead, Quote(finding.claim), *[erase] * is_own), (urn,))

    async def _meant(self, turn: Turn, request: Forget) -> Finding | Answer:
        # A retry must not go on to the next match.
        earlier = await with_ledger(
            self.db, lambda held: held.decided(f"forget {turn.question.key}")
        )
        if earlier or not request.asset:
            wanted = earlier.finding_id if earlier else request.id
            found = await with_ledger(self.db, lambda ledger: ledger.get(wanted), turn.audience)
            advice = "Ask “what do we know about <asset>” for the ids."
            return found or reply(Route.MEMORY, "I have no finding ", Code(wanted), f". {advice}")
        asset, text = await turn.asset(request.asset), request.text
        known = await known_about(self.db, turn, asset.urns)
        said = [f for f in known.live + known.held if f.kind is not FindingKind.REPORT]
        matches = [f for f in said if _describes(text, f, Comparer(asset, turn.meanings))]
        if len(matches) == 1:
            return matches[0]
        if not said:
            return reply(Route.MEMORY, f"Nobody has taught me anything about {asset.name}.")
        choices = matches or said
        lines = [claim_line(Freshness(f), turn.now, with_id=True) for f in choices[:10]]
        body = claim_list("Which one? Say “forget” and its id.", lines, len(choices))
        return Answer(Route.MEMORY, body, (asset.urn,))


def _describes(text: str, finding: Finding, by: Comparer) -> bool:
    return any(
        wanted.words <= said.words and wanted.values.items() <= said.values.items()
        for wanted in by.read(text)
        for said in by.read(finding.claim)
    )


def _lesson(turn: Turn, outcome: Outcome, body: Layout) -> Answer:
    """Posting the answer in a channel would not share the fact, so that is not offered."""
    finding, is_alone = outcome.finding, bool(turn.audience.person)
    return Answer(Route.MEMORY, body, (finding.subject.urn,), private=is_alone, taught=finding.id)


def told(turn: Turn, outcome: Outcome, asset: Asset) -> Layout:
    finding, name = outcome.finding, link(asset)
    rivals = tuple(
        note(f"It differs from a claim that waits for review: “{rival.claim}” ({rival.author})")
        for rival in outcome.rivals[:2]
    )
    if finding.state is State.HELD:
        again = "That was said before, and still waits"
        lead = again if outcome.operation is Operation.NOOP else f"As {outcome.reason}, this waits"
        review = paragraph(
            f"{lead} for an owner of ", name, " or an approver. Until then I will not use it."
        )
        return (review, *review_card(finding, turn.now), *rivals, *_privacy(turn, finding))
    if outcome.operation is Operation.NOOP:
        known = paragraph("I knew that already (", *attribution(finding, turn.now), "):")
        return known, Quote(finding.claim)
    body: Layout = (paragraph("Remembered about ", name, f" ({asset.sort}):"), Quote(finding.claim))
    if outcome.previous:
        body += (note(f"It replaces what you said before: “{outcome.previous.claim}”"),)
    for clash in finding.clashes[:1]:
        earlier = Buttons((Forget(id=clash.finding_id).button("Forget the earlier one"),))
        body += (note(f"It may contradict what you said before: “{clash.statement}”"), earlier)
    if finding.unchecked:
        body += (note(f"Not checked for contradictions by the model: {finding.unchecked}."),)
    return (*body, *rivals, *(_privacy(turn, finding) or (authors_buttons(finding),)))


def _privacy(turn: Turn, finding: Finding) -> Layout:
    if not finding.audience:
        return ()
    kept = "Only you see it" if finding.audience == turn.audience.person else "It stays in here"
    why = "" if finding.state is State.LIVE else " Until then, nobody elsewhere can review it."
    return note(f"{kept}, unless you share it.{why}"), authors_buttons(finding)


def _path_from_named(named: Sequence[Urn], subject: Asset, assets: Sequence[Asset]) -> list[Asset]:
    """From the upstream asset that was named first, down to the subject."""
    by_urn = {urn: asset for asset in (*assets, subject) for urn in asset.urns}
    above = shortest_paths(
        subject.urn, lambda at: (by_urn[up].urn for up in by_urn[at].upstreams if up in by_urn)
    )
    itself = (subject.urn,) if subject.urn in named else ()
    path = next((above[urn] for urn in named if urn in above), itself)
    return [by_urn[urn] for urn in reversed(path)]
