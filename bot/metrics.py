"""What `/metrics` shows, and the assistant as the server calls it: measured and logged."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily

from core.assistant import Assistant
from core.domain.conversation import Answer, Cost, Question
from core.domain.writes import Write
from core.metering import MeteredCatalog, MeteredModel
from core.store.database import StoreError
from core.store.jobs import Jobs

_SECONDS = (0.005, 0.025, 0.1, 0.3, 1, 3, 10, 30, 120)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _CountingWrites(MeteredCatalog):
    writes: Counter

    async def write(self, change: Write) -> None:
        outcome = "failed"
        try:
            await super().write(change)
            outcome = "written"
        finally:
            self.writes.labels(type(change).__name__, outcome).inc()


class Metrics:
    """`assistant` counts whatever is done through it, such as the sweep; `ask` also times it."""

    def __init__(self, assistant: Assistant, jobs: Jobs) -> None:
        self._jobs, self._total = jobs, Cost()
        self._registry = kept = CollectorRegistry()
        ProcessCollector(registry=kept)
        kept.register(self)
        self._latency = Histogram(
            "mycelium_answer_seconds", "Time to answer", ["route"], buckets=_SECONDS, registry=kept
        )
        self._depth = Gauge("mycelium_jobs", "Unfinished jobs", ["state"], registry=kept)
        writes = Counter("mycelium_writes", "Catalogue writes", ["kind", "outcome"], registry=kept)
        self.assistant = replace(
            assistant,
            catalog=_CountingWrites(assistant.catalog, self._total, writes, notes=None),
            model=assistant.model and MeteredModel(assistant.model, self._total),
        )

    async def ask(self, question: Question) -> Answer:
        answer = await self.assistant.ask(question)
        route, cost = answer.route.value, answer.cost
        self._latency.labels(route).observe(cost.ms / 1000)
        facts = {"catalog_requests": cost.catalog_requests, "model_calls": cost.model_calls}
        log.info("Answered", extra={"route": route, "ms": cost.ms, **facts})
        return answer

    def collect(self) -> Iterator[CounterMetricFamily]:
        requests, calls = self._total.catalog_requests, self._total.model_calls
        yield CounterMetricFamily("mycelium_catalog_requests", "Catalogue requests", requests)
        yield CounterMetricFamily("mycelium_model_calls", "Model calls", calls)

    async def exposition(self) -> bytes:
        try:
            for state, count in (await self._jobs.depth()).items():
                self._depth.labels(state).set(count)
        except StoreError:  # the rest is needed most now
            self._depth.clear()
        return generate_latest(self._registry)
