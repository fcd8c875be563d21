"""The answers to follow-ups: one side of a report, in full."""

from collections.abc import Callable

from core.domain.assets import Asset
from core.domain.entities import Entity
from core.domain.layout import (
    Bullets,
    Layout,
    Note,
    Quote,
    Strong,
    first_of,
    joined,
    link,
    note,
    paragraph,
)
from core.domain.phrases import timestamp
from core.domain.report import Health, Node, Report
from core.domain.requests import ShowReport, View
from core.domain.urns import Kind, kind_of
from core.investigation.report_layout import (
    dated,
    details,
    log_link,
    placed,
    reach_of,
    ruled_out_block,
    runbook_link,
    sources_of,
    timeline_block,
    who_to_call,
)

_SHOWN = 15


def view_of(report: Report, request: ShowReport) -> Layout:
    if request.verb == "explain":
        return why(report, next((n for n in report.graph if n.asset.urn == request.asset), None))
    views: dict[View, Callable[[Report], Layout]] = {
        "details": details,
        "affected": affected,
        "summary": summary,
        "timeline": timeline,
        "next": next_steps,
        "checked": checked,
        "contacts": lambda report: (who_to_call(report), _as_of(report)),
    }
    return views[request.verb](report)


def why(report: Report, node: Node | None) -> Layout:
    """Why this asset is or is not a suspect; with none, why the first suspect is."""
    suspect = next((s for s in report.suspects if not node or s.asset == node.asset), None)
    if suspect:
        rank = "the likeliest origin" if suspect is report.suspects[0] else "a suspect"
        lines = tuple(
            (f"It {dated(e, report.as_of)}", *log_link([e])) for e in suspect.evidence[:_SHOWN]
        )
        path = joined((placed(step, report) for step in suspect.path), " → ")
        return (
            paragraph(*placed(suspect.asset, report), f" is {rank}. {suspect.reasoning}"),
            Bullets(lines, "Evidence", len(suspect.evidence)),
            *([paragraph(Strong("Path: "), *path)] if len(suspect.path) > 1 else []),
            _as_of(report),
        )
    if not node:
        return checked(report)
    reason = next((r.reason for r in report.ruled_out if r.asset == node.asset), "")
    if reason:
        said = f" is not a suspect. It {reason}."
    elif node.asset == report.subject and report.symptoms:
        said = f" {node.note}, but a fault upstream accounts for that."
    elif node.health is Health.HEALTHY:
        said = f" is not a suspect. It is healthy: {node.note}."
    else:
        said = f" is neither a suspect nor cleared: {node.note}."
    return (paragraph(*placed(node.asset, report), said), _as_of(report))


def affected(report: Report) -> Layout:
    impact, sources = report.impact, sources_of(report)
    if not impact.total:
        known = "Nothing is recorded" if impact.is_complete else "I could not read what lies"
        return (paragraph(f"{known} downstream of ", *sources, "."), _as_of(report))
    assets = tuple(
        (link(ref), f" ({Asset.of(Entity(ref.urn, ref.name)).sort})")
        for ref in impact.assets[:_SHOWN]
    )
    owners = first_of([*map(link, impact.owners)], _SHOWN)
    verb = "feed" if len(impact.sources) > 1 else "feeds"
    return (
        paragraph(*sources, f" {verb} {reach_of(report)}."),
        Bullets(assets, total=impact.total),
        paragraph(Strong("Their owners: "), *(owners or ["none are recorded"])),
        _as_of(report),
    )


def next_steps(report: Report) -> Layout:
    steps = Bullets(tuple((step,) for step in report.next_steps), "What I would do", numbered=True)
    guides = tuple((runbook_link(book),) for book in report.runbooks)
    return (steps, *([Bullets(guides, "Runbooks")] if guides else []), _as_of(report))


def summary(report: Report) -> Layout:
    """Ready to paste: no lineage, no pings, and no promise that the evidence does not make."""
    name = report.subject.name
    if not report.suspects:
        said = [
            report.verdict,
            "This covers the recorded signals only, not the figures themselves.",
        ]
    else:
        first = report.suspects[0]
        cause = f"{first.asset.name} {first.evidence[0].summary}"
        opening = "One unconfirmed lead" if first.is_weak else "The likely cause"
        said = [f"{name} may be out of date or wrong ({report.severity}). {opening}: {cause}."]
        if at := first.evidence[0].at:
            said.append(f"This dates from {timestamp(at)}.")
        if reach := reach_of(report):
            boards = [r.name for r in report.impact.assets if kind_of(r.urn) is Kind.DASHBOARD]
            among = f", including {', '.join(boards[:3])}" if boards else ""
            said.append(f"It may affect {reach}{among}.")
        if report.contacts:
            said.append(f"The contact is {report.contacts[0].owner.name}.")
        said.append("Please treat these figures with care. No time for a fix is known yet.")
    return (paragraph(Strong("For stakeholders")), Quote(" ".join(said)), _as_of(report))


def timeline(report: Report) -> Layout:
    if not report.timeline:
        return (paragraph("The report has no dated events."), _as_of(report))
    return (timeline_block(report, _SHOWN), _as_of(report))


def checked(report: Report) -> Layout:
    return (
        paragraph(report.verdict),
        *([ruled_out_block(report, _SHOWN)] if report.ruled_out else []),
        Bullets(tuple((gap,) for gap in report.not_determined), "Not determined"),
        _as_of(report),
    )


def _as_of(report: Report) -> Note:
    return note("From the report on ", link(report.subject), f", as of {timestamp(report.as_of)}.")
