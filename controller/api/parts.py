"""Single parts."""

from fastapi import APIRouter, Response

from dialin.controller.access.roles import ENGINEER, OPERATOR, VIEWER
from dialin.controller.api import history, schemas, views
from dialin.controller.api.dependencies import Actor, TheService
from dialin.controller.campaigns import amendments, records
from dialin.controller.errors import NotFound
from dialin.controller.service import desk

router = APIRouter(prefix="/parts/{part}", tags=["parts"])


class Picture(Response):
    media_type = "image/svg+xml"


@router.get("", openapi_extra=VIEWER)
async def get_part(service: TheService, part: str) -> schemas.PartHistory:
    station, campaign, found = service.part(part)
    return history.parts(station, campaign, [found])[0]


@router.post("", openapi_extra=OPERATOR)
async def amend(service: TheService, part: str, actor: Actor, request: schemas.Amendment) -> schemas.PartHistory:
    """Correct what was really set, add a lab number or a note, or void the part."""
    station, campaign, found = service.part(part)
    wanted = records.Amended(part=part, **request.model_dump())
    await station.ledger.decide(campaign, actor, lambda: amendments.amend(campaign, wanted))
    return history.parts(station, campaign, [found])[0]


@router.post("/recipe", openapi_extra=ENGINEER)
async def edit(service: TheService, part: str, actor: Actor, request: schemas.RecipeRequest) -> schemas.Plan:
    """Change a part that is only planned. The recipe must be allowed."""
    station, campaign, found = service.part(part)
    await desk.edit(station, campaign, actor, found, request.recipe)
    return views.plan(station, campaign)


@router.get("/picture", response_class=Picture, openapi_extra=VIEWER)
async def picture(service: TheService, part: str) -> Picture:
    """A simulated machine's drawing of a part that it made."""
    station, _, found = service.part(part)
    svg = station.workshop.picture(found) if station.workshop and views.has_looks(found) else None
    if svg is None:
        raise NotFound("This part has no picture.")
    headers = {
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
        "Cache-Control": "private, max-age=86400, immutable",
    }
    return Picture(svg, headers=headers)
