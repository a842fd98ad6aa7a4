"""Puts the routers and the tablet's pages together."""

import mimetypes
from collections.abc import Sequence
from importlib.metadata import version

from fastapi import APIRouter, Depends, FastAPI
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.routing import Match, Mount
from starlette.types import Scope

from dialin.controller.access.gate import Gate
from dialin.controller.access.roles import VIEWER
from dialin.controller.api import access, campaigns, files, health, machines, parts, problems, review, setup
from dialin.controller.api.guard import Guard, require_role
from dialin.controller.service.service import Service

ROUTERS = (
    machines.router,
    campaigns.router,
    parts.router,
    setup.router,
    review.router,
    files.router,
    access.router,
    health.router,
)


class _Pages(Mount):
    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        """Or a HEAD, or a wrong method, would be looked for among the files."""
        return (Match.NONE, {}) if scope["path"].startswith("/api/") else super().matches(scope)


def create_app(service: Service, gate: Gate) -> FastAPI:
    app = assemble(ROUTERS, gate)
    app.state.service = service
    app.state.metrics = health.registry_of(service)
    app.add_middleware(health.Timing, registry=app.state.metrics)
    return app


def assemble(routers: Sequence[APIRouter], gate: Gate) -> FastAPI:
    # FastAPI's own documentation routes would declare no role, and its pages load scripts from the internet.
    app = FastAPI(title="dialin", version=version("dialin"), openapi_url=None, dependencies=[Depends(require_role)])
    app.state.gate = gate
    app.add_middleware(Guard, gate=gate)
    problems.install(app)

    @app.get("/api/openapi.json", openapi_extra=VIEWER, include_in_schema=False)
    def describe() -> JSONResponse:  # on a thread: it is slow the first time
        return JSONResponse(app.openapi())

    for router in routers:
        app.include_router(router, prefix="/api", responses=problems.RESPONSES)
    mimetypes.add_type("text/javascript", ".js")  # the Windows registry may say text/plain, which browsers will not run
    app.router.routes.append(_Pages("/", StaticFiles(packages=[("dialin.controller", "tablet")], html=True)))
    return app
