"""The URNs that match a `Query`, with what the search index cannot tell by itself."""

from itertools import dropwhile

from core.catalog.datahub import search, series
from core.catalog.datahub.aspects import NAME
from core.catalog.datahub.client import Json, together
from core.catalog.datahub.links import PAGE
from core.catalog.datahub.queries import TYPES
from core.catalog.datahub.reading import Reading
from core.catalog.datahub.search import alternatives, find, full_text, kinds_for, rule
from core.catalog.stored.naming import is_live, targets
from core.catalog.stored.shapes import Aspects
from core.catalog.stored.signals import RUNS
from core.domain.entities import Query
from core.domain.urns import Kind, Urn

_MOST_CHECKS = 100


async def matching(reading: Reading, query: Query) -> tuple[list[Urn], int]:
    """The best first, and how many there are in all."""
    if query.checks:
        urns = await _checked(reading, query)
        return urns[: query.limit], len(urns)
    wants_documents = not query.kinds or Kind.DOCUMENT in query.kinds
    kinds = kinds_for(query, wants_documents and await reading.server.has_documents())
    text = full_text(query.phrases) if query.phrases else "*"
    failing = await _failing(reading) if query.failing else set()
    if not text or not kinds:
        return [], 0
    groups = await _groups_by_email(reading, query) if Kind.GROUP in kinds else []
    either = alternatives(query, kinds, failing, groups)
    types = [TYPES[kind][1] for kind in kinds]
    urns, total = await find(reading.server.client, types, either, min(query.limit, PAGE), text)
    if total >= search.WINDOW:
        total = max(total, await search.count_all(reading.server.client, types, either, text))
    return urns, total


async def described(
    reading: Reading,
    type: str,
    either: list[list[Json]],
    slot: str = "info",
    count: int = PAGE,
) -> dict[Urn, Aspects]:
    """The live entities of one type that a search finds, each with one slot read."""
    urns, _ = await find(reading.server.client, [type], either, count)
    await reading.stored.load(urns, {*NAME, slot})
    held = reading.facts.aspects
    return {urn: held[urn] for urn in urns if is_live(urn, held.get(urn))}


async def _checked(reading: Reading, query: Query) -> list[Urn]:
    """A custom property is indexed as `key=value`, and a test's id holds its name."""
    rules = rule("customProperties", "CONTAIN", [f".{name}" for name in query.checks])
    wanted, urns = {name.casefold() for name in query.checks}, set()
    found = await described(reading, "ASSERTION", [rules], "assertionInfo", _MOST_CHECKS)
    for urn, held in found.items():
        if held.assertion_info and held.assertion_info.dbt_name.casefold() in wanted:
            urns.update(targets(urn, held, "checks"))
    return sorted(urns)


async def _groups_by_email(reading: Reading, query: Query) -> list[Urn]:
    """Only a user's email is indexed."""
    emails = {name.casefold() for name in query.names if "@" in name}
    groups = await described(reading, "CORP_GROUP", []) if emails else {}
    return [urn for urn, held in groups.items() if held.info.email.casefold() in emails]


async def _failing(reading: Reading) -> set[Urn]:
    """An assertion's entry in the index has the type of the result that was ingested last."""

    async def checked() -> set[Urn]:
        bad = rule("type", "EQUAL", ["FAILURE", "ERROR"])
        found = await described(reading, "ASSERTION", [bad], "assertionInfo")
        return {target for urn, held in found.items() for target in targets(urn, held, "checks")}

    return set().union(*await together([checked(), _failed_runs(reading)]))


async def _failed_runs(reading: Reading) -> set[Urn]:
    """The search index lacks the results of runs, so this reads the newest page of them."""
    events, _ = await series.page(reading.server, "dataProcessInstance", RUNS)
    ended = sorted(
        (event.timestamp_millis, run, event.result.type)
        for run, own in events.items()
        for event in own
        if event.result.type
    )
    since = list(dropwhile(lambda end: end[2] != "FAILURE", ended))
    await reading.stored.load(
        [run for _, run, _ in since], {"status", "dataProcessInstanceRelationships"}
    )
    held = reading.facts.aspects
    last = {
        template: result
        for _, run, result in since
        if is_live(run, held.get(run))
        for template in targets(run, held[run], "runs")
    }
    return {urn for urn, result in last.items() if result == "FAILURE"}
