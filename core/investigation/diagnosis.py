"""From the signs on each asset to the place where the fault began."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from itertools import product

from core.catalog.assets import Asset, Conventions
from core.catalog.models import Part
from core.catalog.urns import Urn
from core.investigation import tuning
from core.investigation.columns import ColumnLineage, Trace, missing_columns
from core.investigation.evidence import Rule, Sign, Weight, strongest_first
from core.investigation.graph import Graph, reach
from core.investigation.report import Case, Concern, Health
from core.investigation.rules import examine, reassurance

# These say that something is wrong, where the other rules say what.
_SYMPTOMS = (Rule.ASSERTION, Rule.INCIDENT)
_Test = Callable[[Urn, Sign], bool]


@dataclass(frozen=True, slots=True)
class Reading:
    """One checked asset."""

    asset: Asset
    signs: Sequence[Sign]
    reassurance: str

    @classmethod
    def of(cls, asset: Asset, now: datetime, conventions: Conventions) -> "Reading":
        return cls(asset, examine(asset, now, conventions), reassurance(asset, now, conventions))

    @property
    def is_unread(self) -> bool:
        return not self.asset.unread.isdisjoint({Part.CARD, Part.SIGNALS})


@dataclass(frozen=True)
class Diagnosis:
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
        return self._columns.trace(self.graph.subject, (column,)) if column else None

    @property
    def faults(self) -> Mapping[Urn, Sequence[Sign]]:
        """Those that bear on the question."""
        return self._sifted[0]

    @property
    def set_aside(self) -> Mapping[Urn, str]:
        """Why an asset that shows a fault is not a suspect."""
        reasons = dict(self._sifted[1])
        for urn in self.faults.keys() - set(self.origins):
            if urn in self._unfitting:
                reasons[urn] = "but that is a separate problem, which would not make data late"
            else:
                causes = set().union(*self._causes[urn].values())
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
        return sorted(sorted(found), key=self._likelihood, reverse=True)

    @cached_property
    def paths(self) -> Mapping[Urn, tuple[Urn, ...]]:
        """Down to the subject, through faults where there is a choice."""

        def toll(urn: Urn) -> float:
            if self.is_aside(urn):
                return 1000
            return 1 if urn in self.faults else 100 if self.is_healthy(urn) else 3

        return self.graph.routes(toll)

    def is_healthy(self, urn: Urn) -> bool:
        """Only on evidence: neither silence nor a failed read is health."""
        return urn in self._healthy

    def shows_fault(self, urn: Urn) -> bool:
        return any(sign.is_fault for sign in self.signs.get(urn, ()))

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
        return [sign for sign, causes in self._causes[urn].items() if not causes]

    def chief_sign(self, urn: Urn) -> Sign:
        """The one that says most about an asset which shows a fault."""
        bearing = (self.unexplained(urn) or self.faults[urn]) if urn in self.faults else ()
        return (bearing or self.signs[urn])[0]

    def is_aside(self, urn: Urn) -> bool:
        """Off the named column's lineage: it can reach that column only by a join or a filter."""
        return self.column_trace is not None and urn not in self.column_trace.columns

    def is_firm(self, origin: Urn) -> bool:
        # Where the whole subject is late or short, any of its inputs can be the reason.
        symptoms = self.signs.get(self.graph.subject, ())
        is_wide = self.case.concern is Concern.STALE or any(
            sign.is_fault and sign.rule in (Rule.LATE, Rule.VOLUME) for sign in symptoms
        )
        is_strong = self.chief_sign(origin).weight is Weight.STRONG
        return is_strong and (is_wide or not self.is_aside(origin))

    def is_unbroken(self, origin: Urn) -> bool:
        """Whether its fault can be followed to the subject without meeting a healthy asset."""
        return self._shows_at(origin, self.graph.subject) and not self.is_healthy(
            self.graph.subject
        )

    def _shows_at(self, origin: Urn, urn: Urn) -> bool:
        below = self.graph.downstreams
        return urn in reach([origin], lambda at: () if self.is_healthy(at) else below[at])

    @cached_property
    def _assets(self) -> Mapping[Urn, Asset]:
        return {urn: reading.asset for urn, reading in self.readings.items()}

    @cached_property
    def _healthy(self) -> set[Urn]:
        vouched = (urn for urn, r in self.readings.items() if r.reassurance and not r.is_unread)
        return {urn for urn in vouched if not self.shows_fault(urn)}

    @cached_property
    def _columns(self) -> ColumnLineage:
        return ColumnLineage(self.graph, self._assets)

    def _sources(self, urn: Urn) -> set[Urn]:
        """The checked assets that feed it, looking through views and others that show nothing."""

        def step(at: Urn) -> Sequence[Urn]:
            reading = self.readings.get(at)
            is_clear = at == urn or (reading and not reading.reassurance)
            return self.graph.nodes[at].upstreams if is_clear else ()

        return (reach([urn], step) - {urn}) & self.readings.keys()

    @cached_property
    def _sifted(self) -> tuple[dict[Urn, list[Sign]], dict[Urn, str]]:
        faults = {urn: [s for s in signs if s.is_fault] for urn, signs in self.signs.items()}
        faults = {urn: signs for urn, signs in faults.items() if signs}
        reasons: dict[Urn, str] = {}

        def keep(wanted: Mapping[Urn, list[Sign]], reason: str) -> None:
            for urn in list(faults):
                faults[urn] = wanted[urn]
                if not faults[urn]:
                    del faults[urn]
                    reasons[urn] = reason

        def where(holds: _Test) -> dict[Urn, list[Sign]]:
            return {urn: [s for s in signs if holds(urn, s)] for urn, signs in faults.items()}

        def shown(holds: _Test) -> bool:
            return any(where(holds).values())

        excluded = self.case.excluded
        keep(where(lambda u, _: excluded.isdisjoint(self._assets[u].urns)), "but you ruled it out")
        symptoms = faults.get(self.graph.subject, [])
        if traced := self.column_trace:
            feeds = where(lambda u, s: not s.columns or traced.touches(u, s))
            keep(feeds, f"but that does not feed {self.case.column}")
        elif symptoms and all(s.columns and s.rule is Rule.ASSERTION for s in symptoms):
            names = tuple(sorted({name for sign in symptoms for name in sign.columns}))
            failing = self._columns.trace(self.graph.subject, names)
            feeds = where(lambda u, s: not _checks_columns(s) or failing.touches(u, s))
            keep(feeds, f"but that does not feed {names[0] if len(names) == 1 else 'what fails'}")
        if self.case.concern is Concern.STALE:
            keep(where(lambda _, s: s.rule is not Rule.TEST), "which would not make data late")
        if shown(lambda _, s: s.weight is Weight.STRONG):
            keep(where(lambda _, s: s.weight is Weight.STRONG), "which is weak evidence")
        if shown(lambda _, s: s.rule not in _SYMPTOMS and self._age(s) <= tuning.CHRONIC):
            recent = where(lambda _, s: not s.began or self._age(s) <= tuning.LONG_STANDING)
            keep(recent, "but that began long before this fault")
        return faults, reasons

    def _age(self, sign: Sign) -> timedelta:
        return self.now - sign.began if sign.began else timedelta.max

    @cached_property
    def _causes(self) -> Mapping[Urn, Mapping[Sign, set[Urn]]]:
        """For each fault, the ancestors that can account for it."""
        below = {urn: self.graph.descendants(urn) & self.faults.keys() for urn in self.faults}
        # In a cycle each is the other's ancestor; the more telling fault, then the earlier, leads.
        order = {
            urn: (list(Rule).index(signs[0].rule), signs[0].at or self.now, urn)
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
        if effect.rule in (Rule.COLUMN, Rule.DEPRECATED):
            return cause.rule is effect.rule  # no accident upstream drops or retires anything
        if cause.last_good and effect.began and cause.last_good > effect.began + tuning.CLOCK_SLACK:
            return False  # the ancestor was still well after this had gone wrong
        if effect.columns and self.is_aside(ancestor) and not self.is_aside(urn):
            return False
        if not _checks_columns(cause) or effect.rule is Rule.INCIDENT:
            return True
        if effect.columns and (trace := self._columns.trace(urn, effect.columns)).is_recorded:
            return trace.touches(ancestor, cause)
        if effect.rule is Rule.ASSERTION:
            return True
        # Bad values in one column can stop a build or skew a join, but not from behind a table
        # that is healthy.
        return self._shows_at(ancestor, urn)

    @cached_property
    def _unfitting(self) -> set[Urn]:
        """Asked about staleness: origins that delay nothing, where another origin does."""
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
        return origins - delaying if delaying else set()

    def _likelihood(self, urn: Urn) -> tuple[float, ...]:
        signs = self.unexplained(urn)
        newest = max((sign.began.timestamp() for sign in signs if sign.began), default=0)
        fit = 0.0
        if self.case.concern is Concern.STALE:
            fit = any(sign.stops_data for sign in signs)
        elif self.case.concern is Concern.CHANGED:
            # A lost column has no date of its own, and is a change if anything is.
            is_new = self.now.timestamp() - newest <= tuning.RECENT.total_seconds()
            fit = is_new or signs[0].rule is Rule.COLUMN
        recency = newest if self.case.concern is Concern.CHANGED else -newest
        telling = -list(Rule).index(signs[0].rule)
        link = (self.is_unbroken(urn), len(self.effects(urn)))
        return (self.is_firm(urn), fit, *link, telling, len(signs), recency)


def _checks_columns(sign: Sign) -> bool:
    return sign.rule is Rule.ASSERTION and bool(sign.columns)
