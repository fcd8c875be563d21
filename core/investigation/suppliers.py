"""A test fails on the rows that it was given. Unchanged SQL leads back to who gave them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from core.catalog.assets import Asset
from core.catalog.urns import Urn
from core.health.rules import assertion, sql
from core.health.signs import Nature, Rule, Sign
from core.investigation.columns import ColumnLineage
from core.investigation.graph import Graph

SUPPLIED = Rule(
    "supplied",
    85,
    Nature.VALUES,
    step="Run the failing test's query, then find those rows in {name} and what wrote them.",
    topics="quality test assertion",
)


def suppliers(
    graph: Graph,
    assets: Mapping[Urn, Asset],
    columns: ColumnLineage,
    signs: Mapping[Urn, Sequence[Sign]],
) -> Iterator[tuple[Urn, Sign]]:
    def is_unchanged(urn: Urn) -> bool:
        """A model whose earlier runs are on record, and whose SQL was not edited since."""
        asset = assets[urn]
        is_known = asset.is_model and asset.defining_twin.view_sql and not asset.unread
        edits = (s for s in signs[urn] if s.rule is sql.RULE)
        return bool(is_known) and not any(edits) and (len(asset.runs) > 1 or asset.is_view)

    for urn, found in signs.items():
        if not (failures := [s for s in found if s.rule is assertion.RULE and s.is_fault]):
            continue
        failure, above = failures[0], graph.ancestors(urn)
        if failure.stops_data or not failure.last_good or not above <= assets.keys():
            continue
        trace = columns.trace(urn, failure.columns) if failure.columns else None
        feeding = {u for u in above if not trace or u in trace.columns}
        sources = [each for each in feeding if not assets[each].is_model]
        is_explained = any(sign.is_fault for each in above for sign in signs[each])
        if (
            len(sources) == 1
            and not is_explained
            and all(map(is_unchanged, {urn, *feeding} - {*sources}))
        ):
            summary = f"supplies the rows on which {assets[urn].name} {failure.summary}"
            named = tuple(sorted(filter(None, trace.columns[sources[0]]))) if trace else ()
            yield sources[0], replace(failure, rule=SUPPLIED, summary=summary, columns=named)
