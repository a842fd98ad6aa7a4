"""Judging, and steering a campaign."""

from fastapi import APIRouter

from dialin.controller.access.roles import ENGINEER, OPERATOR, VIEWER
from dialin.controller.api import schemas, views
from dialin.controller.api.dependencies import Actor, TheCampaign
from dialin.controller.api.schemas import MachineState
from dialin.controller.campaigns import amendments, answers, records
from dialin.controller.campaigns.campaign import now
from dialin.controller.service import desk

router = APIRouter(prefix="/campaigns/{campaign}", tags=["campaigns"])


@router.post("/answers", openapi_extra=OPERATOR)
async def answer(found: TheCampaign, actor: Actor, request: schemas.AnswerRequest) -> MachineState:
    """Replies once the answer is on disk."""
    station, campaign = found
    said = records.Answered(id=records.new_id(), **request.model_dump(exclude={"showing"}))
    await station.ledger.decide(campaign, actor, lambda: answers.answer(campaign, said, request.showing))
    station.tell(None)
    return views.machine_state(station)


@router.post("/undo", openapi_extra=OPERATOR)
async def undo(found: TheCampaign, actor: Actor, request: schemas.UndoRequest) -> MachineState:
    station, campaign = found
    await station.ledger.decide(campaign, actor, lambda: answers.undo(campaign, request.answer, request.ask_again))
    return views.machine_state(station)


@router.post("/conditions", openapi_extra=OPERATOR)
async def set_conditions(found: TheCampaign, actor: Actor, request: schemas.ConditionsRequest) -> MachineState:
    """They are recorded with each part from now on, and the advice is for them."""
    station, campaign = found
    await station.ledger.decide(campaign, actor, lambda: amendments.set_conditions(campaign, request.values, now()))
    return views.machine_state(station)


@router.post("/notes", openapi_extra=OPERATOR)
async def add_note(found: TheCampaign, actor: Actor, request: schemas.NoteRequest) -> MachineState:
    station, campaign = found
    await station.ledger.decide(campaign, actor, lambda: amendments.note(campaign, request.text))
    return views.machine_state(station)


@router.get("/plan", openapi_extra=VIEWER)
async def plan(found: TheCampaign) -> schemas.Plan:
    """The round with its recipes, which the judging screen must not show."""
    return views.plan(*found)


@router.post("/replan", openapi_extra=OPERATOR)
async def replan(found: TheCampaign, actor: Actor) -> MachineState:
    """Leave the unstarted parts, a plate's sets or the blind check, and plan new parts."""
    await desk.replan(*found, actor)
    return views.machine_state(found[0])


@router.post("/check", openapi_extra=OPERATOR)
async def check(found: TheCampaign, actor: Actor, request: schemas.CheckRequest) -> MachineState:
    """Begin the blind check of a recipe against the starting one."""
    await desk.check(*found, actor, request.recipe, request.pairs)
    return views.machine_state(found[0])


@router.post("/adopt", openapi_extra=ENGINEER)
async def adopt(found: TheCampaign, actor: Actor, request: schemas.AdoptRequest) -> MachineState:
    """Sign a recipe off, and finish the campaign."""
    await desk.adopt(*found, actor, request.recipe, request.apply)
    return views.machine_state(found[0])


@router.post("/pause", openapi_extra=OPERATOR)
async def pause(found: TheCampaign, actor: Actor) -> MachineState:
    """Break off, and put the production settings back as soon as the machine is armed."""
    await desk.pause(*found, actor)
    return views.machine_state(found[0])


@router.post("/finish", openapi_extra=OPERATOR)
async def finish(found: TheCampaign, actor: Actor) -> MachineState:
    """End the campaign, and put the production settings back as soon as the machine is armed."""
    await desk.finish(*found, actor)
    return views.machine_state(found[0])


@router.post("/resume", openapi_extra=OPERATOR)
async def resume(found: TheCampaign, actor: Actor) -> MachineState:
    """Give this campaign the machine, pausing any other."""
    await desk.resume(*found, actor)
    return views.machine_state(found[0])
