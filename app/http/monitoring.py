"""`/health` and `/metrics`."""

import os
from collections.abc import Iterable

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Metric, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from akira.state.metrics import Metrics

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
"""Where this variable names a folder, the Prometheus client keeps each process's counts there."""

router = APIRouter(tags=["service"])


class Monitor(Collector):
    """The manager's metrics and the service's own, summed over the workers."""

    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self.responses = Counter("akira_http_responses", "HTTP responses.", ["status"], registry=CollectorRegistry())

    def collect(self) -> Iterable[Metric]:
        if SHARED_FOLDER not in os.environ:
            return [*self._metrics.registry.collect(), *self.responses.collect()]
        summed = MultiProcessCollector(None).collect()  # type: ignore[no-untyped-call]
        # The backlog is read from the database, and so is the same for every worker.
        return [*(family for family in summed if family.type != "gauge"), *self._metrics.backlog.collect()]


@router.get("/health")
async def health() -> dict[str, str]:
    """Needs no key. Answers 503 while the database cannot be read."""
    return {"status": "ok"}  # the gate has just read it


@router.get("/metrics", response_class=Response)
@router.get("/metrics/akira", include_in_schema=False)  # a LangGraph server keeps `/metrics` for itself
def metrics(request: Request) -> Response:
    """Prometheus metrics of all hubs. Once there are keys, the bearer token is `AKIRA_METRICS_TOKEN`."""
    return Response(generate_latest(request.app.state.monitor), media_type=CONTENT_TYPE_LATEST)
