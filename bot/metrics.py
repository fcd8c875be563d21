"""What `/metrics` shows, and the assistant as the server calls it: measured and logged."""

import logging
from dataclasses import dataclass, replace

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from core.assistant import Assistant
from core.catalog.writes import Write
from core.conversation import Answer, Cost, Question
from core.metering import MeteredCatalog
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
    def __init__(self, assistant: Assistant, jobs: Jobs) -> None:
        self._jobs = jobs
        self._registry = kept = CollectorRegistry()
        ProcessCollector(registry=kept)
        self._latency = Histogram(
            "mycelium_answer_seconds", "Time to answer", ["route"], buckets=_SECONDS, registry=kept
        )
        self._depth = Gauge("mycelium_jobs", "Unfinished jobs", ["state"], registry=kept)
        self._requests = Counter("mycelium_catalog_requests", "Catalogue requests", registry=kept)
        self._model_calls = Counter("mycelium_model_calls", "Model calls", registry=kept)
        writes = Counter("mycelium_writes", "Catalogue writes", ["kind", "outcome"], registry=kept)
        catalog = _CountingWrites(assistant.catalog, Cost(), writes)
        self._assistant = replace(assistant, catalog=catalog)

    async def ask(self, question: Question) -> Answer:
        answer = await self._assistant.ask(question)
        route, cost = answer.route.value, answer.cost
        self._latency.labels(route).observe(cost.ms / 1000)
        self._requests.inc(cost.catalog_requests)
        self._model_calls.inc(cost.model_calls)
        facts = {"catalog_requests": cost.catalog_requests, "model_calls": cost.model_calls}
        log.info("Answered", extra={"route": route, "ms": cost.ms, **facts})
        return answer

    async def exposition(self) -> bytes:
        for state, count in (await self._jobs.depth()).items():
            self._depth.labels(state).set(count)
        return generate_latest(self._registry)
