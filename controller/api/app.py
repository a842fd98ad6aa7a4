"""Puts the routers and the tablet's pages together."""

import mimetypes
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from dialin.controller.api import access, campaigns, machines, parts, problems
from dialin.controller.api.guard import Guard
from dialin.controller.service.service import Service

ROUTERS = (
    machines.router,
    campaigns.router,
    parts.router,
    access.router,
)


def create_app(service: Service) -> FastAPI:
    # FastAPI's own documentation pages load scripts from the internet.
    app = FastAPI(
        title="dialin", version=version("dialin"), openapi_url="/api/openapi.json", docs_url=None, redoc_url=None
    )
    app.state.service = service
    app.add_middleware(Guard)
    problems.install(app)
    for router in ROUTERS:
        app.include_router(router, prefix="/api", responses=problems.RESPONSES)
    mimetypes.add_type("text/javascript", ".js")  # the Windows registry may say text/plain, which browsers will not run
    app.mount("/", StaticFiles(packages=[("dialin.controller", "tablet")], html=True))
    return app
