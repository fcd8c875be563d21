"""What a dbt log adds to the evidence. It is often newer than the last ingestion."""

from collections.abc import Sequence
from dataclasses import replace

from core.domain.failure import Failure, Stage
from core.health.rules import assertion, freshness, run
from core.health.signs import Sign, Weight

_RULES = {Stage.BUILD: run.RULE, Stage.TEST: assertion.RULE, Stage.FRESHNESS: freshness.RULE}


def with_failure(signs: Sequence[Sign], failure: Failure, column: str) -> list[Sign]:
    rule = _RULES[failure.stage]
    alike = [s for s in signs if s.rule is rule and s.is_fault]
    if known := next((s for s in alike if failure.name in s.summary), next(iter(alike), None)):
        return [replace(s, detail=s.detail or failure.error) if s is known else s for s in signs]
    logged = Sign(
        rule,
        Weight.WEAK if failure.is_warning else Weight.STRONG,
        f"{failure.summary}, says the log",
        columns=(column.casefold(),) if column else (),
        stops_data=failure.stage is not Stage.TEST,
        detail=failure.error,
    )
    return [*signs, logged]
