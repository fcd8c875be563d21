"""Whether the origin and the subject have recovered, and what their order says. No I/O.

A fault that no longer shows is not enough, since evidence ages: something new must have happened.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from core.domain.assets import Asset
from core.domain.entities import Ref
from core.domain.urns import Urn
from core.following.followed import Followed, Outcome, Start
from core.health.examination import Examination
from core.health.results import finished
from core.health.rules import assertion, column, freshness, incident, late, run, sql, volume
from core.health.signs import RECENT, Nature, Sign, Weight
from core.investigation.tuning import SEEN_LATE, TOGETHER

_SLACK = timedelta(minutes=15)  # a job is dated by its end, a little after what it wrote
_CHECKS = {assertion.RULE.name, freshness.RULE.name}
_CHANGES = {sql.RULE.name, column.RULE.name}
# These judge the present state. The others see a step, which they forget after a few days.
_LASTING = {*_CHECKS, *(each.RULE.name for each in (run, late, volume, incident))}


@dataclass(frozen=True)
class Grounds:
    readings: Mapping[Urn, Examination]
    signs: Mapping[Urn, Sequence[Sign]]  # with those that show only beside a neighbour's
    now: datetime


def start_of(grounds: Grounds, urn: Urn, blamed_for: tuple[str, ...] = ()) -> Start:
    asset, signs = grounds.readings[urn].asset, _trouble(grounds, urn)
    written = asset.last_written(grounds.now) if asset.is_table else None
    return Start(
        max(_moments(asset, grounds.now), default=None),
        tuple(dict.fromkeys((*(sign.rule.name for sign in signs), *blamed_for))),
        max((sign.at for sign in signs if sign.at), default=None),
        tuple(_kind_of(sign) for sign in signs if sign.rule.nature is not Nature.CHANGE),
        _failing_checks(asset),
        written,
        bool(written) and any(sign.is_fault and sign.stops_data for sign in signs),
    )


@dataclass(frozen=True)
class Look:
    """What the grounds show now, against how they stood."""

    followed: Followed
    grounds: Grounds

    def next(self) -> Followed:
        was, origin = self.followed, self.followed.origin.asset.urn
        now = replace(was, origin_at=was.origin_at or self.recovered_at(origin))
        now = replace(now, subject_at=was.subject_at or self._subject_at(now.origin_at))
        if now.origin_at and now.subject_at and not was.origin_at:
            # A change or a profile is dated when a connector saw it, which is after the build.
            is_dated = now.origin_at in _writes(
                self.grounds.readings[origin].asset, self.grounds.now
            )
            if not is_dated and now.origin_at - now.subject_at <= SEEN_LATE:
                now = replace(now, origin_at=min(now.origin_at, now.subject_at))
        ill = {
            urn: replace(start, moved_at=start_of(self.grounds, urn).moved_at)
            for urn, start in was.starts.items()
            if self.fault(urn)
        }  # what has happened to these so far is not their recovery
        return replace(now, outcome=self._outcome(now), starts=was.starts | ill)

    def fault(self, urn: Urn) -> Sign | None:
        """Its present fault. A slight sign counts only if old: a catch-up load looks odd too."""
        known = self.followed.starts.get(urn, Start()).signs
        signs = _trouble(self.grounds, urn)
        return next((s for s in signs if _is_firm(s) or _kind_of(s) in known), None)

    def recovered_at(self, urn: Urn) -> datetime | None:
        start, reading = self.followed.starts.get(urn), self.grounds.readings.get(urn)
        if not start or not reading or reading.is_unread or self.fault(urn):
            return None
        asset, now, faults = reading.asset, self.grounds.now, set(start.faults)
        if faults == {incident.RULE.name}:
            is_open = any(s.is_fault for s in self.grounds.signs[urn] if s.rule is incident.RULE)
            return None if is_open else now
        if start.began and now - start.began > RECENT and faults and not faults & _LASTING:
            return None
        if run.RULE.name in faults and any(r.status != "SUCCESS" for r in finished(asset.runs)[:1]):
            return None
        if faults & _CHECKS and 0 < start.failing_checks <= _failing_checks(asset):
            return None
        if faults and faults <= _CHANGES:  # every nightly write would look like its recovery
            return min((at for at in _changes(asset) if at > (start.began or now)), default=None)
        moments = _moments(asset, now)
        if faults & _CHECKS and not start.failing_checks:  # only a log told of it
            moments = [r.at for check in asset.checks for r in finished(check.results)[:1]]
        if not (new := [at for at in moments if not start.moved_at or at > start.moved_at]):
            return None
        # Checks and profiles only confirm a write, often hours later.
        results = (*asset.runs, *(r for check in asset.checks for r in check.results))
        failed = [r.at for r in results if r.status in ("FAILURE", "ERROR")]
        since = max([*failed, *filter(None, [start.moved_at])], default=None)
        return min((at for at in _writes(asset, now) if not since or at > since), default=min(new))

    def behind(self, origin_at: datetime) -> list[Ref]:
        """The tables that have not been rebuilt, in order, since the origin recovered."""
        return self._not_rebuilt(self.followed.tables, origin_at)

    def rivals(self) -> list[Ref]:
        """The report's other suspects that are still at fault."""
        return [s.asset for s in self.followed.report.suspects[1:] if self.fault(s.asset.urn)]

    def spread(self) -> list[tuple[Ref, Sign]]:
        """Critical assets below the origin that have gone wrong since the report."""
        report, known = self.followed.report, self.followed.spread
        found = ((ref, self.fault(ref.urn)) for ref in report.impact.critical)
        return [
            (ref, sign)
            for ref, sign in found
            if sign and sign.is_fault and sign.began and sign.began > report.as_of
            if ref.urn not in known and not self.followed.starts.get(ref.urn, Start()).faults
        ]

    def _subject_at(self, origin_at: datetime | None) -> datetime | None:
        """When the subject recovered. For a view or a chart, when the last table above it did."""
        if not (tables := self.followed.tables):
            return origin_at
        starts, last = self.followed.starts, tables[-1]
        if starts[last.urn].faults:
            # A rebuild from a source that is still stalled makes it look fresh, and no more.
            above = (self.followed.origin.asset, *tables[:-1])
            stalled = [ref for ref in above if starts.get(ref.urn, Start()).is_stalled]
            is_whole = not stalled or not self._not_rebuilt([*stalled, last], None)
        else:
            is_clean = not any(self.fault(ref.urn) for ref in tables)
            is_whole = bool(origin_at and is_clean and not self.behind(origin_at))
        at = self.recovered_at(last.urn) if is_whole else None
        return at and self._in_order(tables, origin_at).get(last, at)

    def _outcome(self, now: Followed) -> Outcome:
        tables, cause = now.tables, self.fault(now.origin.asset.urn)
        if not tables or not now.starts[tables[-1].urn].faults:
            return Outcome.OPEN  # nothing below the origin showed the fault, so there is no order
        if now.subject_at and now.origin_at:
            # Connectors report at different times, so an origin may be seen to recover late.
            is_late = now.outcome is Outcome.REFUTED and not self.followed.origin_at
            if now.origin_at > now.subject_at + (TOGETHER / 3 if is_late else TOGETHER):
                return Outcome.REFUTED
            return Outcome.BORNE_OUT if is_late or now.outcome is Outcome.OPEN else now.outcome
        # People put a change right by adapting what reads it, as often as by undoing it.
        if now.subject_at and cause and cause.rule.nature is not Nature.CHANGE:
            return Outcome.REFUTED
        if now.origin_at and not cause and not self.rivals() and self._has_outlasted(now.origin_at):
            return Outcome.REFUTED
        return now.outcome

    def _has_outlasted(self, origin_at: datetime) -> bool:
        """All was rebuilt in order from the mended origin, measured again, and is still wrong."""
        last = self.followed.tables[-1].urn
        if self.behind(origin_at) or not (sign := self.fault(last)) or not sign.is_fault:
            return False
        moments = _moments(self.grounds.readings[last].asset, self.grounds.now)
        return all(at > origin_at for at in moments)

    def _not_rebuilt(self, tables: Sequence[Ref], since: datetime | None) -> list[Ref]:
        return list(tables[len(self._in_order(tables, since)) :])

    def _in_order(self, tables: Sequence[Ref], since: datetime | None) -> dict[Ref, datetime]:
        """When each was first rebuilt after the one before it, as far as that has gone."""
        rebuilt = {}
        for ref in tables:
            reading, start = self.grounds.readings.get(ref.urn), self.followed.starts[ref.urn]
            writes = _writes(reading.asset, self.grounds.now) if reading else []
            new = [at for at in writes if not start.written_at or at > start.written_at]
            if not start.holds_data:
                new = [*filter(None, [self.recovered_at(ref.urn)])]
            since = min((at for at in new if not since or at >= since - _SLACK), default=None)
            if not since:
                break
            rebuilt[ref] = since
        return rebuilt


def _trouble(grounds: Grounds, urn: Urn) -> list[Sign]:
    """An incident stays open until someone hears of the recovery, so it is no evidence here."""
    signs = grounds.signs.get(urn, ())
    return [s for s in signs if (s.is_fault or s.is_symptom) and s.rule is not incident.RULE]


def _is_firm(sign: Sign) -> bool:
    """A strong sign. One that was only promoted from a lead counts only if it is a change."""
    return sign.weight is Weight.STRONG and (not sign.lead or sign.rule.nature is Nature.CHANGE)


def _kind_of(sign: Sign) -> str:
    return f"{sign.rule.name} {sign.trend}"


def _moments(asset: Asset, now: datetime) -> list[datetime]:
    """When it was last written, run, profiled and checked."""
    checked = max((r.at for c in asset.checks for r in finished(c.results)[:1]), default=None)
    latest = [*(r.at for r in finished(asset.runs)[:1]), *(p.at for p in asset.profiles[:1])]
    changed = [at for at in _changes(asset) if at > (asset.last_written(now) or at)]
    return [at for at in (asset.last_written(now), checked, *latest, *changed) if at]


def _changes(asset: Asset) -> list[datetime]:
    return [*(c.at for c in asset.sql_changes[:1]), *(c.at for c in asset.schema_changes[:1])]


def _writes(asset: Asset, now: datetime) -> list[datetime]:
    runs = [] if asset.is_view else [each.at for each in asset.runs if each.status == "SUCCESS"]
    writes = [each.at for each in asset.operations if each.is_write]
    return [at for at in (*runs, *writes, asset.last_written(now)) if at and at <= now]


def _failing_checks(asset: Asset) -> int:
    latest = (result for check in asset.checks for result in finished(check.results)[:1])
    return sum(result.status != "SUCCESS" for result in latest)
