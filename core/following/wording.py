"""What a thread is told as a fault runs its course, and the account of it for the catalogue."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from core.domain.entities import Ref
from core.domain.layout import (
    Block,
    Bullets,
    Layout,
    Line,
    Strong,
    first_of,
    link,
    note,
    paragraph,
)
from core.domain.phrases import duration, timestamp
from core.domain.report import Event
from core.domain.urns import Kind, kind_of
from core.following.followed import Followed, Outcome
from core.following.recovery import Look
from core.health.signs import Sign

_SHOWN = 8


def news(look: Look, now: Followed, still_faulty: Sequence[Ref]) -> Layout:
    """One message for all that has changed since the last look. Empty where nothing has."""
    was = look.followed
    if now.subject_at and not was.subject_at:
        return (*_fixed(look, now), *_rest(still_faulty))
    if now.outcome is Outcome.REFUTED and was.outcome is Outcome.OPEN:
        return _outlasted(look, now)
    if now.origin_at and not was.origin_at:
        return _origin_recovered(look, now, now.origin_at)
    return ()


def spreading(followed: Followed, reached: Sequence[tuple[Ref, Sign]]) -> Layout:
    if not reached:
        return ()
    lines = tuple((link(ref), f" {sign.summary}") for ref, sign in reached)
    origin = link(followed.origin.asset)
    opening = (Strong("It seems to be spreading."), " Critical and below ", origin, ":")
    return paragraph(*opening), Bullets(lines)


def giving_up(followed: Followed, days: int) -> Layout:
    if followed.subject_at:
        return ()
    unseen = link(followed.report.subject if followed.origin_at else followed.origin.asset)
    stop = f"I have stopped following this after {days} days. DataHub shows no recovery of "
    return (note(stop, unseen, ". Say “check again” to start afresh."),)


def account(followed: Followed) -> Layout:
    """What happened, for a document."""
    report, origin = followed.report, followed.origin
    events = [*report.timeline, Event(report.as_of, report.subject, "investigated")]
    recoveries = {origin.asset: followed.origin_at, report.subject: followed.subject_at}
    events += [Event(at, asset, "recovered") for asset, at in recoveries.items() if at]
    lines = (
        (f"{timestamp(e.at)} ", link(e.asset), f": {e.summary}")
        for e in sorted(events, key=lambda event: event.at)
    )
    return (
        paragraph(Strong("Diagnosis: "), report.verdict),
        paragraph(Strong("Outcome: "), _judgement(followed)),
        paragraph(Strong("Time to recovery: "), time_to_recovery(followed) or "not recorded"),
        Bullets(tuple(lines), "Timeline"),
    )


def resolution(followed: Followed) -> str:
    """For an incident that is closed."""
    took = time_to_recovery(followed)
    return f"{followed.report.subject.name} has recovered" + (f", {took}." if took else ".")


def time_to_recovery(followed: Followed) -> str:
    first, end = followed.origin.evidence[0], followed.subject_at
    if not end:
        return ""
    spans = []
    if first.at and first.at < end:
        spans.append(f"{duration(end - first.at)} from {timestamp(first.at)}, when the fault began")
    if followed.report.as_of < end:
        spans.append(f"{duration(end - followed.report.as_of)} from the report")
    return ", and ".join(spans)


def _fixed(look: Look, now: Followed) -> Iterator[Block]:
    subject, origin = now.report.subject, now.origin.asset
    last = now.tables[-1] if now.tables else origin
    cause = None if now.origin_at else look.fault(origin.urn)
    is_cured = not cause or now.outcome is not Outcome.REFUTED
    title = Strong("It's fixed." if is_cured else "It looks fixed, but not as I expected.")
    is_fed = last != subject and kind_of(subject.urn) is not Kind.FLOW
    reads: Line = (" ", link(subject), " reads from it.") if is_fed else ()
    yield paragraph(title, " ", *_recovery(look, last, now.subject_at), ".", *reads)
    if now.origin_at and not look.followed.origin_at and last != origin:
        yield paragraph(*_recovery(look, origin, now.origin_at), ".")
    if cause:
        yield paragraph(link(origin), f", which I blamed, still {cause.summary}.")
    took = time_to_recovery(now)
    said = [_judgement(now)] if now.outcome is not Outcome.OPEN else []
    if said := said + [f"Time to recovery: {took}."] * bool(took):
        yield note(" ".join(said))


def _origin_recovered(look: Look, now: Followed, at: datetime) -> Layout:
    said = paragraph(
        Strong("The origin has recovered."), " ", *_recovery(look, now.origin.asset, at), "."
    )
    if now.subject_at:
        return said, note(_judgement(now))
    blocks: list[Block] = [said]
    if behind := look.behind(at):
        blocks.append(paragraph(Strong("Still to rerun, in this order: "), *_links(behind)))
    elif now.tables and (sign := look.fault(now.tables[-1].urn)):
        blocks.append(paragraph(link(now.tables[-1]), f" still {sign.summary}."))
    if rivals := look.rivals():
        blocks.append(paragraph(Strong("Still at fault: "), *_links(rivals)))
    return (*blocks, note("I will say when ", link(now.report.subject), " has recovered too."))


def _outlasted(look: Look, now: Followed) -> Layout:
    last, origin = now.tables[-1], now.origin.asset
    sign = look.fault(last.urn)
    rebuilt = (link(origin), " has recovered and ", link(last), " was rebuilt after it")
    return (
        paragraph(
            Strong("Not fixed."), " ", *rebuilt, f", yet it {sign.summary}." if sign else "."
        ),
        note(
            "That counts against my diagnosis: either it needs a full refresh, or the cause lies"
            " elsewhere. Say “check again” for a new search."
        ),
    )


def _judgement(followed: Followed) -> str:
    if followed.outcome is Outcome.BORNE_OUT:
        return "Mending the origin mended the rest, which bears the diagnosis out."
    if followed.outcome is Outcome.OPEN:
        return "The order of recovery says nothing for or against the diagnosis."
    if followed.origin_at and followed.subject_at and followed.origin_at < followed.subject_at:
        return "Mending the origin was not enough, which counts against the diagnosis."
    return "It recovered without the origin, which counts against the diagnosis."


def _recovery(look: Look, asset: Ref, at: datetime | None) -> Line:
    reading = look.grounds.readings.get(asset.urn)
    evidence = f": {reading.reassurance}" if reading and reading.reassurance else ""
    return (link(asset), f" has been well since {timestamp(at or look.grounds.now)}{evidence}")


def _rest(still_faulty: Sequence[Ref]) -> Layout:
    if not still_faulty:
        return ()
    return (paragraph(Strong("Also below the origin, and not yet well: "), *_links(still_faulty)),)


def _links(refs: Sequence[Ref]) -> Line:
    return (*first_of([*map(link, refs)], _SHOWN), ".")
