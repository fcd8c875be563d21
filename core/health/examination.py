"""Runs every rule on one asset. None of them reads the catalogue or the clock."""

from collections.abc import Sequence
from dataclasses import dataclass
from threading import Lock

from cachetools import TTLCache

from core.domain.assets import Asset
from core.domain.entities import Part
from core.domain.phrases import counted
from core.domain.urns import Urn
from core.health.results import finished
from core.health.rules import every_rule, volume
from core.health.schedule import Schedule
from core.health.signs import CHRONIC, Nature, Patient, Sign, strongest_first

EVIDENCE_PARTS = frozenset(
    {Part.SCHEMA, Part.UPSTREAMS, Part.COLUMN_LINEAGE, Part.SQL}
    | {Part.SIGNALS, Part.HISTORY, Part.DOCUMENTS}
)


@dataclass(frozen=True, slots=True)
class Examination:
    asset: Asset
    signs: Sequence[Sign]  # faults before context
    reassurance: str  # what speaks for its health; empty where nothing is recorded that could
    timing: Schedule

    @property
    def faults(self) -> list[Sign]:
        return [sign for sign in self.signs if sign.is_fault]

    @property
    def is_unread(self) -> bool:
        return not self.asset.unread.isdisjoint({Part.CARD, Part.SIGNALS})


_recent: TTLCache[Urn, tuple[Patient, Examination]] = TTLCache(250, 30)
_recent_lock = Lock()


def examine(patient: Patient) -> Examination:
    """A report and its follow-up examine the same assets, and comparing costs far less."""
    with _recent_lock:
        earlier = _recent.get(patient.asset.urn)
    if earlier and earlier[0].now == patient.now and earlier[0] == patient:
        found = earlier[1]
    else:
        signs = strongest_first(sign for rule in every_rule() for sign in rule.find(patient))
        found = Examination(patient.asset, signs, _reassurance(patient, signs), patient.timing)
    with _recent_lock:
        _recent[patient.asset.urn] = patient, found
    return found


def _reassurance(patient: Patient, signs: list[Sign]) -> str:
    asset, now, timing = patient.asset, patient.now, patient.timing
    if timing.is_overdue:
        return ""  # its checks and counts are those of the load before
    latest = [result for check in asset.checks for result in finished(check.results)[:1]]
    passing = sum(result.status == "SUCCESS" and now - result.at < CHRONIC for result in latest)
    runs = [] if asset.is_view else finished(asset.runs)  # a view is built without reading a row
    is_odd = any(sign.rule.nature is Nature.ROWS and not sign.stops_data for sign in signs)
    said = {
        f"on time ({timing.expected})": timing.is_late is False,
        "last run succeeded": bool(runs) and runs[0].status == "SUCCESS",
        f"{counted(passing, 'assertion')} passing": passing > 0,
        "usual row count": volume.is_counted(asset, now) and not is_odd,
    }
    return ", ".join(words for words, holds in said.items() if holds)
