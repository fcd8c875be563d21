"""What shows a fault right now, grouped by the furthest faulty asset upstream."""

from collections import defaultdict
from collections.abc import Sequence

from core.catalog.flow import reach
from core.domain.assets import Asset, distinct_assets
from core.domain.entities import Part, Query
from core.domain.layout import Line, Strong, link
from core.domain.phrases import counted
from core.domain.urns import DATA_KINDS, Urn
from core.health.examination import examine
from core.health.results import finished
from core.lookups.sheet import Sheet, named

# Signals cost DataHub several calls for each asset, and no search finds what is merely late.
_MAX_EXAMINED = 60
_MAX_FLAGGED = 200
_CALLS_EACH = 10  # to DataHub's indexes, for a dbt model with a few tests
_EXPLAINED, _EXPLAINED_ON_REQUEST = 4, 15  # where signals come one asset at a time


async def list_failures(
    sheet: Sheet, assets: Sequence[Asset], around: Sequence[Asset], noun: str, conditions: Line
) -> None:
    """`assets` are those asked about, the most used first; `around` holds their upstreams."""
    by_urn = {urn: asset for asset in around for urn in asset.urns}

    def above(urn: Urn) -> list[Urn]:
        return [by_urn[up].urn for up in by_urn[urn].upstreams if up in by_urn]

    asked = dict.fromkeys(asset.urn for asset in assets)
    relevant = dict.fromkeys([*asked, *sorted(reach(asked, above))])
    hits = await sheet.search(Query(DATA_KINDS, failing=True, limit=_MAX_FLAGGED))
    flagged = {asset.urn for asset in distinct_assets(hits.entities)}
    chosen = sorted(relevant, key=lambda urn: urn not in flagged)[:_MAX_EXAMINED]
    few = min(len(flagged.intersection(chosen)), _EXPLAINED)
    budget = _CALLS_EACH * (_EXPLAINED_ON_REQUEST if sheet.lookup.expanded else few)
    read = await sheet.turn.assets(chosen, (Part.SCHEMA, Part.SIGNALS), budget)
    examined = [asset for asset in read if Part.SIGNALS not in asset.unread]
    faults = {a.urn: s.summary for a in read for s in examine(sheet.turn.patient(a)).faults[:1]}
    failing = [urn for urn in asked if urn in faults]
    groups: defaultdict[Urn, list[Urn]] = defaultdict(list)
    for urn in failing:
        faulty = reach([urn], above) & faults.keys()
        first = min(faulty, key=lambda up: (len(reach([up], above) & faulty), up))
        groups[first].append(urn)
    count = counted(len(failing), noun) if failing else f"no {noun}s"
    origins = f", from {counted(len(groups), 'origin')}:" if len(groups) < len(failing) else ":"
    ending = origins if failing else "."
    sheet.say("I found ", Strong(count), *conditions, " showing a fault", ending)

    def line(origin: Urn) -> Line:
        victims = sheet.inline([link(by_urn[u]) for u in groups[origin] if u != origin])
        below = (". Faulty below it: ", *victims) if victims else ()
        return *named(by_urn[origin]), f" {faults[origin]}", *below

    sheet.listing("", [*map(line, sorted(groups, key=lambda u: -len(groups[u])))], room=15)
    left = flagged - faults.keys() - {asset.urn for asset in examined}
    unexplained = [named(by_urn[urn]) for urn in asked if urn in left]
    sheet.listing("Flagged by DataHub, and not examined", unexplained)
    sheet.say(_results(examined, bool(flagged)))
    if len(relevant) > len(examined):
        sheet.is_guess = not left.isdisjoint(relevant) or len(examined) < len(chosen)
        sheet.is_cut |= any(asset.main.is_deferred for asset in read)
        which = "those that DataHub flags, then the most used"
        sheet.note(f"I examined {len(examined)} of {len(relevant):,}: {which}. Others may be late.")


def _results(examined: Sequence[Asset], is_any_flagged: bool) -> str:
    latest = {
        check.urn: (check.kind, result.status)
        for asset in examined
        for check in asset.own_checks
        for result in finished(check.results)[:1]
    }
    if not latest and not is_any_flagged:
        return "No results of tests are recorded for them, so that is no proof of health."
    said = []
    for title, is_freshness in (("Tests", False), ("Freshness checks", True)):
        ran = [status for kind, status in latest.values() if (kind == "freshness") == is_freshness]
        if failed := sum(status != "SUCCESS" for status in ran):
            said.append(f"{title}: {len(ran) - failed} passing, {failed} not.")
        elif ran:
            said.append(f"{title}: all {len(ran)} passing, none failing.")
    return " ".join(said) or "No results of tests are recorded for them."
