"""What there is to investigate in an alert or a log: one case for each asset that fails."""

from collections.abc import Collection

from core.domain.conversation import Answer
from core.domain.entities import Part
from core.domain.layout import Code
from core.domain.requests import Investigate
from core.routing import replies
from core.routing.alerts import assets_in, find_in_prose
from core.routing.dbt_log import read_log
from core.routing.logs import cases_in, without_a_case
from core.routing.namesakes import narrowed
from core.routing.reading import Subject
from core.routing.subjects import Need, resolve
from core.turn import Turn


async def read_cases(
    turn: Turn, alert: str, parts: Collection[Part]
) -> tuple[Subject, list[Investigate]] | Answer | None:
    """The first asset, and the cases where there is more to them than that asset.

    Unasked, only a failure counts. A person may also ask about what passed, or was put in prose.
    """
    is_asked, log = turn.question.addressed or not turn.question.investigate, read_log(alert)
    logged = await cases_in(turn, log, parts) if log else []
    named = [] if log and (log.is_run or log.crash) else await assets_in(turn.catalog, alert, parts)
    failing = [each for each in named if each.is_failing]
    subjects = [Subject(*turn.seen[case.asset], case.column) for case in logged]
    cases = {case.asset: case for case in logged}
    doubt = None
    for each in failing or named[: is_asked and not log]:
        if any(asset.urn in cases for asset in each.slot.mention.assets):
            continue
        found = await resolve(turn, each.slot, Need(frozenset(parts)))
        if isinstance(found, Subject):
            subjects.append(found)
            urn = turn.keep(found.asset, found.parts)
            cases[urn] = Investigate(
                asset=urn, concern=each.concern, column=found.column, question=alert
            )
        elif isinstance(found, Answer):
            doubt = doubt or found
    if subjects:
        return subjects[0], [*cases.values()] if logged or len(cases) > 1 else []
    if log or doubt or not is_asked:
        return without_a_case(log) if log else doubt
    return await _from_prose(turn, alert, parts)


async def _from_prose(
    turn: Turn, alert: str, parts: Collection[Part]
) -> tuple[Subject, list[Investigate]] | Answer | None:
    if not (worded := await find_in_prose(turn.catalog, alert, parts)):
        return None
    slot, is_name = worded
    if is_name:
        found = await resolve(turn, slot, Need(frozenset(parts)))
        if isinstance(found, Subject | Answer):
            return (found, []) if isinstance(found, Subject) else found
    if turn.context.subject:
        return None
    opening = ("That names no table, but it has the word ", Code(slot.mention.name.text), ".")
    return replies.clarify(turn, (*opening, " Do you mean:"), narrowed(slot, (), None))
