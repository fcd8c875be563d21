"""Where a model fails although its SQL is unchanged, blames the source of its input."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from core.domain.assets import Asset
from core.domain.phrases import words_of
from core.domain.urns import Urn, table_name
from core.health.rules import assertion, run, sql
from core.health.signs import Nature, Rule, Sign
from core.investigation.columns import ColumnLineage
from core.investigation.graph import Graph

SUPPLIED = Rule(
    "supplied",
    85,
    Nature.VALUES,
    step="Look in {name} for what the failure names, and at what wrote it.",
    topics="quality test assertion",
)
# How databases speak of a value that they cannot take, as against a timeout or a full disk.
_BAD_VALUE = frozenset({"invalid", "zero", "overflow", "range", "cast", "recognized", "convert"})


@dataclass(frozen=True)
class Suppliers:
    graph: Graph
    assets: Mapping[Urn, Asset]
    columns: ColumnLineage
    signs: Mapping[Urn, Sequence[Sign]]

    def blamed(self) -> Iterator[tuple[Urn, Sign]]:
        """Only for a new failure that nothing above accounts for."""
        for urn, signs in self.signs.items():
            failures = (s for s in signs if s.is_fault and s.rule in (run.RULE, assertion.RULE))
            if not (failure := next(failures, None)) or (failure.at and not failure.last_good):
                continue
            above = self.graph.ancestors(urn)
            is_clear = all(
                u in self.signs and not any(s.is_fault for s in self.signs[u]) for u in above
            )
            if is_clear and self._is_unchanged(urn):
                yield from self._behind(urn, failure)

    def _behind(self, urn: Urn, failure: Sign) -> Iterator[tuple[Urn, Sign]]:
        name, said = self.assets[urn].name, words_of(failure.detail)
        blame = replace(failure, rule=SUPPLIED, columns=(), detail="")
        if failure.rule is run.RULE and (source := self._named_in(failure.detail, urn)):
            yield source, replace(blame, summary=f"is what {name} could not read")
            return
        # A view is built without reading a row, so only the shape of its source can stop it.
        is_given = self.assets[urn].is_view or not _BAD_VALUE.isdisjoint(said)
        if not (is_given if failure.rule is run.RULE else not failure.stops_data):
            return
        trace = self.columns.trace(urn, failure.columns) if failure.columns else None
        feeding = {u for u in self.graph.ancestors(urn) if not trace or u in trace.columns}
        models = {each for each in feeding if self.assets[each].is_model}
        if len(feeding - models) == 1 and all(map(self._is_unchanged, models)):
            [source] = feeding - models
            failed = ".".join([name, *failure.columns[:1]])
            summary = f"is the only source of {failed}, which failed with its SQL unchanged"
            yield source, replace(blame, summary=summary)

    def _named_in(self, error: str, urn: Urn) -> Urn | None:
        """The one direct input that a database's error names, as when it is gone or forbidden."""
        said = set(error.casefold().replace('"', " ").replace("'", " ").replace(".", " ").split())
        inputs = self.graph.nodes[urn].upstreams
        named = [u for u in inputs if table_name(u) in said]
        return named[0] if len(named) == 1 and "column" not in said else None

    def _is_unchanged(self, urn: Urn) -> bool:
        """A model whose earlier runs are on record, and whose SQL was not edited since."""
        asset = self.assets[urn]
        is_known = asset.is_model and asset.defining_twin.view_sql and not asset.unread
        is_edited = any(sign.rule is sql.RULE for sign in self.signs[urn])
        return bool(is_known) and not is_edited and (len(asset.runs) > 1 or asset.is_view)
