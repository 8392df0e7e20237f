"""The service's numbers, for Prometheus. No label holds anything that a caller chose."""

from collections.abc import Iterator

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    Metric,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from ..core import Service

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
# nginx's status for a client that left before its answer.
_CLIENT_LEFT = 499


class Metrics(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service
        self._registry = registry = CollectorRegistry()
        self._replies = Counter(
            "sketerm_http_responses", "Replies.", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "sketerm_http_request_duration_seconds",
            "Time to the end of the reply, the queue included.",
            ["route"],
            buckets=_BUCKETS,
            registry=registry,
        )
        ProcessCollector(registry=registry)
        registry.register(self)

    def observe(self, route: str, status: int | None, seconds: float) -> None:
        self._replies.labels(route, status or _CLIENT_LEFT).inc()
        self._seconds.labels(route).observe(seconds)

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        service, counters = self._service, self._service.counters
        for name, about, value in (
            ("requests", "URLs asked for.", counters.requests),
            ("retries", "Visits repeated because the browser died.", service.retries),
            ("restarts", "Browsers replaced.", service.restarts),
            ("egress_refusals", "Requests that the gate refused.", counters.egress_refusals),
        ):
            yield CounterMetricFamily(f"sketerm_{name}", about, value)
        failures = CounterMetricFamily("sketerm_failures", "URLs that failed.", labels=["cause"])
        for cause, count in counters.failures.items():
            failures.add_metric([cause], count)
        yield failures
        up = GaugeMetricFamily("sketerm_engine_up", "1 if the browser lives.", labels=["engine"])
        busy = GaugeMetricFamily("sketerm_tabs_busy", "Tabs in use.", labels=["engine"])
        waiting = GaugeMetricFamily("sketerm_queue_length", "Waiting for a tab.", labels=["engine"])
        for name, engine in service.engines.items():
            up.add_metric([name], engine.is_alive)
            busy.add_metric([name], engine.pool.statistics().leased)
            waiting.add_metric([name], engine.pool.statistics().waiting)
        yield from (up, busy, waiting)
