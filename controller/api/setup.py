"""Creating campaigns and hand-set machines, and changing what a campaign tunes."""

from dataclasses import asdict
from functools import partial

from fastapi import APIRouter

from dialin.controller.access.roles import ENGINEER, VIEWER
from dialin.controller.api import schemas, views
from dialin.controller.api.dependencies import Actor, TheCampaign, TheService, TheStation
from dialin.controller.api.schemas import MachineState
from dialin.controller.campaigns import imports, records
from dialin.controller.campaigns.campaign import Campaign, now
from dialin.controller.campaigns.definition import Job
from dialin.controller.profiles.loading import presets
from dialin.controller.service import desk

router = APIRouter(tags=["setup"])


def _cells(grid: schemas.Grid | None, campaign: Campaign) -> list[records.Record]:
    if grid is None:
        return []
    across, down = ((axis.setting, axis.values) for axis in (grid.across, grid.down))
    return imports.grid(campaign, across, down, grid.rest, grid.passed, now())


@router.get("/presets", openapi_extra=VIEWER)
async def list_presets() -> list[schemas.Preset]:
    return [schemas.Preset(id=id, name=preset.name, job=Job(**preset.job.tables())) for id, preset in presets().items()]


@router.post("/machines", openapi_extra=ENGINEER)
async def add_machine(service: TheService, actor: Actor, request: schemas.NewMachine) -> MachineState:
    """A hand-set machine with its first campaign. It needs no profile."""
    station = await service.add_machine(actor, request.name, request.job, partial(_cells, request.grid))
    return views.machine_state(station)


@router.get("/machines/{machine}/campaigns", openapi_extra=VIEWER)
async def list_campaigns(station: TheStation) -> list[schemas.ListedCampaign]:
    """Oldest first."""
    labels = station.ledger.book.campaigns.labels
    return [schemas.ListedCampaign(**asdict(label), parts=label.runs) for label in labels]


@router.post("/machines/{machine}/campaigns", openapi_extra=ENGINEER)
async def add_campaign(
    service: TheService, station: TheStation, actor: Actor, request: schemas.NewCampaign
) -> MachineState:
    """It takes the machine, and the one that had it is paused."""
    await desk.create(station, actor, request.job, service.seed, partial(_cells, request.grid))
    return views.machine_state(station)


@router.get("/campaigns/{campaign}", openapi_extra=VIEWER)
async def get_campaign(found: TheCampaign) -> schemas.CampaignDetail:
    return views.detail(*found)


@router.post("/campaigns/{campaign}/job", openapi_extra=ENGINEER)
async def revise(found: TheCampaign, actor: Actor, request: schemas.JobRequest) -> schemas.CampaignDetail:
    """Change bounds, constraints, limits or questions, or add a setting. The history is kept."""
    await desk.revise(*found, actor, request.job, request.version)
    return views.detail(*found)


@router.post("/campaigns/{campaign}/grid", openapi_extra=ENGINEER)
async def add_grid(found: TheCampaign, actor: Actor, request: schemas.Grid) -> MachineState:
    station, campaign = found
    await station.ledger.decide(campaign, actor, lambda: _cells(request, campaign))
    return views.machine_state(station)


@router.post("/campaigns/{campaign}/retract", openapi_extra=ENGINEER)
async def retract(found: TheCampaign, actor: Actor, request: schemas.RetractRequest) -> MachineState:
    """Take back an imported file or a test grid."""
    station, campaign = found
    await station.ledger.decide(campaign, actor, lambda: imports.retract(campaign, request.batch))
    return views.machine_state(station)
