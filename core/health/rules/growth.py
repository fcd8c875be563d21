"""How many rows a table gained, against how many it usually gains."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from math import sqrt
from operator import sub

from core.domain.phrases import counted
from core.health.signs import Lead, Nature, Patient, Rule, Sign
from core.health.trends import Step, most_telling, recent_steps, row_counts

_A_DAY = timedelta(hours=20)  # steps within a day follow its rhythm, which one day cannot show
_SURE_GAIN = 8  # a table that gains fewer rows gains none now and then, by chance
_PART_LOAD = 0.65  # of the usual gain; half a load falls under it, and a slow day does not
_PAST_LOAD = 0.5
_DIP, _SURGE = 0.85, 1.4  # worth a mention, though quiet and busy days do this too
_FEW = 5  # new rows, which a list of suppliers or products gains now and then
_SHRINK = 0.02  # of its rows: less is an ordinary clean-up


def _find(patient: Patient) -> Iterator[Sign]:
    counts = row_counts(patient.asset)
    steps = recent_steps(counts, sub, patient.now)
    for sign in most_telling(_judge(step, step.at == counts[0][0]) for step in steps):
        yield sign.as_symptom() if patient.asset.is_model and not sign.stops_data else sign


def _judge(step: Step[int], is_latest: bool) -> Sign | None:
    gain, usual = round(step.value), step.usual

    def sign(summary: str, event: str, is_fault: bool = False) -> Sign:
        lead = Lead.FAINT if any(step.earlier) else Lead.FAIR  # fair if it never changed before
        trend = 1 if step.excess > 0 else -1
        return replace(step.sign(RULE, summary, event, is_fault, lead), trend=trend)

    if gain < 0:
        if (-gain < _SHRINK * step.old and any(step.earlier)) or not step.stands_out(5):
            return None
        return sign(f"lost {counted(-gain, 'row')} of its {step.old:,}", "rows fell")
    if step.at - step.since < _A_DAY or min(step.earlier) < 0:
        return None
    if gain == 0 and min(step.peers) > 0:
        is_sure = (usual >= _SURE_GAIN or not step.spread) and not step.is_new_weekend
        stopped = sign(
            f"has no new rows, where it usually gains {usual:,.0f}", "last grew", is_sure
        )
        return replace(stopped, at=step.since, due=step.at, stops_data=is_sure)
    if not (step.stands_out(2.5, noise=sqrt(usual) if step.spread else 0) or _is_far_under(step)):
        return None
    gained = f"gained {counted(gain, 'row')}, where it usually gains {usual:,.0f}"
    if gain > max(_SURGE * usual, usual + min(_FEW, step.old / 4)):
        return sign(gained, "rows jumped")
    if gain < _DIP * usual:
        # Some tables show a weekend days late, so one that has come back needs a deeper dip.
        share = _PART_LOAD if is_latest or len(step.earlier) >= 7 else _PAST_LOAD
        is_sure = gain < min(share * usual, _DIP * min(step.peers)) and not step.is_new_weekend
        return sign(gained, "short load", is_sure)
    return None


def _is_far_under(step: Step[int]) -> bool:
    """Under half of a steady week's quietest day, where weekends blur what is usual."""
    least, most = min(step.earlier), max(step.earlier)
    is_steady = len(step.earlier) >= 7 and most < 3 * least
    return is_steady and step.value < min(least / 2, least - 3 * sqrt(least))


RULE = Rule(
    "growth",
    52,
    Nature.ROWS,
    _find,
    step="Compare the last load of {name} with its source, and reload it if they differ.",
    topics="volume count rows missing load backfill",
)
