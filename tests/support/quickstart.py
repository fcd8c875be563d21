"""Puts test records into a real DataHub, and takes them out again, with DataHub's own client."""

from contextlib import contextmanager


def proposals(records):
    from datahub.emitter.mcp import MetadataChangeProposalWrapper

    def proposal(record):
        known = {"entityType": record["entityUrn"].split(":")[2]} | record
        return MetadataChangeProposalWrapper.from_obj(known)

    return [*map(proposal, records)]


@contextmanager
def loaded(url, token, records, also_delete=()):
    """Blocks. Gives a function that ingests more; afterwards every URN is deleted for good."""
    from datahub.ingestion.graph.client import DataHubGraph
    from datahub.ingestion.graph.config import DatahubClientConfig

    urns = set(also_delete)

    def ingest(more):
        for proposal in proposals(more):
            urns.add(proposal.entityUrn)
            graph.emit_mcp(proposal)

    with DataHubGraph(DatahubClientConfig(server=url, token=token or None)) as graph:
        try:
            ingest(records)
            yield ingest
        finally:
            for urn in urns:
                graph.hard_delete_entity(urn)
