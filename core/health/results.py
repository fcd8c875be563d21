"""The history of a check, a job or a model. Every list of results is newest first."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import groupby, takewhile

from core.domain.assets import Asset
from core.domain.entities import Result
from core.health.signs import CHRONIC, RECENT

_NEVER_PASSED = timedelta(days=3)  # chronic sooner, where no pass is on record
_ONE_RUN = timedelta(hours=3)
_FLAKY_SPELLS = 3  # separate spells of failure among the last ten results


def finished(results: Sequence[Result]) -> list[Result]:
    return [result for result in results if result.status not in ("SKIPPED", "STARTED")]


def spell(results: Sequence[Result], fine: Sequence[str] = ("SUCCESS",)) -> list[Result]:
    """The unbroken run of bad results up to now."""
    return list(takewhile(lambda result: result.status not in fine, results))


def last_good(results: Sequence[Result], bad: Sequence[Result]) -> datetime | None:
    return results[len(bad)].at if len(results) > len(bad) else None


def excuse(results: Sequence[Result], now: datetime, fine: Sequence[str] = ("SUCCESS",)) -> str:
    """Why the current failures are no new fault: they are old, chronic or flaky. Else empty."""
    bad = spell(results, fine)
    spells = [len(list(s)) for good, s in groupby(r.status in fine for r in results) if not good]
    if now - bad[0].at > CHRONIC:
        return "but has not run lately"
    if bad[0].at - bad[-1].at >= (_NEVER_PASSED if len(bad) == len(results) else CHRONIC):
        return "a chronic failure"
    if len(spells) >= _FLAKY_SPELLS and spells[0] <= max(spells[1:]):
        return "as it does on and off"
    return ""


def is_standing_warning(results: Sequence[Result], now: datetime) -> bool:
    """Whether its team lives with this warning: it has never passed, or is chronic or flaky."""
    return len(spell(results)) == len(results) or bool(excuse(results, now))


def recovered(results: Sequence[Result], now: datetime) -> datetime | None:
    """The time of its latest recent failure. For a check or a job that passes now."""
    failures = (result.at for result in results if result.status not in ("SUCCESS", "WARN"))
    return next((at for at in failures if now - at <= RECENT), None)


def was_skipped(asset: Asset) -> bool:
    """dbt reports no run of a model that it skips, only the tests that it skipped with it."""
    latest = [result for check in asset.checks for result in check.results[:1]]
    built = max((run.at for run in asset.runs), default=None)
    return any(r.status == "SKIPPED" and built and r.at - built > _ONE_RUN for r in latest)
