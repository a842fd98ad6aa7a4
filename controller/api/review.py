"""The engineer's view of a campaign."""

from typing import Annotated

from fastapi import APIRouter, Query

from dialin.controller.access.roles import VIEWER
from dialin.controller.api import history, insights, schemas
from dialin.controller.api.dependencies import TheCampaign
from dialin.controller.campaigns import typed
from dialin.controller.errors import Invalid

MAX_PAGE = 5000

Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]
Skip = Annotated[int, Query(ge=0, le=10**9)]

router = APIRouter(prefix="/campaigns/{campaign}", tags=["review"])


@router.get("/recommendation", openapi_extra=VIEWER)
async def recommendation(found: TheCampaign) -> schemas.Recommendation:
    station, campaign = found
    return insights.recommendation(campaign, await station.adviser(campaign).recommend(), station)


@router.get("/progress", openapi_extra=VIEWER)
async def progress(found: TheCampaign) -> schemas.Progress:
    station, campaign = found
    return insights.progress(campaign, await station.adviser(campaign).progress())


@router.get("/map", openapi_extra=VIEWER)
async def get_map(found: TheCampaign, x: str | None = None, y: str | None = None, recipe: Skip = 0) -> schemas.Map:
    """Around the recommended recipe of that number. `x` and `y` default to the settings that matter most."""
    station, campaign = found
    settings = campaign.definition.settings
    for name in filter(None, (x, y)):
        typed.check_known(name, settings, "setting")
    if len(settings) < 2 or (x and x == y):
        raise Invalid("A map needs two different settings.")
    return insights.landscape(campaign, await station.adviser(campaign).landscape(x, y, recipe))


@router.get("/history", openapi_extra=VIEWER)
async def get_history(found: TheCampaign, limit: Limit = 1000, offset: Skip = 0, code: str = "") -> schemas.History:
    return history.history(*found, limit, offset, code)


@router.get("/activity", openapi_extra=VIEWER)
async def get_activity(found: TheCampaign, limit: Limit = 200, offset: Skip = 0) -> schemas.Activity:
    return history.activity(found[1], limit, offset)
