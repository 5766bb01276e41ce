"""`GET /metrics`, for Prometheus."""

import time
from collections.abc import Iterator

from flask import Flask, Response, g, request
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from adaicl_backend.project.backend import Backend
from adaicl_backend.project.status import Status
from adaicl_core.models import Role

_OF_PROJECTS = {
    "tasks": "Tasks in the project.",
    "read": "Tasks that the language model has read.",
    "labelled": "Labelled tasks that the queue reflects.",
    "queued": "Open tasks that have a queue row.",
    "error": "1 while the project's status is an error.",
}


class BackendState(Collector):
    """Reads the projects' figures whenever Prometheus asks."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def collect(self) -> Iterator[GaugeMetricFamily]:
        backend = self._backend
        statuses = ((number, backend.status(number)) for number in backend.project_ids())
        figures = {number: _figures(status) for number, status in statuses if status}
        for name, meaning in _OF_PROJECTS.items():
            gauge = GaugeMetricFamily(f"adaicl_project_{name}", meaning, labels=["project"])
            for number, own in figures.items():
                gauge.add_metric([str(number)], own[name])
            yield gauge
        loaded = GaugeMetricFamily("adaicl_model_ready", "1 once it is loaded.", labels=["role"])
        for role in Role:
            loaded.add_metric([role], role in backend.services.models.ready)
        yield loaded
        meaning = "Standing faults of the models, the store and the start-up."
        yield GaugeMetricFamily("adaicl_faults", meaning, len(backend.errors()))


def add_metrics(app: Flask, *state: Collector) -> None:
    registry = CollectorRegistry()
    for one in state:
        registry.register(one)
    ProcessCollector(registry=registry)
    calls = Counter("adaicl_requests", "Requests answered.", ["route", "code"], registry=registry)
    waits = Histogram("adaicl_request_seconds", "Time to answer.", ["route"], registry=registry)

    @app.before_request
    def start() -> None:
        g.started = time.perf_counter()

    @app.after_request
    def count(reply: Response) -> Response:
        route = request.url_rule.rule if request.url_rule else "other"  # never the caller's text
        calls.labels(route, reply.status_code).inc()
        waits.labels(route).observe(time.perf_counter() - g.started)
        return reply

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)


def _figures(status: Status) -> dict[str, int]:
    counts = {"tasks": status.tasks, "read": status.read, "labelled": status.labelled}
    return counts | {"queued": len(status.queue), "error": status.state == "error"}
