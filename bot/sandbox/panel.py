"""What the demo's side panel shows: a catalogue entry, and the last investigation."""

from bot.sandbox.state import Json, Message, words_in
from core.catalog.protocol import Catalog
from core.domain.assets import Asset
from core.domain.entities import Part
from core.domain.report import Report
from core.domain.urns import Urn, id_of

_PATHS_LIT = 3  # as many suspects as a report shows


async def entry(catalog: Catalog, urn: Urn) -> Json | None:
    entity = (await catalog.get([urn], [Part.SCHEMA, Part.DOCUMENTS]))[urn]
    if not entity.exists:
        return None
    asset = Asset.of(entity)
    # Reports come first, so that one is seen to land however many documents there are.
    documents = sorted(
        asset.merged(lambda twin: twin.documents),
        key=lambda document: not document.title.startswith("Investigation"),
    )
    return {
        "name": asset.name,
        "sort": asset.sort,
        "id": id_of(asset.urn),
        "description": asset.description,
        "owners": [owner.name for owner in asset.owners],
        "labels": [label.name for label in asset.merged(lambda twin: (*twin.tags, *twin.terms))],
        "columns": [[c.name, c.type.lower(), c.description] for c in asset.columns],
        "documents": [[document.title, document.text] for document in documents],
    }


def foraging(report: Report, messages: list[Message]) -> Json:
    lit = {step.urn for suspect in report.suspects[:_PATHS_LIT] for step in suspect.path}
    # What it cost is not stored: it is in the footer of the message that showed the report.
    footers = (
        text
        for message in reversed(messages)
        for text in words_in([block for block in message.blocks if block["type"] == "context"])
        if "catalogue request" in text
    )
    return {
        "subject": report.subject.name,
        "severity": report.severity,
        "cost": next(footers, ""),
        "visited": sum(node.visited and node.depth > 0 for node in report.graph),
        "total": report.upstream_total,
        "nodes": [
            {
                "urn": node.asset.urn,
                "name": node.asset.name,
                "sort": node.sort,
                "note": node.note,
                "health": node.health,
                "depth": node.depth,
                "upstreams": node.upstreams,
                "visited": node.visited,
                "lit": node.asset.urn in lit,
            }
            for node in report.graph
        ],
    }
