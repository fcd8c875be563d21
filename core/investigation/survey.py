"""What the checked assets show, before anything is concluded from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from core.catalog.flow import reach
from core.domain.assets import Asset
from core.domain.report import Case, Concern
from core.domain.urns import Kind, Urn
from core.health.coverage import BlindSpot, blind_spot
from core.health.examination import Examination
from core.health.rules import late, run
from core.health.signs import Lead, Nature, Sign, Weight, strongest_first
from core.investigation import builds, tuning
from core.investigation.columns import ColumnLineage, Trace, missing_columns
from core.investigation.graph import Graph
from core.investigation.leads import Leads
from core.investigation.logged import with_failure
from core.investigation.suppliers import Suppliers


@dataclass(frozen=True)
class Survey:
    case: Case
    graph: Graph
    readings: Mapping[Urn, Examination]
    now: datetime

    @cached_property
    def signs(self) -> Mapping[Urn, Sequence[Sign]]:
        """Each asset's own, and those that show only beside its neighbours'."""
        signs = self._plain_signs()
        signs = Leads(self.case, self.graph, self._assets, self.column_lineage, signs).weighed()
        for urn, sign in list(
            Suppliers(self.graph, self._assets, self.column_lineage, signs).blamed()
        ):
            signs[urn].append(sign)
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

    @property
    def blind_spot(self) -> BlindSpot | None:
        return blind_spot([*self._assets.values()], self.case.concern is Concern.STALE)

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
        return urn in reach([origin], lambda at: () if self._stops_faults(at) else below[at])

    def _stops_faults(self, urn: Urn) -> bool:
        """A view passes on whatever it is given, and its tests look at a few columns."""
        return self.is_healthy(urn) and not self.readings[urn].asset.is_view

    @cached_property
    def _assets(self) -> Mapping[Urn, Asset]:
        return {urn: reading.asset for urn, reading in self.readings.items()}

    @cached_property
    def _healthy(self) -> set[Urn]:
        vouched = (urn for urn, r in self.readings.items() if r.reassurance and not r.is_unread)
        return {u for u in vouched if not any(s.is_fault or s.is_symptom for s in self.signs[u])}

    def _rests_with_its_tables(self, urn: Urn) -> bool:
        """Ten runs are too few to show a job's nights and weekends; its tables' writes may."""
        job = self.readings[urn]
        if job.asset.kind is not Kind.JOB or not (job.timing.is_late and job.timing.is_by_rhythm):
            return False

        def is_resting(table: Examination) -> bool:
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

    def _plain_signs(self) -> dict[Urn, list[Sign]]:
        signs = {urn: list(reading.signs) for urn, reading in self.readings.items()}
        for urn, sign in missing_columns(self._assets):
            if not any(s.rule is sign.rule and s.columns[0] in sign.columns for s in signs[urn]):
                signs[urn].append(sign)
            else:  # its history says when, and what became of the column
                signs[urn] = [_as_a_loss(each, sign) for each in signs[urn]]
        for urn, sign in builds.left_out(self.graph, self.readings, self.now):
            signs[urn] = [sign, *(s for s in signs[urn] if not _follows_from_no_build(s))]
        for urn, found in signs.items():
            if self._assets[urn].is_model and any(s.rule is run.RULE and s.is_fault for s in found):
                signs[urn] = [
                    s for s in found if s.rule is run.RULE or not _follows_from_no_build(s)
                ]
        for urn in filter(self._rests_with_its_tables, signs):
            signs[urn] = [_as_a_rest(s) if s.rule is late.RULE else s for s in signs[urn]]
        if (subject := self.graph.subject) in signs:
            if self.case.concern is Concern.STALE:  # a slight delay counts if it is the complaint
                signs[subject] = [_as_late(sign) for sign in signs[subject]]
            if self.case.failure:
                signs[subject] = with_failure(signs[subject], self.case.failure, self.case.column)
        return signs

    def _sources(self, urn: Urn) -> set[Urn]:
        """The checked assets that feed it, looking through views and others that show nothing."""

        def step(at: Urn) -> Sequence[Urn]:
            reading = self.readings.get(at)
            is_clear = at == urn or (reading and not reading.reassurance)
            return self.graph.nodes[at].upstreams if is_clear else ()

        return (reach([urn], step) - {urn}) & self.readings.keys()


def _as_a_rest(sign: Sign) -> Sign:
    summary = "has paused, but what it writes is not late"
    return Sign(sign.rule, Weight.CONTEXT, summary, sign.at, sign.event)


def _as_late(sign: Sign) -> Sign:
    is_overdue = sign.rule is late.RULE and sign.lead is not Lead.NONE
    return replace(sign, weight=Weight.STRONG) if is_overdue else sign


def _as_a_loss(sign: Sign, loss: Sign) -> Sign:
    is_same = sign.rule is loss.rule and sign.columns[0] in loss.columns
    return replace(sign, weight=Weight.STRONG) if is_same else sign


def _follows_from_no_build(sign: Sign) -> bool:
    return sign.is_symptom or (sign.stops_data and sign.rule.nature is not Nature.ALARM)
