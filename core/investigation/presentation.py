"""A report on one screen, verdict first. Follow-ups give the rest of each list."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from core.catalog.models import Owner, Ref
from core.catalog.urns import platform_of
from core.conversation import Answer, Route
from core.investigation.report import (
    Event,
    Evidence,
    Health,
    Investigation,
    Report,
    Runbook,
    Suspect,
)
from core.layout import (
    Action,
    Block,
    Bullets,
    Button,
    Buttons,
    EntityLink,
    Heading,
    Layout,
    Line,
    Link,
    Mention,
    Span,
    Strong,
    joined,
    link,
    note,
    paragraph,
)
from core.phrases import ago, counted, timestamp
from core.turn import Turn

_ON_SCREEN = 3  # of each list
_IN_DOCUMENT = 15


def present(turn: Turn, investigation: Investigation) -> Answer:
    report = investigation.report
    body = (
        *_opening(report),
        *investigation.preface,
        *_sections(report, _ON_SCREEN, pings=bool(report.suspects)),
        *investigation.remarks,
        _buttons(report),
        _scope(report),
    )
    return Answer(
        Route.INVESTIGATION, body, (report.subject.urn,), report, investigation.from_memory
    )


def report_layout(report: Report) -> Layout:
    """For a document: longer lists, with no buttons and no pings."""
    return (*_opening(report), *_sections(report, _IN_DOCUMENT, pings=False), _scope(report))


def dated(evidence: Evidence, now: datetime) -> str:
    age = f" ({evidence.event} {ago(evidence.at, now)})" if evidence.at else ""
    return evidence.summary + age


def log_link(evidence: Sequence[Evidence]) -> Line:
    url = next((each.url for each in evidence if each.url), "")
    return (" · ", Link("log", url)) if url else ()


def placed(ref: Ref, report: Report) -> Line:
    """With its platform, where another asset in the report has the same name."""
    known = {*(node.asset for node in report.graph), *report.impact.assets}
    namesakes = sum(other.name.casefold() == ref.name.casefold() for other in known)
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
        note(f"{report.severity} because {report.severity_rule}."),
    )


def _sections(report: Report, limit: int, pings: bool) -> Iterator[Block]:
    if report.suspects:
        lines = tuple(_suspect_line(suspect, report) for suspect in report.suspects[:limit])
        title = "Suspects" if len(report.suspects) > 1 else "Suspect"
        yield Bullets(lines, title, len(report.suspects), numbered=len(lines) > 1)
        if len(path := report.suspects[0].path) > 2:
            yield paragraph(Strong("Path: "), *_path(path, report, 2 * limit))
    if report.symptoms and all(s.asset != report.subject for s in report.suspects):
        symptom = dated(report.symptoms[0], report.as_of)
        yield paragraph(Strong("Symptom: "), link(report.subject), f" {symptom}")
    elif report.suspects and not report.symptoms:
        subject = report.graph[0]
        own = "shows no fault of its own:" if subject.health is Health.HEALTHY else "itself"
        yield paragraph(link(report.subject), f" {own} {subject.note}.")
    yield paragraph(Strong("Who to call: "), *_contacts(report, pings))
    yield paragraph(*_blast_radius(report, limit))
    yield Bullets(tuple((step,) for step in report.next_steps), "Next steps", numbered=True)
    if books := report.runbooks:
        links = [runbook_link(book) for book in books]
        yield paragraph(Strong("Runbooks: "), *_some(links, limit - 1, len(books)))
    if report.timeline:
        yield timeline_block(report, limit)
    if report.ruled_out:
        yield ruled_out_block(report, limit)
    yield Bullets(tuple((gap,) for gap in report.not_determined), "Not determined")


def _suspect_line(suspect: Suspect, report: Report) -> Line:
    shown = [dated(evidence, report.as_of) for evidence in suspect.evidence[:2]]
    more = len(suspect.evidence) - len(shown)
    tail = (f"; and {more} more" if more else "") + (" (weak evidence)" if suspect.is_weak else "")
    return (
        link(suspect.asset),
        f" ({suspect.sort}) ",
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
        return Mention(owner.name, owner.email)
    return link(owner) if owner.urn else owner.name


def _blast_radius(report: Report, limit: int) -> Line:
    impact, sources = report.impact, sources_of(report)
    title = Strong("Blast radius: " if report.suspects else "Depends on it: ")
    if not impact.total:
        known = "nothing is recorded" if impact.is_complete else "I could not read what lies"
        return (title, f"{known} downstream of ", *sources, ".")
    names = [placed(ref, report) for ref in impact.assets[:limit]]
    return (title, f"{reach_of(report)} below ", *sources, ": ", *_some(names, limit, impact.total))


def runbook_link(book: Runbook) -> Span:
    title = re.sub(r"(?i)^runbook\s*[:-]\s*(?=\S)", "", book.title)
    return EntityLink(title, book.urn) if book.urn else Link(title, book.url)


def _some(items: Sequence[Span | Line], limit: int, total: int) -> Line:
    more = total - min(limit, len(items))
    return (*joined(items[:limit]), *([f" and {more:,} more"] if more else []))


def _buttons(report: Report) -> Buttons:
    again = {"urn": report.subject.urn, "concern": report.concern.value, "afresh": "1"}
    again |= {"column": report.column} if report.column else {}
    about = {"report": report.id}
    return Buttons(
        (
            Button("That's right", Action("memory.right", about), "primary"),
            Button("That's wrong", Action("memory.wrong", about)),
            Button("Check again", Action("ask.investigate", again)),
        )
    )


def _scope(report: Report) -> Block:
    visited = sum(node.visited for node in report.graph) - 1
    upstream = counted(report.upstream_total, "upstream asset")
    share = upstream if visited == report.upstream_total else f"{visited:,} of {upstream}"
    also = f" and {share}" if report.upstream_total else ""
    return note("Checked ", link(report.subject), f"{also}, as of {timestamp(report.as_of)}.")
