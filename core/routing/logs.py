"""From the failures in a dbt log to the assets that they are about."""

from collections.abc import Collection
from dataclasses import replace

from core.domain.assets import Asset, distinct_assets
from core.domain.conversation import MAX_QUESTION_CHARS, Answer, Question, Route, reply
from core.domain.entities import Part, Query
from core.domain.failure import Failure, Stage
from core.domain.layout import Preformatted, paragraph
from core.domain.phrases import counted, listed
from core.domain.report import Concern
from core.domain.requests import Investigate
from core.domain.urns import Kind, env_of, id_of, table_name
from core.health.examination import examine
from core.health.results import finished, is_standing_warning
from core.routing.alerts import find_in_alert
from core.routing.dbt_log import MAX_LOG_CHARS, Log, condensed, read_log, split_log
from core.turn import Turn

_MOST_FAILURES = 20


def with_log_as_alert(question: Question) -> Question:
    """A log is the alert, wherever it was put, and only its trouble counts towards the limit."""
    text, alert = question.text, question.alert
    if max(len(text), len(alert)) > MAX_LOG_CHARS:
        return question
    words, pasted = split_log(text)
    if pasted:
        question = replace(question, text=words, alert=pasted, is_alert_new=True)
    if len(question.alert) > MAX_QUESTION_CHARS:
        short = condensed(question.alert.splitlines())
        return replace(question, alert=short) if read_log(short) else question
    return question


async def cases_in(turn: Turn, log: Log, parts: Collection[Part] = ()) -> list[Investigate]:
    """One for each asset that failed, in the order of the run. Warnings count only if new."""
    failures = (log.failures or log.warnings)[:_MOST_FAILURES]
    tests = tuple(each.name for each in failures if each.stage is Stage.TEST)
    names = tuple(each.name for each in failures if each.stage is not Stage.TEST)
    queries = [
        Query(checks=tests),
        Query((Kind.DATASET,), names=names, ids=tuple(f".{n}" for n in names)),
    ]
    asked = [query for query in queries if query.checks or query.names]
    hits = await turn.catalog.search(asked, {*parts, Part.SIGNALS}) if asked else []
    assets = distinct_assets(entity for each in hits for entity in each.entities)
    cases: dict[str, Investigate] = {}
    for failure in failures:
        case = _case_of(turn, failure, assets)
        if not case and failure.stage is Stage.TEST and not failure.is_warning:
            case = await _by_its_name(turn, failure, parts)
        if case:
            known = cases.setdefault(case.asset, case)
            if known.failure and failure.error and not known.failure.error:
                cases[case.asset] = case  # an aliased model is named twice
    return list(cases.values())


def _case_of(turn: Turn, failure: Failure, assets: list[Asset]) -> Investigate | None:
    name, column = failure.name.casefold(), ""
    if failure.stage is Stage.TEST:
        held = [(a, c) for a in assets for c in a.own_checks if c.test.casefold() == name]
        if not held:
            return None
        asset, check = max(held, key=lambda pair: _fit(pair[0], failure))
        results = finished(check.results)
        is_old = (
            results and results[0].status == "WARN" and is_standing_warning(results, turn.data_now)
        )
        if failure.is_warning and is_old and (failure.rows or 0) < 3 * (results[-1].failures or 1):
            return None
        column = check.columns[0] if len(check.columns) == 1 else ""
    else:
        named = [
            a for a in assets if name in (a.dbt.name.casefold() if a.dbt else "", table_name(a.urn))
        ]
        if not named:
            return None
        asset = max(named, key=lambda each: _fit(each, failure))
        if failure.is_warning and not examine(turn.patient(asset)).faults:
            return None
    concern = Concern.STALE if failure.stage is Stage.FRESHNESS else Concern.WRONG
    return Investigate(
        asset=turn.keep(asset),
        concern=concern,
        column=column,
        question=turn.question.text,
        failure=failure,
    )


def _fit(asset: Asset, failure: Failure) -> tuple[bool, ...]:
    place = f".{failure.place.casefold()}."
    ids = [id_of(asset.urn), asset.dbt.id if asset.dbt else ""]
    is_placed = any(place in f".{each.casefold()}" for each in ids)
    is_source = bool(asset.dbt and asset.dbt.type == "source")
    is_its_sort = failure.stage is Stage.TEST or is_source == (failure.stage is Stage.FRESHNESS)
    is_failing = any(r.status in ("FAILURE", "ERROR") for c in asset.checks for r in c.results[:1])
    return bool(asset.dbt), is_its_sort, is_placed, env_of(asset.urn) == "PROD", is_failing


async def _by_its_name(turn: Turn, failure: Failure, parts: Collection[Part]) -> Investigate | None:
    """A test that DataHub has not heard of may still spell out its model."""
    slot = await find_in_alert(turn.catalog, f"test.any.{failure.name}", parts)
    if not slot:
        return None
    asset = max(slot.mention.assets, key=lambda each: _fit(each, failure))
    return Investigate(
        asset=turn.keep(asset),
        column=slot.mention.column,
        question=turn.question.text,
        failure=failure,
    )


def without_a_case(log: Log) -> Answer:
    if log.failures:
        names = listed([failure.name for failure in log.failures])
        errors = [Preformatted(each.error) for each in log.failures if each.error]
        count = counted(len(log.failures), "failure")
        said = f"The log shows {count}, but DataHub has no entry for {names}."
        return Answer(Route.NOT_FOUND, (paragraph(said), *errors[:1]))
    if log.crash:
        said = "dbt stopped before it built anything, so no table is at fault. It says:"
        return Answer(Route.NOT_FOUND, (paragraph(said), Preformatted(log.crash)))
    if not log.is_finished and not log.warnings:
        return reply(
            Route.NOT_FOUND, "Nothing fails in this log, but it stops before dbt's summary."
        )
    names = listed([warning.name for warning in log.warnings])
    warned = f" It warns on {names}, which DataHub does not show to be new." if names else ""
    return reply(Route.LOOKUP, f"Nothing failed in this dbt run.{warned}")
