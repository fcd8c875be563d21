"""What the checked assets show, before anything is concluded from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from core.catalog.assets import Asset, Conventions
from core.catalog.models import Part
from core.catalog.urns import Kind, Urn
from core.investigation import tuning
from core.investigation.columns import ColumnLineage, Trace, missing_columns
from core.investigation.evidence import Rule, Sign, Weight, strongest_first
from core.investigation.graph import Graph, reach
from core.investigation.lateness import Schedule, schedule
from core.investigation.report import Case, Concern
from core.investigation.rules import examine, reassurance


@dataclass(frozen=True, slots=True)
class Reading:
    """One checked asset."""

    asset: Asset
    signs: Sequence[Sign]
    reassurance: str
    timing: Schedule

    @classmethod
    def of(cls, asset: Asset, now: datetime, conventions: Conventions) -> "Reading":
        timing = schedule(asset, now, conventions)
        return cls(asset, examine(asset, now, conventions), reassurance(asset, now, timing), timing)

    @property
    def is_unread(self) -> bool:
        return not self.asset.unread.isdisjoint({Part.CARD, Part.SIGNALS})


@dataclass(frozen=True)
class Survey:
    case: Case
    graph: Graph
    readings: Mapping[Urn, Reading]
    now: datetime

    @cached_property
    def signs(self) -> Mapping[Urn, Sequence[Sign]]:
        """Each asset's own, and those that show only beside its neighbours'."""
        signs = {urn: list(reading.signs) for urn, reading in self.readings.items()}
        for urn, sign in missing_columns(self._assets):
            signs[urn].append(sign)
        for urn in filter(self._rests_with_its_tables, signs):
            signs[urn] = [_as_a_rest(s) if s.rule is Rule.LATE else s for s in signs[urn]]
        self._bear_out(signs)
        stalled = [urn for urn in signs if any(s.is_fault and s.stops_data for s in signs[urn])]
        for urn in stalled:  # grows as it goes
            for upstream in self._sources(urn):
                idle = [s for s in signs[upstream] if s.stops_data and s.weight < Weight.STRONG]
                for sign in idle:
                    signs[upstream].remove(sign)
                    signs[upstream].append(replace(sign, weight=Weight.STRONG))
                stalled += [upstream] if idle else []
        return {urn: strongest_first(found) for urn, found in signs.items()}

    @cached_property
    def column_trace(self) -> Trace | None:
        column = self.case.column
        return self.column_lineage.trace(self.graph.subject, (column,)) if column else None

    @cached_property
    def column_lineage(self) -> ColumnLineage:
        return ColumnLineage(self.graph, self._assets)

    def is_healthy(self, urn: Urn) -> bool:
        """Only on evidence: neither silence nor a failed read is health."""
        return urn in self._healthy

    def shows_fault(self, urn: Urn) -> bool:
        return any(sign.is_fault for sign in self.signs.get(urn, ()))

    def is_aside(self, urn: Urn) -> bool:
        """Off the named column's lineage: it can reach that column only by a join or a filter."""
        return self.column_trace is not None and urn not in self.column_trace.columns

    def is_unbroken(self, origin: Urn) -> bool:
        """Whether its fault can be followed to the subject without meeting a healthy asset."""
        return self.shows_at(origin, self.graph.subject) and not self.is_healthy(self.graph.subject)

    def shows_at(self, origin: Urn, urn: Urn) -> bool:
        """Whether some path between them has no healthy asset on it."""
        below = self.graph.downstreams
        return urn in reach([origin], lambda at: () if self.is_healthy(at) else below[at])

    @cached_property
    def _assets(self) -> Mapping[Urn, Asset]:
        return {urn: reading.asset for urn, reading in self.readings.items()}

    @cached_property
    def _healthy(self) -> set[Urn]:
        vouched = (urn for urn, r in self.readings.items() if r.reassurance and not r.is_unread)
        return {urn for urn in vouched if not self.shows_fault(urn)}

    def _rests_with_its_tables(self, urn: Urn) -> bool:
        """Ten runs are too few to show a job's nights and weekends; its tables' writes may."""
        job = self.readings[urn]
        if job.asset.kind is not Kind.JOB or not (job.timing.is_late and job.timing.is_by_rhythm):
            return False

        def is_resting(table: Reading) -> bool:
            timing, last_run = table.timing, job.timing.last_written
            is_normal = timing.is_late is False and not timing.broken_rhythm
            return bool(
                (is_normal or timing.may_be_resting)
                and len(table.asset.operations) > len(job.asset.main.runs)
                and timing.last_written
                and last_run
                and abs(timing.last_written - last_run) <= tuning.TOGETHER
            )

        below = (self.readings.get(each) for each in self.graph.downstreams[urn])
        tables = [each for each in below if each and each.asset.kind is Kind.DATASET]
        return bool(tables) and all(map(is_resting, tables))

    def _bear_out(self, signs: dict[Urn, list[Sign]]) -> None:
        """A slight delay counts if it is the complaint; a slight dip, if the subject shares it."""

        def weigh(urn: Urn, rule: Rule, weight: Weight) -> None:
            signs[urn] = [
                replace(s, weight=weight) if s.is_slight and s.rule is rule else s
                for s in signs[urn]
            ]

        subject = self.graph.subject
        if subject in signs and self.case.concern is Concern.STALE:
            weigh(subject, Rule.LATE, Weight.STRONG)
        dipped = [u for u in signs if any(s.is_slight and s.rule is Rule.VOLUME for s in signs[u])]
        if subject in dipped and len(dipped) > 1:
            for urn in dipped:
                weigh(urn, Rule.VOLUME, Weight.WEAK)

    def _sources(self, urn: Urn) -> set[Urn]:
        """The checked assets that feed it, looking through views and others that show nothing."""

        def step(at: Urn) -> Sequence[Urn]:
            reading = self.readings.get(at)
            is_clear = at == urn or (reading and not reading.reassurance)
            return self.graph.nodes[at].upstreams if is_clear else ()

        return (reach([urn], step) - {urn}) & self.readings.keys()


def _as_a_rest(late: Sign) -> Sign:
    summary = "has paused, but what it writes is not late"
    return Sign(Rule.LATE, Weight.CONTEXT, summary, late.at, late.event)
