"""Watching a machine, and moving it."""

from collections.abc import AsyncIterable

from fastapi import APIRouter
from fastapi.sse import EventSourceResponse

from dialin.controller.access.roles import OPERATOR, VIEWER
from dialin.controller.api.dependencies import Actor, TheService, TheStation
from dialin.controller.api.schemas import FrameRequest, MachineState, RoundRequest, StepReply
from dialin.controller.api.views import machine_state
from dialin.controller.service.prompts import Response

REPEAT_S = 4.0  # so that a tablet can tell a quiet machine from dead Wi-Fi

router = APIRouter(prefix="/machines", tags=["machines"])


@router.get("", openapi_extra=VIEWER)
async def list_machines(service: TheService) -> list[MachineState]:
    return [machine_state(station) for station in service.stations.values()]


@router.get("/{machine}", openapi_extra=VIEWER)
async def get_machine(station: TheStation) -> MachineState:
    return machine_state(station)


@router.get("/{machine}/events", response_class=EventSourceResponse, openapi_extra=VIEWER)
async def watch_machine(service: TheService, station: TheStation) -> AsyncIterable[MachineState]:
    """The whole state: at once, on every change, and at least every 5 s."""
    while not service.closed:
        state = machine_state(station)
        yield state
        await station.changes.wait(state.revision, REPEAT_S)


@router.post("/{machine}/arm", openapi_extra=OPERATOR)
async def arm(station: TheStation, actor: Actor) -> MachineState:
    """Allow writing to the machine, and note its production settings."""
    await station.arm(actor)
    return machine_state(station)


@router.post("/{machine}/disarm", openapi_extra=OPERATOR)
async def disarm(station: TheStation, actor: Actor) -> MachineState:
    """Put the production settings back, and write no more."""
    await station.disarm(actor)
    return machine_state(station)


@router.post("/{machine}/stop", openapi_extra=VIEWER)
async def stop(station: TheStation, actor: Actor) -> MachineState:
    """Stop and disarm. Never refused."""
    await station.stop(actor)
    return machine_state(station)


@router.post("/{machine}/frame", openapi_extra=OPERATOR)
async def frame(station: TheStation, actor: Actor, request: FrameRequest) -> MachineState:
    """Trace the row's outline with the beam off, or make another of the state's `moves`. Replies when that is done."""
    await station.frame(actor, request.round, request.move)
    return machine_state(station)


@router.post("/{machine}/start", openapi_extra=OPERATOR)
async def start(station: TheStation, actor: Actor, request: RoundRequest) -> MachineState:
    """Make the round's parts."""
    await station.start(actor, request.round)
    return machine_state(station)


@router.post("/{machine}/steps", openapi_extra=OPERATOR)
async def reply_to_step(station: TheStation, actor: Actor, request: StepReply) -> MachineState:
    await station.reply(actor, request.step, Response(**request.model_dump(exclude={"step"})))
    return machine_state(station)
