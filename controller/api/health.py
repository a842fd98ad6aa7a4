"""For whatever watches the service: a health check, and figures for Prometheus."""

import time
from collections.abc import Iterator
from typing import Literal

import psutil
from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Histogram, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector
from pydantic import BaseModel
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dialin.controller.access.roles import ANYONE, VIEWER
from dialin.controller.api.dependencies import TheService
from dialin.controller.errors import StorageError
from dialin.controller.health.faults import CODES, Code, Fault
from dialin.controller.service.service import Service
from dialin.controller.storage.folder import free_bytes

router = APIRouter(tags=["health"])


class Health(BaseModel):
    status: Literal["ok", "warning"]
    faults: list[Code]


class Figures(Response):
    media_type = CONTENT_TYPE_PLAIN_0_0_4


@router.get("/health", openapi_extra=ANYONE)
async def health(service: TheService) -> Health:
    """503 while answers cannot be saved. A machine that is switched off is no fault of the service."""
    if trouble := service.host.journal.trouble:
        raise StorageError(Fault.of(trouble).message)
    faults = [fault.code for fault in service.host.faults.present]
    return Health(status="warning" if faults else "ok", faults=faults)


@router.get("/metrics", openapi_extra=VIEWER, response_class=Figures)
async def metrics(request: Request) -> Figures:
    """In the text format of Prometheus."""
    return Figures(generate_latest(request.app.state.metrics))


def registry_of(service: Service) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_Present(service))
    return registry


class Timing:
    """Times each request to the start of its reply."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._seconds = Histogram(
            "dialin_request_seconds",
            "Time to the start of a reply.",
            ["route", "status"],
            registry=registry,
            buckets=(0.005, 0.025, 0.1, 0.5, 2.5),
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        async def send_timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "name", None) or "other"  # never the caller's text
                self._seconds.labels(route, message["status"]).observe(time.perf_counter() - began)
            await send(message)

        await self._app(scope, receive, send_timed)


class _Present(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        host, stations, process = self._service.host, self._service.stations, psutil.Process()
        present = {fault.code for fault in host.faults.present}
        answers = {
            id: sum(label.answers for label in station.ledger.book.campaigns.labels) for id, station in stations.items()
        }
        reachable = {id: not station.machine.problem for id, station in stations.items()}
        armed = {id: station.machine.armed for id, station in stations.items()}
        for kind, name, text, label, values in (
            (GaugeMetricFamily, "fault", "1 while it lasts.", "code", {code: code in present for code in CODES}),
            (GaugeMetricFamily, "machine_connected", "1 if the machine answers.", "machine", reachable),
            (GaugeMetricFamily, "machine_armed", "1 if dialin may write to it.", "machine", armed),
            (GaugeMetricFamily, "answers", "Answers in all its campaigns.", "machine", answers),
        ):
            family = kind(f"dialin_{name}", text, labels=[label])
            for key, value in values.items():
                family.add_metric([key], value)
            yield family
        yield GaugeMetricFamily("dialin_engine_ready", "1 once the engine has warmed up.", host.engine.ready.is_set())
        yield GaugeMetricFamily("dialin_engine_jobs_waiting", "Jobs that wait for a worker.", host.engine.waiting)
        yield CounterMetricFamily("dialin_engine_restarts", "Workers that died or hung.", host.engine.restarts)
        yield GaugeMetricFamily("dialin_disk_free_bytes", "Beside the data.", free_bytes(host.journal.path.parent))
        yield GaugeMetricFamily("process_resident_memory_bytes", "Without the workers.", process.memory_info().rss)
        yield GaugeMetricFamily("process_start_time_seconds", "Since the Unix epoch.", process.create_time())
