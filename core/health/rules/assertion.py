"""Assertions, dbt's tests among them: failing, warning, or unable to run."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

from core.domain.entities import Assertion, CheckKind, Result
from core.domain.phrases import counted, quoted, words_of
from core.health.results import excuse, finished, is_standing_warning, last_good, recovered, spell
from core.health.rules.freshness import is_source_freshness
from core.health.signs import Nature, Patient, Rule, Sign, Weight

_FINE = ("SUCCESS", "WARN")
_WORSE = 3  # times its usual count, at which a standing warning is news again
_DELAY = frozenset(
    {"fresh", "freshness", "recency", "stale", "delay", "delayed", "late"}
    | {"outage", "stuck", "paused", "down"}
)
_FOUND = {
    CheckKind.UNIQUE: "duplicated value",
    CheckKind.NOT_NULL: "null row",
    CheckKind.ACCEPTED_VALUES: "unexpected value",
    CheckKind.RELATIONSHIP: "orphaned row",
}


def speaks_of_delay(text: str) -> bool:
    return not _DELAY.isdisjoint(words_of(text))


def _find(patient: Patient) -> Iterator[Sign]:
    asset = patient.asset
    for check in asset.checks:
        if check.is_mirror or is_source_freshness(check):
            continue
        for sign in _judge(check, patient):
            # A database's error quotes the value that it choked on, from any column that was read.
            read = check.columns or ("", *(column.name for column in asset.columns))
            yield replace(sign, detail="") if any(map(asset.is_sensitive, read)) else sign


def _judge(check: Assertion, patient: Patient) -> Iterator[Sign]:
    results = finished(check.results)
    if results and results[0].status == "ERROR":
        yield _crashed(check, results, patient)
    results = [result for result in results if result.status != "ERROR"]
    if spell(results, _FINE):
        reason = excuse(results, patient.now, _FINE)
        yield _failing(check, results, spell(results, _FINE), "fails", reason)
    elif spell(results):
        yield _warning(check, results, patient)
    elif at := recovered(results, patient.now):
        summary = f"failed {quoted(check.name)}, and has since recovered"
        yield Sign(RULE, Weight.CONTEXT, summary, at, "check failed")


def _crashed(check: Assertion, results: Sequence[Result], patient: Patient) -> Sign:
    """dbt gives the database's error, and builds nothing below a test that crashed."""
    latest = results[0]
    is_news = bool(latest.message) and not excuse(results, patient.now, _FINE)
    return Sign(
        RULE,
        Weight.WEAK if is_news else Weight.CONTEXT,
        f"has a check that could not run, {quoted(check.name)}",
        latest.at,
        "check errored",
        detail=latest.message,
    )


def _warning(check: Assertion, results: Sequence[Result], patient: Patient) -> Sign:
    if not is_standing_warning(results, patient.now):
        return replace(_failing(check, results, spell(results), "warns on", ""), weight=Weight.WEAK)
    sign = _failing(check, results, spell(results), "warns on", "as it has before")
    latest, *earlier = (result.failures or 0 for result in results)
    if earlier and latest >= _WORSE * max(*earlier, 1):
        summary = sign.summary.replace("as it has before", f"up from {median(earlier):,.0f}")
        return replace(sign, summary=summary, at=results[0].at, is_symptom=True)
    return sign


def _failing(
    check: Assertion, results: Sequence[Result], bad: Sequence[Result], verb: str, reason: str
) -> Sign:
    # A test's name holds its column's, and `not_null_loans_late_fee` is not about lateness.
    is_about_delay = check.kind is CheckKind.FRESHNESS or (
        check.kind is CheckKind.OTHER and speaks_of_delay(check.name)
    )
    failures = bad[0].failures
    count = f" with {counted(failures, _FOUND.get(check.kind, 'row'))}" if failures else ""
    return Sign(
        RULE,
        Weight.CONTEXT if reason else Weight.STRONG,
        f"{verb} {quoted(check.name)}{count}" + (f", {reason}" if reason else ""),
        bad[-1].at,
        "check first failed" if verb == "fails" else "check first warned",
        bad[0].url,
        last_good(results, bad),
        columns=() if is_about_delay else tuple(name.casefold() for name in check.columns),
        stops_data=is_about_delay and not reason,
        detail="" if failures else bad[0].message,
    )


RULE = Rule(
    "assertion",
    80,
    Nature.ALARM,
    _find,
    step="Look at what fails the check on {name}, and at what changed just before.",
    topics="quality test assertion",
)
