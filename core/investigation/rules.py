"""One small rule for each kind of evidence. None of them reads the catalogue or the clock."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby, takewhile

from core.catalog.assets import Asset, Conventions
from core.catalog.models import Assertion, Result
from core.catalog.urns import Kind
from core.investigation import tuning
from core.investigation.evidence import Rule, Sign, Weight, strongest_first
from core.investigation.lateness import Schedule, schedule
from core.investigation.volume import is_counted, volume_sign
from core.phrases import counted, shortened

RUN_STARTED = "started"  # the event of a run that has not finished
_CHANGES = {"ADD": "added", "REMOVE": "removed"}
_ABOUT_DELAY = re.compile(r"(?i)fresh|recency|stale|delay|\blate\b|outage|stuck|paused|\bdown\b")


def examine(asset: Asset, now: datetime, conventions: Conventions) -> Sequence[Sign]:
    """What an asset that was read with `Part.SIGNALS` shows, faults before context."""
    timing = schedule(asset, now, conventions)
    deprecation = list(_deprecation(asset, timing, now))
    return strongest_first(
        [
            *(() if any(sign.is_fault for sign in deprecation) else _lateness(asset, timing)),
            *deprecation,
            *_runs(asset, now),
            *filter(None, [volume_sign(asset, now)]),
            *_assertions(asset, now),
            *_incidents(asset, now),
            *_tests(asset, conventions),
            *_changes(asset, now),
        ]
    )


def reassurance(asset: Asset, now: datetime, timing: Schedule) -> str:
    """What speaks for an asset's health; empty where nothing is recorded that could."""
    if timing.is_overdue:
        return ""  # its checks and counts are those of the load before
    checks = [_finished(check.results) for check in asset.merged(lambda twin: twin.assertions)]
    passing = sum(
        results[0].status == "SUCCESS" and now - results[0].at < tuning.CHRONIC
        for results in checks
        if results
    )
    runs = _finished(asset.main.runs)
    said = {
        f"on time ({timing.expected})": timing.is_late is False,
        "last run succeeded": bool(runs) and runs[0].status == "SUCCESS",
        f"{counted(passing, 'assertion')} passing": passing > 0,
        "usual row count": is_counted(asset, now) and not volume_sign(asset, now),
    }
    return ", ".join(words for words, holds in said.items() if holds)


def quality_score(asset: Asset, conventions: Conventions) -> float | None:
    """From 0 to 1, whether the site scores out of 1, 10 or 100."""
    for found in filter(None, map(conventions.quality, asset.twins)):
        for value in found.values:
            if isinstance(value, int | float) and 0 <= value <= 100:
                return value / next(top for top in (1, 10, 100) if value <= top)
    return None


def _lateness(asset: Asset, timing: Schedule) -> Iterator[Sign]:
    events = {Kind.DATASET: "last written", Kind.JOB: "last succeeded"}
    verb = "runs" if asset.kind is Kind.JOB else "loads"
    habit = timing.expected.replace("usually", f"it usually {verb}")
    weight = Weight.STRONG if timing.is_late else Weight.CONTEXT
    if timing.is_late:
        summary = f"is late: {habit}" if timing.is_by_rhythm else f"is late for its {habit}"
    elif timing.is_overdue:
        summary = f"is past its usual time: {habit}"
    elif timing.may_be_resting:
        summary = f"is quiet, perhaps for the weekend: {habit}"
    elif timing.broken_rhythm:
        summary = f"is quiet ({timing.broken_rhythm}) but within its {timing.expected}"
    else:
        return
    yield Sign(
        Rule.LATE,
        weight,
        summary,
        timing.last_written,
        events.get(asset.kind, "last refreshed"),
        last_good=timing.last_written,
        due=timing.due if timing.is_late or timing.is_overdue else None,
        is_slight=timing.is_overdue,
        stops_data=True,
    )


def _deprecation(asset: Asset, timing: Schedule, now: datetime) -> Iterator[Sign]:
    notes = [twin.deprecation for twin in asset.twins if twin.deprecation is not None]
    if not notes:
        return
    note = f" ({_quoted(max(notes))})" if any(notes) else ""
    last = None if asset.is_view else timing.last_written
    is_silent = timing.is_late is None and last and now - last > tuning.ABANDONED
    if timing.is_late or is_silent:
        weight = Weight.STRONG if timing.is_late else Weight.WEAK
        summary = f"is deprecated{note} and has stopped"
        yield Sign(
            Rule.DEPRECATED,
            weight,
            summary,
            last,
            "last written",
            last_good=last,
            due=timing.due,
            stops_data=True,
        )
    else:
        still = " but still written" if timing.is_late is False else ""
        yield Sign(Rule.DEPRECATED, Weight.CONTEXT, f"is deprecated{note}{still}")


def _runs(asset: Asset, now: datetime) -> Iterator[Sign]:
    runs = _finished(asset.main.runs)
    if failed := _failures(runs):
        excuse = _excuse(runs, now)
        lost = sum(run.status != "UP_FOR_RETRY" for run in failed)  # a retry is the same run
        count = f"its last {lost} runs" if lost > 1 else "its last run"
        excuse = excuse or ("" if lost else "and is being retried")
        yield Sign(
            Rule.RUN,
            Weight.CONTEXT if excuse else Weight.STRONG,
            f"failed {count}" + (f", {excuse}" if excuse else ""),
            failed[-1].at,
            "failed" if len(failed) == 1 else "first failed",
            failed[0].url,
            last_good=runs[len(failed)].at if len(runs) > len(failed) else None,
            stops_data=True,
        )
    elif at := _recovered(runs, now):
        yield Sign(Rule.RUN, Weight.CONTEXT, "failed a run, and has since recovered", at, "failed")
    if asset.main.runs and (run := asset.main.runs[0]).status == "STARTED":
        summary = "has a run that has not finished"
        yield Sign(Rule.RUN, Weight.CONTEXT, summary, run.at, RUN_STARTED, run.url)


def _assertions(asset: Asset, now: datetime) -> Iterator[Sign]:
    for check in {check.urn: check for check in asset.merged(lambda t: t.assertions)}.values():
        results, name = _finished(check.results), _quoted(check.name)
        if results and results[0].status == "ERROR":
            summary = f"has a check that could not run, {name}"
            yield Sign(Rule.ASSERTION, Weight.CONTEXT, summary, results[0].at, "check errored")
        results = [result for result in results if result.status != "ERROR"]
        if _failures(results):
            yield _failing_assertion(check, results, now)
        elif at := _recovered(results, now):
            summary = f"failed {name}, and has since recovered"
            yield Sign(Rule.ASSERTION, Weight.CONTEXT, summary, at, "check failed")


def _failing_assertion(check: Assertion, results: Sequence[Result], now: datetime) -> Sign:
    failed, excuse = _failures(results), _excuse(results, now)
    is_about_delay = check.type == "FRESHNESS" or bool(_ABOUT_DELAY.search(check.name))
    return Sign(
        Rule.ASSERTION,
        Weight.CONTEXT if excuse else Weight.STRONG,
        f"fails {_quoted(check.name)}" + (f", {excuse}" if excuse else ""),
        failed[-1].at,
        "check first failed",
        failed[0].url,
        last_good=results[len(failed)].at if len(results) > len(failed) else None,
        columns=() if is_about_delay else tuple(name.casefold() for name in check.columns),
        stops_data=is_about_delay and not excuse,
    )


def _finished(results: Sequence[Result]) -> list[Result]:
    return [r for r in results if r.status in ("SUCCESS", "FAILURE", "ERROR", "UP_FOR_RETRY")]


def _failures(results: Sequence[Result]) -> list[Result]:
    """The unbroken spell of failures up to now, newest first."""
    return list(takewhile(lambda result: result.status != "SUCCESS", results))


def _excuse(results: Sequence[Result], now: datetime) -> str:
    """Why a current failure is not news; empty where it is."""
    failed = _failures(results)
    spells = [len(list(s)) for bad, s in groupby(r.status != "SUCCESS" for r in results) if bad]
    if now - failed[0].at > tuning.CHRONIC:
        return "but has not run lately"
    never_passed = len(failed) == len(results)
    if failed[0].at - failed[-1].at >= (tuning.NEVER_PASSED if never_passed else tuning.CHRONIC):
        return "a chronic failure"
    if len(spells) >= tuning.FLAKY_SPELLS and spells[0] <= max(spells[1:]):
        return "as it does on and off"
    return ""


def _recovered(results: Sequence[Result], now: datetime) -> datetime | None:
    failures = (result.at for result in results if result.status != "SUCCESS")
    return next((at for at in failures if now - at <= tuning.RECENT), None)


def _incidents(asset: Asset, now: datetime) -> Iterator[Sign]:
    for incident in {i.urn: i for i in asset.merged(lambda twin: twin.incidents)}.values():
        title, touched = _quoted(incident.title), incident.updated or incident.opened
        if not incident.active:
            if touched and now - touched <= tuning.LONG_STANDING:
                summary = f"had an incident, now resolved: {title}"
                yield Sign(Rule.INCIDENT, Weight.CONTEXT, summary, touched, "incident resolved")
        elif touched and now - touched > tuning.LONG_STANDING:
            summary = f"has an old incident that was never closed: {title}"
            yield Sign(Rule.INCIDENT, Weight.CONTEXT, summary, incident.opened, "incident opened")
        else:
            yield Sign(
                Rule.INCIDENT,
                Weight.STRONG,
                f"has an open incident: {title}",
                incident.opened,
                "incident opened",
                stops_data=incident.type == "OPERATIONAL"
                or bool(_ABOUT_DELAY.search(f"{incident.type} {incident.title}")),
            )


def _tests(asset: Asset, conventions: Conventions) -> Iterator[Sign]:
    failing = {t.urn: t for t in asset.merged(lambda twin: twin.tests) if not t.passing}
    # A Test whose definition is not in the catalogue has only its URN to say what it is about.
    quality = [t for t in failing.values() if "quality" in (t.category or t.urn).casefold()]
    for test in quality:
        yield Sign(Rule.TEST, Weight.WEAK, f"fails the quality Test {_quoted(test.name)}")
    if others := len(failing) - len(quality):
        yield Sign(Rule.TEST, Weight.CONTEXT, f"fails {counted(others, 'governance or cost Test')}")
    if (score := quality_score(asset, conventions)) is not None and score < tuning.LOW_QUALITY:
        yield Sign(Rule.TEST, Weight.CONTEXT, f"has a low quality score ({score:.0%})")


def _changes(asset: Asset, now: datetime) -> Iterator[Sign]:
    altered = [op.at for op in asset.operations if op.type == "ALTER"]
    recent = [c for c in asset.main.schema_changes if now - c.at <= tuning.RECENT]
    for at, changes in groupby(recent, lambda change: change.at):
        said = [f"{change.column} {_CHANGES.get(change.change, 'changed')}" for change in changes]
        words = ", ".join(said[:3]) + (f" and {len(said) - 3} more" if len(said) > 3 else "")
        yield Sign(Rule.CHANGE, Weight.CONTEXT, f"had its schema changed: {words}", at, words)
    if asset.is_view and asset.main.last_modified:
        altered.append(asset.main.last_modified)
    if altered and now - max(altered) <= tuning.RECENT:
        summary = "had its definition changed"
        yield Sign(Rule.CHANGE, Weight.CONTEXT, summary, max(altered), "altered")


def _quoted(text: str) -> str:
    return f"“{shortened(' '.join(text.split()), 80)}”"
