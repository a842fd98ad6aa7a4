"""Single parts."""

from fastapi import APIRouter, Response

from dialin.controller.api.dependencies import TheService
from dialin.controller.api.views import has_looks
from dialin.controller.errors import NotFound

router = APIRouter(prefix="/parts/{part}", tags=["parts"])


class Picture(Response):
    media_type = "image/svg+xml"


@router.get("/picture", response_class=Picture)
async def picture(service: TheService, part: str) -> Picture:
    """A simulated machine's drawing of a part that it made."""
    station, found = service.part(part)
    svg = station.workshop.picture(found) if station.workshop and has_looks(found) else None
    if svg is None:
        raise NotFound("This part has no picture.")
    headers = {
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
        "Cache-Control": "private, max-age=86400, immutable",
    }
    return Picture(svg, headers=headers)
