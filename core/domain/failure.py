"""One failure in a dbt run, as its log tells it."""

from dataclasses import dataclass
from enum import StrEnum

from core.domain.phrases import counted, quoted


class Stage(StrEnum):
    BUILD = "build"
    TEST = "test"
    FRESHNESS = "freshness"


@dataclass(frozen=True, slots=True)
class Failure:
    stage: Stage
    name: str  # of the test, the model or the source's table
    is_warning: bool = False
    place: str = ""  # the schema, or the source's name
    rows: int | None = None
    error: str = ""  # the database's own words

    @property
    def summary(self) -> str:
        if self.stage is not Stage.TEST:
            return "failed to build" if self.stage is Stage.BUILD else "is stale"
        count = f" with {counted(self.rows, 'row')}" if self.rows else ""
        return f"{'warns on' if self.is_warning else 'fails'} {quoted(self.name)}{count}"
