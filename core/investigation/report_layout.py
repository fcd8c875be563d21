"""A report on one screen, verdict first. The rest is folded away."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from core.domain.conversation import Answer, Route
from core.domain.entities import Owner, Ref
from core.domain.layout import (
    Block,
    Bullets,
    Buttons,
    Code,
    EntityLink,
    Folded,
    Heading,
    Layout,
    Line,
    Link,
    Mention,
    Preformatted,
    Span,
    Strong,
    first_of,
    joined,
    link,
    note,
    paragraph,
)
from core.domain.phrases import ago, counted, timestamp
from core.domain.report import (
    Concern,
    Event,
    Evidence,
    Health,
    Investigation,
    Report,
    Runbook,
    Suspect,
)
from core.domain.requests import Investigate, ShowReport, Vote
from core.domain.urns import platform_of

_ON_SCREEN = 3  # of each list
_EVENTS_ON_SCREEN = 5
_PATH_SHOWN = 8
_IN_FULL = 15


def present(investigation: Investigation) -> Answer:
    report = investigation.report
    body = (
        *_opening(report),
        *investigation.preface,
        *_first_screen(report, pings=bool(report.suspects or report.elsewhere)),
        *investigation.remarks,
        Folded(details(report)),
        _buttons(report),
    )
    subjects = (report.subject.urn, *(each.asset.urn for each in report.covered))
    return Answer(Route.INVESTIGATION, body, subjects, report, investigation.from_memory)


def report_layout(report: Report) -> Layout:
    """For a document: with no buttons and no pings."""
    return (*_opening(report), *_first_screen(report, pings=False), *details(report))


def details(report: Report) -> Layout:
    """What the first screen leaves out."""
    blocks: list[Block] = []
    if report.suspects and len(path := report.suspects[0].path) > 2:
        blocks.append(paragraph(Strong("Path: "), *_path(path, report, _PATH_SHOWN)))
    if len(report.suspects) > 2:
        lines = tuple(_suspect_line(each, report) for each in report.suspects[2:_IN_FULL])
        blocks.append(Bullets(lines, "Further suspects", len(report.suspects) - 2))
    blocks += _symptom(report)
    if report.impact.total > _ON_SCREEN:
        rest = [placed(ref, report) for ref in report.impact.assets[_ON_SCREEN:][:_IN_FULL]]
        total = report.impact.total - _ON_SCREEN
        blocks.append(paragraph(Strong("Also reaches: "), *first_of(rest, _IN_FULL, total)))
    if len(books := report.runbooks) > 1:
        links = [runbook_link(book) for book in books[1:]]
        blocks.append(paragraph(Strong("Other runbooks: "), *first_of(links, _IN_FULL)))
    if len(report.timeline) > (_EVENTS_ON_SCREEN if _is_history(report) else 0):
        blocks.append(timeline_block(report, _IN_FULL))
    if report.ruled_out:
        blocks.append(ruled_out_block(report, _IN_FULL))
    if gaps := report.not_determined[1:]:
        blocks.append(Bullets(tuple((gap,) for gap in gaps), "Also not determined"))
    return (*blocks, note(f"{report.severity} because {report.severity_rule}."), _scope(report))


def dated(evidence: Evidence, now: datetime) -> str:
    age = f" ({evidence.event} {ago(evidence.at, now)})" if evidence.at else ""
    return evidence.summary + age


def log_link(evidence: Sequence[Evidence]) -> Line:
    url = next((each.url for each in evidence if each.url), "")
    return (" · ", Link("log", url)) if url else ()


def placed(ref: Ref, report: Report) -> Line:
    """With its platform, where another asset in the report has the same name."""
    known, name = (
        [*(node.asset for node in report.graph), *report.impact.assets],
        ref.name.casefold(),
    )
    namesakes = len({other for other in known if other.name.casefold() == name})
    platform = platform_of(ref.urn)
    return (link(ref), f" ({platform})") if namesakes > 1 and platform else (link(ref),)


def reach_of(report: Report) -> str:
    """Such as "2 dashboards and 14 other assets"."""
    impact = report.impact
    others = impact.total - impact.dashboards
    parts = [counted(impact.dashboards, "dashboard")] if impact.dashboards else []
    parts += [counted(others, "other asset" if parts else "asset")] if others else []
    return ("" if impact.is_complete else "at least ") + " and ".join(parts) if parts else ""


def sources_of(report: Report) -> Line:
    """The assets whose blast radius was measured."""
    return joined(map(link, report.impact.sources or [report.subject]), " and ")


def timeline_block(report: Report, limit: int) -> Bullets:
    """Where it is cut short, it keeps the beginning and the latest event."""
    events: Sequence[Event] = report.timeline
    if len(events) > limit:
        events = [*events[: limit - 1], events[-1]]
    lines = ((f"{timestamp(e.at)} ", *placed(e.asset, report), f": {e.summary}") for e in events)
    return Bullets(tuple(lines), "Timeline", len(report.timeline))


def ruled_out_block(report: Report, limit: int) -> Bullets:
    lines = ((*placed(r.asset, report), f" {r.reason}") for r in report.ruled_out[:limit])
    return Bullets(tuple(lines), "Ruled out", len(report.ruled_out))


def _opening(report: Report) -> Layout:
    column = f".{report.column}" if report.column else ""
    return (
        Heading(f"{report.severity} · {report.subject.name}{column}"),
        paragraph(Strong(report.verdict)),
    )


def _first_screen(report: Report, pings: bool) -> Iterator[Block]:
    if report.suspects:
        yield from _evidence(report.suspects[0], report)
    if excluded := [link(n.asset) for n in report.graph if n.asset.urn in report.excluded]:
        yield paragraph(Strong("Ruled out by you: "), *joined(excluded), ". Say “include” to undo.")
    if _is_history(report):
        yield timeline_block(report, _EVENTS_ON_SCREEN)
    if others := report.suspects[1:]:
        more = f" (and {len(others) - 1:,} more)" if len(others) > 1 else ""
        yield paragraph(Strong("Also suspect: "), *_suspect_line(others[0], report), more)
    yield from _other_failures(report, pings)
    yield who_to_call(report, pings and bool(report.suspects))
    yield paragraph(*_blast_radius(report, _ON_SCREEN))
    guide = (" Runbook: ", runbook_link(report.runbooks[0])) if report.runbooks else ()
    yield paragraph(Strong("What to do: "), " ".join(report.next_steps), *guide)
    yield paragraph(Strong("Not determined: "), *report.not_determined[:1])


def _other_failures(report: Report, pings: bool) -> Iterator[Block]:
    """The rest of a digest, grouped by origin."""

    def traced_to(origin: str, is_checked: bool = True) -> Line:
        found = (c for c in report.covered if (c.origin, c.is_checked) == (origin, is_checked))
        return joined(link(each.asset) for each in found)

    if report.suspects and (same := traced_to(report.suspects[0].asset.urn)):
        yield paragraph(Strong("Also failing from this origin: "), *same)
    for suspect in report.elsewhere:
        failed = traced_to(suspect.asset.urn) or (link(suspect.path[-1]),)
        cause = () if failed == (link(suspect.asset),) else (*failed, " failed, from ")
        owners = sorted(suspect.owners, key=lambda owner: owner.is_group)
        call = (". Call ", _person(owners[0], pings), ".") if owners else ()
        said = (*_suspect_line(suspect, report), *_error(suspect), *call)
        yield paragraph(Strong("Separately: "), *cause, *said)
    if unexplained := traced_to(""):
        yield paragraph(Strong("Also failing, with no cause found: "), *unexplained)
    if left := traced_to("", is_checked=False):
        yield paragraph(Strong("Also failing, and not looked into: "), *left, ". Ask about each.")


def _is_history(report: Report) -> bool:
    """Asked what changed, with no fault to name: the timeline is the answer."""
    return report.concern is Concern.CHANGED and not report.suspects and bool(report.timeline)


def _evidence(suspect: Suspect, report: Report) -> Iterator[Block]:
    """The verdict has said what the first of it is."""
    first, *rest = suspect.evidence
    if first.at:
        since = f"{first.event} {ago(first.at, report.as_of)} ({timestamp(first.at)})"
        yield paragraph(Strong("Since: "), since, *log_link(suspect.evidence))
    if rest:
        more = f"; and {len(rest) - 2} more" if len(rest) > 2 else ""
        also = "; it ".join(dated(each, report.as_of) for each in rest[:2])
        yield paragraph(Strong("More evidence: "), f"it {also}{more}")
    if caught := suspect.catch:
        said = (f" {caught.evidence.summary}", *log_link([caught.evidence]))
        yield paragraph(Strong("Caught at: "), link(caught.asset), ", which", *said)
    if quotes := _quotes(suspect):
        yield Preformatted("\n".join(quotes[:2]))


def _quotes(suspect: Suspect) -> list[str]:
    evidence = (*suspect.evidence, *([suspect.catch.evidence] if suspect.catch else []))
    return list(dict.fromkeys(each.detail for each in evidence if each.detail))


def _error(suspect: Suspect) -> Line:
    return (": ", Code(" ".join(quotes[-1].split()))) if (quotes := _quotes(suspect)) else ()


def _symptom(report: Report) -> Layout:
    if not report.suspects or any(s.asset == report.subject for s in report.suspects):
        return ()
    if report.symptoms:
        symptom = dated(report.symptoms[0], report.as_of)
        return (paragraph(Strong("Symptom: "), link(report.subject), f" {symptom}"),)
    subject = report.graph[0]
    own = "shows no fault of its own:" if subject.health is Health.HEALTHY else "itself"
    return (paragraph(link(report.subject), f" {own} {subject.note}."),)


def _suspect_line(suspect: Suspect, report: Report) -> Line:
    shown = [dated(evidence, report.as_of) for evidence in suspect.evidence[:2]]
    more = len(suspect.evidence) - len(shown)
    tail = (f"; and {more} more" if more else "") + (" (weak evidence)" if suspect.is_weak else "")
    return (
        link(suspect.asset),
        f" ({suspect.sort}), which ",
        "; ".join(shown) + tail,
        *log_link(suspect.evidence),
    )


def _path(path: Sequence[Ref], report: Report, limit: int) -> Line:
    """A long one loses its middle."""
    if len(path) <= limit:
        return joined((placed(step, report) for step in path), " → ")
    start, end = (
        [placed(step, report) for step in part] for part in (path[: limit - 3], path[-2:])
    )
    return joined([*start, f"({len(path) - limit + 1} more)", *end], " → ")


def who_to_call(report: Report, pings: bool = False) -> Block:
    return paragraph(Strong("Who to call: "), *_contacts(report, pings))


def _contacts(report: Report, pings: bool) -> Line:
    if not report.contacts:
        return ("I found no owner or escalation contact in DataHub.",)
    people: dict[str, list[Span]] = {}
    for contact in report.contacts:
        people.setdefault(contact.reason, []).append(_person(contact.owner, pings))
    return joined(
        (
            (*joined(names, " and "), f" ({_plural(reason, names)})")
            for reason, names in people.items()
        ),
        "; ",
    )


def _plural(reason: str, names: Sequence[Span]) -> str:
    return reason.replace("owns ", "own ", 1) if len(names) > 1 else reason


def _person(owner: Owner, pings: bool) -> Span:
    if pings and not owner.is_group:
        # dbt's connector names an owner by email, and makes no entry for them.
        return Mention(owner.name, owner.email or (owner.name if "@" in owner.name else ""))
    return link(owner) if owner.urn else owner.name


def _blast_radius(report: Report, limit: int) -> Line:
    impact, sources = report.impact, sources_of(report)
    title = Strong("Blast radius: " if report.suspects else "Depends on it: ")
    if not impact.total:
        known = "nothing is recorded" if impact.is_complete else "I could not read what lies"
        return (title, f"{known} downstream of ", *sources, ".")
    names = [placed(ref, report) for ref in impact.assets[:limit]]
    return (
        title,
        f"{reach_of(report)} below ",
        *sources,
        ": ",
        *first_of(names, limit, impact.total),
    )


def runbook_link(book: Runbook) -> Span:
    title = re.sub(r"(?i)^runbook\s*[:-]\s*(?=\S)", "", book.title)
    return EntityLink(title, book.urn) if book.urn else Link(title, book.url)


def _buttons(report: Report) -> Buttons:
    again = Investigate(
        asset=report.subject.urn, concern=report.concern, column=report.column, afresh=True
    )
    return Buttons(
        (
            ShowReport(verb="details", report=report.id).button("Details"),
            Vote(verb="right", report=report.id).button("That's right", "primary"),
            Vote(verb="wrong", report=report.id).button("That's wrong"),
            again.button("Check again"),
        )
    )


def _scope(report: Report) -> Block:
    visited = sum(node.visited for node in report.graph) - 1
    upstream = counted(report.upstream_total, "upstream asset")
    share = upstream if visited == report.upstream_total else f"{visited:,} of {upstream}"
    also = f" and {share}" if report.upstream_total else ""
    return note("Checked ", link(report.subject), f"{also}, as of {timestamp(report.as_of)}.")
