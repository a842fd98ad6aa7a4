"""The engineer's view of a campaign."""

from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Query

from dialin.controller.access.roles import VIEWER
from dialin.controller.api import history, insights, schemas
from dialin.controller.api.dependencies import TheCampaign
from dialin.controller.campaigns import typed
from dialin.controller.errors import Invalid
from dialin.controller.inference import jobs
from dialin.controller.inference.views import View

MAX_PAGE = 5000

Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]
Skip = Annotated[int, Query(ge=0, le=10**9)]
Wait = Annotated[
    bool,
    Query(
        description="False replies at once with the newest there is, or null. Unless that is `up_to_date`, "
        "ask again when `engine.views` in the machine's state grows."
    ),
]
Reply = TypeVar("Reply", bound=schemas.WorkedOut)

router = APIRouter(prefix="/campaigns/{campaign}", tags=["review"])


def _dated(reply: Reply, view: View[Any]) -> Reply:
    reply.up_to_date = view.up_to_date
    return reply


@router.get("/recommendation", openapi_extra=VIEWER)
async def recommendation(found: TheCampaign, wait: Wait = True) -> schemas.Recommendation | None:
    station, campaign = found
    view = await station.adviser(campaign).views.get(jobs.recommend, wait=wait)
    return _dated(insights.recommendation(campaign, view.result, station), view) if view else None


@router.get("/progress", openapi_extra=VIEWER)
async def progress(found: TheCampaign, wait: Wait = True) -> schemas.Progress | None:
    station, campaign = found
    view = await station.adviser(campaign).views.get(jobs.progress, wait=wait)
    return _dated(insights.progress(campaign, view.result), view) if view else None


@router.get("/map", openapi_extra=VIEWER)
async def get_map(
    found: TheCampaign, x: str | None = None, y: str | None = None, recipe: Skip = 0, wait: Wait = True
) -> schemas.Map | None:
    """Around the recommended recipe of that number. `x` and `y` default to the settings that matter most."""
    station, campaign = found
    settings = campaign.definition.settings
    for name in filter(None, (x, y)):
        typed.check_known(name, settings, "setting")
    if len(settings) < 2 or (x and x == y):
        raise Invalid("A map needs two different settings.")
    view = await station.adviser(campaign).views.get(jobs.landscape, x, y, recipe, wait=wait)
    return _dated(insights.landscape(campaign, view.result), view) if view else None


@router.get("/history", openapi_extra=VIEWER)
async def get_history(found: TheCampaign, limit: Limit = 1000, offset: Skip = 0, code: str = "") -> schemas.History:
    return history.history(*found, limit, offset, code)


@router.get("/activity", openapi_extra=VIEWER)
async def get_activity(found: TheCampaign, limit: Limit = 200, offset: Skip = 0) -> schemas.Activity:
    return history.activity(found[1], limit, offset)
