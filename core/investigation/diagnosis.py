"""From the signs on each asset to the place where the fault began."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from core.domain.report import Concern, Health
from core.domain.urns import Urn
from core.health.rules import assertion, column, run, sql
from core.health.signs import RECENT, Lead, Nature, Sign, Weight
from core.investigation import builds, tuning
from core.investigation.relevance import Faults, likeness, sift
from core.investigation.survey import Survey


@dataclass(frozen=True)
class Diagnosis(Survey):
    @property
    def faults(self) -> Faults:
        """Those that bear on the question."""
        return self._sifted[0]

    @property
    def set_aside(self) -> Mapping[Urn, str]:
        """Why an asset that shows a fault is not a suspect."""
        reasons = dict(self._sifted[1])
        for urn in self.faults.keys() - set(self.origins):
            if urn in self._unfitting:
                reasons[urn] = "but that is a separate problem, which would not make data late"
            elif not (causes := set().union(*self._causes[urn].values())):
                reasons[urn] = "because of a failure that I did not find"
            else:
                cause = next((o for o in self.origins if o in causes), None) or min(causes)
                node = self.graph.nodes[cause]
                is_namesake = node.asset.name.casefold() == self.graph.ref(urn).name.casefold()
                source = f"the {node.sort} {node.asset.name}" if is_namesake else node.asset.name
                reasons[urn] = f"but that follows from {source}"
        return reasons

    @cached_property
    def origins(self) -> Sequence[Urn]:
        """Faulty assets with no faulty ancestor, the likeliest first."""
        found = [u for u in self.faults if self.unexplained(u) and u not in self._unfitting]
        named = likeness(self.case)
        return sorted(sorted(found), key=lambda urn: self._likelihood(urn, named), reverse=True)

    @cached_property
    def paths(self) -> Mapping[Urn, tuple[Urn, ...]]:
        """Down to the subject, through faults where there is a choice."""

        def toll(urn: Urn) -> float:
            if self.is_aside(urn):
                return 1000
            return 1 if urn in self.faults else 100 if self.is_healthy(urn) else 3

        return self.graph.routes(toll)

    def health(self, urn: Urn) -> Health:
        if urn in self.origins:
            return Health.ORIGIN
        if self.shows_fault(urn):
            return Health.FAULTY
        return Health.HEALTHY if self.is_healthy(urn) else Health.UNKNOWN

    def effects(self, origin: Urn) -> list[Urn]:
        return [u for u, by in self._causes.items() if any(origin in c for c in by.values())]

    def unexplained(self, urn: Urn) -> list[Sign]:
        """Its faults that no ancestor accounts for, the strongest first."""
        signs = (sign for sign, causes in self._causes[urn].items() if not causes)
        return [sign for sign in signs if sign.rule is not builds.SKIPPED]

    def catch(self, origin: Urn) -> tuple[Urn, Sign] | None:
        """The failed build or test below it, nearest first, at which its fault came to light."""
        alarms = [
            (urn, sign)
            for urn in self.effects(origin)
            for sign, causes in self._causes[urn].items()
            if origin in causes and sign.rule in (run.RULE, assertion.RULE)
        ]
        return max(
            alarms, key=lambda a: (bool(a[1].detail), self.graph.nodes[a[0]].depth), default=None
        )

    def chief_sign(self, urn: Urn) -> Sign:
        """The one that says most about an asset which shows a fault."""
        bearing = (self.unexplained(urn) or self.faults[urn]) if urn in self.faults else ()
        return (bearing or self.signs[urn])[0]

    def is_firm(self, origin: Urn) -> bool:
        # Where the whole subject is late or short, any of its inputs can be the reason.
        symptoms = self.signs.get(self.graph.subject, ())
        is_wide = self.case.concern is Concern.STALE or any(
            sign.is_fault and sign.rule.nature is Nature.ROWS for sign in symptoms
        )
        is_strong = self.chief_sign(origin).weight is Weight.STRONG
        return is_strong and (is_wide or not self.is_aside(origin))

    @cached_property
    def _sifted(self) -> tuple[Faults, Mapping[Urn, str]]:
        return sift(self)

    @cached_property
    def _causes(self) -> Mapping[Urn, Mapping[Sign, set[Urn]]]:
        """For each fault, the ancestors that can account for it."""
        below = {urn: self.graph.descendants(urn) & self.faults.keys() for urn in self.faults}
        # In a cycle each is the other's ancestor; the more telling fault, then the earlier, leads.
        order = {
            urn: (signs[0].rule.rank, signs[0].at or self.now, urn)
            for urn, signs in self.faults.items()
        }
        causes = {urn: {sign: set[Urn]() for sign in signs} for urn, signs in self.faults.items()}
        for ancestor, descendants in below.items():
            for urn in descendants:
                if ancestor not in below[urn] or order[ancestor] < order[urn]:
                    for effect, cause in product(self.faults[urn], self.faults[ancestor]):
                        if self._explains(ancestor, cause, urn, effect):
                            causes[urn][effect].add(ancestor)
        return causes

    def _explains(self, ancestor: Urn, cause: Sign, urn: Urn, effect: Sign) -> bool:
        if effect.rule.nature is Nature.CHANGE:  # no accident upstream edits or retires anything
            return cause.rule is effect.rule is not sql.RULE or (cause.rule, effect.rule) == (
                sql.RULE,
                column.RULE,
            )
        if effect.rule is builds.UNBUILT:
            return cause.rule is effect.rule
        if cause.last_good and effect.began and cause.last_good > effect.began + tuning.CLOCK_SLACK:
            return False  # the ancestor was still well after this had gone wrong
        if effect.outlived(cause):
            return False
        if effect.columns and self.is_aside(ancestor) and not self.is_aside(urn):
            return False
        if not cause.is_narrow:
            return True
        if effect.columns and (trace := self.column_lineage.trace(urn, effect.columns)).is_recorded:
            return trace.touches(ancestor, cause)
        if effect.rule in (assertion.RULE, builds.SKIPPED):
            return True
        # Bad values in one column can stop a build or skew a join, but not from behind a table
        # that is healthy.
        return self.shows_at(ancestor, urn)

    @cached_property
    def _unfitting(self) -> set[Urn]:
        """Asked about staleness: origins that delay nothing."""
        # With a column named too, wrong values are as much the question as late ones.
        if self.case.concern is not Concern.STALE or self.case.column:
            return set()
        origins = set(filter(self.unexplained, self.faults))
        stalled = {urn for urn, signs in self.faults.items() if any(s.stops_data for s in signs)}
        delaying = {
            origin
            for origin in origins
            if any(sign.stops_data for sign in self.unexplained(origin))
            or (self.is_unbroken(origin) and stalled & {*self.effects(origin)})
        }
        # A fault that shows all the way to the subject matters, whatever was asked.
        idle = {u for u in origins - delaying if not self.is_unbroken(u)}
        idle = {u for u in idle if self.graph.subject not in self.effects(u)}
        # Lost rows look like late ones to whoever reads the table.
        idle = {u for u in idle if all(s.trend >= 0 for s in self.unexplained(u))}
        return {u for u in idle if delaying or all(s.is_narrow for s in self.faults[u])}

    def _likelihood(self, urn: Urn, named: Callable[[str], float]) -> tuple[float, ...]:
        signs = self.unexplained(urn)
        newest = max((sign.began.timestamp() for sign in signs if sign.began), default=0)
        fit = 0.0
        if self.case.concern is Concern.STALE:
            fit = any(sign.stops_data for sign in signs)
        elif self.case.concern is Concern.CHANGED:
            # A lost column has no date of its own, and is a change if anything is.
            is_new = self.now.timestamp() - newest <= RECENT.total_seconds()
            fit = is_new or signs[0].rule is column.RULE
        recency = newest if self.case.concern is Concern.CHANGED else -newest
        telling = -signs[0].rule.rank
        is_broad = not all(sign.is_narrow for sign in signs)
        link = (self.is_unbroken(urn), len(self.effects(urn)), is_broad)
        mention = named(self.graph.ref(urn).name)
        is_proven = any(sign.lead in (Lead.NONE, Lead.LIKELY) for sign in signs)
        return (self.is_firm(urn), is_proven, fit, *link, mention, telling, len(signs), recency)
