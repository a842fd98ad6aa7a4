"""Judging, and what has come of it."""

from fastapi import APIRouter

from dialin.controller.api import views
from dialin.controller.api.dependencies import Actor, TheCampaign
from dialin.controller.api.schemas import AnswerRequest, History, MachineState, Recommendation, UndoRequest
from dialin.controller.campaigns import records

router = APIRouter(prefix="/campaigns/{campaign}", tags=["campaigns"])


@router.post("/answers")
async def answer(found: TheCampaign, actor: Actor, request: AnswerRequest) -> MachineState:
    """Replies once the answer is on disk."""
    station, campaign = found
    said = records.Answered(id=records.new_id(), **request.model_dump(exclude={"showing"}))
    await station.answer(campaign, actor, said, request.showing)
    return views.machine_state(station)


@router.post("/undo")
async def undo(found: TheCampaign, actor: Actor, request: UndoRequest) -> MachineState:
    station, campaign = found
    await station.undo(campaign, actor, request.answer)
    return views.machine_state(station)


@router.post("/finish")
async def finish(found: TheCampaign, actor: Actor) -> MachineState:
    """End the campaign, and put the production settings back as soon as the machine is armed."""
    station, campaign = found
    await station.finish(campaign, actor)
    return views.machine_state(station)


@router.post("/resume")
async def resume(found: TheCampaign, actor: Actor) -> MachineState:
    station, campaign = found
    await station.resume(campaign, actor)
    return views.machine_state(station)


@router.get("/recommendation")
async def recommendation(found: TheCampaign) -> Recommendation:
    station, campaign = found
    return views.recommendation(station, campaign, await station.adviser(campaign).recommend())


@router.get("/history")
async def history(found: TheCampaign) -> History:
    return views.history(*found)
