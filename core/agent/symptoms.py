"""What a model is shown of a fault: a report's findings, and one asset's errors and diffs."""

from collections.abc import Iterator
from difflib import unified_diff

from core.domain.assets import Asset
from core.domain.layout import Block, Layout, Preformatted, joined, link, paragraph
from core.domain.phrases import counted, shortened, timestamp
from core.domain.report import Report
from core.investigation.zoom import Resolution, chunk_of
from core.turn import Turn

_SUSPECTS = 3
_DETAIL_CHARS = 1500


def findings(report: Report) -> Layout:
    """The same for a report from memory, so that a kept hypothesis is found again."""
    blocks: list[Block] = [
        paragraph("Report on ", link(report.subject), f": {report.severity}. {report.verdict}")
    ]
    blocks += [paragraph(f"Symptom: {each.summary}") for each in report.symptoms[:_SUSPECTS]]
    for suspect in report.suspects[:_SUSPECTS]:
        owners = ", ".join(owner.name for owner in suspect.owners) or "none"
        path = joined(map(link, suspect.path), " -> ")
        blocks.append(paragraph("Suspect and path: ", *path, f". Owners: {owners}"))
        caught = (suspect.catch.evidence,) if suspect.catch else ()
        for each in (*suspect.evidence[:_SUSPECTS], *caught):
            when = f" ({timestamp(each.at)})" if each.at else ""
            blocks.append(paragraph(f"Evidence: {each.summary}{when}"))
            blocks.append(Preformatted(shortened(each.detail, _DETAIL_CHARS)))
    impact = report.impact
    affected = f"Affected: {counted(impact.total, 'asset')}, first "
    blocks += [paragraph(affected, *joined(map(link, impact.assets[:5])))] if impact.assets else []
    return (*blocks, *(paragraph(f"Not determined: {gap}") for gap in report.not_determined[:2]))


def leaf(turn: Turn, asset: Asset) -> Iterator[Block]:
    """Needs `EVIDENCE_PARTS`."""
    yield paragraph(link(asset), ":")
    yield Preformatted(chunk_of(turn.patient(asset)).views[Resolution.LEAF])
    latest = [(check.name, check.results[:1]) for check in asset.checks]
    for name, results in [("Its run", asset.runs[:1]), *latest]:
        for result in (each for each in results if each.message and each.status != "SUCCESS"):
            yield paragraph(f"{name} said: {shortened(result.message, _DETAIL_CHARS)}")
    for change in asset.sql_changes[:2]:
        diff = list(unified_diff(change.before.splitlines(), change.after.splitlines(), n=2))
        yield paragraph(f"Its SQL changed at {timestamp(change.at)}:")
        yield Preformatted(shortened("\n".join(diff[2:]), _DETAIL_CHARS))
