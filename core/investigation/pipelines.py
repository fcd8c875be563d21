"""A pipeline, such as an Airflow DAG, has no lineage or signals of its own: its tasks have."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from core.catalog.flow import Flow
from core.domain.assets import Asset
from core.domain.entities import Direction, Entity, Lineage, Part
from core.domain.urns import Urn
from core.health.examination import examine
from core.investigation import tuning
from core.turn import Turn


class Walk(NamedTuple):
    flow: Flow
    start: Urn  # the subject, or the task that stands for it
    gaps: Sequence[str] = ()  # what was left out, in words


async def walk_pipeline(turn: Turn, pipeline: Asset) -> Walk:
    """Its tasks become its upstreams, with what feeds the likeliest of them."""
    entity = (await turn.catalog.get([pipeline.urn], {Part.MEMBERS}))[pipeline.urn]
    urns = [member.urn for member in entity.members[: tuning.ONE_BATCH]]
    if not urns:
        unread = {Direction.UPSTREAM} if Part.MEMBERS in entity.unread else set()
        return Walk(Flow(Lineage({entity.urn: entity}, unread=frozenset(unread))), entity.urn)
    tasks = await turn.catalog.get(urns, {Part.UPSTREAMS, Part.SIGNALS})

    def urgency(task: Entity) -> tuple[bool, float]:
        """A faulty task before any other; then the last to run, which has most above it."""
        faults = examine(turn.patient(Asset.of(task))).faults
        return bool(faults), task.runs[0].at.timestamp() if task.runs else 0

    # A walk starts from one asset, and the budget has no room for one from each task.
    lead = max(tasks.values(), key=urgency)
    lineage = await turn.catalog.lineage([lead.urn], {Direction.UPSTREAM})
    nodes = {**tasks, **lineage.nodes, entity.urn: replace(entity, upstreams=tuple(urns))}
    gaps = []
    if any(upstream not in nodes for task in tasks.values() for upstream in task.upstreams):
        gaps.append(f"What feeds the other tasks: I followed lineage only above {lead.name}.")
    if len(entity.members) > len(urns):
        gaps.append(f"I read only {len(urns):,} of its {len(entity.members):,} tasks.")
    return Walk(Flow(replace(lineage, nodes=nodes)), lead.urn, gaps)
