"""Prometheus metrics. Labels hold route patterns and job kinds, never ids or text."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    Metric,
    disable_created_metrics,
    generate_latest,
    multiprocess,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from recallery.records import StoreStatus

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
"""The variable that names where several worker processes add up their counts."""

_METHODS = frozenset(("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"))
disable_created_metrics()  # type: ignore[no-untyped-call]
_TRAFFIC = CollectorRegistry()
_REQUESTS = Counter("recallery_requests", "Requests answered.", ("route", "method", "status"), registry=_TRAFFIC)
_LATENCY = Histogram(
    "recallery_request_duration_seconds",
    "Time taken to answer.",
    ("route",),
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30),
    registry=_TRAFFIC,
)


def count_request(route: str, method: str, status: int, seconds: float) -> None:
    _REQUESTS.labels(route, method if method in _METHODS else "other", status).inc()
    _LATENCY.labels(route).observe(seconds)


@dataclass(frozen=True, slots=True)
class _Store(Collector):
    status: StoreStatus

    def collect(self) -> Iterator[Metric]:
        status = self.status
        memories = GaugeMetricFamily("recallery_memories", "Memories, by state.", labels=["state"])
        counts = {"current": status.memories, "pending": status.pending, "searchable": status.searchable}
        for state, count in (counts | {"embedded": status.embedded, "kept": status.rows}).items():
            memories.add_metric([state], count)
        yield memories
        backlog = GaugeMetricFamily("recallery_index_backlog", "Queued jobs, by kind.", labels=["kind"])
        for kind, count in ({"embed": 0} | status.backlog).items():
            backlog.add_metric([kind], count)
        yield backlog
        yield CounterMetricFamily("recallery_llm_cost_usd", "What LLM calls have cost.", status.llm_cost_usd)
        failures = sum(status.llm_failures.values())
        yield GaugeMetricFamily("recallery_llm_recent_failures", "Failed LLM calls since yesterday.", failures)


def exposition(status: StoreStatus) -> bytes:
    shared = SHARED_FOLDER in os.environ
    traffic = multiprocess.MultiProcessCollector(None) if shared else _TRAFFIC  # type: ignore[no-untyped-call]
    return generate_latest(traffic) + generate_latest(_Store(status))
