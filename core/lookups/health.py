"""Freshness and health, judged by the same rules as an investigation."""

from datetime import datetime

from core.domain.assets import Asset
from core.domain.entities import Assertion, Entity, Part
from core.domain.layout import Line, Link, Strong
from core.domain.phrases import ago, counted, shortened, timestamp
from core.domain.report import Concern
from core.domain.requests import Intent, Investigate
from core.domain.urns import Kind
from core.health.examination import examine
from core.health.results import finished, was_skipped
from core.health.schedule import MISDATED
from core.health.signs import Sign
from core.lookups.properties import on_each_twin, values_of
from core.lookups.sheet import Recipe, Sheet, named, words_in


async def freshness(sheet: Sheet) -> None:
    asset, turn = sheet.asset, sheet.turn
    sheet.depends_on_time = True
    if asset.kind is Kind.JOB and asset.main.runs:
        run = asset.main.runs[0]
        when = f"{ago(run.at, turn.data_now)} ({timestamp(run.at)})"
        sheet.say(*named(asset), " last ran ", Strong(when), f": {run.status.lower()}.")
        good = next((r for r in asset.main.runs if r.status == "SUCCESS"), None)
        if good and good is not run:
            sheet.say(f"It last succeeded {ago(good.at, turn.data_now)} ({timestamp(good.at)}).")
        return
    timing = turn.patient(asset).timing
    written: Line = (" has no update time recorded.",)
    if at := timing.last_written:
        written = (" was last updated ", Strong(ago(at, turn.data_now)), f" ({timestamp(at)}).")
    sla = _declared(sheet, "sla")
    verdict: Line = ()
    if timing.is_late is not None:
        state = "late" if timing.is_late else "on time"
        verdict = (" It is ", Strong(state), "." if sla else f" (written {timing.expected}).")
    elif timing.is_overdue:
        verdict = (" It is ", Strong("past its usual time"), f" ({timing.expected}).")
    if sheet.asks("sla"):
        promise = (" has a freshness SLA of ", *sla) if sla else (" has no freshness SLA recorded",)
        sheet.say(*named(asset), *promise, ".")
        sheet.say("It", *written, *verdict)
    else:
        sheet.say(*named(asset), *written, *verdict)
        sheet.say("Freshness SLA: ", *sla or ["none recorded"], ".")
    if was_skipped(asset):
        sheet.say("But ", Strong("dbt skipped it"), " in its last run, after a failure upstream.")
    if (latest := asset.last_written()) and latest > turn.data_now + MISDATED:
        sheet.note(f"I ignored a write dated {timestamp(latest)}, which lies in the future.")
    checks = [a for a in asset.checks if _is_about_freshness(a)]
    sheet.listing("Freshness checks", [_last_result(sheet, check) for check in checks], room=3)
    if timing.is_late or was_skipped(asset):
        _offer_investigation(sheet, "Find out why", Concern.STALE)


def _is_about_freshness(check: Assertion) -> bool:
    return bool(words_in(f"{check.type} {check.name}") & {"freshness", "recency"})


def _last_result(sheet: Sheet, check: Assertion) -> Line:
    if not check.results:
        return (f"{check.name}: never run",)
    last = check.results[0]
    outcome = "passed" if last.status == "SUCCESS" else last.status.lower()
    return f"{check.name}: ", Strong(outcome), f", {ago(last.at, sheet.turn.data_now)}"


def _declared(sheet: Sheet, convention: str) -> Line:
    def read(twin: Entity) -> Line:
        found = getattr(sheet.turn.conventions, convention)(twin)
        return values_of(found) if found else ()

    return on_each_twin(sheet, read)


async def health(sheet: Sheet) -> None:
    asset, turn = sheet.asset, sheet.turn
    sheet.depends_on_time = True
    signs = examine(turn.patient(asset)).signs
    faults = [sign for sign in signs if sign.is_fault]
    recorded = _recorded(asset, turn.data_now)
    if faults:
        sheet.say(*named(asset), " shows ", Strong(counted(len(faults), "problem")), ":")
    elif recorded:
        sheet.say(*named(asset), " shows ", Strong("no active problem"), " of its own.")
    else:
        sheet.say(*named(asset), " has ", Strong("no health signals"), " recorded.")
    sheet.listing("", [_sign(sheet, sign) for sign in faults])
    sheet.listing("Worth knowing", [_sign(sheet, sign) for sign in signs if not sign.is_fault])
    if score := _declared(sheet, "quality"):
        recorded.append(("Quality score: ", *score))
    if recorded:
        sheet.listing("Checked", [*recorded, *_unrecorded(asset)])
    if sheet.asks("tests"):
        failing = dict.fromkeys(
            t.name for t in asset.merged(lambda twin: twin.tests) if not t.passing
        )
        sheet.listing("Failing DataHub Tests", [(name,) for name in failing])
    _offer_investigation(sheet, "Check upstream too", Concern.TRUST)


def _sign(sheet: Sheet, sign: Sign) -> Line:
    age = f" ({ago(sign.at, sheet.turn.data_now)})" if sign.at else ""
    return (f"It {sign.summary}{age}", *((" · ", Link("details", sign.url)) if sign.url else ()))


def _recorded(asset: Asset, now: datetime) -> list[Line]:
    lines = []
    if assertions := asset.own_checks:
        ran = [result for check in assertions for result in finished(check.results)[:1]]
        passing = sum(result.status == "SUCCESS" for result in ran)
        unrun = f", {len(assertions) - len(ran)} never run" if len(ran) < len(assertions) else ""
        lines.append(f"Assertions: {passing} of {len(assertions)} passing{unrun}")
    if tests := asset.merged(lambda twin: twin.tests):
        failing = dict.fromkeys(test.name for test in tests if not test.passing)
        passed = {test.name for test in tests} - failing.keys()
        which = f" ({shortened(', '.join(failing), 120)})" if failing else ""
        lines.append(f"DataHub Tests: {len(passed)} passing, {len(failing)} failing{which}")
    if incidents := asset.incidents:
        active = sum(incident.active for incident in incidents)
        lines.append(f"Incidents: {active} open, {len(incidents) - active} resolved")
    if runs := asset.runs:
        lines.append(f"Last run: {runs[0].status.lower()}, {timestamp(runs[0].at)}")
    if written := asset.last_written(now + MISDATED):
        lines.append(f"Last updated: {timestamp(written)}")
    return [(line,) for line in lines]


def _unrecorded(asset: Asset) -> list[Line]:
    kinds = {
        "no assertions": asset.checks,
        "no incidents": asset.incidents,
    }
    missing = [kind for kind, found in kinds.items() if not found]
    return [(f"It has {' and '.join(missing)} recorded",)] if missing else []


def _offer_investigation(sheet: Sheet, label: str, concern: Concern) -> None:
    request = Investigate(asset=sheet.asset.urn, concern=concern)
    sheet.buttons.append(request.button(label, "primary"))


RECIPES = (
    Recipe(
        Intent.FRESHNESS, "Freshness", freshness, (Part.SIGNALS,), meaning="its last update, or SLA"
    ),
    Recipe(
        Intent.HEALTH, "Health", health, (Part.SIGNALS, Part.SCHEMA), meaning="checks and incidents"
    ),
)
