"""Which changes and odd figures are borne out: most are harmless, and only effects tell."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from core.domain.assets import Asset
from core.domain.phrases import stems_of, words_of
from core.domain.report import Case, Concern
from core.domain.urns import Urn
from core.health.changes import type_family
from core.health.rules import column, growth, sql
from core.health.signs import Lead, Nature, Sign, Weight
from core.health.trends import row_counts
from core.investigation import builds, tuning
from core.investigation.columns import ColumnLineage
from core.investigation.graph import Graph

_Found = tuple[Urn, Sign]


@dataclass(frozen=True)
class Leads:
    case: Case
    graph: Graph
    assets: Mapping[Urn, Asset]
    columns: ColumnLineage
    signs: Mapping[Urn, Sequence[Sign]]

    def weighed(self) -> dict[Urn, list[Sign]]:
        """The signs, where each lead that something bears out has become a fault."""
        weights = dict.fromkeys(self._quiet_day(), Weight.CONTEXT)
        found = [each for each in self._found() if each not in weights]
        witnesses = [each for each in found if _is_witness(each[1])]
        firm = [(u, s) for u, s in found if s.is_fault and not s.lead]
        firm = [(u, s) for u, s in firm if s.rule.nature is not Nature.ALARM]
        witnesses = [w for w in witnesses if not any(self._can_cause(f, w) for f in firm)]
        for tier in (Lead.LIKELY, Lead.FAIR, Lead.FAINT):
            claimed = set()
            for lead in (each for each in found if each[1].lead is tier):
                if own := {w for w in witnesses if self._bears_out(lead, w)}:
                    weights[lead] = Weight.STRONG
                    claimed |= own
                elif self._fits_complaint(lead):
                    weights[lead] = Weight.WEAK
            witnesses = [each for each in witnesses if each not in claimed]
        return {
            urn: [replace(s, weight=weights[urn, s]) if (urn, s) in weights else s for s in signs]
            for urn, signs in self.signs.items()
        }

    def _found(self) -> Iterator[_Found]:
        return ((urn, sign) for urn, signs in self.signs.items() for sign in signs)

    def _quiet_day(self) -> list[_Found]:
        """The dips to be ignored: where all sources dip together and no more, it was a slow day."""
        dips = [(u, s) for u, s in self._found() if _is_swing(s) and s.trend < 0]
        last = max((sign.began for _, sign in dips if sign.began), default=None)
        dips = [(u, s) for u, s in dips if last and s.began and last - s.began <= tuning.TOGETHER]
        is_bare = all(len(self.signs[urn]) == 1 and not sign.stops_data for urn, sign in dips)
        is_shared = len(dips) > 1 and self._busy_sources() <= {urn for urn, _ in dips}
        is_shared &= not any(self.graph.nodes[urn].upstreams for urn, _ in dips)
        return dips if is_bare and is_shared else []

    def _busy_sources(self) -> set[Urn]:
        def is_busy(asset: Asset) -> bool:
            counts = [rows for _, rows in row_counts(asset)[1:5]]
            return len(counts) == 4 and counts[0] - counts[-1] >= 3 * tuning.BUSY_SOURCE

        return {urn for urn, asset in self.assets.items() if not asset.is_model and is_busy(asset)}

    def _bears_out(self, lead: _Found, witness: _Found) -> bool:
        (_, cause), (urn, effect) = lead, witness
        if not effect.is_fault:
            above = (
                sign for each in self.graph.ancestors(urn) for sign in self.signs.get(each, ())
            )
            # A busy or a slow day moves every figure below it.
            is_weather = any(_is_weather(sign, effect) for sign in above)
            is_echo = cause.rule is effect.rule is growth.RULE
            if cause.lead is Lead.FAINT or is_weather or is_echo:
                return False
        return self._can_cause(lead, witness)

    def _can_cause(self, lead: _Found, witness: _Found) -> bool:
        (origin, cause), (urn, effect) = lead, witness
        if urn == origin:
            if cause.rule.nature is not Nature.CHANGE and effect.rule.nature is not Nature.ALARM:
                return False
        elif origin not in self.graph.ancestors(urn):
            return False
        if cause.at and effect.began and effect.began < cause.at - tuning.SEEN_LATE:
            return False
        if effect.outlived(cause):
            return False
        if cause.trend * effect.trend < 0 and cause.rule.nature is effect.rule.nature:
            return False
        if effect.rule.nature is Nature.RUN:
            return self._can_break(lead, urn)
        if cause.lead is Lead.FAINT and cause.rule.nature is Nature.CHANGE:
            return False  # a new column or a refactoring moves no figure
        if effect.columns:
            return self.columns.trace(urn, effect.columns).touches(origin, cause)
        if not cause.is_narrow or effect.rule.nature is Nature.ALARM:
            return True
        return self.columns.rows_of(urn).touches(origin, cause) or self._is_lost(lead, urn)

    def _can_break(self, lead: _Found, failed: Urn) -> bool:
        origin, cause = lead
        if origin == failed or not cause.is_narrow:
            return origin == failed or cause.rule.nature is Nature.CHANGE
        return self.columns.trace(failed).touches(origin, cause) or self._is_lost(lead, failed)

    def _is_lost(self, lead: _Found, urn: Urn) -> bool:
        """Column lineage forgets a column that is gone; the SQL that names it does not."""
        origin, cause = lead
        between = self.graph.descendants(origin) & {urn, *self.graph.ancestors(urn)}
        texts = [self.assets[u].defining_twin.view_sql for u in between if u in self.assets]
        names = [f" {' '.join(words_of(name))} " for name in cause.columns]
        return cause.rule is column.RULE and (
            not all(texts) or any(n in f" {' '.join(words_of(t))} " for t in texts for n in names)
        )

    def _fits_complaint(self, lead: _Found) -> bool:
        """With no effect on record, the person's word is the only witness."""
        origin, sign = lead
        subject, case = self.graph.subject, self.case
        if case.concern is Concern.TRUST and sign.lead is not Lead.LIKELY:
            return False
        if sign.lead is Lead.FAINT:
            return _is_swing(sign) and self._is_alone_in_its_swing(lead)
        if sign.is_narrow and not self.columns.trace(subject).touches(origin, sign):
            return sign.lead is Lead.LIKELY and self._is_lost(lead, subject)
        asked = stems_of(case.text) - stems_of(case.subject.name)
        schema = self.assets[subject].columns if subject in self.assets else ()
        named = tuple(c.name for c in schema if c.name == case.column or _says(asked, c.name))
        if sign.is_narrow and named and self.columns.trace(subject, named).touches(origin, sign):
            return True
        if any(_says(asked, name) for name in sign.columns):
            return True
        return sign.rule is sql.RULE and not self._is_cleared(lead)

    def _is_alone_in_its_swing(self, lead: _Found) -> bool:
        origin, sign = lead
        subject = self.graph.subject
        others = self._busy_sources() - {origin} - self.graph.descendants(origin)
        is_latest = sign.began == row_counts(self.assets[origin])[0][0]
        if (
            not is_latest
            or origin == subject
            or any(_is_swing(s) for urn in others for s in self.signs[urn])
        ):
            return False
        # A model only repeats its source, so it takes a steady source beside it to tell.
        echoes = [s for s in self.signs.get(subject, ()) if s.trend == sign.trend]
        return any(bool(others) if s.is_symptom else _is_swing(s) for s in echoes)

    def _is_cleared(self, lead: _Found) -> bool:
        """Whether a table has been rebuilt whole since this edit, and looks as before."""
        origin, sign = lead
        types = (self.assets[origin].column(name) for name in sign.columns)
        if not all(each and type_family(each.type) in ("integer", "decimal") for each in types):
            return False  # a profile says little of texts and times
        for urn in {origin, *self.graph.descendants(origin)} & self.assets.keys():
            asset = self.assets[urn]
            counts = row_counts(asset)
            is_rebuilt = asset.dbt and asset.dbt.materialization == "table" and len(counts) > 4
            is_after = is_rebuilt and sign.at and counts[0][0] >= sign.at - tuning.TOGETHER
            is_fed = not sign.is_narrow or self.columns.trace(urn).touches(origin, sign)
            if is_after and is_fed and not any(map(_is_witness, self.signs[urn])):
                return True
        return False


def _is_witness(sign: Sign) -> bool:
    is_effect = sign.rule.nature not in (Nature.CHANGE, Nature.RATING)
    is_left_out = sign.rule in (builds.SKIPPED, builds.UNBUILT)
    return is_effect and not is_left_out and (sign.is_fault or sign.is_symptom)


def _is_swing(sign: Sign) -> bool:
    return sign.rule is growth.RULE and not sign.is_symptom


def _is_weather(sign: Sign, effect: Sign) -> bool:
    is_same_night = sign.at and effect.at and abs(sign.at - effect.at) <= tuning.TOGETHER
    is_slight = _is_swing(sign) and sign.lead <= Lead.FAINT
    return bool(is_slight and is_same_night and sign.trend == effect.trend)


def _says(asked: set[str], name: str) -> bool:
    return bool(stems_of(name)) and stems_of(name) <= asked
