"""What the demo's side panel shows: a catalogue entry, and the last investigation."""

from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from bot.sandbox.state import Json, Message, words_in
from core.catalog.protocol import Catalog
from core.domain.assets import Asset
from core.domain.entities import Part
from core.domain.report import Report
from core.domain.urns import Urn, id_of

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_PATHS_LIT = 3  # as many suspects as a report shows


async def entry(catalog: Catalog, urn: Urn) -> Json | None:
    entity = (await catalog.get([urn], [Part.SCHEMA, Part.DOCUMENTS, Part.SIGNALS]))[urn]
    if not entity.exists:
        return None
    asset = Asset.of(entity)
    # Reports come first, so that one is seen to land however many documents there are.
    documents = sorted(
        asset.merged(lambda twin: twin.documents),
        key=lambda document: not document.title.startswith("Investigation"),
    )
    return {
        "urn": asset.urn,
        "name": asset.name,
        "sort": asset.sort,
        "id": id_of(asset.urn),
        "deprecation": asset.deprecation,
        "description": _rendered(asset.description),
        "incidents": [
            [incident.title, incident.active, _rendered(incident.description)]
            for incident in sorted(asset.incidents, key=lambda i: not i.active)
        ],
        "owners": [owner.name for owner in asset.owners],
        "labels": [label.name for label in asset.labels],
        "columns": [[c.name, c.type.lower(), _rendered(c.description)] for c in asset.columns],
        "documents": [[document.title, _rendered(document.text)] for document in documents],
    }


def _rendered(markdown: str) -> list[Any]:
    """As DataHub shows it: strings, and `[tag, address, children]`. Never HTML to be parsed."""

    def children(node: SyntaxTreeNode) -> list[Any]:
        return [drawn(child) for child in node.children]

    def drawn(node: SyntaxTreeNode) -> Any:
        if node.type in ("text", "image", "softbreak", "hardbreak"):
            return " " if node.type.endswith("break") else node.content
        if node.type in ("fence", "code_block", "code_inline"):
            return ["pre" if node.block else "code", "", [node.content]]
        tag = "h5" if node.type == "heading" else node.tag or "span"
        return [tag, node.attrs.get("href", ""), children(node)]

    return children(SyntaxTreeNode(_MARKDOWN.parse(markdown))) if markdown else []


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
