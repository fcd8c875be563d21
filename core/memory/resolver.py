"""Decides at write time what a new finding does to the known ones, and logs the decision."""

from collections.abc import Sequence
from dataclasses import replace

from core.memory import trust
from core.memory.findings import Decision, Finding, FindingKind, Operation, Outcome, State
from core.memory.grounding import Grounds
from core.memory.ledger import OPERATOR, Ledger
from core.memory.statements.comparing import Comparer, Relation, Verdict


def resolve_report(ledger: Ledger, new: Finding, grounds: Grounds) -> Outcome:
    """Stores an investigation's finding. These need no review: the newest one stands."""
    ledger.lock(new.subject.urn)
    if done := _already(ledger, new):
        return done
    old, now = ledger.latest_like(new), new.created_at
    if old and old.state is State.LIVE and old.signature == new.signature:
        kept = ledger.save(replace(old, report_id=new.report_id, investigated_at=now))
        return _log(ledger, new, grounds, Outcome(Operation.NOOP, kept, "the same result again"))
    new = ledger.save(replace(new, valid_from=now))
    if not old:
        return _log(ledger, new, grounds, Outcome(Operation.ADD, new, "nothing was known"))
    if old.state is State.LIVE:
        old = ledger.close(old, State.SUPERSEDED, now, new.id)
        if old.origins == new.origins:  # its reports still stand, and now answer to the new one
            ledger.tx.execute(
                "UPDATE sightings SET finding = ? WHERE finding = ?", [new.id, old.id]
            )
    else:
        old = ledger.save(replace(old, successor=new.id))
    if old.origins == new.origins:
        outcome = Outcome(Operation.UPDATE, new, "the same suspects, on newer evidence", old)
    else:
        outcome = Outcome(Operation.SUPERSEDE, new, "the suspects have changed", old)
    return _log(ledger, new, grounds, outcome)


def resolve_statement(ledger: Ledger, new: Finding, grounds: Grounds, by: Comparer) -> Outcome:
    """`new.clashes` holds those that were found with the catalogue and by the model."""
    ledger.lock(new.subject.urn)
    ledger = ledger.beside(new)
    outcome = _already(ledger, new) or _resolve(ledger, new, grounds, by)
    compare_held_again(ledger, by)
    waiting = _relate(new, ledger.about(by.asset.urns, [State.HELD]), by)
    rivals = tuple(old for old, verdict in waiting if verdict.relation is Relation.CLASHES)
    finding = ledger.get(outcome.finding.id) or outcome.finding
    return replace(outcome, finding=finding, rivals=rivals)


def compare_held_again(ledger: Ledger, by: Comparer) -> None:
    """Updates each held claim's clashes, since live findings come and go while it waits."""
    for claim in Ledger(ledger.tx, OPERATOR).about(by.asset.urns, [State.HELD]):
        ledger, clashes = ledger.beside(claim), {}
        for clash in claim.clashes:
            if not clash.finding_id:
                clashes[clash.speaker] = clash
            elif old := _heir(ledger, clash.finding_id):
                clashes[old.id] = old.clash(clash.reason)
        for old, verdict in _relate(claim, ledger.about(by.asset.urns, [State.LIVE]), by):
            if verdict.relation is Relation.CLASHES:
                clashes[old.id] = old.clash(verdict.reason)
            else:
                clashes.pop(old.id, None)
        if tuple(clashes.values()) != claim.clashes:
            ledger.save(replace(claim, clashes=tuple(clashes.values())))


def _heir(ledger: Ledger, finding_id: str) -> Finding | None:
    """The finding while it is live, and then whichever has taken its place."""
    finding = ledger.get(finding_id)
    while finding and finding.state is not State.LIVE:
        finding = ledger.get(finding.successor)
    return finding


def _resolve(ledger: Ledger, new: Finding, grounds: Grounds, by: Comparer) -> Outcome:
    now, related = new.created_at, _relate(new, ledger.about(by.asset.urns), by)
    same = [old for old, verdict in related if verdict.relation is Relation.SAME]
    if known := next((old for old in same if old.state in (State.LIVE, State.HELD)), None):
        vouched = {} if _distrust(ledger, new) else grounds
        return _log(ledger, new, vouched, Outcome(Operation.NOOP, known, "it was known already"))

    clashes = {clash.finding_id or clash.speaker: clash for clash in new.clashes}
    replaced, doubted = [], []
    for old, verdict in (entry for entry in related if entry[0].state is State.LIVE):
        # People correct themselves, but what was said in public is not withdrawn in private.
        if (old.source.key, old.audience) == (new.source.key, new.audience):
            clashes.pop(old.id, None)
            if verdict.is_sure:
                replaced.append((old, verdict))
            else:
                doubted.append(old.clash(verdict.reason))
        elif verdict.relation is Relation.CLASHES:
            clashes[old.id] = old.clash(verdict.reason)
    is_repeat = new.is_repeat or bool(same or replaced or doubted)
    new = replace(new, clashes=tuple(clashes.values()), is_repeat=is_repeat)
    if reason := _why_held(ledger, new, any(old.state is State.REJECTED for old in same)):
        return _log(ledger, new, grounds, Outcome(Operation.HOLD, _hold(ledger, new), reason))

    new = ledger.save(replace(new, valid_from=now, clashes=tuple(doubted)))
    if not replaced:
        if not new.is_repeat and not new.unchecked:
            trust.adjust(ledger.tx, new.source, trust.REWARD, now)
        return _log(ledger, new, grounds, Outcome(Operation.ADD, new, "it clashes with nobody"))
    closed = [ledger.close(old, State.SUPERSEDED, now, new.id) for old, _ in replaced]
    if replaced[0][1].relation is Relation.EXTENDS:
        outcome = Outcome(Operation.UPDATE, new, "its source added detail", closed[0])
    else:
        outcome = Outcome(Operation.SUPERSEDE, new, "its source corrected it", closed[0])
    return _log(ledger, new, grounds, outcome)


def _relate(new: Finding, known: Sequence[Finding], by: Comparer) -> list[tuple[Finding, Verdict]]:
    def verdict(old: Finding) -> Verdict:
        if new.origins and old.origins and not set(new.origins) & set(old.origins):
            return Verdict(Relation.CLASHES, "they blame different assets")
        if new.kind is not FindingKind.CONCLUSION:
            found = by.compare(new.claim, old.claim)
            is_revised = new.kind is FindingKind.CAUSE and old.source.key == new.source.key
            if is_revised and found.relation in (Relation.UNRELATED, Relation.CLASHES):
                return Verdict(Relation.CLASHES, "they give a different cause")
            return found
        if bool(new.origins) != bool(old.origins):
            return Verdict(Relation.CLASHES, "only one of them finds a cause")
        if old.kind is new.kind and old.source == new.source:
            return Verdict(Relation.SAME if old.origins == new.origins else Relation.EXTENDS)
        return Verdict(Relation.UNRELATED)

    related = [(old, verdict(old)) for old in known if old.topic == new.topic]
    return [entry for entry in related if entry[1].relation is not Relation.UNRELATED]


def _why_held(ledger: Ledger, new: Finding, was_rejected: bool) -> str:
    if new.clashes:
        return f"it contradicts {new.clashes[0].speaker}"
    if was_rejected:
        return "a review rejected it before"
    return _distrust(ledger, new)


def _distrust(ledger: Ledger, new: Finding) -> str:
    score = trust.trust_of(ledger.tx, new.source, new.created_at)
    needed = trust.threshold(new.source)
    return f"its source's trust is {score:.2f}, under {needed:.2f}" if score < needed else ""


def _hold(ledger: Ledger, new: Finding) -> Finding:
    if new.clashes and new.penalty is None:
        lost = -trust.adjust(ledger.tx, new.source, -trust.PENALTY, new.created_at)
        new = replace(new, penalty=lost)
    return ledger.save(replace(new, state=State.HELD))


def _already(ledger: Ledger, new: Finding) -> Outcome | None:
    """A retry gets the first attempt's outcome."""
    decision = ledger.decided(new.id)
    if not decision or not (finding := ledger.get(decision.finding_id)):
        return None
    return Outcome(decision.operation, finding, decision.reason, ledger.get(decision.previous_id))


def _log(ledger: Ledger, new: Finding, grounds: Grounds, outcome: Outcome) -> Outcome:
    kept, previous = outcome.finding.id, outcome.previous.id if outcome.previous else ""
    if grounds:
        ledger.set_grounds(kept, grounds)
    ledger.log(
        new.id,
        Decision(outcome.operation, kept, previous, new.author, outcome.reason, new.created_at),
    )
    return outcome
